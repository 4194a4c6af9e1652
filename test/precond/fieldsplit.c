/* precond=fieldsplit against its definitions, and on flows. */
#include "precond/fieldsplit/fieldsplit.h"
#include "precond/fieldsplit/split.h"

#include "faults/survival.h"
#include "support/solver_fixture.h"
#include "support/split_fixture.h"

enum { N = 24 };

static const char *const flow_options = "method=gmres restart=100 precond=fieldsplit";

static spry_mat *with_fields(split_system s) {
  spry_mat *A = mat(s.list);
  OK(spry_mat_set_fields(A, s.list.rows, s.fields));
  return A;
}

static void expect_summary(const spry_mat *M, const char *text) {
  CHECK_THAT(strstr(spry_precond_summary(M), text), "no '%s' in '%s'", text,
             spry_precond_summary(M));
}

/* Multigrid inverts so small a block exactly. */
TEST(fieldsplit_is_block_jacobi_or_gauss_seidel) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP)
    for (const split_form *form = plain_forms; form->split; form++) {
      split_system s = coupled_system(N, 3);
      for (int64_t i = 0; i < N; i++) s.fields[i] *= 3; /* so that some have no rows */
      spry_mat *A = with_fields(s);
      spry_mat *M = precond_for(A, "precond=fieldsplit split=%s", form->split);
      expect_action(M, defined_split(s, *form, true, (square){0}));
      s.list = entries_in(change_values(A));
      OK(spry_precond_update(M));
      expect_action(M, defined_split(s, *form, true, (square){0}));
      M = precond_for(A,
                      "precond=fieldsplit split=%s field0.precond=jacobi field3.precond=jacobi "
                      "field6.precond=jacobi",
                      form->split);
      expect_action(M, defined_split(s, *form, false, (square){0}));
    }
}

TEST(fieldsplit_has_each_schur_complement_as_defined) {
  int turn = 0;
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    turn++;
    for (const split_form *form = schur_forms; form->split; form++) {
      note("%s, %s", form->split, form->schur);
      split_system s = random_saddle(N, turn % 3 == 0);
      const square S = dominant_square(N / 3, 30);
      spry_mat *A = turn % 5 < 3 ? mat(s.list) : with_fields(s);
      if (!strcmp(form->schur, "given")) OK(spry_mat_set_schur(A, mat(entries_in(S))));
      spry_mat *M = precond_for(A, "precond=fieldsplit split=%s schur=%s field1.precond=amg",
                                form->split, form->schur);
      expect_action(M, defined_split(s, *form, true, S));
      s.list = entries_in(change_values(A));
      OK(spry_precond_update(M));
      expect_action(M, defined_split(s, *form, true, S));
    }
  }
}

TEST(fieldsplit_takes_the_diagonal_of_the_schur_complement_unless_told) {
  const split_system s = random_saddle(N, true);
  expect_action(precond_for(mat(s.list), "precond=fieldsplit schur=diagonal field0.precond=jacobi"),
                defined_split(s, (split_form){"schur", "diagonal"}, false, (square){0}));
}

static int64_t iterations_of(spry_solver *solver, entries list) {
  spry_vec *b = vec(list.rows, consistent_rhs(list)), *x = constant(list.rows, 0);
  const spry_report report = solve(solver, b, x);
  CHECK_THAT(report.converged, "%s", spry_solver_notes(solver));
  CHECK(true_residual(list, b, x) < 2 * tolerance());
  return report.iterations;
}

static void expect_solved(spry_mat *A, entries list, const char *options, const char *summary,
                          int64_t most) {
  spry_solver *solver = solver_for(A, "%s %s", flow_options, options);
  expect_summary(spry_solver_precond(solver), summary);
  const int64_t iterations = iterations_of(solver, list);
  CHECK_THAT(iterations <= most, "%s takes %d iterations",
             spry_precond_summary(spry_solver_precond(solver)), (int)iterations);
}

static void expect_flow(flow f, const char *options, const char *summary, int64_t most) {
  const entries list = renumbered(staggered_flow(f)).list;
  expect_solved(mat(list), list, options, summary, most);
}

TEST(fieldsplit_finds_the_pressure_in_any_numbering_pinned_or_not) {
  for (int pressure = FLOATING; pressure <= REMOVED; pressure++) {
    const char *rows = pressure == REMOVED ? "480 rows by amg, 255" : "480 rows by amg, 256";
    expect_flow((flow){16, .pressure = pressure}, "", rows, 40);
    expect_flow((flow){16, .wind = 100, .pressure = pressure}, "", rows, 60);
  }
  expect_flow((flow){16, .stabilisation = 0.1}, "", "(schur, 480 rows by amg, 256", 30);
}

TEST(fieldsplit_solves_flows_in_every_type_and_format) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    expect_flow((flow){12, .pressure = FLOATING}, "", "jacobi, diagonal)", 30);
    expect_flow((flow){12, .wind = 50}, "", "convection", 45);
  }
}

TEST(large_fieldsplit_iterations_do_not_grow_with_the_grid) {
  for (int64_t n = 24; n <= 96; n *= 2) {
    expect_flow((flow){n, .pressure = FLOATING}, "", "jacobi, diagonal)", 35);
    expect_flow((flow){n, .wind = 50}, "", "diagonal with convection", 60);
  }
}

/* With one pressure for four cells, the complement reaches 4, and the diagonal is 2. */
TEST(fieldsplit_scales_the_diagonal_to_the_schur_complement) {
  enum { SIDE = 24, FIRST = 2 * SIDE * (SIDE - 1) };
  entries list = staggered_flow((flow){SIDE, .pressure = FLOATING}).list;
  list.rows = list.cols = FIRST + SIDE * SIDE / 4;
  for (int64_t k = 0; k < 2 * list.count; k++) {
    int64_t *index = (k % 2 ? list.row : list.col) + k / 2, place = *index - FIRST;
    if (place >= 0) *index = FIRST + place / SIDE / 2 * (SIDE / 2) + place % SIDE / 2;
  }
  for (int is_named = 0; is_named < 2; is_named++) {
    spry_mat *M = precond_for(mat(list), "precond=fieldsplit %s", is_named ? "schur=diagonal" : "");
    const number *z = contents(product(M, constant(list.rows, 1)));
    CHECK(cabsl(z[FIRST + 5 * SIDE / 2 + 5] - (is_named ? -0.5 : -0.25)) < 0.03);
  }
}

TEST(fieldsplit_leaves_multigrid_where_its_cycle_diverges) {
  expect_flow((flow){24, .wind = 20, .is_central = true}, "", "1104 rows by amg", 50);
  const entries list = staggered_flow((flow){24, .wind = 200, .is_central = true}).list;
  expect_solved(mat(list), list, "", "1104 rows by ilu", 150);
  expect_summary(precond_for(mat(list), "precond=fieldsplit field0.degree=2"), "1104 rows by amg");
}

TEST(fieldsplit_notices_the_mass_of_a_time_step) {
  for (int power = 3; power <= 7; power += 2)
    expect_flow((flow){32, .mass = pow(10, power)}, "", "amg, diagonal with mass)", 30);
  expect_flow((flow){32, .mass = 1e5, .wind = 100}, "", "with mass and convection", 30);
}

TEST(fieldsplit_is_definite_for_minres_whatever_the_signs) {
  for (int sign = -1; sign <= 1; sign += 2)
    for (int turn = 0; turn < 3; turn++) {
      const flow f = {6, .mass = turn == 2 ? 1e3 : 0, .pressure = PINNED_ROW_AND_COLUMN};
      const entries list = staggered_flow(f).list;
      const char *options = turn == 1 ? "method=minres schur=lsc" : "method=minres";
      for (int64_t k = 0; k < list.count; k++) list.value[k] *= sign;
      spry_mat *A = mat(list), *M = precond_for(A, "precond=fieldsplit %s", options);
      const square X = zero_square(list.rows);
      for (int64_t i = 0; i < X.n; i++) {
        *cell(X, i, i) = 1;
        memcpy(cell(X, i, 0), contents(product(M, vec(X.n, cell(X, i, 0)))),
               (size_t)X.n * sizeof(number));
      }
      for (int64_t k = 0; k < X.n; k++) { /* Cholesky's pivots */
        CHECK(creall(*cell(X, k, k)) > 0);
        for (int64_t i = k + 1; i < X.n; i++) {
          CHECK(cabsl(*cell(X, i, k) - *cell(X, k, i)) < 1e-9);
          for (int64_t j = k + 1; j < X.n; j++)
            *cell(X, i, j) -= *cell(X, i, k) * *cell(X, k, j) / *cell(X, k, k);
        }
      }
      expect_solved(A, list, options, "additive", 60);
    }
}

TEST(fieldsplit_takes_the_constraint_from_any_field_and_splits_the_rest) {
  const split_system s = staggered_flow((flow){12, .pressure = FLOATING});
  for (int64_t i = 0; i < s.list.rows; i++) s.fields[i] = s.fields[i] ? 0 : i < 132 ? 2 : 5;
  spry_mat *A = with_fields(s);
  expect_solved(A, s.list, "", "264 rows by fieldsplit, 144 rows by jacobi", 35);
  expect_solved(A, s.list, "method=minres", "additive", 70);
  expect_solved(A, s.list, "method=fgmres field0.method=cg field0.maxit=1 field5.precond=ilu",
                "144 rows by cg with jacobi", 70);
  spry_mat *M = precond_for(A, "precond=fieldsplit field5.precond=ilu");
  const spry_split *split = spry_precond_of(M)->state;
  expect_summary(split->parts[0].solver.precond, "132 rows by amg, 132 rows by ilu");
}

TEST(fieldsplit_of_a_block_diagonal_matrix_preconditions_a_saddle_point) {
  const split_system s = staggered_flow((flow){12, .pressure = FLOATING});
  split_system P = {no_entries(s.list.rows, s.list.rows, s.list.count), s.fields};
  for (int64_t k = 0; k < s.list.count; k++)
    if (!s.fields[s.list.row[k]] && !s.fields[s.list.col[k]])
      add_entry(&P.list, s.list.row[k], s.list.col[k], s.list.value[k]);
  for (int64_t i = 0; i < s.list.rows; i++)
    if (s.fields[i]) add_entry(&P.list, i, i, 1);
  spry_mat *M = precond_for(with_fields(P), "precond=fieldsplit");
  CHECK(iterations_of(solver_with(mat(s.list), M, "method=minres"), s.list) <= 60);
}

TEST(fieldsplit_follows_new_values_that_change_its_choices) {
  const entries stokes = staggered_flow((flow){12, .stabilisation = 1}).list;
  const flow later[] = {{12, .wind = 50, .stabilisation = 1e-3}, {12, .stabilisation = -100}};
  const char *const summaries[] = {"convection", "only one field"};
  spry_mat *A = mat(stokes);
  spry_solver *solver = solver_for(A, "%s", flow_options);
  iterations_of(solver, stokes);
  for (int j = 0; j < 2; j++) {
    const entries list = staggered_flow(later[j]).list;
    OK(spry_mat_update(A, list.count, SPRY_I64, 0, list.row, list.col,
                       typed_array(list.count, list.value), SPRY_REPEATS_OVERWRITE, NULL));
    CHECK(iterations_of(solver, list) <= 50);
    expect_summary(spry_solver_precond(solver), summaries[j]);
  }
}

TEST(fieldsplit_builds_no_plan_for_new_values_and_applies_without_memory_or_transfers) {
  spry_mat *A = mat(staggered_flow((flow){12, .wind = 50}).list);
  spry_mat *M = precond_for(A, "precond=fieldsplit");
  spry_vec *r = constant(spry_mat_rows(A), 1), *z = constant(spry_mat_rows(A), 0);
  OK(spry_vec_to_gpu(r));
  OK(spry_vec_to_gpu(z));
  CHECK(!M->needs_host);
  for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
    OK(spry_prepare(op, M));
    const spry_counters first = counters();
    OK(spry_mat_scale(2, A));
    OK(spry_precond_update(M));
    OK(spry_prepare(op, M));
    const spry_counters before = counters();
    OK(spry_spmv(op, 1, M, r, 0, z));
    const spry_counters after = counters();
    CHECK(after.plans_built == first.plans_built);
    CHECK(after.device.allocations == before.device.allocations || uses_cusparse());
    CHECK(after.host.allocations == before.host.allocations);
    CHECK(after.uploads == before.uploads && after.downloads == before.downloads);
  }
}

TEST(fields_and_the_schur_matrix_go_with_copies_and_serve_mixed_precision) {
  const split_system s = staggered_flow((flow){12, .pressure = PINNED_ROW_AND_COLUMN});
  int32_t pressures[144];
  for (int32_t k = 0; k < 144; k++) pressures[k] = 408 - k;
  spry_mat *A = mat(s.list), *S = mat(tridiagonal(144, 0, 1, 0)), *B;
  OK(spry_mat_set_field(A, 3, 144, SPRY_I32, 1, pressures));
  OK(spry_mat_set_field(A, 1, 132, SPRY_I64, 0, shuffled(132)));
  OK(spry_mat_set_schur(A, S));
  OK(spry_mat_scale(0, S)); /* A has a copy */
  const char *summary = "264 rows by fieldsplit, 144 rows by amg, given";
  expect_solved(A, s.list, "", summary, 35);
  spry_solver *solver = solver_for(A, "%s precision=mixed", flow_options);
  CHECK(iterations_of(solver, s.list) <= 60);
  CHECK(spry_mat_type(spry_solver_precond(solver)) == SPRY_F32);
  expect_summary(spry_solver_precond(solver), summary);

  OK(spry_mat_reformat(A, SPRY_CSC));
  OK(spry_mat_place(A, SPRY_HOST_ONLY));
  OK(spry_mat_clone(A, &B));
  OK(spry_mat_cast(own_mat(B), SPRY_C32, &B));
  expect_summary(precond_for(own_mat(B), "precond=fieldsplit"), summary);
  OK(spry_mat_set_schur(A, NULL));
  OK(spry_mat_set_fields(A, 0, NULL));
  iterations_of(solver, s.list);
  expect_summary(spry_solver_precond(solver), "264 rows by amg, 144 rows by jacobi");
  OK(spry_mat_resize(B, 5, 5));
  CHECK(!B->fields.labels && !B->fields.schur);
}

/* Each node has two unknowns of field 0 and one of field 1. */
TEST(fieldsplit_gives_each_field_its_part_of_the_modes) {
  const split_system s = coupled_system(6, 1);
  s.fields[2] = s.fields[5] = 1;
  spry_mat *A = with_fields(s);
  spry_vec *modes = VEC(1, 2, 0, 3, 4, 0, 0, 0, 5, 0, 0, 6, 7, 0, 0, 8, 0, 0);
  OK(spry_mat_set_modes(A, 3, &(spry_block){modes, .rows = 6, .cols = 3}));
  const spry_split *split = spry_precond_of(precond_for(A, "precond=fieldsplit"))->state;
  const spry_modes *first = &split->blocks[0][0].matrix->modes,
                   *second = &split->blocks[1][1].matrix->modes;
  CHECK(first->count == 2 && first->block_size == 2);
  CHECK(second->count == 1 && second->block_size == 1);
  EXPECT(first->vectors, 1, 7, 2, 0, 3, 8, 4, 0);
  EXPECT(second->vectors, 5, 6);
}

static bool suits(spry_mat *A) {
  bool answer;
  OK(spry_suits_fieldsplit(A, &answer));
  return answer;
}

TEST(fieldsplit_suits_only_fields_and_saddle_points) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    CHECK(
        suits(mat(renumbered(staggered_flow((flow){8, .wind = 50, .pressure = PINNED_ROW})).list)));
    CHECK(suits(with_fields(coupled_system(N, 2))));
    CHECK(!suits(with_fields(coupled_system(N, 1))));
    CHECK(!suits(mat(second_difference(N))));
    CHECK(!suits(mat(tridiagonal(N, 1, 0, 1))));
  }
  entries one_way = no_entries(900, 900, 1500), bordered = no_entries(201, 201, 600);
  for (int64_t i = 0; i < 900; i++) {
    if (i % 3) add_entry(&one_way, i, i, 1);
    add_entry(&one_way, i, (i + 2) % 900, 1);
  }
  for (int64_t i = 0; i < 200; i++)
    add_entry(&bordered, i, i, 1), add_entry(&bordered, i, 200, 1), add_entry(&bordered, 200, i, 1);
  CHECK(!suits(mat(one_way)) && !suits(mat(bordered)));
}

TEST(fieldsplit_suits_no_real_matrix_for_a_few_or_scattered_zeros) {
  const char *folder = getenv("SPRY_TEST_MATRICES");
  if (!folder || !*folder) skip("SPRY_TEST_MATRICES is not set");
  for (const char *const *name =
           (const char *[]){"west0479.mtx", "adder_dcop_05.mtx.gz", "hangGlider_2.mtx",
                            "zenios.mtx", "plsk1919.mtx", NULL};
       *name; name++) {
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", folder, *name);
    CHECK_THAT(!suits(read_mat(path)), "%s", *name);
  }
}

TEST(bad_fields_are_refused_and_change_nothing) {
  const spry_status bad = SPRY_ERR_ARGUMENT;
  spry_mat *A = small_sample(), *S;
  OK(spry_mat_set_fields(A, 3, (int32_t[]){0, 1, 2}));
  FAILS(bad, "fields for 2 rows, but the matrix has 3", spry_mat_set_fields(A, 2, (int32_t[2]){0}));
  FAILS(bad, "row 2 (counting from 1) has field 8",
        spry_mat_set_fields(A, 3, (int32_t[]){0, 8, 0}));
  FAILS(bad, "the field is -1", spry_mat_set_field(A, -1, 0, SPRY_I32, 0, NULL));
  FAILS(bad, "row index 0 is outside 1 to 3",
        spry_mat_set_field(A, 1, 2, SPRY_I32, 1, (int32_t[]){1, 0}));
  FAILS(bad, "NULL", spry_mat_set_field(A, 1, 2, SPRY_I32, 1, NULL));
  FAILS(bad, "must be square", spry_mat_set_schur(A, MAT(1, 1, 2)));
  FAILS(bad, "operator", spry_mat_set_schur(A, precond_for(A, "precond=none")));
  OK(spry_mat_cast(A, SPRY_F32, &S));
  FAILS(bad, "S has type f32", spry_mat_set_schur(A, own_mat(S)));
  CHECK(!A->fields.schur);
  variant.type = SPRY_I32;
  EXPECT(A->fields.labels, 0, 1, 2);
}

TEST(fieldsplit_says_what_it_lacks) {
  const spry_status bad = SPRY_ERR_ARGUMENT;
  spry_mat *A = mat(random_saddle(N, false).list), *plain = mat(second_difference(N)), *M;
  FAILS(bad, "needs two fields", spry_precond_create(plain, "precond=fieldsplit split=schur", &M));
  FAILS(bad, "spry_mat_set_schur", spry_precond_create(A, "precond=fieldsplit schur=given", &M));
  FAILS(bad, "needs entries",
        spry_precond_create(precond_for(A, "precond=none"), "precond=fieldsplit", &M));
  FAILS(bad, "in the solver field0",
        spry_precond_create(A, "precond=fieldsplit field0.block_size=7", &M));
  OK(spry_mat_set_schur(A, plain));
  FAILS(bad, "has 24 rows, where field 1 has 8", spry_precond_create(A, "precond=fieldsplit", &M));

  const int64_t half = 3000; /* constraints, all on the first unknown */
  entries dense = no_entries(2 * half, 2 * half, 3 * half);
  for (int64_t i = 0; i < half; i++)
    add_entry(&dense, i, i, 1), add_entry(&dense, half + i, 0, 1),
        add_entry(&dense, 0, half + i, 1);
  FAILS(SPRY_ERR_LIMIT, "too dense", spry_precond_create(mat(dense), "precond=fieldsplit", &M));
}

static void small_flow(void) {
  const split_system s = staggered_flow((flow){2, .wind = 5, .pressure = REMOVED});
  scene.A = mat(s.list);
  scene.x = multiples(s.list.rows, 0.5), scene.output = constant(s.list.rows, 0);
}

static void with_hints(void) {
  small_flow();
  OK(spry_mat_set_fields(scene.A, 7, (int32_t[]){0, 0, 1, 1, 2, 2, 2}));
  OK(spry_mat_set_schur(scene.A, mat(second_difference(3))));
  OK(spry_mat_set_modes(scene.A, 1, &(spry_block){scene.x, .rows = 7, .cols = 1}));
}

static void with_precond(spry_mat **M) {
  small_flow();
  *M = precond_for(scene.A, "precond=fieldsplit");
  OK(spry_mat_scale(2, scene.A));
}

TEST(faults_lose_nothing_in_fieldsplit) {
  SURVIVES(small_flow(), spry_precond_create(scene.A, "precond=fieldsplit", &scene.new_mat));
  SURVIVES(with_hints(), spry_precond_create(scene.A, "precond=fieldsplit", &scene.new_mat));
  SURVIVES(with_hints(), spry_mat_clone(scene.A, &scene.new_mat));
  SURVIVES(with_hints(), spry_mat_set_field(scene.A, 1, 1, SPRY_I32, 0, (int32_t[]){0}));
  SURVIVES(with_hints(), spry_mat_set_schur(scene.A, scene.A));
  SURVIVES(with_precond(&scene.updated), spry_precond_update(scene.updated));
  SURVIVES(with_precond(&scene.B), spry_spmv(SPRY_OP_T, 1, scene.B, scene.x, 0, scene.output));
}
