/* Matrices from the user's entries. */
#include "context/context.h"

#include "support/fixture.h"

static void expect_sample(spry_mat *A) {
  expect_entries(own_mat(A), 0, dense_entries(3, NUMBERS(1, 0, 2, 0, 0, 0, 3, 4, 5)));
  EXPECT(product(A, VEC(1, 2, 3)), 7, 0, 26);
}

static void *indices(spry_type type, int base, int count, const int *from_zero) {
  void *array = scratch(count, sizeof(int64_t));
  for (int k = 0; k < count; k++)
    if (type == SPRY_I32)
      ((int32_t *)array)[k] = from_zero[k] + base;
    else
      ((int64_t *)array)[k] = from_zero[k] + base;
  return array;
}

TEST(unsorted_input_of_any_base_and_width) {
  FOR_EACH_VARIANT (TYPES | FORMATS)
    for (spry_type index = SPRY_I32; index <= SPRY_I64; index++)
      for (int base = 0; base <= 1; base++) {
        spry_mat *A;
        OK(spry_mat_from_coo(ctx, variant.type, variant.format, 3, 3, 6, index, base,
                             indices(index, base, 6, (int[]){2, 2, 0, 2, 0, 2}),
                             indices(index, base, 6, (int[]){2, 1, 2, 0, 0, 2}),
                             typed_array(NUMBERS(6, 4, 2, 3, 1, -1)), &A));
        expect_sample(A);
        OK(spry_mat_from_csr(ctx, variant.type, variant.format, 3, 3, 6, index, base,
                             indices(index, base, 4, (int[]){0, 2, 2, 6}),
                             indices(index, base, 6, (int[]){2, 0, 2, 1, 0, 1}),
                             typed_array(NUMBERS(2, 1, 5, 1, 3, 3)), &A));
        expect_sample(A);
      }
}

/* The matrix is [4 1 2; 1 5 0; 3 0 6], of which ILU(0) drops some fill. */
static void expect_as_if_sorted(spry_mat *A) {
  spry_mat *sorted = MAT(3, 4, 1, 2, 1, 5, 0, 3, 0, 6), *M[2];
  spry_vec *x = constant(3, junk());
  EXPECT(product(own_mat(A), VEC(1, 2, 3)), 12, 11, 21);
  OK(spry_trsv(SPRY_OP_N, 1, A, &(spry_triangle){.half = SPRY_LOWER}, VEC(4, 11, 21), 0, x));
  EXPECT_NEAR(x, 8 * epsilon(), NUMBERS(1, 2, 3));
  for (int k = 0; k < 2; k++) {
    OK(spry_precond_create(k ? sorted : A, "precond=ilu", &M[k]));
    own_mat(M[k]);
  }
  EXPECT_NEAR(product(M[0], x), 8 * epsilon(), 3, contents(product(M[1], x)));
}

TEST(reversed_input_gives_the_same_solves_and_factors_and_is_left_alone) {
  typedef struct {
    int32_t rows[7], cols[7], offsets[4], descending[7];
  } index_arrays;
  static const index_arrays original = {
      {2, 2, 1, 1, 0, 0, 0}, {2, 0, 1, 0, 2, 1, 0}, {0, 3, 5, 7}, {2, 1, 0, 1, 0, 2, 0}};
  static const number reversed[] = {6, 3, 5, 1, 2, 1, 4}, by_rows[] = {2, 1, 4, 5, 1, 6, 3};
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    index_arrays given = original;
    const void *coo_values = typed_array(7, reversed), *csr_values = typed_array(7, by_rows);
    spry_mat *A;
    OK(spry_mat_from_coo(ctx, variant.type, variant.format, 3, 3, 7, SPRY_I32, 0, given.rows,
                         given.cols, coo_values, &A));
    expect_as_if_sorted(A);
    OK(spry_mat_from_csr(ctx, variant.type, variant.format, 3, 3, 7, SPRY_I32, 0, given.offsets,
                         given.descending, csr_values, &A));
    expect_as_if_sorted(A);
    CHECK(memcmp(&given, &original, sizeof given) == 0);
    for (int k = 0; k < 7; k++)
      CHECK(element(coo_values, k) == reversed[k] && element(csr_values, k) == by_rows[k]);
  }
}

TEST(repeats_are_added) {
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    entries list = no_entries(1, 1, 2);
    add_entry(&list, 0, 0, 2);
    add_entry(&list, 0, 0, 3);
    spry_mat *A = mat(list);
    CHECK(spry_mat_nnz(A) == 1);
    EXPECT(product(A, VEC(1)), 5);
    spry_vec *x = constant(1, junk());
    OK(spry_mat_diagonal(A, x));
    EXPECT(x, 5);
    if (variant.type == SPRY_I32) continue;
    OK(spry_trsv(SPRY_OP_N, 1, A, &(spry_triangle){.half = SPRY_LOWER}, VEC(10), 0, x));
    EXPECT_NEAR(x, 4 * epsilon(), NUMBERS(2));
  }
  spry_mat *A;
  const int32_t zeros[] = {0, 0}, values[] = {INT32_MAX, 1};
  FAILS(SPRY_ERR_ARGUMENT, "2147483648 does not fit",
        spry_mat_from_coo(ctx, SPRY_I32, SPRY_CSR, 1, 1, 2, SPRY_I32, 0, zeros, zeros, values, &A));
  FAILS(SPRY_ERR_ARGUMENT, "does not fit type f32",
        spry_mat_from_coo(ctx, SPRY_F32, SPRY_CSR, 1, 1, 2, SPRY_I32, 0, zeros, zeros,
                          (float[]){3e38F, 3e38F}, &A));
  FAILS(SPRY_ERR_ARGUMENT, "the sum does not fit type f64",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 1, 1, 2, SPRY_I32, 0, zeros, zeros,
                          (double[]){1e308, 1e308}, &A));
}

static spry_status csr_2x2(const int64_t *offsets, int64_t last_column) {
  spry_mat *A;
  const spry_status status =
      spry_mat_from_csr(ctx, SPRY_F64, SPRY_CSR, 2, 2, 2, SPRY_I64, 1, offsets,
                        (int64_t[]){1, last_column}, (double[]){1, 1}, &A);
  own_mat(A);
  return status;
}

TEST(bad_structure_is_refused) {
  const int64_t good[] = {1, 2, 3};
  OK(csr_2x2(good, 2));
  FAILS(SPRY_ERR_ARGUMENT, "entry 2 has column index 0, outside 1 to 2", csr_2x2(good, 0));
  FAILS(SPRY_ERR_ARGUMENT, "column index 3", csr_2x2(good, 3));
  FAILS(SPRY_ERR_ARGUMENT, "column index 4294967297", csr_2x2(good, (INT64_C(1) << 32) + 1));
  FAILS(SPRY_ERR_ARGUMENT, "fall from 4 to 3 in row 2", csr_2x2((int64_t[]){1, 4, 3}, 2));
  FAILS(SPRY_ERR_ARGUMENT, "last row offset is 2", csr_2x2((int64_t[]){1, 2, 2}, 2));
  FAILS(SPRY_ERR_ARGUMENT, "first row offset is 0", csr_2x2((int64_t[]){0, 1, 2}, 2));
  FAILS(SPRY_ERR_ARGUMENT, "row array is NULL", csr_2x2(NULL, 2));

  spry_mat *A;
  const int32_t one = 1;
  const double value = 1;
  FAILS(SPRY_ERR_ARGUMENT, "row index 1, outside 0 to 0",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 1, 2, 1, SPRY_I32, 0, &one, &one, &value, &A));
  FAILS(SPRY_ERR_ARGUMENT, "base is 2",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 2, 2, 1, SPRY_I32, 2, &one, &one, &value, &A));
  FAILS(SPRY_ERR_ARGUMENT, "index type is f64",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 2, 2, 1, SPRY_F64, 0, &one, &one, &value, &A));
  FAILS(SPRY_ERR_ARGUMENT, "99 is not a format",
        spry_mat_from_coo(ctx, SPRY_F64, (spry_format)99, 2, 2, 1, SPRY_I32, 0, &one, &one, &value,
                          &A));
  FAILS(SPRY_ERR_LIMIT, "2147483648 entries",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 2, 2, INT64_C(1) << 31, SPRY_I32, 0, &one, &one,
                          &value, &A));
  FAILS(SPRY_ERR_LIMIT, "3000000000 rows",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 3000000000, 2, 0, SPRY_I32, 0, NULL, NULL, NULL,
                          &A));
  CHECK(A == NULL && counters().uploads == 0);
}

static void expect_exactly(spry_mat *A, entries wanted) {
  CHECK(spry_mat_format(A) == variant.format);
  expect_entries(A, 0, wanted);
}

static void draw_values(entries *list) {
  for (int64_t k = 0; k < list->count; k++)
    list->value[k] = (number)random_below(9) + I * (number)(is_complex() * random_below(9));
}

/* Rows of very different lengths in no order, with many repeats and with values that add exactly.
 */
static entries jumble(void) {
  entries list = no_entries(40, 70, 600);
  while (list.count < list.capacity)
    add_entry(&list, random_below(1 + random_below(1 + random_below(40))), random_below(70), 0);
  draw_values(&list);
  return list;
}

static spry_status insert(spry_mat *A, entries list, int64_t first, int64_t count) {
  return spry_mat_insert(A, count, SPRY_I64, 0, list.row + first, list.col + first,
                         typed_array(count, list.value + first));
}

static spry_mat *empty_mat(int64_t rows, int64_t cols, int64_t capacity) {
  spry_mat *A;
  OK(spry_mat_create(ctx, variant.type, variant.format, rows, cols, capacity, &A));
  return own_mat(A);
}

TEST(inserted_repeats_follow_the_policy) {
  FOR_EACH_VARIANT (TYPES | FORMATS)
    for (spry_repeats repeats = SPRY_REPEATS_ADD; repeats <= SPRY_REPEATS_OVERWRITE; repeats++) {
      const entries list = jumble();
      spry_mat *A = empty_mat(list.rows, list.cols, 0);
      for (int64_t k = 0; k < list.count; k += 3) {
        OK(insert(A, list, k, 3));
        if (k == 300) OK(spry_mat_assemble(A, repeats));
      }
      OK(spry_mat_assemble(A, repeats));
      expect_exactly(A, merged(list, repeats));
    }
}

TEST(refused_repeats_lose_nothing) {
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    spry_mat *A = MAT(3, 1, 0, 9, 0, 0, 0, 3, 0, 5);
    const entries more = dense_entries(3, NUMBERS(0, 0, 2, 0, 0, 0, 0, 4, 0));
    if (variant.state == SPRY_DEV) EXPECT(product(A, VEC(1, 2, 3)), 28, 0, 18);
    OK(insert(A, more, 0, 2));
    FAILS(SPRY_ERR_ARGUMENT, "entry (0, 2), counting from 0, is given 2 times",
          spry_mat_assemble(A, SPRY_REPEATS_REFUSE));
    FAILS(SPRY_ERR_ACCESS, "2 inserted entries",
          spry_spmv(SPRY_OP_N, 1, A, VEC(1, 2, 3), 0, VEC(0, 0, 0)));
    OK(spry_mat_discard(A));
    EXPECT(product(A, VEC(1, 2, 3)), 28, 0, 18);

    OK(insert(A, more, 1, 1));
    OK(spry_mat_assemble(A, SPRY_REPEATS_REFUSE));
    OK(insert(A, more, 0, 1));
    FAILS(SPRY_ERR_ARGUMENT, "(0, 2)", spry_mat_assemble(A, SPRY_REPEATS_REFUSE));
    OK(spry_mat_assemble(A, SPRY_REPEATS_OVERWRITE));
    EXPECT(product(A, VEC(1, 2, 3)), 7, 0, 26);
  }
}

TEST(solves_agree_with_the_assembled_entries) {
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    if (variant.type == SPRY_I32) continue;
    entries list = no_entries(3, 3, 6);
    for (int k = 0; k < 6; k++)
      add_entry(&list, (int[]){2, 2, 1, 1, 0, 2}[k], (int[]){2, 1, 1, 0, 0, 2}[k],
                (int[]){2, 3, 4, 1, 2, 3}[k]);
    spry_mat *L = mat(list);
    spry_vec *x = constant(3, junk());
    OK(spry_mat_diagonal(L, x));
    EXPECT(x, 2, 4, 5);
    OK(spry_trsv(SPRY_OP_N, 1, L, &(spry_triangle){.half = SPRY_LOWER}, VEC(2, 9, 21), 0, x));
    EXPECT_NEAR(x, 8 * epsilon(), NUMBERS(1, 2, 3));
  }
}

TEST(a_bad_insertion_takes_nothing) {
  spry_mat *A = empty_mat(2, 3, 0);
  const int32_t good[] = {1, 2}, bad[] = {1, 4};
  const double values[] = {1, 2}, *viewed;
  FAILS(SPRY_ERR_ARGUMENT, "entry 2 has column index 4, outside 1 to 3",
        spry_mat_insert(A, 2, SPRY_I32, 1, good, bad, values));
  FAILS(SPRY_ERR_ARGUMENT, "value array is NULL",
        spry_mat_insert(A, 2, SPRY_I32, 1, good, good, NULL));
  OK(spry_mat_view_f64(A, SPRY_ON_HOST, &viewed));
  FAILS(SPRY_ERR_ACCESS, "open view", spry_mat_insert(A, 2, SPRY_I32, 1, good, good, values));
  OK(spry_mat_release(A));
  FAILS(SPRY_ERR_ARGUMENT, "7 is not SPRY_REPEATS_ADD", spry_mat_assemble(A, (spry_repeats)7));
  FAILS(SPRY_ERR_LIMIT, "2147483648 entries", spry_mat_reserve(A, INT64_C(1) << 31));
  CHECK(spry_mat_pending(A) == 0 && spry_mat_capacity(A) == 0);
  FAILS(SPRY_ERR_ARGUMENT, "negative", spry_mat_create(ctx, SPRY_F64, SPRY_CSR, 1, 1, -1, &A));
}

TEST(capacity_grows_and_is_trimmed) {
  FOR_EACH_VARIANT (FORMATS) {
    const entries list = second_difference(400);
    spry_mat *A = empty_mat(400, 400, 100);
    const spry_memory_use before = counters().host;
    OK(insert(A, list, 0, 100));
    OK(spry_mat_reserve(A, 50));
    CHECK(spry_mat_capacity(A) == 100 && counters().host.allocations == before.allocations);
    OK(spry_mat_reserve(A, 1000));
    CHECK(spry_mat_capacity(A) == 1000 &&
          counters().host.bytes == before.bytes + INT64_C(900) * 16);
    OK(spry_mat_trim(A));
    CHECK(spry_mat_capacity(A) == 100 && counters().host.bytes == before.bytes);

    for (int64_t k = 100; k < list.count; k++) OK(insert(A, list, k, 1));
    CHECK(spry_mat_pending(A) == list.count &&
          counters().host.allocations < before.allocations + 40);
    OK(spry_mat_place(A, SPRY_HOST_ONLY));
    OK(spry_mat_assemble(A, SPRY_REPEATS_REFUSE));
    CHECK(spry_mat_pending(A) == 0 && spry_mat_capacity(A) == list.count);
    expect_exactly(A, list);
    product(A, constant(400, 1));
    CHECK(spry_mat_bytes(A, SPRY_ON_DEVICE) == 0);
  }
}

static spry_status from_pattern(entries list, spry_repeats repeats, spry_mat **A) {
  const spry_status status =
      spry_mat_from_pattern(ctx, variant.type, variant.format, list.rows, list.cols, list.count,
                            SPRY_I64, 0, list.row, list.col, repeats, A);
  own_mat(*A);
  return status;
}

/* Puts the list's values on the side by way of `staging`. */
static void set_values(spry_mat *A, spry_side side, entries list, spry_vec *staging) {
  void *values;
  OK(spry_vec_overwrite(staging, side, &values));
  poke(side, list.count, list.value, values);
  OK(spry_mat_set_values(A, side, values));
  OK(spry_vec_release(staging));
}

static void expect_steps(spry_side side, spry_repeats repeats) {
  entries list = jumble();
  if (repeats == SPRY_REPEATS_REFUSE) list = merged(list, SPRY_REPEATS_ADD);
  spry_mat *A;
  OK(from_pattern(list, repeats, &A));
  spry_vec *staging = constant(list.count, 0), *x = constant(list.cols, 1), *y = product(A, x);
  EXPECT_NEAR(y, 0, list.rows, scratch(list.rows, sizeof(number)));
  for (int step = 0; step < 3; step++) {
    const spry_counters before = counters();
    draw_values(&list);
    set_values(A, side, list, staging);
    CHECK(backend_is("host") || spry_mat_state(A) == (side == SPRY_ON_HOST ? SPRY_HOST : SPRY_DEV));
    OK(spmv(1, A, x, 0, y));
    const spry_counters after = counters();
    EXPECT_NEAR(y, 0, list.rows, reference_product(merged(list, repeats), contents(x)));
    if (step == 0) continue;
    CHECK(after.host.allocations == before.host.allocations &&
          after.device.allocations == before.device.allocations);
    CHECK(after.plans_built == before.plans_built && after.downloads == before.downloads);
    if (backend_is("host")) continue;
    CHECK(after.uploads == before.uploads + (side == SPRY_ON_HOST));
    CHECK(after.plans_refreshed > before.plans_refreshed || uses_cusparse());
  }
  expect_exactly(A, merged(list, repeats));
}

TEST(new_values_need_no_allocation_or_analysis) {
  FOR_EACH_VARIANT (TYPES | FORMATS)
    for (spry_side side = SPRY_ON_HOST; side <= SPRY_ON_DEVICE; side++)
      for (spry_repeats repeats = SPRY_REPEATS_ADD; repeats <= SPRY_REPEATS_REFUSE; repeats++)
        expect_steps(side, repeats);
}

TEST(a_pattern_lasts_until_entries_are_inserted) {
  const entries list = jumble();
  spry_mat *A;
  FAILS(SPRY_ERR_ARGUMENT, "counting from 0, is given",
        from_pattern(list, SPRY_REPEATS_REFUSE, &A));
  OK(from_pattern(no_entries(3, 0, 0), SPRY_REPEATS_ADD, &A));
  OK(spry_mat_set_values(A, SPRY_ON_DEVICE, NULL));
  OK(from_pattern(list, SPRY_REPEATS_ADD, &A));
  FAILS(SPRY_ERR_ARGUMENT, "value array is NULL", spry_mat_set_values(A, SPRY_ON_HOST, NULL));
  FOR_EACH_VARIANT (FORMATS | STATES) {
    OK(spry_mat_reformat(A, variant.format));
    set_values(A, variant.state == SPRY_DEV ? SPRY_ON_DEVICE : SPRY_ON_HOST, list,
               constant(list.count, 0));
    expect_exactly(A, merged(list, SPRY_REPEATS_ADD));
  }
  OK(insert(A, list, 0, 1));
  OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  FAILS(SPRY_ERR_ARGUMENT, "make it with spry_mat_from_pattern",
        spry_mat_set_values(A, SPRY_ON_HOST, typed_array(list.count, list.value)));
}

TEST(every_element_of_a_dense_array_is_an_entry) {
  spry_mat *A;
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    const void *values = typed_array(NUMBERS(1, 0, 2, junk(), 3, 4, 5));
    OK(spry_mat_from_dense(ctx, variant.type, variant.format, 2, 3, SPRY_ROW_MAJOR, 4, values, &A));
    CHECK(spry_mat_nnz(own_mat(A)) == 6 && spry_mat_format(A) == variant.format);
    EXPECT(product(A, VEC(1, 2, 3)), 7, 26);
    OK(spry_mat_from_dense(ctx, variant.type, variant.format, 3, 2, SPRY_COLUMN_MAJOR, 4, values,
                           &A));
    EXPECT(product(own_mat(A), VEC(1, 2)), 7, 8, 12);
    OK(spry_mat_from_dense(ctx, variant.type, variant.format, 2, 0, SPRY_COLUMN_MAJOR, 0, NULL,
                           &A));
    CHECK(spry_mat_rows(own_mat(A)) == 2 && spry_mat_nnz(A) == 0);
  }
  const double one = 1;
  FAILS(SPRY_ERR_ARGUMENT, "leading dimension is 2, outside 3",
        spry_mat_from_dense(ctx, SPRY_F64, SPRY_CSR, 3, 2, SPRY_COLUMN_MAJOR, 2, &one, &A));
  FAILS(SPRY_ERR_LIMIT, "2500000000 entries",
        spry_mat_from_dense(ctx, SPRY_F64, SPRY_CSR, 50000, 50000, SPRY_ROW_MAJOR, 0, &one, &A));
}

/* The limit rises until the call fits, so it fails at one allocation after another. */
TEST(assembly_without_memory_loses_nothing) {
  FOR_EACH_VARIANT (FORMATS) {
    const entries list = jumble();
    spry_mat *A = empty_mat(list.rows, list.cols, 0), *P;
    int64_t *limit = &spry_host(ctx)->memory_limit, failures = 0;
    const int64_t usual = *limit;
#define WITH_LEAST_MEMORY(call)                                                          \
  for (*limit = counters().host.bytes + 1; (call) != SPRY_OK; *limit += 499, failures++) \
    CHECK_THAT(strstr(spry_last_error(), "memory"), "%s", spry_last_error());
    for (int64_t first = 0; first < list.count; first += 300) {
      WITH_LEAST_MEMORY(insert(A, list, first, 300))
      WITH_LEAST_MEMORY(spry_mat_assemble(A, SPRY_REPEATS_ADD))
    }
    WITH_LEAST_MEMORY(from_pattern(list, SPRY_REPEATS_ADD, &P))
    *limit = usual;
    CHECK(failures > 20);
    OK(spry_mat_set_values(P, SPRY_ON_HOST, typed_array(list.count, list.value)));
    expect_exactly(A, merged(list, SPRY_REPEATS_ADD));
    expect_exactly(P, merged(list, SPRY_REPEATS_ADD));
  }
}

TEST(new_values_may_not_be_the_matrix_s_own) {
  spry_mat *A;
  void *own_values;
  OK(spry_mat_from_pattern(ctx, SPRY_F64, SPRY_CSR, 1, 2, 2, SPRY_I32, 0, (int32_t[]){0, 0},
                           (int32_t[]){1, 0}, SPRY_REPEATS_ADD, &A));
  OK(spry_mat_set_values(own_mat(A), SPRY_ON_HOST, (double[]){1, 2}));
  OK(spry_mat_edit(A, SPRY_ON_HOST, &own_values));
  OK(spry_mat_release(A));
  FAILS(SPRY_ERR_ARGUMENT, "A's own array", spry_mat_set_values(A, SPRY_ON_HOST, own_values));
  if (backend_is("cuda"))
    FAILS(SPRY_ERR_ARGUMENT, "in host memory",
          spry_mat_set_values(A, SPRY_ON_DEVICE, (double[]){3, 4}));
  EXPECT(product(A, VEC(1, 10)), 12);
}
