/* The random numbers of generated matrices. Each is a function of its place, so the result does not
 * depend on the number of threads. */
#pragma once

#include "core/random.h"
#include "gallery/generate.h"

enum { SPRY_FOR_PATTERN, SPRY_FOR_VALUE };

static inline double spry_entry_random(int use, int64_t i, int64_t j) {
  return spry_random((uint64_t)i * 2 + (uint64_t)use, (uint64_t)j);
}

/* One number for both (i, j) and (j, i). */
static inline double spry_pair_random(int use, int64_t i, int64_t j) {
  return spry_entry_random(use, i < j ? i : j, i < j ? j : i);
}

/* Random negative entries, under a diagonal that barely dominates them. */
typedef struct {
  const spry_row_writer *out;
  int64_t i;
  bool is_unsymmetric;
  int32_t count, diagonal;
  double magnitude;
} spry_random_row;

static inline void spry_add_random_entry(spry_random_row *row, int64_t j) {
  const double value = -0.5 - (row->is_unsymmetric ? spry_entry_random
                                                   : spry_pair_random)(SPRY_FOR_VALUE, row->i, j);
  if (j == row->i) {
    row->diagonal = row->count++;
    return;
  }
  row->magnitude -= value;
  row->out->put(row->out, row->count++, j, spry_real(value));
}

static inline void spry_end_random_row(const spry_random_row *row) {
  row->out->put(row->out, row->diagonal, row->i, spry_real(1.0001 * row->magnitude + 1e-4));
}
