/* How the outcomes are printed, and what is kept of them. */
#include "campaign.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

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
  if (s->group) put_text(&r, "group", s->group);
  put_backend(&r, o->task.ctx);
  put_number(&r, "us", o->spry.us);
  if (o->baseline.name) {
    put_text(&r, "baseline", o->baseline.name);
    put_number(&r, "baseline_us", o->baseline.best.us);
    put_number(&r, "ratio", o->baseline.best.us / o->spry.us);
  }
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
  FILE *out = report_stream(s->args);
  if (!s->has_heading)
    fprintf(out, "%s (%s), copy %.0f GB/s\n\n%-8s %-6s %9s %11s %6s %8s %6s %13s %7s  %s\n",
            spry_context_device(s->ctx), spry_context_details(s->ctx), 1e-9 * s->copy_rate, "op",
            "format", "us", "baseline_us", "ratio", "error", "copy", "plan_products", "plan_MB",
            "matrix");
  s->has_heading = true;
  fprintf(out, "%-8s %-6s %9.1f ", o->task.kind->name, spry_format_name(spry_mat_format(A)),
          o->spry.us);
  if (o->baseline.name)
    fprintf(out, "%11.1f %6.2f", o->baseline.best.us, o->baseline.best.us / o->spry.us);
  else
    fprintf(out, "%11s %6s", "-", "-");
  isnan(o->error) ? fprintf(out, " %8s", "-") : fprintf(out, " %8.1e", o->error);
  fprintf(out, " %5.0f%% %13.1f %7.0f  %s (against %s", 100 * copy_share(s, o),
          o->spry.plan_us / o->spry.pass_us, 1e-6 * (double)o->spry.plan_bytes, s->source,
          o->baseline.name ? o->baseline.name : "nothing");
  for (const note *n = o->notes; n < o->notes + o->note_count; n++)
    if (n->word)
      fprintf(out, ", %s %s", n->name, n->word);
    else
      fprintf(out, n->number < 1000 ? ", %s %.3g" : ", %s %.0f", n->name, n->number);
  fputs(")\n", out);
  fflush(out);
}

/* The run goes on, since the other rows still count. */
static void check_agreement(const campaign *s, const outcome *o) {
  if (agrees(&o->task, o->error)) return;
  fprintf(stderr, "spry: %s on %s: the two results differ by %.1e, so do not trust the ratio\n",
          o->task.kind->name, s->source, o->error);
}

__attribute__((format(printf, 2, 3))) static void append(score *to, const char *format, ...) {
  const size_t used = strlen(to->label);
  va_list values;
  va_start(values, format);
  vsnprintf(to->label + used, sizeof to->label - used, format, values);
  va_end(values);
}

static const char *without_folder(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static void name_matrix(score *to, const char *source) {
  char name[64];
  int end = 0;
  if (sscanf(source, "gen:tile:%15[0-9]:%n", name, &end) == 1 && end > 0) {
    const char *file = without_folder(source + end);
    append(to, "%.*s \u00d7 %s", (int)strcspn(file, "."), file, name);
  } else if (sscanf(source, "gen:%63[^:]:%n", name, &end) == 1 && end > 0) {
    append(to, "%s %s", name, source + end);
  } else {
    append(to, "%s", without_folder(source));
  }
}

static void keep_score(campaign *s, const spry_mat *A, const outcome *o) {
  const task *t = &o->task;
  const bool is_spmm = t->kind == &spmm_operation;
  if (is_spmm && !s->args->columns && t->X.cols != USUAL_WIDTH) return; /* too many to draw */
  s->scores = realloc(s->scores, (size_t)(s->score_count + 1) * sizeof *s->scores);
  if (!s->scores) fail(EXIT_FAULT, "out of host memory");
  score *kept = &s->scores[s->score_count++];
  *kept = (score){t->kind->name, o->baseline.name, .ratio = o->baseline.best.us / o->spry.us,
                  .best_format_ratio = o->best_format_us / o->spry.us};
  name_matrix(kept, s->source);
  if (is_spmm || t->X.cols > 1)
    append(kept, ", %d columns, %s-major", (int)t->X.cols,
           t->X.order == SPRY_ROW_MAJOR ? "row" : "column");
  if (o->rhs) append(kept, ", b %s", o->rhs);
  if (s->args->all_formats) append(kept, ", %s", spry_format_name(spry_mat_format(A)));
}

void report(campaign *s, const spry_mat *A, const outcome *o) {
  if (s->is_rehearsal) return;
  s->args->json ? print_json(s, A, o) : print_row(s, A, o);
  if (!o->baseline.name) return;
  check_agreement(s, o);
  keep_score(s, A, o);
}

void begin_group(campaign *s, const char *name) {
  s->group = name;
  s->group_start = s->score_count;
}

static void sum_up(campaign *s, int count, bool merges) {
  score *first = s->scores + s->group_start;
  const score *least = first;
  double mean = 1, best_format_mean = 1, best_format_least = INFINITY;
  for (const score *each = first; each < first + count; each++) {
    if (each->ratio < least->ratio) least = each;
    mean *= pow(each->ratio, 1.0 / count);
    best_format_mean *= pow(each->best_format_ratio, 1.0 / count);
    best_format_least = fmin(best_format_least, each->best_format_ratio);
  }
  if (!s->args->json) {
    FILE *out = report_stream(s->args);
    fprintf(out, "%-8s %d %s: geometric mean %.2f, least %.2f (%s)", first->op, count, s->group,
            mean, least->ratio, least->label);
    if (best_format_mean > 0)
      fprintf(out, "; against the best format %.2f and %.2f", best_format_mean, best_format_least);
    fputs("\n\n", out);
  }
  if (!merges) return;
  *first =
      (score){first->op, first->baseline, .ratio = mean, .best_format_ratio = best_format_mean};
  append(first, "mean of %d %s", count, s->group);
  s->score_count = s->group_start + 1;
}

void end_group(campaign *s, bool merges) {
  if (s->score_count > s->group_start) sum_up(s, s->score_count - s->group_start, merges);
  s->group = NULL;
}
