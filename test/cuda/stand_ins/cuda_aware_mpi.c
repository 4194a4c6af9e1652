/* For LD_PRELOAD: an MPI library that was built with CUDA support, and calls itself MPI_NAME. */
#include <stdio.h>
#include <stdlib.h>

int MPIX_Query_cuda_support(void) { return 1; }

int MPI_Get_library_version(char *version, int *length) {
  *length = sprintf(version, "%s", getenv("MPI_NAME"));
  return 0;
}
