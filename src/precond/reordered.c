#include "precond/reordered.h"
#include "backend/kernels/setup/reordered.h"
#include "context/profile.h"
#include "matrix/algebra/rows.h"
#include "ordering/matching.h"
#include "ordering/ordering.h"

#include <stdio.h>

/* ic mirrors the pattern, which makes a row of a dense column. */
static spry_status find_dense_row(const spry_precond *M, bool *found) {
  SPRY_LOCAL_MAT *csr = NULL;
  spry_mat *A = M->A;
  int32_t longest;
  SPRY_TRY(M->options.precond == SPRY_PRECOND_ic
               ? spry_graph_of(A, &csr)
               : spry_mat_as_csr(SPRY_OP_N, A, spry_mat_side(A), &csr));
  SPRY_TRY(spry_mat_longest_row(csr, &longest));
  *found = spry_is_dense(longest, csr->shape.rows, csr->shape.nnz);
  return SPRY_OK;
}

/* Factors that fill in, or that add up what they drop, walk a row once for each later row that it
 * eliminates. The others only search it. */
spry_status spry_needs_reordering(const spry_precond *M, bool *needs) {
  const spry_options *o = &M->options;
  const bool walks_rows = o->precond == SPRY_PRECOND_ilut ||
                          (o->precond != SPRY_PRECOND_fsai && o->fill > 0) ||
                          (o->precond == SPRY_PRECOND_ilu && o->relax > 0);
  *needs = o->ordering != SPRY_NATURAL_ORDER || o->matching;
  return *needs || !walks_rows ? SPRY_OK : find_dense_row(M, needs);
}

static void destroy(spry_precond *M) {
  spry_reordered *s = M->state;
  spry_precond_free(s->inner);
  spry_mat_destroy(s->B);
  spry_vec *vectors[] = {s->rows.places,    s->rows.scales, s->columns.places,
                         s->columns.scales, s->user_rows,   s->between};
  for (size_t k = 0; k < sizeof vectors / sizeof vectors[0]; k++) spry_vec_destroy(vectors[k]);
  *s = (spry_reordered){0};
}

/* A vector with an element for each row, to be written on one side. */
static spry_status blank_vector(const spry_mat *A, spry_type type, spry_side side, spry_vec **x,
                                spry_array *array) {
  if (!*x) SPRY_TRY(spry_mat_typed_vector(A, type, A->shape.rows, x));
  return spry_array_of(*x, side, SPRY_OVERWRITE, array);
}

static spry_status renumber(const spry_mat *A, spry_vec *order, spry_renumbering *r) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  spry_invert_order_args p;
  SPRY_TRY(spry_array_of(order, w.side, SPRY_READ, &p.order));
  SPRY_TRY(blank_vector(A, SPRY_I32, w.side, &r->places, &p.places));
  return SPRY_RUN_ON(&w, invert_order, A->shape.rows, &p);
}

/* Takes the matching's rows and scales in the order of their columns, on the host where they are.
 */
static spry_status follow_matching(const spry_mat *A, const spry_matching *matching,
                                   spry_vec *order, spry_reordered *s) {
  spry_array columns, rows, row_scales, column_scales;
  SPRY_TRY(spry_array_of(order, SPRY_ON_HOST, SPRY_READ, &columns));
  SPRY_TRY(spry_array_of(s->user_rows, SPRY_ON_HOST, SPRY_OVERWRITE, &rows));
  SPRY_TRY(blank_vector(A, A->shape.type, SPRY_ON_HOST, &s->rows.scales, &row_scales));
  SPRY_TRY(blank_vector(A, A->shape.type, SPRY_ON_HOST, &s->columns.scales, &column_scales));
  for (int32_t k = 0; k < A->shape.rows; k++) {
    const int32_t j = indices(columns)[k];
    indices(rows)[k] = matching->rows[j];
    put(row_scales, k, spry_real(matching->row_scales[j]));
    put(column_scales, k, spry_real(matching->column_scales[j]));
  }
  return SPRY_OK;
}

static spry_status take_values(spry_mat *A, spry_reordered *s) {
  spry_sparse arrays;
  SPRY_TRY(spry_mat_arrays(A, spry_mat_side(A), &arrays));
  SPRY_TRY(spry_mat_gather(s->B, spry_mat_side(A), arrays.values, false));
  if (!s->rows.scales) return SPRY_OK;
  SPRY_TRY(spry_mat_scale_left(s->rows.scales, s->B));
  return spry_mat_scale_right(s->columns.scales, s->B);
}

/* Makes B from A's columns in this order, and from the rows that are matched to them. */
static spry_status arrange(spry_mat *A, const spry_matching *matching, spry_vec *order,
                           spry_reordered *s) {
  SPRY_TRY(matching->rows ? follow_matching(A, matching, order, s)
                          : spry_vec_copy(order, s->user_rows));
  SPRY_TRY(renumber(A, s->user_rows, &s->rows));
  SPRY_TRY(renumber(A, order, &s->columns));
  spry_mat_destroy(spry_mat_take(&s->B));
  SPRY_TRY(spry_mat_permute(A, s->rows.places, order, &s->B));
  return take_values(A, s);
}

static spry_status match_and_order(spry_precond *M) {
  spry_reordered *s = M->state;
  const int32_t n = M->A->shape.rows;
  SPRY_WORKSPACE(w, spry_mat_context(M->A), SPRY_ON_HOST);
  SPRY_LOCAL_VEC *order = NULL;
  spry_matching matching = {0};
  SPRY_TRY(spry_mat_typed_vector(M->A, SPRY_I32, n, &order));
  SPRY_TRY(spry_mat_typed_vector(M->A, SPRY_I32, n, &s->user_rows));
  if (M->options.matching) {
    int32_t *natural;
    SPRY_TRY(spry_match(&w, M->A, &matching));
    if (matching.unmatched >= 0) return spry_no_pivot(M, matching.unmatched);
    s->is_guess = matching.is_guess;
    SPRY_TRY(spry_vec_access(order, SPRY_ON_HOST, SPRY_OVERWRITE, (void **)&natural));
    for (int32_t k = 0; k < n; k++) natural[k] = k;
    SPRY_TRY(arrange(M->A, &matching, order, s));
  }
  SPRY_TRY(find_dense_row(M, &s->has_dense_row));
  if (s->B && M->options.ordering == SPRY_NATURAL_ORDER && !s->has_dense_row) return SPRY_OK;
  SPRY_TRY(spry_find_order(s->B ? s->B : M->A, M->options.ordering, order, &s->colours));
  return arrange(M->A, &matching, order, s);
}

static spry_status refresh_inner(spry_precond *M) {
  const spry_reordered *s = M->state;
  SPRY_TRY(spry_precond_refresh(s->inner));
  char order[32] = "";
  if (M->options.ordering == SPRY_RCM_ORDER) snprintf(order, sizeof order, ", rcm order");
  if (M->options.ordering == SPRY_MULTICOLOUR_ORDER)
    snprintf(order, sizeof order, ", %d colour%s", s->colours, s->colours == 1 ? "" : "s");
  snprintf(M->summary, sizeof M->summary, "%.180s%s%s%s", s->inner->summary,
           M->options.matching ? ", matched and scaled" : "", order,
           s->has_dense_row ? ", dense rows last" : "");
  return SPRY_OK;
}

static spry_status start_afresh(spry_precond *M) {
  spry_reordered *s = M->state;
  void *user_rows;
  destroy(M);
  SPRY_TRY(match_and_order(M));
  SPRY_TRY(spry_mat_work_vector(M->A, &s->between));
  SPRY_TRY(spry_vec_access(s->user_rows, SPRY_ON_HOST, SPRY_READ, &user_rows));
  SPRY_TRY(spry_precond_new(s->B, &M->options, &s->inner));
  s->inner->user_rows = user_rows;
  s->inner->rows = M->rows;
  s->inner->ghost_rows = M->ghost_rows;
  return refresh_inner(M);
}

/* A matching needs values, so the work on the pattern waits for the first of them. It is kept for
 * later ones while it gives them a strong diagonal and sound pivots. */
static spry_status compute(spry_precond *M) {
  spry_reordered *s = M->state;
  SPRY_REQUIRE(!M->options.matching || M->options.precond != SPRY_PRECOND_ic,
               "matching=1 makes the matrix unsymmetric, so precond=ic cannot take it; try "
               "precond=ilu");
  if (!s->inner || s->is_guess) return start_afresh(M);
  SPRY_TRY(take_values(M->A, s));
  if (!M->options.matching) return refresh_inner(M);
  int32_t row;
  SPRY_TRY(spry_mat_find_row(s->B, spry_mat_side(s->B), SPRY_SETUP_find_weak_diagonal, &row));
  if (row < s->B->shape.rows) return start_afresh(M);
  const spry_status status = refresh_inner(M);
  return status == SPRY_ERR_ZERO_PIVOT ? start_afresh(M) : status;
}

static spry_status bring(const spry_renumbering *r, spry_side side, spry_reorder_args *p) {
  SPRY_TRY(spry_array_of(r->places, side, SPRY_READ, &p->places));
  return spry_array_of(r->scales, side, SPRY_READ, &p->scales);
}

static spry_status prepare(spry_precond *M, spry_op op) {
  const spry_reordered *s = M->state;
  if (!s->inner) return SPRY_OK;
  const spry_side side = spry_mat_side(s->B); /* A may have moved since the latest update */
  spry_reorder_args p;
  SPRY_TRY(bring(&s->rows, side, &p));
  SPRY_TRY(bring(&s->columns, side, &p));
  SPRY_TRY(spry_array_of(s->between, side, SPRY_OVERWRITE, &p.to));
  return s->inner->kind->prepare ? s->inner->kind->prepare(s->inner, op) : SPRY_OK;
}

/* Both ways go through the user's vector in its own order, which under a colouring keeps each
 * colour's accesses together. */
static spry_status permute(spry_setup_id way, const spry_renumbering *r, spry_vec *from,
                           spry_vec *to) {
  const spry_side side = spry_common_side(spry_vec_side(from), spry_vec_side(to));
  SPRY_WORKSPACE(w, spry_vec_context(to), spry_common_side(side, spry_vec_side(r->places)));
  SPRY_OPERATION(w.ctx, "permute", 2 * spry_vec_bytes(to) + spry_vec_bytes(r->places));
  spry_reorder_args p = {0};
  SPRY_TRY(bring(r, w.side, &p));
  SPRY_TRY(spry_array_of(from, w.side, SPRY_READ, &p.from));
  SPRY_TRY(spry_array_of(to, w.side, SPRY_OVERWRITE, &p.to));
  spry_count_call(w.ctx, w.side);
  return spry_run_setup(&w, way, to->size, &p);
}

spry_status spry_enter_order(const spry_renumbering *r, spry_vec *from, spry_vec *to) {
  return permute(SPRY_SETUP_enter_order, r, from, to);
}

spry_status spry_leave_order(const spry_renumbering *r, spry_vec *from, spry_vec *to) {
  return permute(SPRY_SETUP_leave_order, r, from, to);
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const spry_reordered *s = M->state;
  const bool is_transposed = op != SPRY_OP_N;
  SPRY_TRY(spry_enter_order(is_transposed ? &s->columns : &s->rows, r, z));
  SPRY_TRY(s->inner->kind->apply(s->inner, op, z, s->between));
  return spry_leave_order(is_transposed ? &s->rows : &s->columns, s->between, z);
}

const spry_precond_kind spry_reordered_precond = {.state_bytes = sizeof(spry_reordered),
                                                  .compute = compute,
                                                  .prepare = prepare,
                                                  .apply = apply,
                                                  .destroy = destroy};
