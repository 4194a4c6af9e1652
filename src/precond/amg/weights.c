/* The weights of a level's smoother, and the checks of its rows. */
#include "backend/kernels/setup/strength.h"
#include "precond/amg/hierarchy.h"

/* A regrouped copy has its own partition, or on one rank its own numbering. */
static spry_status bad_pivot(const spry_hierarchy *h, int64_t row, const char *fault,
                             const char *remedy) {
  spry_precond M = *h->M;
  if (h->regrouping.moving)
    M.rows = h->A->partitions[0];
  else if (h->regrouping.copy)
    row = spry_unknown_of(h->nodes, row / h->nodes.size, row % h->nodes.size);
  return spry_bad_pivot(&M, row, fault, remedy);
}

static spry_status check_rows(const spry_hierarchy *h, const spry_amg_level *l,
                              const int32_t *findings) {
  const int32_t rows = spry_rows_on(l);
  if (l == h->levels && findings[SPRY_NON_FINITE_ROW])
    return bad_pivot(h, rows - findings[SPRY_NON_FINITE_ROW],
                     "not finite, or beside such an entry,",
                     h->M->options.single == SPRY_SINGLE_CYCLE ? "single=0" : "scaling the matrix");
  if (l == h->levels && findings[SPRY_ZERO_ROW])
    return bad_pivot(h, rows - findings[SPRY_ZERO_ROW], "zero or missing",
                     "precond=auto, or for a saddle point precond=fieldsplit");
  if (!findings[SPRY_NON_FINITE_ROW]) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_ZERO_PIVOT, "precond=amg overflows on level %d; try scaling the matrix",
                   (int)(l - h->levels));
}

spry_status spry_weigh_level(spry_hierarchy *h, spry_amg_level *l, spry_vec *sizes) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_VEC *found = NULL;
  spry_weigh_row_args p = {.noise = spry_noise_in(h->type),
                           .uses_l1 = h->uses_l1,
                           .cycle_type =
                               h->M->options.single == SPRY_AUTO ? h->type : h->cycle_type};
  int32_t *findings;
  if (!l->all_weights)
    SPRY_TRY(spry_amg_vector(h, h->type, spry_rows_on(l) + spry_ghosts_of(l->rows.halo),
                             &l->all_weights));
  SPRY_TRY(spry_amg_vector(h, SPRY_I32, SPRY_FINDINGS, &found));
  SPRY_TRY(spry_mat_arrays(l->rows.local, w.side, &p.A));
  SPRY_TRY(spry_array_of(l->all_weights, w.side, SPRY_OVERWRITE, &p.weights));
  SPRY_TRY(spry_array_of(sizes, w.side, SPRY_UPDATE, &p.sizes));
  SPRY_TRY(spry_array_of(found, w.side, SPRY_UPDATE, &p.findings));
  SPRY_TRY(SPRY_RUN_ON(&w, weigh_row, p.A.rows, &p));
  SPRY_TRY(spry_vec_access(found, SPRY_ON_HOST, SPRY_READ, (void **)&findings));
  spry_scalar bound = spry_real(fmax(1, (double)findings[SPRY_WIDEST_DISC] / SPRY_DISC_UNIT));
  SPRY_TRY(spry_allreduce_max(h->comm, &bound, 1));
  l->cycle.smoother.radius = bound.re;
  if (findings[SPRY_DELICATE_ROW]) spry_leave_single(h);
  h->seems_singular |= findings[SPRY_ZERO_ROW] || findings[SPRY_NULL_ROW];
  SPRY_TRY(check_rows(h, l, findings)); /* only now, since a rank that failed sent no rows */
  return spry_fetch_ghosts(l->rows.halo, l->all_weights);
}

/* Gershgorin's bound is close if the diagonal dominates the short rows of a finest level, and then
 * needs no SpMVs. With l1 weights it is 1. */
spry_status spry_tune_smoother(const spry_hierarchy *h, spry_amg_level *l) {
  spry_smoother *s = &l->cycle.smoother;
  const bool is_close = s->radius < (l == h->levels ? 2.01 : 1.01);
  return is_close || l->is_solved ? SPRY_OK : spry_tighten_radius(s, l->cycle.A, h->M->A);
}
