/* Raising errors and passing them up. Each function that an error passes through puts its name on
 * it, so the message ends up naming the call that the user made. */
#pragma once

#include <spry/types.h>

#ifdef __cplusplus
#define SPRY_INTERNAL extern "C"
#else
#define SPRY_INTERNAL extern
#endif

/* These mark the few internals that libspry_mpi and libspry_fortran call. They are exported, but
 * are not part of the API. */
#define SPRY_FOR_MPI SPRY_API
#define SPRY_FOR_FORTRAN SPRY_API

enum { SPRY_CAUSE_BYTES = 2048 };

SPRY_FOR_MPI void spry_set_cause(const char *format, ...) __attribute__((format(printf, 1, 2)));
SPRY_FOR_MPI void spry_set_call(const char *call);
/* The latest cause, which may be an argument of the next one. */
SPRY_FOR_MPI const char *spry_cause(void);

static inline spry_status spry_signed(spry_status status, const char *call) {
  if (status != SPRY_OK) spry_set_call(call);
  return status;
}

#define SPRY_PASS(status) spry_signed(status, __func__)
#define SPRY_FAIL(status, ...) (spry_set_cause(__VA_ARGS__), SPRY_PASS(status))

#define SPRY_TRY(call)                                               \
  do {                                                               \
    const spry_status status_ = (call);                              \
    if (status_ != SPRY_OK) return spry_set_call(__func__), status_; \
  } while (0)

#define SPRY_REQUIRE(condition, ...)                                    \
  do {                                                                  \
    if (!(condition)) return SPRY_FAIL(SPRY_ERR_ARGUMENT, __VA_ARGS__); \
  } while (0)

#define SPRY_NOT_NULL(pointer) SPRY_REQUIRE(pointer, "%s is NULL", #pointer)
