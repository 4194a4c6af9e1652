#include "amg_fixture.h"

int64_t iterations_of(spry_solver *solver, spry_mat *A) {
  const int64_t n = spry_mat_rows(A);
  const spry_report report = solve(solver, constant(n, 1), constant(n, 0));
  CHECK_THAT(report.converged, "%s after %d iterations, at %g", spry_reason_name(report.reason),
             (int)report.iterations, report.residual);
  return report.iterations;
}

spry_level level_of(const spry_mat *M, int64_t k) {
  spry_level level;
  OK(spry_precond_level_describe(M, k, &level));
  return level;
}

double complexity_of(const spry_mat *M) {
  int64_t total = 0;
  for (int64_t k = 0; k < spry_precond_level_count(M); k++) total += level_of(M, k).entries;
  return (double)total / (double)level_of(M, 0).entries;
}

typedef struct {
  double complex place;
  int64_t row; /* -1 on the border */
} point;

static void add_triangle(entries *list, const point *const *corners) {
  double complex edges[3];
  for (int k = 0; k < 3; k++) edges[k] = corners[(k + 1) % 3]->place - corners[(k + 2) % 3]->place;
  const double area = fabs(cimag(conj(edges[0]) * edges[1])) / 2;
  for (int k = 0; k < 3; k++)
    for (int l = 0; l < 3; l++)
      if (corners[k]->row >= 0 && corners[l]->row >= 0)
        add_entry(list, corners[k]->row, corners[l]->row,
                  creal(conj(edges[k]) * edges[l]) / (4 * area));
}

entries mesh_laplacian(int64_t n) {
  const int64_t side = n + 2, *rows = shuffled(n * n);
  point *points = scratch(side * side, sizeof *points);
  for (int64_t y = 0; y < side; y++)
    for (int64_t x = 0; x < side; x++) {
      const bool is_inside = x > 0 && y > 0 && x <= n && y <= n;
      const double complex shake = (double)random_below(100) + I * (double)random_below(100);
      points[y * side + x] =
          (point){(double)x + I * (double)y + shake / 210, is_inside ? *rows++ : -1};
    }
  entries list = no_entries(n * n, n * n, 18 * side * side);
  for (int64_t y = 0; y <= n; y++)
    for (int64_t x = 0; x <= n; x++) {
      const point *p = points + y * side + x;
      const point *const around[] = {p, p + 1, p + side + 1, p + side, p, p + 1};
      const int64_t cut = random_below(2);
      add_triangle(&list, around + cut);
      add_triangle(&list, around + cut + 2);
    }
  return list;
}

entries plane(int64_t n, number rightwards, number leftwards) {
  entries list = no_entries(n * n, n * n, 5 * n * n);
  for (int64_t i = 0; i < n * n; i++) {
    if (i >= n) add_entry(&list, i, i - n, -1);
    if (i % n > 0) add_entry(&list, i, i - 1, -leftwards);
    add_entry(&list, i, i, 2 + cabsl(rightwards) + cabsl(leftwards));
    if (i % n < n - 1) add_entry(&list, i, i + 1, -rightwards);
    if (i < n * n - n) add_entry(&list, i, i + n, -1);
  }
  return list;
}

entries stretched_grid(int64_t n, double aspect) {
  const double stiffness[] = {-1, 2, -1}, mass[] = {1, 4, 1};
  entries list = no_entries(n * n, n * n, 9 * n * n);
  for (int64_t i = 0; i < n * n; i++)
    for (int k = 0; k < 9; k++) {
      const int64_t x = i % n + k % 3 - 1, y = i / n + k / 3 - 1;
      if (x < 0 || y < 0 || x == n || y == n) continue;
      add_entry(&list, i, y * n + x,
                stiffness[k % 3] * mass[k / 3] * aspect + mass[k % 3] * stiffness[k / 3] / aspect);
    }
  return list;
}

entries by_component(entries list, int64_t size) {
  const int64_t nodes = list.rows / size;
  entries moved = no_entries(list.rows, list.cols, list.count);
  for (int64_t k = 0; k < list.count; k++)
    add_entry(&moved, list.row[k] % size * nodes + list.row[k] / size,
              list.col[k] % size * nodes + list.col[k] / size, list.value[k]);
  return moved;
}
