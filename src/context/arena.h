/* Host arrays that are freed together. */
#pragma once

#include "context/context.h"

typedef struct {
  spry_context *ctx;
  struct spry_arena_block *blocks;
} spry_arena;

/* Declares an arena that lasts until its scope ends. */
#define SPRY_ARENA(name, context) \
  __attribute__((cleanup(spry_arena_free))) spry_arena name = {context, NULL}
void spry_arena_free(spry_arena *arena);

/* The array is not cleared, and is not NULL even if it is empty. */
spry_status spry_arena_take(spry_arena *arena, int64_t bytes, void **array);
#define SPRY_TAKE(arena, count, array) \
  SPRY_TRY(spry_arena_take(arena, (count) * (int64_t)sizeof *(array), (void **)&(array)))
