/* Nearly all lines of a coordinate file hold two indices and a value, and nothing to remark on. The
 * threads share those out. Any other line ends the run, and is left to the full parser. */
#include "io/reader.h"

#include <string.h>

/* A piece is worth a thread. */
enum { PIECE_BYTES = 4096, MOST_PIECES = SPRY_MAX_LINE / PIECE_BYTES + 1 };

typedef struct {
  char *text, *end; /* of the lines that are left */
  int64_t entry;    /* the place in the list of the first of them */
} piece;

static const char *skip_gap(const char *at) {
  while (*at == ' ' || *at == '\t') at++;
  return at;
}

/* These return the end of the word, or NULL, which they also pass on. */
static const char *take_index(const char *at, int64_t size, int32_t *index) {
  int64_t number;
  if (!at) return NULL;
  at = spry_scan_digits(skip_gap(at), &number);
  *index = (int32_t)(number - 1);
  return number >= 1 && number <= size && spry_is_blank(*at) ? at : NULL;
}

static const char *take_number(const char *at, double *number) {
  if (at) at = spry_scan_decimal(skip_gap(at), number);
  return at && spry_is_blank(*at) ? at : NULL;
}

/* Returns the length of a plain line, or else 0. */
static int64_t take_line(const spry_reader *r, const char *line, int64_t k) {
  const spry_triplets *list = r->list;
  spry_scalar value = spry_real(1);
  const char *at = take_index(line, list->rows, spry_rows_in(list) + k);
  at = take_index(at, list->cols, spry_cols_in(list) + k);
  if (!list->is_pattern) at = take_number(at, &value.re);
  if (spry_says(r, SPRY_FIELD, SPRY_COMPLEX)) at = take_number(at, &value.im);
  if (!at || !spry_fits(list->type, value) || spry_underflows(list->type, value)) return 0;
  if (!list->is_pattern) spry_store(list->type, list->values.data, k, value);
  at = skip_gap(at);
  at += *at == '\r';
  return *at == '\n' ? at + 1 - line : 0;
}

static void take_piece(const spry_reader *r, piece *p) {
  const int64_t room = r->list->capacity < r->list->claimed ? r->list->capacity : r->list->claimed;
  piece left = *p; /* so that threads share no cache line */
  for (int64_t length; left.text < left.end && left.entry < room; left.text += length, left.entry++)
    if (!(length = take_line(r, left.text, left.entry))) break;
  *p = left;
}

/* Cuts the whole lines ahead into pieces, and returns their count. */
static int cut_pieces(const spry_reader *r, piece *pieces) {
  char *text = r->lines.ahead, *const end = r->lines.end;
  int count = 0;
  for (int64_t entry = r->list->count;; count++) {
    piece *p = &pieces[count];
    *p = (piece){text, text, entry};
    for (char *ending;
         text - p->text < PIECE_BYTES && (ending = memchr(text, '\n', (size_t)(end - text)));
         entry++)
      p->end = text = ending + 1;
    if (p->end - p->text < PIECE_BYTES) return count + 1;
  }
}

void spry_take_plain_lines(spry_reader *r) {
  if (spry_says(r, SPRY_SYMMETRY, SPRY_SKEW)) return;
  piece pieces[MOST_PIECES];
  const int count = cut_pieces(r, pieces);
#pragma omp parallel for num_threads((int)fmin(count, (double)r->request.ctx->options.threads))
  for (int n = 0; n < count; n++) take_piece(r, &pieces[n]);
  const piece *last = pieces;
  while (last < pieces + count - 1 && last->text == last->end) last++;
  const int64_t taken = last->entry - r->list->count;
  r->list->count += taken;
  r->lines.ahead = last->text;
  r->lines.number += taken;
  r->lines.numbers += taken * (2 + !r->list->is_pattern + spry_says(r, SPRY_FIELD, SPRY_COMPLEX));
}
