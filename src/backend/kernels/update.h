/* What new values for stored entries need on either side. */
#pragma once

#include "backend/sparse.h"
#include "core/element.h"

/* The slot that the k-th pair of indices names, or -1 if they name no entry. They may be anything.
 */
SPRY_SHARED int32_t spry_slot_named(const spry_sparse *A, spry_type index_type, int64_t base,
                                    const void *rows, const void *columns, int64_t k) {
  const bool is_narrow = index_type == SPRY_I32;
  const int64_t i = is_narrow ? ((const int32_t *)rows)[k] : ((const int64_t *)rows)[k];
  const int64_t j = is_narrow ? ((const int32_t *)columns)[k] : ((const int64_t *)columns)[k];
  if (i < base || i - base >= A->rows || j < base || j - base >= A->cols) return -1;
  return spry_find_slot(A, (int32_t)(i - base), (int32_t)(j - base));
}

SPRY_SHARED void spry_update_slot(const spry_sparse *A, int32_t slot, bool adds,
                                  spry_scalar value) {
  if (adds) value = spry_add(A->type, spry_load(A->type, A->values, slot), value);
  spry_store(A->type, A->values, slot, value);
}
