/* The checks of SpMV, SpMM and triangular solves. The host works on the format's own arrays, so a
 * plan that is wrong or stale shows too. */
#include "backend/verify/verify.h"

#include <stdio.h>
#include <string.h>

enum { ROUNDINGS = 8 }; /* beside one for each term, and twice that in complex numbers */

/* An SpMM or a solve on host copies, whose y is the one from before. The host runs `twin`, which
 * is the same with a y of its own. */
typedef struct {
  spry_sparse A;
  spry_dense_operands p, twin;
  spry_task task;
  bool transposed;
  void *left, *right;
  int32_t y_rows;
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

static void bound_spmv(const operands *o, int32_t column, bound *bounds) {
  const spry_dense_operands *p = &o->p;
  for (int32_t i = 0; i < o->y_rows; i++) bounds[i] = (bound){0, 0};
  for (int32_t i = 0; i < o->A.rows; i++) {
    const spry_row row = spry_row_at(&o->A, i);
    for (int32_t k = 0; k < row.length; k++) {
      const int32_t j = spry_column(&o->A, row, k);
      if (j == SPRY_PADDING) continue;
      bound *b = &bounds[o->transposed ? j : i];
      b->size += size_at(o, o->A.values, spry_slot(&o->A, row, k)) *
                 size_at(o, p->x.data, place_of(p->x, o->transposed ? i : j, column));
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
  const spry_dense_operands *p = &o->p;
  const spry_dense x = {(char *)p->x.data + place_of(p->x, 0, column) * spry_type_size(A->type),
                        p->x.row_step, 1};
  const spry_dense_operands bare = {spry_real(1), spry_real(0), 1, x, {unknowns, 1, A->rows}};
  SPRY_TRY(SPRY_JOB(&trial->host, solve, *A, NULL, o->task, bare, .right = o->right));

  for (int32_t step = 0; step < A->rows; step++) {
    const int32_t i = spry_is_upper(o->task) ? A->rows - 1 - step : step;
    const spry_row row = spry_row_at(A, i);
    const spry_half_row half = spry_half_of(A, row, spry_is_upper(o->task));
    double terms = size_at(o, o->right, i) * size_at(o, x.data, place_of(x, i, 0)), inherited = 0;
    for (int32_t k = half.begin; k < half.end; k++) {
      const int32_t j = spry_column(A, row, k);
      if (j == SPRY_PADDING) continue;
      const double entry = size_at(o, A->values, spry_slot(A, row, k));
      terms += entry * bounds[j].size;
      inherited += entry * bounds[j].slack;
    }
    const double pivot = spry_is_unit(o->task) ? 1 : size_at(o, A->values, half.diagonal_slot);
    const double size = size_at(o, unknowns, i);
    bounds[i] = (bound){size, (slack_of(o, half.end - half.begin, terms) + inherited) / pivot +
                                  slack_of(o, 0, terms / pivot)};
  }
  for (int32_t i = 0; i < A->rows; i++) {
    bounds[i].size *= size_at(o, o->left, i);
    bounds[i].slack *= size_at(o, o->left, i);
  }
  return SPRY_OK;
}

static spry_status compare(spry_trial *trial, const operands *o, const void *on_device) {
  const spry_dense_operands *p = &o->p;
  const spry_type type = o->A.type;
  const bool solves = o->task != SPRY_MULTIPLY;
  const double alpha = spry_finite_size(p->alpha), beta = spry_finite_size(p->beta);
  bound *bounds;
  void *unknowns;
  SPRY_TRY(spry_trial_memory(trial, o->y_rows * (int64_t)sizeof *bounds, (void **)&bounds));
  SPRY_TRY(spry_trial_memory(trial, o->y_rows * spry_type_size(type), &unknowns));
  for (int32_t column = 0; column < p->columns; column++) {
    if (solves)
      SPRY_TRY(bound_solve(trial, o, column, unknowns, bounds));
    else
      bound_spmv(o, column, bounds);
    for (int32_t i = 0; i < o->y_rows; i++) {
      const int64_t place = place_of(p->y, i, column);
      const spry_scalar got = spry_load(type, on_device, place),
                        wanted = spry_load(type, o->twin.y.data, place);
      const double old = beta * size_at(o, p->y.data, place);
      if (spry_agree(got, wanted,
                     alpha * bounds[i].slack + slack_of(o, 0, alpha * bounds[i].size + old)))
        continue;
      char kernel[64];
      snprintf(kernel, sizeof kernel, "column %d of %s", column, solves ? "a solve" : "an SpMV");
      return spry_disagree(kernel, "row", i, got, wanted);
    }
  }
  return SPRY_OK;
}

/* Replaces the arrays by host copies. */
static spry_status fetch_operands(spry_trial *trial, operands *o) {
  const int64_t size = spry_type_size(o->A.type);
  const int32_t x_rows = o->transposed ? o->A.rows : o->A.cols;
  const spry_sparse A = o->A;
  o->y_rows = o->transposed ? A.cols : A.rows;
  SPRY_TRY(spry_fetch_matrix(trial, &A, &o->A));
  SPRY_TRY(spry_fetch(trial, o->left, o->y_rows * size, &o->left));
  SPRY_TRY(spry_fetch(trial, o->right, x_rows * size, &o->right));
  SPRY_TRY(spry_fetch(trial, o->p.x.data, extent(o, o->p.x, x_rows) * size, &o->p.x.data));
  o->twin = o->p;
  SPRY_TRY(spry_fetch(trial, o->p.y.data, extent(o, o->p.y, o->y_rows) * size, &o->twin.y.data));
  return spry_fetch(trial, o->p.y.data, extent(o, o->p.y, o->y_rows) * size, &o->p.y.data);
}

static spry_status expect_y(spry_trial *trial, const operands *o, const void *y) {
  const int64_t bytes = extent(o, o->p.y, o->y_rows) * spry_type_size(o->A.type);
  void *got;
  SPRY_TRY(spry_fetch(trial, y, bytes, &got));
  return memcmp(got, o->twin.y.data, (size_t)bytes) == 0 ? SPRY_OK : compare(trial, o, got);
}

spry_status spry_verify_multiply(spry_trial *trial, const spry_multiply_args *p) {
  operands o = {p->A, p->on, .transposed = p->transposed};
  SPRY_TRY(fetch_operands(trial, &o));
  SPRY_TRY(trial->genuine->kernels.multiply(trial->device, p));
  SPRY_TRY(SPRY_JOB(&trial->host, multiply, o.A, NULL, o.twin, p->transposed, p->conjugated));
  return expect_y(trial, &o, p->on.y.data);
}

spry_status spry_verify_solve(spry_trial *trial, const spry_solve_args *p) {
  operands o = {p->A, p->on, .task = p->task, .left = p->left, .right = p->right};
  SPRY_TRY(fetch_operands(trial, &o));
  SPRY_TRY(trial->genuine->kernels.solve(trial->device, p));
  SPRY_TRY(SPRY_JOB(&trial->host, solve, o.A, NULL, o.task, o.twin, o.left, o.right));
  return expect_y(trial, &o, p->on.y.data);
}

/* The dot products are of the device's y, so that its rounding is not counted twice. */
spry_status spry_verify_spmv_dot(spry_trial *trial, const spry_spmv_dot_args *p) {
  spry_scalars *scalars;
  SPRY_TRY(spry_fetch(trial, p->scalars, sizeof *scalars, (void **)&scalars));
  if (scalars->stop) return trial->genuine->kernels.spmv_dot(trial->device, p);
  operands o = {p->A, .p = spry_plain_spmv(p->A, NULL, p->x, p->y).on};
  SPRY_TRY(fetch_operands(trial, &o));
  SPRY_TRY(trial->genuine->kernels.spmv_dot(trial->device, p));
  SPRY_TRY(SPRY_JOB(&trial->host, multiply, o.A, .on = o.twin));
  SPRY_TRY(expect_y(trial, &o, p->y));

  spry_fused_args dots = {SPRY_FUSED_dot_and_norm, p->A.type, .size = p->A.rows};
  SPRY_TRY(spry_fetch(trial, p->onto, dots.size * spry_type_size(dots.type), &dots.vectors[0]));
  SPRY_TRY(spry_fetch(trial, p->y, dots.size * spry_type_size(dots.type), &dots.vectors[1]));
  SPRY_TRY(spry_fetch(trial, p->scalars, sizeof *scalars, (void **)&scalars));
  return spry_expect_sums(trial, &dots, scalars->sum);
}

/* The SpMV is checked alone first, and then stands for the one within the step. */
spry_status spry_verify_relax(spry_trial *trial, const spry_relax_args *p) {
  enum { WEIGHTS, B, X, AX, Y, VECTORS };
  const spry_sparse *A = &p->A;
  const spry_multiply_args bare = spry_plain_spmv(*A, p->plan, p->x, p->y);
  const void *const arrays[] = {p->weights, p->b, p->x, p->y, p->y};
  void *copies[VECTORS];
  SPRY_TRY(spry_verify_multiply(trial, &bare));
  for (int j = 0; j < VECTORS; j++) {
    if (j == Y) SPRY_TRY(trial->genuine->kernels.relax(trial->device, p));
    SPRY_TRY(spry_fetch(trial, arrays[j], A->rows * spry_type_size(A->type), &copies[j]));
  }
  for (int32_t i = 0; i < A->rows; i++) {
    spry_scalar v[VECTORS];
    for (int j = 0; j < VECTORS; j++)
      v[j] = copies[j] ? spry_load(A->type, copies[j], i) : spry_real(1);
    const spry_scalar kept = spry_times(p->keep, v[X]), step = spry_times(p->step, v[WEIGHTS]);
    const spry_scalar wanted = spry_plus(kept, spry_times(step, spry_minus(v[B], v[AX])));
    const double scale = spry_abs(kept) + spry_abs(step) * (spry_abs(v[B]) + spry_abs(v[AX]));
    if (!spry_agree(v[Y], wanted, spry_slack(A->type, 2 * ROUNDINGS, scale)))
      return spry_disagree("a relaxation", "row", i, v[Y], wanted);
  }
  return SPRY_OK;
}

/* Many iterations have no tight bound, so they run as steps, each of which is checked. */
spry_status spry_verify_cg(spry_trial *trial, const spry_cg_args *p) {
  return spry_cg_by_steps(trial->device, &trial->device->backend->kernels, p);
}
