/* The operations on vectors. */
#include "kernels/norm.h"
#include "vector/vector.h"

static spry_status run(spry_sweep_id id, spry_scalar alpha, spry_vec *x, spry_scalar beta,
                       spry_vec *y) {
  return spry_vec_run(&(spry_vec_sweep){.id = id, .vectors = {x, y}, .k = {alpha, beta}}, NULL,
                      NULL);
}

static spry_status check_pair(const spry_vec *x, const spry_vec *y) {
  SPRY_NOT_NULL(x);
  SPRY_TRY(spry_vec_check(y, "y", spry_vec_context(x), x->type, x->size));
  SPRY_REQUIRE(spry_vec_coincides(x, y) || !spry_vec_overlaps(x, y), "x and y overlap in part");
  return SPRY_OK;
}

static spry_status fill(spry_vec *x, spry_scalar value) {
  SPRY_NOT_NULL(x);
  SPRY_TRY(spry_check_fits(x->type, value, "the value"));
  return run(SPRY_SWEEP_fill, value, x, spry_real(0), NULL);
}

spry_status spry_vec_fill(spry_vec *x, double value) {
  return SPRY_PASS(fill(x, spry_real(value)));
}

spry_status spry_vec_fill_complex(spry_vec *x, const spry_c64 *value) {
  SPRY_NOT_NULL(value);
  return SPRY_PASS(fill(x, spry_load(SPRY_C64, value, 0)));
}

spry_status spry_vec_rescale(spry_scalar alpha, spry_vec *x) {
  SPRY_NOT_NULL(x);
  SPRY_TRY(spry_check_fits(x->type, alpha, "alpha"));
  if (spry_is_zero(alpha)) return fill(x, alpha);
  if (spry_is_one(alpha)) return spry_mirror_check(spry_vec_mirror(x), SPRY_UPDATE);
  return run(SPRY_SWEEP_scale, alpha, x, spry_real(0), NULL);
}

spry_status spry_vec_scale(double alpha, spry_vec *x) {
  return SPRY_PASS(spry_vec_rescale(spry_real(alpha), x));
}

spry_status spry_vec_scale_complex(const spry_c64 *alpha, spry_vec *x) {
  SPRY_NOT_NULL(alpha);
  return SPRY_PASS(spry_vec_rescale(spry_load(SPRY_C64, alpha, 0), x));
}

spry_status spry_vec_combine(spry_scalar alpha, spry_vec *x, spry_scalar beta, spry_vec *y) {
  SPRY_TRY(check_pair(x, y));
  SPRY_TRY(spry_check_fits(x->type, alpha, "alpha"));
  SPRY_TRY(spry_check_fits(x->type, beta, "beta"));
  if (spry_is_zero(alpha)) return spry_vec_rescale(beta, y);
  if (!spry_is_zero(beta)) return run(SPRY_SWEEP_axpby, alpha, x, beta, y);
  return run(spry_is_one(alpha) ? SPRY_SWEEP_copy : SPRY_SWEEP_scaled_copy, alpha, x, beta, y);
}

spry_status spry_vec_copy(spry_vec *x, spry_vec *y) {
  return SPRY_PASS(spry_vec_combine(spry_real(1), x, spry_real(0), y));
}

spry_status spry_vec_axpby(double alpha, spry_vec *x, double beta, spry_vec *y) {
  return SPRY_PASS(spry_vec_combine(spry_real(alpha), x, spry_real(beta), y));
}

spry_status spry_vec_axpby_complex(const spry_c64 *alpha, spry_vec *x, const spry_c64 *beta,
                                   spry_vec *y) {
  SPRY_NOT_NULL(alpha);
  SPRY_NOT_NULL(beta);
  return SPRY_PASS(
      spry_vec_combine(spry_load(SPRY_C64, alpha, 0), x, spry_load(SPRY_C64, beta, 0), y));
}

spry_status spry_vec_inner(const spry_comm *comm, spry_vec *x, spry_vec *y, spry_scalar *dot) {
  SPRY_TRY(check_pair(x, y));
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_vec_run(&(spry_vec_sweep){.id = SPRY_SWEEP_dot, .vectors = {x, y}}, comm, sums));
  *dot = sums[0];
  return SPRY_OK;
}

spry_status spry_vec_dot(spry_vec *x, spry_vec *y, double *dot) {
  SPRY_NOT_NULL(dot);
  SPRY_REQUIRE(!x || !spry_is_complex(x->type), "complex vectors need spry_vec_dot_complex");
  spry_scalar sum;
  SPRY_TRY(spry_vec_inner(NULL, x, y, &sum));
  *dot = sum.re;
  return SPRY_OK;
}

spry_status spry_vec_dot_complex(spry_vec *x, spry_vec *y, spry_c64 *dot) {
  SPRY_NOT_NULL(dot);
  spry_scalar sum;
  SPRY_TRY(spry_vec_inner(NULL, x, y, &sum));
  spry_store(SPRY_C64, dot, 0, sum);
  return SPRY_OK;
}

spry_status spry_vec_norm(const spry_comm *comm, spry_vec *x, double *norm) {
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_vec_run(&(spry_vec_sweep){.id = SPRY_SWEEP_squares, .vectors = {x}}, comm, sums));
  *norm = spry_norm_of_squares(sums);
  return SPRY_OK;
}

spry_status spry_vec_norm2(spry_vec *x, double *norm) {
  SPRY_NOT_NULL(x);
  SPRY_NOT_NULL(norm);
  return SPRY_PASS(spry_vec_norm(NULL, x, norm));
}
