/* Distributes a whole matrix from one rank to all, and collects it again. */
#include "context/profile.h"
#include "distributed/assembly.h"

spry_status spry_check_partition_sizes(int64_t rows, int64_t cols, const spry_partition *of_rows,
                                       const spry_partition *of_cols) {
  SPRY_REQUIRE(rows == of_rows->size && cols == of_cols->size,
               "the matrix is %" PRId64 " x %" PRId64 ", but the partitions have %" PRId64
               " rows and %" PRId64 " columns",
               rows, cols, of_rows->size, of_cols->size);
  return SPRY_OK;
}

static spry_status list_whole(spry_mat *whole, spry_arena *arena, spry_mat **csr,
                              spry_global_entries *list) {
  spry_sparse S;
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, whole, SPRY_ON_HOST, csr, &S));
  *list = (spry_global_entries){.count = S.nnz, .values = S.values};
  SPRY_TAKE(arena, list->count, list->rows);
  SPRY_TAKE(arena, list->count, list->columns);
  for (int32_t i = 0; i < S.rows; i++)
    for (int32_t k = S.offsets[i]; k < S.offsets[i + 1]; k++)
      list->rows[k] = i, list->columns[k] = S.columns[k];
  return SPRY_OK;
}

spry_status spry_distribute_matrix(int root, spry_mat *whole, spry_partition *rows,
                                   spry_partition *cols, spry_format format, spry_mat **A) {
  spry_context *ctx = spry_partition_context(rows);
  SPRY_OPERATION(ctx, "distribute", 0);
  SPRY_ARENA(scratch, ctx);
  SPRY_LOCAL_MAT *csr = NULL;
  spry_global_entries list = {0};
  spry_type type = SPRY_NATURAL_TYPE;
  SPRY_TRY(spry_check_root(rows, root));
  SPRY_TRY(spry_check_root(cols, root));
  if (spry_rank_in(rows->comm) == root) {
    SPRY_TRY(spry_mat_check(whole, "the whole matrix"));
    SPRY_TRY(spry_check_partition_sizes(spry_mat_rows(whole), spry_mat_cols(whole), rows, cols));
    SPRY_TRY(list_whole(whole, &scratch, &csr, &list));
    type = spry_mat_type(whole);
  }
  SPRY_TRY(spry_broadcast(rows->comm, root, &type, sizeof type));
  SPRY_TRY(spry_mat_create_on(rows, cols, type, format, A));
  return spry_assemble_global(*A, &list, SPRY_REPEATS_ADD);
}

spry_status spry_mat_distribute(int root, spry_mat *whole, spry_partition *rows,
                                spry_partition *cols, spry_format format, spry_mat **A) {
  SPRY_NOT_NULL(rows);
  SPRY_NOT_NULL_ON_ANY(spry_partition_comm(rows), A);
  return SPRY_PASS(SPRY_MAKE_COLLECTIVELY(
      spry_partition_comm(rows), A,
      spry_distribute_matrix(root, whole, rows, cols ? cols : rows, format, A)));
}

static spry_status collect(spry_mat *A, int root, spry_mat **whole) {
  spry_context *ctx = spry_mat_context(A);
  SPRY_OPERATION(ctx, "collect", 0);
  SPRY_ARENA(scratch, ctx);
  SPRY_REQUIRE(spry_is_distributed(A), "A is not a distributed matrix with entries");
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  for (int j = 0; j < 2; j++) SPRY_TRY(spry_check_root(A->partitions[j], root));
  SPRY_TRY(spry_check_count(spry_mat_total_nnz(A), "entries"));

  spry_global_entries own;
  spry_exchange e;
  int32_t *roots;
  void *rows, *columns, *values;
  SPRY_TRY(spry_list_entries(A, &scratch, &own));
  SPRY_TAKE(&scratch, own.count, roots);
  for (int64_t k = 0; k < own.count; k++) roots[k] = root;
  SPRY_TRY(spry_exchange_plan(A->comm, &scratch, own.count, roots, &e));
  SPRY_TRY(spry_exchange_send(&e, &scratch, sizeof(int64_t), own.rows, &rows));
  SPRY_TRY(spry_exchange_send(&e, &scratch, sizeof(int64_t), own.columns, &columns));
  SPRY_TRY(spry_exchange_send(&e, &scratch, spry_type_size(A->shape.type), own.values, &values));
  if (spry_rank_in(A->comm) != root) return SPRY_OK;
  return spry_mat_from_coo(ctx, A->shape.type, spry_mat_format(A), A->partitions[0]->size,
                           A->partitions[1]->size, e.count[SPRY_THEIRS], SPRY_I64, 0, rows, columns,
                           values, whole);
}

spry_status spry_mat_collect(int root, spry_mat *A, spry_mat **whole) {
  SPRY_NOT_NULL(A);
  SPRY_NOT_NULL_ON_ANY(A->comm, whole);
  return SPRY_PASS(SPRY_MAKE_COLLECTIVELY(A->comm, whole, collect(A, root, whole)));
}
