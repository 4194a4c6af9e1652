/* The checked backend's plans keep their own values, so that a missed refresh gives a wrong result.
 */
#include "host/matrix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  spry_plan plan;
  spry_buffer values;
} snapshot;

/* A GPU cannot launch a kernel of no blocks, so callers must deal with these themselves. */
static spry_status refuse_empty(const spry_sparse *A) {
  return A->rows > 0 ? SPRY_OK : SPRY_FAIL(SPRY_ERR_DEVICE, "a kernel got a matrix with no rows");
}

static spry_status refresh_plan(spry_device *device, const spry_sparse *A, spry_plan *plan) {
  (void)device;
  const spry_buffer *values = &((snapshot *)plan)->values;
  if (values->data) memcpy(values->data, A->values, (size_t)values->bytes);
  return SPRY_OK;
}

static void drop_plan(spry_device *device, spry_plan *plan) {
  spry_free(device, &((snapshot *)plan)->values);
  free(plan);
}

static spry_status build_plan(spry_device *device, const spry_sparse *A, spry_task task,
                              bool frugal, spry_plan **plan) {
  (void)task;
  SPRY_TRY(refuse_empty(A));
  if (frugal) return SPRY_OK;
  snapshot *built;
  SPRY_NEW(built);
  const spry_status status =
      spry_allocate(device, spry_slots(A) * spry_type_size(A->type), &built->values);
  if (status != SPRY_OK) {
    free(built);
    return status;
  }
  snprintf(built->plan.summary, sizeof built->plan.summary, "a copy of the values");
  built->plan.takes_blocks = device->options->layout == SPRY_PACKED;
  *plan = &built->plan;
  return refresh_plan(device, A, *plan);
}

static spry_sparse as_planned(const spry_sparse *A, const spry_plan *plan) {
  spry_sparse planned = *A;
  if (plan) planned.values = ((const snapshot *)plan)->values.data;
  return planned;
}

static spry_status multiply(spry_device *device, const spry_sparse *A, spry_plan *plan,
                            const spry_product *product) {
  SPRY_TRY(refuse_empty(A));
  const spry_sparse planned = as_planned(A, plan);
  return spry_host_multiply(device, &planned, NULL, product);
}

static spry_status solve(spry_device *device, const spry_sparse *A, spry_plan *plan,
                         const spry_product *product) {
  SPRY_TRY(refuse_empty(A));
  const spry_sparse planned = as_planned(A, plan);
  return spry_host_solve(device, &planned, NULL, product);
}

static spry_status factor(spry_device *device, const spry_sparse *A, spry_plan *plan, double relax,
                          int32_t *work) {
  SPRY_TRY(refuse_empty(A));
  return spry_host_factor(device, A, plan, relax, work);
}

const spry_matrix_kernels spry_checked_kernels = {.pass = spry_host_pass,
                                                  .scan = spry_host_scan,
                                                  .group = spry_host_group,
                                                  .multiply = multiply,
                                                  .solve = solve,
                                                  .factor = factor,
                                                  .build_plan = build_plan,
                                                  .refresh_plan = refresh_plan,
                                                  .drop_plan = drop_plan};
