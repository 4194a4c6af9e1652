/* The host backend's parts, which the checked backend reuses. */
#ifndef SPRY_BACKEND_HOST_HOST_H
#define SPRY_BACKEND_HOST_HOST_H

#include "backend/backend.h"

spry_status spry_host_allocate(spry_device *device, size_t bytes, void **data);
void spry_host_release(spry_device *device, void *data, size_t bytes);
spry_status spry_host_zero(spry_device *device, void *data, size_t bytes);
spry_status spry_host_duplicate(spry_device *device, const void *source, size_t bytes,
                                void *target);

spry_status spry_host_fused(spry_device *device, const spry_fused_args *fused);
spry_status spry_host_basis(spry_device *device, const spry_basis_args *call);
spry_status spry_host_move(spry_device *device, const spry_move_args *move);
spry_status spry_host_find_bad_index(spry_device *device, const spry_indices *list, int32_t *claims,
                                     int64_t *place);

#endif
