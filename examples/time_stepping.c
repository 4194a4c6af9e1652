/* A spot of heat spreads over a periodic grid whose conductivity grows with time. Each implicit
 * Euler step solves with new values on the same pattern. One solver serves them all: it sees the
 * change, and factorises again without analysing again.
 *   cc time_stepping.c $(pkg-config --cflags --libs spry) -lm && ./a.out */
#include <math.h>
#include <spry.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 65, POINTS = SIDE * SIDE, CENTRE = SIDE / 2, STEPS = 8 };
enum { STENCIL = 5, ENTRIES = STENCIL * POINTS };

static void check(spry_status status) {
  if (status == SPRY_OK) return;
  fprintf(stderr, "%s\n", spry_last_error());
  exit(EXIT_FAILURE);
}

static int point_at(int x, int y) { return (x + SIDE) % SIDE + (y + SIDE) % SIDE * SIDE; }

/* Each point is coupled to itself, and then to its four neighbours. */
static spry_mat *make_pattern(spry_context *ctx) {
  static const int dx[STENCIL] = {0, -1, 1, 0, 0}, dy[STENCIL] = {0, 0, 0, -1, 1};
  static int32_t rows[ENTRIES], cols[ENTRIES];
  for (int k = 0; k < ENTRIES; k++) {
    rows[k] = k / STENCIL;
    cols[k] = point_at(rows[k] % SIDE + dx[k % STENCIL], rows[k] / SIDE + dy[k % STENCIL]);
  }
  spry_mat *A;
  check(spry_mat_from_pattern(ctx, SPRY_F64, SPRY_CSR, POINTS, POINTS, ENTRIES, SPRY_I32, 0, rows,
                              cols, SPRY_REPEATS_ADD, &A));
  return A;
}

static double conductivity(int step) { return 0.2 * step; }

/* A = I - conductivity * Laplacian, in the pattern's order. Values may come from the device too. */
static void set_values(spry_mat *A, int step) {
  static double values[ENTRIES];
  const double c = conductivity(step);
  for (int k = 0; k < ENTRIES; k++) values[k] = k % STENCIL == 0 ? 1 + 4 * c : -c;
  check(spry_mat_set_values(A, SPRY_ON_HOST, values));
}

/* The heat's mean squared distance from the centre. */
static double spread_of(spry_vec *u) {
  const double *heat;
  double spread = 0;
  check(spry_vec_view_f64(u, SPRY_ON_HOST, &heat));
  for (int y = -CENTRE; y <= CENTRE; y++)
    for (int x = -CENTRE; x <= CENTRE; x++)
      spread += (x * x + y * y) * heat[point_at(CENTRE + x, CENTRE + y)];
  check(spry_vec_release(u));
  return spread;
}

int main(void) {
  spry_context *ctx;
  spry_vec *u, *before;
  check(spry_context_create("", &ctx));
  check(spry_vec_create(ctx, SPRY_F64, POINTS, &u));
  check(spry_vec_create(ctx, SPRY_F64, POINTS, &before));
  check(spry_vec_load(&(double){1}, point_at(CENTRE, CENTRE), 1, u));

  spry_mat *A = make_pattern(ctx);
  spry_solver *solver;
  set_values(A, 0);
  check(spry_solver_create(A, "method=cg precond=ic rtol=1e-10", &solver));

  double expected = 0; /* each step adds exactly four times the conductivity to the spread */
  int strays = 0;
  for (int step = 1; step <= STEPS; step++) {
    spry_report report;
    set_values(A, step);
    check(spry_vec_copy(u, before));
    check(spry_solve(solver, before, u, &report)); /* the old field is the guess */

    const double spread = spread_of(u);
    expected += 4 * conductivity(step);
    printf("step %d: %2d iterations, spread %7.4f\n", step, (int)report.iterations, spread);
    strays |= !(report.converged && fabs(spread - expected) < 1e-4);
  }

  spry_solver_destroy(solver);
  spry_mat_destroy(A);
  spry_vec_destroy(before);
  spry_vec_destroy(u);
  spry_context_destroy(ctx);
  return strays ? EXIT_FAILURE : EXIT_SUCCESS;
}
