#include "nullspace/nullspace.h"
#include "matrix/algebra/rows.h"
#include "matrix/operand.h"
#include "nullspace/floating.h"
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

/* |op(A) z| over what it is with z's elements scrambled, for a z from all of the projector. */
static spry_status find_defect(spry_op op, spry_mat *A, const spry_projector *p, double *defect) {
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

static double rounding_in(const spry_mat *A) { return 32 * spry_epsilon_of(A->shape.type); }

static spry_status check_declared(spry_mat *A, spry_nullspace *null) {
  double defect;
  SPRY_REQUIRE(spry_mat_rows(A) == spry_mat_rows(null->right.Z),
               "A has changed its size; set its null space again");
  SPRY_TRY(spry_mat_place(null->right.Z, spry_mat_placement(A)));
  SPRY_TRY(find_defect(SPRY_OP_N, A, &null->right, &defect));
  SPRY_REQUIRE(!(defect > most_defect), "%s not in the null space of A: |A z| is %.1e of its terms",
               null->is_given ? "the given vectors are" : "nullspace=constant, but the constant is",
               defect);
  null->is_exact = defect <= rounding_in(A);
  return SPRY_OK;
}

/* Gram-Schmidt, twice. `length` is the share of the last vector that is left. */
static spry_status orthonormalise_last(spry_comm *comm, int count, spry_vec *const *vectors,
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

spry_status spry_give_nullspace(spry_mat *A, const spry_block *vectors, spry_nullspace *null) {
  SPRY_LOCAL_OPERAND X = {0};
  SPRY_TRY(spry_require_square(A, "a null space", ""));
  SPRY_TRY(spry_block_operand(vectors, "the block of null vectors", A, spry_mat_rows(A), &X));
  SPRY_REQUIRE(X.cols >= 1 && X.cols <= SPRY_MAX_MODES,
               "there are %d null vectors, outside 1 to %d", X.cols, SPRY_MAX_MODES);
  SPRY_TRY(spry_require_same(A->comm, X.cols, "the number of null vectors"));
  *null = (spry_nullspace){.is_given = true, .is_declared = true, .components.count = 1};
  for (int32_t j = 0; j < X.cols; j++) {
    double length;
    SPRY_TRY(spry_mat_work_vector(A, &null->vectors[null->count++]));
    SPRY_TRY(copy_column(&X, j, null->vectors[j]));
    SPRY_TRY(orthonormalise_last(A->comm, null->count, null->vectors, &length));
    SPRY_REQUIRE(length > fmax(most_defect * most_defect, rounding_in(A)),
                 "null vector %d (counting from 1) is zero, or depends on those before it", j + 1);
  }
  SPRY_TRY(spry_make_projector(A, null->components, null->count, null->vectors, &null->right));
  return check_declared(A, null);
}

/* In a saddle-point matrix it is the multiplier that floats, so the constant is then only in the
 * rows with a zero on the diagonal. An empty row is no sign of that. */
static spry_status make_constant(spry_mat *A, spry_vec *v) {
  SPRY_LOCAL_VEC *norms = NULL;
  spry_scalar hollow[SPRY_MAX_SUMS] = {0}, empty[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_mat_diagonal(spry_diagonal_block(A), v));
  SPRY_TRY(SPRY_RUN_REDUCTION(invert, A->comm, hollow, {v}));
  if (hollow[0].re == 0) return spry_vec_fill(v, 1);
  SPRY_TRY(spry_mat_work_vector(A, &norms));
  SPRY_TRY(spry_row_lengths(SPRY_OP_N, A, norms));
  SPRY_TRY(SPRY_RUN_REDUCTION(invert, A->comm, empty, {norms}));
  if (hollow[0].re == empty[0].re) return spry_vec_fill(v, 1);
  void *values;
  SPRY_TRY(spry_vec_access(v, SPRY_ON_HOST, SPRY_UPDATE, &values));
  for (int64_t i = 0; i < v->size; i++)
    spry_store(v->type, values, i, spry_real(spry_is_zero(spry_load(v->type, values, i))));
  return SPRY_OK;
}

static spry_status still_floats(spry_mat *A, spry_nullspace *null, bool *does_float) {
  SPRY_LOCAL_VEC *z = NULL;
  SPRY_TRY(spry_mat_work_vector(A, &z));
  SPRY_TRY(spry_mix_columns(&null->right, z));
  return spry_test_floating(A, z, null->is_declared, does_float, &null->is_exact);
}

/* The last test covers what ranks cannot see of an unsymmetric pattern. */
static spry_status find_constants(spry_mat *A, bool is_declared, spry_nullspace *null,
                                  bool *are_found) {
  spry_free_nullspace(null);
  *null = (spry_nullspace){
      .is_declared = is_declared, .arena.ctx = spry_mat_context(A), .components.count = 1};
  SPRY_TRY(spry_mat_work_vector(A, &null->vectors[null->count++]));
  spry_vec *v = null->vectors[0];
  SPRY_TRY(spry_has_entries(A) ? make_constant(A, v) : spry_vec_fill(v, 1));
  if (spry_has_entries(A))
    SPRY_TRY(spry_find_floating(A, v, is_declared, &null->arena, &null->components));
  if (null->components.count > 0)
    SPRY_TRY(spry_make_projector(A, null->components, 1, &v, &null->right));
  *are_found = spry_is_singular(null);
  if (!*are_found) return SPRY_OK;
  return spry_has_entries(A) ? still_floats(A, null, are_found) : check_declared(A, null);
}

static spry_status follow_option(spry_mat *A, const spry_options *o, spry_nullspace *null,
                                 bool *is_singular) {
  const bool is_declared = o->nullspace == SPRY_CONSTANT_NULLSPACE;
  if (is_declared) SPRY_TRY(spry_require_square(A, "nullspace=constant", ""));
  if (!is_declared && (o->nullspace == SPRY_NO_NULLSPACE || o->method == SPRY_METHOD_lsqr ||
                       !spry_has_entries(A) || !spry_mat_is_square(A)))
    return SPRY_OK;
  if (spry_is_singular(null) && spry_has_entries(A)) SPRY_TRY(still_floats(A, null, is_singular));
  if (!*is_singular) SPRY_TRY(find_constants(A, is_declared, null, is_singular));
  SPRY_REQUIRE(*is_singular || !is_declared || spry_total_rows(A) == 0,
               "nullspace=constant, but on no connected component do the rows of A sum to zero");
  return SPRY_OK;
}

spry_status spry_update_nullspace(spry_mat *A, const spry_options *options, spry_nullspace *null) {
  spry_free_projector(&null->left);
  null->has_sought_left = false;
  if (null->is_given) return check_declared(A, null);
  bool is_singular = false;
  const spry_status status =
      SPRY_COLLECTIVELY(A->comm, follow_option(A, options, null, &is_singular));
  if (status != SPRY_OK || !is_singular) spry_free_nullspace(null);
  return status;
}

/* An exact Hermitian A keeps a residual in its range, and a diagonal M magnifies nothing, so those
 * stay as they are and keep their fused kernels. */
spry_status spry_project_system(spry_nullspace *null, const spry_method *method, spry_mat *M,
                                spry_system *system) {
  const spry_projector *left = spry_left_of(null), *right = &null->right;
  const bool keeps_range = null->is_exact && method->is_hermitian;
  drop_operators(null);
  if (!spry_is_singular(null) || (keeps_range && spry_is_plain(system))) return SPRY_OK;
  SPRY_TRY(spry_projected_operator(left, SPRY_OP_N, M, right, &null->M));
  system->M = null->M, system->diagonal = NULL;
  if (keeps_range) return SPRY_OK;
  SPRY_TRY(spry_projected_operator(right, SPRY_OP_N, system->A, left, &null->A));
  system->A = null->A;
  return SPRY_OK;
}

static spry_status make_adjoint_solver(spry_mat *A, spry_mat *M, int64_t maxit,
                                       const spry_projector *p, spry_mat **inverse) {
  SPRY_LOCAL_MAT *adjoint = NULL;
  SPRY_LOCAL_MAT *precond = NULL;
  spry_options o;
  spry_options_reset(&o);
  o.method = SPRY_METHOD_gmres, o.restart = 100, o.maxit = maxit;
  o.rtol = pow(spry_epsilon_of(A->shape.type), 0.75);
  SPRY_TRY(spry_projected_operator(p, SPRY_OP_H, A, p, &adjoint));
  SPRY_TRY(spry_projected_operator(p, SPRY_OP_H, M, p, &precond));
  return spry_iteration_operator((spry_system){.A = adjoint, .M = precond}, &o, inverse);
}

/* Each null vector z gives one of the adjoint, z + w, for the w that is orthogonal to all z and has
 * A^H w = -A^H z. One solve serves all components. */
static spry_status solve_for_left(spry_mat *A, spry_mat *inverse, spry_nullspace *null,
                                  spry_vec **found) {
  SPRY_LOCAL_VEC *z = NULL;
  SPRY_LOCAL_VEC *image = NULL;
  SPRY_TRY(spry_mat_work_vector(A, &z));
  SPRY_TRY(spry_mat_work_vector(A, &image));
  for (int j = 0; j < null->count; j++) {
    SPRY_TRY(null->is_given ? spry_vec_copy(null->vectors[j], z)
                            : spry_mix_columns(&null->right, z));
    SPRY_TRY(spry_mat_work_vector(A, &found[j]));
    SPRY_TRY(spry_apply_to(SPRY_OP_H, A, z, image));
    SPRY_TRY(spry_project(&null->right, image, NULL));
    SPRY_TRY(spry_apply_to(SPRY_OP_N, inverse, image, found[j]));
    SPRY_TRY(spry_vec_combine(spry_real(1), z, spry_real(-1), found[j]));
    SPRY_TRY(orthonormalise_last(A->comm, j + 1, found, &(double){0}));
  }
  return spry_make_projector(A, null->components, null->count, found, &null->left);
}

static spry_status seek_left(spry_mat *A, spry_mat *M, int64_t maxit, spry_nullspace *null,
                             spry_vec **found) {
  SPRY_LOCAL_MAT *inverse = NULL;
  double right, left;
  SPRY_TRY(find_defect(SPRY_OP_N, A, &null->right, &right));
  SPRY_TRY(find_defect(SPRY_OP_H, A, &null->right, &left));
  if (left <= fmax(16 * right, rounding_in(A))) return SPRY_OK;
  SPRY_TRY(make_adjoint_solver(A, M, maxit, &null->right, &inverse));
  SPRY_TRY(solve_for_left(A, inverse, null, found));
  if (null->left.Z) SPRY_TRY(find_defect(SPRY_OP_H, A, &null->left, &left));
  if (left <= fmax(16 * right, sqrt(spry_epsilon_of(A->shape.type)))) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_LIMIT, "the solve for the null space of the adjoint did not converge");
}

spry_status spry_seek_left(spry_mat *A, spry_mat *M, int64_t maxit, spry_nullspace *null) {
  spry_vec *found[SPRY_MAX_MODES] = {NULL};
  const spry_status status = SPRY_COLLECTIVELY(A->comm, seek_left(A, M, maxit, null, found));
  for (int j = 0; j < null->count; j++) spry_vec_destroy(found[j]);
  if (status != SPRY_OK) spry_free_projector(&null->left);
  null->has_sought_left = status == SPRY_OK;
  return status;
}
