/* The parts of precond=lu. It factorises B, which is A with its rows and columns permuted and
 * scaled so that the diagonal is strong and the fill is small. B is in double precision whatever
 * A's type, and everything here is on the host. */
#pragma once

#include "ordering/elimination.h"
#include "ordering/matching.h"

/* For A's rows, or its columns. */
typedef struct {
  int32_t *order; /* the one at each place of B */
  double *scales; /* in A's order */
} spry_lu_side;

typedef struct {
  spry_arena arena;
  int32_t n;
  spry_lu_side rows, columns;
  double *weights; /* by which B's rows are scaled further, to discourage pivots in them */
  spry_fill_counts fill;
} spry_lu_analysis;

/* B, by columns whose entries are in any order. */
typedef struct {
  spry_type type;
  int32_t n, *offsets, *rows;
  void *values;
} spry_lu_matrix;

/* Some entries of a column. */
typedef struct {
  int32_t count;
  const int32_t *rows;
  void *values;
} spry_lu_run;

/* P B = L U. Neighbouring columns of L with one pattern form a supernode. That is a dense block,
 * which starts with the diagonal block of both factors. */
typedef struct {
  int32_t *places; /* P: each row's, in the factors */
  const int32_t *supernode_of, *first_columns;
  const int32_t *row_offsets, *rows; /* at the first column of each supernode */
  const int32_t *value_offsets;
  void *values;
  spry_lu_matrix upper; /* the rest of U */
  int64_t entries;
  struct spry_superlu *owner; /* of these arrays */
} spry_lu_factors;

static inline spry_type spry_lu_type(const spry_mat *A) {
  return spry_is_complex(A->shape.type) ? SPRY_C64 : SPRY_F64;
}

static inline void *spry_lu_element(spry_type type, void *array, int64_t k) {
  return (double *)array + (type == SPRY_C64 ? 2 * k : k);
}

/* What is known before any analysis. */
static inline spry_fill_counts spry_least_fill(const spry_mat *A) {
  return (spry_fill_counts){.entries = ((double)A->shape.nnz + A->shape.rows) / 2};
}

/* analysis.c */

/* Takes the matching's scales. It orders A anew, unless an earlier order still has a strong
 * diagonal. The analysis starts as zeros, and the caller frees its arena. */
spry_status spry_analyse_lu(spry_mat *A, const spry_matching *matching, spry_lu_analysis *a);

spry_status spry_arrange_lu(spry_mat *A, const spry_lu_analysis *a, spry_arena *arena,
                            spry_lu_matrix *B);

/* superlu.c */

/* Lists the nodes of a graph that has an edge, in an order that limits the fill. */
extern const char spry_lu_ordering[];
spry_status spry_order_for_lu(spry_context *ctx, const spry_graph *g, int32_t *order);

/* SPRY_ERR_LIMIT or SPRY_ERR_MEMORY, unless A's factors would fit with this fill. */
spry_status spry_check_lu_fits(const spry_mat *A, spry_fill_counts fill);

/* `zero` is the first column that has no nonzero pivot, or else -1. The factors are then unusable.
 * The caller drops them, even on failure. */
spry_status spry_factorise_lu(spry_context *ctx, const spry_lu_matrix *B, spry_lu_factors *f,
                              int32_t *zero);
void spry_drop_lu(spry_lu_factors *f);

/* substitute.c. The vectors have B's type, and the matrix is transposed or not. */

void *spry_lu_pivot(const spry_lu_factors *f, int32_t j);

/* x = B^-1 b, which uses b up. */
void spry_lu_substitute(const spry_lu_factors *f, bool is_transposed, void *b, void *x);

/* r -= B x */
void spry_lu_subtract(const spry_lu_matrix *B, bool is_transposed, void *x, void *r);
