/* A matrix in blocks, by its fields. A saddle point is [F G; B C], where F may have several fields,
 * and C is the block of the constraint. Every function here is collective. */
#pragma once

#include "distributed/fetch.h"
#include "precond/precond.h"

/* survey.c. A set of fields, or of kinds of diagonal entry, has a bit for each. */

enum { SPRY_NO_CONSTRAINT = -1 };

typedef struct {
  spry_vec *labels;  /* each row's field: the user's, or as found */
  spry_vec *kinds;   /* of the diagonal entries */
  spry_vec *weights; /* their inverses, or zero where they are zero or alone in their rows */
  uint32_t fields;   /* the set of those that have rows */
  uint32_t
      kinds_in[SPRY_MAX_FIELDS]; /* the set in each; if they were found, all are in the first */
  int constraint; /* the last field with a zero on its diagonal, or one with a sign of its own */
  bool has_zeros; /* whether it is the former */
} spry_survey;

/* Gives `rows` those of A, or just their values, and surveys them. The caller drops both, even on
 * failure. */
spry_status spry_take_survey(spry_mat *A, spry_rows *rows, spry_survey *survey);
void spry_drop_survey(spry_survey *survey);

/* Marks the rows whose labels are in the set by 1, and the others by 0. */
spry_status spry_mark_rows(spry_vec *labels, uint32_t set, spry_vec *marks);

/* blocks.c */

/* Some fields, which one solver takes. */
typedef struct {
  uint32_t fields;
  spry_vec *rows;   /* A's, in order */
  spry_vec *places; /* for each of A's columns and one more, how many before it are the part's */
  spry_halo *halo;  /* of A's ghosts in the part; NULL unless A is distributed */
  spry_inner_solver solver;
  bool is_unsymmetric; /* whether its own block is, if that is what the solver has */
  spry_vec *signs;     /* of the diagonal, if the preconditioner must be definite */
  spry_vec *r, *z;
} spry_part;

static inline int spry_first_field(const spry_part *p) { return __builtin_ctz(p->fields); }

static inline int64_t spry_part_size(const spry_part *p) {
  return p->halo ? p->halo->partition->size : p->rows->size;
}

/* A rank's rows, and the stored or distributed matrix that multiplies by them. */
typedef struct {
  spry_rows rows;
  spry_mat *matrix;
} spry_split_block;

/* The blocks of the constraint's Schur complement, and its inverse. */
typedef struct {
  spry_fetched all_G;
  spry_mat *product;            /* B W G, with the survey's weights W */
  spry_split_block assembled;   /* C less that, with its rows' signs made positive */
  spry_split_block given;       /* the user's matrix, likewise */
  spry_vec *signs, *weights;    /* of the first; those of F's rows */
  spry_vec *inverse_diagonal;   /* of the first */
  spry_vec *work[2], *outer[2]; /* for the rows of C and of F */

  /* What is added to the inverse diagonal under schur=auto. */
  bool has_convection, has_mass;
  spry_scalar mass;
  double scale; /* of the inverse diagonal, if nothing is added */
} spry_schur;

typedef struct {
  spry_mat *A;
  spry_side side;
  uint64_t pattern_version; /* of A's diagonal block; 0 unless all of this is whole */
  spry_rows rows;
  spry_survey survey;
  int64_t form;
  int64_t approximation; /* a choice of the option schur, or else SPRY_NO_SCHUR */
  int count;             /* of parts: with a Schur complement, F's and C's */
  spry_part parts[SPRY_MAX_FIELDS];
  spry_split_block blocks[SPRY_MAX_FIELDS][SPRY_MAX_FIELDS];
  spry_schur schur;
} spry_split;

enum { SPRY_NO_SCHUR = -1 };

static inline bool spry_must_be_hermitian(const spry_precond *M) {
  return M->options.method != SPRY_AUTO && spry_method_for(&M->options)->is_hermitian;
}

/* Finds the rows of a part that has its fields. */
spry_status spry_make_part(const spry_split *s, spry_part *p);
void spry_drop_part(spry_part *p);

/* to = from on the part's rows. */
spry_status spry_restrict(const spry_part *p, spry_vec *from, spry_vec *to);

/* Gives the rows of block (i, j) their values, and makes them first if need be. */
spry_status spry_cut_block(spry_split *s, int i, int j);

/* Likewise for a block's matrix, from its rows, which are those of this part. */
spry_status spry_finish_block(const spry_split *s, const spry_part *p, spry_split_block *block);
void spry_drop_block(spry_split_block *block);

/* Finds the signs of the diagonal of a block's rows, as the kernel sign_row does. */
spry_status spry_sign_rows(const spry_split *s, spry_mat *rows, bool orients, spry_vec *kinds,
                           spry_vec **signs);

/* A vector for a part's rows, unless there is one. It has its memory, so that using it allocates
 * nothing. */
spry_status spry_part_vector(const spry_split *s, const spry_part *p, spry_vec **x);

/* solvers.c */

/* Sets up a part's solver for a matrix, or gives it new values. Unless its options name one, it has
 * this preconditioner. */
spry_status spry_update_part_solver(const spry_precond *M, spry_part *p, spry_mat *matrix,
                                    int64_t precond);
void spry_drop_part_solver(spry_part *p);

/* The same for the part's own block, which gets its share of A's modes and fields. */
spry_status spry_update_block_solver(const spry_precond *M, spry_part *p, spry_mat *block);

/* schur.c */

/* Needs the blocks' rows, of which it leaves G's scaled. */
spry_status spry_assemble_schur(spry_split *s);

/* Needs the blocks' matrices and F's solver. Sets up C's. */
spry_status spry_update_schur_solver(const spry_precond *M, spry_split *s);

spry_status spry_prepare_schur(const spry_split *s, spry_op op);

/* z = op(S)^-1 r, roughly. It may overwrite r. */
spry_status spry_solve_schur(const spry_split *s, spry_op op, spry_vec *r, spry_vec *z);

const char *spry_schur_name(const spry_split *s);
void spry_drop_schur(spry_schur *c);
