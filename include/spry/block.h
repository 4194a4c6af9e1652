/** @file
 * Dense blocks: several columns in one array. */
#ifndef SPRY_BLOCK_H
#define SPRY_BLOCK_H

#include <spry/vector.h>

/** How a block's elements lie in its array. */
typedef enum {
  SPRY_COLUMN_MAJOR = 0, /**< Element (i, j) is at i + j * ld, as in Fortran. */
  SPRY_ROW_MAJOR         /**< Element (i, j) is at i * ld + j, as in C. */
} spry_order;

/** How to see a vector, or a plain array, as a block. It owns nothing, so make one where you need
 * it: `&(spry_block){.vector = x, .rows = n, .cols = 8}`. Elements in the gaps that `ld` leaves
 * keep their values. */
typedef struct {
  spry_vec *vector; /**< Holds the elements; or else NULL, and: */
  void *array;      /**< A host array of the matrix's type, copied to the device and back. */
  int64_t rows, cols;
  int64_t ld; /**< The leading dimension; 0 leaves no gaps. */
  spry_order order;
  int32_t reserved[5];
} spry_block;

#endif
