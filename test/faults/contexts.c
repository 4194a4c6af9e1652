/* Faults in contexts themselves: their layers, their pinned memory and their staging buffer. */
#include "context/context.h"

#include "survival.h"

static void operands(void) {
  scene.A = mat(sample_entries());
  scene.x = multiples(ORDER, 1), scene.output = multiples(ORDER, 2);
}

static spry_status create_and_destroy(const char *options) {
  spry_context *other = ctx;
  const spry_status status = spry_context_create(options, &other);
  CHECK((status == SPRY_OK) == (other != NULL));
  spry_context_destroy(other);
  return status;
}

static spry_status pin_and_free(void) {
  void *data = ctx;
  const spry_status status = spry_pinned_allocate(ctx, 100, &data);
  CHECK((status == SPRY_OK) == (data != NULL));
  spry_pinned_free(data);
  return status;
}

TEST(faults_lose_nothing_in_contexts_and_pinned_memory) {
  SURVIVES(operands(), create_and_destroy("profile=1 verify=1"));
  SURVIVES(operands(), pin_and_free());
}

/* A result is verified after it is written, so a failure in that finds the output changed. */
TEST(faults_lose_nothing_in_profiled_and_verified_calls) {
  static const spry_triangle lower = {.half = SPRY_LOWER};
  fails_checks = true;
  for (int verifies = 0; verifies <= 1; verifies++) {
    use_options(subject = verifies ? "verify=1" : "profile=1");
    SURVIVES(operands(), spry_vec_axpby(2, scene.x, 0, scene.output));
    SURVIVES(operands(), spry_spmv(SPRY_OP_T, 2, scene.A, scene.x, 0, scene.output));
    SURVIVES(operands(), spry_trsv(SPRY_OP_N, 2, scene.A, &lower, scene.x, 0, scene.output));
    SURVIVES(operands(), spry_precond_create(scene.A, "precond=ilu", &scene.new_mat));
  }
  fails_checks = false;
}

/* Enough to use the staging buffer, in more chunks than it has slots. Too large for portraits. */
enum { STAGED = (64 << 20) / sizeof(int32_t) + 1 };

static void expect_counting(spry_vec *x) {
  const int32_t *values;
  OK(spry_vec_view_i32(x, SPRY_ON_HOST, &values));
  int32_t right = 0;
  while (right < STAGED && values[right] == right) right++;
  OK(spry_vec_release(x));
  CHECK_THAT(right == STAGED, "element %d is wrong", right);
}

/* Returns whether the fault struck. */
static bool move_through_new_staging_buffer(spry_side to, int64_t victim) {
  use_options("threads=2");
  plant_faults();
  spry_vec *x;
  int32_t *values;
  OK(spry_vec_create(ctx, SPRY_I32, STAGED, &x));
  OK(spry_vec_overwrite_i32(own_vec(x), SPRY_ON_HOST, &values));
  for (int32_t i = 0; i < STAGED; i++) values[i] = i;
  OK(spry_vec_release(x));
  if (to == SPRY_ON_HOST) OK(spry_vec_scale(1, x));
  const spry_state before = spry_vec_state(x);

  countdown = victim;
  const spry_status status = spry_vec_sync(x), struck = fault.status;
  stop_faults();
  CHECK(status == struck || (status == SPRY_OK && struck == SPRY_ERR_MEMORY));
  CHECK(spry_vec_state(x) == (status == SPRY_OK ? SPRY_SYNC : before));
  if (to == SPRY_ON_DEVICE) OK(spry_vec_scale(1, x));
  expect_counting(x);
  CHECK(ctx->staging || struck == SPRY_ERR_MEMORY);
  return struck != SPRY_OK;
}

TEST(faults_lose_nothing_in_large_copies_through_the_staging_buffer) {
  use_options("threads=2");
  if (backend_is("host") || ctx->options.threads < 2) skip("staging needs a device and threads");
  const owned *bottom = latest_owned();
  for (spry_side to = SPRY_ON_HOST; to <= SPRY_ON_DEVICE; to++) {
    int64_t victim = 0;
    do {
      destroy_down_to(bottom);
      note("fault %ld in a copy to side %d", (long)++victim, to);
    } while (move_through_new_staging_buffer(to, victim));
    CHECK(victim > 5);
  }
}
