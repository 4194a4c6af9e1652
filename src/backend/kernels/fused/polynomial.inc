/* The kernels of the polynomial preconditioners in M A. M is the inverse of A's diagonal. */

/* The sum is the squared norm in which a Hermitian A makes M A Hermitian too. */
FUSED_KERNEL(power_step) {
  enum { M, AV, V };
  v[V] = v[M] * v[AV];
  sum[0] += of_sum(inner(v[V], v[V])).re / spry_modulus(widen(v[M]));
}

FUSED_KERNEL(chebyshev_start) {
  enum { M, R, STEP, Z };
  v[Z] = v[STEP] = k[SPRY_ALPHA] * v[M] * v[R];
}

FUSED_KERNEL(chebyshev_step) {
  enum { M, R, AZ, STEP, Z };
  v[STEP] = k[SPRY_ALPHA] * v[M] * (v[R] - v[AZ]) + k[SPRY_BETA] * v[STEP];
  v[Z] += v[STEP];
}

/* Y comes as A x. */
FUSED_KERNEL(relax) {
  enum { M, B, X, Y };
  v[Y] = k[SPRY_BETA] * v[X] + k[SPRY_ALPHA] * v[M] * (v[B] - v[Y]);
}

/* The norms of power_step, of two vectors, over the rows where M is not zero. */
FUSED_KERNEL(weighted_squares) {
  const double weight = spry_modulus(widen(v[0]));
  for (int j = 0; j < 2 && weight > 0; j++) sum[j] += of_sum(inner(v[j + 1], v[j + 1])).re / weight;
}
