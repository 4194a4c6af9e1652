/* Takes a matrix and its right-hand sides from the objects of a PETSc file. */
#include "io/petsc.h"
#include "io/reader.h"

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

/* A quadruple's range is far wider than a double's. */
static spry_status check_range(spry_reader *r, const unsigned char *at, double rounded) {
  const uint64_t high = spry_big_endian_64(at) << 1;
  r->has_underflow = rounded == 0 && (high != 0 || spry_big_endian_64(at + 8) != 0);
  SPRY_LINE_REQUIRE(&r->lines, !isinf(rounded) || high >> 49 == 0x7fff,
                    "a value in quadruple precision is beyond double's range");
  return SPRY_OK;
}

/* Appends them to the current list, which has room. */
static spry_status read_values(spry_reader *r, const spry_petsc_file *f,
                               const spry_petsc_object *o) {
  const bool is_complex = spry_says(r, SPRY_FIELD, SPRY_COMPLEX);
  const int step = f->value_bytes, part = is_complex ? step / 2 : step;
  const unsigned char *at = (const unsigned char *)f->bytes.data + o->values;
  const int64_t first = r->list->count, end = r->list->count += o->entries;
  for (int64_t k = first; k < end; k++, at += step) {
    const double re = spry_petsc_real(at, part);
    const double im = is_complex ? spry_petsc_real(at + part, part) : 0;
    if (part == 16) SPRY_TRY(check_range(r, at, re));
    /* Taken for a single, the low half of one double in 256 is not finite. */
    SPRY_LINE_REQUIRE(&r->lines, r->list->type != SPRY_C32 || step != 8 || isfinite(im),
                      "as single complex, an imaginary part is not finite, so the values seem to "
                      "be real doubles; name another type than c32");
    SPRY_TRY(spry_take_value(r, k, spry_complex(re, im)));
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

/* Two builds write values of each size. The type of one settles it, except that a real type, which
 * any caller may name, needs some evidence before it takes complex doubles for quadruples. */
static spry_status find_field(spry_reader *r, spry_petsc_file *f, spry_type type,
                              bool *is_complex) {
  static const struct builds {
    const char *common, *rare;
    spry_type common_type, rare_type;
  } by_size[] = {{"real doubles", "single complex", SPRY_F64, SPRY_C32},
                 {"double complex", "quadruple precision", SPRY_C64, SPRY_F64}};
  const bool is_long = f->value_bytes == 16;
  const struct builds *b = &by_size[is_long];
  spry_petsc_evidence evidence;
  SPRY_TRY(spry_petsc_weigh(f, &evidence));
  SPRY_LINE_REQUIRE(
      &r->lines, evidence != SPRY_DOUBTFUL_BUILD || type == b->common_type || type == b->rare_type,
      "the PETSc file is ambiguous, since its values could be %s or %s; name the "
      "type %s for the first, or %s for the second",
      b->common, b->rare, spry_type_name(b->common_type), spry_type_name(b->rare_type));
  const bool is_rare = type == b->rare_type ? !is_long || evidence != SPRY_COMMON_BUILD
                                            : type != b->common_type && evidence == SPRY_RARE_BUILD;
  if (is_rare)
    spry_add_note(r->request.info, "the values are read as %s%s; if they are %s, name the type %s",
                  b->rare, is_long ? ", and rounded to double" : "", b->common,
                  spry_type_name(b->common_type));
  else if (evidence == SPRY_RARE_BUILD)
    spry_add_note(r->request.info, "the values are read as %s, but they look like %s", b->common,
                  b->rare);
  *is_complex = is_long != is_rare;
  return SPRY_OK;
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

  bool is_complex = false;
  if (f->value_bytes > 4) SPRY_TRY(find_field(r, f, type, &is_complex));
  r->banner = spry_banner_for(is_complex ? SPRY_C64 : SPRY_F64, SPRY_ARRAY);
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
