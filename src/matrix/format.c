#include "matrix/format.h"

#include <stddef.h>

int64_t spry_entries_beyond(const spry_row_lengths *lengths, int32_t width) {
  int64_t entries = 0;
  for (int32_t i = 0; i < lengths->rows; i++)
    if (lengths->of_row[i] > width) entries += lengths->of_row[i] - width;
  return entries;
}

static int32_t csr_width(const spry_row_lengths *lengths, int64_t wanted) {
  (void)lengths, (void)wanted;
  return 0;
}

static int32_t ell_width(const spry_row_lengths *lengths, int64_t wanted) {
  (void)wanted;
  return lengths->longest;
}

/* Bell and Garland's rule: an ELL column pays while at least a third of its slots hold entries. */
static bool pays(const spry_row_lengths *lengths, int32_t width) {
  const int64_t tail = spry_entries_beyond(lengths, width);
  const int64_t last_column = spry_entries_beyond(lengths, width - 1) - tail;
  return 3 * last_column >= lengths->pitch && width * lengths->pitch + tail <= INT32_MAX;
}

static int32_t hyb_width(const spry_row_lengths *lengths, int64_t wanted) {
  if (wanted >= 0) return (int32_t)wanted;
  int32_t low = 0, high = lengths->longest;
  while (low < high) {
    const int32_t middle = high - (high - low) / 2;
    if (pays(lengths, middle))
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

static const spry_format_rules spry_csr_format = {true, csr_width};
static const spry_format_rules spry_ell_format = {false, ell_width};
static const spry_format_rules spry_hyb_format = {true, hyb_width};

#define ROW(name) {#name, &spry_##name##_format},
static const struct {
  const char *name;
  const spry_format_rules *rules;
} formats[] = {SPRY_FORMATS(ROW)};

static bool exists(spry_format format) { return (size_t)format < sizeof formats / sizeof *formats; }

const char *spry_format_name(spry_format format) {
  return exists(format) ? formats[format].name : NULL;
}

const spry_format_rules *spry_format_rules_of(spry_format format) {
  return exists(format) ? formats[format].rules : NULL;
}
