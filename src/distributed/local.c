/* An operator made of a rank's rows, whose further columns are the ghosts of a halo. */
#include "distributed/matrix.h"

#include <stdlib.h>

typedef struct {
  spry_mat *local;
  spry_halo *halo;
  spry_vec *whole, *own, *ghosts, *columns; /* the last three are slices of the first */
} local_rows;

static void release(void *data) {
  local_rows *l = data;
  spry_vec *const vectors[] = {l->whole, l->own, l->ghosts, l->columns};
  for (int j = 0; j < 4; j++) spry_vec_destroy(vectors[j]);
  spry_halo_destroy(l->halo);
  spry_mat_destroy(l->local);
  free(l);
}

static spry_status fill_columns(const local_rows *l, spry_vec *x) {
  SPRY_TRY(spry_vec_copy(x, l->own));
  return spry_halo_trade(SPRY_OP_N, l->halo, x, l->ghosts);
}

static spry_status apply(void *data, spry_op op, spry_vec *x, spry_vec *y) {
  const local_rows *l = data;
  SPRY_TRY(spry_mat_check(l->local, "the local matrix"));
  SPRY_REQUIRE(spry_mat_rows(l->local) == l->own->size &&
                   spry_mat_cols(l->local) == l->columns->size,
               "the local matrix has changed its size");
  if (op == SPRY_OP_N) {
    SPRY_TRY(fill_columns(l, x));
    return spry_apply_to(op, l->local, l->columns, y);
  }
  if (l->columns->size < l->whole->size) SPRY_TRY(spry_vec_fill(l->ghosts, 0));
  SPRY_TRY(spry_apply_to(op, l->local, x, l->columns));
  SPRY_TRY(spry_vec_copy(l->own, y));
  return spry_halo_trade(SPRY_OP_T, l->halo, y, l->ghosts);
}

spry_mat *spry_local_rows_of(const spry_mat *A) {
  return A->action.apply == apply ? ((const local_rows *)A->action.data)->local : NULL;
}

spry_halo *spry_local_halo_of(const spry_mat *A) {
  return ((const local_rows *)A->action.data)->halo;
}

spry_status spry_with_ghosts(const spry_mat *A, spry_vec *x, spry_vec **columns) {
  const local_rows *l = A->action.data;
  *columns = l->columns;
  return fill_columns(l, x);
}

static spry_status create(spry_mat *local, spry_halo *halo, spry_mat **A) {
  spry_partition *p = halo->partition;
  SPRY_TRY(spry_mat_check(local, "the local matrix"));
  SPRY_REQUIRE(spry_mat_context(local) == spry_partition_context(p),
               "the local matrix and the halo belong to different contexts");
  const int64_t rows = spry_mat_rows(local), cols = spry_mat_cols(local);
  const int64_t ghosts = halo->exchanger.exchange.count[SPRY_OURS];
  SPRY_REQUIRE(rows == p->count && cols >= rows && cols <= rows + ghosts,
               "the local matrix is %" PRId64 " x %" PRId64 ", but this rank has %" PRId64
               " rows and %" PRId64 " ghosts",
               rows, cols, p->count, ghosts);
  SPRY_TRY(spry_operator_on(p, p, local->shape.type, (spry_operator){0}, A));
  local_rows *l;
  SPRY_NEW(l);
  *l = (local_rows){.local = spry_mat_keep(local), .halo = halo};
  spry_halo_keep(halo);
  /* Like a callback's data, the local matrix may change unseen. */
  (*A)->action = (spry_operator){apply, l, release, .calls_user = true};
  SPRY_TRY(spry_mat_place(*A, spry_mat_placement(local)));
  SPRY_TRY(spry_mat_vector_of(local, rows + ghosts, &l->whole));
  SPRY_TRY(spry_vec_slice(l->whole, 0, rows, &l->own));
  SPRY_TRY(spry_vec_slice(l->whole, rows, ghosts, &l->ghosts));
  return spry_vec_slice(l->whole, 0, cols, &l->columns);
}

spry_status spry_mat_from_local(spry_mat *local, spry_halo *halo, spry_mat **A) {
  SPRY_NOT_NULL(halo);
  spry_comm *comm = spry_partition_comm(halo->partition);
  SPRY_NOT_NULL_ON_ANY(comm, A);
  return SPRY_PASS(SPRY_MAKE_COLLECTIVELY(comm, A, create(local, halo, A)));
}
