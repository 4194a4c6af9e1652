/* AMGX's additions to Matrix Market. A line such as "%%AMGX 1 1 rhs solution" announces them. */
#pragma once

#include "io/reader.h"

/* After the entries come the blocks of the diagonal, the right-hand side, and a guess. */
typedef struct {
  bool counts_from_0, has_diagonal, has_rhs, has_guess;
  int64_t block_size; /* 0 if none is given */
} spry_amgx;

/* Whether the text follows the first % of that line. */
bool spry_is_amgx_mark(const char *text);

/* Takes the current line, if it is that one. */
bool spry_take_amgx_line(spry_reader *r, spry_amgx *amgx);

/* Adds the diagonal to the current part, which is the matrix. */
spry_status spry_read_amgx_diagonal(spry_reader *r, const spry_amgx *amgx);

/* Reads the other parts, for a matrix of this shape. */
spry_status spry_read_amgx_vectors(spry_reader *r, const spry_amgx *amgx, int64_t rows,
                                   int64_t cols);
