/* PETSc's binary files, in each size of index and of value. */
#include "support/files.h"

#include <zlib.h>

enum { VECTOR = 1211214, MATRIX = 1211216, INDEX_SET = 1211218, DENSE = -1 };

static struct {
  int index_bytes, real_bytes;
  bool is_complex;
  unsigned char bytes[1 << 16];
  size_t size;
} file;

static void begin(int index_bytes, int real_bytes, bool has_imaginary_parts) {
  file.index_bytes = index_bytes;
  file.real_bytes = real_bytes;
  file.is_complex = has_imaginary_parts;
  file.size = 0;
}

static void put_bits(uint64_t bits, int bytes) {
  while (bytes-- > 0) file.bytes[file.size++] = (unsigned char)(bits >> 8 * bytes);
}

static void put_real(double x) {
  const union {
    float single;
    uint32_t bits;
  } narrow = {file.real_bytes == 4 ? (float)x : 0};
  const union {
    double real;
    uint64_t bits;
  } wide = {x};
  put_bits(file.real_bytes == 4 ? narrow.bits : wide.bits, file.real_bytes);
}

static void put_integers(int64_t count, const number *integers) {
  for (int64_t k = 0; k < count; k++) put_bits((uint64_t)(int64_t)integers[k], file.index_bytes);
}

static void put_values(int64_t count, const number *values) {
  for (int64_t k = 0; k < count; k++) {
    put_real((double)creall(values[k]));
    if (file.is_complex) put_real((double)cimagl(values[k]));
  }
}
#define INTEGERS(...) put_integers(NUMBERS(__VA_ARGS__))
#define VALUES(...) put_values(NUMBERS(__VA_ARGS__))

/* zlib's modes: "wT" leaves the bytes as they are. */
static const char *saved_as(const char *mode) {
  const char *path = temporary_file(".mtx", NULL);
  gzFile out = gzopen(path, mode);
  CHECK(out && gzwrite(out, file.bytes, (unsigned)file.size) == (int)file.size);
  CHECK(gzclose(out) == Z_OK);
  return path;
}

static const char *saved(void) { return saved_as("wT"); }

static spry_status read_as(spry_type type) {
  spry_mat *A;
  const spry_status status = spry_mat_read(ctx, saved(), type, SPRY_CSR, &A);
  CHECK(status == SPRY_OK || (!A && strstr(spry_last_error(), ".mtx: ")));
  spry_mat_destroy(A);
  return status;
}
#define REFUSED(cause) FAILS(SPRY_ERR_PARSE, cause, read_as(SPRY_NATURAL_TYPE))

static spry_vec *block_of(int64_t rows, int64_t cols) {
  spry_block X;
  OK(spry_block_read(ctx, saved(), variant.type, &X));
  own_vec(X.vector);
  CHECK(X.rows == rows && X.cols == cols);
  return X.vector;
}

/* Its first row is out of order, its second empty, and its third has a repeat. */
static void put_matrix(number z) {
  INTEGERS(MATRIX, 3, 3, 5, 2, 0, 3, 2, 0, 1, 2, 1);
  VALUES(2, z, 3, -5, 4);
}
#define EXPECT_THE_MATRIX(A, z) EXPECT_MATRIX(A, 4, z, 0, 2, 0, 0, 0, 0, 7, -5)

static void put_vector(number first) {
  INTEGERS(VECTOR, 3);
  VALUES(first, 8, 9);
}

TEST(petsc_systems_read_in_every_size_of_index_and_value) {
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    if (variant.format != SPRY_CSR && variant.format != SPRY_COO) continue;
    const number z = is_complex() ? 1 - 6 * I : 1;
    for (int index_bytes = 4; index_bytes <= 8; index_bytes += 4) {
      begin(index_bytes, spry_type_size(variant.type) == (is_complex() ? 8 : 4) ? 4 : 8,
            is_complex());
      put_matrix(z);
      EXPECT_THE_MATRIX(read_mat(saved()), z);
      put_vector(z);
      EXPECT(read_vec(saved()), z, 8, 9);
      put_vector(7);
      spry_mat *A;
      spry_file_info info;
      EXPECT(read_system(saved_as("w"), &A, &info), z, 8, 9, 7, 8, 9);
      EXPECT_THE_MATRIX(A, z);
      CHECK(strcmp(info.kind, "PETSc binary") == 0 && info.entries == 5);
      CHECK(strcmp(info.field, is_complex() ? "complex" : "real") == 0);
      CHECK(variant.type == SPRY_C32 ? !!strstr(info.note, "single complex") : !*info.note);
    }
  }
}

TEST(petsc_values_take_the_type_that_is_asked_for) {
  spry_mat *A;
  spry_file_info info;
  begin(4, 8, true);
  put_matrix(I);
  OK(spry_mat_read(ctx, saved(), SPRY_NATURAL_TYPE, SPRY_CSR, &A));
  CHECK(spry_mat_type(own_mat(A)) == SPRY_C64);
  FAILS(SPRY_ERR_PARSE, "the file is complex, and type f64", read_as(SPRY_F64));
  variant.type = SPRY_C32;
  EXPECT_THE_MATRIX(read_mat(saved()), I);

  begin(4, 4, false);
  put_matrix(0.5);
  variant.type = SPRY_C64;
  EXPECT_THE_MATRIX(read_with_info(saved(), &info), 0.5);
  CHECK(strstr(info.note, "read as single precision"));
  FAILS(SPRY_ERR_PARSE, "i32", read_as(SPRY_I32));

  begin(4, 8, false);
  put_matrix(1 - 0x1p-53);
  FAILS(SPRY_ERR_PARSE, "seem to be real doubles", read_as(SPRY_C32));
  begin(4, 8, false);
  put_matrix(1e300);
  FAILS(SPRY_ERR_PARSE, "f32", read_as(SPRY_F32));
  begin(4, 8, false);
  put_matrix(1e-300);
  FAILS(SPRY_ERR_PARSE, "column 1, counting from 1, would be all zeros", read_as(SPRY_F32));
}

TEST(petsc_dense_matrices_go_by_rows_and_vectors_by_columns) {
  begin(8, 8, false);
  INTEGERS(MATRIX, 2, 3, DENSE);
  VALUES(1, 2, 3, 4, 5, 6);
  EXPECT_MATRIX(read_mat(saved()), 6, 1, 2, 3, 4, 5, 6);
  EXPECT(block_of(2, 3), 1, 4, 2, 5, 3, 6);

  begin(4, 8, false);
  put_vector(1);
  put_vector(2);
  EXPECT(block_of(3, 2), 1, 8, 9, 2, 8, 9);
  REFUSED("holds vectors, and no matrix");
}

TEST(petsc_objects_beyond_the_system_are_left_out_with_a_note) {
  spry_mat *A;
  spry_file_info info;
  begin(4, 8, false);
  put_vector(1);
  put_matrix(1);
  put_vector(2);
  INTEGERS(VECTOR, 1);
  VALUES(1);
  put_vector(3);
  put_matrix(9);
  EXPECT(read_system(saved(), &A, &info), 2, 8, 9);
  EXPECT_THE_MATRIX(A, 1);
  CHECK(strstr(info.note, "4 of the file's 6 objects are left out"));
  INTEGERS(INDEX_SET, 1, 0);
  REFUSED("With 8, PETSc object 7 is no matrix or vector: its class id, at byte 288, is 1211218");
}

TEST(a_petsc_file_that_fits_two_sizes_of_value_needs_its_type) {
  begin(4, 8, false);
  INTEGERS(MATRIX, 2, 2, 3, 2, 1, 0, 1, 1);
  VALUES(1, 2, 3);
  INTEGERS(VECTOR, 2);
  VALUES(4, 5);
  REFUSED("ambiguous, since values of both 8 and 16 bytes fit");
  EXPECT_MATRIX(read_mat(saved()), 3, 1, 2, 0, 3);
}

TEST(a_petsc_file_cut_anywhere_is_refused_or_has_a_note) {
  begin(4, 8, false);
  put_matrix(1);
  const size_t matrix_ends = file.size, halfway = matrix_ends - 5 * sizeof(float);
  put_vector(1);
  while (--file.size >= 4) {
    spry_file_info info;
    if (file.size == halfway) {
      read_with_info(saved(), &info);
      CHECK(strstr(info.note, "cut off halfway"));
    } else if (file.size != matrix_ends) {
      REFUSED("is cut short in its");
    }
  }
}

TEST(petsc_headers_and_indices_are_checked) {
  static const struct {
    const char *cause;
    number integers[8];
  } cases[] = {
      {"number of rows is negative", {MATRIX, -2, 2, 2}},
      {"number of entries is negative", {MATRIX, 2, 2, -2}},
      {"gives -1 to row 0", {MATRIX, 2, 2, 2, -1, 3}},
      {"has 2 entries, but its row lengths add up to 3", {MATRIX, 2, 2, 2, 1, 2}},
      {"column index 2 at byte", {MATRIX, 2, 2, 2, 1, 1, 0, 2}},
      {"column index -1 at byte", {MATRIX, 2, 2, 2, 1, 1, -1, 0}},
      {"cut short in its row lengths", {MATRIX, INT32_MAX, 2, 2}},
      {"cut short in its column indices", {MATRIX, 1, 2, INT32_MAX, INT32_MAX}},
      {"cut short in its values", {MATRIX, 40000, 40000, DENSE}},
      {"cut short in its values", {VECTOR, INT32_MAX}},
  };
  for (size_t k = 0; k < 2 * (sizeof cases / sizeof *cases); k++) {
    begin(k % 2 ? 8 : 4, 8, false);
    put_integers(8, cases[k / 2].integers);
    VALUES(1, 2);
    REFUSED(cases[k / 2].cause);
  }
  begin(8, 8, false);
  INTEGERS(MATRIX, 1, 1, 1, 1, 0x1p32);
  VALUES(1);
  REFUSED("column index 4294967296");
  begin(8, 8, false);
  INTEGERS(MATRIX, 0x1p40, 0x1p40, DENSE);
  FAILS(SPRY_ERR_LIMIT, "rows", read_as(SPRY_F64));
  CHECK(counters().host.peak_bytes < 1 << 20);
}

TEST(a_petsc_file_may_outgrow_its_first_buffer) {
  enum { LENGTH = 5000 };
  number *values = scratch(LENGTH, sizeof *values);
  for (int k = 0; k < LENGTH; k++) values[k] = k % 7;
  begin(4, 8, false);
  INTEGERS(VECTOR, LENGTH);
  put_values(LENGTH, values);
  EXPECT_NEAR(read_vec(saved()), 0, LENGTH, values);
  EXPECT_NEAR(read_vec(saved_as("w")), 0, LENGTH, values);
}
