/* A factorised sparse approximate inverse, M = U L. Each row of L is that of A's inverse lower
 * factor as a small submatrix sees it, and likewise each column of U, which takes in the pivots.
 * For a Hermitian A this is Kolotilina and Yeremin's G^H D^-1 G. */
#include "backend/kernels/setup/inverses.h"
#include "matrix/algebra/rows.h"
#include "matrix/sources.h"
#include "ordering/ordering.h"
#include "precond/simple/dense.h"

#include <stdio.h>

/* A row costs the cube of its length. */
enum { LONGEST_ROW = 32 };

typedef struct {
  spry_dense_systems systems;
  spry_mat *lower, *upper; /* whose patterns are each other's transpose */
  spry_vec *between;
} state;

/* Replaces the pattern by one that reaches a step further in the graph. */
static spry_status widen(spry_mat *graph, spry_mat **pattern) {
  SPRY_WORKSPACE(w, spry_mat_context(graph), spry_mat_side(graph));
  SPRY_LOCAL_MAT *narrow = spry_mat_take(pattern);
  spry_widen_row_args p = {.most = LONGEST_ROW - 1};
  SPRY_TRY(spry_mat_arrays(narrow, w.side, &p.A));
  SPRY_TRY(spry_mat_arrays(graph, w.side, &p.B));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, p.A.rows + INT64_C(1), &p.counts));
  SPRY_TRY(SPRY_RUN_ON(&w, widen_row, p.A.rows, &p));
  SPRY_TRY(spry_csr_of_counts(&w, p.A.type, p.counts, p.A.rows, &p.C, pattern));
  p.counts = (spry_array){0};
  return SPRY_RUN_ON(&w, widen_row, p.A.rows, &p);
}

static spry_status lower_pattern(spry_mat *A, int64_t fill, spry_mat **lower) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  SPRY_LOCAL_MAT *graph = NULL;
  SPRY_LOCAL_MAT *pattern = NULL;
  SPRY_TRY(spry_graph_of(A, &graph));
  SPRY_TRY(spry_zero_diagonal(&w, A->shape.type, A->shape.rows, &pattern));
  for (int64_t level = 0, before = 0; level <= fill && pattern->shape.nnz > before; level++) {
    before = pattern->shape.nnz;
    SPRY_TRY(widen(graph, &pattern));
  }
  spry_selection triangle = spry_all_of(pattern, (spry_transposition){0});
  triangle.window.highest = 0;
  return spry_mat_extract(pattern, spry_mat_side(A), triangle, SPRY_CSR, -1, lower);
}

static spry_status analyse(spry_precond *M) {
  state *s = M->state;
  spry_mat *A = M->A;
  SPRY_TRY(lower_pattern(A, M->options.fill, &s->lower));
  SPRY_TRY(spry_mat_place(s->lower, spry_mat_placement(A)));
  const spry_selection transposed = spry_all_of(s->lower, (spry_transposition){.transposed = true});
  SPRY_TRY(spry_mat_select(s->lower, spry_mat_side(A), &transposed, &s->upper));
  SPRY_TRY(spry_mat_place(s->upper, spry_mat_placement(A)));
  s->systems.sides = 1;
  SPRY_TRY(spry_mat_longest_row(s->lower, &s->systems.largest));
  snprintf(M->summary, sizeof M->summary, "%s(%" PRId64 "), %d entries in each factor", M->name,
           M->options.fill, s->lower->shape.nnz);
  spry_mention_shift(M);
  return spry_mat_work_vector(A, &s->between);
}

static spry_status compute(spry_precond *M) {
  state *s = M->state;
  SPRY_WORKSPACE(w, spry_mat_context(M->A), spry_mat_side(M->A));
  spry_dense_systems_args p = {.is_definite = spry_must_be_definite(M)};
  SPRY_TRY(spry_scratch(&w, M->A->shape.type, s->lower->shape.nnz, &p.upper));
  SPRY_TRY(spry_mat_access(s->lower, w.side, SPRY_OVERWRITE, &p.C));
  SPRY_TRY(spry_solve_dense(M, &s->systems, SPRY_SETUP_invert_locally, spry_mat_rows(M->A), p));
  return spry_mat_gather(s->upper, w.side, p.upper.data, false);
}

static spry_status prepare(spry_precond *M, spry_op op) {
  const state *s = M->state;
  if (!s->between) return SPRY_OK;
  void *room;
  SPRY_TRY(spry_vec_access(s->between, spry_vec_side(s->between), SPRY_OVERWRITE, &room));
  SPRY_TRY(spry_mat_prepare(op, s->lower));
  return spry_mat_prepare(op, s->upper);
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const state *s = M->state;
  spry_mat *first = op == SPRY_OP_N ? s->lower : s->upper;
  spry_mat *second = op == SPRY_OP_N ? s->upper : s->lower;
  SPRY_TRY(spry_apply_to(op, first, r, s->between));
  return spry_apply_to(op, second, s->between, z);
}

static spry_status spread(spry_precond *M, spry_partition *rows) {
  state *s = M->state;
  spry_mat_destroy(spry_mat_take(&s->systems.rows));
  SPRY_TRY(spry_spread_matrix(rows, &s->lower));
  SPRY_TRY(spry_spread_matrix(rows, &s->upper));
  return spry_spread_work_vector(s->lower, &s->between);
}

static void destroy(spry_precond *M) {
  state *s = M->state;
  spry_mat_destroy(s->systems.rows);
  spry_mat_destroy(s->lower);
  spry_mat_destroy(s->upper);
  spry_vec_destroy(s->between);
}

const spry_precond_kind spry_fsai_precond = {.state_bytes = sizeof(state),
                                             .options = "fill shift ordering matching overlap",
                                             .factorises = true,
                                             .analyse = analyse,
                                             .compute = compute,
                                             .prepare = prepare,
                                             .apply = apply,
                                             .spread = spread,
                                             .destroy = destroy};
