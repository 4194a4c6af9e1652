/* Orders for a complete factorisation, and the fill that they leave. All of it runs on the host,
 * on graphs with no loops. */
#pragma once

#include "ordering/ordering.h"

/* Of a Cholesky factor. */
typedef struct {
  double entries;
  double products; /* the sum of the squares of its columns' lengths */
} spry_fill_counts;

/* dissection.c: lists the nodes in METIS's nested dissection, in a build that has METIS. */
spry_status spry_dissect(spry_context *ctx, const spry_graph *g, int32_t *order);

/* Counts the fill of an order, in nearly linear time. The order becomes a postorder of its
 * elimination tree, which has the same fill and keeps similar columns together. */
spry_status spry_count_fill(spry_context *ctx, const spry_graph *g, int32_t *order,
                            spry_fill_counts *fill);
