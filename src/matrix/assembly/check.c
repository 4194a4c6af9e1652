/* Checks the arrays that the user gives, before anything follows an index. */
#include "matrix/assembly/unsorted.h"

static spry_status check_indices(const spry_entries *e, const void *array, int64_t size,
                                 const char *what) {
  for (int64_t k = 0; k < e->count; k++) {
    const int64_t index = spry_index_at(e, array, k);
    SPRY_REQUIRE(index >= e->base && index < size + e->base,
                 "entry %" PRId64 " has %s index %" PRId64 ", outside %d to %" PRId64, k + e->base,
                 what, index, e->base, size + e->base - 1);
  }
  return SPRY_OK;
}

static spry_status check_offsets(const spry_entries *e) {
  int64_t previous = spry_index_at(e, e->row_part, 0);
  SPRY_REQUIRE(previous == e->base, "the first row offset is %" PRId64 ", but the index base is %d",
               previous, e->base);
  for (int64_t i = 1; i <= e->rows; i++) {
    const int64_t offset = spry_index_at(e, e->row_part, i);
    SPRY_REQUIRE(offset >= previous,
                 "the row offsets fall from %" PRId64 " to %" PRId64 " in row %" PRId64, previous,
                 offset, i - 1 + e->base);
    previous = offset;
  }
  SPRY_REQUIRE(previous == e->count + e->base,
               "the last row offset is %" PRId64 ", but nnz and the index base make it %" PRId64,
               previous, e->count + e->base);
  return SPRY_OK;
}

spry_status spry_entries_check(const spry_entries *e) {
  SPRY_TRY(spry_check_type(e->type));
  SPRY_TRY(spry_check_count(e->rows, "rows"));
  SPRY_TRY(spry_check_count(e->cols, "columns"));
  SPRY_TRY(spry_check_count(e->count, "entries"));
  SPRY_TRY(spry_check_index_form(e->index_type, e->base));
  SPRY_REQUIRE(e->row_part || (!e->compressed && e->count == 0), "the row array is NULL");
  SPRY_REQUIRE(e->columns || e->count == 0, "the column array is NULL");
  SPRY_TRY(e->compressed ? check_offsets(e) : check_indices(e, e->row_part, e->rows, "row"));
  return check_indices(e, e->columns, e->cols, "column");
}
