/* The host backend's parts, which the checked backend reuses. */
#ifndef SPRY_HOST_HOST_H
#define SPRY_HOST_HOST_H

#include "base/backend.h"

spry_status spry_host_allocate(spry_device *device, size_t bytes, void **data);
void spry_host_release(spry_device *device, void *data, size_t bytes);
spry_status spry_host_zero(spry_device *device, void *data, size_t bytes);

spry_status spry_host_sweep(spry_device *device, const spry_sweep *sweep);

#endif
