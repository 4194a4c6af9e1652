/* The public calls that vectors and matrices both have for their values. */
#pragma once

#include "context/mirror.h"

/* `mirror` is the mirror of the values of `object`. The file that defines the calls provides
 *   static spry_status open_values(spry_KIND *, spry_side, spry_intent, void **values)
 *   static spry_status release_values(spry_KIND *)
 *   static spry_status freshen(spry_KIND *, spry_side)
 *   static spry_status relabel(spry_KIND *, spry_state) */
#define SPRY_DEFINE_CALLS(kind, mirror)                                                           \
  spry_state spry_##kind##_state(const spry_##kind *object) { return spry_mirror_state(mirror); } \
  SPRY_DEFINE_OPENERS(kind, , void, spry_##kind##_type(object))                                   \
  SPRY_DEFINE_CALL(kind, release, release_values(object))                                         \
  SPRY_DEFINE_CALL(kind, to_gpu, freshen(object, SPRY_ON_DEVICE))                                 \
  SPRY_DEFINE_CALL(kind, from_gpu, freshen(object, SPRY_ON_HOST))                                 \
  SPRY_DEFINE_CALL(kind, sync,                                                                    \
                   freshen(object, (mirror)->state == SPRY_HOST ? SPRY_ON_DEVICE : SPRY_ON_HOST)) \
  SPRY_DEFINE_CALL(kind, set_host, relabel(object, SPRY_HOST))                                    \
  SPRY_DEFINE_CALL(kind, set_sync, relabel(object, SPRY_SYNC))                                    \
  SPRY_DEFINE_CALL(kind, set_dev, relabel(object, SPRY_DEV))

#define SPRY_DEFINE_CALL(kind, name, call)                \
  spry_status spry_##kind##_##name(spry_##kind *object) { \
    SPRY_NOT_NULL(object);                                \
    return SPRY_PASS(call);                               \
  }

#define SPRY_DEFINE_OPENERS(kind, suffix, T, tag)                 \
  SPRY_DEFINE_OPENER(kind, view##suffix, const T, tag, SPRY_READ) \
  SPRY_DEFINE_OPENER(kind, edit##suffix, T, tag, SPRY_UPDATE)     \
  SPRY_DEFINE_OPENER(kind, overwrite##suffix, T, tag, SPRY_OVERWRITE)

#define SPRY_DEFINE_OPENER(kind, name, T, tag, intent)                                \
  spry_status spry_##kind##_##name(spry_##kind *object, spry_side side, T **values) { \
    SPRY_NOT_NULL(object);                                                            \
    SPRY_NOT_NULL(values);                                                            \
    const spry_type held = spry_##kind##_type(object), asked = (tag);                 \
    SPRY_REQUIRE(held == asked, "the values are %s, not %s", spry_type_name(held),    \
                 spry_type_name(asked));                                              \
    void *data = NULL;                                                                \
    SPRY_TRY(open_values(object, side, intent, &data));                               \
    *values = data;                                                                   \
    return SPRY_OK;                                                                   \
  }
