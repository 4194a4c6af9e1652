/* gen:rmat, a graph whose degrees follow a power law. */
#include "gallery/random_row.h"
#include "matrix/assembly/triplets.h"

enum { RMAT_DRAWS = 16 };

/* The diagonal, and then draws that each pick a quadrant at every scale. */
static void draw_rmat(const spry_generator *g, int64_t k, int32_t *i, int32_t *j) {
  *i = *j = k < g->rows ? (int32_t)k : 0;
  for (int32_t bit = 0; k >= g->rows && bit < g->size; bit++) {
    const double u = spry_random((uint64_t)bit, (uint64_t)k);
    const int quadrant = (u >= 0.57) + (u >= 0.57 + 0.19) + (u >= 0.57 + 0.19 + 0.19);
    *i = 2 * *i + quadrant / 2;
    *j = 2 * *j + quadrant % 2;
  }
}

/* A draw may fall in any row, so every rank goes through them all and keeps its own. */
static spry_status draw_all(const spry_generator *g, spry_triplets *list) {
  const int64_t draws = g->rows * (RMAT_DRAWS + 1);
  for (int64_t k = 0; g->partition && k < draws; k++) {
    int32_t i, j;
    draw_rmat(g, k, &i, &j);
    const int64_t place = spry_partition_place(g->partition, i);
    if (place >= 0) SPRY_TRY(spry_triplets_place(list, place, j));
  }
  if (g->partition) return SPRY_OK;
  SPRY_TRY(spry_triplets_reserve(list, draws));
  list->count = draws;
#pragma omp parallel for num_threads(spry_threads(list->ctx, draws))
  for (int64_t k = 0; k < draws; k++)
    draw_rmat(g, k, &spry_rows_in(list)[k], &spry_cols_in(list)[k]);
  return SPRY_OK;
}

static spry_status prepare_rmat(spry_generator *g, spry_context *ctx, const spry_partition *p) {
  SPRY_LOCAL_TRIPLETS list = {.ctx = ctx,
                              .type = SPRY_F32,
                              .rows = p ? p->count : g->rows,
                              .cols = g->cols,
                              .is_pattern = true};
  g->partition = p;
  SPRY_TRY(draw_all(g, &list));
  SPRY_TRY(spry_triplets_assemble(&list, SPRY_CSR, &g->source));
  return spry_mat_arrays(g->source, SPRY_ON_HOST, &g->arrays);
}

static spry_row rmat_row(const spry_generator *g, int64_t i) {
  return spry_row_at(&g->arrays,
                     (int32_t)(g->partition ? spry_partition_place(g->partition, i) : i));
}

static int32_t rmat_row_length(const spry_generator *g, int64_t i) { return rmat_row(g, i).length; }

static void fill_rmat_row(const spry_generator *g, int64_t i, const spry_row_writer *out) {
  const spry_row pattern = rmat_row(g, i);
  spry_random_row row = {.out = out, .i = i};
  for (int32_t k = 0; k < pattern.length; k++)
    spry_add_random_entry(&row, g->arrays.columns[spry_slot(&g->arrays, pattern, k)]);
  spry_end_random_row(&row);
}

spry_status spry_use_rmat(spry_generator *g) {
  if (g->size > 30) return SPRY_FAIL(SPRY_ERR_LIMIT, "2^%d rows pass the limit of 2^30", g->size);
  g->rows = g->cols = INT64_C(1) << g->size;
  g->prepare = prepare_rmat;
  g->length = rmat_row_length;
  g->fill = fill_rmat_row;
  return spry_expect_entries(g, (double)g->rows * (RMAT_DRAWS + 1));
}
