/* What to measure, and how to print it. */
#include "bench.h"
#include "config.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *const op_names[BENCH_OPS] = {"spmv", "cg"};

static const char *const generated[BENCH_OPS][7] = {
    [BENCH_SPMV] = {"gen:star7:256", "gen:box27:128", "gen:block3:64", "gen:ragged:120",
                    "gen:rmat:22", "gen:poisson3d:256"},
    [BENCH_CG] = {"gen:star7:32", "gen:star7:64", "gen:star7:128", "gen:star7:256"},
};

static const char *const tiled[] = {
    "bcsstk16", "cage11", "shallow_water1", "wang4", "adder_dcop_05", "soc-Epinions1", NULL};

enum { TILED_ENTRIES = 50000000 };

typedef struct {
  const arguments *args;
  spry_context *ctx; /* for questions; each matrix gets a fresh one */
  const baseline *rival;
  double copy_rate;
  bool has_heading;
} campaign;

static void print_json(const campaign *s, const contest *c, const char *source, const spry_mat *A,
                       const measurement *m, double copy_share) {
  record r = begin_record(s->args);
  put_text(&r, "op", op_names[c->op]);
  put_matrix(&r, source, A);
  put_backend(&r, c->ctx);
  put_number(&r, "us", m->us);
  put_text(&r, "baseline", m->baseline_name);
  put_number(&r, "baseline_us", m->baseline_us);
  put_number(&r, "ratio", m->baseline_us / m->us);
  put_number(&r, "error", m->error);
  if (m->repeatable_us > 0) put_number(&r, "repeatable_us", m->repeatable_us);
  if (m->same_layout_us > 0) put_number(&r, "same_layout_us", m->same_layout_us);
  put_number(&r, "copy_gbs", 1e-9 * s->copy_rate);
  put_number(&r, "copy_share", copy_share);
  put_number(&r, "plan_us", m->plan_us);
  put_number(&r, "plan_products", m->plan_us / m->product_us);
  put_integer(&r, "plan_bytes", m->plan_bytes);
  put_integer(&r, "matrix_bytes", m->matrix_bytes);
  end_record(&r);
}

static void print(campaign *s, const contest *c, const char *source, const spry_mat *A,
                  const measurement *m) {
  /* The least that a product must move: the values, x and y, once each. */
  const double copy_share = (double)m->least_bytes / (1e-6 * m->product_us) / s->copy_rate;
  if (s->args->json) {
    print_json(s, c, source, A, m, copy_share);
    return;
  }
  if (!s->has_heading)
    printf("%s (%s), copy %.0f GB/s\n\n%-4s %-6s %9s %11s %6s %8s %6s %13s %7s  %s\n",
           spry_context_device(s->ctx), spry_context_details(s->ctx), 1e-9 * s->copy_rate, "op",
           "format", "us", "baseline_us", "ratio", "error", "copy", "plan_products", "plan_MB",
           "matrix");
  s->has_heading = true;
  printf("%-4s %-6s %9.1f %11.1f %6.2f %8.1e %5.0f%% %13.1f %7.0f  %s (against %s", op_names[c->op],
         spry_format_name(spry_mat_format(A)), m->us, m->baseline_us, m->baseline_us / m->us,
         m->error, 100 * copy_share, m->plan_us / m->product_us, 1e-6 * (double)m->plan_bytes,
         source, m->baseline_name);
  if (m->same_layout_us > 0) printf("; on the same layout %.1f us", m->same_layout_us);
  puts(")");
  fflush(stdout);
}

static void run_format(campaign *s, const contest *c, const char *source, spry_format format) {
  spry_mat *A;
  const spry_status status = spry_mat_convert(c->csr, format, &A);
  if (s->args->all_formats && (status == SPRY_ERR_LIMIT || status == SPRY_ERR_MEMORY)) {
    fprintf(stderr, "spry: %s does not fit in %s\n", source, spry_format_name(format));
    return;
  }
  check(status);
  const measurement m = measure(c, A);
  print(s, c, source, A, &m);
  spry_mat_destroy(A);
}

static void run_matrix(campaign *s, bench_op op, const char *source) {
  spry_context *ctx;
  spry_mat *csr;
  check(spry_context_create(s->args->options, &ctx));
  check(spry_mat_read(ctx, source, s->args->type, SPRY_CSR, &csr));
  if (spry_mat_nnz(csr) == 0) fail(EXIT_BAD_INPUT, "%s has no entries to time", source);
  if (op == BENCH_CG && spry_mat_rows(csr) != spry_mat_cols(csr))
    fail(EXIT_BAD_INPUT, "%s is not square, so cg cannot run on it", source);

  contest c = open_contest(s->rival, op, ctx, csr);
  if (s->args->all_formats)
    for (spry_format format = SPRY_CSR; spry_format_name(format); format++)
      run_format(s, &c, source, format);
  else
    run_format(s, &c, source, SPRY_DEFAULT_FORMAT);
  print_profile(s->args, ctx);
  close_contest(&c);
  spry_mat_destroy(csr);
  spry_context_destroy(ctx);
}

static void run_tiled(campaign *s, const char *folder, const char *name) {
  char path[PATH_MAX], source[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/%s.mtx.gz", folder, name);
  spry_mat *tile;
  check(spry_mat_read(s->ctx, path, SPRY_NATURAL_TYPE, SPRY_CSR, &tile));
  const int64_t copies = TILED_ENTRIES / (spry_mat_nnz(tile) + 1) + 1;
  spry_mat_destroy(tile);
  snprintf(source, sizeof source, "gen:tile:%" PRId64 ":%s", copies, path);
  run_matrix(s, BENCH_SPMV, source);
}

static void run_suite(campaign *s, bench_op op) {
  for (const char *const *source = generated[op]; *source; source++) run_matrix(s, op, *source);
  if (op != BENCH_SPMV) return;
  const char *folder = s->args->matrices ? s->args->matrices : getenv("SPRY_TEST_MATRICES");
  if (!folder)
    fputs("spry: the suite's real matrices are left out; give --matrices FOLDER\n", stderr);
  for (const char *const *name = tiled; folder && *name; name++) run_tiled(s, folder, *name);
}

/* Kernels are loaded on first use, once in a process, which is no part of a plan's cost. */
static void load_kernels(const campaign *s) {
  spry_mat *A;
  check(spry_mat_read(s->ctx, "gen:poisson2d:8", s->args->type, SPRY_CSR, &A));
  check(spry_mat_prepare(A));
  spry_mat_destroy(A);
}

static const baseline *baseline_for(const campaign *s) {
  if (s->args->type == SPRY_I32) fail(EXIT_BAD_INPUT, "the baselines have no i32");
#ifdef SPRY_HAVE_CUDA
  if (strcmp(spry_context_backend(s->ctx), "cuda") == 0) return &cusparse_baseline;
#endif
  return &one_thread_baseline;
}

int run_bench(const arguments *args) {
  bench_op named = 0;
  while (named < BENCH_OPS &&
         !(args->operand_count > 0 && strcmp(args->operands[0], op_names[named]) == 0))
    named++;
  const int first_matrix = named < BENCH_OPS;

  campaign s = {.args = args};
  check(spry_context_create(args->options, &s.ctx));
  s.rival = baseline_for(&s);
  s.copy_rate = s.rival->copy_rate(s.ctx);
  load_kernels(&s);
  for (bench_op op = 0; op < BENCH_OPS; op++) {
    if (named < BENCH_OPS && op != named) continue;
    if (first_matrix == args->operand_count) run_suite(&s, op);
    for (int i = first_matrix; i < args->operand_count; i++) run_matrix(&s, op, args->operands[i]);
  }
  spry_context_destroy(s.ctx);
  return EXIT_DONE;
}
