/* Preconditioned conjugate gradients, written out over Spry's SpMV and vector operations. The
 * vectors stay on the device, and only the dot products come back. Each of those waits for the
 * device, which spry_solve() avoids: write your own loop to change the method, not to speed it up.
 *   cc own_cg.c $(pkg-config --cflags --libs spry) && ./a.out */
#include <spry.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ITERATIONS = 1000 };

static void check(spry_status status) {
  if (status == SPRY_OK) return;
  fprintf(stderr, "%s\n", spry_last_error());
  exit(EXIT_FAILURE);
}

static spry_vec *clone(spry_vec *x) {
  spry_vec *copy;
  check(spry_vec_clone(x, &copy));
  return copy;
}

static double dot(spry_vec *x, spry_vec *y) {
  double sum;
  check(spry_vec_dot(x, y, &sum));
  return sum;
}

/* Improves x until |b - A x| <= rtol |b|, and returns how many iterations that took. */
static int cg(spry_mat *A, spry_mat *M, spry_vec *b, double rtol, spry_vec *x) {
  spry_vec *r = clone(b), *z = clone(b), *p = clone(b), *Ap = clone(b);
  check(spry_spmv(SPRY_OP_N, -1, A, x, 1, r)); /* r = b - A x */

  const double target = rtol * rtol * dot(b, b);
  int k = 0;
  for (double rho = 0; k < MAX_ITERATIONS && dot(r, r) > target; k++) {
    check(spry_spmv(SPRY_OP_N, 1, M, r, 0, z)); /* a preconditioner applies like a matrix */
    const double previous = rho;
    rho = dot(r, z);
    check(spry_vec_axpby(1, z, k == 0 ? 0 : rho / previous, p));

    check(spry_spmv(SPRY_OP_N, 1, A, p, 0, Ap));
    const double alpha = rho / dot(p, Ap);
    check(spry_vec_axpby(alpha, p, 1, x));
    check(spry_vec_axpby(-alpha, Ap, 1, r));
  }

  spry_vec_destroy(Ap);
  spry_vec_destroy(p);
  spry_vec_destroy(z);
  spry_vec_destroy(r);
  return k;
}

int main(void) {
  spry_context *ctx;
  spry_mat *A, *M;
  spry_vec *exact;
  check(spry_context_create("", &ctx));
  check(spry_mat_read(ctx, "gen:poisson3d:20", SPRY_F64, SPRY_CSR, &A));
  check(spry_precond_create(A, "precond=jacobi", &M));
  check(spry_vec_create(ctx, SPRY_F64, spry_mat_rows(A), &exact));

  spry_vec *x = clone(exact), *b = clone(exact); /* zeros, so far */
  check(spry_vec_fill(exact, 1));
  check(spry_spmv(SPRY_OP_N, 1, A, exact, 0, b));
  const int iterations = cg(A, M, b, 1e-10, x);

  double error;
  check(spry_vec_axpby(-1, exact, 1, x));
  check(spry_vec_norm_inf(x, &error));
  printf("%d iterations, largest error %.0e\n", iterations, error);

  spry_vec_destroy(b);
  spry_vec_destroy(x);
  spry_vec_destroy(exact);
  spry_mat_destroy(M);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
  return error < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
