/* The checks of products and solves. The host works on the format's own arrays, so a plan that is
 * wrong or stale shows too. */
#include "backend/verify/verify.h"

#include <stdio.h>
#include <string.h>

enum { ROUNDINGS = 8 }; /* beside one for each term, and twice that in complex numbers */

/* A call on host copies, whose y is the one from before. */
typedef struct {
  spry_sparse A;
  spry_product p;
  int32_t x_rows, y_rows;
} operands;

static int64_t place_of(spry_dense block, int64_t i, int64_t column) {
  return i * block.row_step + column * block.column_step;
}

static int64_t extent(const operands *o, spry_dense block, int32_t rows) {
  return rows > 0 ? place_of(block, rows - 1, o->p.columns - 1) + 1 : 0;
}

static double size_at(const operands *o, const void *array, int64_t place) {
  return array ? spry_finite_size(spry_load(o->A.type, array, place)) : 1;
}

static double slack_of(const operands *o, double terms, double scale) {
  return spry_slack(o->A.type, 2 * (ROUNDINGS + terms), scale);
}

/* For each row of F x in one column: the size of its terms, and how far rounding can move it. */
typedef struct {
  double size, slack;
} bound;

static void bound_product(const operands *o, int32_t column, bound *bounds) {
  const spry_product *p = &o->p;
  for (int32_t i = 0; i < o->y_rows; i++) bounds[i] = (bound){0, 0};
  for (int32_t i = 0; i < o->A.rows; i++) {
    const spry_row row = spry_row_at(&o->A, i);
    for (int32_t k = 0; k < row.length; k++) {
      const int32_t j = spry_column(&o->A, row, k);
      if (j == SPRY_PADDING) continue;
      bound *b = &bounds[p->transposed ? j : i];
      b->size += size_at(o, o->A.values, spry_slot(&o->A, row, k)) *
                 size_at(o, p->x.data, place_of(p->x, p->transposed ? i : j, column));
      b->slack++; /* counts the terms for now */
    }
  }
  for (int32_t i = 0; i < o->y_rows; i++)
    bounds[i].slack = slack_of(o, bounds[i].slack, bounds[i].size);
}

/* Each unknown has its own rounding, and inherits that of the unknowns in its row. */
static spry_status bound_solve(spry_trial *trial, const operands *o, int32_t column, void *unknowns,
                               bound *bounds) {
  const spry_sparse *A = &o->A;
  const spry_product *p = &o->p;
  const spry_dense x = {(char *)p->x.data + place_of(p->x, 0, column) * spry_type_size(A->type),
                        p->x.row_step, 1};
  const spry_product bare = {.task = p->task,
                             .alpha = spry_real(1),
                             .columns = 1,
                             .x = x,
                             .y = {unknowns, 1, A->rows},
                             .right = p->right};
  SPRY_TRY(trial->host.backend->matrix->solve(&trial->host, A, NULL, &bare));

  for (int32_t step = 0; step < A->rows; step++) {
    const int32_t i = spry_is_upper(p->task) ? A->rows - 1 - step : step;
    const spry_row row = spry_row_at(A, i);
    const spry_half_row half = spry_half_of(A, row, spry_is_upper(p->task));
    double terms = size_at(o, p->right, i) * size_at(o, x.data, place_of(x, i, 0)), inherited = 0;
    for (int32_t k = half.begin; k < half.end; k++) {
      const int32_t j = spry_column(A, row, k);
      if (j == SPRY_PADDING) continue;
      const double entry = size_at(o, A->values, spry_slot(A, row, k));
      terms += entry * bounds[j].size;
      inherited += entry * bounds[j].slack;
    }
    const double pivot = spry_is_unit(p->task) ? 1 : size_at(o, A->values, half.diagonal_slot);
    const double size = size_at(o, unknowns, i);
    bounds[i] = (bound){size, (slack_of(o, half.end - half.begin, terms) + inherited) / pivot +
                                  slack_of(o, 0, terms / pivot)};
  }
  for (int32_t i = 0; i < A->rows; i++) {
    bounds[i].size *= size_at(o, p->left, i);
    bounds[i].slack *= size_at(o, p->left, i);
  }
  return SPRY_OK;
}

static spry_status compare(spry_trial *trial, const operands *o, const void *on_device,
                           const void *on_host) {
  const spry_product *p = &o->p;
  const spry_type type = o->A.type;
  const bool solves = p->task != SPRY_MULTIPLY;
  const double alpha = spry_finite_size(p->alpha), beta = spry_finite_size(p->beta);
  bound *bounds;
  void *unknowns;
  SPRY_TRY(spry_trial_memory(trial, o->y_rows * (int64_t)sizeof *bounds, (void **)&bounds));
  SPRY_TRY(spry_trial_memory(trial, o->y_rows * spry_type_size(type), &unknowns));
  for (int32_t column = 0; column < p->columns; column++) {
    if (solves)
      SPRY_TRY(bound_solve(trial, o, column, unknowns, bounds));
    else
      bound_product(o, column, bounds);
    for (int32_t i = 0; i < o->y_rows; i++) {
      const int64_t place = place_of(p->y, i, column);
      const spry_scalar got = spry_load(type, on_device, place),
                        wanted = spry_load(type, on_host, place);
      const double old = beta * size_at(o, p->y.data, place);
      if (spry_agree(got, wanted,
                     alpha * bounds[i].slack + slack_of(o, 0, alpha * bounds[i].size + old)))
        continue;
      char kernel[64];
      snprintf(kernel, sizeof kernel, "column %d of a %s", column, solves ? "solve" : "product");
      return spry_disagree(kernel, "row", i, got, wanted);
    }
  }
  return SPRY_OK;
}

/* The sums are of the device's y, so that its rounding is not counted twice. */
static spry_status compare_dots(spry_trial *trial, const operands *o, const spry_product *product,
                                void *y) {
  spry_fused_args dot_and_norm = {
      .id = SPRY_FUSED_dot_and_norm, .type = o->A.type, .size = o->y_rows, .vectors = {NULL, y}};
  spry_scalars *scalars;
  SPRY_TRY(spry_fetch(trial, product->onto, dot_and_norm.size * spry_type_size(dot_and_norm.type),
                      &dot_and_norm.vectors[0]));
  SPRY_TRY(spry_fetch(trial, product->scalars, sizeof *scalars, (void **)&scalars));
  return spry_expect_sums(trial, &dot_and_norm, scalars->sum);
}

static spry_status run(const spry_backend *backend, spry_device *device, const spry_sparse *A,
                       spry_plan *plan, const spry_product *p) {
  return (p->task == SPRY_MULTIPLY ? backend->matrix->multiply : backend->matrix->solve)(device, A,
                                                                                         plan, p);
}

static spry_status check_product(spry_trial *trial, const spry_sparse *A, spry_plan *plan,
                                 const spry_product *product) {
  spry_scalars *scalars;
  SPRY_TRY(spry_fetch(trial, product->scalars, sizeof *scalars, (void **)&scalars));
  if (scalars && scalars->stop) return run(trial->genuine, trial->device, A, plan, product);

  operands o = {.p = *product,
                .x_rows = product->transposed ? A->rows : A->cols,
                .y_rows = product->transposed ? A->cols : A->rows};
  const int64_t size = spry_type_size(A->type), y_bytes = extent(&o, product->y, o.y_rows) * size;
  o.p.onto = o.p.scalars = NULL;
  SPRY_TRY(spry_fetch_matrix(trial, A, &o.A));
  SPRY_TRY(spry_fetch(trial, product->left, o.y_rows * size, (void **)&o.p.left));
  SPRY_TRY(spry_fetch(trial, product->right, o.x_rows * size, (void **)&o.p.right));
  SPRY_TRY(
      spry_fetch(trial, product->x.data, extent(&o, product->x, o.x_rows) * size, &o.p.x.data));
  SPRY_TRY(spry_fetch(trial, product->y.data, y_bytes, &o.p.y.data));
  spry_product twin = o.p;
  SPRY_TRY(spry_fetch(trial, product->y.data, y_bytes, &twin.y.data));

  void *on_device;
  SPRY_TRY(run(trial->genuine, trial->device, A, plan, product));
  SPRY_TRY(run(trial->host.backend, &trial->host, &o.A, NULL, &twin));
  SPRY_TRY(spry_fetch(trial, product->y.data, y_bytes, &on_device));
  if (memcmp(on_device, twin.y.data, (size_t)y_bytes) != 0)
    SPRY_TRY(compare(trial, &o, on_device, twin.y.data));
  return scalars ? compare_dots(trial, &o, product, on_device) : SPRY_OK;
}

/* The product is checked alone first, and then stands for the one within the step. */
static spry_status check_relaxation(spry_trial *trial, const spry_sparse *A, spry_plan *plan,
                                    const spry_product *p) {
  enum { WEIGHTS, B, X, AX, Y, VECTORS };
  const spry_product bare = {.alpha = spry_real(1), .columns = 1, .x = p->x, .y = p->y};
  const void *const arrays[] = {p->left, p->right, p->x.data, p->y.data, p->y.data};
  void *copies[VECTORS];
  SPRY_TRY(check_product(trial, A, plan, &bare));
  for (int j = 0; j < VECTORS; j++) {
    if (j == Y) SPRY_TRY(run(trial->genuine, trial->device, A, plan, p));
    SPRY_TRY(spry_fetch(trial, arrays[j], A->rows * spry_type_size(A->type), &copies[j]));
  }
  for (int32_t i = 0; i < A->rows; i++) {
    spry_scalar v[VECTORS];
    for (int j = 0; j < VECTORS; j++)
      v[j] = copies[j] ? spry_load(A->type, copies[j], i) : spry_real(1);
    const spry_scalar kept = spry_times(p->keep, v[X]), step = spry_times(p->alpha, v[WEIGHTS]);
    const spry_scalar wanted = spry_plus(kept, spry_times(step, spry_minus(v[B], v[AX])));
    const double scale = spry_abs(kept) + spry_abs(step) * (spry_abs(v[B]) + spry_abs(v[AX]));
    if (!spry_agree(v[Y], wanted, spry_slack(A->type, 2 * ROUNDINGS, scale)))
      return spry_disagree("a relaxation", "row", i, v[Y], wanted);
  }
  return SPRY_OK;
}

spry_status spry_verify_product(spry_trial *trial, const spry_sparse *A, spry_plan *plan,
                                const spry_product *product) {
  return (product->relaxes ? check_relaxation : check_product)(trial, A, plan, product);
}
