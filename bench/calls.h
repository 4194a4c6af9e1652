/* The cases of spry bench calls, and the stages that they go through. */
#pragma once

#include "bench.h"

typedef struct trial trial;

/* A stage can be repeated, and leaves in the trial what later ones need. */
typedef struct {
  const char *name;
  spry_status (*run)(trial *t);
  double matrices; /* that it must move beyond those of its case */
} stage;

typedef struct {
  const char *name;         /* for a method or a preconditioner, its options */
  const stage *stages;      /* up to one with no name */
  double matrices, vectors; /* of A's size, that it must read or write; vectors for each column */
  spry_op op;
  spry_format format;
  int64_t columns;   /* 0 for a single vector */
  int64_t most_rows; /* 0, or the size beyond which it would take hours */
} call;

struct trial {
  task task;
  const call *call;
  const stage *stage;
  const char *options; /* of the context */
  int64_t iterations;  /* that the latest stage's time is shared among */
  spry_mat *made, *remade;
  spry_solver *solver;
  char path[256];
};

/* stages.c */

extern const stage multiplying[], substituting[], iterating[], preconditioning[], converting[],
    algebra[], filing[], starting[];

/* Frees what the stages have left. */
void end_trial(trial *t);
