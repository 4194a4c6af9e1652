/* Seeded random sequences of operations, against plain shadow arrays. The numbers are small
 * integers, so every type must agree exactly. */
#include "support/random_fixture.h"

enum { VECTORS = 3, STEPS = 300 };

static int64_t size; /* of the matrix and the vectors */

typedef struct {
  spry_mat *A;
  entries shadow_A;
  int64_t slots;
  const number *slot_of; /* each of the shadow's entries */
  spry_vec *vectors[VECTORS];
  number *shadows[VECTORS];
} world;

static number small(void) { return (number)(random_below(5) - 2); }

static void renew(spry_vec *x, number *shadow, bool whole) {
  const spry_side side = any_side();
  const int64_t count = whole ? size : 1;
  void *values;
  for (int64_t i = 0; i < count; i++) shadow[i] = small();
  OK(spry_vec_place(x, SPRY_ANYWHERE));
  OK((whole ? spry_vec_overwrite : spry_vec_edit)(x, side, &values));
  poke(side, count, shadow, values);
  OK(spry_vec_release(x));
}

/* With the slots' numbers for values, the entries say where they lie, in any format. */
static void find_slots(world *w) {
  spry_pattern pattern;
  void *values;
  OK(spry_mat_pattern(w->A, SPRY_ON_HOST, &pattern));
  number *numbers = scratch(pattern.slots, sizeof *numbers);
  for (int64_t k = 0; k < pattern.slots; k++) numbers[k] = (number)k;
  OK(spry_mat_overwrite(w->A, SPRY_ON_HOST, &values));
  poke(SPRY_ON_HOST, pattern.slots, numbers, values);
  OK(spry_mat_release(w->A));
  w->slots = pattern.slots;
  w->slot_of = entries_of(w->A).value;
  w->shadow_A = entries_of(w->A);
}

/* Every slot gets a new value, padding too. */
static void renew_matrix(world *w) {
  const spry_side side = any_side();
  void *values;
  number *slots = scratch(w->slots, sizeof *slots);
  for (int64_t k = 0; k < w->slots; k++) slots[k] = junk();
  for (int64_t k = 0; k < w->shadow_A.count; k++)
    slots[(int64_t)w->slot_of[k]] = w->shadow_A.value[k] = small();
  OK(spry_mat_place(w->A, SPRY_ANYWHERE));
  OK(spry_mat_overwrite(w->A, side, &values));
  poke(side, w->slots, slots, values);
  OK(spry_mat_release(w->A));
}

static void combine(number alpha, const number *x, number beta, number *y) {
  for (int i = 0; i < size; i++) y[i] = alpha * x[i] + beta * y[i];
}

/* The array is never used again, so nothing has to wait. */
static void load_range(const number *values, spry_vec *x, number *shadow) {
  const int64_t offset = random_below(2) * random_below(size), count = size - offset;
  spry_ticket ticket;
  OK(spry_vec_load_async(typed_array(count, values), offset, count, x, &ticket));
  memmove(shadow + offset, values, (size_t)count * sizeof *shadow);
}

static void store_range(spry_vec *x, const number *shadow) {
  const int64_t offset = random_below(size), count = random_below(size - offset + 1);
  void *array = scratch(count, sizeof(spry_c64));
  OK(spry_vec_store(x, offset, count, array));
  for (int64_t i = 0; i < count; i++) CHECK(element(array, i) == shadow[offset + i]);
}

static void scale_slice(number alpha, spry_vec *x, number *shadow) {
  const int64_t offset = random_below(size), count = random_below(size - offset + 1);
  spry_vec *part;
  OK(spry_vec_slice(x, offset, count, &part));
  OK(spry_vec_scale((double)alpha, own_vec(part)));
  for (int64_t i = offset; i < offset + count; i++) shadow[i] *= alpha;
}

static void step(world *w) {
  const int64_t from = random_below(VECTORS), to = random_below(VECTORS);
  spry_vec *x = w->vectors[from], *y = w->vectors[to];
  number *shadow_x = w->shadows[from], *shadow_y = w->shadows[to];
  const number alpha = small(), beta = small();
  spry_c64 dot;
  switch (random_below(15)) {
  case 0: renew(y, shadow_y, false); break;
  case 1: renew_matrix(w); break;
  case 2: OK(spry_vec_place(y, (spry_placement)(random_below(3) == 0))); break;
  case 3: OK(spry_mat_place(w->A, (spry_placement)(random_below(3) == 0))); break;
  case 4: OK(spry_vec_from_gpu(y)); break;
  case 5: OK(spry_mat_from_gpu(w->A)); break;
  case 6: EXPECT_NEAR(y, 0, size, shadow_y); break;
  case 7:
    OK(spry_vec_dot_complex(x, y, &dot));
    for (int i = 0; i < size; i++) dot -= (spry_c64)(shadow_x[i] * shadow_y[i]);
    CHECK(dot == 0);
    break;
  case 8:
    OK(spry_vec_axpby((double)alpha, x, (double)beta, y));
    combine(alpha, shadow_x, beta, shadow_y);
    break;
  case 9: load_range(shadow_x, y, shadow_y); break;
  case 10: store_range(y, shadow_y); break;
  case 11: scale_slice(alpha, y, shadow_y); break;
  default:
    if (x == y) break;
    OK(spmv(alpha, w->A, x, beta, y));
    combine(alpha, reference_product(w->shadow_A, shadow_x), beta, shadow_y);
  }
  if (reference_norm(size, shadow_y) < 1000) return;
  EXPECT_NEAR(y, 0, size, shadow_y);
  renew(y, shadow_y, true);
}

TEST(random_sequences_match_a_shadow) {
  FOR_EACH_SEED (TYPES, 60) {
    size = 1 + any_size();
    world w = {.shadow_A = any_entries(size, size)};
    w.A = mat(w.shadow_A);
    find_slots(&w);
    renew_matrix(&w);
    for (int j = 0; j < VECTORS; j++) {
      w.shadows[j] = scratch(size, sizeof(number));
      w.vectors[j] = constant(size, junk());
      renew(w.vectors[j], w.shadows[j], true);
    }
    for (int i = 0; i < STEPS; i++) step(&w);
    for (int j = 0; j < VECTORS; j++) EXPECT_NEAR(w.vectors[j], 0, size, w.shadows[j]);
    OK(spry_context_wait(ctx));
  }
}
