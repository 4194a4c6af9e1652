/* A run of spry bench, as the code that drives it, prints it and draws it sees it. */
#pragma once

#include "bench.h"

/* What is kept of a line of the output, or of the mean of several. */
typedef struct {
  const char *op, *baseline;
  char label[128];
  double ratio, best_format_ratio; /* the second is 0 if the baseline has only CSR */
} score;

struct campaign {
  const arguments *args;
  spry_context *ctx; /* for questions and a folder's matrices; any other gets a fresh one */
  const baseline *rival;
  const char *source; /* of the current matrix */
  const char *group;  /* that it belongs to, or NULL */
  spry_block rhs;     /* from its file, if that has any and the operation takes them */
  double copy_rate;
  bool has_heading, is_rehearsal;
  score *scores;
  int score_count, group_start;
};

/* report.c */

void begin_group(campaign *s, const char *name);

/* Prints the group's mean and its least ratio. If `merges`, the mean then replaces its scores. */
void end_group(campaign *s, bool merges);

/* chart.c */

void draw_chart(const campaign *s, const char *path);
