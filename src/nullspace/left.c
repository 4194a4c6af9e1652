/* The null space of the adjoint, which decides what part of b can be met. */
#include "nullspace/parts.h"
#include "operator/spectrum.h"

/* A callback need not have an adjoint. */
spry_status spry_compare_sides(spry_mat *A, spry_nullspace *null) {
  double right, left;
  null->has_equal_sides = !spry_has_entries(A);
  if (!null->has_equal_sides) SPRY_TRY(spry_looks_hermitian(A, NULL, &null->has_equal_sides));
  if (null->has_equal_sides) return SPRY_OK;
  SPRY_TRY(spry_find_defect(SPRY_OP_N, A, &null->right, &right));
  SPRY_TRY(spry_find_defect(SPRY_OP_H, A, &null->right, &left));
  null->has_equal_sides = left <= fmax(16 * right, spry_rounding_in(A));
  return SPRY_OK;
}

typedef struct {
  spry_mat *A, *M, *inverse; /* all adjoints */
  spry_vec *found[SPRY_MAX_MODES], *z, *image;
} adjoint_system;

static void drop_system(adjoint_system *s) {
  spry_mat *const matrices[] = {s->inverse, s->A, s->M};
  for (int j = 0; j < 3; j++) spry_mat_destroy(matrices[j]);
  for (int j = 0; j < SPRY_MAX_MODES; j++) spry_vec_destroy(s->found[j]);
  spry_vec_destroy(s->z);
  spry_vec_destroy(s->image);
}

static spry_status make_system(spry_mat *A, spry_mat *M, int64_t maxit, const spry_projector *right,
                               adjoint_system *s) {
  static const spry_projector nothing;
  spry_options o;
  spry_options_reset(&o);
  o.method = SPRY_METHOD_gmres, o.restart = 100, o.maxit = maxit;
  o.rtol = pow(spry_epsilon_of(A->shape.type), 0.75);
  SPRY_TRY(spry_mat_work_vector(A, &s->z));
  SPRY_TRY(spry_mat_work_vector(A, &s->image));
  SPRY_TRY(spry_projected_operator(&nothing, SPRY_OP_H, A, right, &s->A));
  SPRY_TRY(spry_projected_operator(&nothing, SPRY_OP_H, M, &nothing, &s->M));
  return spry_iteration_operator((spry_system){.A = s->A, .M = s->M}, &o, &s->inverse);
}

/* Solves A^H y = 0 from M^H z, for a null vector z. No step of the method can cancel that start,
 * since each is M^H times a vector orthogonal to z. A little of z serves where M leaves a zero.
 * One solve does for all components. */
static spry_status solve_for(int j, const spry_nullspace *null, adjoint_system *s) {
  double length;
  SPRY_TRY(null->is_given ? spry_vec_copy(null->vectors[j], s->z)
                          : spry_mix_columns(&null->right, s->z));
  SPRY_TRY(spry_mat_work_vector(s->A, &s->found[j]));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->M, s->z, s->found[j]));
  SPRY_TRY(spry_vec_norm(s->A->comm, s->found[j], &length));
  SPRY_TRY(
      spry_vec_combine(spry_real(length > 0 ? length / 128 : 1), s->z, spry_real(1), s->found[j]));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->A, s->found[j], s->image));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->inverse, s->image, s->z));
  SPRY_TRY(spry_vec_combine(spry_real(-1), s->z, spry_real(1), s->found[j]));
  SPRY_TRY(spry_vec_norm(s->A->comm, s->found[j], &length));
  if (!isfinite(length)) return SPRY_FAIL(SPRY_ERR_LIMIT, "the solve with the adjoint overflowed");
  return spry_orthonormalise_last(s->A->comm, j + 1, s->found, &length);
}

static spry_status seek_left(spry_mat *A, spry_mat *M, int64_t maxit, spry_nullspace *null) {
  __attribute__((cleanup(drop_system))) adjoint_system s = {0};
  double right, left = HUGE_VAL;
  SPRY_TRY(make_system(A, M, maxit, &null->right, &s));
  for (int j = 0; j < null->count; j++) SPRY_TRY(solve_for(j, null, &s));
  SPRY_TRY(spry_make_projector(A, null->components, null->count, s.found, &null->left));
  SPRY_TRY(spry_find_defect(SPRY_OP_N, A, &null->right, &right));
  if (null->left.Z) SPRY_TRY(spry_find_defect(SPRY_OP_H, A, &null->left, &left));
  if (left <= fmax(16 * right, sqrt(spry_epsilon_of(A->shape.type)))) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_LIMIT, "the solve with the adjoint did not converge");
}

/* An inner solver with no transpose refuses it as an argument. */
spry_status spry_seek_left(spry_mat *A, spry_mat *M, int64_t maxit, spry_nullspace *null) {
  const spry_status status = SPRY_COLLECTIVELY(A->comm, seek_left(A, M, maxit, null));
  if (status != SPRY_OK) spry_free_projector(&null->left);
  return status == SPRY_ERR_LIMIT || status == SPRY_ERR_ARGUMENT ? SPRY_OK : status;
}
