/* Harwell-Boeing and Rutherford-Boeing files. Most hold [1 0 2; 0 0 0; 3 4 5]. */
#include "support/files.h"

#include <zlib.h>

#define TITLE "A (small) matrix                                                        KEY\n"
#define COUNTS TITLE "3 1 1 1\n"
#define SIZES COUNTS "RUA 3 3 5 0\n"
#define FORMATS_LINE "(4I2)           (5I2)           (5E9.2)\n"
#define HEADER SIZES FORMATS_LINE
#define POINTERS " 1 3 4 6\n"
#define INDICES " 1 3 3 1 3\n"
#define VALUES " 1.00E+00 3.00E+00 4.00E+00 2.00E+00 5.00E+00\n"
#define SAMPLE(text) EXPECT_MATRIX(parse(text), 5, 1, 0, 2, 0, 0, 0, 3, 4, 5)

TEST(boeing_files_of_every_type_are_read) {
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    SAMPLE(HEADER POINTERS INDICES VALUES);
    EXPECT_MATRIX(parse(COUNTS "isa 2 2 2\n(3I2) (2I2) (2I2)\n 1 3 3\n 1 2\n 4 2\n"), 3, 4, 2, 2,
                  0);
    EXPECT_MATRIX(parse(COUNTS "RZA 2 2 1\n(3I2) (2I2) (F4.1)\n 1 2 2\n 2\n 2.0\n"), 2, 0, -2, 2,
                  0);
    EXPECT_MATRIX(parse(COUNTS "PRA 1 2 1\n(3I2) (2I2)\n 1 1 2\n 1\n"), 1, 0, 1);
    EXPECT_MATRIX(parse(COUNTS "qsa 2 2 1\n(3I2) (2I2)\n 1 2 2\n 2\n"), 2, 0, 1, 1, 0);
    EXPECT_MATRIX(parse(COUNTS "RUA 1 2 0\n(3I2) (2I2) (F4.1)\n 1 1 1\n"), 0, 0, 0);
    if (is_complex())
      EXPECT_MATRIX(parse(COUNTS "CHA 2 2 1\n(3I2) (2I2) (F4.1)\n 1 2 2\n 2\n 1.0\n 2.0\n"), 2, 0,
                    1 - 2 * I, 1 + 2 * I, 0);
  }
  spry_file_info info;
  const char *both = COUNTS "RSA 3 3 5\n" FORMATS_LINE POINTERS " 1 3 2 1 3\n 1. 3. 4. 3. 5.\n";
  EXPECT_MATRIX(read_with_info(temporary_file("", both), &info), 5, 1, 0, 3, 0, 4, 0, 3, 0, 5);
  CHECK(strstr(info.note, "both triangles") && strcmp(info.title, "A (small) matrix KEY") == 0);
  CHECK(strcmp(info.kind, "Rutherford-Boeing") == 0 && info.entries == 5);
  const char *unlike = COUNTS "RSA 3 3 5\n" FORMATS_LINE POINTERS " 1 3 2 1 3\n 1. 3. 4. 2. 5.\n";
  EXPECT_MATRIX(read_with_info(temporary_file("", unlike), &info), 5, 1, 0, 2, 0, 4, 0, 3, 0, 5);
  CHECK(strstr(info.note, "both triangles, which differ"));
  BROKEN("entry (2, 3) has no partner",
         COUNTS "RSA 3 3 3\n" FORMATS_LINE " 1 2 2 4\n 3 1 2\n 1. 1. 2.\n");
  EXPECT_MATRIX(parse(COUNTS "RSA 3 3 2\n" FORMATS_LINE " 1 2 2 3\n 2 2\n 7. 8.\n"), 4, 0, 7, 0, 7,
                0, 8, 0, 8, 0);
}

TEST(boeing_fields_as_fortran_wrote_them) {
  SAMPLE(SIZES "(4I1)(3I1)(1P,3D7.1)\n1346\n133\n13\n1.0D+003.0D 004.0E+00\n2.0d+0050.D-01\n");
  SAMPLE(SIZES "(4i2) (9i2) (1p5f6.1)\n" POINTERS " 1 3 3 1 3     7 8\n"
               "  10.0  30.0  40.0  20.0  50.0\n");
  SAMPLE(SIZES "( 4I2 ) (5(1X,I1)) (5(1PES9.2E2))\n" POINTERS INDICES VALUES);
  EXPECT_MATRIX(parse(COUNTS "RUA 1 3 3\n(4I2) (3I2) (1P3E9.2)\n 1 2 3 4\n 1 1 1\n"
                             " 0.0      2.50-101-1.00+100\n"),
                3, 0, 2.5e-101, -1e100);
}

TEST(boeing_as_people_save_or_type_it) {
  SAMPLE(
      "\xef\xbb\xbf% a title\r\n\r\n3\t1\t1\t1\t0\r\nrUa\t3\t3\t5\r\n\r\n\t(4i8)\t(5i8)\t(3e20.12)"
      "\r\n1\t3\r\n\r\n4 6\r\n1 3 3 1 3\r\n1. 3.0 4.000000000000000000000000 .2d1\t+5.");
  SAMPLE("\n3 1 1 1\nRUA 3 3 5 0\n" FORMATS_LINE POINTERS INDICES VALUES);
  /* The fields are one narrower than the format says. */
  SAMPLE(SIZES "(4I3) (5I3) (5E10.2)\n" POINTERS INDICES VALUES);
}

#define WITH_SIDES TITLE "4 1 1 1 1\nRUA 3 3 5 0\n(4I2) (5I2) (5E9.2) (6F4.1)\n"
#define MATRIX POINTERS INDICES VALUES

TEST(boeing_right_hand_sides) {
  const char *two = WITH_SIDES "F   2 0\n" MATRIX " 1.0 2.0 3.0-4.0 5.0 6.0\n";
  const char *guessed = WITH_SIDES "fgx 1\n" MATRIX " 7.0 0.0 9.0\n 0.0 0.0 0.0\n 1.0 2.0 3.0\n";
  FOR_EACH_VARIANT (TYPES) {
    SAMPLE(two);
    SAMPLE(guessed);
    EXPECT_BLOCK(two, 3, 1, 2, 3, -4, 5, 6);
    EXPECT(read_vec(temporary_file(".rua", guessed)), 7, 0, 9);
    EXPECT_BLOCK(WITH_SIDES "M 2 2\n" MATRIX " 1 2 3\n 3 1\n 7.0 8.0\n", 3, 0, 0, 7, 8, 0, 0);
    EXPECT_BLOCK(TITLE "3 1 1 0 1\nPSA 2 2 1\n(3I2) (1I2) (2F4.1)\nF 1\n 1 2 2\n 2\n 7.0 8.0\n", 2,
                 7, 8);
    EXPECT_BLOCK(TITLE "rhsrd case 1   r 2 2 4\n(4F4.1)\n 1.0 2.0 3.0 4.0\n", 2, 1, 2, 3, 4);
    EXPECT_BLOCK(TITLE "RHSRS          I 3 1 1\n(2I2) (1I2) (1I2)\n 1 2\n 2\n 9\n", 3, 0, 9, 0);
  }
  spry_file_info info;
  read_with_info(temporary_file("", two), &info);
  CHECK(info.right_hand_sides == 2 && strcmp(info.kind, "Harwell-Boeing") == 0);
  spry_vec *x;
  FAILS(SPRY_ERR_PARSE, "is 3 x 2", spry_vec_read(ctx, temporary_file("", two), SPRY_F64, &x));
  FAILS(SPRY_ERR_PARSE, "no right-hand side",
        spry_vec_read(ctx, temporary_file("", HEADER MATRIX), SPRY_F64, &x));
  FAILS(SPRY_ERR_PARSE, "line 2: only dense or sparse data of type rhs",
        spry_vec_read(ctx, temporary_file("", TITLE "ordr  a i 1 1 1\n(1I2)\n 1\n"), SPRY_F64, &x));
}

static spry_vec *read_part(const char *path, spry_boeing_part part) {
  spry_block X;
  OK(spry_block_read_boeing(ctx, path, part, variant.type, &X));
  return own_vec(X.vector);
}

TEST(boeing_files_read_back_with_their_guesses_and_solutions) {
  const char *path = temporary_file(".rua", "");
  spry_file_info info;
  spry_block X;
  FOR_EACH_VARIANT (TYPES) {
    const number z = is_complex() ? 3 - 2 * I : 3;
    spry_mat *A = MAT(2, 1, 0, 2, 0, z, 4);
    const spry_block B = {VEC(1, 2, z, 4), .rows = 2, .cols = 2};
    const spry_block G = {VEC(5, 6, 7, 8), .rows = 2, .cols = 2, .order = SPRY_ROW_MAJOR};
    OK(spry_mat_write_boeing(A, "Two\nrows", "KEY", &B, &G, &B, path));
    EXPECT_MATRIX(read_with_info(path, &info), 4, 1, 0, 2, 0, z, 4);
    CHECK(strcmp(info.title, "Two rows KEY") == 0 && strcmp(info.key, "KEY") == 0);
    CHECK(info.right_hand_sides == 2 && info.guesses == 2 && info.solutions == 2);
    EXPECT(read_part(path, SPRY_RIGHT_HAND_SIDES), 1, 2, z, 4);
    EXPECT(read_part(path, SPRY_GUESSES), 5, 7, 6, 8);
    EXPECT(read_part(path, SPRY_SOLUTIONS), 1, 2, z, 4);

    OK(spry_mat_write_boeing(A, NULL, NULL, &B, NULL, &G, path));
    EXPECT(read_part(path, SPRY_SOLUTIONS), 5, 7, 6, 8);
    FAILS(SPRY_ERR_PARSE, "holds no guess",
          spry_block_read_boeing(ctx, path, SPRY_GUESSES, variant.type, &X));
    FAILS(SPRY_ERR_ARGUMENT, "needs right-hand sides",
          spry_mat_write_boeing(A, NULL, NULL, NULL, &G, NULL, path));
    FAILS(SPRY_ERR_ARGUMENT, "guesses is 2 x 1 where 2 x 2",
          spry_mat_write_boeing(A, NULL, NULL, &B, &(spry_block){G.vector, .rows = 2, .cols = 1},
                                NULL, path));
  }
  FAILS(SPRY_ERR_PARSE, "holds no guess",
        spry_block_read_boeing(ctx, temporary_file("", "1\n"), SPRY_GUESSES, SPRY_F64, &X));
}

TEST(a_matrix_comes_with_its_right_hand_sides) {
  spry_mat *A;
  spry_block B;
  spry_file_info info;
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    const char *path = temporary_file("", WITH_SIDES "F 2\n" MATRIX " 1.0 2.0 3.0-4.0 5.0 6.0\n");
    EXPECT(read_system(path, &A, &info), 1, 2, 3, -4, 5, 6);
    EXPECT_MATRIX(A, 5, 1, 0, 2, 0, 0, 0, 3, 4, 5);
  }
  OK(spry_mat_read_system(ctx, temporary_file("", HEADER MATRIX), SPRY_F64, SPRY_CSR, &A, &B,
                          &info));
  CHECK(own_mat(A) && !B.vector);
  BROKEN("the file ends after 2 of its 3 values",
         WITH_SIDES "F X 1\n" MATRIX " 1.0 2.0 3.0\n 4.0 5.0\n");
}

/* The text is stored, not compressed, so that only the checksum shows a changed byte. */
static const char *damaged_file(const char *value) {
  enum { SIDES = 20000 };
  const char *path = temporary_file(".rua.gz", NULL);
  gzFile zipped = gzopen(path, "wb0");
  gzprintf(zipped, WITH_SIDES "F X %d\n" MATRIX, SIDES);
  for (int k = 0; k < 2 * SIDES; k++)
    gzputs(zipped, k < SIDES ? " 1.0 2.0 3.0\n" : "         1.0         2.0         3.0\n");
  CHECK(gzclose(zipped) == Z_OK);
  FILE *file = fopen(path, "r+b");
  char head[512] = "";
  CHECK(file && fread(head, 1, sizeof head - 1, file) > 0);
  const long place = strstr(head + 32, "4.00E+00") - head;
  CHECK(fseek(file, place, SEEK_SET) == 0 && fputs(value, file) >= 0 && fclose(file) == 0);
  return path;
}

TEST(damage_to_a_gzipped_file_with_solutions_is_found) {
  spry_mat *A;
  spry_block X;
  EXPECT_MATRIX(read_mat(damaged_file("4")), 5, 1, 0, 2, 0, 0, 0, 3, 4, 5);
  for (const char *const *value = (const char *[]){"9", "?", NULL}; *value; value++) {
    const char *path = damaged_file(*value);
    FAILS(SPRY_ERR_FILE, "incorrect data check", spry_mat_read(ctx, path, SPRY_F64, SPRY_CSR, &A));
    FAILS(SPRY_ERR_FILE, "incorrect data check", spry_block_read(ctx, path, SPRY_F64, &X));
  }
}

TEST(boeing_files_keep_every_bit_from_any_format) {
  const char *path = temporary_file(".rua.gz", "");
  FOR_EACH_VARIANT (FORMATS) {
    OK(spry_mat_write_boeing(MAT(2, 0.1, -1e-300, 0, 1e300 / 3), "%% a title", "", NULL, NULL, NULL,
                             path));
    EXPECT_MATRIX(read_mat(path), 3, 0.1, -1e-300, 0, 1e300 / 3);
    OK(spry_mat_write_boeing(mat(no_entries(1, 2, 0)), "", "", NULL, NULL, NULL, path));
    EXPECT_MATRIX(read_mat(path), 0, 0, 0);
  }
}

TEST(broken_boeing_files_are_refused) {
  BROKEN("line 3: type RSE is a list of element matrices", COUNTS "RSE 3 3 5 9\n" FORMATS_LINE);
  BROKEN("line 3: unknown matrix type 'RXA'", COUNTS "RXA 3 3 5\n" FORMATS_LINE);
  BROKEN("line 3: the file is complex", COUNTS "CUA 3 3 5\n" FORMATS_LINE);
  BROKEN("line 3: a symmetric matrix must be square", COUNTS "RSA 3 4 5\n" FORMATS_LINE);
  BROKEN("line 3: the number of entries is missing", COUNTS "RUA 3 3\n" FORMATS_LINE);
  BROKEN("line 4: expected a Fortran format", SIZES "(4I2) (5I2)\n" MATRIX);
  BROKEN("line 4: expected a Fortran format", SIZES "(4I2) (5I0) (5E9.2\n" MATRIX);
  BROKEN("line 4: the file ends after 0 of its 4 column pointers", HEADER);
  BROKEN("line 5: the column pointer 0 is outside", HEADER " 0 2 3 5\n");
  BROKEN("line 5: the column pointer 7 is outside 1 to 6", HEADER " 1 3 4 7\n");
  BROKEN("line 5: the column pointers fall from 4 to 3", HEADER " 1 4 3 6\n");
  BROKEN("line 5: the column pointers end after 4 of the 5", HEADER " 1 3 4 5\n");
  BROKEN("line 6: the row index 0 is outside 1 to 3", HEADER POINTERS " 1 3 0 1 3\n");
  BROKEN("line 6: the file has more than the 5 row indices", HEADER POINTERS " 1 3 3 1 3 2\n");
  BROKEN("line 7: the file ends after 2 of its 5 values", HEADER POINTERS INDICES " 1.0 2.0\n");
  BROKEN("line 7: the value '1,00E+00' is not a number; sep", HEADER POINTERS INDICES " 1,00E+00");
  BROKEN("line 7: the value '15' is ambiguous", HEADER POINTERS INDICES "       15");
  BROKEN("line 7: the value '1.5' is ambiguous",
         SIZES "(4I2) (5I2) (1P5E9.2)\n" POINTERS INDICES " 1.5");
  BROKEN("line 8: the file has more than its header declares", HEADER MATRIX VALUES);
  BROKEN("line 5: the header counts lines of right-hand sides", WITH_SIDES MATRIX);
  BROKEN("line 9: the file has more than the 5 values",
         WITH_SIDES "F 1\n" POINTERS INDICES " 1.0 3.0 4.0 2.0\n 7.0 8.0 9.0\n");
  BROKEN("line 7: a skew-symmetric", COUNTS "RZA 3 3 5\n" FORMATS_LINE MATRIX);
  BROKEN("line 2: the file supplements a matrix", TITLE "rhsrd a r 1 1 1\n(4F4.1)\n 1.0\n");

  BROKEN("ends after 4 of its 2000000001", COUNTS "RUA 3 2000000000 5\n" FORMATS_LINE POINTERS);
  BROKEN("ends after 5 of its 2000000000",
         COUNTS "RUA 3 1 2000000000\n(2I11) (5I2) (5E9.2)\n1 2000000001\n" INDICES);
  FAILS(SPRY_ERR_LIMIT, "line 3: 1000000000000000000 entries",
        refuse(COUNTS "RUA 3 3 1000000000000000000\n" FORMATS_LINE));
  FAILS(SPRY_ERR_LIMIT, "line 5: 6000000000 entries", refuse(WITH_SIDES "F 2000000000\n" MATRIX));
  CHECK(counters().host.peak_bytes < 100000);
}
