/* The operands of spry spmv, spry trsv and spry solve. */
#pragma once

#include "cli/cli.h"

typedef struct {
  spry_context *ctx;
  spry_mat *A, *P;          /* P is that of --precond-matrix, or NULL */
  spry_block given, result; /* column-major, with no gaps; this rank's rows */
  spry_block own_rhs;       /* that came with the matrix; whole, on the root, until load_rhs() */
  const char *rhs_source;   /* where b came from, if the command has one */
} problem;

/* The matrix that the preconditioner is built from. */
static inline spry_mat *precond_source(const problem *p) { return p->P ? p->P : p->A; }

spry_block filled(const problem *p, int64_t rows, int64_t cols, double value);

/* A copy in f64 or c64. */
spry_block widened(const problem *p, spry_type type, const spry_block *X);

/* The type for a further file, which is left open while a complex one could change the problem's.
 */
spry_type type_to_read(const arguments *args, const problem *p);

/* Follows a file of that type: if it is complex, so become A and the vectors that are loaded. */
void retype_problem(problem *p, spry_type type);

/* Reads columns with the rows of op(A). */
spry_block load_as(spry_type type, const problem *p, const char *path, spry_op op);

/* The same, or with no path makes one of ones. A complex file makes the problem complex too. */
spry_block load_columns(const arguments *args, problem *p, const char *path, bool as_long_as_a_row);

/* Gives the problem the b that --rhs names, or else the matrix's own. If that is `product`, the
 * name of a product with ones, or there is none, it returns false and leaves b to be computed. */
bool load_rhs(const arguments *args, problem *p, const char *product);

/* Prints the profile, if it was asked for, and frees everything. */
void close_problem(const arguments *args, problem *p);

/* The rest depends on the program: see serial.c, and mpi/spread.c. */

problem load_matrix(const arguments *args, bool with_own_rhs);

/* A copy of the matrix in another type. */
spry_mat *cast_matrix(const problem *p, spry_type type);

/* Takes over the root's square matrix, and deals its rows like A's, or like those of A's that are
 * marked in `is_in`. */
spry_mat *spread_square(const problem *p, spry_mat *whole, const bool *is_in);

/* Sees that no node's unknowns are parted, and returns the root's number of them at a node. */
int64_t deal_whole_nodes(const arguments *args, problem *p, int64_t unknowns);

/* From the root's whole block to each rank's rows, which are those of op(A), and back. The first
 * takes the block over, and the second makes one to destroy. */
spry_block spread_block(const problem *p, spry_op op, spry_block whole);
spry_block collect_block(const problem *p, spry_op op, const spry_block *X);

/* One of the norms of vectors, over all of the block's elements. */
double norm_of(const problem *p, spry_status (*norm)(spry_vec *, double *), const spry_block *X);

/* The fields on the ranks and their halos. */
void put_ranks(record *r, const problem *p);
