/* Which rows are dense. */
#pragma once

#include "backend/sparse.h"

/* Whether a row is so long that it should come last: beyond ten times both the mean length and the
 * square root of the number of rows. */
SPRY_SHARED bool spry_is_dense(int64_t length, int64_t rows, int64_t entries) {
  return length * length > 100 * rows && length * rows > 10 * entries;
}

SPRY_SHARED bool spry_is_dense_row(const spry_sparse *csr, int32_t i) {
  return spry_is_dense(csr->offsets[i + 1] - csr->offsets[i], csr->rows, csr->nnz);
}
