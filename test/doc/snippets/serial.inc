/* The manual's fragments of C. Each function gives one its operands, and checks what the page says
 * of it. They run under backend=checked, whose device memory the host can read. */
#include <assert.h>
#include <math.h>
#include <spry.h>
#include <stdio.h>

enum { n = 16 };

/* Made afresh for each fragment. A is the stencil on 4 x 4 points, x is ones and b is A x. */
static spry_context *ctx;
static spry_mat *A;
static spry_vec *x, *y, *b;
static spry_solver *solver;
static spry_report report;

static spry_vec *filled(int64_t size, double value) {
  spry_vec *v;
  spry_vec_create(ctx, SPRY_F64, size, &v);
  spry_vec_fill(v, value);
  return v;
}

static double first_of(spry_vec *v) {
  double value;
  spry_vec_store(v, 0, 1, &value);
  return value;
}

static void set_up(const char *matrix) {
  spry_context_create("", &ctx);
  spry_mat_read(ctx, matrix, SPRY_F64, SPRY_CSR, &A);
  x = filled(spry_mat_rows(A), 1), y = filled(spry_mat_rows(A), 0), b = filled(spry_mat_rows(A), 0);
  spry_spmv(SPRY_OP_N, 1, A, x, 0, b);
}

static void tear_down(void) {
  spry_solver_destroy(solver);
  spry_vec_destroy(b), spry_vec_destroy(y), spry_vec_destroy(x);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
  solver = NULL, b = y = x = NULL, A = NULL, ctx = NULL;
}

static void readme(void) {
  const double *values;
  tear_down();
#include "fragments/README-from-c.c"
  assert(report.converged && fabs(values[0] - 1) < 1e-8);
  spry_vec_release(x);
}

static void state_access(void) {
  double *values;
  const double *result;
  spry_counters before, after;
  spry_context_counters(ctx, &before);
#include "fragments/state-access.c"
  spry_context_counters(ctx, &after);
  assert(after.uploads == before.uploads + 1 && after.downloads == before.downloads + 1);
  assert(spry_vec_state(x) == SPRY_SYNC && spry_vec_state(y) == SPRY_SYNC && first_of(y) == 4);
}

static void formats_arrays(void) {
  spry_pattern pattern;
  double *values, sum;
#include "fragments/formats-the-arrays.c"
  spry_spmv(SPRY_OP_N, 1, A, x, 0, y);
  spry_vec_axpby(-1, b, 1, y);
  spry_vec_norm2(y, &sum);
  assert(sum == sqrt(n));
}

static void assembly_inserting(void) {
#include "fragments/assembly-inserting.c"
  assert(spry_mat_nnz(A) == 3 * n - 2);
  spry_mat_destroy(A);
}

static void compute_values(void *stream, double *values) { (void)stream, ++*values; }

static void assembly_time_stepping(void) {
  const int32_t count = 2, steps = 3, rows[] = {0, 0}, cols[] = {1, 1};
  double device_values[] = {0, 10};
  void *stream = NULL;
  spry_mat_destroy(A);
#include "fragments/assembly-time-stepping.c"
  assert(first_of(y) == 13);
}

static void operations_products(void) {
  enum { m = n };
  double host_x[n] = {1}, host_y[10 * m];
  spry_vec *columns = filled(8 * n, 1);
#include "fragments/operations-products.c"
  assert(first_of(y) == 2 && host_y[7] == 2 && host_y[10] == 1);
  spry_vec_destroy(columns);
}

static void operations_triangular_solves(void) {
  spry_mat *LU;
  const double factors[] = {2, 1, 3, 4}, product_with_ones[] = {3, 13};
  spry_mat_from_dense(ctx, SPRY_F64, SPRY_CSR, 2, 2, SPRY_ROW_MAJOR, 0, factors, &LU);
  spry_vec_resize(b, 2), spry_vec_resize(x, 2);
  spry_vec_load(product_with_ones, 0, 2, b);
  spry_vec_fill(x, 0);
#include "fragments/operations-triangular-solves.c"
  assert(first_of(x) == 1);
  spry_mat_destroy(LU);
}

static void solvers_and_their_curves(void) {
  spry_vec_fill(x, 0);
#include "fragments/solvers.c"
  assert(report.converged && fabs(first_of(x) - 1) < 1e-8);
#include "fragments/files-convergence-curves.c"
  assert(count == report.iterations + 1 && remove("pressure.svg") == 0);
}

static void amg(void) {
  enum { nodes = 64 };
  double xyz[3 * nodes];
  for (int i = 0; i < 3 * nodes; i++) xyz[i] = (i / 3 >> 2 * (i % 3)) % 4;
  tear_down();
  set_up("K.mtx");
#include "fragments/amg.c"
  assert(spry_precond_level_count(spry_solver_precond(solver)) == 2);
}

static void embedding_your_arrays(void) {
  double array[n] = {5, 5};
  spry_vec_destroy(x);
#include "fragments/embedding-your-arrays.c"
  assert(array[1] == 10 && spry_vec_state(x) == SPRY_HOST && first_of(x) == 1);
}

static void take_more_steps(spry_vec *u) { spry_vec_scale(2, u); }
static void write_file(const double *snapshot) { assert(snapshot[n - 1] == 1); }

static void embedding_transfers(void) {
  spry_vec *u = x;
  void *snapshot;
  spry_ticket ticket;
#include "fragments/embedding-ranges-and-asynchronous-transfers.c"
  assert(first_of(u) == 2);
  spry_pinned_free(snapshot);
}

static void cusparse(void) {
  const int32_t n = 2, nnz = 3, d_offsets[] = {0, 2, 3}, d_columns[] = {0, 1, 1};
  double d_values[] = {1, 2, 3}, d_x[] = {1, 10}, d_y[2];
  void *stream = NULL;
#include "fragments/cusparse.c"
  assert(d_y[0] == 21 && d_y[1] == 30);
  spry_vec_destroy(y), spry_vec_destroy(x);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
}

int main(void) {
  void (*const fragments[])(void) = {readme,
                                     state_access,
                                     formats_arrays,
                                     assembly_inserting,
                                     assembly_time_stepping,
                                     operations_products,
                                     operations_triangular_solves,
                                     solvers_and_their_curves,
                                     amg,
                                     embedding_your_arrays,
                                     embedding_transfers,
                                     cusparse};
  for (size_t i = 0; i < sizeof fragments / sizeof *fragments; i++) {
    set_up("gen:poisson2d:4");
    fragments[i]();
    tear_down();
  }
  /* Fragments leave out their checks, so this stands for them all. */
  fputs(spry_last_error(), stderr);
  return *spry_last_error() != '\0';
}
