/* Threads of one process as ranks, each with a device. */
#pragma once

#include "comm/comm.h"

/* Makes the contexts the ranks of a new communicator, in this order. */
spry_status spry_join_contexts(int count, spry_context *const *contexts);

/* Calls `work` for each rank at once: for the first on this thread, and for the others on new ones.
 * It fails only if the threads cannot be had, and then calls none. */
spry_status spry_run_threads(int count, void (*work)(void *data, int rank), void *data);
