/* BiCGStab(l), after Sleijpen and Fokkema: l steps of BiCG, and then a polynomial of degree l that
 * makes the residual least. Each BiCG step counts as an iteration. It solves A M y = r, and M y is
 * the correction. */
#include "kernels/tables.h"
#include "krylov/method.h"

/* r[i] and u[i] are (A M)^i times the residual and the direction, for i = 0 to l. */
typedef struct {
  spry_vec *const *r, *const *u, *shadow, *spare, *y;
} vectors;

static vectors vectors_of(const spry_track *t) {
  const int l = t->system->period;
  spry_vec *const *r = t->work + SPRY_R, *const *u = r + l + 1;
  return (vectors){r, u, u[l + 1], u[l + 2], t->work[SPRY_D]};
}

static spry_needs needs(const spry_options *options) {
  const int64_t l = options->ell;
  return (spry_needs){(int32_t)l, 2 * l + 5, spry_bicgstabl_row(l, l + 1)};
}

static spry_status start(spry_track *t) {
  const vectors v = vectors_of(t);
  SPRY_TRY(SPRY_CLEAR(v.u[0]));
  return spry_vec_copy(v.r[0], v.shadow);
}

/* x[1] = A M x[0], and its product with the shadow. */
static spry_status extend(spry_track *t, spry_rule rule, spry_vec *const *x) {
  const vectors v = vectors_of(t);
  spry_vec *z = spry_image(t, x[0], v.spare);
  SPRY_TRY(spry_precondition(t, SPRY_OP_N, x[0], z));
  return spry_product_step(t, rule, z, x[1], v.shadow);
}

static spry_status minimise(spry_track *t) {
  const vectors v = vectors_of(t);
  const int l = t->system->period;
  SPRY_TRY(extend(t, SPRY_NO_RULE, v.r + l - 1));
  for (int a = 1; a <= l; a += 2)
    SPRY_TRY(SPRY_BASIS_STEP(t, PROJECT, a + 2 > l ? SPRY_RULE_bicgstabl_minimise : SPRY_NO_RULE,
                             v.r, l + 1, {v.r[a], a < l ? v.r[a + 1] : NULL},
                             {spry_bicgstabl_row(l, a)}));
  SPRY_TRY(SPRY_BASIS_STEP(t, SUBTRACT, SPRY_NO_RULE, v.r, l, {v.y}, {l}));
  SPRY_TRY(SPRY_BASIS_STEP(t, SUBTRACT, SPRY_NO_RULE, v.u + 1, l, {v.u[0]}));
  SPRY_TRY(SPRY_BASIS_STEP(t, SUBTRACT, SPRY_NO_RULE, v.r + 1, l, {v.r[0]}));
  return SPRY_STEP(t, dot, SPRY_RULE_end, v.r[0], v.r[0]);
}

static spry_status iterate(spry_track *t, int j) {
  const vectors v = vectors_of(t);
  const bool is_last = j == t->system->period - 1;
  SPRY_TRY(j == 0 ? SPRY_STEP(t, dot, SPRY_RULE_bicgstabl_beta, v.shadow, v.r[0])
                  : extend(t, SPRY_RULE_bicgstabl_beta, v.r + j - 1));
  for (int i = 0; i <= j; i++)
    SPRY_TRY(SPRY_STEP(t, bicgstabl_direction, SPRY_NO_RULE, v.r[i], v.u[i]));
  SPRY_TRY(extend(t, SPRY_RULE_alpha, v.u + j));
  for (int i = 1; i <= j; i++)
    SPRY_TRY(SPRY_STEP(t, bicgstabl_residual, SPRY_NO_RULE, v.u[i + 1], v.r[i]));
  SPRY_TRY(SPRY_STEP(t, advance, is_last ? SPRY_RULE_bicgstab_half : SPRY_RULE_end, v.u[0], v.u[1],
                     NULL, v.y, v.r[0]));
  return is_last ? minimise(t) : SPRY_OK;
}

static spry_status correction(spry_track *t, spry_vec **d) {
  return spry_preconditioned_correction(t, vectors_of(t).spare, d);
}

const spry_method spry_bicgstabl_method = {.needs = needs,
                                           .options = "ell",
                                           .survives_breakdown = true,
                                           .start = start,
                                           .iterate = iterate,
                                           .correction = correction};
