/* A copy of the user's matrix in which each node's unknowns are consecutive rows of one rank, and
 * the way of vectors to it and back. On several ranks, its rows keep their global numbers. */
#include "backend/kernels/setup/reordered.h"
#include "distributed/matrix.h"
#include "precond/amg/hierarchy.h"

void spry_drop_regrouping(spry_regrouping *g) {
  spry_drop_rows(&g->given);
  spry_mat_destroy(g->copy);
  spry_vec *const vectors[] = {g->numbering.order, g->numbering.places, g->r, g->z};
  for (int k = 0; k < 4; k++) spry_vec_destroy(vectors[k]);
  spry_drop_fetched(&g->fetched);
  spry_halo_destroy(g->moving);
}

static bool has_whole_nodes(const spry_partition *p, spry_nodes nodes) {
  if (p->count % nodes.size) return false;
  if (p->starts) return spry_first_index(p) % nodes.size == 0;
  for (int64_t k = 0; k < p->count; k++)
    if (p->indices[k] !=
        spry_unknown_of(nodes, spry_node_of(nodes, p->indices[k - k % nodes.size]), k % nodes.size))
      return false;
  return true;
}

static spry_status renumber(const spry_hierarchy *h, spry_regrouping *g) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_regroup_row_args p = {.nodes = h->nodes};
  SPRY_TRY(spry_mat_arrays(g->given.local, w.side, &p.A));
  if (!g->copy) {
    spry_array places;
    SPRY_TRY(spry_amg_vector(h, SPRY_I32, p.A.rows, &g->numbering.order));
    SPRY_TRY(spry_amg_vector(h, SPRY_I32, p.A.rows, &g->numbering.places));
    SPRY_TRY(spry_array_of(g->numbering.order, w.side, SPRY_OVERWRITE, &p.order));
    SPRY_TRY(spry_array_of(g->numbering.places, w.side, SPRY_OVERWRITE, &places));
    SPRY_TRY(spry_scratch(&w, SPRY_I32, p.A.rows + INT64_C(1), &p.counts));
    SPRY_TRY(SPRY_RUN_ON(&w, regroup_row, p.A.rows, &p));
    SPRY_TRY(SPRY_RUN(&w, invert_order, p.A.rows, p.order, places));
    SPRY_TRY(spry_csr_of_counts(&w, h->type, p.counts, p.A.cols, &p.C, &g->copy));
    p.counts = (spry_array){0};
  }
  SPRY_TRY(spry_mat_access(g->copy, w.side, SPRY_OVERWRITE, &p.C));
  SPRY_TRY(SPRY_RUN_ON(&w, regroup_row, p.A.rows, &p));
  return spry_amg_place(h, g->copy);
}

/* A node goes to the rank of its first unknown. But blocks of rows stay blocks of nodes, or the
 * ranks that have the first component would get them all. */
static spry_status plan_move(const spry_hierarchy *h, const spry_workspace *w, spry_regrouping *g) {
  SPRY_ARENA(scratch, h->ctx);
  SPRY_LOCAL_PARTITION *listed = NULL;
  SPRY_LOCAL_PARTITION *lent = NULL;
  spry_partition *p = g->given.halo->partition, *source = p;
  spry_nodes dealt = h->nodes;
  int64_t *rows, count = 0;
  dealt.is_by_component &= !p->starts;
  SPRY_TAKE(&scratch, p->count * dealt.size, rows);
  for (int64_t k = 0; k < p->count; k++) {
    const int64_t i = spry_partition_index(p, k);
    for (int32_t c = 0; c < dealt.size && spry_component_of(dealt, i) == 0; c++)
      rows[count++] = spry_unknown_of(h->nodes, spry_node_of(dealt, i), c);
  }
  while (source->lender) source = source->lender;
  SPRY_TRY(
      spry_partition_from_list(spry_partition_context(source), count, SPRY_I64, 0, rows, &listed));
  SPRY_TRY(spry_partition_lend(listed, h->ctx, &lent));
  SPRY_TRY(spry_halo_make(p, count, rows, "row", 0, &g->moving));
  return spry_fetch_pattern(w, g->given, g->moving, lent, &g->fetched);
}

static spry_status move(const spry_hierarchy *h, spry_regrouping *g) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  const spry_rows *moved = &g->fetched.rows;
  if (!g->copy) SPRY_TRY(plan_move(h, &w, g));
  SPRY_TRY(spry_fetch_values(&w, g->given.local, &g->fetched));
  if (!g->copy) SPRY_TRY(spry_amg_place(h, moved->local));
  SPRY_TRY(g->copy ? spry_take_local_values(g->copy, moved->local)
                   : spry_split_local(moved->local, moved->halo, &g->copy));
  spry_shed_fetched(&g->fetched);
  return SPRY_OK;
}

spry_status spry_update_regrouping(spry_hierarchy *h) {
  spry_regrouping *g = &h->regrouping;
  SPRY_TRY(g->given.halo ? move(h, g) : renumber(h, g));
  if (g->given.local != h->M->A) spry_mat_shed_values(g->given.local);
  return spry_prepare(SPRY_OP_N, g->copy);
}

spry_status spry_regroup(spry_hierarchy *h) {
  spry_regrouping *g = &h->regrouping;
  spry_rows *rows = &h->levels->rows;
  bool is_apart =
      h->nodes.is_by_component || (rows->halo && !has_whole_nodes(rows->halo->partition, h->nodes));
  SPRY_TRY(spry_allreduce_or(h->comm, &is_apart));
  if (!is_apart) return SPRY_OK;
  g->given = *rows, *rows = (spry_rows){0};
  SPRY_TRY(spry_update_regrouping(h));
  h->A = g->copy;
  for (int k = 0; k < 2; k++) {
    spry_vec **x = k ? &g->z : &g->r;
    SPRY_TRY(spry_mat_work_vector(h->A, x));
    SPRY_TRY(spry_vec_access(*x, h->side, SPRY_OVERWRITE, &(void *){NULL}));
  }
  return spry_take_rows(h, h->A, rows);
}

spry_status spry_enter_regrouping(const spry_regrouping *g, spry_vec *r) {
  return g->moving ? spry_halo_trade(SPRY_OP_N, g->moving, r, g->r)
                   : spry_cast_in_order(r, g->numbering.order, NULL, 0, g->r);
}

spry_status spry_leave_regrouping(const spry_regrouping *g, spry_vec *z) {
  if (!g->moving) return spry_cast_in_order(g->z, g->numbering.places, NULL, 0, z);
  SPRY_TRY(SPRY_RUN_FUSED(fill, {z}, .k = {spry_real(0)}));
  return spry_halo_trade(SPRY_OP_T, g->moving, z, g->z);
}
