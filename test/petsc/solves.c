/* The whole solve, under preonly. */
#include "fixture.h"

#define AMG "-@pc_spry_options \"precond=amg profile=1\" "

static double spry_iterations(KSP ksp) { return number_after(ksp, "(tolerance) after"); }
static double patterns_made(KSP ksp) { return number_after(ksp, "profile: assemble"); }
static double value_copies(KSP ksp) { return number_after(ksp, "profile: set_values"); }

static void replace_operators(KSP ksp, Mat A) { DO(KSPSetOperators(ksp, A, A)); }

TEST(preonly_solves_each_stored_type) {
  for (int turn = 0; turn < 6; turn++) {
    has_empty_rank = turn % 2;
    Mat A = truss((MatType[]){MATAIJ, MATBAIJ, MATSBAIJ}[turn / 2], false);
    KSP ksp = solver_for(A, A, PREONLY);
    expect_solution(ksp, 1e-8);
    CHECK(shows(ksp, "a whole solve by cg"));
  }
}

TEST(the_tolerance_is_the_option_or_else_the_tighter_one) {
  Mat A = grid((stencil){0});
  expect_solution(solver_for(A, A, PREONLY "-@ksp_rtol 1e-2"), 1e-8);
  expect_solution(solver_for(A, A, PREONLY "-@ksp_rtol 1e-13"), 1e-13);
  expect_solution(solver_for(A, A, PREONLY "-@ksp_rtol 0 -@ksp_atol 1e-11"), 1e-12);
  KSP ksp = solver_for(A, A, PREONLY);
  expect_solution(ksp, 1e-8);
  DO(KSPSetTolerances(ksp, 1e-13, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  expect_solution(ksp, 1e-13);
  ksp = solver_for(A, A, PREONLY "-@ksp_rtol 1e-13 -@pc_spry_options rtol=1e-3");
  expect_solution(ksp, 1e-3);
  CHECK(number_after(ksp, "iterations, residual") > 1e-5);
}

TEST(a_guess_is_used_and_the_ksp_keeps_its_setting) {
  Mat A = windy_grid();
  KSP ksp = solver_for(A, A, PREONLY "-@ksp_initial_guess_nonzero");
  Vec b = random_vector(A), x = random_vector(A);
  PetscBool has_guess;
  for (int turn = 0; turn < 2; turn++) {
    DO(KSPSolve(ksp, b, x));
    CHECK(residual_of(A, false, b, x) <= 1e-8 && (spry_iterations(ksp) == 0) == (turn == 1));
    DO(KSPGetInitialGuessNonzero(ksp, &has_guess));
    CHECK(has_guess);
  }
}

TEST(a_matrix_on_the_same_pattern_is_new_values) {
  Mat A = grid((stencil){0});
  KSP ksp = solver_for(A, A, PREONLY AMG);
  expect_solution(ksp, 1e-8);
  const double patterns = patterns_made(ksp), copies = value_copies(ksp);
  DO(MatShift(A, 0.5));
  expect_solution(ksp, 1e-8);
  replace_operators(ksp, grid((stencil){.shift = 0.25}));
  expect_solution(ksp, 1e-8);
  expect_solution(ksp, 1e-8);
  CHECK(patterns_made(ksp) == patterns && value_copies(ksp) == copies + 2);
}

/* Swapping two rows of one length changes only the columns, and only on one rank. */
TEST(a_new_pattern_is_noticed) {
  Mat A = grid((stencil){0}), swapped;
  KSP ksp = solver_for(A, A, PREONLY "-@pc_spry_options profile=1");
  expect_solution(ksp, 1e-8);
  const double patterns = patterns_made(ksp);

  PetscInt first, end;
  IS rows, columns;
  DO(MatGetOwnershipRange(A, &first, &end));
  PetscInt *order = scratch(end - first, sizeof *order);
  for (PetscInt i = first; i < end; i++) order[i - first] = i == 30 || i == 31 ? i ^ 1 : i;
  DO(ISCreateGeneral(comm, end - first, order, PETSC_USE_POINTER, &rows));
  DO(ISCreateStride(comm, end - first, first, 1, &columns));
  own_object(rows), own_object(columns);
  DO(MatPermute(A, rows, columns, &swapped));
  own_object(swapped);
  replace_operators(ksp, swapped);
  expect_solution(ksp, 1e-8);
  CHECK(patterns_made(ksp) == 2 * patterns);

  DO(MatAXPY(swapped, 1, grid((stencil){.reach = 2}), DIFFERENT_NONZERO_PATTERN));
  expect_solution(ksp, 1e-8);
  DO(KSPReset(ksp));
  replace_operators(ksp, truss(MATAIJ, false));
  expect_solution(ksp, 1e-8);
}

TEST(the_solve_is_with_amat_and_follows_its_changes) {
  for (int is_shell = 0; is_shell < 2; is_shell++) {
    has_empty_rank = is_shell;
    Mat A = windy_grid(), P = grid((stencil){0});
    KSP ksp = solver_for(is_shell ? shell_of(A) : A, P, PREONLY);
    expect_solution(ksp, 1e-8);
    CHECK(shows(ksp, is_shell ? "the product by Amat" : "a copy of Amat"));
    DO(MatShift(A, 0.1));
    expect_solution(ksp, 1e-8);
    DO(KSPSetOperators(ksp, is_shell ? A : shell_of(A), P));
    expect_solution(ksp, 1e-8);
    replace_operators(ksp, P);
    expect_solution(ksp, 1e-8);
  }
}

TEST(without_use_amat_the_solve_is_with_pmat) {
  Mat P = grid((stencil){0});
  KSP ksp = solver_for(windy_grid(), P, PREONLY "-@pc_use_amat false");
  Vec b = random_vector(P), x = random_vector(P);
  DO(KSPSolve(ksp, b, x));
  CHECK(residual_of(P, false, b, x) <= 1e-8);
}

TEST(a_reused_preconditioner_still_solves_the_new_matrix) {
  Mat A = grid((stencil){0});
  KSP ksp = solver_for(A, A, PREONLY AMG "-@ksp_reuse_preconditioner");
  for (int step = 0; step < 4; step++) {
    expect_solution(ksp, 1e-8);
    DO(MatShift(A, 1));
  }
  const double stale = spry_iterations(ksp);
  DO(KSPSetReusePreconditioner(ksp, PETSC_FALSE));
  expect_solution(ksp, 1e-8);
  CHECK(spry_iterations(ksp) < stale / 2);
}

TEST(transposed_solves_follow_new_values_too) {
  for (int turn = 0; turn < 3; turn++) {
    Mat A = windy_grid();
    KSP ksp = solver_for(turn ? shell_of(A) : A, A,
                         turn == 2 ? PREONLY "-@pc_spry_options method=bicg" : PREONLY);
    Vec b = random_vector(A), x = random_vector(A);
    for (int step = 0; step < 2; step++) {
      DO(KSPSolveTranspose(ksp, b, x));
      CHECK(residual_of(A, true, b, x) <= 1e-8);
      expect_solution(ksp, 1e-8);
      DO(MatShift(A, 0.5));
    }
  }
}

/* The KSP has just been an iterative one, and KSPMatSolve() does not say that it is no longer. */
TEST(a_block_of_columns_is_solved) {
  has_empty_rank = true;
  Mat A = grid((stencil){0}), B = random_block(A, 3), X = random_block(A, 3);
  KSP ksp = solver_for(A, A, UNDER(cg));
  expect_solution(ksp, 1e-7);
  DO(KSPSetType(ksp, KSPPREONLY));
  DO(KSPMatSolve(ksp, B, X));
  Vec b = random_vector(A), x = random_vector(A);
  for (PetscInt j = 0; j < 3; j++) {
    DO(MatGetColumnVector(B, b, j));
    DO(MatGetColumnVector(X, x, j));
    CHECK(residual_of(A, false, b, x) <= 1e-8);
  }
}

static void expect_failure(KSP ksp, Vec b, PCFailedReason wanted) {
  PCFailedReason reason;
  Mat A;
  DO(KSPGetOperators(ksp, &A, NULL));
  DO(KSPSolve(ksp, b, random_vector(A)));
  DO(PCGetFailedReason(pc_of(ksp), &reason));
  CHECK_THAT(reason_of(ksp) == KSP_DIVERGED_PC_FAILED && reason == wanted, "%s by %s",
             KSPConvergedReasons[reason_of(ksp)], PCFailedReasons[reason]);
}

TEST(a_solve_that_does_not_converge_fails) {
  Mat A = grid((stencil){0});
  Vec b = random_vector(A);
  KSP ksp = solver_for(A, A, PREONLY "-@pc_spry_options maxit=3");
  expect_failure(ksp, b, PC_SUBPC_ERROR);
  CHECK(shows(ksp, "not converged (limit) after 3 iterations"));
  ksp = solver_for(A, A, PREONLY "-@pc_spry_options maxit=3 -@ksp_error_if_not_converged");
  REFUSES("limit after 3 iterations", KSPSolve(ksp, b, random_vector(A)));
}

/* As when SNES has stepped too far, and TS goes back. */
TEST(bad_values_fail_and_good_ones_then_succeed) {
  const char *const options[] = {PREONLY, PREONLY AMG, UNDER(cg), UNDER(gmres),
                                 UNDER(fgmres) "-@pc_spry_mode solve"};
  for (int k = 0; k < 5; k++) {
    Mat A = grid((stencil){0}), good = grid((stencil){0});
    KSP ksp = solver_for(A, A, options[k]);
    Vec b = random_vector(A), x = random_vector(A);
    for (int step = 0; step < 2; step++) {
      DO(MatScale(A, NAN));
      DO(KSPSolve(ksp, b, x));
      CHECK(reason_of(ksp) < 0);
      DO(MatCopy(good, A, SAME_NONZERO_PATTERN));
      expect_solution(ksp, 1e-7);
    }
    DO(VecSet(b, NAN));
    DO(KSPSolve(ksp, b, x));
    CHECK(reason_of(ksp) < 0);
    expect_solution(ksp, 1e-7);
  }
}

TEST(what_a_failed_solve_leaves_in_x_is_no_guess) {
  Mat A = grid((stencil){0});
  KSP ksp = solver_for(A, A, PREONLY "-@ksp_initial_guess_nonzero");
  Vec b = random_vector(A), bad = random_vector(A), x = random_vector(A);
  DO(VecSet(bad, NAN));
  DO(KSPSolve(ksp, bad, x));
  CHECK(reason_of(ksp) < 0);
  DO(KSPSolve(ksp, b, x));
  CHECK(reason_of(ksp) > 0 && residual_of(A, false, b, x) <= 1e-7);
}

TEST(a_zero_pivot_is_petscs_reason_for_one) {
  for (int iterates = 0; iterates < 2; iterates++) {
    Mat A = grid((stencil){.shift = -4});
    KSP ksp = solver_for(A, A,
                         iterates ? UNDER(gmres) "-@pc_spry_options precond=jacobi"
                                  : PREONLY "-@pc_spry_options precond=jacobi");
    expect_failure(ksp, random_vector(A), PC_FACTOR_NUMERIC_ZEROPIVOT);
    CHECK(shows(ksp, "in row 1"));
    DO(MatShift(A, 4));
    expect_solution(ksp, 1e-7);
  }
}

static void expect_least_squares(KSP ksp, Mat A, MatNullSpace space) {
  Vec b = random_vector(A), x = random_vector(A);
  DO(MatSetNullSpace(A, space));
  DO(KSPSolve(ksp, b, x));
  CHECK(reason_of(ksp) > 0 && number_after(ksp, "outside the range:") > 0.1);
  DO(MatNullSpaceRemove(space, b));
  CHECK(residual_of(A, false, b, x) <= 1e-7);
}

TEST(a_null_space_is_taken_out_of_b_only_while_it_is_given) {
  has_empty_rank = true;
  Mat A = grid((stencil){.floats = true});
  MatNullSpace constants;
  DO(MatNullSpaceCreate(comm, PETSC_TRUE, 0, NULL, &constants));
  own_object(constants);
  KSP ksp = solver_for(A, A, PREONLY);
  expect_least_squares(ksp, A, constants);
  DO(MatSetNullSpace(A, NULL));
  expect_failure(ksp, random_vector(A), PC_SUBPC_ERROR);
  CHECK(shows(ksp, "inconsistent"));

  A = truss(MATAIJ, true);
  expect_least_squares(solver_for(A, A, PREONLY), A, rigid_motions(A));
}

TEST(what_spry_cannot_take_is_refused_by_name) {
  Mat A = grid((stencil){0}), shell = shell_of(A), tall;
  Vec b = random_vector(A), x = random_vector(A);
  REFUSES("Pmat has type shell", KSPSolve(solver_for(shell, shell, PREONLY), b, x));
  REFUSES("colour", KSPSolve(solver_for(A, A, PREONLY "-@pc_spry_options colour=red"), b, x));
  DO(MatCreateAIJ(comm, 4, 2, PETSC_DECIDE, PETSC_DECIDE, 0, NULL, 0, NULL, &tall));
  own_object(tall);
  DO(MatAssemblyBegin(tall, MAT_FINAL_ASSEMBLY));
  DO(MatAssemblyEnd(tall, MAT_FINAL_ASSEMBLY));
  REFUSES("square matrix", KSPSetUp(solver_for(tall, tall, PREONLY)));
}

TEST(new_options_take_effect_after_a_solve) {
  Mat A = grid((stencil){0});
  KSP ksp = solver_for(A, A, PREONLY);
  expect_solution(ksp, 1e-8);
  DO(PetscOptionsInsertString(NULL, "-later_pc_spry_options \"method=gcr precond=fsai\""));
  DO(KSPSetOptionsPrefix(ksp, "later_"));
  DO(KSPSetFromOptions(ksp));
  expect_solution(ksp, 1e-8);
  CHECK(shows(ksp, "by gcr") && shows(ksp, "preconditioner: fsai"));
}

static void free_communicator(void *half) { MPI_Comm_free(half); }

TEST(communicators_of_some_ranks_solve_apart) {
  static MPI_Comm half;
  int rank;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_split(comm, rank % 2, rank, &half);
  comm = *(MPI_Comm *)own(&half, free_communicator);
  Mat A = grid((stencil){.shift = rank % 2});
  for (int turn = 0; turn <= rank % 2; turn++) expect_solution(solver_for(A, A, PREONLY), 1e-8);
}
