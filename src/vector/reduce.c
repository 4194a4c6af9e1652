/* The operations that make one number of vectors. */
#include "kernels/norm.h"
#include "vector/vector.h"

spry_status spry_vec_inner(spry_comm *comm, spry_vec *x, spry_vec *y, spry_scalar *dot) {
  SPRY_TRY(spry_vec_check_operands(2, (spry_vec *[]){x, y}));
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

static spry_status sums_of(const char *operation, spry_sweep_id id, spry_comm *comm, spry_vec *x,
                           spry_scalar *sums) {
  SPRY_TRY(spry_vec_check_operands(1, &x));
  return spry_vec_run(&(spry_vec_sweep){.id = id, .vectors = {x}, .operation = operation}, comm,
                      sums);
}

spry_status spry_vec_norm(spry_comm *comm, spry_vec *x, double *norm) {
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(sums_of("norm2", SPRY_SWEEP_squares, comm, x, sums));
  *norm = spry_norm_of_squares(sums);
  return SPRY_OK;
}

spry_status spry_vec_norm2(spry_vec *x, double *norm) {
  SPRY_NOT_NULL(norm);
  return SPRY_PASS(spry_vec_norm(NULL, x, norm));
}

spry_status spry_vec_norm1(spry_vec *x, double *norm) {
  SPRY_NOT_NULL(norm);
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(sums_of("norm1", SPRY_SWEEP_total, NULL, x, sums));
  *norm = sums[1].re;
  return SPRY_OK;
}

spry_status spry_vec_norm_inf(spry_vec *x, double *norm) {
  SPRY_NOT_NULL(norm);
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(sums_of("norm_inf", SPRY_SWEEP_extremes, NULL, x, sums));
  *norm = spry_larger(spry_larger(sums[0].re, sums[1].re), 0);
  return SPRY_OK;
}

spry_status spry_vec_sum_complex(spry_vec *x, spry_c64 *sum) {
  SPRY_NOT_NULL(sum);
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(sums_of("sum", SPRY_SWEEP_total, NULL, x, sums));
  spry_store(SPRY_C64, sum, 0, sums[0]);
  return SPRY_OK;
}

/* Dividing first keeps the range: the norm may overflow where the mean does not. */
static double root_mean(spry_scalar *squares, int64_t count) {
  for (int range = SPRY_SMALL; range <= SPRY_LARGE && count > 0; range++)
    squares[range].re /= (double)count;
  return spry_norm_of_squares(squares);
}

/* Without y and z it is over x alone. */
static spry_status reduce(spry_reduction reduction, spry_vec *x, spry_vec *y, spry_vec *z,
                          double *result) {
  static const struct {
    const char *name;
    spry_sweep_id of_one, of_length;
  } table[] = {
      [SPRY_REDUCE_MIN] = {"min", SPRY_SWEEP_extremes, SPRY_SWEEP_length_extremes},
      [SPRY_REDUCE_MAX] = {"max", SPRY_SWEEP_extremes, SPRY_SWEEP_length_extremes},
      [SPRY_REDUCE_SUM] = {"sum", SPRY_SWEEP_total, SPRY_SWEEP_length_total},
      [SPRY_REDUCE_RMS] = {"rms", SPRY_SWEEP_squares, SPRY_SWEEP_length_squares},
      [SPRY_REDUCE_RMS_EXP] = {"rms_exp", SPRY_SWEEP_exp_squares, SPRY_SWEEP_length_exp_squares},
  };
  SPRY_NOT_NULL(result);
  SPRY_REQUIRE(reduction >= SPRY_REDUCE_MIN && reduction <= SPRY_REDUCE_RMS_EXP,
               "reduction %d is none of SPRY_REDUCE_MIN, _MAX, _SUM, _RMS and _RMS_EXP",
               (int)reduction);
  const spry_vec_sweep sweep = {.id = y ? table[reduction].of_length : table[reduction].of_one,
                                .vectors = {x, y, z},
                                .operation = table[reduction].name};
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_vec_run(&sweep, NULL, sums));
  switch (reduction) {
  case SPRY_REDUCE_MIN: *result = -sums[1].re; break;
  case SPRY_REDUCE_MAX:
  case SPRY_REDUCE_SUM: *result = sums[0].re; break;
  default: *result = root_mean(sums, x->size);
  }
  return SPRY_OK;
}

spry_status spry_vec_reduce(spry_reduction reduction, spry_vec *x, double *result) {
  SPRY_TRY(spry_vec_check_operands(1, &x));
  SPRY_REQUIRE(reduction != SPRY_REDUCE_SUM || !spry_is_complex(x->type),
               "the sum of a complex vector needs spry_vec_sum_complex");
  return SPRY_PASS(reduce(reduction, x, NULL, NULL, result));
}

spry_status spry_vec_reduce_length(spry_reduction reduction, spry_vec *x, spry_vec *y, spry_vec *z,
                                   double *result) {
  SPRY_TRY(spry_vec_check_operands(3, (spry_vec *[]){x, y, z}));
  return SPRY_PASS(reduce(reduction, x, y, z, result));
}
