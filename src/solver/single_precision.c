/* The working copy of precision=mixed. */
#include "matrix/single.h"
#include "solver/working_copy.h"

/* An off-diagonal block changes its pattern only with the diagonal one. */
static bool fits(const spry_working_copy *copy, const spry_mat *A) {
  return spry_diagonal_block(A)->pattern_version == spry_diagonal_block(copy->A)->pattern_version;
}

static spry_status in(spry_working_copy *copy, double factor, spry_vec *x, spry_vec *y) {
  (void)copy;
  return spry_cast_vector(factor, x, y, NULL);
}

static spry_status out(spry_working_copy *copy, spry_vec *x, spry_vec *y) {
  return in(copy, 1, x, y);
}

static spry_status add_out(spry_working_copy *copy, double factor, spry_vec *x, spry_vec *y,
                           spry_vec *before) {
  (void)copy;
  return spry_cast_vector(factor, x, y, before);
}

const spry_working_copy_kind spry_single_precision = {spry_round_matrix, fits, in, out, add_out};
