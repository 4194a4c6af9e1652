#include "comm/comm.h"
#include "comm/sharing.h"

#include <stdio.h>

/* The values that an all-reduce has room for. Once a scope has needed more, as the dot products
 * with a basis do, its later all-reduces are wide. */
enum { NARROW = 3, WIDE = 64 };

static int room_in(const spry_comm *comm) { return comm->is_wide ? WIDE : NARROW; }

static void release(spry_comm *comm) {
  spry_sharing_destroy(comm->sharing);
  comm->close(comm);
}

void spry_attach_comm(spry_context *ctx, spry_comm *comm) {
  ctx->comm = comm;
  ctx->release_comm = release;
}

/* Gives every rank the first failure, and tells how deep the deepest rank is. */
static spry_status share_failure(spry_comm *comm, spry_status *status, bool is_general,
                                 double *level) {
  double most[] = {*level, *status != SPRY_OK ? -comm->rank : -comm->size};
  SPRY_TRY(comm->reduce(comm, SPRY_MAX, most, 2));
  struct {
    spry_status status;
    char name[sizeof comm->name], cause[SPRY_CAUSE_BYTES];
  } failure = {.status = *status};
  const int first = (int)-most[1];
  snprintf(failure.name, sizeof failure.name, "%s", comm->name);
  snprintf(failure.cause, sizeof failure.cause, "%s", spry_cause());
  SPRY_TRY(comm->broadcast(comm, first, &failure, sizeof failure));
  if (is_general)
    spry_set_cause("%s", failure.cause);
  else
    spry_set_cause("on %s, %s", failure.name, failure.cause);
  *status = failure.status;
  *level = most[0];
  return SPRY_OK;
}

/* What an all-reduce adds up. It ends after the values that there is room for. */
typedef struct {
  double failures, marks, squared_marks;
  spry_scalar values[WIDE];
} payload;

/* The squares of all the marks' distances from this one add up to zero on every rank or on none. */
static bool all_have(const spry_comm *comm, const payload *sums, double mark) {
  return sums->squared_marks - 2 * mark * sums->marks + comm->size * mark * mark == 0;
}

/* A scope's end is at an even level, and the all-reduces within it are one deeper. */
static spry_status allreduce(spry_comm *comm, int level, spry_status status, spry_scalar *values,
                             int count) {
  const double mark = comm->mark;
  comm->mark = 0;
  for (;;) {
    payload sums = {.failures = status != SPRY_OK, .marks = mark, .squared_marks = mark * mark};
    for (int j = 0; j < count; j++) sums.values[j] = values[j];
    SPRY_TRY(comm->reduce(comm, status != SPRY_OK ? SPRY_SUM_ANSWERING : SPRY_SUM, (double *)&sums,
                          (int)((double *)(sums.values + room_in(comm)) - (double *)&sums)));
    if (sums.failures == 0 && all_have(comm, &sums, mark)) {
      for (int j = 0; j < count; j++) values[j] = sums.values[j];
      return SPRY_OK;
    }
    if (sums.failures == 0)
      status = SPRY_FAIL(SPRY_ERR_ARGUMENT, "the ranks differ in their op, type or reduction");
    double deepest = level;
    const bool is_general = sums.failures == 0 || sums.failures == comm->size;
    SPRY_TRY(share_failure(comm, &status, is_general, &deepest));
    if (deepest == level) return status;
  }
}

void spry_enter_scope(spry_comm *comm) {
  if (comm) comm->depth++;
}

spry_status spry_leave_scope(spry_comm *comm, spry_status status) {
  if (!comm) return status;
  status = allreduce(comm, 2 * comm->depth, status, NULL, 0);
  if (--comm->depth == 0) comm->is_wide = false;
  return status;
}

spry_status spry_meet(spry_comm *comm) { return spry_allreduce_sum(comm, NULL, 0); }

spry_status spry_allreduce_sum(spry_comm *comm, spry_scalar *values, int64_t count) {
  if (!comm) return SPRY_OK;
  const bool fits = count <= room_in(comm);
  SPRY_TRY(allreduce(comm, 2 * comm->depth + 1, SPRY_OK, values, fits ? (int)count : 0));
  if (fits) return SPRY_OK;
  comm->is_wide = true;
  return comm->reduce(comm, SPRY_SUM, (double *)values, 2 * (int)count);
}

spry_status spry_allreduce_max(spry_comm *comm, spry_scalar *values, int count) {
  if (!comm) return SPRY_OK;
  SPRY_TRY(spry_meet(comm));
  for (int j = 0; j < count; j++) /* MPI does not say what becomes of NaN */
    values[j] = isnan(values[j].re) ? spry_complex(0, 1) : spry_real(values[j].re);
  SPRY_TRY(comm->reduce(comm, SPRY_MAX, (double *)values, 2 * count));
  for (int j = 0; j < count; j++) values[j] = spry_real(values[j].im > 0 ? NAN : values[j].re);
  return SPRY_OK;
}

spry_status spry_broadcast(spry_comm *comm, int root, void *data, int bytes) {
  SPRY_TRY(spry_meet(comm));
  return comm ? comm->broadcast(comm, root, data, bytes) : SPRY_OK;
}

spry_status spry_allreduce_or(spry_comm *comm, bool *flag) {
  spry_scalar count = spry_real(*flag);
  SPRY_TRY(spry_allreduce_sum(comm, &count, 1));
  *flag = count.re > 0;
  return SPRY_OK;
}

spry_status spry_require_same(spry_comm *comm, double value, const char *what) {
  spry_scalar extremes[] = {spry_real(value), spry_real(-value)};
  SPRY_TRY(spry_allreduce_max(comm, extremes, 2));
  SPRY_REQUIRE(extremes[0].re == -extremes[1].re, "the ranks differ in %s", what);
  return SPRY_OK;
}
