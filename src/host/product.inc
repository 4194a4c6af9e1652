/* The loops of products and solves for one value type. */

/* Places `begin` up to `end` of a row, times x. */
static inline T TYPED(row_times)(const spry_sparse *A, spry_row row, int32_t begin, int32_t end,
                                 const T *x, int64_t step) {
  const T *values = A->values;
  T sum = 0;
  int32_t k = begin;
  for (; k < end && k < row.sliced_length; k++) {
    const int32_t j = spry_column(A, row, k);
    if (j != SPRY_PADDING) sum += values[spry_slot(A, row, k)] * x[j * step];
  }
  const int64_t tail = (int64_t)row.tail_slot - row.sliced_length;
  for (int64_t slot = tail + k; slot < tail + end; slot++)
    sum += values[slot] * x[A->columns[slot] * step];
  return sum;
}

static inline void TYPED(update)(T *y, T alpha, T term, T beta) {
  *y = beta == 0 ? alpha * term : alpha * term + beta * *y;
}

static void TYPED(multiply)(const spry_sparse *matrix, const spry_product *p, int32_t begin,
                            int32_t end) {
  const spry_sparse A = *matrix; /* so that stores to y cannot be taken to change it */
  const spry_dense x = p->x, y = p->y;
  const T alpha = narrow(p->alpha), beta = narrow(p->beta);
  for (int32_t i = begin; i < end; i++) {
    const spry_row row = spry_row_at(&A, i);
    for (int32_t c = 0; c < p->columns; c++) {
      const T sum = TYPED(row_times)(&A, row, 0, row.length, &AT(x, 0, c), x.row_step);
      TYPED(update)(&AT(y, i, c), alpha, sum, beta);
    }
  }
}

static void TYPED(scatter)(const spry_sparse *A, const spry_product *p, int32_t c) {
  const T alpha = narrow(p->alpha), beta = narrow(p->beta), *values = A->values;
  for (int32_t i = 0; i < (p->transposed ? A->cols : A->rows); i++)
    TYPED(update)(&AT(p->y, i, c), 0, 0, beta);
  for (int32_t i = 0; i < A->rows; i++) {
    const spry_row row = spry_row_at(A, i);
    for (int32_t k = 0; k < row.length; k++) {
      const int32_t j = spry_column(A, row, k);
      if (j == SPRY_PADDING) continue;
      const T value = values[spry_slot(A, row, k)];
      AT(p->y, p->transposed ? j : i, c) +=
          alpha * (p->conjugated ? narrow(spry_conj(widen(value))) : value) *
          AT(p->x, p->transposed ? i : j, c);
    }
  }
}

/* The unscaled solution goes into `work`, which may be y. */
static void TYPED(solve)(const spry_sparse *A, const spry_product *p, spry_dense work, int32_t c) {
  const T alpha = narrow(p->alpha), beta = narrow(p->beta);
  const T *values = A->values, *left = p->left, *right = p->right;
  const bool upper = spry_is_upper(p->task);
  for (int32_t step = 0; step < A->rows; step++) {
    const int32_t i = upper ? A->rows - 1 - step : step;
    const spry_row row = spry_row_at(A, i);
    const spry_half_row half = spry_half_of(A, row, upper);
    const T rest = (right ? right[i] * AT(p->x, i, c) : AT(p->x, i, c)) -
                   TYPED(row_times)(A, row, half.begin, half.end, &AT(work, 0, c), work.row_step);
    AT(work, i, c) = spry_is_unit(p->task) ? rest : rest / values[half.diagonal_slot];
  }
  for (int32_t i = 0; i < A->rows; i++)
    TYPED(update)(&AT(p->y, i, c), alpha, left ? left[i] * AT(work, i, c) : AT(work, i, c), beta);
}

static const typed_kernels TYPED(kernels) = {TYPED(multiply), TYPED(scatter), TYPED(solve)};
