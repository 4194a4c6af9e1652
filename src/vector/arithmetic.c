/* The operations that work on each element by itself. */
#include "vector/vector.h"

static spry_status refuse_underflow(spry_type type, spry_scalar value, const char *what) {
  SPRY_REQUIRE(!spry_underflows(type, value),
               "%s, of size %g, is too small for type %s, so the result would be all zeros", what,
               spry_abs(value), spry_type_name(type));
  return SPRY_OK;
}

spry_status spry_check_scalars(spry_type type, spry_scalar alpha, spry_scalar beta) {
  SPRY_TRY(spry_check_fits(type, alpha, "alpha"));
  SPRY_TRY(spry_check_fits(type, beta, "beta"));
  if (spry_is_zero(beta) || spry_underflows(type, beta))
    SPRY_TRY(refuse_underflow(type, alpha, "alpha"));
  return spry_is_zero(alpha) ? refuse_underflow(type, beta, "beta") : SPRY_OK;
}

static spry_status fill(spry_vec *x, spry_scalar value) {
  SPRY_TRY(spry_vec_check_operands(1, &x));
  SPRY_TRY(spry_check_fits(x->type, value, "the value"));
  SPRY_TRY(refuse_underflow(x->type, value, "the value"));
  return SPRY_RUN_FUSED(fill, {x}, .k = {value});
}

spry_status spry_vec_fill(spry_vec *x, double value) {
  return SPRY_PASS(fill(x, spry_real(value)));
}

spry_status spry_vec_fill_complex(spry_vec *x, const spry_c64 *value) {
  SPRY_NOT_NULL(value);
  return SPRY_PASS(fill(x, spry_load(SPRY_C64, value, 0)));
}

spry_status spry_vec_rescale(spry_scalar alpha, spry_vec *x) {
  SPRY_TRY(spry_vec_check_operands(1, &x));
  SPRY_TRY(spry_check_scalars(x->type, alpha, spry_real(0)));
  if (spry_is_zero(alpha)) return fill(x, alpha);
  if (spry_is_one(alpha)) return spry_mirror_check(spry_vec_mirror(x), SPRY_UPDATE);
  return SPRY_RUN_FUSED(scale, {x}, .k = {alpha});
}

spry_status spry_vec_scale(double alpha, spry_vec *x) {
  return SPRY_PASS(spry_vec_rescale(spry_real(alpha), x));
}

spry_status spry_vec_scale_complex(const spry_c64 *alpha, spry_vec *x) {
  SPRY_NOT_NULL(alpha);
  return SPRY_PASS(spry_vec_rescale(spry_load(SPRY_C64, alpha, 0), x));
}

static spry_status check(int count, spry_vec *const *vectors, spry_scalar alpha, spry_scalar beta) {
  SPRY_TRY(spry_vec_check_operands(count, vectors));
  return spry_check_scalars(vectors[0]->type, alpha, beta);
}

spry_status spry_vec_combine(spry_scalar alpha, spry_vec *x, spry_scalar beta, spry_vec *y) {
  SPRY_TRY(check(2, (spry_vec *[]){x, y}, alpha, beta));
  if (spry_is_zero(alpha)) return spry_vec_rescale(beta, y);
  if (!spry_is_zero(beta)) return SPRY_RUN_FUSED(axpby, {x, y}, .k = {alpha, beta});
  if (spry_is_one(alpha)) return SPRY_RUN_FUSED(copy, {x, y}, .k = {alpha});
  return SPRY_RUN_FUSED(scaled_copy, {x, y}, .k = {alpha}, .operation = "axpby");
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

static spry_status waxpby(spry_scalar alpha, spry_vec *x, spry_scalar beta, spry_vec *y,
                          spry_vec *z) {
  SPRY_TRY(check(3, (spry_vec *[]){x, y, z}, alpha, beta));
  if (spry_is_zero(alpha)) return spry_vec_combine(beta, y, alpha, z);
  if (spry_is_zero(beta)) return spry_vec_combine(alpha, x, beta, z);
  return SPRY_RUN_FUSED(waxpby, {x, y, z}, .k = {alpha, beta});
}

spry_status spry_vec_waxpby(double alpha, spry_vec *x, double beta, spry_vec *y, spry_vec *z) {
  return SPRY_PASS(waxpby(spry_real(alpha), x, spry_real(beta), y, z));
}

spry_status spry_vec_waxpby_complex(const spry_c64 *alpha, spry_vec *x, const spry_c64 *beta,
                                    spry_vec *y, spry_vec *z) {
  SPRY_NOT_NULL(alpha);
  SPRY_NOT_NULL(beta);
  return SPRY_PASS(waxpby(spry_load(SPRY_C64, alpha, 0), x, spry_load(SPRY_C64, beta, 0), y, z));
}

/* A fused kernel reads a missing vector as ones. */
static spry_status shift(spry_scalar alpha, spry_vec *x, spry_vec *y) {
  SPRY_TRY(check(2, (spry_vec *[]){x, y}, alpha, spry_real(1)));
  return SPRY_RUN_FUSED(shifted, {x, NULL, y}, .k = {alpha}, .operation = "shift");
}

spry_status spry_vec_shift(double alpha, spry_vec *x, spry_vec *y) {
  return SPRY_PASS(shift(spry_real(alpha), x, y));
}

spry_status spry_vec_shift_complex(const spry_c64 *alpha, spry_vec *x, spry_vec *y) {
  SPRY_NOT_NULL(alpha);
  return SPRY_PASS(shift(spry_load(SPRY_C64, alpha, 0), x, y));
}

static spry_status multiply_add(spry_scalar alpha, spry_vec *x, spry_vec *y, spry_scalar beta,
                                spry_vec *z) {
  SPRY_TRY(check(3, (spry_vec *[]){x, y, z}, alpha, beta));
  if (spry_is_zero(alpha)) return spry_vec_rescale(beta, z);
  if (!spry_is_zero(beta)) return SPRY_RUN_FUSED(multiply_add, {x, y, z}, .k = {alpha, beta});
  return SPRY_RUN_FUSED(scaled_multiply, {x, y, z}, .k = {alpha}, .operation = "multiply_add");
}

spry_status spry_vec_multiply_add(double alpha, spry_vec *x, spry_vec *y, double beta,
                                  spry_vec *z) {
  return SPRY_PASS(multiply_add(spry_real(alpha), x, y, spry_real(beta), z));
}

spry_status spry_vec_multiply_add_complex(const spry_c64 *alpha, spry_vec *x, spry_vec *y,
                                          const spry_c64 *beta, spry_vec *z) {
  SPRY_NOT_NULL(alpha);
  SPRY_NOT_NULL(beta);
  return SPRY_PASS(
      multiply_add(spry_load(SPRY_C64, alpha, 0), x, y, spry_load(SPRY_C64, beta, 0), z));
}

spry_status spry_vec_multiply(spry_vec *x, spry_vec *y, spry_vec *z) {
  SPRY_TRY(spry_vec_check_operands(3, (spry_vec *[]){x, y, z}));
  return SPRY_PASS(SPRY_RUN_FUSED(multiply, {x, y, z}));
}

spry_status spry_vec_divide(spry_vec *x, spry_vec *y, spry_vec *z) {
  SPRY_TRY(spry_vec_check_operands(3, (spry_vec *[]){x, y, z}));
  return SPRY_PASS(SPRY_RUN_FUSED(divide, {x, y, z}));
}

spry_status spry_vec_invert(spry_vec *x, spry_vec *y) {
  SPRY_TRY(spry_vec_check_operands(2, (spry_vec *[]){x, y}));
  return SPRY_PASS(SPRY_RUN_FUSED(divide, {NULL, x, y}, .operation = "invert"));
}

spry_status spry_vec_abs(spry_vec *x, spry_vec *y) {
  SPRY_TRY(spry_vec_check_operands(2, (spry_vec *[]){x, y}));
  return SPRY_PASS(SPRY_RUN_FUSED(modulus, {x, y}, .operation = "abs"));
}

spry_status spry_vec_conjugate(spry_vec *x, spry_vec *y) {
  SPRY_TRY(spry_vec_check_operands(2, (spry_vec *[]){x, y}));
  return SPRY_PASS(SPRY_RUN_FUSED(conjugated, {x, y}, .operation = "conjugate"));
}

spry_status spry_scale_by(spry_op op, spry_vec *diagonal, spry_vec *x, spry_vec *y) {
  if (op == SPRY_OP_H) return SPRY_RUN_FUSED(conjugate_multiply, {diagonal, x, y});
  return SPRY_RUN_FUSED(multiply, {diagonal, x, y});
}

spry_status spry_divide_by(spry_vec *diagonal, spry_vec *x, spry_vec *y) {
  return SPRY_RUN_FUSED(divide, {x, diagonal, y});
}
