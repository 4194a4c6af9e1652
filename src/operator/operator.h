/* Operators: matrices with no entries, which are known by what they do to one vector. */
#ifndef SPRY_OPERATOR_OPERATOR_H
#define SPRY_OPERATOR_OPERATOR_H

#include "matrix/operand.h"

/* The `multiply` of a kind that has only `apply`. */
spry_status spry_multiply_by_columns(const spry_call *call);

#endif
