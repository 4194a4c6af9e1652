/* The host's sweeps. Threads share out chunks whose bounds depend only on the size, and sums are
 * added in the chunks' order, so results do not depend on the number of threads. */
#include "host/chunks.h"
#include "host/host.h"
#include "kernels/norm.h"
#include "kernels/random.h"
#include "kernels/rules.h"

typedef void sweep_chunk(const spry_sweep *, int64_t begin, int64_t end, spry_scalar *sums);

#define TEMPLATE "host/sweep.inc"
#include "host/each_type.inc"

#define SWEEPS(suffix, T, tag) [tag] = sweeps_##suffix,
static sweep_chunk *const *const sweeps_of[] = {SPRY_VALUE_TYPES(SWEEPS)};

spry_status spry_host_sweep(spry_device *device, const spry_sweep *sweep) {
  ++*device->calls;
  if (sweep->scalars && sweep->scalars->stop) return SPRY_OK;
  sweep_chunk *run = sweeps_of[sweep->type][sweep->id];
  const int chunks = chunks_for(sweep->size);
  spry_scalar partial[MAX_CHUNKS][SPRY_MAX_SUMS];
#pragma omp parallel for schedule(static) num_threads(THREADS(device, chunks))
  for (int c = 0; c < chunks; c++)
    run(sweep, sweep->size * c / chunks, sweep->size * (c + 1) / chunks, partial[c]);

  const bool maxima = spry_keeps_maxima(sweep->id);
  spry_scalar *sums = sweep->scalars ? sweep->scalars->sum : sweep->sums;
  for (int j = 0; sums && j < SPRY_MAX_SUMS; j++) {
    sums[j] = spry_no_terms(maxima);
    for (int c = 0; c < chunks; c++) sums[j] = spry_merge(maxima, sums[j], partial[c][j]);
  }
  if (sweep->scalars) spry_apply_rule(sweep->rule, sweep->scalars, spry_table_of(sweep->scalars));
  return SPRY_OK;
}
