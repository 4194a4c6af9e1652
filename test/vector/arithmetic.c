/* Operations on vectors. */
#include "support/fixture.h"

static double norm_of(spry_vec *x) {
  double norm;
  OK(spry_vec_norm2(x, &norm));
  return norm;
}

static void compare_with_reference(int64_t n) {
  number *a = random_values(n), *b = random_values(n), dot = 0;
  const spry_c64 alpha = (spry_c64)random_value(), beta = (spry_c64)random_value();
  spry_vec *x = vec(n, a), *y = vec(n, b);
  const double slack = 20 * fmax(epsilon(), 1e-15);

  spry_c64 got;
  OK(spry_vec_dot_complex(x, y, &got));
  for (int64_t i = 0; i < n; i++) dot += conjl(a[i]) * b[i];
  CHECK(cabsl(got - dot) <= slack * reference_norm(n, a) * reference_norm(n, b));
  CHECK(fabsl(norm_of(x) - reference_norm(n, a)) <= slack * reference_norm(n, a));

  OK(spry_vec_axpby_complex(&alpha, x, &beta, y));
  OK(spry_vec_scale_complex(&alpha, y));
  for (int64_t i = 0; i < n; i++) b[i] = alpha * (alpha * a[i] + beta * b[i]);
  EXPECT_NEAR(y, 20 * epsilon(), n, b);
  OK(spry_vec_copy(x, y));
  EXPECT_NEAR(y, 0, n, a);
  OK(spry_vec_fill_complex(y, &alpha));
  for (int64_t i = 0; i < n; i++) b[i] = alpha;
  EXPECT_NEAR(y, 0, n, b);
}

/* The same numbers as the library's, where integers divide towards zero and by zero give 0. */
static number quotient(number a, number b) {
  if (variant.type != SPRY_I32) return a / b;
  return b == 0 ? 0 : truncl(creall(a) / creall(b));
}

TEST(elementwise_operations_match_a_reference) {
  enum { SIZE = 1031 };
  seed(3);
  FOR_EACH_VARIANT (TYPES | STATES) {
    number *a = random_values(SIZE), *b = random_values(SIZE), *c = random_values(SIZE);
    for (int i = 0; i < SIZE; i++) b[i] += creall(b[i]) < 0 ? -1 : i % 2;
    for (int i = 0; i < SIZE; i++) b[i] = cabsl(b[i]) < 0.5 && epsilon() > 0 ? 2 : b[i];
    spry_vec *x = vec(SIZE, a), *y = vec(SIZE, b), *z = constant(SIZE, junk());
    OK(spry_vec_multiply(x, y, z));
    for (int i = 0; i < SIZE; i++) c[i] = a[i] * b[i];
    EXPECT_NEAR(z, 16 * epsilon(), SIZE, c);
    OK(spry_vec_divide(x, y, z));
    for (int i = 0; i < SIZE; i++) c[i] = quotient(a[i], b[i]);
    EXPECT_NEAR(z, 16 * epsilon(), SIZE, c);
    OK(spry_vec_invert(y, y));
    for (int i = 0; i < SIZE; i++) c[i] = quotient(1, b[i]);
    EXPECT_NEAR(y, 16 * epsilon(), SIZE, c);
    OK(spry_vec_abs(x, z));
    for (int i = 0; i < SIZE; i++) c[i] = cabsl(a[i]);
    EXPECT_NEAR(z, 16 * epsilon(), SIZE, c);
  }
}

TEST(scaled_operations_into_a_third_vector_match_a_reference) {
  enum { SIZE = 1031 };
  seed(5);
  use_options("verify=1");
  FOR_EACH_VARIANT (TYPES | STATES) {
    number *a = random_values(SIZE), *b = random_values(SIZE), *c = random_values(SIZE);
    const spry_c64 alpha = (spry_c64)random_value(), beta = (spry_c64)random_value();
    spry_vec *x = vec(SIZE, a), *y = vec(SIZE, b), *z = constant(SIZE, junk());
    OK(spry_vec_waxpby_complex(&alpha, x, &beta, y, z));
    for (int i = 0; i < SIZE; i++) c[i] = alpha * a[i] + beta * b[i];
    EXPECT_NEAR(z, 16 * epsilon(), SIZE, c);
    OK(spry_vec_multiply_add_complex(&alpha, x, y, &beta, z));
    for (int i = 0; i < SIZE; i++) c[i] = alpha * a[i] * b[i] + beta * c[i];
    EXPECT_NEAR(z, 32 * epsilon(), SIZE, c);
    OK(spry_vec_shift_complex(&alpha, x, z));
    for (int i = 0; i < SIZE; i++) c[i] = alpha + a[i];
    EXPECT_NEAR(z, 4 * epsilon(), SIZE, c);
    OK(spry_vec_conjugate(x, x));
    for (int i = 0; i < SIZE; i++) c[i] = conjl(a[i]);
    EXPECT_NEAR(x, 0, SIZE, c);
  }
}

TEST(division_at_the_edges) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_vec *z = VEC(1, 1, 1);
    OK(spry_vec_divide(VEC(-1, 0, 6), VEC(0, 0, 2), z));
    const number *got = contents(z);
    CHECK(creall(got[0]) == -INFINITY && isnan(creall(got[1])) && got[2] == 3);
  }
  variant.type = SPRY_C64;
  spry_vec *z = VEC(3e200 + 4e200 * I);
  OK(spry_vec_divide(z, z, z));
  EXPECT_NEAR(z, 1e-15, NUMBERS(1));
  variant.type = SPRY_I32;
  spry_vec *x = VEC(INT32_MIN, 7, -7, INT32_MAX), *y = VEC(-1, 0, 2, INT32_MIN);
  OK(spry_vec_divide(x, y, y));
  EXPECT(y, INT32_MIN, 0, -3, 0);
  OK(spry_vec_abs(x, x));
  EXPECT(x, INT32_MIN, 7, 7, INT32_MAX);
}

static double reduced(spry_reduction reduction, spry_vec *x, spry_vec *y, spry_vec *z) {
  double result;
  OK(y ? spry_vec_reduce_length(reduction, x, y, z, &result)
       : spry_vec_reduce(reduction, x, &result));
  return result;
}

static void expect_reductions(int64_t n, const long double *f, spry_vec *x, spry_vec *y,
                              spry_vec *z) {
  long double least = INFINITY, most = -INFINITY, sum = 0, squares = 0, exps = 0;
  for (int64_t i = 0; i < n; i++) {
    least = fminl(least, f[i]);
    most = fmaxl(most, f[i]);
    sum += f[i];
    squares += f[i] * f[i];
    exps += expl(2 * f[i]);
  }
  CHECK(fabsl(reduced(SPRY_REDUCE_MIN, x, y, z) - least) < 1e-14);
  CHECK(fabsl(reduced(SPRY_REDUCE_MAX, x, y, z) - most) < 1e-14);
  if (y || !is_complex()) CHECK(fabsl(reduced(SPRY_REDUCE_SUM, x, y, z) - sum) < 1e-12 * (double)n);
  CHECK(fabsl(reduced(SPRY_REDUCE_RMS, x, y, z) - sqrtl(squares / n)) < 1e-12 + 20 * epsilon());
  CHECK(fabsl(reduced(SPRY_REDUCE_RMS_EXP, x, y, z) / sqrtl(exps / n) - 1) < 1e-12);
}

static void compare_reductions(int64_t n) {
  const number *a = random_values(n), *b = random_values(n), *c = random_values(n);
  spry_vec *x = vec(n, a);
  long double *f = scratch(n, sizeof *f), sizes = 0, largest = 0;
  number sum = 0;
  for (int64_t i = 0; i < n; i++) {
    f[i] = is_complex() ? cabsl(a[i]) : creall(a[i]);
    sum += a[i];
    sizes += fabsl(f[i]);
    largest = fmaxl(largest, fabsl(f[i]));
  }
  expect_reductions(n, f, x, NULL, NULL);
  double norm1, norm_inf;
  spry_c64 got;
  OK(spry_vec_norm1(x, &norm1));
  OK(spry_vec_norm_inf(x, &norm_inf));
  OK(spry_vec_sum_complex(x, &got));
  CHECK(fabsl(norm1 - sizes) + cabsl(got - sum) <= 1e-12 * sizes &&
        fabsl(norm_inf - largest) < 1e-14);
  for (int64_t i = 0; i < n; i++) f[i] = reference_norm(NUMBERS(a[i], b[i], c[i]));
  expect_reductions(n, f, x, vec(n, b), vec(n, c));
}

TEST(reductions_match_a_reference) {
  seed(4);
  FOR_EACH_VARIANT (TYPES | STATES) {
    compare_reductions(1);
    compare_reductions(variant.state == SPRY_DEV ? 40001 : 257);
  }
}

TEST(extremes_are_found_anywhere_in_a_large_vector) {
  enum { SIZE = 9000001 };
  spry_vec *x;
  OK(spry_vec_create(ctx, SPRY_F64, SIZE, &x));
  OK(spry_vec_fill(own_vec(x), -2));
  OK(spry_vec_load(&(double){-1}, SIZE - 1, 1, x));
  OK(spry_vec_load(&(double){-3}, SIZE / 2, 1, x));
  CHECK(reduced(SPRY_REDUCE_MAX, x, NULL, NULL) == -1 &&
        reduced(SPRY_REDUCE_MIN, x, NULL, NULL) == -3);
}

TEST(reductions_of_nothing) {
  spry_vec *x = constant(0, 0);
  const double results[] = {0, INFINITY, -INFINITY, 0, 0, 0};
  for (spry_reduction r = SPRY_REDUCE_MIN; r <= SPRY_REDUCE_RMS_EXP; r++)
    CHECK(reduced(r, x, NULL, NULL) == results[r] && reduced(r, x, x, x) == results[r]);
  double norm;
  OK(spry_vec_norm_inf(x, &norm));
  CHECK(norm == 0);
}

TEST(nan_anywhere_spoils_every_reduction) {
  FOR_EACH_VARIANT (FLOATS)
    for (int64_t place = 0; place < 40000; place += 13333) {
      spry_vec *x = constant(40000, 1), *far = constant(40000, INFINITY);
      OK(spry_vec_load(typed_array(NUMBERS(NAN)), place, 1, x));
      double norm1, norm_inf;
      OK(spry_vec_norm1(x, &norm1));
      OK(spry_vec_norm_inf(x, &norm_inf));
      CHECK(isnan(norm1) && isnan(norm_inf) && isnan(norm_of(x)));
      for (spry_reduction r = SPRY_REDUCE_MIN; r <= SPRY_REDUCE_RMS_EXP; r++) {
        CHECK(isnan(reduced(r, far, x, far)));
        if (r != SPRY_REDUCE_SUM || !is_complex()) CHECK(isnan(reduced(r, x, NULL, NULL)));
      }
    }
}

TEST(reductions_keep_their_range) {
  for (int power = -200; power <= 200; power += 400) {
    const double unit = pow(10, power);
    spry_vec *x = VEC(3 * unit), *y = VEC(4 * unit), *z = VEC(12 * unit);
    for (spry_reduction r = SPRY_REDUCE_MIN; r <= SPRY_REDUCE_RMS; r++)
      CHECK(fabs(reduced(r, x, y, z) / (13 * unit) - 1) < 1e-15);
  }
  CHECK(fabs(reduced(SPRY_REDUCE_RMS_EXP, VEC(709, 709, 709, 709, 709), NULL, NULL) / exp(709) -
             1) < 1e-14);
}

TEST(vector_operations_match_a_reference) {
  static const int64_t sizes[] = {0, 1, 31, 256, 513, 1025, 70001};
  seed(2);
  FOR_EACH_VARIANT (TYPES)
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) compare_with_reference(sizes[i]);
}

TEST(large_vectors_are_summed_whole) {
  enum { SIZE = 9000001 }; /* past one element for each thread of the largest grid */
  spry_vec *x;
  double dot;
  OK(spry_vec_create(ctx, SPRY_F64, SIZE, &x));
  OK(spry_vec_fill(own_vec(x), 2));
  OK(spry_vec_dot(x, x, &dot));
  CHECK(dot == 4.0 * SIZE);
}

TEST(a_vector_with_factor_zero_is_not_read) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_vec *y = constant(3, junk()), *z = constant(3, junk());
    OK(spry_vec_axpby(2, VEC(1, 2, 3), 0, y));
    OK(spry_vec_axpby(0, z, 2, y));
    EXPECT(y, 4, 8, 12);
    OK(spry_vec_scale(0, z));
    EXPECT(z, 0, 0, 0);
    spry_vec *w = constant(3, junk());
    OK(spry_vec_waxpby(0, w, 2, y, z));
    OK(spry_vec_waxpby(2, z, 0, w, z));
    OK(spry_vec_multiply_add(0, w, w, -1, z));
    OK(spry_vec_multiply_add(2, y, z, 0, w));
    EXPECT(w, -128, -512, -1152);
  }
}

TEST(a_vector_may_be_both_operands) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_vec *v = VEC(1, 2);
    OK(spry_vec_axpby(2, v, 3, v));
    OK(spry_vec_copy(v, v));
    EXPECT(v, 5, 10);
    OK(spry_vec_axpby(2, v, 0, v));
    EXPECT(v, 10, 20);
    OK(spry_vec_shift(-9, v, v));
    OK(spry_vec_waxpby(2, v, -1, v, v));
    OK(spry_vec_multiply_add(1, v, v, 2, v));
    EXPECT(v, 3, 143);
  }
}

TEST(norms_keep_their_range_and_dots_conjugate) {
  FOR_EACH_VARIANT (STATES) {
    CHECK(fabs(norm_of(VEC(3e200, 4e200)) / 5e200 - 1) < 1e-15);
    CHECK(fabs(norm_of(VEC(3e-200, 4e-200)) / 5e-200 - 1) < 1e-15);
    CHECK(fabs(norm_of(VEC(0x3p479, 0x1p479, 1)) / (sqrt(10) * 0x1p479) - 1) < 1e-15);
    CHECK(isnan(norm_of(VEC(1, NAN, 2))) && isnan(norm_of(VEC(1e300, NAN))));
    CHECK(!isfinite(norm_of(VEC(1, INFINITY))));
    variant.type = SPRY_C32;
    CHECK(fabs(norm_of(VEC(3e30, 4e30 * I)) / 5e30 - 1) < 1e-6);
    spry_c64 dot;
    OK(spry_vec_dot_complex(VEC(I), VEC(I), &dot));
    CHECK(dot == 1);
  }
}

TEST(vector_operands_must_match) {
  spry_vec *x = VEC(1, 2), *none;
  double dot;
  FAILS(SPRY_ERR_ARGUMENT, "y has 3 elements where 2", spry_vec_axpby(1, x, 1, VEC(1, 2, 3)));
  FAILS(SPRY_ERR_ARGUMENT, "y is NULL", spry_vec_copy(x, NULL));
  FAILS(SPRY_ERR_ARGUMENT, "0+1i does not fit type f64", spry_vec_scale_complex(&(spry_c64){I}, x));
  FAILS(SPRY_ERR_ARGUMENT, "negative", spry_vec_create(ctx, SPRY_F64, -1, &none));
  FAILS(SPRY_ERR_LIMIT, "2147483648", spry_vec_create(ctx, SPRY_F64, INT64_C(1) << 31, &none));
  FAILS(SPRY_ERR_ARGUMENT, "not a value type", spry_vec_create(ctx, (spry_type)9, 1, &none));
  FAILS(SPRY_ERR_ARGUMENT, "z has 1 elements", spry_vec_multiply(x, x, VEC(1)));
  FAILS(SPRY_ERR_ARGUMENT, "z has 1 elements", spry_vec_waxpby(0, x, 1, x, VEC(1)));
  FAILS(SPRY_ERR_ARGUMENT, "y is NULL", spry_vec_multiply_add(1, x, NULL, 1, x));
  FAILS(SPRY_ERR_ARGUMENT, "does not fit type f64", spry_vec_shift_complex(&(spry_c64){I}, x, x));
  FAILS(SPRY_ERR_ARGUMENT, "y is NULL", spry_vec_reduce_length(SPRY_REDUCE_MAX, x, NULL, x, &dot));
  FAILS(SPRY_ERR_ARGUMENT, "reduction 0", spry_vec_reduce((spry_reduction)0, x, &dot));
  OK(spry_vec_create(ctx, SPRY_I64, 1, &none));
  FAILS(SPRY_ERR_ARGUMENT, "holds indices", spry_vec_fill(own_vec(none), 1));
  FAILS(SPRY_ERR_ARGUMENT, "holds indices", spry_vec_norm2(none, &dot));
  EXPECT(x, 1, 2);
  variant.type = SPRY_I32;
  FAILS(SPRY_ERR_ARGUMENT, "has type i32 where f64", spry_vec_dot(x, VEC(1, 2), &dot));
  FAILS(SPRY_ERR_ARGUMENT, "0.5 does not fit type i32", spry_vec_fill(VEC(1), 0.5));
  variant.type = SPRY_C32;
  FAILS(SPRY_ERR_ARGUMENT, "spry_vec_dot_complex", spry_vec_dot(VEC(1), VEC(1), &dot));
  FAILS(SPRY_ERR_ARGUMENT, "spry_vec_sum_complex", spry_vec_reduce(SPRY_REDUCE_SUM, VEC(1), &dot));
  FAILS(SPRY_ERR_ARGUMENT, "does not fit type c32", spry_vec_fill(VEC(1), 1e300));
}

TEST(the_counters_show_the_route) {
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    spry_mat *A = mat(second_difference(40));
    spry_vec *x = constant(40, 1), *y = constant(40, 1);
    const spry_counters before = counters();
    OK(spmv(1, A, x, 0, y));
    OK(spry_vec_axpby(2, x, 3, y));
    OK(spry_vec_scale(2, y));
    const spry_counters now = counters();
    CHECK(now.cusparse_calls - before.cusparse_calls == (uses_cusparse() ? 1 : 0));
    CHECK(now.cublas_calls - before.cublas_calls == (uses_cusparse() ? 2 : 0));
    CHECK(now.host_calls - before.host_calls == (backend_is("host") ? 3 : 0));
    CHECK(now.native_calls - before.native_calls ==
          (backend_is("host") || uses_cusparse() ? 0 : 3));
  }
}
