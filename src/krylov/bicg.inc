/* BiCG and CGS, which need no scalar updates of their own. */
#ifndef SCALAR_UPDATE

FUSED_KERNEL(bicg_direction) {
  enum { Z, SHADOW_Z, P, SHADOW_P };
  v[P] = v[Z] + k[SPRY_BETA] * v[P];
  v[SHADOW_P] = v[SHADOW_Z] + conjugate(k[SPRY_BETA]) * v[SHADOW_P];
}

FUSED_KERNEL(bicg_advance) {
  enum { P, AP, SHADOW_AP, D, R, SHADOW };
  v[D] += k[SPRY_ALPHA] * v[P];
  v[R] -= k[SPRY_ALPHA] * v[AP];
  v[SHADOW] -= conjugate(k[SPRY_ALPHA]) * v[SHADOW_AP];
  sum[0] += inner(v[R], v[R]);
}

FUSED_KERNEL(cgs_direction) {
  enum { R, Q, U, P };
  v[U] = v[R] + k[SPRY_BETA] * v[Q];
  v[P] = v[U] + k[SPRY_BETA] * (v[Q] + k[SPRY_BETA] * v[P]);
}

FUSED_KERNEL(cgs_half) {
  enum { AP, U, Q };
  v[Q] = v[U] - k[SPRY_ALPHA] * v[AP];
  v[U] += v[Q];
}

/* A step along p, in any method with a fixed shadow residual. */
FUSED_KERNEL(advance) {
  enum { P, AP, SHADOW, D, R };
  v[D] += k[SPRY_ALPHA] * v[P];
  v[R] -= k[SPRY_ALPHA] * v[AP];
  sum[0] += inner(v[R], v[R]);
  sum[1] += inner(v[SHADOW], v[R]);
}

#endif
