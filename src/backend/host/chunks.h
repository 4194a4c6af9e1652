/* How the host's kernels share work among threads. */
#pragma once

#include <stdint.h>

enum { MAX_CHUNKS = 256, LEAST_CHUNK_WORK = 16384 };

static inline int chunks_for(int64_t work) {
  const int64_t chunks = work / LEAST_CHUNK_WORK + 1;
  return chunks < MAX_CHUNKS ? (int)chunks : MAX_CHUNKS;
}

#define THREADS(device, chunks) ((chunks) > 1 ? (int)(device)->options->threads : 1)
