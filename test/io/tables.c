/* Vectors and blocks in plain text and CSV. */
#include "support/files.h"

#define NBSP "\xc2\xa0"

/* Every text holds [1 4; -2 5; 3 6]. */
#define SAMPLE(text) EXPECT_BLOCK(text, 3, 1, -2, 3, 4, 5, 6)

TEST(csv_is_read_with_or_without_a_heading) {
  for (variant.type = SPRY_F32; variant.type <= SPRY_F64; variant.type++) {
    SAMPLE("1.0,4\n-2,5\n3,6\n");
    SAMPLE("1, 4\n-2, 5\n3,\t6\n");
    SAMPLE("x,y\n1,4\n-2,5\n3,6\n");
    SAMPLE("\xef\xbb\xbf\"x, mm\",\"y, mm\"\r\n\"1\",\" 4 "
           "\"\r\n\"-2\",\"5\"\r\n,\r\n\"3\",\"6\"\r\n\"\",\"\"\r\n");
    SAMPLE("sep=;\nx;y;\n1;4;\n-2;5;\n3;6;\n");
    SAMPLE(",,\n,x,y\n,1,4\n,-2,5\n,3,6\n");
    SAMPLE("1,,4\n-2,,5\n3,,6\n");
    SAMPLE("\xce\x94x \xce\x94y\n1 4\n-2 5\n3 6\n");
    SAMPLE("\tx\ty\n1\t4\n-2\t5\n3\t6\n");
    EXPECT_BLOCK("b\n1\n2\n", 2, 1, 2);
    EXPECT_BLOCK("0,0,0\n1,0,2\n", 2, 0, 1, 0, 0, 0, 2);
    EXPECT_BLOCK("1,2,3\n", 1, 1, 2, 3);
  }
  variant.type = SPRY_I32;
  SAMPLE("x,y\n1,4\n-2,5\n3,6\n");
  CHECK(!*note_on_block("x,y\n1,4\n"));
}

TEST(the_row_names_of_pandas_and_r_are_left_out) {
  SAMPLE(",x,y\n0,1,4\n1,-2,5\n2,3,6\n");
  SAMPLE(",0,1\n0,1,4\n1,-2,5\n2,3,6\n");
  SAMPLE("\tx\ty\n0\t1\t4\n1\t-2\t5\n2\t3\t6\n");
  SAMPLE("\"\",\"V1\",\"V2\"\n\"1\",1,4\n\"2\",-2,5\n\"3\",3,6\n");
  CHECK(strstr(note_on_block(",0\n0,1.5\n"), "taken for the rows' names"));
  EXPECT_BLOCK(",0\n,1.5\n", 2, 0, 1.5);
  BROKEN_BLOCK("line 3: the row has a name, but no values", ",b\n0,1\n1,\n2,3\n");
}

TEST(no_row_is_taken_for_a_heading_in_silence) {
  BROKEN_BLOCK("line 1: the value 'NA'", "NA\n2\n");
  BROKEN_BLOCK("line 2: the value 'tbd'", "x,y\ntbd,1\n2,3\n");
  BROKEN_BLOCK("line 1: the value '\xe2\x88\x92"
               "1'",
               "\xe2\x88\x92"
               "1\n2\n");
  BROKEN_BLOCK("line 1: the value '\xef\xbc\x91'", "\xef\xbc\x91\n2\n");
  BROKEN_BLOCK("line 2: the value 'total'", "1\ntotal\n");
  BROKEN_BLOCK("holds no data; a line that starts with a word", "x,y\n");
  CHECK(isinf(creall(*contents(parse_block("inf\n2\n", 2)))));
  CHECK(strstr(note_on_block("Load case 3\n1\n"), "though a number is in it"));
  CHECK(strstr(note_on_block("b\ntbd\n1\n"), "the heading is taken to have 2 lines"));
  EXPECT_BLOCK("Loads\n" GENERAL "2 1 1\n2 1 7\n", 2, 0, 7);
}

TEST(a_comma_with_two_meanings_is_refused) {
  const char *doubt = "a comma could separate two numbers, or be a decimal comma";
  BROKEN_BLOCK("line 1: in '1,5' a comma could separate", "1,5\n-2,25e-3\n");
  BROKEN_BLOCK(doubt, "b\n1,5\n2,5\n");
  BROKEN_BLOCK(doubt, "Force, in kN\n1,5\n2,5\n");
  BROKEN_BLOCK(doubt, "1,5\n2\n");
  BROKEN_BLOCK(doubt, "1,234.5\n-12,000.25\n");
  BROKEN_BLOCK(doubt, "1.234,5\n2,5\n");
  BROKEN_BLOCK(doubt, "1,234,567\n");
  BROKEN_BLOCK("line 2: the value '1,5' is not a number; a comma in it", "2\n1,5\n");
  BROKEN_BLOCK("line 1: the value '1,5' is not a number; a comma in it", "1,5 2,5\n");
  BROKEN_BLOCK("in '1,500' a comma could be a decimal comma or a thousands", "1,500;2\n3;4,250\n");
  BROKEN_BLOCK("in '1,500' a comma could be", "\"1,500\",2\n");
  BROKEN_BLOCK("line 2: the numbers have both points and commas", "1.234;2\n1,5;2\n");
  BROKEN_BLOCK("line 1: a space could group thousands", "1 500;2\n");
  BROKEN_BLOCK("line 1: a space could group thousands", "1 500,5\t2\n");
  variant.type = SPRY_C64;
  BROKEN_BLOCK(doubt, "1,5\n2\n");

  spry_block X;
  OK(spry_block_read_info(ctx, temporary_file("", "0,0\n1,5\n"), SPRY_F64, 2, &X,
                          &(spry_file_info){0}));
  variant.type = SPRY_F64;
  EXPECT(own_vec(X.vector), 0, 1, 0, 5);
}

TEST(a_comma_that_can_only_mark_decimals_is_read) {
  EXPECT_BLOCK("x;y\n1,500;2\n-0,25;1,5E+2\n", 2, 1.5, -0.25, 2, 150);
  EXPECT_BLOCK("1\t2\n0,125\t4\n", 2, 1, 0.125, 2, 4);
  EXPECT_BLOCK("\"1,5\"\n2\n", 2, 1.5, 2);
}

TEST(an_empty_cell_is_a_missing_value) {
  const char *gap = "line 2: this row and the first have empty cells in different columns";
  BROKEN_BLOCK(gap, "1\t\n\t2\n");
  BROKEN_BLOCK(gap, "1\n\t2\n");
  BROKEN_BLOCK(gap, "1\t\t3\n4\t5\t\n");
  BROKEN_BLOCK(gap, "1.5,\n,2\n");
  BROKEN_BLOCK(gap, "1;;3\n;5;6\n");
  BROKEN_BLOCK("line 1: a cell is empty", "1\t\t3\n");
  BROKEN_BLOCK("line 1: a cell is empty", "1,,3\n\n");
  BROKEN_BLOCK("line 2: a cell is empty", "1\n\"\"\n3\n");
  SAMPLE("\t1\t\t4\t\n\t-2\t\t5\n\t3 \t \t 6\t\n");
}

TEST(a_spreadsheets_failed_cell_is_no_comment) {
  BROKEN_BLOCK("line 1: the value '#DIV/0!' is not a number", "#DIV/0!\n2\n3\n");
  BROKEN_BLOCK("line 2: the value '#N/A' is not a number", "1\r\n#N/A\r\n3\r\n");
  BROKEN_BLOCK("line 1: the value '#NAME?' is not a number", "1\t#NAME?\t3\n");
  BROKEN_BLOCK("line 2: the value '#N/A' is not a number", "1.5,2\n#N/A,3\n");
  BROKEN_BLOCK("'1D999' is not a number in double's range", "1D999");
  EXPECT_BLOCK("#!\n#X\n# N/A\n1 #Note!\n#\n2\n", 2, 1, 2);
}

TEST(a_no_break_space_that_could_group_thousands_is_refused) {
  BROKEN_BLOCK("could group thousands", "1" NBSP "500\n2" NBSP "500\n");
  BROKEN_BLOCK("could group thousands", "1" NBSP "500");
  BROKEN("could group thousands", BANNER "coordinate pattern general\n2 2 1\n1 1" NBSP "500\n");
  SAMPLE("1" NBSP "4\n-2" NBSP NBSP "5\n" NBSP "3 " NBSP "6" NBSP "\n");

  /* The end of the first buffer comes to lie at each place of the number. */
  enum { BUFFER = 1 << 16 };
  char *text = scratch(BUFFER + 32, 1);
  for (int shift = 0; shift < 12; shift++) {
    const int length = sprintf(text, "#%*s\n1" NBSP "500", BUFFER - shift, "");
    BROKEN_BLOCK("line 2: the value '1" NBSP "500'", text);
    sprintf(text + length, "0\n");
    EXPECT_BLOCK(text, 1, 1, 5000);
  }
}

TEST(complex_numbers_are_read_as_numpy_and_matlab_write_them) {
  FOR_EACH_VARIANT (TYPES) {
    const char *numpy = " (1.000000000000000000e+00+2.500000000000000000e+00j)\n (-3e+00-4e+00j)\n";
    if (!is_complex()) {
      BROKEN_BLOCK("line 1: the file is complex", numpy);
      continue;
    }
    EXPECT_BLOCK(numpy, 2, 1 + 2.5 * I, -3 - 4 * I);
    EXPECT_BLOCK(" (1+2j), (3+-4j)\n", 1, 1 + 2 * I, 3 - 4 * I);
    EXPECT_BLOCK("b\n1 2j\n3-1i 4\n", 2, 1, 3 - I, 2 * I, 4);
    CHECK(!*note_on_block(numpy));
    BROKEN_BLOCK("line 2: a complex number follows pairs", "1 2\n3+4j\n");
    BROKEN_BLOCK("the value '(1.5)'", "(1.5)\n");
    BROKEN_BLOCK("the value '1+j'", "1+j\n");
  }
  spry_vec *x;
  OK(spry_vec_read(ctx, temporary_file("", "1\n0.1\n2-3j\n4\n"), SPRY_NATURAL_TYPE, &x));
  variant.type = SPRY_C64;
  CHECK(spry_vec_type(own_vec(x)) == SPRY_C64);
  EXPECT(x, 1, 0.1, 2 - 3 * I, 4);
}

TEST(columns_that_pair_up_as_complex_get_a_note) {
  variant.type = SPRY_C64;
  EXPECT_BLOCK("re,im\n1,2\n3,4\n", 2, 1 + 2 * I, 3 + 4 * I);
  CHECK(strstr(note_on_block("1 2\n3 4\n"), "real and imaginary parts"));
  CHECK(!*note_on_block("1\n3\n"));
}

/* The last blank in the buffer comes to lie at each place of a number, and beside a comment. */
TEST(a_row_of_plain_text_may_be_of_any_length) {
  enum { COUNT = 30000, LONG = 70000 };
  const char *path = temporary_file(".txt", NULL);
  for (int shift = 0; shift < 12; shift++) {
    variant.type = shift % 2 ? SPRY_C64 : SPRY_F64;
    FILE *file = fopen(path, "wb");
    CHECK(file);
    for (int row = 0; row < 2; row++) {
      fprintf(file, "%*s", row ? LONG : shift / 2, "");
      for (int k = 0; k < COUNT; k++) fprintf(file, "%d ", 10000 + k + row);
      fprintf(file, "# %*s 1 2\r\n", row ? 0 : LONG, "");
    }
    CHECK(fflush(file) == 0);
    spry_block X;
    OK(spry_block_read(ctx, path, variant.type, &X));
    const number *got = contents(own_vec(X.vector));
    CHECK(X.rows == 2 && X.cols == COUNT >> is_complex());
    for (int k = 0; k < 2 * X.cols; k++) {
      const int first = 10000 + (k / 2 << is_complex()) + k % 2;
      CHECK(got[k] == first + (first + 1) * I * is_complex());
    }
    CHECK(fputs("1\n", file) >= 0 && fclose(file) == 0);
    FAILS(SPRY_ERR_PARSE, "line 3: this row has length 1",
          spry_block_read(ctx, path, variant.type, &X));
  }
}

TEST(a_row_of_csv_may_be_of_any_length) {
  enum { COUNT = 30000 };
  static const char *const formats[] = {"%d.5,", "%d,5;", "%d,5\t", "%d.5, "};
  char *text = scratch(COUNT + 2, 10);
  for (int shift = 0; shift < 36; shift++) {
    char *end = text + sprintf(text, "%*s", shift / 4, "");
    for (int k = 0; k < COUNT; k++) end += sprintf(end, formats[shift % 4], 10000 + k);
    spry_vec *x = parse_block(text, 1);
    const number *got = contents(x);
    CHECK(spry_vec_size(x) == COUNT);
    for (int k = 0; k < COUNT; k++) CHECK(got[k] == 10000.5 + k);
  }
}
