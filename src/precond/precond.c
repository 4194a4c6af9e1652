/* The table of preconditioners, and the operator that wraps each. */
#include "precond/precond.h"
#include "context/profile.h"
#include "operator/operator.h"
#include "precond/delegated.h"
#include "precond/reordered.h"

#include <stdio.h>
#include <stdlib.h>

#define ROW(id, name) [SPRY_PRECOND_##id] = {name, &spry_##id##_precond},
static const struct {
  const char *name;
  const spry_precond_kind *kind;
} table[] = {SPRY_PRECONDS(ROW)};

const char *spry_precond_name(const spry_options *options) { return table[options->precond].name; }

const spry_precond_kind *spry_precond_kind_for(const spry_options *options) {
  return table[options->precond].kind;
}

bool spry_precond_varies(const spry_options *options) {
  return spry_precond_kind_for(options)->has_children && spry_has_inner_method(options);
}

static spry_status copy(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  (void)M, (void)op;
  return spry_vec_copy(r, z);
}

const spry_precond_kind spry_none_precond = {.takes_operators = true, .apply = copy};

spry_status spry_precond_new(spry_mat *A, const spry_options *options, spry_precond **M) {
  const spry_precond_kind *kind = spry_precond_kind_for(options);
  const char *name = spry_precond_name(options);
  SPRY_REQUIRE(kind->takes_operators || spry_has_entries(A),
               "precond=%s needs entries, and an operator has none; make it from a matrix with "
               "spry_precond_create",
               name);
  if (kind != &spry_none_precond) SPRY_TRY(spry_require_square(A, "precond=", name));
  spry_mat *part = spry_mat_alone(A);
  const bool reaches_out = kind->gathers || (kind->factorises && options->overlap > 0 && A->comm);
  if (reaches_out && !spry_is_stored(part))
    kind = &spry_schwarz_precond;
  else if (kind->factorises && spry_are_threads(A->comm) && spry_is_distributed(A) &&
           spry_total_rows(A) > 0)
    kind = &spry_spread_precond;
  else if (!kind->takes_operators)
    part = spry_diagonal_block(A);
  SPRY_NEW(*M);
  **M = (spry_precond){.kind = kind,
                       .name = name,
                       .A = spry_mat_keep(part),
                       .whole = spry_mat_keep(A),
                       .options = *options,
                       .rows = A->partitions[1],
                       .comm = part->comm};
  return SPRY_OK;
}

static void forget(spry_precond *M) {
  if (M->state && M->kind->destroy) M->kind->destroy(M);
  free(M->state);
  spry_vec_destroy(M->inverse_diagonal);
  M->state = M->inverse_diagonal = NULL;
  M->levels = NULL;
  M->analysed = M->computed = 0;
}

void spry_precond_free(spry_precond *M) {
  if (!M) return;
  forget(M);
  spry_mat_destroy(M->A);
  spry_mat_destroy(M->whole);
  free(M);
}

/* Whether a factorisation is of a reordered copy depends on the pattern too. */
static spry_status choose_kind(spry_precond *M) {
  const spry_precond_kind *named = spry_precond_kind_for(&M->options);
  if (!named->factorises || (M->kind != named && M->kind != &spry_reordered_precond) ||
      M->user_rows)
    return SPRY_OK;
  bool reorders;
  SPRY_TRY(spry_needs_reordering(M, &reorders));
  M->kind = reorders ? &spry_reordered_precond : named;
  return SPRY_OK;
}

spry_status spry_precond_refresh(spry_precond *M) {
  const spry_mat *A = M->A;
  if (M->computed == A->values.version) return SPRY_OK;
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  SPRY_OPERATION(spry_mat_context(A), "precond_setup", 0);
  /* An empty rank still joins a collective kind's reductions, and has a diagonal if the others
   * do. */
  const bool is_empty = A->shape.rows == 0 && !A->comm && M->kind != &spry_jacobi_precond;
  M->computed = 0;
  if (M->analysed != A->pattern_version) {
    forget(M);
    if (!is_empty) SPRY_TRY(choose_kind(M));
    snprintf(M->summary, sizeof M->summary, "%s", M->name);
    M->state = spry_new(M->kind->state_bytes + 1);
    if (!M->state) return SPRY_PASS(SPRY_ERR_MEMORY);
    if (M->kind->analyse && !is_empty) SPRY_TRY(M->kind->analyse(M));
    M->analysed = A->pattern_version;
  }
  if (M->kind->compute && !is_empty) SPRY_TRY(M->kind->compute(M));
  M->computed = A->values.version;
  return SPRY_OK;
}

int64_t spry_user_row(const spry_precond *M, int64_t row) {
  if (M->user_rows) row = M->user_rows[row];
  if (M->ghost_rows && row >= M->rows->count) return M->ghost_rows[row - M->rows->count] + 1;
  return (M->rows ? spry_partition_index(M->rows, row) : row) + 1;
}

spry_status spry_bad_pivot(const spry_precond *M, int64_t row, const char *fault,
                           const char *remedy) {
  return SPRY_FAIL(SPRY_ERR_ZERO_PIVOT,
                   "precond=%s meets a pivot that is %s in row %" PRId64
                   " (counting from 1); try %s",
                   M->name, fault, spry_user_row(M, row), remedy);
}

spry_status spry_no_pivot(const spry_precond *M, int64_t row) {
  const bool is_whole =
      M->kind->gathers || !(spry_partition_comm(M->rows) || M->whole->lacks_couplings);
  return SPRY_FAIL(SPRY_ERR_ZERO_PIVOT,
                   "%s is structurally singular: a matching finds no nonzero pivot for row %" PRId64
                   " (counting from 1)",
                   is_whole        ? "the matrix"
                   : M->ghost_rows ? "a rank's subdomain"
                                   : "a rank's diagonal block",
                   spry_user_row(M, row));
}

static spry_status apply(spry_mat *handle, spry_op op, spry_vec *r, spry_vec *z) {
  spry_precond *M = handle->state;
  if (!M->computed)
    return SPRY_FAIL(SPRY_ERR_ACCESS, "the preconditioner's latest update failed; update it again");
  return z->size > 0 || spry_is_collective(M) ? M->kind->apply(M, op, r, z) : SPRY_OK;
}

static spry_status prepare(spry_op op, spry_mat *handle) {
  spry_precond *M = handle->state;
  const bool has_rows = handle->shape.rows > 0 || spry_is_collective(M);
  return M->computed && M->kind->prepare && has_rows ? M->kind->prepare(M, op) : SPRY_OK;
}

/* It may go on using the matrix that it came from. */
static uint64_t version(const spry_mat *handle) {
  const spry_precond *M = handle->state;
  return M->A ? spry_mat_version(M->A) : 0;
}

static void destroy(void *state) { spry_precond_free(state); }

static const spry_mat_kind as_operator = {spry_multiply_by_columns, apply, prepare,
                                          .version = version, .destroy = destroy};

spry_precond *spry_precond_of(const spry_mat *M) {
  return M && M->kind == &as_operator ? M->state : NULL;
}

spry_status spry_precond_operator(const spry_mat *A, spry_precond *inner, spry_mat **M) {
  const int64_t n = spry_mat_cols(A);
  SPRY_TRY(spry_mat_of_kind(&as_operator, inner, spry_mat_context(A), A->shape.type, n, n, M));
  (*M)->calls_user = A->calls_user;
  spry_mat_lay_on(*M, A->partitions[1], A->partitions[1]);
  return SPRY_OK;
}

static spry_status make(spry_mat *A, spry_options options, int64_t choice, spry_mat **M) {
  spry_precond *inner = NULL;
  SPRY_LOCAL_MAT *made = NULL;
  options.precond = choice;
  SPRY_TRY(spry_precond_new(A, &options, &inner));
  SPRY_TRY(spry_precond_operator(A, inner, &made));
  SPRY_TRY(spry_precond_update(made));
  *M = spry_mat_take(&made);
  return SPRY_OK;
}

spry_status spry_precond_make(spry_mat *A, const spry_options *options, spry_mat **M) {
  if (options->precond != SPRY_AUTO) return make(A, *options, options->precond, M);
  if (spry_has_entries(A) && spry_mat_is_square(A)) {
    const spry_status status = make(A, *options, SPRY_PRECOND_jacobi, M);
    if (status != SPRY_ERR_ZERO_PIVOT) return status;
  }
  return make(A, *options, SPRY_PRECOND_none, M);
}

static spry_status create(spry_mat *A, const char *options, spry_mat **M) {
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  SPRY_REQUIRE(A->shape.type != SPRY_I32, "preconditioners need a floating-point matrix, not i32");
  spry_options chosen = spry_mat_context(A)->options;
  SPRY_TRY(spry_options_parse(&chosen, SPRY_FOR_SOLVER, options));
  SPRY_TRY(spry_require_same(A->comm, spry_solver_options_digest(&chosen), "their options"));
  SPRY_TRY(spry_delegate_precond(A, &chosen, M));
  return *M ? SPRY_OK : spry_precond_make(A, &chosen, M);
}

spry_status spry_precond_create(spry_mat *A, const char *options, spry_mat **M) {
  SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), M);
  return SPRY_PASS(SPRY_MAKE_COLLECTIVELY(spry_mat_comm(A), M, create(A, options, M)));
}

static spry_status update(spry_mat *M, spry_precond *inner) {
  SPRY_REQUIRE(inner->A, "M is frozen");
  const int64_t n = spry_mat_cols(M);
  SPRY_REQUIRE(spry_mat_cols(inner->A) == n &&
                   (spry_mat_rows(inner->A) == n || inner->kind == &spry_none_precond),
               "M's matrix has changed its size; create another preconditioner");
  SPRY_TRY(spry_mat_refresh(inner->whole));
  bool is_stale = inner->computed != inner->A->values.version;
  SPRY_TRY(spry_allreduce_or(inner->A->comm, &is_stale));
  if (!is_stale) return SPRY_OK;
  inner->computed = 0;
  M->values.version++; /* solvers must not replay graphs captured with it */
  SPRY_TRY(spry_mat_place(M, spry_mat_placement(inner->A)));
  SPRY_TRY(spry_precond_refresh(inner));
  M->needs_host = inner->needs_host || inner->whole->needs_host;
  return SPRY_OK;
}

spry_status spry_precond_update(spry_mat *M) {
  spry_precond *inner = spry_precond_of(M);
  SPRY_REQUIRE(inner, "M did not come from spry_precond_create");
  return SPRY_PASS(SPRY_COLLECTIVELY(M->comm, update(M, inner)));
}

spry_status spry_precond_freeze(spry_mat *M) {
  spry_precond *inner = spry_precond_of(M);
  SPRY_REQUIRE(inner, "M did not come from spry_precond_create");
  const spry_precond_kind *named = spry_precond_kind_for(&inner->options);
  SPRY_REQUIRE(!named->takes_operators || named == &spry_none_precond,
               "precond=%s needs its matrix", inner->name);
  if (inner->kind->freeze) inner->kind->freeze(inner);
  if (inner->A) M->values.version = spry_mat_version(M); /* which must not fall */
  spry_mat_destroy(spry_mat_take(&inner->A));
  spry_mat_destroy(spry_mat_take(&inner->whole));
  return SPRY_OK;
}

const char *spry_precond_summary(const spry_mat *M) {
  const spry_precond *inner = spry_precond_of(M);
  return inner ? inner->summary : "given";
}

static const spry_levels *levels_of(const spry_mat *M) {
  static const spry_levels none;
  const spry_precond *inner = spry_precond_of(M);
  return inner && inner->computed && inner->levels ? inner->levels : &none;
}

int64_t spry_precond_level_count(const spry_mat *M) { return levels_of(M)->count; }
const char *spry_precond_hierarchy(const spry_mat *M) { return levels_of(M)->table; }

spry_status spry_precond_level_describe(const spry_mat *M, int64_t number, spry_level *level) {
  SPRY_NOT_NULL(M);
  SPRY_NOT_NULL(level);
  SPRY_REQUIRE(number >= 0 && number < spry_precond_level_count(M),
               "M has %" PRId64 " levels, so none has the number %" PRId64,
               spry_precond_level_count(M), number);
  *level = levels_of(M)->each[number];
  return SPRY_OK;
}
