/* Scaling and measuring a distributed matrix. */
#include "rank_fixture.h"
#include "support/block_fixture.h"

enum { ROWS = 31, COLS = 22 };

/* Each layout comes with a type, a format and a state of its own. */
static void vary_with_layout(void) {
  variant = (test_variant){(spry_type)(SPRY_F32 + layout % 5), (spry_format)layout, -1,
                           (spry_state)((int)layout % 3 - 1)};
}

TEST(scaling_reaches_the_entries_in_other_ranks_columns) {
  FOR_EACH_LAYOUT {
    vary_with_layout();
    spry_partition *rows = partition(ROWS), *cols = partition(COLS);
    const entries list = random_entries(ROWS, COLS, 15);
    const number alpha = random_factor(), *left = random_values(ROWS), *right = random_values(COLS);
    spry_mat *A = mat_on(rows, cols, list);
    expect_products(A, list); /* so that there are plans to go stale */
    OK(spry_mat_scale_complex(&(spry_c64){(spry_c64)alpha}, A));
    OK(spry_mat_scale_left(vec_on(rows, left), A));
    OK(spry_mat_scale_right(vec_on(cols, right), A));
    for (int64_t k = 0; k < list.count; k++)
      list.value[k] *= alpha * left[list.row[k]] * right[list.col[k]];
    expect_whole(A, rounding(), list);
    expect_products(A, list);
  }
}

TEST(a_matrix_is_scaled_twice_by_its_own_diagonal) {
  spry_partition *p = partition(ROWS);
  spry_mat *A = mat_on(p, NULL, tridiagonal(ROWS, 1, 2, 3));
  spry_vec *d = constant_on(p, junk());
  for (int turn = 0; turn < 2; turn++) {
    OK(spry_mat_diagonal(A, d)); /* which takes only the diagonal block to the device */
    OK(spry_mat_scale_right(d, A));
  }
  expect_whole(A, 0, tridiagonal(ROWS, 8, 16, 24));
}

static void expect_serial_norms(spry_mat *A, entries list) {
  spry_mat *serial = mat(list);
  for (spry_norm_kind kind = SPRY_NORM_ONE; kind <= SPRY_NORM_FROBENIUS; kind++) {
    double got, wanted;
    OK(spry_mat_norm(A, kind, &got));
    OK(spry_mat_norm(serial, kind, &wanted));
    CHECK_THAT(isnan(wanted) ? isnan(got) : fabs(got - wanted) <= (rounding() + 1e-14) * wanted,
               "norm %d is %g, not %g", kind, got, wanted);
    CHECK(is_same_on_all_ranks(&got, sizeof got));
  }
}

TEST(row_sums_and_norms_are_those_of_the_whole_matrix) {
  FOR_EACH_LAYOUT {
    vary_with_layout();
    const entries list = random_entries(ROWS, COLS, 15);
    spry_mat *A = mat_on(partition(ROWS), partition(COLS), list);
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
      spry_vec *sums = constant_on(spry_mat_partition(op, A), junk());
      OK(spry_mat_row_sums(op, A, sums));
      EXPECT_PART(sums, rounding(),
                  reference_product(entries_after(op, list), contents(constant(ROWS, 1))));
    }
    expect_serial_norms(A, list);
  }
}

TEST(matrix_norms_keep_nan_and_range) {
  spry_partition *p = partition(4);
  for (const number *corner = (number[]){NAN, 1e200, 0}; *corner != 0; corner++) {
    entries list = no_entries(4, 4, 2);
    add_entry(&list, 0, 0, 3e200);
    add_entry(&list, 3, 0, *corner);
    expect_serial_norms(mat_on(p, NULL, list), list);
  }
  variant.type = SPRY_I32;
  const entries large = tridiagonal(4, INT32_MAX, INT32_MIN, INT32_MAX);
  expect_serial_norms(mat_on(p, NULL, large), large);
}

TEST(the_diagonal_and_the_diagonal_block_are_in_the_local_order) {
  FOR_EACH_LAYOUT {
    vary_with_layout();
    spry_partition *p = partition(ROWS);
    const int64_t count = spry_partition_count(p);
    const entries list = random_entries(ROWS, ROWS, 40);
    entries inside = no_entries(count, count, list.count);
    number wanted[ROWS] = {0};
    for (int64_t k = 0; k < list.count; k++) {
      const int64_t i = spry_partition_place(p, list.row[k]),
                    j = spry_partition_place(p, list.col[k]);
      if (i >= 0 && j >= 0) add_entry(&inside, i, j, list.value[k]);
      if (list.row[k] == list.col[k]) wanted[list.row[k]] = list.value[k];
    }
    spry_mat *A = mat_on(p, NULL, list), *block;
    spry_vec *diagonal = constant_on(p, junk());
    OK(spry_mat_diagonal(A, diagonal));
    EXPECT_PART(diagonal, 0, wanted);
    OK(spry_mat_own_block(A, &block));
    expect_entries(own_mat(block), 0, entries_of(mat(inside)));
    CHECK(spry_mat_partition(SPRY_OP_N, block) == NULL);
  }
}

TEST(bad_algebra_fails_on_all_ranks_and_changes_nothing) {
  spry_partition *p = partition(ROWS);
  const entries list = random_entries(ROWS, ROWS, 15);
  spry_mat *A = mat_on(p, NULL, list);
  spry_vec *d = is_last_rank() ? constant(99, 2) : constant_on(p, 2);
  double norm;
  ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_mat_scale_left(d, A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_mat_scale_right(d, A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "does not fit",
           spry_mat_scale_complex(&(spry_c64){is_last_rank() ? I : 2}, A));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_mat_diagonal(A, d));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_mat_row_sums(SPRY_OP_T, A, d));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL", spry_mat_norm(A, SPRY_NORM_ONE, rank == 0 ? NULL : &norm));
  expect_whole(A, 0, list);
}

TEST(a_clone_and_its_original_go_their_own_ways) {
  FOR_EACH_LAYOUT {
    vary_with_layout();
    const entries list = random_entries(ROWS, COLS, 15);
    spry_mat *A = mat_on(partition(ROWS), partition(COLS), list), *B;
    OK(spry_mat_clone(A, &B));
    own_mat(B);
    CHECK(spry_mat_total_nnz(B) == spry_mat_total_nnz(A) && spry_mat_nnz(B) == spry_mat_nnz(A));
    OK(spry_mat_scale(0, A));
    expect_products(B, list);
    insert_entries(A, dealt_entries(list));
    OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
    expect_products(A, list);
    expect_products(B, list);
  }
}

TEST(calls_that_need_a_whole_matrix_refuse_a_distributed_one) {
  spry_partition *p = partition(ROWS);
  spry_mat *A = mat_on(p, NULL, second_difference(ROWS)), *B;
  spry_vec *x = constant_on(p, 1);
  const void *values;
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_mat_transpose(SPRY_OP_T, A, &B));
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_spgemm(SPRY_OP_N, A, SPRY_OP_N, A, &B));
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_mat_convert(A, SPRY_ELL, &B));
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_mat_cast(A, SPRY_F32, &B));
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_mat_triangle(A, SPRY_LOWER, 0, &B));
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_mat_add(SPRY_OP_N, A, 1, SPRY_OP_N, A, &B));
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_mat_pattern(A, SPRY_ON_HOST, &(spry_pattern){0}));
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_mat_set_host(A));
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_mat_view(A, SPRY_ON_HOST, &values));
  FAILS(SPRY_ERR_ARGUMENT, "distributed",
        spry_mat_write(A, NULL, NULL, temporary_file(".mtx", NULL)));
  FAILS(SPRY_ERR_ARGUMENT, "distributed",
        spry_trsv(SPRY_OP_N, 1, A, &(spry_triangle){.half = SPRY_LOWER}, x, 0, x));
}
