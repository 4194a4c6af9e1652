/* A whole solve, set-up included, from a matrix on the device that has no plan yet. */
#pragma once

#include "bench.h"

/* Looks at a solver that has just solved, and may time further stages. */
typedef void inspector(const task *t, spry_solver *solver, double *us, void *found);

/* One side of a comparison. */
typedef struct {
  const char *options; /* on top of the task's */
  inspector *inspect;  /* may be NULL */
  void *found;
} contender;

/* Gives the task b = ones, and an x. */
void add_ones(task *t);

double us_since(const task *t, double start);

/* One solve, with the task's own matrix. */
spry_report solve_whole(const task *t, const contender *c, double *us);

/* New values, for an inspector to time the set-up for. */
void double_values(const task *t);

/* The solve that comes before the timed ones, with an inspector that doubles the values. It adds
 * its time and its peak of memory to the outcome. */
spry_report solve_first(const task *t, const contender *c, outcome *o);

/* The median of a few, each with a new copy of it. */
timing time_whole(const task *t, const contender *c);

/* The same, with the figures of an SpMV beside it. */
timing time_whole_and_product(const task *t, const contender *c);

/* A `time_more`: Spry's residual, iterations and set-up. */
void add_solve(const task *t, outcome *o);

/* The same, with the baseline's iterations and residual. */
void compare_solves(const task *t, outcome *o);
