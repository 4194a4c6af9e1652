/* The values of a row of C = A B, for one value type. */

static void TYPED(sum_row)(const spry_pass *p, int64_t i) {
  const spry_sparse *A = &p->A, *B = &p->B, *C = &p->C;
  const int32_t first = C->offsets[i], length = C->offsets[i + 1] - first;
  if (length == 0) return;
  T *sums = (T *)C->values + first;
  memset(sums, 0, (size_t)length * sizeof *sums);
  for (int32_t a = A->offsets[i]; a < A->offsets[i + 1]; a++) {
    const T factor = ((const T *)A->values)[a];
    for (int32_t b = B->offsets[A->columns[a]], end = B->offsets[A->columns[a] + 1]; b < end; b++)
      sums[spry_place_among(C->columns + first, length, B->columns[b])] +=
          factor * ((const T *)B->values)[b];
  }
}
