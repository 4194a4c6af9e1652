/* The tar archives of the SuiteSparse collection. */
#include "support/files.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MATRIX GENERAL "2 2 2\n1 1 3\n2 2 4\n"
#define SIDES BANNER "array real general\n2 1\n6\n8\n"

enum { BLOCK = 512, SIZE = 124, CHECKSUM = 148, TYPE = 156, MAGIC = 257, PREFIX = 345 };

typedef struct {
  const char *name, *text;
  char type;
  const char *prefix, *size; /* the 12 bytes of a size that is not the text's in octal */
} member;

static void put_member(gzFile file, const member *m) {
  char header[BLOCK] = "";
  const size_t length = strlen(m->text);
  snprintf(header, 100, "%s", m->name);
  snprintf(header + SIZE, 12, "%011o", (unsigned)length);
  if (m->size) memcpy(header + SIZE, m->size, 12);
  header[TYPE] = m->type;
  memcpy(header + MAGIC, "ustar", sizeof "ustar");
  snprintf(header + PREFIX, 155, "%s", m->prefix ? m->prefix : "");
  unsigned sum = 8 * ' ';
  for (int k = 0; k < BLOCK; k++) sum += (unsigned char)header[k];
  snprintf(header + CHECKSUM, 8, "%06o", sum);
  gzwrite(file, header, BLOCK);
  gzputs(file, m->text);
  for (size_t k = length; k % BLOCK != 0; k++) gzputc(file, 0);
}

static const char *archive_of(const char *mode, const member *members) {
  const char *path = temporary_file(".mtx", NULL);
  gzFile file = gzopen(path, mode);
  for (; members->name; members++) put_member(file, members);
  for (int k = 0; k < 2 * BLOCK; k++) gzputc(file, 0);
  CHECK(gzclose(file) == Z_OK);
  return path;
}
#define FILE_IN(path, content) \
  { .name = (path), .text = (content), .type = '0' }
#define ARCHIVE(...) archive_of("wb", (member[]){__VA_ARGS__, {0}})

static void expect_system(const char *path) {
  spry_mat *A;
  spry_file_info info;
  EXPECT(read_system(path, &A, &info), 6, 8);
  EXPECT_MATRIX(A, 2, 3, 0, 0, 4);
  EXPECT_MATRIX(read_with_info(path, &info), 2, 3, 0, 0, 4);
  CHECK(info.right_hand_sides == 1 && info.entries == 2 && !*info.note);
  EXPECT(read_vec(path), 6, 8);
}

static spry_status refuse_archive(const char *path) {
  spry_mat *A;
  return spry_mat_read(ctx, path, SPRY_F64, SPRY_CSR, &A);
}

TEST(an_archive_gives_its_matrix_and_right_hand_sides_in_any_order) {
  FOR_EACH_VARIANT (TYPES) {
    expect_system(
        ARCHIVE({"M/", "", .type = '5'}, FILE_IN("M/M.mtx", MATRIX), FILE_IN("M/M_b.mtx", SIDES)));
    expect_system(ARCHIVE(FILE_IN("./M/M_x.mtx", "x"), FILE_IN("./M/M_b.mtx", SIDES),
                          FILE_IN("./M/._M.mtx", "?"), FILE_IN("./M/M.mtx", MATRIX),
                          FILE_IN("README", "")));
    expect_system(ARCHIVE(
        FILE_IN("M/M.rb", "T\n3 1 1 1\nrua 2 2 2\n(3I2) (2I2) (2F4.1)\n 1 2 3\n 1 2\n 3.0 4.0\n"),
        FILE_IN("M/M_b.mtx", SIDES)));
  }
  spry_vec *b;
  const char *alone = ARCHIVE(FILE_IN("M/M.mtx", MATRIX));
  EXPECT_MATRIX(read_mat(alone), 2, 3, 0, 0, 4);
  FAILS(SPRY_ERR_PARSE, "holds no right-hand side", spry_vec_read(ctx, alone, SPRY_F64, &b));
}

TEST(an_archive_may_have_long_names_and_sizes) {
  static const char size[12] = {[0] = '\x80', [11] = sizeof MATRIX - 1};
  expect_system(ARCHIVE({"M.mtx", MATRIX, '0', "HB/M", size},
                        {"././@LongLink", "HB/M/M_b.mtx", .type = 'L'}, FILE_IN("HB/M/M_", SIDES)));
  _Static_assert(sizeof SIDES - 1 == 49, "the record has this size");
  expect_system(ARCHIVE(FILE_IN("M/M.mtx", MATRIX),
                        {"pax", "18 path=M/M_b.mtx\n11 size=49\n", .type = 'x'},
                        {"M/M_", SIDES, '0', .size = "00000000000"}));
}

TEST(a_complex_part_of_an_archive_makes_both_complex) {
  const char *real = BANNER "array real general\n1 1\n3\n",
             *imaginary = BANNER "array complex general\n1 1\n0 2\n";
  for (int is_first = 0; is_first <= 1; is_first++) {
    spry_mat *A;
    const char *path = ARCHIVE(FILE_IN("M/M.mtx", is_first ? imaginary : real),
                               FILE_IN("M/M_b.mtx", is_first ? real : imaginary));
    variant.type = SPRY_NATURAL_TYPE;
    spry_vec *b = read_system(path, &A, &(spry_file_info){0});
    variant.type = SPRY_C64;
    CHECK(spry_mat_type(A) == SPRY_C64 && spry_vec_type(b) == SPRY_C64);
    EXPECT_MATRIX(A, 1, is_first ? 2 * I : 3);
    EXPECT(b, is_first ? 3 : 2 * I);
  }
}

TEST(an_archive_of_another_kind_is_refused) {
  FAILS(SPRY_ERR_PARSE, "holds no NAME/NAME.mtx",
        refuse_archive(ARCHIVE(FILE_IN("M/A.mtx", MATRIX))));
  FAILS(SPRY_ERR_PARSE, "several systems",
        refuse_archive(ARCHIVE(FILE_IN("M/M.mtx", MATRIX), FILE_IN("N/N_b.mtx", SIDES))));
  FAILS(SPRY_ERR_PARSE, "several systems",
        refuse_archive(ARCHIVE(FILE_IN("M/M.mtx", MATRIX), FILE_IN("m/m_b.mtx", SIDES))));
  FAILS(SPRY_ERR_PARSE, "several systems",
        refuse_archive(ARCHIVE(FILE_IN("M/M.mtx", MATRIX), FILE_IN("M/M.mtx", MATRIX))));
  FAILS(SPRY_ERR_PARSE, "(M/M.mtx), line 3: the row index 0",
        refuse_archive(ARCHIVE(FILE_IN("M/M.mtx", GENERAL "1 1 1\n0 1 1\n"))));
  FAILS(SPRY_ERR_PARSE, "pass the limit of 16 GiB",
        refuse_archive(ARCHIVE({"M/huge", "", '0', .size = "200000000001"})));
}

TEST(a_damaged_archive_is_an_error) {
  const member members[] = {FILE_IN("M/M.mtx", MATRIX), FILE_IN("M/M_b.mtx", SIDES), {0}};
  const char *path = archive_of("wbT", members);
  expect_system(path);
  for (off_t size = 5 * BLOCK - 1; size >= BLOCK; size -= 73) {
    CHECK(truncate(path, size) == 0);
    FAILS(SPRY_ERR_FILE, "the archive is cut short", refuse_archive(path));
  }
  FILE *file = fopen(path = archive_of("wbT", members), "r+b");
  CHECK(file && fseek(file, 2L * BLOCK, SEEK_SET) == 0 && fputc('N', file) > 0 &&
        fclose(file) == 0);
  FAILS(SPRY_ERR_FILE, "damaged header", refuse_archive(path));

  struct stat zipped;
  CHECK(stat(path = archive_of("wb", members), &zipped) == 0 &&
        truncate(path, zipped.st_size - 3) == 0);
  FAILS(SPRY_ERR_FILE, "unexpected end of file", refuse_archive(path));
}
