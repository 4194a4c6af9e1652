/* The host's incomplete LU factorisation, row by row. */
#include "backend/host/host.h"
#include "backend/kernels/eliminate.h"

spry_status spry_host_factor(spry_device *device, const spry_factor_args *p) {
  const spry_sparse *A = &p->A;
  ++*device->calls;
  int32_t *pivot_slots = p->work;
  for (int32_t i = 0; i < A->rows; i++) {
    const int32_t end = A->offsets[i + 1];
    int32_t slot = A->offsets[i];
    for (; slot < end && A->columns[slot] < i; slot++) {
      const int32_t k = A->columns[slot];
      const spry_span above = spry_span_of(A, pivot_slots[k], A->offsets[k + 1]);
      if (above.length == 0) continue;
      const spry_span own = spry_span_of(A, slot, end);
      const spry_scalar multiple = spry_eliminate(above, own, 0, 1);
      spry_compensate(p->relax, multiple, above, own, i);
      spry_store(A->type, A->values, slot, multiple);
    }
    pivot_slots[i] = slot < end && A->columns[slot] == i ? slot : end;
  }
  return SPRY_OK;
}
