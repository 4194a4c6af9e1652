/* Creating and destroying a matrix, and access to its arrays. */
#include "context/access.h"
#include "matrix/algebra/rows.h"
#include "matrix/format.h"
#include "matrix/operand.h"

#include <stdlib.h>

enum { MIRRORS = SPRY_PATTERN_ARRAYS + 4 };

/* The values come first. */
static spry_mirror *mirror_of(spry_mat *A, int which) {
  spry_mirror *const others[] = {&A->values, &A->value_map.permutation, &A->value_map.repeats,
                                 &A->caches.found};
  return which < 4 ? others[which] : &A->pattern[which - 4];
}

static int64_t array_bytes(const spry_sparse *shape, int which) {
  return spry_array_length(shape, which) * (int64_t)sizeof(int32_t);
}

int64_t spry_bytes_of(const spry_sparse *shape) {
  int64_t bytes = spry_slots(shape) * spry_type_size(shape->type);
  for (int which = 0; which < SPRY_PATTERN_ARRAYS; which++) bytes += array_bytes(shape, which);
  return bytes;
}

static spry_blocks as_one_block(const spry_mat *A) {
  return (spry_blocks){.diagonal = (spry_mat *)A};
}

const spry_mat_kind spry_stored_kind = {.multiply = spry_multiply_stored,
                                        .prepare = spry_prepare_stored,
                                        .route = spry_route_stored,
                                        .refresh = spry_refresh_wrapped,
                                        .diagonal = spry_stored_diagonal,
                                        .blocks = as_one_block};

spry_status spry_mat_new(spry_context *ctx, spry_format format, const spry_sparse *shape,
                         spry_mat **A) {
  spry_mat *made;
  SPRY_NEW(made);
  *made = (spry_mat){&spry_stored_kind, .format = format, .shape = *shape, .pattern_version = 1,
                     .references = 1};
  for (int which = 0; which < MIRRORS; which++) *mirror_of(made, which) = spry_mirror_make(ctx, 0);
  for (int which = 0; which < SPRY_PATTERN_ARRAYS; which++) {
    made->pattern[which].bytes = array_bytes(shape, which);
    *spry_array_in(&made->shape, which) = NULL;
  }
  made->shape.values = NULL;
  made->values.bytes = spry_slots(shape) * spry_type_size(shape->type);
  made->values.version = 1; /* what is derived from the values starts at 0, and so out of date */
  made->caches.found.bytes = sizeof(int32_t);
  spry_context_keep(ctx);
  *A = made;
  return SPRY_OK;
}

spry_status spry_mat_of_kind(const spry_mat_kind *kind, void *state, spry_context *ctx,
                             spry_type type, int64_t rows, int64_t cols, spry_mat **A) {
  const spry_sparse shape = {.type = type, .rows = (int32_t)rows, .cols = (int32_t)cols};
  const spry_status status = spry_mat_new(ctx, SPRY_CSR, &shape, A);
  if (status == SPRY_OK)
    (*A)->kind = kind, (*A)->state = state;
  else if (kind->destroy)
    kind->destroy(state);
  return status;
}

spry_mat *spry_mat_keep(spry_mat *A) {
  A->references++;
  return A;
}

void spry_mat_lay_on(spry_mat *A, spry_partition *rows, spry_partition *cols) {
  A->partitions[0] = spry_partition_keep(rows);
  A->partitions[1] = spry_partition_keep(cols);
  A->comm = spry_partition_comm(rows);
}

void spry_mat_destroy(spry_mat *A) {
  if (!A || --A->references > 0) return;
  spry_context *ctx = spry_mat_context(A);
  if (A->kind->destroy) A->kind->destroy(A->state);
  for (int j = 0; j < 3; j++) spry_vec_destroy(A->spares[j]);
  spry_vec_destroy(A->modes.vectors);
  spry_drop_fields(&A->fields);
  for (int j = 0; j < 2; j++) spry_partition_destroy(A->partitions[j]);
  spry_mat_drop_caches(A);
  for (int which = 0; which < MIRRORS; which++) spry_mirror_free(mirror_of(A, which));
  spry_inserted_free(A, &A->pending);
  spry_context_destroy(ctx);
  free(A);
}

spry_status spry_agree_on_matrix(spry_comm *comm, spry_status status, spry_mat **A) {
  status = spry_leave_scope(comm, status);
  if (status != SPRY_OK) spry_mat_destroy(spry_mat_take(A));
  return status;
}

/* Replaying a graph would change the values without updating the plans. */
static spry_status check_not_captured(const spry_mat *A) {
  spry_context *ctx = spry_mat_context(A);
  if (!spry_is_capturing(&ctx->on[spry_main_side(ctx)])) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_ACCESS, "a graph cannot capture a change to a matrix");
}

spry_status spry_mat_check_replaceable(const spry_mat *A) {
  SPRY_REQUIRE(
      !A->pattern[SPRY_OFFSETS].borrowed[SPRY_ON_HOST] &&
          !A->pattern[SPRY_OFFSETS].borrowed[SPRY_ON_DEVICE],
      "A wraps your arrays, so its pattern and format are fixed; copy it with spry_mat_convert");
  SPRY_TRY(check_not_captured(A));
  return spry_mirror_check(&A->values, SPRY_UPDATE);
}

void spry_mat_adopt(spry_mat *A, spry_mat *B) {
  spry_mat_drop_caches(B);
  const spry_mat a = *A, b = *B;
  *A = b;
  *B = a;
  A->pending = a.pending, B->pending = b.pending;
  A->references = a.references, B->references = b.references;
  if (spry_mat_rows(A) == spry_mat_rows(B)) {
    A->modes = a.modes, B->modes = b.modes;
    A->fields = a.fields, B->fields = b.fields;
  }
  A->values.version += a.values.version; /* past any that a solver has seen */
  A->pattern_version = a.pattern_version + 1;
}

int64_t spry_mat_rows(const spry_mat *A) {
  return spry_is_by_columns(A) ? A->shape.cols : A->shape.rows;
}

int64_t spry_mat_cols(const spry_mat *A) {
  return spry_is_by_columns(A) ? A->shape.rows : A->shape.cols;
}

bool spry_mat_is_square(const spry_mat *A) {
  if (A->partitions[0]) return spry_partitions_agree(A->partitions[0], A->partitions[1]);
  return A->shape.rows == A->shape.cols;
}

spry_status spry_require_square(const spry_mat *A, const char *purpose, const char *name) {
  if (spry_mat_is_square(A)) return SPRY_OK;
  const int64_t rows = spry_total_rows(A), cols = spry_total_cols(A);
  SPRY_REQUIRE(rows != cols, "the rows and the columns must lie on one partition for %s%s", purpose,
               name);
  return SPRY_FAIL(SPRY_ERR_ARGUMENT,
                   "the matrix is %" PRId64 " x %" PRId64 ", and must be square for %s%s", rows,
                   cols, purpose, name);
}

int64_t spry_mat_nnz(const spry_mat *A) { return A->shape.nnz; }
spry_type spry_mat_type(const spry_mat *A) { return A->shape.type; }
spry_format spry_mat_format(const spry_mat *A) { return spry_diagonal_block(A)->format; }

static int64_t bytes_on(const spry_mat *A, spry_side side) {
  side = side == SPRY_ON_HOST ? side : SPRY_ON_DEVICE;
  int64_t bytes = A->values.on[side].bytes;
  for (int which = 0; which < SPRY_PATTERN_ARRAYS; which++)
    bytes += A->pattern[which].on[side].bytes;
  return bytes;
}

int64_t spry_mat_bytes(const spry_mat *A, spry_side side) {
  const spry_blocks b = spry_blocks_of(A);
  return bytes_on(b.diagonal, side) + (b.off_diagonal ? bytes_on(b.off_diagonal, side) : 0);
}

spry_status spry_mat_refuse_operator(const spry_mat *A, const char *name) {
  SPRY_REQUIRE(A, "%s is NULL", name);
  SPRY_REQUIRE(!spry_is_distributed(A),
               "%s is distributed; use spry_mat_collect or spry_mat_own_block", name);
  SPRY_REQUIRE(spry_is_stored(A), "%s is an operator, which has no entries", name);
  return SPRY_OK;
}

spry_status spry_mat_check(const spry_mat *A, const char *name) {
  SPRY_TRY(spry_mat_refuse_operator(A, name));
  return spry_mat_check_factor(A, name);
}

spry_status spry_mat_check_factor(const spry_mat *A, const char *name) {
  SPRY_REQUIRE(A, "%s is NULL", name);
  if (A->pending.count == 0) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_ACCESS,
                   "%s has %" PRId64 " inserted entries that wait for spry_mat_assemble", name,
                   A->pending.count);
}

spry_status spry_mat_check_entries(spry_mat *A, spry_intent intent) {
  if (!spry_is_distributed(A)) return spry_mat_check(A, "A");
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  return A->kind->collectives->check(A, intent);
}

spry_status spry_mat_access_pattern(spry_mat *A, spry_side side, spry_intent intent,
                                    spry_sparse *arrays) {
  *arrays = A->shape;
  for (int which = 0; which < SPRY_PATTERN_ARRAYS; which++)
    SPRY_TRY(spry_mirror_access(&A->pattern[which], side, intent, spry_array_in(arrays, which)));
  return SPRY_OK;
}

static spry_status all_arrays(spry_mat *A, spry_side side, spry_intent for_pattern,
                              spry_intent for_values, spry_sparse *arrays) {
  spry_status status = spry_mat_access_pattern(A, side, for_pattern, arrays);
  if (status == SPRY_OK) status = spry_mirror_access(&A->values, side, for_values, &arrays->values);
  return spry_explain_padding(A, status);
}

spry_status spry_mat_access(spry_mat *A, spry_side side, spry_intent intent, spry_sparse *arrays) {
  SPRY_TRY(spry_mat_check(A, "the matrix"));
  if (intent != SPRY_READ) SPRY_TRY(check_not_captured(A));
  return all_arrays(A, side, SPRY_READ, intent, arrays);
}

spry_status spry_mat_blank(spry_mat *A, spry_side side, spry_sparse *arrays) {
  return all_arrays(A, side, SPRY_OVERWRITE, SPRY_OVERWRITE, arrays);
}

void spry_mat_shed_values(spry_mat *A) {
  spry_mirror fresh = spry_mirror_make(spry_mat_context(A), A->values.bytes);
  fresh.version = A->values.version + 1;
  spry_mirror_free(&A->values);
  A->values = fresh;
}

spry_status spry_mat_pattern(spry_mat *A, spry_side side, spry_pattern *pattern) {
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_NOT_NULL(pattern);
  spry_sparse arrays;
  SPRY_TRY(spry_mat_access_pattern(A, side, SPRY_READ, &arrays));
  *pattern = (spry_pattern){.width = arrays.width,
                            .pitch = arrays.pitch,
                            .slots = spry_slots(&arrays),
                            .offsets = arrays.offsets,
                            .columns = arrays.columns,
                            .rows = arrays.row_of,
                            .slices = arrays.slices,
                            .diagonals = arrays.diagonals,
                            .mask = arrays.mask};
  return SPRY_OK;
}

static spry_status place(spry_mat *A, spry_placement placement) {
  const uint64_t version = A->values.version;
  SPRY_TRY(spry_mirror_place(&A->values, placement));
  if (A->values.version != version) {
    spry_mat_drop_caches(A);
    A->pattern_version++;
    /* An operator's parts stay where they were made. */
    if (placement == SPRY_ANYWHERE && !spry_has_entries(A)) A->needs_host = true;
  }
  for (int which = 1; which < MIRRORS; which++)
    SPRY_TRY(spry_mirror_place(mirror_of(A, which), placement));
  return SPRY_OK;
}

static spry_status place_blocks(spry_mat *A, spry_placement placement) {
  SPRY_TRY(place(spry_blocks_of(A).diagonal, placement));
  SPRY_TRY(place(spry_blocks_of(A).off_diagonal, placement));
  return place(A, placement);
}

spry_status spry_mat_place(spry_mat *A, spry_placement placement) {
  SPRY_NOT_NULL(A);
  return SPRY_PASS(spry_is_distributed(A) ? SPRY_COLLECTIVELY(A->comm, place_blocks(A, placement))
                                          : place(A, placement));
}

spry_status spry_mat_typed_vector(const spry_mat *A, spry_type type, int64_t size, spry_vec **x) {
  SPRY_TRY(spry_vec_create(spry_mat_context(A), type, size, x));
  return spry_vec_place(*x, spry_mat_placement(A));
}

/* The pattern goes wherever the values go, so the values' state is the whole matrix's. */
static spry_status bring_pattern(spry_mat *A, spry_side side) {
  spry_sparse arrays;
  SPRY_TRY(spry_mat_check(A, "A"));
  return spry_explain_padding(A, spry_mat_access_pattern(A, side, SPRY_READ, &arrays));
}

static spry_status open_values(spry_mat *A, spry_side side, spry_intent intent, void **values) {
  SPRY_TRY(bring_pattern(A, side));
  return spry_mirror_open(&A->values, side, intent, values);
}

static spry_status release_values(spry_mat *A) { return spry_mirror_release(&A->values); }

static spry_status freshen_stored(spry_mat *A, spry_side side) {
  SPRY_TRY(bring_pattern(A, side));
  return spry_mirror_freshen(&A->values, side);
}

static spry_status freshen_blocks(spry_mat *A, spry_side side) {
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  SPRY_TRY(freshen_stored(spry_blocks_of(A).diagonal, side));
  return freshen_stored(spry_blocks_of(A).off_diagonal, side);
}

static spry_status freshen(spry_mat *A, spry_side side) {
  return spry_is_distributed(A) ? SPRY_COLLECTIVELY(A->comm, freshen_blocks(A, side))
                                : freshen_stored(A, side);
}

/* No pointer into a distributed matrix is ever given out. */
static spry_status relabel(spry_mat *A, spry_state state) {
  if (spry_is_distributed(A)) return spry_mat_refuse_operator(A, "A");
  return spry_mirror_relabel(&A->values, state);
}

SPRY_DEFINE_CALLS(mat, &spry_diagonal_block(object)->values)
#define TYPED_OPENERS(suffix, T, tag) SPRY_DEFINE_OPENERS(mat, _##suffix, T, tag)
SPRY_VALUE_TYPES(TYPED_OPENERS)
