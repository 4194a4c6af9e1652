/* Block Jacobi: the inverses of the diagonal blocks, as one matrix. */
#include "backend/kernels/setup/inverses.h"
#include "precond/simple/dense.h"

#include <stdio.h>

typedef struct {
  spry_dense_systems blocks;
  spry_mat *inverse;
} state;

static spry_status analyse(spry_precond *M) {
  state *s = M->state;
  SPRY_WORKSPACE(w, spry_mat_context(M->A), spry_mat_side(M->A));
  const int64_t n = spry_mat_rows(M->A);
  const int64_t asked = spry_jacobi_block_size(&M->options);
  const int32_t size = (int32_t)(asked < n ? asked : n);
  const int64_t rest = n % size, nnz = (n - rest) * size + rest * rest;
  s->blocks.largest = s->blocks.sides = size;
  snprintf(M->summary, sizeof M->summary, "%s, blocks of %d", M->name, size);
  spry_mention_shift(M);

  spry_sparse C;
  SPRY_TRY(spry_mat_create_csr(w.ctx, M->A->shape.type, n, n, nnz, w.side, &C, &s->inverse));
  SPRY_TRY(SPRY_RUN(&w, pattern_of_blocks, n, .C = C, .block_size = size));
  return spry_mat_place(s->inverse, spry_mat_placement(M->A));
}

static spry_status compute(spry_precond *M) {
  state *s = M->state;
  const int64_t size = s->blocks.largest;
  spry_dense_systems_args p = {0};
  SPRY_TRY(spry_mat_access(s->inverse, spry_mat_side(M->A), SPRY_OVERWRITE, &p.C));
  return spry_solve_dense(M, &s->blocks, SPRY_SETUP_invert_block,
                          (spry_mat_rows(M->A) + size - 1) / size, p);
}

static spry_status prepare(spry_precond *M, spry_op op) {
  const state *s = M->state;
  return s->inverse ? spry_mat_prepare(op, s->inverse) : SPRY_OK;
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const state *s = M->state;
  return spry_apply_to(op, s->inverse, r, z);
}

static void destroy(spry_precond *M) {
  state *s = M->state;
  spry_mat_destroy(s->blocks.rows);
  spry_mat_destroy(s->inverse);
}

const spry_precond_kind spry_block_jacobi_precond = {.state_bytes = sizeof(state),
                                                     .options = "block_size shift",
                                                     .analyse = analyse,
                                                     .compute = compute,
                                                     .prepare = prepare,
                                                     .apply = apply,
                                                     .destroy = destroy};
