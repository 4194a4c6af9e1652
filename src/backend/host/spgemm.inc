/* The values of one supernode of C = A B, for one value type. */

static void TYPED(sum_blocks)(const spry_spgemm_args *p, int64_t i, table t, int64_t height,
                              int32_t width) {
  const spry_sparse *A = &p->A, *B = &p->B, *C = &p->C;
  const int64_t terms = A->offsets[i + 1] - A->offsets[i];
  const int32_t first = C->offsets[i], length = C->offsets[i + 1] - first;
  if (length == 0) return;
  const int32_t *columns = C->columns + first;
  const T *of_A = A->values, *of_B = B->values;
  T *restrict sums = memset((T *)C->values + first, 0, (size_t)(length * height) * sizeof *sums);
  for (int32_t place = 0; place < length; place += width) enter_place(t, columns, place);
  for (int32_t a = A->offsets[i]; a < A->offsets[i + 1]; a++) {
    prefetch_row(p, a, sizeof(T));
    for (int32_t b = B->offsets[A->columns[a]], end = B->offsets[A->columns[a] + 1]; b < end;
         b += width) {
      T *sum = sums + place_of(t, columns, B->columns[b]);
      for (int64_t r = 0; r < height; r++)
        for (int32_t c = 0; c < width; c++)
          sum[r * length + c] += of_A[a + r * terms] * of_B[b + c];
    }
  }
}

/* With constants, the loops over a block vanish. */
__attribute__((flatten)) static void TYPED(numeric_supernode)(const spry_spgemm_args *p, int64_t i,
                                                              table t) {
  if (p->blocks.height == 1 && p->blocks.width == 1)
    TYPED(sum_blocks)(p, i, t, 1, 1);
  else
    TYPED(sum_blocks)(p, i, t, p->blocks.height, p->blocks.width);
}
