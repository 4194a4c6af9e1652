/* The host's SpGEMM. A hash table finds the distinct columns of a row, and later their places. A
 * supernode is the rows of one block, and each block goes by its first column. */
#include "backend/host/host.h"
#include "backend/kernels/lookup.h"

#include <string.h>

typedef struct {
  int32_t *buckets;
  int bits;
  bool is_direct; /* whether each column has a bucket of its own */
} table;

/* A collision costs a mispredicted branch, and an empty bucket next to nothing. */
static int table_bits(const spry_spgemm_args *p, int64_t i) {
  const spry_sparse *A = &p->A, *B = &p->B;
  int64_t buckets = 0;
  if (p->phase == SPRY_NUMERIC)
    buckets = INT64_C(8) * (p->C.offsets[i + 1] - p->C.offsets[i]);
  else
    for (int32_t a = A->offsets[i]; a < A->offsets[i + 1]; a += p->blocks.inner)
      buckets += INT64_C(4) * (B->offsets[A->columns[a] + 1] - B->offsets[A->columns[a]]);
  buckets /= p->blocks.width;
  return 64 - __builtin_clzll((uint64_t)(buckets < B->cols ? buckets : B->cols) | 1);
}

static table table_for(const spry_spgemm_args *p, int64_t i, int32_t *memory) {
  const int bits = table_bits(p, i);
  return (table){memset(memory, SPRY_PADDING, sizeof *memory << bits), bits,
                 INT64_C(1) << bits >= p->B.cols};
}

static int32_t *first_bucket(table t, int32_t column) {
  return t.buckets + (t.is_direct ? (uint32_t)column : spry_hash(column, t.bits));
}

static int32_t *next_bucket(table t, const int32_t *bucket) {
  return t.buckets + ((bucket + 1 - t.buckets) & ((INT64_C(1) << t.bits) - 1));
}

/* Returns whether the column is new. */
static bool insert(table t, int32_t column) {
  int32_t *bucket = first_bucket(t, column);
  for (; *bucket != column; bucket = next_bucket(t, bucket))
    if (*bucket == SPRY_PADDING) return *bucket = column, true;
  return false;
}

/* In the numeric phase, a bucket has a column's place in the row. */
static void enter_place(table t, const int32_t *columns, int32_t place) {
  int32_t *bucket = first_bucket(t, columns[place]);
  while (*bucket != SPRY_PADDING) bucket = next_bucket(t, bucket);
  *bucket = place;
}

static int32_t place_of(table t, const int32_t *columns, int32_t column) {
  const int32_t *bucket = first_bucket(t, column);
  while (columns[*bucket] != column) bucket = next_bucket(t, bucket);
  return *bucket;
}

/* In a mesher's numbering, the rows of B that a row of A takes lie far apart. */
static void prefetch_row(const spry_spgemm_args *p, int32_t a, size_t value_bytes) {
  enum { AHEAD = 8, LINE = 64 };
  if (p->A.nnz - a <= AHEAD || p->B.nnz == 0) return;
  const int32_t *offsets = p->B.offsets + p->A.columns[a + AHEAD];
  __builtin_prefetch(p->B.columns + offsets[0]);
  __builtin_prefetch(p->B.columns + offsets[1]);
  if (value_bytes == 0) return;
  __builtin_prefetch((const char *)p->B.values + offsets[0] * value_bytes);
  __builtin_prefetch((const char *)p->B.values + offsets[0] * value_bytes + LINE);
}

#define TEMPLATE "backend/host/spgemm.inc"
#include "backend/host/each_type.inc"

#define NUMERIC(suffix, T, tag) [tag] = numeric_supernode_##suffix,
static void (*const numeric_supernode_of[])(const spry_spgemm_args *, int64_t,
                                            table) = {SPRY_VALUE_TYPES(NUMERIC)};

static void sort_by_rank(const int32_t *from, int32_t count, int32_t *to) {
  for (int32_t k = 0; k < count; k++) {
    int32_t rank = 0;
#pragma omp simd reduction(+ : rank)
    for (int32_t other = 0; other < count; other++) rank += from[other] < from[k];
    to[rank] = from[k];
  }
}

static void sort_by_byte(const int32_t *from, int32_t count, int shift, int32_t *to) {
  int32_t ends[256] = {0};
  for (int32_t k = 0; k < count; k++) ends[from[k] >> shift & 255]++;
  for (int32_t byte = 0, sum = 0; byte < 256; byte++) ends[byte] = sum += ends[byte];
  for (int32_t k = count - 1; k >= 0; k--) to[--ends[from[k] >> shift & 255]] = from[k];
}

/* Sorts distinct columns, and returns the one of the two arrays that has the result. */
static const int32_t *sorted(int32_t *list, int32_t count, int32_t *spare) {
  enum { MOST_RANKED = 48 };
  if (count <= MOST_RANKED) return sort_by_rank(list, count, spare), spare;
  int32_t varying = 0;
  for (int32_t k = 0; k < count; k++) varying |= list[k] ^ list[0];
  for (int shift = 0; varying; shift += 8, varying >>= 8) {
    int32_t *from = list;
    sort_by_byte(from, count, shift, spare);
    list = spare, spare = from;
  }
  return list;
}

/* The list has room for as many columns as the table. */
__attribute__((flatten)) static void symbolic_supernode(const spry_spgemm_args *p, int64_t i,
                                                        table t, int32_t *list) {
  const spry_sparse *A = &p->A, *B = &p->B;
  const spry_block_shape blocks = p->blocks;
  int32_t *counts = p->counts.data, found = 0;
  for (int32_t a = A->offsets[i]; a < A->offsets[i + 1]; a += blocks.inner) {
    prefetch_row(p, a, 0);
    for (int32_t b = B->offsets[A->columns[a]], end = B->offsets[A->columns[a] + 1]; b < end;
         b += blocks.width)
      if (insert(t, B->columns[b])) list[found++] = B->columns[b];
  }
  for (int r = 0; r < blocks.height && counts; r++) counts[i + r] = found * blocks.width;
  if (counts || found == 0) return;
  const int32_t *firsts = sorted(list, found, t.buckets);
  int32_t *columns = p->C.columns + p->C.offsets[i];
  for (int r = 0; r < blocks.height; r++)
    for (int32_t k = 0; k < found; k++)
      for (int c = 0; c < blocks.width; c++) *columns++ = firsts[k] + c;
}

spry_status spry_host_spgemm(spry_device *device, const spry_spgemm_args *p) {
  const int64_t supernode = p->blocks.height,
                run = 64 * supernode; /* of rows, which threads take in turn */
  const int threads = THREADS(device, chunks_for((int64_t)p->A.rows + p->A.nnz));
  int bits = 4; /* so that threads share few cache lines */
#pragma omp parallel for num_threads(threads) reduction(max : bits)
  for (int64_t i = 0; i < p->A.rows; i += supernode) bits = (int)fmax(bits, table_bits(p, i));
  spry_buffer room; /* for each thread's table and list */
  SPRY_TRY(spry_allocate(device, (2 * (int64_t)sizeof(int32_t) * threads) << bits, &room));
#pragma omp parallel for num_threads(threads)
  for (int64_t thread = 0; thread < threads; thread++) {
    int32_t *buckets = (int32_t *)room.data + (2 * thread << bits);
    for (int64_t first = thread * run; first < p->A.rows; first += threads * run)
      for (int64_t i = first; i < first + run && i < p->A.rows; i += supernode)
        if (p->phase == SPRY_NUMERIC)
          numeric_supernode_of[p->A.type](p, i, table_for(p, i, buckets));
        else
          symbolic_supernode(p, i, table_for(p, i, buckets), buckets + (INT64_C(1) << bits));
  }
  spry_free(device, &room);
  return SPRY_OK;
}
