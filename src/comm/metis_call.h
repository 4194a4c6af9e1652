/* Calling METIS, which changes state that belongs to the program. */
#pragma once

#include "core/status.h"

/* Runs a function that returns one of METIS's codes, and then restores that state. */
SPRY_FOR_MPI spry_status spry_call_metis(int (*call)(void *), void *data);
