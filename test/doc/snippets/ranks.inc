/* The fragment of mpi.md. Each rank adds a 1 to both places on the diagonal. */
#include <assert.h>
#include <spry_mpi.h>

int main(int argc, char **argv) {
  const int64_t n = 2, count = 2, i[] = {0, 1}, *j = i;
  const double values[] = {1, 1};
  spry_context *ctx;
  spry_partition *rows;
  spry_mat *A;
  spry_vec *b, *x;
  spry_solver *solver;
  spry_report report;
  double sum;

  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
#include "fragments/mpi.c"
  spry_vec_reduce(SPRY_REDUCE_SUM, x, &sum);
  assert(report.converged && sum == (double)n / spry_context_ranks(ctx));

  spry_solver_destroy(solver);
  spry_vec_destroy(x), spry_vec_destroy(b);
  spry_mat_destroy(A);
  spry_partition_destroy(rows);
  spry_context_destroy(ctx);
  MPI_Finalize();
  fputs(spry_last_error(), stderr);
  return *spry_last_error() != '\0';
}
