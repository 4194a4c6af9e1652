/* Seeded random sequences of calls on one matrix, against a plain shadow. All ranks make the same
 * calls, but each keeps its operands where it likes, so no copy of a halo may go stale. */
#include "rank_fixture.h"

enum { N = 16, STEPS = 80 };

/* Every rank draws for all, so that their random numbers stay in step. */
static int64_t own_choice(int64_t limit) {
  int64_t choice = 0;
  for (int r = 0; r < ranks; r++) {
    const int64_t drawn = random_below(limit);
    if (r == rank) choice = drawn;
  }
  return choice;
}

static spry_placement own_placement(void) { return own_choice(4) ? SPRY_ANYWHERE : SPRY_HOST_ONLY; }

static spry_vec *anywhere_on(spry_partition *p, const number *whole) {
  variant.state = (spry_state)(own_choice(3) - 1);
  spry_vec *x = vec_on(p, whole);
  variant.state = SPRY_HOST;
  OK(spry_vec_place(x, own_placement()));
  return x;
}

static void flip_signs(spry_mat *A, spry_partition *p, entries shadow, bool of_rows) {
  number signs[N];
  for (int i = 0; i < N; i++) signs[i] = random_below(2) ? 1 : -1;
  spry_vec *d = anywhere_on(p, signs);
  OK(of_rows ? spry_mat_scale_left(d, A) : spry_mat_scale_right(d, A));
  for (int64_t k = 0; k < shadow.count; k++)
    shadow.value[k] *= signs[of_rows ? shadow.row[k] : shadow.col[k]];
}

static void multiply(spry_op op, spry_mat *A, spry_partition *p, entries shadow) {
  const number *x = random_values(N);
  spry_vec *y = anywhere_on(p, random_values(N));
  OK(spry_spmv(op, 1, A, anywhere_on(p, x), 0, y));
  EXPECT_PART(y, rounding(), reference_product(entries_after(op, shadow), x));
}

static void fetch_ghosts(spry_mat *A, spry_partition *p) {
  spry_halo_info info;
  OK(spry_halo_describe(spry_mat_halo(A), &info));
  const number *x = random_values(N);
  spry_vec *ghosts = constant(info.ghosts, junk());
  OK(spry_halo_exchange(SPRY_OP_N, spry_mat_halo(A), anywhere_on(p, x), ghosts));
  for (int64_t k = 0; k < info.ghosts; k++) CHECK(contents(ghosts)[k] == x[info.indices[k]]);
}

static void measure(spry_op op, spry_mat *A, entries shadow) {
  long double sums[N] = {0}, wanted = 0;
  for (int64_t k = 0; k < shadow.count; k++)
    sums[op == SPRY_OP_N ? shadow.row[k] : shadow.col[k]] += cabsl(shadow.value[k]);
  for (int i = 0; i < N; i++) wanted = fmaxl(wanted, sums[i]);
  double norm;
  OK(spry_mat_norm(A, op == SPRY_OP_N ? SPRY_NORM_INFINITY : SPRY_NORM_ONE, &norm));
  CHECK(fabsl(norm - wanted) < rounding());
}

static void replace_entry(spry_mat *A, entries shadow) {
  const int64_t k = random_below(shadow.count);
  shadow.value[k] = random_value();
  insert_entries(A,
                 (entries){N, N, rank == 0, 1, shadow.row + k, shadow.col + k, shadow.value + k});
  OK(spry_mat_assemble(A, SPRY_REPEATS_OVERWRITE));
}

static void take_step(spry_mat *A, spry_partition *p, entries shadow) {
  const spry_op op = (spry_op)random_below(3);
  switch (random_below(12)) {
  case 0: OK(spry_mat_diagonal(A, anywhere_on(p, random_values(N)))); break;
  case 1: OK(spry_mat_place(A, own_placement())); break;
  case 2: OK(spry_mat_reformat(A, (spry_format)random_below(format_count()))); break;
  case 3: OK(spry_mat_from_gpu(A)); break;
  case 4: fetch_ghosts(A, p); break;
  case 5: measure(op, A, shadow); break;
  case 6: replace_entry(A, shadow); break;
  case 7:
  case 8:
  case 9: flip_signs(A, p, shadow, op == SPRY_OP_N); break;
  default: multiply(op, A, p, shadow);
  }
}

TEST(random_sequences_of_calls_agree_with_a_shadow) {
  FOR_EACH_LAYOUT {
    variant.type = layout % 2 ? SPRY_C32 : SPRY_F64;
    spry_partition *p = partition(N);
    const entries shadow = random_entries(N, N, 20);
    spry_mat *A = mat_on(p, NULL, shadow);
    for (int step = 0; step < STEPS; step++) take_step(A, p, shadow);
    expect_whole(A, 0, shadow);
  }
}
