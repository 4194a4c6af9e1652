/* The near null space of a distributed matrix. */
#include "matrix/matrix.h"

#include "rank_fixture.h"

enum { SIZE = 3, NODES = SIZE * SIZE * SIZE, ROWS = 3 * NODES };
static const char *const elasticity = "gen:elasticity3d:3";

/* The rank's nodes of the current layout, with their unknowns in order. */
static spry_partition *whole_nodes(void) {
  spry_partition *nodes = partition(NODES), *p;
  const int64_t count = 3 * spry_partition_count(nodes);
  int64_t *rows = scratch(count, sizeof *rows);
  for (int64_t k = 0; k < count; k++) rows[k] = 3 * spry_partition_index(nodes, k / 3) + k % 3;
  OK(spry_partition_from_list(ctx, count, SPRY_I64, 0, rows, &p));
  return own_partition(p);
}

static void expect_serial_modes(const spry_mat *A) {
  const number *all = contents(read_mat(elasticity)->modes.vectors);
  const int64_t count = 6 * spry_mat_rows(A);
  number *wanted = scratch(count, sizeof *wanted);
  for (int64_t k = 0; k < count; k++)
    wanted[k] = all[6 * spry_partition_index(A->partitions[0], k / 6) + k % 6];
  for (int j = 0; j < 2; j++) {
    const spry_modes *modes = &(j == 0 ? A : spry_diagonal_block(A))->modes;
    CHECK(modes->vectors && modes->count == 6 && modes->block_size == 3);
    EXPECT_NEAR(modes->vectors, 0, count, wanted);
  }
}

TEST(generated_modes_are_the_serial_ones_on_whole_nodes) {
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 4);
    expect_serial_modes(read_mat_on(whole_nodes(), elasticity));
  }
  use_own_options("weight=%d", rank + 1);
  expect_serial_modes(read_mat_on(NULL, elasticity));
}

TEST(generated_modes_are_left_off_split_nodes) {
  spry_partition *p;
  layout = SHUFFLED_LISTS;
  CHECK(!read_mat_on(partition(ROWS), elasticity)->modes.vectors);
  need_ranks(2);
  OK(spry_partition_from_count(ctx, rank == 0 ? 4 : is_last_rank() ? ROWS - 4 : 0, &p));
  CHECK(!read_mat_on(own_partition(p), elasticity)->modes.vectors);
}

TEST(modes_outlast_assembly_and_go_with_a_clone) {
  layout = GROWING_BLOCKS;
  spry_mat *A = read_mat_on(whole_nodes(), elasticity), *B, *own = spry_diagonal_block(A);
  insert_entries(A, dealt_entries(random_entries(ROWS, ROWS, 2)));
  OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  OK(spry_mat_reformat(A, SPRY_ELL));
  OK(spry_mat_place(A, SPRY_HOST_ONLY));
  expect_serial_modes(A);
  OK(spry_mat_clone(A, &B));

  const uint64_t before[] = {A->pattern_version, A->values.version, own->pattern_version,
                             own->values.version};
  OK(spry_mat_set_modes(A, 1, NULL));
  CHECK(!A->modes.vectors && !own->modes.vectors);
  CHECK(A->pattern_version > before[0] && A->values.version > before[1] &&
        own->pattern_version > before[2] && own->values.version > before[3]);
  expect_serial_modes(own_mat(B));
}

TEST(modes_sit_on_an_operator_of_local_rows) {
  layout = GROWING_BLOCKS;
  spry_partition *p = whole_nodes();
  const int64_t rows = spry_partition_count(p);
  spry_halo *halo;
  spry_mat *A;
  OK(spry_halo_create(p, 0, SPRY_I32, 0, NULL, &halo));
  OK(spry_mat_from_local(mat(no_entries(rows, rows, 0)), halo, &A));
  spry_halo_destroy(halo);
  const spry_block given = {read_mat_on(p, elasticity)->modes.vectors, .rows = rows, .cols = 6,
                            .order = SPRY_ROW_MAJOR};
  OK(spry_mat_set_modes(own_mat(A), 3, &given));
  expect_serial_modes(A);
}

TEST(bad_modes_on_one_rank_change_nothing_on_any) {
  spry_mat *A = read_mat_on(NULL, elasticity);
  const int64_t rows = spry_mat_rows(A);
  const bool last = is_last_rank();
  double *values = scratch(2 * rows, sizeof *values);
  const spry_block one = {.array = values, .rows = rows, .cols = 1},
                   two = {.array = values, .rows = rows, .cols = 2};
  const spry_status bad = SPRY_ERR_ARGUMENT;
  if (ranks > 1) {
    ALL_FAIL(bad, "number of modes", spry_mat_set_modes(A, 1, last ? &one : &two));
    ALL_FAIL(bad, "number of modes", spry_mat_set_modes(A, 1, last ? NULL : &two));
    ALL_FAIL(bad, "block size", spry_mat_set_modes(A, last ? 3 : 1, &two));
  }
  ALL_FAIL(bad, "nodes of 3", spry_mat_set_coordinates(A, rows / 3 + last, 3, values));
  if (last) values[0] = NAN;
  ALL_FAIL(bad, "not finite", spry_mat_set_modes(A, 1, &two));
  ALL_FAIL(bad, "not finite", spry_mat_set_coordinates(A, rows / 3, 3, values));
  expect_serial_modes(A);
}
