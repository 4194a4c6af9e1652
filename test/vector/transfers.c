/* Loading and storing ranges. */
#include "support/fixture.h"

static void *pinned(int64_t count, const number *values) {
  void *array;
  OK(spry_pinned_allocate(ctx, count * spry_type_size(variant.type), &array));
  poke(SPRY_ON_HOST, count, values, array);
  return own(array, spry_pinned_free);
}

static void load(bool blocks, const void *source, int64_t offset, int64_t count, spry_vec *x) {
  spry_ticket ticket = 0;
  OK(blocks ? spry_vec_load(source, offset, count, x)
            : spry_vec_load_async(source, offset, count, x, &ticket));
  OK(spry_context_wait_for(ctx, ticket));
}

static void store(bool blocks, spry_vec *x, int64_t offset, int64_t count, void *target) {
  spry_ticket ticket = 0;
  OK(blocks ? spry_vec_store(x, offset, count, target)
            : spry_vec_store_async(x, offset, count, target, &ticket));
  OK(spry_context_wait_for(ctx, ticket));
}

TEST(a_range_moves_and_the_rest_does_not) {
  FOR_EACH_VARIANT (TYPES | STATES)
    for (int blocks = 0; blocks < 2; blocks++) {
      spry_vec *x = VEC(1, 2, 3, 4), *part;
      OK(spry_vec_slice(x, 1, 3, &part));
      void *target = pinned(NUMBERS(5, 5, 5));
      const spry_state state = spry_vec_state(x);
      const spry_counters before = counters();
      load(blocks, pinned(NUMBERS(9)), 1, 1, own_vec(part));
      store(blocks, x, 1, 2, target);
      CHECK(element(target, 0) == 2 && element(target, 1) == 9 && element(target, 2) == 5);

      const int64_t size = backend_is("host") ? 0 : spry_type_size(variant.type);
      CHECK(spry_vec_state(x) == state);
      CHECK(counters().upload_bytes - before.upload_bytes == (state == SPRY_HOST ? 0 : size));
      CHECK(counters().download_bytes - before.download_bytes ==
            (state == SPRY_DEV ? 2 * size : 0));
      spry_c64 sum;
      OK(spry_vec_sum_complex(x, &sum));
      CHECK(sum == 16);
      EXPECT(x, 1, 2, 9, 4);
    }
}

TEST(a_new_vector_loads_and_stores_as_zeros) {
  for (int placement = SPRY_ANYWHERE; placement <= SPRY_HOST_ONLY; placement++) {
    spry_vec *x;
    double seen[] = {1, 1};
    OK(spry_vec_create(ctx, SPRY_F64, 3, &x));
    OK(spry_vec_place(own_vec(x), (spry_placement)placement));
    OK(spry_vec_store(x, 1, 2, seen));
    CHECK(seen[0] == 0 && seen[1] == 0);
    OK(spry_vec_load(&(double){7}, 1, 1, x));
    EXPECT(x, 0, 7, 0);
    OK(spry_vec_load((double[]){1, 2, 3}, 0, 3, x));
    EXPECT(x, 1, 2, 3);
  }
}

TEST(a_range_must_lie_within_the_vector) {
  spry_vec *x = VEC(1, 2, 3);
  double array[3] = {0};
  void *memory;
  FAILS(SPRY_ERR_ARGUMENT, "2 elements from offset 2", spry_vec_load(array, 2, 2, x));
  FAILS(SPRY_ERR_ARGUMENT, "-1 elements", spry_vec_store(x, 0, -1, array));
  FAILS(SPRY_ERR_ARGUMENT, "source is NULL", spry_vec_load(NULL, 0, 1, x));
  FAILS(SPRY_ERR_ARGUMENT, "no ticket 1", spry_context_wait_for(ctx, 1));
  FAILS(SPRY_ERR_MEMORY, "more than the host has", spry_pinned_allocate(ctx, INT64_MAX, &memory));
  OK(spry_vec_load(NULL, 3, 0, x));
  OK(spry_vec_edit(x, SPRY_ON_HOST, &memory));
  FAILS(SPRY_ERR_ACCESS, "open for writing", spry_vec_store(x, 0, 1, array));
  OK(spry_vec_release(x));
  EXPECT(x, 1, 2, 3);
}

TEST(an_array_is_free_as_soon_as_a_blocking_load_returns) {
  enum { SIZE = 1 << 18 };
  spry_vec *x = constant(SIZE, 0), *busy = constant(SIZE, 1);
  double *source = pinned(SIZE, contents(busy)), sum;
  for (int i = 0; i < 50; i++) OK(spry_vec_scale(-1, busy));
  OK(spry_vec_load(source, 0, SIZE, x));
  memset(source, 0, SIZE * sizeof *source);
  OK(spry_vec_reduce(SPRY_REDUCE_SUM, x, &sum));
  CHECK(sum == SIZE);
}

/* The second context has no room for a snapshot. */
TEST(transfers_take_their_place_among_operations) {
  for (int crowded = 0; crowded < 2; crowded++) {
    use_options(crowded ? "memory_limit=24" : "");
    double *source = pinned(NUMBERS(1, 2, 3)), *early = pinned(NUMBERS(0, 0, 0)),
           *late = pinned(NUMBERS(0, 0, 0));
    spry_vec *x;
    spry_ticket loaded, first, second;
    OK(spry_vec_create(ctx, SPRY_F64, 3, &x));
    OK(spry_vec_load_async(source, 0, 3, x, &loaded));
    OK(spry_vec_scale(2, x));
    OK(spry_vec_store_async(x, 0, 3, early, &first));
    OK(spry_vec_scale(2, x));
    OK(spry_vec_store_async(x, 0, 3, late, &second));
    spry_vec_destroy(x);
    OK(spry_context_wait_for(ctx, first));
    OK(spry_context_wait_for(ctx, loaded));
    CHECK(early[0] == 2 && early[2] == 6);
    OK(spry_context_wait(ctx));
    CHECK(late[0] == 4 && late[2] == 12 && counters().device.bytes == 0);
  }
}

TEST(the_checked_backend_shows_a_missing_wait) {
  use_options("backend=checked profile=0");
  double *array = pinned(NUMBERS(1, 2)), norm;
  spry_vec *x = VEC(0, 0);
  spry_ticket ticket;
  OK(spry_vec_load_async(array, 0, 2, x, &ticket));
  array[0] = 5;
  OK(spry_vec_scale(2, x));
  OK(spry_vec_store_async(x, 0, 2, array, &ticket));
  OK(spry_vec_norm2(x, &norm));
  EXPECT(x, 10, 4);
  CHECK(isnan(array[0]));
  OK(spry_context_wait_for(ctx, ticket));
  CHECK(array[0] == 10);
}

TEST(a_context_ends_with_a_transfer_under_way) {
  spry_vec *x;
  spry_ticket ticket;
  double *seen = scratch(1, sizeof *seen);
  OK(spry_vec_create(ctx, SPRY_F64, 1, &x));
  OK(spry_vec_fill(x, 3));
  OK(spry_vec_store_async(x, 0, 1, seen, &ticket));
  spry_vec_destroy(x);
  use_options("");
  CHECK(*seen == 3);
}

/* So large a copy goes through the staging buffer, in chunks of which the last is short. */
TEST(large_copies_of_ordinary_memory_arrive_whole) {
  enum { SIZE = 17000003 };
  use_options("threads=2");
  spry_vec *x;
  int32_t *values;
  OK(spry_vec_create(ctx, SPRY_I32, SIZE, &x));
  OK(spry_vec_overwrite(own_vec(x), SPRY_ON_HOST, (void **)&values));
  for (int32_t i = 0; i < SIZE; i++) values[i] = i;
  OK(spry_vec_release(x));
  OK(spry_vec_scale(3, x));
  OK(spry_vec_edit(x, SPRY_ON_HOST, (void **)&values));
  int32_t right = 0;
  while (right < SIZE && values[right] == 3 * right) right++;
  OK(spry_vec_release(x));
  CHECK(right == SIZE);
}
