/* The options `ordering` and `matching`. */
#include "ordering/matching.h"
#include "ordering/ordering.h"

#include "support/precond_fixture.h"

/* With this much fill it is the inverse of a matrix of up to 32 rows, in any order. */
#define EXACT "precond=fsai fill=32 "

static const char *const ways[] = {"ordering=multicolour", "ordering=rcm", "matching=1",
                                   "matching=1 ordering=multicolour", "matching=1 ordering=rcm"};
enum { ORDERINGS = 2, WAYS = sizeof ways / sizeof *ways };

static entries renumbered(entries list, const int64_t *rows, const int64_t *columns) {
  entries result = no_entries(list.rows, list.cols, list.count);
  for (int64_t k = 0; k < list.count; k++)
    add_entry(&result, rows[list.row[k]], columns[list.col[k]], list.value[k]);
  return result;
}

static entries scrambled(entries list) {
  const int64_t *rows = shuffled(list.rows);
  return renumbered(list, rows, shuffled(list.cols));
}

static void check_exact(entries list, const char *kind, const char *way) {
  spry_mat *A = mat(list), *M = precond_for(A, "%s %s", kind, way);
  expect_action(M, inverse_of(square_of(list)));
  const square changed = change_values(A);
  OK(spry_precond_update(M));
  expect_action(M, inverse_of(changed));
}

TEST(reordering_keeps_an_exact_inverse_exact) {
  FOR_EACH_VARIANT (FLOATS | FORMATS)
    for (int way = 0; way < WAYS; way++) {
      const entries list = entries_in(dominant_square(13, 15));
      check_exact(way < ORDERINGS ? list : scrambled(list), EXACT, ways[way]);
    }
}

TEST(reordering_keeps_complete_factors_exact) {
  FOR_EACH_VARIANT (FLOATS)
    for (int way = 0; way < WAYS; way++) {
      entries list = entries_in(dominant_square(35, 8));
      if (way >= ORDERINGS) list = scrambled(list);
      check_exact(list, "precond=ilu fill=35", ways[way]);
      check_exact(list, "precond=ilut drop=0 keep=35", ways[way]);
    }
}

/* A path has no fill in the order along it, so IC(0) is exact once that is found. */
TEST(reordering_by_rcm_suits_ic) {
  FOR_EACH_VARIANT (FLOATS) {
    const number link = is_complex() ? I : 1;
    const int64_t *mixed = shuffled(41);
    const entries list = renumbered(tridiagonal(41, link, 3, conjl(link)), mixed, mixed);
    expect_action(precond_for(mat(list), "precond=ic ordering=rcm"), inverse_of(square_of(list)));
  }
}

TEST(reordering_takes_the_smallest_matrices) {
  for (int way = 0; way < WAYS; way++) {
    product(precond_for(mat(no_entries(0, 0, 0)), EXACT "%s", ways[way]), constant(0, 0));
    check_exact(entries_in(dominant_square(1, 0)), EXACT, ways[way]);
    check_exact(entries_in(dominant_square(5, 0)), EXACT, ways[way]);
    spry_mat *M;
    char options[64];
    snprintf(options, sizeof options, EXACT "%s", ways[way]);
    FAILS(SPRY_ERR_ZERO_PIVOT, "(counting from 1)",
          spry_precond_create(mat(no_entries(3, 3, 0)), options, &M));
  }
}

TEST(reordering_reaches_a_steady_state) {
  FOR_EACH_VARIANT (FLOATS) {
    expect_steady_state(read_mat("gen:poisson2d:9"), "precond=ilu ordering=multicolour");
    expect_steady_state(mat(scrambled(entries_in(dominant_square(45, 10)))),
                        "precond=fsai ordering=rcm matching=1");
  }
}

TEST(reordering_a_host_only_matrix_stays_on_the_host) {
  const entries list = scrambled(entries_in(dominant_square(9, 20)));
  spry_mat *A = mat(list);
  OK(spry_mat_place(A, SPRY_HOST_ONLY));
  expect_action(precond_for(A, EXACT "matching=1 ordering=rcm"), inverse_of(square_of(list)));
  CHECK(counters().device.allocations == 0);
}

TEST(reordering_names_the_users_row) {
  spry_mat *M, *A = MAT(4, 4, 1, 0, 0, 1, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4);
  FAILS(SPRY_ERR_ZERO_PIVOT, "in row 3 ", spry_precond_create(A, EXACT "ordering=multicolour", &M));
  FAILS(SPRY_ERR_ZERO_PIVOT, "in row 3 ", spry_precond_create(A, EXACT "ordering=rcm", &M));
  FAILS(SPRY_ERR_ZERO_PIVOT, "in row 3 ", spry_precond_create(A, "precond=ic ordering=rcm", &M));
  /* The first two rows are matched to the last two columns, where they are equal. */
  A = MAT(4, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 0, 0);
  FAILS(SPRY_ERR_ZERO_PIVOT, "in row 2 ", spry_precond_create(A, EXACT "matching=1", &M));
  FAILS(SPRY_ERR_ZERO_PIVOT, "in row 2 ", spry_precond_create(A, "precond=ilut matching=1", &M));
}

/* The place that the ordering gives each row. */
static int64_t *places_in(int64_t ordering, entries list, int32_t *colours) {
  int32_t *order = scratch(list.rows, sizeof *order);
  int64_t *places = scratch(list.rows, sizeof *places);
  OK(spry_order_rows(mat(list), ordering, order, colours));
  for (int64_t k = 0; k < list.rows; k++) places[order[k]] = k;
  for (int64_t i = 0; i < list.rows; i++) CHECK(order[places[i]] == i);
  return places;
}

TEST(reordering_by_colours_leaves_no_longer_chain_of_rows) {
  const entries list = random_entries(150, 150, 2);
  int32_t colours;
  const int64_t *places = places_in(SPRY_MULTICOLOUR_ORDER, list, &colours);
  for (int64_t k = 0; k < list.count; k++) list.value[k] = 1;
  const square B = square_of(renumbered(list, places, places));
  int32_t *chain = scratch(B.n, sizeof *chain), longest = 0;
  for (int64_t i = 0; i < B.n; i++) {
    for (int64_t j = 0; j < i; j++)
      if (*cell(B, i, j) + *cell(B, j, i) != 0 && chain[j] > chain[i]) chain[i] = chain[j];
    if (++chain[i] > longest) longest = chain[i];
  }
  CHECK(longest == colours);
  spry_mat *M = precond_for(read_mat("gen:poisson2d:7"), "precond=fsai ordering=multicolour");
  CHECK(strstr(spry_precond_summary(M), ", 2 colours"));
}

/* Each row in turn takes the lowest colour that no earlier neighbour has. */
static void expect_greedy_colouring(entries list) {
  const int64_t n = list.rows;
  bool *are_linked = scratch(n * n, sizeof *are_linked);
  for (int64_t k = 0; k < list.count; k++)
    are_linked[list.row[k] * n + list.col[k]] = are_linked[list.col[k] * n + list.row[k]] = true;
  int64_t *colour = scratch(n, sizeof *colour), *barred_for = scratch(n + 1, sizeof *barred_for);
  for (int64_t i = 1; i < n; i++) {
    for (int64_t j = 0; j < i; j++)
      if (are_linked[i * n + j]) barred_for[colour[j]] = i;
    while (barred_for[colour[i]] == i) colour[i]++;
  }
  int32_t colours, wanted = 0;
  const int64_t *places = places_in(SPRY_MULTICOLOUR_ORDER, list, &colours);
  for (int64_t next = 0; next < n; wanted++)
    for (int64_t i = 0; i < n; i++)
      if (colour[i] == wanted) CHECK(places[i] == next++);
  CHECK(colours == wanted);
}

TEST(reordering_by_colours_is_greedy) {
  expect_greedy_colouring(entries_of(read_mat("gen:box27:9")));
  expect_greedy_colouring(second_difference(500));
  expect_greedy_colouring(random_entries(700, 700, 2));
  expect_greedy_colouring(random_entries(400, 400, 60));
  for (int64_t n = 2 * SPRY_PALETTE - 1; n <= 2 * SPRY_PALETTE + 1; n++) /* a colour for each row */
    expect_greedy_colouring(entries_in(dominant_square(n, 100)));
}

TEST(reordering_by_colours_leaves_the_matrix_on_the_device) {
  spry_mat *A = read_mat("gen:box27:8");
  OK(spry_mat_to_gpu(A));
  const spry_counters before = counters();
  CHECK(
      strstr(spry_precond_summary(precond_for(A, "precond=ic ordering=multicolour")), "8 colours"));
  CHECK(counters().uploads == before.uploads);
  CHECK(counters().download_bytes - before.download_bytes <= 4 * spry_mat_rows(A));
}

/* A GPU solves with two levels as wide as these by a launch for each. */
TEST(large_reordering_by_colours_acts_as_on_the_host) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *A = read_mat("gen:poisson2d:400"), *on_host = read_mat("gen:poisson2d:400");
    const int64_t n = spry_mat_rows(A);
    const char *options = "precond=ilu ordering=multicolour";
    const number *r = random_values(n);
    OK(spry_mat_place(on_host, SPRY_HOST_ONLY));
    const number *wanted = contents(product(precond_for(on_host, "%s", options), vec(n, r)));
    EXPECT_NEAR(product(precond_for(A, "%s", options), vec(n, r)), 100 * epsilon(), n, wanted);
  }
}

static int64_t bandwidth_after_rcm(entries list) {
  const int64_t *mixed = shuffled(list.rows);
  list = renumbered(list, mixed, mixed);
  const int64_t *places = places_in(SPRY_RCM_ORDER, list, NULL);
  int64_t widest = 0;
  for (int64_t k = 0; k < list.count; k++)
    if (llabs(places[list.row[k]] - places[list.col[k]]) > widest)
      widest = llabs(places[list.row[k]] - places[list.col[k]]);
  return widest;
}

TEST(reordering_by_rcm_finds_a_hidden_band) {
  entries paths = no_entries(300, 300, 300);
  for (int64_t i = 1; i < 300; i++)
    if (i % 70 > 1) add_entry(&paths, i, i - 1, 1);
  CHECK(bandwidth_after_rcm(paths) == 1);
  CHECK(bandwidth_after_rcm(entries_of(read_mat("gen:poisson2d:20"))) <= 21);
}

/* Each set of rows gets the largest product that it can have in the first columns. */
static long double best_product(square A) {
  long double *best = scratch(1 << A.n, sizeof *best);
  best[0] = 1;
  for (unsigned set = 1; set < 1U << A.n; set++)
    for (int i = 0; i < A.n; i++) {
      const long double size = cabsl(*cell(A, i, __builtin_popcount(set) - 1));
      if (set >> i & 1) best[set] = fmaxl(best[set], size * best[set ^ 1U << i]);
    }
  return best[(1 << A.n) - 1];
}

/* Returns the logarithm of the matched entries' product, or -INFINITY if there are none. */
static long double checked_matching(spry_mat *A) {
  const entries list = entries_of(A);
  SPRY_WORKSPACE(w, ctx, SPRY_ON_HOST);
  spry_matching matching;
  OK(spry_match(&w, A, &matching));
  if (matching.unmatched >= 0) return -INFINITY;
  int64_t *column_of = scratch(list.rows, sizeof *column_of), matched = 0;
  for (int64_t j = 0; j < list.rows; j++) column_of[matching.rows[j]] = j;
  long double logarithm = 0;
  for (int64_t k = 0; k < list.count; k++) {
    const int64_t diagonal = column_of[list.row[k]], j = list.col[k];
    const long double size = cabsl(list.value[k]);
    const long double scaled = size * matching.row_scales[diagonal] * matching.column_scales[j];
    CHECK(scaled <= 2.001 && (j != diagonal || scaled >= 0.494));
    matched += j == diagonal;
    logarithm += j == diagonal ? logl(size) : 0;
  }
  CHECK(matched == list.rows);
  return logarithm;
}

/* The factors are those of the matrix with its first row and column moved to the end. */
TEST(factors_that_fill_in_take_a_dense_row_last) {
  static const char *const kinds[] = {"ilut", "ilu fill=1", "ilu relax=0.5", "ic fill=2"};
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    const entries list = neumann_grid(11, true);
    entries first = no_entries(list.rows, list.cols, list.count + 1);
    int64_t *places = scratch(list.rows, sizeof *places);
    for (int64_t i = 0; i < list.rows; i++) places[i] = (i > 0 ? i : list.rows) - 1;
    add_entry(&first, 0, 0, 200);
    for (int64_t k = 0; k < list.count; k++)
      add_entry(&first, list.row[k], list.col[k], list.value[k] + (list.row[k] == list.col[k]));
    if (variant.format == SPRY_DENSE) continue; /* in which all rows are dense */
    for (const char *const *kind = kinds; kind < kinds + 4; kind++) {
      spry_mat *M = precond_for(mat(first), "precond=%s", *kind);
      spry_mat *last = precond_for(mat(renumbered(first, places, places)), "precond=%s", *kind);
      const number *z = contents(product(M, constant(list.rows, 1)));
      const number *wanted = contents(product(last, constant(list.rows, 1)));
      for (int64_t i = 0; i < list.rows; i++) CHECK(z[i] == wanted[places[i]]);
      CHECK(strstr(spry_precond_summary(M), "dense rows last"));
    }
  }
}

TEST(a_dense_row_is_noticed_when_the_pattern_changes) {
  spry_mat *A = mat(second_difference(150)), *M = precond_for(A, "precond=ilu fill=1");
  CHECK(!strstr(spry_precond_summary(M), "dense"));
  for (int32_t j = 0; j < 150; j++)
    for (int k = 0; k < 2; k++)
      OK(spry_mat_insert(A, 1, SPRY_I32, 0, &(int32_t){k * j}, &(int32_t){(1 - k) * j},
                         &(double){1e-3}));
  OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  OK(spry_precond_update(M));
  CHECK(strstr(spry_precond_summary(M), "ilu(1), 744 entries, dense rows last"));
}

TEST(reordering_sets_a_dense_row_aside) {
  const entries list = neumann_grid(20, true);
  int32_t colours;
  CHECK(places_in(SPRY_MULTICOLOUR_ORDER, list, &colours)[0] == 400 && colours == 3);
  const int64_t *places = places_in(SPRY_RCM_ORDER, list, NULL);
  CHECK(places[0] == 400);
  for (int64_t k = 0; k < list.count; k++)
    if (list.row[k] > 0 && list.col[k] > 0)
      CHECK(llabs(places[list.row[k]] - places[list.col[k]]) <= 21);
}

TEST(matching_has_the_largest_product_and_equilibrates) {
  FOR_EACH_VARIANT (FLOATS) {
    int singular = 0;
    for (int trial = 0; trial < 60; trial++) {
      const square A = zero_square(7);
      for (int k = 0; k < 49; k++)
        if (random_below(100) < 40) A.cells[k] = ldexp(1, (int)random_below(20)) * random_value();
      const long double best = best_product(A);
      CHECK(fabsl(expl(checked_matching(mat(entries_in(A)))) - best) <= 1e-12 * best);
      singular += best == 0;
    }
    CHECK(singular > 0 && singular < 50);
  }
}

/* The scales show that the product is the largest, though the dense row is matched last. */
TEST(matching_takes_a_dense_row_and_column) {
  for (int64_t side = 12; side <= 96; side *= 8) {
    const entries list = neumann_grid(side, true);
    for (int64_t k = 0; k < list.count; k++)
      list.value[k] *= exp2((double)random_below(4096) / 512);
    CHECK(isfinite(checked_matching(mat(list))));
  }
}

/* Searches alone would settle each column dozens of times. */
TEST(matching_by_auction_equilibrates_or_finds_no_match) {
  enum { N = 20000, WIDTH = 6 };
  for (int64_t columns = N; columns >= N - 1; columns--) {
    entries list = no_entries(N, N, (int64_t)N * WIDTH);
    for (int64_t i = 0; i < N; i++)
      for (int k = 0; k < WIDTH; k++)
        add_entry(&list, i, k == 0 ? i % columns : random_below(columns), random_value());
    CHECK((checked_matching(mat(list)) > -INFINITY) == (columns == N));
  }
}

static spry_mat *real_matrix(const char *name) {
  const char *folder = getenv("SPRY_TEST_MATRICES");
  if (!folder || !*folder) skip("SPRY_TEST_MATRICES is not set");
  char path[1024];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return read_mat(path);
}

TEST(matching_equilibrates_real_matrices) {
  CHECK(isfinite(checked_matching(real_matrix("hangGlider_2.mtx"))));
  CHECK(isfinite(checked_matching(real_matrix("rajat01.mtx.gz"))));
}

static void expect_close_factors(spry_mat *A) {
  CHECK(isfinite(checked_matching(A)));
  const int64_t n = spry_mat_rows(A);
  spry_mat *M = precond_for(A, "precond=ilut drop=1e-8 keep=200 matching=1");
  spry_vec *b = product(A, constant(n, 1));
  const number *wanted = contents(b);
  EXPECT_NEAR(product(A, product(M, b)), 1e-7 * (double)reference_norm(n, wanted), n, wanted);
}

TEST(matching_lets_ilut_factorise_real_matrices_with_zero_diagonals) {
  expect_close_factors(real_matrix("west0479.mtx"));
  expect_close_factors(real_matrix("adder_dcop_05.mtx.gz"));
}

TEST(matching_undoes_extreme_scales) {
  FOR_EACH_VARIANT (FLOATS) {
    const long double big = ldexpl(1, epsilon() > 1e-10 ? 120 : 1000);
    spry_mat *M = precond_for(MAT(2, 0, big, 1 / big, 0), EXACT "matching=1");
    EXPECT(product(M, VEC(big, 1 / big)), 1, 1);
  }
}

TEST(matching_refuses_a_structurally_singular_matrix) {
  spry_mat *M, *A = MAT(3, 1, 1, 1, 1, 0, 0, 1, 0, 0);
  FAILS(SPRY_ERR_ZERO_PIVOT, "structurally singular",
        spry_precond_create(A, EXACT "matching=1", &M));
  const entries stored_zeros = tridiagonal(3, 0, 0, 1);
  FAILS(SPRY_ERR_ZERO_PIVOT, "for row 3 ",
        spry_precond_create(mat(stored_zeros), EXACT "matching=1", &M));
}

TEST(matching_is_refused_for_ic) {
  spry_mat *M;
  FAILS(SPRY_ERR_ARGUMENT, "try precond=ilu",
        spry_precond_create(mat(second_difference(3)), "precond=ic matching=1", &M));
}

TEST(matching_is_renewed_when_it_no_longer_suits) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_mat *A = MAT(2, junk(), 1, 1, 4), *M = precond_for(A, EXACT "matching=1");
    const number values[][4] = {{4, 1, 1, 4}, {0, 2, 1, 0}, {1, 0x1p-30, 0x1p-30, 1}};
    for (int k = 0; k < 3; k++) {
      OK(update_with(A, M, 4, values[k]));
      expect_action(M, inverse_of(square_of(entries_of(A))));
    }
    FAILS(SPRY_ERR_ZERO_PIVOT, "structurally singular", update_with(A, M, NUMBERS(1, 1, 0, 0)));
    OK(update_with(A, M, NUMBERS(0, 1, 1, 0)));
    EXPECT(product(M, VEC(1, 2)), 2, 1);
  }
}
