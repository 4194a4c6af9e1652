/* Faults while a null space is found, given and used. */
#include "support/solver_fixture.h"
#include "survival.h"

static spry_solver *solver;
static spry_vec *guess;

/* The adjoint has another null vector, and b misses the range. */
static void singular_system(void) {
  scene.A = MAT(3, 1, -1, 0, -2, 4, -2, 0, -3, 3);
  scene.y = VEC(1, 2, 3);
  scene.x = VEC(1, 1, 1);
}

static void with_solver(void) {
  singular_system();
  guess = VEC(0, 0, 0);
  solver = solver_for(scene.A, "method=gmres precond=jacobi");
}

static spry_status solve_by_least_squares(void) {
  spry_report report;
  const spry_status status = spry_solve(solver, scene.y, guess, &report);
  CHECK(status != SPRY_OK ||
        (report.reason == SPRY_INCONSISTENT && fabs(report.removed - 18 / (7 * sqrt(14))) < 1e-8));
  return status;
}

TEST(faults_lose_nothing_on_a_singular_system) {
  SURVIVES(singular_system(), spry_solver_create(scene.A, "nullspace=constant", &scene.new_solver));
  SURVIVES(with_solver(), solve_by_least_squares());
  SURVIVES(with_solver(),
           spry_solver_set_nullspace(solver, &(spry_block){scene.x, .rows = 3, .cols = 1}));
}
