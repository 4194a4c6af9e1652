/* The passes of matrix/assembly/update.c. New values are dealt into buckets by their slots, and one
 * worker takes each bucket in the order given: so repeats need no atomics, and their sums repeat.
 */

/* The steps are the indices' base and the number of buckets. What has no slot goes in one more. */
PASS(locate_pair) {
  enum { ROWS, COLUMNS, SLOTS, BUCKETS };
  const int32_t slot = spry_slot_named(&p->A, p->arrays[ROWS].type, p->steps[0],
                                       p->arrays[ROWS].data, p->arrays[COLUMNS].data, w.i);
  indices(p, SLOTS)[w.i] = slot;
  indices(p, BUCKETS)[w.i] = (int32_t)(slot < 0 ? p->steps[1] : slot % p->steps[1]);
}

/* It adds, unless alpha is zero. */
PASS(update_bucket) {
  enum { VALUES, SLOTS, OFFSETS, ORDER };
  for (int32_t n = indices(p, OFFSETS)[w.i]; n < indices(p, OFFSETS)[w.i + 1]; n++) {
    const int32_t k = indices(p, ORDER)[n];
    spry_update_slot(&p->C, indices(p, SLOTS)[k], !spry_is_zero(p->alpha),
                     spry_load(p->C.type, p->arrays[VALUES].data, k));
  }
}
