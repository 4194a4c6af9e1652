/* The option memory_limit, and caches that give way to operands. */
#include "context/context.h"

#include "support/fixture.h"

TEST(the_memory_limit_holds) {
  use_options("memory_limit=1000");
  if (backend_is("host")) skip("the limit is on device memory");
  spry_vec *x = constant(200, 1);
  FAILS(SPRY_ERR_MEMORY, "1600 bytes are needed", spry_vec_scale(2, x));
  CHECK(spry_vec_state(x) == SPRY_HOST && *contents(x) == 1);
}

static bool fits_within(int64_t bytes) {
  char options[64];
  snprintf(options, sizeof options, "engine=native memory_limit=%ld", (long)bytes);
  use_options(options);
  spry_mat *A = read_mat("gen:poisson2d:10");
  spry_vec *ones = constant(100, 1), *b = constant(100, 0), *x = constant(100, 0);
  spry_solver *solver = NULL;
  spry_report report;
  spry_status status = spmv(1, A, ones, 0, b);
  if (status == SPRY_OK) status = spry_solver_create(A, NULL, &solver);
  if (status == SPRY_OK) status = spry_solve(own_solver(solver), b, x, &report);
  CHECK(status == SPRY_OK || status == SPRY_ERR_MEMORY);
  if (status == SPRY_OK) EXPECT_NEAR(x, 1e-6, 100, contents(ones));
  return status == SPRY_OK;
}

TEST(a_plan_gives_way_to_operands) {
  if (backend_is("host")) skip("the host backend has no plans");
  /* The matrix, three vectors, Jacobi, CG's four and its scalars. */
  const int64_t least = 460 * 12 + 101 * 4 + 8 * 800 + (int64_t)sizeof(spry_scalars);
  for (int64_t bytes = least - 6000; bytes < least + 8000; bytes += 500)
    CHECK_THAT(fits_within(bytes) == (bytes >= least), "with %ld bytes", (long)bytes);
}

TEST(a_call_that_can_never_fit_costs_the_matrix_nothing) {
  if (backend_is("host")) skip("the host backend has no plans");
  use_options("engine=native memory_limit=100000");
  spry_mat *A = read_mat("gen:poisson2d:10");
  spry_vec *ones = constant(100, 1);
  product(A, ones);
  const spry_block X = {constant(20000, 1), .rows = 100, .cols = 200};
  const spry_block Y = {constant(20000, 1), .rows = 100, .cols = 200};
  FAILS(SPRY_ERR_MEMORY, "out of memory", spry_spmm(SPRY_OP_N, 1, A, &X, 0, &Y));
  product(A, ones);
  CHECK(strcmp(spry_mat_plan(A), "none") != 0);
}
