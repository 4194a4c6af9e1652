/* When an x minimises the residual: the gradient g = A^H r / |r| is small beside |A|. That alone
 * does not see small columns or small rows, nor the difference of two columns that are nearly
 * parallel, so criterion=auto has a test for each. C is the inverse norms of the columns. */
#include "solver/refinement.h"

typedef struct {
  spry_vec *r, *g; /* r is scaled to the length below, so that nothing overflows */
  spry_vec *C;     /* NULL if the columns are alike */
  double length;
  double plain, scaled; /* |g| and |C g| */
} gradient;

/* The norm of the terms that cancel in g: each element of r, times the norm of its row. */
static spry_status size_of_terms(const spry_refinement *loop, const gradient *v, double *size) {
  SPRY_TRY(spry_divide_by(loop->scales.rows.inverses, v->r, v->r));
  SPRY_TRY(spry_vec_norm(loop->A->comm, v->r, size));
  *size /= v->length;
  return SPRY_OK;
}

/* The share of r that one step of steepest descent would remove. It spoils r and g. */
static spry_status gain_of_step(const spry_refinement *loop, const gradient *v, double *gain) {
  const double unit = spry_unit_for(v->g->type, v->scaled * v->length);
  double image;
  if (v->C) SPRY_TRY(spry_scale_by(SPRY_OP_N, v->C, v->g, v->g));
  SPRY_TRY(spry_vec_rescale(spry_real(1 / unit), v->g));
  if (v->C) SPRY_TRY(spry_scale_by(SPRY_OP_N, v->C, v->g, v->g));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, spry_true_matrix(loop), v->g, v->r));
  SPRY_TRY(spry_vec_norm(loop->A->comm, v->r, &image));
  *gain = v->scaled * (v->scaled * v->length / unit / image);
  return SPRY_OK;
}

/* The factor by which the gradient misses the added tests, and its size for scaled columns. */
static spry_status test_further(const spry_refinement *loop, const gradient *v, double *excess,
                                double *relative) {
  const spry_equilibration *e = &loop->scales;
  const double allowed = spry_slack_of(loop) * loop->options.rtol;
  double terms, gain;
  *relative = v->C ? v->scaled : v->plain / e->cols.largest;
  if (e->rows.are_unequal) {
    SPRY_TRY(size_of_terms(loop, v, &terms));
    *relative = fmax(*relative, v->plain / terms);
  }
  *excess = *relative / allowed;
  if (*excess > 1 || !(*relative > 16 * spry_epsilon_of(v->g->type))) return SPRY_OK;
  SPRY_TRY(gain_of_step(loop, v, &gain));
  *excess = fmax(*excess, gain / allowed);
  return SPRY_OK;
}

spry_status spry_assess_gradient(const spry_refinement *loop, const spry_rhs_work *work,
                                 spry_vec *r, spry_quality *q) {
  const spry_scales *cols = &loop->scales.cols;
  const spry_rhs *column = work->state.column;
  const double rtol = loop->options.rtol, unit = spry_unit_for(r->type, q->norm);
  gradient v = {.r = work->probe[1],
                .g = work->probe[0],
                .C = cols->are_unequal ? cols->inverses : NULL,
                .length = q->norm / unit};
  SPRY_TRY(SPRY_RUN_FUSED(scaled_copy, {r, v.r}, .k = {spry_real(1 / unit)}));
  SPRY_TRY(spry_apply_to(SPRY_OP_H, spry_true_matrix(loop), v.r, v.g));
  SPRY_TRY(spry_vec_norm(loop->A->comm, v.g, &v.plain));
  v.scaled = v.plain;
  if (v.C) SPRY_TRY(spry_norm_by(loop, SPRY_FUSED_scaled_squares, v.C, v.g, &v.scaled));
  v.plain /= v.length, v.scaled /= v.length;

  const bool is_scaled = column->scaling == SPRY_COLUMNS_SCALED;
  q->gradient = is_scaled ? v.scaled : v.plain;
  q->slope = is_scaled ? rtol : rtol * loop->matrix_norm;
  q->imbalance = HUGE_VAL;
  if (loop->options.criterion != SPRY_AUTO || v.plain == 0) return SPRY_OK;
  double excess, relative;
  SPRY_TRY(test_further(loop, &v, &excess, &relative));
  q->imbalance = relative * q->norm / column->b_norm;
  const double scaled_b_norm = column->added[SPRY_SCALED_NORM].b_norm;
  if (scaled_b_norm > 0) /* heavy rows that are met say nothing of the others */
    q->imbalance = fmax(q->imbalance, relative * q->added[SPRY_SCALED_NORM] / scaled_b_norm);
  if (q->gradient > q->slope || !(excess > 1)) return SPRY_OK;
  q->slope = q->gradient / excess / spry_slack_of(loop);
  q->misleads = true;
  return SPRY_OK;
}
