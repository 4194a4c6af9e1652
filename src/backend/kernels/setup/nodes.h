/* Nodes with several unknowns each, and the two ways of numbering those. */
#pragma once

#include "backend/kernels/lookup.h"
#include "backend/kernels/setup/common.h"

/* By node the unknowns go x0 y0 x1 y1 ..., and by component x0 x1 ... y0 y1 ... */
typedef struct {
  int64_t count;
  int32_t size;
  bool is_by_component;
} spry_nodes;

SPRY_SHARED int64_t spry_node_of(spry_nodes nodes, int64_t i) {
  return nodes.is_by_component ? i % nodes.count : i / nodes.size;
}

SPRY_SHARED int32_t spry_component_of(spry_nodes nodes, int64_t i) {
  return (int32_t)(nodes.is_by_component ? i / nodes.count : i % nodes.size);
}

SPRY_SHARED int64_t spry_unknown_of(spry_nodes nodes, int64_t node, int64_t component) {
  return nodes.is_by_component ? component * nodes.count + node : node * nodes.size + component;
}

SPRY_SHARED int32_t spry_rigid_motions(int32_t axes) { return axes * (axes + 1) / 2; }

/* How far a node at these offsets moves along an axis. The translations come first, and rotation k
 * turns axis k towards the next. */
SPRY_SHARED double spry_rigid_motion(int32_t axes, int32_t mode, int32_t axis,
                                     const double *offsets) {
  if (mode < axes) return mode == axis;
  const int32_t from = mode - axes, to = (from + 1) % axes;
  return axis == from ? -offsets[to] : axis == to ? offsets[from] : 0;
}

/* How many of row i's columns are below j, in CSR. */
ON_THIS_SIDE int32_t columns_below(const spry_sparse *A, int32_t i, int32_t j) {
  const int32_t *columns = A->columns + A->offsets[i];
  const int32_t place = spry_place_among(columns, A->offsets[i + 1] - A->offsets[i], j);
  return place + (columns[place] < j);
}

/* C is A, which goes by component, numbered by node. It counts or fills, as put_entry says, and
 * while it counts, it lists A's rows in their new order. */
SETUP_KERNEL(regroup_row, MATRICES(A, C), ARRAYS(counts, order), FIELDS(spry_nodes nodes)) {
  const int32_t size = p->nodes.size, count = (int32_t)p->nodes.count;
  const int32_t i = (int32_t)w.i % size * count + (int32_t)w.i / size;
  const int32_t first = p->A.offsets[i], length = p->A.offsets[i + 1] - first;
  if (p->counts.data) indices(p->counts)[w.i] = length, indices(p->order)[w.i] = i;
  if (p->counts.data || length == 0) return;
  int32_t starts = 0;
  for (int32_t c = 1; c < size; c++) starts += columns_below(&p->A, i, c * count);
  for (int32_t slot = first + w.lane; slot < first + length; slot += w.lanes) {
    const int32_t node = p->A.columns[slot] % count, own = p->A.columns[slot] / count;
    int32_t place = -starts;
    for (int32_t c = 0; c < size; c++)
      place += columns_below(&p->A, i, c * count + node + (c < own));
    put_entry(p->counts, &p->C, w.i, place, node * size + own, value_at(&p->A, slot));
  }
}
