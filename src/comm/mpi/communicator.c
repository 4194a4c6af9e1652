/* Opening and closing a communicator, its errors and its collectives. */
#include "comm/mpi/communicator.h"

#include <stdlib.h>

spry_status spry_mpi_check(int code, const char *call) {
  if (code == MPI_SUCCESS) return SPRY_OK;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string(code, text, &length);
  return SPRY_FAIL(SPRY_ERR_MPI, "%s, in %s", text, call);
}

static bool is_finalized(void) {
  int answer = 0;
  MPI_Finalized(&answer);
  return answer;
}

spry_status spry_require_mpi_running(void) {
  int is_initialized = 0;
  MPI_Initialized(&is_initialized);
  if (!is_initialized) return SPRY_FAIL(SPRY_ERR_MPI, "MPI_Init has not been called");
  return is_finalized() ? SPRY_FAIL(SPRY_ERR_MPI, "MPI_Finalize has been called") : SPRY_OK;
}

/* Never MPI_Allreduce, which would not match the call of a rank that answers. */
static spry_status reduce(spry_comm *table, spry_combination how, double *values, int count) {
  SPRY_TRY(spry_require_mpi_running());
  MPI_Comm all = spry_mpi_comm_of(table)->all;
  MPI_Request request;
  SPRY_MPI(MPI_Iallreduce, MPI_IN_PLACE, values, count, MPI_DOUBLE,
           how == SPRY_MAX ? MPI_MAX : MPI_SUM, all, &request);
  spry_status status = SPRY_OK;
  for (int is_done = how != SPRY_SUM_ANSWERING; !is_done && status == SPRY_OK;) {
    status = spry_answer_sendrecv(all);
    if (status == SPRY_OK)
      status = spry_mpi_check(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), "MPI_Test");
  }
  SPRY_MPI(MPI_Wait, &request, MPI_STATUS_IGNORE);
  return status;
}

static spry_status broadcast(spry_comm *table, int root, void *data, int bytes) {
  SPRY_TRY(spry_require_mpi_running());
  SPRY_MPI(MPI_Bcast, data, bytes, MPI_BYTE, root, spry_mpi_comm_of(table)->all);
  return SPRY_OK;
}

spry_status spry_open_mpi_comm(MPI_Comm comm, spry_mpi_comm *mpi) {
  *mpi = (spry_mpi_comm){.table = {.reduce = reduce,
                                   .broadcast = broadcast,
                                   .exchange_counts = spry_mpi_exchange_counts,
                                   .start_sendrecvs = spry_mpi_start_sendrecvs,
                                   .finish_sendrecvs = spry_mpi_finish_sendrecvs},
                         .all = MPI_COMM_NULL,
                         .gpu = MPI_COMM_NULL};
  SPRY_TRY(spry_require_mpi_running());
  SPRY_REQUIRE(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
  int has_two_groups;
  SPRY_MPI(MPI_Comm_test_inter, comm, &has_two_groups);
  SPRY_REQUIRE(!has_two_groups, "the communicator is an intercommunicator; merge it first");
  SPRY_MPI(MPI_Comm_dup, comm, &mpi->all);
  SPRY_MPI(MPI_Comm_set_errhandler, mpi->all, MPI_ERRORS_RETURN);
  SPRY_MPI(MPI_Comm_rank, mpi->all, &mpi->table.rank);
  SPRY_MPI(MPI_Comm_size, mpi->all, &mpi->table.size);
  return SPRY_OK;
}

void spry_close_mpi_comm(spry_mpi_comm *mpi) {
  free(mpi->requests);
  if (is_finalized()) return;
  if (mpi->gpu != MPI_COMM_NULL) MPI_Comm_free(&mpi->gpu);
  if (mpi->all != MPI_COMM_NULL) MPI_Comm_free(&mpi->all);
}

spry_status spry_find_mpi_comm(const spry_context *ctx, spry_mpi_comm **mpi) {
  SPRY_NOT_NULL(ctx);
  SPRY_REQUIRE(ctx->comm, "the context does not come from spry_mpi_context_create");
  *mpi = spry_mpi_comm_of(ctx->comm);
  return spry_require_mpi_running();
}
