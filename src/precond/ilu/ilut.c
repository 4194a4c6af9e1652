/* ILUT: the values decide which entries the factors keep. It is computed on the host, in double
 * precision. */
#include "backend/kernels/eliminate.h"
#include "backend/kernels/lookup.h"
#include "context/arena.h"
#include "precond/ilu/factors.h"
#include "precond/ilu/rows.h"

#include <string.h>

/* An entry of the working row that has passed the threshold. */
typedef struct {
  double weight;
  spry_scalar value;
  int32_t column;
} candidate;

/* What the elimination asks of a finished row. Most visits end here, on one line of the cache. */
typedef struct {
  spry_scalar pivot;  /* a real one is its first part */
  double largest;     /* weight in U */
  int32_t begin, end; /* the slots that follow the pivot */
} heading;

typedef struct {
  const spry_precond *M;
  spry_type type; /* of the rows' items: f64 or c64 */
  spry_rows *rows;
  candidate *candidates;
  double *weights; /* of some of them */
  int32_t *fresh;  /* the columns in which an addition has met a zero */
  heading *headings;
  double *scales; /* of the columns, by which entries are weighed */
} factoriser;

static double size_of(spry_scalar z) { return z.im == 0 ? fabs(z.re) : spry_abs(z); }

/* Adds a multiple of what follows row k's pivot. The working row is zero wherever it is not queued,
 * so only the few terms that meet a zero go on to the queue. */
static void add_row(spry_type type, const factoriser *f, spry_scalar factor, int32_t k) {
  const spry_rows *r = f->rows;
  const int32_t *columns = r->columns;
  void *row = r->row, *items = r->items;
  int32_t count = 0;
  for (int32_t slot = f->headings[k].begin, end = f->headings[k].end; slot < end; slot++) {
    const int32_t j = f->fresh[count] = columns[slot];
    const spry_scalar before = spry_load(type, row, j);
    const spry_scalar term = spry_multiply(type, factor, spry_load(type, items, slot));
    spry_store(type, row, j, spry_plus(before, term));
    count += spry_is_zero(before);
  }
  for (int32_t n = 0; n < count; n++) {
    spry_rows_queue(r, f->fresh[n]);
    __builtin_prefetch(f->headings + f->fresh[n]);
  }
}

/* Scaling a row changes nothing that is dropped, so of a scaling on both sides only that of the
 * columns counts. */
static void find_scales(const spry_sparse *A, int64_t scaling, double *scales) {
  const bool by_rows = scaling == SPRY_BY_ROWS || scaling == SPRY_BY_BOTH;
  const bool by_columns = scaling == SPRY_BY_COLUMNS || scaling == SPRY_BY_BOTH;
  for (int32_t i = 0; i < A->rows; i++) scales[i] = 0;
  for (int32_t i = 0; i < A->rows && scaling != SPRY_UNSCALED; i++)
    for (int32_t slot = A->offsets[i]; slot < A->offsets[i + 1]; slot++) {
      const int32_t j = A->columns[slot];
      const double size = size_of(spry_load(A->type, A->values, slot));
      if (by_rows || (scaling == SPRY_BY_DIAGONAL && j == i)) scales[i] += size;
      if (by_columns) scales[j] += size;
    }
  for (int32_t i = 0; i < A->rows; i++) scales[i] = scales[i] > 0 ? 1 / sqrt(scales[i]) : 1;
}

static double norm_of(const factoriser *f, spry_span span) {
  double norm = 0;
  for (int32_t n = 0; n < span.length; n++)
    norm = hypot(norm, size_of(spry_span_value(span, n)) * f->scales[span.columns[n]]);
  return norm;
}

/* An entry of L weighs as much as the largest change that it makes to its row. Unlike its own size,
 * that does not depend on how the row above is scaled. NaN is never dropped. */
static int32_t eliminate(spry_type type, const factoriser *f, int32_t i, double threshold) {
  spry_rows *r = f->rows;
  int32_t count = 0;
  for (int32_t k; (k = spry_rows_visit(r)) >= 0;) {
    spry_scalar value = spry_load(type, r->row, k);
    spry_store(type, r->row, k, spry_real(0));
    if (k < i) value = spry_over(value, spry_load(type, &f->headings[k].pivot, 0));
    const double weight = size_of(value) * (k < i ? f->headings[k].largest : f->scales[k]);
    const bool stays = k == i || !(weight < threshold || weight == 0);
    f->candidates[count] = (candidate){isnan(weight) ? INFINITY : weight, value, k};
    count += stays;
    if (k < i && stays) add_row(type, f, spry_negated(value), k);
  }
  return count;
}

static spry_status keep(const factoriser *f, int32_t i, candidate c) {
  return spry_rows_keep(f->rows, i, c.column, &c.value); /* a real item is its first part */
}

/* Hoare's selection of the weight with this rank from the top, counting from 1. It leaves in `rank`
 * the rank among its equals. Its passes over the weights do not branch on them. */
static double select_weight(double *weights, int64_t count, int64_t *rank) {
  for (;;) {
    const double guess = weights[spry_hash((int32_t)count, 32) * count >> 32];
    int64_t heavier = 0, lighter = 0, left = 0;
    for (int64_t n = 0; n < count; n++)
      heavier += weights[n] > guess, lighter += weights[n] < guess;
    if (*rank > heavier && *rank <= count - lighter) return *rank -= heavier, guess;
    const double sign = *rank <= heavier ? 1 : -1;
    if (sign < 0) *rank -= count - lighter;
    for (int64_t n = 0; n < count; n++) {
      const double weight = weights[left] = weights[n];
      left += sign * weight > sign * guess;
    }
    count = left;
  }
}

/* Of those that weigh as much as the lightest that stays, the first ones do. */
static spry_status keep_heaviest(const factoriser *f, int32_t i, const candidate *list,
                                 int64_t count, int64_t most) {
  if (most == 0) return SPRY_OK;
  int64_t ties = most;
  for (int64_t n = 0; n < count; n++) f->weights[n] = list[n].weight;
  const double least = count > most ? select_weight(f->weights, count, &ties) : 0;
  for (int64_t n = 0; n < count; n++)
    if (list[n].weight > least || (list[n].weight == least && ties-- > 0))
      SPRY_TRY(keep(f, i, list[n]));
  return SPRY_OK;
}

/* With a constant type, the elimination's loops have no choices. */
__attribute__((flatten)) static spry_status factor_row(const factoriser *f, int32_t i,
                                                       spry_span given) {
  const spry_options *options = &f->M->options;
  spry_rows *r = f->rows;
  int64_t most_below = options->keep, most_above = options->keep;
  for (int32_t n = 0; n < given.length; n++) {
    spry_store(f->type, r->row, given.columns[n], spry_span_value(given, n));
    spry_rows_queue(r, given.columns[n]);
    most_below += given.columns[n] < i;
    most_above += given.columns[n] > i;
  }
  const double threshold = options->drop * norm_of(f, given);
  const int32_t count = f->type == SPRY_F64 ? eliminate(SPRY_F64, f, i, threshold)
                                            : eliminate(SPRY_C64, f, i, threshold);
  int32_t below = 0;
  while (f->candidates[below].column < i) below++;
  double largest = 0;
  for (int32_t n = below; n < count; n++)
    if (f->candidates[n].weight > largest) largest = f->candidates[n].weight;
  SPRY_TRY(keep_heaviest(f, i, f->candidates, below, most_below));
  SPRY_TRY(keep(f, i, f->candidates[below]));
  SPRY_TRY(keep_heaviest(f, i, f->candidates + below + 1, count - below - 1, most_above));
  f->headings[i] =
      (heading){f->candidates[below].value, largest, r->pivot_slots[i] + 1, r->offsets[i + 1]};
  return SPRY_OK;
}

/* After a bad pivot nothing could be dropped, so the rest of the rows get only their diagonal. The
 * check of the finished factors then names the first fault. */
static bool is_sound(spry_scalar pivot) { return spry_is_finite(pivot) && !spry_is_zero(pivot); }

static spry_status factor_rows(const spry_precond *M, const spry_sparse *A, spry_rows *r) {
  SPRY_ARENA(scratch, spry_mat_context(M->A));
  factoriser f = {M, spry_double_type(A->type), .rows = r};
  SPRY_TAKE(&scratch, A->rows, f.candidates);
  SPRY_TAKE(&scratch, A->rows, f.weights);
  SPRY_TAKE(&scratch, A->rows, f.headings);
  SPRY_TAKE(&scratch, A->rows, f.fresh);
  SPRY_TAKE(&scratch, A->rows, f.scales);
  find_scales(A, M->options.scaling, f.scales);
  SPRY_TRY(spry_rows_start(scratch.ctx, A->rows, spry_type_size(f.type), r));
  int32_t i = 0;
  for (; i < A->rows && (i == 0 || is_sound(f.headings[i - 1].pivot)); i++)
    SPRY_TRY(factor_row(&f, i, spry_span_of(A, A->offsets[i], A->offsets[i + 1])));
  for (; i < A->rows; i++) SPRY_TRY(keep(&f, i, (candidate){.column = i}));
  return SPRY_OK;
}

/* New values often keep the same entries, and then the solves keep their analysis. */
static spry_status provide_pattern(spry_precond *M, const spry_rows *r) {
  spry_factors *f = M->state;
  if (f->LU && f->LU->shape.nnz == r->count) {
    spry_pattern old;
    SPRY_TRY(spry_mat_pattern(f->LU, SPRY_ON_HOST, &old));
    if (memcmp(old.offsets, r->offsets, (size_t)r->rows * sizeof(int32_t)) == 0 &&
        memcmp(old.columns, r->columns, (size_t)r->count * sizeof(int32_t)) == 0)
      return SPRY_OK;
  }
  spry_mat_destroy(spry_mat_take(&f->LU));
  spry_split_free(&f->split);
  return spry_rows_to_matrix(r, M->A, &f->LU);
}

static spry_status analyse(spry_precond *M) {
  spry_factors *f = M->state;
  SPRY_TRY(spry_copy_to_factorise(M->A, SPRY_ON_HOST, &f->given));
  return spry_add_fill(SPRY_ON_HOST, 0, false, &f->given);
}

static spry_status compute(spry_precond *M) {
  spry_factors *f = M->state;
  SPRY_LOCAL_ROWS r = {0};
  spry_sparse A, LU;
  SPRY_TRY(spry_mat_arrays(M->A, SPRY_ON_HOST, &A));
  SPRY_TRY(spry_mat_gather(f->given, SPRY_ON_HOST, A.values, false));
  SPRY_TRY(spry_shift_diagonal(M, SPRY_ON_HOST, f->given));
  SPRY_TRY(spry_mat_arrays(f->given, SPRY_ON_HOST, &A));
  SPRY_TRY(factor_rows(M, &A, &r));
  SPRY_TRY(provide_pattern(M, &r));
  SPRY_TRY(spry_mat_access(f->LU, SPRY_ON_HOST, SPRY_OVERWRITE, &LU));
  for (int32_t slot = 0; slot < LU.nnz; slot++)
    spry_store(LU.type, LU.values, slot, spry_load(spry_double_type(LU.type), r.items, slot));
  return spry_factors_finish(M);
}

const spry_precond_kind spry_ilut_precond =
    SPRY_FACTORS_KIND("drop keep scaling", analyse, compute);
