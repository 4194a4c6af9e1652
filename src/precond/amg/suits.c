/* Multigrid pays on a large matrix that has short rows, a diagonal of one sign, and a smooth vector
 * that it nearly annihilates. The last is what makes Jacobi slow. */
#include "matrix/algebra/rows.h"
#include "precond/amg/amg.h"

enum { LEAST_ROWS = 500000, LONGEST_ROW = 1000 };

/* The sum of all entries, over that of the diagonal. A Laplacian on an n^3 grid has 1 / n. */
static const double most_energy = 0.02;

spry_status spry_suits_amg(spry_mat *A, bool *suits) {
  *suits = false;
  if (spry_total_rows(A) < LEAST_ROWS || !spry_has_entries(A) || !spry_mat_is_square(A))
    return SPRY_OK;
  int32_t longest;
  SPRY_TRY(spry_mat_longest_row(spry_diagonal_block(A), &longest));
  bool has_long_row = longest > LONGEST_ROW;
  SPRY_TRY(spry_allreduce_or(A->comm, &has_long_row));
  if (has_long_row) return SPRY_OK;
  SPRY_LOCAL_VEC *x = NULL;
  SPRY_LOCAL_VEC *y = NULL;
  spry_scalar diagonal[SPRY_MAX_SUMS] = {0}, entries[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_mat_work_vector(A, &x));
  SPRY_TRY(spry_mat_work_vector(A, &y));
  SPRY_TRY(spry_mat_diagonal(A, x));
  SPRY_TRY(SPRY_RUN_REDUCTION(total, A->comm, diagonal, {x})); /* the sum, and that of the moduli */
  SPRY_TRY(spry_vec_fill(x, 1));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, A, x, y));
  SPRY_TRY(SPRY_RUN_REDUCTION(total, A->comm, entries, {y}));
  const double moduli = diagonal[1].re;
  *suits = spry_abs(diagonal[0]) > 0.999 * moduli &&
           (A->modes.vectors || spry_abs(entries[0]) < most_energy * moduli);
  return SPRY_OK;
}
