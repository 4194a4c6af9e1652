/* Factors that grow row by row on the host, since their size is not known in advance. */
#pragma once

#include "matrix/matrix.h"

/* Each entry has a column, and an item of the user's: a level of fill, or a value. */
typedef struct {
  spry_context *ctx;
  int32_t rows;
  int64_t item_bytes;

  /* The finished rows. */
  int32_t *offsets, *pivot_slots, *columns;
  void *items;
  int64_t count, capacity;

  /* The working row: an item for every column, and a heap of the columns yet to be visited. */
  void *row;
  bool *is_queued;
  int32_t *queue, queued;

  spry_buffer fixed, growing;
} spry_rows;

/* Declares rows that are freed when their scope ends. */
#define SPRY_LOCAL_ROWS __attribute__((cleanup(spry_rows_free))) spry_rows
spry_status spry_rows_start(spry_context *ctx, int32_t rows, int64_t item_bytes, spry_rows *r);
void spry_rows_free(spry_rows *r);

/* Queues a column, which must lie beyond those visited, and returns whether it is new. */
bool spry_rows_queue(spry_rows *r, int32_t j);

/* Takes the least column from the queue, which is not empty. */
int32_t spry_rows_visit(spry_rows *r);

/* Adds column j of the working row to the finished row i. Columns must ascend, and every row must
 * have its diagonal. */
spry_status spry_rows_keep(spry_rows *r, int32_t i, int32_t j);

/* A matrix of the finished pattern, placed as `like` is, whose values on the host are unwritten. */
spry_status spry_rows_to_matrix(const spry_rows *r, const spry_mat *like, spry_mat **A);
