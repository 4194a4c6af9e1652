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
