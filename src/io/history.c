/* Convergence histories, as a CSV table or an SVG plot. */
#include "io/svg.h"

#include <math.h>
#include <spry/io.h>
#include <stdbool.h>

typedef struct {
  int64_t columns, longest;
  const int64_t *counts;
  const double *const *residuals;
} curves;

static spry_status gather_curves(int64_t columns, const int64_t *counts,
                                 const double *const *residuals, curves *c) {
  SPRY_REQUIRE(columns > 0, "there are %" PRId64 " columns, and must be at least one", columns);
  SPRY_NOT_NULL(counts);
  SPRY_NOT_NULL(residuals);
  *c = (curves){columns, 0, counts, residuals};
  for (int64_t j = 0; j < columns; j++) {
    SPRY_REQUIRE(counts[j] >= 0, "counts[%" PRId64 "] is negative", j);
    SPRY_REQUIRE(residuals[j] || counts[j] == 0, "residuals[%" PRId64 "] is NULL", j);
    if (counts[j] > c->longest) c->longest = counts[j];
  }
  return SPRY_OK;
}

static void print_table(gzFile file, const void *data) {
  const curves *c = data;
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
  curves c;
  SPRY_TRY(gather_curves(columns, counts, residuals, &c));
  return SPRY_PASS(spry_write_file(path, print_table, &c));
}

/* In the plot, coordinates start at the top left corner of the frame. */
enum { WIDE = 600, HIGH = 360, LEFT = 76, TOP = 44, RIGHT = 32, BOTTOM = 52, LEGEND = 96 };
enum { COLOURS = 8, MOST_LABELS = 10 };

static const char *const colours[COLOURS] = {"#14427a", "#d55e00", "#009e73", "#cc79a7",
                                             "#e69f00", "#56b4e9", "#000000", "#888888"};

typedef struct {
  curves c;
  const char *title;
  double iterations;          /* at the right edge */
  double bottom, top, decade; /* powers of ten: at the edges, and between labels */
} chart;

/* The least of 1, 2, 5, 10 and so on that cuts the range into few enough parts. */
static double label_step(double range) {
  const double least = fmax(1, range / MOST_LABELS), power = pow(10, floor(log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void choose_axes(chart *p) {
  double least = INFINITY, most = 0;
  bool has_zero = false;
  for (int64_t j = 0; j < p->c.columns; j++)
    for (int64_t i = 0; i < p->c.counts[j]; i++) {
      const double residual = p->c.residuals[j][i];
      has_zero |= residual == 0;
      if (residual <= 0 || !isfinite(residual)) continue;
      least = fmin(least, residual);
      most = fmax(most, residual);
    }
  if (most == 0) least = most = 1;
  p->top = ceil(log10(most));
  p->bottom = fmin(floor(log10(least)) - has_zero, p->top - 1);
  p->decade = label_step(p->top - p->bottom);
  p->iterations = fmax(1, (double)(p->c.longest - 1));
}

static double x_of(const chart *p, double iteration) { return WIDE * iteration / p->iterations; }

static double y_of(const chart *p, double power) {
  return HIGH * (p->top - power) / (p->top - p->bottom);
}

static void print_axes(gzFile file, const chart *p) {
  const int64_t step = (int64_t)label_step(p->iterations);
  for (int64_t i = 0; i <= (int64_t)p->iterations; i += step)
    gzprintf(file,
             "<path d=\"M%.1f 0V%d\" stroke=\"#ddd\"/>"
             "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%" PRId64 "</text>\n",
             x_of(p, (double)i), HIGH, x_of(p, (double)i), HIGH + 18, i);
  for (int power = (int)p->bottom; power <= (int)p->top; power++)
    if (power % (int)p->decade == 0)
      gzprintf(file,
               "<path d=\"M0 %.1fH%d\" stroke=\"#ddd\"/>"
               "<text x=\"-8\" y=\"%.1f\" text-anchor=\"end\">1e%d</text>\n",
               y_of(p, power), WIDE, y_of(p, power) + 4, power);
  gzprintf(file,
           "<rect width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#999\"/>\n"
           "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">iteration</text>\n"
           "<text transform=\"translate(-54 %d) rotate(-90)\" text-anchor=\"middle\">"
           "|b &#8722; Ax| / |b|</text>\n",
           WIDE, HIGH, WIDE / 2, HIGH + 40, HIGH / 2);
}

/* Zero lies on the lower edge, and infinity and NaN on the upper one. */
static double height_of(const chart *p, double residual) {
  return residual <= 0 ? HIGH : isfinite(residual) ? y_of(p, log10(residual)) : 0;
}

static void print_point(gzFile file, const chart *p, const double *residuals, int64_t i) {
  gzprintf(file, "%.1f,%.1f ", x_of(p, (double)i), height_of(p, residuals[i]));
}

/* Of the iterations within a pixel, only the highest and the lowest show. A dot marks the end. */
static void print_curve(gzFile file, const chart *p, int64_t j) {
  const double *residuals = p->c.residuals[j];
  const int64_t last = p->c.counts[j] - 1, span = p->c.longest / WIDE + 1;
  gzprintf(file, "<polyline fill=\"none\" stroke=\"%s\" points=\"", colours[j % COLOURS]);
  for (int64_t first = 0; first < last; first += span) {
    int64_t low = first, high = first;
    for (int64_t i = first; i < first + span && i < last; i++) {
      if (residuals[i] < residuals[low]) low = i;
      if (residuals[i] > residuals[high]) high = i;
    }
    print_point(file, p, residuals, low < high ? low : high);
    if (low != high) print_point(file, p, residuals, low < high ? high : low);
  }
  print_point(file, p, residuals, last);
  gzprintf(file, "\"/>\n<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n",
           x_of(p, (double)last), height_of(p, residuals[last]), colours[j % COLOURS]);
}

static void print_legend(gzFile file, const chart *p) {
  for (int j = 0; j < COLOURS && j < p->c.columns; j++)
    gzprintf(file,
             "<path d=\"M%d %dh18\" stroke=\"%s\" stroke-width=\"3\"/>"
             "<text x=\"%d\" y=\"%d\">column %d</text>\n",
             WIDE + 14, 8 + 20 * j, colours[j], WIDE + 38, 12 + 20 * j, j + 1);
  if (p->c.columns > COLOURS)
    gzprintf(file, "<text x=\"%d\" y=\"%d\">and %" PRId64 " more</text>\n", WIDE + 14,
             12 + 20 * COLOURS, p->c.columns - COLOURS);
}

static void print_chart(gzFile file, const void *data) {
  const chart *p = data;
  const bool has_legend = p->c.columns > 1;
  spry_svg_begin(file, LEFT + WIDE + RIGHT + has_legend * LEGEND, TOP + HIGH + BOTTOM, p->title);
  gzprintf(file, "<g transform=\"translate(%d %d)\" font-size=\"12\" fill=\"#333\">\n", LEFT, TOP);
  print_axes(file, p);
  if (has_legend) print_legend(file, p);
  gzputs(file, "<g stroke-width=\"1.5\" stroke-linejoin=\"round\">\n");
  for (int64_t j = 0; j < p->c.columns; j++)
    if (p->c.counts[j] > 0) print_curve(file, p, j);
  gzputs(file, "</g>\n</g>\n</svg>\n");
}

spry_status spry_history_plot(int64_t columns, const int64_t *counts,
                              const double *const *residuals, const char *title, const char *path) {
  chart p = {.title = title ? title : ""};
  SPRY_TRY(gather_curves(columns, counts, residuals, &p.c));
  choose_axes(&p);
  return SPRY_PASS(spry_write_file(path, print_chart, &p));
}
