/* What is the same for both kinds of workers: their life, their work, and their vectors. */
#include "workers/workers.h"

#include <stdlib.h>

spry_status spry_wants_workers(spry_mat *A, const spry_options *options, bool *wants) {
  *wants = false;
  return options->devices.count ? spry_wants_devices(A, options, wants)
                                : spry_wants_leaders(A, options, wants);
}

spry_status spry_workers_create(spry_mat *A, const spry_options *options, spry_row_needs needs,
                                spry_workers **workers) {
  spry_workers *made = NULL;
  const spry_status status = SPRY_COLLECTIVELY(
      A->comm, options->devices.count ? spry_make_devices(A, options, needs.node_size, &made)
                                      : spry_make_leaders(A, options, needs.keeps_order, &made));
  if (status != SPRY_OK) spry_workers_destroy(made);
  *workers = status == SPRY_OK ? made : NULL;
  return status;
}

void spry_workers_destroy(spry_workers *workers) {
  if (!workers || --workers->references > 0) return;
  SPRY_FOR_WORKERS (w, workers)
    for (int axis = 0; axis < 2; axis++) spry_partition_destroy(w->partitions[axis]);
  if (workers->kind->destroy) workers->kind->destroy(workers);
  SPRY_FOR_WORKERS (w, workers) spry_context_destroy(w->ctx);
  free(workers);
}

spry_options spry_options_on_workers(spry_options options) {
  options.consolidate = SPRY_NEVER;
  options.devices = (spry_device_list){0};
  return options;
}

spry_status spry_run_work(spry_workers *workers, const spry_work *work) {
  const spry_work *interrupted = workers->work;
  if (interrupted && !workers->joins_ranks)
    return SPRY_FAIL(SPRY_ERR_ACCESS, "with devices, a monitor cannot apply its solver's M");
  workers->work = work;
  const spry_status status = workers->kind->run(workers, work);
  workers->work = interrupted;
  return status;
}

void spry_drop_vectors(spry_vec *copies[]) {
  for (int number = 0; number < SPRY_MAX_DEVICES; number++) {
    spry_vec_destroy(copies[number]);
    copies[number] = NULL;
  }
}

static spry_status provide(const spry_worker *w, spry_axis axis, spry_type type, int64_t width,
                           spry_vec **x) {
  if (w->is_idle) return SPRY_OK;
  const int64_t size = w->partitions[axis]->count * width;
  if (*x && (*x)->size == size && (*x)->type == type) return SPRY_OK;
  spry_vec_destroy(*x);
  *x = NULL;
  return spry_vec_create(w->ctx, type, size, x);
}

static spry_status move_columns(spry_workers *workers, spry_axis axis, bool to_workers,
                                const spry_operand *X, spry_vec *const copies[]) {
  const int64_t bytes = spry_type_size(X->vector->type);
  const spry_intent intent = to_workers ? SPRY_READ : SPRY_UPDATE;
  char *data;
  SPRY_TRY(spry_vec_access(X->vector, SPRY_ON_HOST, intent, (void **)&data));
  for (int64_t j = 0; j < X->cols; j++)
    SPRY_FOR_WORKERS (w, workers) {
      const spry_host_rows column = {X->rows ? data + j * X->column_step * bytes : NULL, bytes,
                                     X->row_step * bytes};
      const int64_t rows = w->is_idle ? 0 : w->partitions[axis]->count;
      SPRY_LOCAL_VEC *x = NULL;
      if (!w->is_idle) SPRY_TRY(spry_vec_slice(copies[w->number], j * rows, rows, &x));
      SPRY_TRY(workers->kind->move(workers, w, axis, to_workers, column, x));
    }
  return SPRY_OK;
}

spry_status spry_send_block(spry_workers *workers, spry_axis axis, const spry_operand *X,
                            spry_vec *copies[]) {
  SPRY_FOR_WORKERS (w, workers)
    SPRY_TRY(provide(w, axis, X->vector->type, X->cols, &copies[w->number]));
  return move_columns(workers, axis, true, X, copies);
}

spry_status spry_fetch_block(spry_workers *workers, spry_axis axis, spry_vec *const copies[],
                             const spry_operand *X) {
  return move_columns(workers, axis, false, X, copies);
}

spry_status spry_send_rows(spry_workers *workers, spry_vec *x, int32_t width, spry_vec *copies[]) {
  spry_host_rows rows = {.bytes = width * spry_type_size(x->type)};
  rows.step = rows.bytes;
  SPRY_TRY(spry_vec_access(x, SPRY_ON_HOST, SPRY_READ, (void **)&rows.data));
  SPRY_FOR_WORKERS (w, workers) {
    SPRY_TRY(provide(w, SPRY_COLUMN_AXIS, x->type, width, &copies[w->number]));
    SPRY_TRY(workers->kind->move(workers, w, SPRY_COLUMN_AXIS, true, rows, copies[w->number]));
  }
  return SPRY_OK;
}
