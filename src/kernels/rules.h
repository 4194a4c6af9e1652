/* What each rule does with the latest sums. */
#ifndef SPRY_KERNELS_RULES_H
#define SPRY_KERNELS_RULES_H

#include "kernels/sweeps.h"

#include <float.h>

/* a / b, or zero and a stop if there is no such number. */
SPRY_SHARED spry_scalar spry_quotient(spry_scalars *s, spry_scalar a, spry_scalar b) {
  const spry_scalar quotient = spry_over(a, b);
  const bool finite = spry_is_finite(a) && spry_is_finite(b);
  if (finite && spry_is_finite(quotient)) return quotient;
  if (!s->stop) s->stop = finite ? SPRY_BREAKDOWN : SPRY_NON_FINITE;
  return spry_real(0);
}

/* Ends an iteration, given the residual's squared norm in the first sum. */
SPRY_SHARED void spry_end_iteration(spry_scalars *s) {
  const double norm = sqrt(s->sum[0].re);
  s->iterations++;
  if (!isfinite(norm))
    s->stop = SPRY_NON_FINITE;
  else if (norm <= s->target)
    s->stop = SPRY_TOLERANCE;
  else if (s->iterations >= s->limit)
    s->stop = SPRY_LIMIT;
}

SPRY_SHARED void spry_rule_start(spry_scalars *s) { s->rho = s->sum[0]; }

SPRY_SHARED void spry_rule_alpha(spry_scalars *s) {
  s->owed = s->k[SPRY_ALPHA] = spry_quotient(s, s->rho, s->sum[0]);
}

SPRY_SHARED void spry_rule_cg_beta(spry_scalars *s) {
  spry_end_iteration(s);
  s->k[SPRY_BETA] = spry_quotient(s, s->sum[1], s->rho);
  s->rho = s->sum[1];
}

/* A half step that reaches the target counts as an iteration; going on would divide 0 by 0. */
SPRY_SHARED void spry_rule_bicgstab_half(spry_scalars *s) {
  if (sqrt(s->sum[0].re) <= s->target) spry_end_iteration(s);
}

SPRY_SHARED void spry_rule_bicgstab_omega(spry_scalars *s) {
  s->k[SPRY_OMEGA] = spry_quotient(s, spry_conj(s->sum[0]), s->sum[1]);
}

SPRY_SHARED void spry_rule_bicgstab_beta(spry_scalars *s) {
  const spry_scalar rho = s->sum[1];
  s->owed = spry_real(0);
  spry_end_iteration(s);
  /* The shadow residual has norm near 1, so a rho this small is nothing but rounding. */
  if (!s->stop && spry_abs(rho) <= DBL_EPSILON * sqrt(s->sum[0].re)) s->stop = SPRY_BREAKDOWN;
  s->k[SPRY_BETA] = spry_times(spry_quotient(s, rho, s->rho),
                               spry_quotient(s, s->k[SPRY_ALPHA], s->k[SPRY_OMEGA]));
  s->rho = rho;
}

SPRY_SHARED void spry_apply_rule(spry_rule rule, spry_scalars *s) {
  if (s->stop) return;
  switch (rule) {
#define SPRY_APPLY(name) \
  case SPRY_RULE_##name: spry_rule_##name(s); break;
    SPRY_RULES(SPRY_APPLY)
  case SPRY_NO_RULE: break;
  }
}

#endif
