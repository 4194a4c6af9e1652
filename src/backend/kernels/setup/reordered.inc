/* The passes of precond/reordered.c. */

/* Element i of the user's vector has a place in the reordered one. Scales are real, go by that
 * place, and may be absent. */
enum { FROM, TO, PLACES, SCALES };

ON_THIS_SIDE spry_scalar scaled_for(const spry_pass *p, int32_t place, spry_scalar z) {
  const spry_array *scales = &p->arrays[SCALES];
  const double scale = scales->data ? spry_load(scales->type, scales->data, place).re : 1;
  return spry_complex(scale * z.re, scale * z.im);
}

PASS(enter_order) {
  const spry_array *from = &p->arrays[FROM], *to = &p->arrays[TO];
  const int32_t place = indices(p, PLACES)[w.i];
  spry_store(to->type, to->data, place,
             scaled_for(p, place, spry_load(from->type, from->data, w.i)));
}

PASS(leave_order) {
  const spry_array *from = &p->arrays[FROM], *to = &p->arrays[TO];
  const int32_t place = indices(p, PLACES)[w.i];
  spry_store(to->type, to->data, w.i,
             scaled_for(p, place, spry_load(from->type, from->data, place)));
}

/* Finds the first diagonal entry that is far from 1, or is dwarfed by another in its row. */
PASS(find_weak_diagonal) {
  const double size = taxicab(diagonal_entry(&p->A, w.i));
  bool is_strong = size > 0x1p-20 && size < 0x1p20;
  for (int32_t slot = p->A.offsets[w.i]; slot < p->A.offsets[w.i + 1]; slot++)
    is_strong &= taxicab(value_at(&p->A, slot)) <= 16 * size;
  if (!is_strong) raise_to(indices(p, 0), p->A.rows - (int32_t)w.i);
}
