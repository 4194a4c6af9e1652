/* The loops of SpMV, SpMM and triangular solves for one value type. */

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

static inline T TYPED(term)(const spry_sparse *A, const T *x, int64_t k, bool fetches_x) {
  if (fetches_x) __builtin_prefetch(x + A->columns[k + X_AHEAD]);
  return ((const T *)A->values)[k] * x[A->columns[k]];
}

static inline void TYPED(fetch)(const spry_sparse *A, int64_t k) {
  __builtin_prefetch((const T *)A->values + k);
  __builtin_prefetch(A->columns + k);
}

/* CSR SpMV on contiguous x and y. The hardware prefetcher keeps too few cache lines in flight to
 * reach the memory's bandwidth. */
__attribute__((always_inline)) static inline void TYPED(stream)(const spry_sparse A,
                                                                const spry_dense_operands *p,
                                                                int32_t begin, int32_t end,
                                                                int64_t ahead, bool fetches_x) {
  const T *x = p->x.data, alpha = narrow(p->alpha), beta = narrow(p->beta);
  T *y = p->y.data;
  for (int64_t i = begin, k = A.offsets[begin]; i < end; i++) {
    const int64_t stop = A.offsets[i + 1];
    T sum = 0;
    for (; ahead && k + 4 <= stop; k += 4) {
      TYPED(fetch)(&A, k + ahead);
#pragma GCC unroll 4
      for (int j = 0; j < 4; j++) sum += TYPED(term)(&A, x, k + j, fetches_x);
    }
    if (ahead) TYPED(fetch)(&A, k + ahead);
    for (; k < stop; k++) sum += TYPED(term)(&A, x, k, fetches_x);
    TYPED(update)(y + i, alpha, sum, beta);
  }
}

static void TYPED(multiply_csr)(const spry_sparse *A, const spry_dense_operands *p, int32_t begin,
                                int32_t end) {
  const bool is_last = A->tail_nnz - A->offsets[end] <= MATRIX_AHEAD; /* nothing lies beyond */
  if (is_last || A->tail_nnz < CACHED_ENTRIES)
    TYPED(stream)(*A, p, begin, end, 0, false);
  else if (is_scattered(A, begin, end))
    TYPED(stream)(*A, p, begin, end, MATRIX_AHEAD, true);
  else
    TYPED(stream)(*A, p, begin, end, MATRIX_AHEAD, false);
}

static void TYPED(multiply)(const spry_sparse *matrix, const spry_dense_operands *p, int32_t begin,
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

static void TYPED(scatter)(const spry_multiply_args *call, int32_t c) {
  const spry_sparse *A = &call->A;
  const spry_dense_operands *p = &call->on;
  const T alpha = narrow(p->alpha), beta = narrow(p->beta), *values = A->values;
  for (int32_t i = 0; i < (call->transposed ? A->cols : A->rows); i++)
    TYPED(update)(&AT(p->y, i, c), 0, 0, beta);
  for (int32_t i = 0; i < A->rows; i++) {
    const spry_row row = spry_row_at(A, i);
    for (int32_t k = 0; k < row.length; k++) {
      const int32_t j = spry_column(A, row, k);
      if (j == SPRY_PADDING) continue;
      const T value = values[spry_slot(A, row, k)];
      AT(p->y, call->transposed ? j : i, c) +=
          alpha * (call->conjugated ? narrow(spry_conj(widen(value))) : value) *
          AT(p->x, call->transposed ? i : j, c);
    }
  }
}

/* The unscaled solution goes into `work`, which may be y. */
static void TYPED(solve)(const spry_solve_args *call, spry_dense work, int32_t c) {
  const spry_sparse *A = &call->A;
  const spry_dense_operands *p = &call->on;
  const T alpha = narrow(p->alpha), beta = narrow(p->beta);
  const T *values = A->values, *left = call->left, *right = call->right;
  const bool upper = spry_is_upper(call->task);
  for (int32_t step = 0; step < A->rows; step++) {
    const int32_t i = upper ? A->rows - 1 - step : step;
    const spry_row row = spry_row_at(A, i);
    const spry_half_row half = spry_half_of(A, row, upper);
    const T rest = (right ? right[i] * AT(p->x, i, c) : AT(p->x, i, c)) -
                   TYPED(row_times)(A, row, half.begin, half.end, &AT(work, 0, c), work.row_step);
    AT(work, i, c) = spry_is_unit(call->task) ? rest : rest / values[half.diagonal_slot];
  }
  for (int32_t i = 0; i < A->rows; i++)
    TYPED(update)(&AT(p->y, i, c), alpha, left ? left[i] * AT(work, i, c) : AT(work, i, c), beta);
}

static const typed_kernels TYPED(kernels) = {TYPED(multiply), TYPED(multiply_csr), TYPED(scatter),
                                             TYPED(solve)};
