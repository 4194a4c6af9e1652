/* spry bench: Spry, through its public API, beside a baseline in the same run. */
#ifndef SPRY_BENCH_BENCH_H
#define SPRY_BENCH_BENCH_H

#include "cli/cli.h"

enum { MAX_VARIANTS = 2 };

/* A baseline keeps its own copy of a matrix and of one vector, which is x in a product and b in a
 * solve. Like the rest of the program, it exits if something fails. */
typedef struct {
  int variants; /* algorithms, of which the fastest is the baseline and the last is repeatable */
  const char *variant_names[MAX_VARIANTS];
  void *(*open)(spry_context *ctx, spry_mat *A, spry_vec *given, int variant);
  void (*spmv)(void *state);
  int64_t (*cg)(void *state, int64_t limit); /* returns the iterations run */
  void (*fetch)(void *state, void *result);
  void (*close)(void *state);

  /* The clock and the memory of the device that both sides run on. */
  double (*seconds)(spry_context *ctx, void (*run)(void *), void *data);
  double (*copy_rate)(spry_context *ctx); /* bytes read and written in a second */
} baseline;

extern const baseline cusparse_baseline, one_thread_baseline;

typedef enum { BENCH_SPMV, BENCH_CG, BENCH_OPS } bench_op;

/* Times are for one product or one iteration. */
typedef struct {
  const char *baseline_name;
  double us, baseline_us, error;
  double repeatable_us;  /* the baseline's product by its repeatable algorithm; 0 for cg */
  double same_layout_us; /* cuSPARSE on A's own ELL or HYB arrays; 0 unless Spry calls it too */
  double plan_us, product_us;
  int64_t matrix_bytes, plan_bytes, least_bytes;
} measurement;

/* One matrix in CSR, with the baseline's times and results for it. */
typedef struct {
  const baseline *rival;
  bench_op op;
  spry_context *ctx;
  spry_mat *csr;
  spry_vec *given, *expected;
  measurement common;
} contest;

contest open_contest(const baseline *rival, bench_op op, spry_context *ctx, spry_mat *csr);
measurement measure(const contest *c, spry_mat *A);
void close_contest(contest *c);

/* CG with no preconditioner, whose convergence test runs but does not stop it early. */
spry_solver *plain_cg(spry_mat *A, int64_t iterations);

double wall_seconds(void);

#endif
