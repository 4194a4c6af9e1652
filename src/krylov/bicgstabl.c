/* BiCGStab(l), after Sleijpen and Fokkema: l steps of BiCG, and then a polynomial of degree l that
 * minimises the residual. Each BiCG step counts as an iteration. It solves A M y = r, and M y is
 * the correction. */
#include "backend/kernels/tables.h"
#include "krylov/method.h"

/* r[i] and u[i] are (A M)^i times the residual and the direction, for i = 0 to l. */
typedef struct {
  spry_vec *const *r, *const *u, *shadow, *spare, *y;
} vectors;

static vectors vectors_of(const spry_krylov_state *s) {
  const int l = s->system->period;
  spry_vec *const *r = s->work + SPRY_R, *const *u = r + l + 1;
  return (vectors){r, u, u[l + 1], u[l + 2], s->work[SPRY_D]};
}

static spry_needs needs(const spry_options *options) {
  const int64_t l = options->ell;
  return (spry_needs){(int32_t)l, 2 * l + 5, spry_bicgstabl_row(l, l + 1)};
}

static spry_status start(spry_krylov_state *s) {
  const vectors v = vectors_of(s);
  SPRY_TRY(SPRY_CLEAR(v.u[0]));
  return spry_vec_copy(v.r[0], v.shadow);
}

/* x[1] = A M x[0], and its dot product with the shadow residual. */
static spry_status extend(spry_krylov_state *s, spry_scalar_update update, spry_vec *const *x) {
  const vectors v = vectors_of(s);
  spry_vec *z = spry_image(s, x[0], v.spare);
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, x[0], z));
  return spry_spmv_step(s, update, z, x[1], v.shadow);
}

static spry_status minimise(spry_krylov_state *s) {
  const vectors v = vectors_of(s);
  const int l = s->system->period;
  SPRY_TRY(extend(s, SPRY_NO_UPDATE, v.r + l - 1));
  for (int a = 1; a <= l; a += 2)
    SPRY_TRY(SPRY_BASIS_STEP(
        s, MULTI_DOT, a + 2 > l ? SPRY_UPDATE_bicgstabl_minimise : SPRY_NO_UPDATE, v.r, l + 1,
        {v.r[a], a < l ? v.r[a + 1] : NULL}, {spry_bicgstabl_row(l, a)}));
  SPRY_TRY(SPRY_BASIS_STEP(s, SUBTRACT, SPRY_NO_UPDATE, v.r, l, {v.y}, {l}));
  SPRY_TRY(SPRY_BASIS_STEP(s, SUBTRACT, SPRY_NO_UPDATE, v.u + 1, l, {v.u[0]}));
  SPRY_TRY(SPRY_BASIS_STEP(s, SUBTRACT, SPRY_NO_UPDATE, v.r + 1, l, {v.r[0]}));
  return SPRY_STEP(s, dot, SPRY_UPDATE_end, v.r[0], v.r[0]);
}

static spry_status iterate(spry_krylov_state *s, int j) {
  const vectors v = vectors_of(s);
  const bool is_last = j == s->system->period - 1;
  SPRY_TRY(j == 0 ? SPRY_STEP(s, dot, SPRY_UPDATE_bicgstabl_beta, v.shadow, v.r[0])
                  : extend(s, SPRY_UPDATE_bicgstabl_beta, v.r + j - 1));
  for (int i = 0; i <= j; i++)
    SPRY_TRY(SPRY_STEP(s, bicgstabl_direction, SPRY_NO_UPDATE, v.r[i], v.u[i]));
  SPRY_TRY(extend(s, SPRY_UPDATE_alpha, v.u + j));
  for (int i = 1; i <= j; i++)
    SPRY_TRY(SPRY_STEP(s, bicgstabl_residual, SPRY_NO_UPDATE, v.u[i + 1], v.r[i]));
  SPRY_TRY(SPRY_STEP(s, advance, is_last ? SPRY_UPDATE_bicgstab_half : SPRY_UPDATE_end, v.u[0],
                     v.u[1], NULL, v.y, v.r[0]));
  return is_last ? minimise(s) : SPRY_OK;
}

static spry_status correction(spry_krylov_state *s, spry_vec **d) {
  return spry_preconditioned_correction(s, vectors_of(s).spare, d);
}

const spry_method spry_bicgstabl_method = {.needs = needs,
                                           .options = "ell",
                                           .survives_breakdown = true,
                                           .start = start,
                                           .iterate = iterate,
                                           .correction = correction};
