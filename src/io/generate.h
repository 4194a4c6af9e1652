/* Generated matrices, a row at a time, so that each rank can make only its own. */
#ifndef SPRY_IO_GENERATE_H
#define SPRY_IO_GENERATE_H

#include "matrix/matrix.h"

#include <spry/io.h>

/* Takes entry number k of a row, in any order of k. Columns ascend with k. */
typedef struct spry_row_writer spry_row_writer;
struct spry_row_writer {
  void (*put)(const spry_row_writer *, int32_t k, int64_t column, spry_scalar value);
};

typedef struct spry_generator spry_generator;
struct spry_generator {
  spry_type type; /* of the values as they are made */
  int64_t rows, cols;
  int node_unknowns; /* the consecutive rows at each node; above 1 only if nodes have coordinates */
  /* May be NULL. It comes before the rows, and is told which are wanted: with NULL, all. */
  spry_status (*prepare)(spry_generator *, spry_context *, const spry_partition *);
  /* Both are called from several threads. */
  int32_t (*length)(const spry_generator *, int64_t i);
  void (*fill)(const spry_generator *, int64_t i, const spry_row_writer *);

  const struct spry_stencil *stencil;
  int32_t size;
  spry_mat *source; /* a tile, or the pattern of the rows that are wanted */
  spry_sparse arrays;
  const spry_partition *partition;
};

#define SPRY_GENERATOR(name) \
  __attribute__((cleanup(spry_generator_leave))) spry_generator name = {0}
static inline void spry_generator_leave(spry_generator *g) { spry_mat_destroy(g->source); }

/* The generator for a name such as "star7:64". A size that is hopeless for so many ranks is
 * refused. */
spry_status spry_find_generator(spry_context *ctx, const char *name, spry_type type, int ranks,
                                spry_generator *g, spry_file_info *info);

/* Sets the coordinates of the generated matrix, if it has any and all ranks have whole nodes. */
spry_status spry_locate_nodes(const spry_generator *g, spry_mat *A);

#endif
