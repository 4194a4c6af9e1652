/* SpGEMM of two CSR matrices, in a symbolic and a numeric phase. Each `supernode` consecutive rows
 * of A have the same pattern, and share the search for their columns. */
#pragma once

#include "matrix/workspace.h"

/* One phase, with the other fields of spry_spgemm_args. */
#define SPRY_SPGEMM(w, which, ...) \
  spry_spgemm_phase_on(w, &(spry_spgemm_args){.phase = which, __VA_ARGS__})
static inline spry_status spry_spgemm_phase_on(const spry_workspace *w, const spry_spgemm_args *p) {
  return p->A.rows > 0 ? w->device->backend->kernels.spgemm(w->device, p) : SPRY_OK;
}

/* A matrix with the pattern of A B. More entries than `most` are SPRY_ERR_LIMIT. The caller
 * destroys it, even on failure. */
spry_status spry_spgemm_symbolic(const spry_workspace *w, const spry_sparse *A, int supernode,
                                 const spry_sparse *B, int64_t most, spry_mat **C);

/* Gives that matrix the values of A B, and returns its arrays. */
spry_status spry_spgemm_numeric(const spry_workspace *w, const spry_sparse *A, int supernode,
                                const spry_sparse *B, spry_mat *C, spry_sparse *arrays);
