/* Faults in the calls on vectors. */
#include "survival.h"

static void vectors(void) {
  scene.x = multiples(ELEMENTS, 1), scene.y = multiples(ELEMENTS, -2);
  scene.z = multiples(ELEMENTS, 3);
  scene.array = typed_array(ELEMENTS, random_values(ELEMENTS));
}

/* z has no memory yet on either side. */
static void vectors_with_blank_z(void) {
  vectors();
  OK(spry_vec_create(ctx, variant.type, ELEMENTS, &scene.z));
  own_vec(scene.z);
}

static void vectors_with_host_only_x(void) {
  vectors_with_blank_z();
  OK(spry_vec_place(scene.x, SPRY_HOST_ONLY));
}

/* A slice is written only in part, and its parent's other elements must stay. */
static void slices(void) {
  vectors();
  scene.whole = multiples(ELEMENTS + 2, 5);
  OK(spry_vec_slice(scene.whole, 1, ELEMENTS, &scene.z));
  own_vec(scene.z);
}

static void (*const settings[])(void) = {vectors, vectors_with_blank_z, vectors_with_host_only_x,
                                         slices, NULL};
#define FOR_EACH_SETTING(set) for (void (*const *set)(void) = settings; *set; set++)

static spry_status open_and_release(spry_status open(spry_vec *, spry_side, void **),
                                    spry_side side, spry_vec *x) {
  void *values;
  const spry_status status = open(x, side, &values);
  return status == SPRY_OK ? spry_vec_release(x) : status;
}

static spry_status view(spry_vec *x, spry_side side, void **values) {
  return spry_vec_view(x, side, (const void **)values);
}

TEST(faults_lose_nothing_in_making_and_moving_vectors) {
  SURVIVES(vectors(), spry_vec_create(ctx, variant.type, 3, &scene.new_vec));
  SURVIVES(vectors(),
           spry_vec_wrap(ctx, variant.type, 3, SPRY_ON_HOST, scene.array, &scene.new_vec));
  SURVIVES(vectors(), spry_vec_slice(scene.x, 1, 3, &scene.new_vec));
  SURVIVES(vectors(), spry_vec_clone(scene.x, &scene.new_vec));
  SURVIVES(vectors(), spry_vec_resize(scene.x, 3));
  SURVIVES(vectors(), spry_vec_resize(scene.x, 30));
  SURVIVES(vectors(), spry_vec_to_gpu(scene.x));
  SURVIVES(vectors(), spry_vec_from_gpu(scene.x));
  SURVIVES(vectors(), spry_vec_sync(scene.x));
  SURVIVES(vectors(), spry_vec_place(scene.x, SPRY_HOST_ONLY));
  SURVIVES(vectors_with_blank_z(), spry_vec_place(scene.z, SPRY_HOST_ONLY));
  for (spry_side side = SPRY_ON_HOST; side <= SPRY_ON_DEVICE; side++) {
    SURVIVES(vectors(), open_and_release(view, side, scene.x));
    SURVIVES(vectors(), open_and_release(spry_vec_edit, side, scene.x));
    SURVIVES(vectors_with_blank_z(), open_and_release(spry_vec_edit, side, scene.z));
    SURVIVES(slices(), open_and_release(spry_vec_edit, side, scene.z));
  }
}

TEST(faults_lose_nothing_in_vector_arithmetic) {
  const spry_c64 two = 2;
  FOR_EACH_SETTING (set) {
    SURVIVES((*set)(), spry_vec_fill(scene.z, 2));
    SURVIVES((*set)(), spry_vec_copy(scene.x, scene.z));
    SURVIVES((*set)(), spry_vec_scale(2, scene.z));
    SURVIVES((*set)(), spry_vec_axpby(2, scene.x, 3, scene.z));
    SURVIVES((*set)(), spry_vec_axpby(2, scene.x, 0, scene.z));
    SURVIVES((*set)(), spry_vec_waxpby(2, scene.x, 3, scene.y, scene.z));
    SURVIVES((*set)(), spry_vec_waxpby(2, scene.x, 3, scene.y, scene.x));
    SURVIVES((*set)(), spry_vec_shift(2, scene.x, scene.z));
    SURVIVES((*set)(), spry_vec_multiply(scene.x, scene.y, scene.z));
    SURVIVES((*set)(), spry_vec_multiply_add(2, scene.x, scene.y, 3, scene.z));
    SURVIVES((*set)(), spry_vec_divide(scene.y, scene.x, scene.z));
    SURVIVES((*set)(), spry_vec_invert(scene.x, scene.z));
    SURVIVES((*set)(), spry_vec_abs(scene.y, scene.z));
    SURVIVES((*set)(), spry_vec_conjugate(scene.x, scene.z));
  }
  variant.type = SPRY_C32;
  SURVIVES(vectors(), spry_vec_fill_complex(scene.z, &two));
  SURVIVES(vectors(), spry_vec_scale_complex(&two, scene.z));
  SURVIVES(vectors(), spry_vec_axpby_complex(&two, scene.x, &two, scene.z));
  SURVIVES(vectors(), spry_vec_waxpby_complex(&two, scene.x, &two, scene.y, scene.z));
  SURVIVES(vectors(), spry_vec_shift_complex(&two, scene.x, scene.z));
  SURVIVES(vectors(), spry_vec_multiply_add_complex(&two, scene.x, scene.y, &two, scene.z));
}

TEST(faults_lose_nothing_in_reductions) {
  SURVIVES(vectors(), spry_vec_dot(scene.x, scene.y, &scene.number));
  SURVIVES(vectors_with_host_only_x(), spry_vec_dot(scene.x, scene.y, &scene.number));
  SURVIVES(vectors(), spry_vec_norm1(scene.x, &scene.number));
  SURVIVES(vectors(), spry_vec_norm2(scene.x, &scene.number));
  SURVIVES(vectors(), spry_vec_norm_inf(scene.x, &scene.number));
  for (spry_reduction r = SPRY_REDUCE_MIN; r <= SPRY_REDUCE_RMS_EXP; r++) {
    SURVIVES(vectors(), spry_vec_reduce(r, scene.x, &scene.number));
    SURVIVES(vectors(), spry_vec_reduce_length(r, scene.x, scene.y, scene.z, &scene.number));
  }
  variant.type = SPRY_C64;
  SURVIVES(vectors(), spry_vec_dot_complex(scene.x, scene.y, &scene.complex_number));
  SURVIVES(vectors(), spry_vec_sum_complex(scene.x, &scene.complex_number));
}

static void with_indices(void (*set)(void)) {
  set();
  scene.indices = index_vec(NUMBERS(3, 1, 0, 2, 7, 6, 5, 4, 11, 8, 10, 9));
}

TEST(faults_lose_nothing_in_gather_and_scatter) {
  FOR_EACH_SETTING (set) {
    SURVIVES(with_indices(*set), spry_vec_gather(0, scene.indices, scene.x, scene.z));
    SURVIVES(with_indices(*set), spry_vec_scatter(0, scene.indices, scene.x, scene.z));
  }
}

TEST(faults_lose_nothing_in_transfers) {
  spry_ticket ticket;
  for (int64_t offset = 0; offset <= 1; offset++) {
    const int64_t count = ELEMENTS - offset;
    for (int blank = 0; blank <= 1; blank++) {
      SURVIVES(settings[blank](), spry_vec_load(scene.array, offset, count, scene.z));
      SURVIVES(settings[blank](),
               spry_vec_load_async(scene.array, offset, count, scene.z, &ticket));
    }
    SURVIVES(vectors(), spry_vec_store(scene.x, offset, count, scene.array));
    SURVIVES(vectors(), spry_vec_store_async(scene.x, offset, count, scene.array, &ticket));
  }
}
