/* The fields and the Schur matrix that a matrix carries for precond=fieldsplit. */
#include "matrix/matrix.h"

#define LOCAL_FIELDS __attribute__((cleanup(spry_drop_fields))) spry_field_hints

void spry_drop_fields(spry_field_hints *fields) {
  spry_vec_destroy(fields->labels);
  spry_mat_destroy(fields->schur);
  *fields = (spry_field_hints){0};
}

/* Neither part ever changes, so matrices can have them in common. */
static spry_status share(const spry_field_hints *fields, spry_field_hints *shared) {
  if (fields->schur) shared->schur = spry_mat_keep(fields->schur);
  return fields->labels ? spry_vec_slice(fields->labels, 0, fields->labels->size, &shared->labels)
                        : SPRY_OK;
}

spry_status spry_carry_fields(const spry_mat *A, spry_mat *B) {
  return share(&A->fields, &B->fields);
}

/* Swaps `made` with A's. The last step that can fail is an all-reduce, so all ranks change theirs
 * or none. */
static spry_status install(spry_mat *A, spry_field_hints *made) {
  spry_mat *block = spry_diagonal_block(A);
  SPRY_TRY(spry_require_same(A->comm, !made->labels, "whether they give fields"));
  SPRY_TRY(spry_require_same(A->comm, !made->schur, "whether they give a Schur matrix"));
  const spry_field_hints old = block->fields;
  block->fields = *made;
  *made = old;
  block->pattern_version++, block->values.version++;
  if (A != block) A->pattern_version++, A->values.version++;
  return SPRY_OK;
}

/* A's Schur matrix, with labels that start as a copy of these, or else as zeros. */
static spry_status relabel(const spry_mat *A, const int32_t *from, spry_field_hints *made,
                           int32_t **labels) {
  const int64_t rows = spry_mat_rows(A);
  SPRY_TRY(share(&(spry_field_hints){.schur = spry_fields_of(A)->schur}, made));
  SPRY_TRY(spry_vec_create(spry_mat_context(A), SPRY_I32, rows, &made->labels));
  SPRY_TRY(spry_vec_access(made->labels, SPRY_ON_HOST, SPRY_OVERWRITE, (void **)labels));
  for (int64_t i = 0; i < rows; i++) (*labels)[i] = from ? from[i] : 0;
  return SPRY_OK;
}

static spry_status set_fields(spry_mat *A, int64_t rows, const int32_t *fields) {
  LOCAL_FIELDS made = {0};
  bool are_given = fields;
  int32_t *labels;
  SPRY_TRY(spry_allreduce_or(A->comm, &are_given));
  if (!are_given) {
    SPRY_TRY(share(&(spry_field_hints){.schur = spry_fields_of(A)->schur}, &made));
    return install(A, &made);
  }
  SPRY_REQUIRE(rows == spry_mat_rows(A),
               "there are fields for %" PRId64 " rows, but %s has %" PRId64, rows,
               A->comm ? "this rank" : "the matrix", spry_mat_rows(A));
  SPRY_REQUIRE(fields || rows == 0, "fields is NULL, though other ranks give theirs");
  for (int64_t i = 0; i < rows; i++)
    SPRY_REQUIRE(fields[i] >= 0 && fields[i] < SPRY_MAX_FIELDS,
                 "row %" PRId64 " (counting from 1) has field %d, outside 0 to %d",
                 (A->partitions[0] ? spry_partition_index(A->partitions[0], i) : i) + 1, fields[i],
                 SPRY_MAX_FIELDS - 1);
  SPRY_TRY(relabel(A, fields, &made, &labels));
  return install(A, &made);
}

spry_status spry_mat_set_fields(spry_mat *A, int64_t rows, const int32_t fields[]) {
  SPRY_NOT_NULL(A);
  return SPRY_PASS(SPRY_COLLECTIVELY(A->comm, set_fields(A, rows, fields)));
}

/* The listed rows that are this rank's, by their places. */
static spry_status find_rows(const spry_mat *A, spry_arena *arena, const spry_given_indices *given,
                             int64_t *count, int64_t **rows) {
  spry_exchange e;
  SPRY_TRY(spry_take_given(arena, given, "index", rows));
  *count = given->count;
  if (A->partitions[0]) {
    SPRY_TRY(
        spry_reach_owners(A->partitions[0], arena, *count, *rows, "row", given->base, &e, rows));
    *count = e.count[SPRY_THEIRS];
  }
  for (const int64_t *row = *rows; row < *rows + *count; row++)
    SPRY_REQUIRE(*row >= 0 && *row < spry_mat_rows(A),
                 "row index %" PRId64 " is outside %d to %" PRId64, *row + given->base, given->base,
                 spry_mat_rows(A) + given->base - 1);
  return SPRY_OK;
}

static spry_status set_field(spry_mat *A, int64_t field, const spry_given_indices *given) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  LOCAL_FIELDS made = {0};
  spry_vec *before = spry_fields_of(A)->labels;
  int32_t *from = NULL, *labels;
  int64_t count, *rows;
  SPRY_REQUIRE(field >= 0 && field < SPRY_MAX_FIELDS, "the field is %" PRId64 ", outside 0 to %d",
               field, SPRY_MAX_FIELDS - 1);
  SPRY_TRY(spry_require_same(A->comm, (double)field, "the field"));
  SPRY_TRY(find_rows(A, &scratch, given, &count, &rows));
  if (before) SPRY_TRY(spry_vec_access(before, SPRY_ON_HOST, SPRY_READ, (void **)&from));
  SPRY_TRY(relabel(A, from, &made, &labels));
  for (int64_t k = 0; k < count; k++) labels[rows[k]] = (int32_t)field;
  return install(A, &made);
}

spry_status spry_mat_set_field(spry_mat *A, int64_t field, int64_t count, spry_type index_type,
                               int base, const void *indices) {
  SPRY_NOT_NULL(A);
  const spry_given_indices given = {count, index_type, base, indices};
  return SPRY_PASS(SPRY_COLLECTIVELY(A->comm, set_field(A, field, &given)));
}

static spry_status check_schur(const spry_mat *A, const spry_mat *S) {
  SPRY_REQUIRE(spry_has_entries(S), "S is an operator, which has no entries");
  SPRY_TRY(spry_mat_check_factor(S, "S"));
  SPRY_REQUIRE(spry_mat_context(S) == spry_mat_context(A), "S belongs to another context");
  SPRY_REQUIRE(S->shape.type == A->shape.type, "S has type %s where %s is needed",
               spry_type_name(S->shape.type), spry_type_name(A->shape.type));
  SPRY_REQUIRE(S->comm == A->comm, "S must be distributed if A is, and over the same ranks");
  return spry_require_square(S, "a Schur complement", "");
}

static spry_status set_schur(spry_mat *A, spry_mat *S) {
  LOCAL_FIELDS made = {0};
  SPRY_TRY(share(&(spry_field_hints){.labels = spry_fields_of(A)->labels}, &made));
  if (S) SPRY_TRY(check_schur(A, S));
  if (S) SPRY_TRY(spry_mat_clone(S, &made.schur));
  return install(A, &made);
}

spry_status spry_mat_set_schur(spry_mat *A, spry_mat *S) {
  SPRY_NOT_NULL(A);
  return SPRY_PASS(SPRY_COLLECTIVELY(A->comm, set_schur(A, S)));
}
