/* A spy plot in SVG. Entries are counted into a grid, so the file is small whatever the matrix. */
#include "io/svg.h"
#include "matrix/matrix.h"

#include <spry/io.h>

enum { MAX_CELLS = 128, SHADES = 4, SIDE = 512, MARGIN = SPRY_SVG_MARGIN, HEADING = 56 };

typedef struct {
  const char *title;
  spry_sparse A;
  int64_t span; /* the rows, and the columns, in a cell */
  int64_t high, wide, fullest;
  int32_t counts[MAX_CELLS][MAX_CELLS];
} plot;

static void count_cells(plot *p) {
  const spry_sparse *A = &p->A;
  p->span = ((A->rows > A->cols ? A->rows : A->cols) - 1) / MAX_CELLS + 1;
  p->high = (A->rows - 1) / p->span + 1;
  p->wide = (A->cols - 1) / p->span + 1;
  for (int32_t i = 0; i < A->rows; i++)
    for (int32_t k = A->offsets[i]; k < A->offsets[i + 1]; k++) {
      const int32_t count = ++p->counts[i / p->span][A->columns[k] / p->span];
      if (count > p->fullest) p->fullest = count;
    }
}

/* From 1 up for a cell with entries, by the logarithm of their number. */
static int shade_of(const plot *p, int64_t y, int64_t x) {
  const int32_t count = x < p->wide ? p->counts[y][x] : 0;
  if (count == 0 || count == p->fullest) return count ? SHADES : 0;
  return 1 + (int)(SHADES * log(count) / log((double)p->fullest));
}

/* One path, with a stroke for each run of cells. */
static void print_shade(gzFile file, const plot *p, int shade) {
  gzprintf(file, "<path opacity=\"%g\" d=\"", (shade + 1.0) / (SHADES + 1));
  for (int64_t y = 0; y < p->high; y++)
    for (int64_t x = 0; x < p->wide; x++) {
      const int64_t first = x;
      while (shade_of(p, y, x) == shade) x++;
      if (x > first) gzprintf(file, "M%" PRId64 " %" PRId64 ".5H%" PRId64, first, y, x);
    }
  gzputs(file, "\"/>\n");
}

static void print(gzFile file, const void *data) {
  const plot *p = data;
  const double cell = SIDE / fmax(1, fmax((double)p->high, (double)p->wide));
  const int width = SIDE + 2 * MARGIN, height = HEADING + (int)(cell * (double)p->high) + MARGIN;
  spry_svg_begin(file, width, height, p->title);
  gzprintf(file, "<text x=\"%d\" y=\"44\" font-size=\"12\" fill=\"#555\">%d &#215; %d, %d entries",
           MARGIN, p->A.rows, p->A.cols, p->A.nnz);
  if (p->span > 1)
    gzprintf(file, "; a cell is %" PRId64 " &#215; %" PRId64 ", and darker is fuller", p->span,
             p->span);
  gzprintf(file,
           "</text>\n<g transform=\"translate(%d %d) scale(%g)\" fill=\"none\" stroke=\"#14427a\" "
           "shape-rendering=\"crispEdges\">\n",
           MARGIN, HEADING, cell);
  for (int shade = 1; shade <= SHADES; shade++) print_shade(file, p, shade);
  gzprintf(file,
           "<rect width=\"%" PRId64 "\" height=\"%" PRId64
           "\" stroke=\"#999\" stroke-width=\"%g\"/>\n</g>\n</svg>\n",
           p->wide, p->high, 1 / cell);
}

spry_status spry_mat_plot(spry_mat *A, const char *title, const char *path) {
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_LOCAL_MAT *csr = NULL;
  plot p = {.title = title ? title : ""};
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, A, SPRY_ON_HOST, &csr, &p.A));
  count_cells(&p);
  return SPRY_PASS(spry_write_file(path, print, &p));
}
