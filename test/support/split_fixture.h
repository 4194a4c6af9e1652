/* Systems with fields, and the dense definitions of precond=fieldsplit. */
#pragma once

#include "precond_fixture.h"

typedef struct {
  entries list;
  int32_t *fields;
} split_system;

/* Well conditioned and unsymmetric. The fields are mixed at random. */
split_system coupled_system(int64_t n, int fields);
split_system random_saddle(int64_t n, bool is_stabilised); /* a third of whose rows are field 1 */

/* The same with the unknowns in a random order. */
split_system renumbered(split_system s);

/* Flow in the unit square on a staggered grid of n x n cells: the two velocities, and then the
 * pressure, which is field 1. A vortex is differenced upwind, or else centrally. */
typedef struct {
  int64_t n;
  double wind, mass;    /* over the viscosity */
  double stabilisation; /* on the pressure's diagonal, with the other sign */
  enum { FLOATING, PINNED_ROW, PINNED_ROW_AND_COLUMN, REMOVED } pressure;
  bool is_central;
} flow;

split_system staggered_flow(flow f);
number *consistent_rhs(entries list);

/* A form of the preconditioner. With no `schur`, it has A's own diagonal blocks. */
typedef struct {
  const char *split, *schur;
} split_form;

extern const split_form plain_forms[], schur_forms[]; /* each ends with NULLs */

/* Each inner solver is exact, or else Jacobi. For schur=given, S is on the rows of field 1. */
square defined_split(split_system s, split_form form, bool is_exact, square S);
