#pragma once

#include "context/mirror.h"
#include "core/value.h"
#include "vector/partition.h"

#include <spry/operations.h>

/* What a vector and its slices share. */
typedef struct {
  spry_mirror mirror;
  int64_t references;
} spry_storage;

/* What checks have shown of one version of an index vector: all lie in [least, end). */
typedef struct {
  uint64_t version;
  int64_t least, end; /* an `end` of 0 says that nothing is known */
  bool distinct;
} spry_index_facts;

struct spry_vec {
  spry_type type;
  int64_t size;
  spry_storage *storage;
  int64_t start; /* in bytes */
  int accesses;  /* that the user has open through this handle */
  spry_index_facts facts;
  spry_partition *partition; /* NULL in a local vector */
};

static inline spry_mirror *spry_vec_mirror(spry_vec *x) { return &x->storage->mirror; }
static inline spry_context *spry_vec_context(const spry_vec *x) { return x->storage->mirror.ctx; }
static inline spry_side spry_vec_side(const spry_vec *x) {
  return spry_mirror_side(&x->storage->mirror);
}
static inline int64_t spry_vec_bytes(const spry_vec *x) {
  return x->size * spry_type_size(x->type);
}

static inline spry_comm *spry_vec_comm(const spry_vec *x) {
  return x ? spry_partition_comm(x->partition) : NULL;
}

/* Declares a vector that is destroyed when its scope ends. */
#define SPRY_LOCAL_VEC __attribute__((cleanup(spry_vec_leave))) spry_vec
static inline void spry_vec_leave(spry_vec **x) { spry_vec_destroy(*x); }

/* spry_mirror_access for the vector's own elements. Overwriting a part updates the whole. */
spry_status spry_vec_access(spry_vec *x, spry_side side, spry_intent intent, void **data);

/* Whether two vectors have some, or all, of their elements in common: as slices of one vector, or
 * as wraps of one array. */
bool spry_vec_overlaps(const spry_vec *x, const spry_vec *y);
bool spry_vec_coincides(const spry_vec *x, const spry_vec *y);

/* Whether x has `count` elements from number `offset` on. */
spry_status spry_vec_check_range(const spry_vec *x, int64_t offset, int64_t count);

/* Whether the operand called `name` exists, and has this context, type and size. */
spry_status spry_vec_check(const spry_vec *x, const char *name, const spry_context *ctx,
                           spry_type type, int64_t size);

/* A local vector may stand for one on any partition. */
spry_status spry_vec_check_partition(const spry_vec *x, const char *name, const spry_partition *p);

/* Whether the operands x, y and z, or the first `count` of them, suit one fused kernel. */
spry_status spry_vec_check_operands(int count, spry_vec *const *vectors);

/* Whether a value that fits the type, and is not zero, would be stored as zero. */
static inline bool spry_underflows(spry_type type, spry_scalar value) {
  const double half_least = 0x1p-150; /* of the least float, and rounded to the even zero */
  return fabs(value.re) <= half_least && fabs(value.im) <= half_least && spry_is_single(type) &&
         !spry_is_zero(value);
}

/* Whether the type holds the scalars of alpha x + beta y, and they do not both round to zero. */
spry_status spry_check_scalars(spry_type type, spry_scalar alpha, spry_scalar beta);

/* What ties a fused kernel or an SpMV into a running solver. */
typedef struct {
  spry_mirror *scalars; /* holds a spry_scalars */
  spry_scalar_update update;
} spry_epilogue;

/* A fused kernel on handles; spry_fused_args describes the fields. */
typedef struct {
  spry_fused_id id;
  spry_vec *vectors[SPRY_MAX_VECTORS];
  spry_scalar k[SPRY_COEFFICIENTS];
  spry_epilogue epilogue;
  const char *operation; /* its name in the profile; by default the kernel's */
} spry_fused_call;

/* Brings the operands to one side and runs the kernel there. Without an epilogue it returns its
 * sums, added up over `comm`. */
spry_status spry_run_fused(const spry_fused_call *fused, spry_comm *comm, spry_scalar *sums);

/* The same by a kernel's name, its vectors in braces, and any further fields. */
#define SPRY_RUN_FUSED(name, ...) SPRY_RUN_REDUCTION(name, NULL, NULL, __VA_ARGS__)
#define SPRY_RUN_REDUCTION(name, comm, sums, ...) \
  spry_run_fused(&(spry_fused_call){.id = SPRY_FUSED_##name, .vectors = __VA_ARGS__}, comm, sums)

/* Work against a basis of any size, as backend/kernels/basis.h describes it. The coefficients are
 * in the table of the epilogue's scalars. */
typedef struct {
  spry_basis_task task;
  spry_vec *const *columns;
  int64_t count;
  spry_vec *vectors[2];
  int64_t at[2]; /* where each vector's coefficients start */
  spry_epilogue epilogue;
  bool ignores_stop; /* and so has no scalar update */
} spry_basis_call;

spry_status spry_run_basis(const spry_basis_call *work);

/* The public operations, for any scalar and any communicator. */
spry_status spry_vec_rescale(spry_scalar alpha, spry_vec *x);
spry_status spry_vec_combine(spry_scalar alpha, spry_vec *x, spry_scalar beta, spry_vec *y);
spry_status spry_vec_norm(spry_comm *comm, spry_vec *x, double *norm);
spry_status spry_vec_largest(spry_comm *comm, spry_vec *x, double *norm); /* the infinity norm */

/* y = op(diag(diagonal)) x, where y may be x. */
spry_status spry_scale_by(spry_op op, spry_vec *diagonal, spry_vec *x, spry_vec *y);

/* y = diag(diagonal)^-1 x, likewise. */
spry_status spry_divide_by(spry_vec *diagonal, spry_vec *x, spry_vec *y);
