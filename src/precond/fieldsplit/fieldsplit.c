/* Block Jacobi and block Gauss-Seidel over a matrix's fields. The Schur form is the second, run
 * backwards, with the Schur complement in place of the constraint's block. */
#include "backend/kernels/setup/reordered.h"
#include "precond/fieldsplit/split.h"

#include <stdio.h>
#include <string.h>

static void destroy(spry_precond *M) {
  spry_split *s = M->state;
  spry_drop_schur(&s->schur);
  for (int i = 0; i < s->count; i++) {
    spry_drop_part(&s->parts[i]);
    for (int j = 0; j < s->count; j++) spry_drop_block(&s->blocks[i][j]);
  }
  spry_drop_survey(&s->survey);
  spry_drop_rows(&s->rows);
  *s = (spry_split){0};
}

static bool has_schur(const spry_split *s) { return s->approximation != SPRY_NO_SCHUR; }

/* Whether part i is solved for after part j, and uses it. */
static bool follows(const spry_split *s, int i, int j) {
  return s->form == SPRY_SCHUR ? i < j : s->form == SPRY_MULTIPLICATIVE && i > j;
}

/* A block with zeros on its diagonal has no solver but by its Schur complement. */
static spry_status choose_form(const spry_precond *M, spry_split *s) {
  const spry_options *o = &M->options;
  const spry_survey *survey = &s->survey;
  const bool is_given = spry_fields_of(s->A)->schur;
  const bool is_asked = o->split == SPRY_SCHUR || o->schur != SPRY_AUTO || is_given;
  const bool is_saddle = survey->constraint != SPRY_NO_CONSTRAINT;
  const bool wants_schur = is_asked || survey->has_zeros || (is_saddle && o->split == SPRY_AUTO);
  SPRY_REQUIRE(is_given || o->schur != SPRY_SCHUR_GIVEN,
               "schur=given needs a matrix from spry_mat_set_schur");
  SPRY_REQUIRE(!is_asked || __builtin_popcount(survey->fields) > 1,
               "a Schur complement needs two fields, and the matrix %s",
               spry_fields_of(s->A)->labels ? "has only one"
                                            : "has none set, and no saddle point's diagonal");
  s->approximation = !wants_schur                        ? SPRY_NO_SCHUR
                     : is_given && o->schur == SPRY_AUTO ? SPRY_SCHUR_GIVEN
                                                         : o->schur;
  s->form = o->split != SPRY_AUTO       ? o->split
            : spry_must_be_hermitian(M) ? SPRY_ADDITIVE
            : wants_schur               ? SPRY_SCHUR
                                        : SPRY_MULTIPLICATIVE;
  return SPRY_OK;
}

static spry_status make_parts(spry_split *s) {
  const uint32_t fields = s->survey.fields;
  int last = 0;
  for (int field = 0; field < SPRY_MAX_FIELDS; field++)
    if (fields >> field & 1) last = field;
  if (has_schur(s)) {
    const int field = s->survey.constraint == SPRY_NO_CONSTRAINT ? last : s->survey.constraint;
    s->parts[s->count++].fields = fields & ~(1U << field);
    s->parts[s->count++].fields = 1U << field;
  }
  for (int field = 0; field <= last && !has_schur(s); field++)
    if (fields >> field & 1) s->parts[s->count++].fields = 1U << field;
  for (int i = 0; i < s->count; i++) SPRY_TRY(spry_make_part(s, &s->parts[i]));
  return SPRY_OK;
}

static spry_status start_afresh(spry_precond *M) {
  spry_split *s = M->state;
  destroy(M);
  s->A = M->A, s->side = spry_mat_side(M->A);
  SPRY_TRY(spry_take_survey(s->A, &s->rows, &s->survey));
  SPRY_TRY(choose_form(M, s));
  return make_parts(s);
}

/* New values may move the zeros of the diagonal, and with them the fields that were found. */
static spry_status survey_again(spry_split *s, bool *differs) {
  __attribute__((cleanup(spry_drop_survey))) spry_survey old = s->survey;
  double moved = 0;
  SPRY_TRY(spry_take_survey(s->A, &s->rows, &s->survey));
  if (!spry_fields_of(s->A)->labels) {
    SPRY_TRY(spry_vec_combine(spry_real(-1), s->survey.labels, spry_real(1), old.labels));
    SPRY_TRY(spry_vec_largest(s->A->comm, old.labels, &moved));
  }
  *differs =
      moved > 0 || old.constraint != s->survey.constraint || old.has_zeros != s->survey.has_zeros;
  return SPRY_OK;
}

static bool uses_block(const spry_split *s, int i, int j) {
  return i == j || has_schur(s) || follows(s, i, j);
}

static spry_status update_blocks(const spry_precond *M, spry_split *s) {
  for (int i = 0; i < s->count; i++)
    for (int j = 0; j < s->count; j++)
      if (uses_block(s, i, j)) SPRY_TRY(spry_cut_block(s, i, j));
  if (has_schur(s)) {
    SPRY_TRY(spry_assemble_schur(s));
    SPRY_TRY(spry_cut_block(s, 0, 1));
  }
  if (s->rows.local != s->A) spry_mat_shed_values(s->rows.local);
  for (int i = 0; i < s->count; i++) {
    spry_part *p = &s->parts[i];
    if (spry_must_be_definite(M) && !(has_schur(s) && i == 1))
      SPRY_TRY(spry_sign_rows(s, s->blocks[i][i].rows.local, false, NULL, &p->signs));
    for (int j = 0; j < s->count; j++)
      if (uses_block(s, i, j)) SPRY_TRY(spry_finish_block(s, p, &s->blocks[i][j]));
  }
  return SPRY_OK;
}

static spry_status update_solvers(const spry_precond *M, spry_split *s) {
  for (int i = 0; i < (has_schur(s) ? 1 : s->count); i++)
    SPRY_TRY(spry_update_block_solver(M, &s->parts[i], s->blocks[i][i].matrix));
  if (!has_schur(s)) return SPRY_OK;
  spry_part *p = &s->parts[1];
  if (spry_must_be_definite(M) && !p->signs)
    SPRY_TRY(spry_vec_slice(s->schur.signs, 0, p->rows->size, &p->signs));
  return spry_update_schur_solver(M, s);
}

static void summarise(spry_precond *M, const spry_split *s) {
  static const char *const forms[] = {"", "additive", "multiplicative", "schur"};
  char parts[sizeof M->summary - 64] = "";
  for (const spry_part *p = s->parts; p < s->parts + s->count; p++) {
    const spry_precond *inner = spry_precond_of(p->solver.precond);
    const bool has_method = inner->options.method != SPRY_AUTO;
    const size_t used = strlen(parts);
    snprintf(parts + used, sizeof parts - used, ", %" PRId64 " rows by %s%s%s", spry_part_size(p),
             has_method ? spry_method_name(&inner->options) : "", has_method ? " with " : "",
             inner->name);
  }
  snprintf(M->summary, sizeof M->summary, "fieldsplit (%s%s%s%s)",
           s->count > 1 ? forms[s->form] : "only one field", parts, has_schur(s) ? ", " : "",
           has_schur(s) ? spry_schur_name(s) : "");
}

static spry_status compute(spry_precond *M) {
  spry_split *s = M->state;
  const spry_mat *entries = spry_diagonal_block(M->A);
  SPRY_REQUIRE(spry_has_entries(entries),
               "precond=fieldsplit needs entries, and an operator has none; make it from a matrix "
               "with spry_precond_create");
  bool is_new = s->pattern_version != entries->pattern_version;
  SPRY_TRY(spry_allreduce_or(M->A->comm, &is_new));
  s->pattern_version = 0;
  if (!is_new) SPRY_TRY(survey_again(s, &is_new));
  if (is_new) SPRY_TRY(start_afresh(M));
  SPRY_TRY(update_blocks(M, s));
  SPRY_TRY(update_solvers(M, s));
  summarise(M, s);
  M->needs_host = false;
  for (int i = 0; i < s->count; i++) M->needs_host |= s->parts[i].solver.inverse->needs_host;
  SPRY_TRY(spry_meet(M->A->comm)); /* so that it is whole on all ranks or on none */
  s->pattern_version = entries->pattern_version;
  return SPRY_OK;
}

static spry_status prepare(spry_precond *M, spry_op op) {
  const spry_split *s = M->state;
  for (int i = 0; i < s->count; i++) {
    SPRY_TRY(spry_prepare(op, s->parts[i].solver.inverse));
    for (int j = 0; j < s->count; j++)
      if (follows(s, i, j)) SPRY_TRY(spry_prepare(op, s->blocks[i][j].matrix));
  }
  return has_schur(s) ? spry_prepare_schur(s, op) : SPRY_OK;
}

static spry_status solve_part(const spry_split *s, spry_op op, int i, spry_vec *r) {
  const spry_part *p = &s->parts[i];
  const bool is_transposed = op != SPRY_OP_N;
  SPRY_TRY(spry_restrict(p, r, p->r));
  for (int j = 0; j < s->count; j++) {
    const int row = is_transposed ? j : i, column = is_transposed ? i : j;
    if (follows(s, row, column))
      SPRY_TRY(spry_mat_multiply(op, spry_real(-1), s->blocks[row][column].matrix, s->parts[j].z,
                                 spry_real(1), p->r));
  }
  if (p->signs && is_transposed) SPRY_TRY(spry_scale_by(SPRY_OP_N, p->signs, p->r, p->r));
  SPRY_TRY(has_schur(s) && i == 1 ? spry_solve_schur(s, op, p->r, p->z)
                                  : spry_apply_to(op, p->solver.inverse, p->r, p->z));
  return p->signs && !is_transposed ? spry_scale_by(op, p->signs, p->z, p->z) : SPRY_OK;
}

/* The parts together have all of z's elements. */
static spry_status join_parts(const spry_split *s, spry_vec *z) {
  SPRY_WORKSPACE(w, spry_vec_context(z), spry_common_side(s->side, spry_vec_side(z)));
  spry_enter_order_args p = {0};
  SPRY_TRY(spry_array_of(z, w.side, SPRY_OVERWRITE, &p.to));
  for (const spry_part *part = s->parts; part < s->parts + s->count; part++) {
    SPRY_TRY(spry_array_of(part->z, w.side, SPRY_READ, &p.from));
    SPRY_TRY(spry_array_of(part->rows, w.side, SPRY_READ, &p.places));
    SPRY_TRY(SPRY_RUN_ON(&w, enter_order, p.from.count, &p));
  }
  return SPRY_OK;
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  const spry_split *s = M->state;
  const bool is_backward = (s->form == SPRY_SCHUR) == (op == SPRY_OP_N);
  for (int k = 0; k < s->count; k++)
    SPRY_TRY(solve_part(s, op, is_backward ? s->count - 1 - k : k, r));
  return join_parts(s, z);
}

const spry_precond_kind spry_fieldsplit_precond = {.state_bytes = sizeof(spry_split),
                                                   .options = "split schur",
                                                   .takes_operators = true,
                                                   .has_children = true,
                                                   .compute = compute,
                                                   .prepare = prepare,
                                                   .apply = apply,
                                                   .destroy = destroy};
