/* Faults in reading, generating and writing. A write that fails must leave the old file. */
#include "survival.h"

static void matrix_and_file(const char *suffix) {
  scene.A = mat(sample_entries());
  scene.x = multiples(ELEMENTS, 1);
  scene.path = temporary_file(suffix, "the old file\n");
}

#define BLOCK(...) \
  &(spry_block) { scene.x, .rows = ORDER, .cols = COLUMNS, __VA_ARGS__ }

TEST(faults_lose_nothing_in_writing_files) {
  FOR_EACH_VARIANT (FORMATS)
    SURVIVES(matrix_and_file(".mtx"), spry_mat_write(scene.A, NULL, NULL, scene.path));
  variant.format = SPRY_ELL;
  SURVIVES(matrix_and_file(".mtx.gz"), spry_mat_write(scene.A, "array", NULL, scene.path));
  SURVIVES((matrix_and_file(".mtx"), scene.B = mat(second_difference(ORDER))),
           spry_mat_write(scene.B, "symmetric", "a comment", scene.path));
  SURVIVES(matrix_and_file(".mtx"), spry_vec_write(scene.x, NULL, scene.path));
  SURVIVES(matrix_and_file(".mtx"),
           spry_block_write(BLOCK(.order = SPRY_ROW_MAJOR), NULL, scene.path));
  SURVIVES(matrix_and_file(".rua"),
           spry_mat_write_boeing(scene.A, "title", "key", BLOCK(), BLOCK(), NULL, scene.path));
  SURVIVES(matrix_and_file(".svg"), spry_mat_plot(scene.A, "title", scene.path));
}

static void nothing(void) {}

static spry_status read_system(const char *path) {
  spry_block B;
  const spry_status status = spry_mat_read_system(ctx, path, SPRY_NATURAL_TYPE, SPRY_ELL,
                                                  &scene.new_mat, &B, &(spry_file_info){0});
  scene.new_vec = B.vector;
  return status;
}

static spry_status read_block(const char *path) {
  spry_block X;
  const spry_status status = spry_block_read(ctx, path, variant.type, &X);
  if (status == SPRY_OK) scene.new_vec = X.vector;
  return status;
}

TEST(faults_lose_nothing_in_reading_files) {
  const char *market = temporary_file(".mtx", NULL), *zipped = temporary_file(".mtx.gz", NULL);
  const char *boeing = temporary_file(".rua", NULL), *plain = temporary_file(".txt", "1\n2\n3\n");
  matrix_and_file("");
  OK(spry_mat_write(scene.A, "array", NULL, market));
  OK(spry_mat_write(mat(second_difference(ORDER)), "symmetric", NULL, zipped));
  OK(spry_mat_write_boeing(scene.A, NULL, NULL, BLOCK(), NULL, NULL, boeing));
  char tiles[1100];
  snprintf(tiles, sizeof tiles, "gen:tile:2:%s", zipped);
  const char *const sources[] = {market,
                                 zipped,
                                 boeing,
                                 tiles,
                                 "gen:poisson2d:2",
                                 "gen:ragged:2",
                                 "gen:rmat:3",
                                 "gen:elasticity3d:2"};
  for (size_t k = 0; k < sizeof sources / sizeof *sources; k++) {
    subject = sources[k];
    SURVIVES(nothing(), spry_mat_read(ctx, subject, variant.type, SPRY_HYB, &scene.new_mat));
    if (k < 3) SURVIVES(nothing(), read_block(subject));
  }
  subject = "";
  SURVIVES(nothing(), spry_vec_read(ctx, plain, variant.type, &scene.new_vec));
}

TEST(faults_lose_nothing_in_reading_a_petsc_file) {
  /* A 2 x 1 matrix and its b, with an integer or a single in each word. */
  static const uint32_t words[] = {1211216, 2,          1,       1, 1,          0,
                                   0,       0x40000000, 1211214, 2, 0x40800000, 0};
  const char *path = temporary_file(".petsc", NULL);
  FILE *file = fopen(path, "wb");
  CHECK(file);
  for (size_t k = 0; k < sizeof words; k++)
    fputc((int)(words[k / 4] >> (24 - k % 4 * 8) & 255), file);
  CHECK(fclose(file) == 0);
  SURVIVES(nothing(), read_system(path));
}

TEST(reading_and_converting_survive_faults_in_their_checks) {
  const char *path = temporary_file(
      ".mtx", "%%MatrixMarket matrix coordinate real symmetric\n"
              "%%AMGX rhs solution\n% A comment\n3 3 3\n2 1 1\n2 3 2\n1 1 1e-400\n1 2 3\n4 5 6\n");
  const char *table = temporary_file(".csv", "1,1e-400\n2j,3\n");
  SURVIVES(nothing(), read_system(path));
  SURVIVES(matrix_and_file(".mtx"), spry_mat_convert_file(ctx, path, SPRY_F32, scene.path,
                                                          &scene.new_mat, &(spry_file_info){0}));
  SURVIVES(scene.A = MAT(2, 1, 1e-50, 0, 1), spry_mat_cast(scene.A, SPRY_F32, &scene.new_mat));
  variant.type = SPRY_NATURAL_TYPE;
  SURVIVES(nothing(), read_block(table));
}
