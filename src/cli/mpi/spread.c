/* The operands of spry-mpi, on their way between the root's files and the ranks. */
#include "cli/mpi/ranks.h"

#include <inttypes.h>
#include <string.h>

static spry_partition *read_owners(spry_context *ctx, const char *path) {
  spry_block file = {.cols = 1};
  if (is_root() && read_block(ctx, path, SPRY_I32, 1, &file) != SPRY_OK)
    fail(EXIT_BAD_INPUT, "--partition takes blocks, metis or a file of ranks: %s", last_cause());
  if (file.rows != 1 && file.cols != 1)
    fail(EXIT_BAD_INPUT, "--partition takes one column or row of ranks, and %s has more", path);
  spry_vec *list = file.vector;
  const int64_t size = from_root(list ? spry_vec_size(list) : 0);
  if (!list) check(spry_vec_create(ctx, SPRY_I32, size, &list));
  int32_t *owners;
  check(spry_vec_edit_i32(list, SPRY_ON_HOST, &owners));
  check_other_ranks();
  MPI_Bcast(owners, (int)size, MPI_INT32_T, ROOT, MPI_COMM_WORLD);
  spry_partition *rows;
  COLLECTIVELY(spry_partition_from_owners(ctx, size, owners, &rows));
  check(spry_vec_release(list));
  spry_vec_destroy(list);
  return rows;
}

static spry_partition *blocks_of(spry_context *ctx, int64_t size) {
  spry_partition *blocks;
  COLLECTIVELY(spry_partition_create(ctx, size, &blocks));
  return blocks;
}

/* The root reads, since METIS needs the whole matrix. A NULL in *rows becomes the partition. */
static spry_mat *read_and_spread(const arguments *args, spry_context *ctx, const char *source,
                                 bool by_metis, spry_partition **rows, spry_block *B) {
  spry_mat *A, *whole = is_root() ? read_system(ctx, source, args->type, SPRY_CSR, B) : NULL;
  const int64_t height = from_root(whole ? spry_mat_rows(whole) : 0);
  const int64_t width = from_root(whole ? spry_mat_cols(whole) : 0);
  if (by_metis) COLLECTIVELY(spry_mpi_partition_by_metis(ctx, ROOT, whole, rows));
  if (!*rows) *rows = blocks_of(ctx, height);
  if (spry_partition_size(*rows) != height)
    fail(EXIT_BAD_INPUT, "%s has %" PRId64 " ranks, but the matrix has %" PRId64 " rows",
         args->partition, spry_partition_size(*rows), height);
  spry_partition *cols = width == height ? NULL : blocks_of(ctx, width);
  COLLECTIVELY(spry_mat_distribute(ROOT, whole, *rows, cols, SPRY_DEFAULT_FORMAT, &A));
  spry_partition_destroy(cols);
  spry_mat_destroy(whole);
  return A;
}

/* The right-hand sides stay whole, on the root. */
static spry_mat *spread_system(const arguments *args, spry_context *ctx, const char *source,
                               spry_block *B) {
  const char *way = args->partition ? args->partition : "blocks";
  const bool by_metis = strcmp(way, "metis") == 0;
  spry_partition *rows = by_metis || strcmp(way, "blocks") == 0 ? NULL : read_owners(ctx, way);
  spry_mat *A;
  spry_file_info info = {0};
  if (by_metis || strncmp(source, "gen:", 4) != 0)
    A = read_and_spread(args, ctx, source, by_metis, &rows, B);
  else
    COLLECTIVELY(
        spry_mat_read_info_on(ctx, rows, source, args->type, SPRY_DEFAULT_FORMAT, &A, &info));
  if (is_root()) print_note(source, &info);
  spry_partition_destroy(rows);
  return A;
}

spry_mat *spread_matrix(const arguments *args, spry_context *ctx, const char *source) {
  return spread_system(args, ctx, source, NULL);
}

problem load_matrix(const arguments *args, bool with_own_rhs) {
  problem p = {.ctx = open_context(args)};
  p.A = spread_system(args, p.ctx, args->operands[0], with_own_rhs ? &p.own_rhs : NULL);
  return p;
}

static spry_mat *spread_again(spry_mat *A, spry_type type, spry_partition *rows,
                              spry_partition *cols) {
  spry_mat *whole, *cast = NULL, *spread;
  COLLECTIVELY(spry_mat_collect(ROOT, A, &whole));
  if (whole) check(spry_mat_cast(whole, type, &cast));
  spry_mat_destroy(whole);
  COLLECTIVELY(spry_mat_distribute(ROOT, cast, rows, cols, SPRY_DEFAULT_FORMAT, &spread));
  spry_mat_destroy(cast);
  return spread;
}

spry_mat *cast_matrix(const problem *p, spry_type type) {
  return spread_again(p->A, type, spry_mat_partition(SPRY_OP_N, p->A),
                      spry_mat_partition(SPRY_OP_T, p->A));
}

/* The marked rows, numbered anew in their order, with the ranks that have them now. */
static spry_partition *part_of(spry_context *ctx, const spry_partition *rows, const bool *is_in) {
  const int64_t size = spry_partition_size(rows);
  int32_t *owners = zeroed(size, sizeof *owners); /* from 1, at first */
  for (int64_t k = 0; k < spry_partition_count(rows); k++)
    if (is_in[k]) owners[spry_partition_index(rows, k)] = spry_context_rank(ctx) + 1;
  check_other_ranks();
  MPI_Allreduce(MPI_IN_PLACE, owners, (int)size, MPI_INT32_T, MPI_MAX, MPI_COMM_WORLD);
  int64_t count = 0;
  for (int64_t i = 0; i < size; i++)
    if (owners[i] > 0) owners[count++] = owners[i] - 1;
  spry_partition *part;
  COLLECTIVELY(spry_partition_from_owners(ctx, count, owners, &part));
  free(owners);
  return part;
}

spry_mat *spread_square(const problem *p, spry_mat *whole, const bool *is_in) {
  spry_partition *rows = spry_mat_partition(SPRY_OP_N, p->A);
  spry_partition *part = is_in ? part_of(p->ctx, rows, is_in) : NULL;
  spry_mat *spread;
  COLLECTIVELY(
      spry_mat_distribute(ROOT, whole, part ? part : rows, NULL, SPRY_DEFAULT_FORMAT, &spread));
  spry_partition_destroy(part);
  spry_mat_destroy(whole);
  return spread;
}

/* A rank's rows ascend, so a node is whole if its first and last rows are in their places. */
static bool has_whole_nodes(const spry_partition *rows, int64_t unknowns) {
  const int64_t count = spry_partition_count(rows);
  bool is_whole = count % unknowns == 0;
  for (int64_t k = 0; is_whole && k < count; k += unknowns) {
    const int64_t first = spry_partition_index(rows, k);
    is_whole = first % unknowns == 0 &&
               spry_partition_index(rows, k + unknowns - 1) == first + unknowns - 1;
  }
  return sum_of(!is_whole) == 0;
}

int64_t deal_whole_nodes(const arguments *args, problem *p, int64_t unknowns) {
  unknowns = from_root(unknowns);
  if (has_whole_nodes(spry_mat_partition(SPRY_OP_N, p->A), unknowns)) return unknowns;
  if (args->partition && strcmp(args->partition, "blocks") != 0)
    fail(EXIT_BAD_INPUT,
         "--partition %s splits a node; with --coordinates or --modes, each rank needs whole nodes "
         "of %" PRId64 " rows",
         args->partition, unknowns);
  const int64_t height = total_rows(SPRY_OP_N, p->A);
  const bool is_square = height == total_rows(SPRY_OP_T, p->A);
  spry_partition *nodes = blocks_of(p->ctx, height / unknowns), *rows;
  COLLECTIVELY(spry_partition_from_count(p->ctx, spry_partition_count(nodes) * unknowns, &rows));
  spry_mat *old = p->A;
  p->A = spread_again(old, spry_mat_type(old), rows,
                      is_square ? NULL : spry_mat_partition(SPRY_OP_T, old));
  spry_mat_destroy(old);
  spry_partition_destroy(rows);
  spry_partition_destroy(nodes);
  return unknowns;
}

static spry_block new_block(spry_context *ctx, spry_type type, int64_t rows, int64_t cols) {
  spry_block X = {.rows = rows, .cols = cols};
  check(spry_vec_create(ctx, type, rows * cols, &X.vector));
  return X;
}

static void move_columns(spry_partition *rows, const spry_block *whole, const spry_block *X,
                         bool to_root) {
  for (int64_t j = 0; j < X->cols; j++) {
    spry_vec *all = NULL, *own;
    if (is_root()) check(spry_vec_slice(whole->vector, j * whole->rows, whole->rows, &all));
    check(spry_vec_slice(X->vector, j * X->rows, X->rows, &own));
    check(spry_vec_set_partition(own, rows));
    COLLECTIVELY(to_root ? spry_vec_collect(ROOT, own, all) : spry_vec_distribute(ROOT, all, own));
    spry_vec_destroy(own);
    spry_vec_destroy(all);
  }
}

spry_block spread_block(const problem *p, spry_op op, spry_block whole) {
  spry_partition *rows = spry_mat_partition(op, p->A);
  const spry_type type = (spry_type)from_root(is_root() ? spry_vec_type(whole.vector) : 0);
  const spry_block X = new_block(p->ctx, type, spry_partition_count(rows), from_root(whole.cols));
  move_columns(rows, &whole, &X, false);
  spry_vec_destroy(whole.vector);
  return X;
}

spry_block collect_block(const problem *p, spry_op op, const spry_block *X) {
  spry_partition *rows = spry_mat_partition(op, p->A);
  spry_block whole = {0};
  if (is_root()) whole = new_block(p->ctx, spry_mat_type(p->A), spry_partition_size(rows), X->cols);
  move_columns(rows, &whole, X, true);
  return whole;
}

/* The order of the elements does not matter, so the block passes for one vector. */
double norm_of(const problem *p, spry_status (*norm)(spry_vec *, double *), const spry_block *X) {
  spry_partition *elements;
  double value;
  COLLECTIVELY(spry_partition_from_count(p->ctx, X->rows * X->cols, &elements));
  check(spry_vec_set_partition(X->vector, elements));
  COLLECTIVELY(norm(X->vector, &value));
  check(spry_vec_set_partition(X->vector, NULL));
  spry_partition_destroy(elements);
  return value;
}

spry_halo_info halo_of(const spry_mat *A) {
  spry_halo_info halo;
  check(spry_halo_describe(spry_mat_halo(A), &halo));
  return halo;
}

void put_ranks(record *r, const problem *p) {
  const spry_halo_info halo = halo_of(p->A);
  put_integer(r, "ranks", spry_context_ranks(p->ctx));
  put_integer(r, "max_rows", (int64_t)most_of((double)spry_mat_rows(p->A)));
  put_integer(r, "ghosts", (int64_t)sum_of((double)halo.ghosts));
  put_integer(r, "max_ghosts", (int64_t)most_of((double)halo.ghosts));
  put_integer(r, "max_neighbours", (int64_t)most_of((double)halo.neighbours));
}
