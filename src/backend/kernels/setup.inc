/* What each pass does to item i. This text is both C and CUDA. The includer provides
 *   raise_to(int32_t *, int32_t)   an atomic maximum
 *   set_bit(uint32_t *, int)       an atomic or
 *   sum_of_lanes(int, double)      the sum over the lanes that share an item, which all must call
 */
#include "backend/kernels/lookup.h"
#include "backend/kernels/norm.h"
#include "backend/kernels/update.h"
#include "core/element.h"
#include "core/random.h"

typedef struct {
  int64_t i;
  int lane, lanes; /* of those that share a row; a matrix with a mask has one */
} worker;

#ifdef __CUDACC__
#define ON_THIS_SIDE static __device__ inline
#else
#define ON_THIS_SIDE static inline
#endif
#define PASS(name) ON_THIS_SIDE void name##_pass(const spry_pass *p, worker w)

ON_THIS_SIDE int32_t *indices(const spry_pass *p, int which) {
  return (int32_t *)p->arrays[which].data;
}

ON_THIS_SIDE spry_scalar value_at(const spry_sparse *A, int32_t slot) {
  return spry_load(A->type, A->values, slot);
}

PASS(fill_index) { indices(p, 0)[w.i] = (int32_t)p->alpha.re; }
PASS(copy_index) { indices(p, 1)[w.i] = indices(p, 0)[w.i]; }

PASS(copy_strided) {
  const spry_array *from = &p->arrays[0], *to = &p->arrays[1];
  spry_store(to->type, to->data, w.i * p->steps[1],
             spry_load(from->type, from->data, w.i * p->steps[0]));
}

/* Element i of the first array, times an alpha that is real. */
ON_THIS_SIDE spry_scalar scaled_source(const spry_pass *p, int64_t i) {
  const spry_scalar x = spry_load(p->arrays[0].type, p->arrays[0].data, i);
  return spry_complex(p->alpha.re * x.re, p->alpha.re * x.im);
}

PASS(cast) { spry_store(p->arrays[1].type, p->arrays[1].data, w.i, scaled_source(p, w.i)); }

/* The third array keeps what the second was. */
PASS(cast_and_add) {
  const spry_array *to = &p->arrays[1];
  const spry_scalar before = spry_load(to->type, to->data, w.i);
  spry_store(to->type, p->arrays[2].data, w.i, before);
  spry_store(to->type, to->data, w.i, spry_plus(before, scaled_source(p, w.i)));
}

#include "backend/kernels/setup/algebra.inc"
#include "backend/kernels/setup/dense.inc"
#include "backend/kernels/setup/factor.inc"
#include "backend/kernels/setup/inverses.inc"
#include "backend/kernels/setup/layout.inc"
#include "backend/kernels/setup/reordered.inc"
#include "backend/kernels/setup/residual.inc"
#include "backend/kernels/setup/rows.inc"
#include "backend/kernels/setup/select.inc"
#include "backend/kernels/setup/update.inc"

#include "backend/kernels/setup/strength.inc"

#include "backend/kernels/setup/aggregates.inc"
#include "backend/kernels/setup/prolongation.inc"
