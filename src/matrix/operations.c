/* The operations on matrices. */
#include "matrix/matrix.h"

/* Brings the operands to one side and multiplies there. `onto` and the link are for a fusing plan.
 */
static spry_status run_product(spry_product product, spry_mat *A, spry_vec *x, spry_vec *y,
                               spry_vec *onto, spry_link link) {
  const bool on_host =
      A->values.host_only || spry_vec_side(x) == SPRY_ON_HOST || spry_vec_side(y) == SPRY_ON_HOST;
  const spry_side side = on_host ? SPRY_ON_HOST : SPRY_ON_DEVICE;
  spry_sparse arrays;
  if (!on_host) SPRY_TRY(spry_mat_prepare(A));
  SPRY_TRY(spry_mat_arrays(A, side, &arrays));
  SPRY_TRY(spry_vec_access(x, side, SPRY_READ, (void **)&product.x));
  if (onto) {
    SPRY_TRY(spry_vec_access(onto, side, SPRY_READ, (void **)&product.onto));
    SPRY_TRY(spry_mirror_access(link.scalars, side, SPRY_UPDATE, (void **)&product.scalars));
    product.rule = link.rule;
  }
  const spry_intent intent = spry_is_zero(product.beta) ? SPRY_OVERWRITE : SPRY_UPDATE;
  SPRY_TRY(spry_vec_access(y, side, intent, &product.y));
  spry_device *device = &spry_mat_context(A)->on[side];
  return device->backend->matrix->spmv(device, &arrays, on_host ? NULL : A->plan, &product);
}

spry_status spry_mat_multiply(spry_scalar alpha, spry_mat *A, spry_vec *x, spry_scalar beta,
                              spry_vec *y) {
  if (spry_is_zero(alpha) || A->shape.nnz == 0) return spry_vec_rescale(beta, y);
  return run_product((spry_product){.alpha = alpha, .beta = beta}, A, x, y, NULL, (spry_link){0});
}

spry_status spry_mat_multiply_project(spry_mat *A, spry_vec *x, spry_vec *y, spry_vec *onto,
                                      spry_link link) {
  if (A->plan && A->plan->fuses)
    return run_product((spry_product){.alpha = spry_real(1)}, A, x, y, onto, link);
  SPRY_TRY(spry_mat_multiply(spry_real(1), A, x, spry_real(0), y));
  return spry_vec_run(
      &(spry_vec_sweep){.id = SPRY_SWEEP_project, .vectors = {onto, y}, .link = link}, NULL, NULL);
}

static spry_status checked_spmv(spry_op op, spry_scalar alpha, spry_mat *A, spry_vec *x,
                                spry_scalar beta, spry_vec *y) {
  SPRY_REQUIRE(op == SPRY_OP_N, "op %d is not supported; use SPRY_OP_N", (int)op);
  SPRY_NOT_NULL(A);
  const spry_sparse *shape = &A->shape;
  SPRY_TRY(spry_vec_check(x, "x", spry_mat_context(A), shape->type, shape->cols));
  SPRY_TRY(spry_vec_check(y, "y", spry_mat_context(A), shape->type, shape->rows));
  SPRY_REQUIRE(x != y && !spry_vec_overlaps(x, y), "x and y are the same vector, or overlap");
  SPRY_TRY(spry_check_fits(shape->type, alpha, "alpha"));
  SPRY_TRY(spry_check_fits(shape->type, beta, "beta"));
  const spry_status status = spry_mat_multiply(alpha, A, x, beta, y);
  return spry_mat_makes_room(A, status) ? spry_mat_multiply(alpha, A, x, beta, y) : status;
}

spry_status spry_spmv(spry_op op, double alpha, spry_mat *A, spry_vec *x, double beta,
                      spry_vec *y) {
  return SPRY_PASS(checked_spmv(op, spry_real(alpha), A, x, spry_real(beta), y));
}

spry_status spry_spmv_complex(spry_op op, const spry_c64 *alpha, spry_mat *A, spry_vec *x,
                              const spry_c64 *beta, spry_vec *y) {
  SPRY_NOT_NULL(alpha);
  SPRY_NOT_NULL(beta);
  return SPRY_PASS(
      checked_spmv(op, spry_load(SPRY_C64, alpha, 0), A, x, spry_load(SPRY_C64, beta, 0), y));
}

spry_status spry_mat_diagonal(spry_mat *A, spry_vec *diagonal) {
  if (A->shape.nnz == 0) return spry_vec_rescale(spry_real(0), diagonal);
  const spry_side side = spry_mat_side(A);
  spry_sparse arrays;
  void *values;
  SPRY_TRY(spry_mat_arrays(A, side, &arrays));
  SPRY_TRY(spry_vec_access(diagonal, side, SPRY_OVERWRITE, &values));
  spry_device *device = &spry_mat_context(A)->on[side];
  return device->backend->matrix->diagonal(device, &arrays, values);
}

spry_status spry_mat_work_vector(const spry_mat *A, spry_vec **x) {
  SPRY_TRY(spry_vec_create(spry_mat_context(A), A->shape.type, A->shape.rows, x));
  return spry_vec_place(*x, A->values.host_only ? SPRY_HOST_ONLY : SPRY_ANYWHERE);
}
