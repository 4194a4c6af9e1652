/* Faults in scaling and measuring matrices, and in making them from each other. */
#include "survival.h"

static void matrix(void) {
  scene.A = mat(sample_entries());
  scene.x = multiples(ORDER, 1);
}

static void matrices(void) {
  scene.A = mat(sample_entries());
  scene.B = mat(second_difference(ORDER));
}

/* The factors are on the host, or on the device if the matrix is not. */
static void matrix_and_factors(void) {
  matrix();
  void *values;
  OK(spry_vec_edit(scene.x, variant.state == SPRY_HOST ? SPRY_ON_DEVICE : SPRY_ON_HOST, &values));
  OK(spry_vec_release(scene.x));
}

TEST(faults_lose_nothing_in_scaling) {
  FOR_EACH_VARIANT (FORMATS) {
    SURVIVES(matrix_and_factors(), spry_mat_scale_left(scene.x, scene.A));
    SURVIVES(matrix_and_factors(), spry_mat_scale_right(scene.x, scene.A));
  }
}

TEST(faults_lose_nothing_in_measuring) {
  FOR_EACH_VARIANT (FORMATS) {
    SURVIVES(matrix(), spry_mat_diagonal(scene.A, scene.x));
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++) {
      SURVIVES(matrix(), spry_mat_row_sums(op, scene.A, scene.x));
      SURVIVES(matrix(), spry_mat_row_norms(op, scene.A, scene.x));
    }
    for (spry_norm_kind kind = SPRY_NORM_ONE; kind <= SPRY_NORM_FROBENIUS; kind++)
      SURVIVES(matrix(), spry_mat_norm(scene.A, kind, &scene.number));
  }
}

TEST(faults_lose_nothing_in_parts_of_matrices) {
  FOR_EACH_VARIANT (FORMATS) {
    SURVIVES(matrix(), spry_mat_triangle(scene.A, SPRY_LOWER, 0, &scene.new_mat));
    SURVIVES(matrix(), spry_mat_submatrix(scene.A, 1, 4, 0, 3, &scene.new_mat));
  }
}

TEST(faults_lose_nothing_in_sums_and_products_of_matrices) {
  FOR_EACH_VARIANT (FORMATS) {
    SURVIVES(matrices(), spry_mat_add(SPRY_OP_T, scene.A, 2, SPRY_OP_N, scene.B, &scene.new_mat));
    SURVIVES(matrices(), spry_spgemm(SPRY_OP_N, scene.A, SPRY_OP_T, scene.B, &scene.new_mat));
  }
  variant.type = SPRY_C64;
  SURVIVES(matrices(), spry_mat_add_complex(SPRY_OP_N, scene.A, &(spry_c64){I}, SPRY_OP_H, scene.B,
                                            &scene.new_mat));
}
