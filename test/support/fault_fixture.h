/* A context in which one chosen allocation or copy fails: host, pinned or device memory, a handle,
 * or a copy between the sides or on the device. */
#pragma once

#include "harness.h"

/* Each allocation or copy takes one off. The one that leaves 0 fails, with the cause "planted". */
extern int64_t countdown;

typedef struct {
  bool lasts;         /* whether all of its kind that follow the chosen one fail too */
  spry_status status; /* what the chosen one failed with; SPRY_OK until then */
  bool has_successor; /* whether there was any such */
} planted_fault;

extern planted_fault fault;

/* A check of verify=1 comes after its kernel, so its own failure may leave an output changed.
 * Faults spare those checks, unless this is set. */
extern bool fails_checks;

/* Makes `ctx` and all handles heed the countdown, until the test or the variant ends. */
void plant_faults(void);
void stop_faults(void);

/* Each fused kernel takes one off. The one that leaves 0 fails, with the cause "planted". */
extern int64_t kernels_left;

/* Makes one context's main side heed `kernels_left`, which starts at 0. */
void plant_kernel_faults(spry_context *victim);
