/* A distributed matrix from a rank's rows, whose further columns are the ghosts of a halo. The
 * blocks are copies, with value maps that refer to those rows. */
#include "distributed/assembly.h"
#include "matrix/format.h"

static spry_side side_for(const spry_mat *A, const spry_mat *local) {
  return spry_common_side(spry_mat_side(A), spry_mat_current_side(local));
}

static spry_status select_columns(spry_mat *local, spry_side side, int64_t first, int64_t end,
                                  spry_mat **B) {
  spry_selection s = spry_all_of(local, spry_transposition_for(SPRY_OP_N, local));
  *(spry_is_by_columns(local) ? &s.window.first_row : &s.window.first_col) = (int32_t)first;
  *(spry_is_by_columns(local) ? &s.window.rows : &s.window.cols) = (int32_t)(end - first);
  return spry_mat_select(local, side, &s, B);
}

/* Drops the empty rows of the ghost columns, and orders the columns as in the receive buffer. */
static spry_status compress(spry_mat *ghosts, spry_distributed *made) {
  SPRY_ARENA(scratch, spry_mat_context(ghosts));
  spry_sparse G;
  int32_t *sources, *row_of, *boundary, *rows, *columns, count = 0;
  SPRY_TRY(spry_mat_access_pattern(ghosts, SPRY_ON_HOST, SPRY_READ, &G));
  SPRY_TRY(spry_mirror_access(&ghosts->value_map.permutation, SPRY_ON_HOST, SPRY_READ,
                              (void **)&sources));
  SPRY_TRY(spry_vec_access(made->halo->row_of, SPRY_ON_HOST, SPRY_READ, (void **)&row_of));
  for (int32_t i = 0; i < G.rows; i++) count += G.offsets[i + 1] > G.offsets[i];
  SPRY_TRY(spry_index_vector(scratch.ctx, count, &made->boundary, &boundary));
  SPRY_TAKE(&scratch, G.nnz, rows);
  SPRY_TAKE(&scratch, G.nnz, columns);
  for (int32_t i = 0, row = 0; i < G.rows; i++) {
    for (int32_t k = G.offsets[i]; k < G.offsets[i + 1]; k++)
      rows[k] = row, columns[k] = row_of[G.columns[k]];
    if (G.offsets[i + 1] > G.offsets[i]) boundary[row++] = i;
  }
  const spry_entries pattern = {G.type, SPRY_I32, 0,       count,   made->halo->row_of->size, G.nnz,
                                false,  rows,     columns, sources, .is_pattern = true};
  SPRY_TRY(spry_mat_of_entries(scratch.ctx, &pattern, SPRY_REPEATS_ADD, NULL, SPRY_CSR,
                               &made->off_diagonal));
  made->off_diagonal->value_map.sources = ghosts->value_map.sources;
  return SPRY_OK;
}

static spry_status split(spry_mat *A, spry_mat *local, spry_halo *halo) {
  const spry_distributed *d = spry_distributed_of(A);
  const int64_t own = halo->partition->count;
  SPRY_LOCAL_DISTRIBUTED made = {.halo = spry_halo_keep(halo),
                                 .total_nnz = d->total_nnz,
                                 .local = d->local ? spry_mat_keep(local) : NULL,
                                 .local_pattern = local->pattern_version};
  SPRY_LOCAL_MAT *ghosts = NULL;
  SPRY_TRY(select_columns(local, side_for(A, local), own, spry_mat_cols(local), &ghosts));
  SPRY_TRY(compress(ghosts, &made));
  SPRY_TRY(select_columns(local, side_for(A, local), 0, own, &made.diagonal));
  SPRY_TRY(spry_mat_place(made.diagonal, spry_mat_placement(A)));
  SPRY_TRY(spry_mat_place(made.off_diagonal, spry_mat_placement(A)));
  spry_install_blocks(A, &made);
  return spry_take_local_values(A, local);
}

spry_status spry_take_local_values(spry_mat *A, spry_mat *local) {
  spry_distributed *d = spry_distributed_of(A);
  const spry_side side = side_for(A, local);
  spry_sparse from;
  A->values.version++;
  SPRY_TRY(spry_mat_arrays(local, side, &from));
  SPRY_TRY(spry_mat_gather(d->diagonal, side, from.values, false));
  SPRY_TRY(spry_mat_gather(d->off_diagonal, side, from.values, false));
  d->local_values = local->values.version;
  return SPRY_OK;
}

spry_status spry_split_local_on(spry_partition *rows, spry_mat *local, spry_halo *halo,
                                spry_mat **A) {
  SPRY_TRY(spry_distributed_new(rows, halo->partition, local->shape.type, A));
  SPRY_TRY(spry_mirror_place(&(*A)->values, spry_mat_placement(local)));
  return split(*A, local, halo);
}

static spry_status check_size(spry_mat *local, const spry_halo *halo) {
  SPRY_TRY(spry_mat_check(local, "the local matrix"));
  const int64_t rows = spry_mat_rows(local), cols = spry_mat_cols(local);
  const int64_t own = halo->partition->count, ghosts = halo->row_of->size;
  SPRY_REQUIRE(rows == own && cols >= rows && cols <= rows + ghosts,
               "the local matrix is %" PRId64 " x %" PRId64 ", but this rank has %" PRId64
               " rows and %" PRId64 " ghosts",
               rows, cols, own, ghosts);
  return SPRY_OK;
}

spry_status spry_follow_local(spry_mat *A) {
  const spry_distributed *d = spry_distributed_of(A);
  if (!d->local) return SPRY_OK;
  SPRY_TRY(check_size(d->local, d->halo));
  if (d->local_pattern != d->local->pattern_version) return split(A, d->local, d->halo);
  return d->local_values == d->local->values.version ? SPRY_OK
                                                     : spry_take_local_values(A, d->local);
}

static spry_status create(spry_mat *local, spry_halo *halo, spry_mat **A) {
  SPRY_TRY(check_size(local, halo));
  SPRY_REQUIRE(spry_mat_context(local) == spry_partition_context(halo->partition),
               "the local matrix and the halo belong to different contexts");
  SPRY_TRY(spry_check_partitions(halo->partition, &(spry_partition *){NULL}, local->shape.type));
  SPRY_TRY(spry_split_local(local, halo, A));
  spry_distributed *d = spry_distributed_of(*A);
  d->local = spry_mat_keep(local);
  return spry_count_entries((*A)->comm, d);
}

spry_status spry_mat_from_local(spry_mat *local, spry_halo *halo, spry_mat **A) {
  SPRY_NOT_NULL(halo);
  spry_comm *comm = spry_partition_comm(halo->partition);
  SPRY_NOT_NULL_ON_ANY(comm, A);
  return SPRY_PASS(SPRY_MAKE_COLLECTIVELY(comm, A, create(local, halo, A)));
}
