/* Any bytes as text in XML. The programs draw too, so this needs nothing of the library. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The bytes of the UTF-8 character that starts here; 0 if there is none that XML allows. */
static inline int spry_xml_length(const unsigned char *text) {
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

typedef struct {
  char text[8];
} spry_xml_character;

/* Escapes the character at the cursor, and moves past it. A byte that starts none becomes "?". */
static inline spry_xml_character spry_take_xml(const char **cursor) {
  const char *text = *cursor;
  const int length = spry_xml_length((const unsigned char *)text);
  spry_xml_character c = {"?"};
  if (length > 0) memcpy(c.text, text, (size_t)length);
  if (strchr("<>&", *text))
    snprintf(c.text, sizeof c.text, "&%s;", *text == '<' ? "lt" : *text == '>' ? "gt" : "amp");
  *cursor += length > 0 ? length : 1;
  return c;
}
