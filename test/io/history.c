/* Convergence curves, as tables and as pictures. */
#include "support/files.h"

#include <sys/stat.h>

static const double falling[] = {1, 0.125, 0.0009765625}, exact[] = {2, 0};
static const double *const curves[] = {falling, exact, NULL};
static const int64_t counts[] = {3, 2, 0};

TEST(a_history_table_leaves_ended_columns_empty) {
  const char *path = temporary_file(".csv", NULL);
  OK(spry_history_write(1, counts, curves, path));
  CHECK(strcmp(text_of(path), "iteration,residual\n0,1\n1,0.125\n2,0.0009765625\n") == 0);
  OK(spry_history_write(3, counts, curves, path));
  CHECK(strcmp(text_of(path), "iteration,residual_1,residual_2,residual_3\n"
                              "0,1,2,\n1,0.125,0,\n2,0.0009765625,,\n") == 0);
}

TEST(a_history_plot_is_logarithmic_and_shows_any_residual) {
  const char *path = temporary_file(".svg", NULL);
  OK(spry_history_plot(1, counts, &(const double *){(double[]){1, 0.1, 1e-4}}, "a<b", path));
  CHECK(strstr(text_of(path), "points=\"0.0,0.0 300.0,90.0 600.0,360.0 \""));
  CHECK(strstr(text_of(path), ">a&lt;b<") && strstr(text_of(path), ">1e-4<"));
  OK(spry_history_plot(1, counts, &(const double *){(double[]){0, INFINITY, NAN}}, NULL, path));
  CHECK(strstr(text_of(path), "points=\"0.0,360.0 300.0,0.0 600.0,0.0 \""));
  OK(spry_history_plot(3, counts, curves, NULL, path));
  CHECK(strstr(text_of(path), ">column 3<") && !strstr(text_of(path), "nan"));
}

TEST(a_long_history_makes_a_small_plot) {
  const char *path = temporary_file(".svg", NULL);
  const int64_t count = 200000;
  double *residuals = scratch(count, sizeof *residuals);
  for (int64_t i = 0; i < count; i++) residuals[i] = i % 2 ? 1e-300 : 1e300;
  OK(spry_history_plot(1, &count, &(const double *){residuals}, NULL, path));
  struct stat file;
  CHECK(stat(path, &file) == 0 && file.st_size < 20000);
}

TEST(a_bad_history_is_refused) {
  const char *path = temporary_file(".csv", NULL);
  FAILS(SPRY_ERR_ARGUMENT, "at least one", spry_history_write(0, counts, curves, path));
  FAILS(SPRY_ERR_ARGUMENT, "counts is NULL", spry_history_write(1, NULL, curves, path));
  FAILS(SPRY_ERR_ARGUMENT, "negative", spry_history_write(1, &(int64_t){-1}, curves, path));
  FAILS(SPRY_ERR_ARGUMENT, "residuals[0] is NULL",
        spry_history_plot(1, counts, curves + 2, NULL, path));
  FAILS(SPRY_ERR_FILE, "cannot write", spry_history_write(1, counts, curves, "absent/F.csv"));
}
