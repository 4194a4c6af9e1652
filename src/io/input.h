/* The bytes of a file or of standard input, plain or gzipped. */
#pragma once

#include "core/status.h"

#include <stdbool.h>
#include <zlib.h>

enum { SPRY_HEAD_BYTES = 512, SPRY_TO_THE_END = -1 };

/* The limit on text that holds no numbers. Nothing else would stop a gzip bomb. */
enum { SPRY_FILLER_MIB = 64 };

typedef struct {
  const char *name; /* for messages */
  gzFile file;
  int64_t stored_bytes;       /* the size on the disk, or 0 for a pipe */
  char head[SPRY_HEAD_BYTES]; /* kept to detect the kind of file, since a pipe cannot rewind */
  int head_size, head_taken;
  int64_t left; /* of an archive's member, at whose end reading stops; or SPRY_TO_THE_END */
} spry_input;

static inline const char *spry_input_name(const char *path) {
  return path[0] == '-' && !path[1] ? "standard input" : path;
}

/* Close the input even if opening it failed. */
spry_status spry_input_open(const char *path, spry_input *input);
void spry_input_close(spry_input *input);

/* Reads fewer than `size` bytes only at the end. */
spry_status spry_input_read(spry_input *input, char *buffer, int size, int *got);

/* Skips this many bytes, or as many as there are. */
spry_status spry_input_skip(spry_input *input, int64_t bytes);

/* Reads on to the checksum that ends a gzipped file, if that lies within SPRY_FILLER_MIB. */
spry_status spry_input_verify(spry_input *input);

/* Whether the head has control characters that do not occur in text. */
bool spry_input_is_binary(const spry_input *input);
