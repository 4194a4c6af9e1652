/* Kernels whose warps wait for each other must finish while another process shares the GPU, and
 * give the same bits as without it. */
#include "matrix/matrix.h"

#include "rival.h"
#include "support/fixture.h"

#include <unistd.h>

enum { SECONDS_UNDER_LOAD = 3, SECONDS_TILL_HUNG = 60 };

/* Each has the solution ones. */
typedef struct {
  const char *source;
  const char *solver_options; /* NULL for a solve with the lower triangle */
  spry_mat *A;
  spry_vec *b, *x;
  double *first, *latest;
} problem;

static void pose(problem *p) {
  p->A = read_mat(p->source);
  const int64_t n = spry_mat_rows(p->A);
  spry_mat *applied = p->A;
  if (!p->solver_options) {
    OK(spry_mat_triangle(p->A, SPRY_LOWER, 0, &applied));
    own_mat(applied);
  }
  p->x = constant(n, 1);
  p->b = product(applied, p->x);
  p->first = scratch(n, sizeof(double)), p->latest = scratch(n, sizeof(double));
}

/* The clone has no plans, so the analysis and the factorisation run again, and they poll too. */
static void solve_afresh(const problem *p, double *solution) {
  const owned *bottom = latest_owned();
  spry_mat *A;
  OK(spry_mat_clone(p->A, &A));
  own_mat(A);
  OK(spry_vec_fill(p->x, 0));
  if (p->solver_options) {
    spry_solver *solver;
    spry_report report;
    OK(spry_solver_create(A, p->solver_options, &solver));
    OK(spry_solve(own_solver(solver), p->b, p->x, &report));
    CHECK(report.converged);
  } else {
    OK(spry_trsv(SPRY_OP_N, 1, A, &(spry_triangle){.half = SPRY_LOWER}, p->b, 0, p->x));
  }
  OK(spry_vec_store(p->x, 0, spry_vec_size(p->x), solution));
  destroy_down_to(bottom);
}

static void cancel_alarm(void *unused) {
  (void)unused;
  alarm(0);
}

TEST(polling_kernels_finish_while_another_process_loads_the_gpu) {
  if (!backend_is("cuda")) skip("this test is for the cuda backend");
  use_options("engine=native");
  alarm(SECONDS_TILL_HUNG);
  own(NULL, cancel_alarm);

  /* The first has more rows than the GPU has threads, and in the second each waits for the one
   * before. The last is small enough for CG in one launch. */
  problem problems[] = {
      {.source = "gen:poisson3d:100"},
      {.source = "gen:chain:500000"},
      {"gen:poisson3d:70", .solver_options = "method=cg precond=ilu rtol=1e-12"},
      {"gen:poisson2d:60", .solver_options = "method=cg precond=jacobi rtol=1e-12"}};
  const problem *const end = problems + sizeof problems / sizeof *problems;
  for (problem *p = problems; p < end; p++) {
    note("%s, alone", p->source);
    pose(p);
    solve_afresh(p, p->first);
    for (int64_t i = 0; i < spry_vec_size(p->x); i++) CHECK(fabs(p->first[i] - 1) < 1e-6);
  }
  const spry_plan *last_plan = spry_mat_product_plan(end[-1].A);
  CHECK(last_plan && last_plan->holds_cg);

  start_rival();
  rival_rounds();
  const double start = spry_now();
  do {
    for (const problem *p = problems; p < end; p++) {
      note("%s, beside the rival", p->source);
      solve_afresh(p, p->latest);
      const size_t bytes = (size_t)spry_vec_size(p->x) * sizeof(double);
      CHECK(memcmp((char *)p->latest, (char *)p->first, bytes) == 0);
    }
  } while (spry_now() - start < SECONDS_UNDER_LOAD);
  CHECK_THAT(rival_rounds() > 0, "the rival did nothing meanwhile");
}
