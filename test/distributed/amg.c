/* One hierarchy over all ranks. The fault sweeps are in faults.c. */
#include "comm/comm.h"

#include "rank_fixture.h"
#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

enum { SIDE = 16, N = SIDE * SIDE };

/* With these, a small matrix has several levels, all but the last of them on every rank. */
#define SPREAD "precond=amg gather=0 coarsest=8"

/* Five points, with zero row sums but for the shift. Entries below the diagonal are -weight. */
static entries grid(number weight, number shift) {
  entries list = no_entries(N, N, INT64_C(5) * N);
  for (int i = 0; i < N; i++) {
    const bool has[] = {i >= SIDE, i % SIDE > 0, i % SIDE < SIDE - 1, i < N - SIDE};
    const int steps[] = {-SIDE, -1, 1, SIDE};
    number diagonal = shift;
    for (int k = 0; k < 4; k++) {
      if (has[k]) add_entry(&list, i, i + steps[k], k < 2 ? -weight : -1);
      if (has[k]) diagonal += k < 2 ? weight : 1;
    }
    add_entry(&list, i, i, diagonal);
  }
  return list;
}

static entries laplacian(void) { return grid(1, 1.0 / 64); }

/* The diagonal leaves room for a small imaginary part in the other entries. */
static entries twisted_laplacian(void) {
  const entries list = grid(1, 0.125);
  for (int64_t k = 0; k < list.count; k++)
    list.value[k] += ((list.row[k] > list.col[k]) - (list.row[k] < list.col[k])) * I / 8;
  return list;
}

static spry_partition *rows_of(const spry_mat *A) { return spry_mat_partition(SPRY_OP_N, A); }

static spry_vec *image(spry_op op, spry_mat *M, const number *whole) {
  spry_vec *z = constant_on(rows_of(M), junk());
  OK(spry_spmv(op, 1, M, vec_for(M, whole), 0, z));
  return z;
}

static spry_level level_of(const spry_mat *M, int64_t k) {
  spry_level level;
  OK(spry_precond_level_describe(M, k, &level));
  return level;
}

/* For b = ones. */
static int iterations_of(spry_solver *solver, const spry_mat *A) {
  spry_vec *b = constant(spry_mat_rows(A), 1), *x = constant(spry_mat_rows(A), 0);
  const spry_report report = solve(solver, b, x);
  CHECK_THAT(report.converged, "%s, with %s", spry_reason_name(report.reason), layout_name());
  return (int)report.iterations;
}

static void expect_solution(spry_mat *A, entries list, const char *options, int most_iterations) {
  const number *wanted = random_values(list.rows);
  spry_vec *x = constant_on(rows_of(A), 0);
  const spry_report report = solve(solver_for(A, "%s maxit=%d", options, most_iterations),
                                   vec_for(A, reference_product(list, wanted)), x);
  CHECK_THAT(report.converged, "%s: %s", options, spry_reason_name(report.reason));
  EXPECT_PART(x, 1000 * tolerance(), wanted);
}

/* A hierarchy for each rank's diagonal block must take more iterations, by the factor `gain`. */
static void expect_serial_iterations(const char *source, const char *method, double gain) {
  need_ranks(2);
  char options[64];
  snprintf(options, sizeof options, "method=%s precond=amg rtol=1e-8", method);
  spry_mat *whole = read_mat(source), *A = read_mat_on(NULL, source), *block;
  const int alone =
      (int)sum_over_ranks(rank == 0 ? iterations_of(solver_for(whole, "%s", options), whole) : 0);
  /* The second has every rank coarsen its own rows for as long as it can. */
  for (const char *const *o = (const char *[]){"", "gather=0 consolidate=0", NULL}; *o; o++) {
    const int together = iterations_of(solver_for(A, "%s %s", options, *o), A);
    CHECK_THAT(together <= ceil(1.2 * alone), "%d iterations, and %d on one rank", together, alone);
  }
  OK(spry_mat_own_block(A, &block));
  spry_mat *of_block = precond_for(own_mat(block), "%s", options);
  const int apart = iterations_of(solver_with(A, of_block, "method=%s rtol=1e-8", method), A);
  CHECK_THAT(apart > gain * alone, "%d iterations with blocks, and %d on one rank", apart, alone);
}

TEST(large_amg_keeps_its_iterations_on_poisson) {
  expect_serial_iterations("gen:poisson3d:20", "cg", 1.3);
}

TEST(large_amg_keeps_its_iterations_on_anisotropy) {
  expect_serial_iterations("gen:aniso3d:20", "cg", 1.3);
}

TEST(large_amg_keeps_its_iterations_on_jumps) {
  expect_serial_iterations("gen:jump3d:20", "cg", 1.3);
}

TEST(large_amg_keeps_its_iterations_on_elasticity) {
  expect_serial_iterations("gen:elasticity3d:8", "cg", 1.3);
}

/* A mesher's numbering makes nearly every node of the other ranks a ghost. */
TEST(large_amg_smooths_several_modes_on_scattered_nodes) {
  enum { EDGE = 18, NODES = EDGE * EDGE * EDGE, STRIDE = 1009 };
  const entries box = entries_of(read_mat("gen:box27:18"));
  entries list = no_entries(INT64_C(2) * NODES, INT64_C(2) * NODES, 4 * box.count);
  for (int64_t k = 0; k < box.count; k++)
    for (int c = 0; c < 4 && (box.row[k] == box.col[k] || box.row[k] * box.col[k] % 11 < 6); c++)
      add_entry(&list, box.row[k] * STRIDE % NODES * 2 + c / 2,
                box.col[k] * STRIDE % NODES * 2 + c % 2,
                (box.row[k] == box.col[k] ? 26 : -1) * (c % 3 ? 1 : 4));
  spry_mat *M = precond_for(mat_on(partition(list.rows), NULL, list), "precond=amg block_size=2");
  CHECK_THAT(!strstr(spry_precond_hierarchy(M), "plain transfers"), "%s",
             spry_precond_hierarchy(M));
}

/* Blocks lose little here, since little goes against the flow. */
TEST(large_amg_keeps_its_iterations_on_convection) {
  expect_serial_iterations("gen:convdiff3d:20", "gmres", 1);
}

TEST(amg_moves_small_levels_to_fewer_ranks) {
  keep_ranks_apart();
  spry_mat *A = read_mat_on(NULL, "gen:poisson2d:40");
  for (const int *gather = (int[]){0, 100, 5000, -1}; *gather >= 0; gather++) {
    spry_mat *M = precond_for(A, SPREAD " gather=%d", *gather);
    const int64_t last = spry_precond_level_count(M) - 1;
    const char *table = spry_precond_hierarchy(M);
    CHECK(last >= 3 && is_same_on_all_ranks(table, strlen(table)));
    CHECK(level_of(M, 0).rows == 1600 && level_of(M, 0).entries == spry_mat_total_nnz(A));
    CHECK(level_of(M, 0).ranks == ranks && level_of(M, last).ranks == 1);
    CHECK(level_of(M, 1).ranks == (*gather == 0 ? ranks : *gather == 100 && ranks > 1 ? 2 : 1));
    for (int64_t k = 1; k <= last; k++) {
      const spry_level level = level_of(M, k);
      CHECK(level.ranks <= level_of(M, k - 1).ranks);
      CHECK(level.ranks == 1 || level.rows >= *gather * level.ranks);
    }
  }
}

static number dot_over_ranks(spry_vec *x, spry_vec *y) {
  const number *left = contents(x), *right = contents(y);
  double _Complex sum = 0;
  for (int64_t i = 0; i < spry_vec_size(x); i++) sum += conjl(left[i]) * right[i];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

/* Checks that (y, M x) is (op(M) y, x), with the conjugates that op T needs. */
static void expect_adjoint(spry_op op, spry_mat *M) {
  number *x = random_values(N), *y = random_values(N);
  const number wanted = dot_over_ranks(vec_for(M, y), image(SPRY_OP_N, M, x));
  for (int i = 0; op == SPRY_OP_T && i < N; i++) x[i] = conjl(x[i]), y[i] = conjl(y[i]);
  const number got = dot_over_ranks(image(op, M, y), vec_for(M, x));
  CHECK(cabsl((op == SPRY_OP_T ? conjl(got) : got) - wanted) < 1e-10 * cabsl(wanted));
}

TEST(amg_of_a_hermitian_matrix_is_hermitian) {
  variant.type = SPRY_C64;
  FOR_EACH_LAYOUT {
    spry_mat *M = precond_for(mat_on(partition(N), NULL, twisted_laplacian()), SPREAD " cycle=%c",
                              layout % 2 ? 'w' : 'v');
    CHECK(spry_precond_level_count(M) >= 3);
    expect_adjoint(SPRY_OP_N, M);
  }
}

TEST(amg_has_true_transposes) {
  variant.type = SPRY_C64;
  FOR_EACH_LAYOUT {
    spry_mat *local;
    const entries list = grid(2 + I / 2, 0.25 + I / 4);
    spry_mat *A =
        layout % 2 ? from_local_rows(partition(N), list, &local) : mat_on(partition(N), NULL, list);
    spry_mat *M = precond_for(A, SPREAD " cycle=%c", layout % 3 ? 'v' : 'w');
    CHECK(spry_precond_level_count(M) >= 3);
    expect_adjoint(SPRY_OP_T, M);
    expect_adjoint(SPRY_OP_H, M);
  }
}

TEST(amg_takes_every_layout_type_and_format) {
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 4);
    variant.format =
        (spry_format[]){SPRY_CSC, SPRY_ELL, SPRY_HYB, SPRY_CSR, SPRY_COO, SPRY_SELL}[layout];
    spry_mat *A = mat_on(partition(N), NULL, laplacian());
    expect_solution(A, laplacian(), SPREAD, 25);
    expect_solution(A, laplacian(), "precond=amg", 25);
  }
}

/* No row has a neighbour on its own rank, so nothing can be aggregated before it moves. */
TEST(amg_takes_a_cyclic_partition) {
  keep_ranks_apart();
  const entries list = tridiagonal(N, -1, 2 + 1.0 / 64, -1);
  int32_t owners[N];
  spry_partition *p;
  for (int i = 0; i < N; i++) owners[i] = i % ranks;
  OK(spry_partition_from_owners(ctx, N, owners, &p));
  spry_mat *A = mat_on(own_partition(p), NULL, list), *M = precond_for(A, SPREAD);
  CHECK(level_of(M, spry_precond_level_count(M) - 1).rows <= 8);
  expect_solution(A, list, SPREAD, 20);
}

TEST(amg_takes_fewer_rows_than_ranks) {
  for (int n = 1; n <= 3; n++)
    FOR_EACH_LAYOUT {
      if (layout == BY_METIS) continue;
      const entries list = second_difference(n);
      expect_solution(mat_on(partition(n), NULL, list), list, "precond=amg", n);
    }
}

/* Each rank needs rows of those before it, and they need none of its own. */
TEST(amg_takes_an_unsymmetric_pattern) {
  const entries full = grid(1, 0.25);
  entries list = no_entries(N, N, full.count);
  for (int64_t k = 0; k < full.count; k++)
    if (full.col[k] != full.row[k] + SIDE)
      add_entry(&list, full.row[k], full.col[k], full.value[k]);
  FOR_EACH_LAYOUT {
    spry_mat *A = mat_on(partition(N), NULL, list);
    expect_solution(A, list, SPREAD " method=gmres", 15);
    expect_adjoint(SPRY_OP_T, precond_for(A, SPREAD " method=cg"));
  }
}

TEST(the_coarse_solver_runs_on_the_rank_that_has_the_last_level) {
  FOR_EACH_LAYOUT {
    spry_mat *A = mat_on(partition(N), NULL, laplacian());
    expect_solution(A, laplacian(), SPREAD " coarsest=60 coarse.method=cg coarse.maxit=10", 25);
    expect_solution(A, laplacian(), SPREAD " coarse.method=gmres coarse.precond=ilu", 25);
  }
  ALL_FAIL(SPRY_ERR_ARGUMENT, "options",
           spry_precond_create(mat_on(partition(N), NULL, laplacian()),
                               ranks == 1 ? "coarse.options=1"
                               : rank     ? "coarse.maxit=1"
                                          : "coarse.maxit=2",
                               &(spry_mat *){NULL}));
}

TEST(amg_takes_each_option) {
  layout = GROWING_BLOCKS;
  spry_mat *A = mat_on(partition(N), NULL, laplacian());
  const int plain = iterations_of(solver_for(A, SPREAD), A);
  const int weak = iterations_of(solver_for(A, SPREAD " degree=1"), A);
  CHECK(iterations_of(solver_for(A, SPREAD " degree=1 cycle=w"), A) < weak);
  CHECK(iterations_of(solver_for(A, SPREAD " degree=4"), A) < weak);
  expect_solution(A, laplacian(), SPREAD " single=1", plain + 3);
  expect_solution(A, laplacian(), SPREAD " single=1 cycle=w gather=5000", plain + 3);
  expect_solution(A, laplacian(), SPREAD " smoother=l1-jacobi", 2 * plain);
}

TEST(amg_of_local_rows_is_global_and_follows_them) {
  FOR_EACH_LAYOUT {
    spry_partition *p = partition(N);
    variant.format = layout % 3 == 1 ? SPRY_ELL : SPRY_CSR;
    const char *options = layout % 3 == 2 ? SPREAD " single=1" : SPREAD;
    spry_mat *local, *A = from_local_rows(p, laplacian(), &local);
    spry_mat *M = precond_for(A, "%s", options);
    CHECK(level_of(M, 0).rows == N && level_of(M, 0).entries == laplacian().count);
    expect_solution(A, laplacian(), options, 25);

    const number *r = random_values(N);
    spry_vec *wanted = image(SPRY_OP_N, M, r);
    OK(spry_vec_scale(0.25, wanted));
    OK(spry_mat_scale(4, local));
    OK(spry_precond_update(M));
    EXPECT_NEAR(image(SPRY_OP_N, M, r), 1e-5, spry_vec_size(wanted), contents(wanted));
  }
}

static const spry_backend *genuine;
static spry_status (*genuine_finish)(spry_comm *, spry_sendrecv *, int);
static bool has_multiplied; /* since the latest halo was packed */
static int exchanges, idle_exchanges;

static spry_status see_packing(spry_device *device, const spry_setup_args *call) {
  has_multiplied &= call->id != SPRY_SETUP_pick_row;
  return genuine->kernels.setup(device, call);
}

static spry_status see_spmv(spry_device *device, const spry_multiply_args *p) {
  has_multiplied = true;
  return genuine->kernels.multiply(device, p);
}

static spry_status see_exchange(spry_comm *comm, spry_sendrecv *sendrecvs, int count) {
  exchanges++, idle_exchanges += !has_multiplied;
  return genuine_finish(comm, sendrecvs, count);
}

TEST(every_level_multiplies_while_its_halo_travels) {
  keep_ranks_apart();
  if (ranks == 1) skip("one rank has no halo");
  static spry_backend watching;
  spry_partition *p = partition(N);
  spry_mat *M = precond_for(from_local_rows(p, laplacian(), &(spry_mat *){NULL}), SPREAD);
  spry_device *device = &ctx->on[spry_main_side(ctx)];
  watching = *(genuine = device->backend);
  watching.kernels.setup = see_packing;
  watching.kernels.multiply = see_spmv;
  device->backend = &watching;
  genuine_finish = ctx->comm->finish_sendrecvs;
  ctx->comm->finish_sendrecvs = see_exchange;
  exchanges = idle_exchanges = 0;
  OK(spmv(1, M, constant_on(p, 1), 0, constant_on(p, 0)));
  /* A level takes 6 SpMVs. Only the moves to fewer ranks and back have nothing to overlap. */
  CHECK_THAT(exchanges >= 12 && idle_exchanges <= 4, "%d of %d are idle", idle_exchanges,
             exchanges);
}

static void destroy_context(void *context) { spry_context_destroy(context); }

TEST(amg_takes_a_lent_partition) {
  spry_context *lender;
  spry_partition *p, *lent;
  spry_mat *local;
  OK(spry_mpi_context_create(MPI_COMM_WORLD, "backend=host", &lender));
  own(lender, destroy_context);
  spry_context *of_all = ctx;
  OK(spry_context_create(NULL, &ctx));
  own(ctx, destroy_context);
  OK(spry_partition_create(lender, N, &p));
  OK(spry_partition_lend(own_partition(p), ctx, &lent));
  spry_mat *A = from_local_rows(own_partition(lent), laplacian(), &local);
  CHECK(level_of(precond_for(A, SPREAD " consolidate=0"), 1).ranks == ranks);
  expect_solution(A, laplacian(), SPREAD, 20);
  expect_solution(A, laplacian(), "precond=amg single=1", 20);
  ctx = of_all;
}

TEST(amg_allows_ranks_to_differ_in_what_they_keep_on_the_host) {
  spry_mat *A = mat_on(partition(N), NULL, laplacian());
  spry_solver *solver = solver_for(A, SPREAD);
  const int wanted = iterations_of(solver, A);
  for (int turn = 0; turn < 2; turn++) {
    OK(spry_mat_place(A, (rank + turn) % 2 ? SPRY_ANYWHERE : SPRY_HOST_ONLY));
    CHECK(iterations_of(solver, A) == wanted);
  }
}

static void set_values(spry_mat *A, number factor, entries list) {
  const entries dealt = dealt_entries(list);
  for (int64_t k = 0; k < dealt.count; k++) dealt.value[k] *= factor;
  OK(spry_mat_set_values(A, SPRY_ON_HOST, typed_array(dealt.count, dealt.value)));
}

static spry_mat *with_fixed_pattern(entries list) {
  const entries dealt = dealt_entries(list);
  spry_mat *A;
  OK(spry_mat_from_pattern_on(partition(list.rows), NULL, variant.type, variant.format, dealt.count,
                              SPRY_I64, 0, dealt.row, dealt.col, SPRY_REPEATS_ADD, &A));
  set_values(own_mat(A), 1, list);
  return A;
}

TEST(amg_after_new_values_is_that_of_a_fresh_set_up) {
  FOR_EACH_LAYOUT {
    const entries list = layout % 2 ? grid(8, 0.25) : laplacian();
    const char *options = layout % 3 ? SPREAD : "precond=amg coarsest=8";
    spry_mat *A = with_fixed_pattern(list), *M = precond_for(A, "%s", options);
    const number *r = random_values(N);
    set_values(A, -0.25, list);
    OK(spry_precond_update(M));
    spry_vec *wanted = image(SPRY_OP_N, precond_for(A, "%s", options), r);
    EXPECT_NEAR(image(SPRY_OP_N, M, r), 1e-9, spry_vec_size(wanted), contents(wanted));
  }
}

TEST(amg_solves_a_singular_neumann_problem) {
  const entries list = grid(1, 0);
  FOR_EACH_LAYOUT {
    spry_mat *A = mat_on(partition(N), NULL, list);
    spry_solver *solver = solver_for(A, SPREAD " method=cg rtol=1e-8 gather=%d", layout % 2 * N);
    const spry_report report = solve(solver, vec_for(A, reference_product(list, random_values(N))),
                                     constant_on(rows_of(A), 0));
    CHECK(report.converged && report.iterations <= 20);
  }
}

TEST(amg_names_a_zero_diagonal_on_all_ranks_by_its_global_row) {
  const entries list = laplacian();
  for (int64_t k = 0; k < list.count; k++)
    if (list.row[k] == 200 && list.col[k] == 200) list.value[k] = 0;
  FOR_EACH_LAYOUT {
    spry_mat *local, *A = with_fixed_pattern(laplacian()), *M = precond_for(A, SPREAD);
    set_values(A, 1, list);
    ALL_FAIL(SPRY_ERR_ZERO_PIVOT, "row 201", spry_precond_update(M));
    set_values(A, 1, laplacian());
    OK(spry_precond_update(M));
    CHECK(iterations_of(solver_with(A, M, "method=cg"), A) <= 25);
    A = layout % 2 ? from_local_rows(rows_of(A), list, &local) : mat_on(rows_of(A), NULL, list);
    ALL_FAIL(SPRY_ERR_ZERO_PIVOT, "row 201", spry_precond_create(A, SPREAD, &M));
  }
}

TEST(repeated_amg_set_ups_keep_memory_flat) {
  const entries lists[] = {laplacian(), tridiagonal(N, 0, 2, 0)};
  for (int which = 0; which < 2; which++) {
    spry_mat *A = mat_on(partition(N), NULL, lists[which]), *M = precond_for(A, SPREAD);
    CHECK((spry_precond_level_count(M) == 1) == (which == 1));
    spry_counters first = {0};
    for (int turn = 0; turn < 30; turn++) {
      /* Setting modes makes the next set-up start afresh. */
      OK(turn % 2 ? spry_mat_scale(-1, A) : spry_mat_set_modes(A, 1, NULL));
      OK(spry_precond_update(M));
      if (turn == 3) first = counters();
    }
    const spry_counters last = counters();
    CHECK(last.host.bytes == first.host.bytes && last.device.bytes == first.device.bytes);
    CHECK(last.holders == first.holders);
  }
}

/* Most layouts part the unknowns of a node, and by component they all do. */
TEST(large_amg_finds_nodes_and_rotations_in_every_layout) {
  const entries solid = entries_of(read_mat("gen:elasticity3d:7"));
  const int64_t nodes = solid.rows / 3;
  for (int is_by_component = 0; is_by_component < 2; is_by_component++) {
    entries list = no_entries(solid.rows, solid.rows, solid.count);
    for (int64_t k = 0; k < solid.count; k++) {
      const int64_t i = solid.row[k], j = solid.col[k];
      add_entry(&list, is_by_component ? i % 3 * nodes + i / 3 : i,
                is_by_component ? j % 3 * nodes + j / 3 : j, solid.value[k]);
    }
    FOR_EACH_LAYOUT {
      spry_mat *A = with_fixed_pattern(list), *M = precond_for(A, "precond=amg");
      const char *summary = spry_precond_summary(M);
      CHECK_THAT(ranks == 1 ||
                     (strstr(summary, "3 unknowns a node") && strstr(summary, "rotations")),
                 "%s, with %s", summary, layout_name());
      if (ranks > 1) expect_solution(A, list, "precond=amg", 24);
      const number *r = random_values(list.rows);
      spry_vec *wanted = image(SPRY_OP_N, M, r);
      OK(spry_vec_scale(0.25, wanted));
      set_values(A, 4, list);
      OK(spry_precond_update(M));
      EXPECT_NEAR(image(SPRY_OP_T, M, r), 1e-7, spry_vec_size(wanted), contents(wanted));
    }
  }
}

TEST(all_ranks_rebuild_aggregates_that_have_gone_stale_on_one) {
  const entries changed = laplacian();
  for (int64_t k = 0; k < changed.count; k++)
    if (llabs(changed.row[k] - changed.col[k]) == 1 && changed.row[k] < 3L * SIDE)
      changed.value[k] /= 100;
  spry_mat *A = with_fixed_pattern(laplacian()), *M = precond_for(A, SPREAD);
  const int64_t before = level_of(M, 1).rows;
  set_values(A, 1, changed);
  OK(spry_precond_update(M));
  CHECK(level_of(M, 1).rows > before);
  CHECK(level_of(M, 1).entries == level_of(precond_for(A, SPREAD), 1).entries);
}
