/* Triangular solves of many shapes, against substitution. */
#include "support/block_fixture.h"
#include "support/random_fixture.h"

/* Row i of a lower triangle has up to length(i) entries beside its diagonal; the k-th is in
 * column(i, k), if that is inside the triangle. */
typedef struct {
  int64_t rows;
  int64_t (*length)(int64_t i);
  int64_t (*column)(int64_t i, int64_t k);
} shape;

static int64_t none(int64_t i) { return (void)i, 0; }
static int64_t three(int64_t i) { return (void)i, 3; }
static int64_t up_to_twelve(int64_t i) { return (void)i, random_below(13); }
static int64_t all_before(int64_t i) { return i; }
static int64_t sixty(int64_t i) { return (void)i, 60; }
static int64_t mostly_short(int64_t i) { return i % 29 == 28 ? i : random_below(5); }
static int64_t up_to_2000(int64_t i) {
  return i < 2000 ? i % 2 : (int64_t[]){0, 1, 4, 5, 31, 32, 33, 127, 128, 129, 513, 2000}[i % 12];
}

static int64_t just_before(int64_t i, int64_t k) { return i - 1 - k; }
static int64_t on_a_grid(int64_t i, int64_t k) {
  const int64_t stride = (int64_t[]){1, 12, 144}[k];
  return i / stride % 12 ? i - stride : -1;
}
static int64_t nearby(int64_t i, int64_t k) { return (void)k, i - 1 - random_below(100); }
static int64_t anywhere(int64_t i, int64_t k) { return (void)k, random_below(i); }
static int64_t in_three_levels(int64_t i, int64_t k) {
  return (void)k, i < 700 ? -1 : random_below(i / 700 * 700);
}
static int64_t first_or_anywhere(int64_t i, int64_t k) { return k == 0 ? 0 : anywhere(i, k); }

static const shape small = {150, mostly_short, anywhere};

/* Entries are small enough for the diagonal, even one of ones, to keep the solution's size near the
 * right-hand side's. With `litter`, the other half holds junk. */
static entries draw(const shape *s, spry_half half, bool litter) {
  const int64_t n = s->rows;
  int64_t *lengths = scratch(n, sizeof *lengths), total = 2 * n;
  for (int64_t i = 0; i < n; i++) total += lengths[i] = s->length(i);
  entries list = no_entries(n, n, total);
  for (int64_t i = 0; i < n; i++) {
    const int shift = variant.type == SPRY_I32 ? 0 : -2 - ilogb((double)lengths[i] + 0.5);
    for (int64_t k = 0; k < lengths[i]; k++) {
      const int64_t j = s->column(i, k);
      if (j >= 0 && j < i) add_entry(&list, i, j, random_value() * ldexpl(1, shift));
    }
    add_entry(&list, i, i, (i % 2 ? 2 : -2) + random_value());
    if (litter && i + 1 < n) add_entry(&list, i, i + 1 + random_below(n - i - 1), junk());
  }
  for (int64_t k = 0; half == SPRY_UPPER && k < list.count; k++) {
    list.row[k] = n - 1 - list.row[k];
    list.col[k] = n - 1 - list.col[k];
  }
  return list;
}

static number wrapped(number value) {
  return variant.type == SPRY_I32 ? (int32_t)(uint32_t)(int64_t)creall(value) : value;
}

/* Replaces each column of z by op(T)^-1 times it. */
static void substitute(spry_op op, entries stored, const spry_triangle *T, int cols, number *z) {
  const entries list = entries_after(op, stored);
  const int64_t n = list.rows;
  const bool forward = (T->half == SPRY_LOWER) == (op == SPRY_OP_N);
  int64_t *last = scratch(n, sizeof *last), *previous = scratch(list.count + 1, sizeof *previous);
  number *pivot = scratch(n, sizeof *pivot);
  for (int64_t k = 0; k < list.count; k++) { /* links each row's entries, counted from 1 */
    const int64_t i = list.row[k];
    if (list.col[k] == i) pivot[i] = list.value[k];
    if (list.col[k] == i || (list.col[k] < i) != forward) continue;
    previous[k + 1] = last[i];
    last[i] = k + 1;
  }
  for (number *x = z; x < z + n * cols; x += n)
    for (int64_t step = 0; step < n; step++) {
      const int64_t i = forward ? step : n - 1 - step;
      for (int64_t k = last[i]; k > 0; k = previous[k])
        x[i] -= list.value[k - 1] * x[list.col[k - 1]];
      x[i] = T->unit_diagonal ? wrapped(x[i]) : x[i] / pivot[i];
    }
}

static spry_status solve(spry_op op, number alpha, spry_mat *A, const spry_triangle *T,
                         const spry_block *X, number beta, const spry_block *Y) {
  const spry_c64 a = (spry_c64)alpha, b = (spry_c64)beta;
  const bool vectors = X->cols == 1 && X->vector && Y->vector && X->ld == 0 && Y->ld == 0;
  if (is_complex())
    return vectors ? spry_trsv_complex(op, &a, A, T, X->vector, &b, Y->vector)
                   : spry_trsm_complex(op, &a, A, T, X, &b, Y);
  return vectors ? spry_trsv(op, creal(a), A, T, X->vector, creal(b), Y->vector)
                 : spry_trsm(op, creal(a), A, T, X, creal(b), Y);
}

/* Draws the scalars, the scalings, the kind of diagonal and whether to solve in place. */
static void compare(spry_op op, spry_mat *A, entries list, spry_half half, int turn, int cols) {
  const int64_t n = list.rows, size = n * cols;
  const number alpha = random_below(2) ? random_factor() : 1;
  const number beta = random_below(2) ? random_value() : 0;
  const number *left = random_below(3) ? NULL : random_values(n);
  const number *right = random_below(3) ? NULL : random_values(n);
  const bool in_place = random_below(4) == 0, unit = variant.type == SPRY_I32 || !random_below(3);
  const spry_triangle T = {half, unit, left ? vec(n, left) : NULL,
                           .right = right ? vec(n, right) : NULL};
  const number *x = random_values(size), *y = in_place ? x : random_values(size);

  number *z = scratch(size, sizeof *z);
  for (int64_t k = 0; k < size; k++) z[k] = right ? right[k % n] * x[k] : x[k];
  substitute(op, list, &T, cols, z);
  double largest = 1;
  for (int64_t k = 0; k < size; k++) {
    largest = fmax(largest, cabs((spry_c64)z[k]));
    z[k] = wrapped(alpha * (left ? left[k % n] : 1) * z[k] + beta * y[k]);
  }

  const test_block *X = lay_out(x_layout(turn), n, cols, x);
  const test_block *Y = in_place ? X : lay_out(y_layout(turn), n, cols, beta == 0 ? NULL : y);
  OK(solve(op, alpha, A, &T, &X->block, beta, &Y->block));
  EXPECT_BLOCK_NEAR(Y, 100 * epsilon() * largest, z);
  if (!in_place) EXPECT_BLOCK_NEAR(X, 0, x);
}

TEST(solves_match_a_reference_in_every_format_and_state) {
  seed(1);
  FOR_EACH_VARIANT (EVERYTHING)
    for (spry_half half = SPRY_LOWER; half <= SPRY_UPPER; half++) {
      const entries list = draw(&small, half, true);
      spry_mat *A = mat(list);
      if (random_below(8) == 0) OK(spry_mat_place(A, SPRY_HOST_ONLY));
      for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++)
        compare(op, A, list, half, (int)random_below(LAYOUT_PAIRS), 1 + (int)random_below(3));
    }
}

TEST(solves_match_a_reference_with_1_to_20_right_hand_sides) {
  seed(2);
  FOR_EACH_VARIANT (TYPES)
    for (spry_half half = SPRY_LOWER; half <= SPRY_UPPER; half++) {
      const entries list = draw(&small, half, true);
      spry_mat *A = mat(list);
      for (int cols = 1; cols <= 20; cols++)
        for (int turn = 0; turn < ORDER_PAIRS; turn++)
          compare(any_op(), A, list, half,
                  turn + ORDER_PAIRS * (int)random_below(LAYOUT_PAIRS / ORDER_PAIRS), cols);
    }
}

static const shape shapes[] = {
    {1000, none, just_before},        {2100, up_to_twelve, in_three_levels},
    {1728, three, on_a_grid},         {1500, up_to_twelve, nearby},
    {1000, three, just_before},       {140, all_before, just_before},
    {2048, up_to_2000, just_before},  {2048, up_to_2000, anywhere},
    {2500, three, first_or_anywhere},
};

enum { SHAPES = sizeof shapes / sizeof *shapes };

TEST(solves_match_a_reference_on_every_shape_before_and_after_new_values) {
  seed(3);
  FOR_EACH_VARIANT (TYPES)
    for (const shape *s = shapes; s < shapes + SHAPES; s++)
      for (spry_half half = SPRY_LOWER; half <= SPRY_UPPER; half++) {
        const entries list = draw(s, half, random_below(2));
        spry_mat *A = mat(list);
        for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) compare(op, A, list, half, 0, 1);
        edit_slots(A, (spry_side)random_below(2), 0, -1);
        for (int64_t k = 0; k < list.count; k++) list.value[k] = -list.value[k];
        for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++)
          compare(op, A, list, half, (int)random_below(LAYOUT_PAIRS), 1 + (int)random_below(5));
      }
}

TEST(solves_match_a_reference_with_more_rows_than_a_gpu_has_threads) {
  seed(4);
  const entries list = draw(&(shape){300000, three, anywhere}, SPRY_LOWER, false);
  spry_mat *A = mat(list);
  compare(SPRY_OP_N, A, list, SPRY_LOWER, 0, 1);
  compare(SPRY_OP_T, A, list, SPRY_LOWER, 3, 2);
}

TEST(solves_repeat_bit_for_bit_and_move_nothing_once_prepared) {
  const spry_triangle lower = {SPRY_LOWER, .unit_diagonal = 0};
  use_options("engine=auto");
  seed(5);
  variant.state = SPRY_SYNC;
  for (const shape *s = shapes; s < shapes + SHAPES; s++)
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++) {
      const entries list = draw(s, SPRY_LOWER, true);
      spry_vec *b = vec(list.rows, random_values(list.rows)), *y = constant(list.rows, junk());
      OK(spry_trsv(op, 1, mat(list), &lower, b, 0, y));
      const number *first = contents(y);
      y = constant(list.rows, junk());
      spry_mat *A = mat(list); /* a second analysis must agree too */
      OK(spry_mat_prepare_solve(op, A, &lower));
      for (int run = 0; run < 10; run++) {
        const spry_counters before = counters();
        OK(spry_trsv(op, 1, A, &lower, b, 0, y));
        const spry_counters now = counters();
        CHECK(now.uploads == before.uploads && now.downloads == before.downloads);
        CHECK(now.plans_built == before.plans_built &&
              now.plans_refreshed == before.plans_refreshed);
        CHECK(backend_is("host") || now.host_calls == before.host_calls);
        EXPECT_NEAR(y, 0, list.rows, first);
      }
    }
}

TEST(without_room_for_an_analysis_csr_s_own_arrays_serve) {
  if (backend_is("host")) skip("the host backend has no plans");
  seed(6);
  FOR_EACH_VARIANT (TYPES)
    for (int turn = 0; turn < 4; turn++) {
      const spry_half half = turn % 2 ? SPRY_UPPER : SPRY_LOWER;
      const entries list = draw(&(shape){1000, sixty, just_before}, half, false);
      char options[64]; /* the matrix, and room for vectors but not for its values again */
      snprintf(options, sizeof options, "engine=auto memory_limit=%ld",
               (long)((list.count + 20 * list.rows) * (spry_type_size(variant.type) + 4)));
      use_options(options);
      compare(SPRY_OP_N, mat(list), list, half, 0, 1 + turn / 2);
      CHECK(counters().host_calls == 0);
    }
}
