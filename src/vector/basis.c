/* From handles to a backend's kernels on a basis, a few columns at a time. */
#include "context/profile.h"
#include "vector/vector.h"

static spry_status run_part(const spry_basis_call *work, int64_t first) {
  const spry_vec *u = work->vectors[0];
  const spry_side side = spry_vec_side(u);
  const bool is_last = work->count - first <= SPRY_MAX_COLUMNS,
             is_dot = work->task == SPRY_MULTI_DOT;
  spry_basis_args call = {.task = is_last || is_dot ? work->task : SPRY_SUBTRACT,
                          .type = u->type,
                          .size = u->size,
                          .count = is_last ? (int32_t)(work->count - first) : SPRY_MAX_COLUMNS,
                          .update = is_last ? work->epilogue.update : SPRY_NO_UPDATE};
  spry_scalars *scalars;
  SPRY_TRY(spry_mirror_access(work->epilogue.scalars, side, SPRY_UPDATE, (void **)&scalars));
  if (!work->ignores_stop) call.scalars = scalars;
  for (int c = 0; c < call.count; c++)
    SPRY_TRY(spry_vec_access(work->columns[first + c], side, SPRY_READ, (void **)&call.columns[c]));
  for (int j = 0; j < 2 && work->vectors[j]; j++) {
    call.coefficients[j] = spry_table_of(scalars) + work->at[j] + first;
    SPRY_TRY(spry_vec_access(work->vectors[j], side, is_dot ? SPRY_READ : SPRY_UPDATE,
                             &call.vectors[j]));
  }
  spry_device *device = &spry_vec_context(u)->on[side];
  return device->backend->kernels.basis(device, &call);
}

spry_status spry_run_basis(const spry_basis_call *work) {
  const spry_vec *u = work->vectors[0];
  SPRY_OPERATION(spry_vec_context(u), "orthogonalise", spry_vec_bytes(u) * (work->count + 1));
  int64_t first = 0;
  do SPRY_TRY(run_part(work, first));
  while ((first += SPRY_MAX_COLUMNS) < work->count);
  return SPRY_OK;
}
