/* Duff and Koster's method (MC64): the assignment problem with costs -log2 |a|, by shortest
 * augmenting paths. Rows and columns have prices, whose sum never exceeds an entry's cost and
 * equals a matched one's. So the prices are the logarithms of the scales.
 *
 * On some matrices the searches visit the same columns again and again. Bertsekas's auction then
 * takes over, which accepts entries that are within about 1% of the best. Dense rows come last: a
 * search or an auction would walk them again and again once they were matched. */
#include "ordering/matching.h"
#include "ordering/ordering.h"

#include <float.h>

enum { NONE = -1 };

/* The auction starts once the searches have settled this many columns for each row. */
enum { SETTLED_PER_ROW = 8 };

typedef struct {
  spry_sparse A;
  double *costs; /* infinite for a stored zero */
  double *row_prices, *column_prices;
  int32_t *row_of, *column_of; /* the matching so far */

  /* A search, over columns. Between searches all distances are infinite. */
  double *distances;
  int32_t *reached_from;
  int32_t *heap, *places; /* the settled columns fill the heap's array from the back */
  int32_t waiting, settled;
  int32_t end; /* the nearest unmatched column, which is in neither list */
  double shortest;

  bool takes_dense_rows;
} problem;

static double excess(const problem *p, int32_t i, int32_t slot) {
  return p->costs[slot] - p->row_prices[i] - p->column_prices[p->A.columns[slot]];
}

static bool takes_part(const problem *p, int32_t i) {
  return p->takes_dense_rows || !spry_is_dense_row(&p->A, i);
}

/* Returns whether all entries are finite. Those that are not count as 1. */
static bool set_costs(problem *p) {
  bool is_finite = true;
  for (int32_t slot = 0; slot < p->A.nnz; slot++) {
    const double size = spry_abs(spry_load(p->A.type, p->A.values, slot));
    p->costs[slot] = isfinite(size) ? -log2(size) : 0;
    is_finite &= isfinite(size) != 0;
  }
  return is_finite;
}

/* An empty row or column keeps a finite price, so that no excess is NaN. */
static void set_first_prices(problem *p) {
  const spry_sparse *A = &p->A;
  const double above_any_cost = 4 * DBL_MAX_EXP;
  for (int32_t i = 0; i < A->rows; i++) p->row_prices[i] = p->column_prices[i] = above_any_cost;
  for (int32_t i = 0; i < A->rows; i++) {
    for (int32_t slot = A->offsets[i]; slot < A->offsets[i + 1]; slot++)
      p->row_prices[i] = fmin(p->row_prices[i], p->costs[slot]);
    for (int32_t slot = A->offsets[i]; slot < A->offsets[i + 1]; slot++) {
      double *price = &p->column_prices[A->columns[slot]];
      *price = fmin(*price, p->costs[slot] - p->row_prices[i]);
    }
  }
}

static void match_if_free(problem *p, int32_t i, int32_t slot) {
  const int32_t j = p->A.columns[slot];
  if (p->column_of[i] != NONE || p->row_of[j] != NONE) return;
  if (excess(p, i, slot) > 0 || !takes_part(p, i)) return;
  p->column_of[i] = j;
  p->row_of[j] = i;
}

/* The diagonal goes first, so that ties leave rows where they are. */
static void match_greedily(problem *p) {
  const spry_sparse *A = &p->A;
  for (int32_t i = 0; i < A->rows; i++) {
    const int32_t slot = spry_find_slot(A, i, i);
    if (slot >= 0) match_if_free(p, i, slot);
  }
  for (int32_t i = 0; i < A->rows; i++)
    for (int32_t slot = A->offsets[i]; slot < A->offsets[i + 1]; slot++) match_if_free(p, i, slot);
}

static void put(problem *p, int64_t place, int32_t j) {
  p->heap[place] = j;
  p->places[j] = (int32_t)place;
}

static bool is_nearer(const problem *p, int32_t j, int32_t other) {
  return p->distances[j] < p->distances[other];
}

static void rise(problem *p, int32_t place, int32_t j) {
  for (; place > 0 && is_nearer(p, j, p->heap[(place - 1) / 2]); place = (place - 1) / 2)
    put(p, place, p->heap[(place - 1) / 2]);
  put(p, place, j);
}

static int32_t settle_nearest(problem *p) {
  const int32_t nearest = p->heap[0], last = p->heap[--p->waiting];
  int64_t place = 0;
  for (int64_t child; (child = 2 * place + 1) < p->waiting; place = child) {
    child += child + 1 < p->waiting && is_nearer(p, p->heap[child + 1], p->heap[child]);
    if (!is_nearer(p, p->heap[child], last)) break;
    put(p, place, p->heap[child]);
  }
  put(p, place, last);
  p->heap[p->A.rows - ++p->settled] = nearest;
  return nearest;
}

/* No step is negative, even by rounding, so a settled column is never reached again. */
static void reach_from(problem *p, int32_t i, double so_far) {
  for (int32_t slot = p->A.offsets[i]; slot < p->A.offsets[i + 1]; slot++) {
    const int32_t j = p->A.columns[slot];
    const double distance = so_far + fmax(excess(p, i, slot), 0);
    if (distance >= p->shortest || distance >= p->distances[j]) continue;
    p->reached_from[j] = i;
    if (p->row_of[j] == NONE) {
      p->end = j;
      p->shortest = distance;
    } else {
      const int32_t place = isinf(p->distances[j]) ? p->waiting++ : p->places[j];
      p->distances[j] = distance;
      rise(p, place, j);
    }
  }
}

/* Dijkstra's search, from an unmatched row to any unmatched column. */
static bool find_path(problem *p, int32_t start) {
  p->waiting = p->settled = 0;
  p->end = NONE;
  p->shortest = INFINITY;
  reach_from(p, start, 0);
  while (p->waiting > 0 && p->distances[p->heap[0]] < p->shortest) {
    const int32_t j = settle_nearest(p);
    reach_from(p, p->row_of[j], p->distances[j]);
  }
  return p->end != NONE;
}

/* Touches only what the search did. */
static void augment(problem *p, int32_t start) {
  p->row_prices[start] += p->shortest;
  for (int32_t k = 1; k <= p->settled; k++) {
    const int32_t j = p->heap[p->A.rows - k];
    p->row_prices[p->row_of[j]] += p->shortest - p->distances[j];
    p->column_prices[j] -= p->shortest - p->distances[j];
    p->distances[j] = INFINITY;
  }
  for (int32_t k = 0; k < p->waiting; k++) p->distances[p->heap[k]] = INFINITY;
  for (int32_t j = p->end; j != NONE;) {
    const int32_t i = p->reached_from[j], given_up = p->column_of[i];
    p->row_of[j] = i;
    p->column_of[i] = j;
    j = given_up;
  }
}

/* Raises the row's price as far as it can go. Returns the column that stops it, if any does, and by
 * how much that beats the next best. */
static int32_t best_column(problem *p, int32_t i, double *lead) {
  int32_t best = NONE;
  double least = INFINITY, next = INFINITY;
  for (int32_t slot = p->A.offsets[i]; slot < p->A.offsets[i + 1]; slot++) {
    const double net = p->costs[slot] - p->column_prices[p->A.columns[slot]];
    if (net < least)
      next = least, least = net, best = p->A.columns[slot];
    else if (net < next)
      next = net;
  }
  if (best != NONE) p->row_prices[i] = least;
  *lead = isinf(next) ? 0 : next - least;
  return best;
}

/* The row takes its best column, and overpays by the margin. Returns the row that loses it. */
static int32_t bid(problem *p, int32_t i, double margin) {
  double lead;
  const int32_t j = best_column(p, i, &lead);
  if (j == NONE) return NONE;
  const int32_t loser = p->row_of[j];
  p->column_prices[j] -= lead + margin;
  p->row_of[j] = i;
  p->column_of[i] = j;
  if (loser != NONE) p->column_of[loser] = NONE;
  return loser;
}

/* Brings the row's price up to date. Returns the slot of its match, if it has one. */
static int32_t reprice(problem *p, int32_t i) {
  double lead;
  best_column(p, i, &lead);
  return p->column_of[i] == NONE ? NONE : spry_find_slot(&p->A, i, p->column_of[i]);
}

/* Returns whether the bidding ended. It would not for a structurally singular matrix, so it gets
 * only as long as prices need to cross a square grid. */
static bool hold_round(problem *p, double margin) {
  int32_t *bidders = p->heap, count = 0;
  for (int32_t i = 0; i < p->A.rows; i++) {
    const int32_t slot = reprice(p, i);
    if (!takes_part(p, i) || (slot != NONE && excess(p, i, slot) <= margin)) continue;
    if (slot != NONE) p->row_of[p->column_of[i]] = NONE;
    p->column_of[i] = NONE;
    bidders[count++] = i;
  }
  for (int64_t bids = (int64_t)pow(p->A.rows, 1.5); count > 0 && bids > 0; bids -= count) {
    int32_t losers = 0;
    for (int32_t k = 0; k < count; k++) {
      bidders[losers] = bid(p, bidders[k], margin);
      losers += bidders[losers] != NONE;
    }
    count = losers;
  }
  return count == 0;
}

/* What the rows have overpaid comes off the costs, so that searches can match any that are left. */
static void hold_auction(problem *p) {
  for (int fineness = 4; fineness <= 64 && hold_round(p, 1.0 / fineness);) fineness *= 4;
  for (int32_t i = 0; i < p->A.rows; i++) {
    const int32_t slot = reprice(p, i);
    if (slot != NONE) p->costs[slot] -= excess(p, i, slot);
  }
}

/* Matches rows until the searches have settled more than `most` columns, or one fails. Returns
 * whether it has come to an end. */
static bool search(problem *p, int64_t most, int32_t *unmatched) {
  int32_t i = 0;
  for (; i < p->A.rows && most >= 0; i++) {
    if (p->column_of[i] != NONE || !takes_part(p, i)) continue;
    if (!find_path(p, i)) return *unmatched = i, true;
    augment(p, i);
    most -= p->settled;
  }
  return i == p->A.rows;
}

/* Only the sum of a matched pair's prices is fixed. Half their difference is its tilt. */
static double tilt_of(const problem *p, int32_t j) {
  return (p->row_prices[p->row_of[j]] - p->column_prices[j]) / 2;
}

/* Tilts can grow without bound along a chain. They are centred, and then limited so that scaled
 * vectors have room; the matched entries come to 1 all the same. */
static void set_scales(const problem *p, spry_matching *matching) {
  const double widest = 0.875 * (spry_is_single(p->A.type) ? FLT_MAX_EXP : DBL_MAX_EXP);
  double least = INFINITY, most = -INFINITY;
  for (int32_t j = 0; j < p->A.rows; j++) {
    least = fmin(least, tilt_of(p, j));
    most = fmax(most, tilt_of(p, j));
  }
  for (int32_t j = 0; j < p->A.rows; j++) {
    const double mean = p->column_prices[j] + tilt_of(p, j), limit = widest - fabs(mean);
    const double tilt = fmax(-limit, fmin(limit, tilt_of(p, j) - (least + most) / 2));
    matching->row_scales[j] = ldexp(1, (int)floor(mean + tilt + 0.5));
    matching->column_scales[j] = ldexp(1, (int)ceil(mean - tilt - 0.5));
  }
}

static spry_status allocate(spry_workspace *w, problem *p) {
  SPRY_TRY(spry_scratch_reals(w, p->A.nnz, &p->costs));
  double **reals[] = {&p->row_prices, &p->column_prices, &p->distances, NULL};
  int32_t **indices[] = {&p->column_of, &p->reached_from, &p->heap, &p->places, NULL};
  for (int k = 0; reals[k]; k++) SPRY_TRY(spry_scratch_reals(w, p->A.rows, reals[k]));
  for (int k = 0; indices[k]; k++) SPRY_TRY(spry_scratch_indices(w, p->A.rows, indices[k]));
  for (int32_t j = 0; j < p->A.rows; j++)
    p->distances[j] = INFINITY, p->row_of[j] = p->column_of[j] = NONE;
  return SPRY_OK;
}

spry_status spry_match(spry_workspace *w, spry_mat *A, spry_matching *matching) {
  SPRY_LOCAL_MAT *csr = NULL;
  SPRY_TRY(spry_scratch_indices(w, A->shape.rows, &matching->rows));
  SPRY_TRY(spry_scratch_reals(w, A->shape.rows, &matching->row_scales));
  SPRY_TRY(spry_scratch_reals(w, A->shape.rows, &matching->column_scales));

  SPRY_WORKSPACE(own, w->ctx, SPRY_ON_HOST);
  problem p = {.row_of = matching->rows};
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, A, SPRY_ON_HOST, &csr, &p.A));
  SPRY_TRY(allocate(&own, &p));
  matching->is_guess = !set_costs(&p);
  set_first_prices(&p);
  match_greedily(&p);
  matching->unmatched = NONE;
  if (!search(&p, (int64_t)SETTLED_PER_ROW * p.A.rows, &matching->unmatched)) {
    hold_auction(&p);
    search(&p, INT64_MAX, &matching->unmatched);
  }
  p.takes_dense_rows = true;
  match_greedily(&p);
  if (matching->unmatched == NONE) search(&p, INT64_MAX, &matching->unmatched);
  if (matching->unmatched == NONE) set_scales(&p, matching);
  return SPRY_OK;
}
