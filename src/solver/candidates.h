/* The methods and preconditioners that "auto" chooses among, and what each is expected to cost. */
#pragma once

#include "matrix/matrix.h"

enum { SPRY_CANDIDATES = 14, SPRY_NO_CANDIDATE = -1 };

/* The seconds of a candidate that is worth a turn only when nothing else is left, and of one that
 * has shown that it will not arrive. */
#define SPRY_LAST_RESORT 1e20
#define SPRY_HOPELESS 1e30

typedef struct {
  spry_options options;
  enum { SPRY_UNCHECKED, SPRY_UNSUITED, SPRY_AVAILABLE, SPRY_FAILED } standing;
  int visits;
  double set_up_seconds, iteration_seconds;
  double solve_seconds; /* by a model at first, and then by its rate */
} spry_candidate;

/* The caller sets the first part. */
typedef struct {
  const spry_options *asked; /* with "auto" in them */
  spry_mat *A;
  spry_mat *source; /* of the preconditioner */
  spry_mat *given;  /* the user's preconditioner, or NULL */
  bool is_hermitian;
  int64_t columns; /* that share a set-up; at least 1 */

  spry_candidate all[SPRY_CANDIDATES]; /* roughly from the weakest to the most robust */
  double lu_exceeds;                   /* the seconds that lu is known to take more than */
} spry_candidates;

static inline bool spry_picks_precond(const spry_candidates *c) {
  return c->asked->precond == SPRY_AUTO && !c->given;
}

/* For each right-hand side. */
static inline double spry_seconds_of(const spry_candidates *c, const spry_candidate *k) {
  return k->set_up_seconds / (double)c->columns + k->solve_seconds;
}

/* Whether the preconditioner that is named is not Hermitian even if its matrix is. */
bool spry_spoils_symmetry(const spry_options *o);

/* The following are collective, and those that pick may give SPRY_NO_CANDIDATE. */

/* Lists them all, and picks the one to start with. */
spry_status spry_list_candidates(spry_candidates *c, int *first);

/* The one that promises to be quickest, of all that have not failed. */
spry_status spry_quickest_candidate(spry_candidates *c, int *pick);

/* The same among those that could do better than a slow one, within so many seconds. */
spry_status spry_quicker_candidate(spry_candidates *c, int slow, double seconds, int *pick);

/* The one to follow a solve that has failed, or was cut short as too slow. */
spry_status spry_candidate_after(spry_candidates *c, int row, bool was_slow, int *pick);

/* Rules out a candidate whose set-up has failed, and those with the same preconditioner. */
void spry_rule_out(spry_candidates *c, int failed, spry_status status);

/* Whether there may be one besides this. */
bool spry_has_other_candidate(const spry_candidates *c, int present);

/* The candidate with this preconditioner that suits the solver, or NULL. */
const spry_candidate *spry_candidate_with(const spry_candidates *c, int64_t precond);

/* Whether a direct solve of A has failed. */
bool spry_seems_singular(const spry_candidates *c);
