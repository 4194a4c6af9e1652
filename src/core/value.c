#include "core/value.h"

const char *spry_type_name(spry_type type) {
  switch (type) {
#define NAME(suffix, T, tag) \
  case tag: return #suffix;
    SPRY_VALUE_TYPES(NAME)
  case SPRY_I64: return "i64";
  default: return "unknown";
  }
}

int64_t spry_type_size(spry_type type) {
#define SIZE(suffix, T, tag) [tag] = sizeof(T),
  static const int64_t sizes[] = {SPRY_VALUE_TYPES(SIZE)[SPRY_I64] = sizeof(int64_t)};
  return (unsigned)type <= SPRY_I64 ? sizes[type] : 0;
}

spry_status spry_check_fits(spry_type type, spry_scalar value, const char *what) {
  if (spry_fits(type, value)) return SPRY_OK;
  const char *name = spry_type_name(type);
  SPRY_REQUIRE(value.im == 0, "%s %g%+gi does not fit type %s", what, value.re, value.im, name);
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "%s %.15g does not fit type %s", what, value.re, name);
}

spry_status spry_check_type(spry_type type) {
  SPRY_REQUIRE(
      type >= SPRY_F32 && type <= SPRY_I32,
      "type %d is not a value type; use SPRY_F32, SPRY_F64, SPRY_C32, SPRY_C64 or SPRY_I32",
      (int)type);
  return SPRY_OK;
}

spry_status spry_check_aligned(spry_type type, spry_side side, const void *array) {
  const bool on_host = side == SPRY_ON_HOST;
  const int alignment = (int)spry_type_size(type) / (on_host && spry_is_complex(type) ? 2 : 1);
  SPRY_REQUIRE(((uintptr_t)array & (uintptr_t)(alignment - 1)) == 0,
               "a %s array of %s must be aligned to %d bytes, and %p is not",
               on_host ? "host" : "device", spry_type_name(type), alignment, array);
  return SPRY_OK;
}

spry_status spry_check_room(int64_t count, int64_t most, const char *what) {
  if (count <= most) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_LIMIT, "%" PRId64 " %s pass the limit of %" PRId64, count, what, most);
}

spry_status spry_check_count(int64_t count, const char *what) {
  SPRY_REQUIRE(count >= 0, "the number of %s is negative (%" PRId64 ")", what, count);
  return spry_check_room(count, INT32_MAX, what);
}

spry_status spry_check_index_form(spry_type type, int base) {
  SPRY_REQUIRE(type == SPRY_I32 || type == SPRY_I64,
               "the index type is %s; use SPRY_I32 or SPRY_I64", spry_type_name(type));
  SPRY_REQUIRE(base == 0 || base == 1, "the index base is %d; use 0 or 1", base);
  return SPRY_OK;
}

spry_status spry_repeats_check(spry_repeats repeats) {
  SPRY_REQUIRE((unsigned)repeats <= SPRY_REPEATS_REFUSE,
               "%d is not SPRY_REPEATS_ADD, SPRY_REPEATS_OVERWRITE or SPRY_REPEATS_REFUSE",
               (int)repeats);
  return SPRY_OK;
}
