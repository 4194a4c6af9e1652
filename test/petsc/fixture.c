#include "fixture.h"

enum { SIDE = 24, TRUSS_LENGTH = 96, TRUSS_HEIGHT = 6 };

char latest_error[1024];
MPI_Comm comm;
bool has_empty_rank;

static void destroy_object(void *object) { (void)!PetscObjectDestroy((PetscObject *)&object); }
void own_object(void *object) { own(object, destroy_object); }

static Mat empty_matrix(MatType type, PetscInt nodes, PetscInt block_size) {
  int rank, ranks;
  Mat A;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  const int parts = ranks - (has_empty_rank && ranks > 1),
            part = rank - (parts < ranks && rank > 1);
  const PetscInt own_nodes =
      parts < ranks && rank == 1 ? 0 : nodes * (part + 1) / parts - nodes * part / parts;
  DO(MatCreate(comm, &A));
  own_object(A);
  DO(MatSetSizes(A, own_nodes * block_size, own_nodes * block_size, PETSC_DECIDE, PETSC_DECIDE));
  DO(MatSetBlockSize(A, block_size));
  DO(MatSetType(A, type));
  DO(MatSetUp(A));
  DO(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  if (strstr(type, MATSBAIJ)) DO(MatSetOption(A, MAT_IGNORE_LOWER_TRIANGULAR, PETSC_TRUE));
  return A;
}

/* Every rank goes through all entries, and keeps those of its own rows. */
static void add(Mat A, PetscInt i, PetscInt j, PetscScalar value) {
  PetscInt first, end;
  DO(MatGetOwnershipRange(A, &first, &end));
  if (i >= first && i < end) DO(MatSetValues(A, 1, &i, 1, &j, &value, ADD_VALUES));
}

static Mat assembled(Mat A) {
  DO(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  DO(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  return A;
}

static void add_stencil(Mat A, stencil terms, PetscInt step) {
  const PetscInt offsets[][2] = {{1, 0},  {-1, 0},          {0, 1},
                                 {0, -1}, {terms.reach, 0}, {-terms.reach, 0}};
  for (PetscInt p = 0; p < SIDE * SIDE; p++) {
    add(A, step * p, step * p, terms.shift);
    for (int k = 0; k < (terms.reach ? 6 : 4); k++) {
      const PetscInt x = p % SIDE + offsets[k][0], y = p / SIDE + offsets[k][1];
      const PetscScalar weight = k == 0 ? 1 + terms.wind : 1;
      const bool is_inside = x >= 0 && x < SIDE && y >= 0 && y < SIDE;
      if (is_inside) add(A, step * p, step * (y * SIDE + x), -weight);
      if (is_inside || !terms.floats) add(A, step * p, step * p, weight);
    }
  }
}

Mat grid(stencil terms) {
  Mat A = empty_matrix(MATAIJ, (PetscInt)SIDE * SIDE, 1);
  add_stencil(A, terms, 1);
  return assembled(A);
}

Mat windy_grid(void) {
#ifdef PETSC_USE_COMPLEX
  return grid((stencil){.wind = 0.5 + 0.25 * PETSC_i});
#else
  return grid((stencil){.wind = 0.5});
#endif
}

Mat saddle_point(void) {
  Mat A = empty_matrix(MATAIJ, (PetscInt)SIDE * SIDE, 2);
  add_stencil(A, (stencil){.shift = 1}, 2);
  for (PetscInt i = 0; i < 2 * SIDE * SIDE; i++) add(A, i, i ^ 1, 1), add(A, i, i, 0);
  return assembled(A);
}

static void add_bar(Mat A, const PetscInt ends[2], const PetscInt direction[2]) {
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++)
      add(A, 2 * ends[i / 2] + i % 2, 2 * ends[j / 2] + j % 2,
          (i / 2 == j / 2 ? 1.0 : -1.0) * (double)direction[i % 2] * (double)direction[j % 2]);
}

Mat truss(MatType type, bool is_free) {
  static const PetscInt bars[][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
  Mat A = empty_matrix(type, (PetscInt)TRUSS_LENGTH * TRUSS_HEIGHT, 2);
  for (PetscInt p = 0; p < TRUSS_LENGTH * TRUSS_HEIGHT; p++)
    for (int k = 0; k < 4; k++) {
      const PetscInt x = p / TRUSS_HEIGHT + bars[k][0], y = p % TRUSS_HEIGHT + bars[k][1];
      if (x < TRUSS_LENGTH && y >= 0 && y < TRUSS_HEIGHT)
        add_bar(A, (PetscInt[]){p, x * TRUSS_HEIGHT + y}, bars[k]);
    }
  for (PetscInt i = 0; i < 2 * TRUSS_HEIGHT && !is_free; i++) add(A, i, i, 1);
  return assembled(A);
}

Vec truss_coordinates(Mat A) {
  Vec xy = random_vector(A);
  PetscInt first, end;
  PetscScalar *values;
  DO(VecGetOwnershipRange(xy, &first, &end));
  DO(VecGetArray(xy, &values));
  for (PetscInt i = first; i < end; i++)
    values[i - first] = (double)(i % 2 ? i / 2 % TRUSS_HEIGHT : i / 2 / TRUSS_HEIGHT);
  DO(VecRestoreArray(xy, &values));
  return xy;
}

MatNullSpace rigid_motions(Mat A) {
  MatNullSpace motions;
  DO(MatNullSpaceCreateRigidBody(truss_coordinates(A), &motions));
  own_object(motions);
  return motions;
}

static Mat inner_of(Mat shell) {
  Mat A;
  DO(MatShellGetContext(shell, &A));
  return A;
}

static PetscErrorCode multiply(Mat shell, Vec x, Vec y) { return MatMult(inner_of(shell), x, y); }
static PetscErrorCode multiply_transpose(Mat shell, Vec x, Vec y) {
  return MatMultTranspose(inner_of(shell), x, y);
}

Mat shell_of(Mat A) {
  PetscInt rows;
  Mat shell;
  DO(MatGetLocalSize(A, &rows, NULL));
  DO(MatCreateShell(comm, rows, rows, PETSC_DECIDE, PETSC_DECIDE, A, &shell));
  own_object(shell);
  DO(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))multiply));
  DO(MatShellSetOperation(shell, MATOP_MULT_TRANSPOSE, (void (*)(void))multiply_transpose));
  return shell;
}

static unsigned long seeds;
void seed(unsigned value) { seeds = value; }

static PetscRandom generator(void) {
  PetscRandom random;
  int rank;
  MPI_Comm_rank(comm, &rank);
  DO(PetscRandomCreate(comm, &random));
  own_object(random);
  DO(PetscRandomSetSeed(random, 1000 * ++seeds + (unsigned long)rank));
  DO(PetscRandomSeed(random));
  return random;
}

Vec random_vector(Mat A) {
  Vec x;
  DO(MatCreateVecs(A, &x, NULL));
  own_object(x);
  DO(VecSetRandom(x, generator()));
  return x;
}

/* Its columns have gaps between them. */
Mat random_block(Mat A, PetscInt columns) {
  PetscInt rows;
  Mat X;
  DO(MatGetLocalSize(A, &rows, NULL));
  DO(MatCreateDense(comm, rows, PETSC_DECIDE, PETSC_DECIDE, columns,
                    scratch((int64_t)(rows + 3) * columns, sizeof(PetscScalar)), &X));
  own_object(X);
  DO(MatDenseSetLDA(X, rows + 3));
  DO(MatSetRandom(X, generator()));
  return X;
}

KSP solver_for(Mat A, Mat P, const char *options) {
  static int count;
  char prefix[16], line[1024], *end = line;
  KSP ksp;
  snprintf(prefix, sizeof prefix, "s%d_", ++count);
  for (; *options; options++)
    end += *options == '@' ? sprintf(end, "%s", prefix) : sprintf(end, "%c", *options);
  note("%s", line);
  DO(PetscOptionsInsertString(NULL, line));
  DO(KSPCreate(comm, &ksp));
  own_object(ksp);
  DO(KSPSetOptionsPrefix(ksp, prefix));
  DO(KSPSetOperators(ksp, A, P));
  DO(KSPSetFromOptions(ksp));
  return ksp;
}

PC pc_of(KSP ksp) {
  PC pc;
  DO(KSPGetPC(ksp, &pc));
  return pc;
}

PetscInt iterations_of(KSP ksp) {
  PetscInt count;
  DO(KSPGetIterationNumber(ksp, &count));
  return count;
}

KSPConvergedReason reason_of(KSP ksp) {
  KSPConvergedReason reason;
  DO(KSPGetConvergedReason(ksp, &reason));
  return reason;
}

double residual_of(Mat A, bool is_transposed, Vec b, Vec x) {
  Vec r = random_vector(A);
  PetscReal r_norm, b_norm;
  DO((is_transposed ? MatMultTranspose : MatMult)(A, x, r));
  DO(VecAXPY(r, -1, b));
  DO(VecNorm(r, NORM_2, &r_norm));
  DO(VecNorm(b, NORM_2, &b_norm));
  return r_norm / b_norm;
}

void expect_solution(KSP ksp, double residual) {
  Mat A;
  DO(KSPGetOperators(ksp, &A, NULL));
  Vec b = random_vector(A), x = random_vector(A);
  DO(MatMult(A, random_vector(A), b));
  DO(KSPSolve(ksp, b, x));
  CHECK_THAT(reason_of(ksp) > 0, "the reason is %s", KSPConvergedReasons[reason_of(ksp)]);
  const double found = residual_of(A, false, b, x);
  CHECK_THAT(found <= residual, "the residual is %g", found);
}

/* Only the first rank gets the text, so it tells the others. NaN if the text is not there. */
double number_after(KSP ksp, const char *text) {
  char *view;
  size_t length;
  PetscViewer viewer;
  FILE *stream = open_memstream(&view, &length);
  DO(PetscViewerASCIIOpenWithFILE(comm, stream, &viewer));
  DO(KSPView(ksp, viewer));
  DO(PetscViewerDestroy(&viewer));
  fclose(stream);
  const char *found = strstr(own(view, free), text);
  double number = found ? strtod(found + strlen(text), NULL) : NAN;
  MPI_Bcast(&number, 1, MPI_DOUBLE, 0, comm);
  return number;
}

bool shows(KSP ksp, const char *text) { return !isnan(number_after(ksp, text)); }
