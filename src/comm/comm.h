/* How the ranks of a context work together. libspry_mpi fills in the table for processes, and
 * threads.c for threads. With one rank there is none, and every function here takes NULL.
 *
 * No failure may leave a rank waiting. So a collective call is a scope, with an all-reduce at its
 * end and for each sum within it. These all have the same shape, and also count failures. A rank
 * that fails goes straight to the end of its scope, and repeats the all-reduce there until the
 * others have all come out as far. Meanwhile it answers each neighbour's message with an empty one,
 * so that they reach their next all-reduce. Any other communication comes right after one.
 */
#pragma once

#include "context/context.h"

/* A message to one neighbour and one from it. Either may be empty, and both are always sent. */
typedef struct {
  int rank;
  const void *source;
  void *target;
  int64_t source_bytes, target_bytes;
  int64_t requests[2]; /* the table's own */
} spry_sendrecv;

typedef enum {
  SPRY_SUM,
  SPRY_MAX,
  SPRY_SUM_ANSWERING /* while it waits, it answers each message with an empty one */
} spry_combination;

typedef struct spry_sharing spry_sharing; /* see comm/sharing.h */

struct spry_comm {
  int rank, size;
  char name[24];            /* of this rank, in messages */
  bool takes_device_memory; /* in sendrecvs */
  bool are_threads;         /* whose user chose no partition, and expects what one rank would do */

  /* Every rank gets the same bits. The two kinds of sum match each other. */
  spry_status (*reduce)(spry_comm *, spry_combination, double *values, int count);
  spry_status (*broadcast)(spry_comm *, int root, void *data, int bytes);
  /* Both arrays have an element for each rank. Only counts that are not zero travel. */
  spry_status (*exchange_counts)(spry_comm *, const int64_t *sent, int64_t *received);
  /* The array must last until the finish. A message that is neither whole nor empty is an error. */
  spry_status (*start_sendrecvs)(spry_comm *, spry_sendrecv *sendrecvs, int count);
  spry_status (*finish_sendrecvs)(spry_comm *, spry_sendrecv *sendrecvs, int count);
  /* Only between processes. The ranks with this one's colour, in their order, and if so asked only
   * those on its node. A negative colour gets NULL. */
  spry_status (*split)(spry_comm *, int colour, bool within_node, spry_comm **part);
  void (*close)(spry_comm *); /* and frees it */

  /* The rest start as zeros. */
  int denied_gpu; /* 1 more than the identity of one that `ranks_per_gpu` kept this rank off */
  spry_sharing *sharing; /* the latest that was asked for */
  bool is_idle;          /* so that it should sleep while it waits for an all-reduce */
  int depth;             /* of scopes */
  bool is_wide;          /* whether all-reduces have room for many sums */
  int mark;              /* for the next all-reduce */
};

/* NULL with one rank, so that it takes all the serial paths. */
static inline spry_comm *spry_comm_of(const spry_context *ctx) {
  return ctx->comm && ctx->comm->size > 1 ? ctx->comm : NULL;
}

static inline int spry_rank_in(const spry_comm *comm) { return comm ? comm->rank : 0; }
static inline int spry_ranks_in(const spry_comm *comm) { return comm ? comm->size : 1; }
static inline bool spry_are_threads(const spry_comm *comm) { return comm && comm->are_threads; }

/* Has the context own the table. */
SPRY_FOR_MPI void spry_attach_comm(spry_context *ctx, spry_comm *comm);

/* Runs a call as a scope. Every rank gets the same status, and the same cause if it is an error. */
#define SPRY_COLLECTIVELY(comm, call) (spry_enter_scope(comm), spry_leave_scope(comm, call))
SPRY_FOR_MPI void spry_enter_scope(spry_comm *comm);
SPRY_FOR_MPI spry_status spry_leave_scope(spry_comm *comm, spry_status status);

/* SPRY_NOT_NULL before a call's scope. A rank that fails runs an empty scope instead. */
#define SPRY_NOT_NULL_ON_ANY(comm, pointer)                                   \
  do {                                                                        \
    if (!(pointer)) return SPRY_PASS(spry_lack_collectively(comm, #pointer)); \
  } while (0)

static inline spry_status spry_lack_collectively(spry_comm *comm, const char *name) {
  return SPRY_COLLECTIVELY(comm, SPRY_FAIL(SPRY_ERR_ARGUMENT, "%s is NULL", name));
}

/* An all-reduce of failures only, after which it is safe to use the table or MPI itself. */
SPRY_FOR_MPI spry_status spry_meet(spry_comm *comm);

/* These replace each value by its sum, its maximum (which keeps NaN), or the root's. */
spry_status spry_allreduce_sum(spry_comm *comm, spry_scalar *values, int64_t count);
spry_status spry_allreduce_max(spry_comm *comm, spry_scalar *values, int count);
SPRY_FOR_MPI spry_status spry_broadcast(spry_comm *comm, int root, void *data, int bytes);

/* Makes the flag true on all ranks if it is on any. */
spry_status spry_allreduce_or(spry_comm *comm, bool *flag);

/* Makes the next all-reduce fail unless all ranks come with the same mark, a small number that
 * stands for an op or a reduction. It costs nothing, but ranks that differ must still get there. */
static inline void spry_mark(spry_comm *comm, int mark) {
  if (comm) comm->mark = mark;
}

/* An error that names `what`, unless all ranks pass the same value. */
SPRY_FOR_MPI spry_status spry_require_same(spry_comm *comm, double value, const char *what);
