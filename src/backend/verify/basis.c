/* The check of the kernels on a basis. */
#include "backend/verify/verify.h"

static double size_of(const spry_basis_args *call, const void *vector, int64_t i) {
  return spry_finite_size(spry_load(call->type, vector, i));
}

static spry_status fetch_call(spry_trial *trial, const spry_basis_args *call,
                              spry_basis_args *copy) {
  const int64_t bytes = call->size * spry_type_size(call->type);
  *copy = *call;
  copy->update = SPRY_NO_UPDATE;
  for (int c = 0; c < call->count; c++)
    SPRY_TRY(spry_fetch(trial, call->columns[c], bytes, (void **)&copy->columns[c]));
  for (int j = 0; j < 2; j++) {
    SPRY_TRY(spry_fetch(trial, call->vectors[j], bytes, &copy->vectors[j]));
    SPRY_TRY(spry_fetch(trial, call->coefficients[j], call->count * (int64_t)sizeof(spry_scalar),
                        (void **)&copy->coefficients[j]));
  }
  return spry_fetch(trial, call->scalars, sizeof(spry_scalars), (void **)&copy->scalars);
}

static spry_status compare_dots(const spry_basis_args *got, const spry_basis_args *wanted, int j) {
  for (int c = 0; c < got->count; c++) {
    double scale = 0;
    for (int64_t i = 0; i < got->size; i++)
      scale += size_of(wanted, wanted->columns[c], i) * size_of(wanted, wanted->vectors[j], i);
    if (!spry_agree(got->coefficients[j][c], wanted->coefficients[j][c],
                    spry_slack(SPRY_F64, 8 + (double)got->size, scale)))
      return spry_disagree("basis", "dot product", c, got->coefficients[j][c],
                           wanted->coefficients[j][c]);
  }
  return SPRY_OK;
}

static double unscaled_terms(const spry_basis_args *before, int j, int64_t i) {
  double size = size_of(before, before->vectors[j], i);
  for (int c = 0; c < before->count; c++)
    size += spry_abs(before->coefficients[j][c]) * size_of(before, before->columns[c], i);
  return size;
}

/* The size of the terms that make element i of vector j. */
static double terms_of(const spry_basis_args *before, int j, int64_t i) {
  if (before->task == SPRY_SUBTRACT || !before->scalars) return unscaled_terms(before, j, i);
  const spry_scalar *k = before->scalars->k;
  const double of_u = spry_abs(k[SPRY_ALPHA]) * unscaled_terms(before, 0, i);
  if (j == 0) return of_u;
  return spry_abs(k[SPRY_BETA]) * (unscaled_terms(before, 1, i) + spry_abs(k[SPRY_OMEGA]) * of_u);
}

static spry_status compare_vector(const spry_basis_args *before, const spry_basis_args *got,
                                  const spry_basis_args *wanted, int j) {
  for (int64_t i = 0; i < got->size; i++) {
    const spry_scalar a = spry_load(got->type, got->vectors[j], i);
    const spry_scalar b = spry_load(got->type, wanted->vectors[j], i);
    if (!spry_agree(a, b, spry_slack(got->type, 4 * got->count + 16, terms_of(before, j, i))))
      return spry_disagree("basis", "element", i, a, b);
  }
  return SPRY_OK;
}

spry_status spry_verify_basis(spry_trial *trial, const spry_basis_args *call) {
  const bool is_dot = call->task == SPRY_MULTI_DOT;
  spry_basis_args before, wanted, got, first_run = *call;
  SPRY_TRY(fetch_call(trial, call, &before));
  if (before.scalars && before.scalars->stop)
    return trial->genuine->kernels.basis(trial->device, call);
  SPRY_TRY(fetch_call(trial, call, &wanted));
  SPRY_TRY(spry_host_basis(&trial->host, &wanted));

  /* A scalar update may overwrite the dot products, so the first run has none. */
  first_run.update = SPRY_NO_UPDATE;
  SPRY_TRY(trial->genuine->kernels.basis(trial->device, &first_run));
  SPRY_TRY(fetch_call(trial, call, &got));
  for (int j = 0; j < 2 && call->coefficients[j]; j++)
    SPRY_TRY(is_dot ? compare_dots(&got, &wanted, j) : compare_vector(&before, &got, &wanted, j));
  return is_dot ? trial->genuine->kernels.basis(trial->device, call) : SPRY_OK;
}
