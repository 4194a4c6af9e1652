/* Poisson's equation on a square, on any number of ranks. Each assembles its own rows by their
 * global indices, and none holds the whole of anything.
 *   cc distributed.c $(pkg-config --cflags --libs spry-mpi) && mpirun -np 4 ./a.out */
#include <spry_mpi.h>
#include <stdlib.h>

enum { SIDE = 40, ROWS = SIDE * SIDE };

static spry_context *ctx;

/* All ranks pass here together, so an error on one ends them all in good order. */
static void check(spry_status status) {
  if ((ctx ? spry_context_agree(ctx, status) : status) == SPRY_OK) return;
  if (!ctx || spry_context_rank(ctx) == 0) fprintf(stderr, "%s\n", spry_last_error());
  MPI_Finalize();
  exit(EXIT_FAILURE);
}

/* The five-point stencil. A column may be any rank's. */
static spry_status insert_row(spry_mat *A, int64_t row) {
  const int64_t i = row % SIDE, j = row / SIDE, rows[] = {row, row, row, row, row};
  const double values[] = {4, -1, -1, -1, -1};
  int64_t cols[5] = {row}, count = 1;
  if (i > 0) cols[count++] = row - 1;
  if (i < SIDE - 1) cols[count++] = row + 1;
  if (j > 0) cols[count++] = row - SIDE;
  if (j < SIDE - 1) cols[count++] = row + SIDE;
  return spry_mat_insert(A, count, SPRY_I64, 0, rows, cols, values);
}

static spry_mat *assembled(spry_partition *rows) {
  spry_mat *A;
  check(spry_mat_create_on(rows, NULL, SPRY_F64, SPRY_CSR, &A));
  spry_status status = SPRY_OK;
  for (int64_t place = 0; place < spry_partition_count(rows) && status == SPRY_OK; place++)
    status = insert_row(A, spry_partition_index(rows, place));
  check(status);
  check(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  return A;
}

static spry_vec *filled(spry_partition *rows, double value) {
  spry_vec *x;
  check(spry_vec_create_on(rows, SPRY_F64, &x));
  check(spry_vec_fill(x, value));
  return x;
}

int main(int argc, char **argv) {
  int provided; /* Spry runs OpenMP threads, but only this one calls MPI */
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const spry_status status = spry_mpi_context_create(MPI_COMM_WORLD, "", &ctx);
  check(status);

  spry_partition *rows;
  check(spry_partition_create(ctx, ROWS, &rows));
  spry_mat *A = assembled(rows);
  spry_vec *exact = filled(rows, 1), *b = filled(rows, 0), *x = filled(rows, 0);
  check(spry_spmv(SPRY_OP_N, 1, A, exact, 0, b));

  /* From here on, it is the same as on one GPU. */
  spry_solver *solver;
  spry_report report;
  check(spry_solver_create(A, "method=cg precond=ic rtol=1e-10", &solver));
  check(spry_solve(solver, b, x, &report));

  double error;
  check(spry_vec_axpby(-1, exact, 1, x));
  check(spry_vec_norm_inf(x, &error));
  if (spry_context_rank(ctx) == 0)
    printf("%s after %d iterations on %d ranks, largest error %.0e\n",
           spry_reason_name(report.reason), (int)report.iterations, spry_context_ranks(ctx), error);

  spry_solver_destroy(solver);
  spry_vec_destroy(x);
  spry_vec_destroy(b);
  spry_vec_destroy(exact);
  spry_mat_destroy(A);
  spry_partition_destroy(rows);
  spry_context_destroy(ctx);
  MPI_Finalize();
  return report.converged && error < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
