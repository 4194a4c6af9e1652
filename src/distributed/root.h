/* A whole matrix on one rank, and its parts on all. */
#pragma once

#include "distributed/assembly.h"

spry_status spry_check_partition_sizes(int64_t rows, int64_t cols, const spry_partition *of_rows,
                                       const spry_partition *of_cols);

/* spry_mat_distribute, for a caller that makes the ranks meet afterwards. */
spry_status spry_deal_matrix(int root, spry_mat *whole, spry_partition *rows, spry_partition *cols,
                             spry_format format, spry_mat **A);
