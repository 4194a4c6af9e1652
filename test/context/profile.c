/* profile=1 */
#include "support/fixture.h"

static spry_profile_row row_named(const char *name) {
  spry_profile_row row;
  for (int64_t i = 0; i < spry_profile_count(ctx); i++) {
    OK(spry_profile_describe(ctx, i, &row));
    if (strcmp(row.name, name) == 0) return row;
  }
  return (spry_profile_row){0};
}

TEST(a_profile_charges_each_operation_with_what_it_caused) {
  enum { SIZE = 1000, BYTES = 8 * SIZE };
  use_options("profile=1");
  const int64_t on_device = !backend_is("host");
  spry_vec *large, *x = constant(SIZE, 1), *y = constant(SIZE, 1);
  OK(spry_vec_create(ctx, SPRY_F64, INT64_C(10) * SIZE, &large));
  OK(spry_vec_fill(large, 1));
  spry_vec_destroy(large);
  for (int i = 0; i < 3; i++) OK(spry_vec_axpby(2, x, 3, y));
  CHECK(*contents(y) == 53);

  const spry_profile_row axpby = row_named("axpby");
  CHECK(axpby.calls == 3 && axpby.bytes == INT64_C(3) * 3 * BYTES && axpby.seconds > 0);
  CHECK(axpby.bandwidth == (double)axpby.bytes / axpby.seconds);
  CHECK(axpby.launch_seconds <= axpby.seconds && (axpby.launch_seconds > 0) == on_device);
  CHECK(axpby.uploads == 2 * on_device && axpby.upload_bytes == 2 * on_device * BYTES &&
        axpby.downloads == 0);
  CHECK(axpby.peak_host_bytes == INT64_C(2) * BYTES &&
        axpby.peak_device_bytes == 2 * on_device * BYTES);
  CHECK(row_named("fill").peak_device_bytes == 10 * on_device * BYTES);
  CHECK(counters().device.peak_bytes == 10 * on_device * BYTES);
  CHECK(row_named("download").download_bytes == on_device * BYTES &&
        row_named("upload").calls == 0);
  CHECK(spry_profile_count(ctx) == 2 + on_device);
}

TEST(a_profile_counts_a_solve_as_one_operation) {
  use_options("profile=1 verify=0");
  spry_solver *solver;
  spry_report report;
  OK(spry_solver_create(mat(second_difference(100)), NULL, &solver));
  OK(spry_solve(own_solver(solver), constant(100, 1), constant(100, 0), &report));
  CHECK(report.converged && (counters().replays > 0) == replays_graphs());
  CHECK(row_named("solver_setup").calls == 1 && row_named("solve").calls == 1);
  CHECK(row_named("solve").seconds >= report.solve_seconds && row_named("norm2").calls == 0);
}

TEST(there_is_no_profile_unless_it_is_asked_for) {
  spry_profile_row row;
  use_options("profile=0");
  OK(spry_vec_fill(VEC(1), 2));
  CHECK(spry_profile_count(ctx) == 0);
  FAILS(SPRY_ERR_ARGUMENT, "without profile=1", spry_profile_describe(ctx, 0, &row));
  use_options("profile=1");
  FAILS(SPRY_ERR_ARGUMENT, "no row 0", spry_profile_describe(ctx, 0, &row));
}
