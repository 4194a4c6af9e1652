/* verify=1, against planted kernels that are wrong, and others that only round differently. */
#include "backend/verify/verify.h"
#include "backend/kernels/setup/algebra.h"
#include "context/context.h"

#include "support/fixture.h"

static const spry_backend *genuine;
static spry_backend planted;

static void start_verifying(void) {
  if (backend_is("host")) skip("there is no device to verify");
  use_options("verify=1");
  genuine = *spry_verified_backend(&ctx->on[SPRY_ON_DEVICE]);
  planted = *genuine;
  *spry_verified_backend(&ctx->on[SPRY_ON_DEVICE]) = &planted;
}

static spry_status forgets_the_last(spry_device *device, const spry_fused_args *fused) {
  spry_fused_args shorter = *fused;
  shorter.size--;
  return genuine->kernels.fused(device, &shorter);
}

static spry_status ignores_the_base(spry_device *device, const spry_move_args *move) {
  spry_move_args shifted = *move;
  shifted.indices.base = 0;
  return genuine->kernels.move(device, &shifted);
}

TEST(verify_names_a_wrong_fused_kernel_and_both_values) {
  start_verifying();
  planted.kernels.fused = forgets_the_last;
  FOR_EACH_VARIANT (TYPES) {
    spry_vec *x = VEC(1, 2, 3);
    spry_c64 dot;
    double norm;
    FAILS(SPRY_ERR_DEVICE, "in axpby, element 2 is 6 on the device and 12 on the host",
          spry_vec_axpby(2, x, 1, VEC(4, 5, 6)));
    FAILS(SPRY_ERR_DEVICE, "in dot, sum 0 is 5 on the device and 14",
          spry_vec_dot_complex(x, x, &dot));
    FAILS(SPRY_ERR_DEVICE, "in squares, norm 0 is", spry_vec_norm2(VEC(0, 3, 4), &norm));
    FAILS(SPRY_ERR_DEVICE, "is 2 on the device and 3", spry_vec_norm_inf(x, &norm));
    if (variant.type != SPRY_I32) FAILS(SPRY_ERR_DEVICE, "nan", spry_vec_norm1(VEC(1, NAN), &norm));
  }
}

TEST(verify_catches_a_wrong_gather) {
  start_verifying();
  planted.kernels.move = ignores_the_base;
  variant.type = SPRY_I32;
  FAILS(SPRY_ERR_DEVICE, "in gather, element 0 is 8 on the device and 7",
        spry_vec_gather(1, VEC(1), VEC(7, 8), VEC(0)));
}

static spry_status fails_in_a_solver(spry_device *device, const spry_fused_args *fused) {
  return (fused->id == SPRY_FUSED_cg_residual ? forgets_the_last : genuine->kernels.fused)(device,
                                                                                           fused);
}

TEST(verify_sees_inside_a_solve) {
  start_verifying();
  spry_solver *solver;
  spry_report report;
  OK(spry_solver_create(mat(second_difference(100)), "method=cg", &solver));
  OK(spry_solve(own_solver(solver), constant(100, 1), constant(100, 0), &report));
  CHECK(report.converged && counters().replays == 0);
  planted.kernels.fused = fails_in_a_solver;
  FAILS(SPRY_ERR_DEVICE, "in cg_residual, element 99",
        spry_solve(solver, constant(100, 1), constant(100, 0), &report));
}

static spry_basis_task spoilt_task;

static spry_status misses_a_row(spry_device *device, const spry_basis_args *call) {
  spry_basis_args shorter = *call;
  shorter.size -= call->task == spoilt_task;
  return genuine->kernels.basis(device, &shorter);
}

TEST(verify_sees_wrong_work_on_a_basis) {
  start_verifying();
  spry_solver *solver;
  spry_report report;
  OK(spry_solver_create(mat(second_difference(40)), "method=gmres restart=40", &solver));
  OK(spry_solve(own_solver(solver), vec(40, random_values(40)), constant(40, 0), &report));
  CHECK(report.converged);
  planted.kernels.basis = misses_a_row;
  for (spoilt_task = SPRY_MULTI_DOT; spoilt_task <= SPRY_SUBTRACT_AND_SCALE; spoilt_task++)
    FAILS(SPRY_ERR_DEVICE,
          spoilt_task == SPRY_MULTI_DOT ? "in basis, dot product 0" : "in basis, element 39",
          spry_solve(solver, constant(40, 1), constant(40, 0), &report));
}

/* Off by a rounding of one term, as a fused multiply-add or another order of terms would be. */
static spry_status rounds_otherwise(spry_device *device, const spry_fused_args *fused) {
  spry_fused_args nudged = *fused;
  nudged.k[SPRY_ALPHA].re *= 1 + epsilon();
  const spry_status status = genuine->kernels.fused(device, &nudged);
  if (fused->sums) fused->sums[0].re += 1e6 * epsilon();
  return status;
}

TEST(verify_allows_for_cancellation_and_infinities) {
  start_verifying();
  planted.kernels.fused = rounds_otherwise;
  FOR_EACH_VARIANT (FLOATS) {
    spry_vec *y = VEC(1e6, INFINITY, NAN);
    spry_c64 dot;
    OK(spry_vec_axpby(1, VEC(1e6, INFINITY, 1), -1, y));
    CHECK(cabsl(*contents(y)) > 0);
    OK(spry_vec_dot_complex(VEC(1e3, 1e3), VEC(1e3, -1e3), &dot));
    FAILS(SPRY_ERR_DEVICE, "in dot", spry_vec_dot_complex(VEC(1, 1), VEC(1, -1), &dot));
  }
}

static double factor; /* by which the planted matrix kernels are off */

#define DEFINE_SKEWED(kernel)                                                              \
  static spry_status skewed_##kernel(spry_device *device, const spry_##kernel##_args *p) { \
    spry_##kernel##_args skewed = *p;                                                      \
    skewed.on.alpha.re *= factor;                                                          \
    return genuine->kernels.kernel(device, &skewed);                                       \
  }
DEFINE_SKEWED(multiply)
DEFINE_SKEWED(solve)

static spry_status skewed_setup(spry_device *device, const spry_setup_args *call) {
  if (call->id != SPRY_SETUP_add_rows) return genuine->kernels.setup(device, call);
  spry_add_rows_args skewed = *(const spry_add_rows_args *)call->arguments;
  skewed.alpha.re *= factor;
  return genuine->kernels.setup(device, &(spry_setup_args){call->id, call->items, &skewed});
}

static void plant_skew(void) {
  start_verifying();
  planted.kernels.multiply = skewed_multiply;
  planted.kernels.solve = skewed_solve;
  planted.kernels.setup = skewed_setup;
}

TEST(verify_catches_wrong_products_solves_and_set_up_kernels) {
  plant_skew();
  factor = 2;
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    spry_mat *A = MAT(2, 1, 0, 2, 1), *C;
    spry_vec *x = VEC(0, 3), *y = VEC(0, 0);
    const spry_triangle lower = {.half = SPRY_LOWER, .unit_diagonal = 1};
    FAILS(SPRY_ERR_DEVICE, "column 0 of an SpMV, row 1 is 6 on the device and 3 on the host",
          spry_spmv(SPRY_OP_N, 1, A, x, 0, y));
    FAILS(SPRY_ERR_DEVICE, "of an SpMV, row 0 is 12", spry_spmv(SPRY_OP_T, 1, A, x, 0, y));
    FAILS(SPRY_ERR_DEVICE, "of a solve, row 1 is 6", spry_trsv(SPRY_OP_N, 1, A, &lower, x, 0, y));
    FAILS(SPRY_ERR_DEVICE, "in add_rows, element 0 is 3 on the device and 2",
          spry_mat_add(SPRY_OP_N, A, 1, SPRY_OP_N, A, &C));
  }
}

TEST(verify_allows_for_cancellation_in_matrix_kernels) {
  plant_skew();
  FOR_EACH_VARIANT (FLOATS) {
    factor = 1 + epsilon();
    spry_mat *A = MAT(2, 1, 0, 1, 1), *C;
    spry_vec *y = VEC(1e6, 2e6), *z = VEC(1e6, 1e6);
    OK(spry_spmv(SPRY_OP_N, 1, A, VEC(1e6, 1e6), -1, y));
    OK(spry_trsv(SPRY_OP_N, 1, A, &(spry_triangle){.half = SPRY_LOWER}, VEC(1e6, 2e6), -1, z));
    OK(spry_mat_add(SPRY_OP_N, A, -1, SPRY_OP_N, A, &C));
    CHECK(*entries_of(own_mat(C)).value != 0 && *contents(y) != 0 && *contents(z) != 0);
    OK(spry_spmv(SPRY_OP_N, 1, A, VEC(INFINITY, NAN), 0, y));
  }
}

#define DEFINE_ONE_SHORT(kernel, size)                                                    \
  static spry_status short_##kernel(spry_device *device, const spry_##kernel##_args *p) { \
    spry_##kernel##_args shorter = *p;                                                    \
    shorter.size--;                                                                       \
    return genuine->kernels.kernel(device, &shorter);                                     \
  }
DEFINE_ONE_SHORT(scan, count)
DEFINE_ONE_SHORT(sort, count)
DEFINE_ONE_SHORT(spgemm, A.rows)
DEFINE_ONE_SHORT(find_bad_index, indices.count)

static spry_status dots_with_y(spry_device *device, const spry_spmv_dot_args *p) {
  spry_spmv_dot_args wrong = *p;
  wrong.onto = p->x == p->onto ? p->y : p->x;
  return genuine->kernels.spmv_dot(device, &wrong);
}

static spry_status steps_too_far(spry_device *device, const spry_relax_args *p) {
  spry_relax_args wrong = *p;
  wrong.step.re *= 2;
  return genuine->kernels.relax(device, &wrong);
}

TEST(verify_catches_wrong_fused_spmvs) {
  if (uses_cusparse()) skip("cuSPARSE fuses nothing");
  start_verifying();
  spry_mat *A = mat(second_difference(200)), *M;
  spry_solver *solver;
  OK(spry_solver_create(A, "method=cg", &solver));
  planted.kernels.spmv_dot = dots_with_y;
  FAILS(SPRY_ERR_DEVICE, "in dot_and_norm, sum 0",
        spry_solve(own_solver(solver), constant(200, 1), constant(200, 0), &(spry_report){0}));
  OK(spry_precond_create(A, "precond=amg", &M));
  planted.kernels.relax = steps_too_far;
  FAILS(SPRY_ERR_DEVICE, "in a relaxation",
        spry_spmv(SPRY_OP_N, 1, own_mat(M), constant(200, 1), 0, constant(200, 0)));
}

TEST(verify_catches_a_bad_index_that_the_device_misses) {
  start_verifying();
  planted.kernels.find_bad_index = short_find_bad_index;
  variant.type = SPRY_I32;
  FAILS(SPRY_ERR_DEVICE, "bad index, result 0 is -1 on the device and 1",
        spry_vec_gather(0, VEC(1, 5), VEC(7, 8), VEC(0, 0)));
}

TEST(verify_stops_a_wrong_pattern_before_it_is_used) {
  start_verifying();
  variant.state = SPRY_DEV;
  spry_mat *A = MAT(2, 1, 0, 2, 1), *C;
  planted.kernels.spgemm = short_spgemm;
  FAILS(SPRY_ERR_DEVICE, "in spgemm, element 1", spry_spgemm(SPRY_OP_N, A, SPRY_OP_N, A, &C));
  planted.kernels.sort = short_sort;
  FAILS(SPRY_ERR_DEVICE, "in a sort's offsets", spry_mat_transpose(SPRY_OP_T, A, &C));
  planted.kernels.scan = short_scan;
  FAILS(SPRY_ERR_DEVICE, "in scan, offset 2 is 1 on the device and 3",
        spry_mat_add(SPRY_OP_N, A, 1, SPRY_OP_N, A, &C));
}

TEST(verify_takes_a_block_with_gaps_that_is_only_scaled) {
  start_verifying();
  const spry_block X = {VEC(1, 1), .rows = 1, .cols = 2};
  const spry_block Y = {VEC(1, 2, 9, 9, 9, 9, 3, 4), .rows = 2, .cols = 2, .order = SPRY_ROW_MAJOR,
                        .ld = 6};
  OK(spry_spmm(SPRY_OP_N, 0, mat(no_entries(2, 1, 0)), &X, 2, &Y));
  EXPECT(Y.vector, 2, 4, 9, 9, 9, 9, 6, 8);
}

TEST(verify_changes_no_flag_and_no_counter) {
  spry_counters seen[2];
  for (int verify = 0; verify < 2; verify++) {
    use_options(verify ? "verify=1" : "verify=0");
    spry_vec *x = VEC(1, 2), *y = product(MAT(2, 1, 2, 3, 4), x);
    OK(spry_vec_axpby(1, x, 2, y));
    CHECK(spry_vec_state(y) == (backend_is("host") ? SPRY_SYNC : SPRY_DEV));
    seen[verify] = counters();
  }
  CHECK(seen[0].uploads == seen[1].uploads && seen[1].downloads == seen[0].downloads);
  CHECK(seen[0].host_calls == seen[1].host_calls && seen[0].native_calls == seen[1].native_calls);
  CHECK(seen[0].host.allocations == seen[1].host.allocations);
}
