/* The operands and results of one call, and portraits that tell whether they are what they were. */
#pragma once

#include "support/fixture.h"

enum { ORDER = 6, COLUMNS = 2, ELEMENTS = ORDER * COLUMNS };

/* A test fills in what its call needs. */
typedef struct {
  spry_mat *A, *B;
  spry_vec *x, *y, *z, *whole, *indices, *other_indices;
  spry_solver *solver;
  void *array;      /* of ELEMENTS values */
  const char *path; /* of a file that exists */

  void (*check_failure)(void);

  /* These count only after a success. */
  spry_mat *updated;
  spry_vec *output; /* which a failure may spoil, or for a solve advance */
  spry_c64 complex_number;
  double number;
  int64_t count;

  /* These must stay NULL after a failure. The run owns them. */
  spry_mat *new_mat;
  spry_vec *new_vec;
  spry_solver *new_solver;
} call_scene;

extern call_scene scene;

/* Of ORDER rows, with a dominant diagonal, and rows of several lengths. */
entries sample_entries(void);

/* Holds 1, 2, 3 and so on, times the factor. */
spry_vec *multiples(int64_t size, number factor);
spry_vec *index_vec(int64_t size, const number *values);

/* All that can be seen of the scene's objects, on both sides and through their plans. */
typedef struct {
  int64_t count, capacity;
  struct feature {
    const char *of;
    number value;
  } * features;
} portrait;

/* It must outlast the runs that fill it. */
portrait *blank_portrait(void);
void portray(bool with_results, portrait *p);
void expect_likeness(const portrait *got, const portrait *wanted, double tolerance);
