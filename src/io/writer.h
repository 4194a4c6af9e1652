/* What the writers of matrices and blocks share. */
#pragma once

#include "io/output.h"
#include "matrix/operand.h"

static inline spry_status spry_check_writable(const spry_block *X, spry_steps *steps) {
  SPRY_NOT_NULL(X);
  SPRY_REQUIRE(X->vector, "the block needs a vector, which gives its type");
  SPRY_REQUIRE(!spry_vec_comm(X->vector),
               "the vector is distributed; write the result of spry_vec_collect");
  SPRY_TRY(spry_dense_steps(X->rows, X->cols, X->order, X->ld, steps));
  SPRY_REQUIRE(steps->extent <= spry_vec_size(X->vector),
               "the block needs %" PRId64 " elements, but its vector has %" PRId64, steps->extent,
               spry_vec_size(X->vector));
  return SPRY_OK;
}
