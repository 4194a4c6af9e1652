/* The baseline on a GPU: cuSPARSE and cuBLAS called directly, with preprocessing. It borrows the
 * device arrays of the task's matrix and vectors, so both sides work on the same kind of memory. */
#pragma once

#include "bench.h"

#define DISABLE_CUSPARSE_DEPRECATED
#include <cuda_runtime_api.h>
#include <cusparse.h>

#define CALL(call)                                                                  \
  do {                                                                              \
    const int status_ = (int)(call);                                                \
    if (status_ != 0)                                                               \
      fail(EXIT_FAULT, "the baseline failed with status %d in %s", status_, #call); \
  } while (0)

/* Calls a routine that has its type in its name. Give it values through pointers to void. */
#define TYPED(s, library, name, ...)                                                      \
  ((s)->is_complex                                                                        \
       ? ((s)->is_single ? library##C##name(__VA_ARGS__) : library##Z##name(__VA_ARGS__)) \
       : ((s)->is_single ? library##S##name(__VA_ARGS__) : library##D##name(__VA_ARGS__)))

#define PLAIN CUSPARSE_OPERATION_NON_TRANSPOSE

enum { MAX_ARRAYS = 8 };

/* Any of the four floating types, with its real part first. */
typedef union {
  cuComplex single;
  cuDoubleComplex wide;
} scalar;

typedef struct {
  cusparseSpMatDescr_t matrix;
  bool is_sliced;
  cusparseSpMVAlg_t algorithm;
  void *workspace;
} part;

/* One algorithm's descriptors. None is shared, because preprocessing writes to them. */
typedef struct {
  const task *t;
  cudaStream_t stream;
  cusparseHandle_t sparse;
  cudaDataType type;
  bool is_single, is_complex;
  size_t value_bytes;
  scalar zero, one;
  part parts[2]; /* sliced ELL, CSR, or both */
  int part_count;
  void *given, *result; /* the task's X and Y */
  void *arrays[MAX_ARRAYS];
  int array_count;

  cusparseDnVecDescr_t x, y;
  cusparseDnMatDescr_t x_block, y_block;
  cusparseSpMMAlg_t block_algorithm;
} state;

/* cusparse.c */

state open_state(const task *t);
void close_state(state *s);
scalar scalar_of(const state *s, spry_c64 value);

/* Device memory that lasts as long as the state. */
void *allocate(state *s, size_t bytes);

/* A state for `multiply`, which sets y = A x by the fastest algorithm for the task's shapes. */
state open_product(const task *t);
void multiply(const state *s, void *x, void *y);

/* cusparse_solve.c */

timing time_spsv(const task *t, int variant);

/* ILU(0) of the state's matrix, which `apply_ilu` applies to r, giving z. */
typedef struct ilu ilu;
ilu *open_ilu(state *s, void *r, void *z, stages *spent);
void apply_ilu(const ilu *M);
void close_ilu(ilu *M);

/* cusparse_krylov.c */

enum { CG, ILU_CG, BICGSTAB, GMRES };
timing time_method(const task *t, int method);
