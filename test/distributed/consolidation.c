/* What is particular to ranks that leave a solve to their GPU's leader. mpi.test also runs the rest
 * of the suite in that way. */
#include "rank_fixture.h"
#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

enum { N = 30 };

static void share_gpus(const char *more) {
  need_ranks(2);
  if (sum_over_ranks(backend_is("host")) > 0) skip("a rank on the host has no GPU to share");
  use_own_options("consolidate=1 last_gpu=0 %s", more);
}

static bool is_consolidated(const spry_solver *solver) {
  return strstr(spry_solver_notes(solver), "consolidated");
}

static spry_report solve_ones(spry_solver *solver, spry_mat *A) {
  spry_partition *p = spry_mat_partition(SPRY_OP_N, A);
  return solve(solver, p ? constant_on(p, 1) : constant(spry_mat_rows(A), 1),
               p ? constant_on(p, 0) : constant(spry_mat_rows(A), 0));
}

TEST(only_the_leader_uses_the_gpu_and_new_values_travel_alone) {
  share_gpus("");
  spry_mat *A = read_mat_on(NULL, "gen:poisson2d:40");
  const int64_t before = counters().device.allocations;
  spry_solver *solver = solver_for(A, "precond=jacobi maxit=0");
  solve_ones(solver, A);
  OK(spry_mat_scale(2, A));
  const spry_counters warm = counters();
  solve_ones(solver, A);
  const int64_t values = 8 * spry_mat_total_nnz(A), vectors = INT64_C(2) * 8 * 1600;
  const int64_t uploaded = counters().upload_bytes - warm.upload_bytes;
  CHECK(is_consolidated(solver));
  CHECK(rank == 0 ? uploaded >= values + vectors && uploaded < values + vectors + 4096
                  : uploaded == 0 && counters().device.allocations == before);
}

TEST(one_leader_takes_the_course_of_one_rank_on_any_partition) {
  share_gpus("engine=auto"); /* cuSPARSE does not repeat bit for bit */
  const entries list = entries_of(read_mat("gen:elasticity3d:4"));
  spry_mat *serial = mat(list);
  const spry_report wanted = solve_ones(solver_for(serial, "precond=amg"), serial);
  FOR_EACH_LAYOUT {
    spry_mat *A = mat_on(partition(list.rows), NULL, list);
    spry_solver *solver = solver_for(A, "precond=amg");
    const spry_report report = solve_ones(solver, A);
    CHECK(report.iterations == wanted.iterations && report.residual == wanted.residual);
    const char *table = spry_precond_hierarchy(spry_solver_precond(solver));
    CHECK(*table && is_same_on_all_ranks(table, strlen(table)));
  }
}

TEST(leaders_keep_each_ranks_block) {
  for (int gpus = 1; gpus <= 2; gpus++) {
    share_gpus("");
    if (gpus == 2) use_options("backend=checked consolidate=1 last_gpu=1");
    FOR_EACH_LAYOUT {
      spry_mat *A = mat_on(partition(N), NULL, arrow(N, true));
      for (const char *const *o =
               (const char *[]){"ilu", "ic fill=1 precision=mixed", "fsai", NULL};
           *o; o++) {
        spry_solver *joined = solver_for(A, "precond=%s rtol=0 maxit=3", *o),
                    *apart = solver_for(A, "precond=%s rtol=0 maxit=3 consolidate=0", *o);
        CHECK(is_consolidated(joined) == (ranks > gpus) && !is_consolidated(apart));
        CHECK(fabs(solve_ones(joined, A).residual / solve_ones(apart, A).residual - 1) < 1e-2);
        CHECK(spry_mat_type(spry_solver_precond(joined)) ==
              spry_mat_type(spry_solver_precond(apart)));
      }
    }
  }
}

TEST(a_given_preconditioner_goes_to_the_leader_unless_it_is_a_ranks_own) {
  share_gpus("");
  spry_mat *A = mat_on(partition(N), NULL, arrow(N, true)), *block;
  OK(spry_mat_own_block(A, &block));
  own_mat(block);
  spry_mat *const given[] = {
      precond_for(A, "precond=amg"),        precond_for(A, "precond=ic"),
      precond_for(block, "precond=jacobi"), precond_for(block, "precond=none"),
      precond_for(block, "precond=ic"),     precond_for(A, "precond=ic overlap=1")};
  for (int k = 0; k < 6; k++) {
    if (k > 0) OK(spry_precond_freeze(given[k]));
    spry_solver *solver = solver_with(A, given[k], "method=cg");
    const spry_report report = solve_ones(solver, A);
    CHECK(report.converged && is_consolidated(solver) == (k < 4));
    CHECK(solve_ones(solver_with(A, given[k], "method=cg consolidate=0"), A).iterations ==
          report.iterations);
  }
}

TEST(a_leader_follows_the_matrix_through_every_format) {
  share_gpus("");
  const entries list = arrow(N, true);
  const number *wanted = random_values(N);
  spry_partition *p = partition(N);
  spry_mat *A = mat_on(p, NULL, list), *M = precond_for(A, "precond=amg");
  spry_solver *const solvers[] = {solver_for(A, "rtol=1e-12"), solver_with(A, M, "rtol=1e-12")};
  for (int turn = 0; turn < 2 * format_count(); turn++) {
    spry_vec *x = constant_on(p, 0);
    OK(spry_mat_reformat(A, (spry_format)(turn / 2)));
    OK(spry_precond_update(M));
    CHECK(solve(solvers[turn % 2], vec_on(p, reference_product(list, wanted)), x).converged);
    EXPECT_PART(x, 1e-9, wanted);
  }
}

TEST(ranks_keep_a_solve_that_their_leader_has_no_room_for) {
  share_gpus("");
  spry_mat *A = read_mat_on(NULL, "gen:box27:12");
  CHECK(solve_ones(solver_for(A, "precond=ic consolidate=0"), A).converged);
  char limit[64];
  snprintf(limit, sizeof limit, "memory_limit=%lld", (long long)counters().device.peak_bytes);
  share_gpus(limit);
  A = read_mat_on(NULL, "gen:box27:12");
  spry_solver *solver = solver_for(A, "precond=ic");
  CHECK(solve_ones(solver, A).converged && !is_consolidated(solver));
}

TEST(ranks_keep_a_matrix_that_one_of_them_holds_on_the_host) {
  share_gpus("");
  spry_mat *local, *A = from_local_rows(partition(N), arrow(N, true), &local);
  spry_solver *solver = solver_for(A, "method=cg");
  CHECK(is_consolidated(solver));
  OK(spry_mat_place(A, is_last_rank() ? SPRY_HOST_ONLY : SPRY_ANYWHERE));
  CHECK(solve_ones(solver, A).converged && !is_consolidated(solver));
}

TEST(ranks_that_open_no_gpu_may_still_have_a_leader) {
  share_gpus("ranks_per_gpu=1");
  spry_mat *A = read_mat_on(NULL, "gen:poisson2d:20"), *serial = read_mat("gen:poisson2d:20");
  spry_solver *solver = solver_for(A, "precond=amg");
  CHECK(backend_is("host") == (rank > 0) && strstr(spry_solver_notes(solver), "ranks on 1,"));
  CHECK(solve_ones(solver, A).iterations ==
        solve_ones(solver_for(serial, "precond=amg"), serial).iterations);
  CHECK(!is_consolidated(solver_for(A, "consolidate=auto")));
}

static int stop_unless_it_applies(void *M, int64_t column, int64_t iteration, double residual) {
  (void)column, (void)iteration, (void)residual;
  spry_partition *p = spry_mat_partition(SPRY_OP_N, M);
  spry_vec *z = constant_on(p, 0);
  double norm = 0;
  return spmv(1, M, constant_on(p, 1), 0, z) != SPRY_OK || spry_vec_norm2(z, &norm) != SPRY_OK ||
         !(norm > 0);
}

TEST(a_monitor_may_apply_a_consolidated_preconditioner) {
  share_gpus("engine=auto"); /* cuSPARSE does not repeat bit for bit */
  spry_mat *A = read_mat_on(NULL, "gen:poisson2d:20"), *M = precond_for(A, "precond=amg");
  spry_solver *solver = solver_with(A, M, "method=cg batch=1");
  const spry_report wanted = solve_ones(solver, A);
  OK(spry_solver_set_monitor(solver, stop_unless_it_applies, M));
  CHECK(wanted.converged && is_consolidated(solver) &&
        solve_ones(solver, A).residual == wanted.residual);
}

TEST(large_arrays_reach_the_leader_in_several_rounds) {
  share_gpus("");
  if (ranks > 2) skip("it is slow on more ranks");
  enum { ROWS = 5000000 };
  spry_mat *A = read_mat_on(NULL, "gen:chain:5000000");
  spry_partition *p = spry_mat_partition(SPRY_OP_N, A);
  spry_vec *r = constant_on(p, 0), *z = constant_on(p, 0), *wanted = constant_on(p, 0);
  double *values, error, size;
  OK(spry_vec_overwrite(r, SPRY_ON_HOST, (void **)&values));
  for (int64_t k = 0; k < spry_vec_size(r); k++)
    values[k] = (double)(spry_partition_index(p, k) % 1013);
  OK(spry_vec_release(r));
  CHECK(spry_partition_size(p) == ROWS);
  OK(spmv(1, precond_for(A, "precond=fsai"), r, 0, z));
  OK(spmv(1, precond_for(A, "precond=fsai consolidate=0"), r, 0, wanted));
  OK(spry_vec_norm2(wanted, &size));
  OK(spry_vec_axpby(-1, wanted, 1, z));
  OK(spry_vec_norm2(z, &error));
  CHECK(size > 1 && error < 1e-14 * size);
}

TEST(devices_are_refused_on_several_ranks) {
  need_ranks(2);
  spry_solver *solver;
  ALL_FAIL(SPRY_ERR_ARGUMENT, "give each GPU a rank",
           spry_solver_create(read_mat_on(NULL, "gen:chain:8"), "devices=all", &solver));
}
