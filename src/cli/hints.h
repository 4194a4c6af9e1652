/* What --precond-matrix, --fields and --schur-matrix tell the preconditioner. */
#pragma once

#include "cli/problem.h"

/* A complex file makes the whole problem complex, so this comes after its vectors are loaded. */
void load_precond_matrix(const arguments *args, problem *p);

/* Gives the fields and the Schur matrix to the matrix that the preconditioner is built from. */
void set_fields(const arguments *args, const problem *p);
