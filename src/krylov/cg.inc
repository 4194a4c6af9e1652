/* CG, single-reduction CG and flexible CG. M is the inverse of a diagonal preconditioner, and
 * WEIGHT scales the residual's norm. */
#ifdef SCALAR_UPDATE

/* A definite form keeps one sign, which may be either. */
SPRY_SHARED void spry_expect_sign(spry_scalars *s, double now, double before) {
  if ((now < 0 && before > 0) || (now > 0 && before < 0)) spry_stop(s, SPRY_INDEFINITE);
}

SPRY_SHARED void spry_take_definite_rho(spry_scalars *s, spry_scalar rho) {
  spry_expect_sign(s, rho.re, s->rho.re);
  spry_take_rho(s, rho, 0);
}

SPRY_SHARED void spry_take_curvature(spry_scalars *s, double curvature) {
  spry_expect_sign(s, curvature, s->cg.curvature);
  s->cg.curvature = curvature;
  s->k[SPRY_ALPHA] = spry_quotient(s, s->rho, spry_real(curvature));
  s->owed = s->stop ? spry_real(0) : s->k[SPRY_ALPHA];
}

SCALAR_UPDATE(cg_rho) { spry_take_definite_rho(s, s->sum[0]); }

/* The residual has been replaced since the latest beta, so beta is recomputed. */
SCALAR_UPDATE(cg_resume) {
  s->rho = spry_quotient(s, s->rho, s->k[SPRY_BETA]);
  spry_update_cg_rho(s, table);
}

SCALAR_UPDATE(cg_alpha) { spry_take_curvature(s, s->sum[0].re); }

SCALAR_UPDATE(cg_end) {
  spry_update_end(s, table);
  spry_take_definite_rho(s, s->sum[1]);
}

/* The curvature along the next direction follows from that along z, with no extra reduction. */
SCALAR_UPDATE(cg1_beta) {
  spry_take_definite_rho(s, s->sum[1]);
  const double beta = s->k[SPRY_BETA].re;
  spry_take_curvature(s, s->sum[2].re - beta * beta * s->cg.curvature);
}

SCALAR_UPDATE(cg1_end) {
  spry_update_end(s, table);
  if (!s->stop) spry_update_cg1_beta(s, table);
}

SCALAR_UPDATE(fcg_beta) {
  if (s->iterations > 0) s->k[SPRY_BETA] = spry_quotient(s, s->sum[1], spry_real(-s->cg.curvature));
  s->rho = s->sum[0];
  if (spry_is_zero(s->rho)) spry_stop(s, SPRY_BREAKDOWN);
}

#else

FUSED_KERNEL(cg_start) {
  enum { M, R };
  sum[0] += inner(v[R], v[M] * v[R]);
}

/* The solution takes the last iteration's step here, where p is being read anyway. */
FUSED_KERNEL(cg_direction) {
  enum { M, R, P, D };
  v[D] += k[SPRY_ALPHA] * v[P];
  v[P] = v[M] * v[R] + k[SPRY_BETA] * v[P];
}

FUSED_KERNEL(cg_residual) {
  enum { M, AP, R, WEIGHT };
  v[R] -= k[SPRY_ALPHA] * v[AP];
  sum[0] += inner(v[WEIGHT] * v[R], v[WEIGHT] * v[R]);
  sum[1] += inner(v[R], v[M] * v[R]);
}

FUSED_KERNEL(cg1_advance) {
  enum { Z, AZ, P, AP, D, R };
  v[P] = v[Z] + k[SPRY_BETA] * v[P];
  v[AP] = v[AZ] + k[SPRY_BETA] * v[AP];
  v[D] += k[SPRY_ALPHA] * v[P];
  v[R] -= k[SPRY_ALPHA] * v[AP];
}

FUSED_KERNEL(cg1_dots) {
  enum { R, Z, AZ, WEIGHT };
  sum[0] += inner(v[WEIGHT] * v[R], v[WEIGHT] * v[R]);
  sum[1] += inner(v[R], v[Z]);
  sum[2] += inner(v[Z], v[AZ]);
}

FUSED_KERNEL(fcg_dots) {
  enum { R, AP, Z };
  sum[0] += inner(v[Z], v[R]);
  sum[1] += inner(v[AP], v[Z]);
}

#endif
