/* Systems for multigrid, and what its tests ask of a hierarchy. */
#pragma once

#include "precond_fixture.h"
#include "solver_fixture.h"

/* The iterations that the solver takes for b = ones, which must converge. */
int64_t iterations_of(spry_solver *solver, spry_mat *A);
#define AMG_ITERATIONS(A, ...) iterations_of(solver_for(A, "precond=amg " __VA_ARGS__), A)

spry_level level_of(const spry_mat *M, int64_t k);
double complexity_of(const spry_mat *M);

/* Linear elements on triangles: the cells of an n x n grid whose points have been shaken, each cut
 * along a random diagonal. The points are numbered at random, and those on the border are fixed. */
entries mesh_laplacian(int64_t n);

/* The 5-point Laplacian on an n x n grid. Each link to the right has this weight, and each link to
 * the left the other. */
entries plane(int64_t n, number rightwards, number leftwards);

/* Bilinear elements on an n x n grid with a fixed border, each so many times as high as wide. */
entries stretched_grid(int64_t n, double aspect);

/* The same entries, whose nodes of this size were consecutive, numbered by component. */
entries by_component(entries list, int64_t size);
