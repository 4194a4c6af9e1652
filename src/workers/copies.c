/* The workers' copies of a matrix. Each is on a fixed pattern, so new values travel alone. */
#include "distributed/matrix.h"
#include "workers/workers.h"

void spry_drop_matrices(spry_mat *each[]) {
  for (int number = 0; number < SPRY_MAX_DEVICES; number++)
    spry_mat_destroy(spry_mat_take(&each[number]));
}

/* What each worker has been sent of a matrix. */
typedef struct {
  spry_original original;
  spry_mat **copies;
  spry_workspace memory[SPRY_MAX_DEVICES];
  spry_entry_arrays entries[SPRY_MAX_DEVICES];
} delivery;

static void discard(delivery *d) {
  for (int number = 0; number < SPRY_MAX_DEVICES; number++)
    if (d->memory[number].ctx) spry_workspace_free(&d->memory[number]);
}

static spry_status take_entries(spry_worker *w, void *data) {
  delivery *d = data;
  const spry_entry_arrays *entries = &d->entries[w->number];
  spry_mat **copy = &d->copies[w->number];
  if (!entries->is_pattern) return spry_mat_set_values(*copy, entries->side, entries->values);
  const spry_mat *A = d->original.A;
  SPRY_TRY(spry_mat_from_arrays_on(w->partitions[spry_mat_is_square(A)], w->partitions[1],
                                   A->shape.type, SPRY_CSR, entries, copy));
  (*copy)->lacks_couplings = d->original.only_diagonal_blocks;
  return SPRY_OK;
}

static spry_status send_entries(spry_workers *workers, spry_original original, bool is_pattern,
                                spry_mat **copies) {
  __attribute__((cleanup(discard))) delivery d = {original, .copies = copies};
  SPRY_FOR_WORKERS (w, workers) {
    spry_workspace *memory = &d.memory[w->number];
    *memory = spry_workspace_make(w->ctx, workers->side);
    d.entries[w->number] = (spry_entry_arrays){.side = memory->side, .is_pattern = is_pattern};
    SPRY_TRY(workers->kind->send_entries(workers, w, original, memory, &d.entries[w->number]));
  }
  return SPRY_WORK(workers, take_entries, &d);
}

typedef struct {
  const spry_mat *A;
  spry_mat **copies;
  spry_vec *modes[SPRY_MAX_DEVICES], *labels[SPRY_MAX_DEVICES];
  spry_mat *schur[SPRY_MAX_DEVICES];
} hints;

static void drop_hints(hints *h) {
  spry_drop_vectors(h->modes);
  spry_drop_vectors(h->labels);
  spry_drop_matrices(h->schur);
}

static spry_status take_hints(spry_worker *w, void *data) {
  hints *h = data;
  spry_mat *copy = h->copies[w->number];
  copy->modes = (spry_modes){h->modes[w->number], h->A->modes.count, h->A->modes.block_size};
  *spry_fields_of(copy) =
      (spry_field_hints){h->labels[w->number], spry_mat_take(&h->schur[w->number])};
  h->modes[w->number] = h->labels[w->number] = NULL;
  return spry_carry_modes(copy, spry_diagonal_block(copy));
}

static spry_status send_schur(const spry_workers *workers, spry_mat *A, spry_mat **copies) {
  spry_workers *own = NULL;
  spry_status status = workers->kind->for_schur(workers, A, &own);
  const spry_original S = {.A = spry_fields_of(A)->schur};
  if (status == SPRY_OK) status = send_entries(own, S, true, copies);
  if (status == SPRY_OK) status = send_entries(own, S, false, copies);
  spry_workers_destroy(own);
  return status;
}

static spry_status send_hints(spry_workers *workers, spry_mat *A, spry_mat **copies) {
  __attribute__((cleanup(drop_hints))) hints h = {.A = A, .copies = copies};
  const spry_field_hints *fields = spry_fields_of(A);
  const bool has_modes = A->modes.vectors, has_labels = fields->labels, has_schur = fields->schur;
  if (!spry_mat_is_square(A)) return SPRY_OK;
  if (has_modes) SPRY_TRY(spry_send_rows(workers, A->modes.vectors, A->modes.count, h.modes));
  if (has_labels) SPRY_TRY(spry_send_rows(workers, fields->labels, 1, h.labels));
  if (has_schur) SPRY_TRY(send_schur(workers, A, h.schur));
  return has_modes || has_labels || has_schur ? SPRY_WORK(workers, take_hints, &h) : SPRY_OK;
}

spry_status spry_update_copies(spry_workers *workers, spry_original original, spry_copies *copies,
                               bool *has_changed) {
  spry_mat *A = original.A;
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  SPRY_TRY(spry_watch_check(&spry_diagonal_block(A)->values));
  const uint64_t version = spry_mat_version(A) + 1;
  bool is_stale = copies->version != version || spry_reads_wrap(A);
  SPRY_TRY(spry_allreduce_or(A->comm, &is_stale));
  if (!is_stale) return SPRY_OK;
  *has_changed = true;
  copies->version = 0;
  if (!copies->has_pattern) {
    spry_drop_matrices(copies->each);
    SPRY_TRY(send_entries(workers, original, true, copies->each));
    if (original.with_hints) SPRY_TRY(send_hints(workers, A, copies->each));
    copies->has_pattern = true;
  }
  SPRY_TRY(send_entries(workers, original, false, copies->each));
  copies->version = version;
  return SPRY_OK;
}
