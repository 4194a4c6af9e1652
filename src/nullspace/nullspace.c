#include "nullspace/nullspace.h"
#include "matrix/operand.h"
#include "nullspace/parts.h"
#include "operator/spectrum.h"

/* Of vectors that the user gives, and of entries that they have rounded. */
static const double most_defect = 1e-4;

static void drop_operators(spry_nullspace *null) {
  spry_mat_destroy(spry_mat_take(&null->A));
  spry_mat_destroy(spry_mat_take(&null->M));
}

void spry_free_nullspace(spry_nullspace *null) {
  drop_operators(null);
  spry_free_projector(&null->right);
  spry_free_projector(&null->left);
  spry_arena_free(&null->arena);
  for (int j = 0; j < SPRY_MAX_MODES; j++) spry_vec_destroy(null->vectors[j]);
  *null = (spry_nullspace){0};
}

spry_status spry_find_defect(spry_op op, spry_mat *A, const spry_projector *p, double *defect) {
  SPRY_LOCAL_VEC *z = NULL;
  SPRY_LOCAL_VEC *y = NULL;
  double norm, usual;
  SPRY_TRY(spry_mat_work_vector(A, &z));
  SPRY_TRY(spry_mat_work_vector(A, &y));
  SPRY_TRY(spry_mix_columns(p, z));
  SPRY_TRY(spry_apply_to(op, A, z, y));
  SPRY_TRY(spry_vec_norm(A->comm, y, &norm));
  SPRY_TRY(spry_randomise(A, NULL, 0, y));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, y, z, z));
  SPRY_TRY(spry_apply_to(op, A, z, y));
  SPRY_TRY(spry_vec_norm(A->comm, y, &usual));
  *defect = norm == 0 ? 0 : norm / usual;
  return SPRY_OK;
}

spry_status spry_check_declared(spry_mat *A, spry_nullspace *null) {
  double defect;
  SPRY_REQUIRE(spry_mat_rows(A) == spry_mat_rows(null->right.Z),
               "A has changed its size; set its null space again");
  SPRY_TRY(spry_mat_place(null->right.Z, spry_mat_placement(A)));
  SPRY_TRY(spry_find_defect(SPRY_OP_N, A, &null->right, &defect));
  SPRY_REQUIRE(!(defect > most_defect), "%s not in the null space of A: |A z| is %.1e of its terms",
               null->is_given ? "the given vectors are" : "nullspace=constant, but the constant is",
               defect);
  null->is_exact = defect <= spry_rounding_in(A);
  return SPRY_OK;
}

/* Gram-Schmidt, twice. */
spry_status spry_orthonormalise_last(spry_comm *comm, int count, spry_vec *const *vectors,
                                     double *length) {
  spry_vec *last = vectors[count - 1];
  double norm;
  SPRY_TRY(spry_vec_norm(comm, last, &norm));
  SPRY_REQUIRE(isfinite(norm), "a null vector is not finite");
  if ((*length = norm) == 0) return SPRY_OK;
  SPRY_TRY(spry_vec_rescale(spry_real(1 / norm), last));
  for (int k = 0; k < 2 * (count - 1); k++) {
    spry_scalar sums[SPRY_MAX_SUMS] = {0};
    SPRY_TRY(SPRY_RUN_REDUCTION(dot, comm, sums, {vectors[k % (count - 1)], last}));
    SPRY_TRY(spry_vec_combine(spry_times(spry_real(-1), sums[0]), vectors[k % (count - 1)],
                              spry_real(1), last));
  }
  SPRY_TRY(spry_vec_norm(comm, last, length));
  return *length > most_defect * most_defect ? spry_vec_rescale(spry_real(1 / *length), last)
                                             : SPRY_OK;
}

static spry_status copy_column(const spry_operand *X, int32_t j, spry_vec *x) {
  void *from, *to;
  SPRY_TRY(spry_vec_access(X->vector, SPRY_ON_HOST, SPRY_READ, &from));
  SPRY_TRY(spry_vec_access(x, SPRY_ON_HOST, SPRY_OVERWRITE, &to));
  for (int64_t i = 0; i < X->rows; i++)
    spry_store(x->type, to, i, spry_load(x->type, from, i * X->row_step + j * X->column_step));
  return SPRY_OK;
}

spry_status spry_null_vectors_operand(const spry_mat *A, const spry_block *vectors,
                                      spry_operand *X) {
  SPRY_TRY(spry_require_square(A, "a null space", ""));
  SPRY_TRY(spry_block_operand(vectors, "the block of null vectors", A, spry_mat_rows(A), X));
  SPRY_REQUIRE(X->cols >= 1 && X->cols <= SPRY_MAX_MODES,
               "there are %d null vectors, outside 1 to %d", X->cols, SPRY_MAX_MODES);
  return spry_require_same(A->comm, X->cols, "the number of null vectors");
}

spry_status spry_give_nullspace(spry_mat *A, const spry_block *vectors, spry_nullspace *null) {
  SPRY_LOCAL_OPERAND X = {0};
  SPRY_TRY(spry_null_vectors_operand(A, vectors, &X));
  *null = (spry_nullspace){.is_given = true, .is_declared = true, .components.count = 1};
  for (int32_t j = 0; j < X.cols; j++) {
    double length;
    SPRY_TRY(spry_mat_work_vector(A, &null->vectors[null->count++]));
    SPRY_TRY(copy_column(&X, j, null->vectors[j]));
    SPRY_TRY(spry_orthonormalise_last(A->comm, null->count, null->vectors, &length));
    SPRY_REQUIRE(length > fmax(most_defect * most_defect, spry_rounding_in(A)),
                 "null vector %d (counting from 1) is zero, or depends on those before it", j + 1);
  }
  SPRY_TRY(spry_make_projector(A, null->components, null->count, null->vectors, &null->right));
  return spry_check_declared(A, null);
}

static spry_status update(spry_mat *A, const spry_options *o, spry_nullspace *null) {
  spry_free_projector(&null->left);
  SPRY_TRY(null->is_given ? spry_check_declared(A, null) : spry_find_constants(A, o, null));
  return spry_is_singular(null) ? spry_compare_sides(A, null) : SPRY_OK;
}

spry_status spry_update_nullspace(spry_mat *A, const spry_options *options, spry_nullspace *null) {
  const spry_status status = SPRY_COLLECTIVELY(A->comm, update(A, options, null));
  if (status != SPRY_OK && !null->is_given) spry_free_nullspace(null);
  return status;
}

/* An exact Hermitian A keeps a residual in its range, and a diagonal M magnifies nothing, so those
 * stay as they are and keep their fused kernels. */
spry_status spry_project_system(spry_nullspace *null, const spry_method *method, spry_mat *M,
                                spry_system *system) {
  const spry_projector *left = spry_left_of(null), *right = &null->right;
  const bool keeps_range = null->is_exact && method->is_hermitian;
  drop_operators(null);
  if (!left->Z || method == &spry_lsqr_method || (keeps_range && spry_is_plain(system)))
    return SPRY_OK;
  SPRY_TRY(spry_projected_operator(left, SPRY_OP_N, M, right, &null->M));
  system->M = null->M, system->diagonal = NULL;
  if (keeps_range) return SPRY_OK;
  SPRY_TRY(spry_projected_operator(right, SPRY_OP_N, system->A, left, &null->A));
  system->A = null->A;
  return SPRY_OK;
}
