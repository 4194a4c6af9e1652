/* spry-mpi bench: what the ranks cost. Each figure is the greatest over the ranks, and each time
 * the median of several by the wall clock. */
#include "cli/mpi/ranks.h"
#include "figures.h"

#include <math.h>

enum { MOST_SAMPLES = 11, LEAST_SAMPLES = 3, MOST_CALLS = 1000, ITERATIONS = 96 };
static const double sample_seconds = 5e-3, figure_seconds = 0.15;

static const char *const suite[] = {"gen:star7:64", "gen:star7:160"};

typedef struct {
  spry_context *ctx;
  spry_mat *A;
  spry_vec *x, *y; /* y is for what is timed: the SpMV, the ghosts or the solution */
  spry_solver *solver;
  spry_report report;
  spry_entry_arrays entries;
} trial;

typedef spry_status step(trial *t);

static spry_status multiply(trial *t) { return spry_spmv(SPRY_OP_N, 1, t->A, t->x, 0, t->y); }

static spry_status multiply_transposed(trial *t) {
  return spry_spmv(SPRY_OP_T, 1, t->A, t->x, 0, t->y);
}

static spry_status assemble(trial *t) {
  spry_partition *rows = spry_mat_partition(SPRY_OP_N, t->A);
  const int64_t n = spry_mat_rows(t->A);
  const spry_type type = spry_mat_type(t->A);
  spry_mat *made = NULL;
  const spry_status status =
      rows ? spry_mat_from_arrays_on(rows, NULL, type, SPRY_CSR, &t->entries, &made)
           : spry_mat_from_arrays(t->ctx, type, SPRY_CSR, n, n, &t->entries, &made);
  spry_mat_destroy(made);
  return status;
}

static spry_status exchange(trial *t) {
  return spry_halo_exchange(SPRY_OP_N, spry_mat_halo(t->A), t->x, t->y);
}

static spry_status solve(trial *t) {
  const spry_status filled = spry_vec_fill(t->y, 0);
  const spry_status status = spry_context_agree(t->ctx, filled);
  return status == SPRY_OK ? spry_solve(t->solver, t->x, t->y, &t->report) : status;
}

static double seconds_for(step *run, trial *t, int calls) {
  check(spry_context_wait(t->ctx));
  check_other_ranks();
  const double start = wall_seconds();
  for (int i = 0; i < calls; i++) check(run(t));
  check(spry_context_wait(t->ctx));
  return most_of(wall_seconds() - start) / calls;
}

static int within(double wanted, int least, int most) {
  return (int)fmin(fmax(wanted, least), most);
}

/* Short calls run in batches, which hide the ranks' uneven start. */
static double median_us(step *run, trial *t) {
  seconds_for(run, t, 1); /* builds the plans */
  const double once = seconds_for(run, t, 1);
  const int calls = within(sample_seconds / once, 1, MOST_CALLS);
  const int samples = within(figure_seconds / (once * calls), LEAST_SAMPLES, MOST_SAMPLES);
  double seconds[MOST_SAMPLES];
  for (int i = 0; i < samples; i++) seconds[i] = seconds_for(run, t, calls);
  return 1e6 * median_of(seconds, samples);
}

static spry_vec *ones(spry_context *ctx, const spry_mat *A, int64_t size) {
  spry_vec *x;
  check(spry_vec_create(ctx, spry_mat_type(A), size, &x));
  check(spry_vec_fill(x, 1));
  return x;
}

static trial begin_trial(spry_context *ctx, spry_mat *A, int64_t results) {
  return (trial){ctx, A, ones(ctx, A, spry_mat_cols(A)), .y = ones(ctx, A, results)};
}

static void end_trial(const trial *t) {
  spry_solver_destroy(t->solver);
  spry_vec_destroy(t->x);
  spry_vec_destroy(t->y);
}

static int64_t moved_so_far(const spry_context *ctx) {
  const spry_counters counters = counters_of(ctx);
  return counters.upload_bytes + counters.download_bytes;
}

/* `moved_bytes` is NULL, or gets the bytes between host and device in one call. */
static double time_step(step *run, trial t, double *moved_bytes) {
  const double us = median_us(run, &t);
  const int64_t before = moved_so_far(t.ctx);
  if (moved_bytes) {
    seconds_for(run, &t, 1);
    *moved_bytes = most_of((double)(moved_so_far(t.ctx) - before));
  }
  end_trial(&t);
  return us;
}

static double time_product(spry_context *ctx, spry_mat *A, double *moved_bytes) {
  return time_step(multiply, begin_trial(ctx, A, spry_mat_rows(A)), moved_bytes);
}

/* A whole solve over its iterations, with no preconditioner. NaN if it breaks down at once. */
static double time_iteration(spry_context *ctx, spry_mat *A, const char *method) {
  char options[128];
  snprintf(options, sizeof options, "method=%s precond=none rtol=0 atol=0 maxit=%d consolidate=0",
           method, ITERATIONS);
  trial t = begin_trial(ctx, A, spry_mat_rows(A));
  COLLECTIVELY(spry_solver_create(A, options, &t.solver));
  const double us = median_us(solve, &t);
  end_trial(&t);
  return t.report.iterations > 0 ? us / (double)t.report.iterations : NAN;
}

/* From each rank's own triplets, on the host and with global indices. */
static double time_assembly(spry_context *ctx, spry_mat *A) {
  int64_t count = spry_mat_nnz(A);
  int64_t *rows = zeroed(count, sizeof *rows), *columns = zeroed(count, sizeof *columns);
  void *values = zeroed(count, (size_t)spry_type_size(spry_mat_type(A)));
  check(
      spry_mat_entries(A, 0, spry_mat_rows(A), count, SPRY_I64, 0, rows, columns, values, &count));
  trial t = {ctx, A,
             .entries = {count, SPRY_ON_HOST, SPRY_I64, .row_indices = rows, .col_indices = columns,
                         .values = values}};
  const double us = median_us(assemble, &t);
  free(rows), free(columns), free(values);
  return us;
}

typedef struct {
  double spmv, transposed, own_block, halo, cg, cg1, assembly; /* in microseconds */
  double serial_spmv, serial_cg, serial_assembly;
  double halo_bytes, moved_bytes;
} outcome;

static void time_ranks(const problem *p, outcome *o) {
  const spry_halo_info halo = halo_of(p->A);
  o->halo_bytes =
      most_of((double)((halo.ghosts + halo.served) * spry_type_size(spry_mat_type(p->A))));
  spry_mat *block;
  COLLECTIVELY(spry_mat_own_block(p->A, &block));
  o->own_block = time_product(p->ctx, block, NULL);
  spry_mat_destroy(block);
  o->spmv = time_product(p->ctx, p->A, &o->moved_bytes);
  o->transposed =
      time_step(multiply_transposed, begin_trial(p->ctx, p->A, spry_mat_rows(p->A)), NULL);
  o->assembly = time_assembly(p->ctx, p->A);
  o->halo = time_step(exchange, begin_trial(p->ctx, p->A, halo.ghosts), NULL);
  o->cg = time_iteration(p->ctx, p->A, "cg");
  o->cg1 = time_iteration(p->ctx, p->A, "cg1");
}

static void time_without_mpi(const arguments *args, const char *source, outcome *o) {
  spry_context *ctx;
  check(spry_context_create(args->options, &ctx));
  spry_mat *A = read_matrix(ctx, source, args->type, SPRY_DEFAULT_FORMAT);
  o->serial_spmv = time_product(ctx, A, NULL);
  o->serial_cg = time_iteration(ctx, A, "cg");
  o->serial_assembly = time_assembly(ctx, A);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
}

static void print_outcome(const arguments *args, const char *source, const problem *p,
                          const outcome *o) {
  record r = begin_record(args);
  put_matrix(&r, source, p->A);
  put_backend(&r, p->ctx);
  put_ranks(&r, p);
  put_integer(&r, "halo_bytes", (int64_t)o->halo_bytes);
  put_integer(&r, "moved_bytes", (int64_t)o->moved_bytes);
  put_number(&r, "spmv_us", o->spmv);
  put_number(&r, "transposed_us", o->transposed);
  put_number(&r, "own_block_us", o->own_block);
  put_number(&r, "halo_us", o->halo);
  put_number(&r, "cg_us", o->cg);
  put_number(&r, "cg1_us", o->cg1);
  put_number(&r, "assembly_us", o->assembly);
  if (o->serial_spmv > 0) {
    put_number(&r, "serial_spmv_us", o->serial_spmv);
    put_number(&r, "serial_cg_us", o->serial_cg);
    put_number(&r, "serial_assembly_us", o->serial_assembly);
    put_number(&r, "spmv_over_serial", o->spmv / o->serial_spmv);
    put_number(&r, "cg_over_serial", o->cg / o->serial_cg);
  }
  end_record(&r);
}

static void run_matrix(const arguments *args, spry_context *ctx, const char *source) {
  const problem p = {ctx, .A = spread_matrix(args, ctx, source)};
  if (total_rows(SPRY_OP_N, p.A) != total_rows(SPRY_OP_T, p.A))
    fail(EXIT_BAD_INPUT, "%s is not square, so cg cannot run on it", source);
  if (spry_mat_total_nnz(p.A) == 0) fail(EXIT_BAD_INPUT, "%s has no entries to time", source);
  outcome o = {0};
  time_ranks(&p, &o);
  if (spry_context_ranks(ctx) == 1) time_without_mpi(args, source, &o);
  print_outcome(args, source, &p, &o);
  spry_mat_destroy(p.A);
}

int run_distributed_bench(const arguments *args) {
  spry_context *ctx = open_context(args);
  const int count =
      args->operand_count > 0 ? args->operand_count : (int)(sizeof suite / sizeof *suite);
  for (int i = 0; i < count; i++) {
    if (i > 0 && !args->json) putchar('\n');
    run_matrix(args, ctx, args->operand_count > 0 ? args->operands[i] : suite[i]);
  }
  print_profile(args, ctx);
  spry_context_destroy(ctx);
  return EXIT_DONE;
}
