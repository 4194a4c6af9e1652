/* A whole solve, set-up included, from a matrix on the device that has no plan yet. */
#pragma once

#include "bench.h"

/* Looks at a solver that has just solved, and may time further stages. */
typedef void inspector(const task *t, const spry_solver *solver, double *us, void *found);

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

/* The median of a few, each with a new copy of it. */
timing time_whole(const task *t, const contender *c);

/* The same, with the figures of an SpMV beside it. */
timing time_whole_and_product(const task *t, const contender *c);

/* A `time_more`: both sides' iterations and residuals, and Spry's set-up. */
void compare_solves(const task *t, outcome *o);
