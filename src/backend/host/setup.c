/* The host's passes, scans and sorts. */
#include "backend/host/chunks.h"
#include "backend/host/matrix.h"

#include <string.h>

static void raise_to(int32_t *target, int32_t value) {
  int32_t seen = __atomic_load_n(target, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED))
    continue;
}

static void set_bit(uint32_t *word, int bit) {
  __atomic_fetch_or(word, 1U << bit, __ATOMIC_RELAXED);
}

static double sum_of_lanes(int lanes, double term) {
  (void)lanes;
  return term;
}

#include "backend/kernels/setup.inc"

#define DEFINE_CHUNK(name, shares)                                           \
  static void name##_chunk(const spry_pass *p, int64_t begin, int64_t end) { \
    for (int64_t i = begin; i < end; i++) name##_pass(p, (worker){i, 0, 1}); \
  }
SPRY_PASSES(DEFINE_CHUNK)

#define LIST_CHUNK(name, shares) name##_chunk,
static void (*const chunk_of[])(const spry_pass *, int64_t, int64_t) = {SPRY_PASSES(LIST_CHUNK)};

spry_status spry_host_pass(spry_device *device, const spry_pass *pass) {
  if (spry_is_product_pass(pass->id)) return spry_host_spgemm(device, pass);
  const int chunks = chunks_for(pass->items + spry_slots(&pass->A));
#pragma omp parallel for schedule(dynamic) num_threads(THREADS(device, chunks))
  for (int c = 0; c < chunks; c++)
    chunk_of[pass->id](pass, pass->items * c / chunks, pass->items * (c + 1) / chunks);
  return SPRY_OK;
}

spry_status spry_host_scan(spry_device *device, int32_t *counts, int64_t count, int64_t *total) {
  (void)device;
  int64_t sum = 0;
  for (int64_t i = 0; i < count; i++) {
    const int32_t own = counts[i];
    counts[i] = (int32_t)sum;
    sum += own;
  }
  counts[count] = (int32_t)sum;
  *total = sum;
  return SPRY_OK;
}

/* A counting sort, from the back: each offset begins as its group's end. */
spry_status spry_host_group(spry_device *device, const int32_t *keys, int32_t count, int32_t groups,
                            int32_t *offsets, int32_t *order) {
  (void)device;
  memset(offsets, 0, ((size_t)groups + 1) * sizeof *offsets);
  for (int32_t k = 0; k < count; k++) offsets[keys[k]]++;
  for (int32_t g = 0; g < groups; g++) offsets[g + 1] += offsets[g];
  for (int32_t k = count - 1; k >= 0; k--) order[--offsets[keys[k]]] = k;
  return SPRY_OK;
}
