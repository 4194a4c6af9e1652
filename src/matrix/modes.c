/* The near null space that a matrix carries for multigrid. */
#include "backend/kernels/setup/nodes.h"
#include "matrix/operand.h"

enum { MAX_DIMENSIONS = 3 };

#define LOCAL_MODES __attribute__((cleanup(leave))) spry_modes
static void leave(spry_modes *modes) { spry_vec_destroy(modes->vectors); }

/* The vectors never change, so matrices can have them in common. */
static spry_status share(const spry_modes *modes, spry_modes *shared) {
  if (!modes->vectors) return SPRY_OK;
  *shared = (spry_modes){NULL, modes->count, modes->block_size};
  return spry_vec_slice(modes->vectors, 0, modes->vectors->size, &shared->vectors);
}

static spry_status make_blank(const spry_mat *A, int32_t count, int64_t block_size,
                              spry_modes *made, void **values) {
  *made = (spry_modes){NULL, count, (int32_t)block_size};
  SPRY_TRY(spry_vec_create(spry_mat_context(A), A->shape.type, spry_mat_rows(A) * count,
                           &made->vectors));
  return spry_vec_access(made->vectors, SPRY_ON_HOST, SPRY_OVERWRITE, values);
}

static spry_scalar element_of(const spry_operand *X, const void *values, int64_t i, int32_t j) {
  return spry_load(X->vector->type, values, i * X->row_step + j * X->column_step);
}

/* A mode's scale is arbitrary, so one that would underflow in a cast is normalised. */
static double divisor_of(const spry_operand *X, const void *values, int32_t j, spry_type type) {
  double largest = 0;
  for (int64_t i = 0; i < X->rows && (float)largest == 0; i++) {
    const spry_scalar value = element_of(X, values, i, j);
    largest = fmax(largest, fmax(fabs(value.re), fabs(value.im)));
  }
  return spry_underflows(type, spry_real(largest)) ? largest : 1;
}

static spry_status copy_for(const spry_mat *A, const spry_operand *X, int64_t block_size,
                            spry_modes *made) {
  void *given, *values;
  double divisors[SPRY_MAX_MODES];
  SPRY_TRY(spry_vec_access(X->vector, SPRY_ON_HOST, SPRY_READ, &given));
  SPRY_TRY(make_blank(A, X->cols, block_size, made, &values));
  for (int32_t j = 0; j < X->cols; j++) divisors[j] = divisor_of(X, given, j, A->shape.type);
  for (int64_t i = 0; i < X->rows; i++)
    for (int32_t j = 0; j < X->cols; j++) {
      const spry_scalar value = spry_over(element_of(X, given, i, j), spry_real(divisors[j]));
      SPRY_REQUIRE(spry_is_finite(value),
                   "mode %d is not finite in row %" PRId64 " (both counting from 1)", j + 1, i + 1);
      SPRY_TRY(spry_check_fits(A->shape.type, value, "a mode's value"));
      spry_store(A->shape.type, values, i * X->cols + j, value);
    }
  return SPRY_OK;
}

spry_status spry_carry_modes(const spry_mat *A, spry_mat *B) {
  const spry_modes *modes = &A->modes;
  if (!modes->vectors || B->shape.type == SPRY_I32) return SPRY_OK;
  if (B->shape.type == A->shape.type) return share(modes, &B->modes);
  const spry_operand X = {modes->vectors, (int32_t)spry_mat_rows(A), modes->count,
                          .row_step = modes->count, .column_step = 1};
  return copy_for(B, &X, modes->block_size, &B->modes);
}

static void swap_modes(spry_mat *A, spry_modes *modes) {
  const spry_modes old = A->modes;
  A->modes = *modes;
  *modes = old;
  A->pattern_version++;
  A->values.version++;
}

/* Swaps `modes` with A's. The last step that can fail is an all-reduce, so all ranks change theirs
 * or none. */
static spry_status install(spry_mat *A, spry_modes *modes) {
  LOCAL_MODES for_diagonal = {0};
  if (spry_is_distributed(A)) SPRY_TRY(share(modes, &for_diagonal));
  SPRY_TRY(spry_require_same(A->comm, modes->count, "the number of modes"));
  SPRY_TRY(spry_require_same(A->comm, modes->block_size, "the block size"));
  if (spry_is_distributed(A)) swap_modes(spry_diagonal_block(A), &for_diagonal);
  swap_modes(A, modes);
  return SPRY_OK;
}

static spry_status check_type(const spry_mat *A) {
  SPRY_REQUIRE(A->shape.type != SPRY_I32, "modes need a floating-point matrix, not i32");
  return SPRY_OK;
}

static spry_status set_modes(spry_mat *A, int64_t block_size, const spry_block *modes) {
  LOCAL_MODES made = {0};
  SPRY_LOCAL_OPERAND X = {0};
  const int64_t rows = spry_mat_rows(A);
  SPRY_TRY(check_type(A));
  if (!modes) return install(A, &made);
  SPRY_REQUIRE(block_size >= 1 && block_size <= SPRY_MAX_NODE_UNKNOWNS,
               "the block size is %" PRId64 ", outside 1 to %d", block_size,
               SPRY_MAX_NODE_UNKNOWNS);
  SPRY_REQUIRE(rows % block_size == 0,
               "%" PRId64 " rows are not whole nodes of %" PRId64 " unknowns", rows, block_size);
  SPRY_REQUIRE(modes->cols >= 1 && modes->cols <= SPRY_MAX_MODES,
               "there are %" PRId64 " modes, outside 1 to %d", modes->cols, SPRY_MAX_MODES);
  SPRY_TRY(spry_block_operand(modes, "the block of modes", A, rows, &X));
  SPRY_TRY(copy_for(A, &X, block_size, &made));
  return install(A, &made);
}

spry_status spry_mat_set_modes(spry_mat *A, int64_t block_size, const spry_block *modes) {
  SPRY_NOT_NULL(A);
  return SPRY_PASS(SPRY_COLLECTIVELY(A->comm, set_modes(A, block_size, modes)));
}

typedef struct {
  int64_t nodes, dimensions;
  const double *coordinates;
  double centroid[MAX_DIMENSIONS];
  double extent; /* the furthest that any rank's node lies from it along an axis */
} body;

static double offset_of(const body *b, int64_t node, int64_t axis) {
  return b->coordinates[node * b->dimensions + axis] - b->centroid[axis];
}

static spry_status find_centroid(spry_comm *comm, body *b) {
  spry_scalar sums[MAX_DIMENSIONS] = {0}, all_nodes = spry_real((double)b->nodes);
  for (int64_t node = 0; node < b->nodes; node++)
    for (int64_t axis = 0; axis < b->dimensions; axis++) {
      const double x = b->coordinates[node * b->dimensions + axis];
      SPRY_REQUIRE(isfinite(x),
                   "node %" PRId64 " (counting from 1) has a coordinate that is not finite",
                   node + 1);
      sums[axis].re += x;
    }
  SPRY_TRY(spry_allreduce_sum(comm, sums, MAX_DIMENSIONS));
  SPRY_TRY(spry_allreduce_sum(comm, &all_nodes, 1));
  for (int axis = 0; axis < MAX_DIMENSIONS; axis++)
    b->centroid[axis] = sums[axis].re / fmax(all_nodes.re, 1);
  return SPRY_OK;
}

static spry_status find_extent(spry_comm *comm, body *b) {
  spry_scalar furthest = spry_real(0);
  for (int64_t node = 0; node < b->nodes; node++)
    for (int64_t axis = 0; axis < b->dimensions; axis++)
      furthest.re = fmax(furthest.re, fabs(offset_of(b, node, axis)));
  SPRY_TRY(spry_allreduce_max(comm, &furthest, 1));
  SPRY_REQUIRE(isfinite(furthest.re), "the coordinates are so large that their sum overflows");
  b->extent = furthest.re > 0 ? furthest.re : 1;
  return SPRY_OK;
}

static double motion(const body *b, int32_t mode, int64_t node, int32_t axis) {
  double offsets[MAX_DIMENSIONS] = {0};
  for (int64_t a = 0; a < b->dimensions; a++) offsets[a] = offset_of(b, node, a) / b->extent;
  return spry_rigid_motion((int32_t)b->dimensions, mode, axis, offsets);
}

static spry_status set_coordinates(spry_mat *A, body *b) {
  LOCAL_MODES made = {0};
  const int64_t rows = spry_mat_rows(A), dimensions = b->dimensions;
  SPRY_TRY(check_type(A));
  SPRY_REQUIRE(dimensions == 2 || dimensions == 3,
               "coordinates have 2 or 3 dimensions, not %" PRId64, dimensions);
  SPRY_REQUIRE(rows % dimensions == 0 && b->nodes == rows / dimensions,
               "%" PRId64 " rows are not %" PRId64 " nodes of %" PRId64 " unknowns", rows, b->nodes,
               dimensions);
  SPRY_REQUIRE(b->coordinates || rows == 0, "coordinates is NULL");
  SPRY_TRY(spry_require_same(A->comm, (double)dimensions, "the number of dimensions"));
  SPRY_TRY(find_centroid(A->comm, b));
  SPRY_TRY(find_extent(A->comm, b));

  void *values;
  SPRY_TRY(make_blank(A, spry_rigid_motions((int32_t)dimensions), dimensions, &made, &values));
  for (int64_t node = 0, at = 0; node < b->nodes; node++)
    for (int32_t axis = 0; axis < dimensions; axis++)
      for (int32_t mode = 0; mode < made.count; mode++)
        spry_store(A->shape.type, values, at++, spry_real(motion(b, mode, node, axis)));
  return install(A, &made);
}

spry_status spry_mat_set_coordinates(spry_mat *A, int64_t nodes, int64_t dimensions,
                                     const double *coordinates) {
  SPRY_NOT_NULL(A);
  body b = {nodes, dimensions, .coordinates = coordinates};
  return SPRY_PASS(SPRY_COLLECTIVELY(A->comm, set_coordinates(A, &b)));
}
