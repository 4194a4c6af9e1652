/* Takes a matrix and its right-hand sides from the objects of a PETSc file. */
#include "io/petsc.h"
#include "io/reader.h"

#include <string.h>

/* The first matrix, and the run of vectors that follows it, or that starts a file with none. */
typedef struct {
  spry_petsc_object matrix, first_vector; /* each numbered 0 if there is none */
  int64_t vectors, objects;
} contents;

static spry_status find_contents(spry_petsc_file *f, contents *c) {
  for (spry_petsc_object o = {0}; o.end < f->size; c->objects++) {
    SPRY_TRY(spry_petsc_next(f, &o));
    if (o.is_matrix && !c->matrix.number) *c = (contents){o, .objects = c->objects};
    if (o.is_matrix || o.number != c->matrix.number + c->vectors + 1) continue;
    if (c->vectors == 0) c->first_vector = o;
    c->vectors += o.rows == (c->matrix.number ? c->matrix : c->first_vector).rows;
  }
  return SPRY_OK;
}

static inline double real_at(const unsigned char *at, bool is_single) {
  if (is_single) {
    const uint32_t bits = spry_big_endian_32(at);
    float single;
    memcpy(&single, &bits, sizeof single);
    return single;
  }
  const uint64_t bits = spry_big_endian_64(at);
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

/* Appends them to the current list, which has room. */
static spry_status read_values(spry_reader *r, const spry_petsc_file *f,
                               const spry_petsc_object *o) {
  const bool is_complex = spry_says(r, SPRY_FIELD, SPRY_COMPLEX);
  const int step = f->value_bytes, part = is_complex ? step / 2 : step;
  const unsigned char *at = (const unsigned char *)f->bytes.data + o->values;
  const int64_t first = r->list->count, end = r->list->count += o->entries;
  for (int64_t k = first; k < end; k++, at += step) {
    const double im = is_complex ? real_at(at + part, part == 4) : 0;
    /* Taken for a single, the low half of one double in 256 is not finite. */
    SPRY_LINE_REQUIRE(&r->lines, step != 8 || isfinite(im),
                      "as single complex, an imaginary part is not finite, so the values seem to "
                      "be real doubles; name another type than c32");
    SPRY_TRY(spry_take_value(r, k, spry_complex(real_at(at, part == 4), im)));
  }
  return SPRY_OK;
}

static void read_pattern(const spry_petsc_file f, const spry_petsc_object o, spry_triplets *list) {
  int32_t *row = spry_rows_in(list), *col = spry_cols_in(list);
  for (int64_t i = 0, k = 0; i < o.rows; i++)
    for (const int64_t end = k + spry_petsc_integer(&f, o.lengths, i); k < end; k++)
      row[k] = (int32_t)i, col[k] = (int32_t)spry_petsc_integer(&f, o.columns, k);
}

/* Reads a matrix, or `count` vectors from this one on. */
static spry_status read_part(spry_reader *r, spry_petsc_file *f, int part, spry_petsc_object o,
                             int64_t count) {
  if (!r->request.parts[part]) return SPRY_OK;
  SPRY_TRY(spry_begin_part(r, part));
  SPRY_TRY(spry_set_shape(r, o.rows, o.cols * count));
  spry_triplets *list = r->list;
  list->is_dense = o.is_dense;
  list->order = o.is_matrix ? SPRY_ROW_MAJOR : SPRY_COLUMN_MAJOR;
  list->claimed = o.entries * count;
  SPRY_LINE_TRY(&r->lines, spry_triplets_reserve(list, list->claimed));
  if (!o.is_dense) read_pattern(*f, o, list);
  for (int64_t k = 0; k < count; k++) {
    if (k > 0) SPRY_TRY(spry_petsc_next(f, &o));
    SPRY_TRY(read_values(r, f, &o));
  }
  return spry_end_part(r);
}

static spry_type type_asked_for(const spry_request *request) {
  for (int part = 0; part < SPRY_PARTS; part++)
    if (request->parts[part]) return request->parts[part]->type;
  return SPRY_NATURAL_TYPE;
}

static spry_status read_objects(spry_reader *r, spry_petsc_file *f) {
  spry_file_info *info = r->request.info;
  const spry_type type = type_asked_for(&r->request);
  contents c = {0};
  SPRY_LINE_TRY(&r->lines, spry_petsc_load(f, type));
  SPRY_TRY(find_contents(f, &c));
  const bool has_matrix = c.matrix.number > 0;
  SPRY_LINE_REQUIRE(&r->lines, has_matrix || !r->request.parts[SPRY_MATRIX],
                    "the PETSc file holds vectors, and no matrix");

  /* Two singles have the size of a double, and their bits can be any double's. */
  const bool has_pairs = f->value_bytes == 8 && type == SPRY_C32;
  r->banner = spry_banner_for(has_pairs || f->value_bytes == 16 ? SPRY_C64 : SPRY_F64, SPRY_ARRAY);
  if (has_pairs)
    spry_add_note(info, "the values are read as single complex; if they are real doubles, which "
                        "have the same size, name another type");
  if (f->value_bytes == 4 && c.objects == 1 && type != SPRY_F32)
    spry_add_note(info, "the values are read as single precision, but a file of doubles that is "
                        "cut off halfway through them has the same size");
  if (c.objects > has_matrix + c.vectors)
    spry_add_note(info, "%" PRId64 " of the file's %" PRId64 " objects are left out",
                  c.objects - has_matrix - c.vectors, c.objects);

  if (has_matrix) {
    const bool is_block = r->request.takes_any_block && c.objects == 1;
    info->right_hand_sides = c.vectors;
    SPRY_TRY(read_part(r, f, is_block ? SPRY_RIGHT_HAND_SIDES : SPRY_MATRIX, c.matrix, 1));
  }
  if (c.vectors == 0 || !(has_matrix || r->request.takes_any_block)) return SPRY_OK;
  return read_part(r, f, SPRY_RIGHT_HAND_SIDES, c.first_vector, c.vectors);
}

spry_status spry_read_petsc(spry_input *input, const spry_request *request) {
  spry_context *ctx = request->ctx;
  spry_petsc_file f = {ctx, .input = input};
  spry_reader r = {*request, .lines.path = input->name, .unwanted.ctx = ctx, .underflows.ctx = ctx};
  request->info->kind = "PETSc binary";
  const spry_status status = read_objects(&r, &f);
  spry_triplets_free(&r.underflows);
  spry_free(spry_host(ctx), &f.bytes);
  return status;
}
