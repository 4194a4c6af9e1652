// What becomes of a row of A x, whatever the layout: it is stored, relaxed or put in a dot product.
//
// A layout is cut into `tiles`, each one warp's work, and provides
//   fetch(index)               a tile's pattern, which no earlier kernel can still be writing
//   row_in(tile)               some row, at best the one that this lane will finish
//   multiply(tile, x, finish)  which calls finish(row, sum) once for each of the tile's rows
//   resident_blocks            for __launch_bounds__
#pragma once

#include "runtime/warp.cuh"
#include "spmv/layouts.cuh"
#include "vector/reduce.cuh"

namespace spry {

template <class T, class Layout>
__global__ void __launch_bounds__(block_size, Layout::resident_blocks)
    storing_kernel(const __grid_constant__ Layout layout, typed_spmv<T> args) {
  if (this_warp() >= layout.tiles) return;
  const auto tile = layout.fetch(this_warp());
  await_previous_kernel();
  layout.multiply(tile, args.x, [&](uint32_t row, T sum) { args.store(row, sum); });
}

template <class T> struct relaxation {
  explicit relaxation(const spry_relax_args &r)
      : keep(narrow_to<T>(r.keep)), weights(static_cast<const T *>(r.weights)),
        b(static_cast<const T *>(r.b)) {}
  T keep;
  const T *weights, *b;
};

// The row's own operands are fetched into L2 meanwhile, since no register is free to hold them.
template <class T, class Layout>
__global__ void __launch_bounds__(block_size, Layout::resident_blocks)
    relaxing_kernel(const __grid_constant__ Layout layout, typed_spmv<T> args, relaxation<T> r) {
  if (this_warp() >= layout.tiles) return;
  const auto tile = layout.fetch(this_warp());
  await_previous_kernel();
  prefetch(r.b + layout.row_in(tile));
  if (r.weights) prefetch(r.weights + layout.row_in(tile));
  layout.multiply(tile, args.x, [&](uint32_t row, T sum) {
    const T step = r.weights ? args.alpha * load_once(r.weights + row) : args.alpha;
    args.y[row] = r.keep * args.x[row] + step * (load_once(r.b + row) - sum);
  });
}

template <class T, class Layout>
__global__ void __launch_bounds__(block_size, Layout::resident_blocks)
    spmv_dot_kernel(const __grid_constant__ Layout layout, typed_spmv<T> args, uint32_t wave,
                    uint32_t turns, spry_scalar *block_sums) {
  __shared__ wide<T> onto_y[block_size], y_y[block_size]; // registers are all spent on loads
  onto_y[threadIdx.x] = y_y[threadIdx.x] = 0;
  const uint32_t step = wave * warps_in_block,
                 first = blockIdx.x / wave * turns * step + this_warp() % step,
                 end = min(first + turns * step, layout.tiles);
  await_previous_kernel();
  if (args.scalars->stop) return;
  for (uint32_t index = first; index < end; index += step)
    layout.multiply(layout.fetch(index), args.x, [&](uint32_t row, T sum) {
      onto_y[threadIdx.x] += inner(args.onto[row], sum);
      y_y[threadIdx.x] += inner(sum, sum);
      args.y[row] = sum;
    });
  const wide<T> sums[] = {onto_y[threadIdx.x], y_y[threadIdx.x]};
  leave_block_sums<2>(sums, block_sums);
}

// Each warp takes a few tiles, so that there are few sums to add up. A wave of blocks, as many as
// run at once, takes neighbouring tiles at each turn, so that what they share is still in L2.
template <class T, class Layout>
spry_status spmv_dot(spry_device *device, const Layout &layout, const spry_spmv_dot_args &args) {
  const gpu &state = gpu_of(device);
  const unsigned most = blocks_for(layout.tiles, warps_in_block);
  const unsigned wave = std::min<unsigned>(most, state.multiprocessors * Layout::resident_blocks);
  const unsigned waves = blocks_for(most, wave);
  const unsigned turns = std::max(4U, blocks_for(waves, max_sum_blocks / wave));
  const unsigned blocks = blocks_for(waves, turns) * wave;
  SPRY_TRY(launch(device, spmv_dot_kernel<T, Layout>, blocks, block_size, layout,
                  typed_spmv<T>(args), wave, turns, state.block_sums));
  return finish_sums(device, blocks, 2, args.update, args.scalars);
}

template <class T, class Layout>
spry_status multiply_tiles(spry_device *device, const Layout &layout, int threads,
                           const spmv_job &job) {
  if (const auto *dot = std::get_if<spry_spmv_dot_args>(&job))
    return spmv_dot<T>(device, layout, *dot);
  const unsigned blocks = blocks_for(layout.tiles, threads / warp_size);
  if (const auto *r = std::get_if<spry_relax_args>(&job))
    return launch(device, relaxing_kernel<T, Layout>, blocks, threads, layout, typed_spmv<T>(*r),
                  relaxation<T>(*r));
  return launch(device, storing_kernel<T, Layout>, blocks, threads, layout,
                typed_spmv<T>(std::get<spry_dense_operands>(job)));
}

// A choice, not a branch, so that the loads before it are issued together.
template <class T> __device__ void add_term(bool present, T value, T factor, T &sum) {
  const T more = sum + value * factor;
  sum = present ? more : sum;
}

} // namespace spry
