#include "precond/precond.h"

#include "precond_fixture.h"

#include <stdarg.h>

square zero_square(int64_t n) { return (square){n, scratch(n * n, sizeof(number))}; }

square square_of(entries list) {
  const square A = zero_square(list.rows);
  for (int64_t k = 0; k < list.count; k++) *cell(A, list.row[k], list.col[k]) = list.value[k];
  return A;
}

entries entries_in(square A) { return dense_entries(A.n, A.n * A.n, A.cells); }

square principal_part(square A, int64_t count, const int64_t *members) {
  const square part = zero_square(count);
  for (int64_t i = 0; i < count; i++)
    for (int64_t j = 0; j < count; j++) *cell(part, i, j) = *cell(A, members[i], members[j]);
  return part;
}

static void add_row(square A, square X, int64_t to, number multiple, int64_t from) {
  for (int64_t j = 0; multiple != 0 && j < A.n; j++) {
    *cell(A, to, j) += multiple * *cell(A, from, j);
    *cell(X, to, j) += multiple * *cell(X, from, j);
  }
}

/* Gauss-Jordan elimination, which strengthens a weak pivot by adding a later row to its own. */
square inverse_of(square A) {
  const square left = zero_square(A.n), X = zero_square(A.n);
  memcpy(left.cells, A.cells, (size_t)(A.n * A.n) * sizeof(number));
  for (int64_t k = 0; k < A.n; k++) *cell(X, k, k) = 1;
  for (int64_t k = 0; k < A.n; k++) {
    for (int64_t i = k + 1; i < A.n; i++)
      if (cabsl(*cell(left, i, k)) > 2 * cabsl(*cell(left, k, k))) add_row(left, X, k, 1, i);
    for (int64_t i = 0; i < A.n; i++)
      if (i != k) add_row(left, X, i, -*cell(left, i, k) / *cell(left, k, k), k);
  }
  for (int64_t k = 0; k < A.n * A.n; k++) X.cells[k] /= *cell(left, k / A.n, k / A.n);
  return X;
}

square dominant_square(int64_t n, int percent) {
  const square A = zero_square(n);
  for (int64_t i = 0; i < n; i++) *cell(A, i, i) += is_complex() ? 1 + I : 1;
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < n; j++) {
      if (i == j || random_below(100) >= percent) continue;
      *cell(A, i, j) = random_value();
      *cell(A, i, i) += 1.5;
      *cell(A, j, j) += 1.5;
    }
  return A;
}

entries neumann_grid(int64_t side, bool has_multiplier) {
  const int64_t n = side * side, first = has_multiplier;
  entries list = no_entries(first + n, first + n, 7 * n);
  for (int64_t i = 0; i < n; i++) {
    const int64_t neighbours[] = {i - side, i % side ? i - 1 : -1, (i + 1) % side ? i + 1 : -1,
                                  i + side};
    int degree = 0;
    for (const int64_t *j = neighbours; j < neighbours + 4; j++)
      if (*j >= 0 && *j < n) add_entry(&list, first + i, first + *j, -1), degree++;
    add_entry(&list, first + i, first + i, degree);
    if (has_multiplier) add_entry(&list, 0, first + i, 1), add_entry(&list, first + i, 0, 1);
  }
  return list;
}

spry_mat *precond_for(spry_mat *A, const char *options, ...) {
  char text[256];
  va_list values;
  va_start(values, options);
  vsnprintf(text, sizeof text, options, values);
  va_end(values);
  spry_mat *M;
  OK(spry_precond_create(A, text, &M));
  return own_mat(M);
}

static const spry_op ops[] = {SPRY_OP_N, SPRY_OP_T, SPRY_OP_H};

void expect_action(spry_mat *M, square wanted) {
  const entries list = entries_in(wanted);
  for (const spry_op *op = ops; op < ops + 3; op++) {
    const number *r = random_values(wanted.n);
    const number *product = reference_product(entries_after(*op, list), r);
    spry_vec *z = constant(wanted.n, junk());
    OK(spry_spmv(*op, 1, M, vec(wanted.n, r), 0, z));
    EXPECT_NEAR(z, 200 * epsilon() * (double)reference_norm(wanted.n, product), wanted.n, product);
  }
}

square change_values(spry_mat *A) {
  number *factors = scratch(spry_mat_rows(A), sizeof *factors);
  for (int64_t i = 0; i < spry_mat_rows(A); i++) factors[i] = 1 + (number)random_below(8) / 8;
  OK(spry_mat_scale_left(vec(spry_mat_rows(A), factors), A));
  return square_of(entries_of(A));
}

spry_status update_with(spry_mat *A, spry_mat *M, int64_t count, const number *values) {
  void *target;
  OK(spry_mat_overwrite(A, SPRY_ON_HOST, &target));
  poke(SPRY_ON_HOST, count, values, target);
  OK(spry_mat_release(A));
  return spry_precond_update(M);
}

typedef struct {
  spry_op op;
  spry_mat *M;
  spry_vec *r, *z;
} application;

static spry_status issue(void *data) {
  const application *a = data;
  return spry_spmv(a->op, 1, a->M, a->r, 0, a->z);
}

/* A graph capture fails if anything in it waits. */
static void repeat_as_a_graph(application *a) {
  spry_device *device = &ctx->on[spry_main_side(ctx)];
  void *graph;
  if (!device->backend->graphs.capture || uses_cusparse()) return;
  OK(spry_vec_fill(a->z, 0));
  OK(device->backend->graphs.capture(device, issue, a, &graph));
  OK(device->backend->graphs.replay(device, graph));
  OK(device->backend->wait(device));
  device->backend->graphs.drop(device, graph);
}

static void apply_prepared(application *a) {
  spry_precond *inner = spry_precond_of(a->M);
  OK(inner->kind->prepare(inner, a->op));
  const spry_counters before = counters();
  OK(issue(a));
  const spry_counters after = counters();
  CHECK(after.device.allocations == before.device.allocations || uses_cusparse());
  CHECK(after.host.allocations == before.host.allocations);
  CHECK(after.uploads == before.uploads && after.downloads == before.downloads);
  CHECK(after.plans_refreshed == before.plans_refreshed);
  repeat_as_a_graph(a);
}

void expect_steady_state(spry_mat *A, const char *options) {
  const int64_t n = spry_mat_rows(A);
  spry_vec *r = vec(n, random_values(n));
  OK(spry_vec_to_gpu(r));
  for (const spry_op *op = ops; op < ops + 3; op++) {
    application kept = {*op, precond_for(A, "%s", options), r, constant(n, junk())};
    OK(spry_vec_to_gpu(kept.z));
    apply_prepared(&kept);

    const spry_counters before = counters();
    OK(spry_mat_scale(-1, A));
    OK(spry_precond_update(kept.M));
    apply_prepared(&kept);
    const spry_counters after = counters();
    CHECK(after.uploads == before.uploads && after.downloads == before.downloads);
    CHECK(after.plans_built == before.plans_built);

    application fresh = {*op, precond_for(A, "%s", options), r, constant(n, junk())};
    OK(issue(&fresh));
    const number *wanted = contents(fresh.z);
    const double slack = uses_cusparse() ? 200 * epsilon() * (double)reference_norm(n, wanted) : 0;
    EXPECT_NEAR(kept.z, slack, n, wanted);
  }
}
