/* Row i of b - A x, in twice the precision, and the size of its terms. */
#pragma once

#include "backend/kernels/lookup.h"
#include "backend/kernels/norm.h"
#include "backend/kernels/setup/common.h"

/* A and B are a rank's diagonal and off-diagonal blocks. B may have no rows; `rows_of_b` has A's
 * row for each of them, in ascending order. The results start as b. alpha is 1 or -1. */
SETUP_ARGUMENTS(residual, MATRICES(A, B), ARRAYS(results, x, ghosts, rows_of_b),
                FIELDS(spry_scalar alpha));

/* B's row for row i of A, or -1. */
ON_THIS_SIDE int32_t row_in_b(const spry_residual_args *p, int32_t i) {
  const int32_t *rows = indices(p->rows_of_b), place = spry_place_among(rows, p->B.rows, i);
  return p->B.rows > 0 && rows[place] == i ? place : -1;
}

ON_THIS_SIDE double sizes_in_row(const spry_sparse *A, int32_t i, const void *x) {
  const spry_row row = spry_row_at(A, i);
  double sum = 0;
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t j = spry_column(A, row, k);
    if (j == SPRY_PADDING) continue;
    sum += spry_modulus(value_at(A, spry_slot(A, row, k))) * spry_modulus(spry_load(A->type, x, j));
  }
  return sum;
}

/* |b| + |A| |x| */
SETUP_KERNEL_ON(sum_terms, residual) {
  const int32_t i = (int32_t)w.i, in_b = row_in_b(p, i);
  double sum = spry_modulus(get(p->results, i));
  sum += sizes_in_row(&p->A, i, p->x.data);
  if (in_b >= 0) sum += sizes_in_row(&p->B, in_b, p->ghosts.data);
  put(p->results, i, spry_real(sum));
}

/* Twice the precision of a double, as in the dot product of Ogita, Rump and Oishi. */
typedef struct {
  double sum, error;
  double error_terms; /* their magnitudes, which bound the rounding of the error itself */
} compensated;

/* The product is an fma so that no compiler fuses it into the sum. */
ON_THIS_SIDE void add_product(compensated *total, double a, double b) {
  const double product = fma(a, b, 0.0), sum = total->sum + product, taken = sum - total->sum;
  const double of_product = fma(a, b, -product);
  const double of_total = (total->sum - (sum - taken)) + (product - taken);
  total->error += of_product + of_total;
  total->error_terms += fabs(of_product) + fabs(of_total);
  total->sum = sum;
}

/* Where even this precision cannot tell the result from zero, it is the most that it may be. */
ON_THIS_SIDE double rounded(compensated total) {
  const double result = total.sum + total.error, doubt = 0x1p-52 * total.error_terms;
  return fabs(result) < doubt ? doubt : result;
}

/* Adds `sign` times row i of A x to the real and the imaginary part. */
ON_THIS_SIDE void add_row_times(compensated *parts, double sign, const spry_sparse *A, int32_t i,
                                const void *x) {
  const spry_row row = spry_row_at(A, i);
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t j = spry_column(A, row, k);
    if (j == SPRY_PADDING) continue;
    const spry_scalar a = value_at(A, spry_slot(A, row, k)), z = spry_load(A->type, x, j);
    add_product(&parts[0], sign * a.re, z.re);
    if (!spry_is_complex(A->type)) continue;
    add_product(&parts[0], -sign * a.im, z.im);
    add_product(&parts[1], sign * a.re, z.im);
    add_product(&parts[1], sign * a.im, z.re);
  }
}

/* b + alpha A x */
SETUP_KERNEL_ON(exact_residual, residual) {
  const int32_t i = (int32_t)w.i, in_b = row_in_b(p, i);
  const spry_scalar b = get(p->results, i);
  compensated parts[] = {{b.re, 0, 0}, {b.im, 0, 0}};
  add_row_times(parts, p->alpha.re, &p->A, i, p->x.data);
  if (in_b >= 0) add_row_times(parts, p->alpha.re, &p->B, in_b, p->ghosts.data);
  put(p->results, i, spry_complex(rounded(parts[0]), rounded(parts[1])));
}
