/* The scale of a matrix's rows and columns. Where it is very unequal, a norm of the residual sees
 * only the large ones, so criterion=auto also tests the equilibrated system. */
#include "backend/kernels/norm.h"
#include "matrix/algebra/rows.h"
#include "matrix/operand.h"
#include "operator/spectrum.h"
#include "solver/refinement.h"

/* The random vectors that estimate an operator's norms: well enough to test a residual, to weigh
 * its terms, and to precondition. */
enum { FEW_PROBES = 2, SOME_PROBES = 4, MANY_PROBES = 16 };

/* Sound solves on graded meshes stay within a factor of 10. A loose rtol leaves less room. */
double spry_slack_of(const spry_refinement *loop) {
  return fmax(SPRY_LEAST_SLACK, fmin(SPRY_MOST_SLACK, pow(loop->options.rtol, -0.25)));
}

spry_status spry_norm_by(const spry_refinement *loop, spry_fused_id squares, spry_vec *D,
                         spry_vec *x, double *norm) {
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(
      spry_run_fused(&(spry_fused_call){.id = squares, .vectors = {D, x}}, loop->A->comm, sums));
  *norm = spry_norm_of_squares(sums);
  return SPRY_OK;
}

/* The work vector with an element for each row of op(A). */
static spry_vec *work_for(const spry_refinement *loop, spry_op op) {
  return loop->work[0].full[op == SPRY_OP_N ? SPRY_R : SPRY_D];
}

/* Adds the norms of the rows of op(A) diag(x) in quadrature; x may be NULL. For z uniform in
 * [-1, 1], the mean square of (A z)_i is a third of that row's. */
static spry_status add_probes(spry_mat *A, spry_op op, int probes, spry_vec *x, spry_vec *z,
                              spry_vec *y, spry_vec *norms) {
  for (int probe = 0; probe < probes; probe++) {
    SPRY_TRY(spry_randomise(A, NULL, SPRY_STREAMS * spry_ranks_in(A->comm) * probe, z));
    if (x) SPRY_TRY(spry_scale_by(SPRY_OP_N, x, z, z));
    SPRY_TRY(spry_apply_to(op, A, z, y));
    SPRY_TRY(SPRY_RUN_FUSED(add_in_quadrature, {y, norms}, .k = {spry_real(sqrt(3.0 / probes))}));
  }
  return SPRY_OK;
}

static spry_status probe_norms(const spry_refinement *loop, spry_op op, int probes,
                               spry_vec *norms) {
  SPRY_TRY(spry_vec_fill(norms, 0));
  return add_probes(spry_true_matrix(loop), op, probes, NULL, work_for(loop, spry_across(op)),
                    work_for(loop, op), norms);
}

static spry_status invert(const spry_scales *s, spry_vec *norms) {
  return SPRY_RUN_FUSED(invert_norm, {norms, s->inverses}, .k = {spry_real(s->least)});
}

/* An empty row weighs as much as the smallest, so that no other row can hide it. A diagonal entry
 * far below its row's norm is the sign of unequal columns. */
static spry_status compare_norms(const spry_refinement *loop, spry_vec *norms, spry_vec *diagonal,
                                 spry_scales *s) {
  spry_scalar most[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(SPRY_RUN_REDUCTION(scale_extremes, loop->A->comm, most, {norms, diagonal}));
  s->largest = spry_larger(most[0].re, 0);
  if (loop->options.criterion != SPRY_AUTO || !isfinite(s->largest) || s->largest == 0)
    return SPRY_OK;
  s->least = fmax(1 / most[1].re, spry_is_single(norms->type) ? FLT_MIN : DBL_MIN);
  const double spread = fmin(fmax(s->largest / s->least, 1), DBL_MAX);
  if (diagonal && most[2].re > SPRY_MOST_SLACK) s->weakness = most[2].re;
  if (spread <= SPRY_LEAST_SLACK && s->weakness == 0) return SPRY_OK;
  s->spread = spread;
  s->are_unequal = spread > spry_slack_of(loop) || s->weakness > 0;
  return invert(s, norms);
}

/* Only criterion=auto is worth SpMVs with a callback. */
static spry_status measure(spry_refinement *loop, spry_op op, spry_vec *diagonal, spry_scales *s) {
  spry_mat *A = spry_true_matrix(loop);
  spry_vec *norms = work_for(loop, op);
  if (!s->inverses) SPRY_TRY(spry_mat_vector_of(A, norms->size, &s->inverses));
  if (spry_has_entries(A)) {
    SPRY_TRY(spry_row_lengths(op, A, norms));
  } else {
    if (loop->options.criterion != SPRY_AUTO) return SPRY_OK;
    SPRY_TRY(probe_norms(loop, op, FEW_PROBES, s->inverses));
    SPRY_TRY(spry_vec_copy(s->inverses, norms));
  }
  return compare_norms(loop, norms, diagonal, s);
}

/* A row that holds little but its diagonal fixes its unknown, as a Dirichlet condition does. */
static spry_status find_boundary(spry_refinement *loop, spry_vec *diagonal, bool *is_found) {
  spry_equilibration *e = &loop->scales;
  spry_scalar norms[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(SPRY_RUN_REDUCTION(invert_dominant, loop->A->comm, norms, {e->rows.inverses, diagonal}));
  *is_found = norms[0].re > 0 && norms[1].re > 0;
  if (!*is_found) return SPRY_OK;
  e->has_penalty = norms[0].re > norms[1].re;
  e->rows.are_unequal = true;
  if (!e->boundary) SPRY_TRY(spry_mat_work_vector(loop->A, &e->boundary));
  return spry_vec_copy(diagonal, e->boundary);
}

/* A callback hides its diagonal, so unequal rows may also mean unequal columns. Chance alone
 * spreads the estimates of equal rows by the root of their number. */
static spry_status presume_weakness(spry_refinement *loop) {
  spry_equilibration *e = &loop->scales;
  const double spread = e->rows.spread / sqrt((double)spry_total_rows(loop->A));
  if (!(spread > SPRY_MOST_SLACK)) return SPRY_OK;
  e->rows.weakness = spread;
  return e->spare ? SPRY_OK : spry_mat_work_vector(loop->A, &e->spare);
}

spry_status spry_measure_scales(spry_refinement *loop) {
  spry_equilibration *e = &loop->scales;
  spry_mat *A = spry_true_matrix(loop), *block = spry_diagonal_block(A);
  const bool is_auto = loop->options.criterion == SPRY_AUTO;
  const bool wants_diagonal = is_auto && spry_mat_is_square(A);
  spry_vec *diagonal =
      wants_diagonal && spry_has_entries(block) ? loop->work[0].full[SPRY_D] : NULL;
  e->rows = (spry_scales){.inverses = e->rows.inverses};
  e->cols = (spry_scales){.inverses = e->cols.inverses};
  if (diagonal) SPRY_TRY(spry_mat_diagonal(block, diagonal));
  SPRY_TRY(measure(loop, SPRY_OP_N, diagonal, &e->rows));
  if (wants_diagonal && !diagonal) SPRY_TRY(presume_weakness(loop));
  bool has_boundary = false;
  if (diagonal && e->rows.spread > 0) SPRY_TRY(find_boundary(loop, diagonal, &has_boundary));
  if (!has_boundary) {
    spry_vec_destroy(e->boundary);
    e->boundary = NULL;
    e->has_penalty = false;
  }
  return is_auto && spry_is_least_squares(loop) ? measure(loop, SPRY_OP_H, NULL, &e->cols)
                                                : SPRY_OK;
}

spry_vec *spry_row_weights(const spry_refinement *loop, const spry_rhs_work *work) {
  return loop->scales.rows.weakness > 0 ? work->weights : loop->scales.rows.inverses;
}

/* |b| + |A| |x|, or an estimate of it for a callback. */
static spry_status find_terms(const spry_refinement *loop, const spry_rhs_work *work, spry_vec *x,
                              spry_vec *terms) {
  spry_mat *A = spry_true_matrix(loop);
  if (spry_has_entries(A)) return spry_residual_terms(A, work->state.b, x, terms);
  SPRY_TRY(spry_vec_fill(terms, 0));
  SPRY_TRY(SPRY_RUN_FUSED(add_in_quadrature, {work->state.b, terms}, .k = {spry_real(1)}));
  return add_probes(A, SPRY_OP_N, SOME_PROBES, x, work->probe[0], loop->scales.spare, terms);
}

/* Unequal columns make a row look larger or smaller than its terms are. So a row whose terms are
 * far from the scaled b weighs by those, as in the componentwise backward error. The weakness
 * limits that, so that a solution which only fades away is not followed for ever. */
spry_status spry_weigh_rows(const spry_refinement *loop, const spry_rhs_work *work, spry_vec *x,
                            spry_vec *weights) {
  const spry_scales *rows = &loop->scales.rows;
  const spry_rhs *column = work->state.column;
  if (!column->weighs_terms) return spry_vec_copy(rows->inverses, weights);
  const double most = spry_is_single(x->type) ? FLT_MAX : DBL_MAX;
  const double typical =
      column->added[SPRY_SCALED_NORM].b_norm / sqrt((double)spry_total_rows(loop->A));
  const double bounds[] = {typical, spry_slack_of(loop) * typical, rows->weakness, most};
  spry_fused_call weigh = {.id = SPRY_FUSED_weigh_terms, .vectors = {rows->inverses, weights}};
  for (int j = 0; j < 4; j++) weigh.k[j] = spry_real(fmin(bounds[j], most));
  SPRY_TRY(find_terms(loop, work, x, weights));
  return spry_run_fused(&weigh, NULL, NULL);
}

spry_status spry_refine_scales(spry_refinement *loop, spry_scaling scaling) {
  const bool by_rows = scaling == SPRY_ROWS_SCALED;
  spry_mat *A = spry_true_matrix(loop);
  spry_scales *s = by_rows ? &loop->scales.rows : &loop->scales.cols;
  if (spry_has_entries(A)) return SPRY_OK;
  const spry_op op = by_rows ? SPRY_OP_N : SPRY_OP_H;
  SPRY_TRY(probe_norms(loop, op, MANY_PROBES, s->inverses));
  return invert(s, s->inverses);
}

void spry_drop_scales(spry_refinement *loop) {
  spry_equilibration *e = &loop->scales;
  spry_vec *const vectors[] = {e->rows.inverses, e->cols.inverses, e->boundary, e->spare};
  for (int j = 0; j < 4; j++) spry_vec_destroy(vectors[j]);
  spry_mat_destroy(e->A);
  spry_mat_destroy(e->M);
  *e = (spry_equilibration){0};
}
