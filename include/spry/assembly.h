/** @file
 * Matrices from your own entries. */
#ifndef SPRY_ASSEMBLY_H
#define SPRY_ASSEMBLY_H

#include <spry/block.h>
#include <spry/matrix.h>

/** @name Construction
 * The arrays are on the host, and are copied. `index_type` is SPRY_I32 or SPRY_I64, and `base` is 0
 * or 1. Entries may come in any order; repeats are added, and stored zeros are kept. The matrix
 * starts in state "host".
 * @{ */
/** Entry k lies in row_indices[k] and col_indices[k]. */
SPRY_API spry_status spry_mat_from_coo(spry_context *ctx, spry_type type, spry_format format,
                                       int64_t rows, int64_t cols, int64_t nnz,
                                       spry_type index_type, int base, const void *row_indices,
                                       const void *col_indices, const void *values, spry_mat **A);

/** `row_offsets` has rows + 1 elements, which run from `base` to nnz + `base`. */
SPRY_API spry_status spry_mat_from_csr(spry_context *ctx, spry_type type, spry_format format,
                                       int64_t rows, int64_t cols, int64_t nnz,
                                       spry_type index_type, int base, const void *row_offsets,
                                       const void *col_indices, const void *values, spry_mat **A);

/** Every element becomes an entry, zeros too. `ld` is as in a spry_block. */
SPRY_API spry_status spry_mat_from_dense(spry_context *ctx, spry_type type, spry_format format,
                                         int64_t rows, int64_t cols, spry_order order, int64_t ld,
                                         const void *values, spry_mat **A);
/** @} */

/** What becomes of several values for one row and column. */
typedef enum {
  SPRY_REPEATS_ADD = 0,   /**< They are added, in the order given. */
  SPRY_REPEATS_OVERWRITE, /**< The last one wins. */
  SPRY_REPEATS_REFUSE     /**< An error names the entry. */
} spry_repeats;

/** Your entries as COO or CSR arrays on one side, in any order. Leave what you do not need zero. */
typedef struct {
  int64_t count;           /**< Of the entries, with their repeats. */
  spry_side side;          /**< Where all the arrays lie. */
  spry_type index_type;    /**< SPRY_I32 or SPRY_I64. */
  int32_t base;            /**< 0 or 1. */
  spry_repeats repeats;    /**< What becomes of several values for one row and column. */
  const void *row_indices; /**< In COO, one for each entry. */
  const void *row_offsets; /**< Or, in CSR, rows + 1 that run from `base` to `count` + `base`. */
  const void *col_indices; /**< One for each entry. */
  const void *values;      /**< One for each entry; NULL in a pattern. */
  int64_t is_pattern;      /**< Nonzero for stored zeros, as spry_mat_from_pattern() makes. */
  int64_t reserved[4];
} spry_entry_arrays;

/** Builds a matrix on the device, from arrays on either side. It starts in state "dev", with no
 * memory on the host, and has the same bits as if the host had built it. Every index is checked.
 * Device arrays are read in the order of the context's stream, and all are free again on return.
 * If the context has the option `devices`, host arrays make a matrix in state "host" instead. */
SPRY_API spry_status spry_mat_from_arrays(spry_context *ctx, spry_type type, spry_format format,
                                          int64_t rows, int64_t cols,
                                          const spry_entry_arrays *arrays, spry_mat **A);

/** @name Insertion
 * Inserted entries wait in a list on the host. Until they are assembled or discarded, using the
 * matrix's entries is SPRY_ERR_ACCESS.
 * @{ */
/** Makes a matrix with no entries, and room to insert `capacity`. */
SPRY_API spry_status spry_mat_create(spry_context *ctx, spry_type type, spry_format format,
                                     int64_t rows, int64_t cols, int64_t capacity, spry_mat **A);

/** The entries that A has, and those that can wait without another allocation. */
SPRY_API int64_t spry_mat_capacity(const spry_mat *A);

/** The inserted entries that wait, repeats included. */
SPRY_API int64_t spry_mat_pending(const spry_mat *A);

/** Grows the capacity to at least this much. Inserting also grows it as needed. */
SPRY_API spry_status spry_mat_reserve(spry_mat *A, int64_t capacity);

/** Frees the room that no entry uses. */
SPRY_API spry_status spry_mat_trim(spry_mat *A);

/** Takes entries in any order, as spry_mat_from_coo() does, into any matrix. If one of them is bad,
 * none is taken. */
SPRY_API spry_status spry_mat_insert(spry_mat *A, int64_t count, spry_type index_type, int base,
                                     const void *row_indices, const void *col_indices,
                                     const void *values);

/** Merges the entries that wait with A's own, which count as given first, and trims A. It keeps its
 * format and placement, and if any entries waited ends in state "host". After a failure, they still
 * wait. */
SPRY_API spry_status spry_mat_assemble(spry_mat *A, spry_repeats repeats);

/** Forgets the entries that wait, and keeps their room. */
SPRY_API spry_status spry_mat_discard(spry_mat *A);

/** Gives A another size, and drops the entries that lie outside it, whether they wait or not. So a
 * CSR matrix whose columns are not yet known can start with INT32_MAX of them, at no cost. A keeps
 * its format and placement, and if its size changes ends in state "host". */
SPRY_API spry_status spry_mat_resize(spry_mat *A, int64_t rows, int64_t cols);
/** @} */

/** @name Entries by their indices
 * @{ */
/** Adds values to entries that A has, or overwrites them, in the order given. The pattern stays, so
 * plans are refreshed and not built. Pairs of indices that name no entry are counted in `skipped`;
 * if that is NULL they are an error, and A stays as it was. The arrays are on the host, and A ends
 * in state "host". */
SPRY_API spry_status spry_mat_update(spry_mat *A, int64_t count, spry_type index_type, int base,
                                     const void *row_indices, const void *col_indices,
                                     const void *values, spry_repeats repeats, int64_t *skipped);

/** The same from three vectors of one size. Like any operation, it runs on the device unless an
 * operand is host-only. It waits for the device, and its sums repeat bit for bit. */
SPRY_API spry_status spry_mat_update_from(spry_mat *A, int base, spry_vec *row_indices,
                                          spry_vec *col_indices, spry_vec *values,
                                          spry_repeats repeats, int64_t *skipped);

/** Copies the entries of `rows` rows from number `first_row` on, which counts from 0, into host
 * arrays with room for `capacity`. They come in row order, with ascending columns. Any array may be
 * NULL, and with all three NULL this only finds the `count`.
 *
 * Of a distributed matrix, ask for all of this rank's rows and for SPRY_I64. The call is local, the
 * indices are global, and the order is not defined. */
SPRY_API spry_status spry_mat_entries(spry_mat *A, int64_t first_row, int64_t rows,
                                      int64_t capacity, spry_type index_type, int base,
                                      void *row_indices, void *col_indices, void *values,
                                      int64_t *count);
/** @} */

/** @name One pattern, many values
 * @{ */
/** Makes a matrix of stored zeros from `count` pairs of indices on the host, and remembers where
 * each pair's value belongs. That lasts through spry_mat_reformat(), but not through assembling
 * inserted entries, and copies of the matrix lack it. */
SPRY_API spry_status spry_mat_from_pattern(spry_context *ctx, spry_type type, spry_format format,
                                           int64_t rows, int64_t cols, int64_t count,
                                           spry_type index_type, int base, const void *row_indices,
                                           const void *col_indices, spry_repeats repeats,
                                           spry_mat **A);

/** Replaces all values by `count` new ones, in the order of the pattern's pairs. The work is done
 * on the side where they are, which becomes the current one. Nothing is sorted or analysed, and
 * only the first call on each side allocates. Device values are read in the order of the context's
 * stream. */
SPRY_API spry_status spry_mat_set_values(spry_mat *A, spry_side side, const void *values);
/** @} */

#endif
