#include "matrix/transposed_view.h"
#include "matrix/format.h"
#include "matrix/operand.h"

#include <stdlib.h>

typedef struct {
  spry_mat *A;
  spry_op op;
} view;

/* Turns an op on the view into that on its operator. */
static spry_status compose(const view *v, spry_op *op) {
  const bool is_single = *op == SPRY_OP_N || v->op == SPRY_OP_N;
  SPRY_REQUIRE(is_single || *op == v->op || !spry_is_complex(v->A->shape.type),
               "ops T and H together conjugate, which a complex operator cannot do");
  *op = !is_single ? SPRY_OP_N : *op == SPRY_OP_N ? v->op : *op;
  return SPRY_OK;
}

static spry_status multiply(const spry_call *call) {
  const view *v = call->A->state;
  spry_call inner = *call;
  inner.A = v->A;
  SPRY_TRY(compose(v, &inner.op));
  return v->A->kind->multiply(&inner);
}

static spry_status prepare(spry_op op, spry_mat *handle) {
  const view *v = handle->state;
  handle->needs_host = v->A->needs_host || spry_mat_side(v->A) != spry_mat_side(handle);
  SPRY_TRY(compose(v, &op));
  return spry_prepare(op, v->A);
}

static spry_status refresh(spry_mat *handle) {
  return spry_mat_refresh(((const view *)handle->state)->A);
}

static uint64_t version(const spry_mat *handle) {
  return spry_mat_version(((const view *)handle->state)->A);
}

static void destroy(void *state) {
  spry_mat_destroy(((view *)state)->A);
  free(state);
}

static const spry_mat_kind kind = {multiply, .prepare = prepare, .refresh = refresh,
                                   .version = version, .destroy = destroy};

spry_status spry_transposed_view(spry_op op, spry_mat *A, spry_mat **B) {
  SPRY_LOCAL_MAT *made = NULL;
  view *v;
  SPRY_REQUIRE(!A->partitions[0], "A is a distributed operator; give the op to each product");
  SPRY_NEW(v);
  *v = (view){spry_mat_keep(A), op};
  SPRY_TRY(spry_mat_of_kind(&kind, v, spry_mat_context(A), A->shape.type, spry_rows_of(op, A),
                            spry_cols_of(op, A), &made));
  SPRY_TRY(spry_mirror_place(&made->values, spry_mat_placement(A)));
  made->calls_user = A->calls_user, made->needs_host = A->needs_host;
  *B = spry_mat_take(&made);
  return SPRY_OK;
}
