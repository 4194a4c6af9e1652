/* The calls to SuperLU. When it runs out of memory it prints, leaks or exits, so each call is first
 * shown to have enough. */
#include "config.h"
#include "precond/lu/direct.h"

#include <slu_ddefs.h>
#include <slu_zdefs.h>

/* The diagonal is the pivot unless its column has an entry that is larger by this factor. Any other
 * pivot adds fill that the analysis did not count. */
static const double pivot_threshold = 1e-3;

/* SuperLU grows an array by half, and copies it. That also leaves room for such pivots. */
static const double growth = 2.5;

/* What sp_ienv says of the columns in a panel, and of the first arrays' size over the matrix's. */
enum { PANEL_SIZE = 1, FILL_RATIO = 6 };

struct spry_superlu {
  spry_arena arena;
  SuperMatrix L, U;
};

/* Whether the system would grant that much, which a limit on the address space may forbid. */
static bool can_allocate(double bytes) {
  enum { PIECES = 4 }; /* as SuperLU asks for it; Linux judges each by itself */
  void *volatile pieces[PIECES];
  bool can = true;
  for (int k = 0; k < PIECES; k++)
    can &= (pieces[k] = malloc((size_t)(bytes / PIECES) + 1)) != NULL;
  for (int k = 0; k < PIECES; k++) free(pieces[k]);
  return can;
}

#ifdef SPRY_HAVE_METIS
const char spry_lu_ordering[] = "nested dissection";
#define find_order spry_dissect
#else
const char spry_lu_ordering[] = "minimum degree";

static spry_status find_order(spry_context *ctx, const spry_graph *g, int32_t *order) {
  SPRY_ARENA(scratch, ctx);
  NCformat pattern = {g->offsets[g->nodes], NULL, (int32_t *)g->neighbours, (int32_t *)g->offsets};
  int32_t *places;
  SPRY_TAKE(&scratch, g->nodes, places);
  get_perm_c(MMD_AT_PLUS_A, &(SuperMatrix){SLU_NC, SLU_D, SLU_GE, g->nodes, g->nodes, &pattern},
             places);
  for (int32_t j = 0; j < g->nodes; j++) order[places[j]] = j;
  return SPRY_OK;
}
#endif

/* METIS too prints when it runs out. */
spry_status spry_order_for_lu(spry_context *ctx, const spry_graph *g, int32_t *order) {
  const double bytes = 64.0 * g->offsets[g->nodes] + 256.0 * g->nodes;
  if (!can_allocate(bytes))
    return SPRY_FAIL(SPRY_ERR_MEMORY, "out of host memory: precond=lu needs %.0f bytes to order",
                     bytes);
  return find_order(ctx, g, order);
}

/* A container may have less than the machine. */
static double memory_of(const spry_device *host) {
  double limit = host->memory_limit > 0 ? (double)host->memory_limit : HUGE_VAL;
  char text[32];
  FILE *file = fopen("/sys/fs/cgroup/memory.max", "r");
  if (!file) return limit;
  if (fgets(text, sizeof text, file) && strtod(text, NULL) > 0)
    limit = fmin(limit, strtod(text, NULL));
  (void)fclose(file);
  return limit;
}

spry_status spry_check_lu_fits(const spry_mat *A, spry_fill_counts fill) {
  const spry_device *host = spry_host(spry_mat_context(A));
  const double n = A->shape.rows, nnz = A->shape.nnz, entries = 2 * fill.entries - n;
  const double value = (double)spry_type_size(spry_lu_type(A)), index = sizeof(int32_t);
  const double first_size = sp_ienv(FILL_RATIO) * nnz,
               panel = (sp_ienv(PANEL_SIZE) + 4) * n * value;
  if (fmax(growth * fill.entries, fmax(first_size, panel)) > INT32_MAX)
    return SPRY_FAIL(
        SPRY_ERR_LIMIT,
        "precond=lu cannot factorise %.0f rows with %.0f entries, and %.0f or more in "
        "the factors, within SuperLU's 32-bit indices; try precond=amg or precond=ilut",
        n, nnz, entries);
  /* Only the part of the first arrays that the factors reach is ever touched. */
  const double work = 2 * panel + 3 * nnz * (value + index);
  const double touched = (1 + growth) * fill.entries * (value + index) + work;
  const double asked = 2 * fmax(first_size, growth * fill.entries) * (value + index) + work;
  const double spare = memory_of(host) - (double)host->memory->bytes;
  if (touched <= spare && can_allocate(asked)) return SPRY_OK;
  char supply[64] = "which the system refuses";
  if (touched > spare) snprintf(supply, sizeof supply, "and there are %.0f", fmax(spare, 0));
  return SPRY_FAIL(SPRY_ERR_MEMORY,
                   "out of host memory: precond=lu needs %.0f bytes for factors of %.0f or more "
                   "entries, %s; try precond=amg or precond=ilut",
                   touched > spare ? touched : asked, entries, supply);
}

static void describe(const spry_lu_matrix *B, spry_lu_factors *f) {
  const SCformat *L = f->owner->L.Store;
  const NCformat *U = f->owner->U.Store;
  f->supernode_of = L->col_to_sup, f->first_columns = L->sup_to_col;
  f->row_offsets = L->rowind_colptr, f->rows = L->rowind;
  f->value_offsets = L->nzval_colptr, f->values = L->nzval;
  f->upper = (spry_lu_matrix){B->type, B->n, U->colptr, U->rowind, U->nzval};
  f->entries = (int64_t)L->nzval_colptr[B->n] + U->colptr[B->n];
}

/* SuperLU merges the leaves of B's column elimination tree, but under an order that is meant for
 * B + B^T that tree has hardly any. So it gets a chain, which is right for any matrix. */
spry_status spry_factorise_lu(spry_context *ctx, const spry_lu_matrix *B, spry_lu_factors *f,
                              int32_t *zero) {
  SPRY_ARENA(scratch, ctx);
  const bool is_complex = spry_is_complex(B->type);
  int32_t *numbers, info;
  SPRY_NEW(f->owner);
  f->owner->arena.ctx = ctx;
  SPRY_TAKE(&f->owner->arena, B->n, f->places);
  SPRY_TAKE(&scratch, B->n + INT64_C(1), numbers);
  for (int32_t j = 0; j <= B->n; j++) numbers[j] = j;
  int32_t *const same_order = numbers, *const chain = numbers + 1;

  NCPformat columns = {B->offsets[B->n], B->values, B->rows, B->offsets, B->offsets + 1};
  SuperMatrix matrix = {SLU_NCP, is_complex ? SLU_Z : SLU_D, SLU_GE, B->n, B->n, &columns};
  superlu_options_t options;
  SuperLUStat_t statistics;
  GlobalLU_t arrays;
  set_default_options(&options);
  options.DiagPivotThresh = pivot_threshold;
  StatInit(&statistics);
  (is_complex ? zgstrf : dgstrf)(&options, &matrix, 1, sp_ienv(PANEL_SIZE), chain, NULL, 0,
                                 same_order, f->places, &f->owner->L, &f->owner->U, &arrays,
                                 &statistics, &info);
  StatFree(&statistics);
  if (!f->owner->U.Store)
    return SPRY_FAIL(SPRY_ERR_MEMORY,
                     "out of host memory: pivoting has filled precond=lu's factors");
  describe(B, f);
  *zero = info - 1;
  return SPRY_OK;
}

void spry_drop_lu(spry_lu_factors *f) {
  if (!f->owner) return;
  if (f->owner->L.Store) Destroy_SuperNode_Matrix(&f->owner->L);
  if (f->owner->U.Store) Destroy_CompCol_Matrix(&f->owner->U);
  spry_arena_free(&f->owner->arena);
  free(f->owner);
  *f = (spry_lu_factors){0};
}
