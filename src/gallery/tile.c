/* gen:tile, copies of a matrix down the diagonal. */
#include "gallery/random_row.h"

#include <string.h>
#include <strings.h>

static spry_row tile_row(const spry_generator *g, int64_t i) {
  return spry_row_at(&g->arrays, (int32_t)(i % g->arrays.rows));
}
static int32_t tile_row_length(const spry_generator *g, int64_t i) { return tile_row(g, i).length; }

/* The copies form D A D for a random diagonal D, which keeps symmetry and definiteness. */
static void fill_tile_row(const spry_generator *g, int64_t i, const spry_row_writer *out) {
  const spry_sparse *tile = &g->arrays;
  const spry_row original = tile_row(g, i);
  const double spread = g->type == SPRY_I32 ? 0 : 0.01;
  const double row_factor = 1 - spread * spry_random(SPRY_FOR_VALUE, (uint64_t)i);
  for (int32_t k = 0; k < original.length; k++) {
    const int32_t slot = spry_slot(tile, original, k);
    const int64_t j = i / tile->rows * tile->cols + tile->columns[slot];
    const double factor = row_factor * (1 - spread * spry_random(SPRY_FOR_VALUE, (uint64_t)j));
    out->put(out, k, j, spry_times(spry_real(factor), spry_load(g->type, tile->values, slot)));
  }
}

spry_status spry_use_tile(spry_context *ctx, const char *source, spry_type type, spry_generator *g,
                          spry_file_info *info) {
  /* Nesting would recurse without bound. */
  SPRY_REQUIRE(strncasecmp(source, "gen:tile:", 9) != 0,
               "a tile cannot be tiled again; multiply the numbers of copies");
  spry_file_info of_tile;
  SPRY_TRY(spry_mat_read_info(ctx, source, type, SPRY_CSR, &g->source, &of_tile));
  memcpy(info->note, of_tile.note, sizeof info->note);
  SPRY_TRY(spry_mat_arrays(g->source, SPRY_ON_HOST, &g->arrays));
  g->type = g->arrays.type;
  g->rows = (int64_t)g->size * g->arrays.rows;
  g->cols = (int64_t)g->size * g->arrays.cols;
  g->length = tile_row_length;
  g->fill = fill_tile_row;
  return spry_expect_entries(g, (double)g->size * g->arrays.nnz);
}
