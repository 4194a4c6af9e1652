/* One application under PETSc's methods, and the plug-in within PETSc's preconditioners. */
#include "fixture.h"

static PetscInt iterations_with(KSP ksp) {
  expect_solution(ksp, 1e-6);
  return iterations_of(ksp);
}

static PetscScalar dot(Vec x, Vec y, bool conjugates) {
  PetscScalar sum;
  DO((conjugates ? VecDot : VecTDot)(x, y, &sum));
  return sum;
}

static Vec applied(KSP ksp, Mat A, bool is_transposed, Vec x) {
  Vec y = random_vector(A);
  DO((is_transposed ? PCApplyTranspose : PCApply)(pc_of(ksp), x, y));
  return y;
}

static bool agree(PetscScalar a, PetscScalar b) {
  return PetscAbsScalar(a - b) <= 1e-12 * PetscAbsScalar(a);
}

TEST(under_cg_it_is_a_fixed_hermitian_multigrid_cycle) {
  has_empty_rank = true;
  Mat A = grid((stencil){0});
  KSP ksp = solver_for(A, A, UNDER(cg));
  const PetscInt count = iterations_with(ksp);
  CHECK(count > 3 && count < 15 && shows(ksp, "one application") && shows(ksp, "complexity"));

  Vec u = random_vector(A), v = random_vector(A), sum = random_vector(A);
  Vec Mu = applied(ksp, A, false, u), Mv = applied(ksp, A, false, v);
  CHECK(agree(dot(Mu, v, true), dot(u, Mv, true)) && PetscRealPart(dot(Mu, u, true)) > 0);
  DO(VecWAXPY(sum, 3, u, v));
  CHECK(agree(dot(applied(ksp, A, false, sum), u, true), 3 * dot(Mu, u, true) + dot(Mv, u, true)));
  CHECK(dot(applied(ksp, A, false, u), v, true) == dot(Mu, v, true));
}

TEST(under_minres_it_is_positive_definite) {
  Mat A = grid((stencil){0}), saddle = saddle_point();
  DO(MatScale(A, -1));
  expect_solution(solver_for(A, A, UNDER(minres) "-@pc_spry_options precond=jacobi"), 1e-7);
  expect_solution(solver_for(saddle, saddle, UNDER(minres)), 1e-6);
}

TEST(the_transposed_application_is_the_transpose) {
  Mat A = windy_grid();
  const char *const options[] = {UNDER(bicg), UNDER(bicg) "-@pc_spry_options precond=ilu"};
  for (int k = 0; k < 2; k++) {
    KSP ksp = solver_for(A, A, options[k]);
    expect_solution(ksp, 1e-7);
    Vec u = random_vector(A), v = random_vector(A);
    const PetscScalar product = dot(applied(ksp, A, false, u), v, false);
    CHECK(agree(product, dot(u, applied(ksp, A, true, v), false)));
    CHECK(!agree(product, dot(u, applied(ksp, A, false, v), false)));
  }
}

TEST(a_block_gets_the_application_of_each_column) {
  Mat A = windy_grid(), X = random_block(A, 2), Y = random_block(A, 2);
  KSP ksp = solver_for(A, A, PREONLY "-@pc_spry_mode apply");
  Vec x = random_vector(A), y = random_vector(A);
  DO(PCMatApply(pc_of(ksp), X, Y));
  for (PetscInt j = 0; j < 2; j++) {
    DO(MatGetColumnVector(X, x, j));
    DO(MatGetColumnVector(Y, y, j));
    CHECK(agree(dot(y, x, true), dot(applied(ksp, A, false, x), x, true)));
    CHECK(residual_of(A, false, x, y) > 1e-4);
  }
}

TEST(an_application_is_of_pmat_as_it_was_set_up) {
  Mat P = grid((stencil){0});
  KSP ksp = solver_for(shell_of(windy_grid()), P, UNDER(gmres) "-@ksp_reuse_preconditioner");
  expect_solution(ksp, 1e-7);
  Vec u = random_vector(P);
  const PetscScalar before = dot(applied(ksp, P, false, u), u, true);
  DO(MatScale(P, 2));
  CHECK(dot(applied(ksp, P, false, u), u, true) == before);
  DO(KSPSetReusePreconditioner(ksp, PETSC_FALSE));
  CHECK(agree(2 * dot(applied(ksp, P, false, u), u, true), before));
}

TEST(a_solve_may_be_cut_short_under_a_flexible_method) {
  Mat A = windy_grid();
  KSP ksp = solver_for(A, A, UNDER(fgmres) "-@pc_spry_mode solve -@pc_spry_options maxit=10");
  CHECK(iterations_with(ksp) > 1 && shows(ksp, "(limit) after 10"));
}

static void give_coordinates(KSP ksp, Mat A) {
  Vec xy = truss_coordinates(A);
  const PetscScalar *values;
  PetscInt rows;
  DO(VecGetLocalSize(xy, &rows));
  PetscReal *real = scratch(rows, sizeof *real);
  DO(VecGetArrayRead(xy, &values));
  for (PetscInt i = 0; i < rows; i++) real[i] = PetscRealPart(values[i]);
  DO(VecRestoreArrayRead(xy, &values));
  DO(PCSetCoordinates(pc_of(ksp), 2, rows / 2, real));
}

/* A slender truss bends, which translations alone represent badly. */
TEST(the_near_null_space_or_the_coordinates_give_the_rotations) {
  has_empty_rank = true;
  for (int by_coordinates = 0; by_coordinates < 2; by_coordinates++) {
    Mat A = truss(MATBAIJ, false);
    KSP ksp = solver_for(A, A, UNDER(cg) "-@pc_spry_options \"rotations=0 coarsest=20\"");
    const PetscInt without = iterations_with(ksp);
    if (by_coordinates)
      give_coordinates(ksp, A);
    else
      DO(MatSetNearNullSpace(A, rigid_motions(A)));
    const PetscInt with = iterations_with(ksp);
    CHECK_THAT(3 * with < 2 * without, "%d iterations for %d", (int)with, (int)without);
  }
}

TEST(a_block_size_alone_leaves_multigrid_to_find_the_rotations) {
  Mat A = truss(MATBAIJ, false);
  KSP ksp = solver_for(A, A, UNDER(cg) "-@pc_spry_options coarsest=20");
  expect_solution(ksp, 1e-3);
  CHECK(shows(ksp, "block_size=2") && shows(ksp, "rotations found"));
}

/* Its blocks have a zero on the diagonal, so Jacobi needs them whole. */
TEST(the_block_size_is_the_matrixs) {
  Mat A = saddle_point();
  KSP ksp = solver_for(A, A, UNDER(gmres) "-@pc_spry_options precond=block-jacobi");
  expect_solution(ksp, 1e-6);
  CHECK(shows(ksp, "block_size=2"));
}

TEST(a_new_method_or_block_size_gets_a_new_preconditioner) {
  Mat A = grid((stencil){0});
  KSP ksp = solver_for(A, A, UNDER(gmres));
  expect_solution(ksp, 1e-7);
  CHECK(shows(ksp, "method=auto") && !shows(ksp, "block_size=2"));
  DO(KSPSetType(ksp, KSPCG));
  expect_solution(ksp, 1e-7);
  CHECK(shows(ksp, "method=cg"));
  DO(MatSetBlockSize(A, 2));
  expect_solution(ksp, 1e-7);
  CHECK(shows(ksp, "block_size=2"));
}

TEST(a_saddle_point_gets_spry_s_fieldsplit) {
  Mat A = saddle_point();
  KSP ksp = solver_for(A, A, UNDER(gmres));
  CHECK(iterations_with(ksp) < 60 && shows(ksp, "preconditioner: fieldsplit"));
}

#define OUTER "-@ksp_rtol 1e-9 -@ksp_type fgmres "

TEST(it_serves_the_fields_of_petsc_s_fieldsplit) {
  Mat A = truss(MATAIJ, false), saddle = saddle_point();
  KSP ksp = solver_for(A, A,
                       "-@ksp_rtol 1e-9 -@ksp_type cg -@pc_type fieldsplit "
                       "-@pc_fieldsplit_type additive -@fieldsplit_pc_type spry "
                       "-@fieldsplit_pc_spry_mode apply");
  expect_solution(ksp, 1e-6);
  CHECK(shows(ksp, "one application") && !shows(ksp, "a whole solve"));

  /* With exact solves for both factors, one iteration gains all of their digits. */
  ksp = solver_for(saddle, saddle,
                   OUTER "-@pc_type fieldsplit -@pc_fieldsplit_type schur "
                         "-@pc_fieldsplit_schur_precondition selfp "
                         "-@fieldsplit_0_ksp_type preonly -@fieldsplit_0_pc_type spry "
                         "-@fieldsplit_0_pc_spry_options rtol=1e-12 "
                         "-@fieldsplit_1_ksp_type preonly -@fieldsplit_1_pc_type spry");
  CHECK(iterations_with(ksp) <= 2 && shows(ksp, "the product by Amat"));
}

TEST(it_serves_blocks_subdomains_and_coarse_levels) {
  Mat A = grid((stencil){0});
  const char *const options[] = {
      OUTER "-@pc_type bjacobi -@pc_bjacobi_local_blocks 2 -@sub_pc_type spry",
      OUTER "-@pc_type asm -@sub_ksp_type cg -@sub_pc_type spry",
      OUTER "-@pc_type redundant -@redundant_pc_type spry",
      OUTER "-@pc_type gamg -@mg_coarse_pc_type spry",
      OUTER "-@pc_type gamg -@mg_levels_pc_type spry -@mg_levels_pc_spry_options precond=fsai"};
  for (int k = 0; k < 5; k++) {
    KSP ksp = solver_for(A, A, options[k]);
    CHECK(iterations_with(ksp) <= (k < 2 ? 50 : 15) && shows(ksp, "type: spry"));
  }
}
