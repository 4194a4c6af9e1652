/* Jacobi: divide by the diagonal. */
#include "precond/precond.h"

static spry_status name_first_zero(spry_vec *diagonal, int64_t zeros) {
  void *values;
  SPRY_TRY(spry_vec_access(diagonal, SPRY_ON_HOST, SPRY_READ, &values));
  int64_t i = 0;
  while (!spry_is_zero(spry_load(diagonal->type, values, i))) i++;
  return SPRY_FAIL(
      SPRY_ERR_ZERO_PIVOT,
      "precond=jacobi divides by the diagonal, which is zero or missing in row %" PRId64
      " (counting from 1; %" PRId64 " such in all); try precond=none",
      i + 1, zeros);
}

spry_status spry_jacobi_precond(spry_mat *A, spry_precond *M) {
  SPRY_TRY(spry_mat_work_vector(A, &M->inverse_diagonal));
  spry_vec *diagonal = M->inverse_diagonal;
  SPRY_TRY(spry_mat_diagonal(A, diagonal));
  spry_scalar zeros[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(
      spry_vec_run(&(spry_vec_sweep){.id = SPRY_SWEEP_invert, .vectors = {diagonal}}, NULL, zeros));
  return zeros[0].re > 0 ? name_first_zero(diagonal, (int64_t)zeros[0].re) : SPRY_OK;
}
