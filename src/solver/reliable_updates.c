/* In single precision a recurrence soon drifts from the true residual, so the residual is
 * recomputed at short intervals. A method that can resume keeps its direction from one interval to
 * the next, and so its rate of convergence: these are Sleijpen and van der Vorst's reliable
 * updates. */
#include "solver/refinement.h"

/* The fall of the residual that ends an interval. One that is resumed costs about two iterations,
 * and any other also what the method has learnt. */
static const double resumed_fall = 1e-2, restarted_fall = 1e-4;

/* The share by which the two residuals' norms may differ, for the direction still to be of use. */
static const double most_drift = 0.25;

/* The first steps are the longest, and so leave the most rounding behind. Lengths are whole
 * batches. */
static int64_t resumed_length(int64_t done) { return done < 128 ? 32 : 64; }

void spry_limit_interval(const spry_method *method, spry_scalars *s) {
  const int64_t end = s->iterations + resumed_length(s->iterations);
  s->target = fmax(s->target, s->norm * (method->resume ? resumed_fall : restarted_fall));
  if (method->resume && s->limit > end) s->limit = end;
}

/* A right-hand side that the host has stopped is past the point at which its method can resume. */
bool spry_can_resume(const spry_method *method, const spry_rhs_state *state,
                     const spry_scalars *seen) {
  const bool has_paused = state->step_end == SPRY_LIMIT ||
                          (state->step_end == SPRY_TOLERANCE && seen->norm <= seen->target);
  return method->resume && has_paused && seen->norm > FLT_MIN / FLT_EPSILON / FLT_EPSILON &&
         fabs(state->now.norm / state->unit - seen->norm) <= most_drift * seen->norm;
}
