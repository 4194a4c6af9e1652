#include "vector/table.h"

#include <string.h>

spry_status spry_table_make(spry_arena *arena, int64_t room, int64_t count, const int64_t *list,
                            spry_table *table) {
  int64_t size = 1;
  while (size <= 2 * room) size *= 2;
  SPRY_TAKE(arena, size, table->slots);
  table->mask = (uint64_t)size - 1;
  memset(table->slots, -1, (size_t)size * sizeof *table->slots);
  for (int32_t place = 0; place < count; place++)
    *spry_table_slot(table, list, list[place]) = place;
  return SPRY_OK;
}
