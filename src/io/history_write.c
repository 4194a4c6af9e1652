/* Convergence curves in CSV. */
#include "io/curves.h"
#include "io/output.h"

#include <spry/io.h>

static void print_table(gzFile file, const void *data) {
  const spry_curves *c = data;
  gzputs(file, c->columns == 1 ? "iteration,residual" : "iteration");
  for (int64_t j = 1; j <= c->columns && c->columns > 1; j++)
    gzprintf(file, ",residual_%" PRId64, j);
  for (int64_t i = 0; i < c->longest; i++) {
    gzprintf(file, "\n%" PRId64, i);
    for (int64_t j = 0; j < c->columns; j++)
      i < c->counts[j] ? gzprintf(file, ",%.17g", c->residuals[j][i]) : gzputc(file, ',');
  }
  gzputc(file, '\n');
}

spry_status spry_history_write(int64_t columns, const int64_t *counts,
                               const double *const *residuals, const char *path) {
  spry_curves c;
  SPRY_TRY(spry_gather_curves(columns, counts, residuals, &c));
  return SPRY_PASS(spry_write_file(path, print_table, &c));
}
