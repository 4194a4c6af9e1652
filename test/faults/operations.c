/* Faults in SpMV, SpMM and triangular solves, on vectors, blocks and operators. */
#include "survival.h"

static void system_of(int64_t columns) {
  scene.A = mat(sample_entries());
  scene.x = multiples(ORDER * columns, 1), scene.y = multiples(ORDER * columns, -2);
  scene.z = multiples(ORDER, 1);
  scene.array = typed_array(ELEMENTS, random_values(ELEMENTS));
  if (!backend_is("cuda")) return;

  /* A kernel's own allocation that failed after y was claimed would lose only such a y. */
  void *values;
  OK(spry_vec_edit(scene.y, SPRY_ON_HOST, &values));
  OK(spry_vec_release(scene.y));
}

static const spry_triangle lower = {.half = SPRY_LOWER};

/* Every plan and copy exists, and has to be refreshed. */
static void system_with_new_values(spry_op op) {
  system_of(1);
  OK(spry_mat_prepare(op, scene.A));
  OK(spry_mat_prepare_solve(op, scene.A, &lower));
  OK(spry_mat_update(scene.A, 1, SPRY_I32, 0, &(int32_t){1}, &(int32_t){0}, scene.array,
                     SPRY_REPEATS_ADD, NULL));
}

static void system_with_host_only_y(void) {
  system_of(1);
  OK(spry_vec_place(scene.y, SPRY_HOST_ONLY));
}

#define BLOCK(...) \
  &(spry_block) { .rows = ORDER, .cols = COLUMNS, __VA_ARGS__ }
#define X BLOCK(.vector = scene.x)
#define Y BLOCK(.vector = scene.y)
#define Y_BY_ROWS BLOCK(.vector = scene.y, .order = SPRY_ROW_MAJOR)
#define ARRAY BLOCK(.array = scene.array)

TEST(faults_lose_nothing_in_products_in_every_format) {
  FOR_EACH_VARIANT (FORMATS)
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++) {
      SURVIVES(system_of(1), spry_spmv(op, 2, scene.A, scene.x, 0, scene.y));
      SURVIVES(system_with_new_values(op), spry_spmv(op, 2, scene.A, scene.x, 3, scene.y));
      SURVIVES(system_of(COLUMNS), spry_spmm(op, 2, scene.A, X, 3, Y_BY_ROWS));
    }
}

TEST(faults_lose_nothing_in_products_in_every_layout) {
  FOR_EACH_GPU_LAYOUT (layout) {
    subject = layout;
    SURVIVES(system_of(1), spry_mat_prepare(SPRY_OP_N, scene.A));
    SURVIVES(system_of(1), spry_spmv(SPRY_OP_N, 2, scene.A, scene.x, 3, scene.y));
    SURVIVES(system_with_new_values(SPRY_OP_N), spry_mat_prepare(SPRY_OP_N, scene.A));
    SURVIVES(system_of(COLUMNS), spry_spmm(SPRY_OP_N, 2, scene.A, X, 0, Y));
  }
}

TEST(faults_lose_nothing_in_products_on_other_operands) {
  static const spry_c64 i = I, ones[ORDER] = {1, 1, 1, 1, 1, 1};
  variant.type = SPRY_C64;
  SURVIVES(system_of(1), spry_spmv(SPRY_OP_N, 0, scene.A, scene.x, 3, scene.y));
  SURVIVES(system_with_host_only_y(), spry_spmv(SPRY_OP_T, 2, scene.A, scene.x, 0, scene.y));
  SURVIVES(system_of(1), spry_spmv_complex(SPRY_OP_H, &i, scene.A, scene.x, &i, scene.y));
  SURVIVES(system_of(1), spry_spmv_arrays(SPRY_OP_N, 2, scene.A, ones, 0, scene.array));
  SURVIVES(system_of(1), spry_spmv_arrays_complex(SPRY_OP_H, &i, scene.A, ones, &i, scene.array));
  SURVIVES(system_of(COLUMNS), spry_spmm(SPRY_OP_N, 2, scene.A, ARRAY, 0, Y));
  SURVIVES(system_of(COLUMNS), spry_spmm_complex(SPRY_OP_H, &i, scene.A, X, &i, ARRAY));
}

#define SCALED \
  &(spry_triangle) { SPRY_UPPER, .left = scene.z, .right = scene.z }

TEST(faults_lose_nothing_in_triangular_solves_in_every_format) {
  FOR_EACH_VARIANT (FORMATS)
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++) {
      SURVIVES(system_of(1), spry_trsv(op, 1, scene.A, &lower, scene.x, 0, scene.y));
      SURVIVES(system_with_new_values(op), spry_trsv(op, 2, scene.A, &lower, scene.x, 0, scene.x));
    }
}

static void wide_system(void) {
  system_of(1);
  OK(spry_mat_resize(scene.A, ORDER, ORDER + 1));
}

TEST(faults_lose_nothing_in_triangular_solves_on_other_operands) {
  static const spry_c64 i = I;
  static const spry_triangle leading = {SPRY_LOWER, .leading_block = 1};
  variant.type = SPRY_C64;
  SURVIVES(system_of(1), spry_mat_prepare_solve(SPRY_OP_T, scene.A, &lower));
  SURVIVES(system_with_host_only_y(),
           spry_trsv(SPRY_OP_T, 1, scene.A, &lower, scene.x, 0, scene.y));
  SURVIVES(wide_system(), spry_trsv(SPRY_OP_N, 1, scene.A, &leading, scene.x, 0, scene.y));
  SURVIVES(system_of(1), spry_trsv(SPRY_OP_N, 2, scene.A, SCALED, scene.x, 0, scene.x));
  SURVIVES(system_of(1), spry_trsv_complex(SPRY_OP_H, &i, scene.A, SCALED, scene.x, &i, scene.y));
  SURVIVES(system_of(COLUMNS), spry_trsm(SPRY_OP_N, 2, scene.A, &lower, X, 0, X));
  SURVIVES(system_of(COLUMNS), spry_trsm(SPRY_OP_N, 2, scene.A, SCALED, X, 0, Y_BY_ROWS));
  SURVIVES(system_of(COLUMNS), spry_trsm(SPRY_OP_T, 1, scene.A, &lower, ARRAY, 0, ARRAY));
  SURVIVES(system_of(COLUMNS), spry_trsm_complex(SPRY_OP_H, &i, scene.A, SCALED, X, &i, ARRAY));
}

static void operator_on(int64_t columns) {
  system_of(columns);
  OK(spry_mat_from_callback(ctx, variant.type, ORDER, ORDER, apply_matrix, scene.A, &scene.B));
  own_mat(scene.B);
}

TEST(faults_lose_nothing_in_operators) {
  SURVIVES(system_of(1), spry_mat_from_callback(ctx, variant.type, ORDER, ORDER, apply_matrix,
                                                scene.A, &scene.new_mat));
  SURVIVES(operator_on(1), spry_spmv(SPRY_OP_T, 2, scene.B, scene.x, 3, scene.y));
  SURVIVES(operator_on(COLUMNS), spry_spmm(SPRY_OP_N, 2, scene.B, X, 3, Y));
  SURVIVES(operator_on(COLUMNS), spry_spmm(SPRY_OP_N, 2, scene.B, X, 3, ARRAY));
  SURVIVES((operator_on(COLUMNS), scene.output = multiples(ELEMENTS, 1)),
           spry_spmm(SPRY_OP_N, 2, scene.B, X, 0, BLOCK(.vector = scene.output)));
}
