/* The options table, and the lists of things that an option can name. */
#pragma once

#include "core/status.h"

#include <stdbool.h>

/* A name here makes the option accept it, and enters spry_NAME_format, spry_NAME_method or
 * spry_NAME_precond in its layer's table. Formats are in the order of spry_format. */
#define SPRY_FORMATS(X) X(csr) X(ell) X(hyb) X(coo) X(csc) X(sell) X(dia) X(hdia) X(dense)
#define SPRY_METHODS(X) \
  X(cg)                 \
  X(cg1) X(fcg) X(minres) X(bicg) X(cgs) X(bicgstab) X(bicgstabl) X(gmres) X(fgmres) X(gcr) X(lsqr)
#define SPRY_PRECONDS(X)          \
  X(none, "none")                 \
  X(jacobi, "jacobi")             \
  X(block_jacobi, "block-jacobi") \
  X(chebyshev, "chebyshev")       \
  X(ilu, "ilu")                   \
  X(ic, "ic")                     \
  X(ilut, "ilut")                 \
  X(fsai, "fsai")                 \
  X(amg, "amg")                   \
  X(fieldsplit, "fieldsplit")     \
  X(lu, "lu")

/* The inner solvers. Each has options of its own, which are set as CHILD.NAME=VALUE. */
#define SPRY_CHILDREN(X) \
  X(coarse) X(field0) X(field1) X(field2) X(field3) X(field4) X(field5) X(field6) X(field7)

/* Where "auto" is a choice it is the first, and a list's names follow from 1. */
enum { SPRY_AUTO = 0 };
enum { SPRY_BACKEND_CUDA = 1, SPRY_BACKEND_HOST, SPRY_BACKEND_CHECKED };
enum { SPRY_ENGINE_CUSPARSE = 1, SPRY_ENGINE_NATIVE };
enum { SPRY_BINNED = 1, SPRY_BANDED, SPRY_PATCHES, SPRY_PACKED, SPRY_SORTED };
enum { SPRY_TUNE_QUICK = 1, SPRY_TUNE_FULL };
enum { SPRY_HALO_HOST = 1, SPRY_HALO_DEVICE };

#define SPRY_METHOD_ID(name) SPRY_METHOD_##name,
#define SPRY_PRECOND_ID(id, name) SPRY_PRECOND_##id,
enum { SPRY_METHOD_auto, SPRY_METHODS(SPRY_METHOD_ID) };
enum { SPRY_PRECOND_auto, SPRY_PRECONDS(SPRY_PRECOND_ID) };

#define SPRY_CHILD_ID(name) SPRY_CHILD_##name,
typedef enum { SPRY_NO_CHILD, SPRY_CHILDREN(SPRY_CHILD_ID) SPRY_CHILD_BASE } spry_child;

enum { SPRY_BY_RHS = 1, SPRY_BY_INITIAL_RESIDUAL, SPRY_BY_BACKWARD_ERROR, SPRY_BY_BACKWARD_INF };
enum { SPRY_FULL_PRECISION, SPRY_MIXED_PRECISION };
enum { SPRY_UNSCALED, SPRY_BY_DIAGONAL, SPRY_BY_ROWS, SPRY_BY_COLUMNS, SPRY_BY_BOTH };
enum { SPRY_NATURAL_ORDER, SPRY_MULTICOLOUR_ORDER, SPRY_RCM_ORDER };
enum { SPRY_FULL_CYCLE = 1, SPRY_SINGLE_CYCLE };
enum { SPRY_V_CYCLE, SPRY_W_CYCLE };
enum { SPRY_CHEBYSHEV_SMOOTHER = 1, SPRY_L1_SMOOTHER };
enum { SPRY_NO_NULLSPACE = 1, SPRY_CONSTANT_NULLSPACE };
enum { SPRY_ADDITIVE = 1, SPRY_MULTIPLICATIVE, SPRY_SCHUR };
enum { SPRY_SCHUR_DIAGONAL = 1, SPRY_SCHUR_LSC, SPRY_SCHUR_GIVEN };
enum { SPRY_MAX_DEGREE = 100, SPRY_MAX_BATCH = 32, SPRY_MAX_ELL = 8, SPRY_MAX_BLOCK_SIZE = 32 };

enum { SPRY_NEVER = 1, SPRY_ALWAYS };
enum { SPRY_MAX_GUESSES = 32 };

enum { SPRY_MAX_DEVICES = 16, SPRY_ALL_DEVICES = -1 };

typedef struct {
  int64_t count; /* or SPRY_ALL_DEVICES */
  int16_t ordinals[SPRY_MAX_DEVICES];
} spry_device_list;

enum { SPRY_MAX_NESTED = 24, SPRY_MAX_DEPTH = 4 };

/* An option that is set for an inner solver. The path has a digit for each child on the way to it,
 * the outermost lowest, and is 0 where nothing is set. */
typedef struct {
  int32_t path, option;
  double value;
} spry_nested_option;

typedef struct {
  int64_t backend, engine, device, threads, memory_limit, profile, verify;
  int64_t format, hyb_width, layout, tune;
  int64_t first_gpu, last_gpu, ranks_per_gpu, halo;
  double weight, host_weight;
  /* The rest are for solvers. */
  int64_t method, restart, ell, criterion, maxit, batch, replay, precision, nullspace, guesses, lag;
  double rtol, atol;
  int64_t consolidate;
  spry_device_list devices;
  int64_t precond, block_size, degree, fill, keep, sweeps, ordering, matching, scaling, zero_as_one;
  double drop, shift, relax;
  int64_t cycle, smoother, coarsest, gather, single, rotations;
  double strength;
  int64_t overlap, split, schur;
  spry_nested_option nested[SPRY_MAX_NESTED]; /* sorted, so that equal options have equal bytes */
} spry_options;

/* A context takes every option, and a solver all but the first kind. An inner solver has no
 * refinement loop, and takes only the last. */
typedef enum { SPRY_FOR_CONTEXT, SPRY_FOR_SOLVER, SPRY_FOR_INNER_SOLVER } spry_option_scope;

/* Whether anything is set for that child. If so, `options` get it over the defaults. */
SPRY_INTERNAL bool spry_child_options(const spry_options *parent, spry_child child,
                                      spry_options *options);

/* Whether an inner solver at any depth has a Krylov method, and so is no linear operator. */
SPRY_INTERNAL bool spry_has_inner_method(const spry_options *options);

SPRY_INTERNAL const char *spry_method_name(const spry_options *options);
SPRY_INTERNAL void spry_options_reset(spry_options *options);
/* A number that differs if the options for solvers do. */
SPRY_INTERNAL double spry_solver_options_digest(const spry_options *options);
SPRY_INTERNAL bool spry_options_agree(const spry_options *a, const spry_options *b);
/* The name of the option with this number, if the two differ in it; else NULL. */
SPRY_INTERNAL const char *spry_differing_option(const spry_options *a, const spry_options *b,
                                                int64_t index);
SPRY_FOR_FORTRAN spry_status spry_options_parse(spry_options *options, spry_option_scope scope,
                                                const char *text);
