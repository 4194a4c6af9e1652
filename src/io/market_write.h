/* Writing a matrix's CSR arrays as a Matrix Market file. */
#pragma once

#include "backend/sparse.h"
#include "context/context.h"
#include "io/banner.h"

/* Whether the format has this banner, and reading the file back would give A, or its pattern. */
spry_status spry_check_banner(const spry_banner *banner, const spry_sparse *A);

/* The banner has passed that check. Each line of the comment gets the mark before it. */
spry_status spry_write_market(const spry_context *ctx, const spry_sparse *A,
                              const spry_banner *banner, const char *mark, const char *comment,
                              const char *path);
