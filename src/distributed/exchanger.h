/* A neighbour exchange of rows of numbers, on the host or the device. Unless MPI takes device
 * memory, device rows are staged through pinned memory, overlapping the stream's later work. */
#pragma once

#include "comm/exchange.h"
#include "matrix/operand.h"

typedef struct {
  spry_arena arena;
  spry_exchange exchange;
  spry_operand buffers[2]; /* row-major, with a row for each item of a list */
  spry_side side;

  int64_t room; /* the bytes for each item, in the memory below */
  void *pinned, *exposed;
  spry_buffer pooled;

  spry_list from;
  spry_async_copy copy;
  bool is_under_way;
} spry_exchanger;

/* An exchanger that is all zeros may be freed too. */
void spry_exchanger_free(spry_exchanger *c);

bool spry_exchanger_is_direct(const spry_exchanger *c);

/* Makes the buffers ready for rows of this type and width. Only a larger row allocates. */
spry_status spry_exchanger_fit(spry_exchanger *c, spry_side side, spry_type type, int32_t width);

/* Sends the buffer of `from` and receives into the other. `work`, if any, runs meanwhile. */
spry_status spry_exchanger_run(spry_exchanger *c, spry_list from,
                               spry_status (*work)(const spry_call *), const spry_call *call);

/* The same in two halves. The first has an all-reduce, so it starts on all ranks or on none. */
spry_status spry_exchanger_begin(spry_exchanger *c, spry_list from);
spry_status spry_exchanger_end(spry_exchanger *c);

/* A vector of indices, whose elements on the host are the caller's to write. */
spry_status spry_index_vector(spry_context *ctx, int64_t count, spry_vec **x, int32_t **indices);

/* Row k of the buffer = row rows[k] of X. */
spry_status spry_pick_rows(spry_side side, const spry_operand *X, spry_vec *rows,
                           const spry_operand *buffer);

/* Adds alpha times row k of the buffer to row rows[k] of Y. Where a row of Y gets several, only the
 * first names it and the others have -1; `next` leads from each to the next, or is -1. */
spry_status spry_deposit_rows(spry_side side, spry_scalar alpha, const spry_operand *buffer,
                              spry_vec *rows, spry_vec *next, const spry_operand *Y);
