/* The part of a backend that works on matrices. */
#ifndef SPRY_BASE_MATRIX_KERNELS_H
#define SPRY_BASE_MATRIX_KERNELS_H

#include "base/backend.h"
#include "base/sparse.h"

/* A backend's cached way to multiply by one matrix; each backend extends it. */
typedef struct {
  bool fuses; /* whether spmv can project its result */
  char summary[128];
} spry_plan;

typedef struct {
  spry_scalar alpha, beta;
  const void *x;
  void *y;
  const void *onto;
  spry_scalars *scalars;
  spry_rule rule;
} spry_product;

struct spry_matrix_kernels {
  spry_status (*diagonal)(spry_device *, const spry_sparse *, void *diagonal);
  spry_status (*spmv)(spry_device *, const spry_sparse *, spry_plan *, const spry_product *);
  spry_status (*build_plan)(spry_device *, const spry_sparse *, bool frugal, spry_plan **);
  spry_status (*refresh_plan)(spry_device *, const spry_sparse *, spry_plan *);
  void (*drop_plan)(spry_device *, spry_plan *);
};

#endif
