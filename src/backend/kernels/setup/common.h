/* How a set-up kernel is written, in text that is both C and CUDA. Its body does item w.i, with the
 * arguments in `p`. A caller includes the kernel's file for their type, spry_NAME_args. */
#pragma once

#include "backend/kernels/setup.h"
#include "core/element.h"

#include <stddef.h>

/* The arguments are matrices, then arrays, and then any plain fields. verify=1 finds the first two
 * by the sizes of the structs that hold only them. Whatever a kernel does not need is all zeros. */
#define MATRICES(...) (spry_sparse __VA_ARGS__;)
#define ARRAYS(...) (spry_array __VA_ARGS__;)
#define FIELDS(...) __VA_ARGS__;
#define NO_MATRICES ()
#define NO_ARRAYS ()
#define UNWRAP(...) __VA_ARGS__
#define SETUP_ARGUMENTS(name, matrices, arrays, ...) \
  struct name##_matrices {                           \
    UNWRAP matrices char end;                        \
  };                                                 \
  struct name##_arrays {                             \
    UNWRAP arrays char end;                          \
  };                                                 \
  typedef struct {                                   \
    UNWRAP matrices UNWRAP arrays __VA_ARGS__        \
  } spry_##name##_args

/* A kernel on arguments that have been declared before it, and one with its own. */
#define SETUP_KERNEL_ON(name, on)                                                    \
  typedef spry_##on##_args spry_##name##_args;                                       \
  enum {                                                                             \
    name##_matrix_count = offsetof(struct on##_matrices, end) / sizeof(spry_sparse), \
    name##_array_count = offsetof(struct on##_arrays, end) / sizeof(spry_array)      \
  };                                                                                 \
  ON_THIS_SIDE void name##_kernel(const spry_##name##_args *p, worker w)
#define SETUP_KERNEL(name, ...)       \
  SETUP_ARGUMENTS(name, __VA_ARGS__); \
  SETUP_KERNEL_ON(name, name)

typedef struct {
  int64_t i;
  int lane, lanes; /* of those that share the item; a row of a matrix with a mask has one */
} worker;

/* An atomic maximum, an atomic or, and the sum, the maximum and the count of flags over the lanes
 * of an item, which all must call. That count also gives the flags before this lane's. After
 * lanes have met, each sees what the others have written. */
#ifdef __CUDACC__
#define ON_THIS_SIDE static __device__ inline

/* Reading first spares most threads an atomic on one contended address. */
ON_THIS_SIDE void raise_to(int32_t *target, int32_t value) {
  if (*(volatile int32_t *)target < value) atomicMax(target, value);
}

ON_THIS_SIDE void set_bit(uint32_t *word, int bit) { atomicOr(word, 1U << bit); }

#define UNROLLED _Pragma("unroll")
#define UNROLLED_BY_4 _Pragma("unroll 4")

ON_THIS_SIDE unsigned sharers(int lanes) {
  return ~0U >> (32 - lanes) << (threadIdx.x % 32 & -lanes);
}

ON_THIS_SIDE void meet_lanes(int lanes) {
  if (lanes > 1) __syncwarp(sharers(lanes));
}

ON_THIS_SIDE int count_of_lanes(int lanes, bool flag, int *before) {
  *before = 0;
  if (lanes == 1) return flag; /* votes under different masks take turns */
  const unsigned flags = __ballot_sync(sharers(lanes), flag) & sharers(lanes);
  *before = __popc(flags & ((1U << threadIdx.x % 32) - 1));
  return __popc(flags);
}

ON_THIS_SIDE double max_of_lanes(int lanes, double term) {
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    term = fmax(term, __shfl_xor_sync(sharers(lanes), term, distance));
  return term;
}

ON_THIS_SIDE double sum_of_lanes(int lanes, double term) {
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    term += __shfl_xor_sync(sharers(lanes), term, distance);
  return term;
}
#else
#define ON_THIS_SIDE static inline

ON_THIS_SIDE void raise_to(int32_t *target, int32_t value) {
  int32_t seen = __atomic_load_n(target, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED))
    continue;
}

ON_THIS_SIDE void set_bit(uint32_t *word, int bit) {
  __atomic_fetch_or(word, 1U << bit, __ATOMIC_RELAXED);
}

#define UNROLLED
#define UNROLLED_BY_4

ON_THIS_SIDE void meet_lanes(int lanes) { (void)lanes; }

ON_THIS_SIDE int count_of_lanes(int lanes, bool flag, int *before) {
  *before = lanes - 1;
  return flag;
}

ON_THIS_SIDE double sum_of_lanes(int lanes, double term) {
  (void)lanes;
  return term;
}

ON_THIS_SIDE double max_of_lanes(int lanes, double term) { return sum_of_lanes(lanes, term); }
#endif

/* How many of so many entries are this lane's, if the lanes take them in turn. */
ON_THIS_SIDE int32_t share_of(worker w, int32_t length) {
  return (int32_t)(((uint32_t)length + (uint32_t)(w.lanes - 1 - w.lane)) / (uint32_t)w.lanes);
}

ON_THIS_SIDE int32_t *indices(spry_array x) { return (int32_t *)x.data; }
ON_THIS_SIDE double *reals(spry_array x) { return (double *)x.data; }
ON_THIS_SIDE spry_scalar get(spry_array x, int64_t i) { return spry_load(x.type, x.data, i); }
ON_THIS_SIDE void put(spry_array x, int64_t i, spry_scalar z) { spry_store(x.type, x.data, i, z); }

ON_THIS_SIDE spry_scalar value_at(const spry_sparse *A, int32_t slot) {
  return spry_load(A->type, A->values, slot);
}

ON_THIS_SIDE spry_scalar entry_at(const spry_sparse *A, int64_t i, int64_t j) {
  const int32_t slot = spry_find_slot(A, (int32_t)i, (int32_t)j);
  return slot < 0 ? spry_real(0) : value_at(A, slot);
}
ON_THIS_SIDE spry_scalar diagonal_entry(const spry_sparse *A, int64_t i) {
  return entry_at(A, i, i);
}

/* A hole gives zero. */
ON_THIS_SIDE spry_scalar place_value(const spry_sparse *A, spry_row row, int32_t k) {
  const int32_t slot = spry_slot(A, row, k);
  return spry_is_hole(A, slot) ? spry_real(0) : value_at(A, slot);
}

/* A kernel that makes a CSR matrix C runs twice: given counts it finds the length of each row, and
 * without it fills the rows. This is its k-th entry of row i. */
ON_THIS_SIDE void put_entry(spry_array counts, const spry_sparse *C, int64_t i, int32_t k,
                            int32_t j, spry_scalar value) {
  if (counts.data) return;
  C->columns[C->offsets[i] + k] = j;
  spry_store(C->type, C->values, C->offsets[i] + k, value);
}

/* Arithmetic in which every multiply-add is an explicit fma, so that both sides round alike. */

ON_THIS_SIDE double taxicab(spry_scalar z) { return fabs(z.re) + fabs(z.im); }

ON_THIS_SIDE spry_scalar plus_product(spry_scalar sum, spry_scalar a, spry_scalar b) {
  if (a.im == 0 && b.im == 0) return spry_complex(fma(a.re, b.re, sum.re), sum.im);
  return spry_complex(fma(-a.im, b.im, fma(a.re, b.re, sum.re)),
                      fma(a.im, b.re, fma(a.re, b.im, sum.im)));
}

ON_THIS_SIDE spry_scalar quotient(spry_scalar a, spry_scalar b) {
  if (b.im == 0) return spry_complex(a.re / b.re, a.im / b.re);
  const double size = taxicab(b), re = b.re / size, im = b.im / size;
  const double square = fma(re, re, im * im);
  const spry_scalar rotated = plus_product(spry_real(0), a, spry_complex(re, -im));
  return spry_complex(rotated.re / square / size, rotated.im / square / size);
}

/* Returns whether the value is still finite in the array. */
ON_THIS_SIDE bool store_finite(spry_type type, void *array, int64_t i, spry_scalar value) {
  spry_store(type, array, i, value);
  return spry_is_finite(spry_load(type, array, i));
}
