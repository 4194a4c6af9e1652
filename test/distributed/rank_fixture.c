#include "config.h"

#include "rank_fixture.h"

#include <stdarg.h>

int rank, ranks;
test_layout layout;

void need_ranks(int least) {
  if (ranks < least) skip("it takes more ranks");
}

void use_own_options(const char *options, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, options);
  vsnprintf(text, sizeof text, options, arguments);
  va_end(arguments);
  use_options(text);
}

int64_t sum_over_ranks(int64_t value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

bool is_same_on_all_ranks(const void *data, size_t bytes) {
  void *of_first = memcpy(scratch((int64_t)bytes, 1), data, bytes);
  MPI_Bcast(of_first, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  return memcmp(of_first, data, bytes) == 0;
}

void expect_same_error(void) {
  char message[512] = "";
  snprintf(message, sizeof message, "%s", spry_last_error());
  CHECK_THAT(is_same_on_all_ranks(message, sizeof message), "rank 0 did not get '%s'", message);
}

const char *layout_name(void) {
  return (const char *[]){"blocks",        "growing blocks", "all rows on the first rank",
                          "random owners", "shuffled lists", "METIS"}[layout];
}

bool use_layout(int turn) {
  layout = turn <= BY_METIS ? (test_layout)turn : BLOCKS;
  return turn <= BY_METIS;
}

static void destroy_partition(void *p) { spry_partition_destroy(p); }
spry_partition *own_partition(spry_partition *p) { return own(p, destroy_partition); }

int32_t *random_owners(int64_t size) {
  int32_t *owners = scratch(size, sizeof *owners);
  for (int64_t i = 0; i < size; i++) owners[i] = (int32_t)random_below(ranks);
  return owners;
}

static int64_t growing_start(int64_t size, int64_t r) {
  return r == ranks ? size : size * r * (r - 1) / ranks / (ranks > 1 ? ranks - 1 : 1);
}

static spry_status divide(int64_t size, spry_partition **p) {
  const int64_t first = size * rank / ranks, end = size * (rank + 1) / ranks;
  switch (layout) {
  case GROWING_BLOCKS:
    return spry_partition_from_count(ctx, growing_start(size, rank + 1) - growing_start(size, rank),
                                     p);
  case ALL_ON_FIRST: return spry_partition_from_count(ctx, rank == 0 ? size : 0, p);
  case RANDOM_OWNERS: return spry_partition_from_owners(ctx, size, random_owners(size), p);
  case SHUFFLED_LISTS:
    return spry_partition_from_list(ctx, end - first, SPRY_I64, 0, shuffled(size) + first, p);
#ifdef SPRY_HAVE_METIS
  case BY_METIS:
    return spry_mpi_partition_by_metis(ctx, 0, rank == 0 ? mat(second_difference(size)) : NULL, p);
#endif
  default: return spry_partition_create(ctx, size, p);
  }
}

spry_partition *partition(int64_t size) {
  spry_partition *p;
  OK(divide(size, &p));
  return own_partition(p);
}

number *own_rows(const spry_partition *p, int64_t cols, const number *whole) {
  const int64_t count = spry_partition_count(p);
  number *part = scratch(count * cols, sizeof *part);
  for (int64_t j = 0; j < cols; j++)
    for (int64_t i = 0; i < count; i++)
      part[i + j * count] = whole[spry_partition_index(p, i) + j * spry_partition_size(p)];
  return part;
}

static spry_vec *put_on(spry_partition *p, spry_vec *x) {
  OK(spry_vec_set_partition(x, p));
  return x;
}

spry_vec *vec_on(spry_partition *p, const number *whole) {
  return put_on(p, vec(spry_partition_count(p), own_rows(p, 1, whole)));
}

spry_vec *vec_for(spry_mat *A, const number *whole) {
  spry_partition *rows = spry_mat_partition(SPRY_OP_N, A);
  return rows ? vec_on(rows, whole) : vec(spry_mat_rows(A), whole);
}

spry_vec *constant_on(spry_partition *p, number value) {
  return put_on(p, constant(spry_partition_count(p), value));
}

entries dealt_entries(entries list) {
  entries dealt = no_entries(list.rows, list.cols, list.count);
  for (int64_t k = rank; k < list.count; k += ranks)
    add_entry(&dealt, list.row[k], list.col[k], list.value[k]);
  return dealt;
}

void insert_entries(spry_mat *A, entries list) {
  OK(spry_mat_insert(A, list.count, SPRY_I64, 0, list.row, list.col,
                     typed_array(list.count, list.value)));
}

spry_mat *empty_mat_on(spry_partition *rows, spry_partition *cols) {
  spry_mat *A;
  OK(spry_mat_create_on(rows, cols, variant.type, variant.format, &A));
  return own_mat(A);
}

spry_mat *mat_on(spry_partition *rows, spry_partition *cols, entries list) {
  spry_mat *A = empty_mat_on(rows, cols);
  insert_entries(A, dealt_entries(list));
  OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  if (variant.state != SPRY_HOST) OK(spry_mat_to_gpu(A));
  for (int turn = 0; turn < 2 && variant.state == SPRY_DEV; turn++) OK(spry_mat_scale(-1, A));
  return A;
}

spry_mat *read_mat_on(spry_partition *rows, const char *source) {
  spry_mat *A;
  OK(spry_mat_read_on(ctx, rows, source, variant.type, variant.format, &A));
  return own_mat(A);
}

void expect_whole(spry_mat *A, double tolerance, entries wanted) {
  spry_mat *whole = A;
  CHECK(spry_mat_total_nnz(A) == wanted.count && sum_over_ranks(spry_mat_nnz(A)) == wanted.count);
  OK(spry_mat_collect(ranks - 1, A, &whole));
  CHECK((whole != NULL) == is_last_rank());
  if (whole) expect_entries(own_mat(whole), tolerance, wanted);
}

void expect_product(spry_op op, number alpha, spry_mat *A, entries list, number beta) {
  spry_partition *of_y = spry_mat_partition(op, A),
                 *of_x = spry_mat_partition(op == SPRY_OP_N ? SPRY_OP_T : SPRY_OP_N, A);
  list = entries_after(op, list);
  const number *x = random_values(list.cols), *y = random_values(list.rows);
  number *wanted = reference_product(list, x);
  for (int64_t i = 0; i < list.rows; i++) wanted[i] = alpha * wanted[i] + beta * y[i];

  spry_vec *source = alpha == 0 ? constant_on(of_x, junk()) : vec_on(of_x, x);
  spry_vec *target = beta == 0 ? constant_on(of_y, junk()) : vec_on(of_y, y);
  OK(spry_spmv_complex(op, &(spry_c64){(spry_c64)alpha}, A, source, &(spry_c64){(spry_c64)beta},
                       target));
  EXPECT_PART(target, rounding(), wanted);
}

void expect_products(spry_mat *A, entries list) {
  for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
    const number alpha = random_value();
    expect_product(op, alpha == 0 ? 1 : alpha, A, list, random_value());
  }
}

spry_mat *from_local_rows(spry_partition *p, entries list, spry_mat **local) {
  const int64_t rows = spry_partition_count(p);
  int64_t *ghosts = scratch(list.cols + 1, sizeof *ghosts), count = 0;
  int64_t *column_of = scratch(list.cols, sizeof *column_of);
  entries part = no_entries(rows, 0, list.count);
  for (int64_t j = 0; j < list.cols; j++) column_of[j] = spry_partition_place(p, j);
  for (int64_t k = list.count - 1; k >= 0; k--) {
    const int64_t i = spry_partition_place(p, list.row[k]), j = list.col[k];
    if (i < 0) continue;
    if (column_of[j] < 0) column_of[j] = rows + count, ghosts[count++] = j;
    add_entry(&part, i, column_of[j], list.value[k]);
  }
  part.cols = rows + count;
  if (count > 0) ghosts[count++] = ghosts[0];
  spry_halo *halo;
  spry_mat *A;
  OK(spry_halo_create(p, count, SPRY_I64, 0, ghosts, &halo));
  OK(spry_mat_from_local(*local = mat(part), halo, &A));
  spry_halo_destroy(halo);
  return own_mat(A);
}
