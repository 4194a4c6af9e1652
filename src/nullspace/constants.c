/* Null vectors that are constant on a component: in all of its rows, or in those of a saddle
 * point's multiplier. */
#include "backend/kernels/setup/search.h"
#include "matrix/algebra/rows.h"
#include "matrix/workspace.h"
#include "nullspace/floating.h"
#include "nullspace/parts.h"

static spry_status has_non_positive_diagonal(spry_mat *A, bool *has_one) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  spry_search_args p = {0};
  spry_scalar found;
  SPRY_TRY(spry_mat_arrays(spry_diagonal_block(A), w.side, &p.A));
  SPRY_TRY(spry_scratch_mark(&w, &p.found));
  SPRY_TRY(SPRY_RUN_ON(&w, find_non_positive, p.A.rows, &p));
  SPRY_TRY(spry_peek(&w, p.found, 0, &found));
  *has_one = found.re > 0;
  return spry_allreduce_or(A->comm, has_one);
}

static spry_status find_usual_sign(const spry_mat *A, const void *diagonal, double *sign) {
  spry_scalar surplus = spry_real(0);
  for (int64_t i = 0; i < A->shape.rows; i++) {
    const double entry = spry_load(A->shape.type, diagonal, i).re;
    surplus.re += (entry > 0) - (entry < 0);
  }
  SPRY_TRY(spry_allreduce_sum(A->comm, &surplus, 1));
  *sign = surplus.re < 0 ? -1 : 1;
  return SPRY_OK;
}

/* A multiplier's rows have a zero diagonal, or with stabilisation one of the rarer sign. An empty
 * row is no sign of one. */
static spry_status mark_by_diagonal(spry_mat *A, spry_vec *v, bool *exists) {
  SPRY_LOCAL_VEC *lengths = NULL;
  void *values, *norms;
  double sign;
  SPRY_TRY(has_non_positive_diagonal(A, exists));
  if (!*exists) return SPRY_OK;
  SPRY_TRY(spry_mat_diagonal(spry_diagonal_block(A), v));
  SPRY_TRY(spry_mat_work_vector(A, &lengths));
  SPRY_TRY(spry_row_lengths(SPRY_OP_N, A, lengths));
  SPRY_TRY(spry_vec_access(v, SPRY_ON_HOST, SPRY_UPDATE, &values));
  SPRY_TRY(spry_vec_access(lengths, SPRY_ON_HOST, SPRY_READ, &norms));
  SPRY_TRY(find_usual_sign(A, values, &sign));
  *exists = false;
  for (int64_t i = 0; i < v->size; i++) {
    const bool is_marked = !(sign * spry_load(v->type, values, i).re > 0);
    spry_store(v->type, values, i, spry_real(is_marked));
    *exists |= is_marked && !spry_is_zero(spry_load(v->type, norms, i));
  }
  return spry_allreduce_or(A->comm, exists);
}

static spry_status mark_by_fields(spry_vec *fields, spry_vec *v) {
  const int32_t *labels = NULL;
  void *values;
  if (fields) SPRY_TRY(spry_vec_access(fields, SPRY_ON_HOST, SPRY_READ, (void **)&labels));
  SPRY_TRY(spry_vec_access(v, SPRY_ON_HOST, SPRY_OVERWRITE, &values));
  for (int64_t i = 0; i < v->size; i++)
    spry_store(v->type, values, i, spry_real(labels && labels[i] == 1));
  return SPRY_OK;
}

typedef enum { BY_DIAGONAL, BY_FIELDS, EVERYWHERE } support;

static spry_status make_constant(spry_mat *A, support where, spry_vec *v, bool *exists) {
  if (where == BY_DIAGONAL) return mark_by_diagonal(A, v, exists);
  spry_vec *fields = spry_fields_of(A)->labels;
  *exists = where == EVERYWHERE || fields;
  if (where == EVERYWHERE) return spry_vec_fill(v, 1);
  SPRY_TRY(spry_allreduce_or(A->comm, exists));
  return *exists ? mark_by_fields(fields, v) : SPRY_OK;
}

static spry_status test_again(spry_mat *A, spry_nullspace *null, bool *does_float) {
  SPRY_LOCAL_VEC *z = NULL;
  SPRY_TRY(spry_mat_work_vector(A, &z));
  SPRY_TRY(spry_mix_columns(&null->right, z));
  return spry_test_floating(A, z, null->is_declared, does_float, &null->is_exact);
}

static spry_status begin(spry_mat *A, bool is_declared, spry_nullspace *null) {
  spry_free_nullspace(null);
  *null = (spry_nullspace){
      .is_declared = is_declared, .arena.ctx = spry_mat_context(A), .components.count = 1};
  return spry_mat_work_vector(A, &null->vectors[null->count++]);
}

/* The last test covers what ranks cannot see of an unsymmetric pattern. */
static spry_status search(spry_mat *A, support where, spry_nullspace *null, bool *is_found) {
  bool exists;
  SPRY_TRY(make_constant(A, where, null->vectors[0], &exists));
  if (!exists) return SPRY_OK;
  SPRY_TRY(
      spry_find_floating(A, null->vectors[0], null->is_declared, &null->arena, &null->components));
  if (null->components.count == 0) return SPRY_OK;
  spry_free_projector(&null->right);
  SPRY_TRY(spry_make_projector(A, null->components, 1, null->vectors, &null->right));
  return spry_is_singular(null) ? test_again(A, null, is_found) : SPRY_OK;
}

static spry_status declare_ones(spry_mat *A, spry_nullspace *null) {
  SPRY_TRY(begin(A, true, null));
  SPRY_TRY(spry_vec_fill(null->vectors[0], 1));
  SPRY_TRY(spry_make_projector(A, null->components, 1, null->vectors, &null->right));
  return spry_is_singular(null) ? spry_check_declared(A, null) : SPRY_OK;
}

spry_status spry_find_constants(spry_mat *A, const spry_options *o, spry_nullspace *null) {
  const bool is_declared = o->nullspace == SPRY_CONSTANT_NULLSPACE;
  bool is_found = false;
  if (is_declared) SPRY_TRY(spry_require_square(A, "nullspace=constant", ""));
  if (!is_declared && (o->nullspace == SPRY_NO_NULLSPACE || o->method == SPRY_METHOD_lsqr ||
                       !spry_has_entries(A) || !spry_mat_is_square(A)))
    return SPRY_OK;
  if (!spry_has_entries(A)) return declare_ones(A, null);
  if (spry_is_singular(null)) SPRY_TRY(test_again(A, null, &is_found));
  if (is_found && (null->is_exact || is_declared)) return SPRY_OK;
  SPRY_TRY(begin(A, is_declared, null));
  is_found = false;
  for (support where = BY_DIAGONAL; where <= EVERYWHERE && !is_found; where++)
    SPRY_TRY(search(A, where, null, &is_found));
  if (!is_found) spry_free_nullspace(null);
  SPRY_REQUIRE(is_found || !is_declared || spry_total_rows(A) == 0,
               "nullspace=constant, but on no connected component do the rows of A sum to zero");
  return SPRY_OK;
}
