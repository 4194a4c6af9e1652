/* Values that are too small for a type: no vector, row or column turns to all zeros in silence. */
#include "matrix/matrix.h"

#include "files.h"

static const double tiny = 2e-50;

TEST(a_cast_turns_no_row_or_column_to_zeros) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    if (spry_is_single(variant.type)) continue;
    const spry_type single = is_complex() ? SPRY_C32 : SPRY_F32;
    const number z = is_complex() ? tiny * I : tiny;
    spry_mat *B;
    FAILS(SPRY_ERR_ARGUMENT, "row 2, counting from 1, would be all zeros",
          spry_mat_cast(MAT(2, 1, 2, 3, z, 0, -z), single, &B));
    FAILS(SPRY_ERR_ARGUMENT, "column 3, counting from 1, would be all zeros",
          spry_mat_cast(MAT(2, 1, 2, z, 3, 0, 0), single, &B));
    CHECK(!B);
    /* A row or a column that was empty has lost nothing. */
    OK(spry_mat_cast(MAT(3, 1, z, 0, z, 2, 0, 0, 0, 0), single, &B));
    variant.type = single;
    EXPECT_MATRIX(own_mat(B), 4, 1, 0, 0, 0, 2, 0, 0, 0, 0);
  }
}

TEST(a_cast_scales_a_mode_that_would_turn_to_zeros) {
  spry_mat *A = MAT(2, 1, 0, 0, 1), *B;
  OK(spry_mat_set_modes(A, 1, &(spry_block){VEC(tiny, -2 * tiny, tiny, 3), .rows = 2, .cols = 2}));
  OK(spry_mat_cast(A, SPRY_F32, &B));
  variant.type = SPRY_F32;
  EXPECT(own_mat(B)->modes.vectors, 0.5, 0, -1, 3);
}

TEST(a_scalar_that_would_leave_only_zeros_is_refused) {
  FOR_EACH_VARIANT (FLOATS) {
    if (!spry_is_single(variant.type)) continue;
    spry_vec *x = VEC(0x1p100), *y = VEC(3);
    spry_mat *A = MAT(1, 2);
    FAILS(SPRY_ERR_ARGUMENT, "the value, of size 2e-50, is too small", spry_vec_fill(y, tiny));
    FAILS(SPRY_ERR_ARGUMENT, "alpha, of size 2e-50, is too small", spry_vec_scale(tiny, x));
    FAILS(SPRY_ERR_ARGUMENT, "alpha, of size", spry_vec_axpby(tiny, x, tiny, y));
    FAILS(SPRY_ERR_ARGUMENT, "beta, of size", spry_vec_waxpby(0, x, tiny, x, y));
    FAILS(SPRY_ERR_ARGUMENT, "alpha, of size", spry_vec_multiply_add(tiny, x, x, 0, y));
    FAILS(SPRY_ERR_ARGUMENT, "alpha, of size", spry_spmv(SPRY_OP_N, tiny, A, x, 0, y));
    FAILS(SPRY_ERR_ARGUMENT, "alpha, of size", spry_mat_scale(tiny, A));
    OK(spry_vec_axpby(tiny, x, 1, y));
    OK(spry_vec_shift(tiny, y, y));
    EXPECT(y, 3);
    OK(spry_spmv(SPRY_OP_N, 1, A, x, tiny, y));
    EXPECT(y, 0x1p101);
  }
}
