/* The loops of the fused vector kernels for one value type. */
#define UNUSED __attribute__((unused))
#define as_sum(scalar) ((WIDE)as_c64(scalar))
#define of_sum(sum) as_scalar(sum)
#define holds_integers _Generic((T)0, uint32_t : true, default : false)
#define holds_complex _Generic((WIDE)0, spry_c64 : true, default : false)
#define FUSED_KERNEL(name)                                                             \
  static inline void TYPED(name##_element)(T * v, UNUSED const T *k, UNUSED WIDE *sum, \
                                           UNUSED int64_t i)
#include "backend/kernels/fused.inc"

/* Inlined with a constant access and element, this becomes each kernel's own loop. */
__attribute__((always_inline)) static inline void
TYPED(fused)(const char *access, int count, void element(T *, const T *, WIDE *, int64_t),
             const spry_fused_args *fused, int64_t begin, int64_t end, spry_scalar *sums) {
  T k[SPRY_COEFFICIENTS], *vectors[SPRY_MAX_VECTORS];
  for (int j = 0; j < SPRY_COEFFICIENTS; j++)
    k[j] = narrow(fused->scalars ? fused->scalars->k[j] : fused->k[j]);
  for (int j = 0; j < SPRY_MAX_VECTORS; j++) vectors[j] = fused->vectors[j];

  WIDE sum[SPRY_MAX_SUMS];
  for (int j = 0; j < SPRY_MAX_SUMS; j++)
    sum[j] = as_sum(spry_no_terms(spry_keeps_maxima(fused->id)));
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
  static void TYPED(name##_chunk)(const spry_fused_args *fused, int64_t begin, int64_t end,   \
                                  spry_scalar *sums) {                                        \
    TYPED(fused)(access, sizeof(access) - 1, TYPED(name##_element), fused, begin, end, sums); \
  }
SPRY_FUSED_KERNELS(DEFINE_CHUNK)

#define LIST_CHUNK(name, access, sum_count) TYPED(name##_chunk),
static fused_chunk *const TYPED(fused_kernels)[] = {SPRY_FUSED_KERNELS(LIST_CHUNK)};
