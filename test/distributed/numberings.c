/* Local places for global indices. */
#include "rank_fixture.h"

static void destroy_numbering(void *n) { spry_numbering_destroy(n); }

static spry_numbering *numbering_of(spry_partition *p) {
  spry_numbering *n;
  OK(spry_numbering_create(p, &n));
  return own(n, destroy_numbering);
}

static int32_t place_of(spry_numbering *n, spry_index_scope scope, int64_t index) {
  int32_t place;
  OK(spry_numbering_places(n, scope, 1, 1, &index, &place));
  return place;
}

TEST(ghosts_are_numbered_in_the_order_in_which_they_come) {
  enum { N = 700, DRAWS = 1000 };
  FOR_EACH_LAYOUT {
    spry_partition *p = partition(N);
    spry_numbering *n = numbering_of(p);
    int64_t indices[DRAWS], back[DRAWS];
    int32_t places[DRAWS], wanted[N + 1] = {0}, count = (int32_t)spry_partition_count(p);
    for (int32_t k = 0; k < count; k++) wanted[spry_partition_index(p, k) + 1] = k + 1;
    for (int k = 0; k < DRAWS; k++) indices[k] = 1 + random_below(N);
    OK(spry_numbering_places(n, SPRY_ALL_INDICES, DRAWS, 1, indices, places));
    OK(spry_numbering_indices(n, DRAWS, 1, places, back));
    for (int k = 0; k < DRAWS; k++) {
      if (!wanted[indices[k]]) wanted[indices[k]] = ++count;
      CHECK(places[k] == wanted[indices[k]] && back[k] == indices[k]);
    }
    for (int64_t i = 1; i <= N; i++) {
      const bool is_own = spry_partition_place(p, i - 1) >= 0;
      CHECK(place_of(n, SPRY_OWN_INDICES, i) == (is_own ? wanted[i] : -1));
      CHECK(place_of(n, SPRY_KNOWN_INDICES, i) == (wanted[i] ? wanted[i] : -1));
    }
    CHECK(spry_numbering_count(n) == count);
  }
}

TEST(what_is_out_of_range_has_no_place_and_no_index) {
  spry_numbering *n = numbering_of(partition(9));
  const int32_t count = (int32_t)spry_numbering_count(n);
  const int64_t outside[] = {0, -1, 10, INT64_MIN, INT64_MAX};
  for (int k = 0; k < 5; k++) CHECK(place_of(n, SPRY_ALL_INDICES, outside[k]) == -1);
  int64_t indices[3];
  OK(spry_numbering_indices(n, 3, 0, (int32_t[]){-1, count, INT32_MIN}, indices));
  CHECK(indices[0] == -1 && indices[1] == -1 && indices[2] == -1);
  CHECK(spry_numbering_count(n) == count);
  FAILS(SPRY_ERR_ARGUMENT, "scope", spry_numbering_places(n, 0, 0, 0, NULL, NULL));
  FAILS(SPRY_ERR_ARGUMENT, "places is NULL",
        spry_numbering_places(n, SPRY_OWN_INDICES, 1, 0, indices, NULL));
}

TEST(a_partition_with_gaps_has_ghosts_beyond_its_size) {
  const int64_t far = INT64_C(1) << 40, index = far * (rank + 1);
  spry_partition *p;
  OK(spry_partition_from_list(ctx, 1, SPRY_I64, 1, &index, &p));
  spry_numbering *n = numbering_of(own_partition(p));
  CHECK(place_of(n, SPRY_ALL_INDICES, index + far) == 2);
  CHECK(place_of(n, SPRY_ALL_INDICES, index) == 1);

  spry_numbering *clone;
  OK(spry_numbering_clone(n, &clone));
  own(clone, destroy_numbering);
  CHECK(place_of(clone, SPRY_ALL_INDICES, 7) == 3 && place_of(n, SPRY_KNOWN_INDICES, 7) == -1);
  CHECK(place_of(clone, SPRY_KNOWN_INDICES, index + far) == 2);
}
