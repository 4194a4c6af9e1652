/* Problems and checks for the tests of the plug-in, which reach it only through PETSc. Each object
 * that is made here lasts until the test ends. */
#pragma once

#include "support/harness.h"

#include <petscksp.h>

/* PETSc's errors print nothing in these tests. */
#define DO(call) CHECK_THAT((call) == 0, "%s: %s", #call, latest_error)
#define REFUSES(text, call)                                                              \
  CHECK_THAT((call) != 0 && strstr(latest_error, text), "expected '%s', got '%s'", text, \
             latest_error)
extern char latest_error[1024];

/* Where the problems are made. On several ranks the second has no rows, if `has_empty_rank`. */
extern MPI_Comm comm;
extern bool has_empty_rank;

void own_object(void *object);

/* The five-point stencil on a square grid. */
typedef struct {
  PetscScalar wind; /* makes it unsymmetric */
  PetscReal shift;  /* is added to the diagonal */
  PetscInt reach;   /* if not 0, also couples each point to the one so far along its row */
  bool floats;      /* Neumann conditions, in place of Dirichlet's */
} stencil;

Mat grid(stencil terms);

/* Unsymmetric, and complex if PETSc is. */
Mat windy_grid(void);

/* A long plane truss, with two unknowns a node, whose left end is held unless it is free. */
Mat truss(MatType type, bool is_free);
Vec truss_coordinates(Mat A);
MatNullSpace rigid_motions(Mat A);

/* Two unknowns a point: a grid's, and a multiplier that has a zero on the diagonal. */
Mat saddle_point(void);

/* A matrix that has only A's products. */
Mat shell_of(Mat A);

Vec random_vector(Mat A);
Mat random_block(Mat A, PetscInt columns);

/* With a prefix, as programs that have several solvers give them. In `options`, "-@" stands for it.
 */
KSP solver_for(Mat A, Mat P, const char *options);
#define PREONLY "-@ksp_type preonly -@pc_type spry "
#define UNDER(method) "-@ksp_rtol 1e-9 -@pc_type spry -@ksp_type " #method " "

PC pc_of(KSP ksp);
PetscInt iterations_of(KSP ksp);
KSPConvergedReason reason_of(KSP ksp);

/* |b - A x| / |b|, by PETSc's arithmetic. */
double residual_of(Mat A, bool is_transposed, Vec b, Vec x);

/* Solves with the KSP's Amat for a b in its range, to at least this residual. */
void expect_solution(KSP ksp, double residual);

/* Whether -ksp_view has the text, and the number after it. */
bool shows(KSP ksp, const char *text);
double number_after(KSP ksp, const char *text);
