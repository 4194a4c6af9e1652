/* What the parts of the checked backend share. */
#pragma once

#include "backend/backend.h"

typedef struct {
  struct spry_checked_copy *copies; /* that have yet to arrive, in order */
  struct spry_checked_node **end;   /* of the graph that is being captured; else NULL */
} spry_checked_state;

static inline spry_checked_state *spry_checked_of(spry_device *device) { return device->state; }

/* Runs a kernel, or adds it to the graph that is being captured with a copy of its arguments. */
typedef spry_status spry_checked_kernel(spry_device *, const void *arguments);
spry_status spry_checked_launch(spry_device *device, spry_checked_kernel *kernel,
                                const void *arguments, size_t bytes);

#define SPRY_DECLARE_CHECKED(job) \
  spry_status spry_checked_##job(spry_device *, const spry_##job##_args *);
SPRY_JOBS(SPRY_DECLARE_CHECKED)

/* A plan keeps its own values, so that a missed refresh gives a wrong result. */
spry_sparse spry_checked_arrays(const spry_plan *plan, spry_sparse A);

spry_status spry_checked_build_plan(spry_device *device, const spry_sparse *A, spry_task task,
                                    bool frugal, spry_plan **plan);
spry_status spry_checked_refresh_plan(spry_device *device, const spry_sparse *A, spry_plan *plan);
spry_status spry_checked_round_plan(spry_device *device, const spry_sparse *A,
                                    bool keeps_only_constants, spry_plan *plan);
void spry_checked_drop_plan(spry_device *device, spry_plan *plan);

/* A GPU cannot launch a kernel of no blocks, so callers must deal with these themselves. */
static inline spry_status spry_checked_refuse_empty(const spry_sparse *A) {
  return A->rows > 0 ? SPRY_OK : SPRY_FAIL(SPRY_ERR_DEVICE, "a kernel got a matrix with no rows");
}

spry_status spry_checked_capture(spry_device *device, spry_status (*issue)(void *), void *data,
                                 void **graph);
spry_status spry_checked_replay(spry_device *device, void *graph);
void spry_checked_drop_graph(spry_device *device, void *graph);
bool spry_checked_is_capturing(spry_device *device);
