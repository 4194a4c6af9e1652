/* Which operations run on which matrices, and how the outcomes are printed. */
#include "bench.h"
#include "config.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const operation *const operations[] = {
    &spmv_operation,  &spmm_operation, &trsv_operation, &cg_operation, &bicgstab_operation,
    &gmres_operation, &ilu_operation,  &amg_operation,  NULL};

static const char *const tiled[] = {
    "bcsstk16", "cage11", "shallow_water1", "wang4", "adder_dcop_05", "soc-Epinions1", NULL};

enum { TILED_ENTRIES = 50000000 };

struct campaign {
  const arguments *args;
  spry_context *ctx; /* for questions; each matrix gets a fresh one */
  const baseline *rival;
  const char *source; /* of the current matrix */
  double copy_rate;
  bool has_heading, is_rehearsal;
};

static void add_note(outcome *o, note n) {
  if (o->note_count == MAX_NOTES) fail(EXIT_FAULT, "no room for the field %s", n.name);
  o->notes[o->note_count++] = n;
}

void add_number(outcome *o, const char *name, double number) {
  add_note(o, (note){name, .number = number});
}

void add_word(outcome *o, const char *name, const char *word) {
  add_note(o, (note){name, .word = word});
}

/* Of the least that a pass must move: the values, X and Y, once each. */
static double copy_share(const campaign *s, const outcome *o) {
  const task *t = &o->task;
  const int64_t elements = spry_mat_nnz(t->A) + (t->X.rows + t->Y.rows) * t->X.cols;
  const double bytes = (double)(elements * spry_type_size(spry_mat_type(t->A)));
  return bytes / (1e-6 * o->spry.pass_us) / s->copy_rate;
}

static void print_json(const campaign *s, const spry_mat *A, const outcome *o) {
  record r = begin_record(s->args);
  put_text(&r, "op", o->task.kind->name);
  put_matrix(&r, s->source, A);
  put_backend(&r, o->task.ctx);
  put_number(&r, "us", o->spry.us);
  put_text(&r, "baseline", o->baseline.name);
  put_number(&r, "baseline_us", o->baseline.best.us);
  put_number(&r, "ratio", o->baseline.best.us / o->spry.us);
  put_number(&r, "error", o->error);
  for (const note *n = o->notes; n < o->notes + o->note_count; n++)
    if (n->word)
      put_text(&r, n->name, n->word);
    else
      put_number(&r, n->name, n->number);
  put_number(&r, "copy_gbs", 1e-9 * s->copy_rate);
  put_number(&r, "copy_share", copy_share(s, o));
  put_number(&r, "plan_us", o->spry.plan_us);
  put_number(&r, "plan_products", o->spry.plan_us / o->spry.pass_us);
  put_integer(&r, "plan_bytes", o->spry.plan_bytes);
  put_integer(&r, "matrix_bytes", spry_mat_bytes(A, SPRY_ON_DEVICE));
  end_record(&r);
}

static void print_row(campaign *s, const spry_mat *A, const outcome *o) {
  if (!s->has_heading)
    printf("%s (%s), copy %.0f GB/s\n\n%-8s %-6s %9s %11s %6s %8s %6s %13s %7s  %s\n",
           spry_context_device(s->ctx), spry_context_details(s->ctx), 1e-9 * s->copy_rate, "op",
           "format", "us", "baseline_us", "ratio", "error", "copy", "plan_products", "plan_MB",
           "matrix");
  s->has_heading = true;
  printf("%-8s %-6s %9.1f %11.1f %6.2f %8.1e %5.0f%% %13.1f %7.0f  %s (against %s",
         o->task.kind->name, spry_format_name(spry_mat_format(A)), o->spry.us, o->baseline.best.us,
         o->baseline.best.us / o->spry.us, o->error, 100 * copy_share(s, o),
         o->spry.plan_us / o->spry.pass_us, 1e-6 * (double)o->spry.plan_bytes, s->source,
         o->baseline.name);
  for (const note *n = o->notes; n < o->notes + o->note_count; n++)
    if (n->word)
      printf(", %s %s", n->name, n->word);
    else
      printf(n->number < 1000 ? ", %s %.3g" : ", %s %.0f", n->name, n->number);
  puts(")");
  fflush(stdout);
}

/* Two right results keep at least half their digits in common, unless the matrix amplifies
 * rounding. The run goes on, since the other rows still count. */
static void check_agreement(const campaign *s, const outcome *o) {
  const spry_type type = spry_mat_type(o->task.A);
  const double epsilon = type == SPRY_F32 || type == SPRY_C32 ? FLT_EPSILON : DBL_EPSILON;
  if (o->error <= sqrt(epsilon)) return;
  fprintf(stderr, "spry: %s on %s: the two results differ by %.1e, so do not trust the ratio\n",
          o->task.kind->name, s->source, o->error);
}

static void compete_in(campaign *s, spry_mat *csr, spry_format format, outcome o) {
  task t = o.task;
  const spry_status status = spry_mat_convert(csr, format, &t.A);
  if (s->args->all_formats && (status == SPRY_ERR_LIMIT || status == SPRY_ERR_MEMORY)) {
    fprintf(stderr, "spry: %s does not fit in %s\n", s->source, spry_format_name(format));
    return;
  }
  check(status);
  check(spry_vec_fill(t.Y.vector, NAN)); /* so that an element left unwritten shows */
  o.spry = t.kind->time(&t);
  o.error = error_of(&t, &o.baseline);
  if (t.kind->time_more) t.kind->time_more(&t, &o);
  if (!s->is_rehearsal) s->args->json ? print_json(s, t.A, &o) : print_row(s, t.A, &o);
  if (!s->is_rehearsal) check_agreement(s, &o);
  spry_mat_destroy(t.A);
}

void compete(campaign *s, spry_mat *csr, const outcome *start) {
  if (s->args->all_formats)
    for (spry_format format = SPRY_CSR; spry_format_name(format); format++)
      compete_in(s, csr, format, *start);
  else
    compete_in(s, csr, SPRY_DEFAULT_FORMAT, *start);
}

static void run_matrix(campaign *s, const operation *kind, const char *source) {
  task t = {kind, .rival = s->rival};
  check(spry_context_create(s->args->options, &t.ctx));
  t.A = read_matrix(t.ctx, source, s->args->type, SPRY_CSR);
  if (spry_mat_nnz(t.A) == 0) fail(EXIT_BAD_INPUT, "%s has no entries to time", source);
  if (kind->needs_square && spry_mat_rows(t.A) != spry_mat_cols(t.A))
    fail(EXIT_BAD_INPUT, "%s is not square, so %s cannot run on it", source, kind->name);
  check(spry_mat_to_gpu(t.A)); /* the one upload: the baseline borrows it, and copies start there */

  s->source = source;
  kind->run(s, s->args, t);
  s->source = NULL;
  print_profile(s->args, t.ctx);
  spry_mat_destroy(t.A);
  spry_context_destroy(t.ctx);
}

static void run_tiled(campaign *s, const operation *kind, const char *folder, const char *name) {
  char path[PATH_MAX], source[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/%s.mtx.gz", folder, name);
  spry_mat *tile = read_matrix(s->ctx, path, SPRY_NATURAL_TYPE, SPRY_CSR);
  const int64_t copies = TILED_ENTRIES / (spry_mat_nnz(tile) + 1) + 1;
  spry_mat_destroy(tile);
  snprintf(source, sizeof source, "gen:tile:%" PRId64 ":%s", copies, path);
  run_matrix(s, kind, source);
}

static void run_suite(campaign *s, const operation *kind) {
  for (const char *const *source = kind->suite; *source; source++) run_matrix(s, kind, *source);
  if (!kind->tiles_too) return;
  const char *folder = s->args->matrices ? s->args->matrices : getenv("SPRY_TEST_MATRICES");
  if (!folder)
    fputs("spry: the suite's real matrices are left out; give --matrices FOLDER\n", stderr);
  for (const char *const *name = tiled; folder && *name; name++) run_tiled(s, kind, folder, *name);
}

/* A GPU loads each kernel on first use, once in a process, which is no part of a plan's cost. */
static void rehearse(campaign s, const operation *kind) {
  arguments brief = *s.args;
  if (kind == &spmm_operation) brief.columns = "2";
  brief.all_formats = brief.profile = false;
  s.args = &brief;
  s.is_rehearsal = true;
  run_matrix(&s, kind, "gen:star7:18");
}

static const baseline *baseline_for(const campaign *s) {
  if (s->args->type == SPRY_I32) fail(EXIT_BAD_INPUT, "the baselines have no i32");
#ifdef SPRY_HAVE_CUDA
  if (strcmp(spry_context_backend(s->ctx), "cuda") == 0) return &cusparse_baseline;
#endif
  return &one_thread_baseline;
}

int run_bench(const arguments *args) {
  const operation *named = NULL;
  for (const operation *const *kind = operations; *kind && args->operand_count > 0; kind++)
    if (strcmp(args->operands[0], (*kind)->name) == 0) named = *kind;
  const int first_matrix = named != NULL;

  campaign s = {.args = args};
  check(spry_context_create(args->options, &s.ctx));
  s.rival = baseline_for(&s);
  s.copy_rate = s.rival->copy_rate(s.ctx);
  for (const operation *const *kind = operations; *kind; kind++) {
    if (named && *kind != named) continue;
    if (s.rival != &one_thread_baseline) rehearse(s, *kind);
    if (first_matrix == args->operand_count) run_suite(&s, *kind);
    for (int i = first_matrix; i < args->operand_count; i++)
      run_matrix(&s, *kind, args->operands[i]);
  }
  spry_context_destroy(s.ctx);
  return EXIT_DONE;
}
