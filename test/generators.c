/* Generated matrices. */
#include "fixture.h"

static bool is_symmetric(spry_mat *A) {
  return spry_mat_write(A, "symmetric", temporary_file(".mtx", NULL)) == SPRY_OK;
}

static void expect_random_values(spry_mat *A) {
  const entries list = entries_of(A);
  double *margin = scratch(list.rows, sizeof *margin), least = 0, most = -2;
  for (int64_t k = 0; k < list.count; k++) {
    const double value = (double)list.value[k];
    const bool on_diagonal = list.row[k] == list.col[k];
    margin[list.row[k]] += on_diagonal ? value : 1.0001 * value;
    if (!on_diagonal) least = fmin(least, value), most = fmax(most, value);
  }
  CHECK(least > -1.5 && least < -1.4 && most <= -0.5 && most > -0.6);
  for (int64_t i = 0; i < list.rows; i++) CHECK(fabs(margin[i] - 1e-4) < 1e-9);
}

TEST(stencils_have_their_counts_and_values) {
  static const struct {
    const char *name;
    int64_t rows, nnz;
  } grids[] = {{"gen:star7:5", 125, 725}, {"gen:box27:5", 125, 2197}, {"gen:block3:5", 375, 19773}};
  FOR_EACH_VARIANT (FORMATS)
    for (int i = 0; i < 3; i++) {
      spry_mat *A = read_mat(grids[i].name);
      CHECK(spry_mat_rows(A) == grids[i].rows && spry_mat_nnz(A) == grids[i].nnz &&
            is_symmetric(A));
      expect_random_values(A);
    }
}

TEST(ragged_keeps_a_fifth_of_its_pairs) {
  spry_mat *A = read_mat("gen:ragged:12");
  const double pairs = pow(5 * 12 - 6, 3) - 1728;
  CHECK(fabs((double)(spry_mat_nnz(A) - 1728) / pairs - 0.2) < 0.005 && is_symmetric(A));
  expect_random_values(A);
}

TEST(rmat_favours_its_first_quadrant) {
  spry_mat *A = read_mat("gen:rmat:14");
  const entries list = entries_of(A);
  double quadrants[4] = {0};
  for (int64_t k = 0; k < list.count; k++)
    if (list.row[k] != list.col[k])
      quadrants[(list.row[k] >> 13) * 2 + (list.col[k] >> 13)] += 1.0 / (16 << 14);
  CHECK(list.rows == 1 << 14 && !is_symmetric(A));
  /* Repeats merge, most of all where draws are densest. */
  CHECK(quadrants[0] > 0.45 && quadrants[0] < 0.57 && fabs(quadrants[1] - quadrants[2]) < 0.01);
  CHECK(fabs(quadrants[1] - 0.18) < 0.015 && fabs(quadrants[3] - 0.05) < 0.005);
  expect_random_values(A);
}

TEST(poisson_is_the_laplacian_in_every_type) {
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    EXPECT(product(read_mat("gen:poisson2d:3"), constant(9, 1)), 2, 1, 2, 1, 0, 1, 2, 1, 2);
    EXPECT(product(read_mat("gen:poisson3d:2"), VEC(1, 0, 0, 0, 0, 0, 0, 0)), 6, -1, -1, 0, -1, 0,
           0, 0);
  }
}

TEST(tiles_repeat_the_pattern_with_other_values) {
  const char *path = temporary_file(".mtx", NULL);
  char source[1100];
  OK(spry_mat_write(MAT(2, 4, 1, 1, 0), NULL, path));
  snprintf(source, sizeof source, "gen:tile:3:%s", path);
  spry_mat *A = read_mat(source);
  const entries list = entries_of(A);
  CHECK(list.rows == 6 && list.count == 9 && list.row[8] == 5 && list.col[8] == 4 &&
        is_symmetric(A));
  CHECK(list.value[0] != list.value[3] && cabsl(list.value[3] - 4) < 0.1);
}

TEST(bad_generator_names_are_explained) {
  spry_mat *A;
  FAILS(SPRY_ERR_ARGUMENT, "they are star7, box27",
        spry_mat_read(ctx, "gen:star9:4", SPRY_F64, SPRY_CSR, &A));
  for (const char *const *name =
           (const char *[]){"gen:", "gen:star7", "gen:star7:0", "gen:star7:4x", "gen:tile:2", NULL};
       *name; name++)
    FAILS(SPRY_ERR_ARGUMENT, "gen:NAME:SIZE", spry_mat_read(ctx, *name, SPRY_F64, SPRY_CSR, &A));
  FAILS(SPRY_ERR_LIMIT, "pass the limit",
        spry_mat_read(ctx, "gen:star7:1000", SPRY_F64, SPRY_CSR, &A));
  FAILS(SPRY_ERR_LIMIT, "pass the limit",
        spry_mat_read(ctx, "gen:rmat:99", SPRY_F64, SPRY_CSR, &A));
  CHECK(counters().host.peak_bytes == 0);
  FAILS(SPRY_ERR_ARGUMENT, "does not fit type i32",
        spry_mat_read(ctx, "gen:star7:2", SPRY_I32, SPRY_CSR, &A));
}
