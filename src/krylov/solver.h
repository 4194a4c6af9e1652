/* A solver is a method and a preconditioner, which "auto" may exchange, and the memory to run them.
 * A solve hands its columns to the tracks, a panel at a time, and each panel runs in cycles. */
#ifndef SPRY_KRYLOV_SOLVER_H
#define SPRY_KRYLOV_SOLVER_H

#include "krylov/method.h"
#include "krylov/series.h"

#include <spry/solver.h>

/* One right-hand side, through the whole of a solve. */
typedef struct {
  spry_report report; /* whose reason is 0 while the column waits for a track, or has one */
  spry_series history;
  int64_t limit; /* on the iterations, for the method in use */
  double b_norm, first_norm;
  double b_size;      /* b's norm of the kind that the criterion takes */
  double least, most; /* the extreme eigenvalues that CG has met */
  bool is_past_help;  /* whether no other method would do better */
} spry_rhs;

/* What a track is doing for a column. The norms are recomputed ones. */
typedef struct {
  spry_rhs *column; /* NULL if the track is idle */
  spry_vec *b, *x;
  double norm, previous_norm;         /* of r, now and before the latest cycle */
  double gradient, previous_gradient; /* |A^H r| / |r|, in a least-squares solve */
  double size;                        /* r's norm of the kind that the criterion takes */
  double target, aim;    /* for that size, and the share of that at which a cycle aims */
  double unit;           /* what r was divided by */
  spry_reason cycle_end; /* 0 before the first cycle */
  int fruitless_cycles;  /* in a row */
  bool has_moved;        /* whether the latest cycle changed x */
  bool resumes;          /* whether the next goes on in its direction */
} spry_job;

/* What the solver keeps for each track, beside the method's own. */
typedef struct {
  spry_job job;
  spry_series lanczos; /* CG's alpha and beta in this cycle, by turns */
  spry_vec *full[2];   /* d and r in the type of x: the track's own, unless precision is mixed */
  spry_vec *trial[2];  /* an x and its residual, for criterion=backward-inf */
  spry_vec *staged[2]; /* b and x, where they are not contiguous */
} spry_desk;

typedef struct {
  void *graph;
  bool has_run; /* a first run allocates, uploads and loads kernels, which a recording must not */
} spry_recording;

/* Where "auto" stands on its ladder of choices. */
typedef struct {
  int rung;
  bool is_hermitian, suits_amg;
  bool is_mixed;    /* whether single precision is asked for, applies, and has not failed */
  bool can_climb;   /* whether a sturdier choice is left */
  bool starts_over; /* at the next solve, because climbing did not help */
  char notes[2048];
} spry_choice;

struct spry_solver {
  spry_mat *A;        /* the user's */
  spry_mat *single;   /* its copy, in mixed precision */
  spry_system system; /* on the one or the other; with one rank, on only its own block */
  spry_mat *M;        /* the user's, or the solver's own, even if that is the identity */
  bool is_given;
  spry_options asked, options; /* with "auto" in them, and as they are in use */
  spry_choice choice;
  const spry_method *method;

  spry_panel panel;
  spry_desk desks[SPRY_MAX_TRACKS];
  int64_t vectors;                 /* in each track */
  spry_recording *recordings;      /* of a batch from each step of the period */
  uint64_t stamp, pattern_version; /* of the matrices, at the latest set-up */
  double matrix_norm;              /* a lower bound, if the stopping test needs one */
  double matrix_norm_inf;
  double setup_seconds;

  spry_monitor *monitor;
  void *monitor_data;
  bool is_watched; /* by a monitor on any rank */
  bool is_stopped; /* by one */
  bool is_solving;
  spry_rhs *columns;
  int64_t column_count, column_room;
};

static inline spry_context *spry_solver_context(const spry_solver *solver) {
  return spry_mat_context(solver->A);
}

/* The matrix from which residuals are recomputed. */
static inline spry_mat *spry_true_matrix(const spry_solver *solver) {
  return spry_mat_alone(solver->A);
}

static inline bool spry_is_mixed(const spry_solver *solver) {
  return solver->options.precision == SPRY_MIXED_PRECISION;
}

static inline bool spry_is_least_squares(const spry_solver *solver) {
  return solver->options.method == SPRY_METHOD_lsqr;
}

/* Whether the residual to reach moves with x, so that the host must test it. */
static inline bool spry_has_moving_target(const spry_solver *solver) {
  return solver->options.criterion >= SPRY_BY_BACKWARD_ERROR;
}

static inline bool spry_builds_lanczos(const spry_solver *solver) {
  return solver->options.method == SPRY_METHOD_cg || solver->options.method == SPRY_METHOD_cg1;
}

static inline bool spry_is_running(const spry_job *job) {
  return job->column && !job->column->report.reason;
}

/* The iterations for which a history has room from the start. */
static inline int64_t spry_expected_iterations(const spry_solver *solver) {
  return solver->asked.maxit < 10000 ? solver->asked.maxit : 10000;
}

/* solver.c */

const spry_method *spry_method_for(const spry_options *options);

/* Whether the matrices and their plans are as they were at the latest set-up. */
bool spry_is_current(const spry_solver *solver);

/* Sets up again if a matrix has changed, and lays out the tracks for so many columns. */
spry_status spry_solver_set_up(spry_solver *solver, int64_t columns);

/* Makes these the options in use. If they are already, it only catches up with the matrix. */
spry_status spry_equip(spry_solver *solver, const spry_options *options, int64_t columns);

/* Frees all that the solver has made for its matrix and its options. */
void spry_unequip(spry_solver *solver);

/* choice.c */

/* Equips the solver as asked, or with the first choice that suits the matrix. */
spry_status spry_choose(spry_solver *solver, int64_t columns);

/* After this failure, equips it with the next choice that can be set up, if there is one. */
spry_status spry_climb(spry_solver *solver, const spry_report *failure, bool *has_climbed);

/* After this failure in mixed precision, equips it with the same choice in full. */
spry_status spry_leave_mixed(spry_solver *solver, const spry_report *failure);

/* panel.c */

/* Whether the steps run on one side with no help from the host, so that they can run ahead of it.
 */
bool spry_runs_alone(const spry_solver *solver);

spry_status spry_fit_panel(spry_solver *solver, int64_t columns);
void spry_drop_recordings(spry_solver *solver);
void spry_drop_panel(spry_solver *solver);

/* criterion.c */

/* A vector's norm of the kind that the criterion takes. The Euclidean one may be given, or else be
 * negative. */
spry_status spry_size_of(const spry_solver *solver, spry_vec *x, double norm, double *size);

/* The size of the residual to reach, for an x of this size. */
double spry_target_for(const spry_solver *solver, const spry_rhs *column, double x_size);

/* Sets the job's size and target, and its report's error, from its recomputed residual. */
spry_status spry_apply_criterion(const spry_solver *solver, spry_job *job, spry_vec *r);

/* Stops the track if it would meet a moving target, were its cycle to end now. */
spry_status spry_test_moving_target(spry_solver *solver, int track);

/* cycles.c */

/* Works on the tracks' jobs until each has its reason. */
spry_status spry_run_jobs(spry_solver *solver);

/* The norm that x would have if the track's cycle ended now, and the d in its type that would make
 * it so. */
spry_status spry_foresee(spry_solver *solver, int track, spry_vec **d, double *x_norm);

/* legs.c */

/* Brings a cycle's end as near as single precision needs it. */
void spry_shorten_to_leg(const spry_method *method, spry_scalars *s);

/* Whether the method can go on from the leg that it has ended, with the recomputed residual. */
bool spry_can_resume(const spry_method *method, const spry_job *job, const spry_scalars *seen);

/* iterate.c */

/* Starts the method from each track's `seen`, and iterates until all of those say stop. */
spry_status spry_iterate(spry_solver *solver);

/* condition.c */

/* Widens the column's eigenvalues to those of the Lanczos matrix, and reports their ratio. */
void spry_estimate_condition(const spry_series *lanczos, spry_rhs *column);

#endif
