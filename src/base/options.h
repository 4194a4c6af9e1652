/* The options table, and the lists of things that an option can name. */
#ifndef SPRY_BASE_OPTIONS_H
#define SPRY_BASE_OPTIONS_H

#include "base/status.h"

/* A name here makes the option accept it, and enters spry_NAME_format, spry_NAME_method or
 * spry_NAME_precond in its layer's table. Formats are in the order of spry_format. */
#define SPRY_FORMATS(X) X(csr) X(ell) X(hyb) X(coo) X(csc) X(sell) X(dia) X(hdia) X(dense)
#define SPRY_METHODS(X) X(cg) X(bicgstab)
#define SPRY_PRECONDS(X) X(none) X(jacobi)

/* Where "auto" is a choice it is the first, and a list's names follow from 1. */
enum { SPRY_AUTO = 0 };
enum { SPRY_BACKEND_CUDA = 1, SPRY_BACKEND_HOST, SPRY_BACKEND_CHECKED };
enum { SPRY_ENGINE_CUSPARSE = 1, SPRY_ENGINE_NATIVE };

typedef struct {
  int64_t backend, engine, device, threads, memory_limit, profile, verify;
  int64_t format, hyb_width;
  int64_t method, precond, maxit, replay;
  double rtol;
} spry_options;

/* A context takes every option; a solver takes only its own. */
typedef enum { SPRY_FOR_CONTEXT, SPRY_FOR_SOLVER } spry_option_scope;

SPRY_INTERNAL spry_status spry_options_reset(spry_options *options);
SPRY_INTERNAL spry_status spry_options_parse(spry_options *options, spry_option_scope scope,
                                             const char *text);

#endif
