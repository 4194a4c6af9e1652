/* SpMV on the small inputs that break sparse libraries. */
#include "support/fixture.h"

TEST(beta_zero_does_not_read_y) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_vec *y = constant(3, junk());
    OK(spry_vec_to_gpu(y));
    OK(spmv(1, small_sample(), VEC(1, 2, 3), 0, y));
    EXPECT(y, 7, 0, 26);
  }
}

TEST(alpha_zero_does_not_read_x) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_vec *y = VEC(1, 2, 3);
    OK(spmv(0, small_sample(), constant(3, junk()), 2, y));
    EXPECT(y, 2, 4, 6);
  }
}

TEST(spmv_with_no_entries_scales_y) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A;
    spry_vec *y = VEC(1, 2, 3);
    OK(spry_mat_from_csr(ctx, variant.type, variant.format, 3, 3, 0, SPRY_I32, 1,
                         (int32_t[]){1, 1, 1, 1}, NULL, NULL, &A));
    OK(spmv(1, own_mat(A), VEC(1, 2, 3), 2, y));
    EXPECT(y, 2, 4, 6);
    EXPECT(product(A, y), 0, 0, 0);
    EXPECT(product(mat(no_entries(3, 3, 0)), y), 0, 0, 0);
  }
}

TEST(spmv_takes_zero_dimensions) {
  FOR_EACH_VARIANT (EVERYTHING) {
    for (int cols = 0; cols <= 3; cols += 3) {
      spry_mat *A = mat(no_entries(0, cols, 0)), *B;
      spry_pattern pattern;
      OK(spmv(1, A, constant(cols, 1), 2, constant(0, 1)));
      OK(spry_mat_from_csr(ctx, variant.type, variant.format, 0, cols, 0, SPRY_I32, 1,
                           &(int32_t){1}, NULL, NULL, &B));
      expect_entries(own_mat(B), 0, no_entries(0, cols, 0));
      OK(spry_mat_convert(A, SPRY_CSR, &B));
      OK(spry_mat_pattern(own_mat(B), SPRY_ON_HOST, &pattern));
      CHECK(spry_mat_cols(B) == cols && pattern.slots == 0 && pattern.offsets[0] == 0);
    }
    spry_vec *y = VEC(1, 2, 3);
    OK(spmv(1, mat(no_entries(3, 0, 0)), constant(0, 1), 2, y));
    EXPECT(y, 2, 4, 6);
  }
}

TEST(spmv_writes_empty_rows) {
  FOR_EACH_VARIANT (EVERYTHING) {
    entries list = no_entries(100, 100, 1);
    add_entry(&list, 49, 49, 1);
    spry_vec *y = constant(100, 1);
    OK(spmv(1, mat(list), constant(100, 1), 3, y));
    const number *got = contents(y);
    for (int i = 0; i < 100; i++) CHECK(got[i] == (i == 49 ? 4 : 3));
  }
}

TEST(padding_never_meets_infinity) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    spry_mat *A = MAT(3, 1, 1, 1, 0, 2, 0, 0, 0, 0);
    spry_vec *outer = product(A, VEC(INFINITY, 1, INFINITY)),
             *middle = product(A, VEC(1, INFINITY, 1));
    if (is_complex()) { /* there 1 times infinity is itself NaN, through 0 times infinity */
      CHECK(contents(outer)[1] == 2 && contents(outer)[2] == 0 && contents(middle)[2] == 0);
      continue;
    }
    EXPECT(outer, INFINITY, 2, 0);
    EXPECT(middle, INFINITY, INFINITY, 0);
  }
}

TEST(a_hole_in_a_diagonal_never_meets_infinity) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    const entries full = second_difference(64);
    entries holed = no_entries(64, 64, full.count);
    for (int64_t k = 0; k < full.count; k++)
      if (full.col[k] != 20) add_entry(&holed, full.row[k], full.col[k], full.value[k]);
    number *x = contents(constant(64, 1));
    x[20] = INFINITY;
    EXPECT_NEAR(product(mat(holed), vec(64, x)), 0, 64, reference_product(holed, x));
  }
}

TEST(infinity_in_one_row_stays_out_of_its_neighbours) {
  FOR_EACH_VARIANT (FORMATS) {
    entries list = no_entries(40, 300, 1000);
    for (int i = 0; i < 40; i++)
      for (int j = 1; j <= (i == 7 ? 200 : i % 10 == 3 ? 50 : i % 2); j++)
        add_entry(&list, i, j, i == 13 && j == 30 ? INFINITY : 1);
    number *x = contents(constant(300, 1));
    x[0] = NAN;
    const number *got = contents(product(mat(list), vec(300, x))),
                 *wanted = reference_product(list, x);
    for (int i = 0; i < 40; i++) CHECK(creall(got[i]) == creall(wanted[i]));
  }
}

TEST(a_stored_zero_is_an_entry) {
  FOR_EACH_VARIANT (EVERYTHING) {
    entries list = no_entries(1, 2, 2);
    add_entry(&list, 0, 0, 0);
    add_entry(&list, 0, 1, 1);
    spry_mat *A = mat(list);
    for (int turn = 1; turn <= format_count(); turn++) {
      OK(spry_mat_convert(A, (spry_format)((variant.format + turn) % format_count()), &A));
      CHECK(spry_mat_nnz(own_mat(A)) == 2);
    }
    EXPECT(product(A, VEC(1, 1)), 1);
    void *values;
    OK(spry_mat_edit(A, SPRY_ON_HOST, &values));
    poke(SPRY_ON_HOST, NUMBERS(5), values);
    OK(spry_mat_release(A));
    EXPECT(product(A, VEC(1, 1)), 6);
  }
}

enum { GUARD = 40 };

static spry_vec *inside(spry_vec *guarded) {
  spry_vec *part;
  OK(spry_vec_slice(guarded, GUARD, spry_vec_size(guarded) - 2L * GUARD, &part));
  return own_vec(part);
}

TEST(spmv_covers_a_partial_slice) {
  FOR_EACH_VARIANT (EVERYTHING)
    for (const int *n = (const int[]){31, 32, 33, 1025, 0}; *n; n++) {
      spry_vec *x = inside(constant(*n + 2 * GUARD, junk())),
               *guarded = constant(*n + 2 * GUARD, 7);
      OK(spry_vec_fill(x, 1));
      OK(spmv(1, mat(second_difference(*n)), x, 0, inside(guarded)));
      const number *got = contents(guarded) + GUARD;
      for (int i = -GUARD; i < *n + GUARD; i++)
        CHECK_THAT(got[i] == (i < 0 || i >= *n ? 7 : i == 0 || i == *n - 1), "row %d of %d is %Lg",
                   i, *n, creall(got[i]));
    }
}

/* cuda/vendor/cusparse.cu says why. */
TEST(a_matrix_of_32_rows_stays_away_from_cusparse) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    CHECK(contents(product(mat(second_difference(32)), constant(32, 1)))[31] == 1);
    CHECK(counters().cusparse_calls == 0);
  }
}

TEST(hyb_applies_beta_once) {
  FOR_EACH_VARIANT (TYPES | STATES)
    for (variant.width = 0; variant.width <= 4; variant.width++) {
      spry_vec *y = constant(3, 1);
      OK(spmv(1, small_sample(), VEC(1, 2, 3), 2, y));
      EXPECT(y, 9, 2, 28);
    }
}

TEST(spmv_takes_a_rectangular_matrix) {
  FOR_EACH_VARIANT (EVERYTHING) {
    EXPECT(product(MAT(2, 1, 0, 0, 2, 0, 0, 0, 0), VEC(1, 2, 3, 4)), 9, 0);
    EXPECT(product(MAT(4, 1, 0, 0, 0, 0, 0, 2, 0), VEC(1, 2)), 1, 0, 0, 2);
  }
}

TEST(complex_values_are_not_conjugated) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES)
    if (is_complex()) EXPECT(product(MAT(2, 1 + I, 2 * I, 0, 3), VEC(1, I)), -1 + I, 3 * I);
}

TEST(plans_belong_to_their_matrices) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = small_sample(), *L = MAT(3, 2, 0, 0, 1, 4, 0, 0, 3, 5);
    for (int turn = 1; turn <= 2; turn++) {
      EXPECT(product(A, VEC(turn, 2 * turn, 3 * turn)), 7 * turn, 0, 26 * turn);
      EXPECT(product(L, VEC(1, 2, 3)), 2, 9, 21);
    }
  }
}

TEST(bad_operands_are_refused_before_any_kernel) {
  spry_mat *A = MAT(2, 0, 1, 1, 0);
  spry_vec *x = VEC(1, 2), *y = VEC(3, 4);
  FAILS(SPRY_ERR_ARGUMENT, "same vector", spry_spmv(SPRY_OP_N, 1, A, x, 0, x));
  FAILS(SPRY_ERR_ARGUMENT, "x has 1 elements where 2", spry_spmv(SPRY_OP_N, 1, A, VEC(1), 0, y));
  FAILS(SPRY_ERR_ARGUMENT, "y has 3 elements where 2",
        spry_spmv(SPRY_OP_N, 1, A, x, 0, VEC(1, 2, 3)));
  FAILS(SPRY_ERR_ARGUMENT, "op 88", spry_spmv((spry_op)'X', 1, A, x, 0, y));
  FAILS(SPRY_ERR_ARGUMENT, "A is NULL", spry_spmv(SPRY_OP_N, 1, NULL, x, 0, y));
  FAILS(SPRY_ERR_ARGUMENT, "alpha 0+1i",
        spry_spmv_complex(SPRY_OP_N, &(spry_c64){I}, A, x, &(spry_c64){0}, y));
  const spry_counters now = counters();
  CHECK(now.host_calls + now.native_calls + now.cusparse_calls + now.uploads == 0);
  EXPECT(x, 1, 2);
  EXPECT(y, 3, 4);
}

TEST(spmv_refuses_vectors_that_overlap) {
  FOR_EACH_VARIANT (EVERYTHING) {
    spry_mat *A = MAT(2, 0, 1, 1, 0);
    spry_vec *whole = VEC(1, 2, 3), *views[3];
    for (int k = 0; k < 3; k++) {
      OK(spry_vec_slice(whole, k % 2, 2, &views[k]));
      own_vec(views[k]);
    }
    for (int k = 0; k < 9; k++)
      FAILS(SPRY_ERR_ARGUMENT, k % 4 ? "overlap" : "same vector",
            spry_spmv(SPRY_OP_N, 1, A, views[k / 3], 0, views[k % 3]));
    EXPECT(whole, 1, 2, 3);
    EXPECT(product(A, views[0]), 2, 1);
  }
}

TEST(products_and_dots_repeat_bit_for_bit) {
  enum { LENGTH = 100000 };
  use_options("engine=auto");
  seed(19);
  entries list = no_entries(1, LENGTH, LENGTH);
  for (int j = 0; j < LENGTH; j++)
    add_entry(&list, 0, j, random_value() * exp2((double)random_below(40)));
  spry_mat *A = mat(list);
  spry_vec *x = vec(LENGTH, random_values(LENGTH)), *row = vec(LENGTH, list.value);
  const number first = *contents(product(A, x));
  double first_dot, dot;
  OK(spry_vec_dot(row, x, &first_dot));
  for (int run = 0; run < 100; run++) {
    EXPECT(product(A, x), first);
    OK(spry_vec_dot(row, x, &dot));
    CHECK(dot == first_dot);
  }
}

TEST(integer_products_wrap) {
  variant.type = SPRY_I32;
  EXPECT(product(MAT(2, INT32_MAX, 1, -3, 4), VEC(1, 1)), INT32_MIN, 1);
}

/* Long rows at the start, a stretch of empty ones, and then every short length. */
static int64_t lopsided(int64_t i) { return i < 3 ? 30000 : i < 2000 ? 0 : i % 11; }

/* The first rows stay near each other in x, and the rest do not. */
static int64_t near_then_far(int64_t i, int64_t k) {
  return k + (i < 9000 ? i : i * 24007 % 60000);
}

TEST(host_products_have_the_same_bits_for_any_threads_and_format) {
  if (!backend_is("host")) skip("it is about the host backend");
  static const char *const teams[] = {"threads=1", "threads=3", "threads=40"};
  static const spry_format formats[] = {SPRY_CSR, SPRY_HYB, SPRY_SELL};
  FOR_EACH_VARIANT (TYPES) {
    const entries list = entries_on(&(row_pattern){20001, 60011, lopsided, near_then_far});
    number *x = random_values(list.cols), *first = NULL;
    for (int64_t j = 0; epsilon() > 0 && j < list.cols; j++) x[j] /= 3; /* so that order matters */
    const number *wanted = reference_product(list, x);
    for (int run = 0; run < 9; run++) {
      spry_mat *A;
      use_options(teams[run / 3]);
      OK(spry_mat_convert(mat(list), formats[run % 3], &A));
      spry_vec *y = product(own_mat(A), vec(list.cols, x));
      if (!first) first = contents(y);
      EXPECT_NEAR(y, 0, list.rows, first);
      EXPECT_NEAR(y, 100 * epsilon() * (double)reference_norm(list.rows, wanted), list.rows,
                  wanted);
    }
  }
}

static int64_t long_first(int64_t i) { return i == 0 ? 50000 : 0; }
static int64_t long_last(int64_t i) { return i == 39999 ? 50000 : 0; }
static int64_t always_empty(int64_t i) { return 0 * i; }

/* Threads get no rows, or only empty ones, and under ASan a look ahead past the end shows. */
TEST(products_share_out_rows_that_are_nearly_all_empty) {
  int64_t (*const lengths[])(int64_t) = {long_first, long_last, always_empty};
  use_options("threads=3");
  for (int k = 0; k < 3; k++) {
    const entries list = entries_on(&(row_pattern){40000, 110000, lengths[k], near_then_far});
    const number *x = random_values(list.cols);
    EXPECT_NEAR(product(mat(list), vec(list.cols, x)), 1e-9, list.rows, reference_product(list, x));
  }
}
