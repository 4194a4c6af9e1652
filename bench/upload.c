/* spry bench upload: a matrix's way from ordinary host memory to the GPU, and its values' way back.
 * The baseline copies as many bytes from and to pinned memory. */
#include "bench.h"

enum { ROUNDS = 3 };

static double time_move(const task *t, spry_status (*move)(spry_mat *)) {
  check(spry_context_wait(t->ctx));
  const double start = wall_seconds();
  check(move(t->A));
  check(spry_context_wait(t->ctx));
  return 1e6 * (wall_seconds() - start);
}

static void multiply_into(const task *t, spry_vec *y) {
  check(spry_spmv(SPRY_OP_N, 1, t->A, t->X.vector, 0, y));
}

/* The first upload also waits for the memory pool to grow, so it is reported apart. The host's SpMV
 * before the round trips checks the device's after them. */
static void run(campaign *s, const arguments *args, task t) {
  (void)args;
  const double first_us = time_move(&t, spry_mat_to_gpu);
  add_vectors(&t);
  outcome o = {t, .baseline = {"a pinned copy", .result = new_vector(&t, t.Y.rows)}};
  double up[ROUNDS], down[ROUNDS];
  for (int i = 0; i < ROUNDS; i++) {
    check(spry_mat_place(t.A, SPRY_HOST_ONLY)); /* so that the pattern must move again too */
    if (i == 0) multiply_into(&t, o.baseline.result);
    check(spry_mat_place(t.A, SPRY_ANYWHERE));
    up[i] = time_move(&t, spry_mat_to_gpu);
    check(spry_mat_set_dev(t.A));
    down[i] = time_move(&t, spry_mat_from_gpu);
  }
  multiply_into(&t, t.Y.vector);
  o.error = error_of(&t, &o.baseline);

  const int64_t bytes = spry_mat_bytes(t.A, SPRY_ON_DEVICE);
  const int64_t value_bytes = spry_mat_nnz(t.A) * spry_type_size(spry_mat_type(t.A));
  o.spry.us = o.spry.pass_us = median_of(up, ROUNDS);
  o.baseline.best.us = t.rival->pinned_us(&t, SPRY_ON_DEVICE, bytes);
  add_number(&o, "pinned_gbs", 1e-3 * (double)bytes / o.baseline.best.us);
  add_number(&o, "first_share", o.baseline.best.us / first_us);
  add_number(&o, "download_share",
             t.rival->pinned_us(&t, SPRY_ON_HOST, value_bytes) / median_of(down, ROUNDS));
  report(s, t.A, &o);
  spry_vec_destroy(o.baseline.result);
  destroy_vectors(&t);
}

const operation upload_operation = {
    .name = "upload",
    .suite = {"gen:box27:128"},
    .uploads = true,
    .run = run,
};
