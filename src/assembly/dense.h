#ifndef SPRY_ASSEMBLY_DENSE_H
#define SPRY_ASSEMBLY_DENSE_H

#include <spry/block.h>

/* Element (i, j) of a dense array is at i * row + j * col, which is below `extent`. */
typedef struct {
  int64_t row, col, extent;
} spry_steps;

spry_status spry_dense_steps(int64_t rows, int64_t cols, spry_order order, int64_t ld,
                             spry_steps *steps);

#endif
