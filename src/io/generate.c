/* Generated matrices. Every random number is a function of its place, so the result does not depend
 * on the number of threads. */
#include "base/text.h"
#include "io/triplets.h"
#include "kernels/random.h"

#include <spry/io.h>
#include <stdlib.h>
#include <string.h>

/* One number for both (i, j) and (j, i). */
static double pair_random(int use, int64_t i, int64_t j) {
  return spry_random((uint64_t)(i < j ? i : j) * 2 + (uint64_t)use, (uint64_t)(i < j ? j : i));
}
enum { FOR_PATTERN, FOR_VALUE };

/* Random negative entries, under a diagonal that barely dominates them. */
static void set_random_values(const spry_sparse *A, spry_row row) {
  double *values = A->values, magnitude = 0;
  int32_t diagonal = 0;
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t slot = spry_slot(A, row, k), j = A->columns[slot];
    values[slot] = -0.5 - pair_random(FOR_VALUE, row.index, j);
    if (j == row.index)
      diagonal = slot;
    else
      magnitude -= values[slot];
  }
  values[diagonal] = 1.0001 * magnitude + 1e-4;
}

typedef struct {
  const char *name;
  int dimensions;
  int reach;     /* of the stencil along each axis */
  int unknowns;  /* at each point */
  bool is_star;  /* whether it lies on the axes alone */
  bool constant; /* whether the values are the Laplacian's */
  double kept;   /* the share of the stencil's pairs that are entries */
} stencil;

static const stencil stencils[] = {
    {"star7", 3, 1, 1, .is_star = true, .kept = 1},
    {"box27", 3, 1, 1, .kept = 1},
    {"block3", 3, 1, 3, .kept = 1},
    {"ragged", 3, 2, 1, .kept = 0.2},
    {"poisson3d", 3, 1, 1, .is_star = true, .constant = true, .kept = 1},
    {"poisson2d", 2, 1, 1, .is_star = true, .constant = true, .kept = 1},
};

enum { STENCIL_COUNT = sizeof stencils / sizeof *stencils, MAX_STENCIL_ENTRIES = 125 };

typedef struct {
  const stencil *kind;
  int32_t size[3];
} grid;

static int32_t grid_columns(const grid *g, int32_t i, int32_t *columns) {
  const stencil *s = g->kind;
  const int32_t point = i / s->unknowns, line = point / g->size[0];
  const int32_t at[3] = {point % g->size[0], line % g->size[1], line / g->size[1]};
  int32_t low[3], high[3], count = 0;
  for (int axis = 0; axis < 3; axis++) {
    low[axis] = at[axis] > s->reach ? at[axis] - s->reach : 0;
    high[axis] = at[axis] + s->reach < g->size[axis] ? at[axis] + s->reach : g->size[axis] - 1;
  }
  for (int32_t z = low[2]; z <= high[2]; z++)
    for (int32_t y = low[1]; y <= high[1]; y++)
      for (int32_t x = low[0]; x <= high[0]; x++) {
        const int32_t other = (z * g->size[1] + y) * g->size[0] + x;
        if (s->is_star && (x != at[0]) + (y != at[1]) + (z != at[2]) > 1) continue;
        if (s->kept < 1 && other != point && pair_random(FOR_PATTERN, point, other) >= s->kept)
          continue;
        for (int u = 0; u < s->unknowns; u++) columns[count++] = other * s->unknowns + u;
      }
  return count;
}

static int32_t grid_row_length(const void *g, int32_t i) {
  int32_t columns[MAX_STENCIL_ENTRIES];
  return grid_columns(g, i, columns);
}

static void fill_grid_row(const void *data, const spry_sparse *A, spry_row row) {
  const grid *g = data;
  int32_t columns[MAX_STENCIL_ENTRIES];
  const int32_t length = grid_columns(g, row.index, columns);
  for (int32_t k = 0; k < length; k++) {
    const int32_t slot = spry_slot(A, row, k);
    A->columns[slot] = columns[k];
    ((double *)A->values)[slot] = columns[k] == row.index ? 2 * g->kind->dimensions : -1;
  }
  if (!g->kind->constant) set_random_values(A, row);
}

/* Refuses a hopeless size before anything is allocated; the exact count is checked later. */
static spry_status check_estimate(double entries) {
  if (entries <= 1.05 * INT32_MAX) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_LIMIT, "about %.3g entries pass the limit of %d", entries, INT32_MAX);
}

static spry_status make_grid(spry_context *ctx, const stencil *s, int32_t n, spry_format format,
                             spry_mat **A) {
  const double rows = pow(n, s->dimensions) * s->unknowns;
  const double points = s->is_star ? 2 * s->dimensions + 1 : pow(2 * s->reach + 1, s->dimensions);
  SPRY_TRY(check_estimate(rows * points * s->unknowns * s->kept));
  const grid g = {s, {n, n, s->dimensions == 3 ? n : 1}};
  const spry_row_source source = {SPRY_F64, (int64_t)rows,   (int64_t)rows,
                                  &g,       grid_row_length, fill_grid_row};
  return spry_mat_build(ctx, &source, format, A);
}

static int32_t chain_row_length(const void *unused, int32_t i) {
  (void)unused;
  return i > 0 ? 2 : 1;
}

static void fill_chain_row(const void *unused, const spry_sparse *A, spry_row row) {
  (void)unused;
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t slot = spry_slot(A, row, k);
    A->columns[slot] = row.index - row.length + 1 + k;
    ((double *)A->values)[slot] = A->columns[slot] == row.index ? 1 : -1;
  }
}

static spry_status make_chain(spry_context *ctx, int32_t n, spry_format format, spry_mat **A) {
  SPRY_TRY(check_estimate(2.0 * n));
  const spry_row_source source = {SPRY_F64, n, n, NULL, chain_row_length, fill_chain_row};
  return spry_mat_build(ctx, &source, format, A);
}

enum { RMAT_DRAWS = 16 };

/* The diagonal, and then draws that each pick a quadrant at every scale. */
static void draw_rmat(spry_triplets *list, int32_t scale) {
#pragma omp parallel for num_threads(spry_threads(list->ctx, list->count))
  for (int64_t k = 0; k < list->count; k++) {
    int32_t i = 0, j = 0;
    for (int32_t bit = 0; bit < scale; bit++) {
      const double u = spry_random((uint64_t)bit, (uint64_t)k);
      const int quadrant = (u >= 0.57) + (u >= 0.57 + 0.19) + (u >= 0.57 + 0.19 + 0.19);
      i = 2 * i + quadrant / 2;
      j = 2 * j + quadrant % 2;
    }
    spry_rows_in(list)[k] = k < list->rows ? (int32_t)k : i;
    spry_cols_in(list)[k] = k < list->rows ? (int32_t)k : j;
    ((double *)list->values.data)[k] = 0;
  }
}

static spry_status make_rmat(spry_context *ctx, int32_t scale, spry_format format, spry_mat **A) {
  SPRY_TRY(check_estimate(exp2(scale) * (RMAT_DRAWS + 1)));
  const int64_t n = INT64_C(1) << scale;
  spry_triplets list = {.ctx = ctx, .type = SPRY_F64, .rows = n, .cols = n};
  const spry_status status = spry_triplets_reserve(&list, n * (RMAT_DRAWS + 1));
  if (status != SPRY_OK) spry_triplets_free(&list);
  SPRY_TRY(status);
  list.count = list.capacity;
  draw_rmat(&list, scale);
  SPRY_LOCAL_MAT *csr = NULL;
  SPRY_TRY(spry_triplets_assemble(&list, SPRY_CSR, &csr));

  spry_sparse arrays;
  SPRY_TRY(spry_mat_access(csr, SPRY_ON_HOST, SPRY_UPDATE, &arrays));
#pragma omp parallel for schedule(dynamic, 1024) num_threads(spry_threads(ctx, arrays.rows))
  for (int32_t i = 0; i < arrays.rows; i++) set_random_values(&arrays, spry_row_at(&arrays, i));
  SPRY_TRY(spry_mat_reformat(csr, format));
  *A = spry_mat_take(&csr);
  return SPRY_OK;
}

static int32_t tile_row_length(const void *data, int32_t i) {
  const spry_sparse *tile = data;
  return spry_row_at(tile, i % tile->rows).length;
}

/* The copies form D A D for a random diagonal D, which keeps symmetry and definiteness. */
static void fill_tile_row(const void *data, const spry_sparse *A, spry_row row) {
  const spry_sparse *tile = data;
  const spry_row original = spry_row_at(tile, row.index % tile->rows);
  const double spread = A->type == SPRY_I32 ? 0 : 0.01;
  const double row_factor = 1 - spread * spry_random(FOR_VALUE, (uint64_t)row.index);
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t from = spry_slot(tile, original, k), to = spry_slot(A, row, k);
    const int32_t j = row.index / tile->rows * tile->cols + tile->columns[from];
    const double factor = row_factor * (1 - spread * spry_random(FOR_VALUE, (uint64_t)j));
    A->columns[to] = j;
    spry_store(A->type, A->values, to,
               spry_times(spry_real(factor), spry_load(A->type, tile->values, from)));
  }
}

static spry_status repeat(spry_mat *tile, int64_t copies, spry_format format, spry_mat **A) {
  spry_sparse arrays;
  SPRY_TRY(spry_mat_arrays(tile, SPRY_ON_HOST, &arrays));
  SPRY_TRY(spry_check_count(copies * arrays.nnz, "entries"));
  const spry_row_source source = {arrays.type, copies * arrays.rows, copies * arrays.cols,
                                  &arrays,     tile_row_length,      fill_tile_row};
  return spry_mat_build(spry_mat_context(tile), &source, format, A);
}

static spry_status make_tiled(spry_context *ctx, int32_t copies, const char *source, spry_type type,
                              spry_format format, spry_mat **A, spry_file_info *info) {
  spry_mat *tile;
  spry_file_info of_tile;
  SPRY_TRY(spry_mat_read_info(ctx, source, type, SPRY_CSR, &tile, &of_tile));
  memcpy(info->note, of_tile.note, sizeof info->note);
  const spry_status status = repeat(tile, copies, format, A);
  spry_mat_destroy(tile);
  return status;
}

static spry_status make_f64(spry_context *ctx, spry_word name, int32_t size, spry_format format,
                            spry_mat **A) {
  char names[256] = "";
  for (const stencil *s = stencils; s < stencils + STENCIL_COUNT; s++) {
    if (spry_word_is(name, s->name)) return make_grid(ctx, s, size, format, A);
    spry_list_append(names, sizeof names, s->name);
  }
  if (spry_word_is(name, "chain")) return make_chain(ctx, size, format, A);
  SPRY_REQUIRE(spry_word_is(name, "rmat"),
               "unknown generator '%.*s'; they are %s, chain, rmat and tile", SPRY_QUOTE(name),
               names);
  return make_rmat(ctx, size, format, A);
}

spry_status spry_generate(spry_context *ctx, const char *name, spry_type type, spry_format format,
                          spry_mat **A, spry_file_info *info) {
  const spry_word kind = {name, strcspn(name, ":")};
  const bool tiled = spry_word_is(kind, "tile");
  char *rest = NULL;
  const long long size = name[kind.length] ? strtoll(name + kind.length + 1, &rest, 10) : 0;
  SPRY_REQUIRE(size >= 1 && size <= INT32_MAX && *rest == (tiled ? ':' : '\0'),
               "'gen:%s' is not gen:NAME:SIZE or gen:tile:COPIES:FILE, with a number from 1", name);
  if (tiled) return make_tiled(ctx, (int32_t)size, rest + 1, type, format, A, info);
  if (type == SPRY_F64 || type == SPRY_NATURAL_TYPE)
    return make_f64(ctx, kind, (int32_t)size, format, A);

  spry_mat *real = NULL;
  spry_status status = make_f64(ctx, kind, (int32_t)size, SPRY_CSR, &real);
  if (status == SPRY_OK) status = spry_mat_recast(real, type, format, A);
  spry_mat_destroy(real);
  return status;
}
