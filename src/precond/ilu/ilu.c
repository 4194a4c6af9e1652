/* ILU(k) and IC(k): factors on a fixed pattern, computed where the matrix lives. */
#include "precond/ilu/factors.h"

/* Whether the factors need entries that A lacks. */
static spry_status needs_fill(const spry_precond *M, bool *needs) {
  const spry_factors *f = M->state;
  *needs = M->options.fill > 0;
  if (*needs || (M->options.shift == 0 && !f->is_hermitian)) return SPRY_OK;
  const spry_setup_id search =
      f->is_hermitian ? SPRY_SETUP_find_unsymmetric_pattern : SPRY_SETUP_find_missing_diagonal;
  int32_t row;
  SPRY_TRY(spry_mat_find_row(f->LU, spry_mat_side(f->LU), search, &row));
  *needs = row < f->LU->shape.rows;
  return SPRY_OK;
}

static spry_status analyse(spry_precond *M) {
  spry_factors *f = M->state;
  bool fills;
  f->is_hermitian = M->kind == &spry_ic_precond;
  f->work =
      spry_mirror_make(spry_mat_context(M->A), 2 * spry_mat_rows(M->A) * (int64_t)sizeof(int32_t));
  SPRY_TRY(spry_copy_to_factorise(M->A, spry_mat_side(M->A), &f->LU));
  SPRY_TRY(needs_fill(M, &fills));
  if (!fills) return SPRY_OK;
  return spry_add_fill(spry_mat_side(M->A), M->options.fill, f->is_hermitian, &f->LU);
}

static spry_status require_hermitian(const spry_precond *M, spry_mat *copy) {
  int32_t row;
  SPRY_TRY(spry_mat_find_row(copy, spry_mat_side(copy), SPRY_SETUP_find_non_hermitian, &row));
  SPRY_REQUIRE(row == copy->shape.rows,
               "precond=ic needs a Hermitian matrix with both triangles stored, but row %" PRId64
               " (counting from 1) differs from its column; try precond=ilu",
               spry_user_row(M, row));
  return SPRY_OK;
}

/* The first pivot says which way the matrix would be definite. */
static spry_status make_positive(spry_factors *f, spry_side side) {
  int32_t row;
  SPRY_TRY(spry_mat_find_row(f->LU, side, SPRY_SETUP_find_non_positive, &row));
  f->is_negated = row == 0;
  return f->is_negated ? spry_mat_scale(-1, f->LU) : SPRY_OK;
}

/* The rows depend on each other as they do in the solve with L, so that one's analysis serves. */
static spry_status factorise(spry_factors *f, double relax, spry_side side) {
  if (f->LU->shape.nnz == 0) return SPRY_OK;
  spry_device *device = &spry_mat_context(f->LU)->on[side];
  spry_route route = {.plan = f->LU->caches.plans[SPRY_SOLVE_UNIT_LOWER].plan};
  void *work;
  SPRY_TRY(spry_mirror_access(&f->work, side, SPRY_OVERWRITE, &work));
  if (!route.plan)
    SPRY_TRY(spry_mat_route(SPRY_OP_N, f->LU, side, SPRY_SOLVE_UNIT_LOWER, 1, &route));
  SPRY_TRY(spry_mat_access(f->LU, side, SPRY_UPDATE, &route.arrays));
  return SPRY_JOB(device, factor, route.arrays, route.plan, relax, work);
}

static spry_status compute(spry_precond *M) {
  spry_factors *f = M->state;
  const spry_side side = spry_mat_side(M->A);
  spry_sparse A;
  SPRY_TRY(spry_mat_arrays(M->A, side, &A));
  SPRY_TRY(spry_mat_gather(f->LU, side, A.values, false));
  if (f->is_hermitian) SPRY_TRY(require_hermitian(M, f->LU));
  SPRY_TRY(spry_shift_diagonal(M, side, f->LU));
  if (f->is_hermitian) SPRY_TRY(make_positive(f, side));
  SPRY_TRY(factorise(f, f->is_hermitian ? 0 : M->options.relax, side));
  return spry_factors_finish(M);
}

const spry_precond_kind spry_ilu_precond = SPRY_FACTORS_KIND("fill relax", analyse, compute);
const spry_precond_kind spry_ic_precond = SPRY_FACTORS_KIND("fill", analyse, compute);
