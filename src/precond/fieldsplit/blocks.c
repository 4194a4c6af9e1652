/* The parts of a matrix, and the blocks that join them. */
#include "backend/kernels/setup/fields.h"
#include "distributed/assembly.h"
#include "matrix/single.h"
#include "precond/fieldsplit/split.h"

void spry_drop_part(spry_part *p) {
  spry_vec *const vectors[] = {p->rows, p->places, p->signs, p->r, p->z};
  for (int j = 0; j < 5; j++) spry_vec_destroy(vectors[j]);
  spry_halo_destroy(p->halo);
  spry_drop_part_solver(p);
}

void spry_drop_block(spry_split_block *block) {
  spry_drop_rows(&block->rows);
  spry_mat_destroy(block->matrix);
}

spry_status spry_part_vector(const spry_split *s, const spry_part *p, spry_vec **x) {
  if (*x) return SPRY_OK;
  SPRY_TRY(spry_mat_vector_of(s->A, p->rows->size, x));
  return spry_vec_fill(*x, 0);
}

spry_status spry_restrict(const spry_part *p, spry_vec *from, spry_vec *to) {
  return spry_cast_in_order(from, p->rows, NULL, 0, to);
}

/* What the owners of A's ghosts have in x, which has an element for each of the rank's rows and may
 * have more. It arrives on the host. */
static spry_status ask_owners(spry_halo *halo, spry_vec *x, spry_arena *arena, int32_t **answers) {
  SPRY_LOCAL_VEC *own = NULL;
  SPRY_LOCAL_VEC *ghosts = NULL;
  SPRY_TAKE(arena, spry_ghosts_of(halo), *answers);
  SPRY_TRY(spry_vec_slice(x, 0, halo->partition->count, &own));
  SPRY_TRY(
      spry_vec_wrap(arena->ctx, SPRY_I32, spry_ghosts_of(halo), SPRY_ON_HOST, *answers, &ghosts));
  SPRY_TRY(spry_halo_trade(SPRY_OP_N, halo, own, ghosts));
  SPRY_TRY(spry_vec_from_gpu(ghosts));
  return spry_meet(halo->partition->comm); /* a rank that has failed gives no answers */
}

/* The part's rows are numbered rank by rank, and its ghosts keep their order. */
static spry_status make_halo(const spry_split *s, spry_part *p) {
  SPRY_ARENA(scratch, spry_mat_context(s->A));
  SPRY_LOCAL_PARTITION *partition = NULL;
  spry_halo *all = s->rows.halo;
  const spry_exchange *e = &all->exchanger.exchange;
  int32_t *labels, *places;
  int64_t *ghosts, count = 0;
  SPRY_TAKE(&scratch, spry_ghosts_of(all), ghosts);
  SPRY_TRY(spry_partition_beside(all->partition, p->rows->size, &partition));
  SPRY_TRY(ask_owners(all, s->survey.labels, &scratch, &labels));
  SPRY_TRY(ask_owners(all, p->places, &scratch, &places));
  for (const spry_neighbour *n = e->neighbours; n < e->neighbours + e->neighbour_count; n++)
    for (int32_t k = n->first[SPRY_OURS]; k < n->first[SPRY_OURS] + n->count[SPRY_OURS]; k++)
      ghosts[e->order[k]] = partition->starts[n->rank] + places[e->order[k]];
  for (int64_t g = 0; g < spry_ghosts_of(all); g++)
    if (p->fields >> labels[g] & 1) ghosts[count++] = ghosts[g];
  return spry_halo_make(partition, count, ghosts, "column", 0, &p->halo);
}

spry_status spry_make_part(const spry_split *s, spry_part *p) {
  SPRY_WORKSPACE(w, spry_mat_context(s->A), s->side);
  const spry_sparse *A = &s->rows.local->shape;
  spry_list_member_args list;
  spry_scalar count;
  SPRY_TRY(spry_mat_typed_vector(s->A, SPRY_I32, A->cols + INT64_C(1), &p->places));
  SPRY_TRY(spry_mark_rows(s->survey.labels, p->fields, p->places));
  SPRY_TRY(spry_fetch_ghosts(s->rows.halo, p->places));
  SPRY_TRY(spry_meet(s->A->comm)); /* a rank that has failed sends no marks */
  SPRY_TRY(spry_array_of(p->places, w.side, SPRY_UPDATE, &list.places));
  SPRY_TRY(spry_scan(&w, list.places, &(int64_t){0}));
  SPRY_TRY(spry_peek(&w, list.places, A->rows, &count));
  SPRY_TRY(spry_mat_typed_vector(s->A, SPRY_I32, (int64_t)count.re, &p->rows));
  SPRY_TRY(spry_array_of(p->rows, w.side, SPRY_OVERWRITE, &list.members));
  SPRY_TRY(SPRY_RUN_ON(&w, list_member, A->rows, &list));
  SPRY_TRY(spry_part_vector(s, p, &p->r));
  SPRY_TRY(spry_part_vector(s, p, &p->z));
  return s->rows.halo ? make_halo(s, p) : SPRY_OK;
}

static spry_status select_block(const spry_split *s, const spry_sparse *A, const spry_part *rows,
                                const spry_part *columns, spry_mat **C) {
  SPRY_WORKSPACE(w, spry_mat_context(s->A), s->side);
  spry_select_block_args p = {*A, .is_on_diagonal = rows == columns};
  SPRY_TRY(spry_array_of(rows->rows, w.side, SPRY_READ, &p.rows));
  SPRY_TRY(spry_array_of(columns->places, w.side, SPRY_READ, &p.places));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, p.rows.count + 1, &p.counts));
  SPRY_TRY(SPRY_RUN_ON(&w, select_block, p.rows.count, &p));
  SPRY_TRY(spry_pattern_of_counts(&w, A->type, p.counts,
                                  columns->rows->size + spry_ghosts_of(columns->halo), INT32_MAX,
                                  &p.C, C));
  p.counts = (spry_array){0};
  (*C)->value_map.sources = spry_slots(A);
  SPRY_TRY(spry_blank_permutation(*C, w.side, &p.permutation));
  return SPRY_RUN_ON(&w, select_block, p.rows.count, &p);
}

spry_status spry_cut_block(spry_split *s, int i, int j) {
  spry_rows *rows = &s->blocks[i][j].rows;
  spry_sparse A;
  SPRY_TRY(spry_mat_arrays(s->rows.local, s->side, &A));
  if (!rows->local) {
    rows->halo = spry_halo_keep(s->parts[j].halo);
    SPRY_TRY(select_block(s, &A, &s->parts[i], &s->parts[j], &rows->local));
  }
  return spry_mat_gather(rows->local, s->side, A.values, false);
}

spry_status spry_finish_block(const spry_split *s, const spry_part *p, spry_split_block *block) {
  spry_mat *local = block->rows.local;
  if (!block->matrix) SPRY_TRY(spry_mat_place(local, spry_mat_placement(s->A)));
  if (!block->rows.halo) {
    if (!block->matrix) block->matrix = spry_mat_keep(local);
    return SPRY_OK;
  }
  if (block->matrix) {
    SPRY_TRY(spry_take_local_values(block->matrix, local));
  } else {
    spry_halo *halo = block->rows.halo;
    SPRY_TRY(
        spry_split_local_on(p ? p->halo->partition : halo->partition, local, halo, &block->matrix));
    SPRY_TRY(spry_count_entries(s->A->comm, spry_distributed_of(block->matrix)));
  }
  spry_mat_shed_values(local);
  return SPRY_OK;
}

spry_status spry_sign_rows(const spry_split *s, spry_mat *rows, bool orients, spry_vec *kinds,
                           spry_vec **signs) {
  SPRY_WORKSPACE(w, spry_mat_context(s->A), s->side);
  spry_sign_row_args p = {.orients = orients};
  if (!*signs) SPRY_TRY(spry_mat_vector_of(s->A, rows->shape.rows, signs));
  SPRY_TRY(spry_mat_access(rows, w.side, orients ? SPRY_UPDATE : SPRY_READ, &p.A));
  SPRY_TRY(spry_array_of(kinds, w.side, SPRY_READ, &p.kinds));
  SPRY_TRY(spry_array_of(*signs, w.side, SPRY_OVERWRITE, &p.signs));
  return SPRY_RUN_ON(&w, sign_row, p.A.rows, &p);
}
