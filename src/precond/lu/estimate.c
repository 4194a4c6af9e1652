/* What precond=lu would cost. */
#include "distributed/subdomain.h"
#include "precond/lu/direct.h"
#include "precond/lu/lu.h"

#include <spry/distributed.h>

/* In seconds, on one core with the reference BLAS. */
static const double per_row = 2e-6, per_entry = 1.7e-7; /* to match and order A */
static const double per_factor_entry = 2e-8, per_product = 3.6e-10;

static double analysis_time(const spry_mat *A) {
  return per_row * (double)spry_total_rows(A) + per_entry * (double)spry_mat_total_nnz(A);
}

static void drop_analysis(spry_lu_analysis *a) { spry_arena_free(&a->arena); }

/* The factorisation of a structurally singular matrix, or of one that is not finite, fails at once
 * and says why. */
static spry_status estimate_stored(spry_mat *A, double *seconds) {
  SPRY_WORKSPACE(w, spry_mat_context(A), SPRY_ON_HOST);
  __attribute__((cleanup(drop_analysis))) spry_lu_analysis a = {0};
  spry_matching matching;
  SPRY_TRY(spry_check_lu_fits(A, spry_least_fill(A)));
  SPRY_TRY(spry_match(&w, A, &matching));
  if (matching.unmatched < 0 && !matching.is_guess) SPRY_TRY(spry_analyse_lu(A, &matching, &a));
  SPRY_TRY(spry_check_lu_fits(A, a.fill));
  *seconds = analysis_time(A) + per_factor_entry * 2 * a.fill.entries +
             per_product * a.fill.products * (spry_is_complex(A->shape.type) ? 3 : 1);
  return SPRY_OK;
}

static spry_status estimate(spry_mat *A, double *seconds) {
  if (spry_is_stored(spry_mat_alone(A))) return estimate_stored(spry_mat_alone(A), seconds);
  __attribute__((cleanup(spry_drop_subdomain))) spry_subdomain all = {0};
  bool is_new;
  SPRY_TRY(spry_update_subdomain(A, SPRY_GATHERED, &all, &is_new));
  if (all.matrix) SPRY_TRY(estimate_stored(all.matrix, seconds));
  return spry_broadcast(A->comm, 0, seconds, sizeof *seconds);
}

spry_status spry_estimate_lu(spry_mat *A, double most_seconds, double *seconds) {
  *seconds = HUGE_VAL;
  if (!spry_has_entries(A) || !spry_mat_is_square(A) || analysis_time(A) > most_seconds)
    return SPRY_OK;
  double found = HUGE_VAL;
  const spry_status status = SPRY_COLLECTIVELY(A->comm, estimate(A, &found));
  if (status == SPRY_OK && found <= most_seconds) *seconds = found;
  return status == SPRY_ERR_MEMORY || status == SPRY_ERR_LIMIT ? SPRY_OK : status;
}
