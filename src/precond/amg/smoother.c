#include "precond/amg/smoother.h"
#include "operator/spectrum.h"

enum { POWER_STEPS = 20 };

/* The estimate is from below. The iteration runs on W A less the shift, which widens the gap. */
static const double margin = 1.1, shift = 0.5;

/* Roots go in pairs from the two ends, and the pairs in the same order again, so that no partial
 * product grows large. This is Lebedev and Finogenov's order, where the count is a power of two. */
/* NOLINTNEXTLINE(misc-no-recursion): the count halves */
static int64_t root_at(int64_t step, int64_t count) {
  if (count % 2 && step == count - 1) return count / 2;
  const int64_t pair = root_at(step / 2, count / 2);
  return step % 2 ? count - 1 - pair : pair;
}

static double step_length(const spry_smoother *s, int64_t step) {
  if (s->uses_l1) return 4 / (3 * s->radius);
  const double degree = (double)s->steps, least = 0.6 / degree;
  const double place = cos(M_PI * ((double)root_at(step, s->steps) + 0.5) / degree);
  return 2 / (s->radius * (1 + least + (1 - least) * place));
}

spry_status spry_smooth(const spry_smoother *s, spry_op op, spry_mat *A, spry_vec *b,
                        bool from_zero, spry_vec **x) {
  spry_vec *weights = op == SPRY_OP_H && s->conjugated_weights ? s->conjugated_weights : s->weights;
  for (int64_t k = 0; k < s->steps; k++) {
    const spry_relaxation r = {1, step_length(s, k), weights, b};
    spry_vec *from = x[0], *to = x[1];
    SPRY_TRY(from_zero && k == 0
                 ? SPRY_RUN_FUSED(scaled_multiply, {weights, b, to}, .k = {spry_real(r.step)})
                 : spry_mat_relax(op, A, r, from, to));
    x[0] = to, x[1] = from;
  }
  return SPRY_OK;
}

/* Power iteration that the host need not wait for: over so few steps, nothing needs rescaling. */
spry_status spry_tighten_radius(spry_smoother *s, spry_mat *A, const spry_mat *ranks) {
  SPRY_LOCAL_VEC *zero = NULL;
  SPRY_LOCAL_VEC *even = NULL;
  SPRY_LOCAL_VEC *odd = NULL;
  SPRY_TRY(spry_mat_work_vector(A, &zero));
  SPRY_TRY(spry_mat_work_vector(A, &even));
  SPRY_TRY(spry_mat_work_vector(A, &odd));
  spry_vec *const x[] = {even, odd};
  const spry_relaxation power = {-shift, -1, s->weights, zero};
  SPRY_TRY(spry_randomise(ranks, s->weights, 0, x[0]));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, s->weights, x[0], x[0]));
  for (int step = 0; step < POWER_STEPS; step++)
    SPRY_TRY(spry_mat_relax(SPRY_OP_N, A, power, x[step % 2], x[1 - step % 2]));
  double growth;
  SPRY_TRY(
      spry_growth(ranks->comm, s->weights, x[1 - POWER_STEPS % 2], x[POWER_STEPS % 2], &growth));
  if (isnormal(growth)) s->radius = fmin(s->radius, margin * (growth + shift));
  return SPRY_OK;
}
