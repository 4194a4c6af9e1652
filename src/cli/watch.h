/* Watching a solve: progress on a terminal, and stopping for Ctrl-C. */
#pragma once

#include "cli/cli.h"

/* spry_solve_block(), which SIGINT and SIGTERM stop in good order. They stay caught afterwards, so
 * that the results get written; a second one, a second later, ends the program. */
spry_status solve_and_watch(spry_solver *solver, const spry_block *B, const spry_block *X,
                            spry_report *reports);
