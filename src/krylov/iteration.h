/* An iteration is a method, the system that it works on, and the memory and the graphs to run it on
 * a block of right-hand sides. It knows nothing of b, x or the true residual. */
#pragma once

#include "krylov/method.h"

/* The systems, such as scaled ones, that an iteration keeps graphs for. */
enum { SPRY_SYSTEM_VARIANTS = 3 };

/* The iterations between two convergence checks, unless iterations are expensive. */
enum { SPRY_USUAL_BATCH = 16 };

typedef struct {
  const spry_method *method;
  spry_system system;
  bool needs_host; /* whether its caller must see each iteration */
  int variant;     /* of the system that the states point to */
  spry_krylov_block block;
  int64_t vectors; /* in each state */
  int step;        /* within the period, at which the next batch starts */
  struct spry_graph *graphs;
} spry_iteration;

/* NULL for method=auto. */
const spry_method *spry_method_for(const spry_options *options);

/* A basis can have no more vectors than the system has rows, or than there are iterations. */
static inline int64_t spry_restart_for(const spry_mat *A, const spry_options *o) {
  return (int64_t)fmax(
      1, fmin((double)spry_total_rows(A), (double)(o->maxit < o->restart ? o->maxit : o->restart)));
}

/* memory.c */

/* The number of right-hand sides to run side by side, of so many in all. */
int spry_block_width(const spry_iteration *it, int64_t columns);

/* Free it even after a failure. */
spry_status spry_allocate_iteration(spry_iteration *it, const spry_options *options, int width);
void spry_free_iteration(spry_iteration *it);

/* iteration.c */

/* Whether the steps run on one side with no help from the host, and so can run ahead of it. */
bool spry_runs_alone(const spry_iteration *it);

/* Starts the method, or resumes it, from the state's `seen` and its r. */
spry_status spry_start_method(spry_iteration *it, spry_krylov_state *s, bool resumes);

/* Issues so many iterations for all states, and waits for none. */
spry_status spry_issue_iterations(spry_iteration *it, int count);

/* The most iterations that any state may still need. */
int64_t spry_iterations_left(const spry_iteration *it);

/* Runs a batch of iterations, whose length suits their cost if `batch` is 0, and brings the states'
 * `seen` up to date. Steps that are issued after a stop change nothing, so the count is exact. A
 * graph replay sets no host/device flags, so it is only for unchanged matrices, and vectors that
 * have stayed on the device. */
spry_status spry_run_batch(spry_iteration *it, int batch, bool may_replay);

/* One iteration for one state alone, whose `seen` is then up to date. */
spry_status spry_iterate_once(const spry_iteration *it, spry_krylov_state *s);

/* The d that a state has found so far. */
spry_status spry_find_correction(const spry_iteration *it, spry_krylov_state *s, spry_vec **d);

spry_status spry_allocate_graphs(spry_iteration *it);
void spry_drop_graphs(spry_iteration *it);

/* operator.c: an iteration as the operator that applies the options' method to its argument, until
 * their rtol or maxit. It keeps the system's matrices alive. */
spry_status spry_iteration_operator(spry_system system, const spry_options *options,
                                    spry_mat **inverse);
