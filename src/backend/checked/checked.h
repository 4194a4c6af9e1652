/* What the parts of the checked backend share. */
#ifndef SPRY_BACKEND_CHECKED_CHECKED_H
#define SPRY_BACKEND_CHECKED_CHECKED_H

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

/* Defines NAME, which launches a function with one argument. */
#define SPRY_DEFINE_LAUNCH(name, Arguments, function)                             \
  static spry_status run_##name(spry_device *device, const void *arguments) {     \
    return function(device, arguments);                                           \
  }                                                                               \
  static spry_status name(spry_device *device, const Arguments *arguments) {      \
    return spry_checked_launch(device, run_##name, arguments, sizeof *arguments); \
  }

/* The error of a call that no graph can hold, if one is being captured. */
spry_status spry_checked_refuse_capture(spry_device *device);

spry_status spry_checked_capture(spry_device *device, spry_status (*issue)(void *), void *data,
                                 void **graph);
spry_status spry_checked_replay(spry_device *device, void *graph);
void spry_checked_drop_graph(spry_device *device, void *graph);
bool spry_checked_is_capturing(spry_device *device);

#endif
