/* Running set-up kernels on one side, with scratch memory that lasts to the end of a scope. */
#pragma once

#include "matrix/matrix.h"

enum { SPRY_MAX_SCRATCH = 10 };

typedef struct {
  spry_context *ctx;
  spry_side side;
  spry_device *device;
  spry_buffer scratch[SPRY_MAX_SCRATCH];
  int used;
} spry_workspace;

#define SPRY_WORKSPACE(name, context, on)                             \
  __attribute__((cleanup(spry_workspace_free))) spry_workspace name = \
      spry_workspace_make(context, on)

spry_workspace spry_workspace_make(spry_context *ctx, spry_side side);
void spry_workspace_free(spry_workspace *w);

static inline spry_array spry_i32_array(void *data, int64_t count) {
  return (spry_array){data, count, SPRY_I32};
}

static inline spry_array spry_values_of(const spry_sparse *A) {
  return (spry_array){A->values, spry_slots(A), A->type};
}

/* A vector's elements on one side. NULL leaves the array as it is. */
spry_status spry_array_of(spry_vec *x, spry_side side, spry_intent intent, spry_array *array);

spry_status spry_scratch(spry_workspace *w, spry_type type, int64_t count, spry_array *array);

/* The same, for the host's own loops. */
spry_status spry_scratch_indices(spry_workspace *w, int64_t count, int32_t **list);
spry_status spry_scratch_reals(spry_workspace *w, int64_t count, double **reals);

/* One index that starts as 0, for a kernel to raise. */
spry_status spry_scratch_mark(spry_workspace *w, spry_array *mark);

/* An operation may run many kernels, so it counts its own call. */
static inline void spry_count_call(spry_context *ctx, spry_side side) { ++*ctx->on[side].calls; }

spry_status spry_run_setup(const spry_workspace *w, spry_setup_id id, int64_t items,
                           const void *arguments);

/* Runs a set-up kernel on `items` items, given its argument struct or that struct's fields. */
#define SPRY_RUN_ON(w, name, items, arguments) \
  spry_run_setup(w, SPRY_SETUP_##name, items, (const spry_##name##_args *){arguments})
#define SPRY_RUN(w, name, items, ...) \
  spry_run_setup(w, SPRY_SETUP_##name, items, &(spry_##name##_args){__VA_ARGS__})

spry_status spry_clear(const spry_workspace *w, spry_array array);
spry_status spry_fill(const spry_workspace *w, spry_array list, int32_t value);
spry_status spry_copy(const spry_workspace *w, spry_array list, int32_t *target);

/* Turns counts, which have a spare last element, into offsets. */
spry_status spry_scan(const spry_workspace *w, spry_array counts, int64_t *total);

/* Brings one element to the host. */
spry_status spry_peek(const spry_workspace *w, spry_array array, int64_t index, spry_scalar *value);

/* A CSR matrix with these counts of entries in its rows; its columns and values are yet to be
 * written. The counts, which have a spare last element, are used up. */
spry_status spry_csr_of_counts(const spry_workspace *w, spry_type type, spry_array counts,
                               int64_t cols, spry_sparse *arrays, spry_mat **A);

/* The same with no memory for its values yet. More entries than `most` are SPRY_ERR_LIMIT. */
spry_status spry_pattern_of_counts(const spry_workspace *w, spry_type type, spry_array counts,
                                   int64_t cols, int64_t most, spry_sparse *arrays, spry_mat **A);
