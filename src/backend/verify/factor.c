/* The check of a factorisation. The host works each entry out from the device's earlier ones, so
 * that no rounding is inherited and the slack stays tight however ill-conditioned the matrix is. */
#include "backend/kernels/eliminate.h"
#include "backend/verify/verify.h"

/* Four sets of values on one pattern. */
typedef struct {
  spry_sparse got, wanted;
  spry_sparse got_sizes, term_sizes;
} factors;

static spry_status sizes_of(spry_trial *trial, const spry_sparse *A, spry_sparse *sizes) {
  *sizes = *A;
  sizes->type = SPRY_F64;
  SPRY_TRY(spry_trial_memory(trial, A->nnz * (int64_t)sizeof(double), &sizes->values));
  for (int32_t slot = 0; slot < A->nnz; slot++)
    ((double *)sizes->values)[slot] = spry_finite_size(spry_load(A->type, A->values, slot));
  return SPRY_OK;
}

static spry_status check_row(const factors *f, double relax, int32_t i) {
  const spry_sparse *A = &f->got;
  const int32_t end = A->offsets[i + 1];
  const double roundings = 2 * (8.0 + end - A->offsets[i]);
  const double *got_sizes = f->got_sizes.values, *term_sizes = f->term_sizes.values;
  for (int32_t slot = A->offsets[i]; slot < end; slot++) {
    const int32_t k = A->columns[slot], pivot = k < i ? spry_find_slot(A, k, k) : -1;
    const spry_scalar got = spry_load(A->type, A->values, slot);
    spry_scalar wanted = spry_load(A->type, f->wanted.values, slot);
    double slack = spry_slack(A->type, roundings, term_sizes[slot]);
    if (pivot >= 0) {
      wanted = spry_over(wanted, spry_load(A->type, A->values, pivot));
      slack = slack / got_sizes[pivot] + spry_slack(A->type, roundings, spry_abs(wanted));
      spry_span_subtract(got, spry_span_of(A, pivot + 1, A->offsets[k + 1]),
                         spry_span_of(&f->wanted, slot + 1, end), 0, 1);
      spry_span_subtract(spry_real(-spry_abs(got)),
                         spry_span_of(&f->got_sizes, pivot + 1, A->offsets[k + 1]),
                         spry_span_of(&f->term_sizes, slot + 1, end), 0, 1);
      spry_compensate(relax, got, spry_span_of(A, pivot, A->offsets[k + 1]),
                      spry_span_of(&f->wanted, slot, end), i);
      spry_compensate(relax, spry_real(-spry_abs(got)),
                      spry_span_of(&f->got_sizes, pivot, A->offsets[k + 1]),
                      spry_span_of(&f->term_sizes, slot, end), i);
    }
    if (!spry_agree(got, wanted, slack))
      return spry_disagree("a factorisation", "slot", slot, got, wanted);
  }
  return SPRY_OK;
}

spry_status spry_verify_factor(spry_trial *trial, const spry_factor_args *p) {
  const spry_sparse *A = &p->A;
  factors f;
  SPRY_TRY(spry_fetch_matrix(trial, A, &f.wanted));
  SPRY_TRY(trial->genuine->kernels.factor(trial->device, p));
  SPRY_TRY(spry_fetch_matrix(trial, A, &f.got));
  SPRY_TRY(sizes_of(trial, &f.wanted, &f.term_sizes));
  SPRY_TRY(sizes_of(trial, &f.got, &f.got_sizes));
  for (int32_t i = 0; i < A->rows; i++) SPRY_TRY(check_row(&f, p->relax, i));
  return SPRY_OK;
}
