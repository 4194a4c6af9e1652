/* precond=fieldsplit on distributed matrices. */
#include "precond/fieldsplit/fieldsplit.h"

#include "rank_fixture.h"
#include "support/solver_fixture.h"
#include "support/split_fixture.h"

enum { N = 24 };

static void set_own_fields(spry_mat *A, split_system s) {
  const int64_t rows = spry_mat_rows(A);
  int32_t *own = rows > 0 ? scratch(rows, sizeof *own) : NULL;
  for (int64_t i = 0; i < rows; i++) own[i] = s.fields[spry_partition_index(A->partitions[0], i)];
  OK(spry_mat_set_fields(A, rows, own));
}

/* Each rank has the rows of the matrix for its own of field 1, which are numbered in order. */
static spry_mat *on_field_1(const spry_partition *p, split_system s, entries list) {
  int64_t *own = scratch(list.rows, sizeof *own), count = 0;
  for (int64_t i = 0; i < spry_partition_count(p); i++) {
    const int64_t row = spry_partition_index(p, i);
    for (int64_t j = 0; j < row && s.fields[row] == 1; j++) own[count] += s.fields[j] == 1;
    count += s.fields[row] == 1;
  }
  spry_partition *q;
  OK(spry_partition_from_list(ctx, count, SPRY_I64, 0, own, &q));
  return mat_on(own_partition(q), NULL, list);
}

static void expect_split(spry_op op, spry_mat *M, square wanted) {
  spry_partition *p = spry_mat_partition(SPRY_OP_N, M);
  const number *r = random_values(wanted.n);
  const number *product = reference_product(entries_after(op, entries_in(wanted)), r);
  spry_vec *z = constant_on(p, junk());
  OK(spry_spmv(op, 1, M, vec_on(p, r), 0, z));
  EXPECT_PART(z, rounding() * (double)reference_norm(wanted.n, product), product);
}

static const char *const by_jacobi = "field0.precond=jacobi field1.precond=jacobi "
                                     "field2.precond=jacobi";

TEST(fieldsplit_is_as_defined_on_any_layout) {
  FOR_EACH_LAYOUT {
    variant.type = (spry_type)(SPRY_F32 + layout % 4);
    variant.format = (spry_format)(SPRY_CSR + layout);
    spry_partition *p = partition(N);
    for (int k = 0; k < 2 || schur_forms[k - 2].split; k++) {
      const split_form form = k < 2 ? plain_forms[k] : schur_forms[k - 2];
      const split_system s = k < 2 ? coupled_system(N, 3) : random_saddle(N, (k + layout) % 2);
      const square S = dominant_square(N / 3, 30);
      const char *schur = form.schur ? form.schur : "auto";
      spry_mat *local, *A = k % 2 ? mat_on(p, NULL, s.list) : from_local_rows(p, s.list, &local);
      note("%s, %s", form.split, schur);
      if (k < 4) set_own_fields(A, s);
      if (!strcmp(schur, "given")) OK(spry_mat_set_schur(A, on_field_1(p, s, entries_in(S))));
      spry_mat *M =
          precond_for(A, "precond=fieldsplit split=%s schur=%s %s", form.split, schur, by_jacobi);
      for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++)
        expect_split(op, M, defined_split(s, form, false, S));
    }
  }
}

TEST(fieldsplit_assembles_the_whole_schur_complement_and_takes_new_values) {
  FOR_EACH_LAYOUT {
    const split_system s = random_saddle(N, true);
    spry_partition *p = partition(N);
    spry_mat *A = mat_on(p, NULL, s.list);
    spry_mat *M =
        precond_for(A, "precond=fieldsplit field0.method=gmres field0.rtol=0 field0.maxit=16 "
                       "field1.method=gmres field1.rtol=0 field1.maxit=8 schur=lsc");
    number *factors = scratch(N, sizeof *factors);
    for (int64_t i = 0; i < N; i++) factors[i] = 1 + (number)random_below(8) / 8;
    for (int64_t k = 0; k < s.list.count; k++) s.list.value[k] *= factors[s.list.row[k]];
    OK(spry_mat_scale_left(vec_on(p, factors), A));
    OK(spry_precond_update(M));
    expect_split(SPRY_OP_N, M, defined_split(s, (split_form){"schur", "lsc"}, true, (square){0}));
  }
}

static void expect_solved(spry_mat *A, entries list, const char *options, int64_t most) {
  spry_solver *solver = solver_for(A, "method=gmres restart=100 precond=fieldsplit %s", options);
  spry_vec *x = constant_on(spry_mat_partition(SPRY_OP_N, A), 0);
  const spry_report report = solve(solver, vec_for(A, consistent_rhs(list)), x);
  CHECK_THAT(report.converged && report.iterations <= most, "%s takes %d iterations",
             spry_precond_summary(spry_solver_precond(solver)), (int)report.iterations);
}

TEST(fieldsplit_solves_flows_on_any_layout) {
  FOR_EACH_LAYOUT {
    const flow f = {10, .wind = layout % 2 ? 0 : 50, .pressure = layout % 4};
    const entries list = staggered_flow(f).list;
    spry_mat *A = mat_on(partition(list.rows), NULL, list);
    bool suits;
    OK(SPRY_COLLECTIVELY(A->comm, spry_suits_fieldsplit(A, &suits)));
    CHECK(suits);
    expect_solved(A, list, "", 55);
  }
}

TEST(fields_from_any_rank_go_with_a_clone_and_serve_minres_and_mixed_precision) {
  const split_system s = staggered_flow((flow){10, .pressure = PINNED_ROW_AND_COLUMN});
  layout = GROWING_BLOCKS;
  spry_partition *p = partition(s.list.rows);
  spry_mat *A = mat_on(p, NULL, s.list), *B;
  int32_t listed[100];
  for (int32_t k = 0; k < 100; k++) listed[k] = 181 + k;
  OK(spry_mat_set_field(A, 2, rank == 0 ? 100 : 0, SPRY_I32, 1, listed));
  OK(spry_mat_set_field(A, 1, 90, SPRY_I64, 0, shuffled(90)));
  OK(spry_mat_set_schur(A, on_field_1(p, s, tridiagonal(100, 0, 1, 0))));
  OK(spry_mat_set_modes(A, 1, &(spry_block){constant_on(p, 1), .rows = p->count, .cols = 1}));
  OK(spry_mat_clone(A, &B));
  CHECK(strstr(spry_precond_summary(precond_for(own_mat(B), "precond=fieldsplit")),
               "180 rows by fieldsplit, 100 rows by amg, given"));
  expect_solved(B, s.list, "precision=mixed", 60);
  OK(spry_mat_place(B, SPRY_HOST_ONLY));
  expect_solved(B, s.list, "method=minres", 70);
}

TEST(bad_fields_on_one_rank_change_nothing_on_any) {
  const spry_status bad = SPRY_ERR_ARGUMENT;
  const split_system s = random_saddle(N, false);
  const bool last = is_last_rank();
  spry_mat *A = mat_on(partition(N), NULL, s.list), *M;
  const int64_t rows = spry_mat_rows(A);
  ALL_FAIL(bad, "fields for", spry_mat_set_fields(A, rows - last, s.fields));
  ALL_FAIL(bad, "row index 24", spry_mat_set_field(A, 1, last, SPRY_I32, 0, (int32_t[]){N}));
  if (ranks > 1) {
    ALL_FAIL(bad, "NULL", spry_mat_set_fields(A, rows, last ? NULL : s.fields));
    ALL_FAIL(bad, "the field", spry_mat_set_field(A, last, 0, SPRY_I32, 0, NULL));
    ALL_FAIL(bad, "Schur matrix", spry_mat_set_schur(A, last ? NULL : A));
    ALL_FAIL(bad, "distributed", spry_mat_set_schur(A, mat(second_difference(8))));
  }
  CHECK(!spry_fields_of(A)->labels && !spry_fields_of(A)->schur);
  OK(spry_mat_set_schur(A, A));
  ALL_FAIL(bad, "the Schur matrix has", spry_precond_create(A, "precond=fieldsplit", &M));
}
