/* Reading Matrix Market files. */
#include "support/files.h"

#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

static void restore_locale(void *unused) { (void)unused, setlocale(LC_ALL, "C"); }

TEST(a_decimal_comma_locale_changes_nothing) {
  own(NULL, restore_locale);
  if (!setlocale(LC_ALL, "de_DE")) skip("the locale de_DE is not installed");
  use_options("rtol=0.5");
  const char *path = temporary_file(".mtx", NULL);
  spry_mat *A = parse(GENERAL "1 1 1\n1 1 1.5\n");
  EXPECT_MATRIX(A, 1, 1.5);
  OK(spry_mat_write(A, NULL, NULL, path));
  CHECK(strstr(text_of(path), " 1.5\n") && strcmp(localeconv()->decimal_point, ",") == 0);
}

TEST(symmetric_files_are_mirrored) {
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    EXPECT_MATRIX(parse(BANNER "coordinate integer symmetric\n2 2 2\n1 1 4\n2 1 2\n"), 3, 4, 2, 2,
                  0);
    EXPECT_MATRIX(parse(BANNER "coordinate real symmetric\n2 2 1\n1 2 2\n"), 2, 0, 2, 2, 0);
    EXPECT_MATRIX(parse(BANNER "coordinate real skew-symmetric\n2 2 2\n1 1 0\n2 1 2\n"), 3, 0, -2,
                  2, 0);
    if (!is_complex()) continue;
    EXPECT_MATRIX(parse(BANNER "coordinate complex hermitian\n2 2 1\n2 1 1 2\n"), 2, 0, 1 - 2 * I,
                  1 + 2 * I, 0);
    EXPECT_MATRIX(parse(BANNER "coordinate complex symmetric\n2 2 1\n2 1 1 2\n"), 2, 0, 1 + 2 * I,
                  1 + 2 * I, 0);
  }
}

TEST(both_triangles_that_agree_are_taken_as_they_stand) {
  spry_file_info info;
  const char *path = temporary_file(".mtx", BANNER "coordinate real symmetric\n2 2 3\n2 1 5\n"
                                                   "1 1 4\n1 2 5\n");
  EXPECT_MATRIX(read_with_info(path, &info), 3, 4, 5, 5, 0);
  CHECK(strstr(info.note, "marked symmetric but holds both triangles"));
  CHECK(strcmp(info.kind, "Matrix Market") == 0 && info.entries == 3 && !*info.title);
  char tiled[1100];
  snprintf(tiled, sizeof tiled, "gen:tile:2:%s", path);
  CHECK(spry_mat_nnz(read_with_info(tiled, &info)) == 6 && !info.kind && *info.note);

  path = temporary_file(".mtx", BANNER "coordinate pattern symmetric\n2 2 2\n2 1\n2 1\n");
  EXPECT_MATRIX(read_with_info(path, &info), 2, 0, 2, 2, 0);
  CHECK(!*info.note && strcmp(info.field, "pattern") == 0 &&
        strcmp(info.symmetry, "symmetric") == 0);
}

TEST(pairs_that_come_once_are_mirrored_from_either_side) {
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    EXPECT_MATRIX(parse(BANNER "coordinate real symmetric\n3 3 4\n2 2 4\n2 1 -1\n2 3 1\n2 3 1\n"),
                  5, 0, -1, 0, -1, 4, 2, 0, 2, 0);
    EXPECT_MATRIX(parse(BANNER "coordinate real skew-symmetric\n3 3 2\n2 1 1\n2 3 2\n"), 4, 0, -1,
                  0, 1, 0, 2, 0, -2, 0);
    EXPECT_MATRIX(parse(BANNER "coordinate pattern symmetric\n3 3 2\n2 1\n2 3\n"), 4, 0, 1, 0, 1, 0,
                  1, 0, 1, 0);
    EXPECT_BLOCK(BANNER "coordinate real symmetric\n3 3 2\n2 1 1\n2 3 2\n", 3, 0, 1, 0, 1, 0, 2, 0,
                 2, 0);
    if (is_complex())
      EXPECT_MATRIX(parse(BANNER "coordinate complex hermitian\n3 3 2\n2 1 0 1\n2 3 0 2\n"), 4, 0,
                    -I, 0, I, 0, 2 * I, 0, -2 * I, 0);
  }
}

TEST(both_triangles_must_be_whole_and_agree) {
  FOR_EACH_VARIANT (TYPES) {
    BROKEN("entry (1, 2) disagrees with (2, 1)",
           BANNER "coordinate real symmetric\n2 2 2\n2 1 5\n1 2 6\n");
    BROKEN("entry (1, 2) disagrees", BANNER "coordinate real symmetric\n2 2 2\n2 1 5\n1 2 0\n");
    BROKEN("entry (1, 2) disagrees",
           BANNER "coordinate real skew-symmetric\n2 2 2\n2 1 5\n1 2 5\n");
    BROKEN("entry (3, 1) has no partner at (1, 3)",
           BANNER "coordinate real symmetric\n3 3 3\n2 1 5\n1 2 5\n3 1 7\n");
    EXPECT_MATRIX(parse(BANNER "coordinate real skew-symmetric\n2 2 3\n2 1 2\n1 2 -5\n2 1 3\n"), 2,
                  0, -5, 5, 0);
    if (!is_complex()) continue;
    BROKEN("disagrees", BANNER "coordinate complex hermitian\n2 2 2\n2 1 1 2\n1 2 1 2\n");
    EXPECT_MATRIX(parse(BANNER "coordinate complex hermitian\n2 2 2\n2 1 1 2\n1 2 1 -2\n"), 2, 0,
                  1 - 2 * I, 1 + 2 * I, 0);
  }
  variant.type = SPRY_F64;
  EXPECT_MATRIX(
      parse(BANNER "coordinate real symmetric\n2 2 4\n1 1 1\n2 2 1\n2 1 1e-17\n1 2 -3e-17\n"), 4, 1,
      -3e-17, 1e-17, 1);
  BROKEN("disagrees", BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1.000000001\n");
}

TEST(the_banners_of_other_programs_are_read) {
  spry_file_info info;
  FOR_EACH_VARIANT (TYPES) {
    EXPECT_MATRIX(parse(BANNER "coordinate double general\n1 1 1\n1 1 2\n"), 1, 2);
    EXPECT_MATRIX(parse(BANNER "array Float general\n1 1\n2\n"), 1, 2);
    EXPECT_MATRIX(read_with_info(
                      temporary_file("", BANNER "array unsigned-integer general\n1 1\n2\n"), &info),
                  1, 2);
    CHECK(strcmp(info.field, "integer") == 0 && !*info.note);
    EXPECT_BLOCK("%%MatrixMarket vector array real general\n2 % long\n3\n4\n", 2, 3, 4);
    EXPECT_BLOCK("%%MatrixMarket vector array real\n2 1\n3\n4\n", 2, 3, 4);
    EXPECT_BLOCK("%%MatrixMarket vector coordinate real general\n3 1\n2 4\n", 3, 0, 4, 0);
    EXPECT_BLOCK("%%MatrixMarket vector coordinate real general\n3 1 1\n2 1 4\n", 3, 0, 4, 0);
    EXPECT_MATRIX(parse("%%MatrixMarket vector coordinate pattern general\n2 1\n2\n"), 1, 0, 1);
    EXPECT_MATRIX(parse(BANNER "coordinate real hermitian\n2 2 1\n2 1 3\n"), 2, 0, 3, 3, 0);
    EXPECT_MATRIX(parse(BANNER "coordinate pattern skew-symmetric\n2 2 1\n2 1\n"), 2, 0, -1, 1, 0);
  }
  BROKEN("line 3: the row index 3 is outside 1 to 2",
         "%%MatrixMarket vector coordinate real\n2 1\n3 4\n");
}

TEST(the_values_in_a_pattern_file_are_read_with_a_note) {
  const char *text = BANNER "coordinate pattern symmetric\n2 2 2\n1 1 4\n2 1 -3\n";
  FOR_EACH_VARIANT (TYPES) EXPECT_MATRIX(parse(text), 3, 4, -3, -3, 0);
  CHECK(strstr(note_on(text), "marked pattern but has values"));
  BROKEN("line 4: the value is missing", BANNER "coordinate pattern general\n2 2 2\n1 1 4\n2 1\n");
  BROKEN("line 4: unexpected '4'", BANNER "coordinate pattern general\n2 2 2\n1 1\n2 1 4\n");
}

#define AMGX(words) GENERAL "%%" words "\n2 2 2\n1 1 3\n2 2 4\n"

TEST(amgx_files_give_their_right_hand_sides) {
  spry_mat *A;
  spry_block X;
  spry_file_info info;
  const char *as_written = AMGX("NVAMG 1 1 sorted rhs solution") "2\n2\n8\n2\n1 -1\n";
  FOR_EACH_VARIANT (TYPES) {
    EXPECT(read_system(temporary_file("", AMGX("AMGX rhs") "6\n8\n"), &A, &info), 6, 8);
    EXPECT_MATRIX(A, 2, 3, 0, 0, 4);
    EXPECT_MATRIX(read_with_info(temporary_file("", as_written), &info), 2, 3, 0, 0, 4);
    CHECK(info.right_hand_sides == 1 && info.guesses == 1 && info.entries == 2);
    EXPECT_BLOCK(as_written, 2, 2, 8);
    OK(spry_block_read_boeing(ctx, temporary_file("", as_written), SPRY_GUESSES, variant.type, &X));
    EXPECT(own_vec(X.vector), 1, -1);
    EXPECT_BLOCK(AMGX("AMGX rhs solution") "2.0\n8\n2\n5\n", 2, 2, 8);
    EXPECT_MATRIX(parse(GENERAL "%%AMGX base0 diagonal\n2 2 1\n0 1 7\n5\n6\n"), 3, 5, 7, 0, 6);
    EXPECT_MATRIX(parse(GENERAL "%%AMGX 2 2 diagonal\n2 2 0\n1 2 3 4\n"), 4, 1, 2, 3, 4);
    if (is_complex())
      EXPECT_BLOCK(BANNER "coordinate complex general\n%%AMGX rhs\n1 1 0\n1\n1 2\n", 1, 1 + 2 * I);
  }
  BROKEN("line 6: the file ends within its right-hand side", AMGX("AMGX rhs") "6\n");
  BROKEN("first number is taken for its length", AMGX("AMGX rhs") "2\n8\n");
  BROKEN("line 7: the file has more than the 2 entries and the vectors",
         AMGX("AMGX rhs") "6\n8 9\n");
  BROKEN("line 6: the file has more than the 2 entries that", AMGX(" AMGX rhs") "6\n8\n");
  BROKEN("line 4: the row index 2 is outside 0 to 1", GENERAL "%%AMGX base0\n2 2 1\n2 1 7\n");
}

TEST(a_last_line_with_no_end_gets_a_note) {
  CHECK(strstr(note_on(GENERAL "2 2 1\n2 2 1.5"), "the last line has no end"));
  CHECK(strstr(note_on("T\n3 1 1 1\nRUA 1 1 1\n(2I2) (1I2) (E9.2)\n 1 2\n 1\n 1.5"), "has no end"));
  CHECK(strstr(note_on_block("1\n2"), "the last line has no end"));
  CHECK(!*note_on(GENERAL "2 2 1\n2 2 1.5\r") && !*note_on(GENERAL "2 2 1\n2 2 1.5 ") &&
        !*note_on(GENERAL "2 2 1\n2 2 1.5\n% the end"));
}

TEST(large_integers_are_rounded_with_a_note) {
  CHECK(strstr(note_on(BANNER "array integer general\n1 1\n-9007199254740993\n"),
               "from 2^53 on are rounded"));
  CHECK(!*note_on(BANNER "array integer general\n1 1\n9007199254740991\n"));
  variant.type = SPRY_F32;
  CHECK(strstr(note_on(BANNER "array integer general\n1 1\n16777217\n"), "from 2^24 on"));
}

TEST(a_binary_file_is_told_what_is_read) {
  BROKEN("is not ASCII or UTF-8 text. Spry reads Matrix Market", "BZh91AY&SY\x01\x9c\n");
  BROKEN_BLOCK("into a pipe, and name the file -", "\x93NUMPY\x01");
  BROKEN("line 3: the number of rows is negative", GENERAL "% \x01\n-1 1 0\n");
}

TEST(pattern_and_array_files_are_read) {
  FOR_EACH_VARIANT (TYPES) {
    EXPECT_MATRIX(parse(BANNER "coordinate pattern general\n2 2 1\n2 1\n"), 1, 0, 0, 1, 0);
    EXPECT_MATRIX(parse(BANNER "array real general\n2 2\n1\n2\n3\n4\n"), 4, 1, 3, 2, 4);
    EXPECT_MATRIX(parse(BANNER "array real symmetric\n2 2\n1\n2\n3\n"), 4, 1, 2, 2, 3);
    EXPECT_MATRIX(parse(BANNER "array real skew-symmetric\n2 2\n5\n"), 4, 0, -5, 5, 0);
  }
}

TEST(loosely_typed_files_are_read) {
  char *text = scratch(201000, 1);
  snprintf(
      text, 201000,
      "\xef\xbb\xbf\r\n  %%%%matrixMARKET Matrix Coordinate\tREAL General \r\n%%%0200000d\r\n\r\n"
      " 1 6 6\r\n\t1\t1\t+1.5\r\n1 2 1.5D+2 %% why\r\n\r\n%% more\r\n"
      "1 3 0.1000000000000000000000000000000000000001\r\n1 4 1e-320\r\n1 5 2.5-101\r\n1.0 6e0 -.5",
      0);
  EXPECT_MATRIX(parse(text), 6, 1.5, 150, 0.1, 1e-320, 2.5e-101, -0.5);
  EXPECT_MATRIX(parse("%%MatrixMarket\xc2\xa0matrix array real general\n1 1\n2\n"), 1, 2);
  EXPECT_MATRIX(parse(BANNER "array real general\r% old Mac\r2\xc2\xa0 1\r1\r\r2\r"), 2, 1, 2);
}

/* The lines' length is odd, so each of their bytes comes to lie at the end of a buffer. */
TEST(lines_cross_the_ends_of_buffers) {
  enum { LINES = 70000 };
  const char *path = temporary_file(".txt", NULL);
  for (int shift = 0; shift < 7; shift++) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fprintf(file, "#%*s\n", shift, "") > 0);
    for (int i = 0; i < LINES; i++) fprintf(file, "\xc2\xa0%3d\r\n", i % 1000);
    CHECK(fflush(file) == 0);
    const number *got = contents(read_vec(path));
    for (int i = 0; i < LINES; i++) CHECK(got[i] == i % 1000);
    spry_vec *x;
    CHECK(fputc('\0', file) == 0 && fclose(file) == 0);
    FAILS(SPRY_ERR_PARSE, "line 70002: a zero byte", spry_vec_read(ctx, path, SPRY_F64, &x));
  }
}

/* Line k + 3 has the value k, at (k, k). The one with number `odd` is replaced by that text. */
static const char *long_file(int count, int odd, const char *text) {
  const char *path = temporary_file(".mtx", NULL);
  FILE *file = fopen(path, "wb");
  CHECK(file && fprintf(file, "%s%d %d %d\n", GENERAL, count, count, count) > 0);
  for (int k = 0; k < count; k++)
    k + 3 == odd ? fputs(text, file)
                 : fprintf(file, k % 3 ? "%d %d %d\n" : " %d\t%d %d.0e0 \r\n", k + 1, k + 1, k);
  CHECK(fclose(file) == 0);
  return path;
}

TEST(threads_read_and_write_as_one_would) {
  enum { COUNT = 20000, ODD = 12346 };
  static const char *const same[] = {"12344 12344 12343 % a remark\n", "\n12344 1.2344e4 12343\r",
                                     "%\n12344 12344 0x3037\n"};
  static const char *const broken[][2] = {{"12344 20001 1\n", "line 12346: the column index 20001"},
                                          {"12344 12344\n", "line 12346: the value is missing"},
                                          {"12344 12344 1 2\n", "line 12346: unexpected '2'"},
                                          {"12344 12344-1\n", "line 12346: the column index '"},
                                          {"1 2 3\n4 5 6\n", "line 20003: the file has more"},
                                          {"", "the file ends after 19999 of its 20000"}};
  use_options("threads=3");
  entries diagonal = no_entries(COUNT, COUNT, COUNT);
  for (int k = 0; k < COUNT; k++) add_entry(&diagonal, k, k, k);
  for (int n = 0; n < 3; n++) expect_entries(read_mat(long_file(COUNT, ODD, same[n])), 0, diagonal);
  spry_mat *A;
  for (int n = 0; n < 6; n++)
    FAILS(SPRY_ERR_PARSE, broken[n][1],
          spry_mat_read(ctx, long_file(COUNT, ODD, broken[n][0]), SPRY_F64, SPRY_CSR, &A));
  FAILS(SPRY_ERR_PARSE, "line 12346: the value 1e+60",
        spry_mat_read(ctx, long_file(COUNT, ODD, "1 2 1e60\n"), SPRY_F32, SPRY_CSR, &A));

  FOR_EACH_VARIANT (FLOATS) {
    use_options("threads=3");
    const entries list = random_entries(400, 300, 10);
    const char *path = temporary_file(".mtx", NULL);
    OK(spry_mat_write(mat(list), NULL, NULL, path));
    expect_entries(read_mat(path), 0, list);
    FAILS(SPRY_ERR_FILE, "No space left", spry_mat_write(mat(list), "array", NULL, "/dev/full"));
  }
}

static double any_double(void) {
  return ldexp((double)random_below(INT64_C(1) << 26) * 0x1p27 + (double)random_below(1 << 27),
               (int)random_below(random_below(4) ? 120 : 2090) - (random_below(4) ? 110 : 1125));
}

TEST(numbers_round_as_strtod_does) {
  enum { COUNT = 200000 };
  static const char *const hard[] = {"9007199254740993",
                                     "9007199254740993.0000000001",
                                     "1.7976931348623158e308",
                                     "4.9e-324",
                                     "2.4703282292062327e-324",
                                     "2.2250738585072011e-308",
                                     "1e23",
                                     "8.5e22",
                                     "-0.0e5",
                                     "0.000000000000000000000000000001e30",
                                     "18446744073709551617",
                                     "1e-99999999999"};
  const int hard_count = sizeof hard / sizeof *hard;
  const char *path = temporary_file(".txt", NULL);
  double *wanted = scratch(COUNT, sizeof *wanted);
  FILE *file = fopen(path, "w");
  CHECK(file);
  seed(1);
  for (int k = 0; k < COUNT; k++) {
    char text[64];
    const double x = fmin(any_double(), 1e307);
    const long double halfway = x / 2.0L + nextafter(x, INFINITY) / 2.0L;
    snprintf(text, sizeof text, "%.*Lg", 1 + (int)random_below(25), k % 2 ? halfway : -x);
    fprintf(file, "%s\n", k < hard_count ? hard[k] : text);
    wanted[k] = strtod(k < hard_count ? hard[k] : text, NULL);
  }
  CHECK(fclose(file) == 0);
  const double *got;
  OK(spry_vec_view_f64(read_vec(path), SPRY_ON_HOST, &got));
  for (int k = 0; k < COUNT; k++)
    CHECK_THAT(got[k] == wanted[k] && !signbit(got[k]) == !signbit(wanted[k]),
               "line %d is %a, not %a", k + 1, got[k], wanted[k]);
}

TEST(broken_files_are_refused) {
  BROKEN("line 3: the file ends after 1 of its 2", GENERAL "2 2 2\n1 1 1\n");
  BROKEN("line 4: the file has more than the 1", GENERAL "2 2 1\n1 1 1\n2 2 1\n");
  BROKEN("line 3: the row index 0 is outside 1 to 2", GENERAL "2 2 1\n0 1 1\n");
  BROKEN("line 4: the row index 0", GENERAL "2 2 1\r\n\r0 1 1\r\n");
  BROKEN("line 3: the row index 1.84467e+19", GENERAL "2 2 1\n18446744073709551617 1 1\n");
  BROKEN("line 3: the column index 3", GENERAL "2 2 1\n1 3 1\n");
  BROKEN("line 3: the row index 1.5", GENERAL "2 2 1\n1.5 1 1\n");
  BROKEN("line 3: the value is missing", GENERAL "2 2 1\n1 1\n");
  BROKEN("line 3: unexpected '2'", GENERAL "2 2 1\n1 1 1 2\n");
  BROKEN("line 3: the value '1,5' is not a number; separate", GENERAL "2 2 1\n1 1 1,5\n");
  BROKEN("line 3: the value '1e999'", GENERAL "2 2 1\n1 1 1e999\n");
  BROKEN("line 3: the value '1-2'", GENERAL "2 2 1\n1 1 1-2\n");
  BROKEN("line 1: no Matrix Market banner", "2 2 1\n1 1 1\n");
  BROKEN("line 1: the file holds no data", "");
  BROKEN("line 1: the banner needs", BANNER "coordinate real\n1 1 0\n");
  BROKEN("line 1: unknown banner word 'reel'", BANNER "coordinate reel general\n1 1 0\n");
  BROKEN("line 1: the file is complex", BANNER "coordinate complex general\n1 1 1\n1 1 1 0\n");
  BROKEN("line 1: the file ends before", GENERAL);
  BROKEN("line 2: the number of rows is negative", GENERAL "-2 2 0\n");
  BROKEN("line 2: a symmetric matrix must be square", BANNER "coordinate real symmetric\n2 3 0\n");
  BROKEN("line 3: a skew-symmetric", BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 1\n");
  BROKEN("ends after 1 of its 2000000000", GENERAL "9 9 2000000000\n1 1 1\n");
  FAILS(SPRY_ERR_LIMIT, "line 2: 1000000000000000000 entries", refuse(GENERAL "2 2 1e18\n"));
  FAILS(SPRY_ERR_LIMIT, "line 2: 3000000000 rows", refuse(GENERAL "3000000000 2 0\n"));
  FAILS(SPRY_ERR_FILE, "No such file", refuse(NULL));

  char *endless = scratch(90000, 1);
  snprintf(endless, 90000, "%s1 1 1\n1 1 %080000d\n", GENERAL, 1);
  BROKEN("line 3: the line has more than", endless);
  variant.type = SPRY_I32;
  BROKEN("line 3: the value 1.5 does not fit type i32", GENERAL "1 1 1\n1 1 1.5\n");
  BROKEN("line 3: the value's opposite 2147483648 does not fit",
         BANNER "coordinate integer skew-symmetric\n2 2 1\n2 1 -2147483648\n");
  variant.type = SPRY_F32;
  BROKEN("line 3: the value 1e+300 does not fit type f32", GENERAL "1 1 1\n1 1 1e300\n");
  CHECK(counters().host.peak_bytes < 100000);
}

static void expect_frugal(const char *path) {
  use_options("");
  spry_mat *A;
  OK(spry_mat_read(ctx, path, variant.type, SPRY_CSR, &A));
  const spry_memory_use use = counters().host;
  spry_mat_destroy(A);
  CHECK_THAT(use.peak_bytes <= 3 * use.bytes, "%ld bytes for a matrix of %ld", (long)use.peak_bytes,
             (long)use.bytes);
}

TEST(reading_takes_at_most_three_times_the_matrix) {
  enum { N = 20000 };
  const char *path = temporary_file(".mtx", NULL);
  FOR_EACH_VARIANT (FLOATS) {
    for (const char *const *banner = (const char *[]){"", "symmetric", "pattern symmetric", "array",
                                                      "array symmetric", NULL};
         *banner; banner++) {
      OK(spry_mat_write(read_mat("gen:box27:6"), *banner, NULL, path));
      expect_frugal(path);
    }
    /* One row backwards is the worst case for sorting. */
    FILE *file = fopen(path, "w");
    CHECK(file && fprintf(file, "%s1 %d %d\n", GENERAL, N, N) > 0);
    for (int j = N; j > 0; j--) fprintf(file, "1 %d 1\n", j);
    CHECK(fclose(file) == 0);
    expect_frugal(path);
  }
}

TEST(a_damaged_gzip_file_is_an_error) {
  const char *path = temporary_file(".mtx.gz", NULL);
  struct stat file;
  spry_mat *A;
  OK(spry_mat_write(read_mat("gen:star7:5"), NULL, NULL, path));
  CHECK(text_of(path)[0] == '\x1f' && stat(path, &file) == 0 &&
        truncate(path, file.st_size - 3) == 0);
  FAILS(SPRY_ERR_FILE, "unexpected end of file", spry_mat_read(ctx, path, SPRY_F64, SPRY_CSR, &A));
}

TEST(vectors_come_in_several_forms) {
  EXPECT(read_vec(temporary_file(".txt", "# from NumPy\n1.5\r\n\n-2\n3D1")), 1.5, -2, 30);
  EXPECT(read_vec(temporary_file(".mtx", BANNER "array real general\n1 2\n1\n2\n")), 1, 2);
  EXPECT(read_vec(temporary_file(".mtx", GENERAL "3 1 2\n2 1 5\n2 1 1\n")), 0, 6, 0);
  spry_vec *x;
  const char *pairs = temporary_file(".txt", "1 2\n3\n");
  FAILS(SPRY_ERR_PARSE, "line 2: this row has length 1, but the first has length 2",
        spry_vec_read(ctx, pairs, SPRY_NATURAL_TYPE, &x));
  FAILS(SPRY_ERR_PARSE, "is 2 x 2",
        spry_vec_read(ctx, temporary_file(".mtx", GENERAL "2 2 0\n"), SPRY_F64, &x));
  variant.type = SPRY_C64;
  EXPECT(read_vec(pairs), 1 + 2 * I, 3);
}

TEST(blocks_come_in_several_forms) {
  FOR_EACH_VARIANT (TYPES) {
    EXPECT_BLOCK(BANNER "array real general\n3 2\n1\n2\n3\n4\n5\n6\n", 3, 1, 2, 3, 4, 5, 6);
    EXPECT_BLOCK(GENERAL "3 2 3\n1 2 4\n3 1 1\n3 1 2\n", 3, 0, 0, 3, 4, 0, 0);
    EXPECT_BLOCK(BANNER "array real skew-symmetric\n2 2\n5\n", 2, 0, 5, -5, 0);
    if (is_complex())
      EXPECT_BLOCK("1 2 3 4\n5 6 7 8\n", 2, 1 + 2 * I, 5 + 6 * I, 3 + 4 * I, 7 + 8 * I);
    else
      EXPECT_BLOCK("# x y\n1\t4\r\n2 5 % why\n\n3 6", 3, 1, 2, 3, 4, 5, 6);
  }
  spry_block X;
  FAILS(SPRY_ERR_PARSE, "line 1: the imaginary part is missing",
        spry_block_read(ctx, temporary_file(".txt", "1 2 3\n"), SPRY_C64, &X));
  FAILS(SPRY_ERR_LIMIT, "line 2: 10000000000 elements",
        spry_block_read(ctx, temporary_file(".mtx", GENERAL "100000 100000 0\n"), SPRY_F64, &X));
  CHECK(X.vector == NULL);
}
