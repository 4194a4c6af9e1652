/* Keeps a matrix's caches in step with its values, and finds the ones that an operation runs on.
 *
 * A backend multiplies and solves by rows. For the other ops, and for CSC, it gets a transposed
 * copy, which is a matrix with plans of its own: so it is as fast, and as repeatable, as any. */
#include "context/profile.h"
#include "matrix/format.h"

static spry_device *device_of(const spry_mat *A, spry_side side) {
  return &spry_mat_context(A)->on[side];
}

static void drop_plan(const spry_mat *A, spry_cached_plan *cached) {
  spry_device *device = device_of(A, SPRY_ON_DEVICE);
  if (cached->plan) device->backend->plans.drop(device, cached->plan);
  *cached = (spry_cached_plan){0};
}

enum { COPIES = 8 };

static spry_mat **copy_number(spry_mat *A, int n) {
  return &A->caches.copies[n / 4][n / 2 % 2][n % 2];
}

/* A solve with a matrix that is not square takes its leading block. */
static bool needs_cutting(const spry_mat *A, spry_task task) {
  return task != SPRY_MULTIPLY && A->shape.rows != A->shape.cols;
}

void spry_mat_drop_caches(spry_mat *A) {
  for (int task = 0; task < SPRY_TASKS; task++) drop_plan(A, &A->caches.plans[task]);
  for (int n = 0; n < COPIES; n++) spry_mat_destroy(spry_mat_take(copy_number(A, n)));
  A->caches.lacks_room_for_copies = false;
  A->caches.checked = 0;
}

spry_status spry_refresh_wrapped(spry_mat *A) {
  if (!spry_reads_wrap(A)) return SPRY_OK;
  for (int n = 0; n < COPIES; n++)
    if (*copy_number(A, n)) (*copy_number(A, n))->caches.copied = 0;
  A->caches.checked = 0;
  return SPRY_OK;
}

bool spry_mat_makes_room(spry_mat *A, spry_status status) {
  if (status != SPRY_ERR_MEMORY) return false;
  bool has_freed = false;
  for (spry_cached_plan *cached = A->caches.plans; cached < A->caches.plans + SPRY_TASKS; cached++)
    if (cached->plan && !cached->lacks_room) {
      drop_plan(A, cached);
      has_freed = cached->lacks_room = true;
    }
  for (int n = 0; n < COPIES; n++)
    if (*copy_number(A, n)) {
      spry_mat_destroy(spry_mat_take(copy_number(A, n)));
      has_freed = A->caches.lacks_room_for_copies = true;
    }
  A->values.version += has_freed; /* whatever was captured with the old plans is stale */
  return has_freed;
}

spry_status spry_mat_retried(spry_mat *A, spry_status status) {
  if (status != SPRY_ERR_MEMORY) return status;
  spry_mat_drop_caches(A);
  A->values.version++;
  return status;
}

static spry_status build_plan(spry_device *device, const spry_sparse *arrays, spry_task task,
                              spry_cached_plan *cached) {
  const spry_backend *backend = device->backend;
  spry_status status = SPRY_ERR_MEMORY;
  if (!cached->lacks_room)
    status = backend->plans.build(device, arrays, task, false, &cached->plan);
  if (status == SPRY_ERR_MEMORY) {
    cached->lacks_room = true;
    status = backend->plans.build(device, arrays, task, true, &cached->plan);
  }
  if (status == SPRY_ERR_MEMORY && task <= SPRY_MULTIPLY_BLOCKS)
    return SPRY_OK; /* it needs no plan */
  SPRY_TRY(status);
  device->counters->plans_built += cached->plan != NULL;
  return device->backend->wait(device);
}

static spry_status update_plan(spry_mat *A, spry_device *device, const spry_sparse *arrays,
                               spry_task task) {
  spry_cached_plan *cached = &A->caches.plans[task];
  if (cached->version == A->values.version) return SPRY_OK;
  SPRY_TRY(spry_allow_set_up(device));
  const double start = spry_now();
  if (cached->plan) {
    SPRY_TRY(device->backend->plans.refresh(device, arrays, cached->plan));
    device->counters->plans_refreshed++;
  } else {
    SPRY_TRY(build_plan(device, arrays, task, cached));
  }
  cached->version = A->values.version;
  device->counters->plan_seconds += spry_now() - start;
  return SPRY_OK;
}

/* Blocks share the vectors' plan if it takes them, and else leave it as stale as it is. */
static spry_status find_plan(spry_mat *A, spry_device *device, spry_task task, int64_t columns,
                             spry_route *route) {
  const spry_cached_plan *plans = A->caches.plans;
  if (!plans[task].plan) SPRY_TRY(update_plan(A, device, &route->arrays, task));
  if (task == SPRY_MULTIPLY && columns > 1 && plans[task].plan && !plans[task].plan->takes_blocks)
    task = SPRY_MULTIPLY_BLOCKS;
  SPRY_TRY(update_plan(A, device, &route->arrays, task));
  route->plan = plans[task].plan;
  return SPRY_OK;
}

static spry_status update_copy(spry_mat *A, spry_side side, spry_task task, const spry_route *route,
                               spry_mat **copy) {
  if (*copy && (*copy)->caches.copied == A->values.version) return SPRY_OK;
  spry_device *device = device_of(A, side);
  SPRY_TRY(spry_allow_set_up(device));
  const double start = spry_now();
  spry_selection all = spry_all_of(A, route->transposition);
  if (needs_cutting(A, task)) all.window.rows = all.window.cols = spry_leading_size(A);
  SPRY_TRY(*copy
               ? spry_mat_gather(*copy, side, route->arrays.values, route->transposition.conjugated)
               : spry_mat_select(A, side, &all, copy));
  (*copy)->caches.copied = A->values.version;
  device->counters->plan_seconds += spry_now() - start;
  return SPRY_OK;
}

/* Without room for a copy, an SpMV transposes on the fly. A solve cannot. */
static spry_status switch_to_copy(spry_mat **A, spry_side side, spry_task task, spry_route *route) {
  spry_caches *caches = &(*A)->caches;
  spry_mat **copy = &caches->copies[needs_cutting(*A, task)][route->transposition.transposed]
                                   [route->transposition.conjugated];
  const bool is_optional = task == SPRY_MULTIPLY && !*copy;
  if (is_optional && caches->lacks_room_for_copies) return SPRY_OK;
  const spry_status status = update_copy(*A, side, task, route, copy);
  if (is_optional && status == SPRY_ERR_MEMORY) {
    caches->lacks_room_for_copies = true;
    return SPRY_OK;
  }
  SPRY_TRY(status);
  *A = *copy;
  route->transposition = (spry_transposition){false, false};
  return spry_mat_arrays(*A, side, &route->arrays);
}

spry_status spry_mat_route(spry_op op, spry_mat *A, spry_side side, spry_task task, int64_t columns,
                           spry_route *route) {
  spry_device *device = device_of(A, side);
  const spry_backend *backend = device->backend;
  *route = (spry_route){.transposition = spry_transposition_for(op, A)};
  SPRY_TRY(spry_mat_arrays(A, side, &route->arrays));
  if (task == SPRY_MULTIPLY && A->shape.nnz == 0) return SPRY_OK;
  if (!spry_is_identity(route->transposition) || needs_cutting(A, task) ||
      (backend->plans.wants_csr && backend->plans.wants_csr(device, &A->shape, task, columns)))
    SPRY_TRY(switch_to_copy(&A, side, task, route));
  if (!spry_is_identity(route->transposition) || !backend->plans.build) return SPRY_OK;
  return find_plan(A, device, task, columns, route);
}

spry_status spry_mat_by_rows(spry_op op, spry_mat *A, spry_side side, spry_sparse *arrays,
                             spry_mat **copy) {
  spry_route route;
  SPRY_TRY(spry_mat_route(op, A, side, SPRY_MULTIPLY, 1, &route));
  *arrays = route.arrays;
  if (!route.transposition.transposed) return SPRY_OK;
  return spry_mat_csr_arrays(op, A, side, copy, arrays);
}

spry_status spry_route_stored(spry_op op, spry_mat *A, spry_side side, spry_route *route) {
  return spry_mat_route(op, A, side, SPRY_MULTIPLY, 1, route);
}

spry_status spry_prepare_stored(spry_op op, spry_mat *A) {
  SPRY_OPERATION(spry_mat_context(A), "prepare", 0);
  spry_route route;
  return spry_mat_route(op, A, spry_mat_side(A), SPRY_MULTIPLY, 1, &route);
}

static spry_status check_and_prepare(spry_op op, spry_mat *A) {
  SPRY_TRY(spry_check_op(op));
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  return spry_prepare(op, A);
}

spry_status spry_mat_prepare(spry_op op, spry_mat *A) {
  return SPRY_PASS(
      SPRY_COLLECTIVELY(spry_is_distributed(A) ? A->comm : NULL, check_and_prepare(op, A)));
}

const spry_plan *spry_mat_product_plan(const spry_mat *A) {
  A = spry_diagonal_block(A);
  const spry_mat *copy = A->caches.copies[false][spry_is_by_columns(A)][false];
  const spry_plan *plan = spry_is_by_columns(A) ? NULL : A->caches.plans[SPRY_MULTIPLY].plan;
  return !plan && copy ? copy->caches.plans[SPRY_MULTIPLY].plan : plan;
}

const char *spry_mat_plan(const spry_mat *A) {
  const spry_plan *plan = spry_mat_product_plan(A);
  return plan ? plan->summary : "none";
}
