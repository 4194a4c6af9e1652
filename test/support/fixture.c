#include "context/context.h"

#include "fixture.h"

#include <float.h>
#include <unistd.h>

bool is_complex(void) { return variant.type == SPRY_C32 || variant.type == SPRY_C64; }

double epsilon(void) {
  if (variant.type == SPRY_I32) return 0;
  return variant.type == SPRY_F32 || variant.type == SPRY_C32 ? FLT_EPSILON : DBL_EPSILON;
}

number junk(void) { return variant.type == SPRY_I32 ? 123456789 : (number)NAN; }

static unsigned short random_state[3];

void seed(unsigned value) {
  random_state[0] = 0x330e;
  random_state[1] = (unsigned short)(0x330e ^ value >> 16);
  random_state[2] = (unsigned short)value;
}

int64_t random_below(int64_t limit) { return (int64_t)(erand48(random_state) * (double)limit); }

int64_t *shuffled(int64_t n) {
  int64_t *order = scratch(n, sizeof *order);
  for (int64_t i = 0; i < n; i++) {
    const int64_t j = random_below(i + 1);
    order[i] = order[j];
    order[j] = i;
  }
  return order;
}

static long double random_part(void) {
  if (variant.type == SPRY_I32) return (long double)(random_below(19) - 9);
  const double part = 2 * erand48(random_state) - 1;
  return epsilon() > DBL_EPSILON ? (float)part : part;
}

number random_value(void) {
  const long double re = random_part();
  return is_complex() ? re + I * random_part() : re;
}

number *random_values(int64_t count) {
  number *values = scratch(count, sizeof *values);
  for (int64_t i = 0; i < count; i++) values[i] = random_value();
  return values;
}

static size_t bytes_of(int64_t count) { return (size_t)(count * spry_type_size(variant.type)); }

void *typed_array(int64_t count, const number *values) {
  void *array = scratch(count, bytes_of(1));
  for (int64_t i = 0; i < count; i++) switch (variant.type) {
#define PUT(suffix, T, tag) \
  case tag: ((T *)array)[i] = (T)values[i]; break;
      SPRY_VALUE_TYPES(PUT)
    default: break;
    }
  return array;
}

number element(const void *array, int64_t i) {
  switch (variant.type) {
#define GET(suffix, T, tag) \
  case tag: return ((const T *)array)[i];
    SPRY_VALUE_TYPES(GET)
  default: return NAN;
  }
}

static void copy(spry_side side, spry_side to, const void *source, size_t bytes, void *target) {
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  if (bytes == 0) return;
  if (side == SPRY_ON_HOST || !device->backend) {
    memcpy(target, source, bytes);
    return;
  }
  OK(device->backend->transfers.copy(device, to, source, bytes, target));
  OK(device->backend->wait(device));
}

void peek(spry_side side, const void *source, int64_t count, number *values) {
  void *array = scratch(count, bytes_of(1));
  copy(side, SPRY_ON_HOST, source, bytes_of(count), array);
  for (int64_t i = 0; i < count; i++) values[i] = element(array, i);
}

void poke(spry_side side, int64_t count, const number *values, void *target) {
  copy(side, SPRY_ON_DEVICE, typed_array(count, values), bytes_of(count), target);
}

/* From state host to the variant's. */
#define ENTER_STATE(kind, object)                                     \
  do {                                                                \
    void *on_device;                                                  \
    if (variant.state == SPRY_SYNC) OK(spry_##kind##_to_gpu(object)); \
    if (variant.state != SPRY_DEV) break;                             \
    OK(spry_##kind##_edit(object, SPRY_ON_DEVICE, &on_device));       \
    OK(spry_##kind##_release(object));                                \
  } while (0)

spry_vec *vec(int64_t size, const number *values) {
  spry_vec *x;
  void *target;
  OK(spry_vec_create(ctx, variant.type, size, &x));
  OK(spry_vec_overwrite(own_vec(x), SPRY_ON_HOST, &target));
  poke(SPRY_ON_HOST, size, values, target);
  OK(spry_vec_release(x));
  ENTER_STATE(vec, x);
  return x;
}

spry_vec *constant(int64_t size, number value) {
  number *values = scratch(size, sizeof *values);
  for (int64_t i = 0; i < size; i++) values[i] = value;
  return vec(size, values);
}

number *contents(spry_vec *x) {
  number *values = scratch(spry_vec_size(x), sizeof *values);
  const void *source;
  CHECK(spry_vec_type(x) == variant.type);
  OK(spry_vec_view(x, SPRY_ON_HOST, &source));
  peek(SPRY_ON_HOST, source, spry_vec_size(x), values);
  OK(spry_vec_release(x));
  return values;
}

void expect_at(const char *file, int line, spry_vec *x, double tolerance, int64_t size,
               const number *values) {
  if (spry_vec_size(x) != size) fail_at(file, line, "the size is %ld", (long)spry_vec_size(x));
  const number *got = contents(x);
  for (int64_t i = 0; i < size; i++)
    if (got[i] != values[i] && !(cabsl(got[i] - values[i]) <= tolerance))
      fail_at(file, line, "element %ld is %.17Lg%+Lgi, not %.17Lg%+Lgi", (long)i, creall(got[i]),
              cimagl(got[i]), creall(values[i]), cimagl(values[i]));
}

entries no_entries(int64_t rows, int64_t cols, int64_t capacity) {
  return (entries){rows,
                   cols,
                   0,
                   capacity,
                   scratch(capacity, sizeof(int64_t)),
                   scratch(capacity, sizeof(int64_t)),
                   scratch(capacity, sizeof(number))};
}

void add_entry(entries *list, int64_t i, int64_t j, number value) {
  CHECK(list->count < list->capacity);
  list->row[list->count] = i;
  list->col[list->count] = j;
  list->value[list->count++] = value;
}

entries dense_entries(int64_t rows, int64_t count, const number *values) {
  entries list = no_entries(rows, count / rows, count);
  for (int64_t k = 0; k < count; k++)
    if (values[k] != 0) add_entry(&list, k / list.cols, k % list.cols, values[k]);
  return list;
}

entries tridiagonal(int64_t n, number below, number on, number above) {
  entries list = no_entries(n, n, 3 * n);
  for (int64_t i = 0; i < n; i++) {
    if (i > 0) add_entry(&list, i, i - 1, below);
    add_entry(&list, i, i, on);
    if (i + 1 < n) add_entry(&list, i, i + 1, above);
  }
  return list;
}

entries second_difference(int64_t n) { return tridiagonal(n, -1, 2, -1); }

spry_mat *mat(entries list) {
  spry_mat *A;
  OK(spry_mat_from_coo(ctx, variant.type, variant.format, list.rows, list.cols, list.count,
                       SPRY_I64, 0, list.row, list.col, typed_array(list.count, list.value), &A));
  if (variant.width >= 0) OK(spry_mat_convert_hyb(own_mat(A), variant.width, &A));
  own_mat(A);
  ENTER_STATE(mat, A);
  return A;
}

spry_mat *read_mat(const char *source) {
  spry_mat *A;
  OK(spry_mat_read(ctx, source, variant.type, variant.format, &A));
  return own_mat(A);
}

/* What spry_pattern's description makes of a slot in row i of the sliced part; -1 for no entry. */
static int64_t column_in(const spry_pattern *p, int64_t i, int64_t slot) {
  if (!p->mask) return p->columns[slot];
  if (!(p->mask[slot / 32] >> slot % 32 & 1)) return -1;
  return p->diagonals ? i + p->diagonals[slot / p->pitch] : slot / p->pitch;
}

static entries in_row_order(entries list) {
  entries sorted = no_entries(list.rows, list.cols, list.count);
  int64_t *next = scratch(list.rows + 1, sizeof *next);
  for (int64_t k = 0; k < list.count; k++) next[list.row[k] + 1]++;
  for (int64_t i = 0; i < list.rows; i++) next[i + 1] += next[i];
  for (int64_t k = 0; k < list.count; k++) {
    sorted.count = next[list.row[k]]++;
    add_entry(&sorted, list.row[k], list.col[k], list.value[k]);
  }
  sorted.count = list.count;
  return sorted;
}

entries merged(entries list, spry_repeats repeats) {
  entries result = no_entries(list.rows, list.cols, list.count);
  number *sums = scratch(list.rows * list.cols, sizeof *sums);
  bool *seen = scratch(list.rows * list.cols, sizeof *seen);
  for (int64_t k = 0; k < list.count; k++) {
    const int64_t at = list.row[k] * list.cols + list.col[k];
    sums[at] = list.value[k] + (repeats == SPRY_REPEATS_ADD ? sums[at] : 0);
    seen[at] = true;
  }
  for (int64_t at = 0; at < list.rows * list.cols; at++)
    if (seen[at]) add_entry(&result, at / list.cols, at % list.cols, sums[at]);
  return result;
}

entries entries_after(spry_op op, entries list) {
  if (op == SPRY_OP_N) return list;
  entries transposed = no_entries(list.cols, list.rows, list.count);
  for (int64_t k = 0; k < list.count; k++)
    add_entry(&transposed, list.col[k], list.row[k],
              op == SPRY_OP_H ? conjl(list.value[k]) : list.value[k]);
  return in_row_order(transposed);
}

entries entries_of(spry_mat *A) {
  const bool by_columns = spry_mat_format(A) == SPRY_CSC;
  const int64_t size[] = {spry_mat_rows(A), spry_mat_cols(A)};
  entries list = no_entries(size[by_columns], size[!by_columns], spry_mat_nnz(A));
  spry_pattern p;
  const void *values;
  OK(spry_mat_pattern(A, SPRY_ON_HOST, &p));
  OK(spry_mat_view(A, SPRY_ON_HOST, &values));
  const int64_t tail = p.width * p.pitch;
  for (int64_t i = 0; i < list.rows; i++) {
    const int32_t *slice = p.slices ? p.slices + i / p.pitch : NULL;
    for (int64_t slot = slice ? *slice + i % p.pitch : 0; slice && slot < slice[1]; slot += p.pitch)
      if (column_in(&p, i, slot) >= 0)
        add_entry(&list, i, column_in(&p, i, slot), element(values, slot));
    if (!p.offsets) continue;
    for (int64_t slot = tail + p.offsets[i]; slot < tail + p.offsets[i + 1]; slot++)
      add_entry(&list, p.rows ? p.rows[slot] : i, p.columns[slot], element(values, slot));
  }
  OK(spry_mat_release(A));
  CHECK(list.count == spry_mat_nnz(A));
  return entries_after(by_columns ? SPRY_OP_T : SPRY_OP_N, list);
}

void expect_entries(spry_mat *A, double tolerance, entries wanted) {
  const entries got = entries_of(A);
  CHECK(got.rows == wanted.rows && got.cols == wanted.cols);
  CHECK_THAT(got.count == wanted.count, "%ld entries, not %ld", (long)got.count,
             (long)wanted.count);
  for (int64_t k = 0; k < got.count; k++)
    CHECK_THAT(
        got.row[k] == wanted.row[k] && got.col[k] == wanted.col[k] &&
            (got.value[k] == wanted.value[k] || cabsl(got.value[k] - wanted.value[k]) <= tolerance),
        "entry (%ld, %ld) is wrong", (long)wanted.row[k], (long)wanted.col[k]);
}

entries entries_on(const row_pattern *p) {
  int64_t *lengths = scratch(p->rows, sizeof *lengths), total = 0;
  for (int64_t i = 0; i < p->rows; i++) total += lengths[i] = p->length(i);
  entries list = no_entries(p->rows, p->cols, total);
  for (int64_t i = 0; i < p->rows; i++)
    for (int64_t k = 0; k < lengths[i]; k++) {
      const int64_t j = p->column(i, k);
      if (j >= 0 && j < p->cols) add_entry(&list, i, j, random_value());
    }
  return list;
}

bool has_layouts(void) { return backend_is("cuda") && !uses_cusparse(); }

bool next_layout(const char **name) {
  static const char names[][16] = {"layout=binned", "layout=banded", "layout=patches",
                                   "layout=packed", "layout=sorted", ""};
  if (*name && (backend_is("host") || uses_cusparse())) return false;
  *name = *name ? *name + sizeof *names : (const char *)names;
  if (**name) use_options(*name);
  return **name;
}

entries random_entries(int64_t rows, int64_t cols, int percent) {
  entries list = no_entries(rows, cols, rows * cols);
  for (int64_t i = 0; i < rows; i++)
    for (int64_t j = 0; j < cols; j++)
      if (i % 11 != 5 && random_below(100) < (i % 17 == 3 ? 95 : percent))
        add_entry(&list, i, j, random_below(10) ? random_value() : 0);
  return list;
}

number *reference_product(entries list, const number *x) {
  number *y = scratch(list.rows, sizeof *y);
  for (int64_t k = 0; k < list.count; k++) y[list.row[k]] += list.value[k] * x[list.col[k]];
  return y;
}

long double reference_norm(int64_t size, const number *x) {
  long double squares = 0;
  for (int64_t i = 0; i < size; i++) squares += creall(conjl(x[i]) * x[i]);
  return sqrtl(squares);
}

spry_status spmv(number alpha, spry_mat *A, spry_vec *x, number beta, spry_vec *y) {
  if (cimagl(alpha) == 0 && cimagl(beta) == 0)
    return spry_spmv(SPRY_OP_N, (double)alpha, A, x, (double)beta, y);
  return spry_spmv_complex(SPRY_OP_N, &(spry_c64){(spry_c64)alpha}, A, x,
                           &(spry_c64){(spry_c64)beta}, y);
}

spry_vec *product(spry_mat *A, spry_vec *x) {
  spry_vec *y = constant(spry_mat_rows(A), junk());
  OK(spmv(1, A, x, 0, y));
  return y;
}

static void remove_file(void *path) { unlink(path); }

const char *temporary_file(const char *suffix, const char *text) {
  static int made;
  const char *folder = getenv("TMPDIR");
  char *path = scratch(1024, 1);
  snprintf(path, 1024, "%s/spry-%ld-%d%s", folder ? folder : "/tmp", (long)getpid(), made++,
           suffix);
  own(path, remove_file);
  if (!text) return path;
  FILE *file = fopen(path, "wb");
  CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
  return path;
}

spry_mat *small_sample(void) { return MAT(3, 1, 0, 2, 0, 0, 0, 3, 4, 5); }

spry_vec *index_vector(spry_type type, int64_t count, const int64_t *values) {
  spry_vec *indices;
  int32_t *narrow = scratch(count, sizeof *narrow);
  for (int64_t i = 0; i < count; i++) narrow[i] = (int32_t)values[i];
  OK(spry_vec_create(ctx, type, count, &indices));
  OK(spry_vec_load(type == SPRY_I32 ? (const void *)narrow : values, 0, count, own_vec(indices)));
  return indices;
}

spry_status apply_matrix(void *A, spry_op op, spry_vec *x, spry_vec *y) {
  return spry_spmv(op, 1, A, x, 0, y);
}
