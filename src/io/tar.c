#include "io/tar.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  char name[100], mode_and_owner[24], size[12], time[12], checksum[8], type, link[100], magic[8],
      owner_and_device[80], prefix[155], unused[12];
} header;

_Static_assert(sizeof(header) == SPRY_HEAD_BYTES, "the input's head is the first header");

/* A number is in octal, or if its first bit is set in base 256, as GNU tar writes large ones. */
static int64_t number_in(const char *field, int width) {
  char digits[16];
  snprintf(digits, sizeof digits, "%.*s", width, field);
  if ((unsigned char)*field < 0x80) return strtoll(digits, NULL, 8);
  uint64_t number = 0;
  for (int k = 1; k < width; k++) number = number << 8 | (unsigned char)field[k];
  return (int64_t)number;
}

static bool is_header(const header *h) {
  header blanked = *h;
  memset(blanked.checksum, ' ', sizeof blanked.checksum);
  int64_t sum = 0;
  for (size_t k = 0; k < sizeof blanked; k++) sum += ((const unsigned char *)&blanked)[k];
  return sum == number_in(h->checksum, sizeof h->checksum);
}

bool spry_is_tar(const spry_input *input) {
  return spry_input_is_binary(input) && is_header((const header *)input->head);
}

static spry_status damaged(const spry_tar *tar) {
  return SPRY_FAIL(SPRY_ERR_FILE, "cannot read %s: the archive has a damaged header",
                   tar->input->name);
}

static spry_status count_skipped(spry_tar *tar, int64_t bytes) {
  tar->skipped += bytes;
  if (tar->skipped <= (int64_t)SPRY_SKIPPED_GIB << 30) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_PARSE,
                   "%s: the archive's other files pass the limit of %d GiB; unpack it first",
                   tar->input->name, SPRY_SKIPPED_GIB);
}

static spry_status read_header(spry_tar *tar, header *h) {
  spry_input *input = tar->input;
  const int64_t rest = input->left == SPRY_TO_THE_END ? 0 : input->left + tar->padding;
  int got;
  SPRY_TRY(count_skipped(tar, rest + (int64_t)sizeof *h));
  input->left = rest + (int64_t)sizeof *h;
  SPRY_TRY(spry_input_skip(input, rest));
  return spry_input_read(input, (char *)h, sizeof *h, &got);
}

/* A name or a size that is too long for a header comes before it, as a member of type L from GNU
 * tar, or of type x with records such as "18 path=A/A_b.mtx\n". */
static spry_status read_extension(spry_tar *tar, char type, int64_t *size) {
  char text[4 * SPRY_MEMBER_NAME_BYTES] = "";
  int got;
  SPRY_TRY(spry_input_read(tar->input, text, sizeof text - 1, &got));
  if (type == 'L') snprintf(tar->name, sizeof tar->name, "%.*s", (int)sizeof tar->name - 1, text);
  for (char *record = text, *key; type == 'x' && record < text + got;) {
    const long length = strtol(record, &key, 10);
    if (length <= 0 || length > text + got - record) break;
    record += length;
    record[-1] = '\0';
    if (strncmp(key, " path=", 6) == 0) snprintf(tar->name, sizeof tar->name, "%.1023s", key + 6);
    if (strncmp(key, " size=", 6) == 0) *size = strtoll(key + 6, NULL, 10);
  }
  return count_skipped(tar, got);
}

spry_status spry_tar_next(spry_tar *tar) {
  *tar->name = '\0';
  for (int64_t long_size = 0;;) {
    header h;
    SPRY_TRY(read_header(tar, &h));
    if (memcmp(&h, &(header){0}, sizeof h) == 0) return *tar->name = '\0', SPRY_OK;
    const int64_t size = long_size ? long_size : number_in(h.size, sizeof h.size);
    if (!is_header(&h) || size < 0 || size > INT64_MAX / 2) return damaged(tar);
    tar->input->left = size;
    tar->padding = -size & (SPRY_HEAD_BYTES - 1);
    long_size = 0;
    if (h.type == 'L' || h.type == 'x') {
      SPRY_TRY(read_extension(tar, h.type, &long_size));
    } else if (h.type == '0' || h.type == '\0') {
      const int prefix = h.magic[5] == ' ' ? 0 : sizeof h.prefix; /* GNU's "ustar " has none */
      if (!*tar->name)
        snprintf(tar->name, sizeof tar->name, "%.*s%s%.100s", prefix, h.prefix,
                 prefix && *h.prefix ? "/" : "", h.name);
      return *tar->name ? SPRY_OK : damaged(tar);
    } else {
      *tar->name = '\0';
    }
  }
}
