/* Finding a matrix's fields, and cutting it into their blocks. It is in CSR, with the ghosts'
 * columns last. */
#pragma once

#include "backend/kernels/setup/common.h"

/* What a row's diagonal entry is. A lone one is all that its row has. */
enum {
  SPRY_ZERO_DIAGONAL,
  SPRY_LONE_DIAGONAL,
  SPRY_POSITIVE_DIAGONAL,
  SPRY_NEGATIVE_DIAGONAL,
  SPRY_DIAGONAL_KINDS
};

ON_THIS_SIDE bool is_negative(spry_scalar z) { return z.re < 0 || (z.re == 0 && z.im < 0); }

/* `seen` starts as zeros, and has a flag for each kind in each field. With no labels, all rows are
 * in the first. A weight is the inverse of a diagonal entry that is not lone, and else zero. */
SETUP_KERNEL(classify_row, MATRICES(A), ARRAYS(labels, kinds, weights, seen)) {
  const spry_scalar diagonal = diagonal_entry(&p->A, w.i);
  bool is_lone = true;
  for (int32_t slot = p->A.offsets[w.i]; slot < p->A.offsets[w.i + 1] && is_lone; slot++)
    is_lone = p->A.columns[slot] == w.i || spry_is_zero(value_at(&p->A, slot));
  const int32_t kind = spry_is_zero(diagonal)  ? SPRY_ZERO_DIAGONAL
                       : is_lone               ? SPRY_LONE_DIAGONAL
                       : is_negative(diagonal) ? SPRY_NEGATIVE_DIAGONAL
                                               : SPRY_POSITIVE_DIAGONAL;
  const int32_t first = p->labels.data ? indices(p->labels)[w.i] * SPRY_DIAGONAL_KINDS : 0;
  indices(p->kinds)[w.i] = kind;
  put(p->weights, w.i, kind > SPRY_LONE_DIAGONAL ? quotient(spry_real(1), diagonal) : spry_real(0));
  raise_to(indices(p->seen) + first + kind, 1);
}

/* A mark, of any type, is 1 if the set has the label's bit, and else 0. */
SETUP_KERNEL(mark_label, NO_MATRICES, ARRAYS(labels, marks), FIELDS(uint32_t set)) {
  put(p->marks, w.i, spry_real(p->set >> indices(p->labels)[w.i] & 1));
}

/* Places are scanned marks. This is that of a member, or -1. */
ON_THIS_SIDE int32_t place_of_member(spry_array places, int64_t i) {
  return indices(places)[i + 1] > indices(places)[i] ? indices(places)[i] : -1;
}

SETUP_KERNEL(list_member, NO_MATRICES, ARRAYS(places, members)) {
  const int32_t place = place_of_member(p->places, w.i);
  if (place >= 0) indices(p->members)[place] = (int32_t)w.i;
}

/* The pattern and the value map of C, which has the listed rows of A and the columns that have
 * places. A block on the diagonal gets each entry of its own diagonal. It counts or fills, as
 * put_entry says. */
SETUP_KERNEL(select_block, MATRICES(A, C), ARRAYS(counts, permutation, rows, places),
             FIELDS(bool is_on_diagonal)) {
  const int32_t i = indices(p->rows)[w.i], end = p->A.offsets[i + 1];
  const int32_t first = p->counts.data ? 0 : p->C.offsets[w.i];
  bool lacks_diagonal = p->is_on_diagonal && spry_find_slot(&p->A, i, i) < 0;
  int32_t found = 0;
  for (int32_t slot = p->A.offsets[i]; slot < end || lacks_diagonal;) {
    const bool adds = lacks_diagonal && (slot == end || p->A.columns[slot] > i);
    const int32_t j = place_of_member(p->places, adds ? i : p->A.columns[slot++]);
    if (adds) lacks_diagonal = false;
    if (j < 0) continue;
    if (!p->counts.data) {
      p->C.columns[first + found] = j;
      indices(p->permutation)[first + found] = adds ? 0 : slot;
    }
    found++;
  }
  if (p->counts.data) indices(p->counts)[w.i] = found;
}

/* The signs of the diagonal. If it `orients`, each row is also multiplied by its sign, a stored
 * zero on the diagonal becomes 1, and given the columns' kinds, the lone ones are cleared off it.
 */
SETUP_KERNEL(sign_row, MATRICES(A), ARRAYS(signs, kinds), FIELDS(bool orients)) {
  const spry_sparse *A = &p->A;
  const double sign = is_negative(diagonal_entry(A, w.i)) ? -1 : 1;
  put(p->signs, w.i, spry_real(sign));
  for (int32_t slot = A->offsets[w.i]; slot < A->offsets[w.i + 1] && p->orients; slot++) {
    const int32_t j = A->columns[slot];
    spry_scalar z = value_at(A, slot);
    if (j == w.i && spry_is_zero(z)) z = spry_real(1);
    if (j != w.i && p->kinds.data && indices(p->kinds)[j] == SPRY_LONE_DIAGONAL) z = spry_real(0);
    spry_store(A->type, A->values, slot, spry_complex(sign * z.re, sign * z.im));
  }
}
