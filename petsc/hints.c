/* What a program has said of its matrix: its near null space or coordinates, and its null space. */
#include "plugin.h"

static PetscErrorCode id_of(MatNullSpace space, PetscObjectId *id) {
  *id = 0;
  return space ? PetscObjectGetId((PetscObject)space, id) : PETSC_SUCCESS;
}

/* The space's vectors, with the constant first, in an array for the caller to free. A space that is
 * only a function has no columns. */
static PetscErrorCode list_vectors(MatNullSpace space, PetscInt rows, spry_block *block) {
  PetscBool has_constant = PETSC_FALSE;
  PetscInt count = 0;
  const Vec *vectors;
  PetscScalar *column;
  if (space) PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  *block = (spry_block){.rows = rows, .cols = count + has_constant};
  PetscCall(PetscMalloc1(rows * block->cols + 1, &column));
  block->array = column;
  for (PetscInt i = 0; i < rows && has_constant; i++) *column++ = 1;
  for (PetscInt j = 0; j < count; j++, column += rows) {
    const PetscScalar *values;
    PetscCall(VecGetArrayRead(vectors[j], &values));
    PetscCall(PetscArraycpy(column, values, rows));
    PetscCall(VecRestoreArrayRead(vectors[j], &values));
  }
  return PETSC_SUCCESS;
}

/* Coordinates give the modes only of a solid, which has an unknown for each axis. Its block size
 * need not have been set. */
static PetscErrorCode has_solid(PC pc, PetscInt rows, PetscInt block_size, bool *answer) {
  const plugin *self = plugin_of(pc);
  const PetscInt dimensions = self->coordinates.dimensions;
  *answer = (dimensions == 2 || dimensions == 3) && (block_size == 1 || block_size == dimensions) &&
            self->coordinates.count == rows;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, answer, 1, MPI_C_BOOL, MPI_LAND,
                             PetscObjectComm((PetscObject)pc)));
  return PETSC_SUCCESS;
}

PetscErrorCode give_modes(PC pc, linear_system *system) {
  const plugin *self = plugin_of(pc);
  const PetscInt rows = system->P.rows, dimensions = self->coordinates.dimensions;
  MatNullSpace space;
  PetscObjectId id;
  PetscCall(MatGetNearNullSpace(pc->pmat, &space));
  if (!space && pc->mat) PetscCall(MatGetNearNullSpace(pc->mat, &space));
  PetscCall(id_of(space, &id));
  if (id == system->modes && self->coordinates.changes == system->coordinates) return PETSC_SUCCESS;

  PetscInt block_size;
  bool is_solid;
  spry_block modes;
  PetscCall(MatGetBlockSize(pc->pmat, &block_size));
  PetscCall(has_solid(pc, rows, block_size, &is_solid));
  PetscCall(list_vectors(space, rows, &modes));
  const spry_status status =
      modes.cols == 0 && is_solid
          ? spry_mat_set_coordinates(system->P.matrix, rows / dimensions, dimensions,
                                     self->coordinates.values)
          : spry_mat_set_modes(system->P.matrix, block_size <= MOST_BLOCK_SIZE ? block_size : 1,
                               modes.cols > 0 ? &modes : NULL);
  PetscCall(PetscFree(modes.array));
  CALL_SPRY(pc, status);
  system->modes = id;
  system->coordinates = self->coordinates.changes;
  return PETSC_SUCCESS;
}

PetscErrorCode give_null_space(Mat A, bool is_transposed, linear_system *system) {
  MatNullSpace space;
  PetscObjectId id;
  spry_block vectors;
  PetscCall((is_transposed ? MatGetTransposeNullSpace : MatGetNullSpace)(A, &space));
  PetscCall(id_of(space, &id));
  if (id == system->null_space) return PETSC_SUCCESS;
  PetscCall(list_vectors(space, system->P.rows, &vectors));
  const spry_status status =
      spry_solver_set_nullspace(system->solver, vectors.cols > 0 ? &vectors : NULL);
  PetscCall(PetscFree(vectors.array));
  CALL_SPRY(A, status);
  system->null_space = id;
  return PETSC_SUCCESS;
}
