/* The host/sync/dev flag, under vectors and matrices. */
#include "support/fixture.h"

enum { VIEW, EDIT, OVERWRITE };

/* Either kind of object, as three values. */
typedef struct {
  spry_vec *x;
  spry_mat *A;
} holder;

#define ON(h, call, ...) \
  ((h).x ? spry_vec_##call((h).x, ##__VA_ARGS__) : spry_mat_##call((h).A, ##__VA_ARGS__))

static holder hold(bool is_matrix) {
  return is_matrix ? (holder){.A = MAT(1, 1, 2, 3)} : (holder){.x = VEC(1, 2, 3)};
}

static spry_status open_for(holder h, int intent, spry_side side, void **values) {
  if (intent == VIEW) return ON(h, view, side, (const void **)values);
  return intent == EDIT ? ON(h, edit, side, values) : ON(h, overwrite, side, values);
}

static void expect_holds(holder h, spry_side side, number first) {
  const void *source;
  number values[3];
  OK(ON(h, view, side, &source));
  peek(side, source, 3, values);
  OK(ON(h, release));
  CHECK(values[0] == first && values[1] == 2 && values[2] == 3);
}

static void expect_state(holder h, spry_state state) {
  CHECK(ON(h, state) == (backend_is("host") ? SPRY_SYNC : state));
}

/* `values` is +1 for an upload of the values and -1 for a download. */
static void expect_moved(spry_counters before, int values, bool pattern) {
  if (backend_is("host")) values = pattern = 0;
  const spry_counters now = counters();
  const int64_t bytes = 3 * spry_type_size(variant.type), pattern_bytes = (2 + 3) * sizeof(int32_t);
  CHECK(now.uploads - before.uploads == (values > 0) + 2 * pattern);
  CHECK(now.upload_bytes - before.upload_bytes == (values > 0) * bytes + pattern * pattern_bytes);
  CHECK(now.downloads - before.downloads == (values < 0));
  CHECK(now.download_bytes - before.download_bytes == (values < 0) * bytes);
}

static void try_access(holder h, spry_side side, int intent) {
  const spry_state only_here = side == SPRY_ON_HOST ? SPRY_HOST : SPRY_DEV;
  const bool stale = variant.state == -only_here, copies = stale && intent != OVERWRITE;
  const spry_counters before = counters();
  void *values;
  number seen[3];
  OK(open_for(h, intent, side, &values));
  expect_moved(before, copies ? only_here : 0, h.A && stale && side == SPRY_ON_DEVICE);
  if (intent != OVERWRITE) {
    peek(side, values, 3, seen);
    CHECK(seen[0] == 1 && seen[1] == 2 && seen[2] == 3);
  }
  if (intent != VIEW) poke(side, NUMBERS(9, 2, 3), values);
  OK(ON(h, release));
  expect_state(h, intent != VIEW ? only_here : stale ? SPRY_SYNC : variant.state);
  expect_holds(h, SPRY_ON_HOST, intent == VIEW ? 1 : 9);
  expect_holds(h, SPRY_ON_DEVICE, intent == VIEW ? 1 : 9);
}

TEST(every_state_side_and_intent) {
  FOR_EACH_VARIANT (TYPES | STATES)
    for (int is_matrix = 0; is_matrix < 2; is_matrix++)
      for (spry_side side = SPRY_ON_HOST; side <= SPRY_ON_DEVICE; side++)
        for (int intent = VIEW; intent <= OVERWRITE; intent++)
          try_access(hold(is_matrix), side, intent);
}

TEST(explicit_moves_copy_only_what_is_stale) {
  enum { TO_GPU, FROM_GPU, SYNC };
  FOR_EACH_VARIANT (STATES)
    for (int is_matrix = 0; is_matrix < 2; is_matrix++)
      for (int move = TO_GPU; move <= SYNC; move++) {
        const holder h = hold(is_matrix);
        const spry_counters before = counters();
        OK(move == TO_GPU ? ON(h, to_gpu) : move == FROM_GPU ? ON(h, from_gpu) : ON(h, sync));
        const bool up = variant.state == SPRY_HOST && move != FROM_GPU;
        const bool down = variant.state == SPRY_DEV && move != TO_GPU;
        expect_moved(before, up - down, is_matrix && up);
        expect_state(h, up || down ? SPRY_SYNC : variant.state);
        expect_holds(h, SPRY_ON_HOST, 1);
        expect_holds(h, SPRY_ON_DEVICE, 1);
      }
}

TEST(relabelling_copies_nothing) {
  for (int is_matrix = 0; is_matrix < 2; is_matrix++) {
    const holder h = hold(is_matrix);
    if (!backend_is("host")) {
      FAILS(SPRY_ERR_ACCESS, "device side holds no data", ON(h, set_dev));
      FAILS(SPRY_ERR_ACCESS, "device side holds no data", ON(h, set_sync));
    }
    void *kept;
    OK(ON(h, edit, SPRY_ON_DEVICE, &kept));
    OK(ON(h, release));
    OK(ON(h, sync));
    const spry_counters before = counters();
    OK(ON(h, set_host));
    expect_state(h, SPRY_HOST);
    OK(ON(h, set_sync));
    expect_state(h, SPRY_SYNC);
    poke(SPRY_ON_DEVICE, NUMBERS(7, 2, 3), kept);
    OK(ON(h, set_dev));
    expect_state(h, SPRY_DEV);
    expect_moved(before, 0, false);
    expect_holds(h, SPRY_ON_HOST, 7);
  }
}

TEST(open_accesses_conflict) {
  spry_mat *A = MAT(1, 2);
  spry_vec *x = VEC(3), *y = VEC(5);
  const double *viewed;
  double *edited;
  FAILS(SPRY_ERR_ACCESS, "is open", spry_vec_release(x));
  OK(spry_vec_view_f64(x, SPRY_ON_HOST, &viewed));
  OK(spry_vec_view_f64(x, SPRY_ON_HOST, &viewed));
  OK(spry_spmv(SPRY_OP_N, 1, A, x, 0, y));
  FAILS(SPRY_ERR_ACCESS, "open view", spry_spmv(SPRY_OP_N, 1, A, y, 0, x));
  FAILS(SPRY_ERR_ACCESS, "open view", spry_vec_edit_f64(x, SPRY_ON_HOST, &edited));
  FAILS(SPRY_ERR_ACCESS, "open view", spry_vec_set_host(x));
  OK(spry_vec_release(x));
  FAILS(SPRY_ERR_ACCESS, "open view", spry_vec_fill(x, 0));
  CHECK(*viewed == 3);
  OK(spry_vec_release(x));

  OK(spry_mat_edit_f64(A, SPRY_ON_HOST, &edited));
  FAILS(SPRY_ERR_ACCESS, "open for writing", spry_spmv(SPRY_OP_N, 1, A, x, 0, y));
  FAILS(SPRY_ERR_ACCESS, "open for writing", spry_mat_to_gpu(A));
  OK(spry_mat_release(A));
  EXPECT(y, 6);

  float *wrong;
  FAILS(SPRY_ERR_ARGUMENT, "f64, not f32", spry_vec_edit_f32(x, SPRY_ON_HOST, &wrong));
  FAILS(SPRY_ERR_ARGUMENT, "side 7", spry_vec_edit_f64(x, (spry_side)7, &edited));
}

TEST(each_side_is_allocated_on_first_use) {
  spry_vec *x;
  double norm;
  OK(spry_vec_create(ctx, SPRY_F64, 3, &x));
  CHECK(counters().host.bytes == 0 && counters().device.bytes == 0);
  OK(spry_vec_norm2(own_vec(x), &norm));
  CHECK(norm == 0 && spry_vec_state(x) == SPRY_SYNC);
  if (!backend_is("host")) {
    CHECK(counters().host.bytes == 0 && counters().device.bytes == 24);
    FAILS(SPRY_ERR_ACCESS, "host side holds no data", spry_vec_set_host(x));
  }
  EXPECT(x, 0, 0, 0);
  CHECK(counters().uploads == 0 && counters().downloads == 0);
}

TEST(host_only_operands_bring_the_operation_to_the_host) {
  FOR_EACH_VARIANT (STATES)
    for (int placed = 0; placed < 3; placed++) {
      spry_mat *A = MAT(2, 1, 2, 0, 3);
      spry_vec *x = VEC(1, 1), *y = VEC(1, 2);
      OK(placed == 0 ? spry_mat_place(A, SPRY_HOST_ONLY)
                     : spry_vec_place(placed == 1 ? x : y, SPRY_HOST_ONLY));
      const spry_counters before = counters();
      OK(spmv(1, A, x, 1, y));
      CHECK(counters().host_calls == before.host_calls + 1 && counters().uploads == before.uploads);
      EXPECT(y, 4, 5);
      if (placed == 0 && !backend_is("host"))
        FAILS(SPRY_ERR_ACCESS, "host-only", spry_mat_to_gpu(A));
      OK(spry_mat_place(A, SPRY_ANYWHERE));
      EXPECT(product(A, VEC(1, 2)), 5, 6);
    }
}

TEST(the_checked_backend_poisons_stale_and_fresh_memory) {
  use_options("backend=checked");
  spry_vec *x = VEC(1, 2, 3);
  const double *stale;
  double *fresh;
  OK(spry_vec_view_f64(x, SPRY_ON_HOST, &stale));
  OK(spry_vec_release(x));
  OK(spry_vec_scale(2, x));
  CHECK(isnan(stale[0]));
  OK(spry_vec_overwrite_f64(x, SPRY_ON_DEVICE, &fresh));
  CHECK(isnan(fresh[2]));
}

TEST(a_partial_write_on_a_stale_side) {
  FOR_EACH_VARIANT (TYPES | STATES) {
    spry_vec *v = VEC(1, 2, 3);
    void *values;
    spry_c64 sum;
    OK(spry_vec_scale(2, v));
    OK(spry_vec_edit(v, SPRY_ON_HOST, &values));
    poke(SPRY_ON_HOST, NUMBERS(9), values);
    OK(spry_vec_release(v));
    OK(spry_vec_sum_complex(v, &sum));
    CHECK(sum == 19);
    EXPECT(v, 9, 4, 6);
    number on_device[3];
    OK(spry_vec_view(v, SPRY_ON_DEVICE, (const void **)&values));
    peek(SPRY_ON_DEVICE, values, 3, on_device);
    OK(spry_vec_release(v));
    EXPECT_NEAR(v, 0, 3, on_device);
  }
}

TEST(a_conversion_takes_the_newest_values) {
  spry_mat *A = MAT(1, 1, 2, 3), *B;
  void *values;
  OK(spry_mat_overwrite(A, SPRY_ON_DEVICE, &values));
  poke(SPRY_ON_DEVICE, NUMBERS(4, 5, 6), values);
  OK(spry_mat_release(A));
  OK(spry_mat_convert(A, SPRY_ELL, &B));
  EXPECT(product(own_mat(B), VEC(1, 10, 100)), 654);
}

TEST(a_warm_spmv_allocates_nothing_and_moves_nothing) {
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    spry_mat *A = mat(second_difference(100));
    spry_vec *x = constant(100, 1), *y = product(A, x);
    const spry_counters before = counters();
    for (int i = 0; i < 100; i++) OK(spmv(1, A, x, 0, y));
    const spry_counters after = counters();
    expect_moved(before, 0, false);
    CHECK(after.host.allocations == before.host.allocations &&
          after.device.allocations == before.device.allocations);
    CHECK(after.plans_built == before.plans_built &&
          after.plans_refreshed == before.plans_refreshed);
    CHECK(spry_mat_state(A) == SPRY_SYNC && spry_vec_state(x) == SPRY_SYNC);
  }
}

TEST(the_host_may_write_as_soon_as_an_upload_returns) {
  enum { SIZE = 1 << 18 };
  spry_vec *x = constant(SIZE, 1), *copy = constant(SIZE, 0);
  double *values, norm;
  OK(spry_vec_copy(x, copy));
  OK(spry_vec_overwrite_f64(x, SPRY_ON_HOST, &values));
  memset(values, 0, SIZE * sizeof *values);
  OK(spry_vec_release(x));
  OK(spry_vec_norm2(copy, &norm));
  CHECK(norm == 512);
}
