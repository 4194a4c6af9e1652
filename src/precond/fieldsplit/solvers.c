/* The inner solver of each part, and the hints that reach it. */
#include "operator/spectrum.h"
#include "precond/fieldsplit/split.h"

void spry_drop_part_solver(spry_part *p) {
  spry_mat_destroy(spry_mat_take(&p->solver.inverse));
  spry_mat_destroy(spry_mat_take(&p->solver.precond));
}

static bool has_several_fields(const spry_part *p) { return __builtin_popcount(p->fields) > 1; }

static spry_child child_of(const spry_part *p) { return SPRY_CHILD_field0 + spry_first_field(p); }

/* Several fields are split again, and keep their own options. */
static spry_options options_of(const spry_precond *M, const spry_part *p, int64_t precond) {
  const spry_split *s = M->state;
  spry_options o = M->options;
  if (has_several_fields(p)) {
    o.method = o.schur = SPRY_AUTO;
    o.split = s->form == SPRY_ADDITIVE ? SPRY_ADDITIVE : SPRY_AUTO;
    return o;
  }
  if (!spry_child_options(&M->options, child_of(p), &o)) spry_options_reset(&o);
  if (o.precond == SPRY_AUTO) o.precond = precond;
  return o;
}

spry_status spry_update_part_solver(const spry_precond *M, spry_part *p, spry_mat *matrix,
                                    int64_t precond) {
  const spry_options options = options_of(M, p, precond);
  const spry_status status = spry_update_inner_solver(matrix, &options, &p->solver);
  if (status == SPRY_OK || has_several_fields(p)) return status;
  return SPRY_FAIL(status, "in the solver field%d, which numbers its own rows, %s",
                   spry_first_field(p), spry_cause());
}

/* The part's rows in each of A's nodes that has any, if that is always the same, and else 1. */
static spry_status find_node_size(const spry_mat *A, const int32_t *rows, int64_t count,
                                  int64_t *size) {
  spry_scalar extremes[] = {spry_real(0), spry_real(-SPRY_MAX_NODE_UNKNOWNS)};
  for (int64_t first = 0, end = 0; first < count; first = end) {
    while (end < count && rows[end] / A->modes.block_size == rows[first] / A->modes.block_size)
      end++;
    extremes[0].re = fmax(extremes[0].re, (double)(end - first));
    extremes[1].re = fmax(extremes[1].re, (double)(first - end));
  }
  SPRY_TRY(spry_allreduce_max(A->comm, extremes, 2));
  *size = extremes[0].re == -extremes[1].re ? (int64_t)extremes[0].re : 1;
  return SPRY_OK;
}

/* A mode that is zero throughout the part belongs to other fields. Modes are set on the host. */
static spry_status hand_down_modes(const spry_mat *A, const spry_part *p, spry_mat *block) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  const int64_t count = p->rows->size, width = A->modes.count;
  const spry_type type = A->shape.type;
  spry_scalar nonzeros[SPRY_MAX_MODES] = {0};
  spry_block kept = {.rows = count};
  int32_t *rows;
  int64_t size;
  void *all;
  SPRY_TRY(spry_vec_access(p->rows, SPRY_ON_HOST, SPRY_READ, (void **)&rows));
  SPRY_TRY(spry_vec_access(A->modes.vectors, SPRY_ON_HOST, SPRY_READ, &all));
  SPRY_TRY(spry_arena_take(&scratch, count * width * spry_type_size(type), &kept.array));
  for (int64_t i = 0; i < count; i++)
    for (int64_t j = 0; j < width; j++)
      nonzeros[j].re += !spry_is_zero(spry_load(type, all, rows[i] * width + j));
  SPRY_TRY(spry_allreduce_sum(A->comm, nonzeros, width));
  for (int64_t j = 0; j < width; j++) {
    if (nonzeros[j].re == 0) continue;
    for (int64_t i = 0; i < count; i++)
      spry_store(type, kept.array, kept.cols * count + i,
                 spry_load(type, all, rows[i] * width + j));
    kept.cols++;
  }
  SPRY_TRY(find_node_size(A, rows, count, &size));
  return kept.cols > 0 ? spry_mat_set_modes(block, size, &kept) : SPRY_OK;
}

static spry_status hand_down_hints(const spry_split *s, const spry_part *p, spry_mat *block) {
  if (s->A->modes.vectors) SPRY_TRY(hand_down_modes(s->A, p, block));
  if (!has_several_fields(p)) return SPRY_OK;
  spry_vec **labels = &spry_fields_of(block)->labels;
  SPRY_TRY(spry_mat_typed_vector(s->A, SPRY_I32, p->rows->size, labels));
  return spry_restrict(p, s->survey.labels, *labels);
}

/* The share of a random right-hand side that a few steps of GMRES leave. */
static spry_status put_to_trial(spry_mat *block, spry_mat *precond, const spry_part *p,
                                double *left) {
  SPRY_LOCAL_MAT *gmres = NULL;
  SPRY_LOCAL_VEC *b = NULL;
  spry_system system = {0};
  spry_options o;
  spry_options_reset(&o);
  SPRY_TRY(spry_options_parse(&o, SPRY_FOR_INNER_SOLVER, "method=gmres maxit=12 rtol=1e-2"));
  SPRY_TRY(spry_describe_system(block, precond, spry_method_for(&o), &system));
  SPRY_TRY(spry_iteration_operator(system, &o, &gmres));
  SPRY_TRY(spry_mat_work_vector(block, &b));
  SPRY_TRY(spry_randomise(block, NULL, 0, b));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, gmres, b, p->z));
  SPRY_TRY(spry_residual(block, b, p->z, p->r));
  SPRY_TRY(spry_growth(block->comm, NULL, b, p->r, left));
  if (isnan(*left)) *left = INFINITY;
  return SPRY_OK;
}

/* On convection a cycle can diverge, and then these are tried, each if the best so far leaves more
 * than its share. The first helps where ranks have a quadratic element's vertices without its
 * edges. The second is for central differences on a coarse grid, and would flatter itself on a fine
 * one. */
static const struct {
  const char *options;
  double share;
} rivals[] = {{"precond=amg strength=0.5", 0.02}, {"precond=ilu", 0.5}};

static spry_status try_rivals(spry_part *p, spry_mat *block) {
  double least, left;
  SPRY_TRY(put_to_trial(block, p->solver.precond, p, &least));
  for (size_t k = 0; k < sizeof rivals / sizeof *rivals && least > rivals[k].share; k++) {
    SPRY_LOCAL_MAT *rival = NULL;
    spry_options o;
    spry_options_reset(&o);
    SPRY_TRY(spry_options_parse(&o, SPRY_FOR_INNER_SOLVER, rivals[k].options));
    const spry_status status = spry_precond_make(block, &o, &rival);
    if (status == SPRY_ERR_ZERO_PIVOT) continue;
    SPRY_TRY(status);
    SPRY_TRY(put_to_trial(block, rival, p, &left));
    if (left >= least) continue;
    least = left;
    spry_drop_part_solver(p);
    p->solver = (spry_inner_solver){spry_mat_keep(rival), spry_mat_keep(rival)};
  }
  return SPRY_OK;
}

/* Multigrid's choices outlast new values, so convection that sets in calls for a new solver. */
spry_status spry_update_block_solver(const spry_precond *M, spry_part *p, spry_mat *block) {
  bool is_hermitian = spry_must_be_hermitian(M);
  if (!p->solver.precond) SPRY_TRY(hand_down_hints(M->state, p, block));
  if (!is_hermitian) SPRY_TRY(spry_looks_hermitian(block, NULL, &is_hermitian));
  if (is_hermitian == p->is_unsymmetric) spry_drop_part_solver(p);
  p->is_unsymmetric = !is_hermitian;
  const bool is_open = !p->solver.precond && !has_several_fields(p) &&
                       !spry_child_options(&M->options, child_of(p), &(spry_options){0});
  SPRY_TRY(spry_update_part_solver(M, p, block, SPRY_PRECOND_amg));
  return is_open && p->is_unsymmetric ? try_rivals(p, block) : SPRY_OK;
}
