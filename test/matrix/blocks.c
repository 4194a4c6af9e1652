/* SpMM with dense blocks and with host arrays. */
#include "support/block_fixture.h"
#include "support/random_fixture.h"
#include "support/row_patterns.h"

static const block_layout plain = {SPRY_COLUMN_MAJOR, 0, 0, false};

/* Two columns, and what the sample and its transpose make of them. */
static const number two_columns[] = {1, 2, 3, -1, 0, 2};
static const number products[][6] = {{7, 0, 26, 3, 0, 7}, {10, 12, 17, 5, 8, 8}};

static spry_status multiply(spry_op op, number alpha, spry_mat *A, const test_block *X, number beta,
                            const test_block *Y) {
  if (cimagl(alpha) == 0 && cimagl(beta) == 0)
    return spry_spmm(op, (double)alpha, A, &X->block, (double)beta, &Y->block);
  return spry_spmm_complex(op, &(spry_c64){(spry_c64)alpha}, A, &X->block,
                           &(spry_c64){(spry_c64)beta}, &Y->block);
}

/* op(A) X, made in a block of junk. */
static test_block *times(spry_op op, spry_mat *A, int turn, int64_t cols, const number *x) {
  const int64_t sizes[] = {spry_mat_rows(A), spry_mat_cols(A)};
  test_block *Y = lay_out(y_layout(turn), sizes[op != SPRY_OP_N], cols, NULL);
  OK(multiply(op, 1, A, lay_out(x_layout(turn), sizes[op == SPRY_OP_N], cols, x), 0, Y));
  return Y;
}

TEST(spmm_in_every_layout_reads_no_y_and_keeps_its_guards) {
  FOR_EACH_VARIANT (EVERYTHING)
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
      spry_mat *A = small_sample();
      for (int turn = 0; turn < LAYOUT_PAIRS; turn++)
        for (int cols = 2; cols >= 1; cols--)
          EXPECT_BLOCK_NEAR(times(op, A, turn, cols, two_columns), 0, products[op != SPRY_OP_N]);
    }
}

TEST(spmm_with_alpha_zero_reads_neither_x_nor_the_matrix) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = MAT(3, junk(), 0, 2, 0, 0, 0, 3, junk(), 5);
    for (int turn = 0; turn < LAYOUT_PAIRS; turn++) {
      const spry_op op = (spry_op)(turn % 3);
      const test_block *X = lay_out(x_layout(turn), 3, 2, NULL);
      const test_block *Y = lay_out(y_layout(turn), 3, 2, two_columns);
      OK(multiply(op, 0, A, X, 2, Y));
      EXPECT_BLOCK(Y, 2, 4, 6, -2, 0, 4);
      Y = lay_out(y_layout(turn), 3, 2, NULL);
      OK(multiply(op, 0, A, X, 0, Y));
      EXPECT_BLOCK(Y, 0, 0, 0, 0, 0, 0);
    }
  }
}

TEST(spmm_with_no_entries) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = mat(no_entries(3, 3, 0));
    for (int turn = 0; turn < LAYOUT_PAIRS; turn++) {
      const spry_op op = (spry_op)(turn % 3);
      const test_block *Y = lay_out(y_layout(turn), 3, 2, two_columns);
      OK(multiply(op, 1, A, lay_out(x_layout(turn), 3, 2, NULL), 2, Y));
      EXPECT_BLOCK(Y, 2, 4, 6, -2, 0, 4);
      EXPECT_BLOCK(times(op, A, turn, 2, two_columns), 0, 0, 0, 0, 0, 0);
    }
  }
}

TEST(spmm_with_zero_dimensions) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *none = mat(no_entries(0, 0, 0)), *flat = mat(no_entries(0, 3, 0));
    spry_mat *thin = mat(no_entries(3, 0, 0)), *A = small_sample();
    for (int turn = 0; turn < LAYOUT_PAIRS; turn++) {
      const spry_op op = (spry_op)(turn % 3);
      read_back(times(op, none, turn, 2, NULL));
      read_back(times(op, op == SPRY_OP_N ? flat : thin, turn, 2, two_columns));
      read_back(times(op, A, turn, 0, NULL));
      const test_block *Y = lay_out(y_layout(turn), 3, 2, two_columns);
      OK(multiply(op, 1, op == SPRY_OP_N ? thin : flat, lay_out(x_layout(turn), 0, 2, NULL), 2, Y));
      EXPECT_BLOCK(Y, 2, 4, 6, -2, 0, 4);
    }
  }
}

TEST(padding_and_holes_never_meet_infinity_in_a_block) {
  const number x[] = {INFINITY, 1, INFINITY, 1, INFINITY, 1, 1, 1, 1};
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES)
    for (int turn = 0; turn < 2 * ORDER_PAIRS; turn++) {
      const bool flips = turn >= ORDER_PAIRS;
      spry_mat *A = flips ? MAT(3, 1, 0, 0, 1, 2, 0, 1, 0, 0) : MAT(3, 1, 1, 1, 0, 2, 0, 0, 0, 0);
      const test_block *Y = times(flips ? SPRY_OP_T : SPRY_OP_N, A, turn, 3, x);
      const number wanted[] = {INFINITY, 2, 0, INFINITY, INFINITY, 0, 3, 2, 0};
      if (!is_complex()) EXPECT_BLOCK_NEAR(Y, 0, wanted);
      const void *got = read_back(Y); /* a complex 1 times infinity is itself NaN */
      for (int k = 0; k < 9; k++) CHECK(wanted[k] == INFINITY || element(got, k) == wanted[k]);
    }
}

TEST(spmm_with_a_rectangular_matrix) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = MAT(2, 1, 0, 0, 2, 0, 0, 0, 0);
    const number x[] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (int turn = 0; turn < ORDER_PAIRS; turn++) {
      EXPECT_BLOCK(times(SPRY_OP_N, A, turn, 2, x), 9, 0, 21, 0);
      EXPECT_BLOCK(times(SPRY_OP_T, A, turn, 2, x), 1, 0, 0, 2, 3, 0, 0, 6);
    }
  }
}

TEST(spmm_conjugates_only_under_op_h) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    if (!is_complex()) continue;
    spry_mat *A = MAT(2, 1 + I, 2 * I, 0, 3);
    const number x[] = {1, I, I, -1};
    for (int turn = 0; turn < ORDER_PAIRS; turn++) {
      EXPECT_BLOCK(times(SPRY_OP_N, A, turn, 2, x), -1 + I, 3 * I, -1 - I, -3);
      EXPECT_BLOCK(times(SPRY_OP_T, A, turn, 2, x), 1 + I, 5 * I, -1 + I, -5);
      EXPECT_BLOCK(times(SPRY_OP_H, A, turn, 2, x), 1 - I, I, 1 + I, -1);
    }
  }
}

/* The reference */

/* Y = alpha op(A) X + beta Y on random blocks. Fewer columns are the start of the same lists. */
typedef struct {
  spry_op op;
  int64_t in, out;
  number alpha, beta, *x, *y, *wanted;
  double *terms; /* in each row */
} problem;

static problem pose(spry_op op, entries stored, int64_t cols) {
  const entries list = entries_after(op, stored);
  problem p = {op, list.cols, list.rows, .alpha = random_factor()};
  p.beta = random_below(3) ? random_value() : 0;
  p.x = random_values(p.in * cols);
  p.y = random_values(p.out * cols);
  p.wanted = scratch(p.out * cols, sizeof *p.wanted);
  p.terms = scratch(p.out, sizeof *p.terms);
  for (int64_t k = 0; k < list.count; k++) p.terms[list.row[k]]++;
  for (int64_t j = 0; j < cols; j++)
    for (int64_t k = 0; k < list.count; k++)
      p.wanted[list.row[k] + j * p.out] += list.value[k] * p.x[list.col[k] + j * p.in];
  for (int64_t k = 0; k < p.out * cols; k++) p.wanted[k] = p.alpha * p.wanted[k] + p.beta * p.y[k];
  return p;
}

/* Each element must be right to within the rounding of its own terms. */
static void compare(const problem *p, spry_mat *A, int turn, int64_t cols) {
  const test_block *Y = lay_out(y_layout(turn), p->out, cols, p->beta == 0 ? NULL : p->y);
  OK(multiply(p->op, p->alpha, A, lay_out(x_layout(turn), p->in, cols, p->x), p->beta, Y));
  const void *got = read_back(Y);
  const double unit = 8 * epsilon();
  for (int64_t j = 0, k = 0; j < cols; j++)
    for (int64_t i = 0; i < p->out; i++, k++) {
      const number off = element(got, k) - p->wanted[k];
      CHECK_THAT(fabsl(creall(off)) + fabsl(cimagl(off)) <= unit * (p->terms[i] + 2),
                 "(%ld, %ld) of %ld x %ld is wrong with op %d in layouts %d", (long)i, (long)j,
                 (long)p->out, (long)cols, p->op, turn % LAYOUT_PAIRS);
    }
}

static int64_t power_law(int64_t i) { return i % 97 == 0 ? 0 : 1500 / (1 + random_below(750)); }
static int64_t one_huge_row(int64_t i) { return i == 33 ? 20000 : 2; }
static int64_t around_the_cuts(int64_t i) {
  return (int64_t[]){8, 9, 32, 33, 128, 129, 512, 513, 1, 0}[i / 7];
}
static int64_t of_all_lengths(int64_t i) {
  return i < 64 ? 7 : i < 96 ? up_to_forty(i) : i == 130 ? 700 : one_in_nine(i);
}

static int64_t nearby(int64_t i, int64_t k) { return (void)k, i + random_below(600); }
static int64_t anywhere(int64_t i, int64_t k) { return (void)i, (void)k, random_below(70000); }
static int64_t either(int64_t i, int64_t k) { return (i / 64 % 2 ? nearby : anywhere)(i, k); }
static int64_t of_all_kinds(int64_t i, int64_t k) {
  return i < 64 ? stencil(i, k) : i == 130 ? k : nearby(i, k);
}

static const row_pattern mixed = {165, 720, of_all_lengths, of_all_kinds};

TEST(spmm_matches_a_reference_with_1_to_70_columns) {
  seed(1);
  FOR_EACH_VARIANT (TYPES) {
    const entries list = entries_on(&mixed);
    spry_mat *A = mat(list);
    const problem p = pose(SPRY_OP_N, list, 70);
    for (int cols = 1; cols <= 70; cols++) {
      compare(&p, A, 0, cols); /* both column-major, both row-major, and then any layouts */
      compare(&p, A, 3, cols);
      compare(&p, A, (int)random_below(LAYOUT_PAIRS), cols);
    }
  }
}

TEST(spmm_matches_a_reference_in_every_format) {
  seed(2);
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    const entries list = entries_on(&mixed);
    spry_mat *A = mat(list);
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
      const problem p = pose(op, list, 9);
      compare(&p, A, (int)random_below(LAYOUT_PAIRS), 9);
      compare(&p, A, (int)random_below(LAYOUT_PAIRS), 4);
    }
  }
}

static void compare_in_all_orders(entries list, spry_op op, int widest) {
  spry_mat *A = mat(list);
  const problem p = pose(op, list, widest);
  for (int turn = 0; turn < ORDER_PAIRS; turn++)
    compare(&p, A, turn + ORDER_PAIRS * (int)random_below(3),
            turn % 3 == 0 ? widest : 2 + random_below(widest - 1));
}

TEST(spmm_matches_a_reference_on_every_kind_of_row) {
  static const row_pattern patterns[] = {
      {500, 500, seven, stencil},      {111, 150, seventy, holed_band},
      {300, 900, up_to_forty, nearby}, {70, 700, around_the_cuts, in_a_run},
      {600, 1200, power_law, nearby},
  };
  seed(3);
  FOR_EACH_VARIANT (TYPES)
    for (const row_pattern *p = patterns; p < patterns + sizeof patterns / sizeof *patterns; p++) {
      const entries list = entries_on(p);
      compare_in_all_orders(list, SPRY_OP_N, 8);
      compare_in_all_orders(list, SPRY_OP_N, 70);
      compare_in_all_orders(list, SPRY_OP_T, 3);
      compare_in_all_orders(list, SPRY_OP_H, 19);
    }
}

TEST(spmm_matches_a_reference_on_scattered_columns_and_a_huge_row) {
  static const row_pattern patterns[] = {{200, 70000, up_to_forty, either},
                                         {300, 70000, one_in_nine, either},
                                         {40, 20100, one_huge_row, in_a_run}};
  seed(4);
  FOR_EACH_VARIANT (TYPES)
    for (int k = 0; k < 3; k++)
      compare_in_all_orders(entries_on(&patterns[k]), SPRY_OP_N, k == 2 ? 9 : 3);
  compare_in_all_orders(entries_on(&patterns[0]), SPRY_OP_N, 17);
  compare_in_all_orders(entries_on(&patterns[2]), SPRY_OP_T, 5);
}

/* Empty rows make a matrix large, which changes how it is packed. */
TEST(spmm_matches_a_reference_on_a_large_matrix) {
  seed(5);
  entries list = entries_on(&mixed);
  list.rows = 200000;
  compare_in_all_orders(list, SPRY_OP_N, 9);
}

TEST(products_of_any_width_op_and_matrix_may_alternate) {
  seed(14);
  FOR_EACH_VARIANT (EVERYTHING) {
    const entries lists[] = {dense_entries(3, NUMBERS(1, 0, 2, 0, 0, 0, 3, 4, 5)),
                             dense_entries(3, NUMBERS(2, 0, 0, 1, 4, 0, 0, 3, 5))};
    spry_mat *matrices[] = {mat(lists[0]), mat(lists[1])};
    for (int turn = 0; turn < 12; turn++) {
      const int which = turn % 4 == 2, cols = (int[]){2, 5, 1, 2, 12}[turn % 5];
      const problem p = pose((spry_op)(turn % 3), lists[which], cols);
      compare(&p, matrices[which], turn, cols);
      EXPECT(product(matrices[0], VEC(1, 2, 3)), 7, 0, 26);
    }
  }
}

TEST(new_values_reach_every_op_of_spmm_without_a_new_plan) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = small_sample();
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) times(op, A, 0, 2, two_columns);
    const int64_t built = counters().plans_built;
    OK(spry_mat_scale(-1, A));
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++)
      EXPECT_BLOCK_NEAR(times(op, A, 0, 2, (number[]){-1, -2, -3, 1, 0, -2}), 0,
                        products[op != SPRY_OP_N]);
    CHECK(counters().plans_built == built);
  }
}

TEST(spmm_refuses_blocks_that_overlap) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_mat *A = MAT(2, 0, 1, 1, 0);
    spry_vec *whole = VEC(1, 2, 3, 4, 5, 6, 7, 8);
    spry_block at[5];
    for (int offset = 0; offset <= 4; offset++) {
      at[offset] = (spry_block){.rows = 2, .cols = 2};
      OK(spry_vec_slice(whole, offset, 4, &at[offset].vector));
      own_vec(at[offset].vector);
    }
    for (int offset = 0; offset < 4; offset++) {
      FAILS(SPRY_ERR_ARGUMENT, "overlap", spry_spmm(SPRY_OP_N, 1, A, &at[0], 0, &at[offset]));
      FAILS(SPRY_ERR_ARGUMENT, "overlap", spry_spmm(SPRY_OP_N, 1, A, &at[offset], 0, &at[0]));
    }
    EXPECT(whole, 1, 2, 3, 4, 5, 6, 7, 8);
    OK(spry_spmm(SPRY_OP_N, 1, A, &at[0], 0, &at[4])); /* neighbours do not overlap */
    EXPECT(whole, 1, 2, 3, 4, 2, 1, 4, 3);

    char *array = typed_array(NUMBERS(1, 2, 3, 4, 5, 6, 7));
    char *next = array + spry_type_size(variant.type);
    const spry_block X = {.array = array, .rows = 2, .cols = 2}, Y = {NULL, next, 2, .cols = 2};
    FAILS(SPRY_ERR_ARGUMENT, "overlap", spry_spmm(SPRY_OP_N, 1, A, &X, 0, &Y));
    FAILS(SPRY_ERR_ARGUMENT, "overlap", spry_spmv_arrays(SPRY_OP_N, 1, A, array, 0, next));
    for (int k = 0; k < 7; k++) CHECK(element(array, k) == k + 1);
  }
}

TEST(products_between_columns_of_one_block) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_vec *whole = VEC(9, 9, 9, 1, 2, 3, junk(), junk(), junk(), junk(), junk(), junk());
    spry_block columns[4];
    for (int64_t j = 1; j < 4; j++) {
      columns[j] = (spry_block){.rows = 3, .cols = 1, .ld = 3};
      OK(spry_vec_slice(whole, 3 * j, 3, &columns[j].vector));
      own_vec(columns[j].vector);
    }
    spry_mat *A = small_sample();
    OK(spry_spmv(SPRY_OP_N, 1, A, columns[1].vector, 0, columns[3].vector));
    OK(spry_spmm(SPRY_OP_T, 1, A, &columns[1], 0, &columns[2]));
    EXPECT(whole, 9, 9, 9, 1, 2, 3, 10, 12, 17, 7, 0, 26);
  }
}

TEST(complex_arrays_may_lie_at_8_modulo_16) {
  variant.type = SPRY_C64;
  spry_c64 *x = (spry_c64 *)((char *)scratch(13, sizeof *x) + 8), *y = x + 6;
  CHECK((uintptr_t)x % 16 == 8);
  for (int k = 0; k < 6; k++) x[k] = (spry_c64)(I * two_columns[k]);
  OK(spry_spmm(SPRY_OP_N, 1, small_sample(), &(spry_block){.array = x, .rows = 3, .cols = 2}, 0,
               &(spry_block){.array = y, .rows = 3, .cols = 2}));
  for (int k = 0; k < 6; k++) CHECK(y[k] == I * products[0][k]);
  OK(spry_spmv_arrays(SPRY_OP_T, 1, small_sample(), x, 0, y));
  for (int k = 0; k < 3; k++) CHECK(y[k] == I * products[1][k]);
}

TEST(very_wide_blocks) {
  const int64_t widest = 1048577;
  number *x = scratch(2 * widest, sizeof *x);
  for (int64_t k = 0; k < 2 * widest; k++) x[k] = (long double)(1 + k);
  spry_mat *A = MAT(2, 1, 0, 0, 1);
  for (int turn = 0; turn < ORDER_PAIRS; turn++) {
    EXPECT_BLOCK_NEAR(times(SPRY_OP_N, A, turn, 65536, x), 0, x);
    if (turn % 3 == 0) EXPECT_BLOCK_NEAR(times(SPRY_OP_N, A, turn, widest, x), 0, x);
  }
}

TEST(wide_blocks_in_every_format_and_type) {
  enum { WIDTH = 65536 };
  int turn = 0;
  FOR_EACH_VARIANT (EVERYTHING | IN_STEP) {
    const number *x = random_values(2L * WIDTH);
    EXPECT_BLOCK_NEAR(times(SPRY_OP_N, MAT(2, 1, 0, 0, 1), turn++ % ORDER_PAIRS, WIDTH, x), 0, x);
  }
}

TEST(spmm_repeats_bit_for_bit) {
  use_options("engine=auto");
  seed(19);
  const entries list = entries_on(&(row_pattern){40, 20100, one_huge_row, in_a_run});
  for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++)
    for (int turn = 0; turn < ORDER_PAIRS; turn++) {
      spry_mat *A = mat(entries_after(op, list));
      const test_block *X = lay_out(x_layout(turn), list.cols, 5, random_values(5 * list.cols));
      const test_block *Y = lay_out(y_layout(turn), list.rows, 5, NULL);
      OK(multiply(op, 1, A, X, 0, Y));
      const void *first = read_back(Y);
      for (int run = 0; run < 20; run++) {
        OK(multiply(op, 1, A, X, 0, Y));
        CHECK(memcmp(read_back(Y), first, (size_t)list.rows * 5 * sizeof(double)) == 0);
      }
    }
}

/* Where the work is done */

TEST(spmv_on_host_arrays_runs_on_the_device) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = MAT(2, 1, 0, 2, 3, 4, 5);
    const void *x = typed_array(NUMBERS(1, 2, 3));
    void *y = typed_array(NUMBERS(junk(), junk(), 99, 99));
    const int64_t on_host = counters().host_calls;
    OK(spry_spmv_arrays(SPRY_OP_N, 1, A, x, 0, y));
    CHECK(element(y, 0) == 7 && element(y, 1) == 26 && element(y, 2) == 99);
    OK(spry_spmv_arrays(SPRY_OP_T, 2, A, x, -1, y));
    CHECK(element(y, 0) == 7 && element(y, 1) == -10 && element(y, 2) == -75);
    OK(spry_spmv_arrays(SPRY_OP_N, 0, A, typed_array(NUMBERS(junk(), junk(), junk())), 2, y));
    CHECK(element(y, 0) == 14 && element(y, 1) == -20 && element(y, 3) == 99);
    CHECK(backend_is("host") || counters().host_calls == on_host);
    if (!is_complex()) continue;
    OK(spry_spmv_arrays_complex(SPRY_OP_H, &(spry_c64){I}, MAT(1, I), x, &(spry_c64){2 * I}, y));
    CHECK(element(y, 0) == 1 + 28 * I);
  }
}

TEST(a_warm_spmm_moves_nothing_and_leaves_the_host_idle) {
  if (backend_is("host")) skip("the host backend has one side");
  FOR_EACH_VARIANT (EVERYTHING)
    for (int turn = 0; turn < VECTOR_LAYOUT_PAIRS; turn++) {
      spry_mat *A = small_sample();
      const spry_op op = (spry_op)(turn % 3);
      const test_block *X = lay_out(x_layout(turn), 3, 2, two_columns);
      const test_block *Y = lay_out(y_layout(turn), 3, 2, NULL);
      const spry_counters cold = counters();
      OK(multiply(op, 1, A, X, 0, Y));
      const spry_counters warm = counters();
      OK(multiply(op, 1, A, X, 0, Y));
      const spry_counters now = counters();
      CHECK(now.host_calls == cold.host_calls && now.downloads == cold.downloads);
      CHECK(now.uploads == warm.uploads && now.plans_built == warm.plans_built &&
            now.plans_refreshed == warm.plans_refreshed);
      CHECK(now.native_calls + now.cusparse_calls > warm.native_calls + warm.cusparse_calls);
      CHECK(spry_vec_state(Y->vector) == SPRY_DEV && spry_vec_state(X->vector) != SPRY_HOST);
    }
}

TEST(one_host_only_operand_brings_spmm_to_the_host) {
  FOR_EACH_VARIANT (EVERYTHING)
    for (int turn = 0; turn < LAYOUT_PAIRS; turn++) {
      spry_mat *A = small_sample();
      const spry_op op = any_op();
      const test_block *X = lay_out(x_layout(turn), 3, 2, two_columns);
      const test_block *Y = lay_out(y_layout(turn), 3, 2, NULL);
      spry_vec *placed = (spry_vec *[]){NULL, X->vector, Y->vector}[turn % 3];
      OK(placed ? spry_vec_place(placed, SPRY_HOST_ONLY) : spry_mat_place(A, SPRY_HOST_ONLY));
      const spry_counters before = counters();
      OK(multiply(op, 1, A, X, 0, Y));
      const spry_counters now = counters();
      CHECK(now.host_calls > before.host_calls && now.uploads == before.uploads);
      CHECK(now.native_calls + now.cusparse_calls == before.native_calls + before.cusparse_calls);
      EXPECT_BLOCK_NEAR(Y, 0, products[op != SPRY_OP_N]);
    }
}

TEST(bad_blocks_are_refused_before_any_kernel) {
  spry_mat *A = small_sample();
  const test_block *X = lay_out(plain, 3, 2, two_columns), *Y = lay_out(plain, 3, 2, products[0]);
  spry_context *other;
  spry_vec *six = constant(6, 1), *single, *foreign;
  OK(spry_vec_create(ctx, SPRY_F32, 6, &single));
  OK(spry_context_create("", &other));
  OK(spry_vec_create(other, SPRY_F64, 6, &foreign));
  spry_context_destroy(other);
  const struct {
    spry_block block;
    const char *cause;
  } bad[] = {
      {{.rows = 3, .cols = 2}, "is NULL"},
      {{six, .rows = 2, .cols = 2}, "has 2 rows"},
      {{six, .rows = 3, .cols = 1}, "columns, but"},
      {{six, .rows = 3, .cols = -2}, "negative"},
      {{six, .rows = 3, .cols = 2, .ld = 2}, "dimension is 2"},
      {{six, .rows = 3, .cols = 2, .ld = 4}, "7 are needed"},
      {{six, .rows = 3, .cols = 2, .ld = -3}, "dimension is -3"},
      {{six, .rows = 3, .cols = 2, .ld = 1, .order = SPRY_ROW_MAJOR}, "dimension is 1"},
      {{six, .rows = 3, .cols = 2, .ld = 3, .order = SPRY_ROW_MAJOR}, "8 are needed"},
      {{six, .rows = 3, .cols = 2, .order = (spry_order)2}, "order 2"},
      {{constant(5, 1), .rows = 3, .cols = 2}, "has 5 elements"},
      {{own_vec(single), .rows = 3, .cols = 2}, "type f32"},
      {{own_vec(foreign), .rows = 3, .cols = 2}, "another context"},
  };
  for (size_t k = 0; k < sizeof bad / sizeof *bad; k++) {
    FAILS(SPRY_ERR_ARGUMENT, bad[k].cause, spry_spmm(SPRY_OP_N, 1, A, &bad[k].block, 0, &Y->block));
    FAILS(SPRY_ERR_ARGUMENT, bad[k].cause, spry_spmm(SPRY_OP_N, 1, A, &X->block, 0, &bad[k].block));
  }
  const spry_block wraps = {six, .rows = 3, .cols = 2, .ld = INT64_MAX, .order = SPRY_ROW_MAJOR};
  CHECK(spry_spmm(SPRY_OP_N, 1, A, &wraps, 0, &Y->block) != SPRY_OK);
  FAILS(SPRY_ERR_ARGUMENT, "NULL", spry_spmm(SPRY_OP_N, 1, A, NULL, 0, &Y->block));
  FAILS(SPRY_ERR_ARGUMENT, "NULL", spry_spmm(SPRY_OP_N, 1, A, &X->block, 0, NULL));
  FAILS(SPRY_ERR_ARGUMENT, "NULL", spry_spmm(SPRY_OP_N, 1, NULL, &X->block, 0, &Y->block));
  FAILS(SPRY_ERR_ARGUMENT, "op", spry_spmm((spry_op)'X', 1, A, &X->block, 0, &Y->block));
  FAILS(SPRY_ERR_ARGUMENT, "alpha",
        spry_spmm_complex(SPRY_OP_N, &(spry_c64){I}, A, &X->block, &(spry_c64){0}, &Y->block));
  FAILS(SPRY_ERR_ARGUMENT, "is NULL", spry_spmv_arrays(SPRY_OP_N, 1, A, NULL, 0, (double[3]){0}));
  FAILS(SPRY_ERR_ARGUMENT, "is NULL", spry_spmv_arrays(SPRY_OP_N, 1, A, (double[3]){0}, 0, NULL));

  const void *open;
  OK(spry_vec_view(Y->vector, SPRY_ON_HOST, &open));
  FAILS(SPRY_ERR_ACCESS, "open view", spry_spmm(SPRY_OP_T, 1, A, &X->block, 0, &Y->block));
  OK(spry_vec_release(Y->vector));
  EXPECT_BLOCK_NEAR(Y, 0, products[0]);
  EXPECT(six, 1, 1, 1, 1, 1, 1);
  const spry_counters now = counters();
  CHECK(now.host_calls + now.native_calls + now.cusparse_calls == 0);
}
