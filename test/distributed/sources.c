/* Distributed matrices from a root, a file or a generator. */
#include "rank_fixture.h"

enum { ROWS = 26, COLS = 17 };

TEST(a_matrix_goes_out_from_a_root_and_comes_back) {
  FOR_EACH_LAYOUT {
    variant = (test_variant){(spry_type)(SPRY_F32 + layout % 5), (spry_format)(layout + 1), -1,
                             (spry_state)((int)layout % 3 - 1)};
    const int root = (int)layout % ranks;
    const entries list = random_entries(ROWS, COLS, 15);
    spry_partition *rows = partition(ROWS), *cols = partition(COLS);
    spry_mat *A;
    OK(spry_mat_distribute(root, rank == root ? mat(list) : NULL, rows, cols, SPRY_HYB, &A));
    CHECK(spry_mat_type(own_mat(A)) == variant.type && spry_mat_format(A) == SPRY_HYB);
    CHECK(spry_mat_partition(SPRY_OP_N, A) == rows && spry_mat_partition(SPRY_OP_H, A) == cols);
    CHECK(spry_mat_rows(A) == spry_partition_count(rows) &&
          spry_mat_cols(A) == spry_partition_count(cols));
    expect_whole(A, 0, list);
    expect_product(SPRY_OP_N, 1, A, list, 0);
  }
}

static void expect_as_in_serial(const char *source, bool with_partition) {
  const entries wanted = entries_of(read_mat(source));
  spry_partition *rows = with_partition ? partition(wanted.rows) : NULL;
  spry_mat *A = read_mat_on(rows, source);
  CHECK(!rows || spry_mat_partition(SPRY_OP_N, A) == rows);
  expect_whole(A, 0, wanted);
}

TEST(generators_give_the_serial_matrix_on_any_partition) {
  static const char *const sources[] = {
      "gen:star7:4",     "gen:box27:3",      "gen:block3:3",      "gen:ragged:4", "gen:poisson2d:5",
      "gen:poisson3d:3", "gen:chain:9",      "gen:chain:1",       "gen:rmat:6",   "gen:aniso3d:3",
      "gen:jump3d:9",    "gen:convdiff3d:4", "gen:elasticity3d:3"};
  for (int k = 0; k < (int)(sizeof sources / sizeof *sources); k++) {
    variant.type = SPRY_F64;
    expect_as_in_serial(sources[k], false);
    variant.type = (spry_type)(SPRY_F32 + k % 4);
    layout = k % 2 ? RANDOM_OWNERS : SHUFFLED_LISTS;
    expect_as_in_serial(sources[k], true);
  }
}

/* Every rank writes a copy. Rank 0's is read for all, but a tile is read by each. */
TEST(files_and_their_tiles_give_the_serial_matrix) {
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 5);
    const char *path = temporary_file(".mtx", NULL);
    char tiled[1100];
    snprintf(tiled, sizeof tiled, "gen:tile:3:%s", path);
    OK(spry_mat_write(mat(random_entries(ROWS, layout % 2 ? COLS : ROWS, 15)), NULL, NULL, path));
    expect_as_in_serial(path, layout != BLOCKS);
    expect_as_in_serial(tiled, layout != BLOCKS);
  }
  variant.type = SPRY_F64;
  expect_as_in_serial("gen:tile:5:gen:star7:2", false);
}

TEST(a_complex_file_makes_a_complex_matrix_on_every_rank) {
  const char *path = temporary_file(
      ".mtx", "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 3 4\n");
  spry_mat *A;
  OK(spry_mat_read_on(ctx, NULL, path, SPRY_NATURAL_TYPE, SPRY_DEFAULT_FORMAT, &A));
  variant.type = SPRY_C64;
  CHECK(spry_mat_type(own_mat(A)) == SPRY_C64);
  expect_whole(A, 0, dense_entries(2, NUMBERS(0, 3 - 4 * I, 3 + 4 * I, 0)));
}

TEST(the_first_rank_gets_the_note_on_a_file_or_its_tiles) {
  const char *path = temporary_file(
      ".mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 3\n1 2 3\n");
  char tiled[1100];
  snprintf(tiled, sizeof tiled, "gen:tile:3:%s", path);
  for (const char *const *source = (const char *[]){path, tiled, NULL}; *source; source++) {
    spry_mat *A;
    spry_file_info info;
    OK(spry_mat_read_info_on(ctx, NULL, *source, SPRY_F64, SPRY_CSR, &A, &info));
    own_mat(A);
    CHECK(rank > 0 || strstr(info.note, "both triangles"));
  }
}

/* The first rank has `rows` rows, and the last has the rest. */
static int64_t peak_for(int64_t rows, const char *source, int64_t size) {
  spry_partition *p;
  use_options("");
  OK(spry_partition_from_count(ctx, rank == 0 ? rows : is_last_rank() ? size - rows : 0, &p));
  read_mat_on(own_partition(p), source);
  return counters().host.peak_bytes;
}

TEST(a_rank_that_generates_holds_nothing_of_global_size) {
  need_ranks(2);
  static const struct {
    const char *source;
    int64_t size;
  } pairs[][2] = {{{"gen:chain:200", 200}, {"gen:chain:50000", 50000}},
                  {{"gen:poisson2d:20", 400}, {"gen:poisson2d:200", 40000}},
                  {{"gen:tile:20:gen:chain:9", 180}, {"gen:tile:5000:gen:chain:9", 45000}}};
  for (int k = 0; k < 3; k++) {
    const int64_t small = peak_for(10, pairs[k][0].source, pairs[k][0].size),
                  large = peak_for(10, pairs[k][1].source, pairs[k][1].size);
    CHECK_THAT(is_last_rank() || large <= small + 256, "%ld bytes for %s, and %ld for %s",
               (long)small, pairs[k][0].source, (long)large, pairs[k][1].source);
  }
  /* Its rows are so uneven that only the ranks with none can be compared. */
  const int64_t small = peak_for(0, "gen:rmat:5", 32), large = peak_for(0, "gen:rmat:12", 4096);
  CHECK_THAT(is_last_rank() || large <= small + 256, "%ld and %ld", (long)small, (long)large);
}

TEST(bad_sources_fail_on_all_ranks) {
  spry_partition *p = partition(ROWS);
  spry_mat *A, *small = rank == 0 ? MAT(1, 1) : NULL;
  const char *broken = temporary_file(".mtx", "%%MatrixMarket matrix coordinate real general\nx\n");
  ALL_FAIL(SPRY_ERR_FILE, "absent",
           spry_mat_read_on(ctx, NULL, "/absent.mtx", SPRY_F64, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_FILE, "absent",
           spry_mat_read_on(ctx, NULL, "gen:tile:2:/absent.mtx", SPRY_F64, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_PARSE, "2", spry_mat_read_on(ctx, NULL, broken, SPRY_F64, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "star9",
           spry_mat_read_on(ctx, NULL, "gen:star9:3", SPRY_F64, SPRY_CSR, &A));
  if (ranks > 1)
    ALL_FAIL(SPRY_ERR_ARGUMENT, "differ in the generator",
             spry_mat_read_on(ctx, NULL, rank == 0 ? "gen:star7:3" : "gen:box27:3", SPRY_F64,
                              SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "27",
           spry_mat_read_on(ctx, p, "gen:star7:3", SPRY_F64, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "i32",
           spry_mat_read_on(ctx, NULL, "gen:star7:1", SPRY_I32, SPRY_CSR, &A));
  for (const char *const *huge =
           (const char *[]){"gen:star7:1500", "gen:block3:2000000000", "gen:rmat:99", NULL};
       *huge; huge++)
    ALL_FAIL(SPRY_ERR_LIMIT, "limit", spry_mat_read_on(ctx, NULL, *huge, SPRY_F64, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "26", spry_mat_distribute(0, small, p, NULL, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL", spry_mat_distribute(0, NULL, p, NULL, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "root", spry_mat_distribute(-1, small, p, NULL, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "root", spry_mat_collect(ranks, empty_mat_on(p, NULL), &A));
}
