/* GCR. The table holds the dot products of the new A z with the earlier ones. */
#ifdef SCALAR_UPDATE

SCALAR_UPDATE(gcr_alpha) {
  double removed = 0;
  for (int64_t i = 0; i < s->iterations; i++) removed += spry_squared(table[i]);
  const double length = sqrt(s->sum[1].re);
  if (length <= 16 * s->epsilon * sqrt(removed)) spry_stop(s, SPRY_BREAKDOWN);
  s->k[SPRY_ALPHA] = spry_quotient(s, spry_conj(s->sum[0]), s->sum[1]);
  s->k[SPRY_BETA] = spry_quotient(s, spry_real(1), spry_real(length));
}

#else

FUSED_KERNEL(gcr_advance) {
  enum { Z, AZ, D, R };
  v[D] += k[SPRY_ALPHA] * v[Z];
  v[R] -= k[SPRY_ALPHA] * v[AZ];
  v[Z] *= k[SPRY_BETA];
  v[AZ] *= k[SPRY_BETA];
  sum[0] += inner(v[R], v[R]);
}

#endif
