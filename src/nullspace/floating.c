/* Each rank labels its own rows on the device. The host joins the ranks' parts and numbers them,
 * which a matrix with no floating part never needs. */
#include "nullspace/floating.h"
#include "backend/kernels/setup/components.h"
#include "distributed/fetch.h"
#include "nullspace/rounding.h"

#include <spry/distributed.h>

typedef struct {
  spry_mat *A;
  spry_vec *sums, *sizes, *labels, *defects;
  spry_defects_args args;
} search;

#define SEARCH __attribute__((cleanup(end_search))) search
static void end_search(search *s) {
  spry_vec *const vectors[] = {s->sums, s->sizes, s->labels, s->defects};
  for (int j = 0; j < 4; j++) spry_vec_destroy(vectors[j]);
}

static spry_status begin_search(search *s, spry_vec *v, int64_t labels) {
  s->args.epsilon = spry_epsilon_of(v->type);
  SPRY_TRY(spry_mat_work_vector(s->A, &s->sums));
  SPRY_TRY(spry_mat_work_vector(s->A, &s->sizes));
  SPRY_TRY(spry_mat_typed_vector(s->A, SPRY_I32, 2 * labels, &s->defects));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->A, v, s->sums));
  return spry_residual_terms(s->A, s->sums, v, s->sizes);
}

static spry_status find_defects(const spry_workspace *w, search *s) {
  SPRY_TRY(spry_array_of(s->sums, w->side, SPRY_READ, &s->args.sums));
  SPRY_TRY(spry_array_of(s->sizes, w->side, SPRY_READ, &s->args.sizes));
  SPRY_TRY(spry_array_of(s->defects, w->side, SPRY_OVERWRITE, &s->args.defects));
  SPRY_TRY(spry_clear(w, s->args.defects));
  return SPRY_RUN_ON(w, anchor_row, s->sums->size, &s->args);
}

static spry_status has_floating_label(const spry_workspace *w, search *s, bool *has_one) {
  spry_scalar found;
  SPRY_TRY(find_defects(w, s));
  SPRY_TRY(spry_clear(w, s->args.found));
  SPRY_TRY(SPRY_RUN_ON(w, find_floating, s->sums->size, &s->args));
  SPRY_TRY(spry_peek(w, s->args.found, 0, &found));
  *has_one = found.re > 0;
  return SPRY_OK;
}

/* The kernel's result becomes the labels. */
static spry_status run_round(const spry_workspace *w, spry_setup_id kernel, spry_components_args *p,
                             bool *is_unsettled) {
  spry_scalar round;
  p->round++;
  SPRY_TRY(spry_run_setup(w, kernel, p->labels.count, p));
  SPRY_TRY(spry_copy(w, p->next, p->labels.data));
  SPRY_TRY(spry_peek(w, p->unsettled, 0, &round));
  *is_unsettled = round.re == p->round;
  return SPRY_OK;
}

/* It stops as soon as nothing floats. A lone row's defect always has one sign. */
static spry_status label_rows(search *s, bool is_declared, bool *has_floating) {
  SPRY_WORKSPACE(w, spry_mat_context(s->A), spry_mat_side(s->A));
  SPRY_LOCAL_MAT *copy = NULL;
  spry_components_args p = {0};
  SPRY_TRY(spry_mat_typed_vector(s->A, SPRY_I32, s->sums->size, &s->labels));
  SPRY_TRY(spry_array_of(s->labels, w.side, SPRY_OVERWRITE, &p.labels));
  SPRY_TRY(spry_clear(&w, s->args.labels = p.labels));
  SPRY_TRY(spry_scratch_mark(&w, &s->args.found));
  s->args.takes_one_sign = true;
  SPRY_TRY(has_floating_label(&w, s, has_floating));
  s->args.takes_one_sign = is_declared;
  if (!*has_floating) return SPRY_OK;
  SPRY_TRY(spry_mat_by_rows(SPRY_OP_N, spry_diagonal_block(s->A), w.side, &p.A, &copy));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, p.labels.count, &p.next));
  SPRY_TRY(spry_clear(&w, p.next));
  SPRY_TRY(spry_scratch_mark(&w, &p.unsettled));
  for (bool has_hooked = true; has_hooked && *has_floating;) {
    SPRY_TRY(run_round(&w, SPRY_SETUP_hook_row, &p, &has_hooked));
    for (bool jumps = has_hooked; jumps;)
      SPRY_TRY(run_round(&w, SPRY_SETUP_jump_label, &p, &jumps));
    SPRY_TRY(has_floating_label(&w, s, has_floating));
  }
  return SPRY_OK;
}

/* What ties a rank's labels to those of its ghosts. */
typedef struct {
  spry_halo *halo; /* NULL if there are no ghosts on any rank */
  spry_array labels;
  spry_mat *off_diagonal;
  spry_sparse links;
  int32_t *boundary, *served, *ghost_at;
  spry_vec *own, *ghosts;
} border;

static void free_border(border *b) {
  spry_mat_destroy(b->off_diagonal);
  spry_vec_destroy(b->own);
  spry_vec_destroy(b->ghosts);
}

static spry_status host_indices(spry_vec *x, spry_intent intent, int32_t **indices) {
  return spry_vec_access(x, SPRY_ON_HOST, intent, (void **)indices);
}

static spry_status host_vector(spry_context *ctx, int64_t size, spry_vec **x) {
  SPRY_TRY(spry_vec_create(ctx, SPRY_I32, size, x));
  return spry_vec_place(*x, SPRY_HOST_ONLY);
}

static spry_status make_border(const search *s, border *b) {
  const spry_blocks blocks = spry_blocks_of(s->A);
  SPRY_TRY(spry_array_of(s->labels, SPRY_ON_HOST, SPRY_READ, &b->labels));
  if (!(b->halo = spry_mat_halo(s->A))) return SPRY_OK;
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, blocks.off_diagonal, SPRY_ON_HOST, &b->off_diagonal,
                               &b->links));
  SPRY_TRY(host_indices(blocks.boundary, SPRY_READ, &b->boundary));
  SPRY_TRY(host_indices(b->halo->served, SPRY_READ, &b->served));
  SPRY_TRY(host_indices(b->halo->ghost_at, SPRY_READ, &b->ghost_at));
  SPRY_TRY(host_vector(spry_mat_context(s->A), b->labels.count, &b->own));
  return host_vector(spry_mat_context(s->A), spry_ghosts_of(b->halo), &b->ghosts);
}

static spry_status take_from_ghosts(const border *b, int32_t *values, int step, bool *has_grown) {
  int32_t *own, *ghosts;
  SPRY_TRY(host_indices(b->own, SPRY_UPDATE, &own));
  for (int64_t k = 0; k < b->halo->served->size; k++)
    own[b->served[k]] = values[step * (int64_t)label_of(b->labels, b->served[k])];
  SPRY_TRY(spry_halo_trade(SPRY_OP_N, b->halo, b->own, b->ghosts));
  SPRY_TRY(host_indices(b->ghosts, SPRY_READ, &ghosts));
  *has_grown = false;
  for (int32_t i = 0; i < b->links.rows; i++) {
    int32_t *value = values + step * (int64_t)label_of(b->labels, b->boundary[i]);
    for (int32_t k = b->links.offsets[i]; k < b->links.offsets[i + 1]; k++) {
      const int32_t offered = ghosts[b->ghost_at[b->links.columns[k]]];
      if (offered > *value && !spry_is_zero(value_at(&b->links, k)))
        *value = offered, *has_grown = true;
    }
  }
  return spry_allreduce_or(b->halo->partition->comm, has_grown);
}

/* Gives each label the largest value in its component, over all ranks. Where the partition scatters
 * the rows so that this takes long, they count as one component. */
static spry_status spread_largest(const border *b, int32_t *values, int step) {
  enum { MOST_ROUNDS = 4096 };
  if (!b->halo) return SPRY_OK;
  spry_comm *comm = b->halo->partition->comm;
  bool has_grown = true;
  for (int round = 0; has_grown && round < MOST_ROUNDS; round++)
    SPRY_TRY(take_from_ghosts(b, values, step, &has_grown));
  if (!has_grown) return SPRY_OK;
  spry_scalar largest = spry_real(-1);
  for (int64_t i = 0; i < b->labels.count; i++) largest.re = fmax(largest.re, values[step * i]);
  SPRY_TRY(spry_allreduce_max(comm, &largest, 1));
  for (int64_t i = 0; i < b->labels.count; i++) values[step * i] = (int32_t)largest.re;
  return SPRY_OK;
}

/* Numbers the marked labels, rank after rank, and spreads the numbers. Only those that keep their
 * own stay marked, which is one in each component. */
static spry_status number_labels(const border *b, bool *is_numbered, int32_t *numbers,
                                 int64_t *total) {
  SPRY_LOCAL_PARTITION *p = NULL;
  const int64_t n = b->labels.count;
  *total = 0;
  for (int64_t i = 0; i < n; i++) *total += is_numbered[i];
  if (b->halo) SPRY_TRY(spry_partition_beside(b->halo->partition, *total, &p));
  if (p) SPRY_TRY(spry_check_count(*total = p->size, "connected components"));
  const int32_t first = p ? (int32_t)spry_first_index(p) : 0;
  for (int32_t i = 0, next = first; i < n; i++) numbers[i] = is_numbered[i] ? next++ : -1;
  SPRY_TRY(spread_largest(b, numbers, 1));
  for (int32_t i = 0, next = first; i < n; i++)
    if (is_numbered[i]) is_numbered[i] = numbers[i] == next++;
  return SPRY_OK;
}

static spry_status number_components(const search *s, spry_arena *arena, spry_components *found) {
  __attribute__((cleanup(free_border))) border b = {0};
  SPRY_ARENA(scratch, arena->ctx);
  const int64_t n = s->labels->size;
  int32_t *defects;
  bool *is_numbered;
  SPRY_TRY(make_border(s, &b));
  SPRY_TRY(host_indices(s->defects, SPRY_UPDATE, &defects));
  for (int sign = 0; sign < 2; sign++) SPRY_TRY(spread_largest(&b, defects + sign, 2));
  SPRY_TAKE(&scratch, n, is_numbered);
  SPRY_TAKE(arena, n, found->of_row);
  for (int64_t i = 0; i < n; i++)
    is_numbered[i] = label_of(b.labels, i) == i && floats(&s->args, defects + 2 * i);
  SPRY_TRY(number_labels(&b, is_numbered, found->of_row, &found->count));
  if (b.halo && found->count)
    SPRY_TRY(number_labels(&b, is_numbered, found->of_row, &found->count));
  for (int64_t i = 0; i < n; i++) found->of_row[i] = found->of_row[label_of(b.labels, i)];
  return SPRY_OK;
}

spry_status spry_find_floating(spry_mat *A, spry_vec *v, bool is_declared, spry_arena *arena,
                               spry_components *found) {
  SEARCH s = {.A = A};
  bool has_floating;
  *found = (spry_components){0};
  SPRY_TRY(begin_search(&s, v, v->size));
  SPRY_TRY(label_rows(&s, is_declared, &has_floating));
  SPRY_TRY(spry_allreduce_or(A->comm, &has_floating));
  if (has_floating) SPRY_TRY(number_components(&s, arena, found));
  return found->count > 0 && !is_declared ? spry_keep_rounded(A, s.sums, s.sizes, found) : SPRY_OK;
}

spry_status spry_test_floating(spry_mat *A, spry_vec *v, bool is_declared, bool *does_float,
                               bool *is_exact) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  SEARCH s = {A, .args.takes_one_sign = is_declared};
  spry_scalar worst[2];
  SPRY_TRY(begin_search(&s, v, 1));
  SPRY_TRY(find_defects(&w, &s));
  for (int sign = 0; sign < 2; sign++) SPRY_TRY(spry_peek(&w, s.args.defects, sign, &worst[sign]));
  SPRY_TRY(spry_allreduce_max(A->comm, worst, 2));
  *does_float = floats(&s.args, (int32_t[]){(int32_t)worst[0].re, (int32_t)worst[1].re});
  spry_scalar sum[SPRY_MAX_SUMS] = {0}, size[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(SPRY_RUN_REDUCTION(total, A->comm, sum, {s.sums}));
  SPRY_TRY(SPRY_RUN_REDUCTION(total, A->comm, size, {s.sizes}));
  *is_exact = fmax(worst[0].re, worst[1].re) <= SPRY_ROUNDING_BITS &&
              spry_abs(sum[0]) <= SPRY_MOST_BIAS * s.args.epsilon * size[1].re;
  return SPRY_OK;
}
