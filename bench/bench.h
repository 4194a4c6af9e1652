/* spry bench: Spry, through its public API, beside a baseline in the same run. Like the rest of the
 * program, everything here exits if something fails. */
#pragma once

#include "figures.h"

typedef struct operation operation;
typedef struct baseline baseline;

/* What each side must do: make Y from A and X. Both blocks are whole vectors with no gaps. */
typedef struct {
  const operation *kind;
  const baseline *rival;
  spry_context *ctx;
  spry_mat *A;
  spry_op op;
  spry_triangle triangle;
  const char *method; /* the options that name it, in a whole solve */
  spry_block X, Y;
} task;

/* Of a preconditioner's set-up: the factors from the matrix, the factors from new values, and
 * everything from the matrix to the end of the first application, or of a whole solve. */
enum { FACTOR, REFACTOR, FIRST_USE, STAGES };
typedef struct {
  double us[STAGES];
} stages;

/* One side's figures. `us` is for one call or one iteration, and infinite if the side declines. */
typedef struct {
  double us;
  double pass_us; /* Spry's one pass over the matrix, which in an iteration is its SpMV */
  double plan_us;
  double allocation_us; /* of the baseline's plan, which its plan_us leaves out */
  int64_t plan_bytes, iterations;
  stages set_up;
  double residual; /* of a whole solve */
} timing;

/* One way for a baseline to do a task. It leaves its result in Y. */
typedef struct {
  const char *name;
  timing (*time)(const task *t, int variant);
  const operation *kind; /* NULL if it does them all */
  int variant;
  bool repeatable;
} algorithm;

struct baseline {
  const algorithm *algorithms; /* up to one with no name */

  /* The clock and the memory of the device that both sides run on. */
  double (*seconds)(spry_context *ctx, void (*run)(void *), void *data);
  double (*copy_rate)(spry_context *ctx); /* bytes read and written in a second */

  /* Each of these is NULL for a baseline that has no such thing. */
  timing (*time_sliced)(const task *t); /* the SpMV with a matrix in SELL */
  double (*pinned_us)(const task *t, spry_side to, int64_t bytes); /* a copy to or from the GPU */
  double (*triad_rate)(void); /* of the host, in bytes a second */
};

extern const baseline cusparse_baseline, one_thread_baseline;

/* The baseline at its best. */
typedef struct {
  const char *name; /* NULL where Spry is timed alone */
  int variant;
  timing best;
  double repeatable_us; /* 0 if it has no such algorithm */
  spry_vec *result;     /* for the caller to destroy */
} mark;

/* A field that only some operations have: a word, or else a number. */
typedef struct {
  const char *name, *word;
  double number;
} note;

enum { MAX_NOTES = 16 };

/* A line of the output. */
typedef struct {
  task task; /* as the baseline had it */
  mark baseline;
  timing spry;
  double error;
  const char *rhs;       /* in a word, where a solve has more than one kind */
  double best_format_us; /* of the baseline, or 0 if it has only CSR */
  note notes[MAX_NOTES];
  int note_count;
} outcome;

typedef struct campaign campaign;

struct operation {
  const char *name;
  const char *suite[12];
  bool tiles_too;  /* whether the tiled real matrices are in its suite */
  bool folder_too; /* and whether all of their folder is, each matrix as it is */
  bool needs_square;
  bool takes_rhs; /* whether the campaign is to hold the right-hand sides of the matrix's file */
  bool uploads;   /* whether it needs a GPU, and a matrix that has not been there yet */

  /* Takes a task with only its matrix, in CSR, and calls `compete` for each of its cases. */
  void (*run)(campaign *s, const arguments *args, task t);
  timing (*time)(const task *t);                 /* Spry's side, on a matrix with no plan yet */
  void (*time_more)(const task *t, outcome *to); /* NULL, or adds notes after `time` */

  /* For a solver. If `compared_iterations` is not 0, the results come from a solve that short. */
  const char *solver_options;
  int iterations, compared_iterations;
};

extern const operation spmv_operation, spmm_operation, trsv_operation, cg_operation, ilu_operation,
    bicgstab_operation, gmres_operation, amg_operation, mixed_operation, solve_operation,
    steps_operation, upload_operation, assemble_operation, calls_operation;

/* bench.c */

/* Times Spry on copies of `csr` in the formats asked for, and prints each beside the baseline. */
void compete(campaign *s, spry_mat *csr, const outcome *start);

/* report.c */

/* Prints the outcome of Spry's work on A, and keeps its ratio. */
void report(campaign *s, const spry_mat *A, const outcome *o);
void add_number(outcome *o, const char *name, double number);
void add_word(outcome *o, const char *name, const char *word);

/* measure.c */

/* The time of one call of `run`, warmed up. */
double median_us(const task *t, void (*run)(void *), void *data);

/* The same for a set-up, which times its own stages by the wall clock. */
stages median_stages(void (*set_up)(void *, double *us), void *data);

/* Times `prepare` once and then `run`, each of which takes the task. */
timing time_spry(const task *t, void (*prepare)(void *), void (*run)(void *));

/* Times each of the baseline's algorithms. */
mark race(const task *t);

/* The relative difference of Y, which this spoils, from the baseline's result. */
double error_of(const task *t, const mark *m);
bool agrees(const task *t, double error);

spry_vec *new_vector(const task *t, int64_t size);
spry_vec *random_vector(const task *t, int64_t size);

/* Gives the task a random X and a Y, of one column each, and takes them back. */
void add_vectors(task *t);
void destroy_vectors(const task *t);

/* triad.c */

/* Measured at the first call. */
double triad_rate(void);

/* spmm.c */

enum { MAX_WIDTHS = 64, USUAL_WIDTH = 8 };

/* Reads the list that --columns takes, and returns its length. */
int parse_widths(const char *list, int64_t *widths);

/* krylov.c */

enum { GMRES_RESTART = 30 };

/* How many iterations a solve may run, and how many it has. */
typedef struct {
  int64_t limit, iterations;
} progress;

/* Puts in `spent` the time of a whole solve over its iterations. `solve` obeys and updates *p. */
void time_solves(const task *t, void (*solve)(void *), void *data, progress *p, timing *spent);

/* SpMV or SpMM, by the task's columns. */
const operation *product_for(const task *t);

/* A solver's `run`, `time` and `time_more`. */
void run_one_column(campaign *s, const arguments *args, task t);
timing time_iteration(const task *t);
void count_iterations(const task *t, outcome *o);
