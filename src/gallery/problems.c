#include "gallery/problems.h"
#include "core/random.h"

enum { X, Y, Z, AXES };

/* The axis along which the column's point lies from the row's; AXES on the diagonal. */
static int axis_of(const spry_grid_entry *e) {
  int axis = X;
  while (axis < AXES && e->at[axis] == e->to[axis]) axis++;
  return axis;
}

double spry_poisson2d(const spry_grid_entry *e) { return axis_of(e) == AXES ? 4 : -1; }
double spry_poisson3d(const spry_grid_entry *e) { return axis_of(e) == AXES ? 6 : -1; }

double spry_aniso3d(const spry_grid_entry *e) {
  static const double values[] = {[X] = -1, [Y] = -1, [Z] = -1000, [AXES] = 2004};
  return values[axis_of(e)];
}

static double coefficient(int64_t size, const int64_t *cell) {
  enum { BLOCK = 8, STREAM = 0 };
  const int64_t blocks = (size + BLOCK - 1) / BLOCK;
  const int64_t block = (cell[Z] / BLOCK * blocks + cell[Y] / BLOCK) * blocks + cell[X] / BLOCK;
  return spry_random(STREAM, (uint64_t)block) < 0.5 ? 1 : 1e6;
}

static double face_between(double a, double b) { return 2 * (a * b) / (a + b); }

double spry_jump3d(const spry_grid_entry *e) {
  const double own = coefficient(e->size, e->at);
  if (axis_of(e) != AXES) return -face_between(own, coefficient(e->size, e->to));
  double faces = 0;
  for (int axis = X; axis < AXES; axis++)
    for (int step = -1; step <= 1; step += 2) {
      int64_t cell[AXES] = {e->at[X], e->at[Y], e->at[Z]};
      cell[axis] += step;
      const bool is_inside = cell[axis] >= 0 && cell[axis] < e->size;
      faces += is_inside ? face_between(own, coefficient(e->size, cell)) : own;
    }
  return faces;
}

/* A cell's centre, with the grid spanning -1 to 1. */
static double centre(const spry_grid_entry *e, int axis) {
  return (double)(2 * e->at[axis] + 1 - e->size) / (double)e->size;
}

double spry_convdiff3d(const spry_grid_entry *e) {
  const double x = centre(e, X), y = centre(e, Y);
  const double velocity[AXES] = {10 * y * (1 - x * x), -10 * x * (1 - y * y), 2.5};
  const int axis = axis_of(e);
  if (axis == AXES) return 6 + fabs(velocity[X]) + fabs(velocity[Y]) + fabs(velocity[Z]);
  const double inflow = e->to[axis] < e->at[axis] ? velocity[axis] : -velocity[axis];
  return -1 - fmax(inflow, 0);
}

/* The integral along an axis of the two points' hat functions, or of their slopes. */
static double along(const spry_grid_entry *e, int axis, bool slope_at, bool slope_to) {
  const int64_t at = e->at[axis], to = e->to[axis];
  double sum = 0;
  /* An element spans from `first` to the next point. Along z, one reaches down to the clamp. */
  for (int64_t first = (at > to ? at : to) - 1; first <= (at < to ? at : to); first++) {
    if (first < (axis == Z ? -1 : 0) || first + 1 >= e->size) continue;
    const double mean_at = !slope_at ? 0.5 : at == first ? -1 : 1;
    const double mean_to = !slope_to ? 0.5 : to == first ? -1 : 1;
    sum += slope_at || slope_to ? mean_at * mean_to : at == to ? 1.0 / 3 : 1.0 / 6;
  }
  return sum;
}

/* The integral of a derivative of each point's shape function, which is a product of hats. */
static double derivatives(const spry_grid_entry *e, int axis_at, int axis_to) {
  double product = 1;
  for (int axis = X; axis < AXES; axis++)
    product *= along(e, axis, axis == axis_at, axis == axis_to);
  return product;
}

double spry_elasticity3d(const spry_grid_entry *e) {
  const double nu = 0.3, lambda = nu / ((1 + nu) * (1 - 2 * nu)), mu = 1 / (2 * (1 + nu));
  const int u = e->unknown_at, v = e->unknown_to;
  const double laplacian =
      u == v ? derivatives(e, X, X) + derivatives(e, Y, Y) + derivatives(e, Z, Z) : 0;
  return lambda * derivatives(e, u, v) + mu * (derivatives(e, v, u) + laplacian);
}
