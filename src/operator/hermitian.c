/* A Hermitian matrix has (u, A v) = (A u, v) for all u and v. For random u and v any other matrix
 * almost surely fails that, and two SpMVs on the device cost less than comparing the entries. The
 * vectors are scaled by the diagonal, so that a few huge entries there cannot drown the rest. */
#include "operator/spectrum.h"

/* For a callback, an SpMV with a random vector shows the size of each row well enough. */
static spry_status find_scale(spry_mat *A, spry_vec *spare, spry_vec *scale) {
  if (spry_has_entries(A)) return spry_mat_diagonal(A, scale);
  SPRY_TRY(spry_randomise(A, NULL, 0, spare));
  return spry_apply_to(SPRY_OP_N, A, spare, scale);
}

static spry_status test(spry_mat *A, spry_vec *const *work, bool *hermitian) {
  spry_vec *u = work[0], *v = work[1], *Au = work[2], *Av = work[3];
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  spry_vec *diagonal = spry_has_entries(A) || A->calls_user ? Au : NULL;
  if (diagonal) SPRY_TRY(find_scale(A, u, diagonal));
  SPRY_TRY(spry_randomise(A, diagonal, 1, u));
  SPRY_TRY(spry_randomise(A, diagonal, 2, v));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, A, u, Au));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, A, v, Av));
  SPRY_TRY(SPRY_RUN_REDUCTION(probe_symmetry, A->comm, sums, {u, v, Au, Av}));
  const double rounding = spry_is_single(A->shape.type) ? 1e-5 : 1e-12;
  *hermitian = spry_abs(sums[0]) <= rounding * sqrt(sums[1].re);
  return SPRY_OK;
}

spry_status spry_looks_hermitian(spry_mat *A, spry_vec *const *work, bool *hermitian) {
  if (work) return test(A, work, hermitian);
  spry_vec *own[4] = {NULL};
  spry_status status = SPRY_OK;
  for (int j = 0; j < 4 && status == SPRY_OK; j++) status = spry_mat_work_vector(A, &own[j]);
  if (status == SPRY_OK) status = test(A, own, hermitian);
  for (int j = 0; j < 4; j++) spry_vec_destroy(own[j]);
  return status;
}
