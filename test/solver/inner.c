/* Solvers within solvers, which dotted options choose. */
#include "support/amg_fixture.h"

#define INNER_CG "precond=amg coarsest=60 coarse.method=cg coarse.precond=jacobi coarse.maxit=10"

/* With one level, the cycle is the coarse solver alone. */
static spry_mat *inner_solver(spry_mat *A, const char *options) {
  char dotted[256] = "";
  for (const char *word = options; *(word += strspn(word, " ")); word += strcspn(word, " "))
    sprintf(dotted + strlen(dotted), " coarse.%.*s", (int)strcspn(word, " "), word);
  return precond_for(A, "precond=amg coarsest=4096%s", dotted);
}

TEST(an_inner_solver_runs_within_the_outer_ones_graph) {
  spry_mat *A = read_mat("gen:poisson3d:12");
  const int64_t n = spry_mat_rows(A);
  spry_vec *b = vec(n, random_values(n)), *x = constant(n, 0), *unreplayed = constant(n, 0);
  spry_solver *solver = solver_for(A, "method=fcg batch=2 " INNER_CG);
  const spry_report cold = solve(solver, b, x);
  CHECK(cold.converged && cold.iterations < 15 && true_residual(entries_of(A), b, x) < 1e-8);
  CHECK(strstr(spry_precond_summary(spry_solver_precond(solver)), "coarse solver cg with jacobi"));

  OK(spry_vec_fill(x, 0));
  const spry_counters before = counters();
  CHECK(solve(solver, b, x).iterations == cold.iterations);
  const spry_counters after = counters();
  CHECK(after.replays - before.replays == (replays_graphs() ? (cold.iterations + 1) / 2 : 0));
  CHECK(after.device.allocations == before.device.allocations);
  CHECK(after.downloads - before.downloads <= (cold.iterations + 1) / 2);
  solve(solver_for(A, "method=fcg replay=0 " INNER_CG), b, unreplayed);
  EXPECT_NEAR(x, uses_cusparse() ? 1e-9 : 0, n, contents(unreplayed));
}

/* The longer limit is past what a graph holds, and past several restarts. */
TEST(an_inner_solver_takes_the_steps_of_an_outer_one) {
  enum { N = 300 };
  FOR_EACH_VARIANT (FLOATS) FOR_EACH_METHOD(method)
  for (int maxit = 5; maxit < 50; maxit += 29) {
    spry_mat *A = mat(tridiagonal(N, -1, 2.5, -1));
    spry_vec *r = vec(N, random_values(N)), *x = constant(N, 0);
    char options[128];
    sprintf(options, "%s precond=jacobi restart=7 rtol=0 maxit=%d", *method, maxit);
    note("%s", options);
    solve(solver_for(A, "%s", options), r, x);
    EXPECT_NEAR(product(inner_solver(A, options), r), 1000 * epsilon(), N, contents(x));
  }
}

TEST(an_inner_solver_stops_at_its_tolerance) {
  const entries list = tridiagonal(200, -1, 2.5, -1);
  spry_vec *r = vec(200, random_values(200));
  static const char *const limited[] = {"method=cg maxit=32", "method=bicgstabl",
                                        "method=gmres restart=3"};
  for (int k = 0; k < 3; k++) {
    char options[64];
    sprintf(options, "%s rtol=1e-3", limited[k]);
    const double left = true_residual(list, r, product(inner_solver(mat(list), options), r));
    CHECK_THAT(left <= 1e-3 && left > 1e-4, "%s leaves %g", options, left);
  }
}

TEST(an_inner_solver_takes_an_argument_of_any_scale) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *M = inner_solver(mat(tridiagonal(50, -1, 2.5, -1)), "method=cg maxit=6");
    const number *r = random_values(50), *wanted = contents(product(M, vec(50, r)));
    const double far = epsilon() > 1e-10 ? 0x1p100 : 0x1p900;
    for (int k = 0; k < 2; k++) {
      spry_vec *scaled = vec(50, r);
      OK(spry_vec_scale(k ? far : 1 / far, scaled));
      spry_vec *z = product(M, scaled);
      OK(spry_vec_scale(k ? 1 / far : far, z));
      EXPECT_NEAR(z, 100 * epsilon(), 50, wanted);
    }
    EXPECT_NEAR(product(M, constant(50, 0)), 0, 50, contents(constant(50, 0)));
    CHECK(isnan(creall(*contents(product(M, constant(50, NAN))))));
  }
}

TEST(an_inner_preconditioner_with_no_method_is_applied_once) {
  const square A = dominant_square(30, 20);
  spry_mat *matrix = mat(entries_in(A)), *M = inner_solver(matrix, "precond=ilu fill=30");
  expect_action(M, inverse_of(A));
  const square changed = change_values(matrix);
  OK(spry_precond_update(M));
  expect_action(M, inverse_of(changed));
}

TEST(inner_solvers_nest_and_follow_new_values) {
  spry_mat *A = read_mat("gen:poisson3d:14");
  spry_solver *solver = solver_for(A, "precond=amg coarsest=1000 coarse.precond=amg "
                                      "coarse.coarsest=30 coarse.coarse.method=gmres");
  const int64_t first = iterations_of(solver, A);
  CHECK(first < 15 && strcmp(spry_solver_method_name(solver), "fcg") == 0);
  OK(spry_mat_scale(8, A));
  CHECK(iterations_of(solver, A) == first);
  CHECK(AMG_ITERATIONS(A, "precision=mixed coarse.method=cg") < 20);
  CHECK(AMG_ITERATIONS(A, "single=1 cycle=w coarse.method=minres coarse.maxit=8") < 20);
}

TEST(a_childs_options_are_its_own) {
  use_options("coarse.precond=chebyshev coarse.degree=7 degree=2");
  spry_mat *A = mat(second_difference(40)), *M = precond_for(A, "precond=amg");
  spry_vec *r = vec(40, random_values(40));
  EXPECT_NEAR(product(M, r), 1e-12, 40,
              contents(product(precond_for(A, "precond=chebyshev degree=7"), r)));
  EXPECT_NEAR(product(precond_for(A, "precond=amg COARSE.degree=9 coarse.degree=1"), r), 1e-12, 40,
              contents(product(precond_for(A, "precond=chebyshev degree=1"), r)));
}

TEST(auto_takes_a_flexible_method_around_an_inner_one) {
  spry_mat *symmetric = read_mat("gen:poisson3d:8"), *general = read_mat("gen:convdiff3d:8");
  CHECK(!strcmp(spry_solver_method_name(solver_for(symmetric, INNER_CG)), "fcg"));
  CHECK(!strcmp(spry_solver_method_name(solver_for(symmetric, "precond=amg coarse.precond=ic")),
                "cg"));
  CHECK(AMG_ITERATIONS(general, "coarse.method=gmres coarse.maxit=4") < 20);
  CHECK(strstr(spry_solver_notes(solver_for(symmetric, "method=cg " INNER_CG)), "try fcg"));
  CHECK(strstr(spry_solver_notes(solver_for(symmetric, "coarse.method=cg")),
               "inner solvers have no effect on precond=jacobi"));
}

#define REFUSED(text, options) \
  FAILS(SPRY_ERR_ARGUMENT, text, spry_solver_create(A, options, &(spry_solver *){NULL}))

TEST(bad_nested_options_are_refused_by_their_whole_name) {
  spry_mat *A = mat(second_difference(9));
  REFUSED("unknown inner solver 'course' in option 'course.method'; there are: coarse",
          "course.method=cg");
  REFUSED("unknown inner solver ''", ".method=cg");
  REFUSED("unknown option 'metod'", "coarse.metod=cg");
  REFUSED("unknown option ''", "coarse.=cg");
  REFUSED("bad value 'cgg' for option coarse.coarse.method", "coarse.coarse.method=cgg");
  REFUSED("precision can be set only for the outermost solver", "coarse.precision=mixed");
  REFUSED("only when the context is created", "coarse.backend=host");
  REFUSED("more than 4 solvers deep", "coarse.coarse.coarse.coarse.coarse.maxit=1");
  char many[2048] = "";
  for (int k = 0; k < 28; k++)
    sprintf(many + strlen(many), " %.*s%s=1", 7 * (1 + k % 4), "coarse.coarse.coarse.coarse.",
            (const char *[]){"maxit", "ell", "fill", "keep", "degree", "restart", "sweeps"}[k / 4]);
  REFUSED("more than 24 options are set for inner solvers", many);
}

TEST(a_hermitian_inner_solver_takes_every_op) {
  variant.type = SPRY_C64;
  const entries list = tridiagonal(12, -1 + 0.5 * I, 3, -1 - 0.5 * I);
  expect_action(inner_solver(mat(list), "method=cg maxit=30 rtol=0"), inverse_of(square_of(list)));
}

TEST(an_inner_solver_says_what_it_cannot_do) {
  spry_mat *A = mat(tridiagonal(9, -1, 3, -2)), *M = inner_solver(A, "method=bicgstab");
  FAILS(SPRY_ERR_ARGUMENT, "has a transpose only if",
        spry_spmv(SPRY_OP_T, 1, M, constant(9, 1), 0, constant(9, 0)));
  FAILS(SPRY_ERR_ARGUMENT, "in the coarse solver, precond=ic needs a Hermitian matrix",
        spry_precond_create(A, "precond=amg coarse.precond=ic", &M));
}
