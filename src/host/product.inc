static void TYPED(spmv)(const spry_sparse *A, const spry_product *product, int32_t begin,
                        int32_t end) {
  const T alpha = narrow(product->alpha), beta = narrow(product->beta);
  const T *values = A->values, *x = product->x;
  const int32_t *columns = A->columns, *offsets = A->offsets;
  const int64_t tail = spry_ell_slots(A), pitch = A->pitch;
  T *y = product->y;
  for (int32_t i = begin; i < end; i++) {
    T sum = 0;
    for (int64_t slot = i; slot < tail && columns[slot] != SPRY_PADDING; slot += pitch)
      sum += values[slot] * x[columns[slot]];
    if (offsets)
      for (int64_t slot = tail + offsets[i]; slot < tail + offsets[i + 1]; slot++)
        sum += values[slot] * x[columns[slot]];
    y[i] = beta == 0 ? alpha * sum : alpha * sum + beta * y[i];
  }
}
