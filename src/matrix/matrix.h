#ifndef SPRY_MATRIX_MATRIX_H
#define SPRY_MATRIX_MATRIX_H

#include "base/matrix_kernels.h"
#include "vector/vector.h"

#include <spry/algebra.h>
#include <spry/assembly.h>
#include <spry/operations.h>

struct spry_mat {
  spry_format format;
  spry_sparse shape;                    /* the sizes; its pointers are NULL */
  spry_mirror offsets, columns, values; /* the state that users see is the values' */
  const spry_comm *comm;
  int64_t references;

  spry_plan *plan;  /* NULL until the first product on the device, or if it did not fit */
  bool is_crowded;  /* whether memory has proved too short for a plan with a copy of the entries */
  uint64_t planned; /* the version of the values that the plan, or its absence, stands for */
};

static inline spry_context *spry_mat_context(const spry_mat *A) { return A->values.ctx; }
static inline spry_side spry_mat_side(const spry_mat *A) { return spry_mirror_side(&A->values); }

/* Takes a reference, which spry_mat_destroy gives back. */
spry_mat *spry_mat_keep(spry_mat *A);

/* The matrix as plain arrays on one side, for reading. */
spry_status spry_mat_arrays(spry_mat *A, spry_side side, spry_sparse *arrays);

/* Where the rows of a new matrix come from. Both functions are called from several threads. */
typedef struct {
  spry_type type;
  int64_t rows, cols;
  const void *data;
  int32_t (*length)(const void *data, int32_t i);
  /* Writes the row's ascending columns and its values into the slots that spry_slot names. */
  void (*fill)(const void *data, const spry_sparse *A, spry_row row);
} spry_row_source;

/* Makes a matrix on the host. A negative `hyb_width` leaves it to the context's option. */
spry_status spry_mat_build(spry_context *ctx, const spry_row_source *source, spry_format format,
                           int64_t hyb_width, spry_mat **A);

/* Copies A into a format and a value type. */
spry_status spry_mat_recast(spry_mat *A, spry_type type, spry_format format, int64_t hyb_width,
                            spry_mat **B);

/* Entries in any order, with either a row index for each or offsets for the rows. */
typedef struct {
  spry_type type, index_type;
  int base;
  int64_t rows, cols, count;
  bool compressed;
  const void *row_part, *columns, *values;
} spry_entries;

spry_status spry_mat_from_entries(spry_context *ctx, const spry_entries *entries,
                                  spry_format format, spry_mat **A);

/* y = alpha A x + beta y, on operands that are known to match. */
spry_status spry_mat_multiply(spry_scalar alpha, spry_mat *A, spry_vec *x, spry_scalar beta,
                              spry_vec *y);

/* y = A x, and then the `project` sweep over `onto` and y: in one kernel where the plan allows. */
spry_status spry_mat_multiply_project(spry_mat *A, spry_vec *x, spry_vec *y, spry_vec *onto,
                                      spry_link link);

/* A vector with an element for each row, placed as A is. The caller destroys it, even on failure.
 */
spry_status spry_mat_work_vector(const spry_mat *A, spry_vec **x);

void spry_mat_drop_plan(spry_mat *A);

/* A plan gives way to operands: if a call ran out of memory while A's plan held some, this frees it
 * and returns true, and the call is worth a second try. */
bool spry_mat_makes_room(spry_mat *A, spry_status status);

#endif
