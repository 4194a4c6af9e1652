/* The baseline where there is no GPU: Spry's own host backend, in CSR, on one thread. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  spry_mat *A;
  spry_vec *given, *result;
} state;

static size_t bytes_of(const spry_vec *x) {
  return (size_t)(spry_vec_size(x) * spry_type_size(spry_vec_type(x)));
}

static void copy_out(spry_vec *x, void *target) {
  const void *values;
  check(spry_vec_view(x, SPRY_ON_HOST, &values));
  memcpy(target, values, bytes_of(x));
  check(spry_vec_release(x));
}

static void *open_state(spry_context *theirs, spry_mat *A, spry_vec *given, int variant) {
  (void)theirs, (void)variant;
  state *s = malloc(sizeof *s);
  if (!s) fail(EXIT_FAULT, "out of host memory");
  const spry_type type = spry_mat_type(A);
  spry_context *ctx;
  spry_pattern pattern;
  const void *values;
  check(spry_context_create("backend=host threads=1", &ctx));
  check(spry_mat_pattern(A, SPRY_ON_HOST, &pattern));
  check(spry_mat_view(A, SPRY_ON_HOST, &values));
  check(spry_mat_from_csr(ctx, type, SPRY_CSR, spry_mat_rows(A), spry_mat_cols(A), spry_mat_nnz(A),
                          SPRY_I32, 0, pattern.offsets, pattern.columns, values, &s->A));
  check(spry_mat_release(A));

  void *target;
  check(spry_vec_create(ctx, type, spry_mat_cols(A), &s->given));
  check(spry_vec_create(ctx, type, spry_mat_rows(A), &s->result));
  check(spry_vec_overwrite(s->given, SPRY_ON_HOST, &target));
  copy_out(given, target);
  check(spry_vec_release(s->given));
  spry_context_destroy(ctx);
  return s;
}

static void spmv(void *data) {
  const state *s = data;
  check(spry_spmv(SPRY_OP_N, 1, s->A, s->given, 0, s->result));
}

static int64_t cg(void *data, int64_t limit) {
  const state *s = data;
  spry_solver *solver = plain_cg(s->A, limit);
  spry_report report;
  check(spry_vec_fill(s->result, 0));
  check(spry_solve(solver, s->given, s->result, &report));
  spry_solver_destroy(solver);
  return report.iterations;
}

static void fetch(void *data, void *result) { copy_out(((state *)data)->result, result); }

static void close_state(void *data) {
  state *s = data;
  spry_vec_destroy(s->result);
  spry_vec_destroy(s->given);
  spry_mat_destroy(s->A);
  free(s);
}

static double seconds(spry_context *ctx, void (*run)(void *), void *data) {
  (void)ctx;
  const double start = wall_seconds();
  run(data);
  return wall_seconds() - start;
}

static double copy_rate(spry_context *ctx) {
  enum { ELEMENTS = 1 << 24 };
  spry_vec *x, *y;
  check(spry_vec_create(ctx, SPRY_F64, ELEMENTS, &x));
  check(spry_vec_create(ctx, SPRY_F64, ELEMENTS, &y));
  check(spry_vec_fill(x, 1));
  check(spry_vec_copy(x, y));
  const double start = wall_seconds();
  check(spry_vec_copy(x, y));
  const double rate = 2 * (double)bytes_of(x) / (wall_seconds() - start);
  spry_vec_destroy(x);
  spry_vec_destroy(y);
  return rate;
}

const baseline one_thread_baseline = {
    1, {"Spry on one thread"}, open_state, spmv, cg, fetch, close_state, seconds, copy_rate};
