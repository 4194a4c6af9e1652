/* Creating, copying and destroying a distributed matrix, and SpMV with it. */
#include "distributed/matrix.h"

#include <stdlib.h>

void spry_distributed_clear(spry_distributed *d) {
  spry_vec *const vectors[] = {d->boundary, d->spare, d->leaving, d->joined};
  for (int j = 0; j < 4; j++) spry_vec_destroy(vectors[j]);
  spry_exchanger_free(&d->exchanger);
  spry_halo_destroy(d->halo);
  spry_mat *const matrices[] = {d->off_diagonal, d->diagonal, d->local};
  for (int j = 0; j < 3; j++) spry_mat_destroy(matrices[j]);
}

static void destroy(void *state) {
  spry_distributed_clear(state);
  free(state);
}

spry_status spry_spare_rows(spry_mat *A, int32_t width, spry_operand *rows) {
  spry_distributed *d = spry_distributed_of(A);
  const int64_t count = d->boundary->size;
  if (d->spare && d->spare->size < count * width) {
    spry_vec_destroy(d->spare);
    d->spare = NULL;
  }
  if (!d->spare)
    SPRY_TRY(spry_vec_create(spry_mat_context(A), A->shape.type, count * width, &d->spare));
  *rows = (spry_operand){NULL, (int32_t)count, width, width, 1, true, false};
  return spry_vec_slice(d->spare, 0, count * width, &rows->vector);
}

/* An array's result goes back to the host only once it is complete. */
static spry_status multiply_diagonal(const spry_call *call) {
  spry_operand y = *call->y;
  spry_call own = *call;
  y.is_array = false;
  own.A = spry_distributed_of(call->A)->diagonal;
  own.y = &y;
  return spry_run_multiply(&own);
}

static spry_status multiply_off_diagonal(const spry_call *call, spry_operand *x, spry_operand *y) {
  return spry_run_multiply(&(spry_call){call->op, spry_real(1),
                                        spry_distributed_of(call->A)->off_diagonal, x, .y = y,
                                        .task = SPRY_MULTIPLY});
}

/* The halo travels while the diagonal block's SpMV runs. */
static spry_status multiply(const spry_call *call) {
  SPRY_TRY(spry_follow_local(call->A));
  spry_distributed *d = spry_distributed_of(call->A);
  spry_exchanger *c = &d->halo->exchanger;
  if (c->exchange.neighbour_count == 0) return multiply_diagonal(call);
  SPRY_LOCAL_OPERAND rows = {0};
  spry_operand *ghosts = &c->buffers[SPRY_OURS];
  SPRY_TRY(spry_exchanger_fit(c, spry_call_side(call), call->A->shape.type, call->y->cols));
  SPRY_TRY(spry_spare_rows(call->A, call->y->cols, &rows));
  if (call->op != SPRY_OP_N) {
    SPRY_TRY(spry_pick_rows(c->side, call->x, d->boundary, &rows));
    SPRY_TRY(multiply_off_diagonal(call, &rows, ghosts));
    return spry_halo_return(d->halo, call->alpha, call->y, multiply_diagonal, call);
  }
  SPRY_TRY(spry_halo_fetch(d->halo, call->x, multiply_diagonal, call));
  if (spry_is_zero(call->alpha)) return SPRY_OK;
  SPRY_TRY(multiply_off_diagonal(call, ghosts, &rows));
  return spry_deposit_rows(c->side, call->alpha, &rows, d->boundary, NULL, call->y);
}

static spry_status prepare(spry_op op, spry_mat *A) {
  SPRY_TRY(spry_follow_local(A));
  SPRY_TRY(spry_prepare(op, spry_distributed_of(A)->diagonal));
  return spry_prepare(op, spry_distributed_of(A)->off_diagonal);
}

/* On the host, the user may write to a wrapped array without telling us. */
static spry_status refresh(spry_mat *A) {
  spry_distributed *d = spry_distributed_of(A);
  if (d->local && spry_reads_wrap(d->local)) d->local_values = 0;
  return spry_follow_local(A);
}

static spry_status diagonal(spry_mat *A, spry_vec *x) {
  SPRY_TRY(spry_require_square(A, "its diagonal", ""));
  SPRY_TRY(spry_vector_operand(x, "the diagonal", SPRY_OP_N, A, &(spry_operand){0}));
  return spry_mat_diagonal(spry_diagonal_block(A), x);
}

static spry_blocks blocks(const spry_mat *A) {
  const spry_distributed *d = spry_distributed_of(A);
  return (spry_blocks){d->diagonal, d->off_diagonal, d->boundary};
}

static uint64_t version(const spry_mat *A) { return spry_diagonal_block(A)->values.version; }

static spry_status check(spry_mat *A, spry_intent intent) {
  SPRY_REQUIRE(intent == SPRY_READ || !spry_distributed_of(A)->local,
               "A follows the matrix that spry_mat_from_local was given; change that one");
  return refresh(A);
}

/* The copy shares the halo, which never changes. */
static spry_status copy(spry_mat *A, spry_block_copier *copy_block, spry_mat **B) {
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  const spry_distributed *d = spry_distributed_of(A);
  SPRY_LOCAL_DISTRIBUTED made = {.halo = spry_halo_keep(d->halo), .total_nnz = d->total_nnz};
  SPRY_LOCAL_MAT *whole = NULL;
  SPRY_TRY(copy_block(d->diagonal, &made.diagonal));
  SPRY_TRY(copy_block(d->off_diagonal, &made.off_diagonal));
  SPRY_TRY(spry_vec_clone(d->boundary, &made.boundary));
  SPRY_TRY(
      spry_distributed_new(A->partitions[0], A->partitions[1], made.diagonal->shape.type, &whole));
  SPRY_TRY(spry_mirror_place(&whole->values, spry_mat_placement(A)));
  SPRY_TRY(spry_carry_modes(A, whole));
  spry_install_blocks(whole, &made);
  *B = spry_mat_take(&whole);
  return SPRY_OK;
}

static const spry_collectives collectives = {check,
                                             copy,
                                             spry_list_entries,
                                             spry_fetch_columns,
                                             spry_distributed_reduce_rows,
                                             spry_distributed_row_sums,
                                             spry_distributed_norm,
                                             spry_distributed_scale,
                                             spry_distributed_scale_rows,
                                             spry_distributed_assemble,
                                             spry_distributed_set_values};

static const spry_mat_kind kind = {multiply, NULL,     prepare,
                                   refresh,  diagonal, blocks,
                                   version,  destroy,  .collectives = &collectives};

spry_status spry_distributed_new(spry_partition *rows, spry_partition *cols, spry_type type,
                                 spry_mat **A) {
  spry_distributed *d;
  SPRY_NEW(d);
  SPRY_TRY(
      spry_mat_of_kind(&kind, d, spry_partition_context(rows), type, rows->count, cols->count, A));
  spry_mat_lay_on(*A, rows, cols);
  return SPRY_OK;
}

void spry_install_blocks(spry_mat *A, spry_distributed *made) {
  spry_distributed *d = spry_distributed_of(A), old = *d;
  *d = *made;
  if (old.diagonal) { /* preconditioners hold this handle, so it stays */
    spry_mat_adopt(old.diagonal, made->diagonal);
    d->diagonal = old.diagonal;
    old.diagonal = made->diagonal;
  }
  *made = old;
  A->shape.nnz = d->diagonal->shape.nnz + d->off_diagonal->shape.nnz;
  A->needs_host = !A->comm && d->halo->exchanger.exchange.neighbour_count > 0; /* its own ghosts */
  A->values.version++;
  A->pattern_version++;
}

spry_status spry_check_partitions(spry_partition *rows, spry_partition **cols, spry_type type) {
  if (!*cols) *cols = rows;
  SPRY_REQUIRE(spry_partition_context(*cols) == spry_partition_context(rows) &&
                   (*cols)->comm == rows->comm,
               "the two partitions belong to different contexts");
  SPRY_TRY(spry_check_type(type));
  return spry_require_same(rows->comm, type, "the matrix's type");
}

static spry_status callback_on(spry_partition *rows, spry_partition *cols, spry_type type,
                               spry_apply *apply, void *data, spry_mat **A) {
  SPRY_TRY(spry_check_partitions(rows, &cols, type));
  SPRY_TRY(spry_mat_from_callback(spry_partition_context(rows), type, rows->count, cols->count,
                                  apply, data, A));
  spry_mat_lay_on(*A, rows, cols);
  return SPRY_OK;
}

spry_status spry_mat_from_callback_on(spry_partition *rows, spry_partition *cols, spry_type type,
                                      spry_apply *apply, void *data, spry_mat **A) {
  SPRY_NOT_NULL(rows);
  SPRY_NOT_NULL_ON_ANY(spry_partition_comm(rows), A);
  return SPRY_PASS(SPRY_MAKE_COLLECTIVELY(spry_partition_comm(rows), A,
                                          callback_on(rows, cols, type, apply, data, A)));
}

spry_partition *spry_mat_partition(spry_op op, const spry_mat *A) {
  return A->partitions[op != SPRY_OP_N];
}

int64_t spry_mat_total_nnz(const spry_mat *A) {
  return spry_is_distributed(A) ? spry_distributed_of(A)->total_nnz : spry_mat_nnz(A);
}

spry_halo *spry_mat_halo(const spry_mat *A) {
  return spry_is_distributed(A) ? spry_distributed_of(A)->halo : NULL;
}

spry_status spry_mat_own_block(spry_mat *A, spry_mat **block) {
  SPRY_NOT_NULL(block);
  *block = NULL;
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  return SPRY_PASS(spry_mat_clone(spry_diagonal_block(A), block));
}
