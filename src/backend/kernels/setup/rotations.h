/* Finding the coordinates of a solid's nodes from its stiffness matrix A, whose 2 or 3 unknowns at
 * each node are consecutive. Only real parts count. Arrays by node are in f64 and cover the ghosts,
 * with the axes one after another. */
#pragma once

#include "backend/kernels/setup/nodes.h"

/* `ghosts` has the number that each of A's last columns would have if the ghosts' nodes were whole.
 */
SETUP_ARGUMENTS(solid, MATRICES(A, C), ARRAYS(ghosts, counts, coordinates, forces, squares),
                FIELDS(int32_t axes));

ON_THIS_SIDE int32_t unknown_in(const spry_solid_args *p, int32_t j) {
  return j < p->A.rows ? j : indices(p->ghosts)[j - p->A.rows];
}

/* A divisor that is known when compiling costs much less. */
ON_THIS_SIDE int32_t node_in(const spry_solid_args *p, int32_t unknown) {
  return p->axes == 3 ? unknown / 3 : unknown / 2;
}

/* C has A's entries between like components. It counts or fills, as put_entry says. */
SETUP_KERNEL_ON(pick_like_components, solid) {
  const int32_t own = (int32_t)w.i % p->axes;
  const int64_t end = p->A.offsets[w.i + 1];
  int32_t found = 0;
  for (int64_t start = p->A.offsets[w.i]; start < end; start += w.lanes) {
    const int32_t slot = (int32_t)(start + w.lane < end ? start + w.lane : end - 1);
    const int32_t j = p->A.columns[slot], unknown = unknown_in(p, j);
    const bool stays = start + w.lane < end && unknown - node_in(p, unknown) * p->axes == own;
    int before;
    const int more = count_of_lanes(w.lanes, stays, &before);
    if (stays)
      put_entry(p->counts, &p->C, w.i, found + before, j, spry_real(value_at(&p->A, slot).re));
    found += more;
  }
  if (p->counts.data) indices(p->counts)[w.i] = found;
}

/* C has a row for each of A's columns, with a one for its node. */
SETUP_KERNEL_ON(mark_node, solid) {
  if (w.i == 0) p->C.offsets[0] = 0;
  p->C.offsets[w.i + 1] = (int32_t)w.i + 1;
  p->C.columns[w.i] = node_in(p, unknown_in(p, (int32_t)w.i));
  spry_store(p->C.type, p->C.values, w.i, spry_real(1));
}

/* Makes a real A the Laplacian of its negative links, with no node fixed, and definite by a share
 * of its diagonal. */
SETUP_KERNEL(free_laplacian, MATRICES(A), NO_ARRAYS, FIELDS(double share)) {
  const int32_t diagonal = spry_find_slot(&p->A, (int32_t)w.i, (int32_t)w.i);
  if (diagonal < 0) return;
  const bool is_negative = value_at(&p->A, diagonal).re < 0;
  double sum = 0;
  for (int32_t slot = p->A.offsets[w.i]; slot < p->A.offsets[w.i + 1]; slot++) {
    if ((value_at(&p->A, slot).re < 0) == is_negative)
      spry_store(p->A.type, p->A.values, slot, spry_real(0));
    sum -= value_at(&p->A, slot).re;
  }
  spry_store(p->A.type, p->A.values, diagonal, spry_real((1 + p->share) * sum));
}

/* The gradient of the energy that the coordinates' rotations have in A. For a block K between two
 * nodes, that is (trace K - K^T) times the step from one to the other, so fixed nodes add nothing.
 * The squares add up to the coordinates' own energy in the Laplacian of the traces. */
SETUP_KERNEL_ON(pull_node, solid) {
  const int32_t node = node_in(p, (int32_t)w.i), own = (int32_t)w.i - node * p->axes;
  const int64_t stride = p->axes == 3 ? p->coordinates.count / 3 : p->coordinates.count / 2;
  double force = 0, square = 0;
  for (int32_t a = 0; a < p->axes; a++) {
    const int32_t i = node * p->axes + a;
    for (int32_t slot = p->A.offsets[i], end = p->A.offsets[i + 1]; slot < end; slot++) {
      const int32_t unknown = unknown_in(p, p->A.columns[slot]), other = node_in(p, unknown);
      const int32_t b = unknown - other * p->axes;
      if (b != a && b != own) continue;
      const double *x = reals(p->coordinates) + (b == a ? own : a) * stride;
      const double entry = value_at(&p->A, slot).re, step = x[other] - x[node];
      force = fma((double)((b == a) - (b == own)) * entry, step, force);
      if (b == a) square = fma(-0.5 * entry * step, step, square);
    }
  }
  reals(p->forces)[own * (int64_t)node_in(p, p->A.rows) + node] = force;
  reals(p->squares)[w.i] = square;
}

/* The items are the rows of the row-major modes. */
SETUP_KERNEL(move_rigidly, NO_MATRICES, ARRAYS(coordinates, modes),
             FIELDS(double centroid[3], extent) FIELDS(int32_t axes)) {
  const int32_t count = spry_rigid_motions(p->axes);
  const double *x = reals(p->coordinates) + w.i / p->axes;
  double offsets[3] = {0};
  for (int32_t a = 0; a < p->axes; a++)
    offsets[a] = (x[a * (p->coordinates.count / p->axes)] - p->centroid[a]) / p->extent;
  for (int32_t mode = 0; mode < count; mode++)
    put(p->modes, w.i * count + mode,
        spry_real(spry_rigid_motion(p->axes, mode, (int32_t)(w.i % p->axes), offsets)));
}
