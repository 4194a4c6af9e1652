#include "io/svg.h"
#include "core/xml.h"

#include <math.h>
#include <string.h>

void spry_svg_begin(gzFile file, int width, int height, const char *title) {
  const double fitting_size = 1.7 * (width - 2 * SPRY_SVG_MARGIN) / (double)(strlen(title) + 1);
  gzprintf(file,
           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
           "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\">\n"
           "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
           "<text x=\"%d\" y=\"24\" font-size=\"%g\">",
           width, height, width, height, SPRY_SVG_MARGIN, fmin(15, fitting_size));
  while (*title) gzputs(file, spry_take_xml(&title).text);
  gzputs(file, "</text>\n");
}
