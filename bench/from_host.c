/* spry-mpi bench-solve: a solve as a program with no GPU code has it, from each rank's CSR arrays
 * and b on the host to its x there. Each time is the slowest rank's, by the wall clock. */
#include "cli/mpi/ranks.h"
#include "figures.h"

#include <limits.h>
#include <string.h>

enum { SAMPLES = 5 };
enum { MATRIX, SET_UP, FIRST_SOLVE, WHOLE, NEXT_SOLVE, NEW_VALUES, STAGES };
static const char *const stage_names[STAGES] = {"matrix_ms", "setup_ms",      "solve_ms",
                                                "whole_ms",  "next_solve_ms", "new_values_ms"};

typedef struct {
  spry_context *ctx;
  spry_partition *rows;
  spry_type type;
  spry_entry_arrays entries;
  spry_block b, x;
  spry_report report;
  double clock;
} system_on_host;

static double lap_ms(system_on_host *s) {
  check(spry_context_wait(s->ctx));
  const double ms = 1e3 * most_of(wall_seconds() - s->clock);
  s->clock = wall_seconds();
  return ms;
}

static double time_solve(system_on_host *s, spry_solver *solver) {
  memset(s->x.array, 0, (size_t)(s->x.rows * spry_type_size(s->type)));
  COLLECTIVELY(spry_solve_block(solver, &s->b, &s->x, &s->report));
  if (!s->report.converged) fail(EXIT_FAULT, "the solve did not converge");
  return lap_ms(s);
}

static void run_once(system_on_host *s, double ms[STAGES]) {
  spry_mat *A;
  spry_solver *solver;
  lap_ms(s);
  COLLECTIVELY(spry_mat_from_arrays_on(s->rows, NULL, s->type, SPRY_CSR, &s->entries, &A));
  ms[MATRIX] = lap_ms(s);
  COLLECTIVELY(spry_solver_create(A, NULL, &solver));
  ms[SET_UP] = lap_ms(s);
  ms[FIRST_SOLVE] = time_solve(s, solver);
  ms[WHOLE] = ms[MATRIX] + ms[SET_UP] + ms[FIRST_SOLVE];
  ms[NEXT_SOLVE] = time_solve(s, solver);
  COLLECTIVELY(spry_mat_scale(2, A));
  lap_ms(s);
  ms[NEW_VALUES] = time_solve(s, solver);
  spry_solver_destroy(solver);
  spry_mat_destroy(A);
}

static void report_on(const arguments *args, const char *source, system_on_host *s) {
  double ms[STAGES], samples[STAGES][SAMPLES];
  run_once(s, ms);
  record r = begin_record(args);
  put_text(&r, "matrix", source);
  put_backend(&r, s->ctx);
  put_integer(&r, "ranks", spry_context_ranks(s->ctx));
  put_number(&r, "first_whole_ms", ms[WHOLE]);
  for (int k = 0; k < SAMPLES; k++) {
    run_once(s, ms);
    for (int stage = 0; stage < STAGES; stage++) samples[stage][k] = ms[stage];
  }
  for (int stage = 0; stage < STAGES; stage++)
    put_number(&r, stage_names[stage], median_of(samples[stage], SAMPLES));
  put_integer(&r, "iterations", s->report.iterations);
  end_record(&r);
}

/* Every rank reads the whole matrix, and keeps a block of its rows. b is all ones. */
static void run_matrix(const arguments *args, spry_context *ctx, spry_context *reader,
                       const char *source) {
  spry_mat *whole = read_matrix(reader, source, args->type, SPRY_CSR), *own;
  system_on_host s = {ctx, .type = spry_mat_type(whole)};
  COLLECTIVELY(spry_partition_create(ctx, spry_mat_rows(whole), &s.rows));
  const int64_t count = spry_partition_count(s.rows);
  check(spry_mat_submatrix(whole, count ? spry_partition_index(s.rows, 0) : 0, count, 0,
                           spry_mat_cols(whole), &own));
  spry_mat_destroy(whole);
  spry_pattern pattern;
  spry_vec *ones;
  check(spry_mat_pattern(own, SPRY_ON_HOST, &pattern));
  s.entries = (spry_entry_arrays){spry_mat_nnz(own), SPRY_ON_HOST, SPRY_I32,
                                  .row_offsets = pattern.offsets, .col_indices = pattern.columns};
  s.b = (spry_block){.array = zeroed(count, (size_t)spry_type_size(s.type)), count, 1};
  s.x = (spry_block){.array = zeroed(count, (size_t)spry_type_size(s.type)), count, 1};
  check(spry_mat_view(own, SPRY_ON_HOST, &s.entries.values));
  check(spry_vec_wrap(reader, s.type, count, SPRY_ON_HOST, s.b.array, &ones));
  check(spry_vec_fill(ones, 1));
  report_on(args, source, &s);
  check(spry_mat_release(own));
  spry_vec_destroy(ones);
  spry_mat_destroy(own);
  spry_partition_destroy(s.rows);
  free(s.b.array), free(s.x.array);
}

static int run(const arguments *args) {
  spry_context *ctx = open_context(args), *reader;
  check(spry_context_create("backend=host threads=1", &reader));
  for (int i = 0; i < args->operand_count; i++) {
    if (i > 0 && !args->json) putchar('\n');
    run_matrix(args, ctx, reader, args->operands[i]);
  }
  print_profile(args, ctx);
  spry_context_destroy(reader);
  spry_context_destroy(ctx);
  return EXIT_DONE;
}

const command bench_solve_command = {
    "bench-solve",
    "MATRIX...",
    "time a whole solve from each rank's host arrays, and later ones",
    "",
    1,
    INT_MAX,
    run};
