/** @file
 * Files and generated problems. doc/files.md describes both. */
#ifndef SPRY_IO_H
#define SPRY_IO_H

#include <spry/block.h>
#include <spry/matrix.h>

/** Reads a Matrix Market, Harwell-Boeing, Rutherford-Boeing or PETSc binary file or a tar archive
 * of the SuiteSparse collection, plain or gzipped, or generates the matrix that "gen:NAME:SIZE" or
 * "gen:tile:COPIES:FILE" names. For every reader, the path "-" is standard input.
 *
 * A value that the type cannot hold is an error. One that is too small becomes zero, but it is an
 * error if that would leave a row or a column all zeros. */
SPRY_API spry_status spry_mat_read(spry_context *ctx, const char *source, spry_type type,
                                   spry_format format, spry_mat **A);

/** What a file says of itself. For a generated matrix the three pointers are NULL. */
typedef struct {
  /** "Matrix Market", "Harwell-Boeing", "Rutherford-Boeing", "PETSc binary" or "plain text". */
  const char *kind;
  const char *field;        /**< "real", "complex", "integer" or "pattern". */
  const char *symmetry;     /**< "general", "symmetric", "skew-symmetric" or "hermitian". */
  int64_t entries;          /**< Those in the file, before mirroring and adding repeats. */
  int64_t right_hand_sides; /**< Which spry_block_read() gives. */
  char title[128];          /**< Empty for Matrix Market and PETSc. */
  char note[256];           /**< Empty, unless the file leaves a doubt: show it. */
  int64_t guesses;          /**< These two are 0, or as many as the right-hand sides. */
  int64_t solutions;
  char key[16]; /**< What follows column 72 of the title, which then ends with it. */
  int64_t reserved[7];
} spry_file_info;

/** spry_mat_read(), with a description of the file. */
SPRY_API spry_status spry_mat_read_info(spry_context *ctx, const char *source, spry_type type,
                                        spry_format format, spry_mat **A, spry_file_info *info);

/** spry_mat_read_info(), with the right-hand sides that the source holds beside its matrix, in one
 * pass. They have A's type, which is complex if the natural type of either is. B is as from
 * spry_block_read(), or has no vector if there are none. B may be NULL. */
SPRY_API spry_status spry_mat_read_system(spry_context *ctx, const char *source, spry_type type,
                                          spry_format format, spry_mat **A, spry_block *B,
                                          spry_file_info *info);

/** Reads a Matrix Market or PETSc file, plain text or CSV with a row on each line, or the
 * right-hand sides that a file holds beside its matrix. The block is column-major with no gaps, and
 * X->vector is yours to destroy. It is an error if a column is too small for the type and would be
 * all zeros. */
SPRY_API spry_status spry_block_read(spry_context *ctx, const char *path, spry_type type,
                                     spry_block *X);

/** spry_block_read(), with a description of the file. `least_cols` is the fewest columns that you
 * expect: from 2 on, it settles that a line such as "1,5" holds two numbers. */
SPRY_API spry_status spry_block_read_info(spry_context *ctx, const char *path, spry_type type,
                                          int64_t least_cols, spry_block *X, spry_file_info *info);

/** spry_block_read() for a file of one column or one row. */
SPRY_API spry_status spry_vec_read(spry_context *ctx, const char *path, spry_type type,
                                   spry_vec **x);

/** Writes a Matrix Market file that reads back bit for bit, gzipped if the path ends in ".gz". A
 * write that fails leaves an existing file as it was.
 *
 * `banner` may be NULL, or may hold any of the banner's words, such as "array" or "pattern
 * symmetric". The defaults are "coordinate", the type's own field, and "general". Naming a symmetry
 * or a field that does not fit the values is an error, and so is a pair that the format lacks, such
 * as "real hermitian". With no field, "hermitian" writes a real matrix as "symmetric". `comment`
 * may be NULL, or have several lines. */
SPRY_API spry_status spry_mat_write(spry_mat *A, const char *banner, const char *comment,
                                    const char *path);

/** Writes a Matrix Market array of one column, in the same way. */
SPRY_API spry_status spry_vec_write(spry_vec *x, const char *comment, const char *path);

/** The same for a block, which must be in a vector. */
SPRY_API spry_status spry_block_write(const spry_block *X, const char *comment, const char *path);

/** Reads a matrix as spry_mat_read_info() does, into CSR, and writes it as a Matrix Market
 * coordinate file with the source's values, field, symmetry and comments. The note says what is
 * left out or changed. With SPRY_NATURAL_TYPE, it is an error if a value underflows or is an
 * integer of 2^53 or more. The path may not be the source's file. */
SPRY_API spry_status spry_mat_convert_file(spry_context *ctx, const char *source, spry_type type,
                                           const char *path, spry_mat **A, spry_file_info *info);

/** What a Harwell-Boeing file may hold beside its matrix. */
typedef enum { SPRY_RIGHT_HAND_SIDES = 0, SPRY_GUESSES, SPRY_SOLUTIONS } spry_boeing_part;

/** spry_block_read() for any of these. It is an error if the file lacks them. */
SPRY_API spry_status spry_block_read_boeing(spry_context *ctx, const char *path,
                                            spry_boeing_part part, spry_type type, spry_block *X);

/** Writes an unsymmetric Harwell-Boeing file, as exactly and as safely as spry_mat_write(). The
 * title is cut to 72 characters and the key to 8. They and the blocks may be NULL. The blocks are
 * in vectors of A's type, with A's rows and one number of columns, and the last two need the first.
 */
SPRY_API spry_status spry_mat_write_boeing(spry_mat *A, const char *title, const char *key,
                                           const spry_block *right_hand_sides,
                                           const spry_block *guesses, const spry_block *solutions,
                                           const char *path);

/** Draws where A's entries lie, as an SVG file that stays small whatever the matrix. The title is
 * plain UTF-8 text, or NULL. A write that fails leaves an existing file as it was. */
SPRY_API spry_status spry_mat_plot(spry_mat *A, const char *title, const char *path);

/** @name Convergence curves
 * Column j has counts[j] residuals, from iteration 0 on, as spry_solver_history() gives them. A
 * write that fails leaves an existing file as it was.
 * @{ */
/** Writes CSV: a heading, and a line for each iteration. A column that has ended is left empty. */
SPRY_API spry_status spry_history_write(int64_t columns, const int64_t *counts,
                                        const double *const *residuals, const char *path);

/** Draws the curves on a logarithmic scale, as an SVG file whose size does not grow with their
 * length. The title is plain UTF-8 text, or NULL. */
SPRY_API spry_status spry_history_plot(int64_t columns, const int64_t *counts,
                                       const double *const *residuals, const char *title,
                                       const char *path);
/** @} */

#endif
