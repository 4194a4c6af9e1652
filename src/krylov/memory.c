/* The vectors and scalars of an iteration. */
#include "krylov/iteration.h"

#include <stdlib.h>

/* The fewest blocks possible, with widths as equal as possible. */
int spry_block_width(const spry_iteration *it, int64_t columns) {
  const spry_mat *A = it->system.A;
  if (columns < 2 || !it->method->iterate_block || !spry_has_entries(A)) return 1;
  if (A->comm ? it->needs_host : !spry_runs_alone(it)) return 1;
  const int64_t rows = A->comm ? A->partitions[0]->largest_count : spry_mat_rows(A);
  const int64_t fitting = INT32_MAX / (rows > 0 ? rows : 1);
  const int64_t most = fitting < SPRY_MAX_BLOCK ? fitting : SPRY_MAX_BLOCK;
  const int64_t blocks = (columns + most - 1) / most;
  return (int)((columns + blocks - 1) / blocks);
}

static spry_status add_vector(const spry_iteration *it, int i, int64_t j, spry_vec **x) {
  const spry_mat *A = it->system.A;
  const int64_t own = j - SPRY_FIRST_OWN_VECTOR, rows = spry_mat_rows(A);
  if (it->block.count > 1 && own >= 0)
    return spry_vec_slice(it->block.blocks[own], i * rows, rows, x);
  SPRY_TRY(spry_mat_vector_of(A, j == SPRY_R || own == 0 ? rows : spry_mat_cols(A), x));
  /* A short solve does not reach the end of a basis, and a later one must not allocate. */
  return it->method->restarts ? spry_vec_fill(*x, 0) : SPRY_OK;
}

static spry_status add_state(spry_iteration *it, int i, int64_t table) {
  spry_context *ctx = spry_mat_context(it->system.A);
  spry_krylov_state *s = &it->block.states[i];
  const int64_t table_bytes = table * (int64_t)sizeof(spry_scalar);
  s->system = &it->system;
  s->scalars = spry_mirror_make(ctx, (int64_t)sizeof(spry_scalars) + table_bytes);
  SPRY_TRY(spry_mirror_place(&s->scalars, spry_mat_placement(it->system.A)));
  SPRY_TRY(spry_allocate(spry_host(ctx), table_bytes, &s->spare));
  s->work = spry_new((size_t)it->vectors * sizeof(spry_vec *));
  if (!s->work) return SPRY_PASS(SPRY_ERR_MEMORY);
  for (int64_t j = 0; j < it->vectors; j++) SPRY_TRY(add_vector(it, i, j, &s->work[j]));
  return SPRY_OK;
}

spry_status spry_allocate_iteration(spry_iteration *it, const spry_options *options, int width) {
  const spry_mat *A = it->system.A;
  const spry_needs needs =
      it->method->needs ? it->method->needs(options) : (spry_needs){1, it->method->vectors, 0};
  it->system.period = needs.period;
  it->vectors = needs.vectors;
  it->block.count = width;
  SPRY_TRY(spry_allocate_graphs(it));
  for (int j = 0; j < 2 && width > 1; j++)
    SPRY_TRY(spry_mat_vector_of(A, width * spry_mat_rows(A), &it->block.blocks[j]));
  for (int i = 0; i < width; i++) SPRY_TRY(add_state(it, i, needs.table));
  return SPRY_OK;
}

void spry_free_iteration(spry_iteration *it) {
  spry_drop_graphs(it);
  free(it->graphs);
  it->graphs = NULL;
  for (spry_krylov_state *s = it->block.states; s < it->block.states + it->block.count && s->system;
       s++) {
    for (int64_t j = 0; s->work && j < it->vectors; j++) spry_vec_destroy(s->work[j]);
    free(s->work);
    spry_free(spry_host(s->scalars.ctx), &s->spare);
    spry_mirror_free(&s->scalars);
  }
  for (int j = 0; j < 2; j++) spry_vec_destroy(it->block.blocks[j]);
  it->block = (spry_krylov_block){0};
}
