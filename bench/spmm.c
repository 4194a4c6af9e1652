/* spry bench spmm: SpMM with blocks of several widths, in both orders. */
#include "bench.h"

#include <stdlib.h>
#include <strings.h>

enum { MAX_WIDTH = 1 << 16 };

static const char *const order_names[] = {[SPRY_COLUMN_MAJOR] = "column", [SPRY_ROW_MAJOR] = "row"};

static void prepare(void *data) { check(spry_mat_prepare(SPRY_OP_N, ((task *)data)->A)); }

static void multiply(void *data) {
  const task *t = data;
  check(spry_spmm(SPRY_OP_N, 1, t->A, &t->X, 0, &t->Y));
}

static timing time_product(const task *t) { return time_spry(t, prepare, multiply); }

int parse_widths(const char *list, int64_t *widths) {
  int count = 0;
  char *end;
  for (const char *next = list;; next = end + 1) {
    const long width = strtol(next, &end, 10);
    if (width < 1 || width > MAX_WIDTH || count == MAX_WIDTHS || (*end && *end != ','))
      fail(EXIT_BAD_INPUT, "bad value '%s' for --columns, which takes a list such as 2,8,64", list);
    widths[count++] = width;
    if (!*end) return count;
  }
}

static spry_order parse_order(const char *name) {
  for (spry_order order = SPRY_COLUMN_MAJOR; order <= SPRY_ROW_MAJOR; order++)
    if (strcasecmp(name, order_names[order]) == 0) return order;
  fail(EXIT_BAD_INPUT, "bad value '%s' for --order, which takes column or row", name);
}

static spry_block start_of(spry_vec *whole, int64_t rows, int64_t cols, spry_order order) {
  spry_block block = {.rows = rows, .cols = cols, .order = order};
  check(spry_vec_slice(whole, 0, rows * cols, &block.vector));
  return block;
}

static void run_case(campaign *s, const task *t) {
  outcome o = {*t, .baseline = race(t)};
  add_number(&o, "columns", (double)t->X.cols);
  add_word(&o, "order", order_names[t->X.order]);
  compete(s, t->A, &o);
  spry_vec_destroy(o.baseline.result);
}

static void run(campaign *s, const arguments *args, task t) {
  int64_t widths[MAX_WIDTHS], widest = 0;
  const int count = parse_widths(args->columns ? args->columns : "8,2,3,4,16,32,64", widths);
  const spry_order first = args->order ? parse_order(args->order) : SPRY_COLUMN_MAJOR;
  const spry_order last = args->order ? first : SPRY_ROW_MAJOR;
  for (int k = 0; k < count; k++)
    if (widths[k] > widest) widest = widths[k];

  const int64_t rows = spry_mat_rows(t.A), cols = spry_mat_cols(t.A);
  spry_vec *x = random_vector(&t, cols * widest), *y = new_vector(&t, rows * widest);
  for (int k = 0; k < count; k++)
    for (spry_order order = first; order <= last; order++) {
      t.X = start_of(x, cols, widths[k], order);
      t.Y = start_of(y, rows, widths[k], order);
      run_case(s, &t);
      destroy_vectors(&t);
    }
  spry_vec_destroy(x);
  spry_vec_destroy(y);
}

const operation spmm_operation = {
    .name = "spmm",
    .suite = {"gen:star7:256", "gen:box27:128", "gen:block3:64", "gen:ragged:120"},
    .run = run,
    .time = time_product,
};
