/* The coarse solver. Unless the options name one, it is a dense pseudo-inverse from LAPACK, which
 * leaves out what rounding cannot tell from a null space, and is kept as a matrix so that the cycle
 * stays on one side. */
#include "backend/kernels/setup/strength.h"
#include "precond/amg/hierarchy.h"

#include <string.h>

void dgelsy_(const int *m, const int *n, const int *sides, void *a, const int *lda, void *b,
             const int *ldb, int *pivots, const double *rcond, int *rank, void *work,
             const int *room, int *info);
void zgelsy_(const int *m, const int *n, const int *sides, void *a, const int *lda, void *b,
             const int *ldb, int *pivots, const double *rcond, int *rank, void *work,
             const int *room, double *real_work, int *info);

/* Column-major, in double precision, and scaled on both sides as the finest level would be to get a
 * unit diagonal. */
typedef struct {
  spry_arena *arena;
  spry_type type;
  int n, rank;
  double *scales;
  void *matrix, *inverse;
} dense;

static spry_status take_zeros(dense *d, int64_t bytes, void **array) {
  SPRY_TRY(spry_arena_take(d->arena, bytes, array));
  memset(*array, 0, (size_t)bytes);
  return SPRY_OK;
}

/* Returns the largest modulus. */
static double load(dense *d, const spry_sparse *A, const double *sizes) {
  double largest = 0;
  for (int i = 0; i < d->n; i++) d->scales[i] = sizes[i] > 0 ? 1 / sqrt(sizes[i]) : 0;
  for (int32_t i = 0; i < d->n; i++) {
    spry_store(d->type, d->inverse, i * (d->n + INT64_C(1)), spry_real(1));
    for (int32_t slot = A->offsets[i]; slot < A->offsets[i + 1]; slot++) {
      const int64_t j = A->columns[slot];
      const spry_scalar entry =
          spry_times(spry_real(d->scales[i] * d->scales[j]), spry_load(A->type, A->values, slot));
      spry_store(d->type, d->matrix, j * d->n + i, entry);
      largest = fmax(largest, spry_abs(entry));
    }
  }
  return largest;
}

static spry_status solve(dense *d, double negligible) {
  const int n = d->n, room = 80 * (n + 1); /* enough for LAPACK's blocks */
  int *pivots, info;
  spry_scalar *work;
  double *real_work;
  SPRY_TRY(take_zeros(d, n * (int64_t)sizeof *pivots, (void **)&pivots));
  SPRY_TAKE(d->arena, room, work);
  SPRY_TAKE(d->arena, 2 * (int64_t)n, real_work);
  if (spry_is_complex(d->type))
    zgelsy_(&n, &n, &n, d->matrix, &n, d->inverse, &n, pivots, &negligible, &d->rank, work, &room,
            real_work, &info);
  else
    dgelsy_(&n, &n, &n, d->matrix, &n, d->inverse, &n, pivots, &negligible, &d->rank, work, &room,
            &info);
  SPRY_REQUIRE(info == 0, "LAPACK refuses argument %d of gelsy, on the coarsest level", -info);
  return SPRY_OK;
}

static spry_status store(spry_hierarchy *h, const dense *d) {
  const int64_t n = d->n;
  spry_sparse C;
  if (!h->coarse.inverse) {
    SPRY_TRY(
        spry_mat_create_csr(h->ctx, h->type, n, n, n * n, SPRY_ON_HOST, &C, &h->coarse.inverse));
    for (int64_t i = 0; i <= n; i++) C.offsets[i] = (int32_t)(i * n);
    for (int64_t k = 0; k < n * n; k++) C.columns[k] = (int32_t)(k % n);
    SPRY_TRY(spry_amg_place(h, h->coarse.inverse));
  }
  SPRY_TRY(spry_mat_access(h->coarse.inverse, SPRY_ON_HOST, SPRY_OVERWRITE, &C));
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < n; j++) {
      const spry_scalar entry = spry_load(d->type, d->inverse, j * n + i);
      spry_store(C.type, C.values, i * n + j,
                 spry_times(spry_real(d->scales[i] * d->scales[j]), entry));
      if (taxicab(entry) * SPRY_SINGLE_SHARE > 1) spry_leave_single(h);
    }
  return SPRY_OK;
}

static spry_status update_dense(spry_hierarchy *h, spry_vec *sizes) {
  SPRY_ARENA(arena, h->ctx);
  dense d = {&arena, spry_double_type(h->type), .n = (int)sizes->size};
  const int64_t bytes = spry_type_size(d.type) * d.n * d.n;
  spry_sparse A;
  double *on_host;
  SPRY_TRY(spry_mat_arrays(h->levels[h->count - 1].rows.local, SPRY_ON_HOST, &A));
  SPRY_TRY(spry_vec_access(sizes, SPRY_ON_HOST, SPRY_READ, (void **)&on_host));
  SPRY_TAKE(&arena, d.n, d.scales);
  SPRY_TRY(take_zeros(&d, bytes, &d.matrix));
  SPRY_TRY(take_zeros(&d, bytes, &d.inverse));
  const double largest = load(&d, &A, on_host), noise = spry_noise_in(h->type);
  if (largest > noise)
    SPRY_TRY(solve(&d, noise / fmin(largest, 1)));
  else
    memset(d.inverse, 0, (size_t)bytes);
  h->seems_singular |= d.rank < d.n;
  return store(h, &d);
}

spry_status spry_update_coarse_solver(spry_hierarchy *h, spry_vec *sizes) {
  spry_options options;
  if (!spry_child_options(&h->M->options, SPRY_CHILD_coarse, &options))
    return update_dense(h, sizes);
  const spry_status status =
      spry_update_inner_solver(h->levels[h->count - 1].cycle.A, &options, &h->coarse);
  return status == SPRY_OK ? status : SPRY_FAIL(status, "in the coarse solver, %s", spry_cause());
}

/* The dense inverse is never rounded: its largest mode would drown the others. */
spry_status spry_link_coarse_solver(const spry_hierarchy *h, spry_amg_level *l) {
  spry_mat *inverse = h->coarse.inverse, **solver = &l->cycle.solver;
  if (inverse->shape.type != h->cycle_type)
    return *solver ? SPRY_OK : spry_single_view(inverse, (spry_renumbering){0}, true, solver);
  spry_mat_destroy(*solver);
  *solver = spry_mat_keep(inverse);
  return SPRY_OK;
}
