/* Questions that a sample of the finest rows answers, at a cost that does not grow with the matrix.
 */
#include "backend/kernels/setup/survey.h"
#include "precond/amg/hierarchy.h"

/* The shares of the rows that decide. Graded tetrahedra look stretched in 2% of theirs, and rows
 * beside fixed nodes show no sign of their components. */
static const double stretched_share = 0.06, nodal_share = 0.25, stale_share = 0.004;

enum { WATCHED_ROWS = 1 << 14, WORDS = SPRY_SURVEYED_ROWS / 32 };

/* In a partition into blocks, only the ghosts' global numbers need a list. */
static spry_status list_numbers(const spry_hierarchy *h, spry_survey_row_args *p,
                                spry_vec **numbers) {
  const spry_halo *halo = h->levels->rows.halo;
  if (!halo) return SPRY_OK;
  const int64_t own = halo->partition->starts ? 0 : halo->partition->count;
  double *list;
  if (halo->partition->starts) p->first = spry_first_index(halo->partition);
  SPRY_TRY(spry_amg_vector(h, SPRY_F64, own + spry_ghosts_of(halo), numbers));
  SPRY_TRY(spry_vec_access(*numbers, SPRY_ON_HOST, SPRY_OVERWRITE, (void **)&list));
  for (int64_t k = 0; k < (*numbers)->size; k++)
    list[k] = (double)(k < own ? halo->partition->indices[k] : halo->indices[k - own]);
  return spry_array_of(*numbers, h->side, SPRY_READ, &p->numbers);
}

/* The share of all ranks' rows that say yes to each question. */
static spry_status ask(const spry_hierarchy *h, spry_scalar *shares) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_VEC *numbers = NULL;
  SPRY_LOCAL_VEC *answers = NULL;
  spry_survey_row_args p = {.all_rows = spry_total_rows(h->A)};
  const uint32_t *words;
  SPRY_TRY(spry_mat_arrays(h->levels->rows.local, w.side, &p.A));
  SPRY_TRY(list_numbers(h, &p, &numbers));
  SPRY_TRY(spry_amg_vector(h, SPRY_I32, (int64_t)SPRY_QUESTIONS * WORDS, &answers));
  SPRY_TRY(spry_array_of(answers, w.side, SPRY_UPDATE, &p.answers));
  SPRY_TRY(SPRY_RUN_ON(&w, survey_row, p.A.rows > 0 ? 32 * answers->size : 0, &p));
  SPRY_TRY(spry_vec_access(answers, SPRY_ON_HOST, SPRY_READ, (void **)&words));
  const double weight = p.A.rows / fmax(1, (double)p.all_rows) / SPRY_SURVEYED_ROWS;
  for (int k = 0; k < answers->size; k++)
    shares[k / WORDS].re += weight * __builtin_popcount(words[k]);
  return spry_allreduce_sum(h->comm, shares, SPRY_QUESTIONS);
}

/* Nodes of 4 unknowns may pass for nodes of 2, so the largest size wins. */
spry_status spry_survey(spry_hierarchy *h, spry_nodes *nodes) {
  const spry_partition *p = h->A->partitions[0];
  spry_scalar shares[SPRY_QUESTIONS] = {0};
  SPRY_TRY(ask(h, shares));
  h->is_stretched = h->is_hermitian && shares[SPRY_IS_STRETCHED].re > stretched_share;
  *nodes = (spry_nodes){spry_total_rows(h->A), 1, false};
  for (int question = 1; question < SPRY_QUESTIONS && !(p && p->has_gaps); question++)
    if (shares[question].re > nodal_share)
      *nodes = spry_nodes_in_question(question, spry_total_rows(h->A));
  return SPRY_OK;
}

static spry_status class_links(const spry_hierarchy *h, spry_intent intent, spry_array changes) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_class_links_args p = {.changes = changes};
  SPRY_TRY(spry_mat_arrays(h->levels->rows.local, w.side, &p.A));
  SPRY_TRY(spry_array_of(h->links, w.side, intent, &p.links));
  return SPRY_RUN_ON(&w, class_links, p.links.count / 2, &p);
}

spry_status spry_note_links(spry_hierarchy *h) {
  const int64_t rows = spry_rows_on(h->levels);
  SPRY_TRY(
      spry_amg_vector(h, SPRY_I32, 2 * (rows < WATCHED_ROWS ? rows : WATCHED_ROWS), &h->links));
  return class_links(h, SPRY_OVERWRITE, (spry_array){0});
}

spry_status spry_has_gone_stale(const spry_hierarchy *h, bool *is_stale) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  const int64_t watched = h->links->size / 2;
  spry_array changes;
  int64_t changed;
  SPRY_TRY(spry_scratch(&w, SPRY_I32, watched + 1, &changes));
  SPRY_TRY(class_links(h, SPRY_READ, changes));
  SPRY_TRY(spry_scan(&w, changes, &changed));
  spry_scalar rows =
      spry_real((double)changed / fmax(1, (double)watched) * spry_rows_on(h->levels));
  SPRY_TRY(spry_allreduce_sum(h->comm, &rows, 1));
  *is_stale = rows.re > stale_share * (double)spry_total_rows(h->A);
  return SPRY_OK;
}
