/* The entries of a backend's kernel table, each with its own type of arguments. */
#pragma once

#include "backend/kernels/basis.h"
#include "backend/kernels/fused.h"
#include "backend/kernels/indexed.h"
#include "backend/kernels/setup.h"

/* A name here has the arguments spry_NAME_args, and a slot in every backend. No backend compiles
 * without it, nor does verify=1 without a check of it. */
#define SPRY_VECTOR_JOBS(X) X(fused) X(basis) X(move) X(find_bad_index)
#define SPRY_SETUP_JOBS(X) \
  X(setup) X(scan) X(sort) X(sort_rows) X(colour) X(spgemm) X(triple_product)
#define SPRY_MATRIX_JOBS(X) X(multiply) X(spmv_dot) X(relax) X(solve) X(factor) X(cg)
#define SPRY_JOBS(X) SPRY_VECTOR_JOBS(X) SPRY_SETUP_JOBS(X) SPRY_MATRIX_JOBS(X)

/* Finds the first place whose index is out of range, or -1. With `claims`, which is zeros for the
 * whole range, an index that came before is wrong too. */
typedef struct {
  spry_indices indices;
  int32_t *claims;
  int64_t *place; /* on the host */
} spry_find_bad_index_args;

/* Turns `count` counts into count + 1 offsets, in place. They mean nothing if the total passes 32
 * bits. */
typedef struct {
  int32_t *counts;
  int64_t count;
  int64_t *total; /* on the host */
} spry_scan_args;

/* A stable sort of keys below `groups`: order[offsets[g]] up to order[offsets[g + 1]] are the
 * places of the keys that equal g. There may be no keys. */
typedef struct {
  const int32_t *keys;
  int32_t count, groups;
  int32_t *offsets, *order;
} spry_sort_args;

/* A stable sort of each row by column, in place. A is CSR, and has entries. */
typedef struct {
  spry_sparse A;
} spry_sort_rows_args;

enum { SPRY_UNCOLOURED = -1, SPRY_SET_ASIDE = -2, SPRY_PALETTE = 64 };

/* Greedy colouring of a graph in CSR, with the SPRY_PALETTE colours from `first` on, which no node
 * has yet. Each uncoloured node in turn takes the lowest that no neighbour has, if one is left. */
typedef struct {
  spry_sparse graph;
  int32_t first;
  int32_t *colours;
  int32_t *used; /* on the host: how many of those colours were taken */
} spry_colour_args;

/* The symbolic phase counts the entries in each row of C and then lists their columns. The numeric
 * phase adds the terms in a fixed order. */
typedef enum { SPRY_COUNT_COLUMNS, SPRY_LIST_COLUMNS, SPRY_NUMERIC } spry_spgemm_phase;

/* A pattern of dense blocks. A's blocks are height x inner, and B's are inner x width. */
typedef struct {
  int32_t height, inner, width;
} spry_block_shape;

/* C = A B in CSR, where A has rows. */
typedef struct {
  spry_sparse A, B, C;
  spry_array counts;
  spry_block_shape blocks; /* with a width of 1, all are 1; else A has no long rows */
  spry_spgemm_phase phase;
} spry_spgemm_args;

typedef struct {
  void *data;
  int64_t bytes;
} spry_buffer;

/* C = R A P in CSR, where R has rows, with no memory for R A. Given counts, it finds the length of
 * each row, and may leave its work in `kept`. Without, it writes C's columns and values, whose
 * terms it adds in a fixed order. */
typedef struct {
  spry_sparse R, A, P, C;
  spry_array counts;
  spry_buffer *kept; /* may be NULL; starts empty, and is the caller's to free */
} spry_triple_product_args;

/* What a plan is for. */
typedef enum {
  SPRY_MULTIPLY,
  SPRY_MULTIPLY_BLOCKS, /* names only a second plan, for when the first takes no blocks */
  SPRY_SOLVE_LOWER,
  SPRY_SOLVE_UPPER,
  SPRY_SOLVE_UNIT_LOWER,
  SPRY_SOLVE_UNIT_UPPER,
  SPRY_TASKS
} spry_task;

SPRY_SHARED bool spry_is_upper(spry_task task) {
  return task == SPRY_SOLVE_UPPER || task == SPRY_SOLVE_UNIT_UPPER;
}

SPRY_SHARED bool spry_is_unit(spry_task task) { return task >= SPRY_SOLVE_UNIT_LOWER; }

/* A backend's cached way to do one task with one matrix; each backend extends it. Without one, a
 * kernel runs on the format's own arrays. */
typedef struct {
  bool fuses; /* whether it takes spmv_dot and relax */
  bool takes_blocks, holds_cg;
  bool can_round;       /* whether it can keep its values in single precision too */
  int64_t rounded_as;   /* once it does, a number that no other plan has */
  const int32_t *order; /* if not NULL, the rows in an order that keeps neighbours together */
  char summary[512];
} spry_plan;

/* Element (i, j) is data[i * row_step + j * column_step]. One of the steps is 1. */
typedef struct {
  void *data;
  int64_t row_step, column_step;
} spry_dense;

/* y = alpha F x + beta y for some F, where y is never empty, and is not read if beta is zero. */
typedef struct {
  spry_scalar alpha, beta;
  int32_t columns;
  spry_dense x, y;
} spry_dense_operands;

/* SpMV and SpMM: F is A. Only without a plan may it be transposed or conjugated. */
typedef struct {
  spry_sparse A;
  spry_plan *plan;
  spry_dense_operands on;
  bool transposed, conjugated;
} spry_multiply_args;

/* y = A x, and then the fused kernel dot_and_norm on `onto` and y. */
typedef struct {
  spry_sparse A;
  spry_plan *plan;
  void *x, *y, *onto;
  spry_scalars *scalars;
  spry_scalar_update update;
} spry_spmv_dot_args;

/* y = keep x + step weights (b - A x), where NULL weights are ones. If the plan has rounded its
 * values, A may name the single-precision type in place of its own. The vectors are then of that
 * type, and in the plan's order. */
typedef struct {
  spry_sparse A;
  spry_plan *plan;
  void *x, *y, *weights, *b;
  spry_scalar keep, step;
} spry_relax_args;

/* F is left T^-1 right, for the task's triangle T of A. x may be y. */
typedef struct {
  spry_sparse A;
  spry_plan *plan;
  spry_task task;
  spry_dense_operands on;
  void *left, *right; /* diagonals; NULL for ones */
} spry_solve_args;

/* Incomplete LU in place, on a square CSR matrix with entries: L, which has ones on its diagonal,
 * replaces the part below it. A row with no diagonal entry eliminates nothing. */
typedef struct {
  spry_sparse A;
  spry_plan *plan; /* if any, for SPRY_SOLVE_UNIT_LOWER, and maybe stale */
  double relax;    /* the share of the fill that a row drops which its pivot takes */
  int32_t *work;   /* two elements for each row */
} spry_factor_args;

/* Some iterations of CG, as krylov/cg.c takes them with a diagonal preconditioner, on a plan that
 * holds CG. SPRY_ERR_MEMORY says that none has run. */
typedef struct {
  spry_sparse A;
  spry_plan *plan;
  int32_t iterations; /* at most SPRY_MAX_BATCH */
  void *diagonal;     /* NULL for ones */
  void *d, *r, *p, *ap;
  spry_scalars *scalars;
} spry_cg_args;
