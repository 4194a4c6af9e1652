// A torch circles over an insulated plate that conducts better where it is hot. Each implicit Euler
// step assembles linear finite elements on the GPU, into a fixed pattern, and solves there. In the
// loop, only scalars cross to or from the host.
//   nvcc moving_source.cu $(pkg-config --cflags --libs-only-L spry) -lspry && ./a.out
#include <spry.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

constexpr int side = 200, nodes = side * side, triangles = 2 * (side - 1) * (side - 1);
constexpr int steps = 60, block = 256;
constexpr double dt = 1e-3, power = 10, torch_width = 0.05;

static void check(spry_status status) {
  if (status == SPRY_OK) return;
  fprintf(stderr, "%s\n", spry_last_error());
  exit(EXIT_FAILURE);
}

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(EXIT_FAILURE);
}

struct mesh {
  const double *x, *y;
  const int32_t *corners; // three for each triangle, anticlockwise

  // The edge across from corner k of triangle t.
  __host__ __device__ double2 edge(int t, int k) const {
    const int from = corners[3 * t + (k + 1) % 3], to = corners[3 * t + (k + 2) % 3];
    return {x[to] - x[from], y[to] - y[from]};
  }

  __host__ __device__ double area(int t) const {
    return (edge(t, 0).x * edge(t, 1).y - edge(t, 0).y * edge(t, 1).x) / 2;
  }
};

// Each triangle writes its own 3 x 3 matrix, of lumped mass plus dt times stiffness. Spry adds up
// those that meet in an entry, so there are no atomics here, and runs repeat bit for bit.
__global__ void assemble(mesh m, const double *u, double *values) {
  const int t = blockIdx.x * block + threadIdx.x;
  if (t >= triangles) return;
  const int32_t *corner = m.corners + 3 * t;
  const double conductivity = 1 + (u[corner[0]] + u[corner[1]] + u[corner[2]]) / 3;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      const double2 a = m.edge(t, i), b = m.edge(t, j);
      const double stiffness = conductivity * (a.x * b.x + a.y * b.y) / (4 * m.area(t));
      values[9 * t + 3 * i + j] = (i == j ? m.area(t) / 3 : 0) + dt * stiffness;
    }
}

// b is the heat that each node has, plus what the torch gives it in one step.
__global__ void heat_up(mesh m, const double *mass, const double *u, double angle, double *b) {
  const int i = blockIdx.x * block + threadIdx.x;
  if (i >= nodes) return;
  const double distance = hypot(m.x[i] - cos(angle) / 4, m.y[i] - sin(angle) / 4) / torch_width;
  const double source = power * exp(-distance * distance) / (M_PI * torch_width * torch_width);
  b[i] = mass[i] * (u[i] + dt * source);
}

// Jittered points on a unit square, numbered at random. Each cell is cut along either diagonal.
static void make_mesh(double *x, double *y, int32_t *corners) {
  std::mt19937 random;
  std::uniform_real_distribution<double> jitter(-0.2, 0.2);
  std::vector<int32_t> name(nodes);
  std::iota(name.begin(), name.end(), 0);
  std::shuffle(name.begin(), name.end(), random);
  for (int k = 0; k < nodes; k++) {
    x[name[k]] = (k % side + jitter(random)) / (side - 1) - 0.5;
    y[name[k]] = (k / side + jitter(random)) / (side - 1) - 0.5;
    if (k % side == side - 1 || k / side == side - 1) continue;
    const int cell[] = {k, k + 1, k + side + 1, k + side}, turn = random() % 2;
    for (int corner : {0, 1, 2, 0, 2, 3}) *corners++ = name[cell[(corner + turn) % 4]];
  }
}

// The pattern lists its pairs in the order in which `assemble` writes their values.
static spry_mat *make_matrix(spry_context *ctx, const int32_t *corners) {
  std::vector<int32_t> rows, cols;
  for (int k = 0; k < 9 * triangles; k++) {
    rows.push_back(corners[k / 3]);
    cols.push_back(corners[k / 9 * 3 + k % 3]);
  }
  spry_mat *A;
  check(spry_mat_from_pattern(ctx, SPRY_F64, SPRY_CSR, nodes, nodes, 9 * triangles, SPRY_I32, 0,
                              rows.data(), cols.data(), SPRY_REPEATS_ADD, &A));
  return A;
}

template <class T> static T *upload(const std::vector<T> &array) {
  T *copy;
  check(cudaMalloc(&copy, array.size() * sizeof(T)));
  check(cudaMemcpy(copy, array.data(), array.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

static int64_t bytes_moved(const spry_context *ctx) {
  spry_counters counters;
  check(spry_context_counters(ctx, &counters));
  return counters.upload_bytes + counters.download_bytes;
}

int main() {
  std::vector<double> x(nodes), y(nodes), mass(nodes);
  std::vector<int32_t> corners(3 * triangles);
  make_mesh(x.data(), y.data(), corners.data());
  const mesh on_host{x.data(), y.data(), corners.data()};
  for (int k = 0; k < 3 * triangles; k++) mass[corners[k]] += on_host.area(k / 3) / 3;

  // The kernels go on the default stream, so Spry's work does too.
  spry_context *ctx;
  check(spry_context_create_on_stream("backend=cuda", nullptr, &ctx));
  const mesh m{upload(x), upload(y), upload(corners)};
  double *masses = upload(mass), *values = upload(std::vector<double>(9 * triangles));
  spry_mat *A = make_matrix(ctx, corners.data());
  spry_vec *u, *b, *weights;
  check(spry_vec_create(ctx, SPRY_F64, nodes, &u));
  check(spry_vec_create(ctx, SPRY_F64, nodes, &b));
  check(spry_vec_wrap(ctx, SPRY_F64, nodes, SPRY_ON_DEVICE, masses, &weights));

  spry_solver *solver = nullptr;
  bool strays = false;
  for (int step = 1; step <= steps; step++) {
    const int64_t moved_before = bytes_moved(ctx);
    const double *temperature;
    double *right_side, heat;
    check(spry_vec_view_f64(u, SPRY_ON_DEVICE, &temperature));
    check(spry_vec_overwrite_f64(b, SPRY_ON_DEVICE, &right_side));
    assemble<<<triangles / block + 1, block>>>(m, temperature, values);
    heat_up<<<nodes / block + 1, block>>>(m, masses, temperature, 0.02 * step, right_side);
    check(cudaGetLastError());
    check(spry_vec_release(u));
    check(spry_vec_release(b));
    check(spry_mat_set_values(A, SPRY_ON_DEVICE, values));

    // Each solve starts from the best combination of the last 8 solutions, and keeps the
    // preconditioner of an earlier matrix while that is cheaper than a refresh. The coarsest
    // matrix is inverted on the GPU as one block; by default LAPACK would do that on the host.
    const char *options = "method=cg precond=amg guesses=8 lag=1 coarsest=32 "
                          "coarse.precond=block-jacobi coarse.block_size=32";
    spry_report report;
    if (!solver) check(spry_solver_create(A, options, &solver));
    check(spry_solve(solver, b, u, &report));

    // The plate must hold all that the torch has given. After the first step, which uploads the
    // pattern, all transfers together must be a small part of one vector.
    check(spry_vec_dot(weights, u, &heat));
    const int moved = bytes_moved(ctx) - moved_before;
    strays |= !(report.converged && fabs(heat / (power * dt * step) - 1) < 1e-3);
    strays |= step > 1 && moved >= nodes * int{sizeof(double)} / 20;
    if (step <= 2 || step % 10 == 0)
      printf("step %2d: %2d iterations, heat %.4f, %d bytes moved\n", step, (int)report.iterations,
             heat, moved);
  }

  spry_solver_destroy(solver);
  spry_mat_destroy(A);
  for (spry_vec *each : {u, b, weights}) spry_vec_destroy(each);
  spry_context_destroy(ctx);
  return strays ? EXIT_FAILURE : EXIT_SUCCESS;
}
