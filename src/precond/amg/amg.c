/* Setting up, updating and applying a hierarchy. Each level's pattern depends on the values of the
 * one before, so the first set-up makes both as it goes down; later ones make only the values. */
#include "backend/kernels/setup/prolongation.h"
#include "matrix/single.h"
#include "operator/spectrum.h"
#include "precond/amg/hierarchy.h"

/* Aggregates make the coarse levels too stiff, so a V cycle scales up the coarse correction. It
 * stays definite whatever the factor, which a W cycle would not. */
static const double overcorrection = 1.2;

static void drop_vector(spry_vec **x) {
  spry_vec_destroy(*x);
  *x = NULL;
}

static void drop_level(spry_amg_level *l) {
  const spry_cycle_level *c = &l->cycle;
  spry_vec *const vectors[] = {
      c->smoother.weights, c->smoother.conjugated_weights, c->b, c->x, c->work, l->all_weights};
  for (int j = 0; j < 6; j++) spry_vec_destroy(vectors[j]);
  spry_mat *const matrices[] = {c->A, c->P, c->R, l->restriction, l->prolongation};
  for (int j = 0; j < 5; j++) spry_mat_destroy(matrices[j]);
  spry_drop_rows(&l->rows);
  spry_drop_galerkin(&l->galerkin);
  spry_drop_fetched(&l->gathered);
  spry_halo_destroy(l->gathering);
}

static void destroy(spry_precond *M) {
  spry_hierarchy *h = M->state;
  for (int k = 0; k < h->count; k++) drop_level(&h->levels[k]);
  spry_mat_destroy(h->coarse.inverse);
  spry_mat_destroy(h->coarse.precond);
  *h = (spry_hierarchy){0};
}

/* A method that needs a Hermitian matrix gets a Hermitian cycle, even if a few rows are not so. */
static spry_status start_afresh(spry_precond *M) {
  spry_hierarchy *h = M->state;
  spry_mat *A = M->A;
  const spry_options *o = &M->options;
  destroy(M);
  *h = (spry_hierarchy){M,
                        spry_mat_context(A),
                        A->comm,
                        spry_mat_side(A),
                        o->single ? spry_single_type(A->shape.type) : A->shape.type,
                        .stride = 1,
                        .count = 1};
  h->is_hermitian = o->method != SPRY_AUTO && spry_method_for(o)->is_hermitian;
  if (!h->is_hermitian) SPRY_TRY(spry_looks_hermitian(A, NULL, &h->is_hermitian));
  h->uses_l1 = o->smoother == SPRY_AUTO ? !h->is_hermitian : o->smoother == SPRY_L1_SMOOTHER;
  return SPRY_OK;
}

static spry_status take_modes(const spry_precond *M, spry_modes *modes) {
  const spry_modes *given = &M->A->modes;
  const int32_t rows = M->A->shape.rows, asked = (int32_t)M->options.block_size;
  modes->block_size = asked > 0 ? asked : given->vectors ? given->block_size : 1;
  modes->count = given->vectors ? given->count : modes->block_size;
  SPRY_REQUIRE(rows % modes->block_size == 0, "block_size=%d does not divide %s %d rows", asked,
               M->A->comm ? "this rank's" : "the matrix's", rows);
  return given->vectors ? spry_vec_slice(given->vectors, 0, given->vectors->size, &modes->vectors)
                        : SPRY_OK;
}

static bool is_small_and_whole(const spry_hierarchy *h, const spry_amg_level *l) {
  if (!l->rows.halo) return spry_rows_on(l) <= h->M->options.coarsest;
  const spry_partition *p = l->rows.halo->partition;
  return l != h->levels && p->size <= h->M->options.coarsest;
}

static spry_status allocate_level(const spry_hierarchy *h, spry_amg_level *l) {
  const int64_t rows = spry_rows_on(l);
  spry_smoother *s = &l->cycle.smoother;
  *s = (spry_smoother){h->M->options.degree, .uses_l1 = h->uses_l1};
  l->is_solved = is_small_and_whole(h, l);
  SPRY_TRY(spry_amg_vector(h, h->type, rows + spry_ghosts_of(l->rows.halo), &l->all_weights));
  SPRY_TRY(spry_vec_slice(l->all_weights, 0, rows, &s->weights));
  if (spry_is_complex(h->type)) SPRY_TRY(spry_amg_vector(h, h->type, rows, &s->conjugated_weights));
  if (l == h->levels && h->type == h->M->A->shape.type) return SPRY_OK;
  SPRY_TRY(spry_amg_vector(h, h->type, rows, &l->cycle.b));
  return spry_amg_vector(h, h->type, rows, &l->cycle.x);
}

static spry_status coarsen_sizes(const spry_hierarchy *h, const spry_amg_level *l,
                                 spry_vec **sizes) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_VEC *fine = *sizes;
  spry_coarsen_size_args p;
  *sizes = NULL;
  SPRY_TRY(spry_amg_vector(h, SPRY_F64, l->restriction->shape.rows, sizes));
  SPRY_TRY(spry_mat_arrays(l->restriction, w.side, &p.A));
  SPRY_TRY(spry_array_of(fine, w.side, SPRY_READ, &p.fine));
  SPRY_TRY(spry_array_of(*sizes, w.side, SPRY_OVERWRITE, &p.coarse));
  SPRY_TRY(SPRY_RUN_ON(&w, coarsen_size, p.A.rows, &p));
  return l->gathering ? spry_move_block(l->gathering, 1, sizes) : SPRY_OK;
}

/* With modes, it makes the patterns too. */
static spry_status set_up_level(spry_hierarchy *h, spry_amg_level *l, spry_modes *modes,
                                spry_vec **sizes) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  if (modes) SPRY_TRY(allocate_level(h, l));
  SPRY_TRY(spry_update_level(h, l));
  drop_vector(&l->cycle.work); /* to make room */
  SPRY_TRY(spry_tune_smoother(h, l, *sizes));
  if (l->is_solved) return spry_update_coarse_solver(h, *sizes);
  if (!modes)
    SPRY_TRY(spry_lump(&w, l));
  else if (h->count < SPRY_MAX_LEVELS)
    SPRY_TRY(spry_coarsen(h, modes));
  if (!l->restriction) return SPRY_OK;
  SPRY_TRY(coarsen_sizes(h, l, sizes));
  SPRY_TRY(spry_galerkin_numeric(h, l));
  if (!l->gathering) return SPRY_OK;
  SPRY_TRY(spry_fetch_values(&w, l->galerkin.product.local, &l->gathered));
  spry_mat_shed_values(l->galerkin.product.local);
  return SPRY_OK;
}

/* So that the first cycle allocates nothing, and the memory is known. */
static spry_status ready_level(const spry_hierarchy *h, spry_amg_level *l) {
  SPRY_TRY(spry_amg_vector(h, h->type, spry_rows_on(l), &l->cycle.work));
  spry_vec *const vectors[] = {l->cycle.b, l->cycle.x, l->cycle.work};
  for (int j = 0; j < 3; j++)
    if (vectors[j]) SPRY_TRY(spry_vec_access(vectors[j], h->side, SPRY_OVERWRITE, &(void *){NULL}));
  if (l->cycle.A != l->rows.local) spry_mat_shed_values(l->rows.local);
  return spry_prepare_level(SPRY_OP_N, &l->cycle);
}

static int64_t bytes_in_use(const spry_hierarchy *h) { return h->ctx->on[h->side].memory->bytes; }

/* What is made on the way down from a level counts as that level's, apart from the next matrix. */
static spry_status set_up(spry_hierarchy *h, spry_modes *modes) {
  SPRY_LOCAL_VEC *sizes = NULL;
  int64_t counted = bytes_in_use(h);
  SPRY_TRY(spry_take_finest(h));
  SPRY_TRY(spry_amg_vector(h, SPRY_F64, spry_rows_on(h->levels), &sizes));
  for (spry_amg_level *l = h->levels; l < h->levels + h->count; l++) {
    SPRY_TRY(set_up_level(h, l, modes, &sizes));
    SPRY_TRY(ready_level(h, l));
    if (!modes) continue;
    if (!l->restriction) drop_vector(&sizes), drop_vector(&modes->vectors);
    l->report.bytes =
        bytes_in_use(h) - counted - (l->restriction ? spry_bytes_of(&l[1].rows.local->shape) : 0);
    counted += l->report.bytes;
  }
  return SPRY_OK;
}

static void drop_modes(spry_modes *modes) { drop_vector(&modes->vectors); }

static spry_status build(spry_precond *M) {
  __attribute__((cleanup(drop_modes))) spry_modes modes = {0};
  SPRY_TRY(start_afresh(M));
  SPRY_TRY(take_modes(M, &modes));
  SPRY_TRY(set_up(M->state, &modes));
  return spry_report_hierarchy(M->state, M);
}

/* A hierarchy of one level has nothing to reuse, and new values may let it coarsen. */
static spry_status compute(spry_precond *M) {
  spry_hierarchy *h = M->state;
  spry_mat *entries = spry_diagonal_block(M->A);
  SPRY_REQUIRE(spry_has_entries(entries), "precond=amg needs entries, and an operator has none; "
                                          "make it from a matrix with spry_precond_create");
  bool is_new = h->pattern_version != entries->pattern_version || h->count == 1;
  SPRY_TRY(spry_allreduce_or(M->A->comm, &is_new));
  h->pattern_version = 0;
  if (!M->options.single) SPRY_TRY(spry_prepare(SPRY_OP_N, M->A));
  SPRY_TRY(is_new ? build(M) : set_up(h, NULL));
  M->needs_host = h->coarse.inverse && h->coarse.inverse->needs_host;
  h->pattern_version = entries->pattern_version;
  return SPRY_OK;
}

static spry_status prepare(spry_precond *M, spry_op op) {
  const spry_hierarchy *h = M->state;
  for (int k = 0; k < h->count; k++) SPRY_TRY(spry_prepare_level(op, &h->levels[k].cycle));
  return SPRY_OK;
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const spry_hierarchy *h = M->state;
  SPRY_TRY(spry_mat_check_factor(M->A, "the preconditioner's matrix"));
  SPRY_REQUIRE(h->pattern_version == spry_diagonal_block(M->A)->pattern_version,
               "the matrix of an amg preconditioner has a new pattern; call spry_precond_update");
  const spry_cycle_level *l = &h->levels->cycle;
  const spry_cycle cycle =
      M->options.cycle == SPRY_W_CYCLE ? (spry_cycle){2, 1} : (spry_cycle){1, overcorrection};
  if (r->type == h->type) return spry_run_cycle(cycle, op, l, r, true, z);
  SPRY_TRY(spry_cast_vector(1, r, l->b, NULL));
  SPRY_TRY(spry_run_cycle(cycle, op, l, l->b, true, l->x));
  return spry_cast_vector(1, l->x, z, NULL);
}

const spry_precond_kind spry_amg_precond = {
    .state_bytes = sizeof(spry_hierarchy),
    .options = "block_size degree cycle smoother strength coarsest gather single",
    .takes_operators = true,
    .has_children = true,
    .compute = compute,
    .prepare = prepare,
    .apply = apply,
    .destroy = destroy};
