/* The baseline where there is no GPU: Spry's own host backend, in CSR, on one thread. */
#include "bench.h"

static spry_mat *copy_to(spry_context *ctx, spry_mat *A) {
  spry_pattern pattern;
  const void *values;
  spry_mat *copy;
  check(spry_mat_pattern(A, SPRY_ON_HOST, &pattern));
  check(spry_mat_view(A, SPRY_ON_HOST, &values));
  check(spry_mat_from_csr(ctx, spry_mat_type(A), SPRY_CSR, spry_mat_rows(A), spry_mat_cols(A),
                          spry_mat_nnz(A), SPRY_I32, 0, pattern.offsets, pattern.columns, values,
                          &copy));
  check(spry_mat_release(A));
  return copy;
}

static spry_vec *lend_to(spry_context *ctx, spry_vec *x) {
  void *values;
  spry_vec *loan;
  check(spry_vec_edit(x, SPRY_ON_HOST, &values));
  check(spry_vec_wrap(ctx, spry_vec_type(x), spry_vec_size(x), SPRY_ON_HOST, values, &loan));
  return loan;
}

static timing time_task(const task *t, int variant) {
  (void)variant;
  task alone = *t;
  check(spry_context_create("backend=host threads=1", &alone.ctx));
  alone.A = copy_to(alone.ctx, t->A);
  alone.X.vector = lend_to(alone.ctx, t->X.vector);
  alone.Y.vector = lend_to(alone.ctx, t->Y.vector);
  const timing spent = t->kind->time(&alone);
  destroy_vectors(&alone);
  spry_mat_destroy(alone.A);
  spry_context_destroy(alone.ctx);
  check(spry_vec_release(t->X.vector));
  check(spry_vec_release(t->Y.vector));
  check(spry_vec_to_gpu(t->X.vector));
  return spent;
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
  const double rate = 2 * (double)(ELEMENTS * sizeof(double)) / (wall_seconds() - start);
  spry_vec_destroy(x);
  spry_vec_destroy(y);
  return rate;
}

static const algorithm algorithms[] = {{"Spry on one thread", .time = time_task}, {0}};

const baseline one_thread_baseline = {algorithms, seconds, copy_rate, .triad_rate = triad_rate};
