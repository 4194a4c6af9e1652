/* SpMV with op T and op H. */
#include "support/fixture.h"

static spry_vec *product_with_op(spry_op op, spry_mat *A, spry_vec *x) {
  spry_vec *y = constant(op == SPRY_OP_N ? spry_mat_rows(A) : spry_mat_cols(A), junk());
  OK(spry_vec_to_gpu(y));
  OK(spry_spmv(op, 1, A, x, 0, y));
  return y;
}

TEST(transposes_of_any_shape) {
  FOR_EACH_VARIANT (EVERYTHING) {
    EXPECT(product_with_op(SPRY_OP_T, small_sample(), VEC(1, 2, 3)), 10, 12, 17);
    EXPECT(product_with_op(SPRY_OP_T, MAT(2, 1, 0, 0, 2, 0, 0, 0, 0), VEC(1, 2)), 1, 0, 0, 2);
    EXPECT(product_with_op(SPRY_OP_T, mat(no_entries(0, 3, 0)), constant(0, 1)), 0, 0, 0);
  }
}

TEST(only_op_H_conjugates) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    if (!is_complex()) continue;
    spry_mat *A = MAT(2, 1 + I, 2 * I, 0, 3);
    for (int round = 0; round < 2; round++) {
      EXPECT(product_with_op(SPRY_OP_N, A, VEC(1, I)), -1 + I, 3 * I);
      EXPECT(product_with_op(SPRY_OP_T, A, VEC(1, I)), 1 + I, 5 * I);
      EXPECT(product_with_op(SPRY_OP_H, A, VEC(1, I)), 1 - I, I);
    }
  }
}

TEST(op_letters_name_the_three_ops) {
  spry_op op;
  FOR_EACH_VARIANT (EVERYTHING)
    for (const char *letter = "tTcChH"; *letter; letter++) {
      OK(spry_op_from_letter(*letter, &op));
      EXPECT(product_with_op(op, small_sample(), VEC(1, 2, 3)), 10, 12, 17);
    }
  OK(spry_op_from_letter('n', &op));
  CHECK(op == SPRY_OP_N);
  FAILS(SPRY_ERR_ARGUMENT, "op 'X'", spry_op_from_letter('X', &op));
}

static void compare(spry_op op, spry_mat *A, entries list) {
  const entries op_list = entries_after(op, list);
  const number *x = random_values(op_list.cols), *y = random_values(op_list.rows);
  number *wanted = reference_product(op_list, x);
  for (int64_t i = 0; i < op_list.rows; i++) wanted[i] = 2 * wanted[i] - 3 * y[i];
  spry_vec *result = vec(op_list.rows, y);
  OK(spry_spmv(op, 2, A, vec(op_list.cols, x), -3, result));
  EXPECT_NEAR(result, 500 * epsilon(), op_list.rows, wanted);
}

TEST(ops_alternate_and_new_values_reach_them_all) {
  seed(41);
  FOR_EACH_VARIANT (EVERYTHING) {
    const entries list = random_entries(70, 45, 20);
    spry_mat *A = mat(list);
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) compare(op, A, list);
    const int64_t built = counters().plans_built;
    OK(spry_mat_scale(-1, A));
    for (int64_t k = 0; k < list.count; k++) list.value[k] = -list.value[k];
    for (int turn = 0; turn < 4; turn++) compare((spry_op)(turn * 2 % 3), A, list);
    CHECK(counters().plans_built == built);
  }
}

TEST(a_transposed_spmv_repeats_bit_for_bit) {
  enum { LENGTH = 100000 };
  use_options("engine=auto");
  seed(42);
  entries list = no_entries(LENGTH, 1, LENGTH);
  for (int i = 0; i < LENGTH; i++)
    add_entry(&list, i, 0, random_value() * exp2((double)random_below(40)));
  spry_mat *A = mat(list);
  spry_vec *x = vec(LENGTH, random_values(LENGTH));
  const number first = *contents(product_with_op(SPRY_OP_T, A, x));
  for (int run = 0; run < 100; run++) EXPECT(product_with_op(SPRY_OP_T, A, x), first);
}

TEST(every_op_takes_the_engines_route) {
  FOR_EACH_VARIANT (TYPES | FORMATS)
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
      spry_mat *A = small_sample();
      const spry_counters before = counters();
      product_with_op(op, A, VEC(1, 2, 3));
      CHECK(counters().host_calls - before.host_calls == backend_is("host"));
      CHECK(counters().cusparse_calls - before.cusparse_calls == uses_cusparse());
    }
}

TEST(without_room_for_a_transpose_the_format_serves) {
  if (backend_is("host")) skip("the limit is on device memory");
  seed(43);
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    const entries list = random_entries(100, 80, 30);
    char options[64];
    snprintf(options, sizeof options, "memory_limit=%ld",
             (long)(spry_mat_bytes(mat(list), SPRY_ON_HOST) + 600 * spry_type_size(variant.type) +
                    2000));
    use_options(options);
    spry_mat *A = mat(list);
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) compare(op, A, list);
    CHECK(counters().host_calls == 0);
  }
}
