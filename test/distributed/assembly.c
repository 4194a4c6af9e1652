/* Entries that any rank gives, for any row. */
#include "rank_fixture.h"

enum { ROWS = 13, COLS = 11, EACH = 40 };

/* EACH entries for every rank, one rank after another, with many repeats. */
static entries draw_entries(void) {
  entries all = no_entries(ROWS, COLS, (int64_t)ranks * EACH);
  while (all.count < all.capacity) {
    const int64_t i = random_below(ROWS), j = random_below(COLS);
    add_entry(&all, i, j, random_value());
  }
  return all;
}

static entries own_share(entries all) {
  const int first = rank * EACH;
  return (entries){ROWS, COLS, EACH, EACH, all.row + first, all.col + first, all.value + first};
}

typedef struct {
  number value[ROWS][COLS];
  bool is_stored[ROWS][COLS];
} shadow;

/* A row's owner counts first, and then the ranks in their order. */
static entries merge_into(shadow *S, spry_partition *rows, entries all, spry_repeats repeats) {
  int32_t *owners = scratch(all.count, sizeof *owners);
  OK(spry_partition_owners(rows, all.count, SPRY_I64, 0, all.row, owners));
  for (int by_owner = 1; by_owner >= 0; by_owner--)
    for (int64_t k = 0; k < all.count; k++) {
      if ((owners[k] == k / EACH) != by_owner) continue;
      number *value = &S->value[all.row[k]][all.col[k]];
      *value = all.value[k] + (repeats == SPRY_REPEATS_ADD ? *value : 0);
      S->is_stored[all.row[k]][all.col[k]] = true;
    }
  entries merged = no_entries(ROWS, COLS, (int64_t)ROWS * COLS);
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLS; j++)
      if (S->is_stored[i][j]) add_entry(&merged, i, j, S->value[i][j]);
  return merged;
}

TEST(entries_from_any_rank_merge_with_those_assembled_before) {
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 5);
    variant.format = (spry_format)(SPRY_DENSE - layout);
    spry_partition *rows = partition(ROWS);
    spry_mat *A = empty_mat_on(rows, partition(COLS));
    shadow S = {0};
    expect_product(SPRY_OP_N, 1, A, no_entries(ROWS, COLS, 0), 0);
    for (int round = 0; round < 2; round++) {
      const spry_repeats repeats = (layout + round) % 2;
      const entries all = draw_entries();
      insert_entries(A, own_share(all));
      CHECK(spry_mat_pending(A) == EACH);
      OK(spry_mat_assemble(A, repeats));
      CHECK(spry_mat_pending(A) == 0 && spry_mat_format(A) == variant.format);
      const entries wanted = merge_into(&S, rows, all, repeats);
      expect_whole(A, rounding(), wanted);
      expect_product((spry_op)round, 1, A, wanted, 0);
    }
  }
}

TEST(a_rank_can_read_the_entries_that_reached_it) {
  FOR_EACH_LAYOUT {
    spry_partition *rows = partition(ROWS);
    spry_mat *A = empty_mat_on(rows, partition(COLS));
    shadow S = {0};
    const entries all = draw_entries();
    insert_entries(A, own_share(all));
    OK(spry_mat_assemble(A, SPRY_REPEATS_OVERWRITE));
    const int64_t total = merge_into(&S, rows, all, SPRY_REPEATS_OVERWRITE).count;
    int64_t i[ROWS * COLS], j[ROWS * COLS], count;
    double values[ROWS * COLS];
    OK(spry_mat_entries(A, 0, spry_mat_rows(A), spry_mat_nnz(A), SPRY_I64, 0, i, j, values,
                        &count));
    CHECK(sum_over_ranks(count) == total);
    for (int64_t k = 0; k < count; k++)
      CHECK(spry_partition_place(rows, i[k]) >= 0 && values[k] == S.value[i[k]][j[k]]);
    FAILS(SPRY_ERR_ARGUMENT, "need type i64",
          spry_mat_entries(A, 0, spry_mat_rows(A), 0, SPRY_I32, 0, NULL, NULL, NULL, &count));
  }
}

TEST(indices_may_be_32_bit_and_count_from_one) {
  spry_mat *A = empty_mat_on(partition(3), NULL);
  if (rank == 0)
    OK(spry_mat_insert(A, 2, SPRY_I32, 1, (int32_t[]){3, 1}, (int32_t[]){1, 3}, (double[]){5, 7}));
  OK(spry_mat_assemble(A, SPRY_REPEATS_REFUSE));
  expect_whole(A, 0, dense_entries(3, NUMBERS(0, 0, 7, 0, 0, 0, 5, 0, 0)));
}

TEST(a_refused_repeat_is_named_by_its_global_place_and_still_waits) {
  layout = SHUFFLED_LISTS;
  const entries list = second_difference(ROWS);
  spry_mat *A = mat_on(partition(ROWS), NULL, list);
  for (int j = 10; j <= 12; j++) {
    if (rank == 0) OK(spry_mat_insert(A, 1, SPRY_I32, 0, &(int){11}, &j, &(double){1}));
    ALL_FAIL(SPRY_ERR_ARGUMENT, "11", spry_mat_assemble(A, SPRY_REPEATS_REFUSE));
    CHECK(spry_mat_pending(A) == (rank == 0));
    OK(spry_mat_discard(A));
  }
  expect_whole(A, 0, list);
}

TEST(a_bad_index_on_one_rank_fails_the_assembly_on_all) {
  FOR_EACH_LAYOUT {
    const entries list = second_difference(ROWS);
    spry_mat *A = mat_on(partition(ROWS), NULL, list);
    const int64_t indices[] = {2, layout % 3 ? 4000000000 : ROWS};
    spry_status status = SPRY_OK;
    if (is_last_rank())
      status = spry_mat_insert(A, 1, SPRY_I64, 0, &indices[layout % 2], &indices[1 - layout % 2],
                               &(double){1});
    OK(spry_context_agree(ctx, status));
    ALL_FAIL(SPRY_ERR_ARGUMENT, layout % 3 ? "4000000000" : "13",
             spry_mat_assemble(A, SPRY_REPEATS_ADD));
    OK(spry_mat_discard(A));
    expect_product(SPRY_OP_N, 1, A, list, 0);
  }
}

TEST(entries_that_wait_on_one_rank_stop_the_matrix_on_all) {
  spry_partition *p = partition(ROWS);
  spry_mat *A = mat_on(p, NULL, second_difference(ROWS)), *whole;
  spry_vec *x = constant_on(p, 1), *y = constant_on(p, 0);
  spry_solver *solver;
  double norm;
  if (is_last_rank()) OK(spry_mat_insert(A, 1, SPRY_I32, 0, &(int){0}, &(int){0}, &(double){1}));
  ALL_FAIL(SPRY_ERR_ACCESS, "assemble", spry_spmv(SPRY_OP_N, 1, A, x, 0, y));
  ALL_FAIL(SPRY_ERR_ACCESS, "assemble", spry_mat_norm(A, SPRY_NORM_ONE, &norm));
  ALL_FAIL(SPRY_ERR_ACCESS, "assemble", spry_mat_collect(0, A, &whole));
  ALL_FAIL(SPRY_ERR_ACCESS, "assemble", spry_solver_create(A, NULL, &solver));
}

static const void *elements_of(spry_vec *holder, spry_side side) {
  const void *elements;
  OK(spry_vec_view(holder, side, &elements));
  OK(spry_vec_release(holder));
  return elements;
}

static const void *on_side(spry_side side, entries list) {
  return elements_of(vec(list.count, list.value), side);
}

static const void *indices_in(const spry_entry_arrays *form, int64_t count, const int64_t *list) {
  int64_t *based = scratch(count, sizeof *based);
  for (int64_t k = 0; k < count; k++) based[k] = list[k] + form->base;
  return elements_of(index_vector(form->index_type, count, based), form->side);
}

TEST(arrays_on_either_side_may_have_any_rank_s_rows) {
  keep_ranks_apart();
  FOR_EACH_LAYOUT
    for (int is_pattern = 0; is_pattern < 2; is_pattern++) {
      variant.type = (spry_type)(SPRY_F32 + layout % 5);
      variant.format = (spry_format)layout;
      spry_partition *rows = partition(ROWS);
      const entries all = draw_entries(), own = own_share(all);
      spry_entry_arrays given = {
          EACH,     (layout + rank) % 2, layout / 2 % 2 ? SPRY_I64 : SPRY_I32,
          rank % 2, layout % 2,          .is_pattern = is_pattern};
      given.row_indices = indices_in(&given, EACH, own.row);
      given.col_indices = indices_in(&given, EACH, own.col);
      if (!is_pattern) given.values = on_side(given.side, own);
      spry_mat *A;
      OK(spry_mat_from_arrays_on(rows, partition(COLS), variant.type, variant.format, &given, &A));
      own_mat(A);
      CHECK(backend_is("host") || spry_mat_bytes(A, SPRY_ON_HOST) == 0);
      if (is_pattern) OK(spry_mat_set_values(A, given.side, on_side(given.side, own)));
      const entries wanted = merge_into(&(shadow){0}, rows, all, given.repeats);
      expect_product((spry_op)is_pattern, 1, A, wanted, 0);
      expect_whole(A, rounding(), wanted);
    }
}

/* The rank's rows of tridiag(-1, 2, -1), in CSR on the device with descending columns. */
static spry_entry_arrays own_differences(const spry_partition *p) {
  const int64_t rows = spry_partition_count(p), size = spry_partition_size(p);
  int64_t *offsets = scratch(rows + 1, sizeof *offsets);
  entries own = no_entries(size, size, 3 * rows);
  for (int64_t place = 0; place < rows; offsets[++place] = own.count)
    for (int64_t i = spry_partition_index(p, place), j = i + 1; j >= i - 1; j--)
      if (j >= 0 && j < size) add_entry(&own, i, j, i == j ? 2 : -1);
  spry_entry_arrays given = {own.count, SPRY_ON_DEVICE, SPRY_I32, 1,
                             .values = on_side(SPRY_ON_DEVICE, own)};
  given.row_offsets = indices_in(&given, rows + 1, offsets);
  given.col_indices = indices_in(&given, own.count, own.col);
  return given;
}

TEST(of_csr_arrays_only_the_entries_in_other_ranks_columns_leave_the_device) {
  enum { SIZE = 400 };
  FOR_EACH_LAYOUT {
    spry_partition *p = partition(SIZE);
    const spry_entry_arrays given = own_differences(p);
    const int64_t before = counters().download_bytes;
    spry_mat *A;
    OK(spry_mat_from_arrays_on(p, NULL, SPRY_F64, SPRY_CSR, &given, &A));
    CHECK(layout > ALL_ON_FIRST || counters().download_bytes - before <= INT64_C(2) * 24);
    expect_products(own_mat(A), second_difference(SIZE));
  }
}

/* The rank's rows of the list, in its order. */
static spry_entry_arrays own_rows_on_host(const spry_partition *p, entries all, entries *own) {
  const int64_t rows = spry_partition_count(p);
  int64_t *offsets = scratch(rows + 1, sizeof *offsets);
  *own = no_entries(all.rows, all.cols, all.count);
  for (int64_t place = 0; place < rows; offsets[++place] = own->count)
    for (int64_t k = 0; k < all.count; k++)
      if (all.row[k] == spry_partition_index(p, place))
        add_entry(own, all.row[k], all.col[k], all.value[k]);
  spry_entry_arrays given = {own->count, SPRY_ON_HOST, layout % 2 ? SPRY_I64 : SPRY_I32,
                             .base = rank % 2};
  given.row_offsets = indices_in(&given, rows + 1, offsets);
  given.col_indices = indices_in(&given, own->count, own->col);
  return given;
}

TEST(csr_arrays_on_the_host_may_be_unsorted_and_have_repeats) {
  enum { SIZE = 1500, WIDTH = 3000, COUNT = 8 * SIZE };
  use_options("consolidate=1");
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 4);
    entries all = no_entries(SIZE, WIDTH, COUNT), own;
    while (all.count < COUNT) {
      const int64_t i = random_below(SIZE), j = random_below(WIDTH);
      for (int repeat = 0; repeat < 2; repeat++) add_entry(&all, i, j, random_value());
    }
    spry_partition *rows = partition(SIZE), *cols = partition(WIDTH);
    spry_entry_arrays given = own_rows_on_host(rows, all, &own);
    given.is_pattern = layout / 2 % 2;
    if (!given.is_pattern) given.values = on_side(SPRY_ON_HOST, own);
    spry_mat *A;
    OK(spry_mat_from_arrays_on(rows, cols, variant.type, SPRY_CSR, &given, &A));
    own_mat(A);
    CHECK(ranks == 1 || sum_over_ranks(!backend_is("host")) < 2 ||
          spry_mat_bytes(A, SPRY_ON_DEVICE) == 0);
    if (given.is_pattern) OK(spry_mat_set_values(A, SPRY_ON_HOST, on_side(SPRY_ON_HOST, own)));
    expect_products(A, all);
    ALL_FAIL(SPRY_ERR_ARGUMENT, "column index",
             spry_mat_from_arrays_on(rows, rows, variant.type, SPRY_CSR, &given, &A));
  }
}

/* The rank's rows have every `step`-th index, and each entry's value tells its row and column. */
static void expect_ghosts_apart(int64_t step) {
  enum { OWN = 1000, COUNT = 4 * OWN };
  int64_t own[OWN], i[COUNT], j[COUNT], count, ghosts = 0;
  double values[COUNT];
  bool *is_ghost = scratch((int64_t)ranks * OWN, sizeof *is_ghost);
  for (int64_t k = 0; k < OWN; k++) own[k] = (k * ranks + rank) * step;
  for (int k = 0; k < COUNT; k++) {
    const int64_t column = random_below((int64_t)ranks * OWN);
    i[k] = own[random_below(OWN)], j[k] = column * step, values[k] = (double)(i[k] - 2 * j[k]);
    ghosts += column % ranks != rank && !is_ghost[column];
    is_ghost[column] = column % ranks != rank;
  }
  const spry_entry_arrays given = {
      COUNT, SPRY_ON_HOST,     SPRY_I64,        0, SPRY_REPEATS_OVERWRITE,
      i,     .col_indices = j, .values = values};
  spry_partition *p;
  spry_mat *A;
  spry_halo_info halo;
  OK(spry_partition_from_list(ctx, OWN, SPRY_I64, 0, own, &p));
  OK(spry_mat_from_arrays_on(own_partition(p), NULL, SPRY_F64, SPRY_CSR, &given, &A));
  OK(spry_halo_describe(spry_mat_halo(own_mat(A)), &halo));
  CHECK(halo.ghosts == ghosts);
  for (int64_t g = 0; g < ghosts; g++)
    CHECK(is_ghost[halo.indices[g] / step] && (g == 0 || halo.indices[g - 1] < halo.indices[g]));
  OK(spry_mat_entries(A, 0, OWN, COUNT, SPRY_I64, 0, i, j, values, &count));
  CHECK(count > COUNT - 50);
  for (int64_t k = 0; k < count; k++) CHECK(values[k] == (double)(i[k] - 2 * j[k]));
}

TEST(ghosts_ascend_whether_they_lie_close_together_or_far_apart) {
  const int64_t steps[] = {1, 7, 1000, INT64_C(1) << 33};
  for (int k = 0; k < 4; k++) expect_ghosts_apart(steps[k]);
}

TEST(bad_arrays_on_one_rank_fail_on_all) {
  FOR_EACH_LAYOUT {
    spry_partition *p = partition(ROWS);
    const bool bad = is_last_rank();
    spry_entry_arrays given = {1, SPRY_ON_DEVICE, SPRY_I64, .is_pattern = true};
    const void *good = indices_in(&given, 1, &(int64_t){0});
    const void *outside = indices_in(&given, 1, &(int64_t){bad ? 4294967296 : 0});
    spry_mat *A;
    for (int j = 0; j < 2; j++) {
      given.row_indices = j ? good : outside, given.col_indices = j ? outside : good;
      ALL_FAIL(SPRY_ERR_ARGUMENT, j ? "column index 4294967296" : "row index 4294967296",
               spry_mat_from_arrays_on(p, NULL, SPRY_F64, SPRY_CSR, &given, &A));
    }
    given = own_differences(p);
    given.base = !bad;
    ALL_FAIL(SPRY_ERR_ARGUMENT, "first row offset",
             spry_mat_from_arrays_on(p, NULL, SPRY_F64, SPRY_CSR, &given, &A));
    given = (spry_entry_arrays){.index_type = SPRY_I32, .is_pattern = bad};
    if (ranks > 1)
      ALL_FAIL(SPRY_ERR_ARGUMENT, "is_pattern",
               spry_mat_from_arrays_on(p, NULL, SPRY_F64, SPRY_CSR, &given, &A));
  }
}

TEST(a_fixed_pattern_takes_new_values_from_either_side) {
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 5);
    variant.format = (spry_format)layout;
    const spry_repeats repeats = layout % 2;
    spry_partition *rows = partition(ROWS);
    entries all = draw_entries();
    spry_mat *A;
    OK(spry_mat_from_pattern_on(rows, partition(COLS), variant.type, variant.format, EACH, SPRY_I64,
                                0, own_share(all).row, own_share(all).col, repeats, &A));
    own_mat(A);
    for (int round = 0; round < 3; round++) {
      const spry_side side = (round + rank) % 2;
      all.value = random_values(all.count);
      const void *values = on_side(side, own_share(all));
      OK(spry_mat_set_values(A, side, values));
      const spry_counters before = counters();
      OK(spry_mat_set_values(A, side, values));
      CHECK(counters().host.allocations == before.host.allocations &&
            counters().device.allocations == before.device.allocations);
      const entries wanted = merge_into(&(shadow){0}, rows, all, repeats);
      expect_product((spry_op)round, 1, A, wanted, 0);
      if (round == 1) OK(spry_mat_reformat(A, SPRY_SELL));
    }
    ALL_FAIL(
        SPRY_ERR_ARGUMENT, "NULL",
        spry_mat_set_values(A, SPRY_ON_HOST, is_last_rank() ? NULL : typed_array(EACH, all.value)));
  }
}

TEST(bad_constructions_fail_on_all_ranks) {
  spry_partition *p = partition(ROWS);
  const bool bad = is_last_rank();
  const int32_t own[] = {rank, rank}, outside[] = {bad ? ROWS : 0};
  spry_mat *A;
  ALL_FAIL(SPRY_ERR_ARGUMENT, "type",
           spry_mat_create_on(p, NULL, bad ? 99 : SPRY_F64, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "format", spry_mat_create_on(p, NULL, SPRY_F64, bad ? 99 : 0, &A));
  if (ranks > 1)
    ALL_FAIL(SPRY_ERR_ARGUMENT, "differ",
             spry_mat_create_on(p, NULL, bad ? SPRY_F32 : SPRY_F64, SPRY_CSR, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "13",
           spry_mat_from_pattern_on(p, NULL, SPRY_F64, SPRY_CSR, 1, SPRY_I32, 0, own, outside,
                                    SPRY_REPEATS_ADD, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "is given 2 times",
           spry_mat_from_pattern_on(p, NULL, SPRY_F64, SPRY_CSR, 1 + bad, SPRY_I32, 0, own, own,
                                    SPRY_REPEATS_REFUSE, &A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "pattern",
           spry_mat_set_values(empty_mat_on(p, NULL), SPRY_ON_HOST, &(double){1}));
}
