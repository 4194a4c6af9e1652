/* MINRES, after Paige and Saunders. The Lanczos vectors q are not normalised; their norms are
 * beta. */
#ifdef SCALAR_UPDATE

/* The coefficients of minres_advance. */
enum {
  SPRY_MINRES_NEWEST,
  SPRY_MINRES_OLDER,
  SPRY_MINRES_OLD,
  SPRY_MINRES_STEP,
  SPRY_MINRES_KEPT,
  SPRY_MINRES_LOST
};

/* The norm that the preconditioner gives to a vector. */
SPRY_SHARED double spry_preconditioned_norm(spry_scalars *s) {
  if (s->sum[0].re < 0) spry_stop(s, SPRY_INDEFINITE);
  return sqrt(s->sum[0].re);
}

SCALAR_UPDATE(minres_start) {
  s->minres.phi = s->minres.beta = spry_preconditioned_norm(s);
  s->minres.cosine = -1;
}

SCALAR_UPDATE(minres_alpha) {
  const double beta = s->minres.beta;
  s->k[SPRY_ALPHA] = spry_quotient(s, spry_real(1), spry_real(beta));
  s->minres.alpha = s->sum[0].re / beta / beta;
  s->k[SPRY_BETA] = spry_real(s->minres.alpha / beta);
  s->k[SPRY_OMEGA] = spry_real(s->iterations > 0 ? beta / s->minres.previous_beta : 0);
}

/* Givens rotations reduce the newest column of the tridiagonal matrix to triangular form. */
SCALAR_UPDATE(minres_rotate) {
  const double alpha = s->minres.alpha, beta = s->minres.beta, next = spry_preconditioned_norm(s);
  const double cosine = s->minres.cosine, sine = s->minres.sine;
  const double above = cosine * s->minres.above + sine * alpha;
  const double diagonal = sine * s->minres.above - cosine * alpha, pivot = hypot(diagonal, next);
  if (pivot <= 8 * s->epsilon * hypot(above, alpha)) spry_stop(s, SPRY_BREAKDOWN);
  const double step = diagonal / pivot * s->minres.phi;

  s->k[SPRY_MINRES_NEWEST] = spry_quotient(s, spry_real(1 / beta), spry_real(pivot));
  s->k[SPRY_MINRES_OLDER] = spry_real(s->minres.two_above / pivot);
  s->k[SPRY_MINRES_OLD] = spry_real(above / pivot);
  s->k[SPRY_MINRES_STEP] = spry_real(step);
  s->k[SPRY_MINRES_KEPT] = spry_real(next / pivot * (next / pivot));
  s->k[SPRY_MINRES_LOST] = spry_real(step / pivot);

  s->minres.two_above = sine * next;
  s->minres.above = -cosine * next;
  s->minres.cosine = diagonal / pivot;
  s->minres.sine = next / pivot;
  s->minres.phi *= next / pivot;
  s->minres.previous_beta = beta;
  s->minres.beta = next;
}

#else

/* The next q takes the place of the one before the last. */
FUSED_KERNEL(minres_lanczos) {
  enum { AZ, Q, OTHER_Q };
  v[OTHER_Q] = k[SPRY_ALPHA] * v[AZ] - k[SPRY_BETA] * v[Q] - k[SPRY_OMEGA] * v[OTHER_Q];
}

/* MINRES itself knows only the preconditioned norm, so the residual gets a recurrence too. */
FUSED_KERNEL(minres_advance) {
  enum { Z, NEXT_Q, OLD_W, W, D, R, WEIGHT };
  v[W] = k[SPRY_MINRES_NEWEST] * v[Z] - k[SPRY_MINRES_OLDER] * v[W] - k[SPRY_MINRES_OLD] * v[OLD_W];
  v[D] += k[SPRY_MINRES_STEP] * v[W];
  v[R] = k[SPRY_MINRES_KEPT] * v[R] - k[SPRY_MINRES_LOST] * v[NEXT_Q];
  sum[0] += inner(v[WEIGHT] * v[R], v[WEIGHT] * v[R]);
}

#endif
