/* The values of one supernode of C = A B, for one value type. */

static void TYPED(numeric_supernode)(const spry_spgemm_args *p, int64_t i) {
  const spry_sparse *A = &p->A, *B = &p->B, *C = &p->C;
  const int64_t supernode = p->blocks.height, terms = A->offsets[i + 1] - A->offsets[i];
  const int32_t first = C->offsets[i], length = C->offsets[i + 1] - first;
  if (length == 0) return;
  T *sums = (T *)C->values + first;
  memset(sums, 0, (size_t)(length * supernode) * sizeof *sums);
  for (int32_t a = A->offsets[i]; a < A->offsets[i + 1]; a++)
    for (int32_t b = B->offsets[A->columns[a]], end = B->offsets[A->columns[a] + 1]; b < end; b++) {
      T *sum = sums + spry_place_among(C->columns + first, length, B->columns[b]);
      for (int64_t r = 0; r < supernode; r++)
        sum[r * length] += ((const T *)A->values)[a + r * terms] * ((const T *)B->values)[b];
    }
}
