/* A PETSc program that knows nothing of Spry: Poisson's equation on a cube, by the command line's
 * solver. It fails unless it finds the solution that b was made from. */
#include <petscdmda.h>
#include <petscksp.h>

static PetscErrorCode assemble(DM grid, Mat A) {
  const PetscScalar values[7] = {6, -1, -1, -1, -1, -1, -1};
  DMDALocalInfo own;
  PetscCall(DMDAGetLocalInfo(grid, &own));
  for (PetscInt k = own.zs; k < own.zs + own.zm; k++)
    for (PetscInt j = own.ys; j < own.ys + own.ym; j++)
      for (PetscInt i = own.xs; i < own.xs + own.xm; i++) {
        const MatStencil star[7] = {{k, j, i, 0},     {k, j, i - 1, 0}, {k, j, i + 1, 0},
                                    {k, j - 1, i, 0}, {k, j + 1, i, 0}, {k - 1, j, i, 0},
                                    {k + 1, j, i, 0}};
        PetscCall(MatSetValuesStencil(A, 1, star, 7, star, values, INSERT_VALUES));
      }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

int main(int argc, char **argv) {
  const DMBoundaryType ghosted = DM_BOUNDARY_GHOSTED; /* so entries outside the cube are dropped */
  DM grid;
  Mat A;
  Vec x, b;
  KSP ksp;
  PetscReal error;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, ghosted, ghosted, ghosted, DMDA_STENCIL_STAR, 17, 17, 17,
                         PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, NULL, &grid));
  PetscCall(DMSetFromOptions(grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, &A));
  PetscCall(assemble(grid, A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(x, 1));
  PetscCall(MatMult(A, x, b));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecShift(x, -1));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "largest error %.1e\n", (double)error));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&grid));
  PetscCall(PetscFinalize());
  return !(error < 1e-6);
}
