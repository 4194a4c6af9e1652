/* A solver is a refinement loop, the policy that chooses its options, and a solve's columns. */
#pragma once

#include "solver/candidates.h"
#include "solver/guesses.h"
#include "solver/refinement.h"

/* Where "auto" stands among its candidates. */
typedef struct {
  spry_refinement *loop;
  spry_options asked; /* with "auto" in them */
  spry_candidates candidates;
  int present;
  bool is_mixed;    /* whether single precision is asked for, applies, and has not failed */
  bool starts_over; /* at the next solve, because falling back did not help */
  double setup_seconds;
  char notes[4096];
  size_t notes_length; /* without the latest solve's findings, which the next note replaces */
} spry_policy;

typedef struct {
  spry_rhs *all;
  int64_t count, room;
} spry_columns;

typedef struct spry_delegate spry_delegate; /* see solver/delegate.h */

struct spry_solver {
  spry_delegate *delegate; /* with one, the rest only holds what the user gave and may ask for */
  spry_refinement loop;
  spry_policy policy;
  spry_columns columns;
  spry_guesses guesses;
  uint64_t set_ups;         /* so far, for values that may have changed */
  uint64_t pattern_version; /* of A, at the latest set-up */
  bool is_solving;
};

static inline bool spry_is_past_help(const spry_rhs *column) {
  return column->is_past_help || column->report.reason == SPRY_INCONSISTENT;
}

static inline uint64_t spry_pattern_version_of(const spry_refinement *loop) {
  return spry_true_matrix(loop)->pattern_version + (loop->P ? loop->P->pattern_version : 0);
}

/* solver.c */

/* Creates a solver with these options and no others. P and M may be NULL. */
spry_status spry_solver_make(spry_mat *A, spry_mat *P, spry_mat *M, const spry_options *options,
                             spry_solver **solver);

/* Whether they suit each other and the method. It also picks up changes made without a call. */
spry_status spry_check_matrices(const spry_solver *solver);

/* Sets up again if a matrix has changed, and lays out the memory for so many columns. */
spry_status spry_solver_set_up(spry_solver *solver, int64_t columns);

/* auto.c */

/* Sets the loop up as asked, or with the first candidate that suits the matrix. */
spry_status spry_choose(spry_policy *policy, int64_t columns);

/* The same with another candidate that can be set up, if there is one. */
spry_status spry_fall_back(spry_policy *policy, const spry_report *failure, int64_t columns,
                           bool *has_fallen_back);

/* The same with the present candidate in full precision. */
spry_status spry_leave_mixed(spry_policy *policy, int64_t columns);

spry_reviewer spry_review; /* whose data is the policy */

/* retry.c */

/* The iteration at which the state's column stops, with the method and the scaling in use. */
int64_t spry_limit_for(const spry_policy *policy, const spry_rhs_state *state);

/* Queues the failed columns again, if there is more to try. */
spry_status spry_arrange_retry(spry_policy *policy, spry_columns columns, bool *retries);

/* advice.c: ends the notes with what this solve has found. */
void spry_note_findings(spry_policy *policy, spry_columns columns);

/* notes.c */

void spry_clear_notes(spry_policy *policy);
__attribute__((format(printf, 2, 3))) void spry_note(spry_policy *policy, const char *format, ...);

/* The method and the preconditioner in use, between two texts. */
void spry_note_choice(spry_policy *policy, const char *before, const char *after);
void spry_note_failure(spry_policy *policy, const spry_report *failure);
void spry_note_cause(spry_policy *policy); /* of the latest error */

/* The options and the modes that were given but have no effect. */
void spry_note_unused(spry_policy *policy);
void spry_note_scaling(spry_policy *policy, spry_scaling scaling);
