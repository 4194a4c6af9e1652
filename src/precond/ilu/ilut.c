/* ILUT: the values decide which entries the factors keep. It is computed on the host, in double
 * precision. */
#include "backend/kernels/eliminate.h"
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

typedef struct {
  const spry_precond *M;
  spry_type type; /* of the rows' items: f64 or c64 */
  spry_rows *rows;
  candidate *candidates;
  double *heap;    /* of their weights */
  double *largest; /* of each finished row of U */
  double *scales;  /* of the columns, by which entries are weighed */
} factoriser;

static double size_of(spry_scalar z) { return z.im == 0 ? fabs(z.re) : spry_abs(z); }

/* The working row is zero wherever it is not queued. */
__attribute__((always_inline)) static inline void add_in(spry_type type, const spry_rows *r,
                                                         spry_scalar factor, spry_span terms) {
  void *row = r->row;
  for (int32_t n = 0; n < terms.length; n++) {
    const int32_t j = terms.columns[n];
    const spry_scalar term = spry_multiply(type, factor, spry_load(type, terms.values, n));
    spry_store(type, row, j, spry_plus(spry_load(type, row, j), term));
    spry_rows_queue(r, j);
  }
}

/* Adds a multiple of what follows row k's pivot. With a constant type, the loop has no choices. */
static void add_row(const factoriser *f, spry_scalar factor, int32_t k) {
  const spry_rows *r = f->rows;
  const spry_span finished = {f->type, r->offsets[k + 1], r->columns, r->items};
  const spry_span terms = spry_span_from(finished, r->pivot_slots[k] + 1);
  f->type == SPRY_F64 ? add_in(SPRY_F64, r, factor, terms) : add_in(SPRY_C64, r, factor, terms);
}

static spry_scalar pivot_of(const factoriser *f, int32_t k) {
  return spry_load(f->type, f->rows->items, f->rows->pivot_slots[k]);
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
static int32_t eliminate(const factoriser *f, int32_t i, double threshold) {
  spry_rows *r = f->rows;
  int32_t count = 0;
  for (int32_t k; (k = spry_rows_visit(r)) >= 0;) {
    spry_scalar value = spry_load(f->type, r->row, k);
    spry_store(f->type, r->row, k, spry_real(0));
    if (k < i) value = spry_over(value, pivot_of(f, k));
    const double weight = size_of(value) * (k < i ? f->largest[k] : f->scales[k]);
    if (k != i && (weight < threshold || weight == 0)) continue;
    f->candidates[count++] = (candidate){isnan(weight) ? INFINITY : weight, value, k};
    if (k < i) add_row(f, spry_negated(value), k);
  }
  return count;
}

static spry_status keep(const factoriser *f, int32_t i, candidate c) {
  return spry_rows_keep(f->rows, i, c.column, &c.value); /* a real item is its first part */
}

/* Puts the weight in place of the least in a heap. */
static void replace_least(double *heap, int64_t size, double weight) {
  int64_t place = 0;
  for (int64_t child; (child = 2 * place + 1) < size; place = child) {
    child += child + 1 < size && heap[child + 1] < heap[child];
    if (weight <= heap[child]) break;
    heap[place] = heap[child];
  }
  heap[place] = weight;
}

/* Of those that weigh as much as the lightest that stays, the first ones do. */
static spry_status keep_heaviest(const factoriser *f, int32_t i, const candidate *list,
                                 int64_t count, int64_t most) {
  const int64_t size = count < most ? count : most;
  double *heap = memset(f->heap, 0, (size_t)size * sizeof *heap);
  int64_t ties = 0;
  if (size == 0) return SPRY_OK;
  for (int64_t n = 0; n < count && count > most; n++)
    if (list[n].weight > *heap) replace_least(heap, size, list[n].weight);
  for (int64_t n = 0; n < size; n++) ties += heap[n] == *heap;
  for (int64_t n = 0; n < count; n++)
    if (list[n].weight > *heap || (list[n].weight == *heap && ties-- > 0))
      SPRY_TRY(keep(f, i, list[n]));
  return SPRY_OK;
}

static spry_status factor_row(const factoriser *f, int32_t i, spry_span given) {
  const spry_options *options = &f->M->options;
  spry_rows *r = f->rows;
  int64_t most_below = options->keep, most_above = options->keep;
  for (int32_t n = 0; n < given.length; n++) {
    spry_store(f->type, r->row, given.columns[n], spry_span_value(given, n));
    spry_rows_queue(r, given.columns[n]);
    most_below += given.columns[n] < i;
    most_above += given.columns[n] > i;
  }
  const int32_t count = eliminate(f, i, options->drop * norm_of(f, given));
  int32_t below = 0;
  while (f->candidates[below].column < i) below++;
  f->largest[i] = 0;
  for (int32_t n = below; n < count; n++)
    f->largest[i] = fmax(f->largest[i], f->candidates[n].weight);
  SPRY_TRY(keep_heaviest(f, i, f->candidates, below, most_below));
  SPRY_TRY(keep(f, i, f->candidates[below]));
  return keep_heaviest(f, i, f->candidates + below + 1, count - below - 1, most_above);
}

/* After a bad pivot nothing could be dropped, so the rest of the rows get only their diagonal. The
 * check of the finished factors then names the first fault. */
static bool is_sound(spry_scalar pivot) { return spry_is_finite(pivot) && !spry_is_zero(pivot); }

static spry_status factor_rows(const spry_precond *M, const spry_sparse *A, spry_rows *r) {
  SPRY_ARENA(scratch, spry_mat_context(M->A));
  factoriser f = {M, spry_double_type(A->type), .rows = r};
  SPRY_TAKE(&scratch, A->rows, f.candidates);
  SPRY_TAKE(&scratch, A->rows, f.heap);
  SPRY_TAKE(&scratch, A->rows, f.largest);
  SPRY_TAKE(&scratch, A->rows, f.scales);
  find_scales(A, M->options.scaling, f.scales);
  SPRY_TRY(spry_rows_start(scratch.ctx, A->rows, spry_type_size(f.type), r));
  int32_t i = 0;
  for (; i < A->rows && (i == 0 || is_sound(pivot_of(&f, i - 1))); i++)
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
