/* Rounding may flush small values to zero, but never a whole row or column. */
#pragma once

#include "context/arena.h"

enum { SPRY_HAS_UNDERFLOW = 1, SPRY_HAS_NONZERO = 2 };

/* Which of these each row, or each column, has. */
typedef struct {
  const char *name;
  int64_t count;
  unsigned char *flags;
} spry_underflow_flags;

/* Allocates the flags of a name and a count, and clears them. */
spry_status spry_clear_underflow(spry_arena *arena, spry_underflow_flags *lines);

/* Refuses the first that has only underflows. */
spry_status spry_check_underflow(const spry_underflow_flags *lines, spry_type type);
