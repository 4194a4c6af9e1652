/* Approximate inverses of the Schur complement S = C - B F^-1 G. With W the inverse of F's
 * diagonal, and Z the constraint's solver for the assembled matrix C - B W G, they are:
 *
 *   diagonal  Z, which is Jacobi unless the options say otherwise
 *   lsc       Z (C - B W F W G) Z
 *   given     the solver for the user's matrix, with the assembled one's sign
 *   auto      the inverse diagonal + m Z - Z B W N W G Z
 *
 * The last takes F as diffusion, plus m times its diagonal, plus its skew part N. The diagonal is
 * right for diffusion, on which the commutator worsens with the mesh. Where F is only diffusion,
 * it is the first form, scaled to the size of S. */
#include "matrix/algebra/spgemm.h"
#include "operator/spectrum.h"
#include "precond/fieldsplit/split.h"

static const spry_scalar zero = {0, 0}, one = {1, 0}, minus_one = {-1, 0};

void spry_drop_schur(spry_schur *c) {
  spry_vec *const vectors[] = {c->signs,   c->weights,  c->inverse_diagonal, c->work[0],
                               c->work[1], c->outer[0], c->outer[1]};
  for (int j = 0; j < 7; j++) spry_vec_destroy(vectors[j]);
  spry_drop_fetched(&c->all_G);
  spry_mat_destroy(c->product);
  spry_drop_block(&c->assembled);
  spry_drop_block(&c->given);
}

static spry_status multiply(const spry_workspace *w, spry_mat *B, spry_schur *c) {
  enum { MOST_GROWTH = 16, FEW_ENTRIES = 1 << 22 };
  spry_mat *G = c->all_G.rows.local;
  const double most = MOST_GROWTH * ((double)B->shape.nnz + G->shape.nnz) + FEW_ENTRIES;
  const spry_status status =
      spry_multiply_matrices(w, B, G, SPRY_NO_BLOCKS, (int64_t)fmin(most, INT32_MAX), &c->product);
  if (status != SPRY_ERR_LIMIT) return status;
  return SPRY_FAIL(status, "precond=fieldsplit finds its Schur complement too dense, as an unknown "
                           "is in very many constraints; try precond=lu");
}

/* Solvers want a positive diagonal, and a symmetry that a fixed unknown's column would spoil. */
static spry_status orient(spry_split *s, spry_rows rows) {
  SPRY_LOCAL_VEC *kinds = NULL;
  SPRY_LOCAL_VEC *own = NULL;
  SPRY_TRY(spry_mat_typed_vector(s->A, SPRY_I32, rows.local->shape.cols, &kinds));
  SPRY_TRY(spry_vec_slice(kinds, 0, rows.local->shape.rows, &own));
  SPRY_TRY(spry_restrict(&s->parts[1], s->survey.kinds, own));
  SPRY_TRY(spry_fetch_ghosts(rows.halo, kinds));
  return spry_sign_rows(s, rows.local, true, kinds, &s->schur.signs);
}

spry_status spry_assemble_schur(spry_split *s) {
  SPRY_WORKSPACE(w, spry_mat_context(s->A), s->side);
  spry_schur *c = &s->schur;
  const spry_rows G = s->blocks[0][1].rows, B = s->blocks[1][0].rows;
  spry_rows *assembled = &c->assembled.rows;
  SPRY_TRY(spry_part_vector(s, &s->parts[0], &c->weights));
  SPRY_TRY(spry_restrict(&s->parts[0], s->survey.weights, c->weights));
  SPRY_TRY(spry_mat_scale_left(c->weights, G.local));
  if (!c->product) {
    SPRY_TRY(spry_fetch_pattern(&w, G, B.halo, NULL, &c->all_G));
    assembled->halo = spry_halo_keep(c->all_G.rows.halo);
  }
  SPRY_TRY(spry_fetch_values(&w, G.local, &c->all_G));
  SPRY_TRY(multiply(&w, B.local, c));
  SPRY_TRY(
      spry_add_matrices(&w, s->blocks[1][1].rows.local, minus_one, c->product, &assembled->local));
  spry_shed_fetched(&c->all_G);
  spry_mat_shed_values(c->product);
  SPRY_TRY(orient(s, *assembled));
  return spry_finish_block(s, NULL, &c->assembled);
}

/* It never changes, and may be in double precision under a solver in single. */
static spry_status take_given(spry_split *s) {
  __attribute__((cleanup(spry_drop_rows))) spry_rows joined = {0};
  SPRY_LOCAL_VEC *signs = NULL;
  spry_mat *S = spry_mat_alone(spry_fields_of(s->A)->schur);
  spry_rows *rows = &s->schur.given.rows;
  const spry_part *p = &s->parts[1];
  SPRY_REQUIRE(S->comm == s->A->comm, "the Schur matrix is distributed, and the matrix is not");
  SPRY_REQUIRE(spry_mat_rows(S) == p->rows->size,
               "the Schur matrix has %" PRId64 " rows%s, where field %d has %" PRId64 "%s",
               spry_mat_rows(S), S->comm ? " on this rank" : "", spry_first_field(p), p->rows->size,
               spry_fields_of(s->A)->labels ? "" : " as it was found; set the fields too");
  SPRY_TRY(spry_join_blocks(S, s->side, &joined));
  rows->halo = spry_halo_keep(joined.halo);
  SPRY_TRY(spry_mat_recast(joined.local, s->A->shape.type, SPRY_CSR, &rows->local));
  SPRY_TRY(spry_sign_rows(s, rows->local, true, NULL, &signs));
  return spry_finish_block(s, NULL, &s->schur.given);
}

static spry_status dot(const spry_split *s, spry_vec *x, spry_vec *y, spry_scalar *result) {
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(SPRY_RUN_REDUCTION(dot, s->A->comm, sums, {x, y}));
  *result = sums[0];
  return SPRY_OK;
}

/* F's solver makes a smooth v, from a right-hand side that is zero in rows that fix an unknown. The
 * energy of v is mass if it is large, or if most of it is in the row sums: diffusion leaves those
 * only at the boundary, where v is small. */
static spry_status find_mass(const spry_split *s, spry_schur *c) {
  const double large_energy = 0.1, large_share = 0.75;
  const spry_part *p = &s->parts[0];
  spry_mat *F = s->blocks[0][0].matrix;
  spry_vec *diagonal = c->outer[0], *sums = c->outer[1], *v = p->z, *x = p->r;
  spry_scalar in_sums, in_diagonal, in_all;
  SPRY_TRY(spry_mat_diagonal(F, diagonal));
  SPRY_TRY(spry_mat_row_sums(SPRY_OP_N, F, sums));
  SPRY_TRY(SPRY_RUN_FUSED(waxpby, {diagonal, sums, x}, .k = {one, minus_one}));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, p->solver.precond, x, v));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, sums, v, x));
  SPRY_TRY(dot(s, v, x, &in_sums));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, diagonal, v, x));
  SPRY_TRY(dot(s, v, x, &in_diagonal));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, F, v, x));
  SPRY_TRY(dot(s, v, x, &in_all));
  c->mass = spry_is_zero(in_diagonal) ? one : spry_over(in_all, in_diagonal); /* F is diagonal */
  c->has_mass = spry_is_finite(c->mass) && (spry_abs(c->mass) > large_energy ||
                                            spry_abs(in_sums) > large_share * spry_abs(in_all));
  if (!c->has_mass) c->mass = zero;
  return SPRY_OK;
}

static bool is_corrected(const spry_schur *c) { return c->has_mass || c->has_convection; }

static spry_status choose_terms(const spry_precond *M, spry_split *s) {
  spry_schur *c = &s->schur;
  const bool was_corrected = is_corrected(c);
  c->has_convection = s->parts[0].is_unsymmetric;
  SPRY_TRY(find_mass(s, c));
  if (spry_must_be_definite(M)) c->mass = spry_real(spry_abs(c->mass));
  if (is_corrected(c) != was_corrected) spry_drop_part_solver(&s->parts[1]);
  SPRY_TRY(spry_part_vector(s, &s->parts[1], &c->inverse_diagonal));
  SPRY_TRY(spry_mat_diagonal(c->assembled.matrix, c->inverse_diagonal));
  return spry_divide_by(c->inverse_diagonal, c->signs, c->inverse_diagonal);
}

/* How far the diagonal falls short of S depends on the elements, and costs GMRES up to half as many
 * iterations again. A few steps of power iteration show it. More than a few times is the work of
 * some stray eigenvalues, which are not worth shrinking all others for. */
static spry_status find_scale(const spry_split *s, spry_schur *c) {
  enum { STEPS = 4, MOST_GROWTH = 5 };
  const spry_part *outer = &s->parts[0];
  double growth;
  SPRY_TRY(spry_randomise(c->assembled.matrix, c->inverse_diagonal, 0, c->work[1]));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, c->inverse_diagonal, c->work[1], c->work[0]));
  for (int step = 0; step < STEPS; step++) {
    spry_vec *x = c->work[step % 2], *y = c->work[1 - step % 2];
    SPRY_TRY(spry_apply_to(SPRY_OP_N, s->blocks[0][1].matrix, x, outer->r));
    SPRY_TRY(spry_apply_to(SPRY_OP_N, outer->solver.precond, outer->r, outer->z));
    SPRY_TRY(spry_apply_to(SPRY_OP_N, s->blocks[1][1].matrix, x, y));
    SPRY_TRY(spry_mat_multiply(SPRY_OP_N, minus_one, s->blocks[1][0].matrix, outer->z, one, y));
    SPRY_TRY(spry_scale_by(SPRY_OP_N, c->inverse_diagonal, y, y));
  }
  SPRY_TRY(spry_growth(s->A->comm, c->inverse_diagonal, c->work[1 - STEPS % 2], c->work[STEPS % 2],
                       &growth));
  if (growth > 1) c->scale = 1 / fmin(growth, MOST_GROWTH);
  return SPRY_OK;
}

spry_status spry_update_schur_solver(const spry_precond *M, spry_split *s) {
  spry_schur *c = &s->schur;
  spry_part *p = &s->parts[1];
  for (int j = 0; j < 2; j++) {
    SPRY_TRY(spry_part_vector(s, p, &c->work[j]));
    SPRY_TRY(spry_part_vector(s, &s->parts[0], &c->outer[j]));
  }
  c->scale = 1;
  if (s->approximation == SPRY_SCHUR_GIVEN) {
    if (!c->given.matrix) SPRY_TRY(take_given(s));
    return spry_update_part_solver(M, p, c->given.matrix, SPRY_PRECOND_amg);
  }
  if (s->approximation == SPRY_AUTO) SPRY_TRY(choose_terms(M, s));
  const bool needs_more = is_corrected(c) || s->approximation == SPRY_SCHUR_LSC;
  SPRY_TRY(spry_update_part_solver(M, p, c->assembled.matrix,
                                   needs_more ? SPRY_PRECOND_amg : SPRY_PRECOND_jacobi));
  const bool is_diagonal = spry_precond_of(p->solver.precond)->kind == &spry_jacobi_precond &&
                           p->solver.inverse == p->solver.precond;
  return s->approximation == SPRY_AUTO && !needs_more && is_diagonal ? find_scale(s, c) : SPRY_OK;
}

static bool has_commutator(const spry_split *s) {
  return s->approximation == SPRY_SCHUR_LSC || s->schur.has_convection;
}

spry_status spry_prepare_schur(const spry_split *s, spry_op op) {
  spry_mat *F = s->blocks[0][0].matrix;
  if (!has_commutator(s)) return SPRY_OK;
  SPRY_TRY(spry_prepare(op, s->blocks[0][1].matrix));
  SPRY_TRY(spry_prepare(op, s->blocks[1][0].matrix));
  if (s->schur.has_convection) {
    SPRY_TRY(spry_prepare(SPRY_OP_N, F));
    return spry_prepare(SPRY_OP_T, F);
  }
  SPRY_TRY(spry_prepare(op, F));
  return spry_prepare(op, s->blocks[1][1].matrix);
}

/* z = op(Z) r, which may overwrite r. The solver's matrix has had its signs taken out. */
static spry_status solve(const spry_split *s, spry_op op, spry_vec *r, spry_vec *z) {
  if (op == SPRY_OP_N) SPRY_TRY(spry_scale_by(op, s->schur.signs, r, r));
  SPRY_TRY(spry_apply_to(op, s->parts[1].solver.inverse, r, z));
  return op == SPRY_OP_N ? SPRY_OK : spry_scale_by(SPRY_OP_N, s->schur.signs, z, z);
}

/* y = op(N) x, which may overwrite x. */
static spry_status convect(spry_op op, spry_mat *F, spry_vec *x, spry_vec *y) {
  const bool conjugates = op == SPRY_OP_H && spry_is_complex(x->type);
  const double half = op == SPRY_OP_N ? 0.5 : -0.5;
  if (conjugates) SPRY_TRY(spry_vec_conjugate(x, x));
  SPRY_TRY(spry_mat_multiply(SPRY_OP_N, spry_real(half), F, x, zero, y));
  SPRY_TRY(spry_mat_multiply(SPRY_OP_T, spry_real(-half), F, x, one, y));
  return conjugates ? spry_vec_conjugate(y, y) : SPRY_OK;
}

/* y = beta y - op(B W F W G) x, or the same with N for F. */
static spry_status commute(const spry_split *s, spry_op op, spry_vec *x, spry_scalar beta,
                           spry_vec *y) {
  const spry_schur *c = &s->schur;
  const int is_transposed = op != SPRY_OP_N;
  spry_mat *F = s->blocks[0][0].matrix;
  spry_vec *u = c->outer[0], *v = c->outer[1];
  SPRY_TRY(spry_apply_to(op, s->blocks[is_transposed][!is_transposed].matrix, x, u));
  SPRY_TRY(spry_scale_by(op, c->weights, u, u));
  SPRY_TRY(c->has_convection ? convect(op, F, u, v) : spry_apply_to(op, F, u, v));
  SPRY_TRY(spry_scale_by(op, c->weights, v, v));
  return spry_mat_multiply(op, minus_one, s->blocks[!is_transposed][is_transposed].matrix, v, beta,
                           y);
}

static spry_status solve_by_lsc(const spry_split *s, spry_op op, spry_vec *r, spry_vec *z) {
  SPRY_TRY(solve(s, op, r, z));
  SPRY_TRY(spry_apply_to(op, s->blocks[1][1].matrix, z, r));
  SPRY_TRY(commute(s, op, z, one, r));
  return solve(s, op, r, z);
}

static spry_status solve_corrected(const spry_split *s, spry_op op, spry_vec *r, spry_vec *z) {
  const spry_schur *c = &s->schur;
  const spry_scalar mass = op == SPRY_OP_H ? spry_conj(c->mass) : c->mass;
  spry_vec *x = c->work[0], *y = c->work[1];
  SPRY_TRY(spry_scale_by(op, c->inverse_diagonal, r, z));
  if (c->has_convection) {
    SPRY_TRY(spry_vec_copy(r, x));
    SPRY_TRY(solve(s, op, x, y));
    SPRY_TRY(commute(s, op, y, mass, r));
  }
  SPRY_TRY(solve(s, op, r, y));
  return spry_vec_combine(c->has_convection ? one : mass, y, one, z);
}

spry_status spry_solve_schur(const spry_split *s, spry_op op, spry_vec *r, spry_vec *z) {
  if (s->approximation == SPRY_SCHUR_LSC) return solve_by_lsc(s, op, r, z);
  if (is_corrected(&s->schur)) return solve_corrected(s, op, r, z);
  SPRY_TRY(solve(s, op, r, z));
  return spry_vec_rescale(spry_real(s->schur.scale), z);
}

const char *spry_schur_name(const spry_split *s) {
  const spry_schur *c = &s->schur;
  if (s->approximation == SPRY_SCHUR_LSC) return "lsc";
  if (s->approximation == SPRY_SCHUR_GIVEN) return "given";
  if (!c->has_convection) return c->has_mass ? "diagonal with mass" : "diagonal";
  return c->has_mass ? "diagonal with mass and convection" : "diagonal with convection";
}
