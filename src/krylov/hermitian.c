/* A Hermitian matrix has (u, A v) = (A u, v) for all u and v. For random ones any other matrix
 * almost surely has not, and two products on the device cost less than a look at the entries. */
#include "krylov/solver.h"

static spry_status randomise(spry_vec *x, int stream) {
  const spry_vec_sweep noise = {.id = SPRY_SWEEP_noise, .vectors = {x}, .k = {spry_real(stream)}};
  return spry_vec_run(&noise, NULL, NULL);
}

spry_status spry_looks_hermitian(spry_mat *A, spry_vec *const *work, bool *hermitian) {
  spry_vec *u = work[0], *v = work[1], *product = work[2];
  spry_scalar left, right;
  double size;
  SPRY_TRY(randomise(u, 1));
  SPRY_TRY(randomise(v, 2));
  SPRY_TRY(spry_mat_multiply(spry_real(1), A, v, spry_real(0), product));
  SPRY_TRY(spry_vec_inner(A->comm, u, product, &left));
  SPRY_TRY(spry_mat_multiply(spry_real(1), A, u, spry_real(0), product));
  SPRY_TRY(spry_vec_inner(A->comm, product, v, &right));
  SPRY_TRY(spry_vec_norm(A->comm, product, &size));
  const double rounding = spry_is_single(A->shape.type) ? 1e-5 : 1e-13;
  *hermitian = hypot(left.re - right.re, left.im - right.im) <= rounding * size;
  return SPRY_OK;
}
