/* A distributed matrix is an operator made of two ordinary ones: this rank's entries in its own
 * columns, and those that couple it to other ranks. The second has only the rows that need it, and
 * a column for each row of the halo's box. */
#ifndef SPRY_DISTRIBUTED_MATRIX_H
#define SPRY_DISTRIBUTED_MATRIX_H

#include "distributed/halo.h"

#include <spry/distributed.h>

struct spry_parts {
  spry_mat *diagonal, *off_diagonal;
  spry_vec *boundary; /* the rank's row for each row of the coupling */
  spry_halo *halo;
  spry_vec *spare; /* for the boundary's rows of an operand */
  int64_t total_nnz;
  int base; /* of the latest insertion, for messages */

  /* On a fixed pattern, the recipes read this rank's values and then those that arrive. */
  bool has_pattern;
  int64_t pairs;
  spry_exchanger exchanger;
  spry_vec *leaving, *joined;
};

/* Frees what the parts hold. */
void spry_parts_clear(spry_parts *parts);

/* An operator with these partitions, of which the second may be NULL. Call it within a scope. */
spry_status spry_operator_on(spry_partition *rows, spry_partition *cols, spry_type type,
                             spry_operator action, spry_mat **A);

/* Ends the scope of a call that makes a matrix: either all ranks keep theirs, or none. */
spry_status spry_agree_on_matrix(spry_comm *comm, spry_status status, spry_mat **A);
#define SPRY_MAKE_COLLECTIVELY(comm, A, call) \
  (*(A) = NULL, spry_enter_scope(comm), spry_agree_on_matrix(comm, call, A))

/* The copy shares the halo, which never changes, so no other rank need take part. */
spry_status spry_parts_clone(spry_mat *A, spry_mat **B);

spry_status spry_parts_multiply(const spry_call *call);

/* An operand with a row for each of the coupling's. It lasts until the next. */
spry_status spry_spare_rows(spry_mat *A, int32_t width, spry_operand *rows);

#endif
