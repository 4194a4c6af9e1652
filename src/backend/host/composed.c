/* The operations that a GPU fuses into one kernel, as sequences of plain kernels. */
#include "backend/host/host.h"

static spry_status spmv(spry_device *device, spry_sparse A, void *x, void *y) {
  const spry_multiply_args plain = spry_plain_spmv(A, NULL, x, y);
  return spry_host_multiply(device, &plain);
}

spry_status spry_host_spmv_dot(spry_device *device, const spry_spmv_dot_args *p) {
  if (p->scalars->stop) return SPRY_OK;
  SPRY_TRY(spmv(device, p->A, p->x, p->y));
  return spry_host_fused(device, &(spry_fused_args){SPRY_FUSED_dot_and_norm,
                                                    p->A.type,
                                                    p->A.rows,
                                                    {p->onto, p->y},
                                                    .scalars = p->scalars,
                                                    .update = p->update});
}

spry_status spry_host_relax(spry_device *device, const spry_relax_args *p) {
  SPRY_TRY(spmv(device, p->A, p->x, p->y));
  return spry_host_fused(device, &(spry_fused_args){SPRY_FUSED_relax,
                                                    p->A.type,
                                                    p->A.rows,
                                                    {p->weights, p->b, p->x, p->y},
                                                    .k = {p->step, p->keep}});
}

spry_status spry_cg_by_steps(spry_device *device, const spry_kernels *kernels,
                             const spry_cg_args *cg) {
  const spry_sparse A = cg->A;
  const spry_fused_args direction = {SPRY_FUSED_cg_direction,
                                     A.type,
                                     A.rows,
                                     {cg->diagonal, cg->r, cg->p, cg->d},
                                     .scalars = cg->scalars};
  const spry_spmv_dot_args curvature = {
      A, cg->plan, cg->p, cg->ap, cg->p, cg->scalars, SPRY_UPDATE_cg_alpha};
  const spry_fused_args residual = {SPRY_FUSED_cg_residual,
                                    A.type,
                                    A.rows,
                                    {cg->diagonal, cg->ap, cg->r},
                                    .scalars = cg->scalars,
                                    .update = SPRY_UPDATE_cg_end};
  for (int32_t i = 0; i < cg->iterations; i++) {
    SPRY_TRY(kernels->fused(device, &direction));
    SPRY_TRY(kernels->spmv_dot(device, &curvature));
    SPRY_TRY(kernels->fused(device, &residual));
  }
  return SPRY_OK;
}

spry_status spry_host_cg(spry_device *device, const spry_cg_args *cg) {
  return spry_cg_by_steps(device, &spry_host_backend.kernels, cg);
}
