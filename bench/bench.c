/* Which operations run on which matrices. */
#include "campaign.h"
#include "config.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const operation *const operations[] = {
    &spmv_operation,  &spmm_operation,   &trsv_operation,     &cg_operation,    &bicgstab_operation,
    &gmres_operation, &ilu_operation,    &amg_operation,      &mixed_operation, &solve_operation,
    &steps_operation, &upload_operation, &assemble_operation, &calls_operation, NULL};

static const char *const tiled[] = {
    "bcsstk16", "cage11", "shallow_water1", "wang4", "adder_dcop_05", "soc-Epinions1", NULL};

enum { TILED_ENTRIES = 50000000 };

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
  report(s, t.A, &o);
  spry_mat_destroy(t.A);
}

void compete(campaign *s, spry_mat *csr, const outcome *start) {
  if (s->args->all_formats)
    for (spry_format format = SPRY_CSR; spry_format_name(format); format++)
      compete_in(s, csr, format, *start);
  else
    compete_in(s, csr, SPRY_DEFAULT_FORMAT, *start);
}

static void run_on(campaign *s, const operation *kind, const char *source, spry_context *ctx,
                   spry_mat *A) {
  if (!kind->uploads)
    check(spry_mat_to_gpu(A)); /* the baseline borrows it, and copies start there */
  s->source = source;
  kind->run(s, s->args, (task){kind, s->rival, ctx, .A = A});
  s->source = NULL;
}

static bool has_shape_for(const operation *kind, const spry_mat *A) {
  return !kind->needs_square || spry_mat_rows(A) == spry_mat_cols(A);
}

static void run_matrix(campaign *s, const operation *kind, const char *source) {
  spry_context *ctx;
  check(spry_context_create(s->args->options, &ctx));
  spry_mat *A = read_system(ctx, source, s->args->type, SPRY_CSR, kind->takes_rhs ? &s->rhs : NULL);
  if (spry_mat_nnz(A) == 0) fail(EXIT_BAD_INPUT, "%s has no entries to time", source);
  if (!has_shape_for(kind, A))
    fail(EXIT_BAD_INPUT, "%s is not square, so %s cannot run on it", source, kind->name);
  run_on(s, kind, source, ctx, A);
  print_profile(s->args, ctx);
  spry_vec_destroy(s->rhs.vector);
  s->rhs = (spry_block){0};
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
}

static bool is_kind_of_file(const char *path, mode_t kind) {
  struct stat found;
  return stat(path, &found) == 0 && (found.st_mode & S_IFMT) == kind;
}

/* Right-hand sides read as a matrix too, but as one that is full or has one column. */
static bool is_sparse(const spry_mat *A) {
  const int64_t nnz = spry_mat_nnz(A), cols = spry_mat_cols(A);
  return nnz > 0 && cols > 1 && nnz < spry_mat_rows(A) * cols;
}

/* A fresh context would cost far more than a small matrix's timings. A whole system gets one all
 * the same, so that the peak of memory is its own. */
static void run_file(campaign *s, const operation *kind, const char *path) {
  spry_mat *A;
  if (spry_mat_read(s->ctx, path, s->args->type, SPRY_CSR, &A) != SPRY_OK)
    fprintf(stderr, "spry: left out: %s\n", last_cause());
  else if (is_sparse(A) && has_shape_for(kind, A))
    kind->takes_rhs ? run_matrix(s, kind, path) : run_on(s, kind, path, s->ctx, A);
  spry_mat_destroy(A);
}

static void run_folder(campaign *s, const operation *kind, const char *folder) {
  struct dirent **files;
  const int count = scandir(folder, &files, NULL, alphasort);
  if (count < 0) fail(EXIT_BAD_INPUT, "cannot list %s", folder);
  begin_group(s, "as they are");
  for (int i = 0; i < count; i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, files[i]->d_name);
    if (is_kind_of_file(path, S_IFREG)) run_file(s, kind, path);
    free(files[i]);
  }
  free((void *)files);
  end_group(s, true);
  print_profile(s->args, s->ctx);
}

static void run_tiled(campaign *s, const operation *kind, const char *folder, const char *name) {
  char path[PATH_MAX], source[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/%s.mtx.gz", folder, name);
  if (!is_kind_of_file(path, S_IFREG)) {
    fprintf(stderr, "spry: left out: there is no %s to tile\n", path);
    return;
  }
  spry_mat *tile = read_matrix(s->ctx, path, SPRY_NATURAL_TYPE, SPRY_CSR);
  const int64_t copies = TILED_ENTRIES / (spry_mat_nnz(tile) + 1) + 1;
  spry_mat_destroy(tile);
  snprintf(source, sizeof source, "gen:tile:%" PRId64 ":%s", copies, path);
  run_matrix(s, kind, source);
}

static void run_suite(campaign *s, const operation *kind) {
  const char *folder = s->args->matrices ? s->args->matrices : getenv("SPRY_TEST_MATRICES");
  if (kind->tiles_too && folder && !is_kind_of_file(folder, S_IFDIR))
    fail(EXIT_BAD_INPUT, "%s is not a folder", folder);
  for (const char *const *source = kind->suite; *source; source++) run_matrix(s, kind, *source);
  if (!kind->tiles_too) return;
  if (!folder) {
    fputs("spry: the suite's real matrices are left out; give --matrices FOLDER\n", stderr);
    return;
  }
  begin_group(s, "tiled");
  for (const char *const *name = tiled; *name; name++) run_tiled(s, kind, folder, *name);
  end_group(s, false);
  if (kind->folder_too) run_folder(s, kind, folder);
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
    if ((*kind)->uploads && !s.rival->pinned_us) {
      fprintf(stderr, "spry: %s is skipped, since it needs a GPU\n", (*kind)->name);
      continue;
    }
    if (s.rival != &one_thread_baseline) rehearse(s, *kind);
    if (first_matrix == args->operand_count) run_suite(&s, *kind);
    for (int i = first_matrix; i < args->operand_count; i++)
      (is_kind_of_file(args->operands[i], S_IFDIR) ? run_folder : run_matrix)(&s, *kind,
                                                                              args->operands[i]);
  }
  if (args->plot) draw_chart(&s, args->plot);
  free(s.scores);
  spry_context_destroy(s.ctx);
  return EXIT_DONE;
}
