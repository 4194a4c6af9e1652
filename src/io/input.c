#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static spry_status gunzip(spry_input *input, char *buffer, int size, int *got) {
  *got = gzread(input->file, buffer, (unsigned)size);
  int error;
  const char *message = gzerror(input->file, &error), *cause = strstr(message, ">: ");
  if (error == Z_OK) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_FILE, "cannot read %s: %s", input->name, cause ? cause + 3 : message);
}

spry_status spry_input_open(const char *path, spry_input *input) {
  *input = (spry_input){.name = spry_input_name(path), .left = SPRY_TO_THE_END};
  const int descriptor = input->name == path ? open(path, O_RDONLY | O_CLOEXEC)
                                             : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0)
    return SPRY_FAIL(SPRY_ERR_FILE, "cannot open %s: %s", input->name, strerror(errno));
  struct stat found;
  if (fstat(descriptor, &found) == 0) input->stored_bytes = found.st_size;
  input->file = gzdopen(descriptor, "rb");
  if (input->file) return gunzip(input, input->head, sizeof input->head, &input->head_size);
  close(descriptor);
  return SPRY_FAIL(SPRY_ERR_MEMORY, "out of memory for reading %s", input->name);
}

void spry_input_close(spry_input *input) { gzclose(input->file); }

static int least(int a, int64_t b) { return a < b ? a : (int)b; }

spry_status spry_input_read(spry_input *input, char *buffer, int size, int *got) {
  if (input->left != SPRY_TO_THE_END) size = least(size, input->left);
  const int of_head = least(size, input->head_size - input->head_taken);
  memcpy(buffer, input->head + input->head_taken, (size_t)of_head);
  input->head_taken += of_head;
  SPRY_TRY(gunzip(input, buffer + of_head, size - of_head, got));
  *got += of_head;
  if (input->left == SPRY_TO_THE_END) return SPRY_OK;
  input->left -= *got;
  if (*got == size) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_FILE, "cannot read %s: the archive is cut short", input->name);
}

spry_status spry_input_skip(spry_input *input, int64_t bytes) {
  char buffer[1 << 14];
  for (int got = 1; got > 0 && bytes > 0; bytes -= got)
    SPRY_TRY(spry_input_read(input, buffer, least(sizeof buffer, bytes), &got));
  return SPRY_OK;
}

spry_status spry_input_verify(spry_input *input) {
  input->left = SPRY_TO_THE_END;
  return gzdirect(input->file) ? SPRY_OK : spry_input_skip(input, (int64_t)SPRY_FILLER_MIB << 20);
}

bool spry_input_is_binary(const spry_input *input) {
  for (int k = 0; k < input->head_size; k++) {
    const unsigned char c = (unsigned char)input->head[k];
    if (c < '\t' || (c > '\r' && c < ' ')) return true;
  }
  return false;
}
