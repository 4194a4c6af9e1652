/* The scalar updates that several methods share. A method's own are beside its kernels. */
#pragma once

#include "backend/kernels/norm.h"
#include "backend/kernels/tables.h"

#include <float.h>

/* The first reason stands. */
SPRY_SHARED void spry_stop(spry_scalars *s, spry_reason reason) {
  if (!s->stop) s->stop = reason;
}

/* a / b, or zero and a stop if there is no such number. */
SPRY_SHARED spry_scalar spry_quotient(spry_scalars *s, spry_scalar a, spry_scalar b) {
  const spry_scalar quotient = spry_over(a, b);
  const bool finite = spry_is_finite(a) && spry_is_finite(b);
  if (finite && spry_is_finite(quotient)) return quotient;
  spry_stop(s, finite ? SPRY_BREAKDOWN : SPRY_NON_FINITE);
  return spry_real(0);
}

SPRY_SHARED void spry_end_iteration(spry_scalars *s, double norm) {
  const spry_log_entry entry = {norm, s->k[SPRY_ALPHA].re, s->k[SPRY_BETA].re};
  s->log[s->iterations++ % SPRY_MAX_BATCH] = entry;
  s->norm = norm;
  if (!isfinite(norm))
    s->stop = SPRY_NON_FINITE;
  else if (norm <= s->target)
    s->stop = SPRY_TOLERANCE;
  else if (s->iterations >= s->limit)
    s->stop = SPRY_LIMIT;
}

/* Takes the next rho, and makes beta its ratio to the last. One at or below `noise` is a zero. */
SPRY_SHARED void spry_take_rho(spry_scalars *s, spry_scalar rho, double noise) {
  if (fabs(rho.re) + fabs(rho.im) <= noise) spry_stop(s, SPRY_BREAKDOWN);
  if (s->iterations > 0) s->k[SPRY_BETA] = spry_quotient(s, rho, s->rho);
  s->rho = rho;
}

/* A shadow residual has norm near 1, so its dot product with r is mere rounding below this. */
SPRY_SHARED double spry_shadow_noise(const spry_scalars *s) { return DBL_EPSILON * s->norm; }

#define SCALAR_UPDATE(name) \
  SPRY_SHARED void spry_update_##name(spry_scalars *s, __attribute__((unused)) spry_scalar *table)

SCALAR_UPDATE(alpha) { s->owed = s->k[SPRY_ALPHA] = spry_quotient(s, s->rho, s->sum[0]); }
SCALAR_UPDATE(end) { spry_end_iteration(s, sqrt(s->sum[0].re)); }
SCALAR_UPDATE(rho) { spry_take_rho(s, s->sum[0], 0); }

SCALAR_UPDATE(end_and_rho) {
  spry_update_end(s, table);
  spry_take_rho(s, s->sum[1], spry_shadow_noise(s));
}

/* After the kernel `squares`: alpha brings the vector to a norm of 1, and beta back. */
SCALAR_UPDATE(normalise) {
  const double least = s->epsilon > DBL_EPSILON ? FLT_MIN : DBL_MIN;
  s->k[SPRY_BETA] = spry_real(spry_larger(spry_norm_of_squares(s->sum), least));
  s->k[SPRY_ALPHA] = spry_real(1 / s->k[SPRY_BETA].re);
}

#include "krylov/kernels.inc"
#undef SCALAR_UPDATE

SPRY_SHARED void spry_update_scalars(spry_scalar_update update, spry_scalars *s,
                                     spry_scalar *table) {
  if (s->stop) return;
  switch (update) {
#define SPRY_APPLY(name) \
  case SPRY_UPDATE_##name: spry_update_##name(s, table); break;
    SPRY_SCALAR_UPDATES(SPRY_APPLY)
  case SPRY_NO_UPDATE: break;
  }
}
