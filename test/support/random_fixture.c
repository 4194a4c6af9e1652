#include "random_fixture.h"

static void choose_range(long count, seed_turn *turn) {
  const char *chosen = getenv("SPRY_TEST_SEEDS");
  *turn = (seed_turn){1, count, latest_owned()};
  if (!chosen) return;
  char *rest;
  turn->last = turn->seed = strtol(chosen, &rest, 10);
  if (*rest == '-') turn->last = strtol(rest + 1, &rest, 10);
  CHECK_THAT(!*rest && turn->seed > 0 && turn->last >= turn->seed,
             "SPRY_TEST_SEEDS is '%s', and not N or FIRST-LAST, counting from 1", chosen);
}

bool next_seed(int axes, long count, seed_turn *turn) {
  static const char *const layouts[] = {
      "", "layout=binned", "layout=banded", "layout=patches", "layout=packed", "layout=sorted"};
  if (turn->seed++ == 0) choose_range(count, turn);
  destroy_down_to(turn->bottom);
  CHECK(counters().holders == 0);
  if (turn->seed > turn->last) return false;
  note("SPRY_TEST_SEEDS=%ld", turn->seed);
  seed((unsigned)turn->seed * 2654435761U); /* neighbouring seeds would draw alike at first */
  variant.type = (spry_type)(SPRY_F32 + random_below(axes & TYPES ? 5 : 4));
  variant.state = (spry_state)(SPRY_HOST + random_below(3));
  variant.format = any_format();
  variant.width = variant.format == SPRY_HYB ? (int)random_below(5) - 1 : -1;
  use_options(layouts[random_below(sizeof layouts / sizeof *layouts)]);
  return true;
}

spry_format any_format(void) { return (spry_format)random_below(format_count()); }
spry_side any_side(void) { return (spry_side)random_below(2); }
spry_op any_op(void) { return (spry_op)random_below(3); }

int64_t any_size(void) {
  static const int64_t edges[] = {0, 1, 2, 31, 32, 33, 64, 65};
  if (random_below(3) == 0) return edges[random_below(sizeof edges / sizeof *edges)];
  return random_below(MOST_SIZE + 1);
}

number small_value(void) {
  const long double re = (long double)(random_below(5) - 2);
  return is_complex() ? re + I * (long double)(random_below(3) - 1) : re;
}

number *small_values(int64_t count) {
  number *values = scratch(count, sizeof *values);
  for (int64_t i = 0; i < count; i++) values[i] = small_value();
  return values;
}

entries any_entries(int64_t rows, int64_t cols) {
  enum { SCATTERED, BANDED, CROSSED };
  const int64_t kind = random_below(3), percent = random_below(30), period = 2 + random_below(20);
  entries list = no_entries(rows, cols, rows * cols);
  for (int64_t i = 0; i < rows; i++)
    for (int64_t j = 0; j < cols; j++) {
      const bool is_likely = kind == BANDED ? (i - j) % period == 0
                                            : kind == CROSSED && (i == period || j == period / 2);
      if (random_below(100) < (is_likely ? 95 : kind == SCATTERED ? percent : percent / 10))
        add_entry(&list, i, j, small_value());
    }
  return list;
}
