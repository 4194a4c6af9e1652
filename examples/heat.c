/* The heat equation u' = u_xx + u_yy on the unit square, stepped by Williamson's low-storage
 * Runge-Kutta scheme. The field stays on the device, and snapshots leave it while the steps go on.
 *   cc heat.c $(pkg-config --cflags --libs spry) -lm && ./a.out */
#include <math.h>
#include <spry.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 63, POINTS = SIDE * SIDE, FRAMES = 5, STEPS_A_FRAME = 100 };

static const double pi = 3.14159265358979323846, h = 1.0 / (SIDE + 1);

static void check(spry_status status) {
  if (status == SPRY_OK) return;
  fprintf(stderr, "%s\n", spry_last_error());
  exit(EXIT_FAILURE);
}

/* The grid's slowest mode keeps its shape, and decays at a known rate. */
static double exact(int point, double t) {
  const int row = point / SIDE + 1, column = point % SIDE + 1;
  const double rate = 8 * pow(sin(pi * h / 2) / h, 2);
  return exp(-rate * t) * sin(pi * h * row) * sin(pi * h * column);
}

/* Third order with one extra vector. A is the five-point stencil, so u' = -A u / h^2. */
static void step(spry_mat *A, double dt, spry_vec *w, spry_vec *u) {
  static const double a[] = {0, -5.0 / 9, -153.0 / 128}, b[] = {1.0 / 3, 15.0 / 16, 8.0 / 15};
  for (int stage = 0; stage < 3; stage++) {
    check(spry_spmv(SPRY_OP_N, -dt / (h * h), A, u, a[stage], w));
    check(spry_vec_axpby(b[stage], w, 1, u));
  }
}

/* Stands for writing a file. Returns the snapshot's largest error. */
static double put_out(const double *snapshot, double t) {
  double error = 0;
  for (int point = 0; point < POINTS; point++) {
    const double gap = fabs(snapshot[point] - exact(point, t));
    if (gap > error || isnan(gap)) error = gap;
  }
  return error;
}

int main(void) {
  spry_context *ctx;
  spry_mat *A;
  spry_vec *u, *w;
  void *pinned;
  char stencil[32];

  snprintf(stencil, sizeof stencil, "gen:poisson2d:%d", SIDE);
  check(spry_context_create("", &ctx));
  check(spry_mat_read(ctx, stencil, SPRY_F64, SPRY_CSR, &A));
  check(spry_vec_create(ctx, SPRY_F64, POINTS, &u));
  check(spry_vec_create(ctx, SPRY_F64, POINTS, &w));
  check(spry_pinned_allocate(ctx, POINTS * sizeof(double), &pinned));

  double *snapshot = (double *)pinned;
  for (int point = 0; point < POINTS; point++) snapshot[point] = exact(point, 0);
  check(spry_vec_load(snapshot, 0, POINTS, u));

  const double dt = h * h / 4;
  int strays = 0;
  for (int frame = 0; frame < FRAMES; frame++) {
    const double t = frame * STEPS_A_FRAME * dt;
    double max, rms;
    spry_ticket ticket;
    check(spry_vec_reduce(SPRY_REDUCE_MAX, u, &max));
    check(spry_vec_reduce(SPRY_REDUCE_RMS, u, &rms));
    check(spry_vec_store_async(u, 0, POINTS, snapshot, &ticket));

    /* These only queue work, so the device runs them while the host deals with the snapshot. */
    for (int i = 0; i < STEPS_A_FRAME && frame + 1 < FRAMES; i++) step(A, dt, w, u);

    check(spry_context_wait_for(ctx, ticket));
    const double error = put_out(snapshot, t), peak = exact(POINTS / 2, t);
    printf("t = %.4f  max %.6f  rms %.6f  error %.0e\n", t, max, rms, error);
    strays |= !(error + fabs(max - peak) + fabs(rms - peak / (2 * h * SIDE)) < 1e-9);
  }

  spry_pinned_free(pinned);
  spry_vec_destroy(w);
  spry_vec_destroy(u);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
  return strays ? EXIT_FAILURE : EXIT_SUCCESS;
}
