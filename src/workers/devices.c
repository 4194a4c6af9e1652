/* A thread for each of a process's devices works on a share of a local matrix's rows. Only their
 * host copies are read, so no device needs room for them all. */
#include "comm/threads.h"
#include "distributed/matrix.h"
#include "ordering/ordering.h"
#include "workers/workers.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  spry_workers *workers;
  spry_status first; /* the first worker's, which all share */
} outcome;

static void run_one(void *data, int rank) {
  outcome *o = data;
  spry_worker *w = &o->workers->each[rank];
  const spry_work *work = o->workers->work;
  const spry_status status = SPRY_COLLECTIVELY(w->comm, work->run(w, work->data));
  if (rank == 0) o->first = status;
}

static spry_status run(spry_workers *workers, const spry_work *work) {
  (void)work;
  outcome o = {workers, SPRY_OK};
  SPRY_TRY(spry_run_threads(workers->count, run_one, &o));
  return o.first;
}

static spry_status move(spry_workers *workers, spry_worker *w, spry_axis axis, bool to_worker,
                        spry_host_rows rows, spry_vec *x) {
  (void)workers;
  const spry_partition *p = w->partitions[axis];
  char *own;
  SPRY_TRY(spry_vec_access(x, SPRY_ON_HOST, to_worker ? SPRY_OVERWRITE : SPRY_READ, (void **)&own));
#pragma omp parallel for num_threads(spry_threads(w->ctx, p->count))
  for (int64_t k = 0; k < p->count; k++) {
    char *theirs = rows.data + p->indices[k] * rows.step, *ours = own + k * rows.bytes;
    memcpy(to_worker ? ours : theirs, to_worker ? theirs : ours, (size_t)rows.bytes);
  }
  return SPRY_OK;
}

static spry_status send_entries(spry_workers *workers, spry_worker *w, spry_original original,
                                spry_workspace *memory, spry_entry_arrays *e) {
  (void)workers;
  const spry_partition *p = w->partitions[spry_mat_is_square(original.A)];
  SPRY_LOCAL_MAT *csr = NULL;
  spry_sparse A;
  spry_array own;
  int32_t *offsets;
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, spry_mat_alone(original.A), SPRY_ON_HOST, &csr, &A));
  SPRY_TRY(spry_scratch_indices(memory, p->count + 1, &offsets));
  offsets[0] = 0;
  for (int64_t k = 0; k < p->count; k++)
    offsets[k + 1] = offsets[k] + A.offsets[p->indices[k] + 1] - A.offsets[p->indices[k]];
  SPRY_TRY(spry_scratch(memory, e->is_pattern ? SPRY_I32 : A.type, offsets[p->count], &own));
  const char *all = e->is_pattern ? (const char *)A.columns : A.values;
  const int64_t bytes = spry_type_size(own.type);
#pragma omp parallel for num_threads(spry_threads(w->ctx, p->count))
  for (int64_t k = 0; k < p->count; k++)
    if (offsets[k + 1] > offsets[k])
      memcpy((char *)own.data + offsets[k] * bytes, all + A.offsets[p->indices[k]] * bytes,
             (size_t)((offsets[k + 1] - offsets[k]) * bytes));
  e->count = own.count;
  e->index_type = SPRY_I32;
  e->row_offsets = offsets;
  *(e->is_pattern ? &e->col_indices : &e->values) = own.data;
  return SPRY_OK;
}

typedef struct {
  const spry_mat *A;
  int32_t *owners[2];
} division;

static spry_status make_partitions(spry_worker *w, void *data) {
  const division *d = data;
  spry_partition **p = w->partitions;
  SPRY_TRY(spry_partition_from_owners(w->ctx, spry_mat_rows(d->A), d->owners[0], &p[0]));
  if (!spry_mat_is_square(d->A))
    return spry_partition_from_owners(w->ctx, spry_mat_cols(d->A), d->owners[1], &p[1]);
  p[1] = spry_partition_keep(p[0]);
  return SPRY_OK;
}

/* The constraint is the last field with a row for each of S's, or if no fields are given, the rows
 * with a zero on the diagonal. */
static spry_status mark_constraint(spry_mat *A, int64_t rows, bool *marks) {
  SPRY_LOCAL_MAT *csr = NULL;
  spry_sparse S;
  int32_t *labels, field = SPRY_MAX_FIELDS - 1;
  int64_t sizes[SPRY_MAX_FIELDS] = {0};
  if (A->fields.labels) {
    SPRY_TRY(spry_vec_access(A->fields.labels, SPRY_ON_HOST, SPRY_READ, (void **)&labels));
    for (int32_t i = 0; i < A->shape.rows; i++) sizes[labels[i]]++;
    while (field > 0 && sizes[field] != rows) field--;
    for (int32_t i = 0; i < A->shape.rows; i++) marks[i] = labels[i] == field;
    return SPRY_OK;
  }
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, A, SPRY_ON_HOST, &csr, &S));
  for (int32_t i = 0; i < S.rows; i++) {
    marks[i] = true;
    for (int32_t k = S.offsets[i]; k < S.offsets[i + 1]; k++)
      marks[i] &= S.columns[k] != i || spry_is_zero(spry_load(S.type, S.values, k));
  }
  return SPRY_OK;
}

static spry_status for_schur(const spry_workers *workers, spry_mat *A, spry_workers **made) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  division d = {.A = spry_fields_of(A)->schur};
  int64_t found = 0;
  bool *marks;
  SPRY_TAKE(&scratch, spry_mat_rows(A), marks);
  SPRY_TAKE(&scratch, spry_mat_rows(A), d.owners[0]);
  SPRY_TRY(mark_constraint(spry_mat_alone(A), spry_mat_rows(d.A), marks));
  SPRY_NEW(*made);
  **made = *workers;
  (*made)->references = 1;
  SPRY_FOR_WORKERS (w, *made) {
    const spry_partition *p = w->partitions[0];
    for (int64_t k = 0; k < p->count; k++) d.owners[0][p->indices[k]] = w->number;
    *w = (spry_worker){w->number, .ctx = spry_context_keep(w->ctx), w->comm};
  }
  for (int64_t i = 0; i < spry_mat_rows(A); i++)
    if (marks[i]) d.owners[0][found++] = d.owners[0][i];
  SPRY_REQUIRE(found == spry_mat_rows(d.A),
               "the Schur matrix has %" PRId64 " rows, and no field has as many; set the fields",
               spry_mat_rows(d.A));
  return SPRY_WORK(*made, make_partitions, &d);
}

static const spry_workers_kind kind = {run, move, send_entries, for_schur, NULL};

/* The checked backend imitates any that are named, and for "all" those up to `last_gpu`. */
static spry_status list_devices(const spry_context *ctx, spry_device_list *list) {
  const bool is_checked = ctx->options.backend == SPRY_BACKEND_CHECKED;
  int64_t visible = is_checked ? ctx->options.last_gpu + 1 : 0;
  if (spry_has_device(ctx) && !is_checked) SPRY_TRY(spry_gpu_count(&visible));
  for (int k = 0; k < list->count && !is_checked; k++)
    if (list->ordinals[k] >= visible)
      return spry_has_device(ctx)
                 ? SPRY_FAIL(SPRY_ERR_ARGUMENT,
                             "devices names GPU %d, but the visible ones are 0 to %d",
                             list->ordinals[k], (int)visible - 1)
                 : SPRY_FAIL(SPRY_ERR_NO_DEVICE, "devices names GPUs, but the backend is host");
  if (list->count != SPRY_ALL_DEVICES) return SPRY_OK;
  SPRY_REQUIRE(visible <= SPRY_MAX_DEVICES, "devices=all finds %d GPUs; name up to %d of them",
               (int)visible, SPRY_MAX_DEVICES);
  for (list->count = 0; list->count < visible; list->count++)
    list->ordinals[list->count] = (int16_t)list->count;
  return SPRY_OK;
}

spry_status spry_wants_devices(spry_mat *A, const spry_options *options, bool *wants) {
  const spry_context *ctx = spry_mat_context(A);
  spry_device_list list = options->devices;
  SPRY_REQUIRE(!A->comm, "devices is for a matrix of one process; under MPI, give each GPU a rank");
  SPRY_TRY(list_devices(ctx, &list));
  *wants = list.count > 1 || (list.count == 1 && list.ordinals[0] != ctx->options.device);
  SPRY_REQUIRE(!*wants || spry_is_stored(spry_mat_alone(A)),
               "devices needs entries, and an operator has none");
  return SPRY_OK;
}

static spry_status open_devices(const spry_context *ctx, spry_device_list list,
                                spry_workers *workers) {
  spry_context *contexts[SPRY_MAX_DEVICES];
  SPRY_TRY(list_devices(ctx, &list));
  spry_options options = spry_options_on_workers(ctx->options);
  options.threads = (int64_t)fmax(1, (double)options.threads / (double)list.count);
  options.backend = options.backend == SPRY_AUTO ? SPRY_BACKEND_CUDA : options.backend;
  options.profile = 0;
  options.weight = 1;
  for (; workers->count < list.count; workers->count++) {
    options.device = list.ordinals[workers->count];
    SPRY_TRY(spry_open_context(&options, NULL, &contexts[workers->count]));
    workers->each[workers->count] = (spry_worker){workers->count, .ctx = contexts[workers->count]};
  }
  SPRY_TRY(spry_join_contexts(workers->count, contexts));
  SPRY_FOR_WORKERS (w, workers) w->comm = spry_comm_of(w->ctx);
  return SPRY_OK;
}

spry_status spry_make_devices(spry_mat *A, const spry_options *options, int32_t node_size,
                              spry_workers **workers) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  division d = {.A = A = spry_mat_alone(A)};
  const int64_t cols = spry_mat_cols(A);
  double cut;
  SPRY_NEW(*workers);
  **workers = (spry_workers){&kind, 1, NULL, *options, .side = SPRY_ON_HOST};
  SPRY_TRY(open_devices(scratch.ctx, options->devices, *workers));
  const int count = (*workers)->count;
  SPRY_TAKE(&scratch, spry_mat_rows(A), d.owners[0]);
  SPRY_TAKE(&scratch, cols, d.owners[1]);
  SPRY_TRY(spry_divide_rows(A, count, node_size, d.owners[0], d.owners[1], &cut));
  snprintf((*workers)->summary, sizeof(*workers)->summary,
           "spread the rows over %d device%s, with %.2g%% of the entries between them", count,
           count == 1 ? "" : "s", 100 * cut);
  return SPRY_WORK(*workers, make_partitions, &d);
}
