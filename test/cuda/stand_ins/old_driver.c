/* Takes the place of libcuda.so.1, as a driver for CUDA 11.8 with one GPU. */
#include <string.h>

int cuDriverGetVersion(int *version) { return *version = 11080, 0; }
int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }

int cuGetProcAddress_v2(const char *name, void **call, int version, unsigned long flags,
                        int *lacks) {
  *call = !strcmp(name, "cuDriverGetVersion") ? (void *)cuDriverGetVersion
          : !strcmp(name, "cuInit")           ? (void *)cuInit
          : !strcmp(name, "cuDeviceGetCount") ? (void *)cuDeviceGetCount
          : !strcmp(name, "cuGetProcAddress") ? (void *)cuGetProcAddress_v2
                                              : NULL;
  if (lacks) *lacks = !*call;
  return 0;
}
