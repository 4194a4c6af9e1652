/* The set-up of a refinement loop: its working copy, its preconditioner and its memory. */
#include "operator/spectrum.h"
#include "solver/refinement.h"

/* A sum of versions, which only grow. */
static uint64_t stamp_of(const spry_refinement *loop) {
  return spry_mat_version(spry_true_matrix(loop)) + (loop->P ? spry_mat_version(loop->P) : 0) +
         (loop->M ? spry_mat_version(loop->M) : 0);
}

bool spry_is_current(const spry_refinement *loop) { return loop->stamp == stamp_of(loop); }

static void free_memory(spry_refinement *loop) {
  spry_context *ctx = spry_mat_context(loop->A);
  for (spry_rhs_work *work = loop->work; work < loop->work + loop->iteration.block.count; work++) {
    spry_free(spry_host(ctx), &work->lanczos.diagonal.buffer);
    spry_free(spry_host(ctx), &work->lanczos.squares.buffer);
    spry_vec **const pairs[] = {work->full, work->trial, work->probe, work->packed};
    for (int j = 0; j < 8; j++) spry_vec_destroy(pairs[j / 2][j % 2]);
    spry_vec_destroy(work->best);
    spry_vec_destroy(work->weights);
    *work = (spry_rhs_work){0};
  }
  spry_free_iteration(&loop->iteration);
}

static spry_status allocate_work(const spry_refinement *loop, spry_vec *const *methods,
                                 spry_rhs_work *work) {
  const spry_mat *A = spry_true_matrix(loop);
  for (int j = SPRY_D; j <= SPRY_R; j++) {
    const int64_t size = j == SPRY_D ? spry_mat_cols(A) : spry_mat_rows(A);
    SPRY_TRY(loop->copy.kind ? spry_mat_vector_of(A, size, &work->full[j])
                             : spry_vec_slice(methods[j], 0, size, &work->full[j]));
    SPRY_TRY(spry_mat_vector_of(A, size, &work->trial[j]));
    spry_vec *lent = methods[SPRY_FIRST_OWN_VECTOR + (j == SPRY_D)];
    SPRY_TRY(spry_is_least_squares(loop) ? spry_vec_slice(lent, 0, size, &work->probe[j])
                                         : spry_mat_vector_of(A, size, &work->probe[j]));
  }
  SPRY_TRY(spry_mat_work_vector(A, &work->weights));
  SPRY_TRY(spry_mat_vector_of(A, spry_mat_cols(A), &work->best));
  /* The residual often rises between reliable updates, and a later solve must not allocate. */
  return spry_is_mixed(loop) ? spry_vec_fill(work->best, 0) : SPRY_OK;
}

spry_status spry_fit_columns(spry_refinement *loop, int64_t columns) {
  spry_iteration *it = &loop->iteration;
  const int width = spry_block_width(it, columns);
  if (width == it->block.count) return SPRY_OK;
  free_memory(loop);
  spry_status status = spry_allocate_iteration(it, &loop->options, width);
  for (int i = 0; i < width && status == SPRY_OK; i++)
    status = allocate_work(loop, it->block.states[i].work, &loop->work[i]);
  if (status != SPRY_OK) free_memory(loop);
  return status;
}

static spry_status renew_preconditioner(spry_refinement *loop, spry_mat *A,
                                        const spry_options *options, bool is_same) {
  if (loop->is_given) return SPRY_OK;
  loop->lag.is_lagging = is_same && spry_may_lag(loop);
  if (loop->lag.is_lagging) return SPRY_OK;
  loop->lag = (spry_lag){0};
  if (is_same) return spry_precond_update(loop->M);
  spry_mat *M;
  SPRY_TRY(spry_precond_make(A, options, &M));
  spry_mat_destroy(loop->M);
  loop->M = M;
  return SPRY_OK;
}

/* What the stopping test needs to know of A. */
static spry_status measure_matrix(spry_refinement *loop) {
  spry_mat *A = spry_true_matrix(loop);
  spry_vec *const *work = loop->work[0].full;
  if (spry_is_least_squares(loop) || loop->options.criterion == SPRY_BY_BACKWARD_ERROR)
    SPRY_TRY(spry_estimate_norm(A, NULL, work[SPRY_D], work[SPRY_R], &loop->matrix_norm));
  if (loop->options.criterion == SPRY_BY_BACKWARD_INF) {
    SPRY_REQUIRE(spry_has_entries(A),
                 "criterion=backward-inf needs entries, and an operator has none");
    SPRY_TRY(spry_mat_norm(A, SPRY_NORM_INFINITY, &loop->matrix_norm_inf));
  }
  return spry_measure_scales(loop);
}

static spry_status set_up(spry_refinement *loop, const spry_options *options, int64_t columns) {
  spry_iteration *it = &loop->iteration;
  spry_working_copy *copy = &loop->copy;
  const bool is_same = it->method && spry_options_agree(options, &loop->options);
  loop->stamp = 0;
  spry_drop_graphs(it);
  spry_drop_coloured(loop);
  if (options->precision == SPRY_MIXED_PRECISION) copy->kind = &spry_single_precision;
  if (copy->kind) SPRY_TRY(copy->kind->refresh(loop->A, &copy->A));
  if (copy->kind && loop->P) SPRY_TRY(copy->kind->refresh(loop->P, &copy->P));
  spry_mat *A = copy->kind ? copy->A : loop->A, *P = copy->kind ? copy->P : loop->P;
  SPRY_TRY(renew_preconditioner(loop, P ? P : A, options, is_same));
  if (!is_same) free_memory(loop);
  loop->options = *options;
  it->method = spry_method_for(options);
  SPRY_TRY(spry_describe_system(A, loop->M, it->method, &it->system));
  SPRY_TRY(spry_project_system(&loop->null, it->method, loop->M, &it->system));
  it->needs_host = spry_needs_host(&it->system) || spry_has_moving_target(loop);
  SPRY_TRY(spry_allreduce_or(loop->A->comm, &it->needs_host)); /* it sets the width of a block */
  SPRY_TRY(spry_fit_columns(loop, columns));
  SPRY_TRY(spry_set_up_coloured(loop));
  SPRY_TRY(measure_matrix(loop));
  loop->stamp = stamp_of(loop);
  return SPRY_OK;
}

/* Some ranks may have taken the new options before another failed, so none keeps any. */
spry_status spry_set_up_refinement(spry_refinement *loop, const spry_options *options,
                                   int64_t columns) {
  if (loop->copy.kind && options->precision == SPRY_FULL_PRECISION) spry_clear_refinement(loop);
  const spry_status status = SPRY_COLLECTIVELY(loop->A->comm, set_up(loop, options, columns));
  if (status != SPRY_OK && loop->A->comm) loop->iteration.method = NULL;
  return status;
}

bool spry_loop_makes_room(spry_refinement *loop, spry_status status) {
  if (!spry_mat_makes_room(spry_true_matrix(loop), status)) return false;
  if (loop->coloured.A) spry_mat_drop_caches(loop->coloured.A);
  return true;
}

void spry_clear_refinement(spry_refinement *loop) {
  free_memory(loop);
  spry_drop_scales(loop);
  spry_drop_coloured(loop);
  if (!loop->is_given) spry_mat_destroy(spry_mat_take(&loop->M));
  spry_mat_destroy(loop->copy.A);
  spry_mat_destroy(loop->copy.P);
  loop->copy = (spry_working_copy){0};
  loop->iteration = (spry_iteration){0};
}
