/* The host's gather and scatter. */
#include "backend/host/host.h"

#include <string.h>

/* Inlined with a constant size, the copy of an element is a load and a store. */
__attribute__((always_inline)) static inline void move_one(const spry_move_args *move, int64_t i,
                                                           int64_t size) {
  const int64_t index = spry_element_named(&move->indices, i);
  if (index < 0) return;
  memcpy((char *)move->target + (move->scatters ? index : i) * size,
         (const char *)move->source + (move->scatters ? i : index) * size, (size_t)size);
}

spry_status spry_host_move(spry_device *device, const spry_move_args *move) {
  ++*device->calls;
  const int64_t count = move->indices.count, size = spry_type_size(move->type);
#pragma omp parallel for num_threads(THREADS(device, chunks_for(count)))
  for (int64_t i = 0; i < count; i++) {
    if (size == 4) move_one(move, i, 4);
    if (size == 8) move_one(move, i, 8);
    if (size == 16) move_one(move, i, 16);
  }
  return SPRY_OK;
}

/* Without a sign, an index below the base is beyond the range too. */
static bool is_within_range(const spry_device *device, const spry_indices list) {
  const uint32_t *narrow = list.data, base = (uint32_t)list.base;
  const uint32_t range = (uint32_t)(list.range < INT32_MAX ? list.range : INT32_MAX);
  int misses = 0;
  if (list.type == SPRY_I32) {
#pragma omp parallel for simd num_threads(THREADS(device, chunks_for(list.count))) \
    reduction(|                                                                    \
              : misses)
    for (int64_t i = 0; i < list.count; i++) misses |= narrow[i] - base >= range;
  } else {
#pragma omp parallel for num_threads(THREADS(device, chunks_for(list.count))) reduction(| : misses)
    for (int64_t i = 0; i < list.count; i++) misses |= spry_element_named(&list, i) < 0;
  }
  return !misses;
}

spry_status spry_host_find_bad_index(spry_device *device, const spry_find_bad_index_args *p) {
  *p->place = -1;
  const bool is_long = chunks_for(p->indices.count) > 1;
  if (is_long && !p->claims && is_within_range(device, p->indices)) return SPRY_OK;
  for (int64_t i = 0; i < p->indices.count && *p->place < 0; i++) {
    const int64_t index = spry_element_named(&p->indices, i);
    if (index < 0 || (p->claims && p->claims[index]++ > 0)) *p->place = i;
  }
  return SPRY_OK;
}
