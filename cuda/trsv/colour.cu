// Greedy colouring in one launch. A node needs the colours of its earlier neighbours, as a row of a
// lower triangle needs results, so it runs as a solve does. Its result is a set of colours, with a
// bit for each, that holds its own or none.
#include "trsv/polling.cuh"

namespace spry {
namespace {

using palette = uint64_t;

struct colour_job {
  __device__ palette weight(int32_t) const { return 0; }
  __device__ palette merge(palette a, palette b) const { return a | b; }
  __device__ palette join(palette taken, palette, palette other) const { return taken | other; }
  __device__ palette finish(palette taken) const { return wants_one ? ~taken & (taken + 1) : 0; }

  __device__ void deliver(palette own) const {
    if (own == 0) return;
    const int32_t count = __ffsll(own);
    *colour = first + count - 1;
    const auto together = cg::coalesced_threads();
    const int32_t highest = cg::reduce(together, count, cg::greater<int32_t>());
    if (together.thread_rank() == 0 && *used < highest) atomicMax(used, highest);
  }

  int32_t *colour, *used;
  int32_t first;
  bool wants_one;
};

__global__ void __launch_bounds__(polling_block)
    colour_kernel(flag<palette> *flags, const __grid_constant__ spry_sparse graph, int32_t first,
                  int32_t *colours, int32_t *used) {
  await_previous_kernel();
  for (uint32_t slice;
       (slice = take_ticket(flags[graph.rows])) < (graph.rows + warp_size - 1U) / warp_size;)
    in_row_order(graph, false, flags, slice * warp_size, [&](const dependencies &all, bool exists) {
      int32_t *colour = colours + all.row.index;
      return colour_job{colour, used, first, exists && *colour == SPRY_UNCOLOURED};
    });
}

} // namespace

spry_status colour(spry_device *device, const spry_colour_args *p) {
  const int32_t nodes = p->graph.rows;
  device_array<flag<palette>> flags(device);
  device_array<int32_t> used(device);
  SPRY_TRY(flags.allocate(nodes + int64_t{1}));
  SPRY_TRY(used.allocate(1));
  SPRY_TRY(zero(device, used.get(), sizeof(int32_t)));
  SPRY_TRY(launch_polling(device, colour_kernel, blocks_for(nodes, warp_size), flags.get(), nodes,
                          p->graph, p->first, p->colours, used.get()));
  return fetch(device, used.get(), *p->used);
}

} // namespace spry
