/* From a file, or a generator's name, to a distributed matrix. */
#include "core/random.h"
#include "distributed/assembly.h"
#include "gallery/generate.h"

#include <string.h>

static spry_status partition_nodes(spry_context *ctx, int64_t size, int unknowns,
                                   spry_partition **rows) {
  if (unknowns == 1) return spry_partition_create(ctx, size, rows);
  SPRY_LOCAL_PARTITION *nodes = NULL;
  SPRY_TRY(spry_partition_create(ctx, size / unknowns, &nodes));
  return spry_partition_from_count(ctx, nodes->count * unknowns, rows);
}

/* The caller destroys both, even on failure. */
static spry_status choose_partitions(spry_context *ctx, spry_partition *given, const int64_t *sizes,
                                     int node_unknowns, spry_partition **rows,
                                     spry_partition **cols) {
  *rows = spry_partition_keep(given);
  if (!given) SPRY_TRY(partition_nodes(ctx, sizes[0], node_unknowns, rows));
  if (sizes[0] == sizes[1])
    *cols = spry_partition_keep(*rows);
  else
    SPRY_TRY(spry_partition_create(ctx, sizes[1], cols));
  SPRY_TRY(spry_check_root(*rows, 0));
  return spry_check_partition_sizes(sizes[0], sizes[1], *rows, *cols);
}

typedef struct {
  spry_row_writer writer;
  const spry_global_entries *list;
  spry_type type;
  int64_t row, first;
  spry_scalar *bad_value; /* a value that the type cannot hold, if there is one */
} list_writer;

static void put_in_list(const spry_row_writer *writer, int32_t k, int64_t column,
                        spry_scalar value) {
  const list_writer *to = (const list_writer *)writer;
  to->list->rows[to->first + k] = to->row;
  to->list->columns[to->first + k] = column;
  if (spry_fits(to->type, value)) {
    spry_store(to->type, to->list->values, to->first + k, value);
  } else {
#pragma omp critical
    *to->bad_value = value;
  }
}

static spry_status generate_rows(const spry_generator *g, spry_mat *A) {
  spry_context *ctx = spry_mat_context(A);
  const spry_partition *p = A->partitions[0];
  SPRY_ARENA(scratch, ctx);
  int64_t *offsets;
  SPRY_TAKE(&scratch, p->count + 1, offsets);
  offsets[0] = 0;
#pragma omp parallel for num_threads(spry_threads(ctx, p->count))
  for (int64_t k = 0; k < p->count; k++) offsets[k + 1] = g->length(g, spry_partition_index(p, k));
  for (int64_t k = 0; k < p->count; k++) offsets[k + 1] += offsets[k];

  spry_global_entries list = {.count = offsets[p->count]};
  spry_scalar bad_value = spry_real(0);
  SPRY_TRY(spry_check_count(list.count, "entries on one rank"));
  SPRY_TAKE(&scratch, list.count, list.rows);
  SPRY_TAKE(&scratch, list.count, list.columns);
  SPRY_TAKE(&scratch, list.count * spry_type_size(A->shape.type), list.values);
#pragma omp parallel for schedule(dynamic, 1024) num_threads(spry_threads(ctx, p->count))
  for (int64_t k = 0; k < p->count; k++) {
    const list_writer to = {{put_in_list}, &list,     A->shape.type, spry_partition_index(p, k),
                            offsets[k],    &bad_value};
    g->fill(g, to.row, &to.writer);
  }
  SPRY_TRY(spry_check_fits(A->shape.type, bad_value, "the value"));
  return spry_assemble_global(A, &list, SPRY_REPEATS_ADD);
}

/* Sizes are compared later, and a tile's path may differ from node to node. */
static double digest_of_kind(const char *name) {
  double digest = 0;
  for (uint64_t k = 0; name[k] && name[k] != ':'; k++) digest += spry_random(k, (uint64_t)name[k]);
  return digest;
}

static spry_status generate(spry_context *ctx, spry_partition *given, const char *name,
                            spry_type type, spry_format format, spry_mat **A,
                            spry_file_info *info) {
  SPRY_GENERATOR(g);
  SPRY_LOCAL_PARTITION *rows = NULL;
  SPRY_LOCAL_PARTITION *cols = NULL;
  SPRY_TRY(spry_find_generator(ctx, name, type, spry_context_ranks(ctx), &g, info));
  SPRY_TRY(spry_require_same(spry_comm_of(ctx), digest_of_kind(name), "the generator"));
  SPRY_TRY(
      choose_partitions(ctx, given, (int64_t[]){g.rows, g.cols}, g.node_unknowns, &rows, &cols));
  if (g.prepare) SPRY_TRY(g.prepare(&g, ctx, rows));
  SPRY_TRY(spry_mat_create_on(rows, cols, type == SPRY_NATURAL_TYPE ? g.type : type, format, A));
  SPRY_TRY(generate_rows(&g, *A));
  return spry_locate_nodes(&g, *A);
}

static spry_status read_on(spry_context *ctx, spry_partition *given, const char *source,
                           spry_type type, spry_format format, spry_mat **A, spry_file_info *info) {
  SPRY_NOT_NULL(info);
  *info = (spry_file_info){0};
  SPRY_NOT_NULL(source);
  SPRY_REQUIRE(!given || (spry_partition_context(given) == ctx && given->comm == spry_comm_of(ctx)),
               "the partition belongs to another context");
  const bool is_generated = strncmp(source, "gen:", 4) == 0;
  SPRY_TRY(spry_require_same(spry_comm_of(ctx), is_generated + 2 * !given,
                             "the source, or in giving a partition"));
  if (is_generated) return generate(ctx, given, source + 4, type, format, A, info);

  SPRY_LOCAL_MAT *whole = NULL;
  SPRY_LOCAL_PARTITION *rows = NULL;
  SPRY_LOCAL_PARTITION *cols = NULL;
  if (spry_context_rank(ctx) == 0)
    SPRY_TRY(spry_mat_read_info(ctx, source, type, SPRY_CSR, &whole, info));
  int64_t sizes[] = {whole ? spry_mat_rows(whole) : 0, whole ? spry_mat_cols(whole) : 0};
  SPRY_TRY(spry_broadcast(spry_comm_of(ctx), 0, sizes, sizeof sizes));
  SPRY_TRY(choose_partitions(ctx, given, sizes, 1, &rows, &cols));
  return spry_distribute_matrix(0, whole, rows, cols, format, A);
}

spry_status spry_mat_read_info_on(spry_context *ctx, spry_partition *rows, const char *source,
                                  spry_type type, spry_format format, spry_mat **A,
                                  spry_file_info *info) {
  SPRY_NOT_NULL(ctx);
  SPRY_NOT_NULL_ON_ANY(spry_comm_of(ctx), A);
  return SPRY_PASS(SPRY_MAKE_COLLECTIVELY(spry_comm_of(ctx), A,
                                          read_on(ctx, rows, source, type, format, A, info)));
}

spry_status spry_mat_read_on(spry_context *ctx, spry_partition *rows, const char *source,
                             spry_type type, spry_format format, spry_mat **A) {
  return SPRY_PASS(spry_mat_read_info_on(ctx, rows, source, type, format, A, &(spry_file_info){0}));
}
