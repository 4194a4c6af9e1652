/* Finds and checks the objects of a PETSc file. Nothing in it says whether a value has 4, 8 or 16
 * bytes, so the size is the one with which each object ends at the next, and the last at the end.
 */
#include "context/resize.h"
#include "io/petsc.h"

enum { DENSE = -1 }; /* in place of a matrix's count of entries */

#define REQUIRE(o, condition, format, ...)                                              \
  do {                                                                                  \
    if (!(condition))                                                                   \
      return SPRY_FAIL(SPRY_ERR_PARSE, "PETSc object %" PRId64 " " format, (o)->number, \
                       ##__VA_ARGS__);                                                  \
  } while (0)

static bool is_class(uint64_t id) { return id == SPRY_PETSC_MATRIX || id == SPRY_PETSC_VECTOR; }

int spry_petsc_index_bytes(const spry_input *input) {
  const unsigned char *head = (const unsigned char *)input->head;
  if (input->head_size >= 4 && is_class(spry_big_endian_32(head))) return 4;
  return input->head_size >= 8 && is_class(spry_big_endian_64(head)) ? 8 : 0;
}

/* Memory follows what the file holds, and not what a header claims. */
static spry_status load_up_to(spry_petsc_file *f, int64_t end) {
  enum { FIRST_BYTES = 1 << 12, MOST_AT_ONCE = 1 << 20 };
  while (f->size < end && !f->is_drained) {
    if (f->size == f->capacity) {
      const int64_t whole = f->input->stored_bytes + 1; /* a short read shows the end */
      const int64_t capacity = f->size == 0 ? FIRST_BYTES : whole > f->size ? whole : 2 * f->size;
      SPRY_TRY(spry_resize(f->ctx, 1, f->size, capacity, &f->bytes));
      f->capacity = capacity;
    }
    const int64_t room = f->capacity - f->size;
    int wanted = room < MOST_AT_ONCE ? (int)room : MOST_AT_ONCE, got;
    SPRY_TRY(spry_input_read(f->input, (char *)f->bytes.data + f->size, wanted, &got));
    f->size += got;
    f->is_drained = got < wanted;
  }
  return SPRY_OK;
}

/* Extends the object by a part, and looks one byte further to see whether the file ends there. */
static spry_status take(spry_petsc_file *f, spry_petsc_object *o, const char *part, int64_t bytes) {
  o->end += bytes;
  SPRY_TRY(load_up_to(f, o->end + 1));
  REQUIRE(o, o->end <= f->size,
          "is cut short in its %s: the file has %" PRId64 " bytes, and needs %" PRId64, part,
          f->size, o->end);
  return SPRY_OK;
}

static spry_status take_integer(spry_petsc_file *f, spry_petsc_object *o, int64_t *integer) {
  SPRY_TRY(take(f, o, "header", f->index_bytes));
  *integer = spry_petsc_integer(f, o->end, -1);
  return SPRY_OK;
}

static spry_status check_count(const spry_petsc_object *o, int64_t count, const char *of) {
  const spry_status status = spry_check_count(count, of);
  if (status == SPRY_OK) return status;
  return SPRY_FAIL(status == SPRY_ERR_ARGUMENT ? SPRY_ERR_PARSE : status,
                   "in PETSc object %" PRId64 ", %s", o->number, spry_cause());
}

static spry_status take_header(spry_petsc_file *f, spry_petsc_object *o) {
  int64_t id = 0;
  SPRY_TRY(take_integer(f, o, &id));
  REQUIRE(o, is_class((uint64_t)id),
          "is no matrix or vector: its class id, at byte %" PRId64 ", is %" PRId64,
          o->end - f->index_bytes, id);
  o->is_matrix = id == SPRY_PETSC_MATRIX;
  SPRY_TRY(take_integer(f, o, &o->rows));
  if (o->is_matrix) SPRY_TRY(take_integer(f, o, &o->cols));
  if (o->is_matrix) SPRY_TRY(take_integer(f, o, &o->entries));
  SPRY_TRY(check_count(o, o->rows, "rows"));
  SPRY_TRY(check_count(o, o->cols, "columns"));
  o->is_dense = o->entries == DENSE;
  if (o->is_dense) o->entries = o->rows * o->cols;
  return check_count(o, o->entries, "entries");
}

static spry_status take_pattern(spry_petsc_file *f, spry_petsc_object *o) {
  o->lengths = o->end;
  SPRY_TRY(take(f, o, "row lengths", o->rows * f->index_bytes));
  int64_t sum = 0;
  for (int64_t i = 0; i < o->rows; i++) {
    const int64_t length = spry_petsc_integer(f, o->lengths, i);
    REQUIRE(o, length >= 0 && length <= o->entries,
            "has %" PRId64 " entries, but gives %" PRId64 " to row %" PRId64 ", counting from 0",
            o->entries, length, i);
    sum += length;
  }
  REQUIRE(o, sum == o->entries, "has %" PRId64 " entries, but its row lengths add up to %" PRId64,
          o->entries, sum);
  o->columns = o->end;
  return take(f, o, "column indices", o->entries * f->index_bytes);
}

spry_status spry_petsc_next(spry_petsc_file *f, spry_petsc_object *o) {
  *o = (spry_petsc_object){o->number + 1, .cols = 1, .entries = DENSE, .end = o->end};
  SPRY_TRY(take_header(f, o));
  if (!o->is_dense) SPRY_TRY(take_pattern(f, o));
  o->values = o->end;
  return take(f, o, "values", o->entries * f->value_bytes);
}

/* How far the file makes sense with one size of value. */
typedef struct {
  int value_bytes;
  int64_t headers, values;
  spry_status status;
} trial;

static trial try_size(spry_petsc_file *f, int value_bytes) {
  trial t = {.value_bytes = value_bytes};
  f->value_bytes = value_bytes;
  spry_petsc_object o = {0};
  do {
    t.status = spry_petsc_next(f, &o);
    t.headers += o.rows != 0;
    if (t.status == SPRY_OK) t.values += o.entries;
  } while (t.status == SPRY_OK && o.end < f->size);
  return t;
}

/* Explains the fault as the size that got furthest sees it. */
static spry_status refuse(spry_petsc_file *f, int value_bytes) {
  spry_petsc_object o = {0};
  spry_status status;
  f->value_bytes = value_bytes;
  do status = spry_petsc_next(f, &o);
  while (status == SPRY_OK);
  if (o.number == 1 && o.values == 0) return status;
  return SPRY_FAIL(status,
                   "the file fits no values of 4, 8 or 16 bytes, so it may be truncated or "
                   "damaged. With %d, %s",
                   value_bytes, spry_cause());
}

static spry_status find_value_bytes(spry_petsc_file *f, spry_type type) {
  static const int sizes[] = {8, 16, 4}; /* the most common first */
  trial furthest = {.headers = -1};
  int fitting = 0, rival = 0;
  for (int k = 0; k < 3; k++) {
    const trial t = try_size(f, sizes[k]);
    if (t.status == SPRY_ERR_FILE || t.status == SPRY_ERR_MEMORY) return t.status;
    if (t.headers > furthest.headers) furthest = t;
    if (t.status != SPRY_OK) continue;
    if (t.values == 0 || (type != SPRY_NATURAL_TYPE && spry_type_size(type) == sizes[k]))
      return SPRY_OK;
    *(fitting ? &rival : &fitting) = sizes[k];
  }
  if (!fitting) return refuse(f, furthest.value_bytes);
  f->value_bytes = fitting;
  if (!rival) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_PARSE,
                   "the PETSc file is ambiguous, since values of both %d and %d bytes fit it; name "
                   "the type that it was written with",
                   fitting, rival);
}

static spry_status check_columns(const spry_petsc_file *f, const spry_petsc_object *o) {
  for (int64_t k = 0; k < o->entries; k++) {
    const int64_t j = spry_petsc_integer(f, o->columns, k);
    REQUIRE(o, j >= 0 && j < o->cols,
            "has the column index %" PRId64 " at byte %" PRId64 ", outside 0 to %" PRId64, j,
            o->columns + k * f->index_bytes, o->cols - 1);
  }
  return SPRY_OK;
}

spry_status spry_petsc_load(spry_petsc_file *f, spry_type type) {
  f->index_bytes = spry_petsc_index_bytes(f->input);
  SPRY_TRY(find_value_bytes(f, type));
  for (spry_petsc_object o = {0}; o.end < f->size;) {
    SPRY_TRY(spry_petsc_next(f, &o));
    if (!o.is_dense) SPRY_TRY(check_columns(f, &o));
  }
  return SPRY_OK;
}
