/* What a matrix's diagonal says of its fields. */
#include "backend/kernels/setup/fields.h"
#include "operator/spectrum.h"
#include "precond/fieldsplit/fieldsplit.h"
#include "precond/fieldsplit/split.h"

enum {
  ZERO = 1 << SPRY_ZERO_DIAGONAL,
  LONE = 1 << SPRY_LONE_DIAGONAL,
  POSITIVE = 1 << SPRY_POSITIVE_DIAGONAL,
  NEGATIVE = 1 << SPRY_NEGATIVE_DIAGONAL,
  SIGNED = POSITIVE | NEGATIVE
};

void spry_drop_survey(spry_survey *survey) {
  spry_vec_destroy(survey->labels);
  spry_vec_destroy(survey->kinds);
  spry_vec_destroy(survey->weights);
  *survey = (spry_survey){0};
}

spry_status spry_mark_rows(spry_vec *labels, uint32_t set, spry_vec *marks) {
  SPRY_WORKSPACE(w, spry_vec_context(marks), spry_vec_side(marks));
  spry_mark_label_args p = {.set = set};
  SPRY_TRY(spry_array_of(labels, w.side, SPRY_READ, &p.labels));
  SPRY_TRY(spry_array_of(marks, w.side, SPRY_OVERWRITE, &p.marks));
  return SPRY_RUN_ON(&w, mark_label, labels->size, &p);
}

static spry_status count_rows(const spry_mat *A, const spry_survey *s, uint32_t kinds,
                              double *count) {
  SPRY_LOCAL_VEC *marks = NULL;
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_mat_typed_vector(A, SPRY_F64, s->kinds->size, &marks));
  SPRY_TRY(spry_mark_rows(s->kinds, kinds, marks));
  SPRY_TRY(SPRY_RUN_REDUCTION(total, A->comm, sums, {marks}));
  *count = sums[0].re;
  return SPRY_OK;
}

static spry_status classify(const spry_mat *A, spry_mat *rows, spry_survey *s) {
  enum { FLAGS = SPRY_MAX_FIELDS * SPRY_DIAGONAL_KINDS };
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  SPRY_LOCAL_VEC *seen = NULL;
  spry_classify_row_args p = {0};
  spry_scalar sums[FLAGS];
  int32_t *flags;
  SPRY_TRY(spry_mat_typed_vector(A, SPRY_I32, FLAGS, &seen));
  SPRY_TRY(spry_mat_typed_vector(A, SPRY_I32, rows->shape.rows, &s->kinds));
  SPRY_TRY(spry_mat_work_vector(A, &s->weights));
  SPRY_TRY(spry_mat_arrays(rows, w.side, &p.A));
  SPRY_TRY(spry_array_of(s->labels, w.side, SPRY_READ, &p.labels));
  SPRY_TRY(spry_array_of(s->kinds, w.side, SPRY_OVERWRITE, &p.kinds));
  SPRY_TRY(spry_array_of(s->weights, w.side, SPRY_OVERWRITE, &p.weights));
  SPRY_TRY(spry_array_of(seen, w.side, SPRY_UPDATE, &p.seen));
  SPRY_TRY(SPRY_RUN_ON(&w, classify_row, p.A.rows, &p));
  SPRY_TRY(spry_vec_access(seen, SPRY_ON_HOST, SPRY_READ, (void **)&flags));
  for (int k = 0; k < FLAGS; k++) sums[k] = spry_real(flags[k]);
  SPRY_TRY(spry_allreduce_sum(A->comm, sums, FLAGS));
  for (int k = 0; k < FLAGS; k++) {
    if (sums[k].re == 0) continue;
    s->kinds_in[k / SPRY_DIAGONAL_KINDS] |= 1U << k % SPRY_DIAGONAL_KINDS;
    s->fields |= 1U << k / SPRY_DIAGONAL_KINDS;
  }
  return SPRY_OK;
}

static void find_constraint(spry_survey *s) {
  if (__builtin_popcount(s->fields) < 2) return;
  uint32_t signs_before = 0;
  for (int field = 0; field < SPRY_MAX_FIELDS; field++) {
    const uint32_t kinds = s->kinds_in[field];
    const bool is_opposed = s->fields >> field == 1 && (kinds & SIGNED) && signs_before &&
                            !(kinds & signs_before) && !s->has_zeros;
    if (kinds & ZERO || is_opposed) s->constraint = field, s->has_zeros = kinds & ZERO;
    signs_before |= kinds & SIGNED;
  }
}

/* The constraint has the zeros on the diagonal or, if it is stabilised, the rarer sign. It also
 * takes the rows that fix an unknown, such as a pinned pressure: it is solved for first, so F loses
 * their columns and keeps its symmetry. */
static spry_status find_fields(const spry_mat *A, spry_survey *s) {
  const uint32_t kinds = s->kinds_in[0];
  uint32_t constraint = kinds & SIGNED ? kinds & ZERO : 0;
  if (!constraint && (kinds & SIGNED) == SIGNED) {
    double positive, negative;
    SPRY_TRY(count_rows(A, s, POSITIVE, &positive));
    SPRY_TRY(count_rows(A, s, NEGATIVE, &negative));
    constraint = negative > positive ? POSITIVE : NEGATIVE;
  }
  if (constraint) s->fields |= 2, s->constraint = 1, s->has_zeros = constraint == ZERO;
  SPRY_TRY(spry_mat_typed_vector(A, SPRY_I32, s->kinds->size, &s->labels));
  return spry_mark_rows(s->kinds, constraint ? constraint | LONE : 0, s->labels);
}

spry_status spry_take_survey(spry_mat *A, spry_rows *rows, spry_survey *survey) {
  spry_vec *given = spry_fields_of(A)->labels;
  *survey = (spry_survey){.constraint = SPRY_NO_CONSTRAINT};
  if (!spry_is_stored(A) || A->format != SPRY_CSR)
    SPRY_TRY(spry_join_blocks(A, spry_mat_side(A), rows));
  else if (!rows->local)
    rows->local = spry_mat_keep(A);
  if (given) SPRY_TRY(spry_vec_slice(given, 0, given->size, &survey->labels));
  SPRY_TRY(classify(A, rows->local, survey));
  if (!given) return find_fields(A, survey);
  find_constraint(survey);
  return SPRY_OK;
}

/* Whether B W G seems definite, as it is if B is like the transpose of G: for a random p, the terms
 * of (p, B W G p) then have much the same sign. */
static spry_status couples_both_ways(spry_mat *A, const spry_survey *s, bool *couples) {
  SPRY_LOCAL_VEC *p = NULL;
  SPRY_LOCAL_VEC *u = NULL;
  SPRY_LOCAL_VEC *y = NULL;
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_mat_work_vector(A, &p));
  SPRY_TRY(spry_mat_work_vector(A, &u));
  SPRY_TRY(spry_mat_work_vector(A, &y));
  SPRY_TRY(spry_randomise(A, NULL, 0, p));
  SPRY_TRY(spry_mark_rows(s->kinds, ZERO, u));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, u, p, p));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, A, p, u));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, s->weights, u, u));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, A, u, y));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, p, y, y));
  SPRY_TRY(SPRY_RUN_REDUCTION(total, A->comm, sums, {y})); /* the sum, and that of the moduli */
  *couples = spry_abs(sums[0]) > 0.5 * sums[1].re;
  return SPRY_OK;
}

/* A few zeros are multipliers or the sources of a circuit, without which F tends to be singular.
 * More than F has rows leave A singular, unless they are no block. */
static spry_status suits_by_survey(spry_mat *A, bool *suits) {
  __attribute__((cleanup(spry_drop_rows))) spry_rows rows = {0};
  __attribute__((cleanup(spry_drop_survey))) spry_survey s = {0};
  double zeros;
  SPRY_TRY(spry_take_survey(A, &rows, &s));
  if (spry_fields_of(A)->labels) {
    *suits = __builtin_popcount(s.fields) > 1;
    return SPRY_OK;
  }
  if (!s.has_zeros || (s.kinds_in[0] & SIGNED) == SIGNED) return SPRY_OK;
  SPRY_TRY(count_rows(A, &s, ZERO, &zeros));
  const double share = zeros / (double)spry_total_rows(A);
  return share >= 0.01 && share <= 0.5 ? couples_both_ways(A, &s, suits) : SPRY_OK;
}

spry_status spry_suits_fieldsplit(spry_mat *A, bool *suits) {
  *suits = false;
  if (!spry_has_entries(A) || !spry_mat_is_square(A)) return SPRY_OK;
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  return suits_by_survey(spry_mat_alone(A), suits);
}
