/* The systems on which a norm of the residual misleads, on distributed matrices. */
#include "rank_fixture.h"
#include "support/singular_fixture.h"

static spry_mat *distributed(entries list) {
  spry_partition *rows = partition(list.rows);
  return mat_on(rows, list.rows == list.cols ? NULL : partition(list.cols), list);
}

static spry_mat *local_with_halo(entries list) {
  return from_local_rows(partition(list.rows), list, &(spry_mat *){NULL});
}

static const number *own_part(spry_mat *A, spry_op op, const number *whole) {
  return own_rows(spry_mat_partition(op, A), 1, whole);
}

static const system_maker matrices = {distributed, own_part},
                          operators = {local_with_halo, own_part};

TEST(boundary_rows_cost_little_on_any_ranks) {
  int turn = 0;
  FOR_EACH_METHOD(method) {
    char options[64];
    snprintf(options, sizeof options, "%s precond=%s", *method, turn % 3 ? "jacobi" : "ilu");
    layout = turn % RANDOM_OWNERS;
    variant.type = (spry_type)(SPRY_F32 + turn++ % 4);
    expect_boundaries_to_cost_little(&matrices, options);
  }
  variant.type = SPRY_F64;
  layout = RANDOM_OWNERS;
  expect_boundaries_to_cost_little(&matrices, "");
  expect_boundaries_to_cost_little(&operators, "method=bicgstab");
}

TEST(ranks_sum_a_doubtful_residual_exactly) {
  FOR_EACH_LAYOUT {
    expect_no_false_solution(&matrices, "maxit=200");
    expect_no_false_solution(&operators, "maxit=200");
  }
}

TEST(ranks_fit_a_line_through_unix_times) {
  FOR_EACH_LAYOUT
    expect_lines_to_fit(&matrices);
}

TEST(ranks_return_their_best_iterate) {
  expect_best_iterate(&matrices, "method=cg");
  expect_best_iterate(&operators, "method=bicgstab");
}

TEST(ranks_find_the_null_space_of_each_component) {
  int turn = 0;
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + turn % 4);
    expect_least_squares(&matrices, 4, turn++ % 2, "precond=jacobi zero_as_one=1");
    expect_least_squares(&matrices, 4, turn % 2, "");
  }
  variant.type = SPRY_F64;
  expect_least_squares(&operators, 4, true, "");
}
