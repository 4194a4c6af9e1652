/** @file
 * The visible GPUs, before any context exists. */
#ifndef SPRY_GPU_H
#define SPRY_GPU_H

#include <spry/types.h>

/** What a GPU is and has. */
typedef struct {
  char name[256];
  int64_t memory_bytes;
  double bandwidth;     /**< The memory's peak, in bytes a second. */
  int32_t major, minor; /**< The compute capability. */
  int32_t multiprocessors;
  /** How many times slower arithmetic is in double precision than in single. Every GPU that Spry
   * runs on has double precision; those made for it have a 2 here. */
  int32_t double_slowdown;
  int32_t warp_size, threads_per_multiprocessor, registers_per_block;
  int32_t memory_kilohertz, memory_bus_bits;
  int32_t has_unified_addressing;
  int64_t reserved[25];
} spry_gpu;

/** The count is 0 without a GPU or a driver, and if Spry was built without CUDA. */
SPRY_API spry_status spry_gpu_count(int64_t *count);

/** Describes the GPU that the option device=`index` chooses. */
SPRY_API spry_status spry_gpu_describe(int64_t index, spry_gpu *gpu);

#endif
