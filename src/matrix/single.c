/* A copy in single precision has its original's slots, so new values need no value map. */
#include "matrix/single.h"
#include "backend/kernels/setup/copies.h"
#include "backend/kernels/setup/reordered.h"
#include "context/profile.h"
#include "matrix/workspace.h"

spry_status spry_copy_pattern(spry_mat *A, spry_mat *copy) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  spry_sparse from, to;
  SPRY_TRY(spry_mat_access_pattern(A, w.side, SPRY_READ, &from));
  SPRY_TRY(spry_mat_access_pattern(copy, w.side, SPRY_OVERWRITE, &to));
  for (int which = 0; which < SPRY_PATTERN_ARRAYS; which++) {
    const spry_array array =
        spry_i32_array(*spry_array_in(&from, which), spry_array_length(&from, which));
    SPRY_TRY(spry_copy(&w, array, *spry_array_in(&to, which)));
  }
  return SPRY_OK;
}

void spry_shed_pattern(spry_mat *A) {
  for (spry_mirror *array = A->pattern; array < A->pattern + SPRY_PATTERN_ARRAYS; array++) {
    const spry_mirror fresh = spry_mirror_make(array->ctx, array->bytes);
    spry_mirror_free(array);
    *array = fresh;
  }
}

static spry_status make_blank(spry_mat *A, spry_mat **copy) {
  SPRY_LOCAL_MAT *made = NULL;
  spry_sparse shape = A->shape;
  shape.type = spry_single_type(shape.type);
  SPRY_TRY(spry_mat_new(spry_mat_context(A), A->format, &shape, &made));
  SPRY_TRY(spry_mat_place(made, spry_mat_placement(A)));
  SPRY_TRY(spry_carry_modes(A, made));
  SPRY_TRY(spry_carry_fields(A, made));
  SPRY_TRY(spry_copy_pattern(A, made));
  made->pattern_version = A->pattern_version;
  *copy = spry_mat_take(&made);
  return SPRY_OK;
}

static spry_status round_values(spry_mat *A, spry_mat *copy) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  SPRY_OPERATION(w.ctx, "round", A->values.bytes + 2 * copy->values.bytes);
  spry_sparse from, to;
  SPRY_TRY(spry_mat_arrays(A, w.side, &from));
  SPRY_TRY(spry_mat_access(copy, w.side, SPRY_OVERWRITE, &to));
  SPRY_TRY(SPRY_RUN(&w, cast, spry_slots(&to), .from = spry_values_of(&from),
                    .to = spry_values_of(&to), .factor = 1));
  spry_scalar sums[SPRY_MAX_SUMS];
  const spry_fused_args total = {
      SPRY_FUSED_total, to.type, spry_slots(&to), {to.values}, .sums = sums};
  SPRY_TRY(w.device->backend->kernels.fused(w.device, &total));
  if (isfinite(sums[1].re)) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_LIMIT, "the matrix has a value that is not finite in %s",
                   spry_type_name(to.type));
}

spry_status spry_round_matrix(spry_mat *A, spry_mat **copy) {
  if (!*copy)
    SPRY_TRY(spry_is_stored(A) ? make_blank(A, copy)
                               : A->kind->collectives->copy(A, make_blank, copy));
  const spry_blocks from = spry_blocks_of(A), to = spry_blocks_of(*copy);
  SPRY_TRY(round_values(from.diagonal, to.diagonal));
  if (!from.off_diagonal || !to.off_diagonal) return SPRY_OK;
  (*copy)->values.version++;
  return round_values(from.off_diagonal, to.off_diagonal);
}

spry_status spry_cast_vector(double alpha, spry_vec *x, spry_vec *y, spry_vec *kept) {
  SPRY_WORKSPACE(w, spry_vec_context(x), spry_common_side(spry_vec_side(x), spry_vec_side(y)));
  SPRY_OPERATION(w.ctx, "cast", spry_vec_bytes(x) + spry_vec_bytes(y) * (kept ? 3 : 1));
  spry_cast_args p = {.factor = alpha};
  SPRY_TRY(spry_array_of(x, w.side, SPRY_READ, &p.from));
  SPRY_TRY(spry_array_of(kept, w.side, SPRY_OVERWRITE, &p.before));
  SPRY_TRY(spry_array_of(y, w.side, kept ? SPRY_UPDATE : SPRY_OVERWRITE, &p.to));
  return kept ? SPRY_RUN_ON(&w, cast_and_add, x->size, &p) : SPRY_RUN_ON(&w, cast, x->size, &p);
}

spry_status spry_cast_in_order(spry_vec *x, spry_vec *order, spry_vec *exponent, int sign,
                               spry_vec *y) {
  SPRY_WORKSPACE(w, spry_vec_context(x), spry_common_side(spry_vec_side(x), spry_vec_side(y)));
  spry_cast_in_order_args p = {.sign = sign};
  SPRY_TRY(spry_array_of(x, w.side, SPRY_READ, &p.from));
  SPRY_TRY(spry_array_of(order, w.side, SPRY_READ, &p.order));
  SPRY_TRY(spry_array_of(exponent, w.side, SPRY_READ, &p.exponent));
  SPRY_TRY(spry_array_of(y, w.side, SPRY_OVERWRITE, &p.to));
  return SPRY_RUN_ON(&w, cast_in_order, y->size, &p);
}

/* All items meet at one address, so each takes many elements. */
spry_status spry_find_exponent(spry_vec *x, spry_vec *exponent) {
  SPRY_WORKSPACE(w, spry_vec_context(x),
                 spry_common_side(spry_vec_side(x), spry_vec_side(exponent)));
  spry_find_exponent_args p = {.step = x->size / 16 + 1};
  SPRY_TRY(spry_array_of(x, w.side, SPRY_READ, &p.from));
  SPRY_TRY(spry_array_of(exponent, w.side, SPRY_OVERWRITE, &p.exponent));
  SPRY_TRY(spry_fill(&w, p.exponent, 0));
  return SPRY_RUN_ON(&w, find_exponent, p.step, &p);
}
