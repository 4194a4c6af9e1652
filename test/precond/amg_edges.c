/* Multigrid on matrices that do not suit it. */
#include "support/amg_fixture.h"

static spry_mat *multigrid_of(spry_solver *solver) { return spry_solver_precond(solver); }

TEST(amg_converges_on_what_it_cannot_coarsen) {
  spry_mat *identity = mat(tridiagonal(100000, 0, 1, 0));
  spry_solver *solver = solver_for(identity, "precond=amg");
  CHECK(iterations_of(solver, identity) == 1 &&
        spry_precond_level_count(multigrid_of(solver)) == 1);
  CHECK(level_of(multigrid_of(solver), 0).bytes < 4000000);
  CHECK(strstr(spry_precond_hierarchy(multigrid_of(solver)), "only smoothed"));

  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *one = MAT(1, 5);
    CHECK(AMG_ITERATIONS(one, "") == 1);
  }
  variant.type = SPRY_F64;
  entries half = second_difference(1000);
  for (int64_t k = 0; k < half.count; k++)
    if (half.row[k] != half.col[k] && (half.row[k] >= 500 || half.col[k] >= 500)) half.value[k] = 0;
  spry_mat *A = mat(half);
  solver = solver_for(A, "precond=amg rtol=1e-8");
  CHECK(iterations_of(solver, A) <= 20 && level_of(multigrid_of(solver), 1).rows < 200);
}

TEST(amg_takes_an_empty_matrix) {
  spry_mat *A = mat(no_entries(0, 0, 0));
  CHECK(AMG_ITERATIONS(A, "") == 0);
}

/* Paths of this length that end freely, so that each has the constant in its null space. */
static entries free_paths(int64_t n, int64_t length) {
  entries list = no_entries(n, n, 4 * n);
  for (int64_t i = 0; i + 1 < n; i++)
    for (int k = 0; k < 4 && (i + 1) % length; k++)
      add_entry(&list, i + k / 2, i + k % 2, k % 3 ? -1 : 1);
  return list;
}

TEST(amg_solves_singular_systems_that_have_solutions) {
  enum { N = 1000 };
  const int64_t lengths[] = {N, 250, 10, 2};
  FOR_EACH_VARIANT (FLOATS)
    for (int k = 0; k < 4; k++)
      for (int coarsest = 1; coarsest <= 100; coarsest *= 10) {
        const entries list = free_paths(N, lengths[k]);
        spry_vec *b = vec(N, reference_product(list, random_values(N))), *x = constant(N, 0);
        const spry_report report =
            solve(solver_for(mat(list), "precond=amg coarsest=%d", coarsest), b, x);
        CHECK_THAT(report.converged && report.iterations <= 25,
                   "%s after %d with paths of %d and coarsest=%d", spry_reason_name(report.reason),
                   (int)report.iterations, (int)lengths[k], coarsest);
        CHECK(true_residual(list, b, x) < 2 * tolerance());
      }
}

TEST(amg_does_not_claim_a_singular_system_with_no_solution) {
  spry_solver *solver = solver_for(mat(free_paths(1000, 1000)), "method=cg precond=amg maxit=200");
  CHECK(!solve(solver, constant(1000, 1), constant(1000, 0)).converged);
}

TEST(a_negative_matrix_coarsens_as_the_positive_one) {
  spry_mat *A = mat(second_difference(1000)), *negative = mat(tridiagonal(1000, 1, -2, 1));
  for (int k = 0; k < 2; k++) {
    const char *options = k ? "smoother=l1-jacobi" : "";
    spry_solver *up = solver_for(A, "precond=amg rtol=1e-8 %s", options),
                *down = solver_for(negative, "precond=amg rtol=1e-8 %s", options);
    CHECK(strcmp(spry_precond_hierarchy(multigrid_of(up)),
                 spry_precond_hierarchy(multigrid_of(down))) == 0);
    CHECK(spry_precond_level_count(multigrid_of(down)) == 3);
    CHECK(iterations_of(down, negative) == iterations_of(up, A));
  }
}

TEST(amg_does_not_mind_the_scale_of_the_matrix) {
  spry_mat *A = read_mat("gen:poisson3d:14");
  const int64_t usual = AMG_ITERATIONS(A, "coarsest=5");
  for (int k = 0; k < 2; k++) {
    OK(spry_mat_scale(k ? 0x1p-800 : 0x1p400, A));
    CHECK(AMG_ITERATIONS(A, "coarsest=5") == usual);
  }
}

/* Smoothing would link every aggregate to every other through the hub. */
TEST(amg_keeps_an_spgemm_that_would_overflow_sparse) {
  enum { N = 200000 };
  entries list = no_entries(N, N, 5L * N);
  for (int64_t i = 1; i < N; i++) {
    add_entry(&list, i, i, 3);
    add_entry(&list, 0, i, -1), add_entry(&list, i, 0, -1);
    if (i > 1) add_entry(&list, i, i - 1, -1), add_entry(&list, i - 1, i, -1);
  }
  add_entry(&list, 0, 0, 2 * N);
  spry_mat *A = mat(list);
  spry_solver *solver = solver_for(A, "precond=amg block_size=2 rtol=1e-6");
  CHECK(strstr(spry_precond_hierarchy(multigrid_of(solver)), "plain transfers"));
  CHECK(complexity_of(multigrid_of(solver)) < 2 && iterations_of(solver, A) < 30);
}

TEST(amg_keeps_a_random_graph_sparse) {
  enum { N = 20000, LINKS = 4 * N };
  entries list = no_entries(N, N, 4L * LINKS + N);
  for (int64_t i = 0; i < N; i++) add_entry(&list, i, i, 1e-3);
  for (int link = 0; link < LINKS; link++) {
    const int64_t ends[] = {random_below(N), random_below(N)};
    for (int k = 0; k < 4; k++) add_entry(&list, ends[k / 2], ends[k % 2], k % 3 ? -1 : 1);
  }
  spry_mat *A = mat(list);
  spry_solver *solver = solver_for(A, "precond=amg rtol=1e-8");
  CHECK(complexity_of(multigrid_of(solver)) < 2 && iterations_of(solver, A) < 20);
}

/* Fixed values as rows of the identity, whose columns stay, and as penalties. */
TEST(amg_takes_boundary_conditions_as_codes_impose_them) {
  for (int is_penalty = 0; is_penalty < 2; is_penalty++) {
    entries list = plane(40, 1, 1);
    for (int64_t k = 0; k < list.count; k++) {
      const bool is_diagonal = list.row[k] == list.col[k];
      if (list.row[k] < 40 && (is_diagonal || !is_penalty))
        list.value[k] = is_penalty ? 1e30 : is_diagonal;
    }
    spry_vec *b =
        product(mat(list), vec(1600, memset(random_values(1600), 0, 40 * sizeof(number))));
    const spry_report report =
        solve(solver_for(mat(list), "method=cg precond=amg rtol=1e-8"), b, constant(1600, 0));
    CHECK(report.converged && report.iterations <= 14);
  }
}

TEST(amg_names_the_row_that_it_cannot_smooth) {
  const number faults[] = {0, NAN, INFINITY};
  for (int k = 0; k < 3; k++) {
    entries list = second_difference(300);
    for (int64_t l = 0; l < list.count; l++)
      if (list.row[l] == 41 && list.col[l] == 41) list.value[l] = faults[k];
    spry_mat *M;
    FAILS(SPRY_ERR_ZERO_PIVOT,
          k ? "not finite, or beside such an entry, in row 42" : "zero or missing in row 42",
          spry_precond_create(mat(list), "precond=amg", &M));
  }
}

static spry_status halve(void *data, spry_op op, spry_vec *x, spry_vec *y) {
  (void)data, (void)op;
  return spry_vec_axpby(0.5, x, 0, y);
}

TEST(amg_needs_the_entries_of_a_square_matrix_and_keeps_needing_them) {
  spry_mat *A, *M;
  OK(spry_mat_from_callback(ctx, SPRY_F64, 5, 5, halve, NULL, &A));
  FAILS(SPRY_ERR_ARGUMENT, "precond=amg needs entries",
        spry_precond_create(own_mat(A), "precond=amg", &M));
  FAILS(SPRY_ERR_ARGUMENT, "must be square", spry_precond_create(MAT(1, 1, 2), "precond=amg", &M));
  A = mat(second_difference(300));
  M = precond_for(A, "precond=amg");
  FAILS(SPRY_ERR_ARGUMENT, "precond=amg needs its matrix", spry_precond_freeze(M));
  spry_vec *r = constant(300, 1), *z = constant(300, 0);
  const number *before = contents(product(M, r));
  OK(spry_mat_reformat(A, SPRY_ELL));
  FAILS(SPRY_ERR_ARGUMENT, "call spry_precond_update", spry_spmv(SPRY_OP_N, 1, M, r, 0, z));
  OK(spry_precond_update(M));
  EXPECT_NEAR(product(M, r), 1e-6, 300, before);
}

TEST(a_hierarchy_of_one_level_grows_when_the_values_let_it) {
  spry_mat *A = mat(tridiagonal(500, 0, 2, 0)), *M = precond_for(A, "precond=amg");
  CHECK(spry_precond_level_count(M) == 1);
  const entries stiff = entries_of(mat(second_difference(500)));
  OK(update_with(A, M, stiff.count, stiff.value));
  CHECK(spry_precond_level_count(M) == 3);
}

TEST(repeated_set_ups_keep_memory_flat) {
  const entries lists[] = {plane(8, 30, 30), tridiagonal(30, 0, 1, 0), second_difference(5)};
  for (int k = 0; k < 3; k++) {
    spry_mat *A = mat(lists[k]);
    spry_vec *b = constant(lists[k].rows, 1), *x = constant(lists[k].rows, 0);
    spry_solver *solver = solver_for(A, "precond=amg coarsest=10 maxit=1");
    spry_counters settled = {0};
    for (int round = 0; round < 1000; round++) {
      OK(spry_mat_scale(-1, A));
      if (round % 100 == 50) OK(spry_mat_reformat(A, SPRY_ELL));
      if (round % 100 == 60) OK(spry_mat_reformat(A, SPRY_CSR));
      OK(spry_solve(solver, b, x, &(spry_report){0}));
      if (round == 99) settled = counters();
    }
    CHECK(counters().host.bytes == settled.host.bytes);
    CHECK(counters().device.bytes == settled.device.bytes);
  }
}
