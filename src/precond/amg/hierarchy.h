/* Smoothed aggregation. doc/kernels.md says how a level is made, and why the cycle needs only the
 * tentative prolongation and restriction. Whatever takes a hierarchy is collective. */
#pragma once

#include "backend/kernels/setup/nodes.h"
#include "distributed/fetch.h"
#include "operator/single_view.h"
#include "precond/amg/cycle.h"
#include "precond/precond.h"

/* The patterns of the next level's matrix R A P and of its factors, which have values only while it
 * is being summed. */
typedef struct {
  spry_mat *strong; /* A's strong entries, which smooth P and R; NULL if all entries do */
  spry_vec *mode;   /* a lone one that those must preserve, with its ghosts; NULL for ones */
  bool smooths_P, smooths_R;
  spry_rows P, product;
  spry_fetched all_T, all_A, all_P;
  int32_t modes, node_size;
  spry_mat *AP;    /* only with several modes */
  bool has_blocks; /* whether dense ones join the nodes */
} spry_galerkin;

typedef struct {
  spry_cycle_level cycle;
  spry_rows rows;            /* the matrix, as the set-up takes it */
  spry_mat *rounded;         /* its local part in single precision, if the cycle needs that */
  spry_vec *all_weights;     /* the smoother's, and then the ghosts' */
  spry_renumbering nearby;   /* of the rows, which keeps neighbours together */
  spry_renumbering in_cycle; /* the same, borrowed, if the cycle's vectors are in it */
  bool is_solved;            /* by the coarse solver */

  /* The link to the next level, on all but the last. */
  spry_mat *restriction, *prolongation; /* T^H and T, which involve no other rank */
  bool is_shed;                         /* whether all that is left of them is the pattern of T */
  spry_galerkin galerkin;
  spry_halo *gathering; /* NULL, or names this rank's rows of a next level that has fewer ranks */
  spry_fetched gathered;

  spry_level report;
} spry_amg_level;

/* A copy of the user's matrix with each node's unknowns together. */
typedef struct {
  spry_rows given;
  spry_mat *copy;
  spry_vec *r, *z;            /* what the cycle then takes and gives */
  spry_renumbering numbering; /* on one rank */
  spry_halo *moving;          /* on several: it names this rank's rows of the copy */
  spry_fetched fetched;
} spry_regrouping;

typedef struct {
  const spry_precond *M;
  spry_mat *A; /* M's, or the regrouped copy */
  spry_context *ctx;
  spry_comm *comm;
  spry_side side;
  spry_type type, cycle_type; /* the set-up is always in A's type */
  spry_vec *exponent;         /* of the vector that a cycle in single precision is applied to */
  uint64_t pattern_version;   /* of the user's entries; 0 unless the hierarchy is whole */
  bool is_hermitian, uses_l1;
  bool is_stretched;      /* whether the elements are, so that the signs of links count */
  bool has_only_constant; /* as its mode */
  bool has_found_rotations;
  bool ignores_modes; /* that were given, since they do not fit */
  spry_nodes nodes;   /* as the matrix shows them; of size 1 if hints have been taken instead */
  spry_regrouping regrouping;
  spry_vec *links;     /* which of them were strong and weak when the aggregates were made */
  bool seems_singular; /* whether a level of this rank is, or is near it */
  int stride;          /* between the ranks that have rows of the latest level */
  int count;
  spry_amg_level levels[SPRY_MAX_LEVELS];
  spry_inner_solver coarse;
  double complexity;
  spry_levels report;
} spry_hierarchy;

static inline int32_t spry_rows_on(const spry_amg_level *l) { return l->rows.local->shape.rows; }

static inline bool spry_is_rounded(const spry_hierarchy *h) { return h->cycle_type != h->type; }

/* For a matrix that has proved too delicate for single precision, unless the user has asked for it.
 */
static inline void spry_leave_single(spry_hierarchy *h) {
  h->seems_singular = true;
  if (h->M->options.single == SPRY_AUTO) h->cycle_type = h->type;
}

/* The share of a size below which a coarse entry is rounding error. */
static inline double spry_noise_in(spry_type type) { return 8 * spry_epsilon_of(type); }

/* A vector that is placed as the user's matrix is. The caller destroys it, even on failure. */
static inline spry_status spry_amg_vector(const spry_hierarchy *h, spry_type type, int64_t size,
                                          spry_vec **x) {
  return spry_mat_typed_vector(h->M->A, type, size, x);
}

static inline void spry_drop_vector(spry_vec **x) {
  spry_vec_destroy(*x);
  *x = NULL;
}

static inline spry_status spry_amg_place(const spry_hierarchy *h, spry_mat *A) {
  return h->side == SPRY_ON_HOST ? spry_mat_place(A, SPRY_HOST_ONLY) : SPRY_OK;
}

/* finest.c */

/* Gives A's rows the form that the set-up takes, or just their values. */
spry_status spry_take_rows(const spry_hierarchy *h, spry_mat *A, spry_rows *rows);

/* survey.c: all of these need the first level's rows. */

/* Also finds whether the elements are stretched. The nodes have size 1 if it finds none. */
spry_status spry_survey(spry_hierarchy *h, spry_nodes *nodes);

/* Whether so many links have changed between strong and weak, since they were noted, that the
 * aggregates no longer suit. */
spry_status spry_note_links(spry_hierarchy *h);
spry_status spry_has_gone_stale(const spry_hierarchy *h, bool *is_stale);

/* modes.c: it may regroup the matrix. The caller frees the vectors, even on failure. */
spry_status spry_choose_modes(spry_hierarchy *h, spry_modes *modes);

/* rotations.c: gives nodes of 2 or 3 unknowns their rigid-body modes, if the matrix shows any. */
spry_status spry_find_rotations(const spry_hierarchy *h, spry_modes *modes);

/* regroup.c */

/* Puts a copy in the place of A and of the first level's rows, if the nodes' unknowns are apart. */
spry_status spry_regroup(spry_hierarchy *h);
/* Gives that copy the values of the given rows. */
spry_status spry_update_regrouping(spry_hierarchy *h);
void spry_drop_regrouping(spry_regrouping *g);

/* From the user's r to the copy's, and from the copy's z to the user's. */
spry_status spry_enter_regrouping(const spry_regrouping *g, spry_vec *r);
spry_status spry_leave_regrouping(const spry_regrouping *g, spry_vec *z);

/* operators.c: what the cycle multiplies by, in its own type and numbering. */

/* Gives a level's cycle its matrix and its weights, or just their values. One of another type is
 * made anew. */
spry_status spry_update_cycle(const spry_hierarchy *h, spry_amg_level *l);
void spry_drop_cycle(spry_amg_level *l);

/* Gives it the P and R that involve no other rank. */
spry_status spry_make_transfers(const spry_hierarchy *h, spry_amg_level *l);

/* weights.c: finds the smoother's weights, and a first bound on their spectrum. The sizes are those
 * of the kernel weigh_row. */
spry_status spry_weigh_level(spry_hierarchy *h, spry_amg_level *l, spry_vec *sizes);
spry_status spry_tune_smoother(const spry_hierarchy *h, spry_amg_level *l);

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

/* coarsen.c: adds a level, unless the last cannot be coarsened. The modes become those of the new
 * level. */
spry_status spry_coarsen(spry_hierarchy *h, spry_modes *modes);

/* The T of a lone mode follows from its pattern, which is all that a rounded cycle need keep. */
void spry_shed_tentative(spry_amg_level *l);
spry_status spry_restore_tentative(const spry_hierarchy *h, spry_amg_level *l);

/* galerkin.c */

/* T has the coarse partition's halo. A smoothed product with more than `most` entries is made with
 * unsmoothed P and R instead. */
spry_status spry_make_galerkin(const spry_hierarchy *h, spry_amg_level *l, spry_rows T,
                               int64_t most);
spry_status spry_update_galerkin(const spry_hierarchy *h, spry_amg_level *l);
void spry_drop_galerkin(spry_galerkin *g);

/* gather.c: moves the next level, which has so many rows, to fewer ranks if that pays. */
spry_status spry_choose_ranks(spry_hierarchy *h, spry_amg_level *l, int64_t rows, bool is_stalled,
                              spry_modes *modes);

static inline int spry_ranks_in_use(const spry_hierarchy *h) {
  return (spry_ranks_in(h->comm) - 1) / h->stride + 1;
}

/* coarsest.c: sets up the solver of the last level, which lies on one rank. */
spry_status spry_update_coarse_solver(spry_hierarchy *h, spry_vec *sizes);
spry_status spry_link_coarse_solver(const spry_hierarchy *h, spry_amg_level *l);

/* report.c: adds up the ranks' figures, of which each level has only its own bytes so far. */
spry_status spry_report_hierarchy(spry_hierarchy *h);
void spry_summarise_hierarchy(const spry_hierarchy *h, spry_precond *M);
