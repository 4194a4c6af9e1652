/* Solving with a matrix that is never formed. A = K + u u^T is dense, but its product with a vector
 * costs one SpMV and one dot product. K alone gives the preconditioner.
 *   cc matrix_free.c $(pkg-config --cflags --libs spry) && ./a.out */
#include <spry.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  spry_mat *K;
  spry_vec *u;
} parts;

static void check(spry_status status) {
  if (status == SPRY_OK) return;
  fprintf(stderr, "%s\n", spry_last_error());
  exit(EXIT_FAILURE);
}

/* y = A x. It returns its errors, and the solve hands them on. For a kernel or a loop of your own,
 * take pointers with spry_vec_view() and spry_vec_overwrite(). */
static spry_status apply(void *data, spry_op op, spry_vec *x, spry_vec *y) {
  const parts *A = data;
  double weight = 0;
  spry_status status = spry_spmv(op, 1, A->K, x, 0, y);
  if (status == SPRY_OK) status = spry_vec_dot(A->u, x, &weight);
  if (status == SPRY_OK) status = spry_vec_axpby(weight, A->u, 1, y);
  return status;
}

static spry_vec *filled(spry_context *ctx, int64_t size, double value) {
  spry_vec *x;
  check(spry_vec_create(ctx, SPRY_F64, size, &x));
  check(spry_vec_fill(x, value));
  return x;
}

int main(void) {
  spry_context *ctx;
  spry_mat *K, *A, *M;
  check(spry_context_create("", &ctx));
  check(spry_mat_read(ctx, "gen:poisson3d:20", SPRY_F64, SPRY_CSR, &K));
  const int64_t n = spry_mat_rows(K);
  parts sum = {K, filled(ctx, n, 0.01)};
  check(spry_mat_from_callback(ctx, SPRY_F64, n, n, apply, &sum, &A));
  check(spry_precond_create(K, "precond=ic", &M));

  spry_vec *exact = filled(ctx, n, 1), *b = filled(ctx, n, 0), *x = filled(ctx, n, 0);
  check(spry_spmv(SPRY_OP_N, 1, A, exact, 0, b)); /* an operator multiplies like any matrix */

  spry_solver *solver;
  spry_report report;
  check(spry_solver_create_with(A, M, "method=cg rtol=1e-10", &solver));
  check(spry_solve(solver, b, x, &report));

  double error;
  check(spry_vec_axpby(-1, exact, 1, x));
  check(spry_vec_norm_inf(x, &error));
  printf("%s after %d iterations, largest error %.0e\n", spry_reason_name(report.reason),
         (int)report.iterations, error);

  spry_solver_destroy(solver);
  spry_vec_destroy(x);
  spry_vec_destroy(b);
  spry_vec_destroy(exact);
  spry_mat_destroy(M);
  spry_mat_destroy(A);
  spry_vec_destroy(sum.u);
  spry_mat_destroy(K);
  spry_context_destroy(ctx);
  return report.converged && error < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
