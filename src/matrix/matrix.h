#pragma once

#include "matrix/kind.h"

#include <spry/assembly.h>
#include <spry/fields.h>
#include <spry/modes.h>
#include <spry/operations.h>
#include <spry/operator.h>

/* How a matrix takes its values from another array. Each slot has a source: 0 in padding, k for
 * the array's k-th element counting from 1, or -k for the sum of the elements that `repeats` lists
 * from its own k-th on, up to a 0. */
typedef struct {
  int64_t sources; /* the elements of that array */
  spry_mirror permutation, repeats;
} spry_value_map;

/* Entries that were inserted but not yet assembled, on the host. */
typedef struct {
  int64_t count, capacity;
  spry_buffer rows, columns, values;
  int base; /* of the latest insertion, for messages */
} spry_inserted;

typedef struct {
  spry_plan *plan;  /* NULL until first use on the device, or if it did not fit */
  uint64_t version; /* of the values that the plan, or its absence, stands for */
  bool lacks_room;  /* whether memory has proved too short for a plan with a copy of the entries */
} spry_cached_plan;

/* What a matrix keeps to make its operations fast. */
typedef struct {
  spry_cached_plan plans[SPRY_TASKS];
  spry_mat *copies[2][2][2]; /* of its arrays in CSR, by [cut square][transposed][conjugated] */
  bool lacks_room_for_copies;
  uint64_t copied;   /* in such a copy, the version of the original's values */
  uint64_t checked;  /* the version whose diagonal has no zero */
  spry_mirror found; /* where the search for a zero leaves its result */
} spry_caches;

enum { SPRY_MAX_MODES = 32, SPRY_MAX_NODE_UNKNOWNS = 32 };

/* The near null space. A distributed matrix and its diagonal block both have it. Only read the
 * vectors: matrices share them. */
typedef struct {
  spry_vec *vectors; /* row-major, rows x count; NULL if none */
  int32_t count, block_size;
} spry_modes;

enum { SPRY_MAX_FIELDS = 8 };

/* What precond=fieldsplit is told. A distributed matrix has it in its diagonal block. Only read it:
 * matrices share both parts. */
typedef struct {
  spry_vec *labels; /* each row's field, as i32; NULL if none are set */
  spry_mat *schur;  /* a copy of the user's matrix, in any type; NULL if none */
} spry_field_hints;

struct spry_mat {
  const spry_mat_kind *kind;
  void *state;          /* the kind's own */
  bool calls_user;      /* so it may change without notice */
  bool needs_host;      /* so that no graph can hold it */
  bool lacks_couplings; /* between the ranks whose diagonal blocks it joins */
  spry_sparse shape;    /* the sizes, with NULL pointers; those of the transpose in CSC */
  spry_modes modes;
  spry_field_hints fields;
  uint64_t pattern_version;      /* grows with the pattern, format, placement, modes or fields */
  spry_partition *partitions[2]; /* of the rows and the columns; NULL in a local matrix */
  spry_comm *comm;               /* theirs */
  spry_inserted pending;
  spry_vec *spares[3]; /* for spry_multiply_by_columns */
  int64_t references;

  /* These are empty unless it is stored. But any kind's values have its placement and version. */
  spry_format format;
  spry_mirror pattern[SPRY_PATTERN_ARRAYS];
  spry_mirror values; /* whose state is the one that users see */
  spry_value_map value_map;
  spry_caches caches;
};

/* matrix.c */

static inline spry_context *spry_mat_context(const spry_mat *A) { return A->values.ctx; }

/* Where operations on A run, unless another operand keeps them on the host. */
static inline spry_side spry_mat_side(const spry_mat *A) { return spry_mirror_side(&A->values); }

static inline spry_placement spry_mat_placement(const spry_mat *A) {
  return A->values.host_only ? SPRY_HOST_ONLY : SPRY_ANYWHERE;
}

static inline bool spry_is_stored(const spry_mat *A) { return A->kind == &spry_stored_kind; }
static inline bool spry_is_distributed(const spry_mat *A) { return A && A->kind->collectives; }
static inline bool spry_has_entries(const spry_mat *A) { return A->kind->blocks; }
static inline spry_comm *spry_mat_comm(const spry_mat *A) { return A ? A->comm : NULL; }

/* Runs one of a distributed matrix's collectives, as a scope. */
#define SPRY_COLLECTIVE(A, name, ...) \
  SPRY_COLLECTIVELY((A)->comm, (A)->kind->collectives->name(__VA_ARGS__))

/* An operator stands for its own diagonal block. */
static inline spry_blocks spry_blocks_of(const spry_mat *A) {
  return spry_has_entries(A) ? A->kind->blocks(A) : (spry_blocks){.diagonal = (spry_mat *)A};
}

static inline spry_mat *spry_diagonal_block(const spry_mat *A) {
  return spry_blocks_of(A).diagonal;
}

/* That block if it is all of A, as with one rank; else A itself. */
static inline spry_mat *spry_mat_alone(spry_mat *A) {
  return A->comm || A->needs_host ? A : spry_diagonal_block(A);
}

/* It grows whenever A x may have changed. */
static inline uint64_t spry_mat_version(const spry_mat *A) {
  return A->values.version + (A->kind->version ? A->kind->version(A) : 0);
}

static inline spry_status spry_mat_refresh(spry_mat *A) {
  return A->kind->refresh ? A->kind->refresh(A) : SPRY_OK;
}

/* spry_mat_prepare, in which no other rank takes part. */
static inline spry_status spry_prepare(spry_op op, spry_mat *A) {
  return A->kind->prepare ? A->kind->prepare(op, A) : SPRY_OK;
}

/* A matrix of a kind with no arrays. It takes the state, even on failure. */
spry_status spry_mat_of_kind(const spry_mat_kind *kind, void *state, spry_context *ctx,
                             spry_type type, int64_t rows, int64_t cols, spry_mat **A);

/* Puts a new operator on partitions, which may both be NULL. */
void spry_mat_lay_on(spry_mat *A, spry_partition *rows, spry_partition *cols);

/* On partitions, that means the same one for the rows and the columns. */
bool spry_mat_is_square(const spry_mat *A);
/* An error if it is not square. `purpose` and `name` are joined to say what needs that. */
spry_status spry_require_square(const spry_mat *A, const char *purpose, const char *name);

/* Over all ranks. */
static inline int64_t spry_total_rows(const spry_mat *A) {
  return A->partitions[0] ? A->partitions[0]->size : spry_mat_rows(A);
}

static inline int64_t spry_total_cols(const spry_mat *A) {
  return A->partitions[1] ? A->partitions[1]->size : spry_mat_cols(A);
}

/* The order of the largest leading square block. */
static inline int32_t spry_leading_size(const spry_mat *A) {
  return A->shape.rows < A->shape.cols ? A->shape.rows : A->shape.cols;
}

static inline bool spry_mat_is_zero(const spry_mat *A) {
  return A->shape.nnz == 0 && spry_is_stored(A);
}

/* Where A can be worked on with no transfer: the device, if both sides will do. */
static inline spry_side spry_mat_current_side(const spry_mat *A) {
  return A->values.state == SPRY_HOST ? SPRY_ON_HOST : spry_mat_side(A);
}

static inline spry_side spry_common_side(spry_side a, spry_side b) {
  return a == SPRY_ON_HOST ? a : b;
}

/* A matrix of this shape, whose arrays are yet to be written. */
spry_status spry_mat_new(spry_context *ctx, spry_format format, const spry_sparse *shape,
                         spry_mat **A);

/* Takes a reference, which spry_mat_destroy gives back. */
SPRY_FOR_FORTRAN spry_mat *spry_mat_keep(spry_mat *A);

/* Declares a matrix that is destroyed when its scope ends, unless spry_mat_take has it first. */
#define SPRY_LOCAL_MAT __attribute__((cleanup(spry_mat_leave))) spry_mat
static inline void spry_mat_leave(spry_mat **A) { spry_mat_destroy(*A); }
static inline spry_mat *spry_mat_take(spry_mat **A) {
  spry_mat *taken = *A;
  *A = NULL;
  return taken;
}

/* Runs a call that makes a matrix as a scope: either all ranks keep theirs, or none. */
#define SPRY_MAKE_COLLECTIVELY(comm, A, call) \
  (*(A) = NULL, spry_enter_scope(comm), spry_agree_on_matrix(comm, call, A))
spry_status spry_agree_on_matrix(spry_comm *comm, spry_status status, spry_mat **A);

/* Whether A's arrays may be replaced. */
spry_status spry_mat_check_replaceable(const spry_mat *A);

/* Gives A the format, arrays and value map of B, which is placed as A is and is left to be
 * destroyed. A keeps its pending entries, and its modes and fields if B has as many rows. */
void spry_mat_adopt(spry_mat *A, spry_mat *B);

/* Whether the operand exists, and has no entries that wait to be assembled. Only
 * spry_mat_check_factor, which is for SpMV and SpMM, accepts an operator. */
spry_status spry_mat_check(const spry_mat *A, const char *name);
spry_status spry_mat_check_factor(const spry_mat *A, const char *name);
spry_status spry_mat_refuse_operator(const spry_mat *A, const char *name);

/* The same for a stored or a distributed matrix, whose entries are about to be read or changed. */
spry_status spry_mat_check_entries(spry_mat *A, spry_intent intent);

/* The matrix as plain arrays on one side. The intent is for the values; the pattern is const. */
spry_status spry_mat_access(spry_mat *A, spry_side side, spry_intent intent, spry_sparse *arrays);
static inline spry_status spry_mat_arrays(spry_mat *A, spry_side side, spry_sparse *arrays) {
  return spry_mat_access(A, side, SPRY_READ, arrays);
}

/* All the arrays of a new matrix, for its maker to write. */
spry_status spry_mat_blank(spry_mat *A, spry_side side, spry_sparse *arrays);

/* The pattern alone, which leaves the values NULL and unallocated. */
spry_status spry_mat_access_pattern(spry_mat *A, spry_side side, spry_intent intent,
                                    spry_sparse *arrays);

/* Frees the values of a matrix that keeps only its pattern between uses. They become zeros. */
void spry_mat_shed_values(spry_mat *A);

/* The bytes of a matrix's arrays. */
int64_t spry_bytes_of(const spry_sparse *shape);

/* A vector that is placed as A is, of any size or with an element for each row. The caller destroys
 * it, even on failure. */
spry_status spry_mat_typed_vector(const spry_mat *A, spry_type type, int64_t size, spry_vec **x);
static inline spry_status spry_mat_vector_of(const spry_mat *A, int64_t size, spry_vec **x) {
  return spry_mat_typed_vector(A, A->shape.type, size, x);
}
static inline spry_status spry_mat_work_vector(const spry_mat *A, spry_vec **x) {
  return spry_mat_vector_of(A, spry_mat_rows(A), x);
}

/* modes.c */

/* Gives A's modes to B, a new matrix with the same rows, unless B is of integers. */
spry_status spry_carry_modes(const spry_mat *A, spry_mat *B);

/* fields.c */

static inline spry_field_hints *spry_fields_of(const spry_mat *A) {
  return &spry_diagonal_block(A)->fields;
}

/* Gives the fields of a stored matrix to B, a new one with the same rows. */
spry_status spry_carry_fields(const spry_mat *A, spry_mat *B);
void spry_drop_fields(spry_field_hints *fields);

/* inserted.c */

/* A list of A's kind. If resizing fails, it still has the lesser of the two capacities. */
spry_status spry_inserted_resize(const spry_mat *A, int64_t capacity, spry_inserted *list);
void spry_inserted_free(const spry_mat *A, spry_inserted *list);

/* Copies the entries that wait in a local matrix to B, in which none do. */
spry_status spry_carry_inserted(const spry_mat *A, spry_mat *B);

/* build.c */

/* A CSR matrix with no memory yet, and one whose arrays on one side are the caller's to write. */
spry_status spry_mat_new_csr(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                             int64_t nnz, spry_mat **A);
spry_status spry_mat_create_csr(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                int64_t nnz, spry_side side, spry_sparse *arrays, spry_mat **A);

/* select.c */

/* What to do to a matrix's arrays, which in CSC are the transpose's, to get the rows of op(A). */
typedef struct {
  bool transposed, conjugated;
} spry_transposition;

spry_transposition spry_transposition_for(spry_op op, const spry_mat *A);

static inline bool spry_is_identity(spry_transposition t) { return !t.transposed && !t.conjugated; }

/* A part of a matrix's arrays, which is then transposed and cast. */
typedef struct {
  spry_window window;
  spry_transposition transposition;
  spry_type type;
} spry_selection;

spry_selection spry_all_of(const spry_mat *A, spry_transposition transposition);

/* Makes the selection a CSR matrix, with a value map that refers to A's values. */
spry_status spry_mat_select(spry_mat *A, spry_side side, const spry_selection *selection,
                            spry_mat **B);

/* The permutation in the value map of a new CSR matrix, for its maker to write. */
spry_status spry_blank_permutation(spry_mat *B, spry_side side, spry_array *permutation);

/* Frees the value map of a selection. */
void spry_mat_forget_value_map(spry_mat *A);

/* Sets A's values by its value map from `source`, which is on that side and of A's type. */
spry_status spry_mat_gather(spry_mat *A, spry_side side, const void *source, bool conjugates);

/* A reference to a matrix whose arrays are op(A) in CSR: A itself if they are, or else a copy. */
spry_status spry_mat_as_csr(spry_op op, spry_mat *A, spry_side side, spry_mat **csr);
/* The same, and its arrays on that side. */
spry_status spry_mat_csr_arrays(spry_op op, spry_mat *A, spry_side side, spry_mat **csr,
                                spry_sparse *arrays);

/* convert.c */

/* Copies the selection into a format. A negative `hyb_width` leaves it to the context's option. */
spry_status spry_mat_extract(spry_mat *A, spry_side side, spry_selection selection,
                             spry_format format, int64_t hyb_width, spry_mat **B);

/* Copies A into a value type and a format, on its current side. */
spry_status spry_mat_recast(spry_mat *A, spry_type type, spry_format format, spry_mat **B);

/* plan.c */

/* What an operation runs on. A transposition remains only if there was no room for a copy. */
struct spry_route {
  spry_sparse arrays;
  spry_plan *plan;
  spry_transposition transposition;
};

/* Brings A to the side, and builds or refreshes what the task needs there. */
spry_status spry_mat_route(spry_op op, spry_mat *A, spry_side side, spry_task task, int64_t columns,
                           spry_route *route);

/* The rows of op(A), or their conjugates, from the arrays that its SpMVs run on. Where those are
 * by columns, `copy` gets a matrix for the caller to destroy. */
spry_status spry_mat_by_rows(spry_op op, spry_mat *A, spry_side side, spry_sparse *arrays,
                             spry_mat **copy);

/* The current plan of SpMV with op N; NULL if there is none. */
const spry_plan *spry_mat_product_plan(const spry_mat *A);

void spry_mat_drop_caches(spry_mat *A);

/* Whether SpMV reads the user's wrapped host array directly, so that no copy may lag behind it. */
static inline bool spry_reads_wrap(const spry_mat *A) {
  return A->values.borrowed[SPRY_ON_HOST] && spry_mat_side(A) == SPRY_ON_HOST;
}

/* Marks the cached copies of such a matrix as stale. */
spry_status spry_refresh_wrapped(spry_mat *A);

spry_status spry_route_stored(spry_op op, spry_mat *A, spry_side side, spry_route *route);
spry_status spry_prepare_stored(spry_op op, spry_mat *A);

/* Has A's SpMVs run on its own arrays, until its caches are dropped. */
static inline void spry_mat_forgo_plan(spry_mat *A) {
  A->caches.plans[SPRY_MULTIPLY].lacks_room = true;
}

/* Operands take priority over caches. If a call ran out of memory while A's caches held some, this
 * frees them and returns true: the call is worth a second try. */
bool spry_mat_makes_room(spry_mat *A, spry_status status);

/* Returns the status of that second try. If it ran out of memory too, caches are allowed again. */
spry_status spry_mat_retried(spry_mat *A, spry_status status);

/* multiply.c */

/* y = alpha op(A) x + beta y, on operands that are known to match. Unlike the public call, it never
 * frees a cache. */
spry_status spry_mat_multiply(spry_op op, spry_scalar alpha, spry_mat *A, spry_vec *x,
                              spry_scalar beta, spry_vec *y);

/* y = op(A) x */
static inline spry_status spry_apply_to(spry_op op, spry_mat *A, spry_vec *x, spry_vec *y) {
  return spry_mat_multiply(op, spry_real(1), A, x, spry_real(0), y);
}

/* The same for Y = A X, on column-major blocks with no gaps. */
spry_status spry_mat_multiply_columns(spry_mat *A, int32_t columns, spry_vec *X, spry_vec *Y);

/* y = A x, then dot_and_norm on `onto` and y: in one kernel where the plan allows. */
spry_status spry_spmv_dot(spry_mat *A, spry_vec *x, spry_vec *y, spry_vec *onto,
                          spry_epilogue epilogue);

/* A step towards the solution of op(A) x = b. NULL weights are ones. */
typedef struct {
  double keep, step;
  spry_vec *weights, *b;
} spry_relaxation;

/* y = keep x + step weights (b - op(A) x): in one kernel where the plan allows. */
spry_status spry_mat_relax(spry_op op, spry_mat *A, spry_relaxation r, spry_vec *x, spry_vec *y);

/* residual.c */

/* r = b - A x */
spry_status spry_residual(spry_mat *A, spry_vec *b, spry_vec *x, spry_vec *r);

/* The same with only the result rounded, and |b| + |A| |x|. A must have entries. */
spry_status spry_exact_residual(spry_mat *A, spry_vec *b, spry_vec *x, spry_vec *r);
spry_status spry_residual_terms(spry_mat *A, spry_vec *b, spry_vec *x, spry_vec *sizes);

/* triangular.c */

/* y = op(T)^-1 x, on operands that are known to match. Unlike the public call, it never frees a
 * cache. */
spry_status spry_mat_solve(spry_op op, spry_mat *A, const spry_triangle *T, spry_vec *x,
                           spry_vec *y);

/* Runs a kernel of search.h on A's arrays. `row` is the first with the fault, or
 * else the number of rows. */
spry_status spry_mat_find_row(spry_mat *A, spry_side side, spry_setup_id search, int32_t *row);
