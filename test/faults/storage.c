/* Faults in moving, converting and copying matrices, and in their modes. */
#include "survival.h"

static void matrix(void) { scene.A = mat(sample_entries()); }

/* The plans and the transposed copy must come through too. */
static void used_matrix(void) {
  matrix();
  OK(spry_mat_prepare(SPRY_OP_N, scene.A));
  OK(spry_mat_prepare(SPRY_OP_T, scene.A));
}

TEST(faults_lose_nothing_in_conversion_between_all_formats) {
  FOR_EACH_VARIANT (FORMATS) {
    for (spry_format format = 0; (subject = spry_format_name(format)); format++)
      SURVIVES(matrix(), spry_mat_convert(scene.A, format, &scene.new_mat));
    subject = "";
    SURVIVES(matrix(), spry_mat_convert_hyb(scene.A, 1, &scene.new_mat));
  }
}

TEST(faults_lose_nothing_in_reformatting_to_and_from_each_format) {
  FOR_EACH_VARIANT (FORMATS) {
    const spry_format next = spry_format_name(variant.format + 1) ? variant.format + 1 : 0;
    SURVIVES(used_matrix(), spry_mat_reformat(scene.A, next));
    SURVIVES(matrix(), spry_mat_bytes_in(scene.A, SPRY_HDIA, &scene.count));
  }
}

TEST(faults_lose_nothing_in_copies_of_matrices) {
  FOR_EACH_VARIANT (FORMATS) {
    SURVIVES(matrix(), spry_mat_clone(scene.A, &scene.new_mat));
    SURVIVES(matrix(), spry_mat_cast(scene.A, SPRY_C32, &scene.new_mat));
    SURVIVES(matrix(), spry_mat_transpose(SPRY_OP_H, scene.A, &scene.new_mat));
  }
}

static spry_status edit_and_release(spry_side side) {
  void *values;
  const spry_status status = spry_mat_edit(scene.A, side, &values);
  return status == SPRY_OK ? spry_mat_release(scene.A) : status;
}

static spry_status overwrite_with_zeros(spry_side side) {
  void *values;
  const spry_status status = spry_mat_overwrite(scene.A, side, &values);
  if (status != SPRY_OK) return status;
  countdown = 0; /* the rest is the caller's own work */
  OK(spry_mat_release(scene.A));
  OK(spry_mat_scale(0, scene.A));
  return SPRY_OK;
}

/* Made on the device, so that its pattern has yet to reach the host. */
static void converted_matrix(void) {
  OK(spry_mat_convert(mat(sample_entries()), variant.format, &scene.A));
  own_mat(scene.A);
}

TEST(faults_lose_nothing_in_moving_matrices) {
  spry_pattern pattern;
  FOR_EACH_VARIANT (FORMATS) {
    SURVIVES(matrix(), spry_mat_to_gpu(scene.A));
    SURVIVES(converted_matrix(), spry_mat_from_gpu(scene.A));
    SURVIVES(converted_matrix(), spry_mat_sync(scene.A));
    SURVIVES(converted_matrix(), spry_mat_place(scene.A, SPRY_HOST_ONLY));
    for (spry_side side = SPRY_ON_HOST; side <= SPRY_ON_DEVICE; side++) {
      SURVIVES(converted_matrix(), spry_mat_pattern(scene.A, side, &pattern));
      SURVIVES(converted_matrix(), edit_and_release(side));
      SURVIVES(converted_matrix(), overwrite_with_zeros(side));
    }
  }
}

static void matrix_with_modes(void) {
  matrix();
  OK(spry_mat_set_modes(scene.A, 3, &(spry_block){multiples(ORDER, 2), .rows = ORDER, .cols = 1}));
  scene.x = multiples(ELEMENTS, 1);
}

TEST(faults_lose_nothing_in_modes) {
  static const double coordinates[ORDER] = {0, 0, 1, 0, 0, 1};
  for (spry_order order = SPRY_COLUMN_MAJOR; order <= SPRY_ROW_MAJOR; order++)
    SURVIVES(matrix_with_modes(),
             spry_mat_set_modes(scene.A, 2,
                                &(spry_block){scene.x, NULL, ORDER, COLUMNS, .order = order}));
  SURVIVES(matrix_with_modes(), spry_mat_set_coordinates(scene.A, 3, 2, coordinates));
  SURVIVES(matrix_with_modes(), spry_mat_clone(scene.A, &scene.new_mat));
  SURVIVES(matrix_with_modes(), spry_mat_convert(scene.A, SPRY_ELL, &scene.new_mat));
  SURVIVES(matrix_with_modes(), spry_mat_cast(scene.A, SPRY_C64, &scene.new_mat));
  SURVIVES(matrix_with_modes(), spry_mat_reformat(scene.A, SPRY_ELL));
  SURVIVES(matrix_with_modes(), spry_mat_resize(scene.A, ORDER + 3, ORDER));
}
