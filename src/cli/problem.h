/* The operands of spry spmv, spry trsv and spry solve. */
#ifndef SPRY_CLI_PROBLEM_H
#define SPRY_CLI_PROBLEM_H

#include "cli/cli.h"

typedef struct {
  spry_context *ctx;
  spry_mat *A;
  spry_block given, result; /* column-major, with no gaps */
} problem;

problem load_matrix(const arguments *args);
spry_block filled(const problem *p, int64_t rows, int64_t cols, double value);

/* Reads columns, or with no path makes one of ones. A complex file makes the matrix complex too. */
spry_block load_columns(const arguments *args, problem *p, const char *path, bool as_long_as_a_row);

/* The same for what --rhs names. */
spry_block load_rhs(const arguments *args, problem *p);

/* A record that starts with what ran where. */
record begin_result(const arguments *args, const problem *p);

/* Prints the profile, if it was asked for, and frees everything. */
void close_problem(const arguments *args, problem *p);

#endif
