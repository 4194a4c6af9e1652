/* Reductions over one vector, and over the length of three. */

#define LEVEL (holds_complex ? spry_modulus(widen(v[0])) : widen(v[0]).re)
#define LENGTH spry_length(widen(v[0]), widen(v[1]), widen(v[2]))

#define ADD_SQUARE(term)                                       \
  do {                                                         \
    const double x = (term);                                   \
    for (int range = SPRY_SMALL; range <= SPRY_LARGE; range++) \
      sum[range] += spry_square_in(range, x);                  \
  } while (0)

#define KEEP_LARGEST(j, term) sum[j] = as_sum(spry_real(spry_larger(of_sum(sum[j]).re, term)))

/* The least term is kept as the largest of the negatives. */
#define KEEP_EXTREMES(term)  \
  do {                       \
    const double x = (term); \
    KEEP_LARGEST(0, x);      \
    KEEP_LARGEST(1, -x);     \
  } while (0)

FUSED_KERNEL(squares) {
  const spry_scalar z = widen(v[0]);
  for (int range = SPRY_SMALL; range <= SPRY_LARGE; range++)
    sum[range] += spry_square_in(range, z.re) + spry_square_in(range, z.im);
}

FUSED_KERNEL(shifted_squares) {
  const spry_scalar z = widen(v[0] + k[SPRY_ALPHA] * v[1]);
  ADD_SQUARE(spry_modulus(z));
}

FUSED_KERNEL(step_and_keep) {
  enum { D, X, BEFORE };
  v[BEFORE] = v[X];
  v[X] += k[SPRY_ALPHA] * v[D];
  ADD_SQUARE(spry_modulus(widen(v[X])));
}

FUSED_KERNEL(scaled_squares) { ADD_SQUARE(widen(v[0]).re * spry_modulus(widen(v[1]))); }

FUSED_KERNEL(total) {
  sum[0] += as_sum(widen(v[0]));
  sum[1] += spry_modulus(widen(v[0]));
}

FUSED_KERNEL(extremes) { KEEP_EXTREMES(LEVEL); }
FUSED_KERNEL(exp_squares) { ADD_SQUARE(exp(LEVEL)); }

FUSED_KERNEL(length_squares) { ADD_SQUARE(LENGTH); }
FUSED_KERNEL(length_total) { sum[0] += LENGTH; }
FUSED_KERNEL(length_extremes) { KEEP_EXTREMES(LENGTH); }
FUSED_KERNEL(length_exp_squares) { ADD_SQUARE(exp(LENGTH)); }
#undef LENGTH /* CUB has a template parameter of this name */
