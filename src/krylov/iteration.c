/* Runs iterations in batches, as graphs where it can. */
#include "krylov/iteration.h"

typedef struct spry_graph {
  void *handle; /* NULL if the batch cannot be captured */
  bool is_made;
  bool has_run; /* a first run allocates, uploads and loads kernels, which a capture must not */
} spry_graph;

#define ROW(name) [SPRY_METHOD_##name] = &spry_##name##_method,
static const spry_method *const methods[] = {SPRY_METHODS(ROW)};

const spry_method *spry_method_for(const spry_options *options) { return methods[options->method]; }

static spry_device *device_of(const spry_iteration *it) {
  return &spry_mat_context(it->system.A)->on[SPRY_ON_DEVICE];
}

/* One graph for each system and each step at which a batch can start. */
static size_t graph_count(const spry_iteration *it) {
  return SPRY_SYSTEM_VARIANTS * (size_t)it->system.period;
}

spry_status spry_allocate_graphs(spry_iteration *it) {
  it->graphs = spry_new(graph_count(it) * sizeof *it->graphs);
  return it->graphs ? SPRY_OK : SPRY_PASS(SPRY_ERR_MEMORY);
}

void spry_drop_graphs(spry_iteration *it) {
  for (size_t k = 0; it->graphs && k < graph_count(it); k++) {
    if (it->graphs[k].handle)
      device_of(it)->backend->graphs.drop(device_of(it), it->graphs[k].handle);
    it->graphs[k] = (spry_graph){0};
  }
}

bool spry_runs_alone(const spry_iteration *it) {
  const spry_mat *A = it->system.A, *M = it->system.M;
  return !it->needs_host && !A->comm && (!M || (!M->comm && spry_mat_side(M) == spry_mat_side(A)));
}

spry_status spry_start_method(spry_iteration *it, spry_krylov_state *s, bool resumes) {
  it->step = 0;
  if (!s->results) SPRY_TRY(spry_mirror_load(&s->scalars, 0, sizeof s->seen, &s->seen, NULL));
  if (s->seen.stop) return SPRY_OK;
  SPRY_TRY(SPRY_CLEAR(s->work[SPRY_D]));
  if (resumes) return it->method->resume(s);
  return it->method->start ? it->method->start(s) : SPRY_OK;
}

spry_status spry_issue_iterations(spry_iteration *it, int count) {
  const spry_method *method = it->method;
  spry_krylov_block *block = &it->block;
  bool has_run = false;
  if (method->iterate_at_once && block->count == 1)
    SPRY_TRY(method->iterate_at_once(block->states, count, &has_run));
  for (int step = it->step; !has_run && step < it->step + count; step++)
    SPRY_TRY(block->count > 1 ? method->iterate_block(block)
                              : method->iterate(block->states, step % it->system.period));
  return SPRY_OK;
}

int64_t spry_iterations_left(const spry_iteration *it) {
  int64_t left = 0;
  for (int i = 0; i < it->block.count; i++) {
    const spry_scalars *seen = &it->block.states[i].seen;
    if (!seen->stop && seen->limit - seen->iterations > left) left = seen->limit - seen->iterations;
  }
  return left;
}

/* A convergence check costs some 15 microseconds, and an iteration past the stop may cost its
 * SpMVs, unless the batch is one kernel. */
static int usual_length(const spry_iteration *it) {
  const spry_system *system = &it->system;
  if (spry_mat_side(system->A) == SPRY_ON_HOST) return 1;
  const bool is_costly = !spry_is_plain(system);
  const spry_plan *plan = spry_mat_product_plan(system->A);
  if (it->method->iterate_at_once && !is_costly && plan && plan->holds_cg) return SPRY_MAX_BATCH;
  const int64_t entries = is_costly ? 1 << 22 : 1 << 29, most = is_costly ? 4 : SPRY_USUAL_BATCH;
  const int64_t length = entries / (system->A->shape.nnz + 1);
  return (int)(length < 1 ? 1 : length < most ? length : most);
}

typedef struct {
  spry_iteration *it;
  int length;
} batch_of;

static spry_status issue(void *data) {
  const batch_of *b = data;
  return spry_issue_iterations(b->it, b->length);
}

static spry_status replay(spry_iteration *it, int length) {
  spry_device *device = device_of(it);
  spry_graph *graph = &it->graphs[it->variant * it->system.period + it->step];
  if (graph->has_run && !graph->is_made) {
    SPRY_TRY(
        device->backend->graphs.capture(device, issue, &(batch_of){it, length}, &graph->handle));
    graph->is_made = true;
  }
  if (graph->handle) {
    device->counters->replays++;
    return device->backend->graphs.replay(device, graph->handle);
  }
  SPRY_TRY(spry_issue_iterations(it, length));
  graph->has_run = true;
  return SPRY_OK;
}

spry_status spry_run_batch(spry_iteration *it, int batch, bool may_replay) {
  const int period = it->system.period;
  const int usual = !spry_runs_alone(it) ? 1 : batch ? batch : usual_length(it);
  const int full = it->method->restarts && period - it->step < usual ? period - it->step : usual;
  const int length = (int)fmin((double)spry_iterations_left(it), full);
  const bool replays = may_replay && length == full && spry_runs_alone(it) &&
                       spry_mat_side(it->system.A) == SPRY_ON_DEVICE &&
                       device_of(it)->backend->graphs.capture;
  SPRY_TRY(replays ? replay(it, length) : spry_issue_iterations(it, length));
  it->step = (it->step + length) % period;
  for (spry_krylov_state *s = it->block.states; s < it->block.states + it->block.count; s++)
    if (!s->seen.stop) SPRY_TRY(spry_mirror_store(&s->scalars, 0, sizeof s->seen, &s->seen, NULL));
  return SPRY_OK;
}

spry_status spry_iterate_once(const spry_iteration *it, spry_krylov_state *s) {
  SPRY_TRY(it->method->iterate(s, (int)(s->seen.iterations % it->system.period)));
  return spry_mirror_store(&s->scalars, 0, sizeof s->seen, &s->seen, NULL);
}

spry_status spry_find_correction(const spry_iteration *it, spry_krylov_state *s, spry_vec **d) {
  *d = s->work[SPRY_D];
  return it->method->correction ? it->method->correction(s, d) : SPRY_OK;
}
