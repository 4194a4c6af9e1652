/* Smoothed aggregation. doc/kernels.md says how a level is made, and why the cycle needs only the
 * tentative prolongation and restriction. Whatever takes a hierarchy is collective. */
#pragma once

#include "distributed/fetch.h"
#include "precond/amg/cycle.h"
#include "precond/precond.h"

enum { SPRY_MAX_LEVELS = 32, SPRY_MAX_ROW_BLOCKS = 8 };

/* The patterns of the next level's matrix R A P and of its factors, which have values only during
 * the numeric phase. R and R A come in row blocks, so that few of their values exist at once. */
typedef struct {
  spry_mat *strong; /* A's strong entries, which smooth P and R; NULL if all entries do */
  spry_vec *mode;   /* that those must preserve, with its ghosts; NULL for ones */
  bool smooths_P, smooths_R;
  spry_rows P, product;
  spry_fetched all_T, all_A, all_P;
  int modes, row_blocks;
  spry_mat *R[SPRY_MAX_ROW_BLOCKS], *RA[SPRY_MAX_ROW_BLOCKS];
} spry_galerkin;

typedef struct {
  spry_cycle_level cycle;
  spry_rows rows;        /* the matrix, as the set-up takes it */
  spry_vec *all_weights; /* the smoother's, and then the ghosts' */
  bool is_solved;        /* by the coarse solver */

  /* The link to the next level, on all but the last. */
  spry_mat *restriction, *prolongation; /* T^H and T, which involve no other rank */
  spry_galerkin galerkin;
  spry_halo *gathering; /* NULL, or names this rank's rows of a next level that has fewer ranks */
  spry_fetched gathered;

  spry_level report;
} spry_amg_level;

typedef struct {
  const spry_precond *M;
  spry_context *ctx;
  spry_comm *comm;
  spry_side side;
  spry_type type;
  uint64_t pattern_version; /* of the user's entries; 0 unless the hierarchy is whole */
  bool is_hermitian, uses_l1;
  int stride; /* between the ranks that have rows of the latest level */
  int count;
  spry_amg_level levels[SPRY_MAX_LEVELS];
  spry_inner_solver coarse;
  char table[96 * (SPRY_MAX_LEVELS + 2)];
} spry_hierarchy;

static inline int32_t spry_rows_on(const spry_amg_level *l) { return l->rows.local->shape.rows; }

/* The share of a size below which a coarse entry is rounding error. */
static inline double spry_noise_in(spry_type type) { return 8 * spry_epsilon_of(type); }

/* A vector that is placed as the user's matrix is. The caller destroys it, even on failure. */
static inline spry_status spry_amg_vector(const spry_hierarchy *h, spry_type type, int64_t size,
                                          spry_vec **x) {
  return spry_mat_typed_vector(h->M->A, type, size, x);
}

static inline spry_status spry_amg_place(const spry_hierarchy *h, spry_mat *A) {
  return h->side == SPRY_ON_HOST ? spry_mat_place(A, SPRY_HOST_ONLY) : SPRY_OK;
}

/* finest.c */

/* Gives the first level its rows, or just their values. */
spry_status spry_take_finest(spry_hierarchy *h);

/* Gives a level the matrix for its cycle, or just its values. */
spry_status spry_update_level(const spry_hierarchy *h, spry_amg_level *l);

/* weights.c: the sizes are those of the kernel weigh_row. */
spry_status spry_tune_smoother(const spry_hierarchy *h, spry_amg_level *l, spry_vec *sizes);

/* aggregate.c: work within a rank, apart from the ghosts' ratings. */

typedef struct {
  int32_t count;
  spry_vec *starts, *members; /* nodes, by aggregate */
} spry_aggregates;

/* Also finds the level's strong entries. The caller frees the vectors, even on failure. */
spry_status spry_aggregate(const spry_hierarchy *h, spry_amg_level *l, int32_t node_size,
                           spry_aggregates *aggregates);

/* Gives the strong entries their values. */
spry_status spry_lump(const spry_workspace *w, const spry_amg_level *l);

/* coarsen.c: adds the pattern of a level, unless the last cannot be coarsened. The modes become
 * those of the new level. */
spry_status spry_coarsen(spry_hierarchy *h, spry_modes *modes);

/* galerkin.c */

/* T has the coarse partition's halo. A smoothed product with more than `most` entries is made with
 * unsmoothed P and R instead. */
spry_status spry_galerkin_symbolic(const spry_hierarchy *h, spry_amg_level *l, spry_rows T,
                                   int64_t most);
spry_status spry_galerkin_numeric(const spry_hierarchy *h, spry_amg_level *l);
void spry_drop_galerkin(spry_galerkin *g);

/* gather.c: moves the next level, which has so many rows, to fewer ranks if that pays. Either way
 * the level gets its P and R. */
spry_status spry_choose_ranks(spry_hierarchy *h, spry_amg_level *l, int64_t rows, bool is_stalled,
                              spry_modes *modes);

static inline int spry_ranks_in_use(const spry_hierarchy *h) {
  return (spry_ranks_in(h->comm) - 1) / h->stride + 1;
}

/* coarsest.c: sets up the solver of the last level, which lies on one rank. */
spry_status spry_update_coarse_solver(spry_hierarchy *h, spry_vec *sizes);

/* report.c: adds up the ranks' figures, of which each level has only its own bytes so far. */
spry_status spry_report_hierarchy(spry_hierarchy *h, spry_precond *M);
