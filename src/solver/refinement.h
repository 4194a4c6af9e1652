/* Iterative refinement. Each step recomputes the residual r = b - A x, scales it to a norm near 1,
 * has the iteration solve A d = r from d = 0, and adds d to x. So a method never sees the user's
 * vectors or the scale of b, and only a recomputed residual can end a solve as converged. A restart
 * is such a step, and so is the recovery from a breakdown. */
#pragma once

#include "nullspace/nullspace.h"
#include "precond/precond.h"
#include "solver/series.h"
#include "solver/working_copy.h"

#include <spry/solver.h>

/* Which system the method runs on. */
typedef enum { SPRY_AS_GIVEN, SPRY_ROWS_SCALED, SPRY_COLUMNS_SCALED, SPRY_SCALINGS } spry_scaling;

/* The norms of r that criterion=auto adds: with the rows scaled, and off the boundary rows. */
enum { SPRY_SCALED_NORM, SPRY_FREE_NORM, SPRY_ADDED_NORMS };

/* What such a norm is held against. The factors are on rtol times b's norm. */
typedef struct {
  double b_norm; /* 0 if the test does not apply */
  double slack;  /* what is accepted */
  double aim;    /* what a method on scaled rows goes on to */
} spry_added_test;

/* One right-hand side, through the whole of a solve. */
typedef struct {
  int64_t number;
  spry_report report; /* whose reason is 0 while the column is waiting or being solved */
  spry_series history;
  int64_t limit; /* on the iterations, for the method in use */
  double b_norm, first_norm;
  double b_size; /* what the criterion takes for |b| */
  spry_added_test added[SPRY_ADDED_NORMS];
  double least, most; /* the extreme eigenvalues that CG has met */
  double removed;     /* the norm that the latest residual had outside A's range */
  double needed;      /* the iterations still to come, by the latest review */
  bool misses_range;  /* whether that norm alone kept the final residual above the target */
  bool is_guessed;    /* whether earlier solutions have changed the guess, and set `first_norm` */
  bool has_retried;   /* after some iterations */
  bool is_at_floor;   /* whether rounding x to its type leaves as large a residual */
  bool is_past_help;  /* whether no other method would do better */
  bool has_boundary;  /* whether |b| is far from what it is with the boundary rows eliminated */
  bool needs_scaling; /* whether it is so far that the method would only follow those rows */
  bool weighs_terms;  /* whether the rows' weights have begun to follow x */
  spry_scaling scaling, next_scaling; /* in use, and to try next; the same if there is no other */
  bool has_tried[SPRY_SCALINGS];
} spry_rhs;

/* How good an x is, from its recomputed residual r. */
typedef struct {
  double norm;         /* of r, which is within A's range if a null space is known */
  double removed;      /* the norm of the rest */
  double size, target; /* r's norm of the kind that the criterion takes, and the one to reach */
  double added[SPRY_ADDED_NORMS];
  double error;       /* the report's */
  double whole_error; /* the same with the part outside the range */
  double rank;        /* by which the best x is the least */
  double gradient;    /* in least squares, |A^H r| / |r|, of the columns as the method has them */
  double slope;       /* the gradient at which every test of it would pass */
  double imbalance;   /* the part of r along the columns, over |b| */
  bool misses_range;  /* whether r with the rest would fail the criterion */
  bool misleads;      /* whether it is far worse by the added tests than it seems */
} spry_quality;

/* The state of one right-hand side while the loop works on it. */
typedef struct {
  spry_rhs *column; /* NULL if this place in the block is idle */
  spry_vec *b, *x;
  double x_norm;            /* negative if it is not known */
  spry_quality now, before; /* the latest step */
  double aim;               /* the share of the target at which a step aims */
  double unit;              /* what r was divided by */
  spry_reason step_end;     /* 0 before the first step */
  int fruitless_steps;      /* in a row */
  bool has_moved;           /* whether the latest step changed x, and left the old one in d */
  bool resumes;             /* whether the next goes on in its direction */

  int64_t first_iteration, next_review; /* of the method in use */

  double lowest;     /* the least residual that the latest step's recurrence had */
  int64_t lowest_at; /* its iteration; 0 if the step cannot be run again */
  double best;       /* the least rank so far */
  bool is_past_best; /* whether that was not this x, but the work vector `best` */
} spry_rhs_state;

/* The tridiagonal matrix that CG's coefficients give in one step, times the first alpha. */
typedef struct {
  spry_series diagonal, squares; /* the second of the entries beside it */
  double first_alpha, last_alpha;
} spry_lanczos;

/* What the solver keeps for each right-hand side of a block, beside the method's state. A vector
 * that is never used takes no memory. */
typedef struct {
  spry_rhs_state state;
  spry_lanczos lanczos;
  spry_vec *full[2];   /* d and r in the type of x: the method's own, unless precision is mixed */
  spry_vec *trial[2];  /* another x and its residual */
  spry_vec *probe[2];  /* the same shapes, for the tests of an x */
  spry_vec *packed[2]; /* b and x, where they are not contiguous */
  spry_vec *best, *weights;
  spry_system scaled;
} spry_rhs_work;

/* The norms of A's rows, or of its columns. */
typedef struct {
  double largest, least; /* the second of those that are not zero */
  double spread;         /* their ratio; 0 if the norms are much alike */
  double weakness;    /* the most that a row's norm exceeds its diagonal by; 0 if that is little */
  spry_vec *inverses; /* current only with a spread */
  bool are_unequal;   /* whether criterion=auto must test for it */
} spry_scales;

/* What is known of the scale of A. */
typedef struct {
  spry_scales rows, cols;
  spry_vec *boundary; /* the inverse diagonal in the rows that hold little else; NULL if none */
  bool has_penalty;   /* whether those rows outweigh the others */

  spry_scaling in_use;
  spry_mat *A, *M; /* the scaled operators, made at first use */
  spry_vec *spare;
} spry_equilibration;

/* What a preconditioner's age has cost. */
typedef struct {
  bool is_lagging; /* behind the matrix */
  double iterations,
      decades;   /* of a solve while it was fresh, and of that one's fall in residual */
  double excess; /* the iterations since then, beyond that rate */
} spry_lag;

/* How a method is getting on with one right-hand side. */
typedef struct {
  int64_t done, left; /* its iterations, and those that `maxit` still allows */
  double needed;      /* those still to come, at its recent rate */
} spry_pace;

typedef spry_status spry_reviewer(void *data, spry_pace pace, bool *gives_up);

typedef struct {
  spry_mat *A;            /* the user's */
  spry_mat *P;            /* another to build the preconditioner from, or NULL */
  spry_mat *M;            /* the user's, or the loop's own, even if that is the identity */
  spry_working_copy copy; /* on which the iteration runs, if there is one */
  spry_nullspace null;
  spry_options options;     /* with no "auto" for the method or the preconditioner */
  spry_iteration iteration; /* whose method is NULL unless all is set up */
  spry_system coloured;     /* its system in M's numbering; A is NULL if there is none */
  spry_rhs_work work[SPRY_MAX_BLOCK];
  spry_equilibration scales;
  spry_lag lag;
  uint64_t stamp;     /* of the matrices, at the latest set-up */
  double matrix_norm; /* a lower bound, if the stopping test needs one */
  double matrix_norm_inf;
  bool is_given;         /* whether M is the user's */
  bool presumes_regular; /* in that no null space was searched for with these values */
  bool needs_solution;   /* so that a least-squares x has not converged */

  bool can_fall_back;    /* whether another choice would follow a failure */
  bool is_too_slow;      /* by the latest review, so that no more columns need try */
  spry_reviewer *review; /* which is asked now and again, while there is another choice */
  void *review_data;

  spry_monitor *monitor;
  void *monitor_data;
  bool is_watched; /* by a monitor on any rank */
  bool is_stopped; /* by one */
} spry_refinement;

/* The matrix from which residuals are recomputed. */
static inline spry_mat *spry_true_matrix(const spry_refinement *loop) {
  return spry_mat_alone(loop->A);
}

static inline bool spry_is_mixed(const spry_refinement *loop) {
  return loop->options.precision == SPRY_MIXED_PRECISION;
}

static inline bool spry_is_least_squares(const spry_refinement *loop) {
  return loop->options.method == SPRY_METHOD_lsqr;
}

/* Whether the target residual moves with x, so that the host must test it. */
static inline bool spry_has_moving_target(const spry_refinement *loop) {
  return loop->options.criterion >= SPRY_BY_BACKWARD_ERROR;
}

static inline bool spry_builds_lanczos(const spry_refinement *loop) {
  return loop->options.method == SPRY_METHOD_cg || loop->options.method == SPRY_METHOD_cg1;
}

/* Whether the user chose the iteration to stop at, by a monitor or by leaving no other way to end.
 */
static inline bool spry_ends_on_request(const spry_refinement *loop, spry_reason failure) {
  return failure == SPRY_STOPPED ||
         (failure == SPRY_LIMIT && loop->options.rtol == 0 && loop->options.atol == 0);
}

static inline bool spry_has_claimed(const spry_rhs_state *state) {
  return state->step_end == SPRY_TOLERANCE || state->step_end == SPRY_LEAST_SQUARES;
}

static inline bool spry_is_running(const spry_rhs_state *state) {
  return state->column && !state->column->report.reason;
}

/* The norm of r that the method follows. */
static inline double spry_method_norm(const spry_rhs *column, const spry_quality *q) {
  return column->scaling == SPRY_ROWS_SCALED ? q->added[SPRY_SCALED_NORM] : q->norm;
}

/* The power of two nearest below the norm that the type can hold along with its inverse. */
static inline double spry_unit_for(spry_type type, double norm) {
  const double most = spry_is_single(type) ? 126 : 1022;
  return exp2(fmax(-most, fmin(most, logb(norm))));
}

/* The iterations for which a history has room from the start. */
static inline int64_t spry_expected_iterations(const spry_refinement *loop) {
  return loop->options.maxit < 10000 ? loop->options.maxit : 10000;
}

/* set_up.c */

/* Whether the matrices and their plans are as they were at the latest set-up. */
bool spry_is_current(const spry_refinement *loop);

/* Makes these the options in use. If they are already, it only catches up with the matrix. */
spry_status spry_set_up_refinement(spry_refinement *loop, const spry_options *options,
                                   int64_t columns);

/* Lays out the memory for so many columns. */
spry_status spry_fit_columns(spry_refinement *loop, int64_t columns);

/* spry_mat_makes_room for A. The caches of its coloured copy go too. */
bool spry_loop_makes_room(spry_refinement *loop, spry_status status);

/* Frees all that it has made for its matrix and its options. */
void spry_clear_refinement(spry_refinement *loop);

/* lag.c */

/* Whether to keep the preconditioner through these new values. */
bool spry_may_lag(const spry_refinement *loop);

/* The iterations after which a solve stops to refresh one that lags. */
int64_t spry_lagging_limit(const spry_refinement *loop);

void spry_count_lag(spry_refinement *loop, const spry_rhs *column);

/* scales.c */

/* How many times rtol a test may allow once A is scaled. */
enum { SPRY_LEAST_SLACK = 10, SPRY_MOST_SLACK = 100 };
double spry_slack_of(const spry_refinement *loop);

/* Finds the norms of the rows, and for least squares of the columns, and the boundary rows. */
spry_status spry_measure_scales(spry_refinement *loop);
void spry_drop_scales(spry_refinement *loop);

/* Improves an operator's estimates, before a method runs on them. */
spry_status spry_refine_scales(spry_refinement *loop, spry_scaling scaling);

/* What scales a right-hand side's residual. With a weakness that depends on x, and must be made
 * first. */
spry_vec *spry_row_weights(const spry_refinement *loop, const spry_rhs_work *work);
spry_status spry_weigh_rows(const spry_refinement *loop, const spry_rhs_work *work, spry_vec *x,
                            spry_vec *weights);

/* The norm that a fused reduction finds: scaled_squares for |D x|, or free_squares. */
spry_status spry_norm_by(const spry_refinement *loop, spry_fused_id squares, spry_vec *D,
                         spry_vec *x, double *norm);

/* scaled.c */

/* Makes the iteration run on that system. */
spry_status spry_use_scaling(spry_refinement *loop, spry_scaling scaling);

/* Whether the method should leave the system that it runs on, though it has not failed there. */
bool spry_wants_scaling(const spry_refinement *loop, const spry_rhs_state *state);

/* The system to go on with, or the one in use if there is no other. */
spry_scaling spry_next_scaling(const spry_refinement *loop, const spry_rhs_state *state);

/* coloured.c */

/* Makes that system, if the preconditioner has the multicolour ordering and is up to date. */
spry_status spry_set_up_coloured(spry_refinement *loop);
void spry_drop_coloured(spry_refinement *loop);

/* Between steps. Goes back to the user's numbering if a monitor has changed A or M. */
spry_status spry_drop_stale_colours(spry_refinement *loop);

/* If the method runs on it, these permute its r in place, and give its d in the user's order. */
spry_status spry_enter_colours(const spry_refinement *loop, const spry_krylov_state *krylov);
spry_status spry_leave_colours(const spry_refinement *loop, const spry_krylov_state *krylov,
                               spry_vec **d);

/* criterion.c */

/* Finds the column's norms of b. It spoils the work vectors d and r. */
spry_status spry_measure_b(const spry_refinement *loop, spry_rhs_work *work);

/* Sets r to the residual of x, whose norm may be negative if it is not known. */
spry_status spry_assess(const spry_refinement *loop, const spry_rhs_work *work, spry_vec *x,
                        double x_norm, spry_vec *r, spry_quality *q);

/* SPRY_TOLERANCE or SPRY_LEAST_SQUARES if the state's x meets the criterion, and else 0.
 * spry_last_word is for an x on which the method has given up. `is_at_floor` says that the
 * recurrence converged, but rounding keeps refinement from lowering the true residual. */
spry_reason spry_convergence(const spry_refinement *loop, const spry_rhs_state *state);
spry_reason spry_last_word(const spry_refinement *loop, const spry_rhs_state *state,
                           bool is_at_floor);

/* The norm of the residual that rounding x to its type may leave. A must have entries. */
spry_status spry_find_floor(const spry_refinement *loop, const spry_rhs_work *work, double *norm);

/* The norm that the method must reach. */
double spry_method_target(const spry_refinement *loop, const spry_rhs_state *state);

/* The size of the residual to reach, for an x of this size. */
double spry_target_for(const spry_refinement *loop, const spry_rhs *column, double x_size);

/* backward.c: stops right-hand side i if ending its step now would meet a moving target. */
spry_status spry_test_moving_target(spry_refinement *loop, int i);

/* least_squares.c: adds the tests of the gradient to the quality of an x with this residual. */
spry_status spry_assess_gradient(const spry_refinement *loop, const spry_rhs_work *work,
                                 spry_vec *r, spry_quality *q);

/* best.c */

/* Keeps the x from before the latest step, if that was the best so far and this one is worse. */
spry_status spry_keep_best(spry_rhs_work *work);

/* After this failure, makes x about as good as any that the solve passed through. */
spry_status spry_return_to_best(spry_refinement *loop, int i, spry_reason failure);

/* verdict.c: recomputes the residual of right-hand side i, and gives its column a reason if it is
 * finished. */
spry_status spry_judge(spry_refinement *loop, int i);

/* refinement.c */

/* Refines the block's right-hand sides until each has its reason. */
spry_status spry_refine(spry_refinement *loop);

/* Scales the recomputed r for the method, and sets the method's first scalars. */
spry_status spry_begin_step(spry_refinement *loop, int i);

/* The d, in the type of x and in the state's unit, that the current step has found so far. */
spry_status spry_correction(spry_refinement *loop, int i, spry_vec **d);

/* reliable_updates.c */

/* Shortens a step to the interval between reliable updates that single precision needs. */
void spry_limit_interval(const spry_method *method, spry_scalars *s);

/* Whether the method can go on from the interval that it has ended, with the recomputed
 * residual. */
bool spry_can_resume(const spry_method *method, const spry_rhs_state *state,
                     const spry_scalars *seen);

/* progress.c: starts the method from each state's `seen`, and iterates until all of those say stop.
 */
spry_status spry_iterate(spry_refinement *loop);

/* condition.c */

spry_status spry_restart_lanczos(spry_context *ctx, spry_lanczos *T, int64_t room);
spry_status spry_extend_lanczos(spry_context *ctx, spry_lanczos *T, const spry_log_entry *entry);

/* Widens the column's eigenvalues to those of the Lanczos matrix, and reports their ratio. */
void spry_estimate_condition(const spry_lanczos *T, spry_rhs *column);
