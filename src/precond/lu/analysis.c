/* The permutations and scales that make B from A. */
#include "precond/lu/direct.h"

/* A pivot in a dense row would make every row that it eliminates dense too. */
static const double dense_weight = 0x1p-20;

/* Beside entries of at most 2. */
static const double least_strong_diagonal = 0x1p-6;

static bool has_strong_diagonal(const spry_sparse *A, const spry_lu_analysis *a) {
  for (int32_t k = 0; k < a->n; k++) {
    const int32_t i = a->rows.order[k], j = a->columns.order[k];
    const double size = spry_abs(spry_load(A->type, A->values, spry_find_slot(A, i, j)));
    if (size * a->rows.scales[i] * a->columns.scales[j] < least_strong_diagonal) return false;
  }
  return true;
}

/* The graph of A with each row moved to the column that it is matched to. */
static spry_status make_graph(spry_arena *arena, const spry_sparse *A, const spry_sparse *T,
                              const int32_t *matched_rows, spry_graph *g) {
  const int32_t n = A->rows;
  int32_t *offsets, *neighbours, *node_of, *seen_from, edges = 0;
  SPRY_TAKE(arena, n + INT64_C(1), offsets);
  SPRY_TAKE(arena, INT64_C(2) * A->nnz, neighbours);
  SPRY_TAKE(arena, n, node_of);
  SPRY_TAKE(arena, n, seen_from);
  for (int32_t j = 0; j < n; j++) node_of[matched_rows[j]] = j, seen_from[j] = -1;
  offsets[0] = 0;
  for (int32_t j = 0; j < n; offsets[++j] = edges) {
    seen_from[j] = j;
    for (int32_t k = A->offsets[matched_rows[j]]; k < A->offsets[matched_rows[j] + 1]; k++)
      if (A->columns[k] != j) seen_from[neighbours[edges++] = A->columns[k]] = j;
    for (int32_t k = T->offsets[j]; k < T->offsets[j + 1]; k++)
      if (seen_from[node_of[T->columns[k]]] != j) neighbours[edges++] = node_of[T->columns[k]];
  }
  *g = (spry_graph){n, offsets, neighbours};
  return SPRY_OK;
}

static spry_status order_nodes(spry_context *ctx, const spry_graph *g, int32_t *order) {
  SPRY_ARENA(scratch, ctx);
  spry_graph rest;
  int32_t *names;
  SPRY_TRY(spry_set_dense_aside(&scratch, g, &rest, &names));
  for (int32_t k = 0; k < rest.nodes; k++) order[k] = k;
  if (rest.offsets[rest.nodes] > 0) SPRY_TRY(spry_order_for_lu(ctx, &rest, order));
  spry_put_dense_last(g, &rest, names, order);
  return SPRY_OK;
}

static spry_status order_anew(spry_mat *A, const spry_sparse *rows, const int32_t *matched_rows,
                              spry_lu_analysis *a) {
  SPRY_ARENA(scratch, a->arena.ctx);
  SPRY_LOCAL_MAT *transposed = NULL;
  spry_sparse T;
  spry_graph g;
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_T, A, SPRY_ON_HOST, &transposed, &T));
  SPRY_TRY(make_graph(&scratch, rows, &T, matched_rows, &g));
  SPRY_TRY(order_nodes(scratch.ctx, &g, a->columns.order));
  SPRY_TRY(spry_count_fill(scratch.ctx, &g, a->columns.order, &a->fill));
  for (int32_t k = 0; k < a->n; k++) {
    const int32_t i = a->rows.order[k] = matched_rows[a->columns.order[k]];
    a->weights[k] = spry_is_dense_row(rows, i) ? dense_weight : 1;
  }
  return SPRY_OK;
}

static spry_status allocate(const spry_mat *A, spry_lu_analysis *a) {
  spry_arena_free(&a->arena);
  a->arena.ctx = spry_mat_context(A);
  a->n = A->shape.rows;
  SPRY_TAKE(&a->arena, a->n, a->rows.order);
  SPRY_TAKE(&a->arena, a->n, a->rows.scales);
  SPRY_TAKE(&a->arena, a->n, a->columns.order);
  SPRY_TAKE(&a->arena, a->n, a->columns.scales);
  SPRY_TAKE(&a->arena, a->n, a->weights);
  return SPRY_OK;
}

spry_status spry_analyse_lu(spry_mat *A, const spry_matching *matching, spry_lu_analysis *a) {
  SPRY_LOCAL_MAT *csr = NULL;
  spry_sparse rows;
  const bool is_ordered = a->fill.entries > 0;
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, A, SPRY_ON_HOST, &csr, &rows));
  if (!is_ordered) SPRY_TRY(allocate(A, a));
  for (int32_t j = 0; j < a->n; j++) {
    a->rows.scales[matching->rows[j]] = matching->row_scales[j];
    a->columns.scales[j] = matching->column_scales[j];
  }
  if (is_ordered && has_strong_diagonal(&rows, a)) return SPRY_OK;
  a->fill = (spry_fill_counts){0};
  return order_anew(A, &rows, matching->rows, a);
}

spry_status spry_arrange_lu(spry_mat *A, const spry_lu_analysis *a, spry_arena *arena,
                            spry_lu_matrix *B) {
  SPRY_ARENA(scratch, arena->ctx);
  SPRY_LOCAL_MAT *transposed = NULL;
  spry_sparse T;
  int32_t *places, count = 0;
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_T, A, SPRY_ON_HOST, &transposed, &T));
  *B = (spry_lu_matrix){.type = spry_lu_type(A), .n = a->n};
  SPRY_TAKE(arena, a->n + INT64_C(1), B->offsets);
  SPRY_TAKE(arena, T.nnz, B->rows);
  SPRY_TRY(spry_arena_take(arena, T.nnz * spry_type_size(B->type), &B->values));
  SPRY_TAKE(&scratch, a->n, places);
  for (int32_t k = 0; k < a->n; k++) places[a->rows.order[k]] = k;
  for (int32_t k = 0; k < a->n; k++) {
    const int32_t j = a->columns.order[k];
    B->offsets[k] = count;
    for (int32_t slot = T.offsets[j]; slot < T.offsets[j + 1]; slot++, count++) {
      const int32_t i = T.columns[slot];
      /* The product of two scales may be out of range. */
      const int exponent =
          ilogb(a->rows.scales[i]) + ilogb(a->columns.scales[j]) + ilogb(a->weights[places[i]]);
      const spry_scalar value = spry_load(T.type, T.values, slot);
      B->rows[count] = places[i];
      spry_store(B->type, B->values, count,
                 spry_complex(ldexp(value.re, exponent), ldexp(value.im, exponent)));
    }
  }
  B->offsets[a->n] = count;
  return SPRY_OK;
}
