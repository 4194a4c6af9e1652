/* What comes before and after any factorisation, and the solves with its result. */
#include "precond/ilu/factors.h"
#include "distributed/triangular.h"
#include "precond/simple/dense.h"

#include <stdio.h>

spry_status spry_copy_to_factorise(spry_mat *A, spry_side side, spry_mat **copy) {
  const spry_selection all = spry_all_of(A, spry_transposition_for(SPRY_OP_N, A));
  SPRY_TRY(spry_mat_select(A, side, &all, copy));
  return spry_mat_place(*copy, spry_mat_placement(A));
}

spry_status spry_shift_diagonal(const spry_precond *M, spry_side side, spry_mat *copy) {
  if (M->options.shift == 0) return SPRY_OK;
  SPRY_WORKSPACE(w, spry_mat_context(copy), side);
  spry_sparse arrays;
  SPRY_TRY(spry_mat_access(copy, side, SPRY_UPDATE, &arrays));
  return SPRY_RUN(&w, shift_in_place, arrays.rows, .A = arrays, .shift = M->options.shift);
}

static const char *remedy_for(const spry_precond *M) {
  const spry_factors *f = M->state;
  const bool is_shifted = M->options.shift > 0;
  if (f->is_hermitian)
    return is_shifted ? "a larger shift, or precond=auto" : "shift=0.01, or precond=auto";
  if (is_shifted) return "a larger shift";
  return M->options.matching ? "shift=0.01" : "shift=0.01, matching=1, or precond=auto";
}

/* A row depends only on earlier ones, so the first fault is the cause of any others. */
static spry_status check_pivots(const spry_precond *M) {
  const spry_factors *f = M->state;
  const struct {
    spry_setup_id search;
    const char *fault;
  } tests[] = {{SPRY_SETUP_find_zero_diagonal, "zero or missing"},
               {SPRY_SETUP_find_non_finite, "not finite, or beside such an entry,"},
               {SPRY_SETUP_find_non_positive, f->is_negated ? "not negative" : "not positive"}};
  spry_mat *LU = f->LU;
  int32_t first = LU->shape.rows, row;
  const char *fault = NULL;
  for (int n = 0; n < (f->is_hermitian ? 3 : 2); n++) {
    SPRY_TRY(spry_mat_find_row(LU, spry_mat_side(LU), tests[n].search, &row));
    if (row < first) first = row, fault = tests[n].fault;
  }
  if (fault) return spry_bad_pivot(M, first, fault, remedy_for(M));
  LU->caches.checked = LU->values.version;
  return SPRY_OK;
}

static void summarise(spry_precond *M) {
  const spry_factors *f = M->state;
  const spry_options *o = &M->options;
  char size[64] = "", variant[32] = "", sweeps[32] = "";
  if (M->kind == &spry_ilut_precond)
    snprintf(size, sizeof size, ", %d entries", f->LU->shape.nnz);
  else if (o->fill > 0)
    snprintf(size, sizeof size, "(%" PRId64 "), %d entries", o->fill, f->LU->shape.nnz);
  if (M->kind == &spry_ilu_precond && o->relax > 0)
    snprintf(variant, sizeof variant, ", relax %g", o->relax);
  if (M->kind == &spry_ilut_precond && o->scaling != SPRY_UNSCALED)
    snprintf(variant, sizeof variant, ", scaled");
  if (o->sweeps > 0)
    snprintf(sweeps, sizeof sweeps, ", %" PRId64 " sweep%s", o->sweeps, o->sweeps == 1 ? "" : "s");
  snprintf(M->summary, sizeof M->summary, "%s%s%s%s", M->name, size, variant, sweeps);
  spry_mention_shift(M);
}

static spry_status finish(spry_precond *M) {
  spry_factors *f = M->state;
  SPRY_TRY(check_pivots(M));
  summarise(M);
  return M->options.sweeps > 0 ? spry_split_update(f->LU, &f->split) : SPRY_OK;
}

/* If memory runs out, the factorisation's level schedule is freed for a second try. */
spry_status spry_factors_finish(spry_precond *M) {
  spry_factors *f = M->state;
  f->is_in_use = false;
  const spry_status status = finish(M);
  return spry_mat_makes_room(f->LU, status) ? finish(M) : status;
}

/* Hermitian factors need no transposed copy to be their own adjoint. */
static spry_op simplest(const spry_factors *f, spry_op op) {
  const bool is_adjoint = op == SPRY_OP_H || !spry_is_complex(f->LU->shape.type);
  return f->is_hermitian && is_adjoint ? SPRY_OP_N : op;
}

static const spry_triangle lower = {.half = SPRY_LOWER, .unit_diagonal = 1},
                           upper = {.half = SPRY_UPPER};

static spry_status prepare_solves(spry_op op, spry_mat *LU) {
  SPRY_TRY(spry_mat_prepare_solve(op, LU, &lower));
  return spry_mat_prepare_solve(op, LU, &upper);
}

/* One triangle's level schedule may have taken memory that the other solve needs. */
spry_status spry_factors_prepare(spry_precond *M, spry_op op) {
  spry_factors *f = M->state;
  if (!f->LU) return SPRY_OK; /* the matrix has no rows */
  op = simplest(f, op);
  if (M->options.sweeps > 0) return spry_split_prepare(op, &f->split);
  spry_mat *own = spry_diagonal_block(f->LU);
  spry_status status = prepare_solves(op, own);
  if (!f->is_in_use && spry_mat_makes_room(own, status)) status = prepare_solves(op, own);
  f->is_in_use |= status == SPRY_OK;
  return status;
}

static spry_status solve(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  spry_factors *f = M->state;
  op = simplest(f, op);
  if (M->options.sweeps > 0) return spry_split_apply(op, &f->split, M->options.sweeps, r, z);
  if (!f->is_in_use) SPRY_TRY(spry_factors_prepare(M, op));
  const spry_triangle *first = op == SPRY_OP_N ? &lower : &upper,
                      *second = op == SPRY_OP_N ? &upper : &lower;
  if (spry_is_distributed(f->LU)) {
    SPRY_TRY(spry_solve_in_turn(op, f->LU, first, r, f->spare, f->middle));
    return spry_solve_in_turn(op, f->LU, second, f->middle, f->spare, z);
  }
  SPRY_TRY(spry_mat_solve(op, f->LU, first, r, z));
  return spry_mat_solve(op, f->LU, second, z, z);
}

spry_status spry_factors_apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const spry_factors *f = M->state;
  SPRY_TRY(solve(M, op, r, z));
  return f->is_negated && !spry_must_be_definite(M) ? spry_vec_rescale(spry_real(-1), z) : SPRY_OK;
}

/* Sweeps need only the type of LU, so one of their parts then stands in for it. */
spry_status spry_factors_spread(spry_precond *M, spry_partition *rows) {
  spry_factors *f = M->state;
  f->is_hermitian = M->kind == &spry_ic_precond;
  spry_mat_destroy(spry_mat_take(&f->given));
  SPRY_TRY(spry_broadcast(rows->comm, 0, &f->is_negated, sizeof f->is_negated));
  if (M->options.sweeps > 0) {
    SPRY_TRY(spry_split_spread(rows, &f->split));
    spry_mat_destroy(f->LU);
    f->LU = spry_mat_keep(f->split.lower);
    return SPRY_OK;
  }
  SPRY_TRY(spry_spread_matrix(rows, &f->LU));
  SPRY_TRY(spry_mat_work_vector(f->LU, &f->middle));
  return spry_mat_work_vector(f->LU, &f->spare);
}

void spry_factors_destroy(spry_precond *M) {
  spry_factors *f = M->state;
  spry_mat_destroy(f->LU);
  spry_mat_destroy(f->given);
  if (f->work.ctx) spry_mirror_free(&f->work);
  spry_split_free(&f->split);
  spry_vec_destroy(f->middle);
  spry_vec_destroy(f->spare);
}
