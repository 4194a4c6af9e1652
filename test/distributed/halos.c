/* Halos on their own. */
#include "rank_fixture.h"

enum { N = 19, MOST = 12 };

typedef struct {
  spry_partition *p;
  spry_halo *halo;
  int64_t count;
  const int64_t *all, *indices; /* MOST for each rank, and this rank's */
} random_halo;

static int64_t count_on(int r) { return r == 1 ? 0 : MOST - r; }
static void destroy_halo(void *halo) { spry_halo_destroy(halo); }

/* It has repeats, and indices of the rank's own. */
static random_halo draw_halo(void) {
  int64_t *all = scratch((int64_t)ranks * MOST, sizeof *all);
  for (int k = 0; k < ranks * MOST; k++) all[k] = k % MOST == 1 ? all[k - 1] : random_below(N);
  random_halo h = {partition(N), NULL, count_on(rank), all, all + (int64_t)rank * MOST};
  OK(spry_halo_create(h.p, h.count, SPRY_I64, 0, h.indices, &h.halo));
  own(h.halo, destroy_halo);
  return h;
}

static void expect_ghosts(const random_halo *h, spry_vec *ghosts, const number *whole) {
  number wanted[MOST];
  for (int64_t k = 0; k < h->count; k++) wanted[k] = whole[h->indices[k]];
  EXPECT_NEAR(ghosts, 0, h->count, wanted);
}

/* Adds random ghosts of every rank to `whole`, and returns this rank's. */
static spry_vec *ghosts_added_to(const random_halo *h, number *whole) {
  const number *values = random_values((int64_t)ranks * MOST);
  for (int k = 0; k < ranks * MOST; k++)
    if (k % MOST < count_on(k / MOST)) whole[h->all[k]] += values[k];
  return vec(h->count, values + (int64_t)rank * MOST);
}

TEST(a_halo_fetches_ghosts_and_adds_them_back) {
  FOR_EACH_LAYOUT {
    const random_halo h = draw_halo();
    FOR_EACH_VARIANT (TYPES) {
      variant.state = (spry_state)((int)(layout + variant.type) % 3 - 1);
      number *whole = random_values(N);
      spry_vec *x = vec_on(h.p, whole), *ghosts = constant(h.count, junk());
      OK(spry_halo_exchange(SPRY_OP_N, h.halo, x, ghosts));
      expect_ghosts(&h, ghosts, whole);
      OK(spry_halo_exchange(SPRY_OP_T, h.halo, x, ghosts_added_to(&h, whole)));
      EXPECT_PART(x, rounding(), whole);
    }
  }
}

TEST(either_vector_may_be_used_between_begin_and_end) {
  layout = SHUFFLED_LISTS;
  FOR_EACH_VARIANT (STATES) {
    const random_halo h = draw_halo();
    number *whole = random_values(N);
    spry_vec *x = vec_on(h.p, whole), *ghosts = constant(h.count, 0);
    double norm;
    OK(spry_halo_begin(SPRY_OP_N, h.halo, x, ghosts));
    OK(spry_vec_scale(2, x));
    OK(spry_vec_fill(ghosts, 5));
    OK(spry_vec_norm2(x, &norm));
    OK(spry_halo_end(SPRY_OP_N, h.halo, x, ghosts));
    expect_ghosts(&h, ghosts, whole);

    for (int i = 0; i < N; i++) whole[i] *= 4;
    ghosts = ghosts_added_to(&h, whole);
    OK(spry_halo_begin(SPRY_OP_T, h.halo, x, ghosts));
    OK(spry_vec_scale(2, x));
    OK(spry_vec_fill(ghosts, 5));
    OK(spry_halo_end(SPRY_OP_T, h.halo, x, ghosts));
    EXPECT_PART(x, rounding(), whole);
  }
}

TEST(exchanges_of_two_halos_and_an_spmv_may_overlap) {
  const random_halo h[] = {draw_halo(), draw_halo()};
  const entries list = random_entries(N, N, 30);
  spry_mat *A = mat_on(h->p, NULL, list);
  const number *whole = random_values(N);
  spry_vec *x = vec_on(h->p, whole), *ghosts[] = {constant(h->count, 0), constant(h->count, 0)};
  for (int k = 0; k < 2; k++) OK(spry_halo_begin(SPRY_OP_N, h[k].halo, x, ghosts[k]));
  expect_products(A, list);
  for (int k = 1; k >= 0; k--) {
    OK(spry_halo_end(SPRY_OP_N, h[k].halo, x, ghosts[k]));
    expect_ghosts(&h[k], ghosts[k], whole);
  }
}

TEST(a_halo_takes_host_only_vectors_on_some_ranks) {
  const random_halo h = draw_halo();
  number *whole = random_values(N);
  spry_vec *x = vec_on(h.p, whole), *ghosts = constant(h.count, junk());
  OK(spry_vec_place(rank % 2 ? x : ghosts, SPRY_HOST_ONLY));
  OK(spry_halo_exchange(SPRY_OP_N, h.halo, x, ghosts));
  expect_ghosts(&h, ghosts, whole);
  OK(spry_halo_exchange(SPRY_OP_T, h.halo, x, ghosts_added_to(&h, whole)));
  EXPECT_PART(x, rounding(), whole);
}

TEST(a_matrix_describes_its_halo) {
  spry_mat *A = mat_on(partition(INT64_C(5) * ranks), NULL, second_difference(INT64_C(5) * ranks));
  const int sides = (rank > 0) + !is_last_rank();
  spry_halo_info info;
  OK(spry_halo_describe(spry_mat_halo(A), &info));
  CHECK(info.ghosts == sides && info.served == sides && info.neighbours == sides);
  for (int k = 0; k < sides; k++)
    CHECK(info.indices[k] == (k == 0 && rank > 0 ? 5 * rank - 1 : 5 * rank + 5));
  CHECK(spry_mat_halo(MAT(1, 1)) == NULL);
}

TEST(a_misused_halo_fails_on_all_ranks_and_still_works) {
  const random_halo h = draw_halo();
  const number *whole = random_values(N);
  spry_vec *x = vec_on(h.p, whole), *ghosts = constant(h.count, 0), *wrong = constant(99, 0);
  const bool bad = is_last_rank();
  spry_halo *unmade;
  ALL_FAIL(SPRY_ERR_ARGUMENT, "19", spry_halo_create(h.p, bad, SPRY_I32, 0, &(int){N}, &unmade));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_halo_exchange(SPRY_OP_N, h.halo, x, bad ? wrong : ghosts));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_halo_begin(SPRY_OP_T, h.halo, bad ? wrong : x, ghosts));
  ALL_FAIL(SPRY_ERR_ACCESS, "under way", spry_halo_end(SPRY_OP_N, h.halo, x, ghosts));

  OK(spry_halo_begin(SPRY_OP_N, h.halo, x, ghosts));
  ALL_FAIL(SPRY_ERR_ACCESS, "under way", spry_halo_begin(SPRY_OP_N, h.halo, x, ghosts));
  OK(spry_halo_end(SPRY_OP_N, h.halo, x, ghosts));
  expect_ghosts(&h, ghosts, whole);

  OK(spry_halo_begin(SPRY_OP_N, h.halo, x, ghosts));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_halo_end(SPRY_OP_N, h.halo, x, bad ? wrong : ghosts));
  OK(spry_vec_fill(ghosts, 0));
  OK(spry_halo_exchange(SPRY_OP_N, h.halo, x, ghosts));
  expect_ghosts(&h, ghosts, whole);
  OK(spry_halo_begin(SPRY_OP_N, h.halo, x, ghosts)); /* and it is destroyed while under way */
}
