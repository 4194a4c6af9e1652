/* Taking a vector into a reordered numbering, and out of it. */
#pragma once

#include "backend/kernels/setup/common.h"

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
