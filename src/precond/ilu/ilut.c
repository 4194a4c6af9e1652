/* ILUT: the values decide which entries the factors keep. It is computed on the host, in double
 * precision. */
#include "backend/kernels/eliminate.h"
#include "context/arena.h"
#include "precond/ilu/factors.h"
#include "precond/ilu/rows.h"

#include <stdlib.h>
#include <string.h>

/* An entry of the working row that has passed the threshold. */
typedef struct {
  double weight;
  int32_t column;
} candidate;

typedef struct {
  const spry_precond *M;
  spry_type type;
  spry_rows *rows;
  candidate *candidates;
  double *largest; /* of each finished row of U */
  double *scales;  /* of the columns, by which entries are weighed */
} factoriser;

static double size_of(spry_scalar z) { return z.im == 0 ? fabs(z.re) : spry_abs(z); }

static void add_to_row(spry_rows *r, int32_t j, spry_scalar term) {
  spry_scalar *row = r->row;
  row[j] = spry_rows_queue(r, j) ? term : spry_plus(row[j], term);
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
  spry_scalar *row = r->row;
  const spry_scalar *values = r->items;
  int32_t count = 0;
  while (r->queued > 0) {
    const int32_t k = spry_rows_visit(r);
    if (k < i) row[k] = spry_over(row[k], values[r->pivot_slots[k]]);
    const double weight = size_of(row[k]) * (k < i ? f->largest[k] : f->scales[k]);
    if (k != i && (weight < threshold || weight == 0)) continue;
    f->candidates[count++] = (candidate){isnan(weight) ? INFINITY : weight, k};
    if (k >= i) continue;
    const spry_scalar minus = spry_complex(-row[k].re, -row[k].im);
    for (int32_t slot = r->pivot_slots[k] + 1; slot < r->offsets[k + 1]; slot++)
      add_to_row(r, r->columns[slot], spry_multiply(f->type, minus, values[slot]));
  }
  return count;
}

static int by_column(const void *a, const void *b) {
  return ((const candidate *)a)->column - ((const candidate *)b)->column;
}

static int by_weight(const void *a, const void *b) {
  const double first = ((const candidate *)a)->weight, second = ((const candidate *)b)->weight;
  return first == second ? by_column(a, b) : first > second ? -1 : 1;
}

static spry_status keep_heaviest(spry_rows *r, int32_t i, candidate *list, int64_t count,
                                 int64_t most) {
  if (count > most) {
    qsort(list, (size_t)count, sizeof *list, by_weight);
    count = most;
    qsort(list, (size_t)count, sizeof *list, by_column);
  }
  for (int64_t n = 0; n < count; n++) SPRY_TRY(spry_rows_keep(r, i, list[n].column));
  return SPRY_OK;
}

static spry_status factor_row(const factoriser *f, int32_t i, spry_span given) {
  const spry_options *options = &f->M->options;
  spry_rows *r = f->rows;
  int64_t most_below = options->keep, most_above = options->keep;
  for (int32_t n = 0; n < given.length; n++) {
    add_to_row(r, given.columns[n], spry_span_value(given, n));
    most_below += given.columns[n] < i;
    most_above += given.columns[n] > i;
  }
  const int32_t count = eliminate(f, i, options->drop * norm_of(f, given));
  int32_t below = 0;
  while (f->candidates[below].column < i) below++;
  f->largest[i] = 0;
  for (int32_t n = below; n < count; n++)
    f->largest[i] = fmax(f->largest[i], f->candidates[n].weight);
  SPRY_TRY(keep_heaviest(r, i, f->candidates, below, most_below));
  SPRY_TRY(spry_rows_keep(r, i, i));
  return keep_heaviest(r, i, f->candidates + below + 1, count - below - 1, most_above);
}

/* After a bad pivot nothing could be dropped, so the rest of the rows get only their diagonal. The
 * check of the finished factors then names the first fault. */
static bool has_sound_pivot(const spry_rows *r, int32_t i) {
  const spry_scalar pivot = ((const spry_scalar *)r->items)[r->pivot_slots[i]];
  return spry_is_finite(pivot) && !spry_is_zero(pivot);
}

static spry_status factor_rows(const spry_precond *M, const spry_sparse *A, spry_rows *r) {
  SPRY_ARENA(scratch, spry_mat_context(M->A));
  factoriser f = {M, A->type, .rows = r};
  SPRY_TAKE(&scratch, A->rows, f.candidates);
  SPRY_TAKE(&scratch, A->rows, f.largest);
  SPRY_TAKE(&scratch, A->rows, f.scales);
  find_scales(A, M->options.scaling, f.scales);
  SPRY_TRY(spry_rows_start(scratch.ctx, A->rows, sizeof(spry_scalar), r));
  bool is_sound = true;
  for (int32_t i = 0; i < A->rows; i++) {
    SPRY_TRY(is_sound ? factor_row(&f, i, spry_span_of(A, A->offsets[i], A->offsets[i + 1]))
                      : spry_rows_keep(r, i, i));
    is_sound = is_sound && has_sound_pivot(r, i);
  }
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
  return spry_add_fill(0, false, &f->given);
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
    spry_store(LU.type, LU.values, slot, ((const spry_scalar *)r.items)[slot]);
  return spry_factors_finish(M);
}

const spry_precond_kind spry_ilut_precond =
    SPRY_FACTORS_KIND("drop keep scaling", analyse, compute);
