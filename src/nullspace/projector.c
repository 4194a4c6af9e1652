#include "nullspace/projector.h"
#include "operator/operator.h"

#include <stdlib.h>

typedef struct {
  spry_components components;
  int count;
  spry_type type;
  void *values[SPRY_MAX_MODES];
} basis;

/* Vector j's element in row i, and its column. */
static spry_scalar element_of(const basis *b, int64_t i, int j, int32_t *column) {
  const int32_t component = b->components.of_row ? b->components.of_row[i] : 0;
  *column = component * b->count + j;
  return component < 0 ? spry_real(0) : spry_load(b->type, b->values[j], i);
}

/* Leaves the columns' norms in the sums. */
static spry_status measure_columns(const basis *b, int64_t rows, spry_projector *p, int64_t *nnz) {
  const int64_t cols = p->coefficients->size;
  int32_t column;
  for (int64_t k = 0; k < cols; k++) p->sums[k] = spry_real(0);
  for (int64_t i = 0; i < rows; i++)
    for (int j = 0; j < b->count; j++) {
      const spry_scalar z = element_of(b, i, j, &column);
      if (spry_is_zero(z)) continue;
      p->sums[column].re += z.re * z.re + z.im * z.im;
      ++*nnz;
    }
  SPRY_TRY(spry_allreduce_sum(p->comm, p->sums, cols));
  for (int64_t k = 0; k < cols; k++) p->rank += (p->sums[k].re = sqrt(p->sums[k].re)) > 0;
  return SPRY_OK;
}

static void fill_columns(const basis *b, const spry_scalar *norms, const spry_sparse *Z) {
  int32_t slot = Z->offsets[0] = 0, column;
  for (int32_t i = 0; i < Z->rows; Z->offsets[++i] = slot)
    for (int j = 0; j < b->count; j++) {
      const spry_scalar z = element_of(b, i, j, &column);
      if (spry_is_zero(z)) continue;
      Z->columns[slot] = column;
      spry_store(Z->type, Z->values, slot++, spry_times(spry_real(1 / norms[column].re), z));
    }
}

spry_status spry_make_projector(const spry_mat *A, spry_components components, int count,
                                spry_vec *const *vectors, spry_projector *p) {
  basis b = {components, count, .type = A->shape.type};
  const int64_t rows = spry_mat_rows(A), cols = components.count * count;
  int64_t nnz = 0;
  spry_sparse Z;
  *p = (spry_projector){.comm = A->comm, .arena.ctx = spry_mat_context(A)};
  for (int j = 0; j < count; j++)
    SPRY_TRY(spry_vec_access(vectors[j], SPRY_ON_HOST, SPRY_READ, &b.values[j]));
  SPRY_TAKE(&p->arena, cols, p->sums);
  SPRY_TRY(spry_mat_vector_of(A, cols, &p->coefficients));
  SPRY_TRY(measure_columns(&b, rows, p, &nnz));
  if (p->rank == 0) return SPRY_OK;
  SPRY_TRY(spry_mat_create_csr(p->arena.ctx, b.type, rows, cols, nnz, SPRY_ON_HOST, &Z, &p->Z));
  fill_columns(&b, p->sums, &Z);
  SPRY_TRY(spry_mat_place(p->Z, spry_mat_placement(A)));
  SPRY_TRY(spry_prepare(SPRY_OP_N, p->Z));
  return spry_prepare(SPRY_OP_H, p->Z);
}

void spry_free_projector(spry_projector *p) {
  spry_mat_destroy(p->Z);
  spry_vec_destroy(p->coefficients);
  spry_arena_free(&p->arena);
  *p = (spry_projector){0};
}

static spry_status add_over_ranks(const spry_projector *p) {
  spry_vec *c = p->coefficients;
  void *values;
  SPRY_TRY(spry_vec_access(c, SPRY_ON_HOST, SPRY_UPDATE, &values));
  for (int64_t k = 0; k < c->size; k++) p->sums[k] = spry_load(c->type, values, k);
  SPRY_TRY(spry_allreduce_sum(p->comm, p->sums, c->size));
  for (int64_t k = 0; k < c->size; k++) spry_store(c->type, values, k, p->sums[k]);
  return SPRY_OK;
}

spry_status spry_project(const spry_projector *p, spry_vec *x, double *removed) {
  if (!p->Z) return SPRY_OK;
  SPRY_TRY(spry_apply_to(SPRY_OP_H, p->Z, x, p->coefficients));
  if (p->comm) SPRY_TRY(add_over_ranks(p));
  SPRY_TRY(spry_mat_multiply(SPRY_OP_N, spry_real(-1), p->Z, p->coefficients, spry_real(1), x));
  return removed ? spry_vec_norm(NULL, p->coefficients, removed) : SPRY_OK;
}

spry_status spry_mix_columns(const spry_projector *p, spry_vec *x) {
  spry_vec *c = p->coefficients;
  void *values;
  SPRY_TRY(spry_vec_access(c, SPRY_ON_HOST, SPRY_OVERWRITE, &values));
  for (int64_t k = 0; k < c->size; k++)
    spry_store(c->type, values, k, spry_real(1 + fmod(M_SQRT2 * (double)k, 1)));
  return spry_apply_to(SPRY_OP_N, p->Z, c, x);
}

typedef struct {
  const spry_projector *before, *after;
  spry_op op;
  spry_mat *B;
  spry_vec *spare;
} projected;

/* Methods ask only for op N and H. */
static spry_status apply(spry_mat *handle, spry_op op, spry_vec *x, spry_vec *y) {
  const projected *s = handle->state;
  const bool is_adjoint = op != SPRY_OP_N;
  SPRY_TRY(spry_vec_copy(x, s->spare));
  SPRY_TRY(spry_project(is_adjoint ? s->after : s->before, s->spare, NULL));
  SPRY_TRY(spry_apply_to(op == s->op ? SPRY_OP_N : SPRY_OP_H, s->B, s->spare, y));
  return spry_project(is_adjoint ? s->before : s->after, y, NULL);
}

static void destroy(void *state) {
  projected *s = state;
  spry_vec_destroy(s->spare);
  free(s);
}

static const spry_mat_kind kind = {spry_multiply_by_columns, apply, .destroy = destroy};

spry_status spry_projected_operator(const spry_projector *before, spry_op op, spry_mat *B,
                                    const spry_projector *after, spry_mat **made) {
  const int64_t n = spry_mat_rows(B);
  projected *s;
  SPRY_NEW(s);
  *s = (projected){before, after, op, B, NULL};
  SPRY_TRY(spry_mat_of_kind(&kind, s, spry_mat_context(B), B->shape.type, n, n, made));
  spry_mat_lay_on(*made, B->partitions[0], B->partitions[1]);
  (*made)->needs_host = B->needs_host;
  (*made)->shape.nnz = B->shape.nnz; /* by which an iteration's cost is judged */
  SPRY_TRY(spry_mat_place(*made, spry_mat_placement(B)));
  return spry_mat_work_vector(B, &s->spare);
}
