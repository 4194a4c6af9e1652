/* The part of a backend that works on matrices. */
#ifndef SPRY_BACKEND_MATRIX_KERNELS_H
#define SPRY_BACKEND_MATRIX_KERNELS_H

#include "backend/backend.h"
#include "backend/kernels/setup.h"

/* What a plan is for. */
typedef enum {
  SPRY_MULTIPLY,
  SPRY_MULTIPLY_BLOCKS, /* names only a second plan, for when the first takes no blocks */
  SPRY_SOLVE_LOWER,
  SPRY_SOLVE_UPPER,
  SPRY_SOLVE_UNIT_LOWER,
  SPRY_SOLVE_UNIT_UPPER,
  SPRY_TASKS
} spry_task;

SPRY_SHARED bool spry_is_product(spry_task task) { return task <= SPRY_MULTIPLY_BLOCKS; }

SPRY_SHARED bool spry_is_upper(spry_task task) {
  return task == SPRY_SOLVE_UPPER || task == SPRY_SOLVE_UNIT_UPPER;
}

SPRY_SHARED bool spry_is_unit(spry_task task) { return task >= SPRY_SOLVE_UNIT_LOWER; }

/* A backend's cached way to do one task with one matrix; each backend extends it. */
typedef struct {
  bool fuses; /* whether a product can project its result, or relax */
  bool takes_blocks, holds_cg;
  char summary[512];
} spry_plan;

/* Element (i, j) is data[i * row_step + j * column_step]. One of the steps is 1. */
typedef struct {
  void *data;
  int64_t row_step, column_step;
} spry_dense;

/* y = alpha F x + beta y, where y is not read if beta is zero. In a product F is the matrix, and in
 * a solve it is left T^-1 right for a triangle T; only then may x be y. */
typedef struct {
  spry_task task;
  spry_scalar alpha, beta;
  int32_t columns;
  spry_dense x, y;
  const void *left, *right; /* NULL for ones */

  /* Only in a product with no plan. */
  bool transposed, conjugated;

  /* Only for a plan that fuses: y = A x together with the `project` sweep over `onto` and y. */
  const void *onto;
  spry_scalars *scalars;
  spry_scalar_update update;

  /* The same: y = keep x + alpha left (right - A x), as in the `relax` sweep. */
  bool relaxes;
  spry_scalar keep;
} spry_product;

/* Some iterations of CG, as krylov/cg.c takes them with a diagonal preconditioner. */
typedef struct {
  int32_t iterations;   /* at most SPRY_MAX_BATCH */
  const void *diagonal; /* NULL for ones */
  void *d, *r, *p, *ap;
  spry_scalars *scalars;
} spry_cg_run;

struct spry_matrix_kernels {
  /* Its items are never zero. */
  spry_status (*pass)(spry_device *, const spry_pass *);
  /* Turns `count` counts into count + 1 offsets, in place. They mean nothing if the total, which is
   * on the host when this returns, passes 32 bits. */
  spry_status (*scan)(spry_device *, int32_t *counts, int64_t count, int64_t *total);
  /* A stable sort of keys below `groups`: order[offsets[g]] up to order[offsets[g + 1]] are the
   * places of the keys that equal g. There may be no keys. */
  spry_status (*group)(spry_device *, const int32_t *keys, int32_t count, int32_t groups,
                       int32_t *offsets, int32_t *order);

  /* Without a plan, these run on the format's own arrays. y is never empty. */
  spry_status (*multiply)(spry_device *, const spry_sparse *, spry_plan *, const spry_product *);
  spry_status (*solve)(spry_device *, const spry_sparse *, spry_plan *, const spry_product *);

  /* Incomplete LU in place, on a square CSR matrix with entries: L, which has ones on its diagonal,
   * replaces the part below it. A row with no diagonal entry eliminates nothing. The plan, if any,
   * is for SPRY_SOLVE_UNIT_LOWER and may be stale. `work` has an element for each row, and one
   * more. Each pivot takes the share `relax` of the fill that its row drops. */
  spry_status (*factor)(spry_device *, const spry_sparse *, spry_plan *, double relax,
                        int32_t *work);

  /* Optional: plans. A frugal one keeps no copy of the entries, and there may be none to offer. */
  spry_status (*build_plan)(spry_device *, const spry_sparse *, spry_task, bool frugal,
                            spry_plan **);
  spry_status (*refresh_plan)(spry_device *, const spry_sparse *, spry_plan *);
  void (*drop_plan)(spry_device *, spry_plan *);
  /* Optional, and only with a plan that holds CG. Where memory is short it runs nothing. */
  spry_status (*run_cg)(spry_device *, const spry_sparse *, spry_plan *, const spry_cg_run *,
                        bool *has_run);
  /* Optional: whether the task should get a CSR copy of the matrix. */
  bool (*wants_csr)(const spry_device *, const spry_sparse *, spry_task, int64_t columns);
  /* Optional: fails if caches cannot be built or refreshed just now. */
  spry_status (*allow_set_up)(spry_device *);
};

#endif
