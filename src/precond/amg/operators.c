/* The cycle's matrices. In single precision the finest is a view of the user's, in the numbering of
 * its plan, if that plan can round. The others are then copies. */
#include "backend/kernels/setup/reordered.h"
#include "distributed/matrix.h"
#include "precond/amg/hierarchy.h"

void spry_drop_cycle(spry_amg_level *l) {
  spry_cycle_level *c = &l->cycle;
  spry_vec **const vectors[] = {&c->smoother.weights, &c->smoother.conjugated_weights, &c->b, &c->x,
                                &c->work};
  spry_mat **const matrices[] = {&c->A, &c->P, &c->R, &c->solver, &l->rounded};
  for (int j = 0; j < 5; j++)
    spry_drop_vector(vectors[j]), spry_mat_destroy(spry_mat_take(matrices[j]));
  l->in_cycle = (spry_renumbering){0};
}

static spry_status allocate_vectors(const spry_hierarchy *h, spry_amg_level *l) {
  const int64_t rows = spry_rows_on(l);
  spry_smoother *s = &l->cycle.smoother;
  s->steps = h->M->options.degree, s->uses_l1 = h->uses_l1;
  SPRY_TRY(spry_is_rounded(h) ? spry_amg_vector(h, h->cycle_type, rows, &s->weights)
                              : spry_vec_slice(l->all_weights, 0, rows, &s->weights));
  if (spry_is_complex(h->type))
    SPRY_TRY(spry_amg_vector(h, h->cycle_type, rows, &s->conjugated_weights));
  if (l == h->levels && !spry_is_rounded(h)) return SPRY_OK;
  SPRY_TRY(spry_amg_vector(h, h->cycle_type, rows, &l->cycle.b));
  return spry_amg_vector(h, h->cycle_type, rows, &l->cycle.x);
}

static spry_status update_finest(const spry_hierarchy *h, spry_amg_level *l) {
  spry_mat *A = h->A;
  if (l->cycle.A == A || (l->cycle.A && !spry_has_entries(l->cycle.A)))
    return SPRY_OK; /* a view follows A */
  if (!spry_is_rounded(h)) {
    l->cycle.A = spry_mat_keep(A);
    return SPRY_OK;
  }
  if (l->cycle.A || !spry_plan_can_round(A)) return spry_round_matrix(A, &l->cycle.A);
  l->in_cycle = l->nearby;
  return spry_single_view(A, l->in_cycle, h->has_only_constant, &l->cycle.A);
}

static spry_status update_coarse(const spry_hierarchy *h, spry_amg_level *l) {
  if (!l->cycle.A) SPRY_TRY(spry_amg_place(h, l->rows.local));
  if (spry_is_rounded(h)) SPRY_TRY(spry_round_matrix(l->rows.local, &l->rounded));
  spry_mat *local = l->rounded ? l->rounded : l->rows.local;
  if (!l->rows.halo || l->rows.halo->exchanger.exchange.neighbour_count == 0) {
    if (!l->cycle.A) l->cycle.A = spry_mat_keep(local);
    return SPRY_OK;
  }
  SPRY_TRY(l->cycle.A ? spry_take_local_values(l->cycle.A, local)
                      : spry_split_local(local, l->rows.halo, &l->cycle.A));
  if (l->rounded) spry_mat_shed_values(l->rounded);
  return SPRY_OK;
}

static spry_status round_and_renumber(const spry_hierarchy *h, spry_mat *A, spry_vec *order,
                                      spry_vec *places, spry_mat **copy) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_renumber_row_args p = {0};
  SPRY_TRY(spry_mat_arrays(A, w.side, &p.A));
  SPRY_TRY(spry_array_of(order, w.side, SPRY_READ, &p.order));
  SPRY_TRY(spry_array_of(places, w.side, SPRY_READ, &p.places));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, p.A.rows + INT64_C(1), &p.counts));
  SPRY_TRY(SPRY_RUN_ON(&w, renumber_row, p.A.rows, &p));
  SPRY_TRY(spry_csr_of_counts(&w, h->cycle_type, p.counts, p.A.cols, &p.C, copy));
  p.counts = (spry_array){0};
  return SPRY_RUN_ON(&w, renumber_row, p.A.rows, &p);
}

static spry_status make_transfer(const spry_hierarchy *h, spry_mat *T, spry_vec *order,
                                 spry_vec *places, spry_mat **transfer) {
  if (spry_is_rounded(h))
    SPRY_TRY(round_and_renumber(h, T, order, places, transfer));
  else
    *transfer = spry_mat_keep(T);
  SPRY_TRY(spry_amg_place(h, *transfer));
  spry_mat_forgo_plan(*transfer); /* whose entries are too scattered to gain by one */
  return SPRY_OK;
}

spry_status spry_make_transfers(const spry_hierarchy *h, spry_amg_level *l) {
  SPRY_TRY(spry_restore_tentative(h, l));
  SPRY_TRY(make_transfer(h, l->prolongation, l->in_cycle.order, NULL, &l->cycle.P));
  return make_transfer(h, l->restriction, NULL, l->in_cycle.places, &l->cycle.R);
}

spry_status spry_update_cycle(const spry_hierarchy *h, spry_amg_level *l) {
  const spry_smoother *s = &l->cycle.smoother;
  if (l->cycle.A && l->cycle.A->shape.type != h->cycle_type) spry_drop_cycle(l);
  if (!l->cycle.A) SPRY_TRY(allocate_vectors(h, l));
  SPRY_TRY(l == h->levels ? update_finest(h, l) : update_coarse(h, l));
  if (l->restriction && !l->cycle.P) SPRY_TRY(spry_make_transfers(h, l));
  if (spry_is_rounded(h))
    SPRY_TRY(spry_cast_in_order(l->all_weights, l->in_cycle.order, NULL, 0, s->weights));
  return s->conjugated_weights ? spry_scale_by(SPRY_OP_H, s->weights, NULL, s->conjugated_weights)
                               : SPRY_OK;
}
