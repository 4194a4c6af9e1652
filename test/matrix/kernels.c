/* SpMVs against a reference in higher precision, on patterns that between them reach every part of
 * each layout. */
#include "support/block_fixture.h"
#include "support/row_patterns.h"

static int64_t power_law(int64_t i) { return i % 97 == 0 ? 0 : 3000 / (1 + random_below(1500)); }
static int64_t around_the_cuts(int64_t i) {
  return (int64_t[]){8, 9, 128, 129, 512, 513, 1, 0}[i / 20];
}
static int64_t around_a_block(int64_t i) { return (int64_t[]){1024, 3000, 2, 1025, 0}[i % 5]; }
static int64_t one_huge_row(int64_t i) { return i == 33 ? 530000 : 2; }

static int64_t nearby(int64_t i, int64_t k) { return (void)k, i + random_below(3000); }
static int64_t anywhere(int64_t i, int64_t k) { return (void)i, (void)k, random_below(300000); }
static int64_t either(int64_t i, int64_t k) { return (i / 64 % 2 ? anywhere : nearby)(i, k); }
/* Strips that span exactly what 16 bits hold, and one more. */
static int64_t at_the_edge(int64_t i, int64_t k) {
  return k * 3 + (i % 32 == 7 ? 65535 + i / 32 : 0);
}

static const row_pattern patterns[] = {
    {1000, 1000, seven, stencil},           {333, 400, seventy, holed_band},
    {700, 4000, up_to_forty, nearby},       {300, 300000, up_to_forty, either},
    {500, 300000, one_in_nine, either},     {64, 70000, seven, at_the_edge},
    {160, 300000, around_the_cuts, either}, {2000, 300000, power_law, either},
    {40, 540000, one_huge_row, in_a_run},
};

/* Empty rows make a matrix large, which changes how it is packed, without making it slow to check.
 */
enum { MANY_ROWS = 200000 };

/* Whether the format's padding stays small. */
static bool suits(const row_pattern *p) {
  const bool suits_ell = p->length != power_law && p->length != one_huge_row;
  switch (variant.format) {
  case SPRY_ELL:
  case SPRY_SELL: return suits_ell;
  case SPRY_DIA:
  case SPRY_HDIA:
  case SPRY_DENSE: return p->cols <= 4000;
  default: return suits_ell || (variant.width < 0 && variant.format != SPRY_COO);
  }
}

/* Each row must be right to within the rounding of its own terms. */
static void compare(spry_mat *A, entries list, const number *x, spry_vec *x_vector) {
  const number alpha = random_factor();
  const number beta = random_value(), *y = random_values(list.rows);
  spry_vec *y_vector = vec(list.rows, y);
  OK(spmv(alpha, A, x_vector, beta, y_vector));
  const number *got = contents(y_vector), *sums = reference_product(list, x);
  double *terms = scratch(list.rows, sizeof *terms);
  for (int64_t k = 0; k < list.count; k++) terms[list.row[k]]++;
  for (int64_t i = 0; i < list.rows; i++)
    CHECK_THAT(cabsl(got[i] - (alpha * sums[i] + beta * y[i])) <= 4 * epsilon() * (terms[i] + 2),
               "row %ld of %ld is wrong", (long)i, (long)list.rows);
}

static void negate(spry_mat *A, entries list, spry_side side) {
  edit_slots(A, side, 0, -1);
  for (int64_t k = 0; k < list.count; k++) list.value[k] = -list.value[k];
}

TEST(products_match_a_reference_before_and_after_new_values) {
  seed(3);
  FOR_EACH_GPU_LAYOUT (layout)
    FOR_EACH_VARIANT (TYPES | FORMATS)
      for (const row_pattern *p = patterns; p < patterns + sizeof patterns / sizeof *patterns;
           p++) {
        if (!suits(p)) continue;
        const entries list = entries_on(p);
        const number *x = random_values(list.cols);
        spry_vec *x_vector = vec(list.cols, x);
        spry_mat *A = mat(list);
        compare(A, list, x, x_vector);
        const spry_counters before = counters();
        negate(A, list, (spry_side)random_below(2));
        compare(A, list, x, x_vector);
        CHECK(counters().plans_built == before.plans_built);
        CHECK(counters().plans_refreshed == before.plans_refreshed + !backend_is("host"));
      }
}

TEST(large_matrices_match_a_reference) {
  seed(9);
  FOR_EACH_GPU_LAYOUT (layout)
    FOR_EACH_VARIANT (TYPES)
      for (const row_pattern *p = patterns; p < patterns + sizeof patterns / sizeof *patterns;
           p++) {
        entries list = entries_on(p);
        list.rows = MANY_ROWS;
        const number *x = random_values(list.cols);
        compare(mat(list), list, x, vec(list.cols, x));
      }
}

TEST(a_csr_matrix_and_its_packed_plan_take_at_most_two_and_a_half_times_its_bytes) {
  seed(4);
  variant.type = SPRY_F32; /* where indices weigh the most */
  variant.state = SPRY_SYNC;
  use_options("layout=packed");
  for (const row_pattern *p = patterns; p < patterns + sizeof patterns / sizeof *patterns; p++) {
    const int64_t before = counters().device.bytes;
    spry_mat *A = mat(entries_on(p));
    const int64_t own_bytes = counters().device.bytes - before;
    OK(spry_mat_prepare(SPRY_OP_N, A));
    CHECK(2 * (counters().device.bytes - before) <= 5 * own_bytes);
  }
}

static void multiply_without_room(const row_pattern *p, const char *engine, bool by_cusparse) {
  const entries list = entries_on(p);
  const int64_t bytes = spry_mat_bytes(mat(list), SPRY_ON_HOST),
                size = spry_type_size(variant.type);
  char options[64];
  snprintf(options, sizeof options, "engine=%s layout=packed memory_limit=%ld", engine,
           (long)(bytes + (2 * list.rows + list.cols) * (size + 4)));
  use_options(options);
  const number *x = random_values(list.cols);
  spry_mat *A = mat(list);
  spry_vec *x_vector = vec(list.cols, x);
  compare(A, list, x, x_vector);
  CHECK_THAT(strstr(spry_mat_plan(A), by_cusparse ? "sliced ELL" : "none"), "%s", spry_mat_plan(A));
  CHECK(counters().cusparse_calls == by_cusparse && counters().native_calls == !by_cusparse);

  if (variant.format == SPRY_CSC) return; /* it adds into y in no fixed order */
  spry_vec *y = constant(list.rows, 0);
  const number *first = NULL;
  for (int run = 0; run < 5; run++) {
    OK(spmv(1, A, x_vector, 0, y));
    if (!first) first = contents(y);
    EXPECT_NEAR(y, 0, list.rows, first);
  }
}

TEST(without_room_for_a_plan_the_format_serves) {
  if (backend_is("host")) skip("the host backend has no plans");
  seed(5);
  FOR_EACH_VARIANT (TYPES | FORMATS) {
    multiply_without_room(&patterns[2], "native", false);
    multiply_without_room(&patterns[2], "auto",
                          backend_is("cuda") && variant.type != SPRY_I32 &&
                              (variant.format == SPRY_ELL || variant.format == SPRY_SELL));
  }
}

TEST(without_room_for_a_plan_long_rows_come_out_right) {
  if (backend_is("host")) skip("the host backend has no plans");
  seed(6);
  FOR_EACH_VARIANT (TYPES | FORMATS)
    multiply_without_room(&(row_pattern){70, 3200, around_a_block, in_a_run}, "native", false);
}

TEST(relabelling_a_matrix_makes_its_plan_stale) {
  spry_mat *A = MAT(1, 2);
  void *kept;
  OK(spry_mat_edit(A, SPRY_ON_DEVICE, &kept));
  OK(spry_mat_release(A));
  EXPECT(product(A, VEC(1)), 2);
  poke(SPRY_ON_DEVICE, NUMBERS(3), kept);
  OK(spry_mat_set_dev(A));
  EXPECT(product(A, VEC(1)), 3);
}

TEST(host_results_do_not_depend_on_the_number_of_threads) {
  double norms[2];
  const number *first = NULL;
  for (int run = 0; run < 2; run++) {
    use_options(run ? "backend=host threads=3" : "backend=host threads=1");
    spry_mat *A = read_mat("gen:rmat:16");
    seed(6);
    spry_vec *y = product(A, vec(1 << 16, random_values(1 << 16)));
    OK(spry_vec_norm2(y, &norms[run]));
    if (first) EXPECT_NEAR(y, 0, 1 << 16, first);
    first = contents(y);
  }
  CHECK(norms[0] == norms[1]);
}
