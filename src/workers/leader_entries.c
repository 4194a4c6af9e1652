/* The ranks' entries reach their leader as COO arrays with global indices, which each rank writes
 * straight into the shared memory. */
#include "distributed/matrix.h"
#include "workers/leaders.h"

/* One of a rank's two blocks, in CSR on the host. */
typedef struct {
  spry_sparse arrays;
  const spry_mat *A;
  const int32_t *boundary; /* NULL in the diagonal block */
  spry_type index_type;
} block;

static inline void put_index(spry_type type, void *slot, int64_t k, int64_t index) {
  if (type == SPRY_I32)
    ((int32_t *)slot)[k] = (int32_t)index;
  else
    ((int64_t *)slot)[k] = index;
}

static void pack_row_indices(const void *data, int64_t first, int64_t count, void *slot) {
  const block *b = data;
  const int32_t *offsets = b->arrays.offsets;
  int32_t row = 0;
  for (int32_t step = 1 << 30; step > 0; step /= 2)
    if (step < b->arrays.rows - row && offsets[row + step] <= first) row += step;
  for (int64_t k = 0; k < count; row++) {
    const int64_t index =
        spry_partition_index(b->A->partitions[0], b->boundary ? b->boundary[row] : row);
    const int64_t end = offsets[row + 1] - first < count ? offsets[row + 1] - first : count;
    for (; k < end; k++) put_index(b->index_type, slot, k, index);
  }
}

static void pack_column_indices(const void *data, int64_t first, int64_t count, void *slot) {
  const block *b = data;
  const spry_type type = b->index_type;
  const spry_partition *p = b->A->partitions[1];
  const spry_halo *halo = spry_distributed_of(b->A)->halo;
  const int32_t *columns = b->arrays.columns + first, *ghost_at = halo->exchanger.exchange.order;
  const int64_t start = p->starts ? spry_first_index(p) : 0;
  if (b->boundary)
    for (int64_t k = 0; k < count; k++)
      put_index(type, slot, k, halo->indices[ghost_at[columns[k]]]);
  else if (p->starts)
    for (int64_t k = 0; k < count; k++) put_index(type, slot, k, start + columns[k]);
  else
    for (int64_t k = 0; k < count; k++) put_index(type, slot, k, p->indices[columns[k]]);
}

/* Makes one array of the entries' rows, columns or values: all ranks' diagonal blocks, and then
 * their others. NULL packs the values. */
static spry_status send_array(spry_leaders *l, const block blocks[2], spry_type type,
                              void (*pack)(const void *, int64_t, int64_t, void *),
                              spry_workspace *memory, int64_t *count, const void **array) {
  const int64_t bytes = spry_type_size(type);
  int64_t totals[2];
  spry_array made = {0};
  for (int j = 0; j < 2; j++)
    SPRY_TRY(spry_count_shared(l->workers.comm, l->sharing, blocks[j].arrays.nnz, &totals[j]));
  SPRY_TRY(spry_check_count(*count = totals[0] + totals[1], "entries on one GPU"));
  if (!l->workers.each->is_idle) SPRY_TRY(spry_scratch(memory, type, *count, &made));
  *array = made.data;
  for (int j = 0; j < 2; j++) {
    const spry_host_rows values = {blocks[j].arrays.values, bytes, bytes};
    const spry_own_items part = {blocks[j].arrays.nnz, bytes, pack ? pack : spry_pack_rows,
                                 pack ? (const void *)&blocks[j] : &values};
    SPRY_TRY(spry_move_items(l, true, part, memory->side,
                             made.data ? (char *)made.data + j * totals[0] * bytes : NULL));
  }
  return SPRY_OK;
}

static bool is_narrow(const spry_partition *p) { return !p->has_gaps && p->size <= INT32_MAX; }

spry_status spry_send_entries_to_leader(spry_workers *workers, spry_worker *w,
                                        spry_original original, spry_workspace *memory,
                                        spry_entry_arrays *e) {
  (void)w;
  spry_leaders *l = spry_leaders_of(workers);
  const spry_mat *A = original.A;
  const spry_blocks stored = spry_blocks_of(A);
  const spry_type type =
      is_narrow(A->partitions[0]) && is_narrow(A->partitions[1]) ? SPRY_I32 : SPRY_I64;
  block blocks[2] = {{.A = A, .index_type = type}, {.A = A, .index_type = type}};
  SPRY_LOCAL_MAT *diagonal = NULL;
  SPRY_LOCAL_MAT *other = NULL;
  SPRY_TRY(
      spry_mat_csr_arrays(SPRY_OP_N, stored.diagonal, SPRY_ON_HOST, &diagonal, &blocks[0].arrays));
  if (!original.only_diagonal_blocks) {
    SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, stored.off_diagonal, SPRY_ON_HOST, &other,
                                 &blocks[1].arrays));
    SPRY_TRY(
        spry_vec_access(stored.boundary, SPRY_ON_HOST, SPRY_READ, (void **)&blocks[1].boundary));
  }
  if (!e->is_pattern)
    return send_array(l, blocks, A->shape.type, NULL, memory, &e->count, &e->values);
  e->index_type = type;
  SPRY_TRY(send_array(l, blocks, type, pack_row_indices, memory, &e->count, &e->row_indices));
  return send_array(l, blocks, type, pack_column_indices, memory, &e->count, &e->col_indices);
}
