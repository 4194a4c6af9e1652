/* The checks of set-up kernels, SpGEMM, scans, sorts and colouring. */
#include "backend/kernels/setup/all.h"
#include "backend/verify/verify.h"

#include <string.h>

/* Arguments that start with matrices and then arrays, any of which a kernel may write. */
typedef struct {
  spry_setup_info info;
  union {
    spry_any_setup setup;
    spry_spgemm_args spgemm;
    spry_triple_product_args triple_product;
  };
} operands;

enum { ARRAYS_IN_MATRIX = 1 + SPRY_PATTERN_ARRAYS };

static spry_sparse *matrices_in(operands *o) { return (spry_sparse *)&o->setup; }
static spry_array *arrays_in(operands *o) {
  return (spry_array *)(matrices_in(o) + o->info.matrices);
}
static int output_count(const operands *o) {
  return o->info.arrays + o->info.matrices * ARRAYS_IN_MATRIX;
}

static spry_array output_of(operands *o, int j) {
  if (j < o->info.arrays) return arrays_in(o)[j];
  j -= o->info.arrays;
  spry_sparse *A = &matrices_in(o)[j / ARRAYS_IN_MATRIX];
  const int which = j % ARRAYS_IN_MATRIX - 1;
  return which < 0 ? (spry_array){A->values, spry_slots(A), A->type}
                   : (spry_array){*spry_array_in(A, which), spry_array_length(A, which), SPRY_I32};
}

static spry_status fetch_operands(spry_trial *trial, operands *o, operands *copy) {
  *copy = *o;
  for (int j = 0; j < o->info.matrices; j++)
    SPRY_TRY(spry_fetch_matrix(trial, &matrices_in(o)[j], &matrices_in(copy)[j]));
  for (spry_array *x = arrays_in(copy); x < arrays_in(copy) + o->info.arrays; x++)
    SPRY_TRY(spry_fetch(trial, x->data, x->count * spry_type_size(x->type), &x->data));
  return SPRY_OK;
}

static bool is_exact(spry_type type) { return type == SPRY_I32 || type == SPRY_I64; }

/* A kernel that only adds and multiplies gives, on its inputs' sizes, the size of each result's
 * terms. One that eliminates rounds alike on both sides, and needs no slack. */
static spry_status fetch_twin_and_sizes(spry_trial *trial, operands *o, operands *twin,
                                        operands *sizes) {
  SPRY_TRY(fetch_operands(trial, o, twin));
  SPRY_TRY(fetch_operands(trial, o, sizes));
  for (int j = 0; j < output_count(o); j++) {
    const spry_array x = output_of(sizes, j);
    for (int64_t i = 0; x.data && !is_exact(x.type) && i < x.count; i++)
      put(x, i, spry_real(spry_finite_size(get(x, i))));
  }
  return SPRY_OK;
}

/* The factor by which a kernel's terms may cancel, if it has one. */
static spry_scalar *factor_in(spry_setup_id id, spry_any_setup *p) {
  switch (id) {
  case SPRY_SETUP_add_rows: return &p->add_rows.alpha;
  case SPRY_SETUP_deposit_row: return &p->deposit_row.alpha;
  case SPRY_SETUP_exact_residual: return &p->exact_residual.alpha;
  case SPRY_SETUP_smooth_row: return &p->smooth_row.alpha;
  default: return NULL;
  }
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
    largest = fmax(largest, spry_finite_size(get(results, i)));
  return largest * sqrt(spry_slack(results.type, 1, 1));
}

static spry_status compare(spry_trial *trial, operands *o, operands *twin, operands *sizes,
                           bool orthogonalises) {
  const double roundings = 2 * (8 + (o->info.matrices ? most_terms(matrices_in(twin)) : 0));
  for (int j = 0; j < output_count(o); j++) {
    spry_array got = output_of(o, j);
    const spry_array wanted = output_of(twin, j), terms = output_of(sizes, j);
    if (is_exact(got.type)) {
      SPRY_TRY(spry_expect_same(trial, o->info.name, got.type, got.count, got.data, wanted.data));
      continue;
    }
    const double more = orthogonalises ? orthogonal_slack(wanted) : 0;
    SPRY_TRY(spry_fetch(trial, got.data, got.count * spry_type_size(got.type), &got.data));
    for (int64_t i = 0; got.data && i < got.count; i++)
      if (!spry_agree(get(got, i), get(wanted, i),
                      more + spry_slack(got.type, roundings, spry_abs(get(terms, i)))))
        return spry_disagree(o->info.name, "element", i, get(got, i), get(wanted, i));
  }
  return SPRY_OK;
}

static spry_status find_rounding(spry_trial *trial, operands *o, operands *twin, bool *found) {
  for (int j = 0; j < output_count(o) && !*found; j++) {
    const spry_array x = output_of(o, j);
    const int64_t bytes = x.count * spry_type_size(x.type);
    void *got = NULL;
    if (!is_exact(x.type)) SPRY_TRY(spry_fetch(trial, x.data, bytes, &got));
    *found = got && memcmp(got, output_of(twin, j).data, (size_t)bytes) != 0;
  }
  return SPRY_OK;
}

/* A kernel that picks entries by their values might pick more of the sizes than there is room for.
 * It rounds nothing, so the sizes are run only where the two sides have rounded differently. */
spry_status spry_verify_setup(spry_trial *trial, const spry_setup_args *call) {
  operands o = {.info = spry_setup_info_of(call->id)}, twin, sizes;
  memcpy(&o.setup, call->arguments, o.info.bytes);
  SPRY_TRY(fetch_twin_and_sizes(trial, &o, &twin, &sizes));
  spry_scalar *factor = factor_in(call->id, &sizes.setup);
  if (factor) *factor = spry_real(spry_finite_size(*factor));
  SPRY_TRY(trial->genuine->kernels.setup(trial->device, call));
  SPRY_TRY(SPRY_JOB(&trial->host, setup, call->id, call->items, &twin.setup));
  bool needs_slack = false;
  SPRY_TRY(find_rounding(trial, &o, &twin, &needs_slack));
  if (needs_slack) SPRY_TRY(SPRY_JOB(&trial->host, setup, call->id, call->items, &sizes.setup));
  return compare(trial, &o, &twin, &sizes, call->id == SPRY_SETUP_fit_modes);
}

#define DEFINE_PRODUCT_CHECK(job, matrices)                                      \
  spry_status spry_verify_##job(spry_trial *trial, const spry_##job##_args *p) { \
    operands o = {{#job, sizeof *p, matrices, 1}, .job = *p}, twin, sizes;       \
    SPRY_TRY(fetch_twin_and_sizes(trial, &o, &twin, &sizes));                    \
    SPRY_TRY(trial->genuine->kernels.job(trial->device, p));                     \
    SPRY_TRY(spry_host_##job(&trial->host, &twin.job));                          \
    SPRY_TRY(spry_host_##job(&trial->host, &sizes.job));                         \
    return compare(trial, &o, &twin, &sizes, false);                             \
  }
DEFINE_PRODUCT_CHECK(spgemm, 3)
DEFINE_PRODUCT_CHECK(triple_product, 4)

spry_status spry_verify_scan(spry_trial *trial, const spry_scan_args *p) {
  int64_t wanted = 0;
  spry_scan_args twin = {NULL, p->count, &wanted};
  SPRY_TRY(spry_fetch(trial, p->counts, (p->count + 1) * (int64_t)sizeof *p->counts,
                      (void **)&twin.counts));
  SPRY_TRY(trial->genuine->kernels.scan(trial->device, p));
  SPRY_TRY(spry_host_scan(&trial->host, &twin));
  if (*p->total != wanted)
    return spry_disagree("scan", "offset", p->count, spry_real((double)*p->total),
                         spry_real((double)wanted));
  if (wanted > INT32_MAX) return SPRY_OK;
  return spry_expect_same(trial, "scan", SPRY_I32, p->count + 1, p->counts, twin.counts);
}

spry_status spry_verify_sort(spry_trial *trial, const spry_sort_args *p) {
  const int64_t size = sizeof *p->keys, offsets = p->groups + INT64_C(1);
  spry_sort_args twin = *p;
  SPRY_TRY(spry_fetch(trial, p->keys, p->count * size, (void **)&twin.keys));
  SPRY_TRY(spry_trial_memory(trial, offsets * size, (void **)&twin.offsets));
  SPRY_TRY(spry_trial_memory(trial, p->count * size, (void **)&twin.order));
  SPRY_TRY(trial->genuine->kernels.sort(trial->device, p));
  SPRY_TRY(spry_host_sort(&trial->host, &twin));
  SPRY_TRY(
      spry_expect_same(trial, "a sort's offsets", SPRY_I32, offsets, p->offsets, twin.offsets));
  return spry_expect_same(trial, "a sort's order", SPRY_I32, p->count, p->order, twin.order);
}

spry_status spry_verify_sort_rows(spry_trial *trial, const spry_sort_rows_args *p) {
  const spry_sparse *A = &p->A;
  spry_sort_rows_args twin;
  SPRY_TRY(spry_fetch_matrix(trial, A, &twin.A));
  SPRY_TRY(trial->genuine->kernels.sort_rows(trial->device, p));
  SPRY_TRY(spry_host_sort_rows(&trial->host, &twin));
  SPRY_TRY(spry_expect_same(trial, "sorted columns", SPRY_I32, A->nnz, A->columns, twin.A.columns));
  return spry_expect_same(trial, "sorted values", A->type, A->nnz, A->values, twin.A.values);
}

spry_status spry_verify_colour(spry_trial *trial, const spry_colour_args *p) {
  const int64_t nodes = p->graph.rows;
  int32_t wanted = 0;
  spry_colour_args twin = {.first = p->first, .used = &wanted};
  SPRY_TRY(spry_fetch_matrix(trial, &p->graph, &twin.graph));
  SPRY_TRY(
      spry_fetch(trial, p->colours, nodes * (int64_t)sizeof *p->colours, (void **)&twin.colours));
  SPRY_TRY(trial->genuine->kernels.colour(trial->device, p));
  SPRY_TRY(spry_host_colour(&trial->host, &twin));
  if (*p->used != wanted)
    return spry_disagree("colour", "count", 0, spry_real(*p->used), spry_real(wanted));
  return spry_expect_same(trial, "colour", SPRY_I32, nodes, p->colours, twin.colours);
}
