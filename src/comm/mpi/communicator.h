/* A context's communicator: the table of comm/comm.h, and the state behind it. */
#pragma once

#include "comm/comm.h"

#include <spry_mpi.h>

typedef struct {
  spry_comm table; /* first, so that each leads to the other */
  MPI_Comm all;
  MPI_Comm gpu;          /* the ranks on this one's GPU; null on the host backend */
  MPI_Request *requests; /* room for one to each rank, so that an exchange allocates nothing */
  bool is_odd_round;     /* of exchange_counts */
} spry_mpi_comm;

enum { SPRY_SENDRECV_TAG, SPRY_COUNT_TAG /* and the next, in odd rounds */ };

static inline spry_mpi_comm *spry_mpi_comm_of(spry_comm *table) { return (spry_mpi_comm *)table; }

/* Turns MPI's code into a status. */
spry_status spry_mpi_check(int code, const char *call);
#define SPRY_MPI(function, ...) SPRY_TRY(spry_mpi_check(function(__VA_ARGS__), #function))

spry_status spry_require_mpi_running(void);

/* Collective. The table works at once, except for exchange_counts and close. Closing follows even
 * a failure. */
spry_status spry_open_mpi_comm(MPI_Comm comm, spry_mpi_comm *mpi);
/* Allocates what those two need. The caller copies the communicator to its home, or frees that. */
spry_status spry_house_mpi_comm(spry_mpi_comm *mpi, spry_mpi_comm **home);
void spry_close_mpi_comm(spry_mpi_comm *mpi);

/* An error unless libspry_mpi made the context, and MPI still runs. */
spry_status spry_find_mpi_comm(const spry_context *ctx, spry_mpi_comm **mpi);

/* sendrecv.c */
spry_status spry_mpi_exchange_counts(spry_comm *table, const int64_t *sent, int64_t *received);
spry_status spry_mpi_start_sendrecvs(spry_comm *table, spry_sendrecv *sendrecvs, int count);
spry_status spry_mpi_finish_sendrecvs(spry_comm *table, spry_sendrecv *sendrecvs, int count);
/* Discards a neighbour's message that has arrived, if one has, and sends back an empty one. */
spry_status spry_answer_sendrecv(MPI_Comm comm);

/* node.c. Collective, within a scope. Settles this rank's backend, device and threads. */
spry_status spry_share_node(spry_mpi_comm *mpi, spry_options *options);
