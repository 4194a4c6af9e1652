/* Writing Matrix Market files, and plots. */
#include "support/files.h"

#include <float.h>
#include <sys/stat.h>

TEST(round_trips_keep_every_bit) {
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    const bool whole = variant.type == SPRY_I32;
    const number largest = whole ? INT32_MAX : epsilon() > DBL_EPSILON ? FLT_MAX : DBL_MAX;
    const number *values =
        contents(VEC(whole ? -7 : 0.1, whole ? 3 : (1 + I * is_complex()) / 3.0, largest));
    const char *path = temporary_file(variant.state == SPRY_DEV ? ".mtx.gz" : ".mtx", NULL);
    OK(spry_mat_write(mat(dense_entries(1, 3, values)), NULL, NULL, path));
    expect_matrix_at(__FILE__, __LINE__, read_mat(path), 3, 3, values);
    OK(spry_vec_write(vec(3, values), NULL, path));
    EXPECT_NEAR(read_vec(path), 0, 3, values);
    OK(spry_mat_write(mat(no_entries(3, 3, 0)), "", NULL, path));
    EXPECT_MATRIX(read_mat(path), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  }
}

static void expect_written(spry_mat *A, const char *banner, const char *text) {
  const char *path = temporary_file(".mtx", NULL);
  OK(spry_mat_write(A, banner, NULL, path));
  CHECK_THAT(strcmp(text_of(path), text) == 0, "wrote %s", text_of(path));
}

TEST(every_layout_field_and_symmetry_is_written) {
  expect_written(MAT(2, 4, 2, 2, 0), "symmetric",
                 BANNER "coordinate real symmetric\n2 2 2\n1 1 4\n2 1 2\n");
  expect_written(MAT(2, 4, 2, 2, 0), "array integer symmetric",
                 BANNER "array integer symmetric\n2 2\n4\n2\n0\n");
  expect_written(MAT(2, 0, -5, 5, 0), "array skew-symmetric",
                 BANNER "array real skew-symmetric\n2 2\n5\n");
  expect_written(MAT(2, 1, 3, 2, 0), "array", BANNER "array real general\n2 2\n1\n2\n3\n0\n");
  expect_written(MAT(2, 0, 7, 8, 0), "pattern symmetric",
                 BANNER "coordinate pattern symmetric\n2 2 1\n2 1\n");
  variant.type = SPRY_C64;
  expect_written(MAT(2, 0, 1 - I, 1 + I, 0), "hermitian",
                 BANNER "coordinate complex hermitian\n2 2 1\n2 1 1 1\n");
}

TEST(only_banners_of_the_format_are_written) {
  const char *path = temporary_file(".mtx", NULL);
  FOR_EACH_VARIANT (TYPES) {
    spry_mat *A = MAT(2, 0, 2, 2, 0);
    FAILS(SPRY_ERR_ARGUMENT, "has no 'real hermitian'",
          spry_mat_write(A, "real hermitian", NULL, path));
    FAILS(SPRY_ERR_ARGUMENT, "has no 'integer hermitian'",
          spry_mat_write(A, "integer hermitian", NULL, path));
    FAILS(SPRY_ERR_ARGUMENT, "has no 'pattern hermitian'",
          spry_mat_write(A, "pattern hermitian", NULL, path));
    FAILS(SPRY_ERR_ARGUMENT, "has no 'pattern skew-symmetric'",
          spry_mat_write(A, "pattern skew-symmetric", NULL, path));
    FAILS(SPRY_ERR_ARGUMENT, "cannot have the field pattern",
          spry_mat_write(A, "array pattern", NULL, path));
  }
  variant.type = SPRY_F64;
  expect_written(MAT(2, 0, 2, 2, 0), "hermitian",
                 BANNER "coordinate real symmetric\n2 2 1\n2 1 2\n");
}

TEST(a_refused_write_leaves_the_old_file) {
  const char *path = temporary_file(".mtx", "precious");
  variant.type = SPRY_C64;
  FAILS(SPRY_ERR_ARGUMENT, "not complex symmetric at (1, 2)",
        spry_mat_write(MAT(2, 1, 2, 3, 4), "symmetric", NULL, path));
  FAILS(SPRY_ERR_ARGUMENT, "not real general", spry_mat_write(MAT(1, I), "real", NULL, path));
  FAILS(SPRY_ERR_ARGUMENT, "not integer general",
        spry_mat_write(MAT(1, 0.5), "integer", NULL, path));
  FAILS(SPRY_ERR_ARGUMENT, "unknown banner word", spry_mat_write(MAT(1, 1), "dense", NULL, path));
  CHECK(strcmp(text_of(path), "precious") == 0);
  FAILS(SPRY_ERR_FILE, "No such file", spry_vec_write(VEC(1), NULL, "/no/such/folder/x.mtx"));
  FAILS(SPRY_ERR_FILE, "No space", spry_vec_write(VEC(1), NULL, "/dev/full"));
}

TEST(blocks_are_written_from_either_order) {
  const char *path = temporary_file(".mtx", NULL);
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_block X = {.vector = VEC(1, 2, 3, 9, 4, 5, 6), .rows = 3, .cols = 2, .ld = 4};
    OK(spry_block_write(&X, NULL, path));
    EXPECT_BLOCK(text_of(path), 3, 1, 2, 3, 4, 5, 6);
    X.rows = 2, X.cols = 3, X.order = SPRY_ROW_MAJOR;
    OK(spry_block_write(&X, NULL, path));
    EXPECT_BLOCK(text_of(path), 2, 1, 4, 2, 5, 3, 6);
    X.ld = 5;
    FAILS(SPRY_ERR_ARGUMENT, "needs 8 elements, but its vector has 7",
          spry_block_write(&X, NULL, path));
    X.ld = 2;
    FAILS(SPRY_ERR_ARGUMENT, "leading dimension is 2", spry_block_write(&X, NULL, path));
  }
  FAILS(SPRY_ERR_ARGUMENT, "needs a vector", spry_block_write(&(spry_block){0}, NULL, path));
}

TEST(a_plot_shows_the_entries_under_a_plain_title) {
  const char *path = temporary_file(".svg", NULL);
  FOR_EACH_VARIANT (FORMATS | STATES) {
    OK(spry_mat_plot(MAT(3, 1, 0, 2, 0, 0, 0, 3, 4, 5), "<b>&\xc3\xa9\xe9\x01", path));
    CHECK(strstr(text_of(path), "d=\"M0 0.5H1M2 0.5H3M0 2.5H3\""));
    CHECK(strstr(text_of(path), ">&lt;b&gt;&amp;\xc3\xa9?\?</text>"));
  }
  OK(spry_mat_plot(mat(no_entries(0, 0, 0)), NULL, path));
  CHECK(strstr(text_of(path), "0 entries") && !strstr(text_of(path), "nan"));
  struct stat file;
  OK(spry_mat_plot(read_mat("gen:rmat:14"), NULL, path));
  CHECK(stat(path, &file) == 0 && file.st_size < 200000);
}

TEST(written_files_can_have_comments) {
  const char *path = temporary_file(".mtx", "");
  OK(spry_mat_write(MAT(1, 2), NULL, "one\r\n2 2 2", path));
  CHECK(strstr(text_of(path), "general\n% one\n% 2 2 2\n1 1 1\n"));
  OK(spry_block_write(&(spry_block){VEC(3), .rows = 1, .cols = 1}, "x", path));
  CHECK(strstr(text_of(path), "general\n% x\n1 1\n"));
  EXPECT(read_vec(path), 3);
}
