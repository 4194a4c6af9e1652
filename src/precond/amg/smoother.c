/* A smoother is a few steps x += step W (b - A x), where W is diagonal. Chebyshev's differ only in
 * their lengths, which are the inverses of its polynomial's roots, so it keeps no direction. */
#include "backend/kernels/setup/strength.h"
#include "operator/spectrum.h"
#include "precond/amg/hierarchy.h"

enum { POWER_STEPS = 20 };

/* The estimate is from below. The iteration runs on W A less the shift, which widens the gap. */
static const double margin = 1.1, shift = 0.5;

double spry_noise_in(spry_type type) { return 8 * spry_epsilon_of(type); }

/* Roots go in pairs from the two ends, and the pairs in the same order again, so that no partial
 * product grows large. This is Lebedev and Finogenov's order, where the count is a power of two. */
/* NOLINTNEXTLINE(misc-no-recursion): the count halves */
static int64_t root_at(int64_t step, int64_t count) {
  if (count % 2 && step == count - 1) return count / 2;
  const int64_t pair = root_at(step / 2, count / 2);
  return step % 2 ? count - 1 - pair : pair;
}

double spry_smoothing_step(const spry_hierarchy *h, const spry_amg_level *l, int64_t step) {
  if (h->uses_l1) return 4 / (3 * l->radius);
  const double degree = (double)h->M->options.degree, least = 0.6 / degree;
  const int64_t root = root_at(step, h->M->options.degree);
  const double place = cos(M_PI * ((double)root + 0.5) / degree);
  return 2 / (l->radius * (1 + least + (1 - least) * place));
}

/* Power iteration that the host need not wait for: over so few steps, nothing needs rescaling. */
static spry_status estimate_radius(const spry_hierarchy *h, spry_amg_level *l, double *radius) {
  SPRY_LOCAL_VEC *zero = NULL;
  SPRY_LOCAL_VEC *even = NULL;
  SPRY_LOCAL_VEC *odd = NULL;
  SPRY_TRY(spry_amg_vector(h, h->type, spry_rows_on(l), &zero));
  SPRY_TRY(spry_amg_vector(h, h->type, spry_rows_on(l), &even));
  SPRY_TRY(spry_amg_vector(h, h->type, spry_rows_on(l), &odd));
  spry_vec *const x[] = {even, odd};
  const spry_relaxation power = {-shift, -1, l->weights, zero};
  SPRY_TRY(spry_randomise(h->M->A, l->weights, 0, x[0]));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, l->weights, x[0], x[0]));
  for (int step = 0; step < POWER_STEPS; step++)
    SPRY_TRY(spry_mat_relax(SPRY_OP_N, l->A, power, x[step % 2], x[1 - step % 2]));
  double growth;
  SPRY_TRY(spry_growth(h->comm, l->weights, x[1 - POWER_STEPS % 2], x[POWER_STEPS % 2], &growth));
  if (isnormal(growth)) *radius = fmin(*radius, margin * (growth + shift));
  return SPRY_OK;
}

static spry_status check_rows(const spry_hierarchy *h, const spry_amg_level *l,
                              const int32_t *findings) {
  const int32_t rows = spry_rows_on(l);
  if (l == h->levels && findings[SPRY_NON_FINITE_ROW])
    return spry_bad_pivot(h->M, rows - findings[SPRY_NON_FINITE_ROW],
                          "not finite, or beside such an entry,",
                          h->M->options.single ? "single=0" : "scaling the matrix");
  if (l == h->levels && findings[SPRY_ZERO_ROW])
    return spry_bad_pivot(h->M, rows - findings[SPRY_ZERO_ROW], "zero or missing",
                          "precond=ilut matching=1");
  if (!findings[SPRY_NON_FINITE_ROW]) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_ZERO_PIVOT, "precond=amg overflows on level %d; try scaling the matrix",
                   (int)(l - h->levels));
}

static spry_status weigh(const spry_hierarchy *h, spry_amg_level *l, spry_vec *sizes,
                         spry_scalar *bound) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_VEC *found = NULL;
  spry_weigh_row_args p = {.noise = spry_noise_in(h->type), .uses_l1 = h->uses_l1};
  int32_t *findings;
  SPRY_TRY(spry_amg_vector(h, SPRY_I32, SPRY_FINDINGS, &found));
  SPRY_TRY(spry_mat_arrays(l->rows.local, w.side, &p.A));
  SPRY_TRY(spry_array_of(l->all_weights, w.side, SPRY_OVERWRITE, &p.weights));
  SPRY_TRY(spry_array_of(sizes, w.side, SPRY_UPDATE, &p.sizes));
  SPRY_TRY(spry_array_of(found, w.side, SPRY_UPDATE, &p.findings));
  SPRY_TRY(SPRY_RUN_ON(&w, weigh_row, p.A.rows, &p));
  SPRY_TRY(spry_vec_access(found, SPRY_ON_HOST, SPRY_READ, (void **)&findings));
  *bound = spry_real(fmax(1, (double)findings[SPRY_WIDEST_DISC] / SPRY_DISC_UNIT));
  SPRY_TRY(spry_allreduce_max(h->comm, bound, 1));
  SPRY_TRY(check_rows(h, l, findings)); /* only now, since a rank that failed sent no rows */
  return spry_fetch_ghosts(l->rows.halo, l->all_weights);
}

/* Gershgorin's bound is close if the diagonal dominates, and then needs no products. */
spry_status spry_tune_smoother(const spry_hierarchy *h, spry_amg_level *l, spry_vec *sizes) {
  spry_scalar bound;
  SPRY_TRY(weigh(h, l, sizes, &bound));
  if (l->conjugated_weights)
    SPRY_TRY(spry_scale_by(SPRY_OP_H, l->weights, NULL, l->conjugated_weights));
  l->radius = bound.re;
  return bound.re < 2.01 || l->is_solved ? SPRY_OK : estimate_radius(h, l, &l->radius);
}
