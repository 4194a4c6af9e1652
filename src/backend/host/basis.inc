/* The work on one stretch of rows, for one value type. */

static spry_scalar TYPED(dot)(const T *x, const T *y, int64_t begin, int64_t end) {
  WIDE sum = 0;
  for (int64_t i = begin; i < end; i++) sum += inner(x[i], y[i]);
  return as_scalar(sum);
}

static void TYPED(subtract)(T factor, const T *x, T *y, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end; i++) y[i] -= factor * x[i];
}

static void TYPED(stretch)(const spry_basis_args *call, int64_t begin, int64_t end, totals *sums) {
  for (int c = 0; c < call->count; c++)
    for (int j = 0; j < 2 && call->coefficients[j]; j++)
      if (call->task == SPRY_MULTI_DOT)
        sums->dots[j][c] =
            spry_plus(sums->dots[j][c], TYPED(dot)(call->columns[c], call->vectors[j], begin, end));
      else
        TYPED(subtract)
  (narrow(call->coefficients[j][c]), call->columns[c], call->vectors[j], begin, end);
  if (call->task != SPRY_SUBTRACT_AND_SCALE) return;

  T *u = call->vectors[0], *w = call->vectors[1];
  const spry_scalar *k = call->scalars->k;
  const T alpha = narrow(k[SPRY_ALPHA]), beta = narrow(k[SPRY_BETA]), omega = narrow(k[SPRY_OMEGA]);
  for (int64_t i = begin; i < end; i++) {
    u[i] *= alpha;
    w[i] = beta * (w[i] - omega * u[i]);
  }
}
