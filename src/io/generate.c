/* Generated matrices. Every random number is a function of its place, so the result does not depend
 * on the number of threads. */
#include "io/generate.h"
#include "base/text.h"
#include "io/problems.h"
#include "io/triplets.h"
#include "kernels/random.h"

#include <stdlib.h>
#include <string.h>

static double entry_random(int use, int64_t i, int64_t j) {
  return spry_random((uint64_t)i * 2 + (uint64_t)use, (uint64_t)j);
}

/* One number for both (i, j) and (j, i). */
static double pair_random(int use, int64_t i, int64_t j) {
  return entry_random(use, i < j ? i : j, i < j ? j : i);
}
enum { FOR_PATTERN, FOR_VALUE };

/* Random negative entries, under a diagonal that barely dominates them. */
typedef struct {
  const spry_row_writer *out;
  int64_t i;
  bool is_unsymmetric;
  int32_t count, diagonal;
  double magnitude;
} random_row;

static void add_random_entry(random_row *row, int64_t j) {
  const double value =
      -0.5 - (row->is_unsymmetric ? entry_random : pair_random)(FOR_VALUE, row->i, j);
  if (j == row->i) {
    row->diagonal = row->count++;
    return;
  }
  row->magnitude -= value;
  row->out->put(row->out, row->count++, j, spry_real(value));
}

static void end_random_row(const random_row *row) {
  row->out->put(row->out, row->diagonal, row->i, spry_real(1.0001 * row->magnitude + 1e-4));
}

typedef struct spry_stencil {
  const char *name;
  int dimensions;
  int reach;             /* of the stencil along each axis */
  int unknowns;          /* at each point */
  bool is_star;          /* whether it lies on the axes alone */
  bool is_solid;         /* whether the unknowns are displacements, and so have rigid-body modes */
  bool is_unsymmetric;   /* whether each random value is drawn on its own */
  double kept;           /* the share of the stencil's pairs that are entries */
  spry_problem *problem; /* NULL for random values */
} stencil;

static const stencil stencils[] = {
    {"star7", 3, 1, 1, .is_star = true, .kept = 1},
    {"box27", 3, 1, 1, .kept = 1},
    {"star7u", 3, 1, 1, .is_star = true, .is_unsymmetric = true, .kept = 1},
    {"box27u", 3, 1, 1, .is_unsymmetric = true, .kept = 1},
    {"block3", 3, 1, 3, .kept = 1},
    {"ragged", 3, 2, 1, .kept = 0.2},
    {"poisson3d", 3, 1, 1, .is_star = true, .kept = 1, .problem = spry_poisson3d},
    {"poisson2d", 2, 1, 1, .is_star = true, .kept = 1, .problem = spry_poisson2d},
    {"aniso3d", 3, 1, 1, .is_star = true, .kept = 1, .problem = spry_aniso3d},
    {"jump3d", 3, 1, 1, .is_star = true, .kept = 1, .problem = spry_jump3d},
    {"convdiff3d", 3, 1, 1, .is_star = true, .kept = 1, .problem = spry_convdiff3d},
    {"elasticity3d", 3, 1, 3, .is_solid = true, .kept = 1, .problem = spry_elasticity3d},
};

enum { STENCIL_COUNT = sizeof stencils / sizeof *stencils, MAX_STENCIL_ENTRIES = 125 };

static void locate(int64_t size, int64_t point, int64_t *at) {
  at[0] = point % size, at[1] = point / size % size, at[2] = point / size / size;
}

/* Lists a row's columns, and the problem's values too unless `values` is NULL. */
static int32_t grid_row(const spry_generator *g, int64_t i, int64_t *columns, double *values) {
  const stencil *s = g->stencil;
  const int64_t n = g->size, point = i / s->unknowns;
  int64_t at[3], low[3], high[3];
  int32_t count = 0;
  locate(n, point, at);
  for (int axis = 0; axis < 3; axis++) {
    const int64_t last = axis < s->dimensions ? n - 1 : 0;
    low[axis] = at[axis] > s->reach ? at[axis] - s->reach : 0;
    high[axis] = at[axis] + s->reach < last ? at[axis] + s->reach : last;
  }
  for (int64_t z = low[2]; z <= high[2]; z++)
    for (int64_t y = low[1]; y <= high[1]; y++)
      for (int64_t x = low[0]; x <= high[0]; x++) {
        const int64_t other = (z * n + y) * n + x;
        if (s->is_star && (x != at[0]) + (y != at[1]) + (z != at[2]) > 1) continue;
        if (s->kept < 1 && other != point && pair_random(FOR_PATTERN, point, other) >= s->kept)
          continue;
        for (int u = 0; u < s->unknowns; u++, count++) {
          columns[count] = other * s->unknowns + u;
          if (values)
            values[count] = s->problem(
                &(spry_grid_entry){n, {at[0], at[1], at[2]}, {x, y, z}, (int)(i % s->unknowns), u});
        }
      }
  return count;
}

static int32_t grid_row_length(const spry_generator *g, int64_t i) {
  int64_t columns[MAX_STENCIL_ENTRIES];
  return grid_row(g, i, columns, NULL);
}

static void fill_random_row(const spry_generator *g, int64_t i, const spry_row_writer *out) {
  int64_t columns[MAX_STENCIL_ENTRIES];
  const int32_t length = grid_row(g, i, columns, NULL);
  random_row row = {.out = out, .i = i, .is_unsymmetric = g->stencil->is_unsymmetric};
  for (int32_t k = 0; k < length; k++) add_random_entry(&row, columns[k]);
  end_random_row(&row);
}

static void fill_problem_row(const spry_generator *g, int64_t i, const spry_row_writer *out) {
  int64_t columns[MAX_STENCIL_ENTRIES];
  double values[MAX_STENCIL_ENTRIES];
  const int32_t length = grid_row(g, i, columns, values);
  for (int32_t k = 0; k < length; k++) out->put(out, k, columns[k], spry_real(values[k]));
}

static bool splits_a_node(const spry_partition *p, int unknowns) {
  if (p->count % unknowns != 0) return true;
  for (int64_t k = 0; k < p->count; k++) {
    const int64_t node = spry_partition_index(p, k - k % unknowns) / unknowns;
    if (spry_partition_index(p, k) != node * unknowns + k % unknowns) return true;
  }
  return false;
}

spry_status spry_locate_nodes(const spry_generator *g, spry_mat *A) {
  const int axes = g->node_unknowns;
  if (axes == 1) return SPRY_OK;
  const spry_partition *p = A->partitions[0];
  bool is_split = p && splits_a_node(p, axes);
  SPRY_TRY(spry_any_of(A->comm, &is_split));
  if (is_split) return SPRY_OK;

  SPRY_ARENA(scratch, spry_mat_context(A));
  const int64_t rows = spry_mat_rows(A);
  double *coordinates;
  SPRY_TAKE(&scratch, rows, coordinates);
  for (int64_t k = 0; k < rows; k++) {
    int64_t at[3];
    locate(g->size, (p ? spry_partition_index(p, k) : k) / axes, at);
    coordinates[k] = (double)at[k % axes];
  }
  return spry_mat_set_coordinates(A, rows / axes, axes, coordinates);
}

/* Refuses a hopeless size before anything is allocated; the exact count is checked later. */
static spry_status check_estimate(double entries, int ranks) {
  if (entries / ranks <= 1.05 * INT32_MAX) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_LIMIT, "about %.3g entries%s pass the limit of %d", entries / ranks,
                   ranks > 1 ? " a rank" : "", INT32_MAX);
}

static spry_status use_grid(const stencil *s, int ranks, spry_generator *g) {
  const double rows = pow(g->size, s->dimensions) * s->unknowns;
  const double points = s->is_star ? 2 * s->dimensions + 1 : pow(2 * s->reach + 1, s->dimensions);
  SPRY_TRY(check_estimate(rows * points * s->unknowns * s->kept, ranks));
  SPRY_REQUIRE(!s->is_solid || g->size >= 2, "%s needs a size of 2 or more, to have any elements",
               s->name);
  g->stencil = s;
  g->node_unknowns = s->is_solid ? s->unknowns : 1;
  g->rows = g->cols = (int64_t)rows;
  g->length = grid_row_length;
  g->fill = s->problem ? fill_problem_row : fill_random_row;
  return SPRY_OK;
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

static spry_status use_chain(int ranks, spry_generator *g) {
  g->rows = g->cols = g->size;
  g->length = chain_row_length;
  g->fill = fill_chain_row;
  return check_estimate(2.0 * g->size, ranks);
}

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
  spry_triplets list = {.ctx = ctx,
                        .type = SPRY_F32,
                        .rows = p ? p->count : g->rows,
                        .cols = g->cols,
                        .is_pattern = true};
  g->partition = p;
  const spry_status status = draw_all(g, &list);
  if (status != SPRY_OK) spry_triplets_free(&list);
  SPRY_TRY(status);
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
  random_row row = {.out = out, .i = i};
  for (int32_t k = 0; k < pattern.length; k++)
    add_random_entry(&row, g->arrays.columns[spry_slot(&g->arrays, pattern, k)]);
  end_random_row(&row);
}

static spry_status use_rmat(int ranks, spry_generator *g) {
  SPRY_TRY(check_estimate(exp2(g->size) * (RMAT_DRAWS + 1), ranks));
  if (g->size > 30) return SPRY_FAIL(SPRY_ERR_LIMIT, "rmat's scale is at most 30");
  g->rows = g->cols = INT64_C(1) << g->size;
  g->prepare = prepare_rmat;
  g->length = rmat_row_length;
  g->fill = fill_rmat_row;
  return SPRY_OK;
}

static spry_row tile_row(const spry_generator *g, int64_t i) {
  return spry_row_at(&g->arrays, (int32_t)(i % g->arrays.rows));
}
static int32_t tile_row_length(const spry_generator *g, int64_t i) { return tile_row(g, i).length; }

/* The copies form D A D for a random diagonal D, which keeps symmetry and definiteness. */
static void fill_tile_row(const spry_generator *g, int64_t i, const spry_row_writer *out) {
  const spry_sparse *tile = &g->arrays;
  const spry_row original = tile_row(g, i);
  const double spread = g->type == SPRY_I32 ? 0 : 0.01;
  const double row_factor = 1 - spread * spry_random(FOR_VALUE, (uint64_t)i);
  for (int32_t k = 0; k < original.length; k++) {
    const int32_t slot = spry_slot(tile, original, k);
    const int64_t j = i / tile->rows * tile->cols + tile->columns[slot];
    const double factor = row_factor * (1 - spread * spry_random(FOR_VALUE, (uint64_t)j));
    out->put(out, k, j, spry_times(spry_real(factor), spry_load(g->type, tile->values, slot)));
  }
}

static spry_status use_tile(spry_context *ctx, const char *source, spry_type type, int ranks,
                            spry_generator *g, spry_file_info *info) {
  spry_file_info of_tile;
  SPRY_TRY(spry_mat_read_info(ctx, source, type, SPRY_CSR, &g->source, &of_tile));
  memcpy(info->note, of_tile.note, sizeof info->note);
  SPRY_TRY(spry_mat_arrays(g->source, SPRY_ON_HOST, &g->arrays));
  g->type = g->arrays.type;
  g->rows = (int64_t)g->size * g->arrays.rows;
  g->cols = (int64_t)g->size * g->arrays.cols;
  g->length = tile_row_length;
  g->fill = fill_tile_row;
  return spry_check_count((int64_t)g->size * g->arrays.nnz / ranks, "entries");
}

spry_status spry_find_generator(spry_context *ctx, const char *name, spry_type type, int ranks,
                                spry_generator *g, spry_file_info *info) {
  const spry_word kind = {name, strcspn(name, ":")};
  const bool tiled = spry_word_is(kind, "tile");
  char *rest = NULL;
  const long long size = name[kind.length] ? strtoll(name + kind.length + 1, &rest, 10) : 0;
  SPRY_REQUIRE(size >= 1 && size <= INT32_MAX && *rest == (tiled ? ':' : '\0'),
               "'gen:%s' is not gen:NAME:SIZE or gen:tile:COPIES:FILE, with a number from 1", name);
  *g = (spry_generator){.type = SPRY_F64, .node_unknowns = 1, .size = (int32_t)size};
  if (tiled) return use_tile(ctx, rest + 1, type, ranks, g, info);

  char names[256] = "";
  for (const stencil *s = stencils; s < stencils + STENCIL_COUNT; s++) {
    if (spry_word_is(kind, s->name)) return use_grid(s, ranks, g);
    spry_list_append(names, sizeof names, s->name);
  }
  if (spry_word_is(kind, "chain")) return use_chain(ranks, g);
  SPRY_REQUIRE(spry_word_is(kind, "rmat"),
               "unknown generator '%.*s'; they are %s, chain, rmat and tile", SPRY_QUOTE(kind),
               names);
  return use_rmat(ranks, g);
}
