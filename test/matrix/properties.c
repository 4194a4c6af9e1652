/* What must hold of random matrices whose arithmetic rounds. */
#include "core/options.h"

#include "support/random_fixture.h"
#include "support/solver_fixture.h"

static entries with_random_values(entries list) {
  for (int64_t k = 0; k < list.count; k++) list.value[k] = random_value();
  return list;
}

/* (A x, y) = (x, A^H y), and neither product changes a bit from run to run. */
TEST(random_products_are_adjoint_and_repeat) {
  FOR_EACH_SEED (FLOATS, 100) {
    const int64_t rows = any_size(), cols = 5 * any_size();
    const entries list = with_random_values(any_entries(rows, cols));
    spry_mat *A = mat(list);
    spry_vec *in[] = {vec(cols, random_values(cols)), vec(rows, random_values(rows))}, *out[2];
    for (int transposed = 0; transposed < 2; transposed++) {
      const int64_t size = transposed ? cols : rows;
      const number *first = NULL;
      for (int run = 0; run < (uses_cusparse() ? 1 : 3); run++) {
        out[transposed] = constant(size, junk());
        OK(spry_spmv(transposed ? SPRY_OP_H : SPRY_OP_N, 1, A, in[transposed], 0, out[transposed]));
        if (first) EXPECT_NEAR(out[transposed], 0, size, first);
        first = contents(out[transposed]);
      }
    }
    spry_c64 left, right;
    OK(spry_vec_dot_complex(out[0], in[1], &left));
    OK(spry_vec_dot_complex(in[0], out[1], &right));
    CHECK(cabs(left - right) <= 10 * epsilon() * (double)list.count);
  }
}

/* Its diagonal is twice what dominance needs, so that any method suits it. */
static entries dominant_entries(int64_t n, bool is_hermitian) {
  const entries pattern = any_entries(n, n);
  entries list = no_entries(n, n, 2 * pattern.count + n);
  long double *sums = scratch(n, sizeof *sums);
  for (int64_t k = 0; k < pattern.count; k++) {
    const int64_t i = pattern.row[k], j = pattern.col[k];
    if (i == j || (is_hermitian && i < j)) continue;
    const number value = random_value();
    add_entry(&list, i, j, value);
    if (is_hermitian) add_entry(&list, j, i, conjl(value));
    sums[i] += cabsl(value), sums[j] += cabsl(value);
  }
  for (int64_t i = 0; i < n; i++) add_entry(&list, i, i, ceill(2 * sums[i] + 1));
  return list;
}

#define NAMED(id, name) name,
#define ANY_OF(...) any_of((const char *const[]){__VA_ARGS__ NULL})

static const char *any_of(const char *const *words) {
  int64_t count = 0;
  while (words[count]) count++;
  return words[random_below(count)];
}

TEST(random_systems_are_solved_before_and_after_a_change) {
  FOR_EACH_SEED (FLOATS, 200) {
    const char *method = any_of(methods), *precond = ANY_OF("auto", SPRY_PRECONDS(NAMED));
    if (!is_built(precond)) precond = "ilut";
    const char *ordering = ANY_OF("natural", "multicolour", "rcm", );
    const char *precision = ANY_OF("full", "full", "mixed", );
    const int64_t n = 1 + any_size();
    const bool is_hermitian =
        needs_hermitian(method) || strcmp(precond, "ic") == 0 || random_below(2);
    const entries list = dominant_entries(n, is_hermitian);
    spry_mat *A = mat(list);
    spry_solver *solver = solver_for(A, "%s precond=%s ordering=%s precision=%s coarsest=8", method,
                                     precond, ordering, precision);
    for (int round = 0; round < 2; round++) {
      spry_vec *b = vec(n, random_values(n)), *x = constant(n, 0);
      const spry_report report = solve(solver, b, x);
      CHECK_THAT(report.converged && true_residual(list, b, x) < 2 * tolerance(),
                 "%swith %s stops with %s at %g", method, precond, spry_reason_name(report.reason),
                 report.residual);
      OK(spry_mat_scale(4, A));
      for (int64_t k = 0; k < list.count; k++) list.value[k] *= 4;
      if (random_below(2)) OK(spry_mat_reformat(A, any_format()));
    }
  }
}
