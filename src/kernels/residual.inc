/* The residual in twice the precision of a double, by the compensated dot product of Ogita, Rump
 * and Oishi. */

typedef struct {
  double sum, error;
} compensated;

/* The product is an fma so that no compiler fuses it into the sum. */
ON_THIS_SIDE void add_product(compensated *total, double a, double b) {
  const double product = fma(a, b, 0), sum = total->sum + product, taken = sum - total->sum;
  total->error += fma(a, b, -product) + ((total->sum - (sum - taken)) + (product - taken));
  total->sum = sum;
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

/* r += alpha (A x + B ghosts), for an alpha of 1 or -1. B may have no rows; the last array has A's
 * row for each of them, in ascending order. */
PASS(exact_residual) {
  enum { R, X, GHOSTS, ROWS_OF_B };
  const int32_t i = (int32_t)w.i, *rows = indices(p, ROWS_OF_B);
  const spry_scalar r = spry_load(p->A.type, p->arrays[R].data, i);
  compensated parts[] = {{r.re, 0}, {r.im, 0}};
  add_row_times(parts, p->alpha.re, &p->A, i, p->arrays[X].data);
  const int32_t in_b = spry_place_among(rows, p->B.rows, i);
  if (p->B.rows > 0 && rows[in_b] == i)
    add_row_times(parts, p->alpha.re, &p->B, in_b, p->arrays[GHOSTS].data);
  put_result(p, i, spry_complex(parts[0].sum + parts[0].error, parts[1].sum + parts[1].error));
}
