/* The host's set-up kernels, scans and colouring. */
#include "backend/host/host.h"
#include "backend/kernels/setup/all.h"

/* In a file with this many kernels, the compiler would not inline even the load of an element.
 * The arguments are a copy, so that no store can be taken to change them. */
#define DEFINE_CHUNK(name, share)                                                         \
  __attribute__((flatten)) static void name##_chunk(const void *arguments, int64_t begin, \
                                                    int64_t end) {                        \
    const spry_##name##_args p = *(const spry_##name##_args *)arguments;                  \
    for (int64_t i = begin; i < end; i++) name##_kernel(&p, (worker){i, 0, 1});           \
  }
SPRY_SETUP_KERNELS(DEFINE_CHUNK)

#define LIST_CHUNK(name, share) name##_chunk,
static void (*const chunk_of[])(const void *, int64_t, int64_t) = {SPRY_SETUP_KERNELS(LIST_CHUNK)};

spry_status spry_host_setup(spry_device *device, const spry_setup_args *call) {
  const int64_t slots = spry_setup_info_of(call->id).matrices ? spry_slots(call->arguments) : 0;
  const int chunks = chunks_for(call->items + slots);
#pragma omp parallel for schedule(dynamic) num_threads(THREADS(device, chunks))
  for (int c = 0; c < chunks; c++)
    chunk_of[call->id](call->arguments, call->items * c / chunks, call->items * (c + 1) / chunks);
  return SPRY_OK;
}

spry_status spry_host_scan(spry_device *device, const spry_scan_args *p) {
  (void)device;
  int64_t sum = 0;
  for (int64_t i = 0; i < p->count; i++) {
    const int32_t own = p->counts[i];
    p->counts[i] = (int32_t)sum;
    sum += own;
  }
  p->counts[p->count] = (int32_t)sum;
  *p->total = sum;
  return SPRY_OK;
}

spry_status spry_host_colour(spry_device *device, const spry_colour_args *p) {
  (void)device;
  const int32_t *offsets = p->graph.offsets, *neighbours = p->graph.columns;
  *p->used = 0;
  for (int32_t i = 0; i < p->graph.rows; i++) {
    if (p->colours[i] != SPRY_UNCOLOURED) continue;
    uint64_t taken = 0;
    for (int32_t k = offsets[i]; k < offsets[i + 1] && neighbours[k] < i; k++)
      if (p->colours[neighbours[k]] >= p->first)
        taken |= UINT64_C(1) << (p->colours[neighbours[k]] - p->first);
    if (taken == UINT64_MAX) continue;
    const int lowest = __builtin_ctzll(~taken);
    p->colours[i] = p->first + lowest;
    if (lowest == *p->used) ++*p->used;
  }
  return SPRY_OK;
}
