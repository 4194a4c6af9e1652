/* spry bench --plot: a bar for each ratio, which grows from 1 on a logarithmic scale. */
#include "campaign.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { WIDTH = 760, MARGIN = 24, TOP = 84, BOTTOM = 40, ROW = 16, HEADING = 28 };
enum { LEFT = 300, RIGHT = WIDTH - 64 }; /* the ends of the scale */

#define GAIN "#2f6db5"
#define LOSS "#d55e00"

typedef struct {
  FILE *file;
  const score *scores;
  int count, height;
  double low, high; /* the powers of two at the scale's ends */
} chart;

static bool starts_operation(const chart *c, int i) {
  return i == 0 || c->scores[i].op != c->scores[i - 1].op;
}

static void measure(chart *c) {
  c->height = TOP + BOTTOM;
  c->low = -1, c->high = 1;
  for (int i = 0; i < c->count; i++) {
    const double power = log2(c->scores[i].ratio);
    c->height += ROW + starts_operation(c, i) * HEADING;
    if (isfinite(power)) c->low = fmin(c->low, floor(power)), c->high = fmax(c->high, ceil(power));
  }
}

static double x_of(const chart *c, double ratio) {
  const double power = fmax(c->low, fmin(log2(ratio), c->high));
  return LEFT + (RIGHT - LEFT) * (power - c->low) / (c->high - c->low);
}

static void print_title(const chart *c, const spry_context *ctx) {
  const char *device = spry_context_device(ctx), *details = spry_context_details(ctx);
  fprintf(
      c->file,
      "<text x=\"%d\" y=\"32\" font-size=\"17\" font-weight=\"bold\">How many times faster Spry is "
      "than its baseline</text>\n<text x=\"%d\" y=\"51\" font-size=\"11\" fill=\"#59636e\">",
      MARGIN, MARGIN);
  print_xml_text(c->file, device, strlen(device));
  fputs(": ", c->file);
  print_xml_text(c->file, details, strlen(details));
  fputs("</text>\n", c->file);
}

static void print_scale(const chart *c) {
  const int bottom = c->height - BOTTOM + 6;
  for (int power = (int)c->low; power <= (int)c->high; power++) {
    const double ratio = exp2(power), x = x_of(c, ratio);
    fprintf(c->file, "<path d=\"M%.1f %dV%d\" stroke=\"%s\"/>\n", x, TOP, bottom,
            power ? "#e4e8ec" : "#1f2328");
    for (int end = 0; end < 2; end++)
      fprintf(c->file,
              "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\" fill=\"#59636e\">%g&#215;</text>\n",
              x, end ? bottom + 16 : TOP - 6, ratio);
  }
}

/* The heading names as many words of the baseline as all of the operation's rows share. */
static void print_heading(const chart *c, int first, int y) {
  const char *op = c->scores[first].op, *name = c->scores[first].baseline;
  size_t length = strlen(name);
  for (int i = first; i < c->count && c->scores[i].op == op; i++)
    while (length > 0 &&
           (strncmp(name, c->scores[i].baseline, length) != 0 || !strchr(" ", name[length])))
      length--;
  fprintf(c->file,
          "<text x=\"%d\" y=\"%d\"><tspan font-size=\"13\" font-weight=\"bold\">%s</tspan><tspan "
          "fill=\"#59636e\">%s",
          MARGIN, y + HEADING - 6, op, length ? "&#160;against " : "");
  print_xml_text(c->file, name, length);
  fputs("</tspan></text>\n", c->file);
}

static void print_bar(const chart *c, const score *row, int y) {
  const double one = x_of(c, 1), end = x_of(c, row->ratio);
  const char *colour = row->ratio >= 1 ? GAIN : LOSS;
  fprintf(c->file, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">", LEFT - 8, y + ROW - 4);
  print_xml_text(c->file, row->label, strlen(row->label));
  fprintf(c->file,
          "</text><rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>"
          "<text x=\"%.1f\" y=\"%d\" fill=\"%s\">%.2f</text>\n",
          fmin(one, end), y + 2, fabs(end - one), ROW - 4, colour, fmax(one, end) + 5, y + ROW - 4,
          colour, row->ratio);
}

/* It has a white ground of its own, so that it reads on a page of any colour. */
static void print_chart(const chart *c, const spry_context *ctx) {
  fprintf(
      c->file,
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
      "font-family=\"sans-serif\" font-size=\"12\" fill=\"#1f2328\">\n"
      "<rect width=\"%d\" height=\"%d\" rx=\"8\" fill=\"white\"/>\n",
      WIDTH, c->height, WIDTH, c->height, WIDTH, c->height);
  print_title(c, ctx);
  print_scale(c);
  for (int i = 0, y = TOP; i < c->count; i++, y += ROW) {
    if (starts_operation(c, i)) print_heading(c, i, y), y += HEADING;
    print_bar(c, &c->scores[i], y);
  }
  fputs("</svg>\n", c->file);
}

static _Noreturn void refuse(const char *path) {
  fail(EXIT_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
}

void draw_chart(const campaign *s, const char *path) {
  const bool on_stdout = is_stdout(path); /* which may lead to a file in use */
  chart c = {on_stdout ? stdout : fopen(path, "w"), s->scores, .count = s->score_count};
  if (!c.file) refuse(path);
  measure(&c);
  print_chart(&c, s->ctx);
  if (!on_stdout && (ferror(c.file) || fclose(c.file) != 0)) refuse(path);
}
