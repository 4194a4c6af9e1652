/* Restarted GMRES and flexible GMRES, preconditioned on the right.
 *
 * Classical Gram-Schmidt runs twice on every vector, but the second run is delayed by a step and
 * shares its two passes over the basis V with the next vector's first. So A M is applied to a u[j]
 * that is not yet the final v[j]. With U = V R the relation is A M U = V H, and the correction is
 * M V R y. Flexible GMRES keeps Z = M U instead, so its preconditioner may vary. */
#include "backend/kernels/tables.h"
#include "krylov/method.h"

static spry_vec *const *basis_of(const spry_krylov_state *s) { return s->work + SPRY_R; }
static spry_vec *const *images_of(const spry_krylov_state *s) {
  return basis_of(s) + s->system->period + 1;
}

static spry_needs needs(const spry_options *options) {
  const int64_t m = options->restart, images = options->method == SPRY_METHOD_fgmres ? m : 1;
  return (spry_needs){(int32_t)m, SPRY_R + m + 1 + images, spry_gmres_r(m, m)};
}

/* Computes w = A M u[j], and the dot products of u[j] and w with the basis. */
static spry_status multiply_and_dot(spry_krylov_state *s, int j, bool is_flexible,
                                    spry_scalar_update update) {
  spry_vec *const *V = basis_of(s), *u = V[j], *w = V[j + 1];
  spry_vec *z = is_flexible ? images_of(s)[j] : spry_image(s, u, images_of(s)[0]);
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, u, z));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->system->A, z, w));
  return SPRY_BASIS_STEP(s, MULTI_DOT, update, V, j + 2, {u, w},
                         {spry_gmres_r(s->system->period, j)});
}

/* A step ends with the norm of the next u. Where M is cheap enough to be applied once too often,
 * that comes with the next dot products, so that a step has only one reduction. */
static spry_status extend(spry_krylov_state *s, int j, bool is_flexible) {
  spry_vec *const *V = basis_of(s);
  const int m = s->system->period;
  const bool works_ahead = spry_is_plain(s->system);
  if (j == 0 || !works_ahead)
    SPRY_TRY(multiply_and_dot(s, j, is_flexible, SPRY_UPDATE_gmres_normalise));
  SPRY_TRY(SPRY_BASIS_STEP(s, SUBTRACT_AND_SCALE, SPRY_NO_UPDATE, V, j, {V[j], V[j + 1]},
                           {spry_gmres_r(m, j), spry_gmres_h(m, j)}));
  if (works_ahead && j + 1 < m)
    return multiply_and_dot(s, j + 1, is_flexible, SPRY_UPDATE_gmres_end_and_normalise);
  return SPRY_STEP(s, dot, SPRY_UPDATE_gmres_end, V[j + 1], V[j + 1]);
}

static void rotate(spry_scalar cosine, double sine, spry_scalar *pair) {
  const spry_scalar a = pair[0], b = pair[1];
  pair[0] = spry_plus(spry_times(spry_conj(cosine), a), spry_times(spry_real(sine), b));
  pair[1] = spry_minus(spry_times(cosine, b), spry_times(spry_real(sine), a));
}

/* Replaces g by the y that minimises |g - H y|. H has k columns, and is overwritten. */
static void solve_least_squares(int64_t m, int64_t k, spry_scalar *table, spry_scalar *g) {
  for (int64_t i = 0; i < k; i++) {
    const spry_scalar *pair = table + spry_gmres_h(m, i) + i;
    const double pivot = hypot(spry_abs(pair[0]), pair[1].re), sine = pair[1].re / pivot;
    const spry_scalar cosine = spry_over(pair[0], spry_real(pivot));
    for (int64_t j = i; j < k; j++) rotate(cosine, sine, table + spry_gmres_h(m, j) + i);
    rotate(cosine, sine, g + i);
  }
  for (int64_t j = k - 1; j >= 0; j--) {
    const spry_scalar *h = table + spry_gmres_h(m, j);
    g[j] = spry_over(g[j], h[j]);
    for (int64_t i = 0; i < j; i++) g[i] = spry_minus(g[i], spry_times(h[i], g[j]));
  }
}

static void multiply_by_r(int64_t m, int64_t k, const spry_scalar *table, spry_scalar *y) {
  for (int64_t j = 0; j < k; j++) {
    const spry_scalar *r = table + spry_gmres_r(m, j);
    for (int64_t i = 0; i < j; i++) y[i] = spry_plus(y[i], spry_times(r[i], y[j]));
    y[j] = spry_times(r[j], y[j]);
  }
}

/* d = Z y, or V R y. The small problem is solved on the host. */
static spry_status combine(spry_krylov_state *s, bool is_flexible) {
  const int64_t m = s->system->period, k = s->seen.iterations, at = spry_gmres_weights(m);
  const int64_t start = sizeof(spry_scalars), size = sizeof(spry_scalar);
  if (k == 0) return SPRY_OK;
  spry_scalar *table = s->spare.data, *y = table + at;
  SPRY_TRY(spry_mirror_store(&s->scalars, start, spry_gmres_r(m, k) * size, table, NULL));
  /* The first element of R is |r|. It is negated because the columns get subtracted. */
  y[0] = spry_negated(table[spry_gmres_r(m, 0)]);
  for (int64_t i = 1; i <= k; i++) y[i] = spry_real(0);
  solve_least_squares(m, k, table, y);
  if (!is_flexible) multiply_by_r(m, k, table, y);
  SPRY_TRY(spry_mirror_load(&s->scalars, start + at * size, k * size, y, NULL));
  SPRY_TRY(SPRY_CLEAR(s->work[SPRY_D]));
  return SPRY_BASIS_STEP(s, SUBTRACT, SPRY_NO_UPDATE, is_flexible ? images_of(s) : basis_of(s), k,
                         {s->work[SPRY_D]}, {at}, .ignores_stop = true);
}

static spry_status iterate(spry_krylov_state *s, int j) { return extend(s, j, false); }

static spry_status correction(spry_krylov_state *s, spry_vec **d) {
  SPRY_TRY(combine(s, false));
  return spry_preconditioned_correction(s, images_of(s)[0], d);
}

const spry_method spry_gmres_method = {.needs = needs,
                                       .options = "restart",
                                       .restarts = true,
                                       .survives_breakdown = true,
                                       .iterate = iterate,
                                       .correction = correction};

static spry_status iterate_flexible(spry_krylov_state *s, int j) { return extend(s, j, true); }

static spry_status flexible_correction(spry_krylov_state *s, spry_vec **d) {
  *d = s->work[SPRY_D];
  return combine(s, true);
}

const spry_method spry_fgmres_method = {.needs = needs,
                                        .is_flexible = true,
                                        .options = "restart",
                                        .restarts = true,
                                        .survives_breakdown = true,
                                        .iterate = iterate_flexible,
                                        .correction = flexible_correction};
