/* Communicators, the sharing of GPUs, and the end of MPI. */
#include "config.h"
#include "context/context.h"

#include "rank_fixture.h"
#include "support/solver_fixture.h"

#include <unistd.h>

/* The checked backend imitates as many GPUs as the options speak of. */
static void expect_gpu(int device, int sharers) {
  MPI_Comm comm;
  int count;
  OK(spry_mpi_gpu_comm(ctx, &comm, &count));
  CHECK(count == sharers && (comm == MPI_COMM_NULL) == (sharers == 0));
  CHECK(backend_is(sharers > 0 ? "checked" : "host"));
  if (sharers == 0) return;
  int extremes[] = {device, -device};
  MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, comm);
  CHECK(ctx->options.device == device && extremes[0] == device && extremes[1] == -device);
}

TEST(ranks_take_the_gpus_of_a_range_in_turn) {
  CHECK(spry_context_rank(ctx) == rank && spry_context_ranks(ctx) == ranks);
  use_options("backend=checked");
  expect_gpu(0, ranks);
  use_options("backend=checked first_gpu=1 last_gpu=2");
  expect_gpu(1 + rank % 2, (ranks + 1 - rank % 2) / 2);
  use_options("backend=checked last_gpu=7");
  expect_gpu(rank, 1);
  use_options("backend=checked last_gpu=7 device=5");
  expect_gpu(5, ranks);
}

TEST(a_share_of_the_node_can_be_asked_for_without_a_context) {
  int device, threads;
  OK(spry_mpi_node_share(MPI_COMM_WORLD, "backend=checked first_gpu=1 last_gpu=2 threads=3",
                         &device, &threads));
  CHECK(device == 1 + rank % 2 && threads == 3);
  OK(spry_mpi_node_share(MPI_COMM_WORLD, "backend=checked ranks_per_gpu=1 consolidate=auto",
                         &device, &threads));
  CHECK(device == (rank == 0 ? 0 : -1));
  OK(spry_mpi_node_share(MPI_COMM_WORLD, "backend=checked ranks_per_gpu=1 consolidate=1", &device,
                         &threads));
  CHECK(device == 0);
  ALL_FAIL(SPRY_ERR_ARGUMENT, "threads is NULL",
           spry_mpi_node_share(MPI_COMM_WORLD, "", &device, is_last_rank() ? NULL : &threads));
}

TEST(ranks_without_a_gpu_take_the_host_and_no_turn) {
  use_options("backend=checked last_gpu=1 ranks_per_gpu=1");
  expect_gpu(rank, rank < 2);
  use_options(rank == 0 ? "backend=host" : "backend=checked last_gpu=7");
  expect_gpu(rank - 1, rank > 0);
}

static spry_status create_with_last_rank_on(const char *options) {
  spry_context *made = ctx;
  const spry_status status =
      spry_mpi_context_create(MPI_COMM_WORLD, is_last_rank() ? options : "", &made);
  CHECK((made != NULL) == (status == SPRY_OK));
  spry_context_destroy(made);
  return status;
}

TEST(a_context_that_one_rank_cannot_make_fails_on_all) {
  ALL_FAIL(SPRY_ERR_ARGUMENT, "mistake", create_with_last_rank_on("mistake=1"));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "first_gpu=3",
           create_with_last_rank_on("backend=checked first_gpu=3 last_gpu=2"));
  spry_context *unmade;
  FAILS(SPRY_ERR_ARGUMENT, "MPI_COMM_NULL", spry_mpi_context_create(MPI_COMM_NULL, "", &unmade));
#ifdef SPRY_HAVE_CUDA
  int64_t gpus;
  OK(spry_gpu_count(&gpus));
  if (gpus == 0)
    ALL_FAIL(SPRY_ERR_NO_DEVICE, "no GPU", create_with_last_rank_on("backend=cuda"));
  else
    ALL_FAIL(SPRY_ERR_ARGUMENT, "visible", create_with_last_rank_on("backend=cuda last_gpu=999"));
#else
  ALL_FAIL(SPRY_ERR_NO_CUDA, "without CUDA", create_with_last_rank_on("backend=cuda"));
#endif
}

/* Uses every kind of message that the library sends. */
static void assemble_and_solve(void) {
  enum { N = 20 };
  spry_partition *p;
  const int me = spry_context_rank(ctx), all = spry_context_ranks(ctx);
  int32_t indices[N], count = 0;
  for (int32_t i = me; i < N; i += all) indices[count++] = i;
  OK(spry_partition_from_list(ctx, count, SPRY_I32, 0, indices, &p));
  spry_mat *A = empty_mat_on(own_partition(p), NULL);
  if (me == 0) insert_entries(A, second_difference(N));
  OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  spry_vec *x = constant_on(p, 0);
  CHECK(solve(solver_for(A, " "), vec_on(p, (number[N]){1, [N - 1] = 1}), x).converged);
  EXPECT_PART(x, 1e-8, contents(constant(N, 1)));
}

static void replace_context(spry_context *fresh) {
  spry_context_destroy(ctx);
  ctx = fresh;
}

TEST(a_split_communicator_keeps_its_own_messages) {
  MPI_Comm half;
  MPI_Request wildcard;
  spry_context *fresh;
  int me, message = 0, has_arrived;
  MPI_Comm_split(MPI_COMM_WORLD, rank / 3, -rank, &half);
  MPI_Comm_rank(half, &me);
  MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &wildcard);
  OK(spry_mpi_context_create(half, "", &fresh));
  replace_context(fresh);
  CHECK(spry_context_rank(ctx) == me);
  assemble_and_solve();
  MPI_Test(&wildcard, &has_arrived, MPI_STATUS_IGNORE);
  CHECK(!has_arrived);
  MPI_Send(&(int){42}, 1, MPI_INT, me, 0, half);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  CHECK(message == 42);
  MPI_Comm_free(&half);
  assemble_and_solve();
}

TEST(a_lent_partition_spreads_the_objects_of_a_serial_context) {
  enum { N = 20 };
  spry_partition *p, *lent;
  spry_context *serial;
  OK(spry_partition_from_owners(ctx, N, random_owners(N), &p));
  OK(spry_context_create("", &serial));
  replace_context(serial);
  CHECK(counters().holders == 0);
  OK(spry_partition_lend(p, ctx, &lent));
  spry_partition_destroy(p);
  CHECK(counters().holders == 1);

  spry_mat *A = mat_on(own_partition(lent), NULL, second_difference(N));
  expect_whole(A, 0, second_difference(N));
  spry_vec *x = constant(spry_partition_count(lent), 0);
  OK(spry_vec_set_partition(x, lent));
  CHECK(solve(solver_for(A, " "), vec_on(lent, (number[N]){1, [N - 1] = 1}), x).converged);
  EXPECT_PART(x, 1e-8, contents(constant(N, 1)));
}

TEST(a_serial_context_has_one_rank) {
  spry_context *fresh;
  MPI_Comm comm;
  int count;
  OK(spry_context_create("", &fresh));
  replace_context(fresh);
  CHECK(spry_context_rank(ctx) == 0 && spry_context_ranks(ctx) == 1);
  assemble_and_solve();
  FAILS(SPRY_ERR_ARGUMENT, "spry_mpi_context_create", spry_mpi_gpu_comm(ctx, &comm, &count));
}

static struct {
  spry_context *ctx;
  spry_mat *A;
  spry_vec *x, *y;
  spry_solver *solver;
} survivors;

static void destroy_survivors(void) {
  const spry_status status = spry_spmv(SPRY_OP_N, 1, survivors.A, survivors.x, 0, survivors.y);
  spry_solver_destroy(survivors.solver);
  spry_mat_destroy(survivors.A);
  spry_vec_destroy(survivors.x);
  spry_vec_destroy(survivors.y);
  const bool is_last_reference = survivors.ctx->references == 1;
  spry_context_destroy(survivors.ctx);
  if (is_last_reference && (ranks == 1 || status == SPRY_ERR_MPI)) return;
  fprintf(stderr, "FAIL after MPI_Finalize, where a product gave status %d\n", status);
  _exit(EXIT_FAILURE);
}

TEST(objects_may_outlive_mpi) {
  spry_report report;
  OK(spry_mpi_context_create(MPI_COMM_WORLD, "", &survivors.ctx));
  OK(spry_mat_read_on(survivors.ctx, NULL, "gen:poisson2d:4", SPRY_F64, SPRY_CSR, &survivors.A));
  OK(spry_vec_create_on(spry_mat_partition(SPRY_OP_N, survivors.A), SPRY_F64, &survivors.x));
  OK(spry_vec_clone(survivors.x, &survivors.y));
  OK(spry_vec_fill(survivors.y, 1));
  OK(spry_solver_create(survivors.A, NULL, &survivors.solver));
  OK(spry_solve(survivors.solver, survivors.y, survivors.x, &report));
  CHECK(report.converged && atexit(destroy_survivors) == 0);
}
