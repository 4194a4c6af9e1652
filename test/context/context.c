/* Contexts and options. */
#include "context/context.h"

#include "support/fixture.h"

TEST(bad_options_list_the_right_ones) {
  spry_context *other;
  FAILS(SPRY_ERR_ARGUMENT, "'bakend'; the options are backend, engine",
        spry_context_create("bakend=host", &other));
  FAILS(SPRY_ERR_ARGUMENT, "auto, cuda, host, checked", spry_context_create("backend=gpu", &other));
  FAILS(SPRY_ERR_ARGUMENT, "csr, ell, hyb", spry_context_create("format=", &other));
  FAILS(SPRY_ERR_ARGUMENT, "'-1' for option rtol", spry_context_create("rtol=-1", &other));
  FAILS(SPRY_ERR_ARGUMENT, "'nan'", spry_context_create("rtol=nan", &other));
  FAILS(SPRY_ERR_ARGUMENT, "'1,5e-3'", spry_context_create("rtol=1,5e-3", &other));
  FAILS(SPRY_ERR_ARGUMENT, "an integer from 0", spry_context_create("maxit=2.5", &other));
  FAILS(SPRY_ERR_ARGUMENT, "name=value", spry_context_create("host", &other));
  CHECK(other == NULL);
  spry_solver *solver;
  FAILS(SPRY_ERR_ARGUMENT, "only when the context is created",
        spry_solver_create(MAT(1, 1), "backend=host", &solver));
}

TEST(options_are_read_as_people_type_them) {
  use_options("  Backend=HOST\tformat=Ell\n maxit=1e3 rtol=1D-6 ");
  CHECK(backend_is("host") && ctx->options.maxit == 1000 && ctx->options.rtol == 1e-6);
  spry_mat *A;
  OK(spry_mat_read(ctx, "gen:poisson2d:2", SPRY_F64, SPRY_DEFAULT_FORMAT, &A));
  CHECK(spry_mat_format(own_mat(A)) == SPRY_ELL);
}

TEST(every_option_accepts_its_default) {
  spry_option option;
  for (int64_t i = 0; i < spry_option_count(); i++) {
    char word[128];
    OK(spry_option_describe(i, &option));
    CHECK(*option.help && *option.accepts);
    snprintf(word, sizeof word, "%s=%s", option.name, option.default_value);
    use_options(word);
  }
  FAILS(SPRY_ERR_ARGUMENT, "no option", spry_option_describe(spry_option_count(), &option));
}

TEST(structs_of_the_api_keep_their_sizes) {
  CHECK(sizeof(spry_report) == 256 && sizeof(spry_counters) == 512 && sizeof(spry_pattern) == 128);
}

TEST(gpus_can_be_described_without_a_context) {
  int64_t count;
  spry_gpu gpu;
  CHECK(sizeof gpu == 512 && sizeof(spry_profile_row) == 256);
  OK(spry_gpu_count(&count));
  FAILS(count > 0 ? SPRY_ERR_ARGUMENT : SPRY_ERR_NO_DEVICE, "there is no GPU",
        spry_gpu_describe(count, &gpu));
  use_options("backend=auto device=0");
  CHECK(backend_is("cuda") == (count > 0));
  if (count == 0) return;
  OK(spry_gpu_describe(0, &gpu));
  CHECK(strcmp(gpu.name, spry_context_device(ctx)) == 0 && gpu.memory_bytes > 1 << 28);
  CHECK(gpu.bandwidth > 1e10 && gpu.bandwidth < 1e14 && gpu.major >= 5 && gpu.double_slowdown >= 2);
  CHECK(gpu.warp_size == 32 && gpu.threads_per_multiprocessor >= 1024);
  CHECK(gpu.registers_per_block >= 1 << 15 && gpu.has_unified_addressing);
  CHECK(gpu.bandwidth == 250.0 * gpu.memory_kilohertz * gpu.memory_bus_bits);
}

TEST(a_context_may_run_on_the_default_stream) {
  spry_context *other;
  OK(spry_context_create_on_stream("", NULL, &other));
  spry_context_destroy(ctx);
  ctx = other;
  CHECK(spry_context_stream(ctx) == NULL);
  spry_solver *solver;
  spry_report report;
  OK(spry_solver_create(mat(second_difference(100)), NULL, &solver));
  OK(spry_solve(own_solver(solver), constant(100, 1), constant(100, 0), &report));
  CHECK(report.converged);
}

TEST(auto_starts_with_or_without_a_gpu) {
  spry_context *gpu;
  const spry_status status = spry_context_create("backend=cuda", &gpu);
  spry_context_destroy(gpu);
  CHECK(status == SPRY_OK || status == SPRY_ERR_NO_DEVICE || status == SPRY_ERR_NO_CUDA);
  use_options("backend=auto");
  CHECK(backend_is(status == SPRY_OK ? "cuda" : "host"));
  EXPECT(product(MAT(1, 2), VEC(3)), 6);
}

TEST(objects_outlive_their_context) {
  spry_mat *A;
  spry_solver *solver;
  OK(spry_mat_read(ctx, "gen:poisson2d:1", SPRY_F64, SPRY_CSR, &A));
  OK(spry_solver_create(A, NULL, &solver));
  spry_vec *b = VEC(8), *x = VEC(0);
  spry_mat_destroy(A);
  use_options("");
  spry_report report;
  OK(spry_solve(own_solver(solver), b, x, &report));
  EXPECT(x, 2);
  FAILS(SPRY_ERR_ARGUMENT, "another context", spry_vec_copy(x, VEC(0)));
}
