/* Multigrid suits a matrix that has short rows and a diagonal of one sign. It pays if Jacobi is
 * expected to take longer, which a smooth vector with little energy brings about. */
#include "matrix/algebra/rows.h"
#include "precond/amg/amg.h"
#include "precond/precond.h"

enum { LONGEST_ROW = 1000 };

/* The iterations with Jacobi that take as long as a whole solve with multigrid. Each side has a
 * fixed cost and one for each entry, in microseconds on an H100. Several modes double multigrid's.
 */
static double break_even(const spry_mat *A) {
  const double entries = spry_entries_to_price(A);
  return (A->modes.count > 1 ? 2 : 1) * (4000 + 7e-4 * entries) / (6 + 6e-6 * entries);
}

/* Jacobi takes about so many on a square grid, and fewer on a solid. */
static double most_iterations(const spry_mat *A) { return 3 * sqrt((double)spry_total_rows(A)); }

/* The energy of the constant is the sum of all entries over that of the diagonal. A Laplacian on a
 * grid of side n has 1 / n, and takes 2.5 n iterations. Given modes need not be near the constant.
 */
static double expected_iterations(const spry_mat *A, double energy) {
  return A->modes.vectors && energy > 0.05 ? most_iterations(A) : 2.5 / energy;
}

/* Rows that fix an unknown hide a Laplacian: the constant's energy is then mostly theirs. A sweep
 * of Jacobi takes it to zero on them, and changes it little elsewhere. x is the constant and y is A
 * x. */
static spry_status energy_off_boundary(spry_mat *A, spry_vec *x, spry_vec *y, double *energy) {
  SPRY_LOCAL_VEC *diagonal = NULL;
  spry_scalar whole[SPRY_MAX_SUMS] = {0}, own[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_mat_work_vector(A, &diagonal));
  SPRY_TRY(spry_mat_diagonal(A, diagonal));
  SPRY_TRY(spry_divide_by(diagonal, y, y));
  SPRY_TRY(spry_vec_combine(spry_real(-1), y, spry_real(1), x));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, A, x, y));
  SPRY_TRY(SPRY_RUN_REDUCTION(dot, A->comm, whole, {x, y}));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, diagonal, x, y));
  SPRY_TRY(SPRY_RUN_REDUCTION(dot, A->comm, own, {x, y}));
  *energy = spry_abs(whole[0]) / spry_abs(own[0]);
  return SPRY_OK;
}

spry_status spry_suits_amg(spry_mat *A, bool must_pay, bool *suits) {
  *suits = false;
  if (!spry_has_entries(A) || !spry_mat_is_square(A) ||
      (must_pay && most_iterations(A) < break_even(A)))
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
  const double energy = spry_abs(entries[0]) / diagonal[1].re;
  *suits = spry_abs(diagonal[0]) > 0.999 * diagonal[1].re;
  if (!*suits || !must_pay || expected_iterations(A, energy) > break_even(A)) return SPRY_OK;
  double inner;
  SPRY_TRY(energy_off_boundary(A, x, y, &inner));
  *suits = inner < energy / 2 && expected_iterations(A, inner) > break_even(A);
  return SPRY_OK;
}
