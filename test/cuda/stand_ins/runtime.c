/* For LD_PRELOAD: enough of the CUDA runtime to open a context and to allocate. GPUS has a letter
 * for each visible GPU, which is its UUID; all lie on one bus, as MIG slices do. With NO_POOLS set
 * it acts as a virtual GPU. Each GPU that is opened is named on standard error. */
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int current;

static const char *gpus(void) {
  const char *letters = getenv("GPUS");
  return letters ? letters : "";
}

cudaError_t cudaGetDeviceCount(int *count) { return *count = (int)strlen(gpus()), cudaSuccess; }
cudaError_t cudaGetDevice(int *device) { return *device = current, cudaSuccess; }

cudaError_t cudaSetDevice(int device) {
  static bool is_open[26];
  if (!is_open[device]) fprintf(stderr, "opened %c\n", gpus()[device]);
  is_open[device] = true;
  current = device;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
  *prop = (struct cudaDeviceProp){.uuid.bytes = {gpus()[device]}, .multiProcessorCount = 1};
  snprintf(prop->name, sizeof prop->name, "GPU-%c", gpus()[device]);
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *memPool, const struct cudaMemPoolProps *poolProps) {
  *memPool = NULL;
  return getenv("NO_POOLS") ? cudaErrorNotSupported : cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) { return *devPtr = malloc(size), cudaSuccess; }
cudaError_t cudaFree(void *devPtr) { return free(devPtr), cudaSuccess; }
cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
  return cudaMalloc(pHost, size);
}
cudaError_t cudaFreeHost(void *ptr) { return cudaFree(ptr); }

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return memcpy(dst, src, count), cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
  return *value = 0, cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
  return *attr = (struct cudaFuncAttributes){0}, cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream) {
  return *pStream = cudaStreamLegacy, cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
  return cudaStreamCreate(pStream);
}

#define DOES_NOTHING(name, ...) \
  cudaError_t name(__VA_ARGS__) { return cudaSuccess; }

DOES_NOTHING(cudaGetLastError, void)
DOES_NOTHING(cudaStreamSynchronize, cudaStream_t stream)
DOES_NOTHING(cudaStreamDestroy, cudaStream_t stream)
DOES_NOTHING(cudaMemsetAsync, void *devPtr, int value, size_t count, cudaStream_t stream)
DOES_NOTHING(cudaMemPoolSetAttribute, cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value)
