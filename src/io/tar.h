/* The members of a tar archive, one after another. */
#pragma once

#include "io/input.h"

enum { SPRY_MEMBER_NAME_BYTES = 1024 };
enum { SPRY_SKIPPED_GIB = 16 }; /* the most that an archive may have beside what is read */

/* Set the input, and leave the rest zero. */
typedef struct {
  spry_input *input;
  char name[SPRY_MEMBER_NAME_BYTES]; /* of the current member; empty after the last */
  int64_t padding;                   /* that follows it */
  int64_t skipped;                   /* bytes so far */
} spry_tar;

bool spry_is_tar(const spry_input *input);

/* Moves to the next regular file. The input then gives its bytes, and no more. */
spry_status spry_tar_next(spry_tar *tar);
