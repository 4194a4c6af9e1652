#include "distributed/halo.h"
#include "context/profile.h"
#include "matrix/format.h"

#include <stdlib.h>
#include <string.h>

void spry_halo_destroy(spry_halo *halo) {
  if (!halo || --halo->references > 0) return;
  spry_vec *const vectors[] = {halo->ghost_at, halo->row_of, halo->served, halo->first_served,
                               halo->next_served};
  for (int j = 0; j < 5; j++) spry_vec_destroy(vectors[j]);
  spry_exchanger_free(&halo->exchanger);
  spry_partition_destroy(halo->partition);
  free(halo);
}

static spry_status list_ghosts(spry_context *ctx, spry_halo *halo) {
  const spry_exchange *e = &halo->exchanger.exchange;
  int32_t *ghost_at, *row_of;
  SPRY_TRY(spry_index_vector(ctx, e->count[SPRY_OURS], &halo->ghost_at, &ghost_at));
  SPRY_TRY(spry_index_vector(ctx, e->count[SPRY_OURS], &halo->row_of, &row_of));
  for (int32_t k = 0; k < e->count[SPRY_OURS]; k++) row_of[ghost_at[k] = e->order[k]] = k;
  return SPRY_OK;
}

/* Links the rows of their buffer that hold one element. Only a transposed exchange needs that. */
static spry_status link_served(spry_halo *halo) {
  if (halo->first_served) return SPRY_OK;
  const int64_t count = halo->served->size;
  SPRY_ARENA(scratch, halo->exchanger.arena.ctx);
  SPRY_LOCAL_VEC *firsts = NULL;
  SPRY_LOCAL_VEC *nexts = NULL;
  int32_t *served, *first, *next, *latest;
  SPRY_TRY(spry_vec_access(halo->served, SPRY_ON_HOST, SPRY_READ, (void **)&served));
  SPRY_TRY(spry_index_vector(scratch.ctx, count, &firsts, &first));
  SPRY_TRY(spry_index_vector(scratch.ctx, count, &nexts, &next));
  SPRY_TAKE(&scratch, halo->partition->count, latest);
  for (int32_t k = 0; k < count; k++) latest[served[k]] = -1;
  for (int32_t k = 0; k < count; k++) {
    const int32_t place = served[k], before = latest[place];
    first[k] = before < 0 ? place : -1;
    next[k] = -1;
    if (before >= 0) next[before] = k;
    latest[place] = k;
  }
  halo->first_served = firsts, halo->next_served = nexts;
  firsts = nexts = NULL;
  return SPRY_OK;
}

spry_status spry_halo_new(spry_partition *p, spry_halo **halo) {
  SPRY_NEW(*halo);
  (*halo)->references = 1;
  (*halo)->partition = spry_partition_keep(p);
  (*halo)->exchanger.arena.ctx = spry_partition_context(p);
  return SPRY_OK;
}

spry_status spry_halo_plan(spry_halo *halo, int64_t count, const char *what, int base) {
  spry_exchanger *c = &halo->exchanger;
  int32_t *served;
  SPRY_TRY(spry_plan_for_owners(halo->partition, &c->arena, count, halo->indices, what, base,
                                &c->exchange));
  SPRY_TRY(list_ghosts(c->arena.ctx, halo));
  SPRY_TRY(spry_index_vector(c->arena.ctx, c->exchange.count[SPRY_THEIRS], &halo->served, &served));
  return spry_send_places(halo->partition, &c->exchange, halo->indices, served);
}

spry_status spry_halo_make(spry_partition *p, int64_t count, const int64_t *indices,
                           const char *what, int base, spry_halo **halo) {
  SPRY_TRY(spry_halo_new(p, halo));
  SPRY_TAKE(&(*halo)->exchanger.arena, count, (*halo)->indices);
  memcpy((*halo)->indices, indices, (size_t)count * sizeof *indices);
  return spry_halo_plan(*halo, count, what, base);
}

static spry_status create(spry_partition *p, const spry_given_indices *given, spry_halo **halo) {
  SPRY_ARENA(scratch, spry_partition_context(p));
  int64_t *indices;
  SPRY_TRY(spry_take_given(&scratch, given, "index", &indices));
  return spry_halo_make(p, given->count, indices, "the", given->base, halo);
}

spry_status spry_halo_create(spry_partition *p, int64_t count, spry_type index_type, int base,
                             const void *indices, spry_halo **halo) {
  SPRY_NOT_NULL_ON_ANY(spry_partition_comm(p), halo);
  *halo = NULL;
  SPRY_NOT_NULL(p);
  const spry_given_indices given = {count, index_type, base, indices};
  const spry_status status = SPRY_COLLECTIVELY(spry_partition_comm(p), create(p, &given, halo));
  if (status == SPRY_OK) return SPRY_OK;
  spry_halo_destroy(*halo);
  *halo = NULL;
  return SPRY_PASS(status);
}

spry_status spry_halo_describe(const spry_halo *halo, spry_halo_info *info) {
  SPRY_NOT_NULL(halo);
  SPRY_NOT_NULL(info);
  const spry_exchange *e = &halo->exchanger.exchange;
  *info = (spry_halo_info){.ghosts = e->count[SPRY_OURS],
                           .served = e->count[SPRY_THEIRS],
                           .neighbours = e->neighbour_count,
                           .indices = halo->indices,
                           .is_direct = spry_exchanger_is_direct(&halo->exchanger)};
  return SPRY_OK;
}

spry_status spry_halo_fetch(spry_halo *halo, const spry_operand *X,
                            spry_status (*work)(const spry_call *), const spry_call *call) {
  spry_exchanger *c = &halo->exchanger;
  SPRY_TRY(spry_pick_rows(c->side, X, halo->served, &c->buffers[SPRY_THEIRS]));
  return spry_exchanger_run(c, SPRY_THEIRS, work, call);
}

static spry_status deposit(spry_halo *halo, spry_scalar alpha, const spry_operand *Y) {
  if (spry_is_zero(alpha)) return SPRY_OK;
  return spry_deposit_rows(halo->exchanger.side, alpha, &halo->exchanger.buffers[SPRY_THEIRS],
                           halo->first_served, halo->next_served, Y);
}

spry_status spry_halo_return(spry_halo *halo, spry_scalar alpha, const spry_operand *Y,
                             spry_status (*work)(const spry_call *), const spry_call *call) {
  SPRY_TRY(link_served(halo));
  SPRY_TRY(spry_exchanger_run(&halo->exchanger, SPRY_OURS, work, call));
  return deposit(halo, alpha, Y);
}

static spry_status check(spry_op op, const spry_halo *halo, spry_vec *x, spry_vec *ghosts) {
  const spry_context *ctx = halo->exchanger.arena.ctx;
  SPRY_TRY(spry_check_op(op));
  SPRY_NOT_NULL(x);
  SPRY_TRY(spry_check_type(x->type));
  SPRY_TRY(spry_vec_check(x, "x", ctx, x->type, halo->partition->count));
  SPRY_TRY(spry_vec_check_partition(x, "x", halo->partition));
  SPRY_TRY(spry_vec_check(ghosts, "ghosts", ctx, x->type, halo->row_of->size));
  SPRY_REQUIRE(!spry_vec_overlaps(x, ghosts), "x and ghosts overlap");
  return SPRY_OK;
}

static spry_list source_for(spry_op op) { return op == SPRY_OP_N ? SPRY_THEIRS : SPRY_OURS; }

static spry_side side_for(const spry_vec *x, const spry_vec *ghosts) {
  return spry_common_side(spry_vec_side(x), spry_vec_side(ghosts));
}

static spry_status pack(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts) {
  spry_exchanger *c = &halo->exchanger;
  SPRY_TRY(check(op, halo, x, ghosts));
  if (op != SPRY_OP_N) SPRY_TRY(link_served(halo));
  SPRY_TRY(spry_exchanger_fit(c, side_for(x, ghosts), x->type, 1));
  const spry_operand source = spry_column_operand(op == SPRY_OP_N ? x : ghosts);
  return spry_pick_rows(c->side, &source, op == SPRY_OP_N ? halo->served : halo->ghost_at,
                        &c->buffers[source_for(op)]);
}

static spry_status unpack(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts) {
  const spry_operand target = spry_column_operand(op == SPRY_OP_N ? ghosts : x);
  if (op != SPRY_OP_N) return deposit(halo, spry_real(1), &target);
  return spry_pick_rows(halo->exchanger.side, &halo->exchanger.buffers[SPRY_OURS], halo->row_of,
                        &target);
}

spry_status spry_halo_trade(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts) {
  SPRY_TRY(pack(op, halo, x, ghosts));
  SPRY_TRY(spry_exchanger_run(&halo->exchanger, source_for(op), NULL, NULL));
  return unpack(op, halo, x, ghosts);
}

static spry_status begin(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts) {
  SPRY_OPERATION(halo->exchanger.arena.ctx, "halo_begin", 0);
  SPRY_TRY(pack(op, halo, x, ghosts));
  spry_mark(halo->exchanger.exchange.comm, 2 * (int)x->type + (op != SPRY_OP_N));
  return spry_exchanger_begin(&halo->exchanger, source_for(op));
}

static spry_status end(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts) {
  spry_exchanger *c = &halo->exchanger;
  SPRY_OPERATION(c->arena.ctx, "halo_end", 0);
  if (!c->is_under_way) return SPRY_FAIL(SPRY_ERR_ACCESS, "no exchange of this halo is under way");
  SPRY_TRY(spry_exchanger_end(c)); /* first, so that it is over on every rank whatever follows */
  SPRY_TRY(check(op, halo, x, ghosts));
  SPRY_REQUIRE(c->from == source_for(op) && c->buffers[c->from].vector->type == x->type &&
                   c->side == side_for(x, ghosts),
               "the op, type or placement differs from that of spry_halo_begin");
  return unpack(op, halo, x, ghosts);
}

static spry_status exchange(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts) {
  SPRY_OPERATION(halo->exchanger.arena.ctx, "halo", 0);
  SPRY_TRY(begin(op, halo, x, ghosts));
  return end(op, halo, x, ghosts);
}

#define DEFINE_CALL(name)                                                                          \
  spry_status spry_halo_##name(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts) {       \
    SPRY_NOT_NULL(halo);                                                                           \
    return SPRY_PASS(SPRY_COLLECTIVELY(halo->exchanger.exchange.comm, name(op, halo, x, ghosts))); \
  }

DEFINE_CALL(begin)
DEFINE_CALL(end)
DEFINE_CALL(exchange)
