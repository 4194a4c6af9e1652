/* Operators: matrices with no entries, which are known by what they do to one vector. */
#pragma once

#include "matrix/operand.h"

/* The `multiply` of a kind that has only `apply`. */
spry_status spry_multiply_by_columns(const spry_call *call);
