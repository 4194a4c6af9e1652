/* The method: warmed up, the median of several timings, and each result checked against the other.
 */
#include "bench.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { PRODUCT_SAMPLES = 11, PRODUCTS_IN_SAMPLE = 10, SOLVE_SAMPLES = 3, CG_ITERATIONS = 200 };

double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

typedef struct {
  const contest *c;
  void *rival; /* the baseline's state, or else: */
  spry_mat *A;
  spry_vec *result;
  spry_solver *solver;
  int64_t iterations;
} runner;

static void run_products(void *data) {
  const runner *r = data;
  for (int i = 0; i < PRODUCTS_IN_SAMPLE; i++)
    if (r->rival)
      r->c->rival->spmv(r->rival);
    else
      check(spry_spmv(SPRY_OP_N, 1, r->A, r->c->given, 0, r->result));
}

/* A whole solve from x = 0, so that Spry's start and its recomputed residuals are in its time. */
static void run_cg(void *data) {
  runner *r = data;
  if (r->rival) {
    r->iterations = r->c->rival->cg(r->rival, CG_ITERATIONS);
    return;
  }
  spry_report report;
  check(spry_vec_fill(r->result, 0));
  check(spry_solve(r->solver, r->c->given, r->result, &report));
  r->iterations = report.iterations;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_us(void (*run)(void *), runner *r, int samples) {
  double seconds[PRODUCT_SAMPLES];
  run(r);
  for (int i = 0; i < samples; i++) seconds[i] = r->c->rival->seconds(r->c->ctx, run, r);
  qsort(seconds, (size_t)samples, sizeof *seconds, ascending);
  return 1e6 * seconds[samples / 2];
}

static double product_us(runner *r) {
  return median_us(run_products, r, PRODUCT_SAMPLES) / PRODUCTS_IN_SAMPLE;
}

static double iteration_us(runner *r) {
  const double us = median_us(run_cg, r, SOLVE_SAMPLES);
  if (r->iterations == 0) fail(EXIT_BAD_INPUT, "cg breaks down at once on this matrix");
  return us / (double)r->iterations;
}

static spry_vec *vector_for(const contest *c, int64_t size) {
  spry_vec *x;
  check(spry_vec_create(c->ctx, spry_mat_type(c->csr), size, &x));
  return x;
}

static spry_vec *random_vector(const contest *c) {
  spry_vec *x = vector_for(c, spry_mat_cols(c->csr));
  unsigned short seed[3] = {1, 2, 3};
  void *values;
  check(spry_vec_overwrite(x, SPRY_ON_HOST, &values));
  for (int64_t i = 0; i < spry_vec_size(x); i++) switch (spry_vec_type(x)) {
#define DRAW(suffix, T, tag) \
  case tag: ((T *)values)[i] = (T)(4 * erand48(seed) - 1); break;
      SPRY_VALUE_TYPES(DRAW)
    default: break;
    }
  check(spry_vec_release(x));
  return x;
}

spry_solver *plain_cg(spry_mat *A, int64_t iterations) {
  char options[96];
  snprintf(options, sizeof options, "method=cg precond=none rtol=0 maxit=%" PRId64, iterations);
  spry_solver *solver;
  check(spry_solver_create(A, options, &solver));
  return solver;
}

/* Times each of the baseline's algorithms, and returns the fastest. */
static int race(const contest *c, spry_mat *A, double *us) {
  int fastest = 0;
  for (int variant = 0; variant < c->rival->variants; variant++) {
    runner r = {c, .rival = c->rival->open(c->ctx, A, c->given, variant)};
    us[variant] = product_us(&r);
    c->rival->close(r.rival);
    if (us[variant] < us[fastest]) fastest = variant;
  }
  return fastest;
}

contest open_contest(const baseline *rival, bench_op op, spry_context *ctx, spry_mat *csr) {
  contest c = {.rival = rival, .op = op, .ctx = ctx, .csr = csr};
  c.given = random_vector(&c);
  c.expected = vector_for(&c, spry_mat_rows(csr));
  double us[MAX_VARIANTS] = {0};
  const int variant = race(&c, csr, us);
  c.common.baseline_us = us[variant];
  if (op == BENCH_SPMV) c.common.repeatable_us = us[rival->variants - 1];
  c.common.baseline_name = rival->variant_names[variant];
  c.common.least_bytes = spry_type_size(spry_mat_type(csr)) *
                         (spry_mat_nnz(csr) + spry_mat_rows(csr) + spry_mat_cols(csr));

  runner r = {&c, .rival = rival->open(ctx, csr, c.given, variant)};
  if (op == BENCH_CG)
    c.common.baseline_us = iteration_us(&r);
  else
    rival->spmv(r.rival);
  void *values;
  check(spry_vec_overwrite(c.expected, SPRY_ON_HOST, &values));
  rival->fetch(r.rival, values);
  check(spry_vec_release(c.expected));
  rival->close(r.rival);
  return c;
}

void close_contest(contest *c) {
  spry_vec_destroy(c->given);
  spry_vec_destroy(c->expected);
}

static spry_counters counters_of(const contest *c) {
  spry_counters counters;
  check(spry_context_counters(c->ctx, &counters));
  return counters;
}

static void measure_plan(const contest *c, spry_mat *A, measurement *m) {
  const int64_t empty = counters_of(c).device.bytes;
  check(spry_mat_to_gpu(A));
  const int64_t uploaded = counters_of(c).device.bytes;
  const double start = wall_seconds();
  check(spry_mat_prepare(A));
  check(spry_context_wait(c->ctx));
  m->plan_us = 1e6 * (wall_seconds() - start);
  m->matrix_bytes = uploaded - empty;
  m->plan_bytes = counters_of(c).device.bytes - uploaded;
}

static double relative_difference(spry_vec *expected, spry_vec *result) {
  double size, difference;
  check(spry_vec_axpby(-1, expected, 1, result));
  check(spry_vec_norm2(expected, &size));
  check(spry_vec_norm2(result, &difference));
  return difference == 0 ? 0 : difference / size;
}

measurement measure(const contest *c, spry_mat *A) {
  measurement m = c->common;
  measure_plan(c, A, &m);
  runner r = {c, .A = A, .result = vector_for(c, spry_mat_rows(A))};
  const int64_t vendor_calls = counters_of(c).cusparse_calls;
  m.us = m.product_us = product_us(&r);
  if (c->op == BENCH_CG) {
    r.solver = plain_cg(A, CG_ITERATIONS);
    m.us = iteration_us(&r);
    spry_solver_destroy(r.solver);
  } else if (counters_of(c).cusparse_calls > vendor_calls && spry_mat_format(A) != SPRY_CSR) {
    double us[MAX_VARIANTS] = {0};
    m.same_layout_us = us[race(c, A, us)];
  }
  m.error = relative_difference(c->expected, r.result);
  spry_vec_destroy(r.result);
  return m;
}
