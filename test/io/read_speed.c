/* Measures reading: writes one matrix in several ways, and reads each file in a new process. */
#include <math.h>
#include <spry.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SIDE = 80, ROWS = SIDE * SIDE * SIDE, DIAGONALS = 7, RUNS = 5 };

typedef enum { LONG_VALUES, SHORT_VALUES, PATTERN } content;

typedef struct {
  bool is_boeing, is_symmetric, is_shuffled;
  content values;
} style;

static void require(bool condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "read_speed: %s\n", what);
  exit(EXIT_FAILURE);
}

/* The row of column j's entry on diagonal d, or -1 if the file has none. */
static int row_of(const style *s, int j, int d) {
  const int i = j + (int[]){-SIDE * SIDE, -SIDE, -1, 0, 1, SIDE, SIDE * SIDE}[d];
  return i >= (s->is_symmetric ? j : 0) && i < ROWS ? i : -1;
}

static int column_length(const style *s, int j) {
  int length = 0;
  for (int d = 0; d < DIAGONALS; d++) length += row_of(s, j, d) >= 0;
  return length;
}

static void write_market(FILE *file, const style *s, int count) {
  fprintf(file, "%%%%MatrixMarket matrix coordinate %s %s\n%d %d %d\n",
          s->values == PATTERN ? "pattern" : "real", s->is_symmetric ? "symmetric" : "general",
          ROWS, ROWS, count);
  const int64_t places = (int64_t)ROWS * DIAGONALS, stride = s->is_shuffled ? 1000003 : 1;
  for (int64_t k = 0; k < places; k++) {
    const int place = (int)(k * stride % places), j = place / DIAGONALS;
    const int i = row_of(s, j, place % DIAGONALS);
    if (i < 0) continue;
    fprintf(file, "%d %d", i + 1, j + 1);
    if (s->values == LONG_VALUES) fprintf(file, " %.17g", sin((double)k));
    if (s->values == SHORT_VALUES) fprintf(file, " %d", i == j ? 6 : -1);
    fputc('\n', file);
  }
}

static void end_field(FILE *file, int written, int count, int per_line) {
  if (written % per_line == 0 || written == count) fputc('\n', file);
}

static void write_boeing(FILE *file, const style *s, int count) {
  const int per_line = s->values == LONG_VALUES ? 3 : 16;
  const int lines[] = {ROWS / 10 + 1, (count + 10) / 11,
                       s->values == PATTERN ? 0 : (count + per_line - 1) / per_line};
  fprintf(file, "Seven diagonals\n%14d%14d%14d%14d\n%c%ca%25d%14d%14d\n%-16s%-16s%s\n",
          lines[0] + lines[1] + lines[2], lines[0], lines[1], lines[2], "rrp"[s->values],
          "us"[s->is_symmetric], ROWS, ROWS, count, "(10I8)", "(11I7)",
          (const char *[]){"(3E25.16)", "(16F5.1)", ""}[s->values]);
  for (int j = 0, pointer = 1; j <= ROWS; pointer += column_length(s, j++)) {
    fprintf(file, "%8d", pointer);
    end_field(file, j + 1, ROWS + 1, 10);
  }
  for (int j = 0, written = 0; j < ROWS; j++)
    for (int d = 0; d < DIAGONALS; d++) {
      if (row_of(s, j, d) < 0) continue;
      fprintf(file, "%7d", row_of(s, j, d) + 1);
      end_field(file, ++written, count, 11);
    }
  for (int k = 1; k <= count && s->values != PATTERN; k++) {
    fprintf(file, s->values == LONG_VALUES ? "%25.16E" : "%5.1f", 9 * sin(k));
    end_field(file, k, count, per_line);
  }
}

static double write_file(const char *path, const style *s) {
  FILE *file = fopen(path, "w");
  require(file, "cannot write the file");
  int count = 0;
  for (int j = 0; j < ROWS; j++) count += column_length(s, j);
  (s->is_boeing ? write_boeing : write_market)(file, s, count);
  const double bytes = (double)ftell(file);
  require(fclose(file) == 0, "cannot write the file");
  return bytes;
}

static double peak_resident_bytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 1024 * (double)usage.ru_maxrss;
}

typedef struct {
  double seconds, counted, resident; /* the last two as multiples of the matrix's bytes */
} result;

static result read_here(const char *path, spry_type type) {
  spry_context *ctx;
  spry_mat *A;
  spry_counters counters;
  require(spry_context_create("backend=host threads=1", &ctx) == SPRY_OK, spry_last_error());
  const double before = peak_resident_bytes();
  const clock_t start = clock();
  require(spry_mat_read(ctx, path, type, SPRY_CSR, &A) == SPRY_OK, spry_last_error());
  const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  spry_context_counters(ctx, &counters);
  const double own = (double)counters.host.bytes;
  return (result){seconds, (double)counters.host.peak_bytes / own,
                  (peak_resident_bytes() - before) / own};
}

static result best_of_runs(const char *path, spry_type type) {
  result best = {.seconds = INFINITY}, got;
  for (int run = 0; run < RUNS; run++) {
    int ends[2];
    require(pipe(ends) == 0, "no pipe");
    if (fork() == 0) {
      got = read_here(path, type);
      _exit(write(ends[1], &got, sizeof got) < 0);
    }
    close(ends[1]);
    require(read(ends[0], &got, sizeof got) == sizeof got, "the reader failed");
    close(ends[0]);
    wait(NULL);
    if (got.seconds < best.seconds) best = got;
  }
  return best;
}

static void measure(const char *path, style s) {
  const double megabytes = 1e-6 * write_file(path, &s);
  printf("%-17s %-9s %-9s %5.0f MB", s.is_boeing ? "Rutherford-Boeing" : "Matrix Market",
         (const char *[]){"17 digits", "short", "pattern"}[s.values],
         s.is_shuffled    ? "shuffled"
         : s.is_symmetric ? "symmetric"
                          : "general",
         megabytes);
  for (spry_type type = SPRY_F64; type >= SPRY_F32; type--) {
    fflush(stdout);
    const result r = best_of_runs(path, type);
    printf(" | %s %4.0f MB/s, peak %.2f counted, %.2f resident", spry_type_name(type),
           megabytes / r.seconds, r.counted, r.resident);
  }
  putchar('\n');
  remove(path);
}

int main(int argc, char **argv) {
  struct stat existing;
  require(argc == 2 && stat(argv[1], &existing) != 0, "name a scratch file that does not exist");
  for (int boeing = 0; boeing <= 1; boeing++)
    for (content values = LONG_VALUES; values <= PATTERN; values++) {
      measure(argv[1], (style){.is_boeing = boeing, .values = values});
      measure(argv[1], (style){.is_boeing = boeing, .values = values, .is_symmetric = true});
      if (!boeing) measure(argv[1], (style){.values = values, .is_shuffled = true});
    }
  return EXIT_SUCCESS;
}
