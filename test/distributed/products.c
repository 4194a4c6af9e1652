/* Distributed SpMV and SpMM, against the whole matrix's. */
#include "context/context.h"

#include "rank_fixture.h"
#include "support/block_fixture.h"

#include <time.h>

enum { ROWS = 37, COLS = 29 };

TEST(products_agree_with_the_serial_ones_on_every_partition) {
  variant.type = SPRY_C64;
  FOR_EACH_LAYOUT {
    entries list = random_entries(ROWS, ROWS, 10);
    spry_partition *rows = partition(ROWS);
    expect_products(mat_on(rows, NULL, list), list);
    layout = (layout + 2) % (BY_METIS + 1);
    expect_products(mat_on(rows, partition(ROWS), list), list);
    list = random_entries(ROWS, COLS, 10);
    expect_products(mat_on(rows, partition(COLS), list), list);
  }
}

TEST(products_take_every_type_and_state) {
  layout = RANDOM_OWNERS;
  spry_partition *rows = partition(COLS), *cols = partition(ROWS);
  FOR_EACH_VARIANT (TYPES | STATES) {
    const entries list = random_entries(COLS, ROWS, 10);
    expect_products(mat_on(rows, cols, list), list);
  }
}

TEST(products_take_every_format) {
  spry_partition *p = partition(ROWS);
  const entries list = random_entries(ROWS, ROWS, 10);
  FOR_EACH_VARIANT (FORMATS) {
    spry_mat *A = mat_on(p, NULL, list);
    CHECK(spry_mat_format(A) == variant.format);
    expect_product(SPRY_OP_N, 2, A, list, 1);
    const spry_format next = (variant.format + 1) % format_count();
    OK(spry_mat_reformat(A, next));
    CHECK(spry_mat_format(A) == next);
    expect_product(SPRY_OP_T, 2, A, list, 1);
  }
}

TEST(an_operand_whose_factor_is_zero_is_not_read) {
  layout = GROWING_BLOCKS;
  const entries list = random_entries(ROWS, COLS, 10);
  spry_mat *A = mat_on(partition(ROWS), partition(COLS), list);
  for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++)
    for (int factors = 0; factors < 3; factors++)
      expect_product(op, 3 * (factors & 1), A, list, factors & 2);
}

static void expect_block_product(spry_op op, spry_mat *A, entries list, int64_t width, int turn) {
  spry_partition *of_y = spry_mat_partition(op, A),
                 *of_x = spry_mat_partition(op == SPRY_OP_N ? SPRY_OP_T : SPRY_OP_N, A);
  list = entries_after(op, list);
  const number alpha = random_factor(), beta = turn % 3 ? random_factor() : 0;
  const number *x = random_values(list.cols * width), *y = random_values(list.rows * width);
  number *wanted = scratch(list.rows * width, sizeof *wanted);
  for (int64_t j = 0; j < width; j++) {
    const number *column = reference_product(list, x + j * list.cols);
    for (int64_t i = 0; i < list.rows; i++)
      wanted[i + j * list.rows] = alpha * column[i] + beta * y[i + j * list.rows];
  }
  /* Each rank lays out its blocks in a way of its own. */
  const test_block *X =
      lay_out(x_layout(turn + rank), spry_partition_count(of_x), width, own_rows(of_x, width, x));
  const test_block *Y = lay_out(y_layout(turn + rank), spry_partition_count(of_y), width,
                                beta == 0 ? NULL : own_rows(of_y, width, y));
  OK(spry_spmm_complex(op, &(spry_c64){(spry_c64)alpha}, A, &X->block, &(spry_c64){(spry_c64)beta},
                       &Y->block));
  EXPECT_BLOCK_NEAR(Y, rounding(), own_rows(of_y, width, wanted));
}

TEST(spmm_takes_every_layout) {
  int turn = 0;
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 5);
    const entries list = random_entries(ROWS, COLS, 10);
    spry_mat *A = mat_on(partition(ROWS), partition(COLS), list);
    for (const int64_t *width = (int64_t[]){1, 3, 11, 2, 0, -1}; *width >= 0; width++, turn++)
      expect_block_product((spry_op)(turn / 2 % 3), A, list, *width, turn);
  }
}

TEST(products_take_host_arrays_and_host_only_operands) {
  layout = SHUFFLED_LISTS;
  spry_partition *p = partition(ROWS);
  const entries list = random_entries(ROWS, ROWS, 40);
  const number *values = random_values(ROWS);
  const int64_t count = spry_partition_count(p);
  spry_mat *A = mat_on(p, NULL, list);
  for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++) {
    const number *wanted = reference_product(entries_after(op, list), values);
    double *array = scratch(count, sizeof *array);
    OK(spry_spmv_arrays(op, 1, A, typed_array(count, own_rows(p, 1, values)), 0, array));
    for (int64_t i = 0; i < count; i++)
      CHECK(cabsl(array[i] - wanted[spry_partition_index(p, i)]) < rounding());

    for (int turn = rank; turn < rank + 3; turn++) {
      spry_vec *x = vec_on(p, values), *y = constant_on(p, junk());
      if (turn % 3 > 0) OK(spry_vec_place(turn % 3 == 1 ? x : y, SPRY_HOST_ONLY));
      OK(spry_spmv(op, 1, A, x, 0, y));
      EXPECT_PART(y, rounding(), wanted);
    }
  }
  OK(spry_mat_place(A, SPRY_HOST_ONLY));
  const int64_t uploads = counters().uploads;
  expect_products(A, list);
  CHECK(counters().uploads == uploads && spry_mat_bytes(A, SPRY_ON_HOST) > 0);
}

TEST(ranks_may_have_no_rows_or_no_columns) {
  layout = GROWING_BLOCKS;
  spry_partition *two = partition(2), *none = partition(0);
  layout = ALL_ON_FIRST;
  expect_products(mat_on(two, NULL, second_difference(2)), second_difference(2));
  expect_products(mat_on(two, partition(2), second_difference(2)), second_difference(2));
  expect_products(mat_on(two, none, no_entries(2, 0, 0)), no_entries(2, 0, 0));
  expect_products(mat_on(none, NULL, no_entries(0, 0, 0)), no_entries(0, 0, 0));
}

TEST(a_halo_may_go_one_way_or_be_empty) {
  spry_partition *p = partition(ROWS);
  entries bidiagonal = no_entries(ROWS, ROWS, INT64_C(2) * ROWS),
          diagonal = no_entries(ROWS, ROWS, ROWS);
  for (int i = 0; i < ROWS; i++) {
    if (i > 0) add_entry(&bidiagonal, i, i - 1, random_factor());
    add_entry(&bidiagonal, i, i, random_factor());
    add_entry(&diagonal, i, i, random_factor());
  }
  spry_mat *L = mat_on(p, NULL, bidiagonal), *D = mat_on(p, NULL, diagonal);
  expect_products(L, bidiagonal);
  expect_products(D, diagonal);
  spry_halo_info info;
  OK(spry_halo_describe(spry_mat_halo(L), &info));
  CHECK(info.ghosts == (rank > 0) && info.served == !is_last_rank());
  OK(spry_halo_describe(spry_mat_halo(D), &info));
  CHECK(info.ghosts == 0 && info.served == 0 && info.neighbours == 0);
}

TEST(a_warm_spmv_moves_only_its_halo_and_allocates_nothing) {
  variant.state = SPRY_DEV;
  FOR_EACH_LAYOUT {
    spry_partition *p = partition(100);
    spry_mat *A = mat_on(p, NULL, second_difference(100));
    spry_vec *x = constant_on(p, 1), *y = constant_on(p, junk());
    spry_halo_info halo;
    OK(spry_halo_describe(spry_mat_halo(A), &halo));
    if (ctx->options.halo != SPRY_AUTO && ranks > 1 && !backend_is("host"))
      CHECK((halo.is_direct != 0) == (ctx->options.halo == SPRY_HALO_DEVICE));
    const int64_t each = halo.is_direct || backend_is("host") ? 0 : sizeof(double);

    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++) {
      OK(spry_spmv(op, 1, A, x, 0, y));
      const spry_counters before = counters();
      OK(spry_spmv(op, 1, A, x, 0, y));
      const spry_counters after = counters();
      CHECK(after.upload_bytes - before.upload_bytes == each * (op ? halo.served : halo.ghosts));
      CHECK(after.download_bytes - before.download_bytes ==
            each * (op ? halo.ghosts : halo.served));
      CHECK(after.host.allocations == before.host.allocations &&
            after.device.allocations == before.device.allocations &&
            after.plans_built == before.plans_built);
    }
    EXPECT_PART(y, 0, ((number[100]){1, [99] = 1}));
  }
}

TEST(an_spmv_sees_the_work_issued_before_it) {
  enum { N = 3000, ROUNDS = 6 };
  spry_partition *p = partition(N);
  spry_mat *A = mat_on(p, NULL, tridiagonal(N, 1, 0, 1));
  spry_vec *x = constant_on(p, 1), *y = constant_on(p, 0), *ballast;
  /* A GPU is still busy with this when the host has issued the SpMV. */
  OK(spry_vec_create(ctx, SPRY_F64, backend_is("cuda") ? 1 << 25 : 1, &ballast));
  own_vec(ballast);
  number *wanted = contents(constant(N, 1));
  for (int round = 0; round < ROUNDS; round++) {
    if (round % ranks == rank) nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
    for (int k = 0; k < 8; k++) OK(spry_vec_scale(-1, ballast));
    OK(spry_vec_axpby(1, y, 2, x));
    OK(spry_spmv((spry_op)(round % 2), 1, A, x, 0, y));
  }
  for (int round = 0; round < ROUNDS; round++) {
    const number *previous = reference_product(tridiagonal(N, 1, 0, 1), wanted);
    for (int i = 0; i < N; i++) wanted[i] = 2 * wanted[i] + (round > 0 ? previous[i] : 0);
  }
  EXPECT_PART(y, 0, reference_product(tridiagonal(N, 1, 0, 1), wanted));
}

TEST(large_halos_arrive_whole) {
  enum { N = 40000 };
  layout = RANDOM_OWNERS;
  const entries list = tridiagonal(N, 0.5, 1, -0.25);
  spry_mat *A = mat_on(partition(N), NULL, list);
  expect_products(A, list);

  /* Messages of this size wait for their receiver, even one that has failed. */
  spry_vec *x = constant_on(spry_mat_partition(SPRY_OP_N, A), 1), *y;
  OK(spry_vec_clone(x, &y));
  own_vec(y);
  ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL", spry_spmv(SPRY_OP_N, 1, A, is_last_rank() ? NULL : x, 0, y));
  expect_product(SPRY_OP_N, 1, A, list, 0);
}

TEST(bad_operands_on_one_rank_fail_the_product_on_all) {
  spry_partition *p = partition(ROWS);
  const entries list = random_entries(ROWS, ROWS, 10);
  spry_mat *A = mat_on(p, NULL, list);
  spry_vec *x = constant_on(p, 1), *y = constant_on(p, 1), *wrong = constant(99, 1);
  const bool bad = is_last_rank();
  for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++) {
    ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_spmv(op, 1, A, bad ? wrong : x, 0, y));
    ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_spmv(op, 1, A, x, 0, rank == 0 ? wrong : y));
    ALL_FAIL(SPRY_ERR_ARGUMENT, "the same vector", spry_spmv(op, 1, A, x, 0, bad ? x : y));
    ALL_FAIL(SPRY_ERR_ARGUMENT, "does not fit",
             spry_spmv_complex(op, &(spry_c64){bad ? I : 1}, A, x, &(spry_c64){0}, y));
    const spry_block X = {x, .rows = spry_vec_size(x), .cols = 1};
    ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL",
             spry_spmm(op, 1, A, &X, 0, bad ? NULL : &(spry_block){y, .rows = X.rows, .cols = 1}));
  }
  for (int width = 0; width < 3 && ranks > 1; width += 2) {
    const int64_t count = spry_partition_count(p), cols = bad ? width : 1;
    ALL_FAIL(SPRY_ERR_ARGUMENT, "columns",
             spry_spmm(SPRY_OP_N, 1, A, &lay_out(x_layout(0), count, cols, NULL)->block, 0,
                       &lay_out(y_layout(0), count, cols, NULL)->block));
  }
  ALL_FAIL(SPRY_ERR_ARGUMENT, "op", spry_spmv(bad ? 7 : SPRY_OP_N, 1, A, x, 0, y));
  expect_products(A, list);
}
