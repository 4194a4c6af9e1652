/* What each fused kernel does to one element. This text is both C, included once for each type, and
 * the body of a CUDA template. Inside FUSED_KERNEL, v holds the vectors' i-th elements, k the
 * coefficients and sum the running sums. The includer provides the element type T and
 *   widen(T), narrow(spry_scalar)      conversions to and from spry_scalar
 *   inner(T a, T b)                    conj(a) b in double precision, of the type of the sums
 *   as_sum(spry_scalar), of_sum(sum)   conversions to and from the type of the sums
 *   holds_integers, holds_complex      what kind of type T is */
#define conjugate(value) narrow(spry_conj(widen(value)))

#include "backend/kernels/fused/polynomial.inc"
#include "backend/kernels/fused/reductions.inc"
#include "backend/kernels/fused/scaling.inc"
#include "backend/kernels/fused/vector.inc"
#include "krylov/kernels.inc"
