/* From CSR to any format, on either side: measure the slices and the tail, then place entries. */
#include "backend/kernels/setup/layout.h"
#include "matrix/format.h"
#include "matrix/workspace.h"

typedef struct {
  spry_workspace *w;
  spry_sparse A;
  spry_sparse C;            /* the new shape, with no arrays */
  int64_t places;           /* of a row in each slice, added up */
  spry_array widths, marks; /* scanned: of the slices, and of DIA's diagonals */
  spry_array tail;          /* the offsets */
} layout;

static spry_status measure_tail(layout *l, int32_t width, int64_t *entries) {
  l->C.width = width;
  SPRY_TRY(SPRY_RUN(l->w, count_beyond, l->A.rows, .A = l->A, .counts = l->tail, .width = width));
  return spry_scan(l->w, l->tail, entries);
}

/* Bell and Garland's heuristic: an ELL column pays while at least a third of its slots hold
 * entries. */
static spry_status choose_hyb_width(layout *l, int64_t *width) {
  int64_t low = 0;
  for (int64_t high = l->A.rows > 0 ? 3 * (int64_t)l->A.nnz / l->C.pitch : 0; low < high;) {
    const int64_t middle = high - (high - low) / 2;
    int64_t tail = 0, tail_and_column = 0;
    SPRY_TRY(measure_tail(l, (int32_t)middle, &tail));
    SPRY_TRY(measure_tail(l, (int32_t)middle - 1, &tail_and_column));
    if (3 * (tail_and_column - tail) >= l->C.pitch && middle * l->C.pitch + tail <= INT32_MAX)
      low = middle;
    else
      high = middle - 1;
  }
  *width = low;
  return SPRY_OK;
}

/* `width` is what goes into the sliced part, or negative to choose. */
static spry_status split_rows(layout *l, int64_t *width) {
  int64_t entries = 0;
  SPRY_TRY(spry_scratch(l->w, SPRY_I32, l->A.rows + INT64_C(1), &l->tail));
  if (*width < 0) SPRY_TRY(choose_hyb_width(l, width));
  SPRY_TRY(measure_tail(l, (int32_t)*width, &entries));
  l->C.tail_nnz = (int32_t)entries;
  return SPRY_OK;
}

static spry_status count_diagonals(layout *l, int64_t *diagonals) {
  SPRY_TRY(spry_scratch(l->w, SPRY_I32, (int64_t)l->A.rows + l->A.cols + 1, &l->marks));
  SPRY_TRY(spry_clear(l->w, l->marks));
  SPRY_TRY(SPRY_RUN(l->w, mark_diagonals, l->A.rows, .A = l->A, .marks = l->marks));
  return spry_scan(l->w, l->marks, diagonals);
}

static spry_status measure_slices(layout *l, int64_t hyb_width) {
  const spry_sparse *C = &l->C;
  const int32_t slices = spry_slice_count(C);
  SPRY_TRY(spry_scratch(l->w, SPRY_I32, slices + 1, &l->widths));
  if (C->placing == SPRY_LISTED && !C->has_tail) {
    SPRY_TRY(spry_clear(l->w, l->widths));
    SPRY_TRY(SPRY_RUN(l->w, widen_slice, C->rows, .A = l->A, .C = *C, .widths = l->widths));
  } else if (C->placing == SPRY_ON_DIAGONALS && C->pitch == SPRY_SLICE) {
    SPRY_TRY(SPRY_RUN(l->w, merge_diagonals, slices, .A = l->A, .widths = l->widths));
  } else {
    int64_t width = C->has_tail ? hyb_width : C->cols;
    if (C->placing == SPRY_ON_DIAGONALS) SPRY_TRY(count_diagonals(l, &width));
    SPRY_TRY(spry_fill(l->w, l->widths, (int32_t)width));
  }
  return spry_scan(l->w, l->widths, &l->places);
}

static spry_status measure(layout *l, spry_format format, int64_t hyb_width) {
  const spry_format_traits *traits = spry_traits_of(format);
  const spry_sparse *A = &l->A;
  const bool is_sliced = traits->placing != SPRY_UNSLICED;
  /* Whole warps of rows keep every place, and the tail after them, aligned. */
  const int64_t all_rows = ((int64_t)A->rows + SPRY_SLICE - 1) / SPRY_SLICE * SPRY_SLICE;
  l->C = (spry_sparse){
      A->type,   A->rows, A->cols, A->nnz, traits->placing, traits->has_tail, traits->lists_rows,
      .width = 0};
  if (is_sliced) l->C.pitch = traits->has_many_slices ? SPRY_SLICE : all_rows;
  if (!is_sliced) hyb_width = 0;
  if (hyb_width < 0) hyb_width = l->w->ctx->options.hyb_width;

  if (traits->has_tail) SPRY_TRY(split_rows(l, &hyb_width));
  if (is_sliced) SPRY_TRY(measure_slices(l, hyb_width));
  l->C.width = traits->has_many_slices ? 0 : (int32_t)l->places;
  return SPRY_OK;
}

static int64_t slots_of(const layout *l) { return l->places * l->C.pitch + l->C.tail_nnz; }

/* The bytes are linear in the slots, so extrapolate: their count may overflow a spry_sparse. */
static double bytes_of(const layout *l) {
  spry_sparse none = l->C, some = l->C;
  none.placing = some.placing = spry_has_mask(&l->C) ? SPRY_IN_COLUMNS : l->C.placing;
  none.sliced_slots = 0;
  some.sliced_slots = SPRY_SLICE;
  const double fixed = (double)spry_bytes_of(&none);
  const double per_slot = ((double)spry_bytes_of(&some) - fixed) / SPRY_SLICE;
  const double per_place = l->C.placing == SPRY_ON_DIAGONALS ? sizeof(int32_t) : 0;
  return fixed + (double)l->places * ((double)l->C.pitch * per_slot + per_place);
}

#define SUITING_FORMATS "use csr, or hyb with its own choice of width"

spry_status spry_explain_padding(const spry_mat *A, spry_status status) {
  const spry_sparse *S = &A->shape;
  if (status != SPRY_ERR_MEMORY || spry_slots(S) == S->nnz) return status;
  return SPRY_FAIL(
      status, "%s; %s takes %" PRId64 " slots (%" PRId64 " bytes) for %d entries; " SUITING_FORMATS,
      spry_cause(), spry_format_name(A->format), spry_slots(S), spry_bytes_of(S), S->nnz);
}

static spry_status place_pattern(const layout *l, const spry_sparse *C) {
  if (C->has_tail) SPRY_TRY(spry_copy(l->w, l->tail, C->offsets));
  if (C->placing == SPRY_UNSLICED) return SPRY_OK;
  SPRY_TRY(SPRY_RUN(l->w, start_slice, l->widths.count, .C = *C, .scanned_widths = l->widths));
  if (C->placing == SPRY_LISTED)
    return spry_fill(l->w, spry_i32_array(C->columns, C->sliced_slots), SPRY_PADDING);
  SPRY_TRY(spry_clear(l->w, spry_i32_array(C->mask, spry_array_length(C, SPRY_MASK))));
  if (l->marks.data)
    return SPRY_RUN(l->w, list_marked, l->marks.count - 1, .C = *C, .scanned_marks = l->marks);
  if (C->placing == SPRY_IN_COLUMNS) return SPRY_OK;
  return SPRY_RUN(l->w, merge_diagonals, spry_slice_count(C), .A = l->A, .C = *C);
}

spry_status spry_lay_out(spry_mat *csr, spry_side side, spry_format format, int64_t hyb_width,
                         spry_mat **B) {
  SPRY_WORKSPACE(w, spry_mat_context(csr), side);
  layout l = {.w = &w};
  SPRY_TRY(spry_mat_arrays(csr, side, &l.A));
  SPRY_TRY(measure(&l, format, hyb_width));
  if (slots_of(&l) > INT32_MAX)
    return SPRY_FAIL(SPRY_ERR_LIMIT,
                     "%s would take %" PRId64 " slots (%.1f GB) for %d entries, past the limit of "
                     "%d; " SUITING_FORMATS,
                     spry_format_name(format), slots_of(&l), 1e-9 * bytes_of(&l), l.A.nnz,
                     INT32_MAX);
  l.C.sliced_slots = (int32_t)(l.places * l.C.pitch);

  SPRY_LOCAL_MAT *made = NULL;
  spry_sparse C;
  SPRY_TRY(spry_mat_new(w.ctx, format, &l.C, &made));
  SPRY_TRY(spry_mat_blank(made, side, &C));
  SPRY_TRY(place_pattern(&l, &C));
  SPRY_TRY(spry_clear(&w, (spry_array){C.values, C.sliced_slots, C.type}));
  SPRY_TRY(SPRY_RUN(&w, place_row, C.rows, .A = l.A, .C = C));
  *B = spry_mat_take(&made);
  return SPRY_OK;
}

spry_status spry_measure_layout(spry_mat *csr, spry_side side, spry_format format, int64_t *bytes) {
  SPRY_WORKSPACE(w, spry_mat_context(csr), side);
  layout l = {.w = &w};
  SPRY_TRY(spry_mat_arrays(csr, side, &l.A));
  SPRY_TRY(measure(&l, format, -1));
  if (spry_traits_of(format)->is_by_columns) l.C.rows = l.A.cols;
  *bytes = bytes_of(&l) < 0x1p63 ? (int64_t)bytes_of(&l) : INT64_MAX;
  return SPRY_OK;
}
