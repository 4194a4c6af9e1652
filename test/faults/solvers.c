/* Faults in the set-up and the use of every preconditioner and method. */
#include "core/options.h"

#include "support/solver_fixture.h"
#include "survival.h"

#define NAMED(id, name) "precond=" name " coarsest=2",
static const char *const preconds[] = {
    SPRY_PRECONDS(NAMED) "precond=ic fill=2 sweeps=3",
    "precond=ilu relax=1 shift=0.1 ordering=multicolour",
    "precond=ilut scaling=both matching=1",
    "precond=fsai fill=1 matching=1 ordering=rcm",
    "precond=amg coarsest=2 single=1",
    "precond=amg coarsest=2 block_size=2 cycle=w smoother=l1-jacobi",
    "precond=amg coarsest=4 coarse.method=cg coarse.precond=jacobi coarse.maxit=2",
    NULL};

/* Each is the subject in turn. */
#define FOR_EACH_OF(list)                                                                  \
  for (const char *const *each_ = list; (subject = *each_ ? *each_ : "", *each_); each_++) \
    if (is_built(subject))

enum { ROWS = 10 };

static void system_of(int64_t columns) {
  scene.A = mat(tridiagonal(ROWS, -1, 3, -1));
  scene.x = multiples(ROWS * columns, 0.5), scene.y = multiples(ROWS * columns, -2);
  scene.output = constant(ROWS * columns, 0);
}

static void with_precond(spry_mat **M) {
  system_of(1);
  OK(spry_precond_create(scene.A, subject, M));
  own_mat(*M);
}

static void change_values(void) {
  static const int32_t first = 0;
  OK(spry_mat_update(scene.A, 1, SPRY_I32, 0, &first, &first, typed_array(NUMBERS(1)),
                     SPRY_REPEATS_ADD, NULL));
}

static void change_pattern(void) {
  static const int32_t ends[] = {0, ROWS - 1, 0};
  OK(spry_mat_insert(scene.A, 2, SPRY_I32, 0, ends, ends + 1, typed_array(NUMBERS(-1, -1))));
  OK(spry_mat_assemble(scene.A, SPRY_REPEATS_ADD));
}

TEST(faults_lose_nothing_in_setting_up_every_preconditioner) {
  FOR_EACH_OF (preconds)
    SURVIVES(system_of(1), spry_precond_create(scene.A, subject, &scene.new_mat));
}

static void unsymmetric_matrix_with_modes(void) {
  scene.A = mat(sample_entries());
  OK(spry_mat_set_modes(scene.A, 1, &(spry_block){multiples(ORDER, 1), .rows = ORDER, .cols = 1}));
}

TEST(faults_lose_nothing_in_setting_up_every_preconditioner_from_an_unsymmetric_matrix_by_columns) {
  variant.type = SPRY_C64, variant.format = SPRY_CSC;
  FOR_EACH_OF (preconds)
    if (!strstr(subject, "=ic "))
      SURVIVES(unsymmetric_matrix_with_modes(),
               spry_precond_create(scene.A, subject, &scene.new_mat));
}

TEST(faults_lose_nothing_in_updating_every_preconditioner) {
  FOR_EACH_OF (preconds)
    if (!strstr(subject, "none"))
      SURVIVES((with_precond(&scene.updated), change_values()), spry_precond_update(scene.updated));
}

TEST(faults_lose_nothing_in_applying_every_preconditioner) {
  FOR_EACH_OF (preconds) {
    SURVIVES(with_precond(&scene.B), spry_spmv(SPRY_OP_N, 1, scene.B, scene.x, 0, scene.output));
    SURVIVES(with_precond(&scene.B), spry_spmv(SPRY_OP_T, 1, scene.B, scene.x, 2, scene.y));
  }
}

/* The guess is zero. The solutions are row-major, and the right-hand sides column-major. */
static void expect_no_worse_than_the_guess(void) {
  const int64_t size = spry_vec_size(scene.y);
  const number *x = contents(scene.output), *b = contents(scene.y);
  const entries list = entries_of(scene.A);
  number *r = scratch(size, sizeof *r), column[ROWS];
  for (int64_t j = 0, columns = size / ROWS; j < columns; j++) {
    for (int64_t i = 0; i < ROWS; i++) column[i] = x[i * columns + j];
    const number *product = reference_product(list, column);
    for (int64_t i = 0; i < ROWS; i++) r[j * ROWS + i] = b[j * ROWS + i] - product[i];
  }
  CHECK(reference_norm(size, r) <= reference_norm(size, b));
}

static void with_solver(int64_t columns) {
  system_of(columns);
  scene.check_failure = expect_no_worse_than_the_guess;
  scene.solver = solver_for(scene.A, "rtol=1e-13 %s", subject);
}

static spry_report reports[COLUMNS];

#define BLOCK(v, ...) \
  &(spry_block) { v, .rows = ROWS, .cols = COLUMNS, __VA_ARGS__ }

TEST(faults_lose_nothing_in_every_method) {
  use_options("rtol=1e-13");
  FOR_EACH_OF (methods) {
    SURVIVES(system_of(1), spry_solver_create(scene.A, subject, &scene.new_solver));
    SURVIVES(with_solver(1), spry_solve(scene.solver, scene.y, scene.output, reports));
    SURVIVES(with_solver(COLUMNS),
             spry_solve_block(scene.solver, BLOCK(scene.y),
                              BLOCK(scene.output, .order = SPRY_ROW_MAJOR), reports));
  }
}

/* The first row is a penalty, and the last column is large. */
static void with_unequal_scales(void) {
  system_of(1);
  const entries list = tridiagonal(ROWS, -1, 3, -1);
  for (int64_t k = 0; k < list.count; k++)
    list.value[k] *= list.row[k] + list.col[k] == 0 ? 0x1p40 : list.col[k] == ROWS - 1 ? 0x1p20 : 1;
  scene.A = mat(list);
  scene.solver = solver_for(scene.A, "rtol=1e-13 %s", subject);
}

TEST(faults_lose_nothing_in_solves_of_a_scaled_system) {
  static const char *const options[] = {"precond=none", "method=lsqr", NULL};
  FOR_EACH_OF (options)
    SURVIVES(with_unequal_scales(), spry_solve(scene.solver, scene.y, scene.output, reports));
}

TEST(faults_lose_nothing_in_solvers_with_other_options) {
  static const char *const options[] = {"",
                                        "precision=mixed",
                                        "criterion=backward",
                                        "criterion=backward-inf",
                                        "method=gmres restart=3 precond=none",
                                        NULL};
  use_options("rtol=1e-13");
  FOR_EACH_OF (options) {
    SURVIVES(system_of(1), spry_solver_create(scene.A, subject, &scene.new_solver));
    SURVIVES(with_solver(1), spry_solve(scene.solver, scene.y, scene.output, reports));
  }
  subject = "precond=ilu";
  SURVIVES(with_precond(&scene.B),
           spry_solver_create_with(scene.A, scene.B, "", &scene.new_solver));
}

TEST(faults_lose_nothing_in_a_solver_that_guesses_and_lags) {
  subject = "precond=ilu guesses=2 lag=1";
  SURVIVES((with_solver(COLUMNS), solve(scene.solver, constant(ROWS, 1), constant(ROWS, 0)),
            change_values()),
           spry_solve_block(scene.solver, BLOCK(scene.y),
                            BLOCK(scene.output, .order = SPRY_ROW_MAJOR), reports));
}

TEST(faults_lose_nothing_in_a_solver_that_sets_up_again) {
  static const char *const options[] = {"precond=ilu", "precision=mixed", "precond=amg coarsest=2",
                                        NULL};
  FOR_EACH_OF (options) {
    SURVIVES((with_solver(1), change_values()),
             spry_solve(scene.solver, scene.y, scene.output, reports));
    SURVIVES((with_solver(1), change_pattern()),
             spry_solve(scene.solver, scene.y, scene.output, reports));
  }
}

/* CG breaks down on it, and MINRES takes over. */
static void indefinite_system(void) {
  scene.A = MAT(4, 1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 2, 0, 0, 0, 0, -2);
  scene.y = VEC(1, 1, 1, 1, 1, 2, 3, 4), scene.output = constant(8, 0);
  scene.solver = solver_for(scene.A, "rtol=1e-13");
}

/* With no room for the next method, the solve ends with the first one's report. */
static spry_status solve_both_columns(void) {
  const spry_block B = {scene.y, .rows = 4, .cols = 2}, X = {scene.output, .rows = 4, .cols = 2};
  const spry_status status = spry_solve_block(scene.solver, &B, &X, reports);
  if (status != SPRY_OK || (reports[0].converged && reports[1].converged)) return status;
  CHECK(strstr(spry_solver_notes(scene.solver), "planted"));
  return SPRY_ERR_MEMORY;
}

static spry_solver *mixed_solver;
static spry_vec *guess;

/* It is singular in single precision, so the solver goes back to double. Its solution is too
 * sensitive for a portrait, and the report has to do. */
static void system_that_needs_double(void) {
  scene.A = MAT(2, 1, 0.5, 0.5, 0.25 + 0x1p-30);
  scene.y = VEC(1, 0);
  guess = VEC(0, 0);
  mixed_solver = solver_for(scene.A, "method=cg precond=jacobi rtol=1e-5 precision=mixed");
}

static spry_status solve_in_double_after_all(void) {
  const spry_status status = spry_solve(mixed_solver, scene.y, guess, reports);
  CHECK(status != SPRY_OK || (reports->converged && *spry_solver_notes(mixed_solver)));
  return status;
}

TEST(faults_lose_nothing_in_a_solver_that_changes_its_mind) {
  SURVIVES(indefinite_system(), solve_both_columns());
  SURVIVES(system_that_needs_double(), solve_in_double_after_all());
}
