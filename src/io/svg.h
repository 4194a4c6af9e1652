/* What the plots have in common. */
#pragma once

#include "io/output.h"

enum { SPRY_SVG_MARGIN = 24 };

/* Opens a white picture, with a title of plain UTF-8 text above y = 30. The caller closes it. */
void spry_svg_begin(gzFile file, int width, int height, const char *title);
