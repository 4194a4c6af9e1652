/* Orders, and taking vectors and matrices into a reordered numbering and out of it. */
#pragma once

#include "backend/kernels/setup/common.h"
#include "backend/kernels/setup/density.h"

/* Element i of the user's vector has a place in the reordered one. Scales are real, go by that
 * place, and may be absent. */
SETUP_ARGUMENTS(reorder, NO_MATRICES, ARRAYS(from, to, places, scales));

ON_THIS_SIDE spry_scalar scaled_for(spry_array scales, int32_t place, spry_scalar z) {
  const double scale = scales.data ? get(scales, place).re : 1;
  return spry_complex(scale * z.re, scale * z.im);
}

SETUP_KERNEL_ON(enter_order, reorder) {
  const int32_t place = indices(p->places)[w.i];
  put(p->to, place, scaled_for(p->scales, place, get(p->from, w.i)));
}

SETUP_KERNEL_ON(leave_order, reorder) {
  const int32_t place = indices(p->places)[w.i];
  put(p->to, w.i, scaled_for(p->scales, place, get(p->from, place)));
}

SETUP_KERNEL(invert_order, NO_MATRICES, ARRAYS(order, places)) {
  indices(p->places)[indices(p->order)[w.i]] = (int32_t)w.i;
}

/* Gives each node of a graph in CSR one of two marks. */
SETUP_KERNEL(mark_dense, MATRICES(graph), ARRAYS(colours), FIELDS(int32_t sparse, dense)) {
  indices(p->colours)[w.i] = spry_is_dense_row(&p->graph, (int32_t)w.i) ? p->dense : p->sparse;
}

/* The nodes that a colouring has left out get the colour after all others. */
SETUP_KERNEL(put_dense_last, NO_MATRICES, ARRAYS(colours), FIELDS(int32_t last)) {
  if (indices(p->colours)[w.i] < 0) indices(p->colours)[w.i] = p->last;
}

/* An absent order or list of places changes nothing. */
ON_THIS_SIDE int64_t mapped(spry_array map, int64_t i) { return map.data ? indices(map)[i] : i; }

/* C has A's rows in the given order, with each column moved to its place and left unsorted. Both
 * are in CSR. It counts or fills, as put_entry says. */
SETUP_KERNEL(renumber_row, MATRICES(A, C), ARRAYS(counts, order, places)) {
  const int32_t *offsets = p->A.offsets + mapped(p->order, w.i), length = offsets[1] - offsets[0];
  if (p->counts.data) indices(p->counts)[w.i] = length;
  for (int32_t k = w.lane; k < length && !p->counts.data; k += w.lanes)
    put_entry(p->counts, &p->C, w.i, k, (int32_t)mapped(p->places, p->A.columns[offsets[0] + k]),
              value_at(&p->A, offsets[0] + k));
}

/* An exponent is kept with a bias, so that 0 stands for none. */
enum { SPRY_EXPONENT_BIAS = 1000 };

/* The largest exponent of the elements. An item takes every `step`-th of them. */
SETUP_KERNEL(find_exponent, NO_MATRICES, ARRAYS(from, exponent), FIELDS(int64_t step)) {
  double largest = 0;
  for (int64_t i = w.i; i < p->from.count; i += p->step)
    largest = fmax(largest, taxicab(get(p->from, i)));
  if (largest > 0)
    raise_to(indices(p->exponent), SPRY_EXPONENT_BIAS + ilogb(fmin(largest, 0x1p1000)));
}

/* to[i] = from[order[i]], times 2 to the power of `sign` times the exponent if there is one. */
SETUP_KERNEL(cast_in_order, NO_MATRICES, ARRAYS(from, to, order, exponent), FIELDS(int32_t sign)) {
  const spry_scalar z = get(p->from, mapped(p->order, w.i));
  const int power = p->exponent.data ? p->sign * (*indices(p->exponent) - SPRY_EXPONENT_BIAS) : 0;
  const double factor = ldexp(1.0, power);
  put(p->to, w.i, spry_complex(factor * z.re, factor * z.im));
}
