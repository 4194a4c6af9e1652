/* Faults in making matrices from entries, and in changing their entries. */
#include "survival.h"

/* Out of order, with a repeat. All but the last are entries of the sample. */
enum { COUNT = 5 };
static const int32_t rows[COUNT] = {4, 0, 1, 0, 2}, cols[COUNT] = {3, 2, 1, 2, 5};
static const int32_t offsets[] = {0, 2, 2, COUNT};

static void values(void) { scene.array = typed_array(ELEMENTS, random_values(ELEMENTS)); }

static void matrix(void) {
  values();
  scene.A = mat(sample_entries());
}

static void matrix_with_waiting_entries(void) {
  matrix();
  OK(spry_mat_reserve(scene.A, 100));
  OK(spry_mat_insert(scene.A, COUNT, SPRY_I32, 0, rows, cols, scene.array));
}

#define NEW(call, ...) \
  spry_mat_##call(ctx, variant.type, variant.format, __VA_ARGS__, &scene.new_mat)

TEST(faults_lose_nothing_in_construction) {
  FOR_EACH_VARIANT (FORMATS) {
    SURVIVES(values(), NEW(from_coo, ORDER, ORDER, COUNT, SPRY_I32, 0, rows, cols, scene.array));
    SURVIVES(values(), NEW(from_csr, 3, ORDER, COUNT, SPRY_I32, 0, offsets, cols, scene.array));
    SURVIVES(values(), NEW(from_dense, ORDER, COLUMNS, SPRY_ROW_MAJOR, 0, scene.array));
    SURVIVES(values(),
             NEW(from_pattern, ORDER, ORDER, COUNT, SPRY_I32, 0, rows, cols, SPRY_REPEATS_ADD));
    SURVIVES(values(), NEW(create, ORDER, ORDER, COUNT));
  }
  static const int32_t counting[] = {0, 1, 2};
  SURVIVES(values(), spry_mat_wrap_csr(ctx, variant.type, 2, 2, 2, SPRY_ON_HOST, counting, counting,
                                       scene.array, &scene.new_mat));
}

TEST(faults_lose_nothing_in_construction_from_arrays) {
  for (int is_pattern = 0; is_pattern < 2; is_pattern++) {
    static const int32_t reversed[COUNT] = {2, 1, 5, 2, 2};
    spry_entry_arrays given = {COUNT,
                               SPRY_ON_HOST,
                               SPRY_I32,
                               .row_indices = rows,
                               .col_indices = cols,
                               .is_pattern = is_pattern,
                               .values = is_pattern ? NULL : (double[COUNT]){1, 2, 3, 4, 5}};
    SURVIVES(values(), NEW(from_arrays, ORDER, ORDER, &given));
    given.row_indices = NULL, given.row_offsets = offsets, given.col_indices = reversed;
    SURVIVES(values(), NEW(from_arrays, 3, ORDER, &given));
  }
}

TEST(faults_lose_nothing_in_insertion_and_resizing) {
  SURVIVES(matrix(), spry_mat_insert(scene.A, COUNT, SPRY_I32, 0, rows, cols, scene.array));
  SURVIVES(matrix_with_waiting_entries(), spry_mat_reserve(scene.A, 1000));
  SURVIVES(matrix_with_waiting_entries(), spry_mat_trim(scene.A));
  SURVIVES(matrix_with_waiting_entries(), spry_mat_clone(scene.A, &scene.new_mat));
  FOR_EACH_VARIANT (FORMATS) {
    SURVIVES(matrix_with_waiting_entries(), spry_mat_assemble(scene.A, SPRY_REPEATS_OVERWRITE));
    SURVIVES(matrix_with_waiting_entries(), spry_mat_resize(scene.A, 3, ORDER + 1));
  }
}

static void matrix_and_news(void) {
  matrix();
  scene.indices = index_vec(NUMBERS(4, 0, 1, 0, 2));
  scene.other_indices = index_vec(NUMBERS(3, 2, 1, 2, 5));
  scene.x = multiples(COUNT, 1);
}

TEST(faults_lose_nothing_in_entries_by_their_indices) {
  FOR_EACH_VARIANT (FORMATS) {
    SURVIVES(matrix(), spry_mat_update(scene.A, COUNT, SPRY_I32, 0, rows, cols, scene.array,
                                       SPRY_REPEATS_ADD, &scene.count));
    SURVIVES(matrix_and_news(), spry_mat_update_from(scene.A, 0, scene.indices, scene.other_indices,
                                                     scene.x, SPRY_REPEATS_ADD, &scene.count));
    SURVIVES(matrix(), spry_mat_entries(scene.A, 1, 4, ELEMENTS, SPRY_I32, 0, NULL, NULL,
                                        scene.array, &scene.count));
  }
}

static const void *news;

/* The old values are on one side, and the news on the other. */
static void pattern_with_news_on(spry_side side) {
  OK(spry_mat_from_pattern(ctx, variant.type, variant.format, ORDER, ORDER, COUNT, SPRY_I32, 0,
                           rows, cols, SPRY_REPEATS_ADD, &scene.A));
  own_mat(scene.A);
  OK(spry_vec_view(multiples(COUNT, 1), !side, &news));
  OK(spry_mat_set_values(scene.A, !side, news));
  OK(spry_vec_view(multiples(COUNT, 3), side, &news));
}

static spry_status reformat_and_set_values(void) {
  const spry_status status = spry_mat_reformat(scene.A, SPRY_DIA);
  countdown = 0;
  return status == SPRY_OK ? spry_mat_set_values(scene.A, SPRY_ON_HOST, news) : status;
}

TEST(faults_lose_nothing_in_new_values_on_a_pattern) {
  FOR_EACH_VARIANT (FORMATS)
    SURVIVES(pattern_with_news_on(SPRY_ON_DEVICE),
             spry_mat_set_values(scene.A, SPRY_ON_DEVICE, news));
  SURVIVES(pattern_with_news_on(SPRY_ON_HOST), reformat_and_set_values());
}
