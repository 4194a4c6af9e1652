/* Solves on all ranks, with the checks that any of them must pass. */
#pragma once

#include "rank_fixture.h"
#include "support/solver_fixture.h"

/* All ranks must tell the same story. */
static inline spry_report solve_collectively(spry_solver *solver, spry_vec *b, spry_vec *x) {
  const spry_report report = solve(solver, b, x);
  const double facts[] = {report.reason, (double)report.iterations, report.residual,
                          report.condition};
  CHECK(is_same_on_all_ranks(facts, sizeof facts));
  return report;
}

static inline spry_report expect_solution(spry_solver *solver, spry_mat *A, entries list) {
  const number *wanted = random_values(list.cols);
  spry_vec *b = vec_on(spry_mat_partition(SPRY_OP_N, A), reference_product(list, wanted));
  spry_vec *x = constant_on(spry_mat_partition(SPRY_OP_T, A), 0);
  const spry_report report = solve_collectively(solver, b, x);
  CHECK_THAT(report.converged, "%s with %s: %s", spry_solver_method_name(solver),
             spry_solver_precond_name(solver), spry_reason_name(report.reason));
  EXPECT_PART(x, 200 * tolerance(), wanted);
  return report;
}
