/* STREAM's triad on all of the host's threads, as the measure of its memory's speed. */
#include "bench.h"

#include <math.h>
#include <unistd.h>

enum { LEAST_ARRAY_BYTES = 1 << 28, ROUNDS = 6 };

/* STREAM asks that each array be four times the cache. */
static int64_t array_bytes(void) {
#ifdef _SC_LEVEL3_CACHE_SIZE
  const int64_t cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
  if (4 * cache > LEAST_ARRAY_BYTES) return 4 * cache;
#endif
  return LEAST_ARRAY_BYTES;
}

/* As in STREAM, the best round counts, and each array once. */
static double measure(void) {
  const int64_t n = array_bytes() / (int64_t)sizeof(double);
  double *a = zeroed(n, sizeof *a), *b = zeroed(n, sizeof *b), *c = zeroed(n, sizeof *c);
#pragma omp parallel for schedule(static)
  for (int64_t i = 0; i < n; i++) a[i] = b[i] = c[i] = 1; /* which places each page by its thread */
  double least = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    const double start = wall_seconds();
#pragma omp parallel for simd schedule(static)
    for (int64_t i = 0; i < n; i++) a[i] = b[i] + 3 * c[i];
    least = fmin(least, wall_seconds() - start);
  }
  const volatile double seen = a[n - 1]; /* or the compiler could drop the loops */
  (void)seen;
  free(a), free(b), free(c);
  return 3 * (double)array_bytes() / least;
}

double triad_rate(void) {
  static double rate;
  if (rate == 0) rate = measure();
  return rate;
}
