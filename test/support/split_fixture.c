#include "split_fixture.h"

const split_form plain_forms[] = {{"additive", NULL}, {"multiplicative", NULL}, {NULL, NULL}};
const split_form schur_forms[] = {{"schur", "diagonal"}, {"schur", "lsc"},
                                  {"schur", "given"},    {"schur", "auto"},
                                  {"additive", "lsc"},   {"multiplicative", "diagonal"},
                                  {NULL, NULL}};

split_system renumbered(split_system s) {
  const int64_t n = s.list.rows, *place = shuffled(n);
  split_system moved = {no_entries(n, n, s.list.count), scratch(n, sizeof(int32_t))};
  for (int64_t i = 0; i < n; i++) moved.fields[place[i]] = s.fields[i];
  for (int64_t k = 0; k < s.list.count; k++)
    add_entry(&moved.list, place[s.list.row[k]], place[s.list.col[k]], s.list.value[k]);
  return moved;
}

split_system coupled_system(int64_t n, int fields) {
  const split_system s = {entries_in(dominant_square(n, 15)), scratch(n, sizeof(int32_t))};
  for (int64_t i = 0; i < n; i++) s.fields[i] = (int32_t)(i % fields);
  return renumbered(s);
}

/* Each constraint has an unknown of its own, and no row has only its diagonal entry. */
split_system random_saddle(int64_t n, bool is_stabilised) {
  const square A = dominant_square(n, 10);
  int32_t *fields = scratch(n, sizeof *fields);
  for (int64_t i = 1; i < n; i += 3) {
    fields[i] = 1;
    *cell(A, i, i - 1) = 8, *cell(A, i - 1, i) = 7, *cell(A, i + 1, i - 1) = 0.5;
    for (int64_t j = 1; j < n; j += 3) *cell(A, i, j) *= is_stabilised ? -0.25 : 0;
  }
  return renumbered((split_system){entries_in(A), fields});
}

/* The velocity along an axis, on the face after a cell, or -1 on the walls. */
static int64_t face(int64_t n, int axis, int64_t along, int64_t across) {
  if (along < 0 || along >= n - 1 || across < 0 || across >= n) return -1;
  return (axis * n + across) * (n - 1) + along;
}

static int64_t centre(int64_t n, int axis, int64_t along, int64_t across) {
  return 2 * n * (n - 1) + (axis == 0 ? across * n + along : along * n + across);
}

static void add_momentum(entries *list, flow f, int axis, int64_t along, int64_t across) {
  const int64_t n = f.n, i = face(n, axis, along, across);
  const double h = 1 / (double)n, turn = (axis == 0 ? 2 : -2) * f.wind * h;
  const double s = 2 * h * (double)(along + 1) - 1, t = h * (double)(2 * across + 1) - 1;
  const double wind[] = {turn * t * (1 - s * s), -turn * s * (1 - t * t)};
  double diagonal = f.mass * h * h;
  for (int k = 0; k < 4; k++) {
    const int direction = k / 2, step = k % 2 ? 1 : -1;
    const int64_t j =
        face(n, axis, along + (direction ? 0 : step), across + (direction ? step : 0));
    const double link =
        1 + (f.is_central ? -step * wind[direction] / 2 : fmax(0, -step * wind[direction]));
    diagonal += link + (j < 0 && direction); /* that wall is half a cell away */
    if (j >= 0) add_entry(list, i, j, -link);
  }
  add_entry(list, i, i, diagonal);
  for (int side = 0; side < 2; side++) {
    add_entry(list, i, centre(n, axis, along + side, across), 2 * side - 1);
    add_entry(list, centre(n, axis, along + side, across), i, 2 * side - 1);
  }
}

static entries with_last_fixed(entries all, flow f) {
  const int64_t last = all.rows - 1, rows = all.rows - (f.pressure == REMOVED);
  entries list = no_entries(rows, rows, all.count + 1);
  for (int64_t k = 0; k < all.count; k++)
    if (all.row[k] != last && (all.col[k] != last || f.pressure == PINNED_ROW))
      add_entry(&list, all.row[k], all.col[k], all.value[k]);
  if (f.pressure != REMOVED) add_entry(&list, last, last, 1);
  return list;
}

split_system staggered_flow(flow f) {
  const int64_t first = centre(f.n, 0, 0, 0), rows = first + f.n * f.n;
  split_system s = {no_entries(rows, rows, 9 * rows), scratch(rows, sizeof(int32_t))};
  for (int axis = 0; axis < 2; axis++)
    for (int64_t k = 0; k < f.n * (f.n - 1); k++)
      add_momentum(&s.list, f, axis, k % (f.n - 1), k / (f.n - 1));
  for (int64_t i = first; i < rows; i++) {
    s.fields[i] = 1;
    if (f.stabilisation != 0) add_entry(&s.list, i, i, -f.stabilisation);
  }
  if (f.pressure != FLOATING) s.list = with_last_fixed(s.list, f);
  return s;
}

number *consistent_rhs(entries list) { return reference_product(list, random_values(list.cols)); }

/* Blocks keep their places in matrices of A's size. */
typedef struct {
  square A;
  const int32_t *fields;
  bool is_exact;
} blocked;

static square sum(square X, number alpha, square Y) {
  const square Z = zero_square(X.n);
  for (int64_t k = 0; k < X.n * X.n; k++) Z.cells[k] = X.cells[k] + alpha * Y.cells[k];
  return Z;
}

static square times(square X, square Y) {
  const square Z = zero_square(X.n);
  for (int64_t i = 0; i < X.n; i++)
    for (int64_t k = 0; k < X.n; k++)
      for (int64_t j = 0; j < X.n && *cell(X, i, k) != 0; j++)
        *cell(Z, i, j) += *cell(X, i, k) * *cell(Y, k, j);
  return Z;
}

static square block(blocked b, int row_field, int column_field) {
  const square X = zero_square(b.A.n);
  for (int64_t k = 0; k < X.n * X.n; k++)
    if (b.fields[k / X.n] == row_field && b.fields[k % X.n] == column_field)
      X.cells[k] = b.A.cells[k];
  return X;
}

/* That of a diagonal block, or of its diagonal. */
static square inverse(blocked b, int field, square X, bool is_exact) {
  const square padded = zero_square(X.n);
  for (int64_t i = 0; i < X.n; i++)
    for (int64_t j = 0; j < X.n; j++)
      *cell(padded, i, j) = b.fields[i] != field ? i == j : is_exact || i == j ? *cell(X, i, j) : 0;
  b.A = inverse_of(padded);
  return block(b, field, field);
}

/* The Rayleigh quotient of what F's solver makes of the sums off its diagonal. */
static number mass_in(blocked b, square F) {
  number *x = scratch(F.n, sizeof *x), energy = 0, size = 0;
  for (int64_t k = 0; k < F.n * F.n; k++) x[k / F.n] -= k % (F.n + 1) ? F.cells[k] : 0;
  const number *v = reference_product(entries_in(inverse(b, 0, F, b.is_exact)), x);
  const number *product = reference_product(entries_in(F), v);
  for (int64_t i = 0; i < F.n; i++)
    energy += conjl(v[i]) * product[i], size += conjl(v[i]) * *cell(F, i, i) * v[i];
  return energy / size;
}

static square negative_on_field_1(blocked b, square S) {
  const square X = zero_square(b.A.n);
  int64_t k = 0;
  for (int64_t at = 0; at < X.n * X.n; at++)
    if (b.fields[at / X.n] == 1 && b.fields[at % X.n] == 1) X.cells[at] = -S.cells[k++];
  return X;
}

static square schur_inverse(blocked b, const char *name, square S) {
  const square F = block(b, 0, 0), C = block(b, 1, 1), W = inverse(b, 0, F, false);
  const square BW = times(block(b, 1, 0), W), WG = times(W, block(b, 0, 1));
  const square assembled = sum(C, -1, times(BW, block(b, 0, 1)));
  const square Z = inverse(b, 1, assembled, b.is_exact);
  if (!strcmp(name, "diagonal")) return Z;
  if (!strcmp(name, "given")) return inverse(b, 1, negative_on_field_1(b, S), b.is_exact);
  if (!strcmp(name, "lsc")) return times(Z, times(sum(C, -1, times(BW, times(F, WG))), Z));
  const square twice_skew = sum(F, -1, square_of(entries_after(SPRY_OP_T, entries_in(F))));
  return sum(sum(inverse(b, 1, assembled, false), mass_in(b, F), Z), -0.5,
             times(Z, times(BW, times(twice_skew, times(WG, Z)))));
}

square defined_split(split_system s, split_form form, bool is_exact, square S) {
  const blocked b = {square_of(s.list), s.fields, is_exact};
  const int side = !strcmp(form.split, "schur") ? -1 : !strcmp(form.split, "multiplicative");
  square T = zero_square(b.A.n);
  for (int i = 0; i < 8; i++) {
    const square solver = form.schur && i == 1 ? schur_inverse(b, form.schur, S)
                                               : inverse(b, i, block(b, i, i), is_exact);
    T = sum(T, 1, inverse(b, i, solver, true));
  }
  for (int64_t k = 0; k < T.n * T.n; k++)
    if (side * (s.fields[k / T.n] - s.fields[k % T.n]) > 0) T.cells[k] = b.A.cells[k];
  return inverse_of(T);
}
