/* BiCGStab(l). */
#ifdef SCALAR_UPDATE

SCALAR_UPDATE(bicgstabl_beta) {
  const bool follows_polynomial = s->iterations % s->period == 0;
  if (follows_polynomial) s->rho = spry_times(spry_negated(s->k[SPRY_OMEGA]), s->rho);
  spry_take_rho(s, s->sum[0], follows_polynomial ? spry_shadow_noise(s) : 0);
  s->k[SPRY_BETA] = spry_times(s->k[SPRY_ALPHA], s->k[SPRY_BETA]);
}

/* Gaussian elimination on the normal equations, whose right side is each row's first element. It
 * ends at a vector that depends on those before it, and returns the number of those. */
SPRY_SHARED int spry_eliminate(int l, spry_scalar *table, double noise) {
  for (int a = 1; a <= l; a++) {
    spry_scalar *row = table + spry_bicgstabl_row(l, a);
    const double squares = row[a].re;
    for (int b = 1; b < a; b++) {
      const spry_scalar *above = table + spry_bicgstabl_row(l, b);
      const spry_scalar factor = spry_over(row[b], spry_real(above[b].re));
      for (int c = 0; c <= l; c++) row[c] = spry_minus(row[c], spry_times(factor, above[c]));
    }
    if (row[a].re <= noise * squares) return a - 1;
  }
  return l;
}

/* The polynomial that minimises the residual. The rows' dot products are conjugated, and so is the
 * solution that they give. */
SCALAR_UPDATE(bicgstabl_minimise) {
  const int l = s->period;
  const int rank = spry_eliminate(l, table, 16 * DBL_EPSILON + s->epsilon * s->epsilon);
  for (int a = l; a >= 1; a--) {
    const spry_scalar *row = table + spry_bicgstabl_row(l, a);
    spry_scalar rest = row[0];
    for (int b = a + 1; b <= rank; b++)
      rest = spry_minus(rest, spry_times(row[b], spry_conj(table[b - 1])));
    table[a - 1] = a > rank ? spry_real(0) : spry_conj(spry_over(rest, spry_real(row[a].re)));
    table[l + a - 1] = spry_negated(table[a - 1]);
  }
  s->k[SPRY_OMEGA] = table[l - 1];
}

#else

FUSED_KERNEL(bicgstabl_direction) {
  enum { R, U };
  v[U] = v[R] - k[SPRY_BETA] * v[U];
}

FUSED_KERNEL(bicgstabl_residual) {
  enum { AU, R };
  v[R] -= k[SPRY_ALPHA] * v[AU];
}

#endif
