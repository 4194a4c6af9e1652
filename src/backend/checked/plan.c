/* The checked backend's plans. */
#include "backend/checked/checked.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Far fewer than on a GPU, so that the tests reach both ways to run CG. */
enum { RESIDENT_ROWS = 500 };

spry_status spry_checked_refresh_plan(spry_device *device, const spry_sparse *A, spry_plan *plan) {
  (void)device;
  const spry_buffer *values = &((spry_checked_plan *)plan)->values;
  if (values->data) memcpy(values->data, A->values, (size_t)values->bytes);
  return SPRY_OK;
}

void spry_checked_drop_plan(spry_device *device, spry_plan *plan) {
  spry_free(device, &((spry_checked_plan *)plan)->values);
  free(plan);
}

spry_status spry_checked_build_plan(spry_device *device, const spry_sparse *A, spry_task task,
                                    bool frugal, spry_plan **plan) {
  SPRY_TRY(spry_checked_refuse_empty(A));
  if (frugal) return SPRY_OK;
  spry_checked_plan *built;
  SPRY_NEW(built);
  const spry_status status =
      spry_allocate(device, spry_slots(A) * spry_type_size(A->type), &built->values);
  if (status != SPRY_OK) {
    free(built);
    return status;
  }
  snprintf(built->plan.summary, sizeof built->plan.summary, "a copy of the values");
  /* It offers what the GPU's layout would, so that callers take the same paths. */
  const int64_t layout = device->options->layout;
  built->plan.takes_blocks = layout == SPRY_PACKED;
  built->plan.fuses = task == SPRY_MULTIPLY && layout != SPRY_SORTED;
  built->plan.holds_cg = built->plan.fuses && layout <= SPRY_BINNED && A->rows <= RESIDENT_ROWS;
  *plan = &built->plan;
  return spry_checked_refresh_plan(device, A, *plan);
}
