#include "io/svg.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* The bytes of the UTF-8 character that starts here; 0 if there is none that XML allows. */
static int character_length(const unsigned char *text) {
  const int length = *text < 0x80 ? 1 : *text < 0xc2 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
  uint32_t code = *text & (length > 1 ? 0xffU >> length : 0xffU);
  for (int k = 1; k < length; k++) {
    if ((text[k] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[k] & 0x3fU);
  }
  const uint32_t least[] = {0, ' ', 0x80, 0x800, 0x10000};
  const bool is_barred = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code >= least[length] && code <= 0x10ffff && !is_barred ? length : 0;
}

static void print_text(gzFile file, const char *text) {
  for (int length; *text; text += length ? length : 1) {
    length = character_length((const unsigned char *)text);
    if (length == 0)
      gzputc(file, '?');
    else if (strchr("<>&", *text))
      gzputs(file, *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;");
    else
      gzwrite(file, text, (unsigned)length);
  }
}

void spry_svg_begin(gzFile file, int width, int height, const char *title) {
  const double fitting_size = 1.7 * (width - 2 * SPRY_SVG_MARGIN) / (double)(strlen(title) + 1);
  gzprintf(file,
           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
           "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\">\n"
           "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
           "<text x=\"%d\" y=\"24\" font-size=\"%g\">",
           width, height, width, height, SPRY_SVG_MARGIN, fmin(15, fitting_size));
  print_text(file, title);
  gzputs(file, "</text>\n");
}
