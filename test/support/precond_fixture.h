/* Preconditioners, and small dense matrices to hold them against. */
#pragma once

#include "fixture.h"

typedef struct {
  int64_t n;
  number *cells;
} square;

static inline number *cell(square A, int64_t i, int64_t j) { return &A.cells[i * A.n + j]; }

square zero_square(int64_t n);
square square_of(entries list);
entries entries_in(square A); /* leaves zeros out */
square principal_part(square A, int64_t count, const int64_t *members);
square inverse_of(square A);

/* Unsymmetric in pattern and values, with a diagonal that dominates its row and its column. */
square dominant_square(int64_t n, int percent);

/* The Laplacian of a square grid with no boundary condition. A multiplier for the mean value makes
 * it regular, and is a dense first row and column with no diagonal entry. */
entries neumann_grid(int64_t side, bool has_multiplier);

/* The options are a format for printf. */
spry_mat *precond_for(spry_mat *A, const char *options, ...) __attribute__((format(printf, 2, 3)));

/* Checks M's products in each op, to some hundreds of roundings of their norms. */
void expect_action(spry_mat *M, square wanted);

/* Scales each of A's rows by its own factor from 1 to 2, and returns the result. */
square change_values(spry_mat *A);

/* Overwrites the slots of M's matrix A, and updates M. */
spry_status update_with(spry_mat *A, spry_mat *M, int64_t count, const number *values);

/* What a solver counts on: new values move nothing and build nothing, and once M is prepared its
 * products allocate nothing, can be captured, and repeat bit for bit. */
void expect_steady_state(spry_mat *A, const char *options);
