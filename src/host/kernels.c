/* The host's kernels. Threads share out chunks whose bounds depend only on the size, and sums are
 * added in the chunks' order, so results do not depend on the number of threads. */
#include "host/host.h"
#include "kernels/norm.h"
#include "kernels/random.h"
#include "kernels/rules.h"

#include <complex.h>
#include <string.h>

enum { MAX_CHUNKS = 256, LEAST_CHUNK_WORK = 16384 };

typedef void sweep_chunk(const spry_sweep *, int64_t begin, int64_t end, spry_scalar *sums);
typedef void spmv_chunk(const spry_sparse *, const spry_product *, int32_t begin, int32_t end);

typedef struct {
  sweep_chunk *sweeps[SPRY_SWEEP_COUNT];
  spmv_chunk *spmv;
} typed_kernels;

static inline spry_c64 as_c64(spry_scalar z) {
  spry_c64 value;
  memcpy(&value, &z, sizeof value);
  return value;
}

static inline spry_scalar as_scalar(spry_c64 z) { return spry_complex(creal(z), cimag(z)); }

/* Arithmetic is in T and sums are in WIDE. Integers work unsigned, so that overflow is defined, and
 * mean their value as a STORED. */
#define TYPED(name) name##_f32
#define T float
#define WIDE double
#include "host/typed.inc"

#define TYPED(name) name##_f64
#define T double
#define WIDE double
#include "host/typed.inc"

#define TYPED(name) name##_c32
#define T spry_c32
#define WIDE spry_c64
#include "host/typed.inc"

#define TYPED(name) name##_c64
#define T spry_c64
#define WIDE spry_c64
#include "host/typed.inc"

#define TYPED(name) name##_i32
#define T uint32_t
#define STORED int32_t
#define WIDE double
#include "host/typed.inc"

#define KERNELS(suffix, T, tag) [tag] = &kernels_##suffix,
static const typed_kernels *const kernels_of[] = {SPRY_VALUE_TYPES(KERNELS)};

static int chunks_for(int64_t work) {
  const int64_t chunks = work / LEAST_CHUNK_WORK + 1;
  return chunks < MAX_CHUNKS ? (int)chunks : MAX_CHUNKS;
}

#define THREADS(device, chunks) ((chunks) > 1 ? (int)(device)->options->threads : 1)

spry_status spry_host_sweep(spry_device *device, const spry_sweep *sweep) {
  ++*device->calls;
  if (sweep->scalars && sweep->scalars->stop) return SPRY_OK;
  sweep_chunk *run = kernels_of[sweep->type]->sweeps[sweep->id];
  const int chunks = chunks_for(sweep->size);
  spry_scalar partial[MAX_CHUNKS][SPRY_MAX_SUMS];
#pragma omp parallel for schedule(static) num_threads(THREADS(device, chunks))
  for (int c = 0; c < chunks; c++)
    run(sweep, sweep->size * c / chunks, sweep->size * (c + 1) / chunks, partial[c]);

  spry_scalar *sums = sweep->scalars ? sweep->scalars->sum : sweep->sums;
  for (int j = 0; sums && j < SPRY_MAX_SUMS; j++) {
    sums[j] = spry_real(0);
    for (int c = 0; c < chunks; c++) sums[j] = spry_plus(sums[j], partial[c][j]);
  }
  if (sweep->scalars) spry_apply_rule(sweep->rule, sweep->scalars);
  return SPRY_OK;
}

spry_status spry_host_spmv(spry_device *device, const spry_sparse *A, spry_plan *plan,
                           const spry_product *product) {
  (void)plan;
  ++*device->calls;
  spmv_chunk *run = kernels_of[A->type]->spmv;
  const int64_t rows = A->rows;
  const int chunks = chunks_for(spry_slots(A) + rows);
#pragma omp parallel for schedule(dynamic) num_threads(THREADS(device, chunks))
  for (int c = 0; c < chunks; c++)
    run(A, product, (int32_t)(rows * c / chunks), (int32_t)(rows * (c + 1) / chunks));
  return SPRY_OK;
}

spry_status spry_host_diagonal(spry_device *device, const spry_sparse *A, void *diagonal) {
  ++*device->calls;
  const size_t size = (size_t)spry_type_size(A->type);
#pragma omp parallel for num_threads(THREADS(device, chunks_for(A->rows)))
  for (int32_t i = 0; i < A->rows; i++) {
    const int32_t slot = spry_find_slot(A, i, i);
    char *target = (char *)diagonal + (size_t)i * size;
    if (slot < 0)
      memset(target, 0, size);
    else
      memcpy(target, (const char *)A->values + (size_t)slot * size, size);
  }
  return SPRY_OK;
}
