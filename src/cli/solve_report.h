/* What spry solve prints. */
#pragma once

#include "cli/result.h"

/* Takes a report for each column, and returns whether all of them converged. */
bool report_solve(const arguments *args, const problem *p, const spry_solver *solver,
                  const spry_report *reports);

/* A line for each column that did not converge, as a comment for the file of x. Free it. */
char *describe_failures(const spry_report *reports, int64_t columns);
