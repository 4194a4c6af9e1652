/* The kernels that find and use the scale of a matrix's rows. A norm, or a weight, which is its
 * inverse, is a real number in the vector's own type. */

FUSED_KERNEL(add_in_quadrature) {
  v[1] = narrow(spry_real(spry_hypot(spry_modulus(widen(k[SPRY_ALPHA] * v[0])), widen(v[1]).re)));
}

/* A norm below alpha counts as that. */
FUSED_KERNEL(invert_norm) {
  v[1] = narrow(spry_real(1 / fmax(widen(v[0]).re, widen(k[SPRY_ALPHA]).re)));
}

/* The squares of the second vector, where the first is zero. */
FUSED_KERNEL(free_squares) {
  ADD_SQUARE(spry_is_zero(widen(v[0])) ? spry_modulus(widen(v[1])) : 0);
}

/* Inverts the diagonal of the rows that hold little else, and zeroes the rest of it. The sums are
 * the norms of those rows and of the others. */
FUSED_KERNEL(invert_dominant) {
  enum { INVERSE_NORM, DIAGONAL };
  const double weight = widen(v[INVERSE_NORM]).re;
  const bool dominates = weight * spry_modulus(widen(v[DIAGONAL])) > 0.99;
  v[DIAGONAL] = narrow(dominates ? spry_over(spry_real(1), widen(v[DIAGONAL])) : spry_real(0));
  sum[0] += dominates ? 1 / weight : 0;
  sum[1] += dominates ? 0 : 1 / weight;
}

/* Zeroes a residual whose correction would be less than the share alpha of x. */
FUSED_KERNEL(drop_rounding) {
  enum { WEIGHT, X, R };
  const double step = widen(v[WEIGHT]).re * spry_modulus(widen(v[R]));
  if (step <= spry_modulus(widen(k[SPRY_ALPHA] * v[X]))) v[R] = narrow(spry_real(0));
}

/* The largest norm, weight, and ratio of a norm to its diagonal entry. Zeros have no inverse. */
FUSED_KERNEL(scale_extremes) {
  const double norm = widen(v[0]).re, diagonal = spry_modulus(widen(v[1]));
  KEEP_LARGEST(0, norm);
  KEEP_LARGEST(1, norm == 0 ? 0 : 1 / norm);
  KEEP_LARGEST(2, diagonal == 0 ? 0 : norm / diagonal);
}

/* Changes a row's weight as little as brings its weighted terms between two bounds. It falls by no
 * more than a given factor, and rises by no more than that factor's square. */
FUSED_KERNEL(weigh_terms) {
  enum { WEIGHT, TERMS };
  enum { LEAST, MOST, FACTOR, HEAVIEST };
  const double weight = widen(v[WEIGHT]).re, terms = widen(v[TERMS]).re;
  const double factor = widen(k[FACTOR]).re;
  const double fitting = fmin(fmax(weight, widen(k[LEAST]).re / terms), widen(k[MOST]).re / terms);
  const double heaviest = fmin(weight * factor * factor, widen(k[HEAVIEST]).re);
  v[TERMS] = narrow(spry_real(fmax(fmin(fitting, heaviest), weight / factor)));
}
