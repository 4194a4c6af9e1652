/* The sweeps of precond/spectrum.c and precond/chebyshev.c. M is the inverse of A's diagonal. */

/* The sum is the squared norm in which a Hermitian A makes M A Hermitian too. */
SWEEP(power_step) {
  enum { M, AV, V };
  v[V] = v[M] * v[AV];
  sum[0] += of_sum(inner(v[V], v[V])).re / spry_modulus(widen(v[M]));
}

SWEEP(chebyshev_start) {
  enum { M, R, STEP, Z };
  v[Z] = v[STEP] = k[SPRY_ALPHA] * v[M] * v[R];
}

SWEEP(chebyshev_step) {
  enum { M, R, AZ, STEP, Z };
  v[STEP] = k[SPRY_ALPHA] * v[M] * (v[R] - v[AZ]) + k[SPRY_BETA] * v[STEP];
  v[Z] += v[STEP];
}
