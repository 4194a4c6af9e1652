/* Contexts on several threads. The harness's checks serve one thread, so workers keep notes. */
#include "support/fixture.h"

#include <pthread.h>

enum { WORKERS = 4, ROUNDS = 3 };

typedef struct {
  const char *options, *solver_options, *source;
  const char *own_file, *broken_file;
  pthread_barrier_t *start;
  double result;
  char failure[512];
} worker;

typedef struct {
  spry_context *ctx;
  spry_mat *read, *A, *square;
  spry_vec *b, *x;
  spry_solver *solver;
} belongings;

#define REQUIRE(condition)                                                            \
  do {                                                                                \
    if (condition) break;                                                             \
    snprintf(w->failure, sizeof w->failure, "%s; %s", #condition, spry_last_error()); \
    return false;                                                                     \
  } while (0)
#define DO(call) REQUIRE((call) == SPRY_OK)

static bool read_and_write(worker *w, belongings *my) {
  char options[256];
  /* ThreadSanitizer cannot see into libgomp, and only Spry's own kernels promise the same bits. */
  snprintf(options, sizeof options, "threads=1 engine=native rtol=1.5e-9 %s", w->options);
  DO(spry_context_create(options, &my->ctx));
  DO(spry_mat_read(my->ctx, w->source, SPRY_F64, SPRY_DEFAULT_FORMAT, &my->read));
  DO(spry_mat_write(my->read, NULL, NULL, w->own_file));
  DO(spry_mat_read(my->ctx, w->own_file, SPRY_F64, SPRY_DEFAULT_FORMAT, &my->A));
  return true;
}

static bool compute(worker *w, belongings *my) {
  spry_report report;
  double norms[2];
  DO(spry_vec_create(my->ctx, SPRY_F64, spry_mat_rows(my->A), &my->x));
  DO(spry_vec_fill(my->x, 1));
  DO(spry_vec_clone(my->x, &my->b));
  DO(spry_spmv(SPRY_OP_T, 1, my->A, my->x, 1, my->b));
  DO(spry_trsv(SPRY_OP_N, 1, my->A, &(spry_triangle){.half = SPRY_LOWER}, my->b, 0, my->x));
  DO(spry_spgemm(SPRY_OP_N, my->A, SPRY_OP_T, my->A, &my->square));
  DO(spry_mat_norm(my->square, SPRY_NORM_FROBENIUS, &norms[0]));
  DO(spry_solver_create(my->A, w->solver_options, &my->solver));
  DO(spry_solve(my->solver, my->b, my->x, &report));
  REQUIRE(report.converged);
  DO(spry_vec_norm2(my->x, &norms[1]));
  w->result += norms[0] + norms[1] + (double)report.iterations;
  return true;
}

/* Each message must be this thread's own, even after other calls. */
static bool make_mistakes(worker *w, belongings *my) {
  spry_solver *no_solver;
  spry_mat *no_matrix;
  spry_option option;
  REQUIRE(spry_solver_create(my->A, w->source, &no_solver) == SPRY_ERR_ARGUMENT);
  for (int64_t i = 0; i < spry_option_count(); i++) DO(spry_option_describe(i, &option));
  REQUIRE(strstr(spry_last_error(), "name=value"));
  REQUIRE(spry_mat_read(my->ctx, w->broken_file, SPRY_F64, SPRY_CSR, &no_matrix) == SPRY_ERR_PARSE);
  DO(spry_spmv(SPRY_OP_N, 1, my->A, my->x, 0, my->b));
  REQUIRE(strstr(spry_last_error(), w->broken_file));
  return true;
}

static void *work(void *data) {
  worker *w = data;
  if (w->start) pthread_barrier_wait(w->start);
  bool is_well = true;
  for (int round = 0; round < ROUNDS && is_well; round++) {
    belongings my = {0};
    is_well = read_and_write(w, &my) && compute(w, &my) && make_mistakes(w, &my);
    spry_context_destroy(my.ctx);
    spry_solver_destroy(my.solver);
    spry_vec_destroy(my.b), spry_vec_destroy(my.x);
    spry_mat_destroy(my.read), spry_mat_destroy(my.A), spry_mat_destroy(my.square);
  }
  return NULL;
}

TEST(threads_work_with_their_own_contexts) {
  static const char *const suffixes[WORKERS] = {".mtx", ".mtx.gz", ".mtx", ".mtx.gz"};
  const char *shared_file = temporary_file(".rua", NULL);
  OK(spry_mat_write_boeing(read_mat("gen:poisson2d:20"), NULL, NULL, NULL, NULL, NULL,
                           shared_file));
  worker alone[WORKERS] = {
      {"format=hyb profile=1", "precond=amg coarsest=10", .source = shared_file},
      {"format=csc verify=1", "method=gmres precond=ilut matching=1", .source = shared_file},
      {"format=dia", "precond=ic ordering=rcm precision=mixed", .source = "gen:poisson3d:8"},
      {"format=sell", "", .source = "gen:ragged:8"}};

  /* Two threads play each part, so that all code meets itself. They come first, as they would in a
   * program, when anything that is set up lazily has yet to be. */
  worker together[2 * WORKERS];
  pthread_t threads[2 * WORKERS];
  pthread_barrier_t start;
  CHECK(pthread_barrier_init(&start, NULL, 2 * WORKERS) == 0);
  for (int i = 0; i < 2 * WORKERS; i++) {
    worker *part = &alone[i % WORKERS];
    part->own_file = temporary_file(suffixes[i % WORKERS], NULL);
    part->broken_file =
        temporary_file(".mtx", "%%MatrixMarket matrix array real general\n1 1\nx\n");
    together[i] = *part;
    together[i].start = &start;
  }
  for (int i = 0; i < 2 * WORKERS; i++)
    CHECK(pthread_create(&threads[i], NULL, work, &together[i]) == 0);
  for (int i = 0; i < 2 * WORKERS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
  pthread_barrier_destroy(&start);

  for (int i = 0; i < WORKERS; i++) work(&alone[i]);
  for (int i = 0; i < 2 * WORKERS; i++) {
    CHECK_THAT(!*together[i].failure, "on thread %d: %s", i, together[i].failure);
    CHECK(together[i].result == alone[i % WORKERS].result);
  }
}
