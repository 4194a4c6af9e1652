/* Objects are destroyed in an exit handler that runs after the CUDA runtime's own. */
#include <spry.h>
#include <stdio.h>
#include <stdlib.h>

static spry_context *ctx;
static spry_mat *A;
static spry_vec *b, *x;
static spry_solver *solver;

static void clean_up(void) {
  spry_context_destroy(ctx);
  spry_solver_destroy(solver);
  spry_mat_destroy(A);
  spry_vec_destroy(b);
  spry_vec_destroy(x);
}

int main(void) {
  spry_report report;
  if (atexit(clean_up) || spry_context_create("", &ctx) ||
      spry_mat_read(ctx, "gen:poisson2d:20", SPRY_F64, SPRY_HYB, &A) ||
      spry_vec_create(ctx, SPRY_F64, 400, &b) || spry_vec_create(ctx, SPRY_F64, 400, &x) ||
      spry_vec_fill(b, 1) || spry_solver_create(A, NULL, &solver) ||
      spry_solve(solver, b, x, &report)) {
    puts(spry_last_error());
    return EXIT_FAILURE;
  }
  return report.converged ? EXIT_SUCCESS : EXIT_FAILURE;
}
