#ifndef SPRY_VECTOR_VECTOR_H
#define SPRY_VECTOR_VECTOR_H

#include "base/comm.h"
#include "base/mirror.h"
#include "base/value.h"

#include <spry/vector.h>

struct spry_vec {
  spry_type type;
  int64_t size;
  spry_mirror values;
};

/* Whether the operand called `name` exists, and has this context, type and size. */
spry_status spry_vec_check(const spry_vec *x, const char *name, const spry_context *ctx,
                           spry_type type, int64_t size);

/* What ties a sweep or a product into a running solver. */
typedef struct {
  spry_mirror *scalars; /* holds a spry_scalars */
  spry_rule rule;
} spry_link;

/* A sweep over handles; spry_sweep describes the fields. */
typedef struct {
  spry_sweep_id id;
  spry_vec *vectors[SPRY_MAX_VECTORS];
  spry_scalar k[SPRY_COEFFICIENTS];
  spry_link link;
} spry_vec_sweep;

/* Brings the operands to one side and runs the sweep there. An unlinked sweep with sums returns
 * them, added up over `comm`. */
spry_status spry_vec_run(const spry_vec_sweep *sweep, const spry_comm *comm, spry_scalar *sums);

/* The public operations, for any scalar and any communicator. */
spry_status spry_vec_rescale(spry_scalar alpha, spry_vec *x);
spry_status spry_vec_combine(spry_scalar alpha, spry_vec *x, spry_scalar beta, spry_vec *y);
spry_status spry_vec_inner(const spry_comm *comm, spry_vec *x, spry_vec *y, spry_scalar *dot);
spry_status spry_vec_norm(const spry_comm *comm, spry_vec *x, double *norm);

#endif
