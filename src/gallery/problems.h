/* Partial differential equations on a grid, an entry at a time. */
#pragma once

#include <stdint.h>

/* An entry, as the points of its row and its column, and which unknown each is at its point. */
typedef struct {
  int64_t size; /* of the grid, along each axis */
  int64_t at[3], to[3];
  int unknown_at, unknown_to;
} spry_grid_entry;

typedef double spry_problem(const spry_grid_entry *);

/* These are asked only for entries on the axes through a point. */
spry_problem spry_poisson2d, spry_poisson3d, spry_aniso3d, spry_jump3d, spry_convdiff3d;

spry_problem spry_elasticity3d;
