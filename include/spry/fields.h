/** @file
 * A matrix's fields: the kinds of unknown, such as velocity and pressure, that precond=fieldsplit
 * solves for apart. */
#ifndef SPRY_FIELDS_H
#define SPRY_FIELDS_H

#include <spry/matrix.h>

/** Gives each row its field, from 0 to 7, in a host array; NULL removes the fields. */
SPRY_API spry_status spry_mat_set_fields(spry_mat *A, int64_t rows, const int32_t fields[]);

/** Moves the listed rows to a field. Rows that are never listed are in field 0. */
SPRY_API spry_status spry_mat_set_field(spry_mat *A, int64_t field, int64_t count,
                                        spry_type index_type, int base, const void *indices);

/** A matrix that approximates the Schur complement of field 1; NULL removes it. */
SPRY_API spry_status spry_mat_set_schur(spry_mat *A, spry_mat *S);

#endif
