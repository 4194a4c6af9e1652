/* Who owns each row. */
#include "config.h"

#include "rank_fixture.h"

/* The owner of each index, from what the ranks say of themselves. */
static int32_t *claimed_owners(const spry_partition *p) {
  const int64_t size = spry_partition_size(p);
  int32_t *owners = scratch(size, sizeof *owners), *claims = scratch(size, sizeof *claims);
  for (int64_t place = 0; place < spry_partition_count(p); place++) {
    const int64_t index = spry_partition_index(p, place);
    CHECK(index >= 0 && index < size && spry_partition_place(p, index) == place);
    owners[index] = rank;
    claims[index]++;
  }
  MPI_Allreduce(MPI_IN_PLACE, owners, (int)size, MPI_INT32_T, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, claims, (int)size, MPI_INT32_T, MPI_SUM, MPI_COMM_WORLD);
  for (int64_t i = 0; i < size; i++)
    CHECK(claims[i] == 1 && (spry_partition_place(p, i) >= 0) == (owners[i] == rank));
  return owners;
}

static void expect_blocks(const spry_partition *p, double share) {
  const int64_t count = spry_partition_count(p);
  int64_t end;
  MPI_Scan(&count, &end, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  CHECK_THAT(fabs((double)count - share) < 1, "%ld rows for a share of %g", (long)count, share);
  CHECK(count == 0 || (spry_partition_index(p, 0) == end - count &&
                       spry_partition_index(p, count - 1) == end - 1));
  CHECK(!is_last_rank() || end == spry_partition_size(p));
}

TEST(every_row_has_one_owner_that_any_rank_can_find) {
  FOR_EACH_LAYOUT
    for (const int64_t *size = (int64_t[]){0, 1, 3, 101, -1}; *size >= 0; size++) {
      spry_partition *p = partition(*size);
      CHECK(spry_partition_size(p) == *size);
      CHECK(spry_partition_index(p, -1) == -1 && spry_partition_place(p, -1) == -1);
      CHECK(spry_partition_index(p, spry_partition_count(p)) == -1);
      CHECK(spry_partition_place(p, *size) == -1);

      const int32_t *owners = claimed_owners(p);
      const int64_t count = *size * rank; /* none on the first rank, and repeats on others */
      int32_t *asked = scratch(count, sizeof *asked), *found = scratch(count, sizeof *found);
      for (int64_t k = 0; k < count; k++) asked[k] = (int32_t)((7 * k + rank) % *size + 1);
      OK(spry_partition_owners(p, count, SPRY_I32, 1, asked, found));
      for (int64_t k = 0; k < count; k++) CHECK(found[k] == owners[asked[k] - 1]);
    }
}

TEST(blocks_are_equal_to_within_a_row) {
  for (int64_t size = 0; size < 10; size++) expect_blocks(partition(size), (double)size / ranks);
  expect_blocks(partition(INT64_C(2000000000) * ranks + 1), 2e9 + 1.0 / ranks);
}

TEST(blocks_follow_the_weights) {
  need_ranks(2);
  use_own_options("weight=%d", rank);
  spry_partition *p = partition(50);
  expect_blocks(p, 100.0 * rank / ranks / (ranks - 1));
  const entries list = random_entries(50, 50, 10);
  expect_products(mat_on(p, NULL, list), list);

  use_own_options("backend=%s weight=2 host_weight=0.25", is_last_rank() ? "host" : "checked");
  expect_blocks(partition(1000), 1000 * (is_last_rank() ? 0.25 : 1) / (ranks - 0.75));
}

TEST(counts_owners_and_lists_are_kept_as_given) {
  enum { N = 40 };
  spry_partition *p;
  OK(spry_partition_from_count(ctx, 3 * rank % 4, &p));
  expect_blocks(own_partition(p), 3 * rank % 4);

  const int32_t *owners = random_owners(N);
  OK(spry_partition_from_owners(ctx, N, owners, &p));
  CHECK(memcmp(claimed_owners(own_partition(p)), owners, N * sizeof *owners) == 0);
  for (int64_t place = 1; place < spry_partition_count(p); place++)
    CHECK(spry_partition_index(p, place - 1) < spry_partition_index(p, place));

  const int32_t list[] = {3 * ranks - rank, 1 + rank, ranks + 1 + rank};
  OK(spry_partition_from_list(ctx, 3, SPRY_I32, 1, list, &p));
  CHECK(spry_partition_size(own_partition(p)) == INT64_C(3) * ranks);
  for (int k = 0; k < 3; k++) CHECK(spry_partition_index(p, k) == list[k] - 1);
}

TEST(metis_cuts_few_entries_and_follows_the_weights) {
  enum { N = 400 };
  use_own_options("weight=%d", rank == 0 ? 2 : 1);
  /* A path in shuffled order, of which blocks would cut most links. */
  entries list = second_difference(N);
  const int64_t *order = shuffled(N);
  for (int64_t k = 0; k < list.count; k++)
    list.row[k] = order[list.row[k]], list.col[k] = order[list.col[k]];
  spry_mat *whole = is_last_rank() ? mat(list) : NULL;
  spry_partition *p;
#ifdef SPRY_HAVE_METIS
  OK(spry_mpi_partition_by_metis(ctx, ranks - 1, whole, &p));
  const int32_t *owners = claimed_owners(own_partition(p));
  int cuts = 0;
  for (int i = 1; i < N; i++) cuts += owners[order[i - 1]] != owners[order[i]];
  const double share = N * (rank == 0 ? 2.0 : 1.0) / (ranks + 1);
  CHECK(cuts < 4 * ranks && fabs((double)spry_partition_count(p) / share - 1) < 0.15);
  expect_products(mat_on(p, NULL, list), list);
#else
  ALL_FAIL(SPRY_ERR_ARGUMENT, "METIS", spry_mpi_partition_by_metis(ctx, ranks - 1, whole, &p));
#endif
}

TEST(metis_divides_a_matrix_on_one_rank_alone) {
  enum { N = 400 };
  int32_t owners[N];
  spry_mat *whole = mat(second_difference(N));
#ifdef SPRY_HAVE_METIS
  int counts[3] = {0}, cuts = 0;
  srandom(5); /* whose state is also rand()'s */
  const long next_random = random();
  srandom(5);
  OK(spry_mpi_owners_by_metis(whole, 3, (double[]){3, 0, 1}, owners));
  CHECK(random() == next_random);
  for (int i = 0; i < N; i++) counts[owners[i]]++, cuts += i > 0 && owners[i] != owners[i - 1];
  CHECK(abs(counts[0] - 300) < 20 && counts[1] == 0 && cuts < 4);
  FAILS(SPRY_ERR_ARGUMENT, "parts", spry_mpi_owners_by_metis(whole, 0, NULL, owners));
  FAILS(SPRY_ERR_ARGUMENT, "weight", spry_mpi_owners_by_metis(whole, 1, (double[]){NAN}, owners));
#else
  FAILS(SPRY_ERR_ARGUMENT, "METIS", spry_mpi_owners_by_metis(whole, 2, NULL, owners));
#endif
}

TEST(what_lies_on_a_partition_keeps_it_alive) {
  spry_partition *p;
  spry_vec *x;
  double sum;
  OK(spry_partition_create(ctx, 9, &p));
  OK(spry_vec_create_on(p, SPRY_F64, &x));
  spry_mat *A = mat_on(p, NULL, second_difference(9));
  spry_partition_destroy(p);
  OK(spry_mat_diagonal(A, own_vec(x)));
  OK(spry_vec_norm1(x, &sum));
  CHECK(sum == 18 && spry_partition_size(spry_vec_partition(x)) == 9);
}

TEST(indices_pass_32_bits) {
  const int64_t first = 3000000000, n = INT64_C(2) * ranks;
  const int64_t own_indices[] = {first + n - 1 - rank, first + rank};
  spry_partition *p;
  OK(spry_partition_from_list(ctx, 2, SPRY_I64, 0, own_indices, &p));
  CHECK(spry_partition_index(own_partition(p), 1) == first + rank);
  CHECK(spry_partition_place(p, (first + rank) % (INT64_C(1) << 31)) == -1);

  entries list = tridiagonal(n, 1, 10, 100);
  const number *x = random_values(n);
  const number *wanted = reference_product(list, x),
               *transposed = reference_product(entries_after(SPRY_OP_T, list), x);
  for (int64_t k = 0; k < list.count; k++) list.row[k] += first, list.col[k] += first;
  spry_mat *A = mat_on(p, NULL, list);
  spry_vec *source = constant_on(p, 0), *target = constant_on(p, junk());
  const int64_t given[] = {first + 2 * (int64_t)rank, first + 2 * (int64_t)rank + 1};
  OK(spry_vec_insert(source, 2, SPRY_I64, 0, given, typed_array(2, x + (given[0] - first)),
                     SPRY_REPEATS_ADD));
  OK(spry_spmv(SPRY_OP_N, 1, A, source, 0, target));
  EXPECT_NEAR(target, 1e-12, NUMBERS(wanted[n - 1 - rank], wanted[rank]));
  OK(spry_spmv(SPRY_OP_T, 1, A, source, 0, target));
  EXPECT_NEAR(target, 1e-12, NUMBERS(transposed[n - 1 - rank], transposed[rank]));

  spry_halo_info info;
  OK(spry_halo_describe(spry_mat_halo(A), &info));
  CHECK((info.ghosts > 0) == (ranks > 1) && counters().host.peak_bytes < 1000000);
  for (int64_t k = 0; k < info.ghosts; k++) CHECK(info.indices[k] >= first);
  ALL_FAIL(SPRY_ERR_ARGUMENT, "gaps",
           spry_vec_collect(0, target, rank == 0 ? constant(n, 0) : NULL));
}

TEST(blocks_pass_32_bits) {
  need_ranks(2);
  spry_partition *p = partition(INT64_C(2000000000) * ranks);
  const int64_t asked[] = {spry_partition_size(p) - 1, 1999999999, 2000000000};
  int32_t owners[3];
  OK(spry_partition_owners(p, 3, SPRY_I64, 0, asked, owners));
  CHECK(owners[0] == ranks - 1 && owners[1] == 0 && owners[2] == 1);
  CHECK(spry_partition_place(p, asked[0]) == (is_last_rank() ? 1999999999 : -1));
}

TEST(bad_partitions_are_refused_on_all_ranks) {
  spry_partition *p;
  const bool bad = is_last_rank();
  ALL_FAIL(SPRY_ERR_ARGUMENT, "-1", spry_partition_create(ctx, bad ? -1 : 5, &p));

  ALL_FAIL(SPRY_ERR_LIMIT, "limit", spry_partition_create(ctx, INT64_C(1) << 40, &p));
  ALL_FAIL(SPRY_ERR_LIMIT, "limit", spry_partition_create(ctx, INT64_MAX, &p));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "-2", spry_partition_from_count(ctx, bad ? -2 : 1, &p));
  ALL_FAIL(SPRY_ERR_LIMIT, "limit", spry_partition_from_count(ctx, (int64_t)bad << 31, &p));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "owners[1] is",
           spry_partition_from_owners(ctx, 2, (int32_t[]){0, ranks}, &p));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL",
           spry_partition_from_owners(ctx, 1, bad ? NULL : (int32_t[]){0}, &p));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "77",
           spry_partition_from_list(ctx, bad ? 2 : 0, SPRY_I32, 0, (int32_t[]){77, 77}, &p));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "index",
           spry_partition_from_list(ctx, 1, SPRY_I32, 1, (int32_t[]){bad ? 0 : rank + 1}, &p));
  int32_t owner;
  FOR_EACH_LAYOUT
    ALL_FAIL(SPRY_ERR_ARGUMENT, "9",
             spry_partition_owners(partition(9), bad, SPRY_I32, 0, (int32_t[]){9}, &owner));
  use_options("weight=0");
  ALL_FAIL(SPRY_ERR_ARGUMENT, "weight", spry_partition_create(ctx, 5, &p));
}

TEST(ranks_that_contradict_each_other_are_refused) {
  need_ranks(2);
  spry_partition *p;
  ALL_FAIL(SPRY_ERR_ARGUMENT, "differ", spry_partition_create(ctx, 5 + rank, &p));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "differ",
           spry_partition_from_owners(ctx, 2, (int32_t[]){rank == 0, rank > 0}, &p));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "77",
           spry_partition_from_list(ctx, 2, SPRY_I32, 0, (int32_t[]){rank, 77}, &p));
}
