/* spry bench spmv: the product, its transpose, and the cost of new values. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

static void prepare(void *data) {
  const task *t = data;
  check(spry_mat_prepare_op(t->op, t->A));
}

static void multiply(void *data) {
  const task *t = data;
  check(spry_spmv(t->op, 1, t->A, t->X.vector, 0, t->Y.vector));
}

static timing time_product(const task *t) { return time_spry(t, prepare, multiply); }

/* Where Spry calls cuSPARSE on a sliced format, the fair question is what it adds to that call. */
static void time_same_layout(const task *t, outcome *o) {
  const spry_format format = spry_mat_format(t->A);
  const int64_t vendor_calls = counters_of(t->ctx).cusparse_calls;
  multiply(&(task[]){*t});
  if (counters_of(t->ctx).cusparse_calls == vendor_calls) return;
  if (format != SPRY_ELL && format != SPRY_HYB && format != SPRY_SELL) return;
  const mark m = race(t);
  add_number(o, "same_layout_us", m.best.us);
  spry_vec_destroy(m.result);
}

static void time_transposed(task t, outcome *o) {
  t.op = SPRY_OP_T;
  add_vectors(&t);
  task theirs = t;
  theirs.A = o->task.A;
  const mark m = race(&theirs);
  check(spry_vec_fill(t.Y.vector, NAN));
  const double us = time_product(&t).us;
  add_number(o, "transposed_us", us);
  add_number(o, "transposed_over_plain", us / o->spry.us);
  add_number(o, "transposed_baseline_us", m.best.us);
  add_number(o, "transposed_error", error_of(&t, &m));
  spry_vec_destroy(m.result);
  destroy_vectors(&t);
}

static spry_mat *with_pattern_of(spry_context *ctx, spry_mat *csr, spry_format format) {
  spry_pattern pattern;
  check(spry_mat_pattern(csr, SPRY_ON_HOST, &pattern));
  int32_t *rows = zeroed(pattern.slots, sizeof *rows);
  const int64_t row_count = spry_mat_rows(csr);
  for (int32_t i = 0; i < row_count; i++)
    for (int32_t k = pattern.offsets[i]; k < pattern.offsets[i + 1]; k++) rows[k] = i;
  spry_mat *A;
  check(spry_mat_from_pattern(ctx, spry_mat_type(csr), format, row_count, spry_mat_cols(csr),
                              pattern.slots, SPRY_I32, 0, rows, pattern.columns, SPRY_REPEATS_ADD,
                              &A));
  free(rows);
  return A;
}

typedef struct {
  spry_mat *A;
  const void *values;
} update;

static void renew(void *data) {
  const update *u = data;
  check(spry_mat_set_values(u->A, SPRY_ON_DEVICE, u->values));
  check(spry_mat_prepare(u->A));
}

static void time_new_values(task t, outcome *o) {
  spry_mat *csr = o->task.A;
  update u = {.A = with_pattern_of(t.ctx, csr, spry_mat_format(t.A))};
  /* On zeros, so that only a true refresh gives the right product. */
  const spry_status status = spry_mat_prepare(u.A);
  if (status == SPRY_ERR_MEMORY) { /* the row is worth having without these fields */
    spry_mat_destroy(u.A);
    return;
  }
  check(status);
  check(spry_mat_view(csr, SPRY_ON_DEVICE, &u.values));
  const double us = median_us(&t, renew, &u);
  check(spry_mat_release(csr));
  t.A = u.A;
  multiply(&t);
  add_number(o, "new_values_us", us);
  add_number(o, "new_values_products", us / o->baseline.best.us);
  add_number(o, "new_values_error", error_of(&t, &o->baseline));
  spry_mat_destroy(u.A);
}

static void time_more(const task *t, outcome *o) {
  time_same_layout(t, o);
  time_transposed(*t, o);
  time_new_values(*t, o);
}

static void run(campaign *s, const arguments *args, task t) {
  (void)args;
  add_vectors(&t);
  outcome o = {t, .baseline = race(&t)};
  if (o.baseline.repeatable_us > 0) add_number(&o, "repeatable_us", o.baseline.repeatable_us);
  compete(s, t.A, &o);
  spry_vec_destroy(o.baseline.result);
  destroy_vectors(&t);
}

const operation spmv_operation = {
    .name = "spmv",
    .suite = {"gen:star7:256", "gen:box27:128", "gen:block3:64", "gen:ragged:120", "gen:rmat:22",
              "gen:poisson3d:256"},
    .tiles_too = true,
    .run = run,
    .time = time_product,
    .time_more = time_more,
};
