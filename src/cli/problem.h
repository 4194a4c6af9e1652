/* The operands of spry spmv, spry trsv and spry solve. */
#ifndef SPRY_CLI_PROBLEM_H
#define SPRY_CLI_PROBLEM_H

#include "cli/cli.h"

typedef struct {
  spry_context *ctx;
  spry_mat *A;
  spry_block given, result; /* column-major, with no gaps; this rank's rows */
} problem;

spry_block filled(const problem *p, int64_t rows, int64_t cols, double value);

/* Reads columns with the rows of op(A). */
spry_block load_as(spry_type type, const problem *p, const char *path, spry_op op);

/* The same, or with no path makes one of ones. A complex file makes the matrix complex too. */
spry_block load_columns(const arguments *args, problem *p, const char *path, bool as_long_as_a_row);

/* The same for what --rhs names. */
spry_block load_rhs(const arguments *args, problem *p);

/* Writes the result, if --output was given. `op` is that of which it has the rows. */
void save_result(const arguments *args, const problem *p, spry_op op);

/* A record that starts with what ran where. */
record begin_result(const arguments *args, const problem *p);

/* Prints the profile, if it was asked for, and frees everything. */
void close_problem(const arguments *args, problem *p);

/* The rest depends on the program: see serial.c, and mpi/spread.c. */

problem load_matrix(const arguments *args);
void cast_matrix(problem *p, spry_type type);

/* Sees that no node's unknowns are parted, and returns the root's number of them at a node. */
int64_t deal_whole_nodes(const arguments *args, problem *p, int64_t unknowns);

/* From the root's whole block to each rank's rows, which are those of op(A), and back. The first
 * takes the block over, and the second makes one to destroy. */
spry_block spread_block(const problem *p, spry_op op, spry_block whole);
spry_block collect_block(const problem *p, spry_op op, const spry_block *X);

double norm_of(const problem *p, const spry_block *X);

/* The fields on the ranks and their halos. */
void put_ranks(record *r, const problem *p);

#endif
