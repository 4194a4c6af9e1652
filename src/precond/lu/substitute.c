/* Substitution with the factors. SuperLU's own would allocate each time, and exit if that failed.
 */
#include "precond/lu/direct.h"

/* Each loop is inlined for a constant type, which takes the tests on it out. */
#define TYPED static inline __attribute__((always_inline))

typedef struct {
  spry_lu_run far, near, below; /* U's outside the supernode, U's within it, and L's */
  void *pivot;
} column;

static spry_lu_run column_of(const spry_lu_matrix *B, int32_t j) {
  const int32_t first = B->offsets[j];
  return (spry_lu_run){B->offsets[j + 1] - first, B->rows + first,
                       spry_lu_element(B->type, B->values, first)};
}

static column factor_column(const spry_lu_factors *f, int32_t j) {
  const spry_type type = f->upper.type;
  const int32_t first = f->first_columns[f->supernode_of[j]], above = j - first;
  const int32_t *rows = f->rows + f->row_offsets[first];
  const int32_t length = f->value_offsets[j + 1] - f->value_offsets[j];
  void *values = spry_lu_element(type, f->values, f->value_offsets[j]);
  return (column){column_of(&f->upper, j),
                  {above, rows, values},
                  {length - above - 1, rows + above + 1, spry_lu_element(type, values, above + 1)},
                  spry_lu_element(type, values, above)};
}

void *spry_lu_pivot(const spry_lu_factors *f, int32_t j) { return factor_column(f, j).pivot; }

TYPED void take_product(spry_type type, spry_lu_run run, int32_t k, spry_scalar factor,
                        spry_scalar *from) {
  *from = spry_minus(*from, spry_multiply(type, spry_load(type, run.values, k), factor));
}

TYPED void subtract_as(spry_type type, spry_lu_run run, bool is_transposed, int32_t j,
                       const void *x, void *y) {
  if (is_transposed) {
    spry_scalar sum = spry_load(type, y, j);
    for (int32_t k = 0; k < run.count; k++)
      take_product(type, run, k, spry_load(type, x, run.rows[k]), &sum);
    spry_store(type, y, j, sum);
    return;
  }
  const spry_scalar factor = spry_load(type, x, j);
  for (int32_t k = 0; k < run.count; k++) {
    spry_scalar element = spry_load(type, y, run.rows[k]);
    take_product(type, run, k, factor, &element);
    spry_store(type, y, run.rows[k], element);
  }
}

/* y -= C x, where C has only this run, as its column j or else as its row j. */
static void subtract(spry_type type, spry_lu_run run, bool is_transposed, int32_t j, const void *x,
                     void *y) {
  if (type == SPRY_C64)
    subtract_as(SPRY_C64, run, is_transposed, j, x, y);
  else
    subtract_as(SPRY_F64, run, is_transposed, j, x, y);
}

void spry_lu_subtract(const spry_lu_matrix *B, bool is_transposed, void *x, void *r) {
  for (int32_t j = 0; j < B->n; j++) subtract(B->type, column_of(B, j), is_transposed, j, x, r);
}

static void solve_lower(const spry_lu_factors *f, bool is_transposed, void *x) {
  for (int32_t k = 0; k < f->upper.n; k++) {
    const int32_t j = is_transposed ? f->upper.n - 1 - k : k;
    subtract(f->upper.type, factor_column(f, j).below, is_transposed, j, x, x);
  }
}

static void divide(spry_type type, const void *pivot, int32_t j, void *x) {
  spry_store(type, x, j, spry_over(spry_load(type, x, j), spry_load(type, pivot, 0)));
}

static void solve_upper(const spry_lu_factors *f, bool is_transposed, void *x) {
  const spry_type type = f->upper.type;
  for (int32_t k = 0; k < f->upper.n; k++) {
    const int32_t j = is_transposed ? k : f->upper.n - 1 - k;
    const column c = factor_column(f, j);
    if (!is_transposed) divide(type, c.pivot, j, x);
    subtract(type, c.far, is_transposed, j, x, x);
    subtract(type, c.near, is_transposed, j, x, x);
    if (is_transposed) divide(type, c.pivot, j, x);
  }
}

void spry_lu_substitute(const spry_lu_factors *f, bool is_transposed, void *b, void *x) {
  const spry_type type = f->upper.type;
  if (is_transposed) {
    solve_upper(f, true, b);
    solve_lower(f, true, b);
    for (int32_t i = 0; i < f->upper.n; i++)
      spry_store(type, x, i, spry_load(type, b, f->places[i]));
  } else {
    for (int32_t i = 0; i < f->upper.n; i++)
      spry_store(type, x, f->places[i], spry_load(type, b, i));
    solve_lower(f, false, x);
    solve_upper(f, false, x);
  }
}
