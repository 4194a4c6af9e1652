// SpMV on the patch layout.
#include "spmv/patches.cuh"
#include "spmv/tiles.cuh"

namespace spry {
namespace {

// What becomes of a row's sum. `fetch` loads what that needs, before the sum is begun.

template <class T> struct storing {
  struct operands {};
  __device__ operands fetch(uint32_t) const { return {}; }
  __device__ void finish(uint32_t row, operands, T, T sum) { args.store(row, sum); }
  typed_spmv<T> args;
};

template <class T> struct relaxing {
  struct operands {
    T weight, b;
  };
  __device__ operands fetch(uint32_t row) const {
    return {r.weights ? r.weights[row] : T{1}, r.b[row]};
  }
  __device__ void finish(uint32_t row, operands o, T x, T sum) {
    args.y[row] = r.keep * x + args.alpha * o.weight * (o.b - sum);
  }
  typed_spmv<T> args;
  relaxation<T> r;
};

template <class T> struct dotting {
  using operands = T;
  __device__ T fetch(uint32_t row) const { return args.onto == args.x ? T{} : args.onto[row]; }
  __device__ void finish(uint32_t row, T onto, T x, T sum) {
    sums[0] += inner(args.onto == args.x ? x : onto, sum);
    sums[1] += inner(sum, sum);
    args.y[row] = sum;
  }
  typed_spmv<T> args;
  spry_scalar *block_sums;
  wide<T> sums[2];
};

// A lane's way along the strips of a slice. `add` takes so many, with all of their loads at once.
template <class T, int entries> struct strips {
  static constexpr int width = entries, register_bytes = sizeof(T) * width + 4;

  __device__ strips(const patches_view &V, size_t first, uint32_t)
      : indices(V.indices + first),
        values(static_cast<const T *>(V.values) + (first - this_lane()) * width + this_lane()) {}

  __device__ T finish(T, T sum) const { return sum; }

  template <int count> __device__ T add(const T *near_x, T sum) {
    T value[count * width];
    uint32_t index[count];
#pragma unroll
    for (int d = 0; d < count; d++) index[d] = load_once(indices + d * warp_size);
#pragma unroll
    for (int k = 0; k < count * width; k++) value[k] = load_once(values + k * warp_size);
    __syncwarp(); // or the compiler would trade loads in flight for registers
#pragma unroll
    for (int k = 0; k < count * width; k++) sum += value[k] * near_x[index[k / width] + k % width];
    indices += count * warp_size, values += count * width * warp_size;
    return sum;
  }

  const uint16_t *indices;
  const T *values;
};

struct short_strips {
  static constexpr int width = 1, register_bytes = 4;

  __device__ short_strips(const patches_view &V, size_t first, uint32_t place)
      : links(static_cast<const uint32_t *>(V.values) + first),
        remainder(load_once(V.remainders + place)) {}

  __device__ float finish(float x, float sum) const { return sum + remainder * x; }

  template <int count> __device__ float add(const float *near_x, float sum) {
    uint32_t link[count];
#pragma unroll
    for (int d = 0; d < count; d++) link[d] = load_once(links + d * warp_size);
    __syncwarp();
#pragma unroll
    for (int d = 0; d < count; d++)
      sum += __uint_as_float(link[d] & ~index_bits) * near_x[link[d] & index_bits];
    links += count * warp_size;
    return sum;
  }

  const uint32_t *links;
  float remainder;
};

// Long rows want deep rounds of loads, and short ones more warps.
template <class T, class Strips, bool is_deep> struct patch_kernel {
  static constexpr int width = Strips::width,
                       depth = std::max<int>((is_deep ? 144 : 72) / Strips::register_bytes, 2);
  static constexpr int resident_blocks = is_deep || sizeof(T) > 8 ? 4 : most_resident_blocks;

  __device__ static void gather(const patches_view &V, const patch &p, const T *x, T *near_x) {
    constexpr int at_once = 4;
    const uint32_t count = p.rows + p.halo * width;
    if (threadIdx.x < width) near_x[threadIdx.x] = T{};
    for (uint32_t first = threadIdx.x; first < count; first += at_once * blockDim.x) {
      uint32_t columns[at_once];
      T values[at_once];
#pragma unroll
      for (int d = 0; d < at_once; d++) {
        const uint32_t k = min(first + d * blockDim.x, count - 1), beyond = k - p.rows;
        const int32_t *listed =
            k >= p.rows ? V.halos + (p.first_halo + beyond / width) : V.order + (p.first_place + k);
        columns[d] = k >= p.rows || V.order ? *listed : p.first_place + k;
        if (width > 1 && k >= p.rows) columns[d] += beyond % width;
      }
#pragma unroll
      for (int d = 0; d < at_once; d++) values[d] = x[columns[d]];
#pragma unroll
      for (int d = 0; d < at_once; d++)
        near_x[width + min(first + d * blockDim.x, count - 1)] = values[d];
    }
  }

  template <int most>
  __device__ static T add_up_to(int count, Strips &row, const T *near_x, T sum) {
    if constexpr (most > 1)
      if (count < most) return add_up_to<most - 1>(count, row, near_x, sum);
    return row.template add<most>(near_x, sum);
  }

  template <class Job>
  __device__ static void multiply(const patches_view &V, uint32_t number, const patch &p,
                                  Job &job) {
    extern __shared__ uint4 memory[];
    T *near_x = reinterpret_cast<T *>(memory);
    gather(V, p, job.args.x, near_x);
    __syncthreads();
    for_each_slice(number, p, [&](uint32_t local_row, uint32_t slice) {
      const uint32_t place = p.first_place + min(local_row, p.rows - 1),
                     row = V.order ? V.order[place] : place;
      const auto operands = job.fetch(row);
      Strips links(V, size_t{warp_size} * V.slices[slice] + this_lane(), place);
      T sum{};
      for (int left = V.slices[slice + 1] - V.slices[slice]; left > 0; left -= depth)
        sum = add_up_to<depth>(left, links, near_x, sum);
      const T x = near_x[width + place - p.first_place];
      if (local_row < p.rows) job.finish(row, operands, x, links.finish(x, sum));
    });
  }
};

template <class Kernel, class Job>
__global__ void __launch_bounds__(block_size, Kernel::resident_blocks)
    patches_kernel(const __grid_constant__ patches_view V, Job job) {
  const patch p = V.patches[blockIdx.x];
  await_previous_kernel();
  Kernel::multiply(V, blockIdx.x, p, job);
}

// A block takes several patches if there would be too many sums.
template <class Kernel, class T>
__global__ void __launch_bounds__(block_size, Kernel::resident_blocks)
    patches_dot_kernel(const __grid_constant__ patches_view V, dotting<T> job, uint32_t in_block) {
  await_previous_kernel();
  if (job.args.scalars->stop) return;
  for (uint32_t n = blockIdx.x * in_block; n < min((blockIdx.x + 1) * in_block, V.count); n++) {
    const patch p = V.patches[n];
    Kernel::multiply(V, n, p, job);
    __syncthreads();
  }
  leave_block_sums<2>(job.sums, job.block_sums);
}

template <class T, class Kernel, class Job>
spry_status start(spry_device *device, const patches_view &V, Job job) {
  return launch_with_memory(device, patches_kernel<Kernel, Job>, V.count, block_size,
                            V.most_columns * sizeof(T), V, job);
}

template <class T, class Kernel>
spry_status run(spry_device *device, const patches_view &V, const spmv_job &job) {
  if constexpr (!std::is_same_v<T, i32>) {
    if (const auto *r = std::get_if<spry_relax_args>(&job))
      return start<T, Kernel>(device, V, relaxing<T>{typed_spmv<T>(*r), relaxation<T>(*r)});
    if (const auto *dot = std::get_if<spry_spmv_dot_args>(&job)) {
      const uint32_t in_block = blocks_for(V.count, max_sum_blocks),
                     blocks = blocks_for(V.count, in_block);
      SPRY_TRY(launch_with_memory(
          device, patches_dot_kernel<Kernel, T>, blocks, block_size, V.most_columns * sizeof(T), V,
          dotting<T>{typed_spmv<T>(*dot), gpu_of(device).block_sums, {}}, in_block));
      return finish_sums(device, blocks, 2, dot->update, dot->scalars);
    }
  }
  return start<T, Kernel>(device, V, storing<T>{typed_spmv<T>(std::get<spry_dense_operands>(job))});
}

} // namespace

spry_status patches_spmv(spry_device *device, spry_type type, const patches_view &V, bool is_deep,
                         const spmv_job &job) {
  ++*device->calls;
  if (V.remainders) {
    const spry_relax_args &r = std::get<spry_relax_args>(job);
    return start<float, patch_kernel<float, short_strips, false>>(
        device, V, relaxing<float>{typed_spmv<float>(r), relaxation<float>(r)});
  }
  return with_type(type, [&](auto zero) {
    using T = decltype(zero);
    if (V.width > 1) return run<T, patch_kernel<T, strips<T, 3>, true>>(device, V, job);
    return is_deep ? run<T, patch_kernel<T, strips<T, 1>, true>>(device, V, job)
                   : run<T, patch_kernel<T, strips<T, 1>, false>>(device, V, job);
  });
}

} // namespace spry
