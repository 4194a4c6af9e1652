/* Splits a rank's entries into the diagonal and off-diagonal blocks, and numbers each locally. One
 * pass counts each row's entries, and a second takes them straight to their block's CSR arrays. */
#include "distributed/assembly.h"
#include "distributed/ghosts.h"

typedef struct {
  spry_workspace *host;
  spry_arena *arena;
  const spry_mat *A;
  spry_distributed *made;
  const spry_runs *lists, *end;
  spry_type type; /* of the lists' values */
  int64_t rows;   /* that are worth a look: none if all entries are on the device */
  int threads;
  spry_array inner, outer; /* each row's count in either block, and later its next slot */
  int64_t least, most;     /* of all columns */
  spry_unsorted_csr *diagonal, *off_diagonal;
  spry_labels labels; /* of the off-diagonal block */
  spry_ghost_columns columns;
} splitting;

/* Each thread looks at all runs, and takes those in its own range of rows. A row's entries so keep
 * their order. */
typedef struct {
  int64_t first, end;
  int64_t least, most; /* of the columns that it has counted */
} share;

static share share_of(const splitting *s, int thread) {
  return (share){s->rows * thread / s->threads, s->rows * (thread + 1) / s->threads, INT64_MAX,
                 INT64_MIN};
}

static inline bool has_row(share own, int64_t i) {
  return (uint64_t)(i - own.first) < (uint64_t)(own.end - own.first);
}

/* Here and in deal_runs the loop reads copies, so that no store can be taken to change them. */
static share count_runs(const splitting *s, const spry_runs r, share own) {
  const spry_partition p = *s->A->partitions[1];
  int32_t *inner = s->inner.data, *outer = s->outer.data;
  for (int64_t run = 0; run < r.count; run++) {
    const int64_t i = spry_row_of_run(&r, run);
    if (!has_row(own, i)) continue;
    int32_t found = 0;
    for (int32_t k = r.offsets[run]; k < r.offsets[run + 1]; k++) {
      const int64_t column = spry_index_in(&r.entries, r.entries.columns, k);
      found += spry_place_in(&p, column) >= 0;
      own.least = column < own.least ? column : own.least;
      own.most = column > own.most ? column : own.most;
    }
    inner[i] += found, outer[i] += r.offsets[run + 1] - r.offsets[run] - found;
  }
  return own;
}

static spry_status count_entries(splitting *s) {
  int64_t least = INT64_MAX, most = INT64_MIN;
  SPRY_TRY(spry_scratch(s->host, SPRY_I32, s->rows + 1, &s->inner));
  SPRY_TRY(spry_scratch(s->host, SPRY_I32, s->rows + 1, &s->outer));
  SPRY_TRY(spry_clear(s->host, s->inner));
  SPRY_TRY(spry_clear(s->host, s->outer));
#pragma omp parallel for reduction(min : least) reduction(max : most) num_threads(s->threads)
  for (int t = 0; t < s->threads; t++) {
    share own = share_of(s, t);
    for (const spry_runs *r = s->lists; r < s->end; r++) own = count_runs(s, *r, own);
    least = own.least < least ? own.least : least, most = own.most > most ? own.most : most;
  }
  s->least = least, s->most = most;
  return SPRY_OK;
}

/* It has only the rows that have entries, and gets its columns with the halo. */
static spry_status create_off_diagonal(splitting *s) {
  spry_context *ctx = s->arena->ctx;
  spry_sparse *O = &s->off_diagonal->arrays;
  int32_t *offsets = s->outer.data, *boundary;
  int64_t rows = 0, nnz, *labels;
  for (int64_t i = 0; i < s->rows; i++) rows += offsets[i] > 0;
  SPRY_TRY(spry_scan(s->host, s->outer, &nnz));
  SPRY_TRY(spry_index_vector(ctx, rows, &s->made->boundary, &boundary));
  SPRY_TAKE(s->arena, rows, labels);
  SPRY_TRY(
      spry_mat_create_csr(ctx, s->type, rows, 0, nnz, SPRY_ON_HOST, O, &s->off_diagonal->matrix));
  O->offsets[0] = 0;
  for (int32_t i = 0, row = 0; i < s->rows; i++) {
    if (offsets[i + 1] == offsets[i]) continue;
    labels[row] = spry_partition_index(s->A->partitions[0], i);
    boundary[row] = i;
    O->offsets[++row] = offsets[i + 1];
  }
  s->labels.rows.list = labels;
  return spry_expect_columns(s->arena, nnz, s->least, s->most, O->columns, &s->columns);
}

static void deal_runs(const splitting *s, const spry_runs r, share own) {
  const spry_partition p = *s->A->partitions[1];
  const spry_sparse D = s->diagonal->arrays, O = s->off_diagonal->arrays;
  const spry_ghost_columns columns = s->columns;
  const int64_t size = spry_type_size(s->type);
  int32_t *next_inner = s->inner.data, *next_outer = s->outer.data;
  for (int64_t run = 0; run < r.count; run++) {
    const int64_t i = spry_row_of_run(&r, run);
    if (!has_row(own, i)) continue;
    int32_t inner = next_inner[i], outer = next_outer[i];
    for (int32_t k = r.offsets[run], end = r.offsets[run + 1]; k < end; k++) {
      const int64_t column = spry_index_in(&r.entries, r.entries.columns, k);
      const int64_t place = spry_place_in(&p, column);
      if (place >= 0) {
        spry_copy_value(&r.entries, size, k, D.values, inner);
        D.columns[inner++] = (int32_t)place;
      } else {
        spry_copy_value(&r.entries, size, k, O.values, outer);
        spry_put_column(&columns, outer++, column);
      }
    }
    next_inner[i] = inner, next_outer[i] = outer;
  }
}

static void deal_entries(const splitting *s) {
#pragma omp parallel for num_threads(s->threads)
  for (int t = 0; t < s->threads; t++)
    for (const spry_runs *r = s->lists; r < s->end; r++) deal_runs(s, *r, share_of(s, t));
}

/* The receive buffer has the ghosts by owner. In blocks, that is their ascending order already. */
static spry_status follow_buffer(splitting *s, const spry_halo *halo) {
  const spry_sparse *O = &s->off_diagonal->arrays;
  int32_t *row_of;
  int64_t *labels;
  s->labels.columns.list = halo->indices;
  if (halo->partition->starts) return SPRY_OK;
  SPRY_TRY(spry_vec_access(halo->row_of, SPRY_ON_HOST, SPRY_READ, (void **)&row_of));
  SPRY_TAKE(s->arena, O->cols, labels);
  for (int32_t k = 0; k < O->nnz; k++) O->columns[k] = row_of[O->columns[k]];
  for (int32_t g = 0; g < O->cols; g++) labels[row_of[g]] = halo->indices[g];
  s->labels.columns.list = labels;
  return SPRY_OK;
}

static spry_status make_halo(splitting *s) {
  int64_t count;
  SPRY_TRY(spry_halo_new(s->A->partitions[1], &s->made->halo));
  spry_halo *halo = s->made->halo;
  SPRY_TRY(spry_number_columns(&s->columns, &halo->exchanger.arena, &count, &halo->indices));
  s->off_diagonal->matrix->shape.cols = s->off_diagonal->arrays.cols = (int32_t)count;
  SPRY_TRY(spry_halo_plan(halo, count, "column", s->A->pending.base));
  return follow_buffer(s, halo);
}

static spry_numbers numbers_of(const spry_partition *p) {
  return (spry_numbers){p->indices, p->starts ? spry_first_index(p) : 0};
}

static spry_status build(const splitting *s, const spry_inner_entries *inner,
                         spry_unsorted_csr *block, const spry_labels *labels, spry_format format,
                         spry_repeats repeats, spry_mat **A) {
  SPRY_WORKSPACE(w, s->arena->ctx, SPRY_ON_DEVICE);
  const spry_sparse *B = &block->arrays;
  spry_entries e = {s->A->shape.type,
                    SPRY_I32,
                    0,
                    B->rows,
                    B->cols,
                    B->nnz,
                    true,
                    B->offsets,
                    B->columns,
                    B->values,
                    SPRY_ON_HOST,
                    s->made->has_pattern};
  block->labels = labels;
  if (!inner) return spry_unsorted_complete(block, &e, repeats, format, A);
  SPRY_TRY(block == s->diagonal ? spry_prepend_inner(s->A, inner, &e) : spry_bring_entries(&w, &e));
  return spry_mat_of_entries(w.ctx, &e, repeats, labels, format, A);
}

spry_status spry_split_entries(const spry_mat *A, const spry_inner_entries *inner,
                               const spry_runs *lists, int list_count, spry_format format,
                               spry_repeats repeats, spry_distributed *made) {
  spry_context *ctx = spry_mat_context(A);
  SPRY_WORKSPACE(host, ctx, SPRY_ON_HOST);
  SPRY_ARENA(scratch, ctx);
  SPRY_UNSORTED_CSR(diagonal);
  SPRY_UNSORTED_CSR(off_diagonal);
  int64_t count = 0;
  for (int j = 0; j < list_count; j++) count += lists[j].entries.count;
  SPRY_TRY(spry_check_count(count, "entries on one rank"));
  splitting s = {&host,
                 &scratch,
                 A,
                 made,
                 lists,
                 lists + list_count,
                 .type = made->has_pattern ? SPRY_I32 : A->shape.type,
                 .rows = inner && count == 0 ? 0 : A->shape.rows,
                 .threads = spry_threads(ctx, count),
                 .diagonal = &diagonal,
                 .off_diagonal = &off_diagonal,
                 .labels.base = A->pending.base};
  SPRY_TRY(count_entries(&s));
  SPRY_TRY(spry_csr_of_counts(&host, s.type, s.inner, A->shape.cols, &diagonal.arrays,
                              &diagonal.matrix));
  SPRY_TRY(create_off_diagonal(&s));
  deal_entries(&s);
  SPRY_TRY(make_halo(&s));
  const spry_labels own = {numbers_of(A->partitions[0]), numbers_of(A->partitions[1]),
                           A->pending.base};
  SPRY_TRY(build(&s, inner, &diagonal, &own, format, repeats, &made->diagonal));
  return build(&s, inner, &off_diagonal, &s.labels, SPRY_CSR, repeats, &made->off_diagonal);
}
