/* What the parts of spry-mpi share. All of it is collective. */
#pragma once

#include "cli/problem.h"

#include <spry_mpi.h>

enum { ROOT = 0 };

/* Prints the summary too, if --summary was given. */
spry_context *open_context(const arguments *args);

/* Divides the matrix as --partition says. */
spry_mat *spread_matrix(const arguments *args, spry_context *ctx, const char *source);

/* The greatest, or the sum, of all ranks' values. */
double most_of(double value);
double sum_of(double value);

/* This rank's part in an SpMV with A. */
spry_halo_info halo_of(const spry_mat *A);

int run_distributed_bench(const arguments *args);
extern const command bench_solve_command;
