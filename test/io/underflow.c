/* Values that are too small for a type: no vector, row or column turns to all zeros in silence. */
#include "matrix/matrix.h"

#include "support/files.h"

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

TEST(a_file_turns_no_row_or_column_to_zeros) {
  FOR_EACH_VARIANT (TYPES) {
    BROKEN("row 2, counting from 1, would be all zeros", GENERAL "2 2 2\n1 1 1\n2 1 1e-400\n");
    BROKEN("column 2, counting", BANNER "array real general\n2 2\n1\n1\n0\n-1D-400\n");
    BROKEN("row 1, counting", BANNER "coordinate real symmetric\n2 2 2\n2 1 1.5-400\n2 2 1\n");
    BROKEN("row 1, counting", "T\n3 1 1 1\nRUA 1 1 1\n(2I2) (1I2) (E9.2)\n 1 2\n 1\n 1.0E-400\n");
    BROKEN_BLOCK("column 1, counting", "1e-400\n0\n");
    BROKEN_BLOCK("column 2, counting", BANNER "array real general\n2 2\n1\n1\n0\n1e-400\n");
    EXPECT_MATRIX(parse(BANNER "coordinate real symmetric\n2 2 2\n1 1 1e-400\n2 1 3\n"), 3, 0, 3, 3,
                  0);
    EXPECT_BLOCK("0e-400\n0\n", 2, 0, 0);
    EXPECT_BLOCK("1e-400\n2\n", 2, 0, 2);
    CHECK(strstr(note_on_block("1e-400\n2\n"), "1 of the values underflowed to 0"));
    if (is_complex()) {
      BROKEN_BLOCK("column 1, counting", "0 1e-400\n0 0\n");
      BROKEN_BLOCK("column 1, counting", "(1e-400+0j)\n0\n");
      CHECK(!*note_on_block("(1e-400+1j)\n"));
    } else {
      BROKEN_BLOCK("row 1, counting", "0 1e-400 0\n");
      BROKEN_BLOCK("column 2, counting", "1;1,0e-400\n2;0\n");
      EXPECT_BLOCK("1 1e-400\n", 1, 1, 0);
    }
    if (!spry_is_single(variant.type)) continue;
    BROKEN_BLOCK("column 1, counting from 1, would be all zeros, since its values are too small",
                 "2e-50\n2e-50\n");
    BROKEN("row 2, counting", GENERAL "2 2 2\n1 1 1\n2 2 2e-50\n");
    EXPECT_BLOCK("2e-50\n1.40129846e-45\n", 2, 0, 0x1p-149);
  }
}
