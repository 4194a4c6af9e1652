// The banded layout, for a matrix that lies on a few diagonals. Each has a value for every row, and
// a bit that says whether the entry exists, so no load waits for an index.
#pragma once

#include "spmv/layouts.cuh"

namespace spry {

constexpr int most_diagonals = 128;
constexpr int band_diagonals = 8; // which share a byte of each row's mask

// Where some diagonals read their values: row i's is at start + i, which may be in the diagonal
// that mirrors it and is still in the cache. A negative start is the complement of a constant's
// place.
struct alignas(16) band {
  int32_t starts[band_diagonals];
  uint32_t conjugated; // a bit for each
};

// Even a load that all lanes share takes its turn in L1, so the offsets are kernel parameters.
struct banded_view {
  uint32_t rows, cols, pitch, band_count;
  band *bands;                     // on the device, so that a graph outlasts new values
  uint8_t *masks;                  // a run of `pitch` for each band
  void *values;                    // and one for each diagonal
  int32_t offsets[most_diagonals]; // of a row's column from the row
};

spry_status banded_spmv(spry_device *device, spry_type type, const banded_view &B,
                        launch_shape shape, const spmv_job &job);

} // namespace spry
