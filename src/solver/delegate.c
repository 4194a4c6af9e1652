/* Setting up a delegate, and keeping it up to date with the matrices. */
#include "solver/delegate.h"
#include "precond/delegated.h"

#include <stdlib.h>
#include <string.h>

static void clear(spry_delegate *d) {
  for (int number = 0; number < SPRY_MAX_DEVICES; number++) spry_solver_destroy(d->each[number]);
  spry_drop_vectors(d->b);
  spry_drop_vectors(d->x);
  spry_drop_matrices(d->M);
  spry_drop_matrices(d->P.each);
  spry_drop_matrices(d->A.each);
  spry_workers_destroy(d->workers);
  *d = (spry_delegate){.null_vectors = d->null_vectors};
}

void spry_drop_delegate(spry_solver *solver) {
  if (!solver->delegate) return;
  if (!solver->loop.is_given) spry_mat_destroy(spry_mat_take(&solver->loop.M));
  spry_vec_destroy(solver->delegate->null_vectors.vector);
  clear(solver->delegate);
  free(solver->delegate);
  solver->delegate = NULL;
}

static spry_mat *source_of(const spry_solver *solver) {
  return solver->loop.P ? solver->loop.P : solver->loop.A;
}

/* A given preconditioner must be on workers already, or be no more than a diagonal. */
static spry_status wants_workers(const spry_solver *solver, bool *wants) {
  const spry_refinement *loop = &solver->loop;
  const spry_options *asked = &solver->policy.asked;
  SPRY_TRY(spry_precond_wants_workers(loop->A, source_of(solver), asked, wants));
  if (!*wants || !loop->is_given) return SPRY_OK;
  const spry_precond *given = spry_precond_of(loop->M);
  const spry_delegated *delegated = spry_delegated_of(loop->M);
  const bool is_plain =
      given && given->computed && (given->inverse_diagonal || given->kind == &spry_none_precond);
  const bool is_alike =
      delegated && !delegated->is_suspended && spry_mat_is_square(loop->A) &&
      memcmp(&delegated->workers->options.devices, &asked->devices, sizeof asked->devices) == 0;
  SPRY_REQUIRE(is_plain || is_alike || !asked->devices.count,
               "with devices, M must come from spry_precond_create with the same devices");
  const int ranks = spry_ranks_in(loop->A->comm);
  spry_scalar counts[] = {spry_real(is_alike), spry_real(is_plain && given->inverse_diagonal),
                          spry_real(is_plain && !given->inverse_diagonal)};
  SPRY_TRY(spry_allreduce_sum(loop->A->comm, counts, 3));
  *wants = counts[0].re == ranks || counts[1].re == ranks || counts[2].re == ranks;
  return SPRY_OK;
}

static spry_status make_plain(spry_worker *w, void *data) {
  spry_delegate *d = data;
  return spry_plain_precond(d->A.each[w->number], d->b[w->number], &d->M[w->number]);
}

static spry_status send_given(spry_solver *solver) {
  spry_delegate *d = solver->delegate;
  spry_mat *M = solver->loop.M;
  const spry_delegated *delegated = spry_delegated_of(M);
  if (delegated) {
    SPRY_FOR_WORKERS (w, d->workers)
      if (!w->is_idle && !d->M[w->number])
        d->M[w->number] = spry_mat_keep(delegated->each[w->number]);
    return SPRY_OK;
  }
  spry_vec *diagonal = spry_precond_of(M)->inverse_diagonal;
  bool is_stale = d->M_version != spry_mat_version(M) + 1;
  SPRY_TRY(spry_allreduce_or(solver->loop.A->comm, &is_stale));
  if (!is_stale) return SPRY_OK;
  spry_drop_vectors(d->b);
  if (diagonal) SPRY_TRY(spry_send_rows(d->workers, diagonal, 1, d->b));
  SPRY_TRY(SPRY_WORK(d->workers, make_plain, d));
  d->M_version = spry_mat_version(M) + 1;
  return SPRY_OK;
}

/* A leader keeps its ranks' blocks apart by building the preconditioner from those alone. */
static spry_status send_matrices(spry_solver *solver) {
  spry_delegate *d = solver->delegate;
  const bool keeps_blocks = d->workers->joins_ranks && spry_acts_on_blocks(&solver->policy.asked);
  const bool has_P = solver->loop.P || keeps_blocks;
  const spry_original A = {solver->loop.A, .with_hints = !has_P && !solver->loop.is_given},
                      P = {source_of(solver), keeps_blocks, true};
  const double start = spry_now();
  bool has_changed = false;
  SPRY_TRY(spry_update_copies(d->workers, A, &d->A, &has_changed));
  if (has_P) SPRY_TRY(spry_update_copies(d->workers, P, &d->P, &has_changed));
  if (solver->loop.is_given) SPRY_TRY(send_given(solver));
  if (has_changed) d->copy_seconds = spry_now() - start;
  return SPRY_OK;
}

spry_status spry_adopt_choices(spry_solver *solver) {
  spry_delegate *d = solver->delegate;
  spry_refinement *loop = &solver->loop;
  spry_mat *each[SPRY_MAX_DEVICES] = {0};
  spry_clear_notes(&solver->policy);
  spry_note(&solver->policy, "%s\n%s", d->workers->summary,
            d->each[0] ? spry_solver_notes(d->each[0]) : "");
  if (d->each[0]) loop->options = d->each[0]->loop.options;
  SPRY_TRY(spry_broadcast(loop->A->comm, 0, &loop->options, sizeof loop->options));
  SPRY_TRY(spry_broadcast(loop->A->comm, 0, solver->policy.notes, sizeof solver->policy.notes));
  if (loop->is_given) return SPRY_OK;
  SPRY_FOR_WORKERS (w, d->workers)
    if (!w->is_idle) each[w->number] = spry_solver_precond(d->each[w->number]);
  return spry_represent(d->workers, loop->A, &loop->options, each, &loop->M);
}

static spry_status make_solver(spry_worker *w, void *data) {
  const spry_solver *solver = data;
  spry_delegate *d = solver->delegate;
  const spry_options options = spry_options_on_workers(solver->policy.asked);
  const int k = w->number;
  return spry_solver_make(d->A.each[k], d->P.each[k], d->M[k], &options, &d->each[k]);
}

typedef struct {
  spry_delegate *d;
  const spry_block *vectors;
} null_vectors;

static spry_status take_null_vectors(spry_worker *w, void *data) {
  const null_vectors *n = data;
  spry_solver *solver = n->d->each[w->number];
  if (!n->vectors) return spry_solver_set_nullspace(solver, NULL);
  const spry_block block = spry_block_on(w, SPRY_COLUMN_AXIS, n->d->x, n->vectors->cols);
  return spry_solver_set_nullspace(solver, &block);
}

/* `kept` gets a copy of the vector that holds them. */
static spry_status send_null_vectors(spry_solver *solver, const spry_block *vectors,
                                     spry_vec **kept) {
  spry_delegate *d = solver->delegate;
  SPRY_LOCAL_OPERAND X = {0};
  if (vectors) {
    SPRY_TRY(spry_null_vectors_operand(solver->loop.A, vectors, &X));
    SPRY_TRY(spry_vec_clone(X.vector, kept));
    SPRY_TRY(spry_send_block(d->workers, SPRY_COLUMN_AXIS, &X, d->x));
  }
  return SPRY_WORK(d->workers, take_null_vectors, &(null_vectors){d, vectors});
}

spry_status spry_delegate_nullspace(spry_solver *solver, const spry_block *vectors) {
  spry_block *kept = &solver->delegate->null_vectors, made = vectors ? *vectors : (spry_block){0};
  made.vector = made.array = NULL;
  const spry_status status =
      SPRY_COLLECTIVELY(solver->loop.A->comm, send_null_vectors(solver, vectors, &made.vector));
  spry_vec_destroy(status == SPRY_OK ? kept->vector : made.vector);
  if (status == SPRY_OK) *kept = made, solver->delegate->lack_null_vectors = false;
  return status;
}

spry_status spry_restore_nullspace(spry_solver *solver) {
  const spry_delegate *d = solver->delegate;
  return d->lack_null_vectors ? spry_delegate_nullspace(solver, &d->null_vectors) : SPRY_OK;
}

static spry_status start_workers(spry_solver *solver) {
  spry_delegate *d = solver->delegate;
  const spry_delegated *given = solver->loop.is_given ? spry_delegated_of(solver->loop.M) : NULL;
  const double start = spry_now();
  if (given)
    d->workers = spry_workers_keep(given->workers);
  else
    SPRY_TRY(spry_precond_workers(solver->loop.A, source_of(solver), &solver->policy.asked,
                                  &d->workers));
  SPRY_TRY(send_matrices(solver));
  d->copy_seconds = spry_now() - start;
  SPRY_TRY(SPRY_WORK(d->workers, make_solver, solver));
  d->lack_null_vectors = d->null_vectors.vector;
  return spry_adopt_choices(solver);
}

/* Whether a given preconditioner is no longer the one that the workers have. */
static bool has_lost_given(const spry_solver *solver) {
  const spry_delegate *d = solver->delegate;
  const spry_delegated *given = spry_delegated_of(solver->loop.M);
  if (!solver->loop.is_given) return false;
  if (!given) return !spry_precond_of(solver->loop.M)->computed;
  return given->workers != d->workers || given->each[0] != d->M[0] || given->is_suspended;
}

static spry_status take_back(spry_solver *solver) {
  spry_refinement *loop = &solver->loop;
  if (!solver->delegate) return SPRY_OK;
  const spry_block vectors = solver->delegate->null_vectors;
  SPRY_LOCAL_VEC *kept = vectors.vector;
  solver->delegate->null_vectors.vector = NULL;
  spry_drop_delegate(solver);
  return kept ? spry_give_nullspace(spry_true_matrix(loop), &vectors, &loop->null) : SPRY_OK;
}

spry_status spry_or_take_back(spry_solver *solver, spry_status status) {
  return solver->loop.A->comm && spry_is_too_much(status) ? take_back(solver) : status;
}

static spry_status start_over(spry_solver *solver) {
  bool wants;
  SPRY_TRY(wants_workers(solver, &wants));
  if (!wants) return take_back(solver);
  if (!solver->delegate) SPRY_NEW(solver->delegate);
  if (!solver->loop.is_given) spry_suspend(solver->loop.M);
  clear(solver->delegate);
  return start_workers(solver);
}

static spry_status update(spry_solver *solver) {
  spry_refinement *loop = &solver->loop;
  SPRY_TRY(spry_check_matrices(solver));
  const uint64_t version = 1 + spry_pattern_version_of(loop);
  bool is_new =
      !solver->delegate || solver->delegate->pattern_version != version || has_lost_given(solver);
  SPRY_TRY(spry_allreduce_or(loop->A->comm, &is_new));
  if (solver->delegate && !is_new) return send_matrices(solver);
  SPRY_TRY(start_over(solver));
  if (solver->delegate) solver->delegate->pattern_version = version;
  return SPRY_OK;
}

spry_status spry_update_delegate(spry_solver *solver) {
  const spry_status status = SPRY_COLLECTIVELY(solver->loop.A->comm, update(solver));
  bool has_tried = solver->delegate;
  if (status == SPRY_OK) return SPRY_OK;
  SPRY_TRY(spry_allreduce_or(solver->loop.A->comm, &has_tried));
  return has_tried ? spry_or_take_back(solver, status) : status;
}
