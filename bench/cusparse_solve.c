/* The baseline's triangular solves, and its ILU(0). */
#include "vendor.h"

#include <math.h>

typedef struct {
  int rows, nnz;
  int32_t *offsets, *columns;
  void *values;
} csr;

static csr arrays_of(spry_mat *A) {
  spry_pattern pattern;
  const void *values;
  check(spry_mat_pattern(A, SPRY_ON_DEVICE, &pattern));
  check(spry_mat_view(A, SPRY_ON_DEVICE, &values));
  check(spry_mat_release(A));
  return (csr){(int)spry_mat_rows(A), (int)spry_mat_nnz(A), (int32_t *)pattern.offsets,
               (int32_t *)pattern.columns, (void *)values};
}

static double finished_us(const state *s) {
  CALL(cudaStreamSynchronize(s->stream));
  return 1e6 * wall_seconds();
}

/* SpSV. The workspace holds the analysis, and so must last until the last solve. */

typedef struct {
  const state *s;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t x, y;
  cusparseSpSVDescr_t analysis;
  void *workspace;
  size_t bytes;
} triangle;

#define SPSV_ARGUMENTS(T)                                                         \
  (T)->s->sparse, PLAIN, &(T)->s->one, (T)->matrix, (T)->x, (T)->y, (T)->s->type, \
      CUSPARSE_SPSV_ALG_DEFAULT, (T)->analysis

static triangle open_triangle(const state *s, csr A, spry_triangle shape, void *x, void *y) {
  triangle T = {.s = s};
  cusparseFillMode_t half =
      shape.half == SPRY_LOWER ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
  cusparseDiagType_t diagonal =
      shape.unit_diagonal ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
  CALL(cusparseCreateCsr(&T.matrix, A.rows, A.rows, A.nnz, A.offsets, A.columns, A.values,
                         CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                         s->type));
  CALL(cusparseSpMatSetAttribute(T.matrix, CUSPARSE_SPMAT_FILL_MODE, &half, sizeof half));
  CALL(cusparseSpMatSetAttribute(T.matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
  CALL(cusparseCreateDnVec(&T.x, A.rows, x, s->type));
  CALL(cusparseCreateDnVec(&T.y, A.rows, y, s->type));
  CALL(cusparseSpSV_createDescr(&T.analysis));
  CALL(cusparseSpSV_bufferSize(SPSV_ARGUMENTS(&T), &T.bytes));
  CALL(cudaMalloc(&T.workspace, T.bytes > 0 ? T.bytes : 1));
  return T;
}

static void analyse(const triangle *T) {
  CALL(cusparseSpSV_analysis(SPSV_ARGUMENTS(T), T->workspace));
}

static void solve(void *data) {
  const triangle *T = data;
  CALL(cusparseSpSV_solve(SPSV_ARGUMENTS(T)));
}

static void close_triangle(const triangle *T) {
  CALL(cudaStreamSynchronize(T->s->stream));
  CALL(cusparseSpSV_destroyDescr(T->analysis));
  CALL(cusparseDestroyDnVec(T->x));
  CALL(cusparseDestroyDnVec(T->y));
  CALL(cusparseDestroySpMat(T->matrix));
  CALL(cudaFree(T->workspace));
}

timing time_spsv(const task *t, int variant) {
  (void)variant;
  const csr A = arrays_of(t->A);
  state s = open_state(t);
  const double start = finished_us(&s);
  triangle T = open_triangle(&s, A, t->triangle, s.given, s.result);
  const double allocated = finished_us(&s);
  analyse(&T);
  timing spent = {.plan_us = finished_us(&s) - allocated,
                  .allocation_us = allocated - start,
                  .plan_bytes = (int64_t)T.bytes};
  spent.us = median_us(t, solve, &T);
  close_triangle(&T);
  close_state(&s);
  return spent;
}

/* ILU(0). Each figure is that of the arrangement that is best for it, and leaves out allocation. */

enum { L, U, FACTORS };

struct ilu {
  const state *s;
  void *r, *between, *z;
  const void *original; /* A's values */
  spry_mat *both;       /* L and U in one matrix, as csrilu02 leaves them */
  spry_mat *apart[FACTORS];
  triangle triangles[FACTORS];
  csr arrays; /* of `both` */
  cusparseMatDescr_t general;
  cusparseSolvePolicy_t policy;
};

#define CSRILU02(name, M, ...)                                                                   \
  TYPED((M)->s, cusparse, name, (M)->s->sparse, (M)->arrays.rows, (M)->arrays.nnz, (M)->general, \
        (M)->arrays.values, (M)->arrays.offsets, (M)->arrays.columns, __VA_ARGS__)

static void open_triangles(const ilu *M, csr lower, csr upper, triangle *T) {
  T[L] = open_triangle(M->s, lower, (spry_triangle){SPRY_LOWER, .unit_diagonal = true}, M->r,
                       M->between);
  T[U] = open_triangle(M->s, upper, (spry_triangle){.half = SPRY_UPPER}, M->between, M->z);
}

static void solve_both(void *triangles) {
  for (int j = L; j <= U; j++) solve((triangle *)triangles + j);
}

static void copy_values(const ilu *M) {
  CALL(cudaMemcpyAsync(M->arrays.values, M->original, (size_t)M->arrays.nnz * M->s->value_bytes,
                       cudaMemcpyDeviceToDevice, M->s->stream));
}

static void require_pivots(const ilu *M, csrilu02Info_t info) {
  int row;
  const cusparseStatus_t status = cusparseXcsrilu02_zeroPivot(M->s->sparse, info, &row);
  if (status == CUSPARSE_STATUS_ZERO_PIVOT)
    fail(EXIT_BAD_INPUT, "csrilu02 meets a zero pivot in row %d (counting from 1)", row + 1);
  CALL(status);
}

static void set_up(void *data, double *us) {
  const ilu *M = data;
  const state *s = M->s;
  triangle T[FACTORS];
  csrilu02Info_t info;
  int bytes = 0;
  void *workspace;
  open_triangles(M, M->arrays, M->arrays, T);
  CALL(cusparseCreateCsrilu02Info(&info));
  CALL(CSRILU02(csrilu02_bufferSize, M, info, &bytes));
  CALL(cudaMalloc(&workspace, bytes > 0 ? (size_t)bytes : 1));

  double start = finished_us(s);
  copy_values(M);
  CALL(CSRILU02(csrilu02_analysis, M, info, M->policy, workspace));
  require_pivots(M, info); /* a missing one must not reach the factorisation */
  CALL(CSRILU02(csrilu02, M, info, M->policy, workspace));
  us[FACTOR] = finished_us(s) - start;
  for (int j = L; j <= U; j++) analyse(&T[j]);
  solve_both(T);
  us[FIRST_USE] = finished_us(s) - start;

  copy_values(M);
  start = finished_us(s);
  CALL(CSRILU02(csrilu02, M, info, M->policy, workspace));
  us[REFACTOR] = finished_us(s) - start;
  require_pivots(M, info);

  CALL(cusparseDestroyCsrilu02Info(info));
  CALL(cudaFree(workspace));
  for (int j = L; j <= U; j++) close_triangle(&T[j]);
}

static stages factorise(ilu *M) {
  CALL(cusparseCreateMatDescr(&M->general));
  M->policy = CUSPARSE_SOLVE_POLICY_NO_LEVEL;
  const stages without_levels = median_stages(set_up, M);
  M->policy = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
  stages best = median_stages(set_up, M);
  for (int stage = 0; stage < STAGES; stage++)
    best.us[stage] = fmin(best.us[stage], without_levels.us[stage]);
  CALL(cusparseDestroyMatDescr(M->general));
  check(spry_mat_set_dev(M->both));
  return best;
}

static double application_us(const ilu *M, csr lower, csr upper, triangle *T) {
  open_triangles(M, lower, upper, T);
  for (int j = L; j <= U; j++) analyse(&T[j]);
  return median_us(M->s->t, solve_both, T);
}

/* SpSV can pick each factor out of the one matrix, or be given them apart. */
static void arrange(ilu *M) {
  const double together_us = application_us(M, M->arrays, M->arrays, M->triangles);
  check(spry_mat_triangle(M->both, SPRY_LOWER, -1, &M->apart[L]));
  check(spry_mat_triangle(M->both, SPRY_UPPER, 0, &M->apart[U]));
  if (spry_mat_nnz(M->apart[L]) == 0) return;
  triangle T[FACTORS];
  const double apart_us = application_us(M, arrays_of(M->apart[L]), arrays_of(M->apart[U]), T);
  for (int j = L; j <= U; j++) {
    close_triangle(apart_us < together_us ? &M->triangles[j] : &T[j]);
    if (apart_us < together_us) M->triangles[j] = T[j];
  }
}

ilu *open_ilu(state *s, void *r, void *z, stages *spent) {
  const size_t bytes = (size_t)s->t->X.rows * s->value_bytes;
  ilu *M = zeroed(1, sizeof *M);
  *M = (ilu){s, r, allocate(s, bytes), z, .original = arrays_of(s->t->A).values};
  CALL(cudaMemcpyAsync(r, s->given, bytes, cudaMemcpyDeviceToDevice, s->stream));
  CALL(cudaMemsetAsync(M->between, 0, bytes, s->stream));
  check(spry_mat_clone(s->t->A, &M->both));
  M->arrays = arrays_of(M->both);
  *spent = factorise(M);
  arrange(M);
  return M;
}

void apply_ilu(const ilu *M) { solve_both((void *)M->triangles); }

void close_ilu(ilu *M) {
  for (int j = L; j <= U; j++) {
    close_triangle(&M->triangles[j]);
    spry_mat_destroy(M->apart[j]);
  }
  spry_mat_destroy(M->both);
  free(M);
}
