/* Probing a field of several variables at scattered points. Trilinear interpolation is a sparse
 * matrix with eight entries a row: build it once on the host, and each probing is one SpMV on
 * the device, of which only the probes' values come back.
 *   cc probe.c $(pkg-config --cflags --libs spry) && ./a.out */
#include <spry.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 32, NODES = SIDE * SIDE * SIDE, VARIABLES = 5, PROBES = 1000, CORNERS = 8 };

static void check(spry_status status) {
  if (status == SPRY_OK) return;
  fprintf(stderr, "%s\n", spry_last_error());
  exit(EXIT_FAILURE);
}

/* The field on the unit cube. It is trilinear, so interpolation must reproduce it. */
static double exact(int variable, const double at[3]) {
  return variable + (1 + variable * at[0]) * (2 - at[1]) * (at[2] + 0.5);
}

static double points[PROBES][3];

static void scatter_points(void) {
  const double steps[3] = {0.8191725134, 0.6710436067, 0.5497004779}; /* these fill a cube evenly */
  for (int p = 0; p < PROBES; p++)
    for (int axis = 0; axis < 3; axis++) points[p][axis] = p * steps[axis] - (int)(p * steps[axis]);
}

/* Row p weighs the corners of the cell that holds point p. */
static spry_mat *interpolation_matrix(spry_context *ctx) {
  static int32_t rows[PROBES * CORNERS], columns[PROBES * CORNERS];
  static double weights[PROBES * CORNERS];
  for (int k = 0; k < PROBES * CORNERS; k++) {
    rows[k] = k / CORNERS;
    columns[k] = 0;
    weights[k] = 1;
    for (int axis = 2; axis >= 0; axis--) {
      const double place = points[rows[k]][axis] * (SIDE - 1);
      const int cell = (int)place, is_far = (k % CORNERS >> axis) & 1;
      columns[k] = columns[k] * SIDE + cell + is_far;
      weights[k] *= is_far ? place - cell : 1 - (place - cell);
    }
  }
  spry_mat *A;
  check(spry_mat_from_coo(ctx, SPRY_F64, SPRY_ELL, PROBES, NODES, (int64_t)PROBES * CORNERS,
                          SPRY_I32, 0, rows, columns, weights, &A));
  return A;
}

/* One variable after another, each with the first index fastest. */
static spry_vec *initial_field(spry_context *ctx) {
  spry_vec *field;
  double *values;
  check(spry_vec_create(ctx, SPRY_F64, (int64_t)NODES * VARIABLES, &field));
  check(spry_vec_overwrite_f64(field, SPRY_ON_HOST, &values));
  for (int node = 0; node < NODES; node++) {
    const int i = node % SIDE, j = node / SIDE % SIDE, k = node / SIDE / SIDE;
    const double h = 1.0 / (SIDE - 1), at[3] = {i * h, j * h, k * h};
    for (int v = 0; v < VARIABLES; v++) values[node + v * NODES] = exact(v, at);
  }
  check(spry_vec_release(field));
  return field;
}

int main(void) {
  static double probed[PROBES][VARIABLES];
  spry_context *ctx;
  check(spry_context_create("", &ctx));
  scatter_points();
  spry_mat *A = interpolation_matrix(ctx);
  spry_vec *field = initial_field(ctx);

  /* The field stays on the device. The probes land in a plain array, a row for each point. */
  const spry_block X = {field, NULL, NODES, VARIABLES, 0, SPRY_COLUMN_MAJOR, {0}};
  const spry_block Y = {NULL, probed, PROBES, VARIABLES, 0, SPRY_ROW_MAJOR, {0}};
  int wrong = 0;
  double amplitude = 1;
  for (int step = 1; step <= 3; step++) {
    check(spry_vec_scale(0.5, field)); /* stands for a time step */
    amplitude *= 0.5;
    check(spry_spmm(SPRY_OP_N, 1.0, A, &X, 0.0, &Y));
    for (int p = 0; p < PROBES; p++)
      for (int v = 0; v < VARIABLES; v++) {
        const double error = probed[p][v] - amplitude * exact(v, points[p]);
        wrong += !(error > -1e-12 && error < 1e-12);
      }
    printf("step %d: the last probe reads %.6f to %.6f, and the field is in state %s\n", step,
           probed[PROBES - 1][0], probed[PROBES - 1][VARIABLES - 1],
           spry_state_name(spry_vec_state(field)));
  }
  printf("%d values are wrong\n", wrong);

  spry_vec_destroy(field);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
