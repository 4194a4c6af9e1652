#include "matrix/workspace.h"
#include "backend/kernels/setup/copies.h"

#include <string.h>

spry_workspace spry_workspace_make(spry_context *ctx, spry_side side) {
  return (spry_workspace){ctx, side, &ctx->on[side], .used = 0};
}

void spry_workspace_free(spry_workspace *w) {
  while (w->used > 0) spry_free(w->device, &w->scratch[--w->used]);
}

spry_status spry_scratch(spry_workspace *w, spry_type type, int64_t count, spry_array *array) {
  SPRY_REQUIRE(w->used < SPRY_MAX_SCRATCH, "a workspace has too many arrays");
  spry_buffer *buffer = &w->scratch[w->used];
  SPRY_TRY(spry_allocate(w->device, count * spry_type_size(type), buffer));
  w->used++;
  *array = (spry_array){buffer->data, count, type};
  return SPRY_OK;
}

spry_status spry_scratch_indices(spry_workspace *w, int64_t count, int32_t **list) {
  spry_array array;
  SPRY_TRY(spry_scratch(w, SPRY_I32, count, &array));
  *list = array.data;
  return SPRY_OK;
}

spry_status spry_scratch_reals(spry_workspace *w, int64_t count, double **reals) {
  spry_array array;
  SPRY_TRY(spry_scratch(w, SPRY_F64, count, &array));
  *reals = array.data;
  return SPRY_OK;
}

spry_status spry_scratch_mark(spry_workspace *w, spry_array *mark) {
  SPRY_TRY(spry_scratch(w, SPRY_I32, 1, mark));
  return spry_clear(w, *mark);
}

spry_status spry_array_of(spry_vec *x, spry_side side, spry_intent intent, spry_array *array) {
  if (!x) return SPRY_OK;
  *array = (spry_array){NULL, x->size, x->type};
  return spry_vec_access(x, side, intent, &array->data);
}

spry_status spry_run_setup(const spry_workspace *w, spry_setup_id id, int64_t items,
                           const void *arguments) {
  return items > 0 ? SPRY_JOB(w->device, setup, id, items, arguments) : SPRY_OK;
}

spry_status spry_clear(const spry_workspace *w, spry_array array) {
  const size_t bytes = (size_t)(array.count * spry_type_size(array.type));
  return bytes > 0 ? w->device->backend->memory.zero(w->device, array.data, bytes) : SPRY_OK;
}

spry_status spry_fill(const spry_workspace *w, spry_array list, int32_t value) {
  return SPRY_RUN(w, fill_index, list.count, .to = list, .value = value);
}

spry_status spry_copy(const spry_workspace *w, spry_array list, int32_t *target) {
  return SPRY_RUN(w, copy_index, list.count, .from = list,
                  .to = spry_i32_array(target, list.count));
}

spry_status spry_scan(const spry_workspace *w, spry_array counts, int64_t *total) {
  return SPRY_JOB(w->device, scan, counts.data, counts.count - 1, total);
}

spry_status spry_peek(const spry_workspace *w, spry_array array, int64_t index,
                      spry_scalar *value) {
  const size_t size = (size_t)spry_type_size(array.type);
  const void *element = (const char *)array.data + (size_t)index * size;
  _Alignas(spry_scalar) char copied[sizeof *value];
  if (w->side == SPRY_ON_HOST) {
    memcpy(copied, element, size);
  } else {
    SPRY_TRY(w->device->backend->transfers.copy(w->device, SPRY_ON_HOST, element, size, copied));
    SPRY_TRY(w->device->backend->wait(w->device));
  }
  *value = spry_load(array.type, copied, 0);
  return SPRY_OK;
}

spry_status spry_pattern_of_counts(const spry_workspace *w, spry_type type, spry_array counts,
                                   int64_t cols, int64_t most, spry_sparse *arrays, spry_mat **A) {
  int64_t nnz;
  SPRY_TRY(spry_scan(w, counts, &nnz));
  SPRY_TRY(spry_check_room(nnz, most, "entries"));
  SPRY_TRY(spry_mat_new_csr(w->ctx, type, counts.count - 1, cols, nnz, A));
  SPRY_TRY(spry_mat_access_pattern(*A, w->side, SPRY_OVERWRITE, arrays));
  return spry_copy(w, counts, arrays->offsets);
}

spry_status spry_csr_of_counts(const spry_workspace *w, spry_type type, spry_array counts,
                               int64_t cols, spry_sparse *arrays, spry_mat **A) {
  SPRY_TRY(spry_pattern_of_counts(w, type, counts, cols, INT32_MAX, arrays, A));
  return spry_mat_access(*A, w->side, SPRY_OVERWRITE, arrays);
}
