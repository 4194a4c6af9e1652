#include "matrix/underflow.h"
#include "core/value.h"

#include <string.h>

spry_status spry_clear_underflow(spry_arena *arena, spry_underflow_flags *lines) {
  SPRY_TAKE(arena, lines->count, lines->flags);
  memset(lines->flags, 0, (size_t)lines->count);
  return SPRY_OK;
}

spry_status spry_check_underflow(const spry_underflow_flags *lines, spry_type type) {
  const unsigned char *lost = memchr(lines->flags, SPRY_HAS_UNDERFLOW, (size_t)lines->count);
  SPRY_REQUIRE(!lost,
               "%s %td, counting from 1, would be all zeros, since its values are too small for "
               "type %s; scale them",
               lines->name, lost - lines->flags + 1, spry_type_name(type));
  return SPRY_OK;
}
