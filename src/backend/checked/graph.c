/* The checked backend's graphs. As on a GPU, a capture runs nothing, and a replay runs the kernels
 * with the arguments that they had then. */
#include "backend/checked/checked.h"

#include <stdlib.h>
#include <string.h>

typedef struct spry_checked_node {
  struct spry_checked_node *next;
  spry_checked_kernel *kernel; /* NULL in the first node, which stands for the graph */
  max_align_t arguments[];
} node;

bool spry_checked_is_capturing(spry_device *device) { return spry_checked_of(device)->end; }

spry_status spry_checked_launch(spry_device *device, spry_checked_kernel *kernel,
                                const void *arguments, size_t bytes) {
  spry_checked_state *state = spry_checked_of(device);
  if (!state->end) return kernel(device, arguments);
  node *added = malloc(sizeof *added + bytes);
  if (!added) return SPRY_FAIL(SPRY_ERR_MEMORY, "out of host memory for a graph");
  *added = (node){NULL, kernel};
  memcpy(added->arguments, arguments, bytes);
  *state->end = added;
  state->end = &added->next;
  return SPRY_OK;
}

spry_status spry_checked_capture(spry_device *device, spry_status (*issue)(void *), void *data,
                                 void **graph) {
  node *first;
  SPRY_NEW(first);
  spry_checked_of(device)->end = &first->next;
  const spry_status status = issue(data);
  spry_checked_of(device)->end = NULL;
  if (status == SPRY_OK)
    *graph = first;
  else
    spry_checked_drop_graph(device, first);
  return status;
}

spry_status spry_checked_replay(spry_device *device, void *graph) {
  SPRY_TRY(device->backend->wait(device));
  for (const node *n = ((node *)graph)->next; n; n = n->next)
    SPRY_TRY(n->kernel(device, n->arguments));
  return SPRY_OK;
}

void spry_checked_drop_graph(spry_device *device, void *graph) {
  (void)device;
  for (node *n = graph, *next; n; n = next) {
    next = n->next;
    free(n);
  }
}
