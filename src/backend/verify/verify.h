/* verify=1: a layer over the device's backend that repeats each call on the host and compares. It
 * works on private copies of the arrays, so no flag and no counter knows of it. */
#pragma once

#include "backend/host/host.h"
#include "core/value.h"

/* Puts the layer over a device's backend. free() takes the device's verifier back. */
spry_status spry_start_verifying(spry_device *device, const spry_device *host);

/* The backend under the layer. Tests plant their wrong kernels here. */
const spry_backend **spry_verified_backend(spry_device *device);

/* The check of one call. Its memory lasts until it ends. */
typedef struct {
  spry_device *device;
  const spry_backend *genuine;
  spry_device host; /* counts into nothing that the user sees */
  spry_counters counters;
  struct spry_trial_block *blocks;
} spry_trial;

/* Zeroed host memory, and a host copy of a device array. NULL's copy is NULL. */
spry_status spry_trial_memory(spry_trial *trial, int64_t bytes, void **memory);
spry_status spry_fetch(spry_trial *trial, const void *array, int64_t bytes, void **copy);
spry_status spry_fetch_matrix(spry_trial *trial, const spry_sparse *A, spry_sparse *copy);

/* How far apart two correct results can be after so many roundings of numbers up to `scale`:
 * nothing in integers, and anything if the type might overflow on the way. */
double spry_slack(spry_type type, double roundings, double scale);

/* A number's size for the sake of a slack. NaN and infinity excuse nothing, so theirs is 0. */
double spry_finite_size(spry_scalar z);

/* Any two results that are not finite agree: the order of terms decides between them. */
bool spry_agree(spry_scalar on_device, spry_scalar on_host, double slack);

/* The error that `what` number `index` of a kernel's results is wrong. */
spry_status spry_disagree(const char *kernel, const char *what, int64_t index,
                          spry_scalar on_device, spry_scalar on_host);

/* Compares a device array with the host's result, where nothing is rounded. */
spry_status spry_expect_same(spry_trial *trial, const char *kernel, spry_type type, int64_t count,
                             const void *array, const void *on_host);

/* Checks a device's sums against those of the fused kernel on host copies of its inputs. */
spry_status spry_expect_sums(spry_trial *trial, const spry_fused_args *inputs,
                             const spry_scalar *on_device);

/* Each makes the genuine call and checks it. */
#define SPRY_DECLARE_CHECK(job) \
  spry_status spry_verify_##job(spry_trial *, const spry_##job##_args *);
SPRY_JOBS(SPRY_DECLARE_CHECK)
