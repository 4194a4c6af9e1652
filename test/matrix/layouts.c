/* The layouts for SpMV: what each does of its own, and which one a matrix gets. */
#include "matrix/matrix.h"
#include "support/amg_fixture.h"

static void expect_plan(spry_mat *A, const char *words) {
  if (!has_layouts()) skip("only Spry's GPU kernels have layouts");
  OK(spry_mat_prepare(SPRY_OP_N, A));
  CHECK_THAT(strstr(spry_mat_plan(A), words), "'%s' is not in '%s'", words, spry_mat_plan(A));
}

static void expect_product(spry_mat *A, entries list) {
  const number *x = random_values(list.cols);
  EXPECT_NEAR(product(A, vec(list.cols, x)), 512 * epsilon(), list.rows,
              reference_product(list, x));
}

typedef enum { GENERAL, SYMMETRIC, HERMITIAN, CONSTANT, ALL_BUT_ONE, KINDS } kind_of_values;

static number value_of(kind_of_values kind, int64_t i, int64_t j) {
  const int64_t low = i < j ? i : j, gap = labs(i - j);
  const number unit = is_complex() ? I : 1, paired = 1 + low % 7 + unit * (gap % 5);
  switch (kind) {
  case GENERAL: return 1 + (2 * i + j) % 9;
  case HERMITIAN: return i > j ? conjl(paired) : paired;
  case CONSTANT: return 1 + (j - i + 100) % 7;
  case ALL_BUT_ONE: return i == 190 && j == 157 ? 2 : 1;
  default: return paired;
  }
}

/* Eleven diagonals with holes, in row order. */
static entries band(int64_t rows, int64_t cols, kind_of_values kind) {
  static const int offsets[] = {-70, -33, -32, -2, -1, 0, 1, 2, 32, 33, 70};
  entries list = no_entries(rows, cols, 11 * rows);
  for (int64_t i = 0; i < rows; i++)
    for (int d = 0; d < 11; d++) {
      const int64_t j = i + offsets[d];
      if (j >= 0 && j < cols && (i + j) % 13 != 0) add_entry(&list, i, j, value_of(kind, i, j));
    }
  return list;
}

TEST(banded_diagonals_share_values_only_where_they_are_equal) {
  static const char *const found[] = {"0 constant and 0 mirrored", "0 constant and 5 mirrored",
                                      "0 constant and 5 mirrored", "11 constant and 0 mirrored",
                                      "10 constant and 0 mirrored"};
  use_options("layout=banded");
  FOR_EACH_VARIANT (TYPES | FORMATS)
    for (kind_of_values kind = 0; kind < KINDS; kind++) {
      const entries list = band(301, 301, kind);
      spry_mat *A = mat(list);
      expect_plan(A, found[kind]);
      expect_product(A, list);
    }
}

TEST(banded_products_follow_values_of_another_kind) {
  static const int64_t shapes[][2] = {{301, 301}, {320, 260}, {200, 333}};
  use_options("layout=banded");
  FOR_EACH_VARIANT (TYPES)
    for (int s = 0; s < 3; s++) {
      spry_mat *A = mat(band(shapes[s][0], shapes[s][1], CONSTANT));
      expect_plan(A, "banded");
      for (int turn = 0; turn < 3 * KINDS; turn++) {
        const entries list = band(shapes[s][0], shapes[s][1], turn * (turn / KINDS + 1) % KINDS);
        void *values;
        OK(spry_mat_edit(A, SPRY_ON_DEVICE, &values));
        poke(SPRY_ON_DEVICE, list.count, list.value, values);
        OK(spry_mat_release(A));
        expect_product(A, list);
      }
    }
}

TEST(no_layout_lets_a_hole_meet_an_infinity) {
  FOR_EACH_GPU_LAYOUT (layout)
    FOR_EACH_VARIANT (FLOATS) {
      entries list = no_entries(302, 302, 4000);
      const entries all = band(302, 302, SYMMETRIC);
      number *x = random_values(302);
      for (int64_t k = 0; k < all.count; k++)
        if (all.col[k] % 43 != 0) add_entry(&list, all.row[k], all.col[k], all.value[k]);
      const number *wanted = reference_product(list, x);
      for (int64_t j = 0; j < 302; j += 43) x[j] = INFINITY;
      EXPECT_NEAR(product(mat(list), vec(302, x)), 512 * epsilon(), 302, wanted);
    }
}

/* The same graph with a dense block of 3 x 3 in place of each entry. */
static entries in_blocks(entries nodes) {
  entries list = no_entries(3 * nodes.rows, 3 * nodes.cols, 9 * nodes.count);
  for (int64_t k = 0; k < nodes.count; k++)
    for (int c = 0; c < 9; c++)
      add_entry(&list, 3 * nodes.row[k] + c / 3, 3 * nodes.col[k] + c % 3, c - 3);
  return list;
}

TEST(patches_hold_a_mesh_in_any_numbering_and_follow_its_values) {
  use_options("layout=patches");
  const entries mesh = mesh_laplacian(45);
  FOR_EACH_VARIANT (TYPES | FORMATS)
    for (int has_blocks = 0; has_blocks < 2; has_blocks++) {
      if (variant.format == SPRY_DIA || variant.format == SPRY_HDIA || variant.format == SPRY_DENSE)
        continue;
      for (int64_t k = 0; k < mesh.count; k++) mesh.value[k] = 1 + random_below(9);
      spry_mat *A = mat(has_blocks ? in_blocks(mesh) : mesh);
      expect_plan(A, has_blocks ? "an index for 3 entries" : "an index for each entry");
      expect_product(A, entries_of(A));
      OK(spry_mat_scale(-2, A));
      expect_product(A, entries_of(A));
    }
}

/* No halo in shared memory can hold a row that has every column. */
TEST(patches_give_way_if_a_halo_is_too_large) {
  enum { N = 9000 };
  use_options("layout=patches");
  entries list = no_entries(N, N, 2L * N);
  for (int64_t i = 1; i < N; i++) add_entry(&list, i, i, 2), add_entry(&list, 0, i, 1);
  spry_mat *A = mat(list);
  expect_plan(A, "packed");
  expect_product(A, list);
}

TEST(every_layout_relaxes) {
  FOR_EACH_GPU_LAYOUT (layout)
    FOR_EACH_VARIANT (FLOATS)
      for (int k = 0; k < 2; k++) {
        enum { N = 700 };
        const entries list = k ? band(N, N, HERMITIAN) : random_entries(N, N, 2);
        const number *x = random_values(N), *b = random_values(N), *weights = random_values(N);
        number *wanted = reference_product(list, x);
        for (int i = 0; i < N; i++) wanted[i] = 2 * x[i] + weights[i] * (b[i] - wanted[i]) / 4;
        spry_vec *y = constant(N, junk());
        OK(spry_mat_relax(SPRY_OP_N, mat(list),
                          (spry_relaxation){2, 0.25, vec(N, weights), vec(N, b)}, vec(N, x), y));
        EXPECT_NEAR(y, 512 * epsilon(), N, wanted);
      }
}

/* On a GPU, CG runs as one kernel on the binned layout, and step by step on the others. */
TEST(every_layout_gives_a_solver_the_same_iterations) {
  if (backend_is("host")) skip("the host has no layouts");
  static const char *const sources[] = {"gen:poisson3d:17", "gen:box27:11", "gen:block3:5"};
  static const char *const solvers[] = {"cg precond=none", "cg precond=jacobi batch=32",
                                        "cg precond=jacobi batch=1"};
  FOR_EACH_VARIANT (FLOATS)
    for (int k = 0; k < 9; k++) {
      int64_t first = 0;
      FOR_EACH_GPU_LAYOUT (layout) {
        spry_mat *A = read_mat(sources[k / 3]);
        spry_vec *b = constant(spry_mat_rows(A), 1), *x = constant(spry_mat_rows(A), 0);
        const spry_report report = solve(solver_for(A, "method=%s rtol=0.1", solvers[k % 3]), b, x);
        if (!first) first = report.iterations;
        CHECK_THAT(report.converged && labs(report.iterations - first) <= 1 + first / 10,
                   "%s, %s: %ld iterations, not %ld", sources[k / 3], layout,
                   (long)report.iterations, (long)first);
      }
    }
}

TEST(large_matrices_get_the_layout_that_suits_them) {
  if (!has_layouts()) skip("only Spry's GPU kernels have layouts");
  static const char *const cases[][2] = {{"gen:rmat:10", "binned"},
                                         {"gen:star7:61", "0 constant and 3 mirrored"},
                                         {"gen:poisson2d:701", "5 constant"},
                                         {"gen:ragged:41", "packed"},
                                         {"gen:rmat:18", "sorted"}};
  for (int k = 0; k < 5; k++) {
    use_options("layout=auto");
    expect_plan(read_mat(cases[k][0]), cases[k][1]);
  }
  expect_plan(mat(mesh_laplacian(450)), "patches");
  use_options("layout=banded");
  expect_plan(read_mat("gen:rmat:10"), "packed");
}

TEST(tuning_times_the_layouts_and_keeps_the_product_right) {
  for (int full = 0; full < 2; full++) {
    use_options(full ? "tune=full" : "tune=quick");
    FOR_EACH_VARIANT (TYPES) {
      const entries list = band(3000, 3000, SYMMETRIC);
      spry_mat *A = mat(list);
      static const char *const timed[] = {"timing: binned ", ", banded ", ", packed ", ", sorted "};
      for (int k = 0; k < 4; k++) expect_plan(A, timed[k]);
      expect_product(A, list);
    }
  }
  use_options("tune=full layout=packed");
  expect_plan(read_mat("gen:ragged:12"), "blocks of");
}
