/* Seeded random sequences of changes to a matrix, against a dense shadow. The numbers are small
 * integers, so every type must agree exactly. */
#include "support/block_fixture.h"
#include "support/random_fixture.h"

enum { STEPS = 40, LARGEST_VALUE = 200 };

typedef struct {
  int64_t rows, cols;
  struct shadow_cell {
    bool is_stored;
    number value;
  } at[MOST_SIZE][MOST_SIZE];
} dense_shadow;

static spry_mat *A;
static dense_shadow shadow;

static void cast_shadow(entries list) {
  shadow = (dense_shadow){list.rows, .cols = list.cols};
  for (int64_t k = 0; k < list.count; k++) {
    struct shadow_cell *cell = &shadow.at[list.row[k]][list.col[k]];
    *cell = (struct shadow_cell){true, cell->value + list.value[k]};
  }
}

#define FOR_EACH_ENTRY(i, j)                  \
  for (int64_t i = 0; i < shadow.rows; i++)   \
    for (int64_t j = 0; j < shadow.cols; j++) \
      if (shadow.at[i][j].is_stored)

static entries shadow_entries(spry_op op) {
  int64_t count = 0;
  FOR_EACH_ENTRY (i, j) count++;
  entries list = no_entries(shadow.rows, shadow.cols, count);
  FOR_EACH_ENTRY (i, j) add_entry(&list, i, j, shadow.at[i][j].value);
  return entries_after(op, list);
}

static void add_to_shadow(number factor, entries list, spry_repeats repeats, bool only_if_stored) {
  for (int64_t k = 0; k < list.count; k++) {
    struct shadow_cell *cell = &shadow.at[list.row[k]][list.col[k]];
    if (only_if_stored && !cell->is_stored) continue;
    const number kept = repeats == SPRY_REPEATS_ADD ? cell->value : 0;
    *cell = (struct shadow_cell){true, kept + factor * list.value[k]};
  }
}

/* Keeps a window, and of that the diagonals from `lowest` to `highest`. */
static void cut_shadow(int64_t top, int64_t rows, int64_t left, int64_t cols, int64_t lowest,
                       int64_t highest) {
  entries kept = no_entries(rows, cols, rows * cols);
  FOR_EACH_ENTRY (i, j)
    if (i >= top && i < top + rows && j >= left && j < left + cols && j - i >= lowest &&
        j - i <= highest)
      add_entry(&kept, i - top, j - left, shadow.at[i][j].value);
  cast_shadow(kept);
}

/* In no order, and with repeats. */
static entries some_entries(void) {
  const int64_t count = shadow.rows * shadow.cols > 0 ? random_below(60) : 0;
  entries list = no_entries(shadow.rows, shadow.cols, count);
  while (list.count < count) {
    const int64_t i = random_below(shadow.rows), j = random_below(shadow.cols);
    add_entry(&list, i, j, small_value());
  }
  return list;
}

#define REPLACE_BY(call) (OK(call), own_mat(A))

static void start_anew(void) {
  const int64_t rows = any_size();
  const entries list = any_entries(rows, random_below(2) ? rows : any_size());
  A = mat(list);
  cast_shadow(list);
}

static void move(void) {
  const spry_placement placement = random_below(4) ? SPRY_ANYWHERE : SPRY_HOST_ONLY;
  OK(spry_mat_place(A, placement));
  if (placement == SPRY_HOST_ONLY) return;
  void *values;
  const spry_side side = any_side();
  OK(random_below(2) ? spry_mat_edit(A, side, &values)
                     : spry_mat_view(A, side, (const void **)&values));
  OK(spry_mat_release(A));
}

static void change_format(void) {
  spry_mat *old = A;
  switch (random_below(5)) {
  case 0: REPLACE_BY(spry_mat_convert(A, any_format(), &A)); break;
  case 1: REPLACE_BY(spry_mat_convert_hyb(A, random_below(6), &A)); break;
  case 2: REPLACE_BY(spry_mat_clone(A, &A)); break;
  case 3:
    REPLACE_BY(spry_mat_cast(A, SPRY_C64, &A));
    REPLACE_BY(spry_mat_cast(A, variant.type, &A));
    break;
  default: OK(spry_mat_reformat(A, any_format())); return;
  }
  OK(spry_mat_scale(0, old)); /* the copy must not notice */
}

static void transpose(void) {
  const spry_op op = any_op();
  REPLACE_BY(spry_mat_transpose(op, A, &A));
  cast_shadow(shadow_entries(op));
}

static void scale(void) {
  const number *d = small_values(MOST_SIZE);
  const int64_t way = random_below(3);
  OK(way == 0   ? spry_mat_scale_left(vec(shadow.rows, d), A)
     : way == 1 ? spry_mat_scale_right(vec(shadow.cols, d), A)
                : spry_mat_scale_complex(&(spry_c64){(spry_c64)*d}, A));
  FOR_EACH_ENTRY (i, j) shadow.at[i][j].value *= d[way == 0 ? i : way == 1 ? j : 0];
}

static void update(void) {
  const entries news = some_entries();
  const spry_repeats repeats = (spry_repeats)random_below(2);
  int64_t skipped;
  if (random_below(2))
    OK(spry_mat_update(A, news.count, SPRY_I64, 0, news.row, news.col,
                       typed_array(news.count, news.value), repeats, &skipped));
  else
    OK(spry_mat_update_from(A, 0, index_vector(SPRY_I64, news.count, news.row),
                            index_vector(SPRY_I64, news.count, news.col),
                            vec(news.count, news.value), repeats, &skipped));
  for (int64_t k = 0; k < news.count; k++)
    skipped -= !shadow.at[news.row[k]][news.col[k]].is_stored;
  CHECK(skipped == 0);
  add_to_shadow(1, news, repeats, true);
}

static void insert(void) {
  const entries news = some_entries();
  const spry_repeats repeats = (spry_repeats)random_below(2);
  OK(spry_mat_insert(A, news.count, SPRY_I64, 0, news.row, news.col,
                     typed_array(news.count, news.value)));
  OK(spry_mat_assemble(A, repeats));
  add_to_shadow(1, news, repeats, false);
}

static void resize(void) {
  const int64_t rows = any_size(), cols = any_size();
  OK(spry_mat_resize(A, rows, cols));
  cut_shadow(0, rows, 0, cols, -MOST_SIZE, MOST_SIZE);
}

static void take_part(void) {
  if (random_below(2)) {
    const int64_t diagonal = random_below(21) - 10;
    const bool lower = random_below(2);
    REPLACE_BY(spry_mat_triangle(A, lower ? SPRY_LOWER : SPRY_UPPER, diagonal, &A));
    cut_shadow(0, shadow.rows, 0, shadow.cols, lower ? -MOST_SIZE : diagonal,
               lower ? diagonal : MOST_SIZE);
    return;
  }
  const int64_t top = random_below(shadow.rows / 4 + 1), left = random_below(shadow.cols / 4 + 1);
  const int64_t rows = shadow.rows - 2 * top, cols = shadow.cols - 2 * left;
  REPLACE_BY(spry_mat_submatrix(A, top, rows, left, cols, &A));
  cut_shadow(top, rows, left, cols, -MOST_SIZE, MOST_SIZE);
}

static void add_another(void) {
  const spry_op op = any_op();
  const number alpha = small_value();
  const entries other = any_entries(shadow.rows, shadow.cols);
  REPLACE_BY(spry_mat_add_complex(SPRY_OP_N, A, &(spry_c64){(spry_c64)alpha}, op,
                                  mat(entries_after(op, other)), &A));
  add_to_shadow(alpha, other, SPRY_REPEATS_ADD, false);
}

static void multiply_by_another(void) {
  const spry_op op = any_op(), other_op = any_op();
  const entries left = shadow_entries(op), right = any_entries(left.cols, any_size());
  REPLACE_BY(spry_spgemm(op, A, other_op, mat(entries_after(other_op, right)), &A));
  shadow = (dense_shadow){left.rows, .cols = right.cols};
  for (int64_t k = 0; k < left.count; k++)
    for (int64_t l = 0; l < right.count; l++) {
      if (left.col[k] != right.row[l]) continue;
      struct shadow_cell *cell = &shadow.at[left.row[k]][right.col[l]];
      *cell = (struct shadow_cell){true, cell->value + left.value[k] * right.value[l]};
    }
}

/* The checks that follow leave plans and copies behind, for later changes to make stale. */

static void expect_same_entries(void) { expect_entries(A, 0, shadow_entries(SPRY_OP_N)); }

static void expect_products(void) {
  const spry_op op = any_op();
  const entries list = shadow_entries(op);
  const int64_t columns = random_below(2) ? 1 : random_below(11);
  const int turn = (int)random_below(LAYOUT_PAIRS);
  const spry_c64 alpha = (spry_c64)small_value(), beta = (spry_c64)small_value();
  number *x = small_values(list.cols * columns), *y = small_values(list.rows * columns);
  const test_block *X = lay_out(x_layout(turn), list.cols, columns, x);
  const test_block *Y = lay_out(y_layout(turn), list.rows, columns, beta == 0 ? NULL : y);
  OK(spry_spmm_complex(op, &alpha, A, &X->block, &beta, &Y->block));
  for (int64_t c = 0; c < columns; c++) {
    const number *sums = reference_product(list, x + c * list.cols);
    for (int64_t i = 0; i < list.rows; i++)
      y[c * list.rows + i] = alpha * sums[i] + beta * y[c * list.rows + i];
  }
  EXPECT_BLOCK_NEAR(Y, 0, y);
}

static void expect_solution(void) {
  const spry_op op = any_op();
  const spry_triangle T = {random_below(2) ? SPRY_LOWER : SPRY_UPPER, 1, .leading_block = 1};
  const int64_t n = shadow.rows < shadow.cols ? shadow.rows : shadow.cols;
  entries triangle = no_entries(n, n, n * n);
  for (int64_t i = 0; i < n; i++) add_entry(&triangle, i, i, 1);
  FOR_EACH_ENTRY (i, j)
    if (i < n && j < n && (T.half == SPRY_LOWER ? j < i : j > i))
      add_entry(&triangle, i, j, shadow.at[i][j].value);
  const number *x = small_values(n);
  spry_vec *b = vec(n, reference_product(entries_after(op, triangle), x));
  spry_vec *y = random_below(2) ? b : constant(n, junk());
  OK(spry_trsv(op, 1, A, &T, b, 0, y));
  EXPECT_NEAR(y, 0, n, x);
}

static void expect_row_sums(void) {
  const spry_op op = any_op();
  const entries list = shadow_entries(op);
  spry_vec *sums = constant(list.rows, junk());
  OK(spry_mat_row_sums(op, A, sums));
  EXPECT_NEAR(sums, 0, list.rows, reference_product(list, contents(constant(list.cols, 1))));
}

static void expect_diagonal(void) {
  const int64_t n = shadow.rows < shadow.cols ? shadow.rows : shadow.cols;
  number wanted[MOST_SIZE];
  for (int64_t i = 0; i < n; i++) wanted[i] = shadow.at[i][i].value;
  spry_vec *diagonal = constant(n, junk());
  OK(spry_mat_diagonal(A, diagonal));
  EXPECT_NEAR(diagonal, 0, n, wanted);
}

static bool is_exact_in_every_type(void) {
  FOR_EACH_ENTRY (i, j)
    if (fabsl(creall(shadow.at[i][j].value)) + fabsl(cimagl(shadow.at[i][j].value)) > LARGEST_VALUE)
      return false;
  return true;
}

/* What keeps the plans, and what uses them, comes more often. */
static void (*const steps[])(void) = {move,
                                      move,
                                      scale,
                                      scale,
                                      update,
                                      update,
                                      change_format,
                                      change_format,
                                      transpose,
                                      insert,
                                      resize,
                                      take_part,
                                      add_another,
                                      multiply_by_another,
                                      expect_products,
                                      expect_products,
                                      expect_products,
                                      expect_products,
                                      expect_solution,
                                      expect_solution,
                                      expect_solution,
                                      expect_same_entries,
                                      expect_row_sums,
                                      expect_diagonal};

TEST(random_changes_to_a_matrix_match_a_shadow) {
  FOR_EACH_SEED (TYPES, 150) {
    start_anew();
    for (int step = 0; step < STEPS; step++) {
      steps[random_below(sizeof steps / sizeof *steps)]();
      if (is_exact_in_every_type()) continue;
      expect_same_entries();
      start_anew();
    }
    expect_products();
    expect_same_entries();
  }
}
