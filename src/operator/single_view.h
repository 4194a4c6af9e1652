/* A matrix as an operator on vectors in single precision, with no second matrix behind it. */
#pragma once

#include "matrix/single.h"

/* A numbering of the rows: which row comes at each place, and each row's place. Both are NULL for
 * the rows' own. */
typedef struct {
  spry_vec *order, *places;
} spry_renumbering;

/* The one that the plan of a stored A has, which keeps neighbours together. The caller destroys the
 * vectors, even on failure. */
spry_status spry_numbering_of_plan(spry_mat *A, spry_renumbering *numbering);

/* Whether A's plan can keep its values in single precision too. */
bool spry_plan_can_round(const spry_mat *A);

/* An operator that is a square, stored A on vectors in single precision, in the numbering of A's
 * plan, which it borrows. Only spry_mat_relax with op N is fast, and only while a plan that can
 * round lasts. It may round further if only the constant among the smooth vectors matters. */
spry_status spry_single_view(spry_mat *A, spry_renumbering numbering, bool keeps_only_constants,
                             spry_mat **handle);

/* Whether the matrix is such a view, and has lost that plan. */
bool spry_has_lost_plan(const spry_mat *handle);
