/* How the processes that share a distributed operator work together. It is NULL in serial. */
#ifndef SPRY_BASE_COMM_H
#define SPRY_BASE_COMM_H

#include "base/scalar.h"

typedef struct spry_comm spry_comm;

struct spry_comm {
  /* Replaces each of the host's values by its sum over all processes. */
  spry_status (*reduce)(const spry_comm *comm, spry_scalar *values, int count);
};

#endif
