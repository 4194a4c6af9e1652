/* Generated matrices. */
#include "matrix/matrix.h"

#include "gallery/generate.h"
#include "support/fixture.h"

static bool is_symmetric(spry_mat *A) {
  return spry_mat_write(A, "symmetric", NULL, temporary_file(".mtx", NULL)) == SPRY_OK;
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

TEST(unsymmetric_twins_keep_the_pattern_and_pair_no_values) {
  static const char *const twins[][2] = {{"gen:star7:5", "gen:star7u:5"},
                                         {"gen:box27:5", "gen:box27u:5"}};
  for (int i = 0; i < 2; i++) {
    spry_mat *A = read_mat(twins[i][1]), *transposed;
    OK(spry_mat_transpose(SPRY_OP_T, A, &transposed));
    const entries model = entries_of(read_mat(twins[i][0])), list = entries_of(A),
                  mirrored = entries_of(transposed);
    spry_mat_destroy(transposed);
    CHECK(list.count == model.count);
    for (int64_t k = 0; k < list.count; k++) {
      CHECK(list.row[k] == model.row[k] && list.col[k] == model.col[k]);
      CHECK((list.value[k] == mirrored.value[k]) == (list.row[k] == list.col[k]));
    }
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

static double entry(entries list, int64_t i, int64_t j) {
  for (int64_t k = 0; k < list.count; k++)
    if (list.row[k] == i && list.col[k] == j) return (double)list.value[k];
  return 0;
}

static const number *row_sums(spry_mat *A) {
  return contents(product(A, constant(spry_mat_cols(A), 1)));
}

/* How many of a cell's faces are on the boundary. */
static int outer_faces(int64_t n, int64_t i) {
  int faces = 0;
  for (int axis = 0; axis < 3; axis++, i /= n) faces += (i % n == 0) + (i % n == n - 1);
  return faces;
}

TEST(aniso3d_is_strong_along_z) {
  FOR_EACH_VARIANT (TYPES)
    EXPECT(product(read_mat("gen:aniso3d:2"), VEC(1, 0, 0, 0, 0, 0, 0, 0)), 2004, -1, -1, 0, -1000,
           0, 0, 0);
  spry_mat *A = read_mat("gen:aniso3d:3");
  CHECK(is_symmetric(A) && row_sums(A)[13] == 0);
}

TEST(jump3d_has_harmonic_means_between_its_blocks) {
  enum { N = 20 };
  spry_mat *A = read_mat("gen:jump3d:20");
  const entries list = entries_of(A);
  const number *sums = row_sums(A);
  double blocks[27] = {0};
  int *block_of = scratch(list.rows, sizeof *block_of), stiff = 0;
  for (int i = 0; i < list.rows; i++)
    block_of[i] = i % N / 8 + 3 * (i / N % N / 8) + 9 * (i / N / N / 8);
  for (int64_t k = 0; k < list.count; k++)
    if (list.row[k] != list.col[k] && block_of[list.row[k]] == block_of[list.col[k]])
      blocks[block_of[list.row[k]]] = -(double)list.value[k];
  for (int b = 0; b < 27; b++) {
    CHECK(blocks[b] == 1 || blocks[b] == 1e6);
    stiff += blocks[b] > 1;
  }
  CHECK(stiff > 7 && stiff < 20 && is_symmetric(A));
  for (int64_t k = 0; k < list.count; k++) {
    const int64_t i = list.row[k], j = list.col[k];
    const double a = blocks[block_of[i]], b = blocks[block_of[j]];
    if (i == j) CHECK(cabsl(sums[i] - outer_faces(N, i) * a) < 1e-14 * a);
    if (i != j) CHECK(cabsl(list.value[k] * (1 / a + 1 / b) + 2) < 1e-14);
  }
}

TEST(convdiff3d_leans_upwind) {
  spry_mat *A = read_mat("gen:convdiff3d:4");
  const entries list = entries_of(A);
  const number *sums = row_sums(A);
  for (int64_t i = 0; i < list.rows; i++)
    CHECK(outer_faces(4, i) > 0 ? creall(sums[i]) >= 1 : sums[i] == 0);
  /* At x = 1/4 and y = -1/4, the flow is towards lower x and y, and higher z. */
  const int64_t i = 2 + 4 * 1 + 16 * 1;
  const double speed = 10 * 0.25 * (1 - 0.25 * 0.25);
  CHECK(entry(list, i, i - 1) == -1 && entry(list, i, i + 1) == -1 - speed);
  CHECK(entry(list, i, i - 4) == -1 && entry(list, i, i + 4) == -1 - speed);
  CHECK(entry(list, i, i - 16) == -3.5 && entry(list, i, i + 16) == -1);
}

TEST(elasticity3d_annihilates_its_modes_away_from_the_clamp) {
  enum { N = 4, ROWS = 3 * N * N * N, FIRST_LAYER = 3 * N * N };
  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *A = read_mat("gen:elasticity3d:4");
    CHECK(spry_mat_rows(A) == ROWS && spry_mat_nnz(A) == 9000 && is_symmetric(A));
    CHECK(A->modes.count == 6 && A->modes.block_size == 3);
    const number *modes = contents(A->modes.vectors);
    for (int j = 0; j < 6; j++) {
      number mode[ROWS];
      for (int i = 0; i < ROWS; i++) mode[i] = modes[6 * i + j];
      const number *forces = contents(product(A, vec(ROWS, mode)));
      CHECK(reference_norm(FIRST_LAYER, forces) > 0.1);
      CHECK(reference_norm(ROWS - FIRST_LAYER, forces + FIRST_LAYER) < 50 * epsilon());
    }
  }
}

/* A displacement that grows evenly from the clamp has one strain throughout, so u^T A u is the
 * volume times a modulus. */
TEST(elasticity3d_has_the_moduli_of_its_material) {
  enum { N = 3, ROWS = 3 * N * N * N, VOLUME = (N - 1) * (N - 1) * N };
  const double shear = 1 / 2.6, moduli[] = {shear, shear, 0.7 / (1.3 * 0.4)};
  const entries list = entries_of(read_mat("gen:elasticity3d:3"));
  for (int axis = 0; axis < 3; axis++) {
    number u[ROWS] = {0}, energy = 0;
    for (int z = 0; z < N; z++)
      for (int k = 0; k < N * N; k++) u[3 * (z * N * N + k) + axis] = z + 1;
    const number *forces = reference_product(list, u);
    for (int i = 0; i < ROWS; i++) energy += u[i] * forces[i];
    CHECK(cabsl(energy - VOLUME * moduli[axis]) < 1e-12);
  }
  /* The free corner lies in one element, where exact integration gives (lambda + 4 mu) / 9. */
  CHECK(fabs(entry(list, ROWS - 1, ROWS - 1) - (moduli[2] + 2 * shear) / 9) < 1e-15);
}

TEST(tiles_repeat_the_pattern_with_other_values) {
  const char *path = temporary_file(".mtx", NULL);
  char source[1100];
  OK(spry_mat_write(MAT(2, 4, 1, 1, 0), NULL, NULL, path));
  snprintf(source, sizeof source, "gen:tile:3:%s", path);
  spry_mat *A = read_mat(source);
  const entries list = entries_of(A);
  CHECK(list.rows == 6 && list.count == 9 && list.row[8] == 5 && list.col[8] == 4 &&
        is_symmetric(A));
  CHECK(list.value[0] != list.value[3] && cabsl(list.value[3] - 4) < 0.1);
}

/* The limit and the memory are judged by this count, before any row is made. */
TEST(generators_foresee_their_entries) {
  for (const char *const *source =
           (const char *[]){"gen:star7:1", "gen:star7:5", "gen:poisson2d:7", "gen:box27:1",
                            "gen:box27:4", "gen:block3:3", "gen:chain:9", "gen:tile:3:gen:chain:2",
                            "gen:ragged:20", NULL};
       *source; source++) {
    spry_generator g = {0};
    OK(spry_find_generator(ctx, *source + 4, SPRY_F64, 1, &g, &(spry_file_info){0}));
    spry_generator_leave(&g);
    const double error = g.entries / (double)spry_mat_nnz(read_mat(*source)) - 1;
    CHECK_THAT(fabs(error) <= (strstr(*source, "ragged") ? 0.01 : 0), "%s: %g", *source, error);
  }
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
  FAILS(SPRY_ERR_LIMIT, "size passes the limit",
        spry_mat_read(ctx, "gen:chain:3000000000", SPRY_F64, SPRY_CSR, &A));
  FAILS(SPRY_ERR_ARGUMENT, "cannot be tiled again",
        spry_mat_read(ctx, "gen:tile:1:gen:Tile:1:gen:chain:2", SPRY_F64, SPRY_CSR, &A));
  FAILS(SPRY_ERR_ARGUMENT, "2 or more",
        spry_mat_read(ctx, "gen:elasticity3d:1", SPRY_F64, SPRY_CSR, &A));
  CHECK(counters().host.peak_bytes == 0);
  FAILS(SPRY_ERR_ARGUMENT, "does not fit type i32",
        spry_mat_read(ctx, "gen:star7:2", SPRY_I32, SPRY_CSR, &A));
}
