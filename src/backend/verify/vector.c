/* The checks of fused vector kernels, gathers and scatters.
 *
 * Where terms cancel, rounding is large beside the result, and only the body of a kernel knows its
 * terms. So a result that looks wrong is probed: halving one input changes it by half of the terms
 * that the input is in. */
#include "backend/kernels/norm.h"
#include "backend/verify/verify.h"

#include <string.h>

enum { ROUNDINGS = 32, RESULTS = SPRY_MAX_VECTORS + SPRY_MAX_SUMS };

/* The results of element i alone, vectors and then sums, with one input halved or else none. */
static void probe(spry_trial *trial, const spry_fused_args *inputs, int64_t i, int halved,
                  spry_scalar *results) {
  spry_c64 elements[SPRY_MAX_VECTORS];
  spry_fused_args one = *inputs;
  one.size = 1;
  one.sums = results + SPRY_MAX_VECTORS;
  for (int j = 0; j < SPRY_MAX_VECTORS; j++) {
    if (!inputs->vectors[j]) continue;
    const spry_scalar value = spry_load(one.type, inputs->vectors[j], i);
    one.vectors[j] = &elements[j];
    spry_store(one.type, &elements[j], 0,
               j == halved ? spry_complex(value.re / 2, value.im / 2) : value);
  }
  spry_host_fused(&trial->host, &one);
  for (int j = 0; j < SPRY_MAX_VECTORS; j++)
    results[j] = one.vectors[j] ? spry_load(one.type, &elements[j], 0) : spry_real(0);
}

/* The size of the terms that element i gives to one result. */
static double terms_of(spry_trial *trial, const spry_fused_args *inputs, int64_t i, int result) {
  const char *access = spry_info_of(inputs->id).access;
  spry_scalar whole[RESULTS], part[RESULTS];
  probe(trial, inputs, i, -1, whole);
  double size = spry_abs(whole[result]);
  for (int j = 0; access[j]; j++) {
    if (access[j] == 'w' || !inputs->vectors[j]) continue;
    if (!spry_is_finite(spry_load(inputs->type, inputs->vectors[j], i)))
      return spry_finite_size(whole[result]);
    probe(trial, inputs, i, j, part);
    size += 2 * hypot(whole[result].re - part[result].re, whole[result].im - part[result].im);
  }
  return size;
}

static spry_status compare_vector(spry_trial *trial, const spry_fused_args *inputs, int j,
                                  const void *array, const void *on_host) {
  const spry_type type = inputs->type;
  void *on_device;
  SPRY_TRY(spry_fetch(trial, array, inputs->size * spry_type_size(type), &on_device));
  for (int64_t i = 0; on_device && on_host && i < inputs->size; i++) {
    const spry_scalar got = spry_load(type, on_device, i), wanted = spry_load(type, on_host, i);
    if (!spry_agree(got, wanted, spry_slack(type, ROUNDINGS, spry_finite_size(wanted))) &&
        !spry_agree(got, wanted, spry_slack(type, ROUNDINGS, terms_of(trial, inputs, i, j))))
      return spry_disagree(spry_info_of(inputs->id).name, "element", i, got, wanted);
  }
  return SPRY_OK;
}

/* Terms are rounded in the vectors' type, and cuBLAS adds them in it too. Ours are added in double
 * precision, where exp may magnify a rounding some thousand times. */
static double sum_slack(const spry_trial *trial, const spry_fused_args *fused, double scale) {
  const double count = (double)fused->size;
  const bool by_vendor = trial->device->options->engine == SPRY_ENGINE_CUSPARSE;
  return spry_slack(fused->type, ROUNDINGS + (by_vendor ? sqrt(count) : 0), scale) +
         spry_slack(SPRY_F64, 4096 + count, scale);
}

static spry_status compare_sums(spry_trial *trial, const spry_fused_args *inputs,
                                const spry_scalar *got, const spry_scalar *wanted) {
  const spry_fused_info info = spry_info_of(inputs->id);
  for (int j = 0; j < info.sums; j++) {
    if (spry_agree(got[j], wanted[j], sum_slack(trial, inputs, spry_finite_size(wanted[j]))))
      continue;
    double scale = 0;
    for (int64_t i = 0; i < inputs->size && !spry_keeps_maxima(inputs->id); i++)
      scale += terms_of(trial, inputs, i, SPRY_MAX_VECTORS + j);
    if (!spry_agree(got[j], wanted[j], sum_slack(trial, inputs, scale)))
      return spry_disagree(info.name, "sum", j, got[j], wanted[j]);
  }
  return SPRY_OK;
}

/* A square may fall into either of two ranges, so only the norm that they make is certain. */
static spry_status compare_norms(const spry_trial *trial, const spry_fused_args *fused,
                                 const spry_scalar *on_device, const spry_scalar *on_host) {
  const spry_scalar got = spry_real(spry_norm_of_squares(on_device));
  const spry_scalar wanted = spry_real(spry_norm_of_squares(on_host));
  if (spry_agree(got, wanted, sum_slack(trial, fused, spry_finite_size(wanted)))) return SPRY_OK;
  return spry_disagree(spry_info_of(fused->id).name, "norm", 0, got, wanted);
}

static bool makes_norm(spry_fused_id id) {
  return id == SPRY_FUSED_squares || id == SPRY_FUSED_shifted_squares ||
         id == SPRY_FUSED_free_squares || id == SPRY_FUSED_step_and_keep ||
         id == SPRY_FUSED_scaled_squares || id == SPRY_FUSED_exp_squares ||
         id == SPRY_FUSED_length_squares || id == SPRY_FUSED_length_exp_squares;
}

spry_status spry_expect_sums(spry_trial *trial, const spry_fused_args *inputs,
                             const spry_scalar *on_device) {
  spry_scalar sums[SPRY_MAX_SUMS];
  spry_fused_args twin = *inputs;
  twin.sums = sums;
  SPRY_TRY(spry_host_fused(&trial->host, &twin));
  return compare_sums(trial, inputs, on_device, sums);
}

spry_status spry_verify_fused(spry_trial *trial, const spry_fused_args *fused) {
  const char *access = spry_info_of(fused->id).access;
  const int64_t bytes = fused->size * spry_type_size(fused->type);
  spry_scalars *scalars;
  SPRY_TRY(spry_fetch(trial, fused->scalars, sizeof *scalars, (void **)&scalars));
  if (scalars && scalars->stop) return trial->genuine->kernels.fused(trial->device, fused);

  spry_scalar sums[SPRY_MAX_SUMS];
  spry_fused_args inputs = {
      .id = fused->id, .type = fused->type, .size = fused->size, .sums = sums};
  memcpy(inputs.k, scalars ? scalars->k : fused->k, sizeof inputs.k);
  spry_fused_args twin = inputs;
  for (int j = 0; access[j]; j++) {
    if (!fused->vectors[j]) continue;
    SPRY_TRY(access[j] == 'w' ? spry_trial_memory(trial, bytes, &inputs.vectors[j])
                              : spry_fetch(trial, fused->vectors[j], bytes, &inputs.vectors[j]));
    twin.vectors[j] = inputs.vectors[j];
    if (access[j] == 'u') SPRY_TRY(spry_fetch(trial, fused->vectors[j], bytes, &twin.vectors[j]));
  }
  SPRY_TRY(trial->genuine->kernels.fused(trial->device, fused));
  SPRY_TRY(spry_host_fused(&trial->host, &twin));

  for (int j = 0; access[j]; j++)
    if (access[j] != 'r')
      SPRY_TRY(compare_vector(trial, &inputs, j, fused->vectors[j], twin.vectors[j]));
  SPRY_TRY(spry_fetch(trial, fused->scalars, sizeof *scalars, (void **)&scalars));
  const spry_scalar *got = scalars ? scalars->sum : fused->sums;
  if (!got) return SPRY_OK;
  return makes_norm(fused->id) ? compare_norms(trial, fused, got, sums)
                               : compare_sums(trial, &inputs, got, sums);
}

static spry_status fetch_indices(spry_trial *trial, spry_indices *list) {
  return spry_fetch(trial, list->data, list->count * spry_type_size(list->type),
                    (void **)&list->data);
}

spry_status spry_verify_move(spry_trial *trial, const spry_move_args *move) {
  const spry_indices *list = &move->indices;
  const int64_t size = spry_type_size(move->type);
  const int64_t sources = move->scatters ? list->count : list->range;
  const int64_t targets = move->scatters ? list->range : list->count;
  spry_move_args twin = *move;
  SPRY_TRY(fetch_indices(trial, &twin.indices));
  SPRY_TRY(spry_fetch(trial, move->source, sources * size, (void **)&twin.source));
  SPRY_TRY(spry_fetch(trial, move->target, targets * size, &twin.target));
  SPRY_TRY(trial->genuine->kernels.move(trial->device, move));
  SPRY_TRY(spry_host_move(&trial->host, &twin));
  return spry_expect_same(trial, move->scatters ? "scatter" : "gather", move->type, targets,
                          move->target, twin.target);
}

/* A GPU may name either of two places with the same index, so only the verdicts must agree. */
spry_status spry_verify_find_bad_index(spry_trial *trial, const spry_find_bad_index_args *p) {
  int64_t place;
  spry_find_bad_index_args twin = {p->indices, NULL, &place};
  SPRY_TRY(fetch_indices(trial, &twin.indices));
  SPRY_TRY(spry_fetch(trial, p->claims, p->indices.range * (int64_t)sizeof *p->claims,
                      (void **)&twin.claims));
  SPRY_TRY(trial->genuine->kernels.find_bad_index(trial->device, p));
  SPRY_TRY(spry_host_find_bad_index(&trial->host, &twin));
  if ((place < 0) == (*p->place < 0)) return SPRY_OK;
  return spry_disagree("the search for a bad index", "result", 0, spry_real((double)*p->place),
                       spry_real((double)place));
}
