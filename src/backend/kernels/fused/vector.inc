FUSED_KERNEL(fill) { v[0] = k[SPRY_ALPHA]; }

/* Random numbers from the stream that alpha names, over the square roots of a diagonal. */
FUSED_KERNEL(probe) {
  const uint64_t stream = (uint64_t)widen(k[SPRY_ALPHA]).re;
  const double weight = sqrt(spry_abs(widen(v[0])));
  v[1] = narrow(spry_real((2 * spry_random(stream, (uint64_t)i) - 1) / (weight > 0 ? weight : 1)));
}

/* (u, A v) - (A u, v), and the squares of its terms, which set the size of its rounding. */
FUSED_KERNEL(probe_symmetry) {
  enum { U, V, AU, AV };
  sum[0] += inner(v[U], v[AV]) - inner(v[AU], v[V]);
  sum[1] += inner(v[U] * v[AV], v[U] * v[AV]) + inner(v[AU] * v[V], v[AU] * v[V]);
}

FUSED_KERNEL(copy) { v[1] = v[0]; }
FUSED_KERNEL(scale) { v[0] = k[SPRY_ALPHA] * v[0]; }
FUSED_KERNEL(scaled_copy) { v[1] = k[SPRY_ALPHA] * v[0]; }
FUSED_KERNEL(scaled_back) { v[1] = k[SPRY_BETA] * v[0]; }
FUSED_KERNEL(axpby) { v[1] = k[SPRY_ALPHA] * v[0] + k[SPRY_BETA] * v[1]; }
FUSED_KERNEL(waxpby) { v[2] = k[SPRY_ALPHA] * v[0] + k[SPRY_BETA] * v[1]; }
FUSED_KERNEL(conjugated) { v[1] = conjugate(v[0]); }
FUSED_KERNEL(shifted) { v[2] = v[0] + k[SPRY_ALPHA] * v[1]; }

FUSED_KERNEL(multiply) { v[2] = v[0] * v[1]; }
FUSED_KERNEL(scaled_multiply) { v[2] = k[SPRY_ALPHA] * (v[0] * v[1]); }
FUSED_KERNEL(multiply_add) { v[2] = k[SPRY_ALPHA] * (v[0] * v[1]) + k[SPRY_BETA] * v[2]; }
FUSED_KERNEL(conjugate_multiply) { v[2] = conjugate(v[0]) * v[1]; }

/* Integers divide exactly enough as doubles, where nothing traps. */
FUSED_KERNEL(divide) {
  const spry_scalar quotient = spry_over(widen(v[0]), widen(v[1]));
  v[2] = narrow(holds_integers ? spry_wrapped(quotient.re) : quotient);
}

FUSED_KERNEL(modulus) {
  const double modulus = spry_modulus(widen(v[0]));
  v[1] = narrow(holds_integers ? spry_wrapped(modulus) : spry_real(modulus));
}

/* Zeros become alpha, and are counted. */
FUSED_KERNEL(invert) {
  const bool is_zero = spry_is_zero(widen(v[0]));
  if (is_zero) sum[0] += 1.0;
  v[0] = is_zero ? k[SPRY_ALPHA] : narrow(spry_over(spry_real(1), widen(v[0])));
}

FUSED_KERNEL(dot) { sum[0] += inner(v[0], v[1]); }

FUSED_KERNEL(dot_and_norm) {
  sum[0] += inner(v[0], v[1]);
  sum[1] += inner(v[1], v[1]);
}
