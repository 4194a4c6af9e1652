/* What spry solve prints. */
#ifndef SPRY_CLI_SOLVE_REPORT_H
#define SPRY_CLI_SOLVE_REPORT_H

#include "cli/problem.h"

/* Takes a report for each column, and returns whether all of them converged. */
bool report_solve(const arguments *args, const problem *p, const spry_solver *solver,
                  const spry_report *reports);

#endif
