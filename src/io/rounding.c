/* Values that the list's type changes by more than a reader of the file would expect. */
#include "io/reader.h"
#include "matrix/underflow.h"

#include <float.h>

static spry_status note_or_refuse(const spry_reader *r, const char *what) {
  const char *type = spry_type_name(r->list->type);
  SPRY_REQUIRE(!r->request.is_exact, "%s in type %s; to allow that, name the type", what, type);
  spry_add_note(r->request.info, "%s in type %s", what, type);
  return SPRY_OK;
}

static void flag_entry(const spry_triplets *list, int64_t k, int flag, spry_underflow_flags *rows,
                       spry_underflow_flags *cols) {
  const bool by_rows = list->order == SPRY_ROW_MAJOR;
  const int64_t i = !list->is_dense ? spry_rows_in(list)[k]
                    : by_rows       ? k / list->cols
                                    : k % list->rows;
  const int64_t j = !list->is_dense ? spry_cols_in(list)[k]
                    : by_rows       ? k % list->cols
                                    : k / list->rows;
  rows->flags[i] |= flag;
  cols->flags[j] |= flag;
  if (spry_is_zero(list->mirror)) return;
  rows->flags[j] |= flag;
  cols->flags[i] |= flag;
}

static spry_status check_underflows(const spry_reader *r) {
  const spry_triplets *list = r->list;
  SPRY_ARENA(scratch, list->ctx);
  spry_underflow_flags rows = {"row", .count = list->rows}, cols = {"column", .count = list->cols};
  SPRY_TRY(spry_clear_underflow(&scratch, &rows));
  SPRY_TRY(spry_clear_underflow(&scratch, &cols));
  for (int64_t k = 0; k < list->count; k++)
    if (!spry_is_zero(spry_load(list->type, list->values.data, k)))
      flag_entry(list, k, SPRY_HAS_NONZERO, &rows, &cols);
  const int32_t *entries = r->underflows.values.data;
  for (int64_t n = 0; n < r->underflows.count; n++)
    flag_entry(list, entries[n], SPRY_HAS_UNDERFLOW, &rows, &cols);

  /* A block's vectors are its columns, or its one row. */
  if (!list->is_block || list->rows == 1) SPRY_TRY(spry_check_underflow(&rows, list->type));
  if (!list->is_block || list->rows != 1) SPRY_TRY(spry_check_underflow(&cols, list->type));
  char what[64];
  snprintf(what, sizeof what, "%" PRId64 " of the values underflowed to 0", r->underflows.count);
  return note_or_refuse(r, what);
}

static spry_status check_integers(const spry_reader *r) {
  const spry_triplets *list = r->list;
  const int bits = spry_is_single(list->type) ? FLT_MANT_DIG : DBL_MANT_DIG;
  const double limit = ldexp(1, bits);
  char what[64];
  snprintf(what, sizeof what, "integers from 2^%d on are rounded", bits);
  for (int64_t k = 0; k < list->count; k++)
    if (fabs(spry_load(list->type, list->values.data, k).re) >= limit)
      return note_or_refuse(r, what);
  return SPRY_OK;
}

spry_status spry_check_rounding(const spry_reader *r) {
  if (r->underflows.count > 0) SPRY_TRY(check_underflows(r));
  return spry_says(r, SPRY_FIELD, SPRY_INTEGER) ? check_integers(r) : SPRY_OK;
}
