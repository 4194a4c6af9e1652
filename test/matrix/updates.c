/* Resizing a matrix, and updating and reading its entries by their indices. */
#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

/* index_vector would leave them on the device. */
static spry_vec *host_indices(spry_type type, int64_t count, const int64_t *indices) {
  spry_vec *x;
  void *data;
  OK(spry_vec_create(ctx, type, count, &x));
  OK(spry_vec_overwrite(own_vec(x), SPRY_ON_HOST, &data));
  for (int64_t k = 0; k < count; k++)
    if (type == SPRY_I32)
      ((int32_t *)data)[k] = (int32_t)indices[k];
    else
      ((int64_t *)data)[k] = indices[k];
  OK(spry_vec_release(x));
  return x;
}

static spry_status update(spry_mat *A, bool from_vectors, entries news, spry_repeats repeats,
                          int64_t *skipped) {
  if (!from_vectors)
    return spry_mat_update(A, news.count, SPRY_I64, 0, news.row, news.col,
                           typed_array(news.count, news.value), repeats, skipped);
  return spry_mat_update_from(A, 0, host_indices(SPRY_I32, news.count, news.row),
                              host_indices(SPRY_I32, news.count, news.col),
                              vec(news.count, news.value), repeats, skipped);
}

/* Returns how many of the news name no entry. */
static int64_t apply(entries news, spry_repeats repeats, entries list) {
  int64_t missing = news.count;
  for (int64_t n = 0; n < news.count; n++)
    for (int64_t k = 0; k < list.count; k++)
      if (list.row[k] == news.row[n] && list.col[k] == news.col[n]) {
        list.value[k] = news.value[n] + (repeats == SPRY_REPEATS_ADD ? list.value[k] : 0);
        missing--;
      }
  return missing;
}

TEST(updates_reach_stored_entries_and_skip_the_rest) {
  enum { ROWS = 37, COLS = 9, NEWS = 300 };
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    const entries list = random_entries(ROWS, COLS, 40);
    spry_mat *A = mat(list);
    for (int turn = 0; turn < 4; turn++) {
      const spry_repeats repeats = turn / 2 ? SPRY_REPEATS_OVERWRITE : SPRY_REPEATS_ADD;
      entries news = no_entries(ROWS, COLS, NEWS);
      while (news.count < NEWS) {
        const int64_t i = random_below(ROWS + 2) - 1, j = random_below(COLS + 2) - 1;
        add_entry(&news, i, j, (number)random_below(9));
      }
      int64_t skipped;
      OK(update(A, turn % 2, news, repeats, &skipped));
      CHECK(skipped == apply(news, repeats, list));
      expect_entries(A, 200 * epsilon(), list);
    }
  }
}

TEST(updates_outside_the_pattern_can_be_refused) {
  const int64_t rows[] = {1, 1, INT64_MIN}, cols[] = {1, 2, INT64_MAX};
  FOR_EACH_VARIANT (FORMATS | STATES) {
    spry_mat *A = MAT(2, 1, 0, 2, 3);
    spry_vec *i = host_indices(SPRY_I64, 3, rows), *j = host_indices(SPRY_I64, 3, cols);
    FAILS(SPRY_ERR_ARGUMENT, "no entry (1, 2), counting from 1",
          spry_mat_update(A, 3, SPRY_I64, 1, rows, cols, typed_array(NUMBERS(7, 8, 9)),
                          SPRY_REPEATS_ADD, NULL));
    FAILS(SPRY_ERR_ARGUMENT, "no entry (1, 2), counting from 1",
          spry_mat_update_from(A, 1, i, j, VEC(7, 8, 9), SPRY_REPEATS_ADD, NULL));
    FAILS(SPRY_ERR_ARGUMENT, "needs SPRY_REPEATS_ADD or",
          spry_mat_update_from(A, 1, i, j, VEC(7, 8, 9), SPRY_REPEATS_REFUSE, NULL));
    FAILS(SPRY_ERR_ARGUMENT, "values",
          spry_mat_update_from(A, 1, i, j, VEC(7, 8), SPRY_REPEATS_ADD, NULL));
    EXPECT(product(A, VEC(1, 1)), 1, 5);
    int64_t skipped;
    OK(spry_mat_update_from(A, 1, i, j, VEC(7, 8, 9), SPRY_REPEATS_ADD, &skipped));
    CHECK(skipped == 2);
    OK(spry_mat_update(A, 1, SPRY_I64, 0, rows, cols, typed_array(NUMBERS(4)), SPRY_REPEATS_ADD,
                       NULL));
    EXPECT(product(A, VEC(1, 1)), 8, 9);
  }
}

TEST(updates_keep_the_plans) {
  if (backend_is("host")) skip("one copy");
  const entries list = second_difference(100);
  spry_mat *A = mat(list);
  OK(spry_mat_prepare(SPRY_OP_N, A));
  const spry_counters before = counters();
  for (int64_t k = 0; k < list.count; k++)
    OK(spry_mat_update(A, 1, SPRY_I64, 0, list.row + k, list.col + k, (double[]){1},
                       SPRY_REPEATS_ADD, NULL));
  CHECK(spry_mat_state(A) == SPRY_HOST);
  OK(spry_mat_prepare(SPRY_OP_N, A));
  CHECK(counters().uploads == before.uploads + 1);
  OK(update(A, true, list, SPRY_REPEATS_OVERWRITE, NULL));
  CHECK(spry_mat_state(A) == SPRY_DEV);
  OK(spry_mat_prepare(SPRY_OP_N, A));
  CHECK(counters().plans_built == before.plans_built && counters().downloads == before.downloads);
}

TEST(entries_come_out_in_row_order) {
  enum { FIRST = 5, ROWS = 30 };
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    const entries list = random_entries(40, 11, 30);
    spry_mat *A = mat(list);
    int64_t count, begin = 0, end = 0;
    for (int64_t k = 0; k < list.count; k++)
      begin += list.row[k] < FIRST, end += list.row[k] < FIRST + ROWS;
    OK(spry_mat_entries(A, FIRST, ROWS, 0, SPRY_I32, 1, NULL, NULL, NULL, &count));
    CHECK(count == end - begin);
    int32_t *rows = scratch(count, sizeof *rows);
    int64_t *cols = scratch(count, sizeof *cols);
    void *values = scratch(count, sizeof(spry_c64));
    OK(spry_mat_entries(A, FIRST, ROWS, count, SPRY_I32, 1, rows, NULL, values, &count));
    OK(spry_mat_entries(A, FIRST, ROWS, count, SPRY_I64, 0, NULL, cols, NULL, &count));
    for (int64_t k = 0; k < count; k++)
      CHECK(rows[k] == list.row[begin + k] + 1 && cols[k] == list.col[begin + k] &&
            element(values, k) == list.value[begin + k]);
    FAILS(SPRY_ERR_ARGUMENT, "but room for 1",
          spry_mat_entries(A, FIRST, ROWS, 1, SPRY_I32, 1, rows, NULL, NULL, &count));
    FAILS(SPRY_ERR_ARGUMENT, "30 rows from 11 on do not lie within the matrix's 40",
          spry_mat_entries(A, 11, ROWS, 0, SPRY_I32, 1, NULL, NULL, NULL, &count));
    OK(spry_mat_entries(A, 40, 0, 0, SPRY_I32, 1, rows, NULL, NULL, &count));
    CHECK(count == 0);
  }
}

TEST(resizing_keeps_the_entries_that_fit) {
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    spry_mat *A = MAT(2, 1, 2, 3, 4, 5, 6);
    OK(spry_mat_insert(A, 2, SPRY_I32, 0, (int32_t[]){0, 1}, (int32_t[]){2, 0},
                       typed_array(NUMBERS(20, 10))));
    OK(spry_mat_resize(A, 3, 2));
    CHECK(spry_mat_pending(A) == 1 && spry_mat_format(A) == variant.format);
    OK(spry_mat_insert(A, 1, SPRY_I32, 0, (int32_t[]){2}, (int32_t[]){1}, typed_array(NUMBERS(7))));
    OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
    expect_entries(A, 0, dense_entries(3, NUMBERS(1, 2, 14, 5, 0, 7)));
    FAILS(SPRY_ERR_ARGUMENT, "rows", spry_mat_resize(A, -1, 2));
    OK(spry_mat_resize(A, 0, 0));
    OK(spry_mat_resize(A, 2, 2));
    CHECK(spry_mat_nnz(A) == 0);
  }
  spry_mat *A;
  OK(spry_mat_create(ctx, SPRY_F64, SPRY_CSR, 1, INT32_MAX, 0, &A));
  OK(spry_mat_insert(own_mat(A), 1, SPRY_I32, 1, (int32_t[]){1}, (int32_t[]){2}, (double[]){3}));
  OK(spry_mat_resize(A, 1, 2));
  OK(spry_mat_assemble(A, SPRY_REPEATS_REFUSE));
  EXPECT(product(A, VEC(1, 2)), 6);
}

TEST(a_solver_follows_a_resized_matrix_and_a_preconditioner_refuses) {
  spry_mat *A = MAT(2, 2, 0, 0, 4), *M = precond_for(A, "precond=ilu");
  spry_solver *solver = solver_for(A, "method=auto"), *with_M = solver_with(A, M, "method=cg");
  OK(spry_mat_resize(A, 3, 3));
  OK(spry_mat_insert(A, 1, SPRY_I32, 0, (int32_t[]){2}, (int32_t[]){2}, (double[]){8}));
  OK(spry_mat_assemble(A, SPRY_REPEATS_REFUSE));
  spry_vec *b = VEC(2, 4, 8), *x = constant(3, 0);
  spry_report report;
  CHECK(solve(solver, b, x).converged);
  EXPECT_NEAR(x, 1e-12, 3, (number[]){1, 1, 1});
  FAILS(SPRY_ERR_ARGUMENT, "M is 2 x 2", spry_solve(with_M, b, x, &report));
  FAILS(SPRY_ERR_ARGUMENT, "changed its size", spry_precond_update(M));
  OK(spry_mat_resize(A, 3, 2));
  FAILS(SPRY_ERR_ARGUMENT, "changed its size", spry_precond_update(M));
  CHECK(solve(solver, b, constant(2, 0)).reason == SPRY_LEAST_SQUARES);
  EXPECT(product(M, VEC(2, 4)), 1, 1);
}

TEST(a_clone_has_the_entries_that_wait) {
  FOR_EACH_VARIANT (FORMATS | STATES) {
    spry_mat *A = MAT(2, 1, 0, 0, 2), *B;
    OK(spry_mat_insert(A, 1, SPRY_I32, 0, (int32_t[]){0}, (int32_t[]){1}, (double[]){3}));
    OK(spry_mat_clone(A, &B));
    CHECK(spry_mat_pending(A) == 1);
    OK(spry_mat_discard(A));
    OK(spry_mat_assemble(own_mat(B), SPRY_REPEATS_REFUSE));
    expect_entries(B, 0, dense_entries(2, NUMBERS(1, 3, 0, 2)));
  }
}

TEST(a_solve_can_take_the_leading_block) {
  const spry_triangle upper = {SPRY_UPPER, .leading_block = 1};
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES)
    for (int is_tall = 0; is_tall <= 1; is_tall++) {
      spry_mat *A = is_tall ? MAT(3, 1, 2, 9, 4, 9, 9) : MAT(2, 1, 2, 9, 9, 4, 9);
      spry_vec *y = VEC(0, 0);
      OK(spry_trsv(SPRY_OP_N, 1, A, &upper, VEC(5, 8), 0, y));
      EXPECT(y, 1, 2);
      OK(spry_trsv(SPRY_OP_T, 1, A, &upper, VEC(1, 10), 0, y));
      EXPECT(y, 1, 2);
      const int64_t built = counters().plans_built;
      OK(spry_mat_scale(2, A));
      OK(spry_trsv(SPRY_OP_N, 2, A, &upper, VEC(5, 8), 0, y));
      EXPECT(y, 1, 2);
      CHECK(counters().plans_built == built);
      EXPECT_NEAR(product(A, constant(spry_mat_cols(A), 1)), 0, spry_mat_rows(A),
                  is_tall ? (number[]){6, 26, 36} : (number[]){24, 44, 0});
    }
}
