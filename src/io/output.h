/* Writing a file without risk to the one that it replaces. */
#pragma once

#include "core/status.h"

#include <inttypes.h>
#include <zlib.h>

/* Has `print` write a file, in the C locale, gzipped if the path ends in ".gz". The text goes to a
 * temporary file first, so a failure leaves an existing file as it was. */
spry_status spry_write_file(const char *path, void (*print)(gzFile, const void *),
                            const void *data);
