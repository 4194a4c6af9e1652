/* Matrices that the device builds from the user's arrays. */
#include "support/fixture.h"

static const void *elements_of(spry_vec *x, spry_side side) {
  const void *elements;
  OK(spry_vec_view(x, side, &elements));
  OK(spry_vec_release(x));
  return elements;
}

static const void *indices_in(const spry_entry_arrays *form, int64_t count, const int64_t *list) {
  int64_t *based = scratch(count, sizeof *based);
  for (int64_t k = 0; k < count; k++) based[k] = list[k] + form->base;
  return elements_of(index_vector(form->index_type, count, based), form->side);
}

/* For CSR, the list must be grouped by row. */
static spry_entry_arrays arrays_of(entries list, spry_entry_arrays form, bool is_csr) {
  int64_t *offsets = scratch(list.rows + 1, sizeof *offsets);
  for (int64_t k = 0; is_csr && k < list.count; k++) offsets[list.row[k] + 1]++;
  for (int64_t i = 0; i < list.rows; i++) offsets[i + 1] += offsets[i];
  form.count = list.count;
  if (is_csr) form.row_offsets = indices_in(&form, list.rows + 1, offsets);
  if (!is_csr) form.row_indices = indices_in(&form, list.count, list.row);
  form.col_indices = indices_in(&form, list.count, list.col);
  form.values = elements_of(vec(list.count, list.value), form.side);
  return form;
}

static spry_status build(entries list, spry_entry_arrays arrays, spry_mat **A) {
  const spry_status status =
      spry_mat_from_arrays(ctx, variant.type, variant.format, list.rows, list.cols, &arrays, A);
  own_mat(*A);
  return status;
}

/* Rows of very different lengths, with many repeats whose values add exactly. */
static entries jumble(int64_t rows, int64_t cols, int64_t count, bool is_grouped) {
  entries list = no_entries(rows, cols, count);
  for (int64_t k = 0; k < count; k++)
    add_entry(
        &list, is_grouped ? k * k / count * rows / count : random_below(1 + random_below(rows)),
        random_below(cols), (number)random_below(9) + I * (number)(is_complex() * random_below(9)));
  return list;
}

static void expect_built(entries list, spry_entry_arrays arrays) {
  const void *values = arrays.values;
  if (arrays.is_pattern) arrays.values = NULL;
  spry_mat *A;
  const spry_counters before = counters();
  OK(build(list, arrays, &A));
  const spry_counters after = counters();
  if (!backend_is("host")) {
    CHECK(spry_mat_state(A) == SPRY_DEV && after.host.bytes == before.host.bytes);
    CHECK(after.downloads == before.downloads);
    CHECK(arrays.side == SPRY_ON_HOST || after.uploads == before.uploads);
  }
  CHECK(spry_mat_format(A) == variant.format);
  if (arrays.is_pattern) OK(spry_mat_set_values(A, arrays.side, values));
  expect_entries(A, 0, merged(list, arrays.repeats));
}

/* The bits of `choice` pick one of the forms that arrays can take. */
enum { FORMS = 64 };
static void expect_form(int choice, int64_t rows, int64_t cols, int64_t count) {
  const bool is_csr = choice & 1;
  const spry_entry_arrays form = {.side = choice >> 1 & 1,
                                  .index_type = choice & 4 ? SPRY_I64 : SPRY_I32,
                                  .base = choice >> 3 & 1,
                                  .repeats = choice >> 4 & 1,
                                  .is_pattern = choice >> 5 & 1};
  const entries list = jumble(rows, cols, count, is_csr);
  expect_built(list, arrays_of(list, form, is_csr));
}

TEST(arrays_of_any_form_make_a_matrix_on_the_device_alone) {
  for (int choice = 0; choice < FORMS; choice++) expect_form(choice, 40, 70, 600);
  FOR_EACH_VARIANT (TYPES | FORMATS)
    for (int turn = 0; turn < 2; turn++) expect_form((int)random_below(FORMS), 40, 70, 600);
}

TEST(arrays_may_be_empty_or_long) {
  for (int choice = 0; choice < FORMS; choice += 7) {
    expect_form(choice, 0, 0, 0);
    expect_form(choice, 5, 3, 0);
    expect_form(choice, 1, 1, 3);
  }
  use_options("threads=3");
  for (int choice = 0; choice < FORMS; choice += 11)
    expect_form(choice, choice % 4 ? 700 : 2, choice % 4 ? 60 : 30000, 50000);
}

TEST(arrays_may_use_the_last_column_that_there_can_be) {
  entries list = no_entries(3, INT32_MAX, 4);
  for (int k = 0; k < 4; k++) add_entry(&list, 2, k % 2 ? 5 : INT32_MAX - 1, k + 1);
  spry_mat *A;
  const spry_entry_arrays form = {.side = SPRY_ON_DEVICE, .index_type = SPRY_I32, .base = 1};
  OK(build(list, arrays_of(list, form, false), &A));
  entries wanted = no_entries(3, INT32_MAX, 2);
  add_entry(&wanted, 2, 5, 6);
  add_entry(&wanted, 2, INT32_MAX - 1, 4);
  expect_entries(A, 0, wanted);
}

TEST(the_sums_of_arrays_follow_the_order_given) {
  entries list = jumble(9, 9, 3000, false);
  double sums[9][9] = {{0}};
  for (int64_t k = 0; k < list.count; k++) {
    list.value[k] = ldexp((double)random_value(), (int)random_below(40));
    sums[list.row[k]][list.col[k]] += (double)list.value[k];
  }
  entries wanted = merged(list, SPRY_REPEATS_ADD);
  for (int64_t k = 0; k < wanted.count; k++) wanted.value[k] = sums[wanted.row[k]][wanted.col[k]];
  spry_mat *A;
  OK(build(list, arrays_of(list, (spry_entry_arrays){.index_type = SPRY_I32}, false), &A));
  expect_entries(A, 0, wanted);
  expect_entries(mat(list), 0, wanted);
}

TEST(bad_arrays_are_refused_on_either_side) {
  for (spry_side side = SPRY_ON_HOST; side <= SPRY_ON_DEVICE; side++) {
    const spry_entry_arrays form = {.side = side, .index_type = SPRY_I64, .base = 1};
    entries list = dense_entries(2, NUMBERS(1, 1e308, 1e308, 4));
    spry_entry_arrays csr = arrays_of(list, form, true), bad;
    spry_mat *A;
#define REFUSES(text, field, value) \
  (bad = csr, bad.field = (value), FAILS(SPRY_ERR_ARGUMENT, text, build(list, bad, &A)))
#define LIST(...) \
  indices_in(&form, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]){__VA_ARGS__})
    REFUSES("first row offset is 0", row_offsets, LIST(-1, 2, 4));
    REFUSES("fall from 4294967299 to 5 in row 2", row_offsets, LIST(0, 4294967298, 4));
    REFUSES("last row offset is 4", row_offsets, LIST(0, 2, 3));
    REFUSES("entry 3 has column index 0, outside 1 to 2", col_indices, LIST(0, 1, -1, 2));
    REFUSES("column index 9223372036854775807", col_indices, LIST(0, 1, 0, INT64_MAX - 1));
    REFUSES("leave one NULL", row_indices, csr.col_indices);
    REFUSES("row array is NULL", row_offsets, NULL);
    REFUSES("value array is NULL", values, NULL);
    REFUSES("a pattern takes no values", is_pattern, 1);
    REFUSES("side 7", side, (spry_side)7);
    REFUSES("aligned", values, (const char *)csr.values + 1);
    if (backend_is("cuda")) REFUSES("memory; give it with", side, !side);
    csr.row_offsets = NULL;
    REFUSES("entry 4 has row index 3, outside 1 to 2", row_indices, LIST(0, 1, 1, 2));
    csr.col_indices = LIST(0, 1, 1, 1);
    REFUSES("(2, 2), counting from 1, is repeated, and the sum does not fit", row_indices,
            LIST(0, 1, 1, 0));
    csr.repeats = SPRY_REPEATS_REFUSE;
    REFUSES("(2, 2), counting from 1, is given 3 times", row_indices, LIST(1, 1, 1, 1));
    CHECK(A == NULL);
  }
}
