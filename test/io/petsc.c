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

/* IEEE's binary128. A double leaves the last 60 of its bits to `tail`. */
static void put_quad(double x, int scale, uint64_t tail) {
  int exponent;
  const uint64_t fraction = (uint64_t)ldexp(frexp(fabs(x), &exponent), 53) << 12;
  put_bits((x < 0 ? 0x8000 : 0) | (x == 0 ? 0 : (uint64_t)(exponent + scale + 16382)), 2);
  put_bits(fraction >> 16, 6);
  put_bits(fraction << 48 | tail, 8);
}

static void put_real(double x) {
  if (file.real_bytes == 16) {
    put_quad(x, 0, 0);
    return;
  }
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

typedef enum { DOUBLE, DOUBLE_COMPLEX, SINGLE_COMPLEX, QUAD } build;

/* Saves a vector, and returns its values as the build holds them. */
static number *save_vector(build b, int64_t count, const number *values) {
  number *held = scratch(count, sizeof *held);
  begin(4,
        b == QUAD             ? 16
        : b == SINGLE_COMPLEX ? 4
                              : 8,
        b == DOUBLE_COMPLEX || b == SINGLE_COMPLEX);
  INTEGERS(VECTOR, count);
  put_values(count, values);
  for (int64_t k = 0; k < count; k++)
    held[k] = b == SINGLE_COMPLEX ? (float _Complex)values[k] : (double _Complex)values[k];
  return held;
}

/* Returns the note. */
static const char *expect_read(spry_type named, spry_type type, int64_t count, const number *held) {
  spry_file_info *info = scratch(1, sizeof *info);
  spry_block X;
  OK(spry_block_read_info(ctx, saved(), named, 1, &X, info));
  variant.type = type;
  EXPECT_NEAR(own_vec(X.vector), 0, count, held);
  return info->note;
}

static void expect_common_builds(int64_t count, const number *values) {
  CHECK(!*expect_read(SPRY_NATURAL_TYPE, SPRY_F64, count, save_vector(DOUBLE, count, values)));
  CHECK(!*expect_read(SPRY_NATURAL_TYPE, SPRY_C64, count,
                      save_vector(DOUBLE_COMPLEX, count, values)));
}

enum { INTEGRAL, SCATTERED, WIDELY_SCATTERED, DECIMAL, PENALISED, WIDENED, SPREADS, MANY = 200 };

/* Cosines serve as random numbers. */
static number *many_values(int spread, number imaginary) {
  number *values = scratch(MANY, sizeof *values);
  for (int k = 0; k < MANY; k++) {
    const double x = cos(k * k + 1);
    values[k] = spread == INTEGRAL           ? round(1000 * x)
                : spread == WIDELY_SCATTERED ? pow(10, 30 * x)
                : spread == DECIMAL          ? round(1000 * x) / 100
                : spread == PENALISED        ? (k % 10 == 0 ? 1e30 : x)
                : spread == WIDENED          ? (float)x
                                             : x;
    values[k] *= 1 + imaginary * sin(3 * k);
  }
  return values;
}

TEST(ordinary_petsc_files_are_taken_for_no_rare_build) {
  expect_common_builds(NUMBERS(0, 0));
  expect_common_builds(NUMBERS(2, -2, 0));
  expect_common_builds(NUMBERS(4, -1, 1e30));
  expect_common_builds(NUMBERS(1, 1e300, 1e-300, 0x1p-1074));
  for (int n = 1; n <= 64; n++) {
    expect_common_builds(NUMBERS(n));
    expect_common_builds(NUMBERS(4, -1, 1.0 / (n * n)));
    expect_common_builds(NUMBERS(4.0 * n * n, -1.0 * n * n));
    expect_common_builds(NUMBERS(6.0 / n, -1.0 / n));
    expect_common_builds(NUMBERS(ldexp(2, n - 32), ldexp(-1, n - 32)));
  }
  for (int spread = 0; spread < SPREADS; spread++) {
    expect_common_builds(MANY, many_values(spread, 0));
    const number *held = save_vector(DOUBLE_COMPLEX, MANY, many_values(spread, I));
    CHECK(!*expect_read(SPRY_NATURAL_TYPE, SPRY_C64, MANY, held));
  }
}

TEST(petsc_files_of_single_complex_are_known_by_their_bits) {
  for (int k = 0; k < 2 * SPREADS; k++) {
    const number *held = save_vector(SINGLE_COMPLEX, MANY, many_values(k / 2, k % 2 ? I : 0));
    CHECK(strstr(expect_read(SPRY_NATURAL_TYPE, SPRY_C64, MANY, held), "read as single complex"));
    expect_read(SPRY_C64, SPRY_C64, MANY, held);
  }
  spry_vec *x;
  FAILS(SPRY_ERR_PARSE, "the file is complex", spry_vec_read(ctx, saved(), SPRY_F32, &x));
  expect_read(SPRY_NATURAL_TYPE, SPRY_C64, 2,
              save_vector(SINGLE_COMPLEX, NUMBERS(4 + 0.1 * I, -1)));
}

TEST(petsc_files_in_quadruple_precision_are_known_by_their_bits) {
  for (int spread = 0; spread < SPREADS; spread++) {
    const number *held = save_vector(QUAD, MANY, many_values(spread, 0));
    CHECK(strstr(expect_read(SPRY_NATURAL_TYPE, SPRY_F64, MANY, held), "rounded to double"));
    expect_read(SPRY_F64, SPRY_F64, MANY, held);
  }
}

TEST(petsc_quadruples_round_to_the_nearest_double_within_its_range) {
  const uint64_t half = UINT64_C(1) << 59;
  const number rounded[] = {1, 1, 1 + 0x1p-52, -1 - 0x1p-51, 2, 0x1p-1074, 0};
  number *values = many_values(SCATTERED, 0);
  save_vector(QUAD, MANY, values);
  memcpy(values + MANY - 7, rounded, sizeof rounded);
  file.size -= 7 * (size_t)16;
  put_quad(1, 0, half - 1);
  put_quad(1, 0, half);
  put_quad(1, 0, half + 1);
  put_quad(-1 - 0x1p-52, 0, half);
  put_quad(2 - 0x1p-52, 0, half);
  put_quad(1, -1074, 0);
  put_quad(1, -2000, 0);
  CHECK(strstr(expect_read(SPRY_F64, SPRY_F64, MANY, values), "1 of the values underflowed"));

  spry_vec *x;
  file.size -= 16;
  put_quad(1, 1024, 0);
  FAILS(SPRY_ERR_PARSE, "beyond double's range", spry_vec_read(ctx, saved(), SPRY_F64, &x));
}

TEST(a_petsc_file_that_two_builds_could_have_written_needs_its_type) {
  spry_vec *x;
  const number *held = save_vector(SINGLE_COMPLEX, NUMBERS(4, -1));
  FAILS(SPRY_ERR_PARSE, "real doubles or single complex; name the type f64 for the first, or c32",
        spry_vec_read(ctx, saved(), SPRY_NATURAL_TYPE, &x));
  FAILS(SPRY_ERR_PARSE, "ambiguous", spry_vec_read(ctx, saved(), SPRY_C64, &x));
  expect_read(SPRY_C32, SPRY_C32, 2, held);
  expect_read(SPRY_F64, SPRY_F64, NUMBERS(512, -0x1p-7));

  held = save_vector(QUAD, NUMBERS(2, -1, 1));
  FAILS(SPRY_ERR_PARSE, "quadruple precision; name the type c64 for the first, or f64",
        spry_vec_read(ctx, saved(), SPRY_NATURAL_TYPE, &x));
  expect_read(SPRY_F64, SPRY_F64, 3, held);
  expect_read(SPRY_C64, SPRY_C64, NUMBERS(2, -1.9375, 1.9375));
  expect_read(SPRY_F64, SPRY_F64, 2, save_vector(QUAD, NUMBERS(0, 0)));

  spry_block X;
  spry_file_info info;
  save_vector(QUAD, MANY, many_values(SCATTERED, 0));
  OK(spry_block_read_info(ctx, saved(), SPRY_C64, 1, &X, &info));
  own_vec(X.vector);
  CHECK(strstr(info.note, "read as double complex, but they look like quadruple precision"));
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
