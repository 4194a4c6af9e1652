/* BiCGStab. M is the inverse of a diagonal preconditioner. */
#ifdef SCALAR_UPDATE

/* A half step that reaches the target counts as an iteration; going on would divide 0 by 0. */
SCALAR_UPDATE(bicgstab_half) {
  if (sqrt(s->sum[0].re) <= s->target) spry_update_end(s, table);
}

SCALAR_UPDATE(bicgstab_omega) {
  s->k[SPRY_OMEGA] = spry_quotient(s, spry_conj(s->sum[0]), s->sum[1]);
}

SCALAR_UPDATE(bicgstab_end) {
  s->owed = spry_real(0);
  spry_update_end_and_rho(s, table);
  s->k[SPRY_BETA] =
      spry_times(s->k[SPRY_BETA], spry_quotient(s, s->k[SPRY_ALPHA], s->k[SPRY_OMEGA]));
}

#else

FUSED_KERNEL(bicgstab_direction) {
  enum { M, R, AP, P, MP };
  v[P] = v[R] + k[SPRY_BETA] * (v[P] - k[SPRY_OMEGA] * v[AP]);
  v[MP] = v[M] * v[P];
}

FUSED_KERNEL(bicgstab_half) {
  enum { M, AP, R, MR };
  v[R] -= k[SPRY_ALPHA] * v[AP];
  v[MR] = v[M] * v[R];
  sum[0] += inner(v[R], v[R]);
}

FUSED_KERNEL(bicgstab_full) {
  enum { MP, MR, AR, SHADOW, R, D };
  v[D] += k[SPRY_ALPHA] * v[MP] + k[SPRY_OMEGA] * v[MR];
  v[R] -= k[SPRY_OMEGA] * v[AR];
  sum[0] += inner(v[R], v[R]);
  sum[1] += inner(v[SHADOW], v[R]);
}

#endif
