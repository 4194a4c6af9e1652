/* The host's stable sorts: of keys by counting, and of rows by ranks and then merges. */
#include "backend/host/host.h"
#include "core/element.h"

#include <string.h>

/* Sorts the keys from `first` to below `end`, from the back: each offset begins as its group's end.
 * The arguments are a copy, so that no store can be taken to change them. */
static void sort_range(const spry_sort_args p, int32_t first, int32_t end) {
  const uint32_t width = (uint32_t)(end - first);
  int32_t placed = 0;
  memset(p.offsets + first, 0, width * sizeof *p.offsets);
  for (int32_t k = 0; k < p.count; k++) {
    placed += p.keys[k] < first;
    if ((uint32_t)(p.keys[k] - first) < width) p.offsets[p.keys[k]]++;
  }
  for (int32_t g = first; g < end; g++) p.offsets[g] = placed += p.offsets[g];
  for (int32_t k = p.count - 1; k >= 0; k--)
    if ((uint32_t)(p.keys[k] - first) < width) p.order[--p.offsets[p.keys[k]]] = k;
}

/* Each thread reads all keys, and places those of its own groups. Reading is the cheap part, and
 * the threads then need no counts of their own. */
spry_status spry_host_sort(spry_device *device, const spry_sort_args *p) {
  const int64_t groups = p->groups;
  const int threads = THREADS(device, chunks_for(p->count));
#pragma omp parallel for num_threads(threads)
  for (int t = 0; t < threads; t++)
    sort_range(*p, (int32_t)(groups * t / threads), (int32_t)(groups * (t + 1) / threads));
  p->offsets[groups] = p->count;
  return SPRY_OK;
}

enum { RUN = 64 };

typedef struct {
  spry_type type;
  int32_t *columns;
  void *values;
} slots;

static inline void move(slots from, int64_t source, slots to, int64_t target) {
  to.columns[target] = from.columns[source];
  spry_store(to.type, to.values, target, spry_load(to.type, from.values, source));
}

/* An entry's rank is the count of those that go before it. Unlike an insertion, counting has no
 * branch to mispredict, and takes several columns at a time. */
static void sort_run(slots s, int64_t begin, int length) {
  enum { WIDTH = 8 };
  int32_t columns[RUN], ranks[RUN];
  spry_scalar values[RUN];
  uint64_t taken = 0;
  const slots copy = {s.type, columns, values};
  bool is_sorted = true;
  for (int k = 1; k < length; k++) is_sorted &= s.columns[begin + k - 1] <= s.columns[begin + k];
  if (is_sorted) return;
  memset(columns, 0, sizeof columns);
  for (int k = 0; k < length; k++) move(s, begin + k, copy, k);
  for (int first = 0; first < length; first += WIDTH) {
    int32_t lesser[WIDTH] = {0};
    for (int k = 0; k < length; k++)
#pragma GCC unroll 8
      for (int j = 0; j < WIDTH; j++) lesser[j] += columns[k] < columns[first + j];
    memcpy(ranks + first, lesser, sizeof lesser);
  }
  for (int k = 0; k < length; k++) {
    const int place =
        ranks[k] + __builtin_ctzll(~taken >> ranks[k]); /* after its earlier repeats */
    taken |= UINT64_C(1) << place;
    move(copy, k, s, begin + place);
  }
}

static void merge_runs(slots s, slots spare, int64_t begin, int64_t middle, int64_t end) {
  if (s.columns[middle - 1] <= s.columns[middle]) return;
  for (int64_t k = begin; k < middle; k++) move(s, k, spare, k);
  for (int64_t left = begin, right = middle, k = begin; left < middle; k++)
    if (right < end && s.columns[right] < spare.columns[left])
      move(s, right++, s, k);
    else
      move(spare, left++, s, k);
}

__attribute__((flatten)) static void sort_row(slots s, slots spare, int64_t begin, int64_t end) {
  for (int64_t k = begin; k < end; k += RUN) sort_run(s, k, (int)(end - k < RUN ? end - k : RUN));
  for (int64_t run = RUN; begin + run < end; run *= 2)
    for (int64_t k = begin; k + run < end; k += 2 * run)
      merge_runs(s, spare, k, k + run, k + 2 * run < end ? k + 2 * run : end);
}

spry_status spry_host_sort_rows(spry_device *device, const spry_sort_rows_args *p) {
  const spry_sparse *A = &p->A;
  /* Each row has its own part of this scratch, which only long rows touch. */
  spry_buffer room;
  const int64_t value_bytes = A->nnz * spry_type_size(A->type);
  SPRY_TRY(spry_allocate(device, value_bytes + A->nnz * (int64_t)sizeof(int32_t), &room));
  const slots s = {A->type, A->columns, A->values};
  const slots spare = {A->type, (int32_t *)((char *)room.data + value_bytes), room.data};
#pragma omp parallel for schedule(dynamic, 256) num_threads(THREADS(device, chunks_for(A->nnz)))
  for (int32_t i = 0; i < A->rows; i++) sort_row(s, spare, A->offsets[i], A->offsets[i + 1]);
  spry_free(device, &room);
  return SPRY_OK;
}
