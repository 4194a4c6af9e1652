/* The sweeps of krylov/bicgstab.c. M is the inverse of a diagonal preconditioner. */

SWEEP(bicgstab_start) {
  enum { R, SHADOW, P, AP, D };
  v[SHADOW] = v[R];
  v[P] = v[AP] = v[D] = narrow(spry_real(0));
  sum[0] += inner(v[R], v[R]);
}

SWEEP(bicgstab_direction) {
  enum { M, R, AP, P, MP };
  v[P] = v[R] + k[SPRY_BETA] * (v[P] - k[SPRY_OMEGA] * v[AP]);
  v[MP] = v[M] * v[P];
}

SWEEP(bicgstab_half) {
  enum { M, AP, R, MR };
  v[R] -= k[SPRY_ALPHA] * v[AP];
  v[MR] = v[M] * v[R];
  sum[0] += inner(v[R], v[R]);
}

SWEEP(bicgstab_full) {
  enum { MP, MR, AR, SHADOW, R, D };
  v[D] += k[SPRY_ALPHA] * v[MP] + k[SPRY_OMEGA] * v[MR];
  v[R] -= k[SPRY_OMEGA] * v[AR];
  sum[0] += inner(v[R], v[R]);
  sum[1] += inner(v[SHADOW], v[R]);
}
