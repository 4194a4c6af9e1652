/* The sweeps of krylov/cg.c. M is the inverse of a diagonal preconditioner. */

SWEEP(cg_start) {
  enum { M, R, P, D };
  v[P] = v[D] = narrow(spry_real(0));
  sum[0] += inner(v[R], v[M] * v[R]);
}

/* The solution takes the last iteration's step here, where p is being read anyway. */
SWEEP(cg_direction) {
  enum { M, R, P, D };
  v[D] += k[SPRY_ALPHA] * v[P];
  v[P] = v[M] * v[R] + k[SPRY_BETA] * v[P];
}

SWEEP(cg_residual) {
  enum { M, Q, R };
  v[R] -= k[SPRY_ALPHA] * v[Q];
  sum[0] += inner(v[R], v[R]);
  sum[1] += inner(v[R], v[M] * v[R]);
}
