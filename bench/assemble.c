/* spry bench assemble: a matrix made anew from arrays of its entries, by the wall clock. In the
 * triplets each entry comes as two halves, and all are shuffled. If the file has a right-hand side,
 * the last case goes from CSR arrays and b on the host to x on the host. */
#include "campaign.h"
#include "whole_solve.h"

#include <stdlib.h>
#include <string.h>

enum { ROW_PART, COLUMNS, VALUES, ARRAYS };

typedef struct {
  const char *name;
  bool is_csr;
  spry_side from, to;
  bool is_pattern, solves;
} route;

static const route routes[] = {
    {"coo_device_to_device", false, SPRY_ON_DEVICE, .to = SPRY_ON_DEVICE},
    {"coo_host_to_device", false, SPRY_ON_HOST, .to = SPRY_ON_DEVICE},
    {"coo_host_to_host", false, SPRY_ON_HOST, .to = SPRY_ON_HOST},
    {"pattern_device_to_device", false, SPRY_ON_DEVICE, SPRY_ON_DEVICE, .is_pattern = true},
    {"csr_host_to_device", true, SPRY_ON_HOST, .to = SPRY_ON_DEVICE},
    {"csr_host_to_host", true, SPRY_ON_HOST, .to = SPRY_ON_HOST},
    {"csr_host_to_solution", true, SPRY_ON_HOST, SPRY_ON_DEVICE, .solves = true},
    {NULL}};

typedef struct {
  const task *t;
  const route *way;
  int64_t count;
  const void *arrays[ARRAYS], *b;
  void *x;
  spry_mat *made;
  spry_report solved;
} attempt;

static void *blank_vector(const task *t, spry_type type, int64_t size, spry_vec **x) {
  void *elements;
  check(spry_vec_create(t->ctx, type, size, x));
  check(spry_vec_overwrite(*x, SPRY_ON_HOST, &elements));
  return elements;
}

static void draw_triplets(const task *t, const spry_pattern *csr, const char *values,
                          spry_vec **triplets) {
  const spry_type type = spry_mat_type(t->A);
  const int64_t count = 2 * spry_mat_nnz(t->A), size = spry_type_size(type);
  if (count > INT32_MAX) fail(EXIT_BAD_INPUT, "the matrix has too many entries to give each twice");
  int32_t *rows = blank_vector(t, SPRY_I32, count, &triplets[ROW_PART]);
  int32_t *columns = blank_vector(t, SPRY_I32, count, &triplets[COLUMNS]);
  char *halves = blank_vector(t, type, count, &triplets[VALUES]);
  unsigned short seed[3] = {1, 2, 3};
  for (int64_t k = 0, i = 0; k < count; k++) {
    const int64_t at = nrand48(seed) % (k + 1); /* whose triplet moves to the end */
    while (csr->offsets[i + 1] <= k / 2) i++;
    if (at < k) {
      rows[k] = rows[at], columns[k] = columns[at];
      memcpy(halves + k * size, halves + at * size, (size_t)size);
    }
    rows[at] = (int32_t)i, columns[at] = csr->columns[k / 2];
    memcpy(halves + at * size, values + k / 2 * size, (size_t)size);
  }
  for (int j = 0; j < ARRAYS; j++) check(spry_vec_release(triplets[j]));
  check(spry_vec_scale(0.5, triplets[VALUES]));
}

static spry_status build(attempt *a) {
  const route *way = a->way;
  const spry_mat *A = a->t->A;
  const void *const *given = a->arrays;
  if (way->to == SPRY_ON_HOST)
    return (way->is_csr ? spry_mat_from_csr : spry_mat_from_coo)(
        a->t->ctx, spry_mat_type(A), SPRY_CSR, spry_mat_rows(A), spry_mat_cols(A), a->count,
        SPRY_I32, 0, given[ROW_PART], given[COLUMNS], given[VALUES], &a->made);
  spry_entry_arrays arrays = {a->count,
                              way->from,
                              SPRY_I32,
                              .col_indices = given[COLUMNS],
                              .values = way->is_pattern ? NULL : given[VALUES],
                              .is_pattern = way->is_pattern};
  *(way->is_csr ? &arrays.row_offsets : &arrays.row_indices) = given[ROW_PART];
  return spry_mat_from_arrays(a->t->ctx, spry_mat_type(A), SPRY_CSR, spry_mat_rows(A),
                              spry_mat_cols(A), &arrays, &a->made);
}

static void solve(attempt *a) {
  const int64_t n = spry_mat_rows(a->made);
  spry_vec *b = new_vector(a->t, n), *x = new_vector(a->t, n);
  spry_solver *solver;
  check(spry_vec_load(a->b, 0, n, b));
  check(spry_solver_create(a->made, "", &solver));
  check(spry_solve(solver, b, x, &a->solved));
  check(spry_vec_store(x, 0, n, a->x));
  spry_solver_destroy(solver);
  spry_vec_destroy(b);
  spry_vec_destroy(x);
}

static void time_route(void *data, double *us) {
  attempt *a = data;
  spry_mat_destroy(a->made);
  check(spry_context_wait(a->t->ctx));
  const double start = wall_seconds();
  check(build(a));
  if (a->way->solves) solve(a);
  for (int stage = 0; stage < STAGES; stage++) us[stage] = us_since(a->t, start);
}

/* The error is that of a product with the new matrix, or the solve's residual. */
static void run_route(campaign *s, attempt a, const mark *product) {
  const task *t = a.t;
  outcome o = {*t, .spry.us = median_stages(time_route, &a).us[FIRST_USE]};
  o.spry.pass_us = o.spry.us;
  if (a.way->is_pattern) check(spry_mat_set_values(a.made, a.way->from, a.arrays[VALUES]));
  check(spry_spmv(SPRY_OP_N, 1, a.made, t->X.vector, 0, t->Y.vector));
  o.error = a.way->solves ? a.solved.residual : error_of(t, product);
  add_word(&o, "case", a.way->name);
  add_number(&o, "given", (double)a.count);
  if (a.way->solves) add_number(&o, "iterations", (double)a.solved.iterations);
  report(s, a.made, &o);
  spry_mat_destroy(a.made);
}

static const void *elements_of(spry_vec *x, spry_side side) {
  const void *elements;
  check(spry_vec_view(x, side, &elements));
  check(spry_vec_release(x));
  return elements;
}

static void run(campaign *s, const arguments *args, task t) {
  (void)args;
  const int64_t rows = spry_mat_rows(t.A);
  const bool has_system = s->rhs.vector && rows == spry_mat_cols(t.A);
  spry_pattern csr;
  const void *values;
  spry_vec *triplets[ARRAYS], *solution;
  add_vectors(&t);
  const mark product = {.result = new_vector(&t, rows)};
  check(spry_spmv(SPRY_OP_N, 1, t.A, t.X.vector, 0, product.result));
  check(spry_mat_pattern(t.A, SPRY_ON_HOST, &csr));
  check(spry_mat_view(t.A, SPRY_ON_HOST, &values));
  draw_triplets(&t, &csr, values, triplets);
  void *x = blank_vector(&t, spry_mat_type(t.A), rows, &solution);
  for (const route *way = routes; way->name; way++) {
    if (way->solves && !has_system) continue;
    attempt a = {&t, way, spry_mat_nnz(t.A), {csr.offsets, csr.columns, values}, .x = x};
    if (way->solves) a.b = elements_of(s->rhs.vector, SPRY_ON_HOST);
    if (!way->is_csr) a.count = spry_vec_size(triplets[VALUES]);
    for (int j = 0; j < ARRAYS && !way->is_csr; j++)
      a.arrays[j] = elements_of(triplets[j], way->from);
    run_route(s, a, &product);
  }
  check(spry_mat_release(t.A));
  for (int j = 0; j < ARRAYS; j++) spry_vec_destroy(triplets[j]);
  spry_vec_destroy(solution);
  spry_vec_destroy(product.result);
  destroy_vectors(&t);
}

const operation assemble_operation = {
    .name = "assemble",
    .suite = {"gen:poisson3d:128"},
    .takes_rhs = true,
    .run = run,
};
