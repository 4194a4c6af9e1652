/* One process's solve, spread over devices. The same one is named several times. */
#include "solver/delegate.h"

#include "support/fault_fixture.h"
#include "support/precond_fixture.h"
#include "support/solver_fixture.h"
#include "support/split_fixture.h"

#include <pthread.h>

#define FOUR "devices=0,0,0,0"

enum { N = 40 };

static void need_device(void) {
  if (backend_is("host")) skip("the host backend has no devices");
}

static spry_report expect_solution(spry_solver *solver, entries list) {
  const number *wanted = random_values(list.cols);
  spry_vec *x = constant(list.cols, 0);
  const spry_report report = solve(solver, vec(list.rows, reference_product(list, wanted)), x);
  CHECK_THAT(report.converged, "%s", spry_solver_notes(solver));
  EXPECT_NEAR(x, 200 * tolerance(), list.cols, wanted);
  return report;
}

static const spry_worker *worker_of(const spry_solver *solver, int k) {
  return &solver->delegate->workers->each[k];
}

TEST(devices_solve_in_every_type_format_and_state_and_follow_the_matrix) {
  need_device();
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    entries list = arrow(N, false);
    spry_mat *A = mat(list);
    spry_solver *solver = solver_for(A, "devices=0,0,0");
    CHECK(strstr(spry_solver_notes(solver), "over 3 devices"));
    expect_solution(solver, list);
    OK(spry_mat_scale(2, A));
    for (int64_t k = 0; k < list.count; k++) list.value[k] *= 2;
    expect_solution(solver, list);
    OK(spry_mat_insert(A, 1, SPRY_I32, 0, &(int32_t){5}, &(int32_t){20},
                       typed_array(1, (number[]){1})));
    OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
    expect_solution(solver, entries_of(A));
  }
}

TEST(devices_take_the_course_of_one_and_repeat_it_bit_for_bit) {
  need_device();
  variant.type = SPRY_C64;
  FOR_EACH_METHOD(method) {
    spry_mat *A = mat(arrow(N, needs_hermitian(*method)));
    const number *b = random_values(N), *guess = random_values(N);
    const double *histories[3];
    for (int k = 0; k < 3; k++) {
      spry_solver *solver =
          solver_for(A, "%s precond=jacobi rtol=0 restart=4 maxit=6 %s", *method, k ? FOUR : "");
      CHECK(solve(solver, vec(N, b), vec(N, guess)).iterations == 6);
      histories[k] = history_of(solver, 0);
    }
    for (int k = 0; k <= 6; k++)
      CHECK_THAT(fabs(histories[1][k] - histories[0][k]) < 1e-12 &&
                     histories[1][k] == histories[2][k],
                 "%s parts at %d", *method, k);
  }
}

static square action_of(spry_mat *M) {
  const square dense = zero_square(spry_mat_rows(M));
  number *unit = scratch(dense.n, sizeof *unit);
  for (int64_t j = 0; j < dense.n; unit[j++] = 0) {
    unit[j] = 1;
    const number *column = contents(product(M, vec(dense.n, unit)));
    for (int64_t i = 0; i < dense.n; i++) *cell(dense, i, j) = column[i];
  }
  return dense;
}

static entries scrambled(const char *source) {
  entries list = entries_of(read_mat(source));
  const int64_t *names = shuffled(list.rows);
  for (int64_t k = 0; k < list.count; k++)
    list.row[k] = names[list.row[k]], list.col[k] = names[list.col[k]];
  return list;
}

TEST(devices_get_even_shares_and_small_halos_in_any_numbering) {
  need_device();
  enum { SIDE = 40 };
  const entries list = scrambled("gen:poisson2d:40");
  spry_mat *A = mat(list);
  spry_solver *solver = solver_for(A, "precond=amg rtol=1e-12 " FOUR);
  for (int k = 0; k < 4; k++) {
    spry_halo_info halo;
    OK(spry_halo_describe(spry_mat_halo(solver->delegate->A.each[k]), &halo));
    CHECK(halo.ghosts <= 2 * SIDE + 2 && halo.neighbours <= 2);
    CHECK(llabs(worker_of(solver, k)->partitions[0]->count - SIDE * SIDE / 4) < SIDE);
  }
  const int64_t alone = expect_solution(solver_for(A, "precond=amg rtol=1e-12"), list).iterations;
  CHECK(expect_solution(solver, list).iterations <= 1.2 * alone);
  spry_level finest;
  OK(spry_precond_level_describe(spry_solver_precond(solver), 0, &finest));
  CHECK(finest.rows == list.rows && finest.ranks == 4);
}

/* Multigrid just pays on all of this matrix, and would not on a quarter of its entries. */
TEST(large_devices_choose_as_one_does) {
  need_device();
  spry_mat *A = read_mat("gen:poisson2d:240");
  for (int k = 0; k < 2; k++)
    CHECK(strstr(spry_solver_notes(solver_for(A, "%s", k ? FOUR : "")), "picked cg with amg"));
}

TEST(devices_have_the_factorisation_of_one) {
  need_device();
  static const char *const kinds[] = {
      "ilu",  "ilu fill=1 relax=1", "ilu sweeps=2 ordering=multicolour", "ic", "ic sweeps=1 fill=1",
      "ilut", "ilut matching=1",    "fsai fill=1 ordering=rcm",          NULL};
  FOR_EACH_VARIANT (FLOATS)
    for (const char *const *kind = kinds; *kind; kind++) {
      const bool is_ic = strncmp(*kind, "ic", 2) == 0;
      spry_mat *A = mat(is_ic ? scrambled("gen:poisson2d:6") : entries_in(dominant_square(N, 8)));
      spry_mat *alone = precond_for(A, "precond=%s", *kind);
      spry_mat *spread = precond_for(A, "precond=%s " FOUR, *kind);
      CHECK(strcmp(spry_precond_summary(spread), spry_precond_summary(alone)) == 0);
      expect_action(spread, action_of(alone));
      OK(spry_mat_scale(-2, A));
      OK(spry_precond_update(alone));
      OK(spry_precond_update(spread));
      expect_action(spread, action_of(alone));
    }
}

TEST(devices_factorise_fewer_rows_than_they_are_whatever_a_rank_would_weigh) {
  need_device();
  use_options("weight=0");
  for (int64_t n = 1; n < 4; n++) {
    const square A = dominant_square(n, 100);
    expect_action(precond_for(mat(entries_in(A)), "precond=ilu " FOUR), inverse_of(A));
    expect_action(precond_for(mat(entries_in(A)), "precond=ilu sweeps=2 " FOUR), inverse_of(A));
    expect_action(precond_for(mat(entries_in(A)), "precond=fsai " FOUR), inverse_of(A));
  }
}

static spry_status solve_within(const char *source, int64_t limit, const char *options) {
  char text[64];
  snprintf(text, sizeof text, "memory_limit=%lld", (long long)limit);
  use_options(text);
  spry_mat *A = read_mat(source);
  spry_solver *solver;
  spry_report report;
  spry_status status = spry_solver_create(A, options, &solver);
  if (status != SPRY_OK) return status;
  status = spry_solve(own_solver(solver), constant(spry_mat_rows(A), 1),
                      constant(spry_mat_rows(A), 0), &report);
  CHECK(status != SPRY_OK || (report.converged && counters().device.peak_bytes == 0));
  return status;
}

TEST(devices_solve_what_is_too_large_for_one) {
  need_device();
  const char *source = "gen:box27:20", *plain = "method=cg precond=jacobi";
  const int64_t limit = 12 * spry_mat_nnz(read_mat(source));
  CHECK(solve_within(source, limit, plain) == SPRY_ERR_MEMORY);
  OK(solve_within(source, limit, "method=cg precond=jacobi devices=0,0,0,0,0,0,0,0"));
  OK(solve_within(source, limit, "method=cg precond=ic devices=0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0"));
}

TEST(devices_that_run_out_of_memory_at_any_point_say_so) {
  need_device();
  for (const char *const *options = (const char *[]){"precond=amg " FOUR, "precond=ic " FOUR, NULL};
       *options; options++) {
    int failures = 0;
    for (int64_t limit = 256; solve_within("gen:poisson2d:12", limit, *options) != SPRY_OK;
         limit += limit / 4, failures++)
      CHECK_THAT(strstr(spry_last_error(), "out of memory"), "%s", spry_last_error());
    CHECK(failures > 5);
  }
}

TEST(devices_all_stop_when_a_kernel_fails_on_one) {
  need_device();
  spry_solver *solver = solver_for(mat(arrow(N, true)), "precond=ilu rtol=0 maxit=3 " FOUR);
  plant_kernel_faults(worker_of(solver, 2)->ctx);
  const double residual = solve(solver, constant(N, 1), constant(N, 0)).residual;
  spry_report report;
  int runs = 0;
  for (spry_vec *x = constant(N, 0);
       kernels_left = ++runs, spry_solve(solver, constant(N, 1), x, &report) != SPRY_OK;) {
    CHECK_THAT(strstr(spry_last_error(), "on device 0, planted"), "%s", spry_last_error());
    EXPECT_NEAR(x, 0, N, contents(constant(N, 0)));
  }
  CHECK(runs > 5 && report.residual == residual);
}

typedef struct {
  spry_solver *solver;
  pthread_t thread;
  bool is_right;
} watch;

static int stop_at_four(void *data, int64_t column, int64_t iteration, double residual) {
  watch *w = data;
  int64_t count;
  const double *history;
  w->is_right &= pthread_equal(w->thread, pthread_self()) &&
                 spry_solver_history(w->solver, column, &count, &history) == SPRY_OK &&
                 count == iteration + 1 && history[iteration] == residual;
  return iteration == 4;
}

TEST(devices_call_a_monitor_on_the_users_thread) {
  need_device();
  watch w = {solver_for(mat(second_difference(N)), "batch=1 " FOUR), pthread_self(), true};
  OK(spry_solver_set_monitor(w.solver, stop_at_four, &w));
  const spry_report report = solve(w.solver, constant(N, 1), constant(N, 0));
  CHECK(w.is_right && report.reason == SPRY_STOPPED && report.iterations == 4);
}

static int double_at_four(void *A, int64_t column, int64_t iteration, double residual) {
  (void)column, (void)residual;
  return iteration == 4 && spry_mat_scale(2, A) != SPRY_OK;
}

TEST(devices_refuse_a_matrix_that_a_monitor_changes) {
  need_device();
  spry_mat *A = mat(second_difference(N));
  spry_solver *solver = solver_for(A, "batch=1 rtol=1e-12 " FOUR);
  OK(spry_solver_set_monitor(solver, double_at_four, A));
  FAILS(SPRY_ERR_ACCESS, "the monitor changed A",
        spry_solve(solver, constant(N, 1), constant(N, 0), &(spry_report){0}));
  OK(spry_solver_set_monitor(solver, NULL, NULL));
  expect_solution(solver, entries_of(A));
}

TEST(devices_keep_host_arrays_off_the_contexts_own) {
  need_device();
  const int32_t indices[] = {0, 1};
  const double values[] = {2, 4};
  const spry_entry_arrays arrays = {
      2, SPRY_ON_HOST, SPRY_I32, .row_indices = indices, .col_indices = indices, .values = values};
  spry_context *own;
  spry_mat *A;
  spry_counters used;
  OK(spry_context_create("devices=0,0", &own));
  OK(spry_mat_from_arrays(own, SPRY_F64, SPRY_CSR, 2, 2, &arrays, &A));
  OK(spry_context_counters(own, &used));
  CHECK(spry_mat_state(A) == SPRY_HOST && used.device.peak_bytes == 0);
  spry_mat_destroy(A);
  spry_context_destroy(own);
}

TEST(devices_take_blocks_with_gaps_and_rectangular_matrices) {
  need_device();
  enum { COLS = 7, LD = 3 };
  entries list = no_entries(N, COLS, N + N);
  for (int i = 0; i < N; i++)
    add_entry(&list, i, i % COLS, 3 + i % 3), add_entry(&list, i, (i + 1) % COLS, 1);
  const number *wanted = random_values(COLS), *image = reference_product(list, wanted);
  double b[N][LD], x[COLS][LD];
  for (int i = 0; i < N; i++) b[i][0] = (double)image[i], b[i][1] = -2 * b[i][0], b[i][2] = NAN;
  for (int j = 0; j < COLS; j++) x[j][0] = x[j][1] = 0, x[j][2] = 9;
  spry_report reports[2];
  OK(spry_solve_block(solver_for(mat(list), "rtol=1e-12 " FOUR),
                      &(spry_block){NULL, b, N, 2, LD, .order = SPRY_ROW_MAJOR},
                      &(spry_block){NULL, x, COLS, 2, LD, .order = SPRY_ROW_MAJOR}, reports));
  CHECK(reports[0].converged && reports[1].converged);
  for (int j = 0; j < COLS; j++)
    CHECK(fabs(x[j][0] - (double)wanted[j]) < 1e-9 && fabs(x[j][1] + 2 * x[j][0]) < 1e-9 &&
          x[j][2] == 9);
}

TEST(devices_take_a_matrixs_modes_and_fields) {
  need_device();
  spry_mat *A = read_mat("gen:elasticity3d:6");
  const int64_t n = spry_mat_rows(A);
  int64_t iterations[2];
  for (int k = 0; k < 2; k++)
    iterations[k] = solve(solver_for(A, "precond=amg %s", k ? "devices=0,0" : ""), constant(n, 1),
                          constant(n, 0))
                        .iterations;
  CHECK_THAT(iterations[1] <= 1.2 * iterations[0], "%d for %d", (int)iterations[1],
             (int)iterations[0]);

  const split_system s = coupled_system(N, 3);
  A = mat(s.list);
  OK(spry_mat_set_fields(A, N, s.fields));
  const char *options = "precond=fieldsplit split=multiplicative field0.precond=jacobi "
                        "field1.precond=jacobi field2.precond=jacobi";
  expect_action(precond_for(A, "%s " FOUR, options),
                defined_split(s, (split_form){"multiplicative", NULL}, false, (square){0}));
}

TEST(devices_keep_the_blocks_of_block_jacobi_and_the_nodes_of_amg) {
  need_device();
  spry_mat *A = mat(entries_of(read_mat("gen:elasticity3d:4")));
  const int64_t n = spry_mat_rows(A);
  spry_vec *r = vec(n, random_values(n));
  for (int size = 3; size <= 5; size++)
    EXPECT_NEAR(product(precond_for(A, "precond=block-jacobi block_size=%d " FOUR, size), r), 1e-12,
                n,
                contents(product(precond_for(A, "precond=block-jacobi block_size=%d", size), r)));
  CHECK(solve(solver_for(A, "precond=amg block_size=3 devices=0,0,0,0,0"), r, constant(n, 0))
            .converged);
}

TEST(devices_take_a_schur_matrix) {
  need_device();
  const split_system s = renumbered(random_saddle(N - N % 3, false));
  const int64_t n = s.list.rows;
  const square S = dominant_square(n / 3, 30);
  spry_mat *A = mat(s.list);
  OK(spry_mat_set_fields(A, n, s.fields));
  OK(spry_mat_set_schur(A, mat(entries_in(S))));
  expect_action(precond_for(A, "precond=fieldsplit split=schur field0.precond=jacobi "
                               "field1.precond=jacobi " FOUR),
                defined_split(s, (split_form){"schur", "given"}, false, S));
}

TEST(devices_keep_null_vectors_through_a_new_pattern_until_they_are_replaced) {
  need_device();
  spry_mat *A = MAT(2, 1, -2, -2, 4);
  spry_solver *solver = solver_for(A, "method=cg precond=none rtol=1e-12 devices=0,0");
  spry_vec *x = VEC(6, 3);
  OK(spry_solver_set_nullspace(solver, &(spry_block){VEC(2, 1), .rows = 2, .cols = 1}));
  OK(spry_mat_reformat(A, SPRY_ELL));
  CHECK(solve(solver, VEC(7, -9), x).converged);
  EXPECT_NEAR(x, 1e-9, NUMBERS(1, -2));
  OK(spry_mat_insert(A, 1, SPRY_I32, 0, &(int32_t){0}, &(int32_t){0}, &(double){1}));
  OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  FAILS(SPRY_ERR_ARGUMENT, "not in the null space",
        spry_solve(solver, VEC(0, 2), x, &(spry_report){0}));
  OK(spry_solver_set_nullspace(solver, NULL));
  CHECK(solve(solver, VEC(0, 2), x).converged);
  EXPECT_NEAR(x, 1e-9, NUMBERS(1, 1));
}

TEST(devices_take_a_given_preconditioner_that_is_theirs_or_diagonal) {
  need_device();
  const entries list = arrow(N, true);
  spry_mat *A = mat(list);
  for (const char *const *kind = (const char *[]){"none", "jacobi", "ic", "amg", NULL}; *kind;
       kind++) {
    spry_mat *M = precond_for(A, "precond=%s " FOUR, *kind);
    spry_solver *solver = solver_with(A, M, "method=cg " FOUR);
    const spry_report wanted =
        solve(solver_for(A, "method=cg precond=%s " FOUR, *kind), constant(N, 1), constant(N, 0));
    CHECK(solve(solver, constant(N, 1), constant(N, 0)).residual == wanted.residual);
    OK(spry_mat_reformat(A, (spry_format)(spry_mat_format(A) + 1)));
    OK(spry_precond_update(M));
    expect_solution(solver, list);
  }
  spry_solver *solver;
  FAILS(SPRY_ERR_ARGUMENT, "the same devices",
        spry_solver_create_with(A, precond_for(A, "precond=ic"), FOUR, &solver));
}

TEST(devices_name_a_bad_row_as_the_user_numbers_it) {
  need_device();
  entries list = scrambled("gen:poisson2d:6");
  for (int64_t k = 0; k < list.count; k++)
    if (list.row[k] == 17 && list.col[k] == 17) list.value[k] = 0;
  spry_solver *solver;
  FAILS(SPRY_ERR_ZERO_PIVOT, "in row 18 ",
        spry_solver_create(mat(list), "precond=jacobi " FOUR, &solver));
  FAILS(SPRY_ERR_ZERO_PIVOT, "in row 18 ",
        spry_solver_create(mat(list), "precond=ic ordering=rcm " FOUR, &solver));
}

TEST(devices_are_checked) {
  spry_mat *A = MAT(1, 2), *callback;
  spry_solver *solver;
  for (const char *const *bad =
           (const char *[]){"devices=", "devices=0,", "devices=,0", "devices=0,,1", "devices=-1",
                            "devices=0.5", "devices=al",
                            "devices=0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0", NULL};
       *bad; bad++)
    FAILS(SPRY_ERR_ARGUMENT, "such as 0,1,2", spry_solver_create(A, *bad, &solver));
  expect_solution(solver_for(A, "devices=all"), entries_of(A));
  if (backend_is("host")) {
    FAILS(SPRY_ERR_NO_DEVICE, "the backend is host", spry_solver_create(A, FOUR, &solver));
    return;
  }
  expect_solution(solver_for(A, FOUR), entries_of(A));
  OK(spry_mat_from_callback(ctx, SPRY_F64, 1, 1, apply_matrix, A, &callback));
  FAILS(SPRY_ERR_ARGUMENT, "needs entries", spry_solver_create(own_mat(callback), FOUR, &solver));
  if (backend_is("cuda"))
    FAILS(SPRY_ERR_ARGUMENT, "names GPU 999", spry_solver_create(A, "devices=0,999", &solver));
  use_options("backend=checked last_gpu=2");
  CHECK(strstr(spry_solver_notes(solver_for(MAT(1, 2), "devices=all")), "over 3 devices"));
}
