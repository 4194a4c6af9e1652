/* Jacobi: divide by the diagonal. */
#include "precond/simple/diagonal.h"

spry_status spry_invert_diagonal(const spry_precond *M, spry_vec *inverse) {
  spry_scalar zeros[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_mat_diagonal(M->A, inverse));
  SPRY_TRY(SPRY_RUN_REDUCTION(invert, NULL, zeros, {inverse},
                              .k = {spry_real((double)M->options.zero_as_one)}));
  if (zeros[0].re == 0 || M->options.zero_as_one) return SPRY_OK;
  void *values;
  SPRY_TRY(spry_vec_access(inverse, SPRY_ON_HOST, SPRY_READ, &values));
  int64_t row = 0;
  while (!spry_is_zero(spry_load(inverse->type, values, row))) row++;
  return spry_bad_pivot(M, row, "zero or missing", "precond=ilut matching=1, or precond=none");
}

static spry_status analyse(spry_precond *M) {
  return spry_mat_work_vector(M->A, &M->inverse_diagonal);
}

static spry_status compute(spry_precond *M) {
  spry_vec *inverse = M->inverse_diagonal;
  SPRY_TRY(spry_invert_diagonal(M, inverse));
  return spry_must_be_definite(M) ? spry_vec_abs(inverse, inverse) : SPRY_OK;
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  return spry_scale_by(op, M->inverse_diagonal, r, z);
}

const spry_precond_kind spry_jacobi_precond = {
    .options = "zero_as_one", .analyse = analyse, .compute = compute, .apply = apply};
