/* The host's fused vector kernels. Threads share out chunks whose bounds depend only on the size,
 * and sums are added in the chunks' order, so results do not depend on the number of threads. */
#include "backend/host/host.h"
#include "backend/kernels/norm.h"
#include "backend/kernels/scalar_updates.h"
#include "core/random.h"

typedef void fused_chunk(const spry_fused_args *, int64_t begin, int64_t end, spry_scalar *sums);

#define TEMPLATE "backend/host/fused.inc"
#include "backend/host/each_type.inc"

#define KERNELS(suffix, T, tag) [tag] = fused_kernels_##suffix,
static fused_chunk *const *const fused_kernels_of[] = {SPRY_VALUE_TYPES(KERNELS)};

spry_status spry_host_fused(spry_device *device, const spry_fused_args *fused) {
  ++*device->calls;
  if (fused->scalars && fused->scalars->stop) return SPRY_OK;
  fused_chunk *run = fused_kernels_of[fused->type][fused->id];
  const int chunks = chunks_for(fused->size);
  spry_scalar partial[MAX_CHUNKS][SPRY_MAX_SUMS];
#pragma omp parallel for schedule(static) num_threads(THREADS(device, chunks))
  for (int c = 0; c < chunks; c++)
    run(fused, fused->size * c / chunks, fused->size * (c + 1) / chunks, partial[c]);

  const bool maxima = spry_keeps_maxima(fused->id);
  spry_scalar *sums = fused->scalars ? fused->scalars->sum : fused->sums;
  for (int j = 0; sums && j < SPRY_MAX_SUMS; j++) {
    sums[j] = spry_no_terms(maxima);
    for (int c = 0; c < chunks; c++) sums[j] = spry_merge(maxima, sums[j], partial[c][j]);
  }
  if (fused->scalars)
    spry_update_scalars(fused->update, fused->scalars, spry_table_of(fused->scalars));
  return SPRY_OK;
}
