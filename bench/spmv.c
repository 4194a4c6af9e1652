/* spry bench spmv: the SpMV, its transpose, and the cost of new values. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

static void prepare(void *data) {
  const task *t = data;
  check(spry_mat_prepare(t->op, t->A));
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

/* Infinite if sliced ELL does not fit, or would be mostly padding. */
static double sliced_us(task t, const mark *of_csr) {
  spry_mat *csr = t.A;
  int64_t bytes;
  spry_status status = spry_mat_bytes_in(csr, SPRY_SELL, &bytes);
  if (status == SPRY_OK && bytes > 2 * spry_mat_bytes(csr, SPRY_ON_DEVICE)) return INFINITY;
  if (status == SPRY_OK) status = spry_mat_convert(csr, SPRY_SELL, &t.A);
  if (status == SPRY_ERR_MEMORY || status == SPRY_ERR_LIMIT) return INFINITY;
  check(status);
  check(spry_vec_fill(t.Y.vector, 0));
  const double us = t.rival->time_sliced(&t).us, error = error_of(&t, of_csr);
  spry_mat_destroy(t.A);
  if (agrees(&t, error)) return us;
  fprintf(stderr, "spry: the baseline's sliced ELL is off by %.1e, so it does not count\n", error);
  return INFINITY;
}

/* After Spry's timing, so that its plan does not find this copy's memory waiting in the pool. */
static void time_best_format(outcome *o) {
  const double csr_us = o->baseline.best.us;
  o->best_format_us = fmin(csr_us, sliced_us(o->task, &o->baseline));
  add_word(o, "best_format", spry_format_name(o->best_format_us < csr_us ? SPRY_SELL : SPRY_CSR));
  add_number(o, "best_format_us", o->best_format_us);
  add_number(o, "best_format_ratio", o->best_format_us / o->spry.us);
}

/* Of the least that an SpMV in CSR must move: its three arrays, x and y, once each. */
static void add_triad_share(const task *t, outcome *o) {
  const int64_t nnz = spry_mat_nnz(t->A), rows = t->Y.rows;
  const int64_t bytes = (nnz + t->X.rows + rows) * spry_type_size(spry_mat_type(t->A)) +
                        (nnz + rows + 1) * (int64_t)sizeof(int32_t);
  const double rate = t->rival->triad_rate();
  add_number(o, "triad_gbs", 1e-9 * rate);
  add_number(o, "triad_share", (double)bytes / (1e-6 * o->spry.us) / rate);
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
  check(spry_mat_prepare(SPRY_OP_N, u->A));
}

static void time_new_values(task t, outcome *o) {
  spry_mat *csr = o->task.A;
  update u = {.A = with_pattern_of(t.ctx, csr, spry_mat_format(t.A))};
  /* On zeros, so that only a true refresh gives the right product. */
  const spry_status status = spry_mat_prepare(SPRY_OP_N, u.A);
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
  if (t->rival->time_sliced) time_best_format(o);
  if (t->rival->triad_rate) add_triad_share(t, o);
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
    .suite = {"gen:star7:256", "gen:box27:128", "gen:star7u:256", "gen:box27u:128", "gen:block3:64",
              "gen:ragged:120", "gen:rmat:22", "gen:poisson3d:256"},
    .tiles_too = true,
    .folder_too = true,
    .run = run,
    .time = time_product,
    .time_more = time_more,
};
