/* Partitions that METIS finds, on one rank. */
#include "comm/metis_call.h"
#include "comm/mpi/communicator.h"
#include "config.h"

#ifdef SPRY_HAVE_METIS
#include <inttypes.h>
#include <metis.h>
#include <stdlib.h>
#include <string.h>

/* METIS prints complaints about parts that come out empty. */
enum { LEAST_MEAN_ROWS = 4 };

/* Everything that a call allocates. Only the root has more than the owners. */
typedef struct {
  idx_t rows;
  int32_t *owners;
  int64_t *quotas; /* the rows that each rank should get */

  spry_mat *copy, *symmetric;
  idx_t *offsets, *neighbours;

  idx_t part_count, *parts; /* a part for each rank with a quota, and each row's */
  real_t *shares;
  int32_t *takers;
} division;

#define NEW_ARRAY(array, count)                                  \
  do {                                                           \
    (array) = spry_new(((size_t)(count) + 1) * sizeof *(array)); \
    if (!(array)) return SPRY_PASS(SPRY_ERR_MEMORY);             \
  } while (0)

static void discard(const division *d) {
  spry_mat_destroy(d->copy);
  spry_mat_destroy(d->symmetric);
  void *arrays[] = {d->owners, d->quotas, d->offsets, d->neighbours,
                    d->parts,  d->shares, d->takers};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
}
#define LOCAL_DIVISION __attribute__((cleanup(discard))) division

/* The pattern of A + A^T without its diagonal. The matrix need not fit on a GPU. */
static spry_status make_graph(spry_mat *whole, division *d) {
  spry_pattern pattern;
  SPRY_TRY(spry_mat_clone(whole, &d->copy));
  SPRY_TRY(spry_mat_place(d->copy, SPRY_HOST_ONLY));
  SPRY_TRY(spry_mat_reformat(d->copy, SPRY_CSR));
  SPRY_TRY(spry_mat_add(SPRY_OP_N, d->copy, 0, SPRY_OP_T, d->copy, &d->symmetric));
  SPRY_TRY(spry_mat_pattern(d->symmetric, SPRY_ON_HOST, &pattern));
  NEW_ARRAY(d->offsets, d->rows + 1);
  NEW_ARRAY(d->neighbours, spry_mat_nnz(d->symmetric));
  idx_t edges = 0;
  for (idx_t i = 0; i < d->rows; d->offsets[++i] = edges)
    for (int32_t k = pattern.offsets[i]; k < pattern.offsets[i + 1]; k++)
      if (pattern.columns[k] != i) d->neighbours[edges++] = pattern.columns[k];
  return SPRY_OK;
}

static spry_status list_parts(int ranks, division *d) {
  NEW_ARRAY(d->shares, ranks);
  NEW_ARRAY(d->takers, ranks);
  for (int rank = 0; rank < ranks; rank++) {
    if (d->quotas[rank] == 0) continue;
    d->shares[d->part_count] = (real_t)d->quotas[rank] / (real_t)d->rows;
    d->takers[d->part_count++] = rank;
  }
  return SPRY_OK;
}

/* Bisection balances a few parts better, and is slower for many. */
static int find_parts(void *data) {
  division *d = data;
  idx_t constraints = 1, cut;
  return (d->part_count <= 8 ? METIS_PartGraphRecursive : METIS_PartGraphKway)(
      &d->rows, &constraints, d->offsets, d->neighbours, NULL, NULL, NULL, &d->part_count,
      d->shares, NULL, NULL, &cut, d->parts);
}

static spry_status cut_graph(division *d) {
  NEW_ARRAY(d->parts, d->rows);
  SPRY_TRY(spry_call_metis(find_parts, d));
  for (idx_t i = 0; i < d->rows; i++) d->owners[i] = d->takers[d->parts[i]];
  return SPRY_OK;
}

/* Where there is next to nothing to choose, the owners stay blocks. */
static spry_status choose_owners(spry_mat *whole, int ranks, division *d) {
  int32_t *owner = d->owners;
  for (int rank = 0; rank < ranks; rank++)
    for (int64_t i = 0; i < d->quotas[rank]; i++) *owner++ = rank;
  SPRY_TRY(list_parts(ranks, d));
  if (d->part_count < 2 || d->rows / d->part_count < LEAST_MEAN_ROWS) return SPRY_OK;
  SPRY_TRY(make_graph(whole, d));
  return d->offsets[d->rows] > 0 ? cut_graph(d) : SPRY_OK;
}

static spry_status check_whole(const spry_mat *whole) {
  SPRY_NOT_NULL(whole);
  SPRY_REQUIRE(!spry_mat_partition(SPRY_OP_N, whole),
               "the matrix is distributed; collect it first");
  SPRY_REQUIRE(spry_mat_rows(whole) == spry_mat_cols(whole),
               "METIS needs a square matrix, and this one is %" PRId64 " by %" PRId64,
               spry_mat_rows(whole), spry_mat_cols(whole));
  return SPRY_OK;
}

static spry_status gather_quotas(spry_context *ctx, spry_mpi_comm *mpi, int root, division *d) {
  spry_partition *blocks;
  SPRY_TRY(spry_partition_create(ctx, d->rows, &blocks));
  const int64_t quota = spry_partition_count(blocks);
  spry_partition_destroy(blocks);
  if (mpi->table.rank == root) NEW_ARRAY(d->quotas, mpi->table.size);
  SPRY_TRY(spry_meet(&mpi->table));
  SPRY_MPI(MPI_Gather, &quota, 1, MPI_INT64_T, d->quotas, 1, MPI_INT64_T, root, mpi->all);
  return SPRY_OK;
}

static spry_status divide(spry_context *ctx, spry_mpi_comm *mpi, int root, spry_mat *whole,
                          division *d, spry_partition **p) {
  spry_comm *comm = &mpi->table;
  const bool is_root = comm->rank == root;
  SPRY_NOT_NULL(p);
  SPRY_REQUIRE(root >= 0 && root < comm->size, "the root is %d, but the ranks are 0 to %d", root,
               comm->size - 1);
  SPRY_TRY(spry_require_same(comm, root, "the root"));
  if (is_root) SPRY_TRY(check_whole(whole));
  if (is_root) d->rows = (idx_t)spry_mat_rows(whole);
  SPRY_TRY(spry_broadcast(comm, root, &d->rows, sizeof d->rows));
  SPRY_TRY(gather_quotas(ctx, mpi, root, d));
  NEW_ARRAY(d->owners, d->rows);
  if (is_root) SPRY_TRY(choose_owners(whole, comm->size, d));
  SPRY_TRY(spry_meet(comm));
  SPRY_MPI(MPI_Bcast, d->owners, (int)d->rows, MPI_INT32_T, root, mpi->all);
  return spry_partition_from_owners(ctx, d->rows, d->owners, p);
}

static spry_status share_by_weight(int parts, const double *weights, division *d) {
  SPRY_REQUIRE(parts > 0, "the number of parts is %d", parts);
  NEW_ARRAY(d->quotas, parts);
  double all = 0, through = 0;
  for (int part = 0; part < parts; part++) {
    SPRY_REQUIRE(!weights || weights[part] >= 0, "a weight is %g", weights[part]);
    all += weights ? weights[part] : 1;
  }
  SPRY_REQUIRE(all > 0 && isfinite(all), "the weights add up to %g", all);
  for (int64_t part = 0, given = 0; part < parts; given += d->quotas[part++]) {
    through += weights ? weights[part] : 1;
    d->quotas[part] = (int64_t)(through / all * d->rows + 0.5) - given;
  }
  return SPRY_OK;
}

static spry_status divide_alone(spry_mat *whole, int parts, const double *weights,
                                int32_t *owners) {
  LOCAL_DIVISION d = {0};
  SPRY_TRY(check_whole(whole));
  d.rows = (idx_t)spry_mat_rows(whole);
  SPRY_REQUIRE(owners || d.rows == 0, "owners is NULL");
  SPRY_TRY(share_by_weight(parts, weights, &d));
  NEW_ARRAY(d.owners, d.rows);
  SPRY_TRY(choose_owners(whole, parts, &d));
  if (d.rows > 0) memcpy(owners, d.owners, (size_t)d.rows * sizeof *owners);
  return SPRY_OK;
}
#else
static spry_status lack_metis(void) {
  return SPRY_FAIL(
      SPRY_ERR_ARGUMENT,
      "this Spry was built without METIS; install it (libmetis-dev) and configure again");
}
#endif

spry_status spry_mpi_owners_by_metis(spry_mat *whole, int parts, const double *weights,
                                     int32_t *owners) {
#ifdef SPRY_HAVE_METIS
  return SPRY_PASS(divide_alone(whole, parts, weights, owners));
#else
  (void)whole, (void)parts, (void)weights, (void)owners;
  return SPRY_PASS(lack_metis());
#endif
}

spry_status spry_mpi_partition_by_metis(spry_context *ctx, int root, spry_mat *whole,
                                        spry_partition **p) {
  if (p) *p = NULL;
  spry_mpi_comm *mpi;
  SPRY_TRY(spry_find_mpi_comm(ctx, &mpi));
#ifdef SPRY_HAVE_METIS
  LOCAL_DIVISION d = {0};
  return SPRY_PASS(SPRY_COLLECTIVELY(&mpi->table, divide(ctx, mpi, root, whole, &d, p)));
#else
  (void)root, (void)whole;
  return SPRY_PASS(lack_metis());
#endif
}
