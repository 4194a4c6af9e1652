/* Triangular solves: small cases with known answers, and bad input. */
#include "support/block_fixture.h"

#include <float.h>

enum { EVERY_FLOAT = FLOATS | FORMATS | STATES };

static const spry_triangle lower = {SPRY_LOWER, .unit_diagonal = 0};
static const spry_triangle upper = {SPRY_UPPER, .unit_diagonal = 0};
static const spry_triangle unit_lower = {SPRY_LOWER, .unit_diagonal = 1};
static const spry_triangle unit_upper = {SPRY_UPPER, .unit_diagonal = 1};

/* A solve may multiply by a pivot's rounded inverse, so even small whole numbers are not exact. */
#define EXPECT_ABOUT(x, ...) EXPECT_NEAR(x, 32 * epsilon(), NUMBERS(__VA_ARGS__))

static entries sample_entries(void) { return dense_entries(3, NUMBERS(2, 0, 0, 1, 4, 0, 0, 3, 5)); }
static spry_mat *sample(void) { return mat(sample_entries()); }

static spry_vec *solution(spry_op op, spry_mat *A, const spry_triangle *T, spry_vec *b) {
  spry_vec *y = constant(spry_vec_size(b), junk());
  OK(spry_trsv(op, 1, A, T, b, 0, y));
  return y;
}

TEST(solves_take_each_half_op_and_diagonal) {
  FOR_EACH_VARIANT (EVERYTHING)
    for (int littered = 0; littered <= 1; littered++) {
      const number x = littered ? junk() : 0;
      spry_mat *L = MAT(3, 2, x, x, 1, 4, x, 0, 3, 5), *U = MAT(3, 2, 1, 0, x, 4, 3, x, x, 5);
      EXPECT(solution(SPRY_OP_N, L, &unit_lower, VEC(2, 9, 21)), 2, 7, 0);
      EXPECT(solution(SPRY_OP_T, U, &unit_upper, VEC(2, 9, 21)), 2, 7, 0);
      EXPECT(solution(SPRY_OP_N, U, &unit_upper, VEC(3, 11, 3)), 1, 2, 3);
      EXPECT(solution(SPRY_OP_H, L, &unit_lower, VEC(3, 11, 3)), 1, 2, 3);
      if (variant.type == SPRY_I32) continue;
      EXPECT_ABOUT(solution(SPRY_OP_N, L, &lower, VEC(2, 9, 21)), 1, 2, 3);
      EXPECT_ABOUT(solution(SPRY_OP_N, U, &upper, VEC(4, 17, 15)), 1, 2, 3);
      for (spry_op op = SPRY_OP_T; op <= SPRY_OP_H; op++) {
        EXPECT_ABOUT(solution(op, L, &lower, VEC(4, 17, 15)), 1, 2, 3);
        EXPECT_ABOUT(solution(op, U, &upper, VEC(2, 9, 21)), 1, 2, 3);
      }
    }
}

TEST(a_unit_diagonal_is_not_read) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *L = MAT(3, junk(), 0, 0, 1, 0, 0, 0, 3, junk());
    EXPECT(solution(SPRY_OP_N, L, &unit_lower, VEC(2, 9, 21)), 2, 7, 0);
    EXPECT(solution(SPRY_OP_N, L, &unit_upper, VEC(2, 9, 21)), 2, 9, 21);
  }
}

TEST(a_solve_with_alpha_zero_reads_only_y) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_vec *x = constant(3, junk()), *y = VEC(1, 2, 3);
    const spry_triangle T = {SPRY_LOWER, variant.type == SPRY_I32, x, .right = x};
    spry_mat *L = MAT(3, 2, 0, 0, junk(), 4, 0, 0, 3, 5);
    OK(spry_trsv(SPRY_OP_N, 0, L, &T, x, 2, y));
    EXPECT(y, 2, 4, 6);
    for (int turn = 0; turn < LAYOUT_PAIRS; turn++) {
      const test_block *Y = lay_out(y_layout(turn), 3, 2, (number[]){1, 2, 3, 4, 5, 6});
      OK(spry_trsm(SPRY_OP_T, 0, L, &T, &lay_out(x_layout(turn), 3, 2, NULL)->block, 2, &Y->block));
      EXPECT_BLOCK(Y, 2, 4, 6, 8, 10, 12);
    }
  }
}

TEST(solves_with_no_rows_or_no_columns) {
  FOR_EACH_VARIANT (EVERYTHING)
    for (int turn = 0; turn < LAYOUT_PAIRS; turn++) {
      const int rows = turn % 3 ? 0 : 3, cols = turn % 3;
      const test_block *Y = lay_out(y_layout(turn), rows, cols, NULL);
      OK(spry_trsm(SPRY_OP_N, 1, rows ? sample() : mat(no_entries(0, 0, 0)),
                   variant.type == SPRY_I32 ? &unit_lower : &lower,
                   &lay_out(x_layout(turn), rows, cols, NULL)->block, 0, &Y->block));
      read_back(Y);
    }
}

TEST(a_solve_conjugates_only_under_op_h) {
  FOR_EACH_VARIANT (EVERY_FLOAT) {
    if (!is_complex()) continue;
    spry_mat *U = MAT(2, 1 + I, 2 * I, 0, 3), *L = MAT(2, I, 0, 2 * I, -I);
    EXPECT_ABOUT(solution(SPRY_OP_N, U, &upper, VEC(-1 + I, 3 * I)), 1, I);
    EXPECT_ABOUT(solution(SPRY_OP_T, U, &upper, VEC(1 + I, 5 * I)), 1, I);
    EXPECT_ABOUT(solution(SPRY_OP_H, U, &upper, VEC(1 - I, I)), 1, I);
    EXPECT_ABOUT(solution(SPRY_OP_H, L, &lower, VEC(2 - I, -1)), 1, I);
    /* The scalings stand outside op. */
    const spry_triangle scaled = {SPRY_UPPER, 0, VEC(I, 1), .right = VEC(1, I)};
    EXPECT_ABOUT(solution(SPRY_OP_H, U, &scaled, VEC(1 - I, 1)), I, I);
  }
}

TEST(pivots_may_be_very_small_or_very_large) {
  FOR_EACH_VARIANT (FLOATS) {
    const long double large = epsilon() > DBL_EPSILON ? 0x1p80L : 0x1p600L;
    const number phase = is_complex() ? 1 + I : -1;
    spry_mat *A = MAT(2, phase / large, 0, large, phase * large);
    EXPECT_ABOUT(solution(SPRY_OP_N, A, &lower, VEC(phase / large, (1 + 2 * phase) * large)), 1, 2);
  }
}

TEST(scalings_alpha_and_beta_each_have_their_place) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *L = sample();
    spry_vec *d = VEC(1, 2, 3), *y = VEC(1, 1, 2);
    EXPECT(solution(SPRY_OP_N, L, &(spry_triangle){SPRY_LOWER, 1, .left = d}, VEC(1, 3, 7)), 1, 4,
           3);
    EXPECT(solution(SPRY_OP_N, L, &(spry_triangle){SPRY_LOWER, 1, .right = d}, VEC(1, 3, 7)), 1, 5,
           6);
    OK(spry_trsv(SPRY_OP_N, 2, L, &(spry_triangle){SPRY_LOWER, 1, d, .right = d}, VEC(1, 3, 7), -3,
                 y));
    EXPECT(y, -1, 17, 30);
    EXPECT(d, 1, 2, 3);
  }
}

TEST(a_zero_or_missing_pivot_is_an_error_that_names_its_row) {
  FOR_EACH_VARIANT (EVERY_FLOAT)
    for (int turn = 0; turn < 12; turn++) {
      entries list = dense_entries(3, NUMBERS(2, 0, 0, 1, 0, 0, 0, 3, 5));
      if (turn % 2) add_entry(&list, 1, 1, 0);
      spry_mat *A = mat(list);
      if (turn % 5 == 0) OK(spry_mat_place(A, SPRY_HOST_ONLY));
      const spry_op op = (spry_op)(turn % 3);
      const spry_triangle *T = turn < 6 ? &lower : &upper;
      spry_vec *b = VEC(2, 9, 21), *y = VEC(4, 5, 6);
      const spry_block B = {b, .rows = 3, .cols = 1};
      FAILS(SPRY_ERR_ZERO_PIVOT, "row 2", spry_trsv(op, 1, A, T, b, 0, y));
      FAILS(SPRY_ERR_ZERO_PIVOT, "row 2", spry_trsm(op, 1, A, T, &B, 0, &B));
      FAILS(SPRY_ERR_ZERO_PIVOT, "row 2", spry_mat_prepare_solve(op, A, T));
      EXPECT(y, 4, 5, 6);
      EXPECT(solution(SPRY_OP_N, A, &unit_lower, b), 2, 7, 0);
    }
}

TEST(the_row_is_the_matrix_s_own_in_a_large_triangle) {
  FOR_EACH_VARIANT (FORMATS) {
    entries list = second_difference(700);
    list.value[(size_t)3 * 612] = -0.0L;
    spry_mat *A = mat(list);
    for (int turn = 0; turn < 4; turn++)
      FAILS(SPRY_ERR_ZERO_PIVOT, "row 613",
            spry_mat_prepare_solve((spry_op)(turn / 2), A, turn % 2 ? &lower : &upper));
  }
}

TEST(a_unit_diagonal_with_no_entries) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = mat(no_entries(3, 3, 0));
    for (int turn = 0; turn < 4; turn++) {
      EXPECT(solution((spry_op)(turn / 2), A, &unit_lower, VEC(2, 9, 21)), 2, 9, 21);
      void *values;
      OK(spry_mat_edit(A, (spry_side)(turn % 2), &values));
      OK(spry_mat_release(A));
    }
    if (variant.type != SPRY_I32)
      FAILS(SPRY_ERR_ZERO_PIVOT, "row 1", spry_mat_prepare_solve(SPRY_OP_N, A, &lower));
  }
}

enum { ON_HOST, ON_DEVICE, KEPT_POINTER, SCALE, SCALE_LEFT, SCALE_RIGHT, SET, ADD, MUTATORS };

static void update_sample(spry_mat *A, number factor, spry_repeats repeats) {
  const entries list = sample_entries();
  for (int64_t k = 0; k < list.count; k++) list.value[k] *= factor;
  OK(spry_mat_update(A, list.count, SPRY_I64, 0, list.row, list.col,
                     typed_array(list.count, list.value), repeats, NULL));
}

static void double_values(spry_mat *A, int mutator, void *kept) {
  switch (mutator) {
  case ON_HOST: edit_slots(A, SPRY_ON_HOST, 0, 2); break;
  case ON_DEVICE: edit_slots(A, SPRY_ON_DEVICE, 0, 2); break;
  case SCALE: OK(spry_mat_scale(2, A)); break;
  case SCALE_LEFT: OK(spry_mat_scale_left(constant(3, 2), A)); break;
  case SCALE_RIGHT: OK(spry_mat_scale_right(constant(3, 2), A)); break;
  case SET: update_sample(A, 2, SPRY_REPEATS_OVERWRITE); break;
  case ADD: update_sample(A, 1, SPRY_REPEATS_ADD); break;
  default: multiply_slots(A, SPRY_ON_DEVICE, kept, 0, 2); OK(spry_mat_set_dev(A));
  }
}

TEST(new_values_refresh_the_analysis_and_do_not_rebuild_it) {
  FOR_EACH_VARIANT (EVERY_FLOAT)
    for (int mutator = 0; mutator < MUTATORS; mutator++) {
      spry_mat *L = sample();
      void *kept = NULL;
      if (mutator == KEPT_POINTER) {
        OK(spry_mat_edit(L, SPRY_ON_DEVICE, &kept));
        OK(spry_mat_release(L));
      }
      EXPECT_ABOUT(solution(SPRY_OP_N, L, &lower, VEC(2, 9, 21)), 1, 2, 3);
      EXPECT_ABOUT(solution(SPRY_OP_T, L, &lower, VEC(4, 17, 15)), 1, 2, 3);
      const spry_counters before = counters();
      double_values(L, mutator, kept);
      EXPECT_ABOUT(solution(SPRY_OP_N, L, &lower, VEC(2, 9, 21)), 0.5, 1, 1.5);
      EXPECT_ABOUT(solution(SPRY_OP_T, L, &lower, VEC(4, 17, 15)), 0.5, 1, 1.5);
      CHECK(counters().plans_built == before.plans_built);
      CHECK(backend_is("host") || counters().plans_refreshed > before.plans_refreshed);

      edit_slots(L, (spry_side)(mutator % 2), 8, 0);
      spry_vec *b = VEC(2, 9, 21);
      FAILS(SPRY_ERR_ZERO_PIVOT, "row 2", spry_trsv(SPRY_OP_N, 1, L, &lower, b, 0, b));
      FAILS(SPRY_ERR_ZERO_PIVOT, "row 2", spry_trsv(SPRY_OP_T, 1, L, &lower, b, 0, b));
    }
}

TEST(values_set_on_a_pattern_can_break_and_mend_a_pivot) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    const entries list = sample_entries();
    spry_mat *L;
    OK(spry_mat_from_pattern(ctx, variant.type, variant.format, 3, 3, list.count, SPRY_I64, 0,
                             list.row, list.col, SPRY_REPEATS_ADD, &L));
    own_mat(L);
    for (int turn = 1; turn <= 2; turn++) {
      OK(spry_mat_set_values(L, SPRY_ON_HOST, typed_array(NUMBERS(2, 1, 4, 3, 0))));
      FAILS(SPRY_ERR_ZERO_PIVOT, "row 3", spry_mat_prepare_solve(SPRY_OP_N, L, &lower));
      OK(spry_mat_set_values(L, SPRY_ON_HOST, typed_array(NUMBERS(2, 1, 4, 3, 5 * turn))));
      EXPECT_ABOUT(solution(SPRY_OP_N, L, &lower, VEC(2, 9, 21)), 1, 2, 3.0 / turn);
    }
  }
}

TEST(each_variant_has_its_own_analysis) {
  FOR_EACH_VARIANT (EVERY_FLOAT) {
    spry_mat *A = MAT(2, 2, 1, 1, 4);
    int64_t built = 0;
    for (int turn = 0; turn < 2; turn++) {
      built = counters().plans_built;
      EXPECT(solution(SPRY_OP_N, A, &lower, VEC(2, 9)), 1, 2);
      EXPECT(solution(SPRY_OP_N, A, &upper, VEC(2, 9)), -0.125, 2.25);
      EXPECT(solution(SPRY_OP_T, A, &lower, VEC(2, 9)), -0.125, 2.25);
      EXPECT(solution(SPRY_OP_N, A, &unit_lower, VEC(2, 9)), 2, 7);
      EXPECT(solution(SPRY_OP_N, A, &lower, VEC(2, 9)), 1, 2);
    }
    CHECK(counters().plans_built == built);
  }
}

TEST(an_analysis_shares_no_memory_with_anything_else) {
  FOR_EACH_VARIANT (EVERY_FLOAT) {
    spry_mat *L, *copy;
    OK(spry_mat_clone(sample(), &L));
    EXPECT_ABOUT(solution(SPRY_OP_N, L, &lower, VEC(2, 9, 21)), 1, 2, 3);
    for (int size = 1; size <= 1024; size *= 4) {
      spry_vec *litter;
      OK(spry_vec_create(ctx, variant.type, size, &litter));
      OK(spry_vec_fill(litter, NAN));
      spry_vec_destroy(litter);
    }
    EXPECT(product(L, VEC(1, 2, 3)), 2, 9, 21);
    EXPECT(solution(SPRY_OP_N, MAT(2, 2, 1, 1, 4), &lower, VEC(2, 9)), 1, 2);
    EXPECT_ABOUT(solution(SPRY_OP_N, L, &lower, VEC(2, 9, 21)), 1, 2, 3);
    OK(spry_mat_clone(L, &copy));
    spry_mat_destroy(L);
    EXPECT_ABOUT(solution(SPRY_OP_N, own_mat(copy), &lower, VEC(2, 9, 21)), 1, 2, 3);
    OK(spry_mat_reformat(copy, variant.format == SPRY_CSR ? SPRY_ELL : SPRY_CSR));
    EXPECT_ABOUT(solution(SPRY_OP_N, copy, &lower, VEC(2, 9, 21)), 1, 2, 3);
  }
}

TEST(a_solve_works_in_place) {
  FOR_EACH_VARIANT (EVERY_FLOAT) {
    spry_vec *b = VEC(2, 9, 21), *c = VEC(4, 17, 15);
    OK(spry_trsv(SPRY_OP_N, 1, sample(), &lower, b, 0, b));
    EXPECT_ABOUT(b, 1, 2, 3);
    OK(spry_trsv(SPRY_OP_T, 2, sample(), &lower, c, -1, c));
    EXPECT_ABOUT(c, -2, -13, -9);
  }
}

TEST(a_chain_of_a_million_rows) {
  enum { N = 1000000 };
  spry_vec *x = constant(N, 1);
  OK(spry_trsv(SPRY_OP_N, 1, read_mat("gen:chain:1000000"), &lower, x, 0, x));
  const number *got = contents(x);
  for (int i = 0; i < N; i++) CHECK_THAT(got[i] == i + 1, "element %d is wrong", i);
}

TEST(integer_solves_wrap_and_need_a_unit_diagonal) {
  variant.type = SPRY_I32;
  spry_vec *b = VEC(INT32_MAX, -2);
  spry_mat *A = MAT(2, 1, 0, 1, 1);
  EXPECT(solution(SPRY_OP_N, A, &unit_lower, b), INT32_MAX, INT32_MAX);
  FAILS(SPRY_ERR_ARGUMENT, "unit", spry_trsv(SPRY_OP_N, 1, A, &lower, b, 0, b));
  FAILS(SPRY_ERR_ARGUMENT, "unit", spry_mat_prepare_solve(SPRY_OP_N, A, &lower));
  FAILS(SPRY_ERR_ARGUMENT, "alpha", spry_trsv(SPRY_OP_N, 0.5, A, &unit_lower, b, 0, b));
}

/* A kernel that waits for its inputs by watching for some pattern of bits must survive that pattern
 * as a result. */
TEST(any_integer_may_be_a_result) {
  variant.type = SPRY_I32;
  spry_mat *A = mat(tridiagonal(100, -1, 1, 0));
  const int32_t suspects[] = {-1, 0, INT32_MIN, INT32_MAX, 0x7fc00000};
  for (int k = 0; k < 5; k++) {
    number *b = scratch(100, sizeof *b);
    b[0] = suspects[k];
    EXPECT_NEAR(solution(SPRY_OP_N, A, &unit_lower, vec(100, b)), 0, 100,
                contents(constant(100, b[0])));
  }
}

enum { CHAIN_ROWS = 200 };
enum { QUIET_NAN, ALL_ONES, INFINITE, POISONS };

static void poison(void *array, int64_t i, int kind) {
  const size_t size = (size_t)spry_type_size(variant.type);
  char *place = (char *)array + (size_t)i * size;
  memcpy(place, typed_array(NUMBERS(kind == INFINITE ? INFINITY : NAN)), size);
  if (kind == ALL_ONES) memset(place, 0xff, size);
}

/* The even rows form one chain and the odd rows another, so poison in an even row must reach the
 * even rows after it, in its own column, and nothing else. */
static void solve_poisoned(int kind, bool in_matrix, int row, int cols, const spry_triangle *T) {
  entries list = no_entries(CHAIN_ROWS, CHAIN_ROWS, (int64_t)2 * CHAIN_ROWS);
  int64_t poisoned = 0;
  for (int i = 0; i < CHAIN_ROWS; i++) {
    if (i == row) poisoned = list.count;
    if (i >= 2) add_entry(&list, i, i - 2, -1);
    add_entry(&list, i, i, 1);
  }
  const int64_t size = (int64_t)CHAIN_ROWS * cols;
  void *values = typed_array(list.count, list.value);
  void *b = typed_array(size, contents(constant(size, 1)));
  poison(in_matrix ? values : b, in_matrix ? poisoned : row, kind);

  spry_mat *A;
  OK(spry_mat_from_coo(ctx, variant.type, variant.format, list.rows, list.cols, list.count,
                       SPRY_I64, 0, list.row, list.col, values, &A));
  const spry_block B = {.array = b, .rows = CHAIN_ROWS, .cols = cols};
  OK(spry_trsm(SPRY_OP_N, 1, own_mat(A), T, &B, 0, &B));
  for (int k = 0; k < size; k++) {
    const int i = k % CHAIN_ROWS, clean = i / 2 + 1;
    const number got = element(b, k);
    const bool reached = i >= row && i % 2 == 0 && (in_matrix || k == i);
    CHECK_THAT(reached ? !isfinite(creall(got)) : got == clean,
               "element %d is wrong after poison %d", k, kind);
  }
}

TEST(nan_and_infinity_spread_only_to_what_depends_on_them_and_never_hang) {
  FOR_EACH_VARIANT (FLOATS)
    for (int kind = 0; kind < POISONS; kind++)
      for (int turn = 0; turn < 4; turn++) {
        const spry_triangle *T = turn % 2 ? &lower : &unit_lower;
        const int cols = turn < 2 ? 1 : 3;
        solve_poisoned(kind, false, 0, cols, T);
        solve_poisoned(kind, false, 50, cols, T);
        solve_poisoned(kind, true, 50, cols, T);
        if (T == &lower && kind != INFINITE) solve_poisoned(kind, true, 0, cols, T); /* a pivot */
      }
}

TEST(bad_solves_are_refused_before_any_kernel) {
  spry_mat *L = sample(), *wide = MAT(2, 1, 0, 0, 1, 1, 0);
  spry_vec *b = VEC(2, 9, 21), *y = VEC(4, 5, 6), *two = VEC(1, 2), *single,
           *whole = VEC(1, 2, 3, 4);
  spry_vec *head, *tail;
  OK(spry_vec_create(ctx, SPRY_F32, 3, &single));
  OK(spry_vec_slice(whole, 0, 3, &head));
  OK(spry_vec_slice(whole, 1, 3, &tail));
  own_vec(single), own_vec(head), own_vec(tail);
  const struct {
    spry_triangle T;
    const char *cause;
  } bad[] = {{{.half = (spry_half)0}, "SPRY_LOWER"},
             {{.half = (spry_half)3}, "SPRY_LOWER"},
             {{SPRY_LOWER, .left = two}, "left has 2 elements"},
             {{SPRY_LOWER, .right = two}, "right has 2 elements"},
             {{SPRY_LOWER, .left = single}, "left has type f32"}};
  for (size_t k = 0; k < sizeof bad / sizeof *bad; k++)
    FAILS(SPRY_ERR_ARGUMENT, bad[k].cause, spry_trsv(SPRY_OP_N, 1, L, &bad[k].T, b, 0, y));
  FAILS(SPRY_ERR_ARGUMENT, "NULL", spry_trsv(SPRY_OP_N, 1, L, NULL, b, 0, y));
  FAILS(SPRY_ERR_ARGUMENT, "NULL", spry_trsv(SPRY_OP_N, 1, L, &lower, NULL, 0, y));
  FAILS(SPRY_ERR_ARGUMENT, "NULL", spry_mat_prepare_solve(SPRY_OP_N, NULL, &lower));
  FAILS(SPRY_ERR_ARGUMENT, "op", spry_trsv((spry_op)'X', 1, L, &lower, b, 0, y));
  FAILS(SPRY_ERR_ARGUMENT, "square", spry_trsv(SPRY_OP_N, 1, wide, &lower, b, 0, two));
  FAILS(SPRY_ERR_ARGUMENT, "square", spry_mat_prepare_solve(SPRY_OP_N, wide, &lower));
  FAILS(SPRY_ERR_ARGUMENT, "x has 2 elements", spry_trsv(SPRY_OP_N, 1, L, &lower, two, 0, y));
  FAILS(SPRY_ERR_ARGUMENT, "y has 2 elements", spry_trsv(SPRY_OP_N, 1, L, &lower, b, 0, two));
  FAILS(SPRY_ERR_ARGUMENT, "overlap", spry_trsv(SPRY_OP_N, 1, L, &lower, head, 0, tail));

  /* The same elements in another order are not the same block. */
  const spry_block X = {constant(6, 1), .rows = 3, .cols = 2};
  const spry_block Y = {X.vector, .rows = 3, .cols = 2, .order = SPRY_ROW_MAJOR};
  FAILS(SPRY_ERR_ARGUMENT, "overlap", spry_trsm(SPRY_OP_N, 1, L, &lower, &X, 0, &Y));
  const spry_counters now = counters();
  CHECK(now.host_calls + now.native_calls + now.cusparse_calls == 0);
  EXPECT(y, 4, 5, 6);
  EXPECT(whole, 1, 2, 3, 4);
}

TEST(in_place_through_two_handles_on_one_array) {
  double array[] = {2, 9, 21};
  spry_vec *x;
  OK(spry_vec_wrap(ctx, SPRY_F64, 3, SPRY_ON_HOST, array, &x));
  OK(spry_vec_scale(5, own_vec(x)));
  OK(spry_trsm(SPRY_OP_N, 1, MAT(3, 2, 0, 0, 1, 4, 0, 0, 3, 5),
               &(spry_triangle){.half = SPRY_LOWER}, &(spry_block){x, .rows = 3, .cols = 1}, 0,
               &(spry_block){.array = array, .rows = 3, .cols = 1}));
  CHECK(array[0] == 5 && array[1] == 10 && array[2] == 15);
}
