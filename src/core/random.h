/* Random numbers as a pure function of a counter, so that any thread can draw any of them. */
#pragma once

#include "core/scalar.h"

/* The counter-th number in [0, 1) of one of many streams; the mixing is SplitMix64's. */
SPRY_SHARED double spry_random(uint64_t stream, uint64_t counter) {
  uint64_t z = (counter + 1) * 0x9e3779b97f4a7c15U + stream * 0xd1b54a32d192ed03U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return (double)((z ^ (z >> 31)) >> 11) * 0x1p-53;
}
