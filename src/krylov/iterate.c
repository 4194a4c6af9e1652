/* Runs a method's steps. The scalars stay with the vectors, and the host looks at them only between
 * batches of iterations; steps issued after the stop do nothing, so the count is exact. */
#include "kernels/rules.h"
#include "krylov/solver.h"

enum { DEVICE_BATCH = 16 };

static spry_status scalars_on(spry_solver *solver, spry_side side, spry_intent intent,
                              spry_scalars **scalars) {
  return spry_mirror_access(&solver->scalars, side, intent, (void **)scalars);
}

static spry_device *device_of(const spry_solver *solver) {
  return &spry_mat_context(solver->A)->on[spry_mat_side(solver->A)];
}

/* With other processes, a rule must wait for their sums. */
static spry_link link_for(spry_solver *solver, spry_rule rule) {
  return (spry_link){&solver->scalars, solver->A->comm ? SPRY_NO_RULE : rule};
}

static spry_status share_and_decide(spry_solver *solver, spry_rule rule) {
  const spry_comm *comm = solver->A->comm;
  if (!comm || rule == SPRY_NO_RULE) return SPRY_OK;
  spry_scalars *scalars;
  SPRY_TRY(scalars_on(solver, SPRY_ON_HOST, SPRY_UPDATE, &scalars));
  SPRY_TRY(comm->reduce(comm, scalars->sum, SPRY_MAX_SUMS));
  spry_apply_rule(rule, scalars);
  return SPRY_OK;
}

spry_status spry_step(spry_solver *solver, spry_vec_sweep sweep, spry_rule rule) {
  sweep.link = link_for(solver, rule);
  SPRY_TRY(spry_vec_run(&sweep, NULL, NULL));
  return share_and_decide(solver, rule);
}

spry_status spry_product_step(spry_solver *solver, spry_rule rule, spry_vec *x, spry_vec *y,
                              spry_vec *onto) {
  SPRY_TRY(spry_mat_multiply_project(solver->A, x, y, onto, link_for(solver, rule)));
  return share_and_decide(solver, rule);
}

static spry_status issue_batch(void *data) {
  spry_solver *solver = data;
  for (int i = 0; i < DEVICE_BATCH; i++) SPRY_TRY(solver->method->iterate(solver));
  return SPRY_OK;
}

static spry_status replay_batch(spry_solver *solver) {
  spry_device *device = device_of(solver);
  /* A replay passes no accessor, so the flag is set here. The work vectors are already "dev". */
  spry_scalars *scalars;
  SPRY_TRY(scalars_on(solver, SPRY_ON_DEVICE, SPRY_UPDATE, &scalars));
  if (!solver->recording)
    SPRY_TRY(device->backend->record(device, issue_batch, solver, &solver->recording));
  device->counters->replays++;
  return device->backend->replay(device, solver->recording);
}

static spry_status run_batch(spry_solver *solver) {
  if (spry_mat_side(solver->A) == SPRY_ON_HOST || solver->A->comm)
    return solver->method->iterate(solver);
  const bool replays = solver->options.replay && device_of(solver)->backend->record;
  return replays ? replay_batch(solver) : issue_batch(solver);
}

spry_status spry_iterate(spry_solver *solver, spry_scalars *scalars) {
  spry_scalars *live;
  SPRY_TRY(scalars_on(solver, SPRY_ON_HOST, SPRY_OVERWRITE, &live));
  *live = *scalars;
  SPRY_TRY(solver->method->start(solver));
  /* The first iteration allocates, uploads and loads kernels, which a recording must not. */
  SPRY_TRY(solver->method->iterate(solver));
  do {
    SPRY_TRY(run_batch(solver));
    SPRY_TRY(scalars_on(solver, SPRY_ON_HOST, SPRY_READ, &live));
  } while (!live->stop);
  *scalars = *live;
  return SPRY_OK;
}
