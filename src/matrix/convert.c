/* From one format, or value type, to another. Every conversion goes through CSR. */
#include "context/profile.h"
#include "matrix/format.h"
#include "matrix/transposed_view.h"

#include <string.h>

static bool is_plain_csr(const spry_mat *A, const spry_selection *s) {
  const spry_selection all = spry_all_of(A, s->transposition);
  return A->shape.placing == SPRY_UNSLICED && s->type == all.type &&
         spry_is_identity(s->transposition) &&
         memcmp(&s->window, &all.window, sizeof all.window) == 0;
}

static spry_status place_as(const spry_mat *A, spry_mat **made, spry_mat **B) {
  if (A->values.host_only) SPRY_TRY(spry_mat_place(*made, SPRY_HOST_ONLY));
  *B = spry_mat_take(made);
  return SPRY_OK;
}

spry_status spry_mat_extract(spry_mat *A, spry_side side, spry_selection selection,
                             spry_format format, int64_t hyb_width, spry_mat **B) {
  SPRY_TRY(spry_choose_format(spry_mat_context(A), &format));
  const spry_format_traits *traits = spry_traits_of(format);
  selection.transposition.transposed ^= traits->is_by_columns;
  SPRY_LOCAL_MAT *csr = NULL;
  if (!is_plain_csr(A, &selection)) {
    SPRY_TRY(spry_mat_select(A, side, &selection, &csr));
    spry_mat_forget_value_map(csr);
    if (traits->placing == SPRY_UNSLICED && !traits->lists_rows) {
      csr->format = format;
      return place_as(A, &csr, B);
    }
  }
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(spry_lay_out(csr ? csr : A, side, format, hyb_width, &made));
  return place_as(A, &made, B);
}

static spry_status check(const spry_mat *A, spry_mat **B) {
  SPRY_NOT_NULL(B);
  *B = NULL;
  return spry_mat_check(A, "A");
}

static int64_t width_to_keep(const spry_mat *A) {
  return A->format == SPRY_HYB ? A->shape.width : -1;
}

static spry_status convert(spry_op op, spry_mat *A, spry_type type, spry_format format,
                           int64_t hyb_width, spry_mat **B) {
  SPRY_OPERATION(spry_mat_context(A), "convert", 2 * spry_bytes_of(&A->shape));
  spry_selection all = spry_all_of(A, spry_transposition_for(op, A));
  all.type = type;
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(spry_mat_extract(A, spry_mat_current_side(A), all, format, hyb_width, &made));
  if (op == SPRY_OP_N) SPRY_TRY(spry_carry_modes(A, made));
  if (op == SPRY_OP_N) SPRY_TRY(spry_carry_fields(A, made));
  *B = spry_mat_take(&made);
  return SPRY_OK;
}

spry_status spry_mat_recast(spry_mat *A, spry_type type, spry_format format, spry_mat **B) {
  return convert(SPRY_OP_N, A, type, format, -1, B);
}

spry_status spry_mat_convert(spry_mat *A, spry_format format, spry_mat **B) {
  SPRY_TRY(check(A, B));
  return SPRY_PASS(spry_mat_recast(A, A->shape.type, format, B));
}

spry_status spry_mat_convert_hyb(spry_mat *A, int64_t width, spry_mat **B) {
  SPRY_TRY(check(A, B));
  SPRY_TRY(spry_check_count(width, "ELL columns"));
  return SPRY_PASS(convert(SPRY_OP_N, A, A->shape.type, SPRY_HYB, width, B));
}

spry_status spry_mat_cast(spry_mat *A, spry_type type, spry_mat **B) {
  SPRY_TRY(check(A, B));
  SPRY_TRY(spry_check_type(type));
  return SPRY_PASS(convert(SPRY_OP_N, A, type, A->format, width_to_keep(A), B));
}

spry_status spry_mat_clone(spry_mat *A, spry_mat **B) {
  SPRY_NOT_NULL(B);
  *B = NULL;
  if (spry_is_distributed(A)) return SPRY_PASS(A->kind->collectives->copy(A, spry_mat_clone, B));
  SPRY_TRY(spry_mat_refuse_operator(A, "A"));
  SPRY_LOCAL_MAT *made = NULL;
  const int64_t waiting = A->pending.count;
  A->pending.count = 0; /* or A could not be read */
  const spry_status status =
      convert(SPRY_OP_N, A, A->shape.type, A->format, width_to_keep(A), &made);
  A->pending.count = waiting;
  SPRY_TRY(status);
  SPRY_TRY(spry_carry_inserted(A, made));
  *B = spry_mat_take(&made);
  return SPRY_OK;
}

spry_status spry_mat_transpose(spry_op op, spry_mat *A, spry_mat **B) {
  SPRY_NOT_NULL(B);
  *B = NULL;
  SPRY_NOT_NULL(A);
  SPRY_TRY(spry_check_op(op));
  if (!spry_has_entries(A)) return SPRY_PASS(spry_transposed_view(op, A, B));
  SPRY_TRY(check(A, B));
  return SPRY_PASS(convert(op, A, A->shape.type, A->format, -1, B));
}

/* The value map is converted as the values of an integer matrix with A's pattern. */
static spry_status carry_value_map(spry_mat *A, spry_mat *B) {
  if (A->value_map.permutation.bytes == 0) return SPRY_OK;
  const spry_side side = spry_mat_current_side(A);
  SPRY_TRY(spry_mirror_freshen(&A->value_map.permutation, side));
  spry_mat permutation = *A; /* it borrows arrays that are on that side, so it moves nothing */
  permutation.shape.type = SPRY_I32;
  permutation.values = A->value_map.permutation;
  const spry_selection all = spry_all_of(&permutation, spry_transposition_for(SPRY_OP_N, A));
  SPRY_LOCAL_MAT *moved = NULL;
  SPRY_TRY(spry_mat_extract(&permutation, side, all, B->format, width_to_keep(B), &moved));
  const spry_mirror empty = B->value_map.permutation;
  B->value_map = (spry_value_map){A->value_map.sources, moved->values, A->value_map.repeats};
  moved->values = A->value_map.repeats = empty;
  return SPRY_OK;
}

static spry_status reformat(spry_mat *A, spry_format format) {
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_TRY(spry_choose_format(spry_mat_context(A), &format));
  if (format == A->format) return SPRY_OK;
  SPRY_TRY(spry_mat_check_replaceable(A));
  SPRY_LOCAL_MAT *B = NULL;
  SPRY_TRY(spry_mat_recast(A, A->shape.type, format, &B));
  SPRY_TRY(carry_value_map(A, B));
  spry_mat_adopt(A, B);
  return SPRY_OK;
}

static spry_status reformat_diagonal_block(spry_mat *A, spry_format format) {
  SPRY_TRY(spry_mat_check_entries(A, SPRY_UPDATE));
  A->values.version++, A->pattern_version++; /* a dense block has more entries */
  return reformat(spry_diagonal_block(A), format);
}

spry_status spry_mat_reformat(spry_mat *A, spry_format format) {
  if (spry_is_distributed(A))
    return SPRY_PASS(SPRY_COLLECTIVELY(A->comm, reformat_diagonal_block(A, format)));
  return SPRY_PASS(reformat(A, format));
}

spry_status spry_mat_bytes_in(spry_mat *A, spry_format format, int64_t *bytes) {
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_NOT_NULL(bytes);
  SPRY_TRY(spry_choose_format(spry_mat_context(A), &format));
  const spry_side side = spry_mat_current_side(A);
  SPRY_LOCAL_MAT *csr = NULL;
  SPRY_TRY(spry_mat_as_csr(SPRY_OP_N, A, side, &csr));
  return SPRY_PASS(spry_measure_layout(csr, side, format, bytes));
}
