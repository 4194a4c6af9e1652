/* Dense blocks in the current variant, in every layout, with guards around and between their
 * elements. Plain lists of a block's values are column-major. */
#pragma once

#include "fixture.h"

typedef struct {
  spry_order order;
  int64_t gap;    /* what the leading dimension adds */
  int64_t offset; /* guards before the block, and as many after it */
  bool is_array;
} block_layout;

typedef struct {
  spry_block block;
  block_layout layout;
  int64_t size;     /* with the guards */
  spry_vec *vector; /* all of it, or else: */
  void *array;
} test_block;

/* Two layouts, for X and Y. The first four turns give the four pairs of orders; later ones repeat
 * them with gaps, with odd offsets, and as host arrays. */
enum { ORDER_PAIRS = 4, VECTOR_LAYOUT_PAIRS = 12, LAYOUT_PAIRS = 24 };
block_layout x_layout(int turn);
block_layout y_layout(int turn);

/* With no values, the block holds junk. */
test_block *lay_out(block_layout layout, int64_t rows, int64_t cols, const number *values);

/* The values, as an array of the variant's type. The guards must be intact. */
void *read_back(const test_block *b);

/* Each element must be within `tolerance` of its value, so NaN never passes. */
void expect_block_at(const char *file, int line, const test_block *b, double tolerance,
                     const number *values);
#define EXPECT_BLOCK_NEAR(b, tolerance, ...) \
  expect_block_at(__FILE__, __LINE__, b, tolerance, __VA_ARGS__)
#define EXPECT_BLOCK(b, ...) EXPECT_BLOCK_NEAR(b, 0, (number[]){__VA_ARGS__})

/* A random value other than zero. */
number random_factor(void);

/* Multiplies the slots that hold `only`, or all of them if that is zero: through a pointer to the
 * values, or through an access of its own. */
void multiply_slots(spry_mat *A, spry_side side, void *values, number only, number factor);
void edit_slots(spry_mat *A, spry_side side, number only, number factor);
