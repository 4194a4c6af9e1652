/* What a caller wants of a file of any kind, which is read once from start to end. */
#pragma once

#include "io/input.h"
#include "matrix/assembly/triplets.h"

#include <stdio.h>

/* The parts of a file are those of spry_boeing_part, and its matrix. */
enum { SPRY_MATRIX = SPRY_SOLUTIONS + 1, SPRY_PARTS };

typedef struct {
  spry_context *ctx;
  spry_triplets *parts[SPRY_PARTS]; /* NULL if unwanted; a list's type may be natural */
  bool takes_any_block;             /* whether a lone table or matrix counts as right-hand sides */
  int64_t least_cols;               /* as spry_block_read_info takes it */
  bool is_exact;                    /* whether a rounded value is an error, and not just a note */
  FILE *comments; /* if not NULL, gets each comment as a line that starts with % */
  spry_file_info *info;
} spry_request;

/* Fills the lists of those parts that the file has. The matrix is there if it is wanted. */
spry_status spry_read_file(const char *path, const spry_request *request);

/* The same for an open input, which holds text, or an archive of the SuiteSparse collection. */
spry_status spry_read_text(spry_input *input, const char *name, const spry_request *request);
spry_status spry_read_archive(spry_input *input, const spry_request *request);

/* Reads or generates a matrix, and its right-hand sides unless B is NULL. It sets the parts. */
spry_status spry_read_system(spry_request request, const char *source, spry_type type,
                             spry_format format, spry_mat **A, spry_block *B);

/* Appends to the note. */
void spry_add_note(spry_file_info *info, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
