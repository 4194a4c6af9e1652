/* A solver whose work is done by a solver on each of some workers. It sends them the matrices when
 * those change, and b and x for each solve, and brings back x and all that there is to report. The
 * calls are collective. Any of them may leave the solver with no delegate, to do the work itself.
 */
#pragma once

#include "solver/solver.h"
#include "workers/workers.h"

struct spry_delegate {
  spry_workers *workers;
  spry_copies A, P;
  spry_mat *M[SPRY_MAX_DEVICES]; /* for a given one */
  spry_solver *each[SPRY_MAX_DEVICES];
  spry_vec *b[SPRY_MAX_DEVICES], *x[SPRY_MAX_DEVICES];
  spry_block null_vectors; /* a copy of the given ones, for the next pattern */
  bool lack_null_vectors;
  uint64_t pattern_version; /* of A and P; 0 unless all is set up */
  uint64_t M_version;
  double copy_seconds;
};

static inline spry_block spry_block_on(const spry_worker *w, spry_axis axis, spry_vec *const each[],
                                       int64_t cols) {
  return (spry_block){.vector = each[w->number], .rows = w->partitions[axis]->count, .cols = cols};
}

/* delegate.c */

/* Gives the solver a delegate if its options ask for one, or brings that up to date. */
spry_status spry_update_delegate(spry_solver *solver);
void spry_drop_delegate(spry_solver *solver);

/* Passes a status on, unless it says that the work is too much for the ranks' leaders. */
spry_status spry_or_take_back(spry_solver *solver, spry_status status);

/* Gives the workers null vectors. After a new pattern, the second call gives them the same again;
 * it waits for a solve, since the user may first replace any that no longer hold. */
spry_status spry_delegate_nullspace(spry_solver *solver, const spry_block *vectors);
spry_status spry_restore_nullspace(spry_solver *solver);

/* Takes the first worker's choices and notes for the solver's own. */
spry_status spry_adopt_choices(spry_solver *solver);

/* delegated_solve.c */
spry_status spry_delegate_solve(spry_solver *solver, const spry_operand *B, const spry_operand *X,
                                spry_report *reports);
