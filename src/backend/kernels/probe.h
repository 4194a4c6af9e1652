/* The search of a hash table that finds an index's place in a list, on either side. */
#pragma once

#include "core/scalar.h"

/* The slot that has the index's place, or else -1 and room for it. `mask` is the number of slots
 * less one. A run of 16 indices starts in neighbouring slots, for the cache's sake, and a step
 * takes it past any one run that is in the way. */
SPRY_SHARED int32_t *spry_probe(int32_t *slots, uint64_t mask, const int64_t *list, int64_t index) {
  const uint64_t run = ((uint64_t)index >> 4) * UINT64_C(0x9e3779b97f4a7c15);
  for (uint64_t at = (run >> 32) + (uint64_t)index;; at += 17) {
    int32_t *slot = &slots[at & mask];
    if (*slot < 0 || list[*slot] == index) return slot;
  }
}
