/* Singular systems with known least-squares solutions, for one rank or for several. */
#pragma once

#include "convergence_fixture.h"

/* Diffusion on three square grids whose rows are interleaved, and then an empty row. The first two
 * grids float, and the third is anchored. */
enum { BODIES = 3 };
typedef struct {
  entries list;
  number *x;       /* with no part in the null space */
  number *b;       /* A x */
  number *outside; /* as long as b, and orthogonal to the range */
} singular_system;

/* Unless the matrix is to be Hermitian, its rows are scaled, and so the adjoint has other null
 * vectors. */
singular_system floating_bodies(int64_t side, bool hermitian);

/* With b in the range and outside it, and with the null space found, declared and given. */
void expect_least_squares(const system_maker *make, int64_t side, bool hermitian,
                          const char *options);
