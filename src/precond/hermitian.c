/* A Hermitian matrix has (u, A v) = (A u, v) for all u and v. For random ones any other matrix
 * almost surely has not, and two products on the device cost less than a look at the entries. The
 * vectors are scaled by the diagonal, so that a few huge entries there cannot drown the rest. */
#include "precond/spectrum.h"

/* The sums of probe_dot for (u, A v). */
static spry_status form(spry_mat *A, spry_vec *u, spry_vec *v, spry_vec *product,
                        spry_scalar *sums) {
  SPRY_TRY(spry_product_of(SPRY_OP_N, A, v, product));
  const spry_vec_sweep dot = {.id = SPRY_SWEEP_probe_dot, .vectors = {u, product}};
  return spry_vec_run(&dot, A->comm, sums);
}

static spry_status test(spry_mat *A, spry_vec *const *work, bool *hermitian) {
  spry_vec *u = work[0], *v = work[1], *spare = work[2];
  spry_scalar left[SPRY_MAX_SUMS] = {0}, right[SPRY_MAX_SUMS] = {0};
  spry_vec *diagonal = spry_has_entries(A) ? spare : NULL;
  if (diagonal) SPRY_TRY(spry_mat_diagonal(A, diagonal));
  SPRY_TRY(spry_randomise(A, diagonal, 1, u));
  SPRY_TRY(spry_randomise(A, diagonal, 2, v));
  SPRY_TRY(form(A, u, v, spare, left));
  SPRY_TRY(form(A, v, u, spare, right));
  const double gap = hypot(left[0].re - right[0].re, left[0].im + right[0].im);
  const double rounding = spry_is_single(A->shape.type) ? 1e-5 : 1e-12;
  *hermitian = gap <= rounding * sqrt(left[1].re + right[1].re);
  return SPRY_OK;
}

spry_status spry_looks_hermitian(spry_mat *A, spry_vec *const *work, bool *hermitian) {
  if (work) return test(A, work, hermitian);
  SPRY_LOCAL_VEC *u = NULL;
  SPRY_LOCAL_VEC *v = NULL;
  SPRY_LOCAL_VEC *w = NULL;
  SPRY_TRY(spry_mat_work_vector(A, &u));
  SPRY_TRY(spry_mat_work_vector(A, &v));
  SPRY_TRY(spry_mat_work_vector(A, &w));
  return test(A, (spry_vec *[]){u, v, w}, hermitian);
}
