/** @file
 * Where the time goes, in a context created with profile=1. */
#ifndef SPRY_PROFILE_H
#define SPRY_PROFILE_H

#include <spry/context.h>

/** The totals of one operation. What it calls, uploads or plans on the way counts towards it. */
typedef struct {
  const char *name;
  int64_t calls;
  double seconds;        /**< From each call until the device had finished it. */
  double launch_seconds; /**< The part in which the host issued device work, and did not wait. */
  int64_t bytes;         /**< The least memory traffic that the calls needed; 0 if unknown. */
  double bandwidth;      /**< bytes / seconds */
  int64_t uploads, upload_bytes;
  int64_t downloads, download_bytes;
  int64_t peak_host_bytes, peak_device_bytes; /**< The most that the context held during a call. */
  int64_t reserved[20];
} spry_profile_row;

/** There is a row for each operation, in the order of first calls; none without profile=1. */
SPRY_API int64_t spry_profile_count(const spry_context *ctx);

/** Gives row `index` of the profile, from 0. */
SPRY_API spry_status spry_profile_describe(const spry_context *ctx, int64_t index,
                                           spry_profile_row *row);

#endif
