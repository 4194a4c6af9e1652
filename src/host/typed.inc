/* The host's inner loops for one value type; kernels.c includes this once for each. */
#ifndef STORED
#define STORED T
#endif
#define widen(value) as_scalar((STORED)(value))
#define narrow(scalar) ((T)(STORED)as_c64(scalar))
#define inner(a, b) ((WIDE)conj((STORED)(a)) * (WIDE)(STORED)(b))

#define UNUSED __attribute__((unused))
#define SWEEP(name)                                                                    \
  static inline void TYPED(name##_element)(T * v, UNUSED const T *k, UNUSED WIDE *sum, \
                                           UNUSED int64_t i)
#include "kernels/sweeps.inc"

/* Inlined with a constant access and element, this becomes each sweep's own loop. */
__attribute__((always_inline)) static inline void
TYPED(sweep)(const char *access, int count, void element(T *, const T *, WIDE *, int64_t),
             const spry_sweep *sweep, int64_t begin, int64_t end, spry_scalar *sums) {
  T k[SPRY_COEFFICIENTS], *vectors[SPRY_MAX_VECTORS];
  for (int j = 0; j < SPRY_COEFFICIENTS; j++)
    k[j] = narrow(sweep->scalars ? sweep->scalars->k[j] : sweep->k[j]);
  for (int j = 0; j < SPRY_MAX_VECTORS; j++) vectors[j] = sweep->vectors[j];

  WIDE sum[SPRY_MAX_SUMS] = {0};
  for (int64_t i = begin; i < end; i++) {
    T v[SPRY_MAX_VECTORS];
#pragma GCC unroll 8
    for (int j = 0; j < count; j++) v[j] = access[j] != 'w' && vectors[j] ? vectors[j][i] : 1;
    element(v, k, sum, i);
#pragma GCC unroll 8
    for (int j = 0; j < count; j++)
      if (access[j] != 'r' && vectors[j]) vectors[j][i] = v[j];
  }
  for (int j = 0; j < SPRY_MAX_SUMS; j++) sums[j] = as_scalar(sum[j]);
}

#define DEFINE_CHUNK(name, access, sum_count)                                                 \
  static void TYPED(name##_chunk)(const spry_sweep *sweep, int64_t begin, int64_t end,        \
                                  spry_scalar *sums) {                                        \
    TYPED(sweep)(access, sizeof(access) - 1, TYPED(name##_element), sweep, begin, end, sums); \
  }
SPRY_SWEEPS(DEFINE_CHUNK)

static void TYPED(spmv)(const spry_sparse *A, const spry_product *product, int32_t begin,
                        int32_t end) {
  const T alpha = narrow(product->alpha), beta = narrow(product->beta);
  const T *values = A->values, *x = product->x;
  const int32_t *columns = A->columns, *offsets = A->offsets;
  const int64_t tail = spry_ell_slots(A), pitch = A->pitch;
  T *y = product->y;
  for (int32_t i = begin; i < end; i++) {
    T sum = 0;
    for (int64_t slot = i; slot < tail && columns[slot] != SPRY_PADDING; slot += pitch)
      sum += values[slot] * x[columns[slot]];
    if (offsets)
      for (int64_t slot = tail + offsets[i]; slot < tail + offsets[i + 1]; slot++)
        sum += values[slot] * x[columns[slot]];
    y[i] = beta == 0 ? alpha * sum : alpha * sum + beta * y[i];
  }
}

#define LIST_CHUNK(name, access, sum_count) TYPED(name##_chunk),
static const typed_kernels TYPED(kernels) = {{SPRY_SWEEPS(LIST_CHUNK)}, TYPED(spmv)};

#undef TYPED
#undef T
#undef STORED
#undef WIDE
