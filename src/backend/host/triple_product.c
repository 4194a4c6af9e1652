/* The host's R A P. A row of R A gathers in a small cache, whose entries go through P when they are
 * evicted or the row ends. The row of the result gathers in a hash table. */
#include "backend/host/host.h"
#include "backend/kernels/lookup.h"
#include "core/element.h"

#include <stdlib.h>
#include <string.h>

enum { CACHE_BITS = 11, ROWS_IN_RUN = 64 };

typedef struct {
  int32_t column, slot;
  spry_scalar sum;
} entry;

/* The entries lie in the order of their arrival, and a slot has an entry's place or SPRY_PADDING.
 */
typedef struct {
  entry *entries;
  int32_t *slots, count, bits;
} table;

static int64_t table_bytes(int bits) { return (int64_t)(sizeof(entry) + sizeof(int32_t)) << bits; }

static table table_in(char *memory, int bits) {
  int32_t *slots = (int32_t *)(memory + (sizeof(entry) << bits));
  memset(slots, SPRY_PADDING, sizeof *slots << bits);
  return (table){(entry *)memory, slots, 0, bits};
}

static void clear(table *t) {
  while (t->count > 0) t->slots[t->entries[--t->count].slot] = SPRY_PADDING;
}

static entry *entry_in(table *t, uint32_t slot, int32_t column) {
  if (t->slots[slot] == SPRY_PADDING)
    t->entries[t->slots[slot] = t->count++] = (entry){column, (int32_t)slot, {0, 0}};
  return &t->entries[t->slots[slot]];
}

static void add_term(entry *e, spry_scalar factor, const spry_sparse *B, int32_t b) {
  e->sum = spry_plus(e->sum, spry_multiply(B->type, factor, spry_load(B->type, B->values, b)));
}

static void pass_through(const spry_sparse *P, entry e, table *row) {
  const uint32_t mask = ~0U >> (32 - row->bits);
  for (int32_t b = P->offsets[e.column]; b < P->offsets[e.column + 1]; b++) {
    const int32_t j = P->columns[b];
    uint32_t slot = spry_hash(j, row->bits);
    while (entry_in(row, slot, j)->column != j) slot = (slot + 1) & mask;
    add_term(&row->entries[row->slots[slot]], e.sum, P, b);
  }
}

static int by_column(const void *a, const void *b) {
  return ((const entry *)a)->column - ((const entry *)b)->column;
}

__attribute__((flatten)) static void multiply_row(const spry_triple_product_args *p, int64_t i,
                                                  table *cache, table *row) {
  const spry_sparse *R = &p->R, *A = &p->A, *C = &p->C;
  for (int32_t r = R->offsets[i]; r < R->offsets[i + 1]; r++) {
    const spry_scalar factor = spry_load(R->type, R->values, r);
    for (int32_t a = A->offsets[R->columns[r]], end = A->offsets[R->columns[r] + 1]; a < end; a++) {
      const int32_t j = A->columns[a];
      entry *e = entry_in(cache, spry_hash(j, CACHE_BITS), j);
      if (e->column != j) pass_through(&p->P, *e, row), *e = (entry){j, e->slot, {0, 0}};
      add_term(e, factor, A, a);
    }
  }
  for (int32_t k = 0; k < cache->count; k++) pass_through(&p->P, cache->entries[k], row);
  if (p->counts.data) {
    ((int32_t *)p->counts.data)[i] = row->count;
  } else {
    qsort(row->entries, (size_t)row->count, sizeof(entry), by_column);
    for (int32_t k = 0; k < row->count; k++) {
      C->columns[C->offsets[i] + k] = row->entries[k].column;
      spry_store(C->type, C->values, C->offsets[i] + k, row->entries[k].sum);
    }
  }
  clear(cache);
  clear(row);
}

/* With 2 to this power of slots, no row's table is more than half full. */
static int table_bits(const spry_triple_product_args *p) {
  int64_t most_terms = 0, longest = 0;
  for (int32_t i = 0; i < p->P.rows; i++)
    if (p->P.offsets[i + 1] - p->P.offsets[i] > longest)
      longest = p->P.offsets[i + 1] - p->P.offsets[i];
  for (int32_t i = 0; i < p->R.rows; i++) {
    int64_t terms = 0;
    for (int32_t r = p->R.offsets[i]; r < p->R.offsets[i + 1]; r++)
      terms += p->A.offsets[p->R.columns[r] + 1] - p->A.offsets[p->R.columns[r]];
    if (terms > most_terms) most_terms = terms;
  }
  return 2 + ilogb(fmax(1, fmin((double)most_terms * (double)longest, p->P.cols)));
}

spry_status spry_host_triple_product(spry_device *device, const spry_triple_product_args *p) {
  const int threads = THREADS(device, chunks_for((int64_t)p->R.nnz + p->A.nnz));
  const int bits = table_bits(p);
  const int64_t bytes = table_bytes(CACHE_BITS) + table_bytes(bits);
  spry_buffer tables;
  SPRY_TRY(spry_allocate(device, threads * bytes, &tables));
#pragma omp parallel for num_threads(threads)
  for (int64_t thread = 0; thread < threads; thread++) {
    char *memory = (char *)tables.data + thread * bytes;
    table cache = table_in(memory, CACHE_BITS),
          row = table_in(memory + table_bytes(CACHE_BITS), bits);
    for (int64_t first = thread * ROWS_IN_RUN; first < p->R.rows;
         first += (int64_t)threads * ROWS_IN_RUN)
      for (int64_t i = first; i < first + ROWS_IN_RUN && i < p->R.rows; i++)
        multiply_row(p, i, &cache, &row);
  }
  spry_free(device, &tables);
  return SPRY_OK;
}
