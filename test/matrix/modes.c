/* The near null space that a matrix carries. */
#include "matrix/matrix.h"

#include "support/block_fixture.h"
#include "support/fault_fixture.h"
#include "support/solver_fixture.h"

enum { N = 6 };

static const number two_modes[2 * N] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

static spry_block *block_of(int64_t rows, int64_t cols, const number *values) {
  return &lay_out(x_layout(0), rows, cols, values)->block;
}

static spry_mat *with_two_modes(void) {
  spry_mat *A = mat(second_difference(N));
  OK(spry_mat_set_modes(A, 3, block_of(N, 2, two_modes)));
  return A;
}

static void expect_two_modes(const spry_mat *A) {
  const spry_modes *modes = &A->modes;
  CHECK(modes->vectors && modes->count == 2 && modes->block_size == 3);
  CHECK(modes->vectors->type == variant.type);
  CHECK(spry_vec_side(modes->vectors) == spry_main_side(ctx));
  EXPECT(modes->vectors, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11, 6, 12);
}

static bool has_no_modes(const spry_mat *A) { return !A->modes.vectors && A->modes.count == 0; }

TEST(modes_are_copied_from_any_layout) {
  FOR_EACH_VARIANT (FLOATS | STATES)
    for (int turn = 0; turn < LAYOUT_PAIRS; turn++) {
      spry_mat *A = mat(second_difference(N));
      test_block *given = lay_out(x_layout(turn), N, 2, two_modes);
      OK(spry_mat_set_modes(A, 3, &given->block));
      if (given->vector) OK(spry_vec_fill(given->vector, 0));
      expect_two_modes(A);
      OK(spry_mat_set_modes(A, 0, NULL));
      CHECK(has_no_modes(A));
    }
}

TEST(modes_outlast_changes_that_keep_the_rows) {
  FOR_EACH_VARIANT (FORMATS) {
    spry_mat *A = with_two_modes();
    OK(spry_mat_scale(2, A));
    OK(spry_mat_resize(A, N, N + 1));
    OK(spry_mat_reformat(A, variant.format == SPRY_CSC ? SPRY_ELL : SPRY_CSC));
    OK(spry_mat_place(A, SPRY_HOST_ONLY));
    OK(spry_mat_insert(A, 1, SPRY_I32, 0, (int32_t[]){0}, (int32_t[]){N}, typed_array(NUMBERS(1))));
    OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
    expect_two_modes(A);
    OK(spry_mat_resize(A, N + 3, N + 1));
    CHECK(has_no_modes(A));
  }
}

TEST(modes_go_with_clones_conversions_and_casts) {
  FOR_EACH_VARIANT (FLOATS | STATES) {
    spry_mat *A = with_two_modes(), *B;
    OK(spry_mat_clone(A, &B));
    expect_two_modes(own_mat(B));
    OK(spry_mat_set_modes(B, 1, NULL));
    OK(spry_mat_convert(A, SPRY_CSC, &B));
    expect_two_modes(own_mat(B));
    OK(spry_mat_transpose(SPRY_OP_T, A, &B));
    CHECK(has_no_modes(own_mat(B)));
    OK(spry_mat_cast(A, SPRY_I32, &B));
    CHECK(has_no_modes(own_mat(B)));
    for (variant.type = SPRY_F32; variant.type < SPRY_I32; variant.type++) {
      OK(spry_mat_cast(A, variant.type, &B));
      expect_two_modes(own_mat(B));
    }
  }
}

TEST(modes_that_a_type_cannot_hold_fail_a_cast) {
  variant.type = SPRY_C64;
  spry_mat *A = MAT(1, 1), *B;
  OK(spry_mat_set_modes(A, 1, block_of(1, 1, (number[]){I})));
  FAILS(SPRY_ERR_ARGUMENT, "a mode's value", spry_mat_cast(A, SPRY_F64, &B));
  CHECK(!B);
}

TEST(modes_make_a_solver_set_up_afresh) {
  spry_mat *A = mat(second_difference(N));
  spry_solver *solver = solver_for(A, "method=cg precond=ic");
  for (int turn = 0; turn < 2; turn++) {
    const uint64_t pattern = A->pattern_version, values = A->values.version;
    OK(spry_mat_set_modes(A, 1, turn == 0 ? block_of(N, 2, two_modes) : NULL));
    CHECK(A->pattern_version > pattern && A->values.version > values);
    CHECK(solve(solver, constant(N, 1), constant(N, 0)).converged);
  }
}

/* The bodies lie so far from the origin that single precision could not tell their nodes apart. */
TEST(modes_from_coordinates_are_centred_and_scaled) {
  const double far = 1e12;
  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *A = mat(second_difference(4));
    OK(spry_mat_set_coordinates(A, 2, 2, (double[]){far - 8, 1, far + 8, 5}));
    CHECK(A->modes.count == 3 && A->modes.block_size == 2);
    EXPECT(A->modes.vectors, 1, 0, 0.25, 0, 1, -1, 1, 0, -0.25, 0, 1, 1);

    A = mat(second_difference(6));
    OK(spry_mat_set_coordinates(A, 2, 3, (double[]){2, 4, far + 8, 0, 0, far}));
    CHECK(A->modes.count == 6 && A->modes.block_size == 3);
    EXPECT(A->modes.vectors, 1, 0, 0, -0.5, 0, 1, //
           0, 1, 0, 0.25, -1, 0,                  //
           0, 0, 1, 0, 0.5, -0.25,                //
           1, 0, 0, 0.5, 0, -1,                   //
           0, 1, 0, -0.25, 1, 0,                  //
           0, 0, 1, 0, -0.5, 0.25);

    A = mat(second_difference(2));
    OK(spry_mat_set_coordinates(A, 1, 2, (double[]){3, 4}));
    EXPECT(A->modes.vectors, 1, 0, 0, 0, 1, 0);
    OK(spry_mat_set_coordinates(mat(no_entries(0, 0, 0)), 0, 3, NULL));
  }
}

TEST(bad_modes_change_nothing) {
  spry_mat *A = with_two_modes();
  const uint64_t version = A->pattern_version;
  const spry_block *good = block_of(N, 2, two_modes);
  const double xy[N] = {0};
  const spry_status bad = SPRY_ERR_ARGUMENT;
  FAILS(bad, "A is NULL", spry_mat_set_modes(NULL, 1, good));
  FAILS(bad, "outside 1 to 32", spry_mat_set_modes(A, 0, good));
  FAILS(bad, "outside 1 to 32", spry_mat_set_modes(A, 33, good));
  FAILS(bad, "not whole nodes", spry_mat_set_modes(A, 4, good));
  FAILS(bad, "0 modes", spry_mat_set_modes(A, 1, &(spry_block){.rows = N}));
  FAILS(bad, "33 modes", spry_mat_set_modes(A, 1, block_of(N, 33, NULL)));
  FAILS(bad, "4 rows where 6", spry_mat_set_modes(A, 1, block_of(4, 3, two_modes)));
  FAILS(bad, "mode 1 is not finite in row 3",
        spry_mat_set_modes(A, 1, block_of(N, 1, (number[N]){1, 1, INFINITY})));
  FAILS(bad, "A is NULL", spry_mat_set_coordinates(NULL, 3, 2, xy));
  FAILS(bad, "2 or 3 dimensions", spry_mat_set_coordinates(A, N, 1, xy));
  FAILS(bad, "not 3 nodes of 3", spry_mat_set_coordinates(A, 3, 3, xy));
  FAILS(bad, "coordinates is NULL", spry_mat_set_coordinates(A, 3, 2, NULL));
  FAILS(bad, "node 2", spry_mat_set_coordinates(A, 3, 2, (double[N]){0, 0, 0, NAN}));
  FAILS(bad, "overflows", spry_mat_set_coordinates(A, 3, 2, (double[N]){1e308, 0, 1e308}));
  expect_two_modes(A);
  CHECK(A->pattern_version == version);

  variant.type = SPRY_I32;
  FAILS(bad, "type i32", spry_mat_set_modes(A, 1, block_of(N, 2, two_modes)));
  A = mat(second_difference(N));
  FAILS(bad, "floating-point", spry_mat_set_modes(A, 1, block_of(N, 2, two_modes)));
  FAILS(bad, "floating-point", spry_mat_set_coordinates(A, 3, 2, xy));
}

TEST(modes_stay_when_memory_runs_out) {
  countdown = 0;
  plant_faults();
  spry_mat *A = with_two_modes();
  countdown = 1;
  FAILS(SPRY_ERR_MEMORY, "planted", spry_mat_set_coordinates(A, 3, 2, (double[N]){0}));
  expect_two_modes(A);
}
