/* Spry's matrix for one of PETSc's. */
#include "plugin.h"

static PetscErrorCode is_triangle(Mat A, PetscBool *answer) {
  return PetscObjectBaseTypeCompareAny((PetscObject)A, answer, MATSEQSBAIJ, MATMPISBAIJ, "");
}

/* Other types may be made of parts, which can change without a change of their state. */
PetscErrorCode is_stored(Mat A, PetscBool *answer) {
  return PetscObjectBaseTypeCompareAny((PetscObject)A, answer, MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ,
                                       MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ, "");
}

PetscErrorCode is_copy_of(const matrix_copy *copy, Mat A, bool *answer) {
  PetscObjectId id;
  PetscObjectState state;
  PetscCall(PetscObjectGetId((PetscObject)A, &id));
  PetscCall(PetscObjectStateGet((PetscObject)A, &state));
  *answer = copy->id == id && copy->state == state;
  return PETSC_SUCCESS;
}

PetscErrorCode free_copy(matrix_copy *copy) {
  spry_mat_destroy(copy->matrix);
  PetscCall(PetscFree3(copy->offsets, copy->columns, copy->values));
  PetscCall(VecDestroy(&copy->in));
  PetscCall(VecDestroy(&copy->out));
  *copy = (matrix_copy){0};
  return PETSC_SUCCESS;
}

/* PETSc's state of the pattern says nothing of another Mat, so the indices are compared. */
static PetscErrorCode read_rows(Mat A, matrix_copy *copy, bool *has_same_pattern) {
  PetscInt first, end;
  MatInfo info;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  PetscCheck(info.nz_used <= INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Spry takes fewer than 2^31 entries on a rank, and this one has %.0f", info.nz_used);
  const PetscInt rows = end - first, count = (PetscInt)info.nz_used;
  bool is_same =
      copy->matrix && copy->offsets && copy->rows == rows && copy->offsets[rows] == count;
  if (!is_same) {
    PetscCall(free_copy(copy));
    PetscCall(PetscMalloc3(rows + 1, &copy->offsets, count, &copy->columns, count, &copy->values));
    copy->rows = rows;
    copy->offsets[0] = 0;
  }
  for (PetscInt i = 0; i < rows; i++) {
    const PetscInt start = copy->offsets[i], *columns;
    const PetscScalar *values;
    PetscInt length;
    PetscCall(MatGetRow(A, first + i, &length, &columns, &values));
    is_same = is_same && copy->offsets[i + 1] == start + length;
    copy->offsets[i + 1] = start + length;
    for (PetscInt k = 0; k < length; k++) {
      is_same = is_same && copy->columns[start + k] == columns[k];
      copy->columns[start + k] = columns[k];
      copy->values[start + k] = values[k];
    }
    PetscCall(MatRestoreRow(A, first + i, &length, &columns, &values));
  }
  *has_same_pattern = is_same;
  return PETSC_SUCCESS;
}

/* The rows of an SBAIJ matrix lack their left half, and Spry has no distributed transpose. */
static PetscErrorCode read_whole_rows(Mat A, bool is_transposed, matrix_copy *copy,
                                      bool *has_same_pattern) {
  Mat whole = NULL, transpose = NULL;
  PetscBool is_half;
  PetscCall(is_triangle(A, &is_half));
  if (is_half) PetscCall(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &whole));
  if (is_transposed) PetscCall(MatTranspose(whole ? whole : A, MAT_INITIAL_MATRIX, &transpose));
  const PetscErrorCode error = read_rows(transpose ? transpose
                                         : whole   ? whole
                                                   : A,
                                         copy, has_same_pattern);
  PetscCall(MatDestroy(&whole));
  PetscCall(MatDestroy(&transpose));
  return error;
}

static spry_status make_pattern(spry_context *ctx, matrix_copy *copy) {
  const spry_entry_arrays arrays = {.count = copy->offsets[copy->rows],
                                    .index_type =
                                        sizeof(PetscInt) == sizeof(int32_t) ? SPRY_I32 : SPRY_I64,
                                    .row_offsets = copy->offsets,
                                    .col_indices = copy->columns,
                                    .is_pattern = true};
  spry_partition *rows = NULL;
  spry_mat_destroy(copy->matrix);
  copy->matrix = NULL;
  spry_status status = spry_partition_from_count(ctx, copy->rows, &rows);
  if (status == SPRY_OK)
    status = spry_mat_from_arrays_on(rows, NULL, SCALAR_TYPE, SPRY_DEFAULT_FORMAT, &arrays,
                                     &copy->matrix);
  spry_partition_destroy(rows);
  return status;
}

static PetscErrorCode copy_entries(spry_context *ctx, Mat A, bool is_transposed, matrix_copy *copy,
                                   bool *is_another) {
  bool has_same_pattern = false;
  copy->id = 0;
  PetscCall(read_whole_rows(A, is_transposed, copy, &has_same_pattern));
  *is_another = !has_same_pattern;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_another, 1, MPI_C_BOOL, MPI_LOR,
                             PetscObjectComm((PetscObject)A)));
  if (*is_another) CALL_SPRY(A, make_pattern(ctx, copy));
  CALL_SPRY(A, spry_mat_set_values(copy->matrix, SPRY_ON_HOST, copy->values));
  PetscCall(PetscObjectGetId((PetscObject)A, &copy->id));
  return PetscObjectStateGet((PetscObject)A, &copy->state);
}

/* y = op(A) x, where the copy's own A may be a transpose too. */
static PetscErrorCode multiply_arrays(const matrix_copy *copy, spry_op op, const PetscScalar *x,
                                      PetscScalar *y) {
  PetscCall(VecPlaceArray(copy->out, y));
  PetscScalar *in;
  PetscCall(VecGetArrayWrite(copy->in, &in));
  PetscCall(PetscArraycpy(in, x, copy->rows));
  PetscCall(VecRestoreArrayWrite(copy->in, &in));
  if (op == SPRY_OP_H) PetscCall(VecConjugate(copy->in));
  PetscErrorCode error = ((op != SPRY_OP_N) != copy->is_transposed ? MatMultTranspose : MatMult)(
      copy->called, copy->in, copy->out);
  if (op == SPRY_OP_H) PetscCall(VecConjugate(copy->out));
  PetscCall(VecResetArray(copy->out));
  return error;
}

static spry_status multiply(void *copy, spry_op op, spry_vec *x, spry_vec *y) {
  const void *in;
  void *out;
  spry_status status = spry_vec_view(x, SPRY_ON_HOST, &in);
  if (status != SPRY_OK) return status;
  status = spry_vec_overwrite(y, SPRY_ON_HOST, &out);
  if (status == SPRY_OK) {
    if (multiply_arrays(copy, op, in, out) != PETSC_SUCCESS) status = SPRY_ERR_ARGUMENT;
    spry_vec_release(y);
  }
  spry_vec_release(x);
  return status;
}

static PetscErrorCode make_operator(spry_context *ctx, Mat A, matrix_copy *copy) {
  spry_partition *rows;
  PetscCall(free_copy(copy));
  PetscCall(MatGetLocalSize(A, &copy->rows, NULL));
  PetscCall(MatCreateVecs(A, &copy->in, &copy->out));
  CALL_SPRY(A, spry_partition_from_count(ctx, copy->rows, &rows));
  const spry_status status =
      spry_mat_from_callback_on(rows, NULL, SCALAR_TYPE, multiply, copy, &copy->matrix);
  spry_partition_destroy(rows);
  CALL_SPRY(A, status);
  return PETSC_SUCCESS;
}

static PetscErrorCode check_square(Mat A) {
  PetscBool is_square;
  PetscCall(MatHasCongruentLayouts(A, &is_square));
  PetscCheck(is_square, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_SIZ,
             "Spry needs a square matrix, with as many columns as rows on each rank");
  return PETSC_SUCCESS;
}

PetscErrorCode update_copy(spry_context *ctx, Mat A, bool is_transposed, matrix_copy *copy,
                           bool *is_another) {
  PetscBool has_entries;
  bool is_current;
  *is_another = false;
  PetscCall(is_copy_of(copy, A, &is_current));
  if (is_current) return PETSC_SUCCESS;
  PetscCall(check_square(A));
  PetscCall(is_stored(A, &has_entries));
  if (has_entries) {
    PetscCall(PetscLogEventBegin(copying_event, A, 0, 0, 0));
    const PetscErrorCode error = copy_entries(ctx, A, is_transposed, copy, is_another);
    PetscCall(PetscLogEventEnd(copying_event, A, 0, 0, 0));
    return error;
  }
  *is_another = !copy->called;
  if (*is_another) PetscCall(make_operator(ctx, A, copy));
  copy->called = A;
  copy->is_transposed = is_transposed;
  return PETSC_SUCCESS;
}
