/* Scaling, norms, parts, sums and products of matrices, against references on dense arrays. */
#include "support/random_fixture.h"

/* Where the device's kernels were due, the host's must not have run. */
static void expect_device_since(spry_counters before) {
  if (backend_is("host")) return;
  const spry_counters now = counters();
  CHECK(now.host_calls == before.host_calls && now.downloads == before.downloads);
  CHECK(now.native_calls + now.cublas_calls > before.native_calls + before.cublas_calls);
}

TEST(scaling_on_either_side) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *left = small_sample(), *right = small_sample();
    OK(spry_mat_scale_left(VEC(1, 2, 3), left));
    OK(spry_mat_scale_right(VEC(1, 2, 3), right));
    EXPECT(product(left, VEC(1, 2, 3)), 7, 0, 78);
    EXPECT(product(right, VEC(1, 2, 3)), 19, 0, 64);

    spry_mat *wide = MAT(1, 1, 2);
    OK(spry_mat_scale_left(VEC(3), wide));
    OK(spry_mat_scale_right(VEC(1, -1), wide));
    expect_entries(wide, 0, dense_entries(1, NUMBERS(3, -6)));
    FAILS(SPRY_ERR_ARGUMENT, "d has 2 elements where 1", spry_mat_scale_left(VEC(1, 2), wide));
  }
}

TEST(padding_stays_inert_under_an_infinite_factor) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    if (is_complex()) continue; /* there infinity times anything has a NaN part */
    spry_mat *A = small_sample(), *B = MAT(2, 1, 0, 0, 0, 1, 1);
    OK(spry_mat_scale_left(VEC(1, INFINITY, 1), A));
    EXPECT(product(A, VEC(1, 2, 3)), 7, 0, 26);
    OK(spry_mat_scale_right(VEC(1, INFINITY, 1), A));
    EXPECT(product(A, VEC(1, 2, 3)), 7, 0, INFINITY);
    OK(spry_mat_scale(INFINITY, B));
    EXPECT(product(B, VEC(1, 1, 1)), INFINITY, INFINITY);
  }
}

TEST(scaling_runs_on_the_current_side_and_refreshes_every_plan) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = small_sample();
    const spry_counters before = counters();
    OK(spry_mat_scale(-2, A));
    CHECK(counters().uploads == before.uploads && counters().downloads == before.downloads);
    if (!backend_is("host"))
      CHECK(spry_mat_state(A) == (variant.state == SPRY_HOST ? SPRY_HOST : SPRY_DEV));
    CHECK(counters().cublas_calls - before.cublas_calls ==
          (uses_cusparse() && variant.state != SPRY_HOST));

    spry_vec *x = VEC(1, 2, 3), *y = VEC(0, 0, 0);
    for (int factor = -2; factor >= -4; factor *= 2) {
      EXPECT(product(A, x), 7 * factor, 0, 26 * factor);
      OK(spry_spmv(SPRY_OP_T, 1, A, x, 0, y));
      EXPECT(y, 10 * factor, 12 * factor, 17 * factor);
      OK(spry_mat_scale_left(VEC(2, 2, 2), A));
    }
  }
}

TEST(scaling_by_zero_and_by_complex_numbers) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = MAT(1, junk(), 1), *B = MAT(1, 2);
    OK(spry_mat_scale(0, A));
    EXPECT(product(A, VEC(1, 1)), 0);
    CHECK(spry_mat_nnz(A) == 2);
    if (!is_complex()) {
      FAILS(SPRY_ERR_ARGUMENT, "alpha 0+1i", spry_mat_scale_complex(&(spry_c64){I}, B));
      continue;
    }
    OK(spry_mat_scale_complex(&(spry_c64){I}, B));
    OK(spry_mat_scale_left(VEC(1 + I), B));
    EXPECT(product(B, VEC(1)), -2 + 2 * I);
  }
}

TEST(the_diagonal_of_any_shape) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_vec *d = constant(2, junk());
    OK(spry_mat_diagonal(MAT(2, 1, 0, 0, 2, 0, 0, 0, 0), d));
    EXPECT(d, 1, 0);
    OK(spry_mat_diagonal(MAT(3, 0, 2, 3, 4, 5, 6), d));
    EXPECT(d, 0, 4);
    OK(spry_mat_diagonal(mat(no_entries(2, 5, 0)), d));
    EXPECT(d, 0, 0);
    FAILS(SPRY_ERR_ARGUMENT, "has 2 elements where 3", spry_mat_diagonal(small_sample(), d));
  }
}

static double largest_row_norm(entries list) {
  double *sums = scratch(list.rows, sizeof *sums), largest = 0;
  for (int64_t k = 0; k < list.count; k++) sums[list.row[k]] += (double)cabsl(list.value[k]);
  for (int64_t i = 0; i < list.rows; i++) largest = fmax(largest, sums[i]);
  return largest;
}

static double norm_of(spry_mat *A, spry_norm_kind kind) {
  double norm = -1;
  OK(spry_mat_norm(A, kind, &norm));
  return norm;
}

TEST(row_norms_add_magnitudes) {
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    spry_mat *A = MAT(2, -1, 0, 2, 3, -4, -5);
    spry_vec *sums;
    double got[3];
    OK(spry_vec_create(ctx, SPRY_F64, 3, &sums));
    OK(spry_mat_row_norms(SPRY_OP_T, A, own_vec(sums)));
    OK(spry_vec_store(sums, 0, 3, got));
    CHECK(got[0] == 4 && got[1] == 4 && got[2] == 7);
    FAILS(SPRY_ERR_ARGUMENT, "sums", spry_mat_row_norms(SPRY_OP_N, A, sums));
  }
}

TEST(row_sums_and_norms_match_a_reference) {
  seed(31);
  FOR_EACH_VARIANT (EVERYTHING) {
    const entries list = random_entries(40 + random_below(40), 30 + random_below(40), 20);
    spry_mat *A = mat(list);
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
      const entries op_list = entries_after(op, list);
      spry_vec *sums = constant(op_list.rows, junk());
      const spry_counters before = counters();
      OK(spry_mat_row_sums(op, A, sums));
      expect_device_since(before);
      EXPECT_NEAR(sums, 100 * epsilon(), op_list.rows,
                  reference_product(op_list, contents(constant(op_list.cols, 1))));
    }
    const spry_counters before = counters();
    CHECK(fabs(norm_of(A, SPRY_NORM_INFINITY) - largest_row_norm(list)) < 1e-12);
    CHECK(fabs(norm_of(A, SPRY_NORM_ONE) - largest_row_norm(entries_after(SPRY_OP_T, list))) <
          1e-12);
    CHECK(fabsl(norm_of(A, SPRY_NORM_FROBENIUS) - reference_norm(list.count, list.value)) < 1e-12);
    expect_device_since(before);
  }
}

static void expect_column_sums(spry_mat *A, spry_vec *sums, number first, number second) {
  OK(spry_mat_row_sums(SPRY_OP_T, A, sums));
  EXPECT_NEAR(sums, 0, NUMBERS(first, second));
}

TEST(column_sums_take_the_transposed_copy_of_an_spmv_only_while_it_is_current) {
  FOR_EACH_VARIANT (TYPES) {
    spry_mat *A = MAT(2, 1, 2, 3, 4);
    spry_vec *sums = constant(2, 0);
    OK(spry_mat_prepare(SPRY_OP_T, A));
    expect_column_sums(A, sums, 4, 6);
    const spry_counters before = counters();
    expect_column_sums(A, sums, 4, 6);
    CHECK(counters().device.allocations == before.device.allocations);
    OK(spry_mat_scale(2, A));
    expect_column_sums(A, sums, 8, 12);
  }
}

TEST(matrix_norms_keep_their_range_and_their_NaN) {
  FOR_EACH_VARIANT (FORMATS | STATES) {
    CHECK(fabs(norm_of(MAT(2, 3e200, 0, 0, 4e200), SPRY_NORM_FROBENIUS) / 5e200 - 1) < 1e-15);
    CHECK(fabs(norm_of(MAT(1, 3e-200, 4e-200), SPRY_NORM_FROBENIUS) / 5e-200 - 1) < 1e-15);
    for (spry_norm_kind kind = SPRY_NORM_ONE; kind <= SPRY_NORM_FROBENIUS; kind++) {
      CHECK(isnan(norm_of(MAT(2, 1, NAN, 9, 2), kind)));
      CHECK(norm_of(MAT(2, 1, -INFINITY, 9, 2), kind) == INFINITY);
      CHECK(norm_of(mat(no_entries(0, 3, 0)), kind) == 0);
    }
  }
  double norm;
  FAILS(SPRY_ERR_ARGUMENT, "kind 0", spry_mat_norm(small_sample(), 0, &norm));
}

static entries within(entries list, const int64_t first[2], const int64_t size[2], int64_t lowest,
                      int64_t highest) {
  entries kept = no_entries(size[0], size[1], list.count);
  for (int64_t k = 0; k < list.count; k++) {
    const int64_t i = list.row[k] - first[0], j = list.col[k] - first[1];
    if (i >= 0 && i < size[0] && j >= 0 && j < size[1] && j - i >= lowest && j - i <= highest)
      add_entry(&kept, i, j, list.value[k]);
  }
  return kept;
}

TEST(triangles_and_submatrices_match_a_reference) {
  seed(32);
  FOR_EACH_VARIANT (EVERYTHING) {
    const int64_t size[] = {30 + random_below(40), 30 + random_below(40)}, corner[] = {0, 0};
    const entries list = random_entries(size[0], size[1], 20);
    spry_mat *A = mat(list), *part;
    const int64_t diagonals[] = {0, -1, 1, random_below(80) - 40, INT64_MIN, INT64_MAX};
    for (const int64_t *d = diagonals; d < diagonals + 6; d++) {
      const bool lower = random_below(2);
      const spry_counters before = counters();
      OK(spry_mat_triangle(A, lower ? SPRY_LOWER : SPRY_UPPER, *d, &part));
      expect_device_since(before);
      CHECK(spry_mat_format(own_mat(part)) == variant.format);
      expect_entries(part, 0,
                     within(list, corner, size, lower ? INT64_MIN : *d, lower ? *d : INT64_MAX));

      const int64_t first[] = {random_below(size[0] + 1), random_below(size[1] + 1)};
      const int64_t kept[] = {random_below(size[0] - first[0] + 1),
                              random_below(size[1] - first[1] + 1)};
      OK(spry_mat_submatrix(A, first[0], kept[0], first[1], kept[1], &part));
      expect_entries(own_mat(part), 0, within(list, first, kept, INT64_MIN, INT64_MAX));
    }
  }
  spry_mat *part;
  FAILS(SPRY_ERR_ARGUMENT, "2 rows from 2 on do not lie within the matrix's 3",
        spry_mat_submatrix(small_sample(), 2, 2, 0, 3, &part));
  FAILS(SPRY_ERR_ARGUMENT, "columns from -1",
        spry_mat_submatrix(small_sample(), 0, 3, -1, 2, &part));
  FAILS(SPRY_ERR_ARGUMENT, "half 0", spry_mat_triangle(small_sample(), 0, 0, &part));
}

/* Sums of terms, where a place that got any term is an entry. */
typedef struct {
  int64_t rows, cols;
  number *value;
  bool *is_entry;
} table;

static table empty_table(int64_t rows, int64_t cols) {
  return (table){rows, cols, scratch(rows * cols, sizeof(number)),
                 scratch(rows * cols, sizeof(bool))};
}

static void add_term(table t, int64_t i, int64_t j, number term) {
  t.value[i * t.cols + j] += term;
  t.is_entry[i * t.cols + j] = true;
}

static entries entries_in(table t) {
  entries list = no_entries(t.rows, t.cols, t.rows * t.cols);
  for (int64_t k = 0; k < list.capacity; k++)
    if (t.is_entry[k]) add_entry(&list, k / t.cols, k % t.cols, t.value[k]);
  return list;
}

/* A matrix in any format, of which op gives the list. */
static spry_mat *other_operand(spry_op op, entries list) {
  spry_mat *B = mat(entries_after(op, list));
  OK(spry_mat_reformat(B, (spry_format)random_below(format_count())));
  return B;
}

TEST(sums_match_a_reference) {
  seed(33);
  FOR_EACH_VARIANT (EVERYTHING) {
    const int64_t rows = 1 + random_below(70), cols = 1 + random_below(70);
    const entries a = random_entries(rows, cols, 15), b = random_entries(rows, cols, 25);
    const spry_op op_a = any_op(), op_b = any_op();
    const spry_c64 alpha = (spry_c64)random_value();
    spry_mat *A = mat(entries_after(op_a, a)), *B = other_operand(op_b, b), *C;
    const spry_counters before = counters();
    OK(spry_mat_add_complex(op_a, A, &alpha, op_b, B, &C));
    expect_device_since(before);

    const table sum = empty_table(rows, cols);
    for (int64_t k = 0; k < a.count; k++) add_term(sum, a.row[k], a.col[k], a.value[k]);
    for (int64_t k = 0; k < b.count; k++) add_term(sum, b.row[k], b.col[k], alpha * b.value[k]);
    CHECK(spry_mat_format(own_mat(C)) == variant.format);
    expect_entries(C, 8 * epsilon(), entries_in(sum));
  }
}

TEST(a_sum_keeps_what_cancels_and_ignores_what_zero_scales) {
  spry_mat *A = small_sample(), *C;
  OK(spry_mat_add(SPRY_OP_N, A, -1, SPRY_OP_N, A, &C));
  CHECK(spry_mat_nnz(own_mat(C)) == 5 && norm_of(C, SPRY_NORM_ONE) == 0);
  OK(spry_mat_add(SPRY_OP_N, MAT(1, 3, 0), 0, SPRY_OP_N, MAT(1, NAN, NAN), &C));
  CHECK(spry_mat_nnz(own_mat(C)) == 2 && norm_of(C, SPRY_NORM_ONE) == 3);
}

TEST(spgemm_matches_a_reference) {
  seed(34);
  FOR_EACH_VARIANT (EVERYTHING) {
    const int64_t rows = 1 + random_below(50), inner = random_below(50),
                  cols = 1 + random_below(50);
    const entries a = random_entries(rows, inner, 10), b = random_entries(inner, cols, 10);
    const spry_op op_a = any_op(), op_b = any_op();
    spry_mat *A = mat(entries_after(op_a, a)), *B = other_operand(op_b, b), *C;
    const spry_counters before = counters();
    OK(spry_spgemm(op_a, A, op_b, B, &C));
    expect_device_since(before);

    const table sum = empty_table(rows, cols);
    for (int64_t k = 0; k < a.count; k++)
      for (int64_t l = 0; l < b.count; l++)
        if (a.col[k] == b.row[l]) add_term(sum, a.row[k], b.col[l], a.value[k] * b.value[l]);
    CHECK(spry_mat_format(own_mat(C)) == variant.format);
    expect_entries(C, 100 * epsilon(), entries_in(sum));
  }
}

enum { GAP = 10000, CLUSTER = 73, CLUSTERS = 300, WIDE = GAP * CLUSTERS };
static int64_t uneven_length(int64_t i) { return i % 50 == 7 ? 300 : i % 4; }
static int64_t short_length(int64_t i) { return i % 200 == 7 ? 40 : i % 3; }
static int64_t near_column(int64_t i, int64_t k) { return i % 20 + k; }
static int64_t spread_column(int64_t i, int64_t k) { return k * GAP + i % 37 * (k % 3); }
static int64_t folded(int64_t column) { return column / GAP * CLUSTER + column % GAP; }

/* Rows of C from none to thousands of entries, over more columns than a GPU's block can mark at
 * once. */
TEST(spgemm_takes_rows_of_any_length_and_width) {
  int64_t (*const lengths[])(int64_t) = {uneven_length, short_length};
  FOR_EACH_VARIANT (TYPES)
    for (int k = 0; k < 2; k++) {
      const entries a = entries_on(&(row_pattern){400, 320, lengths[k], near_column});
      const entries b = entries_on(&(row_pattern){320, WIDE, lengths[k], spread_column});
      spry_mat *C;
      OK(spry_spgemm(SPRY_OP_N, mat(a), SPRY_OP_N, mat(b), &C));
      const entries c = entries_of(own_mat(C));
      number *row = scratch((int64_t)CLUSTERS * CLUSTER, sizeof *row);
      bool *is_stored = scratch((int64_t)CLUSTERS * CLUSTER, sizeof *is_stored);
      for (int64_t i = 0, in_a = 0, in_c = 0; i < a.rows; i++) {
        int64_t stored = 0;
        for (; in_a < a.count && a.row[in_a] == i; in_a++)
          for (int64_t l = 0; l < b.count; l++) {
            if (b.row[l] != a.col[in_a]) continue;
            stored += !is_stored[folded(b.col[l])];
            is_stored[folded(b.col[l])] = true;
            row[folded(b.col[l])] += a.value[in_a] * b.value[l];
          }
        for (; stored > 0; stored--, in_c++) {
          const int64_t j = folded(c.col[in_c]);
          CHECK(c.row[in_c] == i && is_stored[j] && (stored == 1 || c.col[in_c] < c.col[in_c + 1]));
          CHECK(cabsl(c.value[in_c] - row[j]) <= 1e4 * epsilon());
          row[j] = is_stored[j] = 0;
        }
        CHECK(in_c == c.count || c.row[in_c] > i);
      }
    }
}

TEST(integer_algebra_wraps) {
  variant.type = SPRY_I32;
  spry_mat *A = MAT(1, INT32_MAX), *C;
  OK(spry_spgemm(SPRY_OP_N, A, SPRY_OP_N, A, &C));
  expect_entries(own_mat(C), 0, dense_entries(1, NUMBERS(1)));
  OK(spry_mat_add(SPRY_OP_N, A, 1, SPRY_OP_N, C, &C));
  expect_entries(own_mat(C), 0, dense_entries(1, NUMBERS(INT32_MIN)));
  CHECK(norm_of(C, SPRY_NORM_ONE) == 0x1p31);
}

TEST(an_spgemm_with_too_many_entries_is_refused) {
  enum { N = 50000 };
  entries ones = no_entries(N, 1, N);
  for (int i = 0; i < N; i++) add_entry(&ones, i, 0, 1);
  FOR_EACH_VARIANT (STATES) {
    spry_mat *A = mat(ones), *C;
    FAILS(SPRY_ERR_LIMIT, "2500000000 or more entries",
          spry_spgemm(SPRY_OP_N, A, SPRY_OP_T, A, &C));
    OK(spry_spgemm(SPRY_OP_T, A, SPRY_OP_N, A, &C));
    expect_entries(own_mat(C), 0, dense_entries(1, NUMBERS(N)));
  }
}

TEST(operands_that_do_not_match_are_refused) {
  spry_mat *A = MAT(1, 1, 2), *C;
  FAILS(SPRY_ERR_ARGUMENT, "op(A) is 1 x 2, but op(B) is 1 x 2",
        spry_spgemm(SPRY_OP_N, A, SPRY_OP_N, A, &C));
  FAILS(SPRY_ERR_ARGUMENT, "op(B) is 2 x 1", spry_mat_add(SPRY_OP_N, A, 1, SPRY_OP_T, A, &C));
  FAILS(SPRY_ERR_ARGUMENT, "B is NULL", spry_mat_add(SPRY_OP_N, A, 1, SPRY_OP_N, NULL, &C));
  variant.type = SPRY_F32;
  FAILS(SPRY_ERR_ARGUMENT, "B has type f32", spry_spgemm(SPRY_OP_T, A, SPRY_OP_N, MAT(1, 1), &C));
  CHECK(!C);
}
