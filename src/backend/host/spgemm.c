/* The host's SpGEMM. A hash table finds the distinct columns of each row. */
#include "backend/host/host.h"
#include "backend/kernels/lookup.h"

#include <stdlib.h>

#define TEMPLATE "backend/host/spgemm.inc"
#include "backend/host/each_type.inc"

#define NUMERIC(suffix, T, tag) [tag] = numeric_supernode_##suffix,
static void (*const numeric_supernode_of[])(const spry_spgemm_args *,
                                            int64_t) = {SPRY_VALUE_TYPES(NUMERIC)};

/* The table for row i is at most half full with 2 to this power of buckets. */
static int table_bits(const spry_spgemm_args *p, int64_t i) {
  int64_t terms = 0;
  for (int32_t a = p->A.offsets[i]; a < p->A.offsets[i + 1]; a++)
    terms += p->B.offsets[p->A.columns[a] + 1] - p->B.offsets[p->A.columns[a]];
  int bits = 1;
  while (INT64_C(1) << (bits - 1) < (terms < p->B.cols ? terms : p->B.cols)) bits++;
  return bits;
}

static int ascending(const void *a, const void *b) {
  return *(const int32_t *)a - *(const int32_t *)b;
}

static void symbolic_supernode(const spry_spgemm_args *p, int64_t i, int32_t *table) {
  const spry_sparse *A = &p->A, *B = &p->B;
  const int bits = table_bits(p, i);
  const size_t buckets = (size_t)1 << bits;
  int32_t *counts = p->counts.data, found = 0;
  memset(table, SPRY_PADDING, buckets * sizeof *table);
  for (int32_t a = A->offsets[i]; a < A->offsets[i + 1]; a += p->blocks.inner)
    for (int32_t b = B->offsets[A->columns[a]], end = B->offsets[A->columns[a] + 1]; b < end; b++) {
      const int32_t j = B->columns[b];
      size_t bucket = spry_hash(j, bits);
      while (table[bucket] != j && table[bucket] != SPRY_PADDING) bucket = (bucket + 1) % buckets;
      if (table[bucket] == j) continue;
      table[bucket] = j;
      if (!counts) p->C.columns[p->C.offsets[i] + found] = j;
      found++;
    }
  for (int r = 0; r < p->blocks.height && counts; r++) counts[i + r] = found;
  if (counts || found == 0) return;
  int32_t *columns = p->C.columns + p->C.offsets[i];
  qsort(columns, (size_t)found, sizeof *columns, ascending);
  for (int64_t k = found; k < (int64_t)found * p->blocks.height; k++)
    columns[k] = columns[k - found];
}

spry_status spry_host_spgemm(spry_device *device, const spry_spgemm_args *p) {
  const int64_t supernode = p->blocks.height,
                run = 64 * supernode; /* of rows, which threads take in turn */
  const int threads = THREADS(device, chunks_for((int64_t)p->A.rows + p->A.nnz));
  const bool is_numeric = p->phase == SPRY_NUMERIC;
  int bits = 0;
  for (int64_t i = 0; i < p->A.rows && !is_numeric; i += supernode)
    bits = (int)fmax(bits, table_bits(p, i));
  spry_buffer tables;
  SPRY_TRY(spry_allocate(device, is_numeric ? 0 : ((int64_t)sizeof(int32_t) * threads) << bits,
                         &tables));
#pragma omp parallel for num_threads(threads)
  for (int64_t thread = 0; thread < threads; thread++)
    for (int64_t first = thread * run; first < p->A.rows; first += threads * run)
      for (int64_t i = first; i < first + run && i < p->A.rows; i += supernode)
        if (is_numeric)
          numeric_supernode_of[p->A.type](p, i);
        else
          symbolic_supernode(p, i, (int32_t *)tables.data + (thread << bits));
  spry_free(device, &tables);
  return SPRY_OK;
}
