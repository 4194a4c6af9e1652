#pragma once

#include "context/context.h"

#include <string.h>

/* Gives a host array room for `capacity` elements, and keeps its first `count`. */
static inline spry_status spry_resize(spry_context *ctx, int64_t element_bytes, int64_t count,
                                      int64_t capacity, spry_buffer *array) {
  spry_buffer resized;
  SPRY_TRY(spry_allocate(spry_host(ctx), capacity * element_bytes, &resized));
  if (count * element_bytes > 0) memcpy(resized.data, array->data, (size_t)(count * element_bytes));
  spry_free(spry_host(ctx), array);
  *array = resized;
  return SPRY_OK;
}
