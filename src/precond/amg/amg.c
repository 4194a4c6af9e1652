/* Setting up, updating and applying a hierarchy. Each level's pattern depends on the values of the
 * one before, so the first set-up makes both as it goes down; later ones make only the values. */
#include "backend/kernels/setup/prolongation.h"
#include "operator/spectrum.h"
#include "precond/amg/hierarchy.h"

/* Aggregates make the coarse levels too stiff, so a V cycle scales up the coarse correction. It
 * stays definite whatever the factor, which a W cycle would not. */
static const double overcorrection = 1.2;

static int visits_in(const spry_hierarchy *h) {
  return h->M->options.cycle == SPRY_W_CYCLE ? 2 : 1;
}

static void drop_level(spry_amg_level *l) {
  spry_drop_cycle(l);
  spry_vec_destroy(l->all_weights);
  spry_vec_destroy(l->nearby.order);
  spry_vec_destroy(l->nearby.places);
  spry_mat_destroy(l->restriction);
  spry_mat_destroy(l->prolongation);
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
  spry_vec_destroy(h->exponent);
  spry_vec_destroy(h->links);
  spry_drop_regrouping(&h->regrouping);
  *h = (spry_hierarchy){0};
}

/* Rounding makes the cycle vary a little, which only some methods bear. A W cycle would restrict
 * the rounding errors of a whole solution. On a small matrix, launches take the time anyway,
 * and the host gains less than its copies cost. */
static bool gains_by_single(const spry_precond *M) {
  enum { LEAST_ENTRIES = 1 << 21 };
  const spry_options *o = &M->options;
  if (o->single != SPRY_AUTO) return o->single == SPRY_SINGLE_CYCLE;
  if (o->method == SPRY_AUTO || o->cycle == SPRY_W_CYCLE || o->nested->path) return false;
  return (o->method == SPRY_METHOD_cg || spry_method_for(o)->is_flexible) && spry_is_stored(M->A) &&
         spry_mat_side(M->A) == SPRY_ON_DEVICE && M->A->shape.nnz >= LEAST_ENTRIES;
}

/* A method that needs a Hermitian matrix gets a Hermitian cycle, even if a few rows are not so. */
static spry_status start_afresh(spry_precond *M, bool is_single) {
  spry_hierarchy *h = M->state;
  spry_mat *A = M->A;
  const spry_options *o = &M->options;
  destroy(M);
  *h = (spry_hierarchy){M,
                        A,
                        spry_mat_context(A),
                        A->comm,
                        spry_mat_side(A),
                        A->shape.type,
                        is_single ? spry_single_type(A->shape.type) : A->shape.type,
                        .nodes = {.size = 1},
                        .stride = 1,
                        .count = 1};
  h->is_hermitian = o->method != SPRY_AUTO && spry_method_for(o)->is_hermitian;
  if (!h->is_hermitian) SPRY_TRY(spry_looks_hermitian(A, NULL, &h->is_hermitian));
  h->uses_l1 = o->smoother == SPRY_AUTO ? !h->is_hermitian : o->smoother == SPRY_L1_SMOOTHER;
  return spry_is_rounded(h) && !h->comm ? spry_amg_vector(h, SPRY_I32, 1, &h->exponent) : SPRY_OK;
}

static bool is_small_and_whole(const spry_hierarchy *h, const spry_amg_level *l) {
  if (!l->rows.halo) return spry_rows_on(l) <= h->M->options.coarsest;
  const spry_partition *p = l->rows.halo->partition;
  return l != h->levels && p->size <= h->M->options.coarsest;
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
  if (modes) l->is_solved = is_small_and_whole(h, l);
  if (modes && l == h->levels) SPRY_TRY(spry_numbering_of_plan(h->A, &l->nearby));
  spry_drop_vector(&l->cycle.work); /* to make room */
  SPRY_TRY(spry_weigh_level(h, l, *sizes));
  SPRY_TRY(spry_update_cycle(h, l));
  SPRY_TRY(spry_tune_smoother(h, l));
  if (l->is_solved) return spry_update_coarse_solver(h, *sizes);
  if (modes && h->count < SPRY_MAX_LEVELS) SPRY_TRY(spry_coarsen(h, modes));
  if (!l->restriction) return SPRY_OK;
  if (!modes) SPRY_TRY(spry_update_galerkin(h, l));
  SPRY_TRY(spry_restore_tentative(h, l));
  SPRY_TRY(coarsen_sizes(h, l, sizes));
  if (!l->gathering) return SPRY_OK;
  SPRY_TRY(spry_fetch_values(&w, l->galerkin.product.local, &l->gathered));
  spry_mat_shed_values(l->galerkin.product.local);
  return SPRY_OK;
}

/* Frees what only the set-up needs, and takes what the cycle does, so that it allocates nothing. */
static spry_status finish_level(const spry_hierarchy *h, spry_amg_level *l) {
  if (l->cycle.A->shape.type != h->cycle_type) SPRY_TRY(spry_update_cycle(h, l));
  if (l->rows.local != l->cycle.A && l->rows.local != h->A) spry_mat_shed_values(l->rows.local);
  if (l->rounded) spry_shed_pattern(l->rows.local);
  if (spry_is_rounded(h)) spry_drop_vector(&l->all_weights), spry_shed_tentative(l);
  l->cycle.weight = visits_in(h) == 1 ? overcorrection : 1;
  if (l->is_solved) SPRY_TRY(spry_link_coarse_solver(h, l));
  SPRY_TRY(spry_amg_vector(h, h->cycle_type, spry_rows_on(l), &l->cycle.work));
  spry_vec *const vectors[] = {l->cycle.b, l->cycle.x, l->cycle.work};
  for (int j = 0; j < 3; j++)
    if (vectors[j]) SPRY_TRY(spry_vec_access(vectors[j], h->side, SPRY_OVERWRITE, &(void *){NULL}));
  return spry_prepare_level(SPRY_OP_N, &l->cycle);
}

/* Returns the bytes that have been taken since the count, and counts again. */
static int64_t recount(const spry_hierarchy *h, int64_t *counted) {
  const int64_t before = *counted;
  *counted = h->ctx->on[h->side].memory->bytes;
  return *counted - before;
}

/* Brings the first level's rows up to date, after the patterns that a single cycle has shed. */
static spry_status take_values(spry_hierarchy *h) {
  for (spry_amg_level *l = h->levels; l < h->levels + h->count; l++)
    if (l->rounded) SPRY_TRY(spry_copy_pattern(l->rounded, l->rows.local));
  if (h->regrouping.copy) {
    SPRY_TRY(spry_take_rows(h, h->M->A, &h->regrouping.given));
    SPRY_TRY(spry_update_regrouping(h));
  }
  return spry_take_rows(h, h->A, &h->levels->rows);
}

/* What is made on the way down from a level counts as that level's, apart from the next matrix. Any
 * level may end the cycle's single precision, so none is finished until all are set up. */
static spry_status set_up(spry_hierarchy *h, spry_modes *modes) {
  SPRY_LOCAL_VEC *sizes = NULL;
  int64_t counted = h->ctx->on[h->side].memory->bytes;
  h->seems_singular = false;
  if (h->exponent) SPRY_TRY(spry_vec_fill(h->exponent, 0));
  if (modes) {
    SPRY_TRY(take_values(h));
    SPRY_TRY(spry_choose_modes(h, modes));
    SPRY_TRY(spry_note_links(h));
  }
  SPRY_TRY(spry_amg_vector(h, SPRY_F64, spry_rows_on(h->levels), &sizes));
  for (spry_amg_level *l = h->levels; l < h->levels + h->count; l++) {
    SPRY_TRY(set_up_level(h, l, modes, &sizes));
    if (!modes) continue;
    if (!l->restriction) spry_drop_vector(&sizes), spry_drop_vector(&modes->vectors);
    const int64_t next = l->restriction ? spry_bytes_of(&l[1].rows.local->shape) : 0;
    l->report.bytes = recount(h, &counted) - next;
    counted -= next;
  }
  for (spry_amg_level *l = h->levels; l < h->levels + h->count; l++) {
    SPRY_TRY(finish_level(h, l));
    if (modes) l->report.bytes += recount(h, &counted);
  }
  for (int k = h->count - 2; k > 0 && visits_in(h) > 1 && h->is_hermitian; k--)
    SPRY_TRY(spry_tame_level(&h->levels[k].cycle, h->M->A));
  return SPRY_OK;
}

static void drop_modes(spry_modes *modes) { spry_drop_vector(&modes->vectors); }

static spry_status build_in(spry_precond *M, bool is_single) {
  __attribute__((cleanup(drop_modes))) spry_modes modes = {0};
  SPRY_TRY(start_afresh(M, is_single));
  SPRY_TRY(set_up(M->state, &modes));
  return spry_report_hierarchy(M->state);
}

/* Single precision needs a little more memory, for the values that it rounds. */
static spry_status build(spry_precond *M) {
  const bool is_single = gains_by_single(M);
  const spry_status status = build_in(M, is_single);
  const bool may_retry = status == SPRY_ERR_MEMORY && is_single && M->options.single == SPRY_AUTO;
  return may_retry ? build_in(M, false) : status;
}

/* A hierarchy of one level has nothing to reuse, and new values may let it coarsen. */
static spry_status compute(spry_precond *M) {
  spry_hierarchy *h = M->state;
  spry_mat *entries = spry_diagonal_block(M->A);
  SPRY_REQUIRE(spry_has_entries(entries), "precond=amg needs entries, and an operator has none; "
                                          "make it from a matrix with spry_precond_create");
  bool is_new = h->pattern_version != entries->pattern_version || h->count == 1 ||
                spry_has_lost_plan(h->levels->cycle.A);
  SPRY_TRY(spry_allreduce_or(M->A->comm, &is_new));
  h->pattern_version = 0;
  SPRY_TRY(spry_prepare(SPRY_OP_N, M->A));
  if (!is_new) {
    SPRY_TRY(take_values(h));
    SPRY_TRY(spry_has_gone_stale(h, &is_new));
  }
  SPRY_TRY(is_new ? build(M) : set_up(h, NULL));
  spry_summarise_hierarchy(h, M);
  M->needs_host = h->coarse.inverse && h->coarse.inverse->needs_host;
  M->is_anchored = h->levels[h->count - 1].is_solved && !h->coarse.precond && !h->seems_singular;
  h->pattern_version = entries->pattern_version;
  return SPRY_OK;
}

static spry_status prepare(spry_precond *M, spry_op op) {
  const spry_hierarchy *h = M->state;
  for (int k = 0; k < h->count; k++) SPRY_TRY(spry_prepare_level(op, &h->levels[k].cycle));
  return SPRY_OK;
}

static spry_status run(const spry_hierarchy *h, spry_op op, spry_vec *r, spry_vec *z) {
  const spry_cycle_level *l = &h->levels->cycle;
  if (!spry_is_rounded(h)) return spry_run_cycle(visits_in(h), op, l, r, true, z);
  if (h->exponent) SPRY_TRY(spry_find_exponent(r, h->exponent));
  SPRY_TRY(spry_cast_in_order(r, h->levels->in_cycle.order, h->exponent, -1, l->b));
  SPRY_TRY(spry_run_cycle(visits_in(h), op, l, l->b, true, l->x));
  return spry_cast_in_order(l->x, h->levels->in_cycle.places, h->exponent, 1, z);
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const spry_hierarchy *h = M->state;
  const spry_regrouping *g = &h->regrouping;
  SPRY_TRY(spry_mat_check_factor(M->A, "the preconditioner's matrix"));
  SPRY_REQUIRE(h->pattern_version == spry_diagonal_block(M->A)->pattern_version,
               "the matrix of an amg preconditioner has a new pattern; call spry_precond_update");
  if (!g->copy) return run(h, op, r, z);
  SPRY_TRY(spry_enter_regrouping(g, r));
  SPRY_TRY(run(h, op, g->r, g->z));
  return spry_leave_regrouping(g, z);
}

const spry_precond_kind spry_amg_precond = {
    .state_bytes = sizeof(spry_hierarchy),
    .options = "block_size degree cycle smoother strength coarsest gather single rotations",
    .takes_operators = true,
    .has_children = true,
    .compute = compute,
    .prepare = prepare,
    .apply = apply,
    .destroy = destroy};
