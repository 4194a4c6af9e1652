/* The rigid-body modes of a solid whose coordinates are not given. The rotations of a field X about
 * the axes strain nothing only where X is a multiple of the coordinates, plus a constant. So X is
 * found by lowering their energy from a random start. The multiple may drift slowly over the body,
 * which does no harm, since modes need only be right near each aggregate.
 *
 * On all other fields that energy is much like a Laplacian's on each axis, and so a few steps will
 * do, each preconditioned by multigrid on a Laplacian with a ninth of the entries. */
#include "backend/kernels/setup/rotations.h"
#include "core/random.h"
#include "distributed/matrix.h"
#include "matrix/algebra/spgemm.h"
#include "operator/spectrum.h"
#include "precond/amg/hierarchy.h"

enum { MOST_AXES = 3, MOST_STEPS = 32 };

/* The heavy-ball method, tuned to damp the eigenvalues from 0.1 to 2.2. */
static const double step_length = 1.235, momentum = 0.42;

/* The error is the energy of a step over that of X. Above the second of these, X is no set of
 * coordinates. Fixed nodes often make it level off above the first. */
static const double settled = 0.001, useful = 0.03;

typedef struct {
  const spry_hierarchy *h;
  int32_t axes;
  int64_t nodes; /* of this rank */
  spry_halo *halo;
  spry_vec *ghosts; /* as the kernels take them */
  spry_mat *laplacian, *inverse;
  spry_vec *X, *forces, *squares, *solution;
  struct axis {
    spry_vec *with_ghosts, *own, *force; /* parts of X and of the forces */
    spry_vec *velocity;
  } along[MOST_AXES];
} search;

static void end_search(search *s) {
  spry_vec *const vectors[] = {s->ghosts, s->X, s->forces, s->squares, s->solution};
  for (struct axis *a = s->along; a < s->along + MOST_AXES; a++) {
    spry_vec *const parts[] = {a->with_ghosts, a->own, a->force, a->velocity};
    for (int k = 0; k < 4; k++) spry_vec_destroy(parts[k]);
  }
  for (int k = 0; k < 5; k++) spry_vec_destroy(vectors[k]);
  spry_mat_destroy(s->inverse);
  spry_mat_destroy(s->laplacian);
  spry_halo_destroy(s->halo);
}

/* The ghosts' numbers, if the ranks' rows followed each other from this rank's `first` on. */
static spry_status number_ghosts(const search *s, spry_halo *halo, int64_t first,
                                 spry_listing *list) {
  const int64_t own = halo->partition->count;
  SPRY_LOCAL_VEC *numbers = NULL;
  double *values;
  SPRY_TRY(spry_amg_vector(s->h, SPRY_F64, own + spry_ghosts_of(halo), &numbers));
  SPRY_TRY(spry_vec_place(numbers, SPRY_HOST_ONLY));
  SPRY_TRY(spry_vec_access(numbers, SPRY_ON_HOST, SPRY_UPDATE, (void **)&values));
  for (int64_t i = 0; i < own; i++) values[i] = (double)(first + i);
  SPRY_TRY(spry_fetch_ghosts(halo, numbers));
  SPRY_TRY(spry_vec_access(numbers, SPRY_ON_HOST, SPRY_READ, (void **)&values));
  for (int64_t g = 0; g < spry_ghosts_of(halo); g++)
    list[g] = (spry_listing){(int64_t)values[own + g], g};
  return SPRY_OK;
}

/* A halo of the nodes that have a ghost among their unknowns. */
static spry_status find_ghost_nodes(search *s, spry_halo *halo) {
  SPRY_ARENA(scratch, s->h->ctx);
  SPRY_LOCAL_PARTITION *p = NULL;
  const int64_t ghosts = spry_ghosts_of(halo);
  spry_listing *list;
  int64_t *nodes, count = 0;
  int32_t *unknowns;
  SPRY_TRY(spry_partition_beside(halo->partition, s->nodes, &p));
  SPRY_TAKE(&scratch, ghosts, list);
  SPRY_TAKE(&scratch, ghosts, nodes);
  SPRY_TRY(number_ghosts(s, halo, spry_first_index(p) * s->axes, list));
  SPRY_TRY(spry_meet(s->h->comm)); /* a rank that failed sent no numbers */
  spry_sort_listings(list, ghosts);
  SPRY_TRY(spry_index_vector(s->h->ctx, ghosts, &s->ghosts, &unknowns));
  for (const spry_listing *g = list; g < list + ghosts; g++) {
    if (count == 0 || nodes[count - 1] != g->index / s->axes) nodes[count++] = g->index / s->axes;
    unknowns[g->number] = (int32_t)((s->nodes + count - 1) * s->axes + g->index % s->axes);
  }
  return spry_halo_make(p, count, nodes, "column", 0, &s->halo);
}

static spry_status take_solid(const search *s, spry_solid_args *p) {
  *p = (spry_solid_args){.axes = s->axes};
  SPRY_TRY(spry_mat_arrays(s->h->levels->rows.local, s->h->side, &p->A));
  return spry_array_of(s->ghosts, s->h->side, SPRY_READ, &p->ghosts);
}

/* The trace of each of A's blocks, as the product R A P of its entries between like components. */
static spry_status sum_traces(const search *s, spry_mat **traces) {
  SPRY_WORKSPACE(w, s->h->ctx, s->h->side);
  SPRY_LOCAL_MAT *like = NULL;
  SPRY_LOCAL_MAT *P = NULL;
  SPRY_LOCAL_MAT *R = NULL;
  spry_solid_args p;
  SPRY_TRY(take_solid(s, &p));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, p.A.rows + INT64_C(1), &p.counts));
  SPRY_TRY(SPRY_RUN_ON(&w, pick_like_components, p.A.rows, &p));
  SPRY_TRY(spry_csr_of_counts(&w, SPRY_F64, p.counts, p.A.cols, &p.C, &like));
  p.counts = (spry_array){0};
  SPRY_TRY(SPRY_RUN_ON(&w, pick_like_components, p.A.rows, &p));
  SPRY_TRY(spry_mat_create_csr(w.ctx, SPRY_F64, p.A.cols, s->nodes + spry_ghosts_of(s->halo),
                               p.A.cols, w.side, &p.C, &P));
  if (p.A.cols == 0) SPRY_TRY(spry_clear(&w, spry_i32_array(p.C.offsets, 1)));
  SPRY_TRY(SPRY_RUN_ON(&w, mark_node, p.A.cols, &p));
  spry_selection own = spry_all_of(P, spry_transposition_for(SPRY_OP_T, P));
  own.window.rows = p.A.rows, own.window.cols = (int32_t)s->nodes;
  SPRY_TRY(spry_mat_select(P, w.side, &own, &R));
  return spry_triple_product(&w, R, like, P, INT32_MAX, traces);
}

/* The shift is a little below the lowest eigenvalue that a cube with so many nodes would have. */
static spry_status make_laplacian(search *s) {
  SPRY_WORKSPACE(w, s->h->ctx, s->h->side);
  SPRY_LOCAL_MAT *local = NULL;
  spry_free_laplacian_args p = {.share = 0.1 * pow((double)s->h->nodes.count, -2.0 / s->axes)};
  SPRY_TRY(sum_traces(s, &local));
  SPRY_TRY(spry_mat_access(local, w.side, SPRY_UPDATE, &p.A));
  SPRY_TRY(SPRY_RUN_ON(&w, free_laplacian, p.A.rows, &p));
  SPRY_TRY(spry_amg_place(s->h, local));
  if (s->halo) return spry_split_local(local, s->halo, &s->laplacian);
  s->laplacian = spry_mat_take(&local);
  return SPRY_OK;
}

static spry_status make_inverse(search *s) {
  spry_options options;
  spry_options_reset(&options);
  options.precond = SPRY_PRECOND_amg, options.method = SPRY_METHOD_cg;
  options.block_size = 1, options.gather = s->h->M->options.gather;
  return spry_precond_make(s->laplacian, &options, &s->inverse);
}

static spry_status allocate(search *s) {
  const int64_t length = s->nodes + spry_ghosts_of(s->halo);
  SPRY_TRY(spry_amg_vector(s->h, SPRY_F64, s->axes * length, &s->X));
  SPRY_TRY(spry_amg_vector(s->h, SPRY_F64, s->axes * s->nodes, &s->forces));
  SPRY_TRY(spry_amg_vector(s->h, SPRY_F64, s->axes * s->nodes, &s->squares));
  SPRY_TRY(spry_amg_vector(s->h, SPRY_F64, s->nodes, &s->solution));
  for (int32_t k = 0; k < s->axes; k++) {
    struct axis *a = &s->along[k];
    SPRY_TRY(spry_vec_slice(s->X, k * length, length, &a->with_ghosts));
    SPRY_TRY(spry_vec_slice(s->X, k * length, s->nodes, &a->own));
    SPRY_TRY(spry_vec_slice(s->forces, k * s->nodes, s->nodes, &a->force));
    SPRY_TRY(spry_amg_vector(s->h, SPRY_F64, s->nodes, &a->velocity));
  }
  return SPRY_OK;
}

/* What the search finds depends much on its start. So each node gets the number that
 * spry_randomise gives it on one rank, whichever rank has it. */
static spry_status draw_noise(const search *s, int stream, spry_vec *noise) {
  const spry_halo *halo = s->h->levels->rows.halo;
  double *values;
  if (!halo) return spry_randomise(s->laplacian, NULL, stream, noise);
  SPRY_TRY(spry_vec_access(noise, SPRY_ON_HOST, SPRY_OVERWRITE, (void **)&values));
  for (int64_t k = 0; k < s->nodes; k++) {
    const int64_t node = spry_partition_index(halo->partition, k * s->axes) / s->axes;
    values[k] = 2 * spry_random((uint64_t)stream, (uint64_t)node) - 1;
  }
  return SPRY_OK;
}

/* A smooth field has a larger part along the coordinates than noise has. */
static spry_status start_smoothly(const search *s) {
  spry_vec *diagonal = s->solution;
  SPRY_TRY(spry_mat_diagonal(spry_diagonal_block(s->laplacian), diagonal));
  for (int32_t k = 0; k < s->axes; k++) {
    const struct axis *a = &s->along[k];
    SPRY_TRY(draw_noise(s, k, a->own));
    for (int run = 0; run < 2; run++) {
      SPRY_TRY(spry_scale_by(SPRY_OP_N, diagonal, a->own, a->force));
      SPRY_TRY(spry_apply_to(SPRY_OP_N, s->inverse, a->force, a->own));
    }
  }
  return SPRY_OK;
}

static spry_status find_forces(const search *s) {
  SPRY_WORKSPACE(w, s->h->ctx, s->h->side);
  spry_solid_args p;
  for (int32_t k = 0; k < s->axes; k++)
    SPRY_TRY(spry_fetch_ghosts(s->halo, s->along[k].with_ghosts));
  SPRY_TRY(take_solid(s, &p));
  SPRY_TRY(spry_array_of(s->X, w.side, SPRY_READ, &p.coordinates));
  SPRY_TRY(spry_array_of(s->forces, w.side, SPRY_OVERWRITE, &p.forces));
  SPRY_TRY(spry_array_of(s->squares, w.side, SPRY_OVERWRITE, &p.squares));
  return SPRY_RUN_ON(&w, pull_node, p.A.rows, &p);
}

/* Measuring the error is optional, since it waits for the device. */
static spry_status take_step(const search *s, double *error) {
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  double energy = 0;
  SPRY_TRY(find_forces(s));
  for (const struct axis *a = s->along; a < s->along + s->axes; a++) {
    SPRY_TRY(spry_apply_to(SPRY_OP_N, s->inverse, a->force, s->solution));
    SPRY_TRY(
        spry_vec_combine(spry_real(-step_length), s->solution, spry_real(momentum), a->velocity));
    SPRY_TRY(spry_vec_combine(spry_real(1), a->velocity, spry_real(1), a->own));
    if (error) SPRY_TRY(SPRY_RUN_REDUCTION(dot, s->h->comm, sums, {a->force, s->solution}));
    energy += sums[0].re;
  }
  if (!error) return SPRY_OK;
  SPRY_TRY(SPRY_RUN_REDUCTION(total, s->h->comm, sums, {s->squares}));
  *error = fabs(energy / sums[0].re);
  return SPRY_OK;
}

static spry_status make_modes(const search *s, spry_modes *modes) {
  SPRY_WORKSPACE(w, s->h->ctx, s->h->side);
  const double all_nodes = (double)s->h->nodes.count;
  spry_move_rigidly_args p = {.axes = s->axes};
  for (int32_t k = 0; k < s->axes; k++) {
    spry_scalar sums[SPRY_MAX_SUMS] = {0};
    SPRY_TRY(SPRY_RUN_REDUCTION(total, s->h->comm, sums, {s->along[k].own}));
    p.centroid[k] = sums[0].re / all_nodes, p.extent = fmax(p.extent, sums[1].re / all_nodes);
  }
  modes->count = spry_rigid_motions(s->axes);
  SPRY_TRY(spry_mat_vector_of(s->h->A, s->nodes * s->axes * modes->count, &modes->vectors));
  SPRY_TRY(spry_array_of(s->X, w.side, SPRY_READ, &p.coordinates));
  SPRY_TRY(spry_array_of(modes->vectors, w.side, SPRY_OVERWRITE, &p.modes));
  return SPRY_RUN_ON(&w, move_rigidly, s->nodes * s->axes, &p);
}

static spry_status descend(const search *s, double *error) {
  *error = HUGE_VAL;
  for (int step = 0; step < MOST_STEPS && settled < *error; step += 2) {
    const double before = *error;
    SPRY_TRY(take_step(s, NULL));
    SPRY_TRY(take_step(s, error));
    if (0.7 * before < *error && *error < useful) break;
  }
  return SPRY_OK;
}

spry_status spry_find_rotations(const spry_hierarchy *h, spry_modes *modes) {
  __attribute__((cleanup(end_search)))
  search s = {h, h->nodes.size, .nodes = spry_rows_on(h->levels) / h->nodes.size};
  if (h->levels->rows.halo) SPRY_TRY(find_ghost_nodes(&s, h->levels->rows.halo));
  SPRY_TRY(make_laplacian(&s));
  const spry_status status = SPRY_COLLECTIVELY(h->comm, make_inverse(&s));
  if (status != SPRY_OK) /* A's own rows will show what is wrong with them */
    return status == SPRY_ERR_ZERO_PIVOT ? SPRY_OK : status;
  SPRY_TRY(allocate(&s));
  SPRY_TRY(start_smoothly(&s));
  double error;
  SPRY_TRY(descend(&s, &error));
  return error < useful ? make_modes(&s, modes) : SPRY_OK;
}
