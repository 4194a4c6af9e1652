#include "solver/guesses.h"

#include <string.h>

static const size_t table_bytes = (SPRY_MAX_GUESSES + 1) * sizeof(spry_scalar);

static spry_basis_call on_basis(spry_guesses *g, spry_basis_task task, spry_vec *const *basis,
                                int count, spry_vec *x) {
  return (spry_basis_call){
      task, basis, count, {x}, .epilogue.scalars = &g->scalars, .ignores_stop = true};
}

/* c = W^H w */
static spry_status dot_with(spry_guesses *g, spry_comm *comm, int count, spry_vec *w,
                            spry_scalar *c) {
  const spry_basis_call dots = on_basis(g, SPRY_MULTI_DOT, g->W, count, w);
  SPRY_TRY(spry_run_basis(&dots));
  SPRY_TRY(
      spry_mirror_store(&g->scalars, sizeof(spry_scalars), count * (int64_t)sizeof *c, c, NULL));
  return spry_allreduce_sum(comm, c, count);
}

/* x -= basis c */
static spry_status subtract(spry_guesses *g, spry_vec *const *basis, int count,
                            const spry_scalar *c, spry_vec *x) {
  const spry_basis_call sum = on_basis(g, SPRY_SUBTRACT, basis, count, x);
  if (count == 0) return SPRY_OK;
  SPRY_TRY(
      spry_mirror_load(&g->scalars, sizeof(spry_scalars), count * (int64_t)sizeof *c, c, NULL));
  return spry_run_basis(&sum);
}

static spry_status weigh(const spry_guessed_system *s, spry_vec *r) {
  return s->D ? spry_scale_by(SPRY_OP_N, s->D, r, r) : SPRY_OK;
}

/* Makes W[j] from U[j], and both free of the vectors before them, by Gram-Schmidt that is repeated
 * if it cancels. `c` gets U[j] as it was, in the new basis, and c[j] is 0 if it added nothing. */
static spry_status orthonormalise(spry_guesses *g, const spry_guessed_system *s, int j,
                                  spry_scalar *c) {
  spry_scalar dots[SPRY_MAX_GUESSES];
  memset(c, 0, (size_t)(j + 1) * sizeof *c);
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->A, g->U[j], g->W[j]));
  SPRY_TRY(weigh(s, g->W[j]));
  for (int pass = 0; pass < 2; pass++) {
    SPRY_TRY(dot_with(g, s->A->comm, j + 1, g->W[j], dots));
    double square = dots[j].re;
    for (int i = 0; i < j; i++)
      square -= pow(spry_abs(dots[i]), 2), c[i] = spry_plus(c[i], dots[i]);
    SPRY_TRY(subtract(g, g->U, j, dots, g->U[j]));
    SPRY_TRY(subtract(g, g->W, j, dots, g->W[j]));
    if (!(square > dots[j].re / 2 && isnormal(square))) continue;
    c[j] = spry_real(sqrt(square));
    SPRY_TRY(spry_vec_rescale(spry_real(1 / c[j].re), g->U[j]));
    return spry_vec_rescale(spry_real(1 / c[j].re), g->W[j]);
  }
  return SPRY_OK;
}

/* The space stays, and only its basis changes. It is lost if A has become singular on it. */
static spry_status follow_values(spry_guesses *g, const spry_guessed_system *s) {
  spry_scalar old[SPRY_MAX_GUESSES], renewed[SPRY_MAX_GUESSES][SPRY_MAX_GUESSES] = {0};
  const int count = g->count;
  if (g->stamp == s->stamp) return SPRY_OK;
  g->stamp = s->stamp, g->count = 0; /* unless all goes well */
  for (int j = 0; j < count; j++) {
    SPRY_TRY(orthonormalise(g, s, j, old));
    if (spry_is_zero(old[j])) return SPRY_OK;
    for (int k = 0; k < count; k++)
      for (int i = 0; i <= j; i++)
        renewed[k][i] = spry_plus(renewed[k][i], spry_times(old[i], g->solutions[k][j]));
  }
  memcpy(g->solutions, renewed, sizeof renewed);
  g->count = count;
  return SPRY_OK;
}

spry_status spry_improve_guess(spry_guesses *g, const spry_guessed_system *s, double *first_norm) {
  spry_scalar c[SPRY_MAX_GUESSES];
  SPRY_TRY(follow_values(g, s));
  if (g->count == 0) return SPRY_OK;
  SPRY_TRY(spry_residual(s->A, s->b, s->x, s->r));
  SPRY_TRY(spry_vec_norm(s->A->comm, s->r, first_norm));
  SPRY_TRY(weigh(s, s->r));
  SPRY_TRY(dot_with(g, s->A->comm, g->count, s->r, c));
  for (int i = 0; i < g->count; i++)
    if (!spry_is_finite(c[i])) return SPRY_OK;
  SPRY_TRY(spry_vec_fill(s->d, 0));
  SPRY_TRY(subtract(g, g->U, g->count, c, s->d));
  return spry_vec_combine(spry_real(-1), s->d, spry_real(1), s->x);
}

/* Householder reflections on coefficients. A normal has the square 2, or is zero. */

static void reflect(const spry_scalar *normal, int count, spry_scalar *x) {
  spry_scalar along = spry_real(0);
  for (int i = 0; i < count; i++) along = spry_plus(along, spry_times(spry_conj(normal[i]), x[i]));
  for (int i = 0; i < count; i++) x[i] = spry_minus(x[i], spry_times(along, normal[i]));
}

/* The one that takes x's elements from `first` on to a multiple of this axis. */
static void find_normal(const spry_scalar *x, int first, int count, int axis, spry_scalar *normal) {
  double norm = 0;
  for (int i = first; i < count; i++) norm = hypot(norm, spry_abs(x[i]));
  const double on_axis = spry_abs(x[axis]), length = sqrt(norm) * sqrt(norm + on_axis);
  memset(normal, 0, (size_t)count * sizeof *normal);
  if (norm == 0) return;
  for (int i = first; i < count; i++) normal[i] = spry_over(x[i], spry_real(length));
  normal[axis] = on_axis > 0 ? spry_times(normal[axis], spry_real(1 + norm / on_axis))
                             : spry_real(norm / length);
}

/* The unit vector that no solution but the oldest has a part in, from their QR factorisation. */
static void find_spare_direction(const spry_guesses *g, spry_scalar *direction) {
  spry_scalar normals[SPRY_MAX_GUESSES][SPRY_MAX_GUESSES], x[SPRY_MAX_GUESSES];
  const int count = g->count;
  for (int k = 0; k < count - 1; k++) {
    memcpy(x, g->solutions[k + 1], sizeof x);
    for (int j = 0; j < k; j++) reflect(normals[j], count, x);
    find_normal(x, k, count, k, normals[k]);
  }
  for (int i = 0; i < count; i++) direction[i] = spry_real(i == count - 1);
  for (int k = count - 2; k >= 0; k--) reflect(normals[k], count, direction);
}

static spry_status reflect_basis(spry_guesses *g, spry_vec *const *basis, int count,
                                 const spry_scalar *normal, spry_vec *spare) {
  SPRY_TRY(spry_vec_fill(spare, 0));
  SPRY_TRY(subtract(g, basis, count, normal, spare));
  for (int j = 0; j < count - 1; j++)
    SPRY_TRY(spry_vec_combine(spry_conj(normal[j]), spare, spry_real(1), basis[j]));
  return SPRY_OK;
}

/* One reflection makes that direction the last vector, which is then free. */
static spry_status drop_oldest(spry_guesses *g, const spry_guessed_system *s) {
  spry_scalar direction[SPRY_MAX_GUESSES], normal[SPRY_MAX_GUESSES];
  const int count = g->count;
  find_spare_direction(g, direction);
  find_normal(direction, 0, count, count - 1, normal);
  g->count = 0; /* unless all goes well */
  SPRY_TRY(reflect_basis(g, g->U, count, normal, s->d));
  SPRY_TRY(reflect_basis(g, g->W, count, normal, s->r));
  memmove(g->solutions, g->solutions + 1, (size_t)(count - 1) * sizeof *g->solutions);
  for (int k = 0; k < count - 1; k++) reflect(normal, count, g->solutions[k]);
  g->count = count - 1;
  return SPRY_OK;
}

static spry_status make_room(spry_guesses *g, const spry_guessed_system *s) {
  if (!g->scalars.ctx)
    g->scalars =
        spry_mirror_make(spry_mat_context(s->A), (int64_t)(sizeof(spry_scalars) + table_bytes));
  SPRY_TRY(spry_mirror_place(&g->scalars, spry_mat_placement(s->A)));
  if (!g->U[g->count]) SPRY_TRY(spry_mat_vector_of(s->A, s->x->size, &g->U[g->count]));
  return g->W[g->count] ? SPRY_OK : spry_mat_work_vector(s->A, &g->W[g->count]);
}

/* Most of x lies in the space already. That part goes before A is applied, so that W[j] is not the
 * small difference of large products. Coefficients are in units of |b|, which changes no span. */
spry_status spry_remember_solution(spry_guesses *g, const spry_guessed_system *s, int most) {
  spry_scalar known[SPRY_MAX_GUESSES] = {0};
  if (!isnormal(s->b_norm) || !spry_fits(s->x->type, spry_real(1 / s->b_norm))) return SPRY_OK;
  SPRY_TRY(follow_values(g, s));
  if (g->count == most) SPRY_TRY(drop_oldest(g, s));
  SPRY_TRY(make_room(g, s));
  const int j = g->count;
  spry_scalar *solution = g->solutions[j];
  SPRY_TRY(SPRY_RUN_FUSED(scaled_copy, {s->x, g->U[j]}, .k = {spry_real(1 / s->b_norm)}));
  SPRY_TRY(SPRY_RUN_FUSED(scaled_copy, {s->b, s->r}, .k = {spry_real(1 / s->b_norm)}));
  SPRY_TRY(weigh(s, s->r));
  if (j > 0) SPRY_TRY(dot_with(g, s->A->comm, j, s->r, known));
  SPRY_TRY(subtract(g, g->U, j, known, g->U[j]));
  SPRY_TRY(orthonormalise(g, s, j, solution));
  if (!(solution[j].re > spry_epsilon_of(s->x->type))) return SPRY_OK;
  for (int k = 0; k < j; k++) {
    solution[k] = spry_plus(solution[k], known[k]);
    g->solutions[k][j] = spry_real(0);
  }
  g->count++;
  return SPRY_OK;
}

void spry_forget_solutions(spry_guesses *g) {
  for (int j = 0; j < SPRY_MAX_GUESSES; j++) spry_vec_destroy(g->U[j]), spry_vec_destroy(g->W[j]);
  if (g->scalars.ctx) spry_mirror_free(&g->scalars);
  memset(g, 0, sizeof *g);
}
