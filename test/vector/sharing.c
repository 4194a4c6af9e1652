/* Slices, wraps, clones and changes of size. */
#include "support/fixture.h"

static spry_vec *slice(spry_vec *x, int64_t offset, int64_t count) {
  spry_vec *part;
  OK(spry_vec_slice(x, offset, count, &part));
  return own_vec(part);
}

static spry_vec *wrap(spry_side side, int64_t size, void *array) {
  spry_vec *x;
  OK(spry_vec_wrap(ctx, variant.type, size, side, array, &x));
  return own_vec(x);
}

/* Device memory that outlives the wraps made after it. */
static char *device_array(int64_t size, const number *values) {
  void *array;
  OK(spry_vec_edit(vec(size, values), SPRY_ON_DEVICE, &array));
  return array;
}

static int64_t transfers(void) { return counters().uploads + counters().downloads; }

TEST(a_slice_shares_its_parents_flag) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_vec *x = VEC(1, 2, 3, 4, 5), *middle = slice(x, 1, 3), *inner = slice(middle, 1, 1);
    OK(spry_vec_fill(inner, 9));
    CHECK(spry_vec_state(x) == (backend_is("host") ? SPRY_SYNC : SPRY_DEV));
    EXPECT(x, 1, 2, 9, 4, 5);
    CHECK(spry_vec_state(middle) == SPRY_SYNC);
    OK(spry_vec_axpby(2, slice(x, 0, 2), 0, slice(x, 3, 2)));
    void *values;
    OK(spry_vec_overwrite(inner, SPRY_ON_HOST, &values));
    poke(SPRY_ON_HOST, NUMBERS(7), values);
    FAILS(SPRY_ERR_ACCESS, "open for writing", spry_vec_fill(x, 0));
    FAILS(SPRY_ERR_ACCESS, "is open", spry_vec_release(x));
    OK(spry_vec_release(inner));
    EXPECT(middle, 2, 7, 2);
    EXPECT(slice(x, 4, 1), 4);
    OK(spry_vec_fill(slice(x, 5, 0), 1));
    EXPECT(x, 1, 2, 7, 2, 4);
  }
}

TEST(slices_and_parents_go_in_any_order) {
  spry_vec *x, *part;
  void *values;
  OK(spry_vec_create(ctx, SPRY_F64, 4, &x));
  OK(spry_vec_fill(x, 3));
  FAILS(SPRY_ERR_ARGUMENT, "within the vector's 4", spry_vec_slice(x, 3, 2, &part));
  FAILS(SPRY_ERR_ARGUMENT, "offset -1", spry_vec_slice(x, -1, 1, &part));
  FAILS(SPRY_ERR_ARGUMENT, "within", spry_vec_slice(x, INT64_MAX, INT64_MAX, &part));
  part = slice(x, 2, 2);
  OK(spry_vec_edit(x, SPRY_ON_HOST, &values));
  spry_vec_destroy(x);
  OK(spry_vec_scale(2, part));
  EXPECT(part, 6, 6);
}

TEST(operands_must_not_overlap_in_part) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_vec *x = VEC(1, 2, 3), *low = slice(x, 0, 2), *high = slice(x, 1, 2);
    FAILS(SPRY_ERR_ARGUMENT, "x and y overlap in part", spry_vec_axpby(1, low, 1, high));
    FAILS(SPRY_ERR_ARGUMENT, "y and z overlap in part", spry_vec_multiply(VEC(1, 1), low, high));
    OK(spry_vec_axpby(2, slice(x, 0, 3), 0, x));
    EXPECT(x, 2, 4, 6);

    char *array = typed_array(NUMBERS(1, 2, 3));
    spry_vec *first = wrap(SPRY_ON_HOST, 2, array), *again = wrap(SPRY_ON_HOST, 2, array);
    FAILS(SPRY_ERR_ARGUMENT, "overlap in part",
          spry_vec_copy(first, wrap(SPRY_ON_HOST, 2, array + spry_type_size(variant.type))));
    OK(spry_vec_axpby(2, first, 3, again));
    EXPECT(again, 5, 10);
  }
  spry_solver *solver;
  spry_report report;
  spry_vec *x = VEC(1, 2, 3);
  OK(spry_solver_create(MAT(2, 2, 0, 0, 2), NULL, &solver));
  FAILS(SPRY_ERR_ARGUMENT, "overlap",
        spry_solve(own_solver(solver), slice(x, 0, 2), slice(x, 1, 2), &report));
}

TEST(a_wrapped_host_array_is_written_only_when_its_side_is) {
  FOR_EACH_VARIANT (TYPES) {
    void *array = typed_array(NUMBERS(1, 2, 3));
    spry_vec *x = wrap(SPRY_ON_HOST, 3, array);
    OK(spry_vec_scale(2, x));
    CHECK(element(array, 2) == (backend_is("host") ? 6 : 3));
    OK(spry_vec_sync(x));
    CHECK(element(array, 2) == 6 && counters().host.bytes == 0);
    poke(SPRY_ON_HOST, NUMBERS(5), array);
    OK(spry_vec_set_host(x));
    OK(spry_vec_scale(2, x));
    EXPECT(x, 10, 8, 12);
  }
}

TEST(an_unannounced_write_to_a_wrapped_vector_is_found) {
  if (backend_is("host")) skip("the host backend has only one copy");
  if (backend_is("cuda")) use_options("verify=1");
  double *array = typed_array(NUMBERS(3, 0)), norm;
  spry_vec *x = wrap(SPRY_ON_HOST, 2, array);
  array[1] = 4; /* before any copy is made */
  OK(spry_vec_norm2(x, &norm));
  CHECK(norm == 5);
  array[0] = 0;
  FAILS(SPRY_ERR_ACCESS, "spry_vec_set_host", spry_vec_norm2(x, &norm));
  OK(spry_vec_set_host(x));
  OK(spry_vec_scale(2, x));
  array[0] = 1; /* which a download would lose */
  FAILS(SPRY_ERR_ACCESS, "spry_vec_set_host", spry_vec_sync(x));
  OK(spry_vec_fill(x, 6)); /* needs none of the old values */
  EXPECT(x, 6, 6);
}

TEST(a_wrapped_device_array_needs_only_its_elements_alignment) {
  FOR_EACH_VARIANT (TYPES) {
    char *array = device_array(NUMBERS(9, 1, 2, 9));
    const spry_counters before = counters();
    spry_vec *x = wrap(SPRY_ON_DEVICE, 2, array + spry_type_size(variant.type));
    OK(spry_vec_scale(3, x));
    CHECK(counters().device.allocations == before.device.allocations &&
          counters().uploads == before.uploads);
    number seen[4];
    peek(SPRY_ON_DEVICE, array, 4, seen);
    CHECK(seen[0] == 9 && seen[1] == 3 && seen[2] == 6 && seen[3] == 9);
    EXPECT(x, 3, 6);
    if (!backend_is("host"))
      FAILS(SPRY_ERR_ARGUMENT, "wraps a device array", spry_vec_place(x, SPRY_HOST_ONLY));
  }
  spry_vec *z;
  FAILS(SPRY_ERR_ARGUMENT, "aligned to 16 bytes",
        spry_vec_wrap(ctx, SPRY_C64, 1, SPRY_ON_DEVICE, device_array(NUMBERS(1, 2, 3)) + 8, &z));
  FAILS(SPRY_ERR_ARGUMENT, "is NULL", spry_vec_wrap(ctx, SPRY_C64, 1, SPRY_ON_HOST, NULL, &z));
  double *parts = typed_array(NUMBERS(9, 1, 2));
  variant.type = SPRY_C64;
  z = wrap(SPRY_ON_HOST, 1, parts + 1);
  OK(spry_vec_scale(2, z));
  EXPECT(z, 2 + 4 * I);
}

TEST(a_clone_takes_the_newest_values_and_shares_nothing) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_vec *x = VEC(1, 2, 3), *clone;
    const int64_t before = transfers();
    OK(spry_vec_clone(slice(x, 1, 2), &clone));
    CHECK(spry_vec_state(own_vec(clone)) == spry_vec_state(x) && transfers() == before);
    OK(spry_vec_fill(x, 0));
    EXPECT(clone, 2, 3);
    OK(spry_vec_scale(2, clone));
    EXPECT(clone, 4, 6);
  }
}

TEST(resizing_keeps_the_newest_values) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_vec *x = VEC(1, 2, 3), *emptied = VEC(1);
    const spry_state state = spry_vec_state(x);
    const int64_t before = transfers();
    OK(spry_vec_resize(x, 2));
    OK(spry_vec_resize(x, 4));
    OK(spry_vec_resize(emptied, 0));
    OK(spry_vec_resize(emptied, 2));
    CHECK(spry_vec_state(x) == state && transfers() == before);
    EXPECT(x, 1, 2, 0, 0);
    OK(spry_vec_axpby(2, x, 1, x));
    EXPECT(x, 3, 6, 0, 0);
    EXPECT(emptied, 0, 0);
  }
  spry_vec *x = VEC(1, 2);
  FAILS(SPRY_ERR_LIMIT, "pass the limit", spry_vec_resize(x, INT64_C(1) << 31));
  FAILS(SPRY_ERR_ARGUMENT, "is a slice", spry_vec_resize(slice(x, 0, 1), 2));
  FAILS(SPRY_ERR_ARGUMENT, "or has one", spry_vec_resize(x, 3));
  FAILS(SPRY_ERR_ARGUMENT, "wraps", spry_vec_resize(wrap(SPRY_ON_HOST, 1, &(double){1}), 2));
}

TEST(a_copy_that_does_not_fit_loses_nothing) {
  if (backend_is("host")) skip("the limit is on device memory");
  use_options("memory_limit=40");
  variant.state = SPRY_SYNC;
  spry_vec *x = VEC(1, 2, 3), *clone;
  FAILS(SPRY_ERR_MEMORY, "24 bytes", spry_vec_clone(x, &clone));
  FAILS(SPRY_ERR_MEMORY, "32 bytes", spry_vec_resize(x, 4));
  CHECK(!clone && counters().host.bytes == 24);
  EXPECT(x, 1, 2, 3);
}
