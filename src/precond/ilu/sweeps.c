/* Jacobi sweeps in place of the solves. Each sweep adds a term to the series I - N + N^2 - ... for
 * the inverse of I + N. Both factors get as many terms, which preserves Hermitian symmetry. */
#include "precond/ilu/factors.h"

static spry_status update_part(spry_mat *LU, spry_half half, spry_mat **part) {
  const spry_side side = spry_mat_side(LU);
  if (*part) {
    spry_sparse arrays;
    SPRY_TRY(spry_mat_arrays(LU, side, &arrays));
    return spry_mat_gather(*part, side, arrays.values, false);
  }
  spry_selection selection = spry_all_of(LU, spry_transposition_for(SPRY_OP_N, LU));
  if (half == SPRY_LOWER)
    selection.window.highest = -1;
  else
    selection.window.lowest = 1;
  SPRY_TRY(spry_mat_select(LU, side, &selection, part));
  return spry_mat_place(*part, spry_mat_placement(LU));
}

static spry_status provide(const spry_mat *LU, spry_vec **x) {
  void *data;
  if (!*x) SPRY_TRY(spry_mat_work_vector(LU, x));
  return spry_vec_access(*x, spry_mat_side(LU), SPRY_OVERWRITE, &data);
}

spry_status spry_split_update(spry_mat *LU, spry_split_factors *split) {
  SPRY_TRY(provide(LU, &split->inverse_pivots));
  for (int n = 0; n < 2; n++) SPRY_TRY(provide(LU, &split->work[n]));
  SPRY_TRY(update_part(LU, SPRY_LOWER, &split->lower));
  SPRY_TRY(update_part(LU, SPRY_UPPER, &split->upper));
  spry_scalar zeros[SPRY_MAX_SUMS];
  SPRY_TRY(spry_mat_diagonal(LU, split->inverse_pivots));
  SPRY_TRY(SPRY_RUN_REDUCTION(invert, NULL, zeros, {split->inverse_pivots}));
  return spry_mat_scale_left(split->inverse_pivots, split->upper);
}

spry_status spry_split_prepare(spry_op op, spry_split_factors *split) {
  SPRY_TRY(spry_mat_prepare(op, split->lower));
  return spry_mat_prepare(op, split->upper);
}

/* Repeats x = b - op(N) x from x = b. The iterates alternate between x and `spare`, and end in
 * x. */
static spry_status iterate(spry_op op, spry_mat *N, int64_t sweeps, spry_vec *b, spry_vec *spare,
                           spry_vec *x) {
  for (spry_vec *latest = b; sweeps > 0; sweeps--) {
    spry_vec *next = sweeps % 2 ? x : spare;
    SPRY_TRY(spry_vec_copy(b, next));
    SPRY_TRY(spry_mat_multiply(op, spry_real(-1), N, latest, spry_real(1), next));
    latest = next;
  }
  return SPRY_OK;
}

spry_status spry_split_apply(spry_op op, spry_split_factors *split, int64_t sweeps, spry_vec *r,
                             spry_vec *z) {
  spry_vec *middle = split->work[0], *spare = split->work[1];
  SPRY_TRY(iterate(op, op == SPRY_OP_N ? split->lower : split->upper, sweeps, r, spare, z));
  SPRY_TRY(spry_scale_by(op, split->inverse_pivots, z, middle));
  return iterate(op, op == SPRY_OP_N ? split->upper : split->lower, sweeps, middle, spare, z);
}

spry_status spry_split_spread(spry_partition *rows, spry_split_factors *split) {
  SPRY_TRY(spry_spread_matrix(rows, &split->lower));
  SPRY_TRY(spry_spread_matrix(rows, &split->upper));
  for (int n = 0; n < 2; n++) SPRY_TRY(spry_spread_work_vector(split->lower, &split->work[n]));
  SPRY_LOCAL_VEC *whole = split->inverse_pivots;
  split->inverse_pivots = NULL;
  SPRY_TRY(spry_vec_create_on(rows, split->lower->shape.type, &split->inverse_pivots));
  return spry_vec_distribute(0, whole, split->inverse_pivots);
}

void spry_split_free(spry_split_factors *split) {
  spry_mat_destroy(split->lower);
  spry_mat_destroy(split->upper);
  spry_vec_destroy(split->inverse_pivots);
  for (int n = 0; n < 2; n++) spry_vec_destroy(split->work[n]);
  *split = (spry_split_factors){0};
}
