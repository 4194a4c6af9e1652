/* Lays out a new matrix from the lengths of its rows, and fills it. */
#include "matrix/format.h"
#include "matrix/matrix.h"

/* Keeps every ELL column, and the tail after them, aligned for a warp's loads. */
enum { PITCH_UNIT = 32 };

static spry_row_lengths measure(const spry_row_source *source, int threads, int32_t *of_row) {
  const int32_t rows = (int32_t)source->rows;
  int64_t total = 0;
  int32_t longest = 0;
#pragma omp parallel for schedule(dynamic, 1024) num_threads(threads) reduction(+ : total) reduction(max : longest)
  for (int32_t i = 0; i < rows; i++) {
    of_row[i] = source->length(source->data, i);
    total += of_row[i];
    if (of_row[i] > longest) longest = of_row[i];
  }
  const int64_t pitch = (source->rows + PITCH_UNIT - 1) / PITCH_UNIT * PITCH_UNIT;
  return (spry_row_lengths){rows, longest, pitch, total, of_row};
}

static spry_status lay_out(spry_mat *A, const spry_row_lengths *lengths, int64_t hyb_width) {
  SPRY_TRY(spry_check_count(lengths->total, "entries"));
  const spry_format_rules *rules = spry_format_rules_of(A->format);
  spry_sparse *shape = &A->shape;
  shape->nnz = (int32_t)lengths->total;
  shape->pitch = lengths->pitch;
  shape->width = rules->width(lengths, hyb_width);
  shape->tail_nnz = (int32_t)spry_entries_beyond(lengths, shape->width);

  const int64_t slots = spry_slots(shape), value_bytes = spry_type_size(shape->type);
  if (slots > INT32_MAX)
    return SPRY_FAIL(SPRY_ERR_LIMIT,
                     "%s of width %d would take %" PRId64
                     " slots (%.1f GB) for %d entries, past the "
                     "limit of %d; use csr, or hyb with its own choice of width",
                     spry_format_name(A->format), shape->width, slots,
                     1e-9 * (double)slots * (double)(value_bytes + 4), shape->nnz, INT32_MAX);
  const int64_t index_bytes = sizeof(int32_t);
  A->offsets.bytes = rules->has_tail ? (shape->rows + INT64_C(1)) * index_bytes : 0;
  A->columns.bytes = slots * index_bytes;
  A->values.bytes = slots * value_bytes;
  return SPRY_OK;
}

static spry_status fill(spry_mat *A, const spry_row_source *source, const int32_t *lengths) {
  spry_sparse S = A->shape;
  SPRY_TRY(spry_mirror_access(&A->offsets, SPRY_ON_HOST, SPRY_OVERWRITE, (void **)&S.offsets));
  SPRY_TRY(spry_mirror_access(&A->columns, SPRY_ON_HOST, SPRY_OVERWRITE, (void **)&S.columns));
  SPRY_TRY(spry_mirror_access(&A->values, SPRY_ON_HOST, SPRY_OVERWRITE, &S.values));
  if (S.offsets) {
    S.offsets[0] = 0;
    for (int32_t i = 0; i < S.rows; i++)
      S.offsets[i + 1] = S.offsets[i] + (lengths[i] > S.width ? lengths[i] - S.width : 0);
  }

#pragma omp parallel for schedule(dynamic, 1024) \
    num_threads(spry_threads(spry_mat_context(A), S.rows))
  for (int64_t i = 0; i < S.pitch; i++) {
    const int32_t length = i < S.rows ? lengths[i] : 0;
    if (length > 0) source->fill(source->data, &S, spry_row_of_length(&S, (int32_t)i, length));
    for (int64_t slot = length * S.pitch + i; slot < spry_ell_slots(&S); slot += S.pitch) {
      S.columns[slot] = SPRY_PADDING;
      spry_store(S.type, S.values, slot, spry_real(0));
    }
  }
  return SPRY_OK;
}

static spry_status populate(spry_mat *A, const spry_row_source *source, int64_t hyb_width) {
  spry_context *ctx = spry_mat_context(A);
  spry_buffer scratch;
  SPRY_TRY(spry_allocate(spry_host(ctx), (source->rows + 1) * (int64_t)sizeof(int32_t), &scratch));
  const spry_row_lengths lengths = measure(source, spry_threads(ctx, source->rows), scratch.data);
  spry_status status = lay_out(A, &lengths, hyb_width);
  if (status == SPRY_OK) status = fill(A, source, lengths.of_row);
  spry_free(spry_host(ctx), &scratch);
  return status;
}

spry_status spry_mat_build(spry_context *ctx, const spry_row_source *source, spry_format format,
                           int64_t hyb_width, spry_mat **A) {
  *A = NULL;
  if (format == SPRY_DEFAULT_FORMAT) format = (spry_format)ctx->options.format;
  if (hyb_width < 0) hyb_width = ctx->options.hyb_width;
  SPRY_REQUIRE(spry_format_rules_of(format), "%d is not a format", (int)format);
  SPRY_TRY(spry_check_type(source->type));
  SPRY_TRY(spry_check_count(source->rows, "rows"));
  SPRY_TRY(spry_check_count(source->cols, "columns"));

  spry_mat *built;
  SPRY_NEW(built);
  const spry_mirror empty = spry_mirror_make(spry_context_keep(ctx), 0);
  *built = (spry_mat){
      .format = format,
      .shape = {.type = source->type, .rows = (int32_t)source->rows, .cols = (int32_t)source->cols},
      .offsets = empty,
      .columns = empty,
      .values = empty,
      .references = 1};
  const spry_status status = populate(built, source, hyb_width);
  if (status == SPRY_OK)
    *A = built;
  else
    spry_mat_destroy(built);
  return status;
}
