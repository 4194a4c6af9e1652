/* From a generator's name to its rows, and from those to a matrix. */
#include "gallery/generate.h"
#include "matrix/format.h"
#include "matrix/workspace.h"

#include <stdlib.h>
#include <string.h>

spry_status spry_expect_entries(spry_generator *g, double entries) {
  g->entries = entries;
  if (entries / g->ranks <= INT32_MAX) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_LIMIT, "about %.4g entries%s pass the limit of %d", entries / g->ranks,
                   g->ranks > 1 ? " a rank" : "", INT32_MAX);
}

static int32_t chain_row_length(const spry_generator *g, int64_t i) {
  (void)g;
  return i > 0 ? 2 : 1;
}

static void fill_chain_row(const spry_generator *g, int64_t i, const spry_row_writer *out) {
  (void)g;
  if (i > 0) out->put(out, 0, i - 1, spry_real(-1));
  out->put(out, i > 0, i, spry_real(1));
}

static spry_status use_chain(spry_generator *g) {
  g->rows = g->cols = g->size;
  g->length = chain_row_length;
  g->fill = fill_chain_row;
  return spry_expect_entries(g, 2.0 * g->size - 1);
}

spry_status spry_find_generator(spry_context *ctx, const char *name, spry_type type, int ranks,
                                spry_generator *g, spry_file_info *info) {
  const spry_word kind = {name, strcspn(name, ":")};
  const bool tiled = spry_word_is(kind, "tile");
  char *rest = NULL;
  const long long size = name[kind.length] ? strtoll(name + kind.length + 1, &rest, 10) : 0;
  SPRY_REQUIRE(size >= 1 && *rest == (tiled ? ':' : '\0'),
               "'gen:%.200s' is not gen:NAME:SIZE or gen:tile:COPIES:FILE, with a number from 1",
               name);
  if (size > INT32_MAX)
    return SPRY_FAIL(SPRY_ERR_LIMIT, "the size passes the limit of %d", INT32_MAX);
  *g =
      (spry_generator){.type = SPRY_F64, .node_unknowns = 1, .size = (int32_t)size, .ranks = ranks};
  if (tiled) return spry_use_tile(ctx, rest + 1, type, g, info);
  if (spry_word_is(kind, "chain")) return use_chain(g);
  return spry_word_is(kind, "rmat") ? spry_use_rmat(g) : spry_use_grid(kind, g);
}

typedef struct {
  spry_row_writer writer;
  const spry_sparse *A;
  int32_t first; /* the row's first slot */
} slot_writer;

static void put_in_slot(const spry_row_writer *writer, int32_t k, int64_t column,
                        spry_scalar value) {
  const slot_writer *to = (const slot_writer *)writer;
  to->A->columns[to->first + k] = (int32_t)column;
  spry_store(to->A->type, to->A->values, to->first + k, value);
}

/* Makes the matrix on the host. The caller destroys it, even on failure. */
static spry_status build_csr(spry_context *ctx, const spry_generator *g, spry_mat **A) {
  SPRY_WORKSPACE(w, ctx, SPRY_ON_HOST);
  spry_array counts;
  SPRY_TRY(spry_check_count(g->rows, "rows"));
  SPRY_TRY(spry_check_count(g->cols, "columns"));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, g->rows + 1, &counts));
  int32_t *lengths = counts.data;
#pragma omp parallel for schedule(dynamic, 1024) num_threads(spry_threads(ctx, g->rows))
  for (int64_t i = 0; i < g->rows; i++) lengths[i] = g->length(g, i);

  spry_sparse S;
  SPRY_TRY(spry_csr_of_counts(&w, g->type, counts, g->cols, &S, A));
#pragma omp parallel for schedule(dynamic, 1024) num_threads(spry_threads(ctx, S.rows))
  for (int32_t i = 0; i < S.rows; i++) {
    const slot_writer to = {{put_in_slot}, &S, S.offsets[i]};
    if (S.offsets[i + 1] > S.offsets[i]) g->fill(g, i, &to.writer);
  }
  return SPRY_OK;
}

/* Fails early: counting the rows' lengths precedes the allocation, and can take a minute. */
static spry_status check_memory(spry_context *ctx, const spry_generator *g) {
  const int64_t entry_bytes = (int64_t)sizeof(int32_t) + spry_type_size(g->type);
  spry_buffer room;
  SPRY_TRY(spry_allocate(spry_host(ctx), (int64_t)g->entries * entry_bytes, &room));
  spry_free(spry_host(ctx), &room);
  return SPRY_OK;
}

spry_status spry_generate(spry_context *ctx, const char *name, spry_type type, spry_format format,
                          spry_mat **A, spry_file_info *info) {
  SPRY_GENERATOR(g);
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(spry_find_generator(ctx, name, type, 1, &g, info));
  SPRY_TRY(check_memory(ctx, &g));
  if (g.prepare) SPRY_TRY(g.prepare(&g, ctx, NULL));
  const bool is_cast = type != g.type && type != SPRY_NATURAL_TYPE;
  SPRY_TRY(spry_choose_format(ctx, &format));
  SPRY_TRY(build_csr(ctx, &g, &made));
  if (!is_cast) SPRY_TRY(spry_mat_reformat(made, format));
  SPRY_TRY(spry_locate_nodes(&g, made));
  if (is_cast) return spry_mat_recast(made, type, format, A);
  *A = spry_mat_take(&made);
  return SPRY_OK;
}
