/* LSQR, after Paige and Saunders. u and v are not normalised; their norms are beta and alpha. */
#ifdef SCALAR_UPDATE

/* The coefficients of lsqr_advance. */
enum { SPRY_LSQR_STEP, SPRY_LSQR_NEWEST, SPRY_LSQR_OLD, SPRY_LSQR_KEPT };

/* A vector of norm 0 ends the solve, and needs no scaling. */
SPRY_SHARED double spry_scale_for(double norm) { return norm == 0 ? 0 : 1 / norm; }

/* Sets up the next u from v, or the next v from u. */
SPRY_SHARED void spry_lsqr_cross(spry_scalars *s, double from_norm, double own_norm) {
  s->k[SPRY_ALPHA] = spry_real(spry_scale_for(from_norm));
  s->k[SPRY_BETA] = spry_real(-from_norm * spry_scale_for(own_norm));
}

SCALAR_UPDATE(lsqr_beta) {
  s->lsqr.beta = sqrt(s->sum[0].re);
  spry_lsqr_cross(s, s->lsqr.beta, s->lsqr.alpha);
}

SCALAR_UPDATE(lsqr_start) {
  s->lsqr.rho = s->lsqr.alpha = sqrt(s->sum[0].re);
  s->lsqr.phi = s->lsqr.beta;
  spry_lsqr_cross(s, s->lsqr.alpha, s->lsqr.beta);
}

SCALAR_UPDATE(lsqr_rotate) {
  const double alpha = sqrt(s->sum[0].re), pivot = hypot(s->lsqr.rho, s->lsqr.beta);
  const double cosine = s->lsqr.rho / pivot, sine = s->lsqr.beta / pivot;
  const spry_scalar step = spry_quotient(s, spry_real(cosine * s->lsqr.phi), spry_real(pivot));
  s->k[SPRY_LSQR_STEP] = step;
  s->k[SPRY_LSQR_NEWEST] = spry_real(spry_scale_for(alpha));
  s->k[SPRY_LSQR_OLD] = spry_real(sine * alpha / pivot);
  s->k[SPRY_LSQR_KEPT] = spry_real(sine * sine);
  s->lsqr.alpha = alpha;
  s->lsqr.rho = -cosine * alpha;
  s->lsqr.phi *= sine;
}

SCALAR_UPDATE(lsqr_end) {
  spry_end_iteration(s, s->lsqr.phi);
  if (sqrt(s->sum[0].re) <= s->slope * s->norm) spry_stop(s, SPRY_LEAST_SQUARES);
  spry_lsqr_cross(s, s->lsqr.alpha, s->lsqr.beta);
}

#else

FUSED_KERNEL(lsqr_cross) {
  v[1] = k[SPRY_ALPHA] * v[0] + k[SPRY_BETA] * v[1];
  sum[0] += inner(v[1], v[1]);
}

/* G is A^H r, which LSQR itself knows only as the preconditioner scales it. */
FUSED_KERNEL(lsqr_advance) {
  enum { V, AU, W, D, G, WEIGHT };
  v[D] += k[SPRY_LSQR_STEP] * v[W];
  v[W] = k[SPRY_LSQR_NEWEST] * v[V] - k[SPRY_LSQR_OLD] * v[W];
  v[G] = k[SPRY_LSQR_KEPT] * v[G] - k[SPRY_LSQR_STEP] * v[AU];
  sum[0] += inner(v[WEIGHT] * v[G], v[WEIGHT] * v[G]);
}

#endif
