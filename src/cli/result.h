/* Checking, reporting and saving what a command has computed. */
#pragma once

#include "cli/problem.h"

/* These say why the result is no answer, or give NULL. The second takes the difference between the
 * two sides of the command's equation, found in f64. */
const char *flaw_in_values(const problem *p);
const char *flaw_in_integers(const problem *p, const spry_block *difference);

/* Writes the result, if --output was given. `op` is that of which it has the rows. */
void save_result(const arguments *args, const problem *p, spry_op op, const char *comment);

/* A record that starts with what ran where, and on which b. */
record begin_result(const arguments *args, const problem *p);

/* Saves the result of --op, tells of its flaw, closes the problem and returns the exit status. */
int end_with_result(const arguments *args, problem *p, const char *flaw);
