/* GMRES and flexible GMRES, whose work on vectors is in backend/kernels/basis.h.
 *
 * The residual's norm needs no rotations: it is inversely proportional to the norm of the q with
 * q^T H = 0 and q[0] = 1, which gains an element with each column of H. */
#ifdef SCALAR_UPDATE

/* The columns of R and H come as the dot products of u and w with the basis, with u and with w. */
SCALAR_UPDATE(gmres_normalise) {
  const int64_t j = s->iterations;
  spry_scalar *q = table, *r = table + spry_gmres_r(s->period, j);
  spry_scalar *h = table + spry_gmres_h(s->period, j);
  if (j == 0) q[0] = spry_real(s->gmres.null_norm = 1);
  double u_squares = r[j].re;
  spry_scalar overlap = h[j], null_product = spry_real(0);
  for (int64_t i = 0; i < j; i++) {
    u_squares -= spry_squared(r[i]);
    overlap = spry_minus(overlap, spry_times(spry_conj(r[i]), h[i]));
    null_product = spry_plus(null_product, spry_times(q[i], h[i]));
  }
  /* If most of u still lay in the basis, it was nothing but rounding. */
  if (u_squares < r[j].re / 4) spry_stop(s, SPRY_BREAKDOWN);
  r[j] = spry_real(sqrt(u_squares));
  h[j] = spry_quotient(s, overlap, r[j]);
  s->gmres.length = sqrt(h[j + 1].re);
  s->gmres.null_product = spry_plus(null_product, spry_times(q[j], h[j]));
  s->k[SPRY_ALPHA] = spry_quotient(s, spry_real(1), r[j]);
  s->k[SPRY_BETA] = spry_quotient(s, spry_real(1), spry_real(s->gmres.length));
  s->k[SPRY_OMEGA] = h[j];
}

SPRY_SHARED void spry_end_gmres_step(spry_scalars *s, spry_scalar *table, double u_squares) {
  const int64_t j = s->iterations;
  const double below = s->gmres.length * sqrt(u_squares);
  const double product = spry_abs(s->gmres.null_product);
  const double pivot = hypot(product / s->gmres.null_norm, below);
  if (pivot <= 8 * s->epsilon * s->gmres.length) { /* H is singular */
    spry_stop(s, SPRY_BREAKDOWN);
    return;
  }
  table[spry_gmres_h(s->period, j) + j + 1] = spry_real(below);
  table[j + 1] = spry_over(s->gmres.null_product, spry_real(-below));
  s->gmres.null_norm *= pivot / below;
  spry_end_iteration(s, s->norm * (below / pivot));
}

SCALAR_UPDATE(gmres_end) { spry_end_gmres_step(s, table, s->sum[0].re); }

SCALAR_UPDATE(gmres_end_and_normalise) {
  const int64_t next = s->iterations + 1;
  spry_end_gmres_step(s, table, table[spry_gmres_r(s->period, next) + next].re);
  if (!s->stop) spry_update_gmres_normalise(s, table);
}

#endif
