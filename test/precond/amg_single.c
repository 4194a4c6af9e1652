/* Multigrid with its cycle in single precision. */
#include "matrix/matrix.h"
#include "support/amg_fixture.h"

static bool is_rounded(spry_solver *solver) {
  return strstr(spry_precond_summary(spry_solver_precond(solver)), "single precision");
}

/* Diffusion on an n x n grid that is fixed at one point, with islands that conduct so much better.
 */
static spry_mat *islands(int64_t n, long double contrast) {
  entries list = no_entries(n * n, n * n, 8 * n * n + 1);
  add_entry(&list, 0, 0, 1);
  for (int64_t i = 0; i < n * n; i++)
    for (int down = 0; down < 2; down++) {
      const int64_t x = i % n, y = i / n, ends[] = {i, i + (down ? n : 1)};
      const number k = (x / 20 % 2 && y / 20 % 2 ? contrast : 1) * (1 + i % 7 / 7.0L);
      for (int c = 0; c < 4 && (down ? y : x) + 1 < n; c++)
        add_entry(&list, ends[c / 2], ends[c % 2], c % 3 ? -k : k);
    }
  return mat(list);
}

TEST(a_single_cycle_keeps_the_iterations_at_high_contrast) {
  spry_mat *A = islands(100, 1e3);
  const int64_t full = AMG_ITERATIONS(A, "single=0 rtol=1e-6");
  const int64_t single = AMG_ITERATIONS(A, "single=1 rtol=1e-6");
  CHECK_THAT(single <= full + 1, "%d against %d", (int)single, (int)full);
}

static void expect_same_action(spry_mat *M, spry_mat *full, spry_op op, long double scale) {
  const int64_t n = spry_mat_rows(M);
  number *r = random_values(n);
  for (int64_t i = 0; i < n; i++) r[i] *= scale;
  spry_vec *z = constant(n, junk()), *wanted = constant(n, junk());
  OK(spry_spmv(op, 1, M, vec(n, r), 0, z));
  OK(spry_spmv(op, 1, full, vec(n, r), 0, wanted));
  OK(spry_vec_axpby(-1, wanted, 1, z));
  CHECK(reference_norm(n, contents(z)) < 1e-4 * reference_norm(n, contents(wanted)));
}

/* The finest level then runs in the plan's numbering, or without the plan once that is gone. */
TEST(a_single_cycle_is_the_full_one_in_every_layout_op_and_scale) {
  FOR_EACH_GPU_LAYOUT (layout)
    for (int k = 0; k < 4; k++) {
      variant.type = k % 2 ? SPRY_C64 : SPRY_F64;
      spry_mat *A =
          k < 2 ? mat(plane(30, k ? 0.9 + 0.2 * I : 1, 2)) : read_mat("gen:elasticity3d:6");
      spry_mat *M = precond_for(A, "precond=amg single=1 smoother=l1-jacobi");
      spry_mat *full = precond_for(A, "precond=amg single=0 smoother=l1-jacobi");
      for (int stage = 0; stage < 3; stage++) {
        expect_same_action(M, full, SPRY_OP_N, 1e-100L);
        expect_same_action(M, full, SPRY_OP_T, 1);
        expect_same_action(M, full, SPRY_OP_H, 1e100L);
        if (stage == 1) spry_mat_drop_caches(A), expect_same_action(M, full, SPRY_OP_N, 1);
        OK(spry_mat_scale(4, A));
        OK(spry_precond_update(M));
        OK(spry_precond_update(full));
      }
    }
}

TEST(large_matrices_get_a_single_cycle_where_it_is_safe) {
  if (backend_is("host")) skip("the host gains nothing by it");
  spry_mat *A = read_mat("gen:poisson3d:68");
  spry_solver *solver = solver_for(A, "precond=amg rtol=1e-12");
  const int64_t iterations = iterations_of(solver, A);
  CHECK(is_rounded(solver) && iterations <= AMG_ITERATIONS(A, "single=0 rtol=1e-12"));
  OK(spry_mat_scale(1e60, A));
  CHECK(iterations_of(solver, A) <= iterations && !is_rounded(solver));
  CHECK(!is_rounded(solver_for(read_mat("gen:poisson3d:68"), "precond=amg method=gmres")));
  A = islands(660, 1e5); /* which only the coarse levels show to be delicate */
  solver = solver_for(A, "precond=amg rtol=0.1");
  const int64_t late = iterations_of(solver, A), full = AMG_ITERATIONS(A, "single=0 rtol=0.1");
  CHECK_THAT(!is_rounded(solver) && late <= full + 1, "%d against %d", (int)late, (int)full);
}

TEST(large_matrices_that_turn_delicate_get_the_full_cycle) {
  if (backend_is("host")) skip("the host gains nothing by a single cycle");
  use_options("layout=patches");
  spry_mat *A = read_mat("gen:poisson3d:68"), *M = precond_for(A, "precond=amg method=cg");
  CHECK(strstr(spry_precond_summary(M), "single precision"));
  spry_mat *full = precond_for(A, "precond=amg method=cg single=0");
  OK(spry_mat_scale(1e-40, A));
  OK(spry_precond_update(M));
  OK(spry_precond_update(full));
  CHECK(!strstr(spry_precond_summary(M), "single precision"));
  expect_same_action(M, full, SPRY_OP_N, 1);
}
