/* Jacobi: divide by the diagonal. */
#include "precond/diagonal.h"

static spry_status first_zero(spry_vec *diagonal, int64_t *row) {
  void *values;
  SPRY_TRY(spry_vec_access(diagonal, SPRY_ON_HOST, SPRY_READ, &values));
  for (*row = 0; !spry_is_zero(spry_load(diagonal->type, values, *row));) ++*row;
  return SPRY_OK;
}

spry_status spry_invert_diagonal(const spry_precond *M, spry_vec *inverse) {
  spry_scalar zeros[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_mat_diagonal(M->A, inverse));
  const spry_vec_sweep invert = {
      SPRY_SWEEP_invert, {inverse}, .k = {spry_real((double)M->options.zero_as_one)}};
  SPRY_TRY(spry_vec_run(&invert, NULL, zeros));
  if (zeros[0].re == 0 || M->options.zero_as_one) return SPRY_OK;
  int64_t row;
  SPRY_TRY(first_zero(inverse, &row));
  return spry_bad_pivot(M, row, "zero or missing", "precond=ilut matching=1, or precond=none");
}

spry_status spry_scale_by(spry_op op, spry_vec *diagonal, spry_vec *x, spry_vec *y) {
  const spry_vec_sweep sweep = {.id = op == SPRY_OP_H ? SPRY_SWEEP_conjugate_multiply
                                                      : SPRY_SWEEP_multiply,
                                .vectors = {diagonal, x, y}};
  return spry_vec_run(&sweep, NULL, NULL);
}

spry_status spry_divide_by(spry_vec *diagonal, spry_vec *x, spry_vec *y) {
  const spry_vec_sweep sweep = {.id = SPRY_SWEEP_divide, .vectors = {x, diagonal, y}};
  return spry_vec_run(&sweep, NULL, NULL);
}

static spry_status analyse(spry_precond *M) {
  return spry_mat_work_vector(M->A, &M->inverse_diagonal);
}

/* MINRES takes an indefinite matrix, but only a positive definite preconditioner. */
static spry_status compute(spry_precond *M) {
  spry_vec *inverse = M->inverse_diagonal;
  SPRY_TRY(spry_invert_diagonal(M, inverse));
  return M->options.method == SPRY_METHOD_minres ? spry_vec_abs(inverse, inverse) : SPRY_OK;
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  return spry_scale_by(op, M->inverse_diagonal, r, z);
}

const spry_precond_kind spry_jacobi_precond = {
    .options = "zero_as_one", .analyse = analyse, .compute = compute, .apply = apply};
