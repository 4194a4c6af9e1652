/* What multigrid finds out from the matrix, with no hints or with wrong ones. */
#include "faults/survival.h"
#include "support/amg_fixture.h"

static bool says(spry_solver *solver, const char *words) {
  return strstr(spry_precond_summary(spry_solver_precond(solver)), words);
}

/* For a random solution, which single precision can reach on a slender body too. */
static int steps_for(spry_solver *solver, entries list) {
  spry_vec *b = vec(list.rows, reference_product(list, random_values(list.rows)));
  spry_vec *x = constant(list.rows, 0);
  const spry_report report = solve(solver, b, x);
  CHECK(report.converged && true_residual(list, b, x) < 2 * tolerance());
  return (int)report.iterations;
}

/* Linear elements with Lame's constants 2 and 1, on right triangles. The nodes go column by column,
 * and those before the first are fixed. Entries that cancel are left out. */
static entries beam(int64_t length, int64_t height) {
  const double gradients[3][2] = {{-1, -1}, {1, 0}, {0, 1}};
  const int64_t n = 2 * length * height;
  entries list = no_entries(n, n, 36 * n);
  for (int64_t cell = 0; cell < length * (height - 1); cell++)
    for (int64_t up = 0; up < 2; up++) {
      const int64_t corner = (cell / (height - 1) - 1 + up) * height + cell % (height - 1) + up;
      const int64_t nodes[] = {corner, corner + (up ? -height : height), corner + (up ? -1 : 1)};
      for (int k = 0; k < 36; k++) {
        const int i = k / 12, j = k / 4 % 3, a = k / 2 % 2, b = k % 2;
        const double *g = gradients[i], *h = gradients[j];
        const double value = 2 * g[a] * h[b] + g[b] * h[a] + (a == b) * (g[0] * h[0] + g[1] * h[1]);
        if (nodes[i] >= 0 && nodes[j] >= 0 && value != 0)
          add_entry(&list, 2 * nodes[i] + a, 2 * nodes[j] + b, value);
      }
    }
  return list;
}

static spry_mat *with_coordinates(entries list, int64_t height, const int64_t *order) {
  spry_mat *A = mat(list);
  double *coordinates = scratch(list.rows, sizeof *coordinates);
  for (int64_t k = 0; k < list.rows / 2; k++) {
    const int64_t node = order ? order[k] : k, column = node / height;
    coordinates[2 * k] = (double)column, coordinates[2 * k + 1] = (double)(node % height);
  }
  OK(spry_mat_set_coordinates(A, list.rows / 2, 2, coordinates));
  return A;
}

TEST(amg_iterations_hardly_grow_on_stretched_elements) {
  for (int k = 0; k < 4; k++) {
    spry_mat *A = mat(stretched_grid(k < 2 ? 48 : 144, k % 2 ? 100 : 0.01));
    if (k % 3) OK(spry_mat_scale(-1, A));
    spry_solver *solver = solver_for(A, "precond=amg rtol=1e-8");
    const int64_t iterations = iterations_of(solver, A);
    CHECK_THAT(iterations <= (k < 2 ? 21 : 24), "%d in case %d", (int)iterations, k);
    CHECK(complexity_of(spry_solver_precond(solver)) < 1.5);
    CHECK(says(solver, "stretched elements") && !says(solver, "a node"));
  }
  FOR_EACH_VARIANT (FLOATS) {
    const entries list = stretched_grid(30, 100);
    CHECK(steps_for(solver_for(mat(list), "precond=amg"), list) <= 20);
  }
}

TEST(amg_sees_nothing_special_in_plain_diffusion) {
  const entries single = plane(18, 1, 1);
  entries three = no_entries(3 * single.rows, 3 * single.rows, 3 * single.count);
  for (int64_t k = 0; k < 3 * single.count; k++)
    add_entry(&three, 3 * single.row[k / 3] + k % 3, 3 * single.col[k / 3] + k % 3,
              single.value[k / 3]);
  spry_mat *const matrices[] = {mat(three), read_mat("gen:aniso3d:12"), mat(mesh_laplacian(60)),
                                mat(stretched_grid(60, 1))};
  for (int k = 0; k < 4; k++) {
    spry_solver *solver = solver_for(matrices[k], "precond=amg rtol=1e-8");
    CHECK(!says(solver, "a node") && !says(solver, "stretched"));
    CHECK(iterations_of(solver, matrices[k]) <= 18);
  }
}

TEST(amg_finds_nodes_and_rotations_in_either_numbering) {
  const entries lists[] = {beam(60, 12), entries_of(read_mat("gen:elasticity3d:9"))};
  for (int k = 0; k < 4; k++) {
    const int size = 2 + k / 2;
    spry_mat *A = mat(k % 2 ? by_component(lists[k / 2], size) : lists[k / 2]);
    spry_solver *solver = solver_for(A, "precond=amg rtol=1e-8");
    CHECK(says(solver, size == 2 ? "2 unknowns a node" : "3 unknowns a node"));
    CHECK(says(solver, "rotations found") && says(solver, "by component") == k % 2);
    const int64_t found = iterations_of(solver, A),
                  blocks = AMG_ITERATIONS(A, "rtol=1e-8 rotations=0"),
                  neither = AMG_ITERATIONS(A, "rtol=1e-8 block_size=1");
    CHECK_THAT(found <= 22 && 4 * found < 3 * blocks && blocks < neither, "%d, %d and %d",
               (int)found, (int)blocks, (int)neither);
    CHECK(AMG_ITERATIONS(A, "rtol=1e-8 block_size=%d", size) == found);
  }
}

TEST(amg_finds_nodes_in_every_type_and_format_and_keeps_them_for_new_values) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    const entries list = by_component(beam(16, 8), 2);
    spry_mat *A = mat(list);
    spry_solver *solver = solver_for(A, "precond=amg");
    CHECK(says(solver, "by component, rotations found") && steps_for(solver, list) <= 18);
    const int64_t plans = counters().plans_built;
    OK(spry_mat_scale(-4, A));
    for (int64_t k = 0; k < list.count; k++) list.value[k] *= -4;
    CHECK(steps_for(solver, list) <= 18 && counters().plans_built == plans);
    CHECK(says(solver_for(A, "precond=amg"), "rotations found"));
  }
}

TEST(amg_by_component_is_amg_by_node_in_every_op) {
  use_options("verify=1");
  variant.type = SPRY_C64;
  const entries list = beam(12, 6);
  const int64_t n = list.rows;
  for (int64_t k = 0; k < list.count; k++) list.value[k] *= 1 + I * (list.row[k] % 5) / 50;
  for (int is_single = 0; is_single < 2; is_single++) {
    const char *options = is_single ? "precond=amg single=1 method=cg" : "precond=amg";
    spry_mat *M = precond_for(mat(list), "%s", options),
             *moved = precond_for(mat(by_component(list, 2)), "%s", options);
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
      number *r = random_values(n), *other = scratch(n, sizeof *other);
      spry_vec *z = constant(n, junk()), *moved_z = constant(n, junk());
      for (int64_t i = 0; i < n; i++) other[i % 2 * n / 2 + i / 2] = r[i];
      OK(spry_spmv(op, 1, M, vec(n, r), 0, z));
      OK(spry_spmv(op, 1, moved, vec(n, other), 0, moved_z));
      const number *wanted = contents(z);
      for (int64_t i = 0; i < n; i++) other[i % 2 * n / 2 + i / 2] = wanted[i];
      EXPECT_NEAR(moved_z, 1e-4 * (double)reference_norm(n, wanted), n, other);
    }
  }
}

TEST(amg_finds_rotations_however_the_nodes_are_fixed) {
  for (int is_penalty = 0; is_penalty < 2; is_penalty++) {
    const entries list = entries_of(mat(beam(60, 12)));
    for (int64_t k = 0; k < list.count; k++) {
      const bool is_diagonal = list.row[k] == list.col[k];
      if ((list.row[k] < 24 || list.col[k] < 24) && (is_diagonal || !is_penalty))
        list.value[k] = is_penalty ? 1e30 : is_diagonal;
    }
    spry_mat *A = mat(list);
    spry_solver *solver = solver_for(A, "precond=amg rtol=1e-8");
    CHECK(says(solver, "rotations found") && iterations_of(solver, A) <= 22);
  }
}

TEST(amg_takes_coordinates_only_as_they_fit) {
  const entries list = beam(60, 12);
  spry_mat *const matrices[] = {with_coordinates(list, 12, NULL),
                                with_coordinates(by_component(list, 2), 12, NULL),
                                with_coordinates(list, 12, shuffled(720)),
                                with_coordinates(by_component(list, 2), 12, shuffled(720))};
  for (int k = 0; k < 4; k++) {
    spry_solver *solver = solver_for(matrices[k], "precond=amg rtol=1e-8");
    CHECK(iterations_of(solver, matrices[k]) <= 22);
    CHECK(says(solver, "by component") == k % 2 && says(solver, "rotations found") == k / 2);
    CHECK(says(solver, "without the coordinates") == k / 2);
  }
}

TEST(amg_names_a_bad_row_in_the_numbering_of_the_user) {
  for (int is_nan = 0; is_nan < 2; is_nan++) {
    const entries list = by_component(beam(16, 8), 2);
    for (int64_t k = 0; k < list.count; k++)
      if (list.row[k] == 200 && list.col[k] == 200) list.value[k] = is_nan ? NAN : 0;
    FAILS(SPRY_ERR_ZERO_PIVOT, "in row 201 ",
          spry_precond_create(mat(list), "precond=amg method=cg", &(spry_mat *){NULL}));
  }
}

/* Diffusion with a fixed border. Squares that begin at this offset conduct so much better, and a
 * smooth factor rises to `slope` across the grid. */
static entries patches(int64_t offset, double contrast, double slope) {
  enum { SIDE = 96, N = SIDE * SIDE };
  entries list = no_entries(N, N, INT64_C(9) * N);
  for (int64_t i = 0; i < N; i++) {
    const int64_t x = i % SIDE, y = i / SIDE;
    const bool is_inside = (x + offset) / 12 % 2 && (y + offset) / 12 % 2;
    const double k = (is_inside ? contrast : 1) * pow(slope, (double)x / SIDE);
    if (x == 0 || y == 0) add_entry(&list, i, i, 1);
    for (int c = 0; c < 8; c++) {
      const int64_t ends[] = {i, i + (c < 4 ? 1 : SIDE)};
      if ((c < 4 ? x : y) + 1 < SIDE)
        add_entry(&list, ends[c / 2 % 2], ends[c % 2], c % 4 % 3 ? -k : k);
    }
  }
  return entries_of(mat(list));
}

TEST(amg_rebuilds_aggregates_only_once_they_are_stale) {
  spry_mat *A = mat(patches(0, 1000, 1));
  spry_solver *solver = solver_for(A, "precond=amg rtol=1e-8");
  spry_mat *M = spry_solver_precond(solver);
  const int64_t at_first = iterations_of(solver, A), plans = counters().plans_built,
                coarse_entries = level_of(M, 1).entries;
  const entries smooth = patches(0, 400, 30), moved = patches(2, 1000, 1);
  OK(update_with(A, M, smooth.count, smooth.value));
  CHECK(iterations_of(solver, A) <= at_first + 3);
  CHECK(counters().plans_built == plans && level_of(M, 1).entries == coarse_entries);
  OK(update_with(A, M, moved.count, moved.value));
  CHECK(iterations_of(solver, A) == AMG_ITERATIONS(A, "rtol=1e-8"));
  CHECK(level_of(M, 1).entries != coarse_entries);
  CHECK(level_of(M, 1).entries == level_of(precond_for(A, "precond=amg"), 1).entries);
}

TEST(amg_solves_around_empty_rows) {
  FOR_EACH_VARIANT (FLOATS)
    for (int64_t side = 8; side <= 24; side += 16) {
      const entries full = plane(side, 1, 1);
      entries list = no_entries(full.rows, full.rows, full.count);
      for (int64_t k = 0; k < full.count; k++) {
        const bool is_stored_zero = full.row[k] == 9 || full.col[k] == 9;
        if (full.row[k] != 41 && full.col[k] != 41)
          add_entry(&list, full.row[k], full.col[k], is_stored_zero ? 0 : full.value[k]);
      }
      CHECK(steps_for(solver_for(mat(list), "precond=amg"), list) <= 12);
    }
}

TEST(large_faults_lose_nothing_while_amg_finds_nodes_and_rotations) {
  const entries list = by_component(beam(8, 4), 2);
  const char *options = "precond=amg coarsest=30 method=cg";
  CHECK(
      says(solver_for(with_coordinates(list, 4, shuffled(32)), "%s", options), "rotations found"));
  const int64_t *order = shuffled(32);
  SURVIVES(scene.A = with_coordinates(list, 4, order),
           spry_precond_create(scene.A, options, &scene.new_mat));
}
