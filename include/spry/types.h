/** @file
 * Status codes, value types, and the state flag that vectors and matrices share. */
#ifndef SPRY_TYPES_H
#define SPRY_TYPES_H

#include <stdint.h>

#ifdef __cplusplus
#include <complex>
#define SPRY_API extern "C" __attribute__((visibility("default")))
typedef std::complex<float> spry_c32;
typedef std::complex<double> spry_c64;
#else
#define SPRY_API __attribute__((visibility("default")))
typedef float _Complex spry_c32;  /**< In C++, `std::complex<float>`. */
typedef double _Complex spry_c64; /**< In C++, `std::complex<double>`. */
#endif

/** From SPRY_ERR_MEMORY on, the fault is the machine's and not the input's. */
typedef enum {
  SPRY_OK = 0,
  SPRY_ERR_ARGUMENT,   /**< A bad size, index, type, option or handle. */
  SPRY_ERR_ACCESS,     /**< A conflict with an open access or a capture, or a side with no data. */
  SPRY_ERR_LIMIT,      /**< 2^31 or more rows, columns or stored slots. */
  SPRY_ERR_FILE,       /**< A file could not be opened, read or written. */
  SPRY_ERR_PARSE,      /**< A file's content is broken. */
  SPRY_ERR_ZERO_PIVOT, /**< A solve or a preconditioner meets a pivot that it cannot use. */
  SPRY_ERR_MEMORY,     /**< Host or device memory ran out. */
  SPRY_ERR_NO_DEVICE,  /**< There is no GPU or driver. */
  SPRY_ERR_DEVICE,     /**< The GPU or one of its libraries failed, or verify=1 caught it out. */
  SPRY_ERR_NO_CUDA,    /**< A GPU was asked for, but Spry was built without CUDA. */
  SPRY_ERR_BUSY,       /**< The GPU is busy, or another process has it exclusively. */
  SPRY_ERR_MPI         /**< MPI failed, or is not running. */
} spry_status;

/** The calling thread's latest error, as "call: cause". Read it after a call that failed. A later
 * call may replace it even if that succeeds, by getting round a fault such as a lack of memory. */
SPRY_API const char *spry_last_error(void);

/** Spry's version, as "major.minor.patch". */
SPRY_API const char *spry_version(void);

/** The type of a vector's elements, a matrix's values, or an array of indices. */
typedef enum {
  SPRY_NATURAL_TYPE = 0, /**< When reading a file: SPRY_C64 if it is complex, else SPRY_F64. */
  SPRY_F32,
  SPRY_F64,
  SPRY_C32,
  SPRY_C64,
  SPRY_I32, /**< Products and sums wrap modulo 2^32. */
  SPRY_I64  /**< For indices only: such a vector takes no arithmetic. */
} spry_type;

/** Calls X(suffix, C type, tag) for each value type. */
#define SPRY_VALUE_TYPES(X)  \
  X(f32, float, SPRY_F32)    \
  X(f64, double, SPRY_F64)   \
  X(c32, spry_c32, SPRY_C32) \
  X(c64, spry_c64, SPRY_C64) \
  X(i32, int32_t, SPRY_I32)

/** "f32", "f64", "c32", "c64", "i32" or "i64". */
SPRY_API const char *spry_type_name(spry_type type);

/** The bytes in one element; 0 if the tag names no type. */
SPRY_API int64_t spry_type_size(spry_type type);

/** Which copies of an object are current. Under backend=host there is one, always "sync". */
typedef enum { SPRY_HOST = -1, SPRY_SYNC = 0, SPRY_DEV = 1 } spry_state;

/** "host", "sync" or "dev". */
SPRY_API const char *spry_state_name(spry_state state);

/** One of an object's two copies, or the memory that a pointer leads to. */
typedef enum { SPRY_ON_HOST = 0, SPRY_ON_DEVICE = 1 } spry_side;

/** An operation with a host-only operand runs on the host, and its other operands come there. */
typedef enum { SPRY_ANYWHERE = 0, SPRY_HOST_ONLY } spry_placement;

/** Declares spry_KIND_view_SUFFIX, _edit_SUFFIX and _overwrite_SUFFIX. */
#define SPRY_DECLARE_ACCESS(kind, suffix, T)                                                    \
  SPRY_API spry_status spry_##kind##_view_##suffix(spry_##kind *, spry_side, const T **values); \
  SPRY_API spry_status spry_##kind##_edit_##suffix(spry_##kind *, spry_side, T **values);       \
  SPRY_API spry_status spry_##kind##_overwrite_##suffix(spry_##kind *, spry_side, T **values);

#endif
