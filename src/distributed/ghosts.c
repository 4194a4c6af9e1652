#include "distributed/ghosts.h"

#include <string.h>

enum { BITS = 32 };

typedef struct {
  uint32_t bits;
  int32_t before; /* the bits that are set in all earlier words */
} word;

spry_status spry_expect_columns(spry_arena *arena, int64_t count, int64_t least, int64_t most,
                                int32_t *numbers, spry_ghost_columns *c) {
  const uint64_t span = (uint64_t)most - (uint64_t)least;
  *c = (spry_ghost_columns){count, least, (int64_t)(span / BITS + 1), numbers, NULL};
  if (span > INT32_MAX || c->words > count) SPRY_TAKE(arena, count, c->listings);
  return SPRY_OK;
}

static spry_status by_bitmap(const spry_ghost_columns c, spry_arena *arena, int64_t *count,
                             int64_t **ghosts) {
  SPRY_ARENA(scratch, arena->ctx);
  uint32_t *numbers = (uint32_t *)c.numbers;
  int32_t found = 0;
  word *map;
  SPRY_TAKE(&scratch, c.words, map);
  memset(map, 0, (size_t)c.words * sizeof *map);
  for (int64_t k = 0; k < c.count; k++) map[numbers[k] / BITS].bits |= 1U << numbers[k] % BITS;
  for (word *w = map; w < map + c.words; w++)
    w->before = found, found += __builtin_popcount(w->bits);
  SPRY_TAKE(arena, *count = found, *ghosts);
#pragma omp parallel num_threads(spry_threads(arena->ctx, c.count))
  {
#pragma omp for nowait
    for (int64_t j = 0; j < c.words; j++) {
      int64_t *ghost = *ghosts + map[j].before;
      for (uint32_t bits = map[j].bits; bits; bits &= bits - 1)
        *ghost++ = c.least + j * BITS + __builtin_ctz(bits);
    }
#pragma omp for nowait
    for (int64_t k = 0; k < c.count; k++) {
      const word w = map[numbers[k] / BITS];
      c.numbers[k] = w.before + __builtin_popcount(w.bits & ((1U << numbers[k] % BITS) - 1));
    }
  }
  return SPRY_OK;
}

static spry_status by_sorting(const spry_ghost_columns c, spry_arena *arena, int64_t *count,
                              int64_t **ghosts) {
  int32_t found = 0;
  spry_sort_listings(c.listings, c.count);
  for (int64_t k = 0; k < c.count; k++) {
    found += k == 0 || c.listings[k].index != c.listings[k - 1].index;
    c.numbers[c.listings[k].number] = found - 1;
    c.listings[found - 1].index = c.listings[k].index;
  }
  SPRY_TAKE(arena, *count = found, *ghosts);
  for (int32_t g = 0; g < found; g++) (*ghosts)[g] = c.listings[g].index;
  return SPRY_OK;
}

spry_status spry_number_columns(const spry_ghost_columns *c, spry_arena *arena, int64_t *count,
                                int64_t **ghosts) {
  return (c->listings ? by_sorting : by_bitmap)(*c, arena, count, ghosts);
}
