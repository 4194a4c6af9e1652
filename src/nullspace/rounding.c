/* On a fine mesh, a reaction term leaves row sums as small as those of rounded entries. But
 * rounding errors are noise: they cancel over a component, and change from each row to the next. */
#include "nullspace/rounding.h"
#include "matrix/algebra/rows.h"

/* Of the defects, which are the sums over their sizes; and of A times them, over its rows' norms.
 */
enum { ROWS, SUM, SQUARES, IMAGE_SQUARES, TALLIES };

static bool looks_like_noise(const spry_scalar *tally, double epsilon) {
  const double rows = tally[ROWS].re, norm = sqrt(tally[SQUARES].re);
  const bool cancels = spry_abs(tally[SUM]) <= SPRY_MOST_BIAS * epsilon * rows + 5 * norm;
  const bool is_rough = sqrt(tally[IMAGE_SQUARES].re) > norm / 2;
  return cancels && (is_rough || norm <= 16 * epsilon * sqrt(rows));
}

static spry_scalar share_at(spry_type type, const void *parts, const void *wholes, int64_t i) {
  const double whole = spry_load(type, wholes, i).re;
  return whole > 0 ? spry_over(spry_load(type, parts, i), spry_real(whole)) : spry_real(0);
}

static spry_status divide_on_host(spry_vec *wholes, spry_vec *x, void **shares) {
  void *divisors;
  SPRY_TRY(spry_vec_access(wholes, SPRY_ON_HOST, SPRY_READ, &divisors));
  SPRY_TRY(spry_vec_access(x, SPRY_ON_HOST, SPRY_UPDATE, shares));
  for (int64_t i = 0; i < x->size; i++)
    spry_store(x->type, *shares, i, share_at(x->type, *shares, divisors, i));
  return SPRY_OK;
}

static spry_status tally_components(spry_mat *A, spry_vec *sums, spry_vec *sizes,
                                    const spry_components *c, spry_scalar *tallies) {
  SPRY_LOCAL_VEC *image = NULL;
  void *defects, *images;
  SPRY_TRY(divide_on_host(sizes, sums, &defects));
  SPRY_TRY(spry_mat_work_vector(A, &image));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, A, sums, image));
  SPRY_TRY(spry_row_lengths(SPRY_OP_N, A, sizes));
  SPRY_TRY(divide_on_host(sizes, image, &images));
  for (int64_t k = 0; k < TALLIES * c->count; k++) tallies[k] = spry_real(0);
  for (int64_t i = 0; i < sums->size; i++) {
    if (c->of_row[i] < 0) continue;
    spry_scalar *tally = tallies + (int64_t)TALLIES * c->of_row[i];
    const spry_scalar q = spry_load(sums->type, defects, i), t = spry_load(sums->type, images, i);
    tally[ROWS].re++;
    tally[SUM] = spry_plus(tally[SUM], q);
    tally[SQUARES].re += q.re * q.re + q.im * q.im;
    tally[IMAGE_SQUARES].re += t.re * t.re + t.im * t.im;
  }
  return spry_allreduce_sum(A->comm, tallies, TALLIES * c->count);
}

spry_status spry_keep_rounded(spry_mat *A, spry_vec *sums, spry_vec *sizes,
                              spry_components *components) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  spry_scalar *tallies;
  SPRY_TAKE(&scratch, TALLIES * components->count, tallies);
  SPRY_TRY(tally_components(A, sums, sizes, components, tallies));
  const double epsilon = spry_epsilon_of(sums->type);
  bool *is_noise;
  SPRY_TAKE(&scratch, components->count, is_noise);
  for (int64_t k = 0; k < components->count; k++)
    is_noise[k] = looks_like_noise(tallies + TALLIES * k, epsilon);
  for (int32_t *k = components->of_row; k < components->of_row + sums->size; k++)
    if (*k >= 0 && !is_noise[*k]) *k = -1;
  return SPRY_OK;
}
