/* ilu, ic and ilut, against dense factors in higher precision. */
#include "backend/verify/verify.h"
#include "precond/precond.h"

#include "support/precond_fixture.h"

/* L and U in one square array. The levels count from 1, and 0 marks an entry that is left out. */
typedef struct {
  int64_t n;
  number *value;
  unsigned char *level;
} dense_factors;

#define AT(array, i, j) f.array[(i)*f.n + (j)]

static void find_levels(dense_factors f, int fill) {
  for (int64_t i = 0; fill > 0 && i < f.n; i++)
    for (int64_t k = 0; k < i; k++)
      for (int64_t j = k + 1; AT(level, i, k) && j < f.n; j++) {
        const int level = AT(level, i, k) + AT(level, k, j);
        if (AT(level, k, j) && level <= fill + 1 && (!AT(level, i, j) || level < AT(level, i, j)))
          AT(level, i, j) = (unsigned char)level;
      }
}

static dense_factors relaxed_reference(entries list, int fill, double relax) {
  const int64_t n = list.rows;
  const dense_factors f = {n, scratch(n * n, sizeof(number)), scratch(n * n, 1)};
  for (int64_t k = 0; k < list.count; k++) {
    AT(value, list.row[k], list.col[k]) += list.value[k];
    AT(level, list.row[k], list.col[k]) = 1;
  }
  find_levels(f, fill);
  for (int64_t i = 0; i < n; i++)
    for (int64_t k = 0; k < i; k++) {
      if (!AT(level, i, k)) continue;
      AT(value, i, k) /= AT(value, k, k);
      for (int64_t j = k + 1; j < n; j++)
        if (AT(level, k, j) && AT(level, i, j))
          AT(value, i, j) -= AT(value, i, k) * AT(value, k, j);
        else if (AT(level, k, j))
          AT(value, i, i) -= relax * AT(value, i, k) * AT(value, k, j);
    }
  return f;
}

static dense_factors reference(entries list, int fill) { return relaxed_reference(list, fill, 0); }

/* Solves with the lower or upper triangle of op(f): exactly, or by so many Jacobi sweeps. */
static number *substitute(spry_op op, dense_factors f, bool upper, int sweeps, const number *b) {
  number *x = scratch(f.n, sizeof *x);
  for (int sweep = 0; sweep <= sweeps; sweep++)
    for (int64_t step = 0; step < f.n; step++) {
      const int64_t i = upper == (sweeps == 0) ? f.n - 1 - step : step; /* Jacobi needs old ones */
      number rest = b[i], pivot = 1;
      for (int64_t j = upper ? i : 0; j < (upper ? f.n : i + 1); j++) {
        const int64_t place = op == SPRY_OP_N ? i * f.n + j : j * f.n + i;
        if (!f.level[place]) continue;
        const number entry = op == SPRY_OP_H ? conjl(f.value[place]) : f.value[place];
        if (j != i) rest -= entry * x[j];
        if (j == i && upper == (op == SPRY_OP_N)) pivot = entry;
      }
      x[i] = rest / pivot;
    }
  return x;
}

static spry_vec *applied(spry_op op, spry_mat *M, spry_vec *r) {
  spry_vec *z = constant(spry_vec_size(r), junk());
  OK(spry_spmv(op, 1, M, r, 0, z));
  return z;
}

static void expect_op(spry_op op, spry_mat *M, dense_factors f, int sweeps) {
  const number *r = random_values(f.n);
  const number *z = substitute(op, f, true, sweeps, substitute(op, f, false, sweeps, r));
  EXPECT_NEAR(applied(op, M, vec(f.n, r)), 30 * epsilon() * (double)reference_norm(f.n, z), f.n, z);
}

static void expect_factors(spry_mat *M, dense_factors f, int sweeps) {
  for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) expect_op(op, M, f, sweeps);
}

/* The entries off the diagonal, or those below it and their mirror images, with a diagonal that
 * dominates them. */
static entries dominant(entries drawn, bool hermitian) {
  entries list = no_entries(drawn.rows, drawn.rows, 2 * drawn.count + drawn.rows);
  for (int64_t k = 0; k < drawn.count; k++) {
    const int64_t i = drawn.row[k], j = drawn.col[k];
    if (j < i || (j > i && !hermitian)) add_entry(&list, i, j, drawn.value[k]);
    if (j < i && hermitian) add_entry(&list, j, i, conjl(drawn.value[k]));
  }
  long double *sums = scratch(list.rows, sizeof *sums);
  for (int64_t k = 0; k < list.count; k++) sums[list.row[k]] += cabsl(list.value[k]);
  for (int64_t i = 0; i < list.rows; i++) {
    const number turn = hermitian || i % 3 ? 1 : is_complex() ? I : -1;
    add_entry(&list, i, i, turn * ceill(sums[i] + 1));
  }
  return list;
}

static void compare(entries drawn, int fill, int sweeps) {
  for (int hermitian = 0; hermitian < 2; hermitian++) {
    const entries list = dominant(drawn, hermitian);
    spry_mat *M = precond_for(mat(list), "precond=%s fill=%d sweeps=%d", hermitian ? "ic" : "ilu",
                              fill, sweeps);
    expect_factors(M, reference(list, fill), sweeps);
  }
}

TEST(factors_match_the_reference_in_every_type_and_format) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) compare(random_entries(37, 37, 12), 0, 0);
}

TEST(factors_of_odd_sizes_and_densities) {
  const int sizes[][2] = {{1, 0},   {2, 100}, {7, 0},   {31, 5},  {32, 30},
                          {33, 60}, {65, 2},  {129, 8}, {140, 95}};
  FOR_EACH_VARIANT (FLOATS)
    for (size_t n = 0; n < sizeof sizes / sizeof *sizes; n++)
      compare(random_entries(sizes[n][0], sizes[n][0], sizes[n][1]), 0, 0);
}

TEST(factors_with_levels_of_fill) {
  FOR_EACH_VARIANT (FLOATS | STATES)
    compare(random_entries(45, 45, 4), 1 + (int)(variant.state - SPRY_HOST), 0);
  FOR_EACH_VARIANT (FORMATS) compare(random_entries(33, 33, 4), 1, 0);
}

TEST(relaxed_factors_match_the_reference) {
  use_options("verify=1");
  FOR_EACH_VARIANT (FLOATS) {
    const entries sparse = dominant(random_entries(45, 45, 6), false);
    const entries dense = dominant(random_entries(170, 170, 85), false);
    spry_mat *M = precond_for(mat(sparse), "precond=ilu fill=1 relax=0.5");
    CHECK(strstr(spry_precond_summary(M), ", relax 0.5"));
    expect_factors(M, relaxed_reference(sparse, 1, 0.5), 0);
    expect_factors(precond_for(mat(dense), "precond=ilu relax=1"), relaxed_reference(dense, 0, 1),
                   0);
  }
}

TEST(modified_factors_keep_the_row_sums) {
  spry_mat *A = read_mat("gen:poisson3d:20");
  spry_vec *ones = constant(8000, 1);
  EXPECT_NEAR(product(precond_for(A, "precond=ilu relax=1"), product(A, ones)), 1e-11, 8000,
              contents(ones));
}

/* Of the diagonal and the sums of magnitudes, `kind` picks one as the option `scaling` does. */
static number *scales_for(entries list, int kind) {
  number *scales = scratch(list.rows, sizeof *scales);
  for (int64_t k = 0; k < list.count; k++) {
    const int64_t i = list.row[k], j = list.col[k];
    if (kind == 0 ? i == j : kind & 1) scales[i] += cabsl(list.value[k]);
    if (kind & 2) scales[j] += cabsl(list.value[k]);
  }
  for (int64_t i = 0; i < list.rows; i++) scales[i] = 1 / sqrtl(creall(scales[i]));
  return scales;
}

TEST(ilut_drops_what_it_would_of_the_scaled_matrix) {
  enum { N = 40 };
  const char *const scalings[] = {"diagonal", "rows", "columns", "both"};
  variant.type = SPRY_C64;
  entries list = dominant(random_entries(N, N, 15), false);
  /* Rounding settles a tie between weights. An entry ties with the fill that it causes unless the
   * diagonal stays the largest of its row. */
  for (int64_t k = 0; k < list.count; k++) {
    list.value[k] *= powl(1.37L, (long double)(list.col[k] % 9)) * (1 + sinl((long double)k) / 50);
    if (list.row[k] == list.col[k]) list.value[k] *= 4;
  }
  spry_vec *r = vec(N, random_values(N));
  const number first = contents(product(precond_for(mat(list), "precond=ilut keep=0"), r))[0];
  for (int kind = 0; kind < 4; kind++) {
    spry_vec *scales = vec(N, scales_for(list, kind)), *z = constant(N, 0);
    spry_mat *scaled = mat(list);
    OK(spry_mat_scale_left(scales, scaled));
    OK(spry_mat_scale_right(scales, scaled));
    OK(spry_vec_multiply(scales, r, z));
    z = product(precond_for(scaled, "precond=ilut keep=0"), z);
    OK(spry_vec_multiply(scales, z, z));
    spry_mat *M = precond_for(mat(list), "precond=ilut keep=0 scaling=%s", scalings[kind]);
    EXPECT_NEAR(product(M, r), 1e-12, N, contents(z));
    CHECK(cabsl(contents(z)[0] - first) > 1e-9);
  }
}

TEST(factors_applied_by_sweeps) {
  FOR_EACH_VARIANT (FLOATS)
    for (int sweeps = 1; sweeps <= 3; sweeps++) {
      compare(random_entries(41, 41, 8), sweeps % 2, sweeps);
      compare(random_entries(3, 3, 0), 0, sweeps);
    }
}

enum { LONG_ROW = 1400 };

static int64_t three_or_all(int64_t i) { return i % 699 == 1 ? LONG_ROW : 3; }

static int64_t arrow(int64_t i, int64_t k) {
  return three_or_all(i) > 3 ? k : (int64_t[]){1, i > 10 ? i - 9 : -1, 700}[k];
}

TEST(factors_with_long_rows_and_columns) {
  compare(entries_on(&(row_pattern){LONG_ROW, LONG_ROW, three_or_all, arrow}), 0, 0);
}

TEST(factors_of_a_chain_are_exact) {
  enum { N = 3000 };
  const entries list = tridiagonal(N, -1, 3, -1);
  const number *x = random_values(N);
  for (int hermitian = 0; hermitian < 2; hermitian++)
    EXPECT_NEAR(product(precond_for(mat(list), "%s", hermitian ? "precond=ic" : "precond=ilu"),
                        vec(N, reference_product(list, x))),
                20 * epsilon(), N, x);
}

/* These have many rows in each level, and more rows than a GPU works on at once. */
TEST(factors_of_grids_pass_verification_and_repeat) {
  const char *const grids[] = {"gen:star7:40", "gen:box27:21", "gen:block3:8", "gen:ragged:15"};
  use_options("verify=1");
  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *A = read_mat(grids[(variant.type - SPRY_F32 + 3) % 4]);
    const int64_t n = spry_mat_rows(A);
    spry_vec *r = vec(n, random_values(n));
    const number *first = contents(product(precond_for(A, "precond=ilu"), r));
    EXPECT_NEAR(product(precond_for(A, "precond=ilu"), r), uses_cusparse() ? 1000 * epsilon() : 0,
                n, first);
  }
}

static spry_status factors_nothing(spry_device *device, const spry_factor_args *p) {
  (void)device, (void)p;
  return SPRY_OK;
}

TEST(verify_catches_wrong_factors) {
  static spry_backend planted;
  if (backend_is("host")) skip("there is no device to verify");
  use_options("verify=1");
  planted = **spry_verified_backend(&ctx->on[SPRY_ON_DEVICE]);
  planted.kernels.factor = factors_nothing;
  *spry_verified_backend(&ctx->on[SPRY_ON_DEVICE]) = &planted;
  spry_mat *M;
  FAILS(SPRY_ERR_DEVICE, "in a factorisation, slot 2 is 1 on the device and 0.25 on the host",
        spry_precond_create(MAT(2, 4, 1, 1, 4), "precond=ilu", &M));
}

#define REFUSED(text, A, options) \
  FAILS(SPRY_ERR_ZERO_PIVOT, text, spry_precond_create(A, options, &(spry_mat *){NULL}))

TEST(factors_name_the_first_bad_pivot) {
  use_options("verify=1");
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    REFUSED("missing in row 1 (counting from 1); try shift=", MAT(2, 0, 1, 1, 0), "precond=ilu");
    REFUSED("zero or missing in row 2 ", MAT(2, 1, 1, 1, 1), "precond=ilu");
    REFUSED("not positive in row 2 (counting from 1); try shift=", MAT(2, 1, 2, 2, 1),
            "precond=ic");
  }
  const char *const kinds[] = {"precond=ilu", "precond=ic", "precond=ilut", "precond=ilu fill=1"};
  FOR_EACH_VARIANT (FLOATS)
    for (int n = 0; n < 4; n++) {
      REFUSED("zero or missing in row 1 ", mat(no_entries(5, 5, 0)), kinds[n]);
      REFUSED("zero or missing in row 2 ", MAT(3, 1, 1, 0, 1, 1, 1, 0, 1, 0), kinds[n]);
      REFUSED("zero or missing in row 2 ", MAT(3, 1, 0, 0, 0, 0, 1, 0, 1, NAN), kinds[n]);
      REFUSED("such an entry, in row 2 ", MAT(3, 1, 0, 0, 0, NAN, 0, 0, 0, 0), kinds[n]);
      REFUSED("such an entry, in row 1 ", MAT(2, 1, INFINITY, INFINITY, 1), kinds[n]);
      entries chain = tridiagonal(500, 0, 1, 0);
      for (int64_t i = 277; i < 500; i += 50) chain.value[3 * i] = 0;
      REFUSED("zero or missing in row 278 ", mat(chain), kinds[n]);
    }
}

TEST(factors_shift_only_when_asked_and_say_so) {
  FOR_EACH_VARIANT (FLOATS) {
    const char *const kinds[] = {"precond=ilu shift=0.5", "precond=ilut shift=0.5"};
    for (int n = 0; n < 2; n++) {
      spry_mat *M = precond_for(MAT(2, 0, 2, 4, -1), "%s", kinds[n]);
      CHECK(strstr(spry_precond_summary(M), "shift 0.5"));
      expect_factors(M, reference(dense_entries(2, NUMBERS(1, 2, 4, -3)), 0), 0);
    }
    expect_factors(precond_for(MAT(2, 0, 2, 2, 1), "precond=ic shift=2"),
                   reference(dense_entries(2, NUMBERS(4, 2, 2, 5)), 0), 0);
    REFUSED("try a larger shift", MAT(2, 1, 2, 2, 1), "precond=ic shift=0.01");
    CHECK(strcmp(spry_precond_summary(precond_for(MAT(1, 2), "precond=ilu")), "ilu") == 0);
  }
}

TEST(ic_factors_only_hermitian_matrices) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *const others[] = {MAT(3, 4, 0, 0, 0, 4, 1, 0, 2, 4),
                                MAT(3, 4, 0, 0, 0, 4, 0, 0, 1, 4),
                                MAT(3, 4, 0, 0, 0, 4, I, 0, I, 4), MAT(2, 4, 0, 0, 4 + I)};
    spry_mat *M;
    for (int n = 0; n < (is_complex() ? 4 : 2); n++)
      FAILS(SPRY_ERR_ARGUMENT, "row 2 (counting from 1) differs from its column",
            spry_precond_create(others[n], "precond=ic", &M));

    /* A stored zero takes fill, so its mirror image must too. */
    entries lopsided = dense_entries(3, NUMBERS(4, 1, 1, 1, 4, 0, 1, 0, 4));
    add_entry(&lopsided, 2, 1, 0);
    expect_factors(precond_for(mat(lopsided), "precond=ic"), reference(lopsided, 1), 0);
  }
}

static const char *const every_kind[] = {"precond=ilu", "precond=ic", "precond=ilu fill=1 shift=1",
                                         "precond=ic sweeps=2", "precond=ilut drop=0 keep=99"};
enum { KINDS = sizeof every_kind / sizeof *every_kind };

static void expect_as_new(spry_op op, spry_mat *M, spry_mat *A, const char *options) {
  const int64_t n = spry_mat_rows(A);
  spry_vec *r = vec(n, random_values(n));
  EXPECT_NEAR(applied(op, M, r), 10 * epsilon(), n,
              contents(applied(op, precond_for(A, "%s", options), r)));
}

static void expect_nothing_new_since(spry_counters before) {
  const spry_counters now = counters();
  CHECK(now.uploads == before.uploads && now.downloads == before.downloads);
  CHECK(now.device.allocations == before.device.allocations &&
        now.host.allocations == before.host.allocations);
  CHECK(now.host_calls == before.host_calls || backend_is("host"));
}

TEST(ic_factors_a_negative_definite_matrix) {
  FOR_EACH_VARIANT (FLOATS) {
    const number link = is_complex() ? I : 1;
    const square inverse = inverse_of(square_of(tridiagonal(9, link, -3, conjl(link))));
    spry_mat *A = mat(tridiagonal(9, link, -3, conjl(link))), *M = precond_for(A, "precond=ic");
    spry_mat *definite = precond_for(A, "precond=ic method=minres");
    expect_action(M, inverse);
    for (int64_t k = 0; k < inverse.n * inverse.n; k++) inverse.cells[k] *= -1;
    expect_action(definite, inverse);
    OK(spry_mat_scale(-1, A));
    OK(spry_precond_update(M));
    expect_action(M, inverse);
    FAILS(SPRY_ERR_ZERO_PIVOT, "not negative in row 2",
          spry_precond_create(MAT(2, -1, 2, 2, -1), "precond=ic", &M));
  }
}

TEST(factors_take_new_values_with_no_new_analysis) {
  FOR_EACH_VARIANT (FORMATS)
    for (int n = 0; n < KINDS; n++) {
      spry_mat *A = mat(dominant(random_entries(40, 40, 5), true)),
               *M = precond_for(A, "%s", every_kind[n]);
      spry_vec *r = constant(40, 1), *z = product(M, r), *scales = constant(40, 3);
      OK(spry_spmv(SPRY_OP_T, 1, M, r, 0, z));
      OK(spry_mat_scale_left(scales, A));
      const spry_counters before = counters();
      OK(spry_precond_update(M));
      for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++) OK(spry_spmv(op, 1, M, r, 0, z));
      CHECK(counters().plans_built == before.plans_built);
      if (!strstr(every_kind[n], "ilut")) expect_nothing_new_since(before);
      for (spry_op op = SPRY_OP_N; op <= SPRY_OP_T; op++) expect_as_new(op, M, A, every_kind[n]);
    }
}

TEST(factors_follow_their_matrix_through_failure_and_change) {
  for (int n = 0; n < KINDS; n++) {
    const entries list = second_difference(9);
    spry_mat *A = mat(list), *M = precond_for(A, "%s", every_kind[n]);
    OK(spry_mat_scale(0, A));
    FAILS(SPRY_ERR_ZERO_PIVOT, "row 1 ", spry_precond_update(M));
    OK(update_with(A, M, list.count, list.value));
    expect_as_new(SPRY_OP_N, M, A, every_kind[n]);
    OK(spry_mat_reformat(A, SPRY_DIA));
    OK(spry_mat_place(A, SPRY_HOST_ONLY));
    OK(spry_precond_update(M));
    expect_as_new(SPRY_OP_H, M, A, every_kind[n]);
  }
}

TEST(prepared_factors_only_run) {
  FOR_EACH_VARIANT (FLOATS)
    for (int n = 0; n < KINDS; n++)
      for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
        spry_mat *M = precond_for(mat(second_difference(50)), "%s", every_kind[n]);
        spry_precond *inner = spry_precond_of(M);
        spry_vec *r = constant(50, 1), *z = constant(50, 0);
        OK(spry_vec_copy(r, z));
        OK(inner->kind->prepare(inner, op));
        const spry_counters before = counters();
        OK(spry_spmv(op, 1, M, r, 0, z));
        expect_nothing_new_since(before);
        CHECK(counters().plans_refreshed == before.plans_refreshed);
      }
}

TEST(factors_of_an_empty_matrix) {
  for (int n = 0; n < KINDS; n++)
    product(precond_for(mat(no_entries(0, 0, 0)), "%s", every_kind[n]), constant(0, 0));
}

TEST(factors_with_up_to_one_level_of_fill_stay_on_the_device) {
  if (backend_is("host")) skip("there is no device");
  variant.state = SPRY_DEV;
  spry_mat *A = mat(second_difference(100));
  spry_vec *r = constant(100, 1), *z = constant(100, 0);
  const spry_counters before = counters();
  for (int n = 0; n < 4; n++)
    OK(spmv(1, precond_for(A, "%s fill=%d", every_kind[n % 2], n / 2), r, 0, z));
  const spry_counters after = counters();
  CHECK(after.host_calls == before.host_calls && after.uploads == before.uploads &&
        after.downloads == before.downloads && after.plans_built == before.plans_built + 8);
}

/* From no room for a schedule, through room for one of the two, to room for both. */
TEST(factors_work_in_any_memory_that_holds_them) {
  if (backend_is("host")) skip("there is no device");
  spry_mat *A = read_mat("gen:star7:12");
  const int64_t n = spry_mat_rows(A), nnz = spry_mat_nnz(A);
  const number *wanted = contents(product(precond_for(A, "precond=ilu"), constant(n, 1)));
  for (int64_t bytes_an_entry = 37; bytes_an_entry < 70; bytes_an_entry++) {
    char options[64];
    snprintf(options, sizeof options, "memory_limit=%ld", (long)(bytes_an_entry * nnz));
    use_options(options);
    spry_vec *r = constant(n, 1), *z = constant(n, 0);
    OK(spry_vec_copy(r, z));
    OK(spmv(1, precond_for(read_mat("gen:star7:12"), "precond=ilu"), r, 0, z));
    EXPECT_NEAR(z, 10 * epsilon() * (double)reference_norm(n, wanted), n, wanted);
  }
}

TEST(ilut_factors_that_drop_nothing_are_complete) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    const entries list = dominant(random_entries(25, 25, 10), false);
    expect_factors(precond_for(mat(list), "precond=ilut drop=0 keep=25"), reference(list, 25), 0);
  }
}

TEST(ilut_factors_drop_small_entries_and_keep_the_largest) {
  FOR_EACH_VARIANT (FLOATS) {
    /* Row 2 gets two entries of fill, of which that in the last column is the larger. */
    const entries list = dense_entries(4, NUMBERS(8, 0, 1, 4, 4, 8, 0, 0, 0, 0, 8, 0, 0, 0, 0, 8));
    const dense_factors f = reference(list, 1);
    spry_mat *A = mat(list);
    AT(level, 1, 2) = 0;
    expect_factors(precond_for(A, "precond=ilut drop=0 keep=1"), f, 0);
    expect_factors(precond_for(A, "precond=ilut drop=0.1"), f, 0);
    AT(level, 1, 3) = 0;
    spry_mat *M = precond_for(A, "precond=ilut drop=0 keep=0 sweeps=1");
    expect_factors(M, f, 1);
    CHECK(strcmp(spry_precond_summary(M), "ilut, 7 entries, 1 sweep") == 0);
  }
}

TEST(ilut_factors_keep_the_first_of_equal_entries) {
  FOR_EACH_VARIANT (FLOATS) {
    /* Row 2 gets fill of the sizes 1, 2, 1 and 1. */
    const entries list =
        dense_entries(6, NUMBERS(8, 0, 2, 4, 2, 2, 4, 8, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 8,
                                 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 8));
    const dense_factors f = reference(list, 1);
    AT(level, 1, 5) = 0;
    expect_factors(precond_for(mat(list), "precond=ilut drop=0 keep=3"), f, 0);
    AT(level, 1, 4) = 0;
    expect_factors(precond_for(mat(list), "precond=ilut drop=0 keep=2"), f, 0);
  }
}

/* With so many columns, the queue of a row's columns has four levels. */
TEST(ilut_factors_of_rows_that_reach_far_are_complete) {
  enum { N = 300000, STEP = N / 3 };
  entries list = no_entries(N, N, INT64_C(3) * N);
  for (int64_t k = 0; k < INT64_C(3) * N; k++)
    add_entry(&list, k / 3, k / 3 % STEP + k % 3 * STEP, k % 3 == k / 3 / STEP ? 4 : 1 + k % 2);
  const number *x = random_values(N);
  spry_mat *M = precond_for(mat(list), "precond=ilut drop=0");
  EXPECT_NEAR(product(M, vec(N, reference_product(list, x))), 100 * epsilon(), N, x);
}

TEST(ilut_factors_change_their_pattern_with_the_values) {
  const char *const kinds[] = {"precond=ilut drop=0.01", "precond=ilut drop=0.01 sweeps=2"};
  for (int n = 0; n < 2; n++) {
    spry_mat *A = MAT(2, 1, 1e-3, 0.5, 1), *M = precond_for(A, "%s", kinds[n]);
    CHECK(strstr(spry_precond_summary(M), "3 entries"));
    OK(update_with(A, M, NUMBERS(1, 0.5, 1e-3, 1)));
    EXPECT(product(M, VEC(2, 2)), 1, 2);
  }
}
