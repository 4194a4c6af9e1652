/* A growing list of entries. It grows with what a file holds, not with what its header claims. */
#ifndef SPRY_IO_TRIPLETS_H
#define SPRY_IO_TRIPLETS_H

#include "matrix/matrix.h"

typedef struct {
  spry_context *ctx;
  spry_type type;
  int64_t rows, cols, count, capacity;
  int32_t *row, *col; /* from 0 */
  spry_buffer values; /* which `row` and `col` follow in memory */
} spry_triplets;

spry_status spry_triplets_reserve(spry_triplets *list, int64_t capacity);
spry_status spry_triplets_add(spry_triplets *list, int64_t i, int64_t j, spry_scalar value);
spry_status spry_triplets_assemble(const spry_triplets *list, spry_format format, spry_mat **A);
void spry_triplets_free(spry_triplets *list);

/* Reads a Matrix Market file; a vector may also be plain text. The list's type may be natural. */
spry_status spry_read_market(const char *path, bool is_vector, spry_triplets *list);

/* Makes the matrix that a name such as "star7:64" stands for. */
spry_status spry_generate(spry_context *ctx, const char *name, spry_type type, spry_format format,
                          spry_mat **A);

#endif
