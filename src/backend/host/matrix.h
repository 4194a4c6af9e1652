/* The host's matrix kernels, which the checked backend reuses. */
#ifndef SPRY_BACKEND_HOST_MATRIX_H
#define SPRY_BACKEND_HOST_MATRIX_H

#include "backend/matrix_kernels.h"

spry_status spry_host_pass(spry_device *device, const spry_pass *pass);
spry_status spry_host_spgemm(spry_device *device, const spry_pass *pass);
spry_status spry_host_scan(spry_device *device, int32_t *counts, int64_t count, int64_t *total);
spry_status spry_host_group(spry_device *device, const int32_t *keys, int32_t count, int32_t groups,
                            int32_t *offsets, int32_t *order);

spry_status spry_host_multiply(spry_device *device, const spry_sparse *A, spry_plan *plan,
                               const spry_product *product);
spry_status spry_host_solve(spry_device *device, const spry_sparse *A, spry_plan *plan,
                            const spry_product *product);
spry_status spry_host_factor(spry_device *device, const spry_sparse *A, spry_plan *plan,
                             double relax, int32_t *work);

#endif
