#include "block_fixture.h"

enum { GUARD = 7777 };

block_layout x_layout(int turn) {
  const int way = turn % LAYOUT_PAIRS / ORDER_PAIRS;
  return (block_layout){(spry_order)(turn % 2), (int[]){0, 2, 1, 0, 3, 0}[way],
                        (int[]){0, 0, 1, 0, 1, 3}[way], way == 3 || way == 4};
}

block_layout y_layout(int turn) {
  const int way = turn % LAYOUT_PAIRS / ORDER_PAIRS;
  return (block_layout){(spry_order)(turn / 2 % 2), (int[]){0, 1, 0, 0, 2, 1}[way],
                        (int[]){0, 0, 3, 0, 0, 1}[way], way == 3 || way == 5};
}

static int64_t place_of(const test_block *b, int64_t i, int64_t j) {
  const block_layout l = b->layout;
  return l.offset + (l.order == SPRY_ROW_MAJOR ? i * (b->block.cols + l.gap) + j
                                               : i + j * (b->block.rows + l.gap));
}

test_block *lay_out(block_layout layout, int64_t rows, int64_t cols, const number *values) {
  test_block *b = scratch(1, sizeof *b);
  const int64_t ld = layout.gap ? (layout.order == SPRY_ROW_MAJOR ? cols : rows) + layout.gap : 0;
  *b =
      (test_block){{.rows = rows, .cols = cols, .ld = ld, .order = layout.order}, .layout = layout};
  const int64_t span = rows * cols > 0 ? place_of(b, rows - 1, cols - 1) + 1 - layout.offset : 0;
  b->size = span + 2 * layout.offset;

  number *all = malloc((size_t)(b->size + 1) * sizeof *all); /* too large to keep as scratch */
  CHECK(all);
  for (int64_t k = 0; k < b->size; k++) all[k] = GUARD;
  for (int64_t j = 0; j < cols; j++)
    for (int64_t i = 0; i < rows; i++)
      all[place_of(b, i, j)] = values ? values[i + j * rows] : junk();
  if (layout.is_array)
    b->array = typed_array(b->size, all);
  else
    b->block.vector = b->vector = vec(b->size, all);
  free(all);

  if (layout.is_array) {
    b->block.array = (char *)b->array + layout.offset * spry_type_size(variant.type);
  } else if (layout.offset > 0) {
    OK(spry_vec_slice(b->vector, layout.offset, span, &b->block.vector));
    own_vec(b->block.vector);
  }
  return b;
}

void *read_back(const test_block *b) {
  const size_t bytes = (size_t)spry_type_size(variant.type);
  const int64_t rows = b->block.rows, cols = b->block.cols;
  const void *all = b->array;
  if (b->vector) OK(spry_vec_view(b->vector, SPRY_ON_HOST, &all));
  char *values = scratch(rows * cols, bytes), *is_element = scratch(b->size, 1);
  for (int64_t j = 0; j < cols; j++)
    for (int64_t i = 0; i < rows; i++) {
      const size_t place = (size_t)place_of(b, i, j);
      memcpy(values + (size_t)(i + j * rows) * bytes, (const char *)all + place * bytes, bytes);
      is_element[place] = true;
    }
  for (int64_t k = 0; k < b->size; k++)
    CHECK_THAT(is_element[k] || element(all, k) == GUARD, "the guard at %ld is gone", (long)k);
  if (b->vector) OK(spry_vec_release(b->vector));
  return values;
}

void expect_block_at(const char *file, int line, const test_block *b, double tolerance,
                     const number *values) {
  const void *all = read_back(b);
  const int64_t rows = b->block.rows, cols = b->block.cols;
  for (int64_t k = 0; k < rows * cols; k++) {
    const number got = element(all, k), off = got - values[k];
    if (got == values[k] || fabsl(creall(off)) + fabsl(cimagl(off)) <= tolerance) continue;
    fail_at(file, line,
            "(%ld, %ld) of a %ld x %ld %s (order %d, ld %ld, offset %ld) is %.17Lg%+Lgi, not "
            "%.17Lg%+Lgi",
            (long)(k % rows), (long)(k / rows), (long)rows, (long)cols,
            b->array ? "array" : "block", b->block.order, (long)b->block.ld, (long)b->layout.offset,
            creall(got), cimagl(got), creall(values[k]), cimagl(values[k]));
  }
}

number random_factor(void) {
  const number drawn = random_value();
  return drawn == 0 ? 1 : drawn;
}

void multiply_slots(spry_mat *A, spry_side side, void *values, number only, number factor) {
  spry_pattern layout;
  OK(spry_mat_pattern(A, side, &layout));
  number *slots = scratch(layout.slots, sizeof *slots);
  peek(side, values, layout.slots, slots);
  for (int64_t k = 0; k < layout.slots; k++)
    if (only == 0 || slots[k] == only) slots[k] *= factor;
  poke(side, layout.slots, slots, values);
}

void edit_slots(spry_mat *A, spry_side side, number only, number factor) {
  spry_pattern layout;
  void *values;
  OK(spry_mat_pattern(A, side, &layout)); /* so that it is there before the access opens */
  OK(spry_mat_edit(A, side, &values));
  multiply_slots(A, side, values, only, factor);
  OK(spry_mat_release(A));
}
