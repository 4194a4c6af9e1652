/* Operations on vectors. */
#include "fixture.h"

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

TEST(P1_P2_a_vector_with_factor_zero_is_not_read) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_vec *y = constant(3, junk()), *z = constant(3, junk());
    OK(spry_vec_axpby(2, VEC(1, 2, 3), 0, y));
    OK(spry_vec_axpby(0, z, 2, y));
    EXPECT(y, 4, 8, 12);
    OK(spry_vec_scale(0, z));
    EXPECT(z, 0, 0, 0);
  }
}

TEST(P15_a_vector_may_be_both_operands) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_vec *v = VEC(1, 2);
    OK(spry_vec_axpby(2, v, 3, v));
    OK(spry_vec_copy(v, v));
    EXPECT(v, 5, 10);
    OK(spry_vec_axpby(2, v, 0, v));
    EXPECT(v, 10, 20);
  }
}

TEST(P20_norms_keep_their_range_and_dots_conjugate) {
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

TEST(vector_operands_must_match) {
  spry_vec *x = VEC(1, 2), *none;
  double dot;
  FAILS(SPRY_ERR_ARGUMENT, "y has 3 elements where 2", spry_vec_axpby(1, x, 1, VEC(1, 2, 3)));
  FAILS(SPRY_ERR_ARGUMENT, "y is NULL", spry_vec_copy(x, NULL));
  FAILS(SPRY_ERR_ARGUMENT, "0+1i does not fit type f64", spry_vec_scale_complex(&(spry_c64){I}, x));
  FAILS(SPRY_ERR_ARGUMENT, "negative", spry_vec_create(ctx, SPRY_F64, -1, &none));
  FAILS(SPRY_ERR_LIMIT, "2147483648", spry_vec_create(ctx, SPRY_F64, INT64_C(1) << 31, &none));
  FAILS(SPRY_ERR_ARGUMENT, "not a value type", spry_vec_create(ctx, SPRY_I64, 1, &none));
  EXPECT(x, 1, 2);
  variant.type = SPRY_I32;
  FAILS(SPRY_ERR_ARGUMENT, "has type i32 where f64", spry_vec_dot(x, VEC(1, 2), &dot));
  FAILS(SPRY_ERR_ARGUMENT, "0.5 does not fit type i32", spry_vec_fill(VEC(1), 0.5));
  variant.type = SPRY_C32;
  FAILS(SPRY_ERR_ARGUMENT, "spry_vec_dot_complex", spry_vec_dot(VEC(1), VEC(1), &dot));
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
