/* A multigrid cycle, which knows nothing of how its levels were made. It only issues work, so a
 * solver's graph holds it whole. */
#pragma once

#include "precond/amg/smoother.h"

typedef struct spry_cycle_level {
  spry_mat *A;
  spry_mat *P, *R; /* from and to the coarser level, and each other's adjoints; NULL on the last */
  double weight;   /* on the coarse correction */
  spry_smoother smoother;
  spry_mat *solver; /* any operator near A's inverse, which then stands in for all the rest */
  const struct spry_cycle_level *coarser;
  spry_vec *b, *x, *work;
} spry_cycle_level;

/* One cycle on op(A) x = b from this level down, starting from zero or from `result`. It visits
 * each coarser level once in a V cycle, and twice in a W cycle. */
spry_status spry_run_cycle(int visits, spry_op op, const spry_cycle_level *l, spry_vec *b,
                           bool from_zero, spry_vec *result);
spry_status spry_prepare_level(spry_op op, const spry_cycle_level *l);

/* Lowers the weight of a Hermitian level until it is safe to visit twice. The coarser ones must be
 * so already. `ranks` is a matrix on all the ranks that take part. */
spry_status spry_tame_level(spry_cycle_level *l, const spry_mat *ranks);
