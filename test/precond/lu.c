/* The sparse direct solve. */
#include "precond/lu/lu.h"
#include "precond/precond.h"

#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

#include <signal.h>

static int64_t entries_in_factors(const spry_mat *M) {
  const char *summary = spry_precond_summary(M), start[] = "lu on the host, ";
  CHECK_THAT(strncmp(summary, start, strlen(start)) == 0, "%s", summary);
  return strtoll(summary + strlen(start), NULL, 10);
}

/* Solves for the product of a random x, and returns the relative residual. */
static double residual_of(spry_mat *M, entries list) {
  spry_vec *b = vec(list.rows, reference_product(list, random_values(list.rows)));
  return true_residual(list, b, product(M, b));
}

TEST(lu_is_the_inverse_of_a_matrix_with_its_rows_in_any_order) {
  need_lu();
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    const int64_t n = 1 + random_below(40), *places = shuffled(n);
    const entries list = entries_in(dominant_square(n, 10));
    for (int64_t k = 0; k < list.count; k++) list.row[k] = places[list.row[k]];
    spry_mat *A = mat(list), *M = precond_for(A, "precond=lu");
    expect_action(M, inverse_of(square_of(list)));
    const square changed = change_values(A);
    OK(spry_precond_update(M));
    OK(spry_precond_freeze(M));
    OK(spry_mat_scale(0, A));
    expect_action(M, inverse_of(changed));
  }
}

TEST(lu_takes_another_pivot_where_the_diagonal_cancels) {
  need_lu();
  FOR_EACH_VARIANT (FLOATS) {
    const entries list = tridiagonal(30, 1, 1, 1);
    expect_action(precond_for(mat(list), "precond=lu"), inverse_of(square_of(list)));
  }
}

TEST(lu_refines_where_small_pivots_have_cost_digits) {
  need_lu();
  const entries list = neumann_grid(40, false);
  for (int64_t k = 0; k < list.count; k++) list.value[k] -= list.row[k] == list.col[k] ? 3.99 : 0;
  spry_mat *M = precond_for(mat(list), "precond=lu");
  CHECK(strstr(spry_precond_summary(M), "refinement step"));
  CHECK(residual_of(M, list) < 20 * epsilon());
}

TEST(lu_is_not_misled_by_the_scales_of_rows_and_columns) {
  need_lu();
  FOR_EACH_VARIANT (FLOATS) {
    enum { N = 50 };
    const entries list = entries_in(dominant_square(N, 10));
    const number *wanted = random_values(N);
    number *b = reference_product(list, wanted), columns[N];
    for (int64_t i = 0; i < N; i++) columns[i] = ldexp(1, (int)random_below(61) - 30);
    for (int64_t i = 0; i < N; i += 7) b[i] *= 0x1p90;
    for (int64_t k = 0; k < list.count; k++)
      list.value[k] *= columns[list.col[k]] * (list.row[k] % 7 ? 1 : 0x1p90);
    const number *x = contents(product(precond_for(mat(list), "precond=lu"), vec(N, b)));
    for (int64_t i = 0; i < N; i++) CHECK(cabsl(x[i] * columns[i] - wanted[i]) < 200 * epsilon());
  }
}

TEST(lu_solves_a_singular_system_that_is_consistent) {
  need_lu();
  FOR_EACH_VARIANT (FLOATS)
    for (int64_t side = 2; side < 60; side *= 3) {
      const entries list = neumann_grid(side, false);
      CHECK(residual_of(precond_for(mat(list), "precond=lu"), list) < 1e3 * epsilon());
    }
  CHECK(strstr(spry_precond_summary(precond_for(mat(neumann_grid(20, false)), "precond=lu")),
               "1 null pivot"));
}

TEST(lu_gets_past_pivots_that_are_exactly_zero) {
  need_lu();
  FOR_EACH_VARIANT (FLOATS) {
    enum { N = 200 };
    entries pairs = no_entries(N, N, INT64_C(2) * N);
    for (int64_t i = 0; i < N; i++) add_entry(&pairs, i, i, 1), add_entry(&pairs, i, i ^ 1, -1);
    spry_mat *M = precond_for(mat(pairs), "precond=lu");
    CHECK(strstr(spry_precond_summary(M), "100 null pivots"));
    CHECK(residual_of(M, pairs) < 100 * epsilon());
  }
}

TEST(lu_solves_or_refuses_any_matrix_of_low_rank) {
  need_lu();
  enum { N = 20, TRIALS = 100 };
  int refused = 0, singular = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    const square ones = zero_square(N);
    for (int64_t i = 0; i < N; i++)
      *cell(ones, i, i) = *cell(ones, i, i ^ 1) = *cell(ones, i, random_below(N)) = 1;
    const entries list = entries_in(ones);
    spry_mat *M;
    if (spry_precond_create(mat(list), "precond=lu", &M) != SPRY_OK) {
      CHECK(strstr(spry_last_error(), "the matrix is singular"));
      refused++;
      continue;
    }
    singular += strstr(spry_precond_summary(own_mat(M)), "null pivot") != NULL;
    CHECK(residual_of(M, list) < 1e-10);
  }
  CHECK_THAT(refused > 0 && singular > 0, "%d refused, and %d solved", refused, singular);
}

TEST(lu_gets_little_fill_from_a_dense_row_and_column) {
  need_lu();
  const entries list = neumann_grid(70, true);
  spry_mat *M = precond_for(mat(list), "precond=lu");
  CHECK(entries_in_factors(M) <
        1.3 * entries_in_factors(precond_for(mat(neumann_grid(70, false)), "precond=lu")));
  CHECK(!strstr(spry_precond_summary(M), "null") && residual_of(M, list) < 1e3 * epsilon());
}

TEST(lu_names_a_row_that_it_cannot_take) {
  need_lu();
  spry_mat *A = MAT(2, 1, 2, 3, 4), *M = precond_for(A, "precond=lu");
  FAILS(SPRY_ERR_ZERO_PIVOT, "structurally singular: a matching finds no nonzero pivot for row 2",
        spry_precond_create(MAT(2, 1, 1, 0, 0), "precond=lu", &A));
  A = spry_precond_of(M)->A;
  CHECK(update_with(A, M, NUMBERS(1, 2, NAN, 4)) == SPRY_ERR_ZERO_PIVOT);
  CHECK(strstr(spry_last_error(), "not finite in row 2"));
  OK(update_with(A, M, NUMBERS(0, 2, 4, 0)));
  EXPECT(product(M, VEC(2, 8)), 2, 1);
}

/* An order that was found afresh would take more allocations. */
TEST(lu_keeps_its_order_while_the_diagonal_stays_strong) {
  need_lu();
  spry_mat *A = MAT(2, 4, 1, 1, 4), *M = precond_for(A, "precond=lu");
  const number values[][4] = {{5, 1, 1, 4}, {0x1p40, 0x1p41, 1, 1}, {0, 1, 1, 0}, {0, 2, 1, 0}};
  int64_t allocations[4];
  for (int k = 0; k < 4; k++) {
    allocations[k] = -counters().host.allocations;
    OK(update_with(A, M, 4, values[k]));
    allocations[k] += counters().host.allocations;
    CHECK(residual_of(M, dense_entries(2, 4, values[k])) < 10 * epsilon());
  }
  CHECK(allocations[1] == allocations[0] && allocations[2] > allocations[0] &&
        allocations[3] == allocations[0]);
}

TEST(lu_refuses_factors_that_would_not_fit) {
  need_lu();
  spry_mat *A = read_mat("gen:poisson3d:20"), *M;
  double seconds;
  spry_host(ctx)->memory_limit = 20 << 20;
  FAILS(SPRY_ERR_MEMORY, "bytes for factors of 1", spry_precond_create(A, "precond=lu", &M));
  OK(spry_estimate_lu(A, HUGE_VAL, &seconds));
  CHECK(isinf(seconds));
}

TEST(the_estimate_of_lu_grows_with_the_fill_and_heeds_its_budget) {
  need_lu();
  spry_mat *flat = read_mat("gen:poisson2d:64"), *solid = read_mat("gen:poisson3d:16");
  double less, more, again;
  OK(spry_estimate_lu(flat, HUGE_VAL, &less));
  OK(spry_estimate_lu(solid, HUGE_VAL, &more));
  CHECK(less > 0 && more > 2 * less && more < 1);
  OK(spry_estimate_lu(solid, more, &again));
  CHECK(again == more);
  OK(spry_estimate_lu(solid, 0.99 * more, &again));
  CHECK(isinf(again));
  const int64_t allocations = counters().host.allocations;
  OK(spry_estimate_lu(solid, 1e-4, &again));
  CHECK(isinf(again) && counters().host.allocations == allocations);
}

TEST(lu_leaves_random_numbers_and_signals_to_the_program) {
  need_lu();
  spry_mat *A = read_mat("gen:poisson2d:20");
  struct sigaction before, own = {.sa_handler = SIG_IGN, .sa_flags = SA_NOCLDSTOP}, after;
  srandom(7);
  const long next = random();
  srandom(7);
  sigaction(SIGTERM, &own, &before);
  precond_for(A, "precond=lu");
  sigaction(SIGTERM, &before, &after);
  CHECK(random() == next && after.sa_flags & SA_NOCLDSTOP);
}

TEST(a_build_without_superlu_says_what_to_install) {
  if (is_built("lu")) skip("this build has SuperLU");
  spry_mat *A = MAT(1, 1), *M;
  double seconds;
  FAILS(SPRY_ERR_ARGUMENT, "libsuperlu-dev", spry_precond_create(A, "precond=lu", &M));
  OK(spry_estimate_lu(A, HUGE_VAL, &seconds));
  CHECK(isinf(seconds));
}
