/* The link between a context and MPI: the table of base/comm.h, and the state behind it. */
#ifndef SPRY_MPI_LINK_H
#define SPRY_MPI_LINK_H

#include "base/context.h"

#include <spry_mpi.h>

typedef struct {
  spry_comm table; /* first, so that each leads to the other */
  MPI_Comm all;
  MPI_Comm gpu;          /* the ranks on this one's GPU; null on the host backend */
  MPI_Request *requests; /* room for one to each rank, so that no shortage can strike in between */
  bool is_odd_round;     /* of swap_counts */
} spry_link;

enum { SPRY_SWAP_TAG, SPRY_COUNT_TAG /* and the next, in odd rounds */ };

static inline spry_link *spry_link_of(spry_comm *table) { return (spry_link *)table; }

/* Turns MPI's code into a status. */
spry_status spry_mpi_check(int code, const char *call);
#define SPRY_MPI(function, ...) SPRY_TRY(spry_mpi_check(function(__VA_ARGS__), #function))

spry_status spry_require_mpi_running(void);

/* Collective. The table works at once, except that swap_counts needs `requests` and release a link
 * on the heap. Closing follows even a failure. */
spry_status spry_open_link(MPI_Comm comm, spry_link *link);
void spry_close_link(spry_link *link);

/* An error unless libspry_mpi made the context, and MPI still runs. */
spry_status spry_find_link(const spry_context *ctx, spry_link **link);

/* swap.c */
spry_status spry_mpi_swap_counts(spry_comm *table, const int64_t *sent, int64_t *received);
spry_status spry_mpi_start_swaps(spry_comm *table, spry_swap *swaps, int count);
spry_status spry_mpi_finish_swaps(spry_comm *table, spry_swap *swaps, int count);
/* Discards a swap that has arrived, if one has, and sends back an empty one. */
spry_status spry_answer_swap(MPI_Comm comm);

/* node.c. Collective, within a scope. Settles this rank's backend, device and threads. */
spry_status spry_share_node(spry_link *link, spry_options *options);

#endif
