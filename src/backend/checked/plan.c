/* The checked backend's plans. Under layout=patches, one for a square CSR matrix has an order,
 * which is the reverse of the rows' own, and can round its values. */
#include "backend/checked/checked.h"
#include "core/element.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Far fewer than on a GPU, so that the tests reach both ways to run CG. */
enum { RESIDENT_ROWS = 500 };

typedef struct {
  spry_plan plan;
  spry_type type;
  spry_buffer values, order, rounded; /* the last has the values, the columns and the offsets */
} checked_plan;

static spry_sparse rounded_arrays(const checked_plan *p, spry_sparse A) {
  A.values = p->rounded.data;
  A.columns = (int32_t *)((char *)A.values + A.nnz * spry_type_size(A.type));
  A.offsets = A.columns + A.nnz;
  return A;
}

spry_sparse spry_checked_arrays(const spry_plan *plan, spry_sparse A) {
  const checked_plan *p = (const checked_plan *)plan;
  A.values = p->values.data;
  return A.type == p->type ? A : rounded_arrays(p, A);
}

spry_status spry_checked_refresh_plan(spry_device *device, const spry_sparse *A, spry_plan *plan) {
  (void)device;
  const checked_plan *p = (checked_plan *)plan;
  if (p->values.data) memcpy(p->values.data, A->values, (size_t)p->values.bytes);
  if (!p->rounded.data) return SPRY_OK;
  spry_sparse B = *A;
  B.type = spry_single_type(A->type);
  B = rounded_arrays(p, B);
  for (int32_t i = 0; i <= A->rows; i++) B.offsets[i] = A->nnz - A->offsets[A->rows - i];
  for (int32_t k = 0, from = A->nnz - 1; k < A->nnz; k++, from--) {
    B.columns[k] = A->cols - 1 - A->columns[from];
    spry_store(B.type, B.values, k, spry_load(A->type, A->values, from));
  }
  return SPRY_OK;
}

spry_status spry_checked_round_plan(spry_device *device, const spry_sparse *A,
                                    bool keeps_only_constants, spry_plan *plan) {
  (void)keeps_only_constants;
  checked_plan *p = (checked_plan *)plan;
  const int64_t indices = (int64_t)A->nnz + A->rows + 1;
  if (!p->rounded.data)
    SPRY_TRY(spry_allocate(device, p->values.bytes / 2 + indices * (int64_t)sizeof(int32_t),
                           &p->rounded));
  return spry_checked_refresh_plan(device, A, plan);
}

void spry_checked_drop_plan(spry_device *device, spry_plan *plan) {
  checked_plan *p = (checked_plan *)plan;
  spry_free(device, &p->values);
  spry_free(device, &p->order);
  spry_free(device, &p->rounded);
  free(p);
}

/* It offers what the GPU's layout would, so that callers take the same paths. */
static spry_status fill_in(spry_device *device, const spry_sparse *A, spry_task task,
                           checked_plan *p) {
  const int64_t layout = device->options->layout;
  p->type = A->type;
  snprintf(p->plan.summary, sizeof p->plan.summary, "a copy of the values");
  p->plan.takes_blocks = layout == SPRY_PACKED;
  p->plan.fuses = task == SPRY_MULTIPLY && layout != SPRY_SORTED;
  p->plan.holds_cg = p->plan.fuses && layout <= SPRY_BINNED && A->rows <= RESIDENT_ROWS;
  p->plan.can_round = p->plan.fuses && layout == SPRY_PATCHES && A->rows == A->cols &&
                      A->placing == SPRY_UNSLICED && !A->lists_rows;
  SPRY_TRY(spry_allocate(device, spry_slots(A) * spry_type_size(A->type), &p->values));
  SPRY_TRY(
      spry_allocate(device, p->plan.can_round * (int64_t)sizeof(int32_t) * A->rows, &p->order));
  int32_t *order = p->order.data;
  for (int32_t k = 0; order && k < A->rows; k++) order[k] = A->rows - 1 - k;
  p->plan.order = order;
  return spry_checked_refresh_plan(device, A, &p->plan);
}

spry_status spry_checked_build_plan(spry_device *device, const spry_sparse *A, spry_task task,
                                    bool frugal, spry_plan **plan) {
  SPRY_TRY(spry_checked_refuse_empty(A));
  if (frugal) return SPRY_OK;
  checked_plan *built;
  SPRY_NEW(built);
  const spry_status status = fill_in(device, A, task, built);
  if (status == SPRY_OK)
    *plan = &built->plan;
  else
    spry_checked_drop_plan(device, &built->plan);
  return status;
}
