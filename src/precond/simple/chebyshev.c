/* Chebyshev iteration on D^-1 A from zero, for a fixed number of steps: a polynomial in A, with no
 * reductions and no solves. It needs a positive spectrum. For an operator, D is the identity. */
#include "operator/spectrum.h"
#include "precond/simple/diagonal.h"

#include <stdio.h>

/* Past the interval's end the polynomial can turn negative, and the estimate is from below. */
static const double margin = 1.1;

typedef struct {
  spry_vec *inverse, *conjugated_inverse, *step, *product, *spare;
  double least, most; /* the interval on which the residual is made small */
} state;

static spry_status analyse(spry_precond *M) {
  state *s = M->state;
  SPRY_TRY(spry_mat_work_vector(M->A, &s->step));
  SPRY_TRY(spry_mat_work_vector(M->A, &s->product));
  SPRY_TRY(spry_mat_work_vector(M->A, &s->spare));
  if (!spry_has_entries(M->A)) return SPRY_OK;
  SPRY_TRY(spry_mat_work_vector(M->A, &s->inverse));
  return spry_is_complex(M->A->shape.type) ? spry_mat_work_vector(M->A, &s->conjugated_inverse)
                                           : SPRY_OK;
}

static spry_status compute(spry_precond *M) {
  state *s = M->state;
  if (s->inverse) SPRY_TRY(spry_invert_diagonal(M, s->inverse));
  if (s->conjugated_inverse)
    SPRY_TRY(spry_scale_by(SPRY_OP_H, s->inverse, NULL, s->conjugated_inverse));
  double largest;
  SPRY_TRY(spry_estimate_radius(M->A, s->inverse, s->step, s->product, s->spare, &largest));
  /* Over this ratio, a polynomial of any degree damps to about a half. */
  const double terms = (double)M->options.degree + 1;
  s->most = largest > 0 ? margin * largest : 1;
  s->least = s->most / (2 * terms * terms);
  snprintf(M->summary, sizeof M->summary, "chebyshev of degree %d on [%.3g, %.3g]",
           (int)M->options.degree, s->least, s->most);
  return SPRY_OK;
}

static spry_status prepare(spry_precond *M, spry_op op) { return spry_prepare(op, M->A); }

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const state *s = M->state;
  SPRY_TRY(spry_mat_check_factor(M->A, "the preconditioner's matrix"));
  SPRY_REQUIRE(
      M->analysed == M->A->pattern_version,
      "the matrix of a chebyshev preconditioner has a new pattern; call spry_precond_update");
  spry_vec *inverse = op == SPRY_OP_H && s->conjugated_inverse ? s->conjugated_inverse : s->inverse;
  const double centre = (s->most + s->least) / 2, radius = (s->most - s->least) / 2;
  SPRY_TRY(SPRY_RUN_FUSED(chebyshev_start, {inverse, r, s->step, z}, .k = {spry_real(1 / centre)}));
  double rho = radius / centre;
  for (int64_t i = 0; i < M->options.degree; i++) {
    const double next = 1 / (2 * centre / radius - rho);
    SPRY_TRY(spry_apply_to(op, M->A, z, s->product));
    SPRY_TRY(SPRY_RUN_FUSED(chebyshev_step, {inverse, r, s->product, s->step, z},
                            .k = {spry_real(2 * next / radius), spry_real(next * rho)}));
    rho = next;
  }
  return SPRY_OK;
}

static void destroy(spry_precond *M) {
  const state *s = M->state;
  spry_vec *const vectors[] = {s->inverse, s->conjugated_inverse, s->step, s->product, s->spare};
  for (size_t k = 0; k < sizeof vectors / sizeof vectors[0]; k++) spry_vec_destroy(vectors[k]);
}

const spry_precond_kind spry_chebyshev_precond = {.state_bytes = sizeof(state),
                                                  .options = "degree zero_as_one",
                                                  .takes_operators = true,
                                                  .analyse = analyse,
                                                  .compute = compute,
                                                  .prepare = prepare,
                                                  .apply = apply,
                                                  .destroy = destroy};
