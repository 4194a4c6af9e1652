/* Solves in the numbering of a multicolour preconditioner. */
#include "solver/solver.h"

#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

#define COLOURED "precond=ilu ordering=multicolour"

enum { STEPS = 6 };

static bool is_coloured(const spry_solver *solver) {
  return solver->loop.iteration.block.states[0].system == &solver->loop.coloured;
}

/* With a second matrix, the solver must keep the user's numbering. */
static spry_solver *uncoloured_solver(entries list, const char *options) {
  spry_solver *solver;
  OK(spry_solver_create_from(mat(list), mat(list), options, &solver));
  return own_solver(solver);
}

TEST(coloured_solves_take_the_course_of_those_in_the_users_numbering) {
  const entries list = entries_of(read_mat("gen:poisson2d:9"));
  const int64_t n = list.rows;
  variant.type = SPRY_C64;
  FOR_EACH_METHOD(method) {
    char options[128];
    snprintf(options, sizeof options, "%s " COLOURED " rtol=0 restart=4 maxit=%d", *method, STEPS);
    spry_solver *coloured = solver_for(mat(list), "%s", options);
    spry_solver *plain = uncoloured_solver(list, options);
    const number *b = random_values(n), *guess = random_values(n);
    spry_vec *x = vec(n, guess), *wanted = vec(n, guess);
    CHECK(solve(coloured, vec(n, b), x).iterations == STEPS);
    solve(plain, vec(n, b), wanted);
    CHECK(is_coloured(coloured) && !is_coloured(plain));
    EXPECT_NEAR(x, 1e-11, n, contents(wanted));
  }
}

static void expect_solution(spry_solver *solver, spry_mat *A, bool in_colours) {
  const int64_t n = spry_mat_rows(A);
  spry_vec *b = vec(n, random_values(n)), *x = constant(n, 0);
  CHECK(solve(solver, b, x).converged && true_residual(entries_of(A), b, x) <= 2 * tolerance());
  CHECK(is_coloured(solver) == in_colours);
}

TEST(coloured_solves_follow_new_values_under_any_criterion_and_precision) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP)
    for (const char *const *more =
             (const char *[]){"", "precision=mixed", "criterion=backward rtol=1e-7", NULL};
         *more; more++) {
      spry_mat *A = mat(entries_in(dominant_square(40, 8)));
      spry_solver *solver = solver_for(A, COLOURED " %s", *more);
      const number *wanted = random_values(40);
      for (int round = 0; round < 2; round++, change_values(A)) {
        spry_vec *x = constant(40, 0);
        CHECK(solve(solver, vec(40, reference_product(entries_of(A), wanted)), x).converged);
        CHECK(is_coloured(solver));
        EXPECT_NEAR(x, 1e-3, 40, wanted);
      }
    }
}

TEST(coloured_solves_wait_for_a_preconditioner_that_is_behind_its_matrix) {
  spry_mat *A = mat(entries_in(dominant_square(40, 8))), *M = precond_for(A, COLOURED);
  spry_solver *solver = solver_with(A, M, "method=gmres");
  expect_solution(solver, A, true);
  change_values(A);
  expect_solution(solver, A, false);
  OK(spry_precond_update(M));
  expect_solution(solver, A, true);
}

static int triple_at_twelve(void *A, int64_t column, int64_t iteration, double residual) {
  (void)column, (void)residual;
  if (iteration == 12 && *contents(product(A, constant(spry_mat_rows(A), 1))) == 2)
    OK(spry_mat_scale(3, A));
  return 0;
}

TEST(coloured_solves_follow_a_matrix_that_a_monitor_changes) {
  spry_mat *A = read_mat("gen:poisson2d:30");
  spry_solver *solver = solver_for(A, "method=cg batch=4 " COLOURED);
  OK(spry_solver_set_monitor(solver, triple_at_twelve, A));
  expect_solution(solver, A, false);
  expect_solution(solver, A, true);
}

static bool fits_within(int64_t bytes, const char *method, bool may_colour) {
  char options[64];
  snprintf(options, sizeof options, "engine=native memory_limit=%ld", (long)bytes);
  use_options(options);
  spry_mat *A = read_mat("gen:poisson2d:10"), *M = NULL;
  spry_solver *solver = NULL;
  spry_report report;
  spry_status status = spry_precond_create(A, COLOURED, &M);
  if (own_mat(M) && !may_colour) OK(spry_precond_freeze(M));
  if (status == SPRY_OK) status = spry_solver_create_with(A, M, method, &solver);
  if (status == SPRY_OK)
    status = spry_solve(own_solver(solver), constant(100, 1), constant(100, 0), &report);
  CHECK(status == SPRY_OK ? report.converged : status == SPRY_ERR_MEMORY);
  return status == SPRY_OK;
}

TEST(coloured_solves_fit_wherever_those_in_the_users_numbering_do) {
  if (backend_is("host")) skip("the limit is on device memory");
  for (const char *const *method = (const char *[]){"method=cg", "method=gmres restart=10", NULL};
       *method; method++) {
    int fits = 0;
    for (int64_t bytes = 30000; bytes < 60000; bytes += 500) {
      if (!fits_within(bytes, *method, false)) continue;
      CHECK_THAT(fits_within(bytes, *method, true), "%s with %ld bytes", *method, (long)bytes);
      fits++;
    }
    CHECK(fits > 0);
  }
}
