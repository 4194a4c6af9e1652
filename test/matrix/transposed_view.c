/* spry_mat_transpose on operators. */
#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

enum { N = 300 };

static spry_mat *transposed(spry_op op, spry_mat *A) {
  spry_mat *B;
  OK(spry_mat_transpose(op, A, &B));
  return own_mat(B);
}

static void expect_same(spry_op op_a, spry_mat *A, spry_op op_b, spry_mat *B) {
  spry_vec *x = vec(N, random_values(N)), *y = constant(N, 1), *z = constant(N, 1);
  OK(spry_spmv(op_a, 2, A, x, 3, y));
  OK(spry_spmv(op_b, 2, B, x, 3, z));
  EXPECT_NEAR(y, 0, N, contents(z));
}

TEST(the_transpose_of_an_operator_applies_it_and_follows_it) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *A = mat(arrow(N, false)), *M = precond_for(A, "precond=ilu");
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
      spry_mat *view = transposed(op, M);
      OK(spry_mat_scale(2, A));
      OK(spry_precond_update(M));
      expect_same(SPRY_OP_N, view, op, M);
      expect_same(op, view, SPRY_OP_N, M);
    }
    if (is_complex())
      FAILS(SPRY_ERR_ARGUMENT, "conjugate", spry_mat_prepare(SPRY_OP_T, transposed(SPRY_OP_H, M)));
    else
      expect_same(SPRY_OP_T, transposed(SPRY_OP_H, M), SPRY_OP_N, M);
  }
}

/* ILU(0) of a tridiagonal matrix is exact, so only its adjoint solves in one iteration. */
TEST(a_transposed_preconditioner_serves_the_adjoint_system) {
  FOR_EACH_VARIANT (FLOATS) {
    const entries list = tridiagonal(N, -1.5, 3, is_complex() ? I : -0.5);
    spry_mat *A = mat(list), *M = precond_for(A, "precond=ilu");
    spry_vec *b = vec(N, random_values(N)), *x = constant(N, 0);
    spry_solver *adjoint = solver_with(transposed(SPRY_OP_H, A), transposed(SPRY_OP_H, M), " ");
    const spry_report report = solve(adjoint, b, x);
    CHECK(report.converged && report.iterations == 1);
    CHECK(true_residual(entries_after(SPRY_OP_H, list), b, x) < 2 * tolerance());
  }
}
