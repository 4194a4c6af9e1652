/* The host's kernels on a basis. Results do not depend on the number of threads. */
#include "backend/host/host.h"
#include "backend/kernels/scalar_updates.h"

/* A stretch of u and w stays in the cache while all the columns are read. */
enum { STRETCH = 1024, MOST_CHUNKS = 32 };

typedef struct {
  spry_scalar dots[2][SPRY_MAX_COLUMNS];
} totals;

typedef void stretch_work(const spry_basis_args *, int64_t begin, int64_t end, totals *);

#define TEMPLATE "backend/host/basis.inc"
#include "backend/host/each_type.inc"

#define STRETCHES(suffix, T, tag) [tag] = stretch_##suffix,
static stretch_work *const stretch_of[] = {SPRY_VALUE_TYPES(STRETCHES)};

static void deliver_dots(const spry_basis_args *call, int chunks, const totals *partial) {
  for (int j = 0; j < 2 && call->coefficients[j]; j++)
    for (int column = 0; column < call->count; column++) {
      spry_scalar sum = spry_real(0);
      for (int c = 0; c < chunks; c++) sum = spry_plus(sum, partial[c].dots[j][column]);
      call->coefficients[j][column] = sum;
    }
}

spry_status spry_host_basis(spry_device *device, const spry_basis_args *call) {
  ++*device->calls;
  spry_scalars *scalars = call->scalars;
  if (scalars && scalars->stop) return SPRY_OK;
  const int wanted = chunks_for(call->size), chunks = wanted < MOST_CHUNKS ? wanted : MOST_CHUNKS;
  totals partial[MOST_CHUNKS];
#pragma omp parallel for schedule(static) num_threads(THREADS(device, chunks))
  for (int c = 0; c < chunks; c++) {
    partial[c] = (totals){0};
    const int64_t end = call->size * (c + 1) / chunks;
    for (int64_t i = call->size * c / chunks; i < end; i += STRETCH)
      stretch_of[call->type](call, i, end - i < STRETCH ? end : i + STRETCH, &partial[c]);
  }

  if (call->task != SPRY_MULTI_DOT) return SPRY_OK;
  deliver_dots(call, chunks, partial);
  if (scalars) spry_update_scalars(call->update, scalars, spry_table_of(scalars));
  return SPRY_OK;
}
