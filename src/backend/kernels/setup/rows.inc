/* Moves between a block with any steps, and a row-major box that has some of its rows. The arrays
 * are the block, the box, each box row's row in the block, and maybe the next box row that has the
 * same. The window's columns are the block's, and the items are the box's elements. */

ON_THIS_SIDE int64_t place_in_block(const spry_pass *p, int32_t row, int64_t item) {
  return row * p->steps[0] + item % p->window.cols * p->steps[1];
}

PASS(pick_row) {
  const spry_array *block = &p->arrays[0], *buffer = &p->arrays[1];
  const int32_t row = indices(p, 2)[w.i / p->window.cols];
  spry_store(buffer->type, buffer->data, w.i,
             spry_load(buffer->type, block->data, place_in_block(p, row, w.i)));
}

PASS(deposit_row) {
  const spry_array *block = &p->arrays[0], *buffer = &p->arrays[1];
  const spry_type type = buffer->type;
  const int64_t width = p->window.cols;
  const int32_t first = (int32_t)(w.i / width), row = indices(p, 2)[first], *next = indices(p, 3);
  if (row < 0) return;
  spry_scalar sum = spry_load(type, buffer->data, w.i);
  for (int32_t k = next ? next[first] : -1; k >= 0; k = next[k])
    sum = spry_add(type, sum, spry_load(type, buffer->data, k * width + w.i % width));
  if (!spry_is_one(p->alpha)) sum = spry_multiply(type, p->alpha, sum);
  const int64_t place = place_in_block(p, row, w.i);
  spry_store(type, block->data, place, spry_add(type, spry_load(type, block->data, place), sum));
}
