/* The checked backend's plans keep their own values, so that a missed refresh gives a wrong result.
 */
#include "backend/checked/checked.h"
#include "backend/host/host.h"
#include "backend/host/matrix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Far fewer than on a GPU, so that the tests reach both ways to run CG. */
enum { RESIDENT_ROWS = 500 };

typedef struct {
  spry_plan plan;
  spry_buffer values;
} snapshot;

/* A GPU cannot launch a kernel of no blocks, so callers must deal with these themselves. */
static spry_status refuse_empty(const spry_sparse *A) {
  return A->rows > 0 ? SPRY_OK : SPRY_FAIL(SPRY_ERR_DEVICE, "a kernel got a matrix with no rows");
}

static spry_status refresh_plan(spry_device *device, const spry_sparse *A, spry_plan *plan) {
  (void)device;
  const spry_buffer *values = &((snapshot *)plan)->values;
  if (values->data) memcpy(values->data, A->values, (size_t)values->bytes);
  return SPRY_OK;
}

static void drop_plan(spry_device *device, spry_plan *plan) {
  spry_free(device, &((snapshot *)plan)->values);
  free(plan);
}

static spry_status build_plan(spry_device *device, const spry_sparse *A, spry_task task,
                              bool frugal, spry_plan **plan) {
  SPRY_TRY(refuse_empty(A));
  if (frugal) return SPRY_OK;
  snapshot *built;
  SPRY_NEW(built);
  const spry_status status =
      spry_allocate(device, spry_slots(A) * spry_type_size(A->type), &built->values);
  if (status != SPRY_OK) {
    free(built);
    return status;
  }
  snprintf(built->plan.summary, sizeof built->plan.summary, "a copy of the values");
  /* It offers what the GPU's layout would, so that callers take the same paths. */
  const int64_t layout = device->options->layout;
  built->plan.takes_blocks = layout == SPRY_PACKED;
  built->plan.fuses = task == SPRY_MULTIPLY && layout != SPRY_SORTED;
  built->plan.holds_cg = built->plan.fuses && layout <= SPRY_BINNED && A->rows <= RESIDENT_ROWS;
  *plan = &built->plan;
  return refresh_plan(device, A, *plan);
}

static spry_sparse as_planned(const spry_sparse *A, const spry_plan *plan) {
  spry_sparse planned = *A;
  if (plan) planned.values = ((const snapshot *)plan)->values.data;
  return planned;
}

typedef struct {
  spry_sparse A;
  spry_product product;
} operands;

static spry_status run_product(spry_device *device, const void *arguments) {
  const spry_sparse *A = &((const operands *)arguments)->A;
  const spry_product *p = &((const operands *)arguments)->product;
  if (!spry_is_product(p->task)) return spry_host_solve(device, A, NULL, p);
  if (!p->scalars && !p->relaxes) return spry_host_multiply(device, A, NULL, p);
  if (p->scalars && p->scalars->stop) return SPRY_OK;
  const spry_product bare = {.alpha = spry_real(1), .columns = 1, .x = p->x, .y = p->y};
  const spry_fused_args dot_and_norm = {SPRY_FUSED_dot_and_norm,
                                        A->type,
                                        A->rows,
                                        {(void *)p->onto, p->y.data},
                                        .scalars = p->scalars,
                                        .update = p->update};
  const spry_fused_args relax = {SPRY_FUSED_relax,
                                 A->type,
                                 A->rows,
                                 {(void *)p->left, (void *)p->right, p->x.data, p->y.data},
                                 .k = {p->alpha, p->keep}};
  SPRY_TRY(spry_host_multiply(device, A, NULL, &bare));
  return spry_host_fused(device, p->relaxes ? &relax : &dot_and_norm);
}

static spry_status apply(spry_device *device, const spry_sparse *A, spry_plan *plan,
                         const spry_product *product) {
  SPRY_TRY(refuse_empty(A));
  const operands o = {as_planned(A, plan), *product};
  return spry_checked_launch(device, run_product, &o, sizeof o);
}

static spry_status run_cg(spry_device *device, const spry_sparse *A, spry_plan *plan,
                          const spry_cg_run *run, bool *has_run) {
  void *diagonal = (void *)run->diagonal;
  const spry_fused_args direction = {SPRY_FUSED_cg_direction,
                                     A->type,
                                     A->rows,
                                     {diagonal, run->r, run->p, run->d},
                                     .scalars = run->scalars};
  const spry_product product = {.columns = 1,
                                .x = {run->p, 1, A->rows},
                                .y = {run->ap, 1, A->rows},
                                .onto = run->p,
                                .scalars = run->scalars,
                                .update = SPRY_UPDATE_cg_alpha};
  const spry_fused_args residual = {SPRY_FUSED_cg_residual,
                                    A->type,
                                    A->rows,
                                    {diagonal, run->ap, run->r},
                                    .scalars = run->scalars,
                                    .update = SPRY_UPDATE_cg_end};
  for (int32_t i = 0; i < run->iterations; i++) {
    SPRY_TRY(spry_checked_backend.fused(device, &direction));
    SPRY_TRY(apply(device, A, plan, &product));
    SPRY_TRY(spry_checked_backend.fused(device, &residual));
  }
  *has_run = true;
  return SPRY_OK;
}

SPRY_DEFINE_LAUNCH(pass, spry_pass, spry_host_pass)

static spry_status factor(spry_device *device, const spry_sparse *A, spry_plan *plan, double relax,
                          int32_t *work) {
  SPRY_TRY(refuse_empty(A));
  return spry_host_factor(device, A, plan, relax, work);
}

const spry_matrix_kernels spry_checked_kernels = {.pass = pass,
                                                  .scan = spry_host_scan,
                                                  .group = spry_host_group,
                                                  .multiply = apply,
                                                  .solve = apply,
                                                  .factor = factor,
                                                  .build_plan = build_plan,
                                                  .refresh_plan = refresh_plan,
                                                  .drop_plan = drop_plan,
                                                  .run_cg = run_cg,
                                                  .allow_set_up = spry_checked_refuse_capture};
