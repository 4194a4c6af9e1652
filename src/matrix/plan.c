/* Keeps a matrix's plan in step with its values. */
#include "matrix/matrix.h"

void spry_mat_drop_plan(spry_mat *A) {
  spry_device *device = &spry_mat_context(A)->on[SPRY_ON_DEVICE];
  if (A->plan) device->backend->matrix->drop_plan(device, A->plan);
  A->plan = NULL;
}

static spry_status update_plan(spry_mat *A, spry_device *device, const spry_sparse *arrays) {
  if (A->plan) {
    SPRY_TRY(device->backend->matrix->refresh_plan(device, arrays, A->plan));
    device->counters->plans_refreshed++;
    return SPRY_OK;
  }
  spry_status status = SPRY_ERR_MEMORY;
  if (!A->is_crowded) status = device->backend->matrix->build_plan(device, arrays, false, &A->plan);
  if (status == SPRY_ERR_MEMORY) {
    A->is_crowded = true;
    status = device->backend->matrix->build_plan(device, arrays, true, &A->plan);
  }
  if (status == SPRY_ERR_MEMORY) return SPRY_OK; /* the format's own arrays will serve */
  SPRY_TRY(status);
  device->counters->plans_built += A->plan != NULL;
  return device->backend->wait(device);
}

bool spry_mat_makes_room(spry_mat *A, spry_status status) {
  if (status != SPRY_ERR_MEMORY || !A->plan || A->is_crowded) return false;
  spry_mat_drop_plan(A);
  A->is_crowded = true;
  A->values.version++; /* whatever was recorded with the old plan is stale */
  return true;
}

spry_status spry_mat_prepare(spry_mat *A) {
  SPRY_NOT_NULL(A);
  spry_device *device = &spry_mat_context(A)->on[spry_mat_side(A)];
  spry_sparse arrays;
  SPRY_TRY(spry_mat_arrays(A, spry_mat_side(A), &arrays));
  if (!device->backend->matrix->build_plan || arrays.nnz == 0 || A->planned == A->values.version)
    return SPRY_OK;

  const double start = spry_now();
  SPRY_TRY(update_plan(A, device, &arrays));
  A->planned = A->values.version;
  device->counters->plan_seconds += spry_now() - start;
  return SPRY_OK;
}

const char *spry_mat_plan(const spry_mat *A) { return A->plan ? A->plan->summary : "none"; }
