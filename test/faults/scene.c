#include "matrix/matrix.h"

#include "scene.h"

call_scene scene;

entries sample_entries(void) {
  return dense_entries(ORDER,
                       NUMBERS(9, 1, 2, 0, 1, 1, /**/ 2, 8, 0, 0, 0, 0, /**/ 0, 0, 7, 0, 0, 0, 0, 3,
                               0, 8, 1, 0, /**/ 1, 0, 0, 2, 9, 0, /**/ 0, 0, 1, 0, 0, 4));
}

spry_vec *multiples(int64_t size, number factor) {
  number *values = scratch(size, sizeof *values);
  for (int64_t i = 0; i < size; i++) values[i] = factor * (long double)(i + 1);
  return vec(size, values);
}

spry_vec *index_vec(int64_t size, const number *values) {
  const spry_type type = variant.type;
  variant.type = SPRY_I32;
  spry_vec *indices = vec(size, values);
  variant.type = type;
  return indices;
}

static void free_features(void *p) { free(((portrait *)p)->features); }

portrait *blank_portrait(void) { return own(scratch(1, sizeof(portrait)), free_features); }

static void add(portrait *p, const char *of, number value) {
  if (p->count == p->capacity) {
    p->capacity = 2 * p->capacity + 64;
    struct feature *more = realloc(p->features, (size_t)p->capacity * sizeof *more);
    CHECK(more);
    p->features = more;
  }
  p->features[p->count++] = (struct feature){of, value};
}

/* Both sides are read, because a flag that says "sync" may lie about either. */
static void add_vec(portrait *p, const char *name, spry_vec *x) {
  if (!x) return;
  const test_variant usual = variant;
  variant.type = spry_vec_type(x);
  const int64_t size = spry_vec_size(x);
  number *values = scratch(size, sizeof *values);
  add(p, name, size);
  OK(spry_vec_place(x, SPRY_ANYWHERE));
  for (spry_side side = SPRY_ON_HOST; side <= SPRY_ON_DEVICE; side++) {
    const void *source;
    OK(spry_vec_view(x, side, &source));
    peek(side, source, size, values);
    OK(spry_vec_release(x));
    for (int64_t i = 0; i < size; i++) add(p, name, values[i]);
  }
  variant = usual;
}

static void add_entries(portrait *p, const char *name, spry_mat *A) {
  add(p, name, spry_mat_format(A));
  add(p, name, spry_mat_pending(A));
  if (spry_mat_pending(A) > 0) OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  const entries list = entries_of(A);
  for (int64_t k = 0; k < list.count; k++) {
    add(p, name, list.row[k]);
    add(p, name, list.col[k]);
    add(p, name, list.value[k]);
  }
}

static void add_mat(portrait *p, const char *name, spry_mat *A) {
  if (!A) return;
  const test_variant usual = variant;
  variant.type = spry_mat_type(A);
  if (spry_is_stored(A)) add_entries(p, name, A);
  add(p, name, A->modes.block_size);
  add_vec(p, name, A->modes.vectors);
  spry_vec *y = product(A, multiples(spry_mat_cols(A), 1)), *x = constant(spry_mat_cols(A), 0);
  OK(spry_spmv(SPRY_OP_T, 1, A, multiples(spry_mat_rows(A), 1), 0, x));
  add_vec(p, name, y);
  add_vec(p, name, x);
  variant = usual;
}

static void add_solver(portrait *p, const char *name, spry_solver *solver) {
  if (!solver) return;
  spry_report report;
  spry_vec *x = constant(spry_mat_cols(scene.A), 0);
  OK(spry_solve(solver, multiples(spry_mat_rows(scene.A), 1), x, &report));
  CHECK_THAT(report.converged, "%s stops with %s", name, spry_reason_name(report.reason));
  add_vec(p, name, x);
}

static void add_file(portrait *p, const char *path) {
  if (!path) return;
  FILE *file = fopen(path, "rb");
  CHECK(file);
  for (int byte; (byte = getc(file)) != EOF;) add(p, "the file", byte);
  fclose(file);
}

void portray(bool with_results, portrait *p) {
  p->count = 0;
  OK(spry_context_wait(ctx));
#define ADD(kind, member) add_##kind(p, #member, scene.member)
  ADD(vec, x), ADD(vec, y), ADD(vec, z), ADD(vec, whole);
  ADD(vec, indices), ADD(vec, other_indices);
  ADD(mat, A), ADD(mat, B), ADD(solver, solver);
  for (int i = 0; scene.array && i < ELEMENTS; i++) add(p, "array", element(scene.array, i));
  add_file(p, scene.path);
  if (!with_results) return;
  ADD(vec, output), ADD(mat, updated), ADD(mat, new_mat), ADD(vec, new_vec),
      ADD(solver, new_solver);
  add(p, "complex_number", scene.complex_number);
  add(p, "number", scene.number);
  add(p, "count", scene.count);
}

void expect_likeness(const portrait *got, const portrait *wanted, double tolerance) {
  for (int64_t i = 0; i < got->count && i < wanted->count; i++) {
    const number is = got->features[i].value, should = wanted->features[i].value;
    CHECK_THAT(cabsl(is - should) <= tolerance * (1 + cabsl(should)),
               "%s shows %.17Lg in place of %.17Lg", wanted->features[i].of, creall(is),
               creall(should));
  }
  CHECK(got->count == wanted->count);
}
