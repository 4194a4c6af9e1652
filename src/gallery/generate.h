/* Generated matrices, a row at a time, so that each rank can make only its own. */
#pragma once

#include "core/text.h"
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
  double entries;    /* roughly, if the pattern is random */
  int node_unknowns; /* the consecutive rows at each node; above 1 only if nodes have coordinates */
  /* May be NULL. Runs before any row is made. The partition names the wanted rows; NULL is all. */
  spry_status (*prepare)(spry_generator *, spry_context *, const spry_partition *);
  /* Both are called from several threads. */
  int32_t (*length)(const spry_generator *, int64_t i);
  void (*fill)(const spry_generator *, int64_t i, const spry_row_writer *);

  const struct spry_stencil *stencil;
  int32_t size;
  int ranks;
  spry_mat *source; /* a tile, or the pattern of the rows that are wanted */
  spry_sparse arrays;
  const spry_partition *partition;
};

#define SPRY_GENERATOR(name) \
  __attribute__((cleanup(spry_generator_leave))) spry_generator name = {0}
static inline void spry_generator_leave(spry_generator *g) { spry_mat_destroy(g->source); }

/* The whole matrix for a name such as "star7:64". */
spry_status spry_generate(spry_context *ctx, const char *name, spry_type type, spry_format format,
                          spry_mat **A, spry_file_info *info);

/* The generator for such a name. A size that is too large for the ranks is refused. */
spry_status spry_find_generator(spry_context *ctx, const char *name, spry_type type, int ranks,
                                spry_generator *g, spry_file_info *info);

/* Sets the coordinates of the generated matrix, if it has any and all ranks have whole nodes. */
spry_status spry_locate_nodes(const spry_generator *g, spry_mat *A);

/* Each of these completes a generator that has its size and ranks. */
spry_status spry_use_grid(spry_word name, spry_generator *g);
spry_status spry_use_rmat(spry_generator *g);
spry_status spry_use_tile(spry_context *ctx, const char *source, spry_type type, spry_generator *g,
                          spry_file_info *info);

/* Sets the generator's entries, and refuses more than its ranks can hold. */
spry_status spry_expect_entries(spry_generator *g, double entries);
