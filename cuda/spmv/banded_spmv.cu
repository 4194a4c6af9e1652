// SpMV on the banded layout.
#include "spmv/banded.cuh"
#include "spmv/tiles.cuh"

namespace spry {
namespace {

template <class T, bool is_deep> struct banded_layout : banded_view {
  static constexpr int depth = is_deep && sizeof(T) <= 8 ? band_diagonals : band_diagonals / 2;
  static constexpr int resident_blocks = is_deep || sizeof(T) > 8 ? 4 : most_resident_blocks;

  __device__ uint32_t fetch(uint32_t index) const { return index * warp_size + this_lane(); }
  __device__ uint32_t row_in(uint32_t i) const { return min(i, rows - 1); }

  // Where there is no entry, a lane loads whatever lies there and drops the product.
  template <class Finish> __device__ void multiply(uint32_t i, const T *x, Finish finish) const {
    if (i >= rows) return;
    T sum{};
    for (uint32_t n = 0; n < band_count; n++) {
      const band b = bands[n];
      const uint32_t present = load_once(masks + (n * pitch + i));
#pragma unroll
      for (int first = 0; first < band_diagonals; first += depth) {
        T value[depth], factor[depth];
#pragma unroll
        for (int d = 0; d < depth; d++) {
          const int32_t start = b.starts[first + d];
          value[d] = static_cast<const T *>(values)[start < 0 ? ~start : start + i];
          if constexpr (is_complex<T>)
            if (b.conjugated >> (first + d) & 1) value[d] = conj(value[d]);
          factor[d] = x[min(i + offsets[n * band_diagonals + first + d], cols - 1)];
        }
#pragma unroll
        for (int d = 0; d < depth; d++)
          add_term(present >> (first + d) & 1, value[d], factor[d], sum);
      }
    }
    finish(i, sum);
  }

  uint32_t tiles;
};

} // namespace

spry_status banded_spmv(spry_device *device, spry_type type, const banded_view &B,
                        launch_shape shape, const spmv_job &job) {
  const uint32_t tiles = B.pitch / warp_size;
  return with_type(type, [&](auto zero) {
    using T = decltype(zero);
    const auto run = [&](auto layout) {
      return multiply_tiles<T>(device, layout, shape.threads, job);
    };
    return shape.is_deep ? run(banded_layout<T, true>{B, tiles})
                         : run(banded_layout<T, false>{B, tiles});
  });
}

} // namespace spry
