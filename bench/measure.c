/* The method: warmed up, the median of several timings, and each result checked against the other.
 */
#include "bench.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_SAMPLES = 11 };

typedef struct {
  void (*run)(void *);
  void *data;
  int calls;
} batch;

static void run_batch(void *data) {
  const batch *b = data;
  for (int i = 0; i < b->calls; i++) b->run(b->data);
}

/* Short calls run in batches, which hide the cost of starting the clock. Long ones vary little. */
double median_us(const task *t, void (*run)(void *), void *data) {
  run(data);
  const double once = t->rival->seconds(t->ctx, run, data);
  batch b = {run, data, once < 1e-3 ? 10 : 1};
  const int samples = once < 5e-3 ? MOST_SAMPLES : once < 0.2 ? 3 : 1;
  double seconds[MOST_SAMPLES] = {once};
  for (int i = b.calls == 1; i < samples; i++)
    seconds[i] = t->rival->seconds(t->ctx, run_batch, &b) / b.calls;
  return 1e6 * median_of(seconds, samples);
}

/* The first round warms up, unless it alone takes all the time that there is. */
stages median_stages(void (*set_up)(void *, double *us), void *data) {
  enum { MOST_ROUNDS = 4 };
  const double deadline = wall_seconds() + 0.3;
  stages rounds[MOST_ROUNDS], median;
  int count = 0;
  do set_up(data, rounds[count++].us);
  while (count < MOST_ROUNDS && wall_seconds() < deadline);
  const int first = count > 1, samples = count - first;
  for (int stage = 0; stage < STAGES; stage++) {
    double us[MOST_ROUNDS];
    for (int i = 0; i < samples; i++) us[i] = rounds[first + i].us[stage];
    median.us[stage] = median_of(us, samples);
  }
  return median;
}

timing time_spry(const task *t, void (*prepare)(void *), void (*run)(void *)) {
  task data = *t;
  check(spry_mat_to_gpu(t->A));
  check(spry_context_wait(t->ctx));
  const int64_t bytes = counters_of(t->ctx).device.bytes;
  const double start = wall_seconds();
  prepare(&data);
  check(spry_context_wait(t->ctx));
  timing spent = {.plan_us = 1e6 * (wall_seconds() - start)};
  spent.us = spent.pass_us = median_us(t, run, &data);
  spent.plan_bytes = counters_of(t->ctx).device.bytes - bytes;
  return spent;
}

mark race(const task *t) {
  mark m = {.best.us = INFINITY, .result = new_vector(t, spry_vec_size(t->Y.vector))};
  for (const algorithm *a = t->rival->algorithms; a->name; a++) {
    if (a->kind && a->kind != t->kind) continue;
    check(spry_vec_fill(t->Y.vector, 0)); /* cuSPARSE does not promise to ignore NaN there */
    const timing spent = a->time(t, a->variant);
    if (a->repeatable) m.repeatable_us = spent.us;
    if (spent.us >= m.best.us) continue;
    m.name = a->name;
    m.variant = a->variant;
    m.best = spent;
    check(spry_vec_copy(t->Y.vector, m.result));
  }
  if (!m.name) fail(EXIT_FAULT, "the baseline has no algorithm for this %s", t->kind->name);
  return m;
}

double error_of(const task *t, const mark *m) {
  double size, difference;
  check(spry_vec_axpby(-1, m->result, 1, t->Y.vector));
  check(spry_vec_norm2(m->result, &size));
  check(spry_vec_norm2(t->Y.vector, &difference));
  return difference == 0 ? 0 : difference / size;
}

/* Two right results keep at least half their digits in common, unless the matrix amplifies
 * rounding. */
bool agrees(const task *t, double error) {
  const spry_type type = spry_mat_type(t->A);
  return error <= sqrt(type == SPRY_F32 || type == SPRY_C32 ? FLT_EPSILON : DBL_EPSILON);
}

spry_vec *new_vector(const task *t, int64_t size) {
  spry_vec *x;
  check(spry_vec_create(t->ctx, spry_mat_type(t->A), size, &x));
  check(spry_vec_fill(x, 0)); /* which makes it the device's alone */
  return x;
}

static spry_vec *drawn_vector(const task *t, int64_t size) {
  spry_vec *x = new_vector(t, size);
  unsigned short seed[3] = {1, 2, 3};
  void *values;
  check(spry_vec_overwrite(x, SPRY_ON_HOST, &values));
  for (int64_t i = 0; i < size; i++) switch (spry_vec_type(x)) {
#define DRAW(suffix, T, tag) \
  case tag: ((T *)values)[i] = (T)(4 * erand48(seed) - 1); break;
      SPRY_VALUE_TYPES(DRAW)
    default: break;
    }
  check(spry_vec_release(x));
  return x;
}

/* Gigabytes would take seconds to draw, so the device repeats a stretch. Its length is prime, so
 * that no wrong stride meets the right value. */
spry_vec *random_vector(const task *t, int64_t size) {
  enum { PERIOD = 1000003 };
  spry_vec *x = new_vector(t, size), *stretch = drawn_vector(t, size < PERIOD ? size : PERIOD);
  for (int64_t offset = 0; offset < size; offset += PERIOD) {
    const int64_t count = size - offset < PERIOD ? size - offset : PERIOD;
    spry_vec *from, *to;
    check(spry_vec_slice(stretch, 0, count, &from));
    check(spry_vec_slice(x, offset, count, &to));
    check(spry_vec_copy(from, to));
    spry_vec_destroy(from);
    spry_vec_destroy(to);
  }
  spry_vec_destroy(stretch);
  return x;
}

void add_vectors(task *t) {
  const int64_t rows = spry_mat_rows(t->A), cols = spry_mat_cols(t->A);
  const int64_t in = t->op == SPRY_OP_N ? cols : rows, out = t->op == SPRY_OP_N ? rows : cols;
  t->X = (spry_block){.vector = random_vector(t, in), .rows = in, .cols = 1};
  t->Y = (spry_block){.vector = new_vector(t, out), .rows = out, .cols = 1};
}

void destroy_vectors(const task *t) {
  spry_vec_destroy(t->X.vector);
  spry_vec_destroy(t->Y.vector);
}
