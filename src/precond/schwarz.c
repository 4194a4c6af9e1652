/* Additive Schwarz: each rank applies a preconditioner of its subdomain, which reaches into other
 * ranks' rows. The restricted form keeps only the result on its own rows, and the symmetric form
 * adds the rest to their owners'. A gathered matrix is the case of one subdomain. */
#include "distributed/subdomain.h"
#include "precond/precond.h"

#include <stdio.h>

/* A vector on the subdomain, and its two slices. */
typedef struct {
  spry_vec *all, *own, *ghosts;
} extended;

typedef struct {
  spry_subdomain subdomain;
  spry_precond *inner; /* NULL on a rank that has no subdomain, or an empty one */
  extended r, z;
} state;

static bool gathers(const spry_precond *M) { return spry_precond_kind_for(&M->options)->gathers; }

/* With no method in sight, a Hermitian preconditioner stays so. */
static bool is_symmetric(const spry_precond *M) {
  const spry_options *o = &M->options;
  if (gathers(M)) return true;
  if (o->method != SPRY_AUTO) return spry_method_for(o)->is_hermitian;
  return o->precond == SPRY_PRECOND_ic || o->precond == SPRY_PRECOND_fsai;
}

static void drop_extended(extended *x) {
  spry_vec_destroy(x->ghosts);
  spry_vec_destroy(x->own);
  spry_vec_destroy(x->all);
  *x = (extended){0};
}

static void drop_inner(state *s) {
  spry_precond_free(s->inner);
  s->inner = NULL;
  drop_extended(&s->r);
  drop_extended(&s->z);
}

static void destroy(spry_precond *M) {
  state *s = M->state;
  drop_inner(s);
  spry_drop_subdomain(&s->subdomain);
}

static spry_status extend(const spry_precond *M, const spry_subdomain *d, extended *x) {
  const int64_t own = spry_mat_rows(M->A), ghosts = spry_ghosts_of(d->halo);
  SPRY_TRY(spry_mat_vector_of(d->matrix ? d->matrix : M->A, own + ghosts, &x->all));
  SPRY_TRY(spry_vec_fill(x->all, 0));
  SPRY_TRY(spry_vec_slice(x->all, 0, own, &x->own));
  return spry_vec_slice(x->all, own, ghosts, &x->ghosts);
}

static spry_status make_inner(spry_precond *M) {
  state *s = M->state;
  const spry_subdomain *d = &s->subdomain;
  SPRY_TRY(extend(M, d, &s->r));
  SPRY_TRY(extend(M, d, &s->z));
  if (!d->matrix || d->matrix->shape.rows == 0) return SPRY_OK;
  SPRY_TRY(spry_precond_new(d->matrix, &M->options, &s->inner));
  s->inner->rows = M->rows;
  s->inner->ghost_rows = d->halo->indices;
  return SPRY_OK;
}

static spry_status summarise(spry_precond *M) {
  const state *s = M->state;
  const char *inner = s->inner ? s->inner->summary : M->name;
  if (!gathers(M)) {
    snprintf(M->summary, sizeof M->summary, "%.200s, %s overlap %d", inner,
             is_symmetric(M) ? "symmetric" : "restricted", (int)M->options.overlap);
    return SPRY_OK;
  }
  snprintf(M->summary, sizeof M->summary, "%.200s%s", inner, M->comm ? ", gathered on rank 0" : "");
  return spry_broadcast(M->comm, 0, M->summary, sizeof M->summary);
}

static spry_status compute(spry_precond *M) {
  state *s = M->state;
  const int64_t layers = gathers(M) ? SPRY_GATHERED : M->options.overlap;
  bool is_new;
  SPRY_TRY(spry_update_subdomain(M->A, layers, &s->subdomain, &is_new));
  if (is_new || !s->inner) {
    drop_inner(s);
    SPRY_TRY(make_inner(M));
  }
  if (s->inner) SPRY_TRY(spry_precond_refresh(s->inner));
  M->needs_host = gathers(M);
  return summarise(M);
}

static spry_status prepare(spry_precond *M, spry_op op) {
  spry_precond *inner = ((state *)M->state)->inner;
  return inner && inner->kind->prepare ? inner->kind->prepare(inner, op) : SPRY_OK;
}

/* The transpose of the restricted form restricts r, and returns all of z. */
static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const state *s = M->state;
  spry_halo *halo = s->subdomain.halo;
  const bool fetches = is_symmetric(M) || op == SPRY_OP_N;
  const bool returns = is_symmetric(M) || op != SPRY_OP_N;
  SPRY_TRY(spry_vec_copy(r, s->r.own));
  SPRY_TRY(fetches ? spry_halo_trade(SPRY_OP_N, halo, s->r.own, s->r.ghosts)
                   : spry_vec_fill(s->r.ghosts, 0));
  SPRY_TRY(s->inner ? s->inner->kind->apply(s->inner, op, s->r.all, s->z.all)
                    : spry_vec_fill(s->z.all, 0));
  if (returns) SPRY_TRY(spry_halo_trade(SPRY_OP_T, halo, s->z.own, s->z.ghosts));
  return spry_vec_copy(s->z.own, z);
}

const spry_precond_kind spry_schwarz_precond = {.state_bytes = sizeof(state),
                                                .compute = compute,
                                                .prepare = prepare,
                                                .apply = apply,
                                                .destroy = destroy};
