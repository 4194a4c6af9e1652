#pragma once

#include "matrix/matrix.h"

/* Collective. The time that precond=lu would take to set up, by a model of the host that makes the
 * answer repeatable. It is HUGE_VAL if there is no lu, if the factors would not fit in memory, or
 * if the time would exceed `most_seconds`, which also limits the work of finding that out. */
spry_status spry_estimate_lu(spry_mat *A, double most_seconds, double *seconds);
