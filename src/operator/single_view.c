#include "operator/single_view.h"
#include "backend/kernels/setup/reordered.h"
#include "matrix/workspace.h"
#include "operator/operator.h"

#include <stdlib.h>

typedef struct {
  spry_mat *A;
  spry_renumbering numbering;
  int64_t rounded_as; /* of the plan that has that numbering; 0 if none could round */
  spry_vec *x, *y;    /* of A's type, which take memory only once they are used */
} view;

spry_status spry_numbering_of_plan(spry_mat *A, spry_renumbering *numbering) {
  const spry_plan *plan = spry_mat_product_plan(A);
  if (!plan || !plan->order) return SPRY_OK;
  SPRY_WORKSPACE(w, spry_mat_context(A), SPRY_ON_DEVICE);
  const int64_t rows = spry_mat_rows(A);
  spry_invert_order_args p;
  SPRY_TRY(spry_mat_typed_vector(A, SPRY_I32, rows, &numbering->order));
  SPRY_TRY(spry_mat_typed_vector(A, SPRY_I32, rows, &numbering->places));
  SPRY_TRY(spry_array_of(numbering->order, w.side, SPRY_OVERWRITE, &p.order));
  SPRY_TRY(spry_array_of(numbering->places, w.side, SPRY_OVERWRITE, &p.places));
  SPRY_TRY(spry_copy(&w, spry_i32_array((void *)plan->order, rows), p.order.data));
  return SPRY_RUN_ON(&w, invert_order, rows, &p);
}

static spry_device *device_of(const spry_mat *A) {
  return &spry_mat_context(A)->on[SPRY_ON_DEVICE];
}

bool spry_plan_can_round(const spry_mat *A) {
  const spry_plan *plan = spry_is_stored(A) ? spry_mat_product_plan(A) : NULL;
  return plan && plan->can_round && device_of(A)->backend->plans.round;
}

static bool has_plan(const view *v) {
  const spry_plan *plan = spry_mat_product_plan(v->A);
  return v->rounded_as && plan && plan->rounded_as == v->rounded_as;
}

static spry_status route(spry_op op, spry_mat *handle, spry_side side, spry_route *found) {
  const view *v = handle->state;
  if (op != SPRY_OP_N || !has_plan(v)) return SPRY_OK;
  SPRY_TRY(spry_route_stored(op, v->A, side, found));
  found->arrays.type = handle->shape.type;
  return SPRY_OK;
}

static spry_status apply(spry_mat *handle, spry_op op, spry_vec *x, spry_vec *y) {
  const view *v = handle->state;
  SPRY_TRY(spry_cast_in_order(x, v->numbering.places, NULL, 0, v->x));
  SPRY_TRY(spry_apply_to(op, v->A, v->x, v->y));
  return spry_cast_in_order(v->y, v->numbering.order, NULL, 0, y);
}

static spry_status prepare(spry_op op, spry_mat *handle) {
  const view *v = handle->state;
  SPRY_TRY(spry_prepare(op, v->A));
  if (op == SPRY_OP_N && has_plan(v)) return SPRY_OK;
  SPRY_TRY(spry_vec_fill(v->x, 0));
  return spry_vec_fill(v->y, 0);
}

static void destroy(void *state) {
  view *v = state;
  spry_mat_destroy(v->A);
  spry_vec_destroy(v->x);
  spry_vec_destroy(v->y);
  free(v);
}

static const spry_mat_kind view_kind = {spry_multiply_by_columns, .apply = apply,
                                        .prepare = prepare, .route = route, .destroy = destroy};

static spry_status round_plan(view *v, bool keeps_only_constants) {
  spry_device *device = device_of(v->A);
  spry_route found;
  SPRY_TRY(spry_route_stored(SPRY_OP_N, v->A, SPRY_ON_DEVICE, &found));
  SPRY_TRY(device->backend->plans.round(device, &found.arrays, keeps_only_constants, found.plan));
  if (!found.plan->rounded_as) found.plan->rounded_as = device->counters->plans_built;
  v->rounded_as = found.plan->rounded_as;
  return SPRY_OK;
}

spry_status spry_single_view(spry_mat *A, spry_renumbering numbering, bool keeps_only_constants,
                             spry_mat **handle) {
  const int64_t rows = spry_mat_rows(A);
  view *v;
  SPRY_NEW(v);
  *v = (view){spry_mat_keep(A), .numbering = numbering};
  SPRY_TRY(spry_mat_of_kind(&view_kind, v, spry_mat_context(A), spry_single_type(A->shape.type),
                            rows, rows, handle));
  SPRY_TRY(spry_mirror_place(&(*handle)->values, spry_mat_placement(A)));
  SPRY_TRY(spry_mat_work_vector(A, &v->x));
  SPRY_TRY(spry_mat_work_vector(A, &v->y));
  return spry_plan_can_round(A) ? round_plan(v, keeps_only_constants) : SPRY_OK;
}

bool spry_has_lost_plan(const spry_mat *handle) {
  const view *v = handle && handle->kind == &view_kind ? handle->state : NULL;
  return v && v->rounded_as && !has_plan(v);
}
