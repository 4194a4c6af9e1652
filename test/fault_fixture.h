/* A context in which one chosen allocation or copy fails. */
#ifndef SPRY_TEST_FAULT_FIXTURE_H
#define SPRY_TEST_FAULT_FIXTURE_H

#include "harness.h"

/* Each allocation or copy takes one off. The one that leaves 0 fails, with the cause "planted". */
extern int64_t countdown;

/* Makes `ctx` heed the countdown. */
void plant_faults(void);

#endif
