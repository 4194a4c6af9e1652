/* Workers solve on a copy of the user's matrix that is distributed in another way: the leaders of
 * the ranks that share GPUs, or a thread for each of a process's devices. All calls here are
 * collective on the user's ranks, within a scope, and are made on the user's thread. */
#pragma once

#include "matrix/operand.h"
#include "matrix/workspace.h"

/* The partition that a vector lies on, as a matrix numbers them. */
typedef enum { SPRY_ROW_AXIS, SPRY_COLUMN_AXIS } spry_axis;

typedef struct {
  int number;   /* in this process */
  bool is_idle; /* as on a rank that leaves the work to its leader, and has no partitions */
  spry_context *ctx;
  spry_comm *comm;
  spry_partition *partitions[2];
} spry_worker;

typedef struct {
  spry_status (*run)(spry_worker *, void *data);
  void *data;
  void (*aside)(void *data); /* see spry_step_aside */
} spry_work;

/* So many bytes for each of the user's rows, on the host. */
typedef struct {
  char *data;
  int64_t bytes, step;
} spry_host_rows;

/* A matrix to copy. Without its off-diagonal blocks, each rank's rows stand alone. */
typedef struct {
  spry_mat *A;
  bool only_diagonal_blocks;
  bool with_hints; /* its modes and fields */
} spry_original;

typedef struct spry_workers spry_workers;

typedef struct {
  spry_status (*run)(spry_workers *, const spry_work *);
  /* Between the user's rows and a worker's, in x, which an idle worker lacks. */
  spry_status (*move)(spry_workers *, spry_worker *, spry_axis, bool to_worker, spry_host_rows,
                      spry_vec *x);
  /* Gives a worker's entries their indices, or their values, in the workspace's memory. */
  spry_status (*send_entries)(spry_workers *, spry_worker *, spry_original, spry_workspace *,
                              spry_entry_arrays *);
  /* The same workers, with the rows of A's Schur matrix where they have those of its field. The
   * caller destroys them, even on failure. */
  spry_status (*for_schur)(const spry_workers *, spry_mat *A, spry_workers **);
  void (*destroy)(spry_workers *);
} spry_workers_kind;

struct spry_workers {
  const spry_workers_kind *kind;
  int64_t references;
  spry_comm *comm; /* the user's */
  spry_options options;
  bool joins_ranks; /* so that a worker has several diagonal blocks of the user's */
  spry_side side;   /* to which entries are sent */
  char summary[96];
  const spry_work *work; /* that is under way */
  int count;
  spry_worker each[SPRY_MAX_DEVICES];
};

#define SPRY_FOR_WORKERS(w, workers) \
  for (spry_worker *w = (workers)->each; w < (workers)->each + (workers)->count; w++)

/* workers.c */

/* What a preconditioner needs of the workers' rows. */
typedef struct {
  bool keeps_order;  /* each rank's must stay together, and in their order */
  int32_t node_size; /* so many at a time must stay on one worker */
} spry_row_needs;

/* Whether the options have workers solve for A. If so, the second call makes them. */
spry_status spry_wants_workers(spry_mat *A, const spry_options *options, bool *wants);
spry_status spry_workers_create(spry_mat *A, const spry_options *options, spry_row_needs needs,
                                spry_workers **workers);
void spry_workers_destroy(spry_workers *workers);

static inline spry_workers *spry_workers_keep(spry_workers *workers) {
  workers->references++;
  return workers;
}

/* The same options, for a solver that must do the work itself. */
spry_options spry_options_on_workers(spry_options options);

/* Whether the user's ranks might succeed where their leaders have failed in this way. */
static inline bool spry_is_too_much(spry_status status) {
  return status == SPRY_ERR_MEMORY || status == SPRY_ERR_LIMIT;
}

/* Runs the work on all that are not idle, as a scope of theirs. Every rank gets its status. */
spry_status spry_run_work(spry_workers *workers, const spry_work *work);
#define SPRY_WORK(workers, ...) spry_run_work(workers, &(spry_work){.run = __VA_ARGS__})

/* For each process's first worker, in the middle of its work: has all ranks call its `aside`. */
spry_status spry_step_aside(spry_workers *workers);

/* Copies a block to a column-major one on each worker, whose vector is made if none fits, or back.
 */
spry_status spry_send_block(spry_workers *workers, spry_axis axis, const spry_operand *X,
                            spry_vec *copies[]);
spry_status spry_fetch_block(spry_workers *workers, spry_axis axis, spry_vec *const copies[],
                             const spry_operand *X);

/* The first of them for a row-major block with no gaps, which stays so. */
spry_status spry_send_rows(spry_workers *workers, spry_vec *x, int32_t width, spry_vec *copies[]);
void spry_drop_vectors(spry_vec *copies[]);

/* copies.c */

/* A matrix on each worker. */
typedef struct {
  spry_mat *each[SPRY_MAX_DEVICES];
  bool has_pattern;
  uint64_t version; /* of the original; 0 unless they all have its values */
} spry_copies;

/* Makes the copies, or gives them A's values if those have changed. */
spry_status spry_update_copies(spry_workers *workers, spry_original original, spry_copies *copies,
                               bool *has_changed);
void spry_drop_matrices(spry_mat *each[]);

/* leaders.c and devices.c. The caller destroys the workers, even on failure. */

spry_status spry_wants_leaders(spry_mat *A, const spry_options *options, bool *wants);
spry_status spry_make_leaders(spry_mat *A, const spry_options *options, bool keeps_order,
                              spry_workers **workers);

spry_status spry_wants_devices(spry_mat *A, const spry_options *options, bool *wants);
spry_status spry_make_devices(spry_mat *A, const spry_options *options, int32_t node_size,
                              spry_workers **workers);
