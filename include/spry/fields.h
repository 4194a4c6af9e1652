/** @file
 * A matrix's fields: the kinds of unknown, such as velocity and pressure, that precond=fieldsplit
 * solves for apart. Without them it finds the two fields of a saddle point from the diagonal.
 *
 * On a distributed matrix all three calls are collective. After each, solvers and preconditioners
 * set up afresh at their next solve or update; after an error, nothing has changed.
 *
 * Fields and the Schur matrix outlast new values, assembly, reformatting and placement, but not a
 * change in the number of rows. Clones, conversions and casts have them too. Other matrices that
 * are made from A do not, nor do those from spry_mat_distribute() and spry_mat_collect(). */
#ifndef SPRY_FIELDS_H
#define SPRY_FIELDS_H

#include <spry/matrix.h>

/** Gives each of this rank's rows its field, from 0 to 7, in a host array that is copied. NULL
 * removes the fields, though a rank with no rows may pass it in either case. */
SPRY_API spry_status spry_mat_set_fields(spry_mat *A, int64_t rows, const int32_t fields[]);

/** Moves the listed rows to a field, from 0 to 7. Rows that are never listed are in field 0.
 *
 * `indices` is a host array of SPRY_I32 or SPRY_I64 that counts from `base`, 0 or 1, and may have
 * repeats. On a distributed matrix they are global, and of any rank's rows; all ranks name the same
 * field. */
SPRY_API spry_status spry_mat_set_field(spry_mat *A, int64_t field, int64_t count,
                                        spry_type index_type, int base, const void *indices);

/** Copies a square matrix that approximates the Schur complement of the constraint's field, with
 * either sign, such as the pressure's mass matrix over the viscosity. NULL removes it. To give it
 * new values, call this again.
 *
 * S has A's type, and a row for each of that field's, in their order in A. If A is distributed then
 * so is S, and each rank has the rows of S for its own rows of the field. */
SPRY_API spry_status spry_mat_set_schur(spry_mat *A, spry_mat *S);

#endif
