/* Block substitution over the ranks, one after another. A rank's part of y is zero until its turn,
 * so a product with all of A gives it just the terms that are known. */
#include "distributed/triangular.h"

spry_status spry_solve_in_turn(spry_op op, spry_mat *A, const spry_triangle *T, spry_vec *x,
                               spry_vec *spare, spry_vec *y) {
  const int rank = spry_rank_in(A->comm), ranks = spry_ranks_in(A->comm);
  const bool goes_forward = (T->half == SPRY_LOWER) == (op == SPRY_OP_N);
  const int own_turn = goes_forward ? rank : ranks - 1 - rank;
  SPRY_TRY(spry_vec_fill(y, 0));
  for (int turn = 0; turn < ranks; turn++) {
    if (turn == own_turn) SPRY_TRY(spry_vec_copy(x, spare));
    if (turn > 0)
      SPRY_TRY(spry_mat_multiply(op, spry_real(-1), A, y, spry_real(turn == own_turn), spare));
    if (turn == own_turn && y->size > 0)
      SPRY_TRY(spry_mat_solve(op, spry_diagonal_block(A), T, spare, y));
  }
  return SPRY_OK;
}
