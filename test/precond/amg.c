/* Multigrid on the problems that it is for. */
#include "support/amg_fixture.h"

static const spry_op ops[] = {SPRY_OP_N, SPRY_OP_T, SPRY_OP_H};

/* The twist makes it Hermitian with entries that are not real. */
static entries hermitian_plane(int64_t n) {
  const number twist = is_complex() ? cexpl(0.05L * I) : 1;
  return plane(n, twist, conjl(twist));
}

static number *applied(spry_op op, spry_mat *M, const number *r) {
  const int64_t n = spry_mat_rows(M);
  spry_vec *z = constant(n, junk());
  OK(spry_spmv(op, 1, M, vec(n, r), 0, z));
  return contents(z);
}

static void expect_alike(int64_t n, const number *got, const number *wanted, double roundings) {
  const long double slack = roundings * epsilon() * reference_norm(n, wanted);
  for (int64_t i = 0; i < n; i++)
    CHECK_THAT(cabsl(got[i] - wanted[i]) <= slack, "element %d is %.17Lg, not %.17Lg", (int)i,
               creall(got[i]), creall(wanted[i]));
}

static double vendor_roundings(void) { return uses_cusparse() ? 200 : 0; }

TEST(amg_solves_in_every_type_format_and_state) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    const entries list = hermitian_plane(16);
    spry_vec *b = vec(256, random_values(256)), *x = constant(256, 0);
    spry_solver *solver = solver_for(mat(list), "precond=amg coarsest=10");
    const spry_report report = solve(solver, b, x);
    CHECK(strcmp(spry_solver_method_name(solver), "cg") == 0);
    CHECK(spry_precond_level_count(spry_solver_precond(solver)) == 3);
    CHECK(report.converged && report.iterations <= 12);
    CHECK(true_residual(list, b, x) < 2 * tolerance());
  }
}

TEST(amg_serves_every_method) {
  spry_mat *A = read_mat("gen:poisson3d:10");
  FOR_EACH_METHOD(method)
  CHECK_THAT(AMG_ITERATIONS(A, "%s", *method) <= (names(*method, "lsqr") ? 30 : 12), "%s", *method);
}

TEST(amg_iterations_hardly_grow_with_the_grid) {
  spry_mat *small = read_mat("gen:poisson3d:20"), *larger = read_mat("gen:poisson3d:40");
  spry_solver *solver = solver_for(larger, "precond=amg rtol=1e-8");
  const int64_t few = AMG_ITERATIONS(small, "rtol=1e-8"), more = iterations_of(solver, larger);
  CHECK(few <= 10 && more <= few + 2);
  CHECK(complexity_of(spry_solver_precond(solver)) < 1.5);
}

TEST(amg_copes_with_anisotropy_jumps_and_unstructured_meshes) {
  spry_mat *const matrices[] = {read_mat("gen:aniso3d:24"), read_mat("gen:jump3d:24"),
                                mat(mesh_laplacian(100))};
  for (int k = 0; k < 3; k++) {
    spry_solver *solver = solver_for(matrices[k], "precond=amg rtol=1e-8");
    CHECK(iterations_of(solver, matrices[k]) <= 18);
    CHECK(complexity_of(spry_solver_precond(solver)) < 1.8);
  }
  CHECK(AMG_ITERATIONS(matrices[0], "rtol=1e-8 strength=0") > 25);
}

TEST(amg_on_elasticity_gains_from_nodes_and_more_from_modes) {
  spry_mat *A = read_mat("gen:elasticity3d:10");
  spry_solver *solver = solver_for(A, "precond=amg rtol=1e-8");
  const int64_t with_modes = iterations_of(solver, A);
  CHECK(level_of(spry_solver_precond(solver), 1).rows % 6 == 0);
  OK(spry_mat_set_modes(A, 3, NULL));
  const int64_t with_neither = AMG_ITERATIONS(A, "rtol=1e-8 block_size=1"),
                with_nodes = AMG_ITERATIONS(A, "rtol=1e-8 block_size=3 rotations=0");
  CHECK_THAT(with_modes <= 15 && with_modes < with_nodes && with_nodes < with_neither,
             "%d, %d and %d", (int)with_modes, (int)with_nodes, (int)with_neither);
  FAILS(SPRY_ERR_ARGUMENT, "block_size=7 does not divide the matrix's 3000 rows",
        spry_solver_create(A, "precond=amg block_size=7", &solver));
}

/* With signs or phases turned at random, the constant is far from the null space. */
TEST(amg_follows_a_mode_that_is_not_constant) {
  enum { SIDE = 40, N = SIDE * SIDE };
  FOR_EACH_VARIANT (FLOATS) {
    number *mode = scratch(N, sizeof *mode);
    for (int64_t i = 0; i < N; i++)
      mode[i] = (random_below(2) ? 1 : -2) * (is_complex() && random_below(2) ? I : 1);
    entries list = plane(SIDE, 100, 100);
    for (int64_t k = 0; k < list.count; k++)
      list.value[k] /= conjl(mode[list.row[k]]) * mode[list.col[k]];
    spry_mat *A = mat(list);
    const int64_t without = AMG_ITERATIONS(A, "");
    OK(spry_mat_set_modes(A, 1, &(spry_block){.vector = vec(N, mode), .rows = N, .cols = 1}));
    const int64_t with = AMG_ITERATIONS(A, "");
    CHECK_THAT(with <= 15 && 3 * with < without, "%d against %d", (int)with, (int)without);
  }
}

TEST(amg_takes_modes_that_depend_on_each_other) {
  spry_mat *A = read_mat("gen:poisson2d:30");
  const int64_t plain = AMG_ITERATIONS(A, "");
  number *modes = scratch(2700, sizeof *modes);
  for (int i = 0; i < 900; i++) modes[900 + i] = 1, modes[1800 + i] = -3;
  OK(spry_mat_set_modes(A, 1, &(spry_block){.vector = vec(2700, modes), .rows = 900, .cols = 3}));
  CHECK(AMG_ITERATIONS(A, "") <= plain + 3);
}

TEST(amg_solves_convection_under_gmres_and_bicgstab) {
  spry_mat *A = read_mat("gen:convdiff3d:20");
  CHECK(AMG_ITERATIONS(A, "method=gmres rtol=1e-8") <= 18);
  CHECK(AMG_ITERATIONS(A, "method=bicgstab rtol=1e-8") <= 12);
  spry_mat *upwind = mat(plane(50, 0, 1000));
  CHECK(AMG_ITERATIONS(upwind, "method=gmres") <= 25);
}

TEST(amg_options_trade_iterations_as_they_should) {
  spry_mat *A = read_mat("gen:poisson2d:100");
  const int64_t usual = AMG_ITERATIONS(A, "");
  spry_mat *deep = read_mat("gen:poisson2d:300"); /* a W cycle gains only with many levels */
  CHECK(AMG_ITERATIONS(deep, "cycle=w") < AMG_ITERATIONS(deep, ""));
  CHECK(AMG_ITERATIONS(A, "degree=5") < usual && AMG_ITERATIONS(A, "degree=2") > usual);
  CHECK(AMG_ITERATIONS(A, "degree=1") < 4 * usual);
  CHECK(AMG_ITERATIONS(A, "degree=100") < usual && AMG_ITERATIONS(A, "degree=63 single=1") < usual);
  CHECK(AMG_ITERATIONS(A, "smoother=l1-jacobi") > usual);
  CHECK(AMG_ITERATIONS(A, "smoother=l1-jacobi") < 2 * usual);
  spry_mat *small = read_mat("gen:poisson2d:12");
  CHECK(AMG_ITERATIONS(small, "coarsest=144") == 1 && AMG_ITERATIONS(small, "coarsest=143") > 1);
}

TEST(amg_in_single_precision_serves_a_solver_in_double) {
  for (int k = 0; k < 2; k++) {
    variant.type = k ? SPRY_C64 : SPRY_F64;
    const entries list = hermitian_plane(60);
    spry_mat *A = mat(list);
    spry_vec *b = constant(3600, 1), *x = constant(3600, 0);
    spry_solver *solver = solver_for(A, "precond=amg single=1 rtol=1e-11");
    const spry_report report = solve(solver, b, x);
    CHECK(report.converged && true_residual(list, b, x) < 2e-11);
    CHECK(report.iterations <= AMG_ITERATIONS(A, "rtol=1e-11") + 2);
    CHECK(level_of(spry_solver_precond(solver), 1).bytes <
          0.8 * (double)level_of(precond_for(A, "precond=amg"), 1).bytes);
    OK(spry_mat_scale(1e40, A));
    FAILS(SPRY_ERR_ZERO_PIVOT, "in row 1 (counting from 1); try single=0",
          spry_solve(solver, b, x, &(spry_report){0}));
  }
}

TEST(amg_is_hermitian_and_definite_if_its_matrix_is) {
  const char *const choices[] = {"", "cycle=w", "smoother=l1-jacobi", "degree=1", "degree=2"};
  FOR_EACH_VARIANT (FLOATS)
    for (int k = 0; k < 5; k++) {
      spry_mat *M = precond_for(mat(hermitian_plane(20)), "precond=amg coarsest=5 %s", choices[k]);
      const number *u = random_values(400), *v = random_values(400);
      const number *Mu = applied(SPRY_OP_N, M, u), *Mv = applied(SPRY_OP_N, M, v);
      number uMv = 0, vMu = 0, uMu = 0;
      for (int i = 0; i < 400; i++)
        uMv += conjl(u[i]) * Mv[i], vMu += conjl(v[i]) * Mu[i], uMu += conjl(u[i]) * Mu[i];
      CHECK(cabsl(uMv - conjl(vMu)) < 300 * epsilon() * creall(uMu));
    }
}

/* Weak smoothing lets these levels' corrections overshoot more than twice. */
TEST(a_w_cycle_stays_definite) {
  const char *const sources[] = {"gen:jump3d:16", "gen:aniso3d:16", "gen:elasticity3d:8"};
  for (int k = 0; k < 3; k++) {
    spry_mat *A = read_mat(sources[k]);
    const int64_t by_v_cycles = AMG_ITERATIONS(A, "method=cg coarsest=8 degree=1");
    CHECK(AMG_ITERATIONS(A, "method=cg coarsest=8 degree=1 cycle=w") < by_v_cycles);
    CHECK(AMG_ITERATIONS(A, "method=cg coarsest=8 degree=1 cycle=w single=1") < by_v_cycles);
  }
}

TEST(amg_has_true_transposes) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *A = mat(plane(14, is_complex() ? 0.9 + 0.2 * I : 1, 2));
    number *mode = random_values(196);
    for (int i = 0; i < 196; i++) mode[i] = 20 + mode[i];
    OK(spry_mat_set_modes(A, 1, &(spry_block){.vector = vec(196, mode), .rows = 196, .cols = 1}));
    spry_mat *M = precond_for(A, "precond=amg coarsest=12 cycle=w");
    square columns = zero_square(196);
    for (int j = 0; j < 196; j++) {
      number *unit = scratch(196, sizeof *unit);
      unit[j] = 1;
      const number *column = applied(SPRY_OP_N, M, unit);
      for (int i = 0; i < 196; i++) *cell(columns, i, j) = column[i];
    }
    expect_action(M, columns);
  }
}

TEST(amg_repeats_bit_for_bit) {
  const char *const sources[] = {"gen:jump3d:20", "gen:elasticity3d:7", "gen:convdiff3d:16"};
  for (int k = 0; k < 3; k++) {
    number *r = NULL, *first = NULL;
    for (int threads = 1; threads <= 3; threads++) {
      static number kept[2][8000];
      char options[32];
      snprintf(options, sizeof options, "threads=%d", threads);
      use_options(options);
      spry_mat *M = precond_for(read_mat(sources[k]), "precond=amg");
      const int64_t n = spry_mat_rows(M);
      if (!r) r = memcpy(kept[0], random_values(n), (size_t)n * sizeof *r);
      const number *z = applied(SPRY_OP_N, M, r);
      if (!first) first = memcpy(kept[1], z, (size_t)n * sizeof *z);
      expect_alike(n, z, first, vendor_roundings());
    }
  }
}

TEST(amg_builds_the_same_levels_on_the_host) {
  spry_mat *A = read_mat("gen:jump3d:20"), *at_home = read_mat("gen:jump3d:20");
  OK(spry_mat_place(at_home, SPRY_HOST_ONLY));
  const spry_counters before = counters();
  spry_mat *on_host = precond_for(at_home, "precond=amg");
  CHECK(counters().device.allocations == before.device.allocations);
  spry_mat *M = precond_for(A, "precond=amg");
  CHECK(spry_precond_level_count(M) == spry_precond_level_count(on_host));
  CHECK(level_of(M, 1).entries == level_of(on_host, 1).entries);
  CHECK(llabs(AMG_ITERATIONS(A, "") - AMG_ITERATIONS(at_home, "")) <= 1);
}

TEST(amg_sets_up_on_the_device_and_replays_its_cycles) {
  if (backend_is("host")) skip("there is no device");
  spry_mat *A = read_mat("gen:poisson3d:24");
  OK(spry_mat_to_gpu(A));
  for (int k = 0; k < 2; k++) {
    const spry_counters before = counters();
    spry_solver *solver = solver_for(A, "precond=amg cycle=%c", "vw"[k]);
    const int64_t last = level_of(spry_solver_precond(solver), 2).rows;
    CHECK(counters().download_bytes - before.download_bytes < 1024 + 13 * last * last);
    iterations_of(solver, A);
    CHECK(!replays_graphs() || counters().replays > before.replays);
  }
}

TEST(amg_with_new_values_keeps_its_patterns) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    spry_mat *A = mat(plane(18, 30, 30)), *M = precond_for(A, "precond=amg coarsest=10");
    const number *r = random_values(324);
    const number *before[3];
    for (int k = 0; k < 3; k++) before[k] = applied(ops[k], M, r);
    const int64_t plans = counters().plans_built;
    OK(spry_mat_scale(-4, A));
    OK(spry_precond_update(M));
    for (int k = 0; k < 3; k++) {
      number *after = applied(ops[k], M, r);
      for (int i = 0; i < 324; i++) after[i] *= -4;
      expect_alike(324, after, before[k], 100);
    }
    CHECK(counters().plans_built == plans);
  }
}

TEST(amg_follows_values_that_change_unevenly) {
  spry_mat *A = read_mat("gen:poisson3d:16"), *other = read_mat("gen:star7:16");
  spry_solver *solver = solver_for(A, "precond=amg");
  const int64_t at_first = iterations_of(solver, A);
  const entries original = entries_of(A);
  const int64_t entries_before = level_of(spry_solver_precond(solver), 1).entries;
  const double *values;
  double *target;
  OK(spry_mat_view_f64(other, SPRY_ON_HOST, &values));
  OK(spry_mat_overwrite_f64(A, SPRY_ON_HOST, &target));
  memcpy(target, values, (size_t)spry_mat_nnz(A) * sizeof *values);
  OK(spry_mat_release(A));
  OK(spry_mat_release(other));
  const int64_t reused = iterations_of(solver, A), fresh = AMG_ITERATIONS(other, "");
  CHECK_THAT(reused < 2 * fresh, "%d against %d", (int)reused, (int)fresh);
  CHECK(level_of(spry_solver_precond(solver), 1).entries == entries_before);
  OK(update_with(A, spry_solver_precond(solver), original.count, original.value));
  CHECK(iterations_of(solver, A) == at_first);
}

TEST(amg_tells_its_hierarchy) {
  spry_mat *A = read_mat("gen:poisson3d:16");
  OK(spry_mat_prepare(SPRY_OP_N, A));
  const spry_counters before = counters();
  spry_mat *M = precond_for(A, "precond=amg");
  const int64_t grown = backend_is("host") ? counters().host.bytes - before.host.bytes
                                           : counters().device.bytes - before.device.bytes;
  const int64_t levels = spry_precond_level_count(M);
  int64_t bytes = 0;
  for (int64_t k = 0; k < levels; k++) {
    const spry_level level = level_of(M, k);
    char text[64];
    snprintf(text, sizeof text, "%5d %12d %14d", (int)k, (int)level.rows, (int)level.entries);
    CHECK(strstr(spry_precond_hierarchy(M), text) && level.ranks == 1 && level.bytes > 0);
    CHECK(k == 0 || level.rows < level_of(M, k - 1).rows / 5);
    bytes += level.bytes;
  }
  CHECK(bytes == grown && levels == 3);
  CHECK(level_of(M, 0).rows == 4096 && level_of(M, 0).entries == spry_mat_nnz(A));
  CHECK(strstr(spry_precond_hierarchy(M), "operator complexity 1.3"));
  CHECK(strstr(spry_precond_summary(M), "amg (3 levels, complexity 1.3"));
  FAILS(SPRY_ERR_ARGUMENT, "M has 3 levels, so none has the number 3",
        spry_precond_level_describe(M, 3, &(spry_level){0}));
  spry_mat *jacobi = precond_for(A, "precond=jacobi");
  CHECK(spry_precond_level_count(jacobi) == 0 && !*spry_precond_hierarchy(jacobi));
}

TEST(amg_passes_verification) {
  use_options("verify=1");
  const char *const sources[] = {"gen:jump3d:12", "gen:elasticity3d:5", "gen:convdiff3d:9"};
  FOR_EACH_VARIANT (FLOATS) {
    for (int k = 0; k < 3; k++) {
      spry_mat *A = read_mat(sources[k]);
      CHECK(AMG_ITERATIONS(A, "coarsest=20 rtol=0.01") <= 12);
    }
    spry_mat *A = mat(hermitian_plane(12));
    CHECK(AMG_ITERATIONS(A, "coarsest=20 single=1") <= 12);
  }
}

/* At this size the first SpGEMM comes in row blocks. */
TEST(large_matrices_that_suit_amg_get_it_unasked) {
  spry_mat *A = read_mat("gen:poisson2d:720");
  spry_solver *solver = solver_for(A, "rtol=1e-8");
  CHECK(strcmp(spry_solver_precond_name(solver), "amg") == 0 && iterations_of(solver, A) <= 20);
  OK(spry_mat_scale(3, A));
  CHECK(iterations_of(solver, A) <= 20);
  const int64_t peak =
      backend_is("host") ? counters().host.peak_bytes : counters().device.peak_bytes;
  CHECK_THAT(peak < 7 * (12 * spry_mat_nnz(A) + 4 * spry_mat_rows(A)), "%ld bytes", (long)peak);

  CHECK(strcmp(spry_solver_precond_name(solver_for(A, "method=minres")), "jacobi") == 0);
  CHECK(strcmp(spry_solver_precond_name(solver_for(read_mat("gen:poisson2d:100"), " ")),
               "jacobi") == 0);
  spry_mat *easy = mat(tridiagonal(600000, -1, 3, -1));
  CHECK(strcmp(spry_solver_precond_name(solver_for(easy, " ")), "jacobi") == 0);
}

TEST(large_matrices_get_jacobi_if_amg_does_not_fit) {
  if (backend_is("host")) skip("there is no device");
  use_options("memory_limit=100000000");
  spry_solver *solver = solver_for(read_mat("gen:poisson2d:720"), "method=cg");
  CHECK(strcmp(spry_solver_precond_name(solver), "jacobi") == 0);
  CHECK(strstr(spry_solver_notes(solver), "out of memory"));
}
