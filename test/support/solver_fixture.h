/* Solvers in every method, and systems for them. */
#pragma once

#include "fixture.h"

/* Options that name each method: alone, or with no, a diagonal and a general preconditioner. */
extern const char *const methods[], *const setups[];
#define FOR_EACH_METHOD(method) for (const char *const *method = methods; *method; method++)
#define FOR_EACH_SETUP(setup) for (const char *const *setup = setups; *setup; setup++)

bool names(const char *options, const char *method);
bool needs_hermitian(const char *options);

/* Whether this build has a preconditioner, given by its name or as the first of some options. */
bool is_built(const char *precond);
void need_lu(void); /* or else skips the test */

/* One that the variant's type can reach, and the default of solver_for. */
double tolerance(void);

/* The options are a format for printf. M may be NULL. */
spry_solver *solver_with(spry_mat *A, spry_mat *M, const char *options, ...)
    __attribute__((format(printf, 3, 4)));
#define solver_for(A, ...) solver_with(A, NULL, __VA_ARGS__)

/* Also checks that the report and the history agree. */
spry_report solve(spry_solver *solver, spry_vec *b, spry_vec *x);
const double *history_of(const spry_solver *solver, int64_t column); /* a copy */

double true_residual(entries list, spry_vec *b, spry_vec *x);

/* Definite, with a varied diagonal and one long row and column. */
entries arrow(int64_t n, bool hermitian);

/* Solves PSBLAS's PDE samples, which must take as many iterations as they do there on one rank or
 * on two. `vec_for` makes a vector for A from the values of all rows. */
void expect_psblas_counts(int parts, spry_mat *read(const char *source),
                          spry_vec *vec_for(spry_mat *A, const number *values));
