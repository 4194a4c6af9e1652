/* precond=lu, which gathers a distributed matrix. */
#include "precond/lu/lu.h"

#include "rank_fixture.h"
#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

enum { N = 30 };

static void expect_inverse(spry_mat *M, spry_partition *p, entries list) {
  for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) {
    const number *wanted = random_values(N);
    spry_vec *b = vec_on(p, reference_product(entries_after(op, list), wanted));
    spry_vec *x = constant_on(p, junk());
    OK(spry_spmv(op, 1, M, b, 0, x));
    EXPECT_PART(x, rounding(), wanted);
  }
}

/* No rank's diagonal block could be factorised. */
static entries upside_down(void) {
  const entries list = entries_in(dominant_square(N, 10));
  for (int64_t k = 0; k < list.count; k++) list.row[k] = N - 1 - list.row[k];
  return list;
}

TEST(lu_is_the_inverse_on_any_partition) {
  keep_ranks_apart();
  need_lu();
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 4);
    const entries list = upside_down();
    spry_partition *p = partition(N);
    spry_mat *A = mat_on(p, NULL, list), *M = precond_for(A, "precond=lu");
    CHECK(is_same_on_all_ranks(spry_precond_summary(M), 30));
    CHECK(!strstr(spry_precond_summary(M), "gathered on rank 0") == (ranks == 1));
    expect_inverse(M, p, list);
    for (int format = 0; format < format_count(); format++) {
      if (format % 2) OK(spry_mat_reformat(A, (spry_format)((format + layout) % format_count())));
      OK(spry_mat_scale(-1, A));
      for (int64_t k = 0; k < list.count; k++) list.value[k] *= -1;
      OK(spry_precond_update(M));
      expect_inverse(M, p, list);
    }
    OK(spry_precond_freeze(M));
    expect_inverse(M, p, list);
  }
}

TEST(lu_solves_in_one_iteration_on_all_ranks) {
  need_lu();
  FOR_EACH_LAYOUT {
    spry_partition *p = partition(N);
    spry_mat *local, *A = from_local_rows(p, upside_down(), &local);
    spry_solver *solver = solver_for(A, "method=gmres precond=lu");
    for (int round = 0; round < 2; round++) {
      const spry_report report = solve(solver, constant_on(p, 1), constant_on(p, 0));
      CHECK(report.converged && report.iterations == 1);
      OK(spry_mat_scale(3, local));
    }
  }
}

/* A ring, in which each row's next neighbour is a ghost even where the rank owns it. */
TEST(lu_takes_ghosts_that_are_the_ranks_own_rows) {
  need_lu();
  spry_partition *p = partition(N);
  const int64_t rows = spry_partition_count(p);
  int64_t *ghosts = scratch(rows, sizeof *ghosts);
  entries part = no_entries(rows, 2 * rows, 2 * rows), ring = no_entries(N, N, INT64_C(2) * N);
  for (int64_t i = 0; i < N; i++) add_entry(&ring, i, i, 3), add_entry(&ring, i, (i + 1) % N, 1);
  for (int64_t i = 0; i < rows; i++) {
    add_entry(&part, i, i, 3), add_entry(&part, i, rows + i, 1);
    ghosts[i] = (spry_partition_index(p, i) + 1) % N;
  }
  spry_halo *halo;
  spry_mat *A;
  OK(spry_halo_create(p, rows, SPRY_I64, 0, ghosts, &halo));
  OK(spry_mat_from_local(mat(part), halo, &A));
  spry_halo_destroy(halo);
  expect_inverse(precond_for(own_mat(A), "precond=lu"), p, ring);
}

TEST(lu_names_a_singular_matrix_on_all_ranks_by_its_global_row) {
  need_lu();
  FOR_EACH_LAYOUT {
    const entries list = tridiagonal(N, 0, 2, 0);
    list.value[INT64_C(3) * 27] = 0;
    spry_mat *A = mat_on(partition(N), NULL, list), *M;
    ALL_FAIL(SPRY_ERR_ZERO_PIVOT,
             "the matrix is structurally singular: a matching finds no nonzero pivot for row 28",
             spry_precond_create(A, "precond=lu", &M));
  }
}

TEST(all_ranks_get_one_estimate_of_lu) {
  need_lu();
  spry_mat *A = read_mat_on(NULL, "gen:poisson3d:12");
  double seconds, alone;
  OK(spry_estimate_lu(A, HUGE_VAL, &seconds));
  OK(spry_estimate_lu(read_mat("gen:poisson3d:12"), HUGE_VAL, &alone));
  CHECK(is_same_on_all_ranks(&seconds, sizeof seconds) && fabs(seconds / alone - 1) < 0.3);
  if (rank == 0) spry_host(ctx)->memory_limit = 3 << 20;
  OK(spry_estimate_lu(A, HUGE_VAL, &seconds));
  CHECK(isinf(seconds));
}
