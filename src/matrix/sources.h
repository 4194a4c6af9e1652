/* A value map as a matrix of i32, whose values are the sources. Any operation that moves entries
 * then carries the map along. The caller destroys each result, even on failure. */
#pragma once

#include "matrix/workspace.h"

/* The map of a CSR matrix. */
spry_status spry_sources_of(const spry_workspace *w, spry_mat *A, spry_mat **sources);

/* A CSR matrix with that pattern and map, which refers to an array of `count` values. It has A's
 * type and placement, and its values are yet to be gathered. */
spry_status spry_mat_of_sources(const spry_workspace *w, spry_mat *sources, int64_t count,
                                const spry_mat *A, spry_mat **B);

/* Stored zeros on the diagonal. In a map they have no source. */
spry_status spry_zero_diagonal(const spry_workspace *w, spry_type type, int64_t rows, spry_mat **D);
