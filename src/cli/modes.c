#include "cli/modes.h"

#include <inttypes.h>
#include <string.h>

/* Turns the file's row for each node into one column that goes node by node. */
static nodes read_coordinates(const problem *p, const char *path) {
  const int64_t rows = total_rows(SPRY_OP_N, p->A);
  spry_block file;
  check(read_block(p->ctx, path, SPRY_F64, 2, &file));
  if (file.cols >= 2 && file.cols <= 3 && file.rows == rows) {
    fprintf(stderr, "%s: %s: the coordinates have no use, since each node has a single unknown\n",
            this_program.name, path);
    spry_vec_destroy(file.vector);
    return (nodes){.unknowns = 1};
  }
  if (file.cols < 2 || file.cols > 3 || file.rows * file.cols != rows)
    fail(EXIT_BAD_INPUT,
         "%s is %" PRId64 " x %" PRId64 ", but --coordinates takes 2 or 3 columns, with a value "
         "in all for each of the matrix's %" PRId64 " rows",
         path, file.rows, file.cols, rows);
  nodes n = {file.cols, {.rows = rows, .cols = 1}};
  const double *by_axis;
  double *by_node;
  check(spry_vec_create(p->ctx, SPRY_F64, rows, &n.coordinates.vector));
  check(spry_vec_view_f64(file.vector, SPRY_ON_HOST, &by_axis));
  check(spry_vec_overwrite_f64(n.coordinates.vector, SPRY_ON_HOST, &by_node));
  for (int64_t i = 0; i < rows; i++)
    by_node[i] = by_axis[i % file.cols * file.rows + i / file.cols];
  check(spry_vec_release(n.coordinates.vector));
  spry_vec_destroy(file.vector);
  return n;
}

static int64_t block_size_of(const arguments *args, const problem *p) {
  const int64_t rows = total_rows(SPRY_OP_N, p->A);
  const int64_t size = args->block_size ? (int64_t)strtod(args->block_size, NULL) : 1;
  if (size < 1 || rows % size != 0)
    fail(EXIT_BAD_INPUT, "--block_size %" PRId64 " does not divide the matrix's %" PRId64 " rows",
         size, rows);
  return size;
}

/* A preconditioner counts its blocks from each rank's first row. */
static void keep_blocks_whole(const arguments *args, problem *p) {
  const int64_t size = args->block_size ? (int64_t)strtod(args->block_size, NULL) : 1;
  const bool is_ours = !args->partition || strcmp(args->partition, "blocks") == 0;
  if (is_ours && size > 1 && total_rows(SPRY_OP_N, p->A) % size == 0)
    deal_whole_nodes(args, p, size);
}

nodes load_nodes(const arguments *args, problem *p) {
  nodes n = {0};
  if (!args->coordinates && !args->modes) return keep_blocks_whole(args, p), n;
  if (args->coordinates && args->modes)
    fail(EXIT_BAD_INPUT, "give --coordinates or --modes, not both");
  if (args->modes) n.unknowns = block_size_of(args, p);
  if (args->coordinates && is_root()) n = read_coordinates(p, args->coordinates);
  n.unknowns = deal_whole_nodes(args, p, n.unknowns);
  if (args->coordinates && n.unknowns > 1)
    n.coordinates = spread_block(p, SPRY_OP_N, n.coordinates);
  return n;
}

void set_modes(const arguments *args, const problem *p, nodes n) {
  spry_mat *M = precond_source(p);
  if (n.coordinates.vector) {
    const double *values;
    check(spry_vec_view_f64(n.coordinates.vector, SPRY_ON_HOST, &values));
    COLLECTIVELY(spry_mat_set_coordinates(M, n.coordinates.rows / n.unknowns, n.unknowns, values));
    spry_vec_destroy(n.coordinates.vector);
  } else if (args->modes) {
    const spry_block modes = load_as(spry_mat_type(p->A), p, args->modes, SPRY_OP_N);
    COLLECTIVELY(spry_mat_set_modes(M, n.unknowns, &modes));
    spry_vec_destroy(modes.vector);
  }
}
