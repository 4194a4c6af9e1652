#include "precond/delegated.h"

#include <stdio.h>
#include <string.h>

static void clear(spry_delegated *s) {
  spry_drop_vectors(s->r);
  spry_drop_vectors(s->z);
  spry_drop_matrices(s->each);
  spry_drop_matrices(s->source.each);
  spry_workers_destroy(s->workers);
  *s = (spry_delegated){0};
}

static void destroy(spry_precond *M) { clear(M->state); }

static bool is_diagonal(const spry_options *o) {
  return o->precond == SPRY_AUTO || o->precond == SPRY_PRECOND_none ||
         o->precond == SPRY_PRECOND_jacobi;
}

bool spry_acts_on_blocks(const spry_options *o) {
  return !is_diagonal(o) && !spry_precond_kind_for(o)->takes_operators &&
         !spry_precond_kind_for(o)->gathers;
}

/* Whether it would be another preconditioner on a leader than on this rank. */
static bool needs_own_rank(const spry_mat *P, const spry_options *o) {
  if (o->precond == SPRY_PRECOND_block_jacobi) return spry_mat_rows(P) % spry_jacobi_block_size(o);
  return !spry_has_entries(P) || (spry_acts_on_blocks(o) && o->overlap > 0);
}

spry_status spry_precond_wants_workers(spry_mat *A, spry_mat *P, const spry_options *o,
                                       bool *wants) {
  bool stays = !o->devices.count && needs_own_rank(P, o);
  *wants = false;
  SPRY_TRY(spry_allreduce_or(A->comm, &stays));
  if (stays) return SPRY_OK;
  SPRY_TRY(spry_wants_workers(A, o, wants));
  return *wants && P != A ? spry_wants_workers(P, o, wants) : SPRY_OK;
}

/* The fewest rows that are whole blocks of the options, and whole nodes of P's modes. */
static int32_t node_size_of(const spry_mat *P, const spry_options *o) {
  const bool has_blocks = o->block_size || o->precond == SPRY_PRECOND_block_jacobi;
  const int32_t block = has_blocks ? spry_jacobi_block_size(o) : 1;
  int32_t size = block;
  while (P->modes.vectors && size % P->modes.block_size) size += block;
  return size;
}

spry_status spry_precond_workers(spry_mat *A, const spry_mat *P, const spry_options *o,
                                 spry_workers **workers) {
  const int32_t node_size = node_size_of(P, o);
  const spry_row_needs needs = {spry_acts_on_blocks(o) || node_size > 1 || spry_fields_of(P)->schur,
                                node_size};
  return spry_workers_create(A, o, needs, workers);
}

/* What the first worker's preconditioner is, for all ranks to tell their users. */
static spry_status describe(spry_precond *M, spry_type *type) {
  spry_delegated *s = M->state;
  const spry_precond *first = spry_precond_of(s->each[0]);
  struct {
    spry_type type;
    char summary[sizeof M->summary];
    spry_levels levels;
  } facts = {0};
  if (s->each[0]) {
    facts.type = s->each[0]->shape.type;
    memcpy(facts.summary, first->summary, sizeof facts.summary);
    if (first->levels) facts.levels = *first->levels;
  }
  SPRY_TRY(spry_broadcast(M->comm, 0, &facts, sizeof facts));
  *type = facts.type;
  memcpy(M->summary, facts.summary, sizeof facts.summary);
  s->levels = facts.levels;
  M->levels = &s->levels;
  return SPRY_OK;
}

static spry_status set_up(spry_worker *w, void *data) {
  const spry_precond *M = data;
  spry_delegated *s = M->state;
  const spry_options options = spry_options_on_workers(M->options);
  spry_mat **own = &s->each[w->number];
  if (*own) return spry_precond_update(*own);
  return SPRY_MAKE_COLLECTIVELY(w->comm, own,
                                spry_precond_make(s->source.each[w->number], &options, own));
}

/* A new pattern on any rank has left that one without workers. */
static spry_status compute(spry_precond *M) {
  spry_delegated *s = M->state;
  bool starts_over = !s->workers;
  SPRY_TRY(spry_allreduce_or(M->comm, &starts_over));
  if (starts_over || !s->workers) {
    clear(s);
    SPRY_TRY(spry_precond_workers(M->A, M->A, &M->options, &s->workers));
  }
  const spry_original original = {M->A, s->workers->joins_ranks && spry_acts_on_blocks(&M->options),
                                  true};
  SPRY_TRY(spry_update_copies(s->workers, original, &s->source, &(bool){0}));
  SPRY_TRY(SPRY_WORK(s->workers, set_up, M));
  return describe(M, &(spry_type){0});
}

typedef struct {
  spry_delegated *s;
  spry_op op;
} application;

static spry_status apply_own(spry_worker *w, void *data) {
  const application *a = data;
  spry_vec *r = a->s->r[w->number], **z = &a->s->z[w->number];
  if (!*z) SPRY_TRY(spry_vec_create(w->ctx, r->type, r->size, z));
  return spry_apply_to(a->op, a->s->each[w->number], r, *z);
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  spry_delegated *s = M->state;
  const spry_operand from = spry_column_operand(r), to = spry_column_operand(z);
  if (s->is_suspended)
    return SPRY_FAIL(SPRY_ERR_ACCESS, "the preconditioner's solve is under way, or has failed");
  SPRY_TRY(spry_send_block(s->workers, SPRY_COLUMN_AXIS, &from, s->r));
  SPRY_TRY(SPRY_WORK(s->workers, apply_own, &(application){s, op}));
  SPRY_TRY(spry_vec_access(z, SPRY_ON_HOST, SPRY_OVERWRITE, &(void *){0})); /* spares a download */
  return spry_fetch_block(s->workers, SPRY_COLUMN_AXIS, s->z, &to);
}

static void freeze(spry_precond *M) {
  spry_delegated *s = M->state;
  for (int number = 0; s && number < SPRY_MAX_DEVICES; number++)
    if (s->each[number]) spry_precond_freeze(s->each[number]);
  if (s) spry_drop_matrices(s->source.each);
}

static const spry_precond_kind kind = {.state_bytes = sizeof(spry_delegated),
                                       .compute = compute,
                                       .apply = apply,
                                       .freeze = freeze,
                                       .destroy = destroy};

spry_delegated *spry_delegated_of(const spry_mat *M) {
  const spry_precond *inner = spry_precond_of(M);
  return inner && inner->kind == &kind && inner->computed ? inner->state : NULL;
}

static spry_status wrap(const spry_mat *A, spry_precond fields, spry_mat **M) {
  spry_precond *inner;
  SPRY_NEW(inner);
  *inner = fields;
  return spry_precond_operator(A, inner, M);
}

static spry_precond blank(const spry_mat *A, const spry_options *options) {
  return (spry_precond){&kind, spry_precond_name(options), .options = *options, .comm = A->comm,
                        .needs_host = true};
}

static spry_status make(spry_mat *A, const spry_options *options, spry_mat **M) {
  SPRY_TRY(spry_require_square(A, "precond=", spry_precond_name(options)));
  SPRY_TRY(wrap(A, blank(A, options), M));
  spry_precond *inner = spry_precond_of(*M);
  inner->A = spry_mat_keep(A);
  inner->whole = spry_mat_keep(A);
  return spry_precond_update(*M);
}

/* A diagonal is quicker to apply than to move, and a solver can take it along. */
spry_status spry_delegate_precond(spry_mat *A, const spry_options *options, spry_mat **M) {
  bool wants = false;
  if (!is_diagonal(options)) SPRY_TRY(spry_precond_wants_workers(A, A, options, &wants));
  if (!wants) return SPRY_OK;
  const spry_status status = SPRY_MAKE_COLLECTIVELY(A->comm, M, make(A, options, M));
  return A->comm && spry_is_too_much(status) ? SPRY_OK : status;
}

spry_status spry_represent(spry_workers *workers, spry_mat *A, const spry_options *options,
                           spry_mat *const each[], spry_mat **M) {
  if (!*M) SPRY_TRY(wrap(A, blank(A, options), M));
  spry_precond *inner = spry_precond_of(*M);
  inner->options = *options;
  inner->name = spry_precond_name(options);
  if (!inner->state) inner->state = spry_new(sizeof(spry_delegated));
  if (!inner->state) return SPRY_PASS(SPRY_ERR_MEMORY);
  spry_delegated *s = inner->state;
  spry_workers_keep(workers);
  clear(s);
  s->workers = workers;
  SPRY_FOR_WORKERS (w, workers)
    s->each[w->number] = w->is_idle ? NULL : spry_mat_keep(each[w->number]);
  SPRY_TRY(describe(inner, &(*M)->shape.type));
  (*M)->needs_host = true;
  inner->computed = ++(*M)->values.version;
  return SPRY_OK;
}

void spry_suspend(spry_mat *M) {
  spry_delegated *s = spry_delegated_of(M);
  if (!s) return;
  spry_drop_matrices(s->each);
  s->is_suspended = true;
}

spry_status spry_plain_precond(const spry_mat *A, spry_vec *diagonal, spry_mat **M) {
  spry_options o;
  spry_options_reset(&o);
  o.precond = diagonal ? SPRY_PRECOND_jacobi : SPRY_PRECOND_none;
  const spry_precond plain = {spry_precond_kind_for(&o), spry_precond_name(&o), .options = o,
                              .computed = 1};
  if (!*M) SPRY_TRY(wrap(A, plain, M));
  spry_vec **own = &spry_precond_of(*M)->inverse_diagonal;
  (*M)->values.version++;
  if (!diagonal) return SPRY_OK;
  return *own ? spry_vec_copy(diagonal, *own) : spry_vec_clone(diagonal, own);
}
