/* The nodes and the modes that a hierarchy starts from: those that are given if they fit the
 * matrix, and else those that it shows itself. */
#include "backend/kernels/setup/copies.h"
#include "precond/amg/hierarchy.h"

/* Whether they have the shape of those that come from coordinates. */
static bool are_rigid(const spry_modes *modes) {
  const int32_t size = modes->block_size;
  return modes->vectors && (size == 2 || size == 3) && modes->count == spry_rigid_motions(size);
}

/* The square of what a step of Jacobi takes from x, over that of x. It is near 0 for a smooth
 * vector, and near 1 for noise. */
static spry_status roughness(const spry_hierarchy *h, spry_vec *weights, spry_vec *x,
                             double *share) {
  SPRY_LOCAL_VEC *y = NULL;
  spry_scalar squares[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_mat_work_vector(h->A, &y));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, h->A, x, y));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, weights, y, y));
  SPRY_TRY(SPRY_RUN_REDUCTION(weighted_squares, h->comm, squares, {NULL, y, x}));
  *share = squares[0].re / squares[1].re;
  return SPRY_OK;
}

static spry_status take_last_mode(const spry_hierarchy *h, const spry_modes *modes, spry_vec *x) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_copy_strided_args p = {.from_step = modes->count, .to_step = 1, .first = modes->count - 1};
  SPRY_TRY(spry_array_of(modes->vectors, w.side, SPRY_READ, &p.from));
  SPRY_TRY(spry_array_of(x, w.side, SPRY_OVERWRITE, &p.to));
  return SPRY_RUN_ON(&w, copy_strided, x->size, &p);
}

/* Coordinates in another numbering make a rotation much rougher than the constant, which is only as
 * rough as fixed nodes and mass make it. Those of nodes that have changed ranks cannot fit. */
static spry_status check_fit(const spry_hierarchy *h, const spry_modes *modes, bool *fits) {
  const double smooth = 0.05;
  SPRY_LOCAL_VEC *weights = NULL;
  SPRY_LOCAL_VEC *x = NULL;
  spry_scalar zeros[SPRY_MAX_SUMS] = {0};
  double rotation, constant = 0;
  bool has_moved = modes->vectors->size != spry_mat_rows(h->A) * modes->count;
  if (h->regrouping.copy) SPRY_TRY(spry_allreduce_or(h->comm, &has_moved));
  *fits = false;
  if (has_moved) return SPRY_OK;
  SPRY_TRY(spry_mat_work_vector(h->A, &weights));
  SPRY_TRY(spry_mat_work_vector(h->A, &x));
  SPRY_TRY(spry_mat_diagonal(spry_diagonal_block(h->A), weights));
  SPRY_TRY(SPRY_RUN_REDUCTION(invert, NULL, zeros, {weights}, .k = {spry_real(0)}));
  SPRY_TRY(take_last_mode(h, modes, x));
  SPRY_TRY(roughness(h, weights, x, &rotation));
  if (rotation > smooth) {
    SPRY_TRY(spry_vec_fill(x, 1));
    SPRY_TRY(roughness(h, weights, x, &constant));
  }
  *fits = !(rotation > smooth + 4 * constant);
  return SPRY_OK;
}

/* A lone mode goes into the coarse matrices as it is, so its elements should be near 1. */
static spry_status normalise(const spry_mat *A, spry_vec *mode, spry_vec **scaled) {
  double norm;
  SPRY_TRY(spry_vec_norm(A->comm, mode, &norm));
  SPRY_TRY(spry_mat_work_vector(A, scaled));
  const double factor = sqrt((double)spry_total_rows(A)) / norm;
  return spry_cast_vector(isfinite(factor) ? factor : 1, mode, *scaled, NULL);
}

/* `block_size` overrules the size that the survey has found, but not its numbering. */
static spry_status adopt_nodes(spry_hierarchy *h, spry_nodes found) {
  const int64_t asked = h->M->options.block_size;
  if (found.size == 1 || (asked > 0 && asked != found.size)) return SPRY_OK;
  h->nodes = found;
  return spry_regroup(h);
}

/* Coordinates go node by node, so they may well fit once the matrix does. */
static spry_status weigh_hints(spry_hierarchy *h, spry_nodes found, bool *takes_given) {
  const spry_modes *given = &h->M->A->modes;
  *takes_given = given->vectors;
  if (are_rigid(given)) SPRY_TRY(check_fit(h, given, takes_given));
  if (*takes_given) return SPRY_OK;
  SPRY_TRY(adopt_nodes(h, found));
  if (given->vectors && h->nodes.is_by_component && h->nodes.size == given->block_size)
    SPRY_TRY(check_fit(h, given, takes_given));
  h->ignores_modes = given->vectors && !*takes_given;
  return SPRY_OK;
}

static spry_status add_rotations(spry_hierarchy *h, spry_modes *modes) {
  const spry_options *o = &h->M->options;
  const bool may_be_solid = h->is_hermitian && (h->nodes.size == 2 || h->nodes.size == 3);
  if (!may_be_solid || !o->rotations || spry_total_rows(h->A) <= o->coarsest) return SPRY_OK;
  SPRY_TRY(spry_find_rotations(h, modes));
  h->has_found_rotations = modes->vectors;
  return SPRY_OK;
}

spry_status spry_choose_modes(spry_hierarchy *h, spry_modes *modes) {
  const spry_modes *given = &h->M->A->modes;
  const int32_t asked = (int32_t)h->M->options.block_size;
  spry_nodes found;
  bool takes_given;
  SPRY_TRY(spry_survey(h, &found));
  SPRY_TRY(weigh_hints(h, found, &takes_given));
  const int32_t rows = spry_rows_on(h->levels);
  modes->block_size = asked > 0 ? asked : takes_given ? given->block_size : h->nodes.size;
  modes->count = takes_given ? given->count : modes->block_size;
  SPRY_REQUIRE(rows % modes->block_size == 0, "block_size=%d does not divide %s %d rows", asked,
               h->comm ? "this rank's" : "the matrix's", rows);
  h->is_stretched &= modes->count == 1;
  h->has_only_constant = !takes_given && modes->count == 1;
  if (!takes_given) return add_rotations(h, modes);
  return given->count == 1
             ? normalise(h->A, given->vectors, &modes->vectors)
             : spry_vec_slice(given->vectors, 0, given->vectors->size, &modes->vectors);
}
