/* The preconditioners that hold an inverse: block-jacobi and fsai. */
#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

static const char *const kinds[] = {"precond=block-jacobi", "precond=fsai"};
enum { KINDS = sizeof kinds / sizeof *kinds };

static square block_inverse(square A, int64_t size) {
  const square blocks = zero_square(A.n);
  for (int64_t i = 0; i < A.n; i++)
    for (int64_t j = 0; j < A.n; j++)
      *cell(blocks, i, j) = i / size == j / size ? *cell(A, i, j) : 0;
  return inverse_of(blocks);
}

/* Turns each block upside down, so that its large entries are off the diagonal. */
static square in_need_of_pivoting(square A, int64_t size) {
  const square B = zero_square(A.n);
  for (int64_t i = 0; i < A.n; i++) {
    const int64_t first = i - i % size, last = (first + size < A.n ? first + size : A.n) - 1;
    memcpy(cell(B, i, 0), cell(A, first + last - i, 0), (size_t)A.n * sizeof(number));
  }
  return B;
}

static void check_blocks(int64_t n, int size) {
  const square A = in_need_of_pivoting(dominant_square(n, 30), size);
  spry_mat *matrix = mat(entries_in(A));
  spry_mat *M = precond_for(matrix, "precond=block-jacobi block_size=%d", size);
  expect_action(M, block_inverse(A, size));
  const square changed = change_values(matrix);
  OK(spry_precond_update(M));
  expect_action(M, block_inverse(changed, size));
}

TEST(block_jacobi_inverts_blocks_in_every_format) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) check_blocks(37, 5);
}

TEST(block_jacobi_takes_every_size_of_block) {
  for (int size = 1; size <= 32; size++) check_blocks(35, size);
  FOR_EACH_VARIANT (FLOATS) {
    check_blocks(1, 4);
    check_blocks(7, 32);
    check_blocks(64, 32);
  }
}

/* Which nodes are within `steps` of each other, in the graph of A + A^T. */
static square reach_in(square A, int steps) {
  const square reach = zero_square(A.n);
  for (int64_t i = 0; i < A.n; i++) *cell(reach, i, i) = 1;
  const entries edges = entries_in(A);
  for (int step = 1; step <= steps; step++)
    for (int64_t i = 0; i < A.n; i++)
      for (int64_t k = 0; k < edges.count; k++) {
        number *a = cell(reach, i, edges.row[k]), *b = cell(reach, i, edges.col[k]);
        if (*a == step && *b == 0) *b = step + 1;
        if (*b == step && *a == 0) *a = step + 1;
      }
  return reach;
}

/* Each row adds the last column of a local inverse times its last row, over their corner. */
static square fsai_of(square A, int fill) {
  const square reach = reach_in(A, fill + 1), M = zero_square(A.n);
  for (int64_t i = 0; i < A.n; i++) {
    int64_t members[32], count = 0;
    for (int64_t j = i; j >= 0 && count < 32; j--)
      if (*cell(reach, i, j) != 0) members[count++] = j;
    const square X = inverse_of(principal_part(A, count, members));
    for (int64_t r = 0; r < count; r++)
      for (int64_t c = 0; c < count; c++)
        *cell(M, members[r], members[c]) += *cell(X, r, 0) * *cell(X, 0, c) / *cell(X, 0, 0);
  }
  return M;
}

static void check_fsai(square A, int fill) {
  spry_mat *matrix = mat(entries_in(A)), *M = precond_for(matrix, "precond=fsai fill=%d", fill);
  expect_action(M, fsai_of(A, fill));
  const square changed = change_values(matrix);
  OK(spry_precond_update(M));
  expect_action(M, fsai_of(changed, fill));
}

TEST(fsai_follows_its_definition_in_every_format) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) check_fsai(dominant_square(35, 6), 0);
}

TEST(fsai_takes_powers_of_the_pattern) {
  FOR_EACH_VARIANT (FLOATS) {
    for (int fill = 1; fill <= 2; fill++) check_fsai(dominant_square(31, 4), fill);
    check_fsai(dominant_square(1, 0), 3);
    const square A = dominant_square(20, 10);
    expect_action(precond_for(mat(entries_in(A)), "precond=fsai fill=2147483647"), inverse_of(A));
  }
}

TEST(fsai_keeps_the_nearest_entries_of_a_long_row) {
  const square arrow = square_of(tridiagonal(70, -1, 80, -2));
  for (int64_t j = 0; j < 69; j++) *cell(arrow, 69, j) = *cell(arrow, 50, j) += 1;
  check_fsai(arrow, 0);
  const char *summary = spry_precond_summary(precond_for(mat(entries_in(arrow)), "precond=fsai"));
  CHECK_THAT(strcmp(summary, "fsai(0), 216 entries in each factor") == 0, "%s", summary);
}

static square hermitian_square(int64_t n) {
  const square A = dominant_square(n, 20);
  for (int64_t i = 0; i < n; i++) {
    for (int64_t j = 0; j < i; j++) *cell(A, j, i) = conjl(*cell(A, i, j));
    *cell(A, i, i) = creall(*cell(A, i, i));
  }
  return A;
}

/* By Sylvester's criterion: every pivot of elimination is positive. */
static void expect_hermitian_definite(spry_mat *M) {
  const square X = zero_square(spry_mat_rows(M));
  for (int64_t j = 0; j < X.n; j++) {
    *cell(X, j, j) = 1;
    memcpy(cell(X, j, 0), contents(product(M, vec(X.n, cell(X, j, 0)))),
           (size_t)X.n * sizeof(number));
  }
  for (int64_t k = 0; k < X.n * X.n; k++)
    CHECK(cabsl(X.cells[k] - conjl(*cell(X, k % X.n, k / X.n))) <= 8 * epsilon());
  for (int64_t k = 0; k < X.n; k++) {
    CHECK(creall(*cell(X, k, k)) > 0);
    for (int64_t i = k + 1; i < X.n; i++)
      for (int64_t j = k + 1; j < X.n; j++)
        *cell(X, i, j) -= *cell(X, i, k) * *cell(X, k, j) / *cell(X, k, k);
  }
}

TEST(fsai_of_a_hermitian_matrix_follows_its_definition) {
  FOR_EACH_VARIANT (FLOATS)
    for (int fill = 0; fill < 2; fill++) check_fsai(hermitian_square(30), fill);
}

TEST(fsai_is_hermitian_definite_where_a_method_needs_that) {
  FOR_EACH_VARIANT (FLOATS) {
    const square A = hermitian_square(21);
    expect_hermitian_definite(precond_for(mat(entries_in(A)), "precond=fsai"));
    for (int64_t i = 0; i < A.n; i += 3) *cell(A, i, i) *= -1;
    expect_hermitian_definite(precond_for(mat(entries_in(A)), "precond=fsai method=minres"));
  }
}

TEST(inverses_reach_a_steady_state) {
  FOR_EACH_VARIANT (FLOATS)
    for (int kind = 0; kind < KINDS; kind++)
      expect_steady_state(read_mat("gen:poisson2d:9"), kinds[kind]);
}

TEST(inverses_are_set_up_on_the_device) {
  if (backend_is("host")) skip("the host backend has no device");
  FOR_EACH_VARIANT (FORMATS)
    for (int kind = 0; kind < KINDS; kind++) {
      spry_mat *A = mat(second_difference(50));
      OK(spry_mat_to_gpu(A));
      const spry_counters before = counters();
      precond_for(A, "%s fill=1", kinds[kind]);
      const spry_counters after = counters();
      CHECK(after.uploads == before.uploads && after.downloads == before.downloads);
      CHECK(after.host_calls == before.host_calls);
    }
}

TEST(inverses_of_a_host_only_matrix_stay_on_the_host) {
  variant.format = SPRY_CSC;
  for (int kind = 0; kind < KINDS; kind++) {
    spry_mat *A = mat(second_difference(2));
    OK(spry_mat_place(A, SPRY_HOST_ONLY));
    expect_action(precond_for(A, "%s", kinds[kind]), inverse_of(square_of(second_difference(2))));
    CHECK(counters().device.allocations == 0);
  }
}

/* The limit leaves the device room for only some of the systems at a time, and the host takes 256.
 */
TEST(inverses_are_set_up_in_batches) {
  use_options("memory_limit=8000000");
  const int64_t n = 32 * 300 + 7;
  spry_mat *M = precond_for(mat(second_difference(n)), "precond=block-jacobi block_size=32");
  number *wanted = scratch(n, sizeof *wanted);
  for (int64_t i = 0; i < n; i++)
    wanted[i] = (number)((i % 32 + 1) * ((i < n - 7 ? 32 : 7) - i % 32)) / 2;
  EXPECT_NEAR(product(M, constant(n, 1)), 1e-10, n, wanted);
}

TEST(inverses_name_the_first_bad_row) {
  FOR_EACH_VARIANT (FLOATS | FORMATS)
    for (int kind = 0; kind < KINDS; kind++) {
      const square A = square_of(tridiagonal(70, 0, 1, 0));
      for (int64_t i = 41; i < A.n; i += 12) *cell(A, i, i - 1) = *cell(A, i - 1, i) = 1;
      spry_mat *M, *matrix = mat(entries_in(A));
      FAILS(SPRY_ERR_ZERO_PIVOT, "in row 42 (counting from 1); try shift=0.01",
            spry_precond_create(matrix, kinds[kind], &M));
      FAILS(SPRY_ERR_ZERO_PIVOT, "in row 1 ",
            spry_precond_create(mat(no_entries(3, 3, 0)), kinds[kind], &M));
    }
}

TEST(inverses_take_a_shift_and_show_it) {
  FOR_EACH_VARIANT (FLOATS)
    for (int kind = 0; kind < KINDS; kind++) {
      spry_mat *M = precond_for(MAT(2, -2, 4, 0, 1), "%s shift=0.25", kinds[kind]);
      expect_action(M, inverse_of(square_of(dense_entries(2, NUMBERS(-3, 4, 0, 1.25)))));
      CHECK(strstr(spry_precond_summary(M), ", shift 0.25"));
      expect_action(precond_for(MAT(2, 0, 1, 1, 0), "%s shift=2", kinds[kind]),
                    inverse_of(square_of(dense_entries(2, NUMBERS(2, 1, 1, 2)))));
    }
}

TEST(inverses_recover_from_a_bad_pivot) {
  for (int kind = 0; kind < KINDS; kind++) {
    spry_mat *A = MAT(2, 2, 1, 1, 2), *M = precond_for(A, "%s", kinds[kind]);
    FAILS(SPRY_ERR_ZERO_PIVOT, "in row 2 ", update_with(A, M, NUMBERS(1, 2, 2, 4)));
    OK(update_with(A, M, NUMBERS(1, 2, 3, 4)));
    expect_action(M, inverse_of(square_of(entries_of(A))));
  }
}

/* A solver then reports a result that is not finite, which says more than a pivot would. */
TEST(inverses_pass_nan_on) {
  FOR_EACH_VARIANT (FLOATS)
    for (int kind = 0; kind < KINDS; kind++) {
      spry_mat *M = precond_for(MAT(2, 2, junk(), 1, 2), "%s", kinds[kind]);
      CHECK(isnan(creall(contents(product(M, VEC(1, 1)))[1])));
    }
}

TEST(inverses_take_an_empty_matrix_and_refuse_a_rectangle) {
  for (int kind = 0; kind < KINDS; kind++) {
    spry_mat *M = precond_for(mat(no_entries(0, 0, 0)), "%s", kinds[kind]);
    product(M, constant(0, 0));
    FAILS(SPRY_ERR_ARGUMENT, "must be square", spry_precond_create(MAT(1, 1, 2), kinds[kind], &M));
  }
}

TEST(jacobi_can_take_a_zero_for_one) {
  FOR_EACH_VARIANT (FLOATS)
    EXPECT(product(precond_for(MAT(2, 0, 1, 1, 4), "precond=jacobi zero_as_one=1"), VEC(3, 2)), 3,
           0.5);
}

TEST(a_frozen_preconditioner_lets_go_of_its_matrix) {
  const char *const choices[] = {"none", "jacobi", "block-jacobi",
                                 "ilu",  "ilut",   "fsai ordering=rcm"};
  spry_vec *r = vec(64, random_values(64));
  for (int n = 0; n < 6; n++) {
    spry_mat *A;
    OK(spry_mat_read(ctx, "gen:poisson2d:8", SPRY_F64, SPRY_CSR, &A));
    spry_mat *M = precond_for(A, "precond=%s", choices[n]);
    const number *before = contents(product(M, r));
    OK(spry_precond_freeze(M));
    const int64_t held = counters().host.bytes;
    spry_mat_destroy(A);
    CHECK(counters().host.bytes < held);
    EXPECT_NEAR(product(M, r), 0, 64, before);
    FAILS(SPRY_ERR_ARGUMENT, "M is frozen", spry_precond_update(M));
    CHECK(solve(solver_with(read_mat("gen:poisson2d:8"), M, "method=bicg"), r, constant(64, 0))
              .converged);
  }
  FAILS(SPRY_ERR_ARGUMENT, "needs its matrix",
        spry_precond_freeze(precond_for(MAT(1, 2), "precond=chebyshev")));
}
