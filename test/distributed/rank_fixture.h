/* Partitions, and vectors and matrices on them in the current variant. Every rank draws the same
 * random numbers and knows the whole problem, so each can check its own part. */
#pragma once

#include "support/fixture.h"

#include <spry_mpi.h>

extern int rank, ranks;

static inline bool is_last_rank(void) { return rank == ranks - 1; }
void need_ranks(int least); /* or else skips the test */

/* Replaces `ctx`, as use_options() does. The options are a format for printf. */
void use_own_options(const char *options, ...) __attribute__((format(printf, 1, 2)));

/* For a test of what each rank does with its own rows. */
static inline void keep_ranks_apart(void) { use_options("consolidate=0"); }

/* These go past the library, straight to MPI. */
int64_t sum_over_ranks(int64_t value);
bool is_same_on_all_ranks(const void *data, size_t bytes);

/* As FAILS, and every rank must get the same message. */
#define ALL_FAIL(status, text, call) (FAILS(status, text, call), expect_same_error())
void expect_same_error(void);

/* How partition() shares out the rows. */
typedef enum {
  BLOCKS,
  GROWING_BLOCKS, /* from counts; of several ranks, the first has no rows */
  ALL_ON_FIRST,
  RANDOM_OWNERS,
  SHUFFLED_LISTS,
  BY_METIS /* if it was built in; else blocks */
} test_layout;

extern test_layout layout;
const char *layout_name(void);
bool use_layout(int turn); /* false past the last, which returns to blocks */
#define FOR_EACH_LAYOUT for (int turn_ = 0; use_layout(turn_); turn_++)

spry_partition *own_partition(spry_partition *p);
spry_partition *partition(int64_t size);
int32_t *random_owners(int64_t size);

/* This rank's rows of a column-major array that has all of them. */
number *own_rows(const spry_partition *p, int64_t cols, const number *whole);

spry_vec *vec_on(spry_partition *p, const number *whole);
spry_vec *vec_for(spry_mat *A, const number *whole); /* on A's rows, if they are spread */
spry_vec *constant_on(spry_partition *p, number value);
#define EXPECT_PART(x, tolerance, whole) \
  EXPECT_NEAR(x, tolerance, spry_vec_size(x), own_rows(spry_vec_partition(x), 1, whole))

/* Every `ranks`-th entry, from this rank's number on, whoever owns its row. */
entries dealt_entries(entries list);
void insert_entries(spry_mat *A, entries list);
spry_mat *empty_mat_on(spry_partition *rows, spry_partition *cols);
spry_mat *mat_on(spry_partition *rows, spry_partition *cols, entries list);
spry_mat *read_mat_on(spry_partition *rows, const char *source);

/* An operator of this rank's rows. The ghosts are in no order of their owners, and no column stands
 * for the last. */
spry_mat *from_local_rows(spry_partition *p, entries list, spry_mat **local);

/* Collects A on the last rank, and compares it there. */
void expect_whole(spry_mat *A, double tolerance, entries wanted);

/* Checks alpha op(A) x + beta y for random x and y, with junk in any that must not be read. */
void expect_product(spry_op op, number alpha, spry_mat *A, entries list, number beta);
void expect_products(spry_mat *A, entries list); /* one in each op */

/* The rounding that a sum of a few dozen products may have. */
static inline double rounding(void) { return 200 * epsilon(); }
