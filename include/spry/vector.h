/** @file
 * Dense vectors. */
#ifndef SPRY_VECTOR_H
#define SPRY_VECTOR_H

#include <spry/context.h>

/** An array with a copy on the host, a copy on the device, and a spry_state. */
typedef struct spry_vec spry_vec;

/** Creates a vector of zeros, in state "sync". Each side's memory is allocated on first use. */
SPRY_API spry_status spry_vec_create(spry_context *ctx, spry_type type, int64_t size, spry_vec **x);

/** Makes a vector of the caller's array, without a copy. That side starts as the only current one,
 * and the array must outlive the vector. It holds results only while its side is current, so call
 * spry_vec_sync() before reading it, and spry_vec_set_host() or spry_vec_set_dev() after writing
 * it. A device array must be aligned to a whole element, which is 16 bytes for SPRY_C64. */
SPRY_API spry_status spry_vec_wrap(spry_context *ctx, spry_type type, int64_t size, spry_side side,
                                   void *data, spry_vec **x);

/** Makes a vector of `count` of x's elements, from number `offset` on, without a copy. The two
 * share one state, one placement and their open accesses, and may be destroyed in either order. */
SPRY_API spry_status spry_vec_slice(spry_vec *x, int64_t offset, int64_t count, spry_vec **part);

/** Makes a copy of x that shares nothing with it, in the same state and with no transfer. */
SPRY_API spry_status spry_vec_clone(spry_vec *x, spry_vec **clone);

/** Keeps the leading elements and adds zeros, with no transfer. Earlier pointers become invalid. A
 * vector that wraps an array, or shares its elements with a slice, cannot be resized. */
SPRY_API spry_status spry_vec_resize(spry_vec *x, int64_t size);

/** Gives up the handle. A wrapped array is neither freed nor brought up to date. */
SPRY_API void spry_vec_destroy(spry_vec *x);

/** The number of elements. */
SPRY_API int64_t spry_vec_size(const spry_vec *x);

/** The type of the elements. */
SPRY_API spry_type spry_vec_type(const spry_vec *x);

/** Which copies of x are current. */
SPRY_API spry_state spry_vec_state(const spry_vec *x);

/** @name Access
 * `view` reads, `edit` reads and writes, and `overwrite` must write every element. The first two
 * copy the data to the side if it is stale; the last two make that side the only current one.
 * Each ends with spry_vec_release(). Views may be open together, and operations may read the vector
 * meanwhile; any other use of a vector with an open access is SPRY_ERR_ACCESS.
 *
 * Work on a device pointer must be ordered with spry_context_stream(). The typed forms, such as
 * spry_vec_view_f64(), also check the vector's type.
 * @{ */
/** Opens the elements for reading. */
SPRY_API spry_status spry_vec_view(spry_vec *x, spry_side side, const void **values);

/** Opens them for reading and writing. */
SPRY_API spry_status spry_vec_edit(spry_vec *x, spry_side side, void **values);

/** Opens them for writing every one. */
SPRY_API spry_status spry_vec_overwrite(spry_vec *x, spry_side side, void **values);

/** Ends one access. */
SPRY_API spry_status spry_vec_release(spry_vec *x);
#define SPRY_DECLARE(suffix, T, tag) SPRY_DECLARE_ACCESS(vec, suffix, T)
SPRY_VALUE_TYPES(SPRY_DECLARE)
SPRY_DECLARE_ACCESS(vec, i64, int64_t)
#undef SPRY_DECLARE
/** @} */

/** @name Explicit movement
 * `to_gpu` copies only in state "host", `from_gpu` only in "dev", and `sync` in either. A copy ends
 * in "sync", so none of them can lose data.
 * @{ */
/** Uploads, if the state is "host". */
SPRY_API spry_status spry_vec_to_gpu(spry_vec *x);

/** Downloads, if the state is "dev". */
SPRY_API spry_status spry_vec_from_gpu(spry_vec *x);

/** Copies to whichever side is stale. */
SPRY_API spry_status spry_vec_sync(spry_vec *x);
/** @} */

/** @name Relabelling
 * These set the flag and copy nothing: call one after writing through a pointer kept from an
 * earlier access. Naming a side that never held data is SPRY_ERR_ACCESS.
 * @{ */
/** Says that only the host's copy is current. */
SPRY_API spry_status spry_vec_set_host(spry_vec *x);

/** Says that both copies are current. */
SPRY_API spry_status spry_vec_set_sync(spry_vec *x);

/** Says that only the device's copy is current. */
SPRY_API spry_status spry_vec_set_dev(spry_vec *x);
/** @} */

/** SPRY_HOST_ONLY brings the data to the host and frees the device's copy. */
SPRY_API spry_status spry_vec_place(spry_vec *x, spry_placement placement);

/** @name Operations
 * Operands share a context, a type and a size, and may be the same elements, but must not overlap
 * in part. A vector whose factor is zero is not read, so NaN in it does not spread. A scalar that
 * the type cannot hold (complex for a real vector, 0.5 for an integer one) is an error. So is one
 * that is too small for the type, if the result would then be all zeros.
 * @{ */
/** x[i] = value */
SPRY_API spry_status spry_vec_fill(spry_vec *x, double value);

/** spry_vec_fill() with a complex scalar. */
SPRY_API spry_status spry_vec_fill_complex(spry_vec *x, const spry_c64 *value);

/** y = x */
SPRY_API spry_status spry_vec_copy(spry_vec *x, spry_vec *y);

/** x = alpha x */
SPRY_API spry_status spry_vec_scale(double alpha, spry_vec *x);

/** spry_vec_scale() with a complex scalar. */
SPRY_API spry_status spry_vec_scale_complex(const spry_c64 *alpha, spry_vec *x);

/** y = alpha x + beta y */
SPRY_API spry_status spry_vec_axpby(double alpha, spry_vec *x, double beta, spry_vec *y);

/** spry_vec_axpby() with complex scalars. */
SPRY_API spry_status spry_vec_axpby_complex(const spry_c64 *alpha, spry_vec *x,
                                            const spry_c64 *beta, spry_vec *y);

/** z = alpha x + beta y */
SPRY_API spry_status spry_vec_waxpby(double alpha, spry_vec *x, double beta, spry_vec *y,
                                     spry_vec *z);

/** spry_vec_waxpby() with complex scalars. */
SPRY_API spry_status spry_vec_waxpby_complex(const spry_c64 *alpha, spry_vec *x,
                                             const spry_c64 *beta, spry_vec *y, spry_vec *z);

/** y[i] = alpha + x[i] */
SPRY_API spry_status spry_vec_shift(double alpha, spry_vec *x, spry_vec *y);

/** spry_vec_shift() with a complex scalar. */
SPRY_API spry_status spry_vec_shift_complex(const spry_c64 *alpha, spry_vec *x, spry_vec *y);

/** z[i] = x[i] y[i] */
SPRY_API spry_status spry_vec_multiply(spry_vec *x, spry_vec *y, spry_vec *z);

/** z[i] = alpha x[i] y[i] + beta z[i] */
SPRY_API spry_status spry_vec_multiply_add(double alpha, spry_vec *x, spry_vec *y, double beta,
                                           spry_vec *z);

/** spry_vec_multiply_add() with complex scalars. */
SPRY_API spry_status spry_vec_multiply_add_complex(const spry_c64 *alpha, spry_vec *x, spry_vec *y,
                                                   const spry_c64 *beta, spry_vec *z);

/** z[i] = x[i] / y[i]. A zero divisor is no error: it gives infinity or NaN, and in integers 0.
 * Integer quotients are cut towards zero, and INT32_MIN / -1 wraps to INT32_MIN. */
SPRY_API spry_status spry_vec_divide(spry_vec *x, spry_vec *y, spry_vec *z);

/** y[i] = 1 / x[i], by the rules of spry_vec_divide(). */
SPRY_API spry_status spry_vec_invert(spry_vec *x, spry_vec *y);

/** y[i] = |x[i]|. A complex y gets the modulus as its real part; INT32_MIN wraps to itself. */
SPRY_API spry_status spry_vec_abs(spry_vec *x, spry_vec *y);

/** y[i] = conj(x[i]), which for a real vector is a copy. */
SPRY_API spry_status spry_vec_conjugate(spry_vec *x, spry_vec *y);
/** @} */

/** @name Reductions
 * They wait for the device, so a graph cannot capture them. They are formed in double precision,
 * except that under engine=cusparse cuBLAS keeps dots, Euclidean norms and rms to the vectors' own.
 * NaN in any element gives NaN.
 * @{ */

/** The sum of conj(x[i]) y[i]. Complex vectors need spry_vec_dot_complex(). */
SPRY_API spry_status spry_vec_dot(spry_vec *x, spry_vec *y, double *dot);

/** The same sum, for vectors of any type. */
SPRY_API spry_status spry_vec_dot_complex(spry_vec *x, spry_vec *y, spry_c64 *dot);

/** The Euclidean norm, free of overflow and underflow in its squares. */
SPRY_API spry_status spry_vec_norm2(spry_vec *x, double *norm);

/** The sum of the |x[i]|. */
SPRY_API spry_status spry_vec_norm1(spry_vec *x, double *norm);

/** The largest of the |x[i]|. */
SPRY_API spry_status spry_vec_norm_inf(spry_vec *x, double *norm);

/** What to make of n numbers f[i]. With n = 0 the first gives infinity, the second its negative,
 * and the others 0. */
typedef enum {
  SPRY_REDUCE_MIN = 1,
  SPRY_REDUCE_MAX,
  SPRY_REDUCE_SUM,
  SPRY_REDUCE_RMS,    /**< sqrt(sum of f[i]^2 / n) */
  SPRY_REDUCE_RMS_EXP /**< sqrt(sum of exp(f[i])^2 / n), for a field kept as its logarithm. */
} spry_reduction;

/** Reduces f[i] = x[i]. A complex element counts as its modulus, except in the sum, for which a
 * complex vector needs spry_vec_sum_complex(). */
SPRY_API spry_status spry_vec_reduce(spry_reduction reduction, spry_vec *x, double *result);

/** The sum of the x[i], for a vector of any type. */
SPRY_API spry_status spry_vec_sum_complex(spry_vec *x, spry_c64 *sum);

/** Reduces f[i] = sqrt(|x[i]|^2 + |y[i]|^2 + |z[i]|^2), the length of a field of three components.
 */
SPRY_API spry_status spry_vec_reduce_length(spry_reduction reduction, spry_vec *x, spry_vec *y,
                                            spry_vec *z, double *result);
/** @} */

/** @name Gather and scatter
 * `indices` has type SPRY_I32 or SPRY_I64 and counts from `base`, which is 0 or 1. y must not
 * overlap the other two. An index out of range is an error that leaves y as it was. The check waits
 * for the device, and is repeated only after the indices change.
 * @{ */

/** y[i] = x[indices[i] - base] */
SPRY_API spry_status spry_vec_gather(int base, spry_vec *indices, spry_vec *x, spry_vec *y);

/** y[indices[i] - base] = x[i], and y's other elements stay. A repeated index is an error. */
SPRY_API spry_status spry_vec_scatter(int base, spry_vec *indices, spry_vec *x, spry_vec *y);
/** @} */

#endif
