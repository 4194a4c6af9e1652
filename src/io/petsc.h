/* PETSc's binary files: matrices and vectors one after another, in big-endian numbers. A build with
 * 64-bit indices writes every integer in 8 bytes, the class ids included. */
#pragma once

#include "io/request.h"

enum { SPRY_PETSC_VECTOR = 1211214, SPRY_PETSC_MATRIX = 1211216 };

/* The bytes so far. They are kept, since only what follows the values tells their size. */
typedef struct {
  spry_context *ctx;
  spry_input *input;
  spry_buffer bytes;
  int64_t size, capacity;
  bool is_drained;
  int index_bytes, value_bytes;
} spry_petsc_file;

/* A matrix, or a vector as one dense column. A dense matrix goes row by row. */
typedef struct {
  int64_t number; /* from 1 */
  bool is_matrix, is_dense;
  int64_t rows, cols, entries;
  int64_t lengths, columns, values, end; /* offsets in the file */
} spry_petsc_object;

static inline uint32_t spry_big_endian_32(const unsigned char *at) {
  return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static inline uint64_t spry_big_endian_64(const unsigned char *at) {
  return (uint64_t)spry_big_endian_32(at) << 32 | spry_big_endian_32(at + 4);
}

/* The k-th integer from this offset on. */
static inline int64_t spry_petsc_integer(const spry_petsc_file *f, int64_t offset, int64_t k) {
  const unsigned char *at = (const unsigned char *)f->bytes.data + offset + k * f->index_bytes;
  return f->index_bytes == 4 ? (int32_t)spry_big_endian_32(at) : (int64_t)spry_big_endian_64(at);
}

/* 4 or 8 if the input starts with a matrix or a vector, and else 0. */
int spry_petsc_index_bytes(const spry_input *input);

/* Loads the file, finds the size of its values, and checks all but them. Where several sizes fit,
 * that of `type` settles it. */
spry_status spry_petsc_load(spry_petsc_file *f, spry_type type);

/* Moves to the next object, or from one of zeros to the first. The last ends at the file's size. */
spry_status spry_petsc_next(spry_petsc_file *f, spry_petsc_object *o);

spry_status spry_read_petsc(spry_input *input, const spry_request *request);
