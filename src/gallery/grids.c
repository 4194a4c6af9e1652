/* Generated matrices that are a stencil on a grid. */
#include "gallery/problems.h"
#include "gallery/random_row.h"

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
        if (s->kept < 1 && other != point &&
            spry_pair_random(SPRY_FOR_PATTERN, point, other) >= s->kept)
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
  spry_random_row row = {.out = out, .i = i, .is_unsymmetric = g->stencil->is_unsymmetric};
  for (int32_t k = 0; k < length; k++) spry_add_random_entry(&row, columns[k]);
  spry_end_random_row(&row);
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
  SPRY_TRY(spry_allreduce_or(A->comm, &is_split));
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

/* Exact, unless pairs are kept at random. */
static double count_entries(const stencil *s, double n) {
  const double points = pow(n, s->dimensions), reach = fmin(s->reach, n - 1);
  const double neighbours = reach * (2 * n - reach - 1); /* of all the points on one line */
  const double pairs = s->is_star ? s->dimensions * neighbours * points / n
                                  : pow(n + neighbours, s->dimensions) - points;
  return (points + s->kept * pairs) * s->unknowns * s->unknowns;
}

static spry_status use_stencil(const stencil *s, spry_generator *g) {
  SPRY_TRY(spry_expect_entries(g, count_entries(s, g->size)));
  SPRY_REQUIRE(!s->is_solid || g->size >= 2, "%s needs a size of 2 or more, to have any elements",
               s->name);
  g->stencil = s;
  g->node_unknowns = s->is_solid ? s->unknowns : 1;
  g->rows = g->cols = (int64_t)pow(g->size, s->dimensions) * s->unknowns;
  g->length = grid_row_length;
  g->fill = s->problem ? fill_problem_row : fill_random_row;
  return SPRY_OK;
}

spry_status spry_use_grid(spry_word name, spry_generator *g) {
  char names[256] = "";
  for (const stencil *s = stencils; s < stencils + STENCIL_COUNT; s++) {
    if (spry_word_is(name, s->name)) return use_stencil(s, g);
    spry_list_append(names, sizeof names, s->name);
  }
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "unknown generator '%.*s'; they are %s, chain, rmat and tile",
                   SPRY_QUOTE(name), names);
}
