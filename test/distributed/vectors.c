/* Distributed vectors. */
#include "rank_fixture.h"

enum { N = 23, RESULTS = 16 };

/* Every number that can be made of three vectors. */
static void measure(spry_vec *x, spry_vec *y, spry_vec *z, spry_c64 *results) {
  double real[RESULTS - 2] = {0}, *next = real;
  OK(spry_vec_norm1(x, next++));
  OK(spry_vec_norm2(x, next++));
  OK(spry_vec_norm_inf(x, next++));
  for (spry_reduction kind = SPRY_REDUCE_MIN; kind <= SPRY_REDUCE_RMS_EXP; kind++) {
    if (kind != SPRY_REDUCE_SUM || !is_complex()) OK(spry_vec_reduce(kind, x, next++));
    OK(spry_vec_reduce_length(kind, x, y, z, next++));
  }
  if (!is_complex()) OK(spry_vec_dot(x, y, next));
  OK(spry_vec_dot_complex(x, y, &results[0]));
  OK(spry_vec_sum_complex(x, &results[1]));
  for (int k = 2; k < RESULTS; k++) results[k] = real[k - 2];
}

static void expect_serial_measures(spry_partition *p, const number *x) {
  const int64_t n = spry_partition_size(p);
  const number *y = random_values(n), *z = random_values(n);
  spry_c64 got[RESULTS], wanted[RESULTS];
  measure(vec_on(p, x), vec_on(p, y), vec_on(p, z), got);
  measure(vec(n, x), vec(n, y), vec(n, z), wanted);
  for (int k = 0; k < RESULTS; k++) {
    const bool is_close =
        got[k] == wanted[k] || cabs(got[k] - wanted[k]) <= (rounding() + 1e-13) * cabs(wanted[k]);
    CHECK_THAT(isnan(creal(wanted[k])) ? isnan(creal(got[k])) : is_close,
               "result %d is %.17g, not %.17g", k, creal(got[k]), creal(wanted[k]));
  }
  CHECK(is_same_on_all_ranks(got, sizeof got));
}

TEST(reductions_cover_all_ranks) {
  FOR_EACH_VARIANT (TYPES) {
    layout = variant.type % 2 ? GROWING_BLOCKS : SHUFFLED_LISTS;
    expect_serial_measures(partition(N), random_values(N));
  }
  expect_serial_measures(partition(0), NULL);
}

TEST(reductions_keep_nan_and_range_and_ignore_empty_ranks) {
  layout = GROWING_BLOCKS;
  spry_partition *p = partition(4);
  expect_serial_measures(p, (number[]){NAN, 1, 2, 3});
  expect_serial_measures(p, (number[]){1, 2, 3, NAN});
  expect_serial_measures(p, (number[]){-4, -1, -2, -3});
  expect_serial_measures(p, (number[]){4, 1, 2, INFINITY});
  expect_serial_measures(p, (number[]){1e-200, 3e200, 1, 4e200});
  expect_serial_measures(p, (number[]){3e-200, 0, 0, 4e-200});
}

TEST(integer_sums_wrap_as_they_do_on_one_rank) {
  variant.type = SPRY_I32;
  expect_serial_measures(partition(4), (number[]){INT32_MAX, INT32_MAX, 5, INT32_MAX});
}

TEST(a_vector_is_distributed_while_it_is_on_a_partition) {
  spry_partition *p = partition(INT64_C(2) * ranks);
  spry_vec *x = VEC(1, 2), *clone, *slice, *zeros;
  double sum;
  CHECK(spry_vec_partition(x) == NULL);
  OK(spry_vec_set_partition(x, p));
  OK(spry_vec_clone(x, &clone));
  OK(spry_vec_norm1(own_vec(clone), &sum));
  CHECK(sum == 3 * ranks && spry_vec_partition(clone) == p);
  FAILS(SPRY_ERR_ARGUMENT, "distributed", spry_vec_resize(clone, 3));

  OK(spry_vec_slice(x, 1, 1, &slice));
  OK(spry_vec_norm1(own_vec(slice), &sum));
  CHECK(sum == 2);
  FAILS(SPRY_ERR_ARGUMENT, "2", spry_vec_set_partition(slice, p));
  OK(spry_vec_set_partition(x, NULL));
  OK(spry_vec_norm1(x, &sum));
  CHECK(sum == 3);

  OK(spry_vec_create_on(p, variant.type, &zeros));
  EXPECT(own_vec(zeros), 0, 0);
}

TEST(any_rank_inserts_into_a_vector) {
  FOR_EACH_VARIANT (TYPES) {
    layout = (test_layout)variant.type;
    variant.state = (spry_state)((int)variant.type % 3 - 1);
    spry_partition *p = partition(N);
    number *wanted = random_values(N);
    spry_vec *x = vec_on(p, wanted);
    for (spry_repeats repeats = SPRY_REPEATS_ADD; repeats <= SPRY_REPEATS_OVERWRITE; repeats++) {
      const int64_t each = 9, own_first = rank * each;
      const number *values = random_values(ranks * each);
      int32_t *indices = scratch(ranks * each, sizeof *indices);
      for (int64_t k = 0; k < ranks * each; k++) {
        const int64_t i = random_below(N);
        indices[k] = (int32_t)i + 1;
        wanted[i] = values[k] + (repeats == SPRY_REPEATS_ADD ? wanted[i] : 0);
      }
      OK(spry_vec_insert(x, each, SPRY_I32, 1, indices + own_first,
                         typed_array(each, values + own_first), repeats));
      EXPECT_PART(x, rounding(), wanted);
    }
  }
}

TEST(a_bad_insertion_leaves_the_vector_as_it_was) {
  FOR_EACH_LAYOUT {
    const number *values = random_values(N);
    spry_vec *x = vec_on(partition(N), values);
    const double ones[] = {1, 1};
    ALL_FAIL(SPRY_ERR_ARGUMENT, "23",
             spry_vec_insert(x, 2, SPRY_I32, 0, (int32_t[]){rank, is_last_rank() ? N : 9}, ones,
                             SPRY_REPEATS_ADD));
    ALL_FAIL(SPRY_ERR_ARGUMENT, "17",
             spry_vec_insert(x, 2, SPRY_I32, 0, (int32_t[]){17, ranks > 1 ? rank : 17}, ones,
                             SPRY_REPEATS_REFUSE));
    EXPECT_PART(x, 0, values);
  }
}

TEST(a_vector_goes_out_from_a_root_and_comes_back) {
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 5);
    variant.state = (spry_state)((int)layout % 3 - 1);
    const int root = (int)layout % ranks, other = ranks - 1 - root;
    const number *values = random_values(N);
    spry_vec *x = constant_on(partition(N), junk());
    spry_vec *back = rank == other ? constant(N, junk()) : NULL;
    OK(spry_vec_distribute(root, rank == root ? vec(N, values) : NULL, x));
    OK(spry_vec_collect(other, x, back));
    EXPECT_PART(x, 0, values);
    if (back) EXPECT_NEAR(back, 0, N, values);
  }
}

TEST(bad_vector_calls_fail_on_all_ranks) {
  spry_partition *p = partition(N);
  spry_vec *x = constant_on(p, 1), *whole = rank == 0 ? constant(N, 1) : NULL;
  const bool bad = is_last_rank();
  double result;
  ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL", spry_vec_norm2(x, bad ? NULL : &result));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_vec_dot(x, bad ? constant(99, 1) : x, &result));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "reduction", spry_vec_reduce(bad ? 0 : SPRY_REDUCE_MAX, x, &result));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "root", spry_vec_collect(ranks, x, whole));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL", spry_vec_distribute(0, NULL, x));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "23", spry_vec_distribute(0, rank == 0 ? VEC(1) : NULL, x));
  if (ranks > 1) ALL_FAIL(SPRY_ERR_ARGUMENT, "differ", spry_vec_collect(rank, x, constant(N, 0)));
  if (ranks > 1) FAILS(SPRY_ERR_ARGUMENT, "spry_vec_collect", spry_vec_write(x, NULL, "/dev/null"));

  void *open;
  if (bad) OK(spry_vec_edit(x, SPRY_ON_HOST, &open));
  ALL_FAIL(SPRY_ERR_ACCESS, "open", spry_vec_norm_inf(x, &result));
  ALL_FAIL(SPRY_ERR_ACCESS, "open", spry_vec_collect(0, x, whole));
  if (bad) OK(spry_vec_release(x));
  OK(spry_vec_dot(x, x, &result));
  CHECK(result == N);
}
