/* The host's incomplete LU factorisation, row by row. */
#include "backend/host/host.h"
#include "backend/kernels/eliminate.h"

#include <string.h>

/* spry_eliminate with no searches, for the entry in this slot. Each column has the slot of its
 * latest entry, which lies beyond this one only if it is in the same row. */
__attribute__((always_inline)) static inline spry_scalar
eliminate_in(spry_type type, spry_span above, void *values, int32_t slot, const int32_t *slots) {
  above.type = type;
  const spry_scalar multiple = spry_over(spry_load(type, values, slot), spry_span_value(above, 0));
  for (int32_t n = 1; n < above.length; n++) {
    const int32_t target = slots[above.columns[n]];
    if (target <= slot) continue;
    const spry_scalar term = spry_multiply(type, spry_negated(multiple), spry_span_value(above, n));
    spry_store(type, values, target, spry_plus(spry_load(type, values, target), term));
  }
  return multiple;
}

/* A much longer row above is searched, so that a dense one costs no quadratic time. */
static spry_scalar eliminate(const spry_sparse *A, spry_span above, int32_t slot, int32_t end,
                             const int32_t *slots) {
  if (above.length / 16 > end - slot)
    return spry_eliminate(above, spry_span_of(A, slot, end), 0, 1);
  return A->type == SPRY_F64 ? eliminate_in(SPRY_F64, above, A->values, slot, slots)
                             : eliminate_in(A->type, above, A->values, slot, slots);
}

spry_status spry_host_factor(spry_device *device, const spry_factor_args *p) {
  const spry_sparse *A = &p->A;
  ++*device->calls;
  int32_t *pivot_slots = p->work,
          *slots = memset(p->work + A->rows, 0, (size_t)A->rows * sizeof *slots);
  for (int32_t i = 0; i < A->rows; i++) {
    const int32_t end = A->offsets[i + 1];
    int32_t slot = A->offsets[i];
    for (int32_t each = slot; each < end; each++) slots[A->columns[each]] = each;
    for (; slot < end && A->columns[slot] < i; slot++) {
      const int32_t k = A->columns[slot];
      const spry_span above = spry_span_of(A, pivot_slots[k], A->offsets[k + 1]);
      if (above.length == 0) continue;
      const spry_scalar multiple = eliminate(A, above, slot, end, slots);
      spry_compensate(p->relax, multiple, above, spry_span_of(A, slot, end), i);
      spry_store(A->type, A->values, slot, multiple);
    }
    pivot_slots[i] = slot < end && A->columns[slot] == i ? slot : end;
  }
  return SPRY_OK;
}
