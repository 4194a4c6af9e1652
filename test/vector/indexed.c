/* Gather and scatter. */
#include "support/fixture.h"

#define INDICES(type, ...) \
  index_vector(type, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]){__VA_ARGS__})

TEST(gather_and_scatter_match_a_reference) {
  enum { RANGE = 20011, COUNT = 17000 };
  seed(5);
  FOR_EACH_VARIANT (TYPES | STATES) {
    const int base = (int)random_below(2);
    number *whole = random_values(RANGE), *part = random_values(COUNT),
           *gathered = random_values(COUNT);
    int64_t *list = scratch(COUNT, sizeof *list);
    for (int64_t i = 0; i < COUNT; i++) list[i] = i * 7919 % RANGE + base;
    spry_vec *indices = index_vector(variant.state == SPRY_DEV ? SPRY_I64 : SPRY_I32, COUNT, list);
    spry_vec *y = constant(COUNT, junk()), *target = vec(RANGE, whole);
    OK(spry_vec_gather(base, indices, vec(RANGE, whole), y));
    for (int64_t i = 0; i < COUNT; i++) gathered[i] = whole[list[i] - base];
    EXPECT_NEAR(y, 0, COUNT, gathered);
    OK(spry_vec_scatter(base, indices, vec(COUNT, part), target));
    for (int64_t i = 0; i < COUNT; i++) whole[list[i] - base] = part[i];
    EXPECT_NEAR(target, 0, RANGE, whole);
  }
}

TEST(a_bad_index_is_an_error_that_changes_nothing) {
  FOR_EACH_VARIANT (STATES)
    for (spry_type type = SPRY_I32; type <= SPRY_I64; type++) {
      spry_vec *x = VEC(1, 2, 3), *y = VEC(4, 5, 6);
      FAILS(SPRY_ERR_ARGUMENT, "element 1 of the indices is 3, outside 0 to 2",
            spry_vec_gather(0, INDICES(type, 0, 3, 4), x, y));
      FAILS(SPRY_ERR_ARGUMENT, "element 3 of the indices is 0, outside 1 to 3",
            spry_vec_scatter(1, INDICES(type, 3, 1, 0), x, y));
      FAILS(SPRY_ERR_ARGUMENT, "is -2147483648",
            spry_vec_gather(1, INDICES(type, 1, 1, INT32_MIN), x, y));
      FAILS(SPRY_ERR_ARGUMENT, "element 1 of the indices repeats 2",
            spry_vec_scatter(0, INDICES(type, 2, 2, 2), x, y));
      FAILS(SPRY_ERR_ARGUMENT, "outside",
            spry_vec_scatter(0, INDICES(type, 0, 1, 2), x, constant(0, 0)));
      EXPECT(y, 4, 5, 6);
    }
  spry_vec *x = VEC(1, 2), *y = VEC(3), *first = INDICES(SPRY_I32, 0);
  FAILS(SPRY_ERR_ARGUMENT, "is 4294967296", spry_vec_gather(0, INDICES(SPRY_I64, 1LL << 32), x, y));
  FAILS(SPRY_ERR_ARGUMENT, "outside", spry_vec_gather(1, INDICES(SPRY_I64, INT64_MIN), x, y));
  FAILS(SPRY_ERR_ARGUMENT, "have type f64", spry_vec_gather(0, y, x, y));
  FAILS(SPRY_ERR_ARGUMENT, "base is 2", spry_vec_gather(2, first, x, y));
  FAILS(SPRY_ERR_ARGUMENT, "x has 2 elements where 1", spry_vec_scatter(0, first, x, y));
  FAILS(SPRY_ERR_ARGUMENT, "x and y overlap", spry_vec_gather(0, first, y, y));
  OK(spry_vec_scatter(0, index_vector(SPRY_I32, 0, NULL), constant(0, 0), x));
  EXPECT(x, 1, 2);
}

TEST(a_check_of_indices_holds_only_for_what_was_checked) {
  spry_vec *indices = INDICES(SPRY_I32, 0, 2), *x = VEC(1, 2, 3), *y = VEC(0, 0);
  OK(spry_vec_gather(0, indices, x, y));
  FAILS(SPRY_ERR_ARGUMENT, "outside 0 to 1", spry_vec_gather(0, indices, VEC(1, 2), y));
  FAILS(SPRY_ERR_ARGUMENT, "outside 1 to 3", spry_vec_gather(1, indices, x, y));
  OK(spry_vec_scatter(0, indices, y, x));
  const spry_counters before = counters();
  OK(spry_vec_scatter(0, indices, y, x));
  CHECK(counters().device.allocations == before.device.allocations);

  OK(spry_vec_fill(indices, 1));
  OK(spry_vec_gather(0, indices, x, y));
  EXPECT(y, 2, 2);
  FAILS(SPRY_ERR_ARGUMENT, "repeats", spry_vec_scatter(0, indices, y, x));
}

TEST(an_index_changed_in_secret_is_no_wild_access) {
  spry_vec *indices = INDICES(SPRY_I32, 0, 1), *x = VEC(1, 2), *y = VEC(0, 0, 0);
  void *kept;
  OK(spry_vec_edit(indices, SPRY_ON_DEVICE, &kept));
  OK(spry_vec_release(indices));
  OK(spry_vec_scatter(0, indices, x, y));
  variant.type = SPRY_I32;
  poke(SPRY_ON_DEVICE, NUMBERS(INT32_MAX, 2), kept);
  variant.type = SPRY_F64;
  OK(spry_vec_scatter(0, indices, x, y));
  EXPECT(y, 1, 2, 2);
}

TEST(host_only_indices_bring_a_gather_to_the_host) {
  FOR_EACH_VARIANT (STATES) {
    spry_vec *indices = INDICES(SPRY_I64, 2, 0), *y = VEC(0, 0);
    OK(spry_vec_place(indices, SPRY_HOST_ONLY));
    const int64_t before = counters().host_calls;
    OK(spry_vec_gather(0, indices, VEC(1, 2, 3), y));
    CHECK(counters().host_calls == before + 1);
    EXPECT(y, 3, 1);
  }
}
