/* The checks of passes, scans and sorts. */
#include "backend/verify/verify.h"

#define PASS_NAME(name, ...) #name,
static const char *const name_of[] = {SPRY_PASSES(PASS_NAME) SPRY_PRODUCT_PASSES(PASS_NAME)};

/* What a pass may write: its arrays, and then C's values and pattern. */
enum { OUTPUTS = SPRY_MAX_ARRAYS + 1 + SPRY_PATTERN_ARRAYS };

static spry_array output_of(spry_pass pass, int j) {
  if (j < SPRY_MAX_ARRAYS) return pass.arrays[j];
  if (j == SPRY_MAX_ARRAYS) return (spry_array){pass.C.values, spry_slots(&pass.C), pass.C.type};
  const int which = j - SPRY_MAX_ARRAYS - 1;
  return (spry_array){*spry_array_in(&pass.C, which), spry_array_length(&pass.C, which), SPRY_I32};
}

static spry_status fetch_pass(spry_trial *trial, const spry_pass *pass, spry_pass *copy) {
  *copy = *pass;
  SPRY_TRY(spry_fetch_matrix(trial, &pass->A, &copy->A));
  SPRY_TRY(spry_fetch_matrix(trial, &pass->B, &copy->B));
  SPRY_TRY(spry_fetch_matrix(trial, &pass->C, &copy->C));
  for (spry_array *array = copy->arrays; array < copy->arrays + SPRY_MAX_ARRAYS; array++)
    SPRY_TRY(
        spry_fetch(trial, array->data, array->count * spry_type_size(array->type), &array->data));
  return SPRY_OK;
}

static bool is_exact(spry_type type) { return type == SPRY_I32 || type == SPRY_I64; }

static void take_sizes(spry_array array) {
  for (int64_t i = 0; array.data && !is_exact(array.type) && i < array.count; i++)
    spry_store(array.type, array.data, i,
               spry_real(spry_finite_size(spry_load(array.type, array.data, i))));
}

/* A pass that only adds and multiplies gives, on its inputs' sizes, the size of each result's
 * terms. One that eliminates rounds alike on both sides, and needs no slack. */
static spry_status run_on_sizes(spry_trial *trial, spry_pass *pass) {
  take_sizes((spry_array){pass->A.values, spry_slots(&pass->A), pass->A.type});
  take_sizes((spry_array){pass->B.values, spry_slots(&pass->B), pass->B.type});
  for (int j = 0; j < OUTPUTS; j++) take_sizes(output_of(*pass, j));
  pass->alpha = spry_real(spry_finite_size(pass->alpha));
  return trial->host.backend->matrix->pass(&trial->host, pass);
}

/* No result has more terms than a row of A, except sums of repeats, which round alike everywhere.
 */
static double most_terms(const spry_sparse *A) {
  int32_t most = 0;
  for (int32_t i = 0; A->values && i < A->rows; i++)
    if (spry_padded_row(A, i).length > most) most = spry_padded_row(A, i).length;
  return most;
}

/* The sizes of terms say nothing of Gram-Schmidt, whose results keep half the digits of the
 * largest. */
static double orthogonal_slack(spry_array results) {
  double largest = 0;
  for (int64_t i = 0; results.data && i < results.count; i++)
    largest = fmax(largest, spry_finite_size(spry_load(results.type, results.data, i)));
  return largest * sqrt(spry_slack(results.type, 1, 1));
}

spry_status spry_verify_pass(spry_trial *trial, const spry_pass *pass) {
  spry_pass twin, sizes;
  SPRY_TRY(fetch_pass(trial, pass, &twin));
  SPRY_TRY(fetch_pass(trial, pass, &sizes));
  SPRY_TRY(trial->genuine->matrix->pass(trial->device, pass));
  SPRY_TRY(trial->host.backend->matrix->pass(&trial->host, &twin));
  SPRY_TRY(run_on_sizes(trial, &sizes));

  const double roundings = 2 * (8 + most_terms(&twin.A));
  for (int j = 0; j < OUTPUTS; j++) {
    const spry_array array = output_of(*pass, j);
    const void *on_host = output_of(twin, j).data, *terms = output_of(sizes, j).data;
    if (is_exact(array.type)) {
      SPRY_TRY(
          spry_expect_same(trial, name_of[pass->id], array.type, array.count, array.data, on_host));
      continue;
    }
    const double more = pass->id == SPRY_PASS_fit_modes ? orthogonal_slack(output_of(twin, j)) : 0;
    void *on_device;
    SPRY_TRY(spry_fetch(trial, array.data, array.count * spry_type_size(array.type), &on_device));
    for (int64_t i = 0; on_device && i < array.count; i++) {
      const spry_scalar got = spry_load(array.type, on_device, i),
                        wanted = spry_load(array.type, on_host, i);
      if (!spry_agree(
              got, wanted,
              more + spry_slack(array.type, roundings, spry_abs(spry_load(array.type, terms, i)))))
        return spry_disagree(name_of[pass->id], "element", i, got, wanted);
    }
  }
  return SPRY_OK;
}

spry_status spry_verify_scan(spry_trial *trial, int32_t *counts, int64_t count, int64_t *total) {
  void *twin;
  int64_t wanted = 0;
  SPRY_TRY(spry_fetch(trial, counts, (count + 1) * (int64_t)sizeof *counts, &twin));
  SPRY_TRY(trial->genuine->matrix->scan(trial->device, counts, count, total));
  SPRY_TRY(trial->host.backend->matrix->scan(&trial->host, twin, count, &wanted));
  if (*total != wanted)
    return spry_disagree("scan", "offset", count, spry_real((double)*total),
                         spry_real((double)wanted));
  return wanted > INT32_MAX ? SPRY_OK
                            : spry_expect_same(trial, "scan", SPRY_I32, count + 1, counts, twin);
}

spry_status spry_verify_group(spry_trial *trial, const int32_t *keys, int32_t count, int32_t groups,
                              int32_t *offsets, int32_t *order) {
  const int64_t size = sizeof *keys, offset_count = groups + INT64_C(1);
  void *host_keys, *host_offsets, *host_order;
  SPRY_TRY(spry_fetch(trial, keys, count * size, &host_keys));
  SPRY_TRY(spry_trial_memory(trial, offset_count * size, &host_offsets));
  SPRY_TRY(spry_trial_memory(trial, count * size, &host_order));
  SPRY_TRY(trial->genuine->matrix->group(trial->device, keys, count, groups, offsets, order));
  SPRY_TRY(trial->host.backend->matrix->group(&trial->host, host_keys, count, groups, host_offsets,
                                              host_order));
  SPRY_TRY(
      spry_expect_same(trial, "a sort's offsets", SPRY_I32, offset_count, offsets, host_offsets));
  return spry_expect_same(trial, "a sort's order", SPRY_I32, count, order, host_order);
}
