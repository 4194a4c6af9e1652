/* The baseline's Krylov methods: the textbook loops on cuSPARSE and cuBLAS, with their scalars on
 * the host. Each starts from x = 0, and tests the residual's norm in every iteration. */
#include "cli/value.h"
#include "vendor.h"

#include <cublas_v2.h>

#include <complex.h>
#include <math.h>
#include <string.h>

typedef struct {
  state s;
  cublasHandle_t blas;
  int rows, columns;
  char *work; /* vectors, or blocks with no gaps */
  size_t pitch;
  void *coefficients, *pinned; /* for gemv, on the device and on the host */
  double *rho;                 /* for each column */
  ilu *M;
  progress progress;
} solver;

static void *element(const solver *k, void *array, int64_t index) {
  return (char *)array + (size_t)index * k->s.value_bytes;
}

static void *work(const solver *k, int j) { return k->work + (size_t)j * k->pitch; }

static spry_c64 value_of(const solver *k, const void *values, int index) {
  return value_at(spry_mat_type(k->s.t->A), values, index);
}

static void move(const solver *k, int64_t count, const void *from, void *to) {
  CALL(cudaMemcpyAsync(to, from, (size_t)count * k->s.value_bytes, cudaMemcpyDefault, k->s.stream));
}

static void copy(const solver *k, const void *x, void *y) {
  move(k, (int64_t)k->rows * k->columns, x, y);
}

static spry_c64 dot(const solver *k, const void *x, const void *y) {
  const cudaDataType type = k->s.type;
  scalar sum = k->s.zero;
  CALL((k->s.is_complex ? cublasDotcEx : cublasDotEx)(k->blas, k->rows, x, type, 1, y, type, 1,
                                                      &sum, type, type));
  return value_of(k, &sum, 0);
}

/* Quicker than nrm2, which guards against overflow. */
static double norm(const solver *k, const void *x) { return sqrt(creal(dot(k, x, x))); }

static void axpy(const solver *k, spry_c64 alpha, const void *x, void *y) {
  const cudaDataType type = k->s.type;
  const scalar factor = scalar_of(&k->s, alpha);
  CALL(cublasAxpyEx(k->blas, k->rows, &factor, type, x, type, 1, y, type, 1, type));
}

static void scale(const solver *k, spry_c64 alpha, void *x) {
  const cudaDataType type = k->s.type;
  const scalar factor = scalar_of(&k->s, alpha);
  CALL(cublasScalEx(k->blas, k->rows, &factor, type, x, type, 1, type));
}

/* y = alpha op(V) x + beta y, where V is the first `count` work vectors. */
static void gemv(const solver *k, cublasOperation_t op, int count, double alpha, const void *x,
                 double beta, void *y) {
  const scalar factors[] = {scalar_of(&k->s, alpha), scalar_of(&k->s, beta)};
  const void *of_product = &factors[0], *of_y = &factors[1];
  CALL(TYPED(&k->s, cublas, gemv, k->blas, op, k->rows, count, of_product, work(k, 0),
             (int)(k->pitch / k->s.value_bytes), x, 1, of_y, y, 1));
}

static void start(solver *k, void *r) {
  const size_t bytes = (size_t)k->rows * (size_t)k->columns * k->s.value_bytes;
  CALL(cudaMemsetAsync(k->s.result, 0, bytes, k->s.stream));
  copy(k, k->s.given, r);
  k->progress.iterations = 0;
}

static bool may_go_on(const solver *k) { return k->progress.iterations < k->progress.limit; }

/* CG. The columns share each SpMM, and a preconditioner takes only one column. */

enum { R, P, AP, Z, CG_VECTORS };

/* Returns whether the column can take another step. */
static bool step_column(const solver *k, int j) {
  const int64_t first = (int64_t)j * k->rows;
  void *r = element(k, work(k, R), first), *p = element(k, work(k, P), first);
  void *Ap = element(k, work(k, AP), first), *z = k->M ? work(k, Z) : r;
  const double previous = k->rho[j], alpha = previous / creal(dot(k, p, Ap));
  axpy(k, alpha, p, element(k, k->s.result, first));
  axpy(k, -alpha, Ap, r);
  const double square = creal(dot(k, r, r));
  if (k->M) apply_ilu(k->M);
  k->rho[j] = k->M ? creal(dot(k, r, z)) : square;
  scale(k, k->rho[j] / previous, p);
  axpy(k, 1, z, p);
  return square > 0 && k->rho[j] > 0;
}

static void cg(void *data) {
  solver *k = data;
  void *r = work(k, R), *z = k->M ? work(k, Z) : r;
  start(k, r);
  if (k->M) apply_ilu(k->M);
  copy(k, z, work(k, P));
  for (int64_t j = 0; j < k->columns; j++)
    k->rho[j] = creal(dot(k, element(k, r, j * k->rows), element(k, z, j * k->rows)));
  for (bool is_alive = true; is_alive && may_go_on(k); k->progress.iterations++) {
    multiply(&k->s, work(k, P), work(k, AP));
    for (int j = 0; j < k->columns; j++) is_alive &= step_column(k, j);
  }
}

/* BiCGStab. The shadow residual is b itself, and s takes the place of r. */

enum { AS = AP + 1, BICGSTAB_VECTORS };

static void bicgstab(void *data) {
  solver *k = data;
  void *r = work(k, R), *p = work(k, P), *Ap = work(k, AP), *As = work(k, AS);
  void *shadow = k->s.given, *x = k->s.result;
  start(k, r);
  copy(k, r, p);
  for (spry_c64 rho = dot(k, shadow, r); cabs(rho) > 0 && may_go_on(k);) {
    multiply(&k->s, p, Ap);
    const spry_c64 previous = rho, alpha = rho / dot(k, shadow, Ap);
    axpy(k, -alpha, Ap, r);
    multiply(&k->s, r, As);
    const spry_c64 square = dot(k, As, As), omega = square == 0 ? 0 : dot(k, As, r) / square;
    axpy(k, alpha, p, x);
    axpy(k, omega, r, x);
    axpy(k, -omega, As, r);
    k->progress.iterations++;
    if (!(norm(k, r) > 0) || omega == 0) break;
    rho = dot(k, shadow, r);
    axpy(k, -omega, Ap, p);
    scale(k, rho / previous * alpha / omega, p);
    axpy(k, 1, r, p);
  }
}

/* GMRES. The work vectors are its basis. */

enum { GMRES_VECTORS = GMRES_RESTART + 1, COEFFICIENTS = 2 * GMRES_RESTART };

/* The Hessenberg matrix, by columns, and its right-hand side, after the rotations so far. */
typedef struct {
  spry_c64 columns[GMRES_RESTART][GMRES_VECTORS], g[GMRES_VECTORS];
  spry_c64 cosines[GMRES_RESTART], sines[GMRES_RESTART];
} least_squares;

/* Adds vector number `count` by classical Gram-Schmidt, twice, with one wait for the device. */
static void extend_basis(const solver *k, int count, spry_c64 *column) {
  void *w = work(k, count);
  multiply(&k->s, work(k, count - 1), w);
  for (int64_t pass = 0; pass < 2; pass++) {
    void *h = element(k, k->coefficients, pass * GMRES_RESTART);
    gemv(k, CUBLAS_OP_C, count, 1, w, 0, h);
    gemv(k, CUBLAS_OP_N, count, -1, h, 1, w);
  }
  move(k, COEFFICIENTS, k->coefficients, k->pinned);
  column[count] = norm(k, w); /* which waits for the copy too */
  for (int i = 0; i < count; i++)
    column[i] = value_of(k, k->pinned, i) + value_of(k, k->pinned, GMRES_RESTART + i);
  if (column[count] != 0) scale(k, 1 / column[count], w);
}

static void rotate(const least_squares *q, int i, spry_c64 *v) {
  const spry_c64 upper = conj(q->cosines[i]) * v[i] + conj(q->sines[i]) * v[i + 1];
  v[i + 1] = q->cosines[i] * v[i + 1] - q->sines[i] * v[i];
  v[i] = upper;
}

static void eliminate(least_squares *q, int j) {
  spry_c64 *column = q->columns[j];
  for (int i = 0; i < j; i++) rotate(q, i, column);
  const double length = hypot(cabs(column[j]), cabs(column[j + 1]));
  q->cosines[j] = column[j] / length;
  q->sines[j] = column[j + 1] / length;
  rotate(q, j, column);
  rotate(q, j, q->g);
}

static void add_correction(const solver *k, least_squares *q, int count) {
  for (int j = count - 1; j >= 0; j--) {
    const spry_c64 y = q->g[j] / q->columns[j][j];
    for (int i = 0; i < j; i++) q->g[i] -= y * q->columns[j][i];
    const scalar typed = scalar_of(&k->s, y);
    memcpy(element(k, k->pinned, j), &typed, k->s.value_bytes);
  }
  move(k, count, k->pinned, k->coefficients);
  gemv(k, CUBLAS_OP_N, count, 1, k->coefficients, 1, k->s.result);
}

static void gmres(void *data) {
  solver *k = data;
  void *r = work(k, 0);
  start(k, r);
  for (double sign = 1, size; (size = norm(k, r)) > 0;) {
    least_squares q = {.g = {size}};
    scale(k, sign / size, r);
    int count = 0;
    for (; count < GMRES_RESTART && cabs(q.g[count]) > 0 && may_go_on(k); count++) {
      extend_basis(k, count + 1, q.columns[count]);
      eliminate(&q, count);
      k->progress.iterations++;
    }
    add_correction(k, &q, count);
    if (!may_go_on(k)) return;
    multiply(&k->s, k->s.result, r);
    axpy(k, -1, k->s.given, r);
    sign = -1; /* that was A x - b, which saves a pass */
  }
}

static const struct {
  void (*solve)(void *);
  int vectors;
} methods[] = {[CG] = {cg, Z},
               [ILU_CG] = {cg, CG_VECTORS},
               [BICGSTAB] = {bicgstab, BICGSTAB_VECTORS},
               [GMRES] = {gmres, GMRES_VECTORS}};

/* cuSPARSE does not promise to ignore NaN in an output. */
static void *cleared(state *s, size_t bytes) {
  void *array = allocate(s, bytes);
  CALL(cudaMemsetAsync(array, 0, bytes, s->stream));
  return array;
}

timing time_method(const task *t, int method) {
  enum { ALIGNMENT = 256 };
  solver k = {open_product(t), .rows = (int)t->X.rows, .columns = (int)t->X.cols};
  const size_t bytes = (size_t)(t->X.rows * t->X.cols) * k.s.value_bytes;
  k.pitch = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  k.work = cleared(&k.s, (size_t)methods[method].vectors * k.pitch);
  k.coefficients = cleared(&k.s, COEFFICIENTS * k.s.value_bytes);
  k.rho = zeroed(k.columns, sizeof *k.rho);
  CALL(cudaMallocHost(&k.pinned, COEFFICIENTS * k.s.value_bytes));
  CALL(cublasCreate(&k.blas));
  CALL(cublasSetStream(k.blas, k.s.stream));

  timing spent = {0};
  if (method == ILU_CG) k.M = open_ilu(&k.s, work(&k, R), work(&k, Z), &spent.set_up);
  time_solves(t, methods[method].solve, &k, &k.progress, &spent);

  CALL(cudaStreamSynchronize(k.s.stream));
  if (k.M) close_ilu(k.M);
  CALL(cublasDestroy(k.blas));
  CALL(cudaFreeHost(k.pinned));
  free(k.rho);
  close_state(&k.s);
  return spent;
}
