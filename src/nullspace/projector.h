/* The orthogonal projection that takes a few vectors out of any other: x -= Z Z^H x. The basis Z is
 * a sparse matrix, so one vector can be cut into any number of components at no further cost. All
 * calls are collective. */
#pragma once

#include "context/arena.h"
#include "matrix/matrix.h"

typedef struct {
  int64_t count;   /* on all ranks */
  int32_t *of_row; /* each row's, or -1 for none; NULL puts all rows in the first */
} spry_components;

typedef struct {
  spry_mat *Z; /* this rank's rows, with all the columns; NULL if there are none */
  spry_comm *comm;
  int64_t rank; /* the columns that are not zero */
  spry_vec *coefficients;
  spry_arena arena;
  spry_scalar *sums; /* the coefficients, on their way between the ranks */
} spry_projector;

/* Z gets a column for each of these vectors on each component. They have an element for each of A's
 * rows, and must be orthogonal. Free it even after a failure. */
spry_status spry_make_projector(const spry_mat *A, spry_components components, int count,
                                spry_vec *const *vectors, spry_projector *p);
void spry_free_projector(spry_projector *p);

/* In place. `removed` may be NULL, and otherwise gets the norm of what was taken out. */
spry_status spry_project(const spry_projector *p, spry_vec *x, double *removed);

/* A sum of Z's columns, with factors that are positive and all different. */
spry_status spry_mix_columns(const spry_projector *p, spry_vec *x);

/* The operator that applies `before`, op(B) and `after`, for op N or H. They must outlive it. */
spry_status spry_projected_operator(const spry_projector *before, spry_op op, spry_mat *B,
                                    const spry_projector *after, spry_mat **made);
