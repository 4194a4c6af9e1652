/* Factors that grow row by row on the host, since their size is not known in advance. */
#pragma once

#include "matrix/matrix.h"

enum { SPRY_QUEUE_DEPTH = 6 }; /* of a tree with 64 branches at each node, for any column */

/* Each entry has a column, and an item of the user's: a level of fill, or a value. */
typedef struct {
  spry_context *ctx;
  int32_t rows;
  int64_t item_bytes;

  /* The finished rows. */
  int32_t *offsets, *pivot_slots, *columns;
  void *items;
  int64_t count, capacity;

  /* The working row: an item for every column, and a queue of the columns yet to be visited. That
   * has a bit for each column, and each further level a bit for each word of the one before. */
  void *row;
  uint64_t *queue[SPRY_QUEUE_DEPTH];
  int32_t depth, word; /* the word has the latest visit; between rows it is a spare, empty one */

  spry_buffer fixed, growing;
} spry_rows;

/* Declares rows that are freed when their scope ends. */
#define SPRY_LOCAL_ROWS __attribute__((cleanup(spry_rows_free))) spry_rows
spry_status spry_rows_start(spry_context *ctx, int32_t rows, int64_t item_bytes, spry_rows *r);
void spry_rows_free(spry_rows *r);

/* Queues a column, which must lie beyond those visited, and returns whether it is new. */
static inline bool spry_rows_queue(const spry_rows *r, int32_t j) {
  const uint64_t before = r->queue[0][j >> 6], bit = UINT64_C(1) << (j & 63);
  r->queue[0][j >> 6] = before | bit;
  for (int level = 1; !before && level < r->depth; level++)
    j >>= 6, r->queue[level][j >> 6] |= UINT64_C(1) << (j & 63);
  return !(before & bit);
}

/* Takes the least column from the queue, or else returns -1. */
static inline int32_t spry_rows_visit(spry_rows *r) {
  if (!r->queue[0][r->word]) {
    if (!*r->queue[r->depth - 1]) return r->word = r->rows / 64 + 1, -1;
    r->word = 0;
    for (int level = r->depth - 1; level > 0; level--)
      r->word = 64 * r->word + __builtin_ctzll(r->queue[level][r->word]);
  }
  const int32_t least = 64 * r->word + __builtin_ctzll(r->queue[0][r->word]);
  for (int level = 0, word = r->word; level < r->depth; level++, word >>= 6)
    if (r->queue[level][word] &= r->queue[level][word] - 1) break;
  return least;
}

/* Adds an entry to the finished row i. Columns must ascend, and every row must have its diagonal.
 */
spry_status spry_rows_keep(spry_rows *r, int32_t i, int32_t j, const void *item);

/* A matrix of the finished pattern, placed as `like` is, which has no values yet. */
spry_status spry_rows_to_matrix(const spry_rows *r, const spry_mat *like, spry_mat **A);
