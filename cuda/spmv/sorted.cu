// The sorted layout, for graphs, whose SpMVs spend their time gathering x. The entries are cut into
// equal chunks, with no regard to rows, and each chunk is stored in the order of its columns, so
// that a warp's loads of x share cache lines. A block puts the products back in row order in shared
// memory, and sums them there.
#include "runtime/warp.cuh"
#include "spmv/layouts.cuh"

#include <cstdio>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

namespace spry {
namespace {

// Longer chunks share more lines of x. Two are resident at once, and leave a third of L1 to x.
constexpr int threads = 512, resident_chunks = 2;

template <int length> struct cut {
  static constexpr int run = length, entries = threads * run, cells = threads * (run + 1);
  // A gap after each thread's run keeps the threads on different banks.
  static __device__ uint32_t cell_of(uint32_t k) { return k + k / run; }
  static __device__ uint32_t entry_in(uint32_t cell) { return cell - cell / (run + 1); }
};

template <class T> using cut_for = cut<sizeof(T) <= 8 ? 16 : 8>;

struct sorted_view {
  uint32_t chunks;
  int32_t *offsets;    // as CSR's
  int32_t *first_rows; // of those that end in each chunk
  uint32_t *columns;
  uint16_t *cells; // where each product goes
  uint16_t *ends;  // a bit for each product of a thread's run that is its row's last
  void *values;
  void *heads, *tails; // each chunk's part of the rows that come in from before, and that go on
};

// The first of the rows from `low` up to `high` that ends after the entry.
__device__ int32_t row_with(const sorted_view &S, uint32_t entry, int32_t low, int32_t high) {
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    if (S.offsets[middle + 1] > entry)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

__device__ int32_t slot_of(const spry_sparse &A, const sorted_view &S, uint32_t entry) {
  if (A.placing == SPRY_UNSLICED) return entry;
  const int32_t i = row_with(S, entry, S.first_rows[blockIdx.x], S.first_rows[blockIdx.x + 1]);
  return spry_slot(&A, spry_padded_row(&A, i), entry - S.offsets[i]);
}

__global__ void lengths_kernel(spry_sparse A, sorted_view S) {
  await_previous_kernel();
  if (this_thread() < A.rows) S.offsets[this_thread()] = spry_row_at(&A, this_thread()).length;
}

template <class Cut> __global__ void cut_kernel(int32_t rows, sorted_view S, int32_t *most_rows) {
  await_previous_kernel();
  const uint32_t c = this_thread();
  if (c > S.chunks) return;
  const auto first_row = [&](uint32_t c) { return c ? row_with(S, c * Cut::entries, 0, rows) : 0; };
  S.first_rows[c] = first_row(c);
  if (c > 0) atomicMax(most_rows, S.first_rows[c] - first_row(c - 1));
}

// The last chunk is filled up with zeros in column 0, which come after the last row's end.
template <class Cut>
__global__ void __launch_bounds__(threads)
    sort_kernel(const __grid_constant__ spry_sparse A, sorted_view S, int column_bits) {
  using sort = cub::BlockRadixSort<uint32_t, threads, Cut::run, uint16_t>;
  __shared__ typename sort::TempStorage storage;
  __shared__ uint32_t ends[threads];
  await_previous_kernel();
  const uint32_t c = blockIdx.x, start = c * Cut::entries;
  ends[threadIdx.x] = 0;
  __syncthreads();
  for (uint32_t i = S.first_rows[c] + threadIdx.x; i < S.first_rows[c + 1]; i += threads) {
    const uint32_t last = S.offsets[i + 1] - 1 - start;
    if (S.offsets[i + 1] > S.offsets[i]) atomicOr(ends + last / Cut::run, 1 << last % Cut::run);
  }
  uint32_t columns[Cut::run];
  uint16_t cells[Cut::run];
#pragma unroll
  for (int d = 0; d < Cut::run; d++) {
    const uint32_t k = d * threads + threadIdx.x;
    columns[d] = start + k < A.nnz ? A.columns[slot_of(A, S, start + k)] : 0;
    cells[d] = Cut::cell_of(k);
  }
  sort(storage).SortBlockedToStriped(columns, cells, 0, column_bits);
#pragma unroll
  for (int d = 0; d < Cut::run; d++) {
    S.columns[start + d * threads + threadIdx.x] = columns[d];
    S.cells[start + d * threads + threadIdx.x] = cells[d];
  }
  S.ends[c * threads + threadIdx.x] = ends[threadIdx.x];
}

template <class T, class Cut = cut_for<T>>
__global__ void __launch_bounds__(threads)
    values_kernel(const __grid_constant__ spry_sparse A, sorted_view S) {
  await_previous_kernel();
  const uint32_t start = blockIdx.x * Cut::entries;
#pragma unroll 4
  for (uint32_t k = start + threadIdx.x; k < start + Cut::entries; k += threads) {
    const uint32_t entry = start + Cut::entry_in(S.cells[k]);
    static_cast<T *>(S.values)[k] =
        entry < A.nnz ? static_cast<const T *>(A.values)[slot_of(A, S, entry)] : T{};
  }
}

// Of some products, the sum of those after the last end of a row.
template <class T> struct remainder {
  T sum;
  bool has_end;

  __device__ remainder operator+(remainder later) const {
    return later.has_end ? later : remainder{sum + later.sum, has_end};
  }
};

// Leaves each row's sum in the place of its last product, and returns what is left over.
template <class T, class Cut = cut_for<T>> __device__ T sum_rows(T *products, uint32_t ends) {
  T *own = products + Cut::cell_of(threadIdx.x * Cut::run), sum{};
#pragma unroll
  for (int d = 0; d < Cut::run; d++) {
    sum += own[d];
    if (ends >> d & 1) own[d] = sum, sum = T{};
  }
  using scan = cub::BlockScan<remainder<T>, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scan::TempStorage storage;
  remainder<T> before, all;
  scan(storage).ExclusiveSum(remainder<T>{sum, ends != 0}, before, all);
  if (ends) own[__ffs(ends) - 1] += before.sum;
  return all.sum;
}

template <class T, class Cut = cut_for<T>>
__global__ void __launch_bounds__(threads, resident_chunks)
    chunks_kernel(sorted_view S, typed_spmv<T> args) {
  constexpr int depth = sizeof(T) > 8 ? 4 : 8;
  extern __shared__ uint4 memory[];
  T *products = reinterpret_cast<T *>(memory);
  const uint32_t c = blockIdx.x, start = c * Cut::entries;
  const uint32_t first_row = S.first_rows[c], end_row = S.first_rows[c + 1];
  const uint32_t ends = load_once(S.ends + (c * threads + threadIdx.x));
  await_previous_kernel();
#pragma unroll
  for (int first = 0; first < Cut::run; first += depth) {
    T value[depth];
    uint32_t column[depth], cell[depth];
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const uint32_t k = (first + d) * threads;
      column[d] = load_once(S.columns + (start + threadIdx.x) + k);
      value[d] = load_once(static_cast<const T *>(S.values) + (start + threadIdx.x) + k);
      cell[d] = load_once(S.cells + (start + threadIdx.x) + k);
    }
#pragma unroll
    for (int d = 0; d < depth; d++) value[d] *= args.x[column[d]];
#pragma unroll
    for (int d = 0; d < depth; d++) products[cell[d]] = value[d];
  }
  constexpr int offsets_in_sector = 8;
  if (const uint32_t i = first_row + offsets_in_sector * threadIdx.x; i <= end_row)
    prefetch(S.offsets + i);
  __syncthreads();
  const T tail = sum_rows<T>(products, ends);
  if (threadIdx.x == 0) static_cast<T *>(S.tails)[c] = tail;
  __syncthreads();

  for (uint32_t i = first_row + threadIdx.x; i < end_row; i += threads) {
    const uint32_t begin = S.offsets[i], end = S.offsets[i + 1];
    const T sum = end > begin ? products[Cut::cell_of(end - 1 - start)] : T{};
    if (begin < start)
      static_cast<T *>(S.heads)[c] = sum;
    else
      args.store(i, sum);
  }
}

// A warp for each chunk, which finishes the row that began before it.
template <class T, class Cut = cut_for<T>>
__global__ void seams_kernel(sorted_view S, typed_spmv<T> args) {
  const uint32_t c = min(this_warp(), S.chunks - 1), i = S.first_rows[c];
  const uint32_t began = S.offsets[i] / Cut::entries;
  const bool has_seam = this_warp() < S.chunks && i < S.first_rows[c + 1] && began < c;
  await_previous_kernel();
  if (!has_seam) return;
  T sum = this_lane() == 0 ? static_cast<const T *>(S.heads)[c] : T{};
  for (uint32_t k = began + this_lane(); k < c; k += warp_size)
    sum += static_cast<const T *>(S.tails)[k];
  for (int gap = 1; gap < warp_size; gap *= 2) sum += warp().shfl_xor(sum, gap);
  if (this_lane() == 0) args.store(i, sum);
}

template <class T> class sorted_plan : public layout_plan {
  using Cut = cut_for<T>;
  static constexpr int shared_bytes = Cut::cells * sizeof(T);

public:
  using layout_plan::layout_plan;

  spry_status build(const spry_sparse &A, bool is_picky) {
    bool fits;
    SPRY_TRY(claim_shared_memory(fits));
    if (!fits || spry_has_mask(&A)) return SPRY_OK;
    view_.chunks = blocks_for(A.nnz, Cut::entries);
    int32_t most_rows = 0;
    SPRY_TRY(cut_into_chunks(A, most_rows));
    if (is_picky && most_rows > 8 * Cut::entries) return SPRY_OK; // one block would zero them all
    SPRY_TRY(allocate_arrays());
    SPRY_TRY(launch(device, sort_kernel<Cut>, view_.chunks, threads, A, view_,
                    32 - __builtin_clz(std::max(A.cols - 1, 1))));
    snprintf(summary, sizeof summary, "sorted: %u chunks of %d entries", view_.chunks,
             Cut::entries);
    return refresh(A);
  }

  spry_status refresh(const spry_sparse &A) override {
    return launch(device, values_kernel<T>, view_.chunks, threads, A, view_);
  }

  spry_status multiply(const spry_sparse &, const spry_dense_operands &untyped) override {
    ++*device->calls;
    const typed_spmv<T> args(untyped);
    SPRY_TRY(launch_with_memory(device, chunks_kernel<T>, view_.chunks, threads, shared_bytes,
                                view_, args));
    return launch(device, seams_kernel<T>, blocks_for(view_.chunks, warps_in_block), block_size,
                  view_, args);
  }

private:
  spry_status claim_shared_memory(bool &fits) {
    int most;
    SPRY_CUDA(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                     gpu_of(device).ordinal));
    fits = shared_bytes < most;
    if (fits)
      SPRY_CUDA(cudaFuncSetAttribute(chunks_kernel<T>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     shared_bytes));
    return SPRY_OK;
  }

  spry_status cut_into_chunks(const spry_sparse &A, int32_t &most_rows) {
    int64_t entries;
    SPRY_TRY(offsets_.allocate(A.rows + int64_t{1}));
    SPRY_TRY(first_rows_.allocate(view_.chunks + 2));
    view_.offsets = offsets_.get(), view_.first_rows = first_rows_.get();
    int32_t *most = view_.first_rows + view_.chunks + 1;
    SPRY_TRY(zero(device, most, sizeof *most));
    SPRY_TRY(launch(device, lengths_kernel, blocks_for(A.rows), block_size, A, view_));
    SPRY_TRY(scan(device, {view_.offsets, A.rows, &entries}));
    SPRY_TRY(launch(device, cut_kernel<Cut>, blocks_for(view_.chunks + 1), block_size, A.rows,
                    view_, most));
    return fetch(device, most, most_rows);
  }

  spry_status allocate_arrays() {
    const int64_t entries = int64_t{view_.chunks} * Cut::entries;
    SPRY_TRY(columns_.allocate(entries));
    SPRY_TRY(cells_.allocate(entries));
    SPRY_TRY(ends_.allocate(entries / Cut::run));
    SPRY_TRY(values_.allocate(entries + 2 * view_.chunks));
    view_.columns = columns_.get(), view_.cells = cells_.get(), view_.ends = ends_.get();
    view_.values = values_.get();
    view_.heads = values_.get() + entries;
    view_.tails = values_.get() + entries + view_.chunks;
    return SPRY_OK;
  }

  sorted_view view_{};
  device_array<int32_t> offsets_{device}, first_rows_{device};
  device_array<uint32_t> columns_{device};
  device_array<uint16_t> cells_{device}, ends_{device};
  device_array<T> values_{device};
};

} // namespace

spry_status make_sorted_plan(spry_device *device, const spry_sparse &A, bool is_picky,
                             layout_pointer &plan) {
  return with_type(A.type, [&](auto zero) {
    return offer<sorted_plan<decltype(zero)>>(device, A, is_picky, plan);
  });
}

} // namespace spry
