/* Systems on which a norm of the residual misleads, for one rank or for several. */
#pragma once

#include "precond_fixture.h"
#include "solver_fixture.h"

/* How a suite makes its operands. `part` is what this rank has of a vector on the rows of op(A). */
typedef struct {
  spry_mat *(*mat)(entries list);
  const number *(*part)(spry_mat *A, spry_op op, const number *whole);
} system_maker;

/* Solves from zero with these options. If `wanted` is given, an x that has converged must be within
 * `tolerance` of it. */
spry_report solve_and_compare(const system_maker *make, entries list, const number *b,
                              const char *options, const number *wanted, double tolerance);

/* Poisson's equation, with its boundary imposed by penalties and by unit rows. */
void expect_boundaries_to_cost_little(const system_maker *make, const char *options);

void expect_no_false_solution(const system_maker *make, const char *options);
void expect_lines_to_fit(const system_maker *make);

/* A Neumann problem whose right side is rounded, and so has no solution. */
void expect_best_iterate(const system_maker *make, const char *options);
