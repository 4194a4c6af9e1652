/* Tar archives. No mutation would keep a header's checksum, so the input is a list of members,
 * parted by form feeds. Each starts with a line: its type, its name, and after a tab any size. */
#include "fuzz.h"

enum { BLOCK = 512, MOST_BLOCKS = 32, SIZE = 124, CHECKSUM = 148, TYPE = 156, MAGIC = 257 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void put_header(const char *line, size_t length, size_t size, char *header) {
  const size_t name = least(strcspn(line, "\t"), length);
  snprintf(header + SIZE, 12, "%011o", (unsigned)size);
  if (name > 0) memcpy(header, line + 1, least(name - 1, 100)), header[TYPE] = *line;
  if (name < length) memcpy(header + SIZE, line + name + 1, least(length - name - 1, 12));
  memcpy(header + MAGIC, "ustar", sizeof "ustar");
  unsigned sum = 8 * ' ';
  for (int k = 0; k < BLOCK; k++) sum += (unsigned char)header[k];
  snprintf(header + CHECKSUM, 8, "%06o", sum);
}

void fuzz(const char *text, size_t size) {
  static char archive[MOST_BLOCKS * BLOCK];
  memset(archive, 0, sizeof archive);
  size_t used = 0;
  for (const char *at = text; *at; at += *at == '\f') {
    const size_t line = strcspn(at, "\n\f");
    const char *content = at + line + (at[line] == '\n');
    const size_t length = strcspn(content, "\f"), blocks = 1 + (length + BLOCK - 1) / BLOCK;
    if (used + (blocks + 3) * BLOCK > sizeof archive) break;
    put_header(at, line, length, archive + used);
    memcpy(archive + used + BLOCK, content, length);
    used += blocks * BLOCK;
    at = content + length;
  }
  check_file(archive, used + BLOCK + size % 600 - 30); /* the size picks the type, and may cut it */
}
