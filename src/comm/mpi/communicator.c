/* Opening and closing a communicator, its errors and its collectives. */
#include "comm/mpi/communicator.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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

/* MPI spins while it waits. A sleep this short a share of the wait adds little to it. */
static void doze(double since) {
  const double seconds = fmin((MPI_Wtime() - since) / 128, 2e-3);
  if (seconds > 2e-6) nanosleep(&(struct timespec){0, (long)(1e9 * seconds)}, NULL);
}

/* Never MPI_Allreduce, which would not match the call of a rank that answers. */
static spry_status reduce(spry_comm *table, spry_combination how, double *values, int count) {
  SPRY_TRY(spry_require_mpi_running());
  MPI_Comm all = spry_mpi_comm_of(table)->all;
  MPI_Request request;
  SPRY_MPI(MPI_Iallreduce, MPI_IN_PLACE, values, count, MPI_DOUBLE,
           how == SPRY_MAX ? MPI_MAX : MPI_SUM, all, &request);
  spry_status status = SPRY_OK;
  const double start = table->is_idle ? MPI_Wtime() : 0;
  for (int is_done = how != SPRY_SUM_ANSWERING && !table->is_idle; !is_done && status == SPRY_OK;) {
    if (table->is_idle) doze(start);
    if (how == SPRY_SUM_ANSWERING) status = spry_answer_sendrecv(all);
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

static void close_and_free(spry_comm *table) {
  spry_close_mpi_comm(spry_mpi_comm_of(table));
  free(table);
}

/* Only the last step can fail on one rank alone. */
static spry_status adopt(MPI_Comm comm, const spry_comm *parent, spry_comm **table) {
  spry_mpi_comm mpi, *home = NULL;
  spry_status status = spry_open_mpi_comm(comm, &mpi);
  if (status == SPRY_OK) status = spry_house_mpi_comm(&mpi, &home);
  if (status != SPRY_OK) return spry_close_mpi_comm(&mpi), status;
  *home = mpi;
  *table = &home->table;
  snprintf(home->table.name, sizeof home->table.name, "%s", parent->name);
  return SPRY_OK;
}

static spry_status split(spry_comm *table, int colour, bool within_node, spry_comm **part) {
  SPRY_TRY(spry_require_mpi_running());
  MPI_Comm whole = spry_mpi_comm_of(table)->all, made = MPI_COMM_NULL;
  if (within_node)
    SPRY_MPI(MPI_Comm_split_type, whole, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &whole);
  const int code = MPI_Comm_split(whole, colour < 0 ? MPI_UNDEFINED : colour, 0, &made);
  if (within_node) MPI_Comm_free(&whole);
  *part = NULL;
  if (made == MPI_COMM_NULL) return spry_mpi_check(code, "MPI_Comm_split");
  const spry_status status = adopt(made, table, part);
  MPI_Comm_free(&made);
  return status;
}

spry_status spry_open_mpi_comm(MPI_Comm comm, spry_mpi_comm *mpi) {
  *mpi = (spry_mpi_comm){.table = {.reduce = reduce,
                                   .broadcast = broadcast,
                                   .exchange_counts = spry_mpi_exchange_counts,
                                   .start_sendrecvs = spry_mpi_start_sendrecvs,
                                   .finish_sendrecvs = spry_mpi_finish_sendrecvs,
                                   .split = split,
                                   .close = close_and_free},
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
  snprintf(mpi->table.name, sizeof mpi->table.name, "rank %d", mpi->table.rank);
  return SPRY_OK;
}

spry_status spry_house_mpi_comm(spry_mpi_comm *mpi, spry_mpi_comm **home) {
  mpi->requests = spry_new((size_t)mpi->table.size * sizeof(MPI_Request));
  if (!mpi->requests) return SPRY_PASS(SPRY_ERR_MEMORY);
  SPRY_NEW(*home);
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
