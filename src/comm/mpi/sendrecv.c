/* Messages between neighbours. */
#include "comm/mpi/communicator.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { RECEIVING, SENDING };
_Static_assert(sizeof(MPI_Request) <= sizeof(int64_t), "a sendrecv cannot hold MPI's requests");

static void keep_request(spry_sendrecv *sendrecv, int way, MPI_Request request) {
  memcpy(&sendrecv->requests[way], &request, sizeof(MPI_Request));
}

/* MPI counts in an int, so a longer message is one item of a type that is made for it. */
typedef struct {
  int count;
  MPI_Datatype type;
} extent;

static spry_status measure(int64_t bytes, extent *message) {
  *message = (extent){(int)bytes, MPI_BYTE};
  if (bytes <= INT_MAX) return SPRY_OK;
  enum { PIECE = 1 << 30 };
  const int counts[] = {(int)(bytes / PIECE), (int)(bytes % PIECE)};
  const MPI_Aint offsets[] = {0, bytes - counts[1]};
  MPI_Datatype types[] = {MPI_DATATYPE_NULL, MPI_BYTE};
  SPRY_MPI(MPI_Type_contiguous, PIECE, MPI_BYTE, &types[0]);
  SPRY_MPI(MPI_Type_create_struct, 2, counts, offsets, types, &message->type);
  SPRY_MPI(MPI_Type_free, &types[0]);
  SPRY_MPI(MPI_Type_commit, &message->type);
  message->count = 1;
  return SPRY_OK;
}

/* A message that is under way keeps its type alive. */
static void forget(extent *message) {
  if (message->type != MPI_BYTE) MPI_Type_free(&message->type);
}

static int64_t bytes_in(const MPI_Status *envelope) {
  MPI_Count bytes = 0;
  MPI_Get_elements_x(envelope, MPI_BYTE, &bytes);
  return bytes;
}

static spry_status start(MPI_Comm comm, spry_sendrecv *sendrecv, int way) {
  extent message;
  SPRY_TRY(measure(way == SENDING ? sendrecv->source_bytes : sendrecv->target_bytes, &message));
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = way == SENDING ? MPI_Isend(sendrecv->source, message.count, message.type,
                                              sendrecv->rank, SPRY_SENDRECV_TAG, comm, &request)
                                  : MPI_Irecv(sendrecv->target, message.count, message.type,
                                              sendrecv->rank, SPRY_SENDRECV_TAG, comm, &request);
  forget(&message);
  keep_request(sendrecv, way, request);
  return spry_mpi_check(code, "the start of a message");
}

static spry_status finish(spry_sendrecv *sendrecv, int way) {
  MPI_Request request;
  MPI_Status envelope;
  memcpy(&request, &sendrecv->requests[way], sizeof(MPI_Request));
  keep_request(sendrecv, way, MPI_REQUEST_NULL);
  SPRY_MPI(MPI_Wait, &request, &envelope);
  const int64_t bytes = way == RECEIVING ? bytes_in(&envelope) : 0;
  if (bytes == 0 || bytes == sendrecv->target_bytes) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_MPI,
                   "rank %d sent %" PRId64 " bytes where %" PRId64
                   " were due; the ranks may differ in their op",
                   sendrecv->rank, bytes, sendrecv->target_bytes);
}

spry_status spry_mpi_start_sendrecvs(spry_comm *table, spry_sendrecv *sendrecvs, int count) {
  for (int way = RECEIVING; way <= SENDING; way++)
    for (int i = 0; i < count; i++) keep_request(&sendrecvs[i], way, MPI_REQUEST_NULL);
  SPRY_TRY(spry_require_mpi_running());
  for (int way = RECEIVING; way <= SENDING; way++)
    for (int i = 0; i < count; i++)
      SPRY_TRY(start(spry_mpi_comm_of(table)->all, &sendrecvs[i], way));
  return SPRY_OK;
}

/* It goes on after a failure, so that MPI is done with every array. */
spry_status spry_mpi_finish_sendrecvs(spry_comm *table, spry_sendrecv *sendrecvs, int count) {
  (void)table;
  SPRY_TRY(spry_require_mpi_running());
  spry_status outcome = SPRY_OK;
  for (int way = RECEIVING; way <= SENDING; way++)
    for (int i = 0; i < count; i++) {
      const spry_status status = finish(&sendrecvs[i], way);
      if (status != SPRY_OK) outcome = status;
    }
  return outcome;
}

spry_status spry_answer_sendrecv(MPI_Comm comm) {
  int has_arrived;
  MPI_Message arrival;
  MPI_Status envelope;
  SPRY_MPI(MPI_Improbe, MPI_ANY_SOURCE, SPRY_SENDRECV_TAG, comm, &has_arrived, &arrival, &envelope);
  if (!has_arrived) return SPRY_OK;
  extent message;
  SPRY_TRY(measure(bytes_in(&envelope), &message));
  /* Without scratch the message is cut short. That is an error to MPI, but frees the sender too. */
  void *scratch = malloc((size_t)bytes_in(&envelope));
  MPI_Mrecv(scratch, scratch ? message.count : 0, message.type, &arrival, MPI_STATUS_IGNORE);
  free(scratch);
  forget(&message);
  SPRY_MPI(MPI_Send, NULL, 0, MPI_BYTE, envelope.MPI_SOURCE, SPRY_SENDRECV_TAG, comm);
  return SPRY_OK;
}

static spry_status take_counts_until_done(MPI_Comm comm, int tag, MPI_Request *requests, int count,
                                          int64_t *received) {
  for (int are_done = false; !are_done;) {
    int has_arrived;
    MPI_Message arrival;
    MPI_Status envelope;
    SPRY_MPI(MPI_Improbe, MPI_ANY_SOURCE, tag, comm, &has_arrived, &arrival, &envelope);
    if (has_arrived)
      SPRY_MPI(MPI_Mrecv, &received[envelope.MPI_SOURCE], 1, MPI_INT64_T, &arrival,
               MPI_STATUS_IGNORE);
    SPRY_MPI(MPI_Testall, count, requests, &are_done, MPI_STATUSES_IGNORE);
  }
  return SPRY_OK;
}

/* Non-blocking consensus: a rank enters a barrier once its own counts have been taken, so none is
 * left when the barrier ends. A rank that is out first may start the next round, hence two tags. */
spry_status spry_mpi_exchange_counts(spry_comm *table, const int64_t *sent, int64_t *received) {
  SPRY_TRY(spry_require_mpi_running());
  spry_mpi_comm *mpi = spry_mpi_comm_of(table);
  const int tag = SPRY_COUNT_TAG + mpi->is_odd_round;
  mpi->is_odd_round = !mpi->is_odd_round;
  int count = 0;
  for (int rank = 0; rank < table->size; rank++) {
    received[rank] = 0;
    if (sent[rank] != 0)
      SPRY_MPI(MPI_Issend, &sent[rank], 1, MPI_INT64_T, rank, tag, mpi->all,
               &mpi->requests[count++]);
  }
  SPRY_TRY(take_counts_until_done(mpi->all, tag, mpi->requests, count, received));
  SPRY_MPI(MPI_Ibarrier, mpi->all, mpi->requests);
  return take_counts_until_done(mpi->all, tag, mpi->requests, 1, received);
}
