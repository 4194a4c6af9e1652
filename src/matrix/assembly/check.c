/* Checks the arrays that the user gives, where they are and before anything follows an index. */
#include "backend/kernels/setup/assembly.h"
#include "matrix/assembly/unsorted.h"

/* Unlike spry_peek, it keeps all 64 bits. */
static spry_status fetch_index(spry_context *ctx, spry_side side, spry_array list, int64_t k,
                               int64_t *index) {
  const int64_t size = spry_type_size(list.type);
  union {
    int32_t narrow;
    int64_t wide;
  } held;
  list.data = (char *)list.data + k * size;
  if (side == SPRY_ON_DEVICE) {
    SPRY_TRY(spry_transfer(ctx, SPRY_ON_HOST, list.data, size, &held, NULL));
    list.data = &held;
  }
  *index = index_at(list, 0);
  return SPRY_OK;
}

static spry_status check_indices(spry_context *ctx, const spry_entries *e, spry_array list,
                                 int64_t size, const char *what) {
  int64_t k = -1, index;
  const spry_indices all = {list.type, list.data, list.count, e->base, size};
  if (list.count > 0) SPRY_TRY(SPRY_JOB(&ctx->on[e->side], find_bad_index, all, NULL, &k));
  if (k < 0) return SPRY_OK;
  SPRY_TRY(fetch_index(ctx, e->side, list, k, &index));
  return SPRY_FAIL(SPRY_ERR_ARGUMENT,
                   "entry %" PRId64 " has %s index %" PRId64 ", outside %d to %" PRId64,
                   k + e->base, what, index, e->base, size + e->base - 1);
}

static spry_status refuse_offset(spry_context *ctx, const spry_entries *e, int64_t i) {
  int64_t previous, offset;
  SPRY_TRY(fetch_index(ctx, e->side, spry_row_part_of(e), i - (i > 0), &previous));
  SPRY_TRY(fetch_index(ctx, e->side, spry_row_part_of(e), i, &offset));
  SPRY_REQUIRE(i > 0 || offset == e->base,
               "the first row offset is %" PRId64 ", but the index base is %d", offset, e->base);
  SPRY_REQUIRE(offset >= previous,
               "the row offsets fall from %" PRId64 " to %" PRId64 " in row %" PRId64, previous,
               offset, i - 1 + e->base);
  return SPRY_FAIL(SPRY_ERR_ARGUMENT,
                   "the last row offset is %" PRId64
                   ", but nnz and the index base make it %" PRId64,
                   offset, e->count + e->base);
}

spry_status spry_offsets_check(spry_context *ctx, const spry_entries *e) {
  if (!e->compressed) return SPRY_OK;
  SPRY_WORKSPACE(w, ctx, e->side);
  spry_array found;
  spry_scalar after;
  SPRY_TRY(spry_scratch(&w, SPRY_I32, 1, &found));
  SPRY_TRY(spry_fill(&w, found, -1));
  SPRY_TRY(SPRY_RUN(&w, find_bad_offset, e->rows + 1, .offsets = spry_row_part_of(e),
                    .found = found, .first = e->base, .last = e->count + e->base));
  SPRY_TRY(spry_peek(&w, found, 0, &after));
  return after.re < 0 ? SPRY_OK : refuse_offset(ctx, e, e->rows - (int64_t)after.re);
}

static spry_status check_form(const spry_entries *e) {
  SPRY_TRY(spry_check_type(e->type));
  SPRY_TRY(spry_check_count(e->rows, "rows"));
  SPRY_TRY(spry_check_count(e->cols, "columns"));
  SPRY_TRY(spry_check_count(e->count, "entries"));
  SPRY_TRY(spry_check_index_form(e->index_type, e->base));
  SPRY_REQUIRE(e->row_part || (!e->compressed && e->count == 0), "the row array is NULL");
  SPRY_REQUIRE(e->columns || e->count == 0, "the column array is NULL");
  return SPRY_OK;
}

spry_status spry_entries_check(spry_context *ctx, const spry_entries *e) {
  SPRY_TRY(check_form(e));
  SPRY_TRY(e->compressed ? spry_offsets_check(ctx, e)
                         : check_indices(ctx, e, spry_row_part_of(e), e->rows, "row"));
  return check_indices(ctx, e, spry_columns_of(e), e->cols, "column");
}

spry_status spry_check_side(spry_context *ctx, spry_side side, spry_array array) {
  spry_mirror wrap = spry_mirror_make(ctx, array.count * spry_type_size(array.type));
  SPRY_TRY(spry_mirror_wrap(&wrap, side, array.data)); /* which checks the side */
  return spry_check_aligned(array.type, side, array.data);
}

spry_status spry_entries_of_arrays(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                   const spry_entry_arrays *arrays, spry_entries *e) {
  SPRY_NOT_NULL(arrays);
  SPRY_REQUIRE(!arrays->row_indices || !arrays->row_offsets,
               "both row_indices and row_offsets are given; leave one NULL");
  *e = (spry_entries){type,
                      arrays->index_type,
                      arrays->base,
                      rows,
                      cols,
                      arrays->count,
                      .compressed = arrays->row_offsets != NULL,
                      .row_part = arrays->row_offsets ? arrays->row_offsets : arrays->row_indices,
                      .columns = arrays->col_indices,
                      .values = arrays->values,
                      .side = spry_has_device(ctx) ? arrays->side : SPRY_ON_HOST,
                      .is_pattern = arrays->is_pattern != 0};
  SPRY_TRY(check_form(e));
  SPRY_TRY(spry_repeats_check(arrays->repeats));
  SPRY_REQUIRE(e->values || e->is_pattern || e->count == 0, "the value array is NULL");
  SPRY_REQUIRE(!e->values || !e->is_pattern,
               "a pattern takes no values; give them to spry_mat_set_values");
  SPRY_TRY(spry_check_side(ctx, arrays->side, spry_row_part_of(e)));
  SPRY_TRY(spry_check_side(ctx, arrays->side, spry_columns_of(e)));
  return spry_check_side(ctx, arrays->side, spry_values_in(e));
}
