/* With a multicolour preconditioner, the method runs in the colours' numbering, on M's own copy of
 * A. Vectors are then permuted once in a refinement step, and not twice in each application. */
#include "operator/operator.h"
#include "precond/reordered.h"
#include "solver/refinement.h"

/* A monitor may have spoilt it since the set-up. */
static spry_status find_reordered(const spry_refinement *loop, const spry_reordered **s) {
  *s = spry_reordered_of(spry_precond_of(loop->M));
  return *s ? SPRY_OK : SPRY_FAIL(SPRY_ERR_ACCESS, "M's update failed while it was in use");
}

static spry_status apply(spry_mat *M, spry_op op, spry_vec *r, spry_vec *z) {
  const spry_reordered *s;
  SPRY_TRY(find_reordered(M->state, &s));
  return s->inner->kind->apply(s->inner, op, r, z);
}

/* The solver outlives it. */
static const spry_mat_kind factors = {spry_multiply_by_columns, .apply = apply};

static bool lacks_room(const spry_mat *A) {
  return A->caches.plans[SPRY_MULTIPLY].lacks_room || A->caches.lacks_room_for_copies;
}

/* M's copy must hold the very values of the system, and needs room for caches of its own. */
static bool can_colour(const spry_refinement *loop) {
  const spry_precond *M = spry_precond_of(loop->M);
  const spry_mat *A = loop->iteration.system.A;
  return spry_reordered_of(M) && M->options.ordering == SPRY_MULTICOLOUR_ORDER &&
         !M->options.matching && M->A == A && M->computed == A->values.version &&
         !spry_reads_wrap(A) && !spry_is_singular(&loop->null) &&
         !lacks_room(spry_true_matrix(loop));
}

void spry_drop_coloured(spry_refinement *loop) {
  spry_mat_destroy(loop->coloured.A);
  spry_mat_destroy(loop->coloured.M);
  loop->coloured = (spry_system){0};
}

spry_status spry_set_up_coloured(spry_refinement *loop) {
  if (!can_colour(loop)) return SPRY_OK;
  spry_mat *B = spry_reordered_of(spry_precond_of(loop->M))->B;
  SPRY_TRY(spry_prepare(SPRY_OP_N, B));
  if (loop->iteration.method->uses_adjoint) SPRY_TRY(spry_prepare(SPRY_OP_H, B));
  SPRY_TRY(spry_mat_of_kind(&factors, loop, spry_mat_context(B), B->shape.type, B->shape.rows,
                            B->shape.cols, &loop->coloured.M));
  loop->coloured.A = spry_mat_keep(B);
  loop->coloured.period = loop->iteration.system.period;
  return spry_mat_place(loop->coloured.M, spry_mat_placement(B));
}

/* In mixed precision, a monitor cannot reach the matrix that M came from. */
spry_status spry_drop_stale_colours(spry_refinement *loop) {
  if (!loop->coloured.A || spry_is_mixed(loop) || spry_is_current(loop)) return SPRY_OK;
  spry_drop_coloured(loop);
  return spry_use_scaling(loop, loop->scales.in_use);
}

spry_status spry_enter_colours(const spry_refinement *loop, const spry_krylov_state *krylov) {
  const spry_reordered *s;
  if (krylov->system != &loop->coloured) return SPRY_OK;
  SPRY_TRY(find_reordered(loop, &s));
  SPRY_TRY(spry_enter_order(&s->rows, krylov->work[SPRY_R], s->between));
  return spry_vec_copy(s->between, krylov->work[SPRY_R]);
}

spry_status spry_leave_colours(const spry_refinement *loop, const spry_krylov_state *krylov,
                               spry_vec **d) {
  const spry_reordered *s;
  if (krylov->system != &loop->coloured) return SPRY_OK;
  SPRY_TRY(find_reordered(loop, &s));
  SPRY_TRY(spry_leave_order(&s->columns, *d, s->between));
  *d = s->between;
  return SPRY_OK;
}
