#include "solver/series.h"

#include <string.h>

static spry_status make_room(spry_context *ctx, spry_series *series, int64_t room) {
  const int64_t bytes = room * (int64_t)sizeof(double);
  if (bytes <= series->buffer.bytes) return SPRY_OK;
  spry_buffer larger;
  SPRY_TRY(spry_allocate(spry_host(ctx), bytes + series->buffer.bytes, &larger));
  if (series->count > 0)
    memcpy(larger.data, series->buffer.data, (size_t)series->count * sizeof(double));
  spry_free(spry_host(ctx), &series->buffer);
  series->buffer = larger;
  return SPRY_OK;
}

spry_status spry_series_restart(spry_context *ctx, spry_series *series, int64_t room) {
  series->count = 0;
  return make_room(ctx, series, room);
}

spry_status spry_series_add(spry_context *ctx, spry_series *series, double value) {
  SPRY_TRY(make_room(ctx, series, series->count + 1));
  spry_values_in(series)[series->count++] = value;
  return SPRY_OK;
}
