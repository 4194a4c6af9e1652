#include "context/arena.h"

struct spry_arena_block {
  struct spry_arena_block *next;
  int64_t bytes;
  max_align_t array[];
};

spry_status spry_arena_take(spry_arena *arena, int64_t bytes, void **array) {
  spry_buffer buffer;
  SPRY_TRY(spry_allocate(spry_host(arena->ctx), (int64_t)sizeof *arena->blocks + bytes, &buffer));
  struct spry_arena_block *block = buffer.data;
  block->next = arena->blocks;
  block->bytes = buffer.bytes;
  arena->blocks = block;
  *array = block->array;
  return SPRY_OK;
}

void spry_arena_free(spry_arena *arena) {
  for (struct spry_arena_block *block; (block = arena->blocks);) {
    arena->blocks = block->next;
    spry_free(spry_host(arena->ctx), &(spry_buffer){block, block->bytes});
  }
}
