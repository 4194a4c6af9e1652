/* The option `overlap`, against dense inverses of the subdomains. */
#include "rank_fixture.h"
#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

enum { N = 24 };

/* Each row's steps from one rank's own along A's entries, or N if there are more than `layers`. */
static int *distances_from(int owner, const spry_partition *p, square A, int layers) {
  int *distances = scratch(N, sizeof *distances);
  for (int64_t i = 0; i < N; i++)
    distances[i] = sum_over_ranks(rank == owner && spry_partition_place(p, i) >= 0) ? 0 : N;
  for (int layer = 0; layer < layers; layer++)
    for (int64_t k = 0; k < (int64_t)N * N; k++)
      if (A.cells[k] != 0 && distances[k / N] == layer && distances[k % N] == N)
        distances[k % N] = layer + 1;
  return distances;
}

static square schwarz(const spry_partition *p, square A, int layers, bool is_symmetric) {
  const square sum = zero_square(N);
  for (int owner = 0; owner < ranks; owner++) {
    const int *distances = distances_from(owner, p, A, layers);
    int64_t members[N], count = 0;
    for (int64_t i = 0; i < N; i++)
      if (distances[i] < N) members[count++] = i;
    const square inverse = inverse_of(principal_part(A, count, members));
    for (int64_t i = 0; i < count; i++)
      for (int64_t j = 0; j < count && (is_symmetric || distances[members[i]] == 0); j++)
        *cell(sum, members[i], members[j]) += *cell(inverse, i, j);
  }
  return sum;
}

static void expect_operator(spry_mat *M, spry_partition *p, square wanted) {
  for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
    const number *r = random_values(N);
    spry_vec *z = constant_on(p, junk());
    OK(spry_spmv(op, 1, M, vec_on(p, r), 0, z));
    EXPECT_PART(z, rounding(), reference_product(entries_after(op, entries_in(wanted)), r));
  }
}

TEST(overlap_is_additive_schwarz_in_both_forms) {
  static const char *const exact[] = {"ilu fill=24", "ilut drop=0 keep=24 matching=1",
                                      "fsai fill=24 ordering=rcm"};
  FOR_EACH_LAYOUT
    for (int layers = 1; layers <= 3; layers++) {
      variant.type = (spry_type)(SPRY_F32 + (layout + layers) % 4);
      variant.format = (spry_format)((3 * layout + layers) % format_count());
      if (variant.format == SPRY_DENSE) variant.format = SPRY_CSR; /* whose zeros are no entries */
      const bool is_symmetric = (layout + layers) % 2;
      const square whole = dominant_square(N, 7);
      spry_partition *p = partition(N);
      spry_mat *A = mat_on(p, NULL, entries_in(whole));
      spry_mat *M = precond_for(A, "precond=%s overlap=%d method=%s", exact[layout % 3], layers,
                                is_symmetric ? "cg" : "gmres");
      CHECK(ranks == 1 ||
            strstr(spry_precond_summary(M), is_symmetric ? "symmetric" : "restricted"));
      expect_operator(M, p, schwarz(p, whole, layers, is_symmetric));
      OK(spry_mat_scale(2, A));
      for (int64_t k = 0; k < (int64_t)N * N; k++) whole.cells[k] *= 2;
      OK(spry_precond_update(M));
      OK(spry_precond_freeze(M));
      expect_operator(M, p, schwarz(p, whole, layers, is_symmetric));
    }
}

TEST(overlap_keeps_ic_symmetric_where_no_method_is_named) {
  spry_partition *p = partition(N);
  const entries list = tridiagonal(N, -1, 3, -1);
  spry_mat *local, *A = from_local_rows(p, list, &local);
  expect_operator(precond_for(A, "precond=ic fill=24 overlap=2"), p,
                  schwarz(p, square_of(list), 2, true));
}

TEST(overlap_saves_iterations) {
  need_ranks(2);
  spry_mat *A = read_mat_on(NULL, "gen:poisson2d:24");
  spry_partition *p = spry_mat_partition(SPRY_OP_N, A);
  for (const char *const *setup = (const char *[]){"cg precond=ic", "gmres precond=ilu", NULL};
       *setup; setup++) {
    spry_report reports[2];
    for (int k = 0; k < 2; k++)
      reports[k] = solve(solver_for(A, "method=%s fill=6 overlap=%d", *setup, 3 * k),
                         constant_on(p, 1), constant_on(p, 0));
    CHECK_THAT(reports[1].converged && reports[1].iterations < 0.8 * reports[0].iterations,
               "%s takes %d, and %d without", *setup, (int)reports[1].iterations,
               (int)reports[0].iterations);
  }
}

/* The first rank meets the row as a ghost. */
TEST(a_zero_pivot_in_an_overlap_is_named_by_its_global_row) {
  const entries list = tridiagonal(N, 0, 2, 0);
  list.value[INT64_C(3) * 19] = 0;
  spry_mat *A = mat_on(partition(N), NULL, list), *M;
  ALL_FAIL(SPRY_ERR_ZERO_PIVOT, "row 20 ", spry_precond_create(A, "precond=ilu overlap=24", &M));
  ALL_FAIL(SPRY_ERR_ZERO_PIVOT, "row 20 ",
           spry_precond_create(A, "precond=ilu overlap=24 matching=1", &M));
}
