/* PETSc's binary files: matrices and vectors one after another, in big-endian numbers. A build with
 * 64-bit indices writes every integer in 8 bytes, the class ids included. */
#pragma once

#include "io/request.h"

#include <string.h>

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

/* IEEE's binary128, rounded to the nearest double. */
static inline double spry_quad_to_double(uint64_t high, uint64_t low) {
  const int field = (int)(high >> 48 & 0x7fff);
  const uint64_t fraction = high << 16 >> 1 | low >> 49 | (low << 15 != 0); /* with a sticky bit */
  const double size = field == 0x7fff && fraction != 0
                          ? NAN
                          : ldexp((double)(UINT64_C(1) << 63 | fraction), field - 16383 - 63);
  return high >> 63 ? -size : size;
}

/* A real number of 4, 8 or 16 bytes. */
static inline double spry_petsc_real(const unsigned char *at, int bytes) {
  if (bytes == 4) {
    const uint32_t bits = spry_big_endian_32(at);
    float single;
    memcpy(&single, &bits, sizeof single);
    return single;
  }
  const uint64_t bits = spry_big_endian_64(at);
  if (bytes == 16) return spry_quad_to_double(bits, spry_big_endian_64(at + 8));
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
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

/* The common builds write real doubles and double complex. The rare ones write single complex and
 * quadruple precision, in the same 8 and 16 bytes. With either build, the values are the same. */
typedef enum {
  SPRY_COMMON_BUILD,
  SPRY_EITHER_BUILD,
  SPRY_DOUBTFUL_BUILD,
  SPRY_RARE_BUILD
} spry_petsc_evidence;

/* What the bits of a loaded file's values say, if they have 8 or 16 bytes. */
spry_status spry_petsc_weigh(spry_petsc_file *f, spry_petsc_evidence *evidence);

spry_status spry_read_petsc(spry_input *input, const spry_request *request);
