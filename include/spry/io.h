/** @file
 * Files and generated problems. doc/files.md describes both. */
#ifndef SPRY_IO_H
#define SPRY_IO_H

#include <spry/matrix.h>

/** Reads a Matrix Market file, plain or gzipped, or generates the matrix that "gen:NAME:SIZE" or
 * "gen:tile:COPIES:FILE" names. A value that the type cannot hold is an error. */
SPRY_API spry_status spry_mat_read(spry_context *ctx, const char *source, spry_type type,
                                   spry_format format, spry_mat **A);

/** Reads a Matrix Market file of one column or one row, or plain text with a value a line. */
SPRY_API spry_status spry_vec_read(spry_context *ctx, const char *path, spry_type type,
                                   spry_vec **x);

/** Writes a Matrix Market file that reads back bit for bit, gzipped if the path ends in ".gz". A
 * write that fails leaves an existing file as it was.
 *
 * `banner` may be NULL, or may hold any of the banner's words, such as "array" or "pattern
 * symmetric". The defaults are "coordinate", the type's own field, and "general". Naming a symmetry
 * or a field that does not fit the values is an error. */
SPRY_API spry_status spry_mat_write(spry_mat *A, const char *banner, const char *path);

/** Writes a Matrix Market array of one column, in the same way. */
SPRY_API spry_status spry_vec_write(spry_vec *x, const char *path);

#endif
