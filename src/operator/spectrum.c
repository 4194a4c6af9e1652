/* Power iteration from a fixed random start. A square A is not asked for its adjoint, which an
 * operator may lack. */
#include "operator/spectrum.h"

enum { STEPS = 20 };

spry_status spry_randomise(const spry_mat *A, spry_vec *weights, int stream, spry_vec *x) {
  const spry_scalar own_stream = spry_real(stream + SPRY_STREAMS * spry_rank_in(A->comm));
  return SPRY_RUN_FUSED(probe, {weights, x}, .k = {own_stream});
}

spry_status spry_growth(spry_comm *comm, spry_vec *M, spry_vec *x, spry_vec *y, double *growth) {
  spry_scalar squares[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(SPRY_RUN_REDUCTION(weighted_squares, comm, squares, {M, y, x}));
  *growth = sqrt(squares[0].re / squares[1].re);
  return SPRY_OK;
}

/* x = M y, and its length. */
static spry_status scale_and_norm(const spry_mat *A, spry_vec *M, spry_vec *y, spry_vec *x,
                                  double *length) {
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(SPRY_RUN_REDUCTION(power_step, A->comm, sums, {M, y, x}));
  *length = sqrt(sums[0].re);
  return SPRY_OK;
}

spry_status spry_estimate_norm(spry_mat *A, spry_vec *M, spry_vec *x, spry_vec *y, double *norm) {
  const bool is_square = spry_mat_is_square(A);
  double length;
  SPRY_TRY(spry_randomise(A, M, 0, x));
  SPRY_TRY(scale_and_norm(A, M, x, x, &length));
  *norm = 0;
  for (int step = 0; step < STEPS; step++) {
    const spry_scalar scale = spry_real(1 / length);
    if (!isnormal(length) || !spry_fits(x->type, scale)) break;
    const bool goes_back = !is_square && step % 2;
    spry_vec *from = goes_back ? y : x, *to = goes_back ? x : y;
    SPRY_TRY(spry_vec_rescale(scale, from));
    SPRY_TRY(spry_apply_to(goes_back ? SPRY_OP_H : SPRY_OP_N, A, from, to));
    SPRY_TRY(scale_and_norm(A, M, to, is_square ? x : to, &length));
    /* Rows of unequal scale can make the first step grow far more than any eigenvalue would. */
    if (isfinite(length)) *norm = M && step == 1 ? length : fmax(*norm, length);
  }
  return SPRY_OK;
}

/* Chebyshev's recurrence on [0, radius], from where the power iteration left x. An eigenvalue a
 * tenth past that interval grows 1.9 times per step against the others, and only 1.1 times in power
 * iteration. */
static spry_status search_beyond(spry_mat *A, spry_vec *M, spry_vec *x, spry_vec *y,
                                 spry_vec *before, double *radius) {
  SPRY_TRY(spry_vec_rescale(spry_real(1 / *radius), x));
  SPRY_TRY(spry_vec_copy(x, before));
  for (int step = 0; step < STEPS; step++) {
    double growth;
    SPRY_TRY(spry_apply_to(SPRY_OP_N, A, x, y));
    if (M) SPRY_TRY(spry_scale_by(SPRY_OP_N, M, y, y));
    SPRY_TRY(spry_growth(A->comm, M, x, y, &growth));
    if (!isfinite(growth)) break;
    *radius = fmax(*radius, growth);
    SPRY_TRY(spry_vec_axpby(4 / *radius, y, -1, before));
    SPRY_TRY(spry_vec_axpby(-2, x, 1, before));
    spry_vec *const next = before;
    before = x;
    x = next;
  }
  return SPRY_OK;
}

spry_status spry_estimate_radius(spry_mat *A, spry_vec *M, spry_vec *x, spry_vec *y,
                                 spry_vec *spare, double *radius) {
  SPRY_TRY(spry_estimate_norm(A, M, x, y, radius));
  const bool can_scale = isnormal(*radius) && spry_fits(x->type, spry_real(4 / *radius));
  return can_scale ? search_beyond(A, M, x, y, spare, radius) : SPRY_OK;
}
