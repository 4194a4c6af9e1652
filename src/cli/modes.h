/* What --coordinates and --modes say of the matrix that the preconditioner is built from. */
#pragma once

#include "cli/problem.h"

typedef struct {
  int64_t unknowns;       /* at each node */
  spry_block coordinates; /* a column with one for each of this rank's rows, if they have a use */
} nodes;

/* This may move rows between ranks, so it comes before any vector is loaded. */
nodes load_nodes(const arguments *args, problem *p);

/* This comes after them, since they may change the matrix's type. It frees the nodes. */
void set_modes(const arguments *args, const problem *p, nodes n);
