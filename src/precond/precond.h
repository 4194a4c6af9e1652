/* A preconditioner is an operator that approximates A's inverse. Its set-up has two stages, so that
 * new values reuse the work on the pattern. */
#pragma once

#include "krylov/iteration.h"

#include <spry/distributed.h>

typedef struct spry_precond spry_precond;

enum { SPRY_MAX_LEVELS = 32 };

/* What users can ask about a hierarchy. */
typedef struct {
  int count;
  spry_level each[SPRY_MAX_LEVELS];
  char table[96 * (SPRY_MAX_LEVELS + 2)];
} spry_levels;

/* Each preconditioner provides one of these, as spry_NAME_precond. Any function but `apply` may be
 * NULL. After a failure, `compute` may be called again; `analyse` gets a new state. */
typedef struct {
  size_t state_bytes;
  const char *options;  /* the names of those that it takes */
  bool takes_operators; /* whether it gets all of A, and not its diagonal block */
  bool has_children;    /* whether it takes inner solvers */
  bool factorises;      /* whether `ordering`, `matching` and `overlap` apply to it */
  bool gathers;         /* whether one rank gets all of a distributed A, as a stored matrix */
  spry_status (*analyse)(spry_precond *); /* the work on A's pattern */
  spry_status (*compute)(spry_precond *); /* the work on its values */
  /* Does the first `apply`'s uploads and planning in advance. */
  spry_status (*prepare)(spry_precond *, spry_op);
  /* z = op(M) r, for two distinct vectors. Once it has run, it must neither allocate nor wait, so
   * that a graph can hold it. Unless the kind takes operators, it must not use A. */
  spry_status (*apply)(spry_precond *, spry_op, spry_vec *r, spry_vec *z);
  /* Collective, if it factorises. The first rank has computed it for a whole matrix, and the others
   * have a new state. Afterwards all of them apply it, to vectors on these blocks of rows. */
  spry_status (*spread)(spry_precond *, spry_partition *rows);
  void (*freeze)(spry_precond *);  /* lets go of any copy of A that only updates need */
  void (*destroy)(spry_precond *); /* what the state holds, however far set-up got */
} spry_precond_kind;

struct spry_precond {
  const spry_precond_kind *kind;
  const char *name;
  spry_mat *A;     /* square, of a floating-point type, in any format; NULL once M is frozen */
  spry_mat *whole; /* the matrix that A is, or is the diagonal block of; NULL with A */
  spry_options options;
  void *state;                /* the kind's own, which starts as zeros */
  spry_vec *inverse_diagonal; /* set if that is all of M, so that solvers can fuse it; M's own */
  const int32_t *user_rows;   /* if A is a reordered copy: each row's number in the user's matrix */
  const spry_partition *rows; /* if the user's matrix is distributed: those rows' global numbers */
  const int64_t *ghost_rows;  /* if A is a subdomain: those of the rows after the rank's own */
  spry_comm *comm;            /* A's */
  bool needs_host;            /* set if `apply` does wait, so that no graph can hold it */
  bool is_anchored;           /* set if the set-up has shown that no constant is a null vector */
  uint64_t analysed, computed; /* the versions of A's pattern and values; 0 after a failure */
  const spry_levels *levels;   /* the state's, if it has a hierarchy */
  char summary[384];           /* starts as the name */
};

#define SPRY_DECLARE_PRECOND(id, name) extern const spry_precond_kind spry_##id##_precond;
SPRY_PRECONDS(SPRY_DECLARE_PRECOND)

/* Wraps one that gathers, or that factorises with an overlap, where the matrix is distributed. */
extern const spry_precond_kind spry_schwarz_precond;

/* Wraps any other that factorises, where the matrix is spread over a process's devices. */
extern const spry_precond_kind spry_spread_precond;

/* For a kind's `spread`: each replaces the first rank's whole object by a distributed one. */
spry_status spry_spread_matrix(spry_partition *rows, spry_mat **A);
spry_status spry_spread_work_vector(const spry_mat *A, spry_vec **x);

/* The operator that the options name, set up. Call it within a scope. For "auto" that is jacobi, or
 * else none. */
spry_status spry_precond_make(spry_mat *A, const spry_options *options, spry_mat **M);

const char *spry_precond_name(const spry_options *options);
const spry_precond_kind *spry_precond_kind_for(const spry_options *options);

/* What is behind an operator; NULL if it is no preconditioner of ours. */
spry_precond *spry_precond_of(const spry_mat *M);

/* Collective. Sets the matrices of the system on which the method runs, and prepares them. */
spry_status spry_describe_system(spry_mat *A, spry_mat *M, const spry_method *method,
                                 spry_system *system);

/* An inner solver: a preconditioner, and any method around it. Its owner destroys both. */
typedef struct {
  spry_mat *precond, *inverse;
} spry_inner_solver;

/* Makes it for a square A, or gives it A's new values. Call it within a scope. */
spry_status spry_update_inner_solver(spry_mat *A, const spry_options *options,
                                     spry_inner_solver *inner);

/* Whether a preconditioner with these options runs an inner Krylov method, and so varies. */
bool spry_precond_varies(const spry_options *options);

/* Whether the method that the options name, if any, needs a positive definite preconditioner. */
static inline bool spry_must_be_definite(const spry_precond *M) {
  return M->options.method != SPRY_AUTO && spry_method_for(&M->options)->is_definite;
}

static inline int32_t spry_jacobi_block_size(const spry_options *options) {
  return options->block_size ? (int32_t)options->block_size : 4;
}

/* Whether applying it takes all ranks, even one with no rows. */
static inline bool spry_is_collective(const spry_precond *M) { return M->comm; }

/* The entries by which "auto" prices a rank's work. Threads choose as one device would. */
static inline double spry_entries_to_price(const spry_mat *A) {
  return (double)spry_mat_total_nnz(A) / (spry_are_threads(A->comm) ? 1 : spry_ranks_in(A->comm));
}

/* Brings M up to date with its matrix, in as few stages as will do. */
spry_status spry_precond_refresh(spry_precond *M);

/* The number, from 1, by which the user knows A's row number `row`. */
int64_t spry_user_row(const spry_precond *M, int64_t row);

/* The error for a pivot in A's row `row`, counting from 0. `fault` is what the pivot is, such as
 * "zero", and `remedy` what to try. */
spry_status spry_bad_pivot(const spry_precond *M, int64_t row, const char *fault,
                           const char *remedy);

/* The error for a row of A that no matching can give a pivot. */
spry_status spry_no_pivot(const spry_precond *M, int64_t row);

/* For the wrappers: one with no operator around it, which is yet to be refreshed. */
spry_status spry_precond_new(spry_mat *A, const spry_options *options, spry_precond **M);
void spry_precond_free(spry_precond *M);

/* Puts the operator around it, on A's columns. That takes it, even on failure. */
spry_status spry_precond_operator(const spry_mat *A, spry_precond *inner, spry_mat **M);

/* The type in which small systems and factors are computed. */
static inline spry_type spry_double_type(spry_type type) {
  return spry_is_complex(type) ? SPRY_C64 : SPRY_F64;
}
