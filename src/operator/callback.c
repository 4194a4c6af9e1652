/* The operator that calls the user's function. */
#include "operator/operator.h"

#include <stdlib.h>

typedef struct {
  spry_apply *function;
  void *data;
} callback;

static spry_status call_user(spry_mat *A, spry_op op, spry_vec *x, spry_vec *y) {
  const callback *c = A->state;
  SPRY_TRY(spry_meet(A->comm)); /* the callback may use MPI itself */
  spry_set_cause("%s", "");
  const spry_status status = c->function(c->data, op, x, y);
  if (status != SPRY_OK)
    return SPRY_FAIL(status, "your callback returned status %d%s%s", (int)status,
                     *spry_cause() ? ": " : "", spry_cause());
  if (x->accesses == 0 && y->accesses == 0) return SPRY_OK;
  while (x->accesses > 0) spry_vec_release(x);
  while (y->accesses > 0) spry_vec_release(y);
  return SPRY_FAIL(SPRY_ERR_ACCESS, "your callback left x or y open; release them in it");
}

/* A callback's data can change without notice, so every refresh counts as a change. */
static spry_status presume_changed(spry_mat *A) {
  A->values.version++;
  return SPRY_OK;
}

static const spry_mat_kind kind = {spry_multiply_by_columns, call_user, .refresh = presume_changed,
                                   .destroy = free};

spry_status spry_mat_from_callback(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                   spry_apply *apply, void *data, spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_NOT_NULL(apply);
  SPRY_TRY(spry_check_type(type));
  SPRY_TRY(spry_check_count(rows, "rows"));
  SPRY_TRY(spry_check_count(cols, "columns"));
  callback *c;
  SPRY_NEW(c);
  *c = (callback){apply, data};
  SPRY_TRY(spry_mat_of_kind(&kind, c, ctx, type, rows, cols, A));
  (*A)->calls_user = (*A)->needs_host = true;
  return SPRY_OK;
}
