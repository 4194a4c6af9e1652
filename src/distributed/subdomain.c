#include "distributed/subdomain.h"
#include "distributed/assembly.h"

#include <string.h>

void spry_drop_subdomain(spry_subdomain *s) {
  spry_mat_destroy(s->matrix);
  spry_halo_destroy(s->halo);
  spry_drop_rows(&s->own);
  spry_drop_fetched(&s->fetched);
  *s = (spry_subdomain){0};
}

static spry_status sort_ghosts(spry_arena *arena, const spry_halo *halo, spry_listing **list) {
  SPRY_TAKE(arena, spry_ghosts_of(halo), *list);
  for (int64_t g = 0; g < spry_ghosts_of(halo); g++)
    (*list)[g] = (spry_listing){halo->indices[g], g};
  spry_sort_listings(*list, spry_ghosts_of(halo));
  return SPRY_OK;
}

/* A halo of the user's may give one unknown several columns, as on a periodic grid. */
static spry_status find_aliases(spry_mat *A, bool *found) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  const spry_halo *halo = spry_mat_halo(A);
  spry_listing *list;
  SPRY_TRY(sort_ghosts(&scratch, halo, &list));
  for (int64_t g = 0; g < spry_ghosts_of(halo); g++)
    *found |= spry_place_in(halo->partition, list[g].index) >= 0 ||
              (g > 0 && list[g].index == list[g - 1].index);
  return spry_allreduce_or(A->comm, found);
}

static spry_status reassemble(spry_mat *A, spry_mat **copy) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  spry_global_entries entries;
  SPRY_TRY(spry_list_entries(A, &scratch, &entries));
  SPRY_TRY(spry_mat_create_on(A->partitions[0], A->partitions[1], A->shape.type, SPRY_CSR, copy));
  return spry_assemble_global(*copy, &entries, SPRY_REPEATS_ADD);
}

/* The first rank's ghosts keep their numbers, and all other rows follow. */
static spry_status reach_all(const spry_halo *ghosts, spry_halo **all) {
  spry_partition *p = ghosts->partition;
  SPRY_ARENA(scratch, spry_partition_context(p));
  const bool is_first = spry_rank_in(p->comm) == 0;
  spry_exchange e;
  spry_listing *known;
  int32_t *ranks;
  int64_t *own, *theirs, *wanted, count = is_first ? spry_ghosts_of(ghosts) : 0;
  SPRY_TAKE(&scratch, p->count, ranks);
  SPRY_TAKE(&scratch, p->count, own);
  for (int64_t i = 0; i < p->count; i++)
    own[i] = spry_partition_index(p, i), ranks[i] = is_first ? SPRY_STAYS : 0;
  SPRY_TRY(spry_exchange_plan(p->comm, &scratch, p->count, ranks, &e));
  SPRY_TRY(spry_exchange_send(&e, &scratch, sizeof *own, own, (void **)&theirs));
  SPRY_TRY(sort_ghosts(&scratch, ghosts, &known));
  SPRY_TAKE(&scratch, e.count[SPRY_THEIRS], wanted);
  memcpy(wanted, ghosts->indices, (size_t)count * sizeof *wanted);
  for (int64_t k = 0; k < e.count[SPRY_THEIRS]; k++)
    if (spry_look_up(known, spry_ghosts_of(ghosts), theirs[k]) < 0) wanted[count++] = theirs[k];
  return spry_halo_make(p, count, wanted, "row", 0, all);
}

/* Fetches the halo's rows, which must also come first among the columns beyond the rank's own. */
static spry_status fetch(const spry_workspace *w, bool takes_rows, spry_subdomain *s) {
  const spry_rows own = {s->own.local, takes_rows ? s->halo : s->own.halo};
  spry_drop_fetched(&s->fetched);
  return spry_fetch_pattern(w, own, s->halo, NULL, &s->fetched);
}

static spry_status find_pattern(const spry_workspace *w, int64_t layers, bool takes_rows,
                                spry_subdomain *s) {
  if (layers == SPRY_GATHERED)
    SPRY_TRY(reach_all(s->own.halo, &s->halo));
  else
    s->halo = spry_halo_keep(s->own.halo);
  SPRY_TRY(fetch(w, takes_rows, s));
  for (; layers > 1; layers--) {
    spry_halo_destroy(s->halo);
    s->halo = spry_halo_keep(s->fetched.rows.halo);
    SPRY_TRY(fetch(w, takes_rows, s));
  }
  return SPRY_OK;
}

/* Leaves out the entries that lead beyond the last layer. */
static spry_status cut_square(spry_side side, spry_placement placement, spry_subdomain *s) {
  spry_mat *rows = s->fetched.rows.local;
  spry_sparse arrays;
  if (s->matrix) {
    SPRY_TRY(spry_mat_arrays(rows, side, &arrays));
    return spry_mat_gather(s->matrix, side, arrays.values, false);
  }
  spry_selection square = spry_all_of(rows, (spry_transposition){0});
  square.window.cols = square.window.rows;
  SPRY_TRY(spry_mat_select(rows, side, &square, &s->matrix));
  return spry_mat_place(s->matrix, placement);
}

spry_status spry_update_subdomain(spry_mat *A, int64_t layers, spry_subdomain *s, bool *is_new) {
  const bool is_gathered = layers == SPRY_GATHERED;
  const bool takes_rows = !is_gathered || spry_rank_in(A->comm) == 0;
  SPRY_WORKSPACE(w, spry_mat_context(A), is_gathered ? SPRY_ON_HOST : spry_mat_side(A));
  SPRY_LOCAL_MAT *copy = NULL;
  const uint64_t version = spry_diagonal_block(A)->pattern_version;
  *is_new = s->pattern_version != version;
  s->pattern_version = 0;
  SPRY_TRY(spry_allreduce_or(A->comm, is_new));
  if (*is_new) {
    spry_drop_subdomain(s);
    SPRY_TRY(find_aliases(A, &s->has_aliases));
  }
  if (s->has_aliases) SPRY_TRY(reassemble(A, &copy));
  SPRY_TRY(spry_join_blocks(copy ? copy : A, w.side, &s->own));
  if (*is_new) SPRY_TRY(find_pattern(&w, layers, takes_rows, s));
  SPRY_TRY(spry_fetch_values(&w, s->own.local, &s->fetched));
  SPRY_TRY(spry_meet(A->comm)); /* a rank that has failed sends no values */
  if (takes_rows)
    SPRY_TRY(cut_square(w.side, is_gathered ? SPRY_HOST_ONLY : spry_mat_placement(A), s));
  spry_mat_shed_values(s->own.local);
  spry_shed_fetched(&s->fetched);
  s->pattern_version = version;
  return SPRY_OK;
}
