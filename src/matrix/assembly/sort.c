/* A stable sort of each row of an unsorted CSR: insertion for short runs, and then merges. */
#include "matrix/assembly/unsorted.h"

enum { RUN = 16 };

typedef struct {
  spry_type type;
  int32_t *columns;
  void *values;
} slots;

static inline void move(slots from, int64_t source, slots to, int64_t target) {
  to.columns[target] = from.columns[source];
  spry_store(to.type, to.values, target, spry_load(to.type, from.values, source));
}

static void insert_each(slots s, int64_t begin, int64_t end) {
  for (int64_t next = begin + 1; next < end; next++) {
    const int32_t column = s.columns[next];
    const spry_scalar value = spry_load(s.type, s.values, next);
    int64_t k = next;
    for (; k > begin && s.columns[k - 1] > column; k--) move(s, k - 1, s, k);
    s.columns[k] = column;
    spry_store(s.type, s.values, k, value);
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

static void sort_row(slots s, slots spare, int64_t begin, int64_t end) {
  for (int64_t k = begin; k < end; k += RUN) insert_each(s, k, k + RUN < end ? k + RUN : end);
  for (int64_t run = RUN; begin + run < end; run *= 2)
    for (int64_t k = begin; k + run < end; k += 2 * run)
      merge_runs(s, spare, k, k + run, k + 2 * run < end ? k + 2 * run : end);
}

/* Returns whether every row is in order, and if so how many repeats there are. */
static bool is_sorted(const spry_sparse *D, int threads, int64_t *repeats) {
  int64_t falls = 0, equals = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : falls, equals)
  for (int32_t i = 0; i < D->rows; i++)
    for (int64_t k = D->offsets[i] + INT64_C(1); k < D->offsets[i + 1]; k++)
      falls += D->columns[k - 1] > D->columns[k], equals += D->columns[k - 1] == D->columns[k];
  *repeats = equals;
  return falls == 0;
}

spry_status spry_unsorted_sort(spry_unsorted_csr *unsorted, int64_t *repeats) {
  spry_context *ctx = spry_mat_context(unsorted->matrix);
  const spry_sparse *D = &unsorted->arrays;
  const int threads = spry_threads(ctx, D->rows);
  if (is_sorted(D, threads, repeats)) return SPRY_OK;

  /* Each row has its own part of this scratch, which only long rows touch. */
  spry_buffer room;
  const int64_t value_bytes = D->nnz * spry_type_size(D->type);
  SPRY_TRY(spry_allocate(spry_host(ctx), value_bytes + D->nnz * (int64_t)sizeof(int32_t), &room));
  const slots s = {D->type, D->columns, D->values};
  const slots spare = {D->type, (int32_t *)((char *)room.data + value_bytes), room.data};
#pragma omp parallel for schedule(dynamic, 1024) num_threads(threads)
  for (int32_t i = 0; i < D->rows; i++) sort_row(s, spare, D->offsets[i], D->offsets[i + 1]);
  spry_free(spry_host(ctx), &room);
  is_sorted(D, threads, repeats);
  return SPRY_OK;
}
