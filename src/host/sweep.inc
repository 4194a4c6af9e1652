/* The loops of the sweeps for one value type. */
#define UNUSED __attribute__((unused))
#define as_sum(scalar) ((WIDE)as_c64(scalar))
#define of_sum(sum) as_scalar(sum)
#define holds_integers _Generic((T)0, uint32_t : true, default : false)
#define holds_complex _Generic((WIDE)0, spry_c64 : true, default : false)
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

  WIDE sum[SPRY_MAX_SUMS];
  for (int j = 0; j < SPRY_MAX_SUMS; j++)
    sum[j] = as_sum(spry_no_terms(spry_keeps_maxima(sweep->id)));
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

#define LIST_CHUNK(name, access, sum_count) TYPED(name##_chunk),
static sweep_chunk *const TYPED(sweeps)[] = {SPRY_SWEEPS(LIST_CHUNK)};
