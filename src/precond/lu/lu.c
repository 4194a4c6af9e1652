/* The sparse direct solve, as a preconditioner. */
#include "context/profile.h"
#include "core/random.h"
#include "precond/lu/direct.h"
#include "precond/precond.h"

#include <stdio.h>
#include <string.h>

enum { MOST_REFINEMENTS = 3 };

typedef struct {
  spry_lu_analysis analysis;
  spry_lu_factors factors;
  int32_t null_pivots, null_row, refinements;

  spry_arena arena; /* of the rest */
  spry_lu_matrix B;
  void *b, *x, *residual, *correction;
} state;

static void drop_values(state *s) {
  spry_drop_lu(&s->factors);
  spry_arena_free(&s->arena);
}

static void destroy(spry_precond *M) {
  state *s = M->state;
  drop_values(s);
  spry_arena_free(&s->analysis.arena);
}

static size_t vector_bytes(const state *s) { return (size_t)(s->B.n * spry_type_size(s->B.type)); }

static spry_status analyse_values(spry_precond *M) {
  state *s = M->state;
  SPRY_WORKSPACE(w, spry_mat_context(M->A), SPRY_ON_HOST);
  SPRY_LOCAL_MAT *A = NULL;
  spry_matching matching;
  int32_t row;
  SPRY_TRY(spry_check_lu_fits(M->A, spry_least_fill(M->A)));
  SPRY_TRY(spry_mat_as_csr(SPRY_OP_N, M->A, SPRY_ON_HOST, &A));
  SPRY_TRY(spry_mat_find_row(A, SPRY_ON_HOST, SPRY_SETUP_find_non_finite, &row));
  if (row < A->shape.rows)
    return SPRY_FAIL(SPRY_ERR_ZERO_PIVOT,
                     "precond=lu meets an entry that is not finite in row %" PRId64
                     " (counting from 1)",
                     spry_user_row(M, row));
  SPRY_TRY(spry_match(&w, A, &matching));
  if (matching.unmatched >= 0) return spry_no_pivot(M, matching.unmatched);
  return spry_analyse_lu(A, &matching, &s->analysis);
}

/* Raises each diagonal entry by a few roundings, so that no column cancels exactly. */
static void perturb(spry_lu_matrix *B) {
  for (int32_t j = 0; j < B->n; j++) {
    const spry_scalar factor = spry_real(1 + DBL_EPSILON * (2 + 6 * spry_random(0, (uint64_t)j)));
    for (int32_t k = B->offsets[j]; k < B->offsets[j + 1]; k++)
      if (B->rows[k] == j)
        spry_store(B->type, B->values, k, spry_times(factor, spry_load(B->type, B->values, k)));
  }
}

static spry_status refuse_singular(const spry_precond *M, int32_t row) {
  return spry_bad_pivot(M, row, "zero", "method=lsqr precond=none, since the matrix is singular");
}

static spry_status factorise(spry_precond *M) {
  state *s = M->state;
  int32_t zero;
  SPRY_TRY(spry_factorise_lu(s->arena.ctx, &s->B, &s->factors, &zero));
  if (zero < 0) return SPRY_OK;
  spry_drop_lu(&s->factors);
  perturb(&s->B);
  SPRY_TRY(spry_factorise_lu(s->arena.ctx, &s->B, &s->factors, &zero));
  return zero < 0 ? SPRY_OK : refuse_singular(M, s->analysis.rows.order[zero]);
}

/* A pivot that is only rounding error stands for a null vector, and would add a huge multiple of it
 * to x. One of the usual size pins that unknown instead. */
static spry_status mend_pivots(spry_precond *M) {
  state *s = M->state;
  const double noise = fmax(spry_epsilon_of(M->A->shape.type), 4 * sqrt(s->B.n) * DBL_EPSILON);
  s->null_pivots = 0;
  for (int32_t i = 0; i < s->B.n; i++) {
    void *pivot = spry_lu_pivot(&s->factors, s->factors.places[i]);
    const double size = spry_abs(spry_load(s->B.type, pivot, 0)), usual = s->analysis.weights[i];
    if (!isfinite(size))
      return spry_bad_pivot(M, s->analysis.rows.order[i], "not finite", "precond=ilut");
    if (size >= noise * usual) continue;
    spry_store(s->B.type, pivot, 0, spry_real(usual));
    s->null_pivots++;
    s->null_row = s->analysis.rows.order[i];
  }
  return SPRY_OK;
}

static void find_residual(state *s, bool is_transposed) {
  memcpy(s->residual, s->b, vector_bytes(s));
  spry_lu_subtract(&s->B, is_transposed, s->x, s->residual);
}

static void start_solve(state *s, bool is_transposed) {
  memcpy(s->residual, s->b, vector_bytes(s));
  spry_lu_substitute(&s->factors, is_transposed, s->residual, s->x);
}

static void correct(state *s, bool is_transposed) {
  const spry_type type = s->B.type;
  spry_lu_substitute(&s->factors, is_transposed, s->residual, s->correction);
  for (int32_t i = 0; i < s->B.n; i++)
    spry_store(type, s->x, i,
               spry_plus(spry_load(type, s->x, i), spry_load(type, s->correction, i)));
}

static double largest_of(const state *s, const void *x) {
  double largest = 0;
  for (int32_t i = 0; i < s->B.n; i++)
    largest = spry_larger(largest, spry_abs(spry_load(s->B.type, x, i)));
  return largest;
}

static double relative_residual(state *s) {
  find_residual(s, false);
  return largest_of(s, s->residual) / largest_of(s, s->b);
}

/* Every solve takes as many steps as a random consistent system gains by, so that M is linear.
 * Returns the relative residual of that system. */
static double choose_refinements(state *s, double epsilon) {
  memset(s->b, 0, vector_bytes(s));
  for (int32_t i = 0; i < s->B.n; i++)
    spry_store(s->B.type, s->x, i, spry_real(spry_random(1, (uint64_t)i) - 0.5));
  spry_lu_subtract(&s->B, false, s->x, s->b);
  start_solve(s, false);
  double error = relative_residual(s);
  for (s->refinements = 0; s->refinements < MOST_REFINEMENTS && error > 64 * epsilon;
       s->refinements++) {
    correct(s, false);
    const double next = relative_residual(s);
    if (!(next < error / 4)) break;
    error = next;
  }
  return error;
}

static void mention(spry_precond *M, int32_t count, const char *noun) {
  const size_t used = strlen(M->summary);
  if (count > 0)
    snprintf(M->summary + used, sizeof M->summary - used, ", %d %s%s", count, noun,
             count == 1 ? "" : "s");
}

static spry_status compute(spry_precond *M) {
  state *s = M->state;
  drop_values(s);
  s->arena.ctx = spry_mat_context(M->A);
  M->needs_host = true;
  SPRY_TRY(analyse_values(M));
  SPRY_TRY(spry_check_lu_fits(M->A, s->analysis.fill));
  SPRY_TRY(spry_arrange_lu(M->A, &s->analysis, &s->arena, &s->B));
  void **vectors[] = {&s->b, &s->x, &s->residual, &s->correction, NULL};
  for (int k = 0; vectors[k]; k++)
    SPRY_TRY(spry_arena_take(&s->arena, (int64_t)vector_bytes(s), vectors[k]));
  SPRY_TRY(factorise(M));
  SPRY_TRY(mend_pivots(M));
  const double epsilon = spry_epsilon_of(M->A->shape.type), error = choose_refinements(s, epsilon);
  /* A null pivot may have fallen in a row that the solution needs. */
  if (s->null_pivots > 0 && !(error < sqrt(epsilon))) return refuse_singular(M, s->null_row);
  snprintf(M->summary, sizeof M->summary, "lu on the host, %" PRId64 " entries, %s",
           s->factors.entries, spry_lu_ordering);
  mention(M, s->null_pivots, "null pivot");
  mention(M, s->refinements, "refinement step");
  return SPRY_OK;
}

/* An element on its way into B's row or column k, or out of it. The solve with the adjoint is the
 * one with the transpose, between two conjugations. */
static spry_scalar scaled(const state *s, const spry_lu_side *side, int32_t k, spry_op op,
                          spry_scalar x) {
  const double weight = side == &s->analysis.rows ? s->analysis.weights[k] : 1;
  const double scale = side->scales[side->order[k]] * weight;
  return spry_complex(x.re * scale, x.im * (op == SPRY_OP_H ? -scale : scale));
}

static spry_status apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z) {
  state *s = M->state;
  const bool is_transposed = op != SPRY_OP_N;
  const spry_lu_side *in = is_transposed ? &s->analysis.columns : &s->analysis.rows;
  const spry_lu_side *out = is_transposed ? &s->analysis.rows : &s->analysis.columns;
  void *from, *to;
  SPRY_OPERATION(s->arena.ctx, "lu_solve", 0);
  SPRY_TRY(spry_vec_access(r, SPRY_ON_HOST, SPRY_READ, &from));
  SPRY_TRY(spry_vec_access(z, SPRY_ON_HOST, SPRY_OVERWRITE, &to));
  spry_count_call(s->arena.ctx, SPRY_ON_HOST);
  for (int32_t k = 0; k < s->B.n; k++)
    spry_store(s->B.type, s->b, k, scaled(s, in, k, op, spry_load(r->type, from, in->order[k])));
  start_solve(s, is_transposed);
  for (int step = 0; step < s->refinements; step++) {
    find_residual(s, is_transposed);
    correct(s, is_transposed);
  }
  for (int32_t k = 0; k < s->B.n; k++)
    spry_store(z->type, to, out->order[k], scaled(s, out, k, op, spry_load(s->B.type, s->x, k)));
  return SPRY_OK;
}

const spry_precond_kind spry_lu_precond = {.state_bytes = sizeof(state),
                                           .gathers = true,
                                           .compute = compute,
                                           .apply = apply,
                                           .destroy = destroy};
