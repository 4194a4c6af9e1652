/* Another process, which keeps the GPU busy. It is this program, run with RIVAL_FLAG. */
#pragma once

#include <stdint.h>

#define RIVAL_FLAG "--rival"

/* The rival's main. It writes a byte for each round of work, and ends once nobody reads them. */
int be_rival(void);

/* Returns when the rival is at work. It is stopped with the test's objects. */
void start_rival(void);

/* The rounds that it has finished since the last call. */
int64_t rival_rounds(void);
