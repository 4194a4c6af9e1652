/* With `devices`, a factorisation is that of the whole matrix, so that it takes the iterations of
 * one device. The first rank computes it on the host, and each rank gets a block of the factors'
 * rows. Two scaled permutations lead from A's rows to those, and back. */
#include "backend/kernels/setup/common.h"
#include "distributed/assembly.h"
#include "precond/reordered.h"

#include <string.h>

typedef struct {
  spry_precond *factors;
  spry_mat *rows, *columns; /* the permutations, each with a column for each of A's rows */
  spry_vec *r, *z;          /* on the factors' rows */
} state;

static void destroy(spry_precond *M) {
  state *s = M->state;
  spry_precond_free(s->factors);
  spry_mat_destroy(s->rows);
  spry_mat_destroy(s->columns);
  spry_vec_destroy(s->r);
  spry_vec_destroy(s->z);
  *s = (state){0};
}

spry_status spry_spread_matrix(spry_partition *rows, spry_mat **A) {
  SPRY_LOCAL_MAT *whole = spry_mat_take(A);
  return spry_distribute_matrix(0, whole, rows, rows, SPRY_CSR, A);
}

spry_status spry_spread_work_vector(const spry_mat *A, spry_vec **x) {
  spry_vec_destroy(*x);
  *x = NULL;
  return spry_mat_work_vector(A, x);
}

/* On the first rank. A renumbering with no places leaves each row where it is. */
static spry_status list_permutation(const spry_mat *A, spry_renumbering r, spry_arena *arena,
                                    spry_global_entries *list) {
  spry_array places, scales;
  SPRY_TRY(spry_array_of(r.places, SPRY_ON_HOST, SPRY_READ, &places));
  SPRY_TRY(spry_array_of(r.scales, SPRY_ON_HOST, SPRY_READ, &scales));
  list->count = spry_total_rows(A);
  SPRY_TAKE(arena, list->count, list->rows);
  SPRY_TAKE(arena, list->count, list->columns);
  SPRY_TAKE(arena, list->count * spry_type_size(A->shape.type), list->values);
  for (int64_t i = 0; i < list->count; i++) {
    const int64_t place = r.places ? indices(places)[i] : i;
    list->rows[i] = place, list->columns[i] = i;
    spry_store(A->shape.type, list->values, i, r.scales ? get(scales, place) : spry_real(1));
  }
  return SPRY_OK;
}

static spry_status spread_permutation(const spry_mat *A, spry_renumbering r, spry_partition *blocks,
                                      spry_mat **P) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  spry_global_entries list = {0};
  if (spry_rank_in(A->comm) == 0) SPRY_TRY(list_permutation(A, r, &scratch, &list));
  SPRY_TRY(spry_mat_create_on(blocks, A->partitions[1], A->shape.type, SPRY_CSR, P));
  return spry_assemble_global(*P, &list, SPRY_REPEATS_ADD);
}

/* The other ranks get a new state of the same kind. */
static spry_status factorise_whole(spry_precond *M, spry_precond **made) {
  SPRY_LOCAL_MAT *whole = NULL;
  SPRY_TRY(spry_mat_collect(0, M->A, &whole));
  if (whole) {
    SPRY_TRY(spry_mat_place(whole, SPRY_HOST_ONLY));
    SPRY_TRY(spry_precond_new(whole, &M->options, made));
    return spry_precond_refresh(*made);
  }
  SPRY_NEW(*made);
  **made = (spry_precond){spry_precond_kind_for(&M->options), M->name, .options = M->options};
  (*made)->state = spry_new((*made)->kind->state_bytes);
  return (*made)->state ? SPRY_OK : SPRY_PASS(SPRY_ERR_MEMORY);
}

/* Frees the whole matrix, and any wrapper that reorders it. */
static void keep_only_factors(state *s) {
  spry_reordered *reordered = spry_reordered_of(s->factors);
  if (reordered) {
    spry_precond *wrapper = s->factors;
    s->factors = reordered->inner;
    s->factors->user_rows = NULL;
    reordered->inner = NULL;
    spry_precond_free(wrapper);
  }
  spry_mat_destroy(spry_mat_take(&s->factors->A));
  spry_mat_destroy(spry_mat_take(&s->factors->whole));
}

static spry_status compute(spry_precond *M) {
  state *s = M->state;
  SPRY_LOCAL_PARTITION *blocks = NULL;
  destroy(M);
  SPRY_TRY(factorise_whole(M, &s->factors));
  memcpy(M->summary, s->factors->summary, sizeof M->summary);
  SPRY_TRY(spry_broadcast(M->comm, 0, M->summary, sizeof M->summary));
  const spry_reordered *reordered = spry_reordered_of(s->factors),
                       *order = reordered ? reordered : &(spry_reordered){0};
  SPRY_TRY(spry_partition_create(spry_mat_context(M->A), spry_total_rows(M->A), &blocks));
  SPRY_TRY(spread_permutation(M->A, order->rows, blocks, &s->rows));
  SPRY_TRY(spread_permutation(M->A, order->columns, blocks, &s->columns));
  SPRY_TRY(spry_mat_work_vector(s->rows, &s->r));
  SPRY_TRY(spry_mat_work_vector(s->rows, &s->z));
  keep_only_factors(s);
  return s->factors->kind->spread(s->factors, blocks);
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const state *s = M->state;
  const bool is_transposed = op != SPRY_OP_N;
  SPRY_TRY(spry_apply_to(SPRY_OP_N, is_transposed ? s->columns : s->rows, r, s->r));
  SPRY_TRY(s->factors->kind->apply(s->factors, op, s->r, s->z));
  return spry_apply_to(SPRY_OP_T, is_transposed ? s->rows : s->columns, s->z, z);
}

const spry_precond_kind spry_spread_precond = {
    .state_bytes = sizeof(state), .compute = compute, .apply = apply, .destroy = destroy};
