// The clusters are Voronoi cells: all grow at once, breadth first, from seeds at fixed random
// places.
#include "backend/kernels/lookup.h"
#include "backend/kernels/setup/reordered.h"
#include "core/random.h"
#include "runtime/warp.cuh"
#include "spmv/clusters.cuh"

namespace spry {
namespace {

// A node's claim has the round in which it was reached, above its cluster's number. The least claim
// wins, so the numbers are scrambled anew in each round, or the first clusters would win every tie.
constexpr int number_bits = 24;
constexpr uint32_t number_mask = (1U << number_bits) - 1, unreached = ~0U;
constexpr uint32_t rounds_between_checks = 8, most_rounds = 160;

__device__ uint32_t scrambled(uint32_t round, uint32_t number) {
  return (number ^ spry_hash(round, number_bits)) & number_mask;
}

struct tally {
  uint32_t last_round, links, cut_links;
};

struct growth {
  // There is a seed in each run of so many nodes, whose cluster also gets those that none reaches.
  __device__ uint32_t cluster_of(uint32_t node) const {
    const uint32_t claim = claims[node];
    return claim == unreached ? node / mean_nodes : scrambled(claim >> number_bits, claim);
  }

  node_graph graph;
  uint32_t mean_nodes, count;
  uint32_t *claims;
  uint32_t *leaders; // of each cluster: the highest priority among it and its neighbours
  tally *found;
};

__device__ uint32_t priority(uint32_t cluster) {
  return static_cast<uint32_t>(256 * spry_random(2, cluster)) << number_bits | cluster;
}

__global__ void seed_kernel(const __grid_constant__ growth g) {
  await_previous_kernel();
  const uint32_t cluster = this_thread(), first = cluster * g.mean_nodes;
  if (cluster >= g.count) return;
  const uint32_t run = min(g.mean_nodes, g.graph.nodes - first);
  g.claims[first + static_cast<uint32_t>(run * spry_random(1, cluster))] = scrambled(0, cluster);
  g.leaders[cluster] = priority(cluster);
}

// Few nodes are on the front, so a warp lists those among many, and then a few lanes take each.
constexpr uint32_t nodes_for_lane = 8;

__global__ void grow_kernel(const __grid_constant__ growth g, uint32_t round) {
  constexpr uint32_t lanes = 4, nodes_for_warp = nodes_for_lane * warp_size;
  __shared__ uint2 fronts[warps_in_block][nodes_for_warp];
  uint2 *front = fronts[threadIdx.x / warp_size];
  await_previous_kernel();
  uint32_t claims[nodes_for_lane], count = 0;
  const uint32_t first = this_warp() * nodes_for_warp + this_lane();
#pragma unroll
  for (uint32_t k = 0; k < nodes_for_lane; k++)
    claims[k] = first + k * warp_size < g.graph.nodes ? g.claims[first + k * warp_size] : unreached;
#pragma unroll
  for (uint32_t k = 0; k < nodes_for_lane; k++) {
    const uint32_t found = __ballot_sync(whole_warp, claims[k] >> number_bits == round);
    if (has_this_lane(found)) front[count + rank_in(found)] = {first + k * warp_size, claims[k]};
    count += __popc(found);
  }
  __syncwarp();
  if (count && this_lane() == 0 && g.found->last_round != round) g.found->last_round = round;
  for (uint32_t n = this_lane() / lanes; n < count; n += warp_size / lanes) {
    const uint32_t claim =
        (round + 1) << number_bits | scrambled(round + 1, scrambled(round, front[n].y));
    const spry_row row = g.graph.row_of(front[n].x);
#pragma unroll 4
    for (uint32_t k = this_lane() % lanes; k < g.graph.links(row); k += lanes)
      atomicMin(g.claims + g.graph.node_of(g.graph.column(row, k)), claim);
  }
}

// A sample of the nodes shows which clusters touch, and how many links they cut.
constexpr uint32_t sample_step = 11;

__global__ void touch_kernel(const __grid_constant__ growth g) {
  await_previous_kernel();
  const uint32_t node = this_thread() * sample_step;
  uint32_t links = 0, cut_links = 0;
  if (node < g.graph.nodes) {
    const spry_row row = g.graph.row_of(node);
    const uint32_t own = g.cluster_of(node);
    uint32_t highest = 0;
    links = g.graph.links(row);
#pragma unroll 4
    for (uint32_t k = 0; k < links; k++) {
      const uint32_t other = g.cluster_of(g.graph.node_of(g.graph.column(row, k)));
      if (other != own) cut_links++, highest = max(highest, priority(other));
    }
    if (highest > g.leaders[own]) atomicMax(g.leaders + own, highest);
  }
  links = cg::reduce(warp(), links, cg::plus<uint32_t>());
  cut_links = cg::reduce(warp(), cut_links, cg::plus<uint32_t>());
  if (this_lane() == 0)
    atomicAdd(&g.found->links, links), atomicAdd(&g.found->cut_links, cut_links);
}

// Clusters whose leaders end at the same one run together, and so share their borders in L2.
__global__ void follow_kernel(const __grid_constant__ growth g, int32_t *ends) {
  await_previous_kernel();
  uint32_t cluster = this_thread();
  if (cluster >= g.count) return;
  while ((g.leaders[cluster] & number_mask) != cluster) cluster = g.leaders[cluster] & number_mask;
  ends[this_thread()] = cluster;
}

__global__ void classify_kernel(const __grid_constant__ growth g, const int32_t *places,
                                float scale) {
  await_previous_kernel();
  const uint32_t node = this_thread();
  if (node >= g.graph.nodes) return;
  const uint32_t size = fminf(scale * g.graph.row_of(node).length, link_classes - 1);
  g.claims[node] = (places[g.cluster_of(node)] + 1) * link_classes - 1 - size;
}

spry_status grow(spry_device *device, const growth &g, tally &found) {
  SPRY_TRY(fill(device, g.claims, 0xff, g.graph.nodes * sizeof *g.claims));
  SPRY_TRY(zero(device, g.found, sizeof found));
  SPRY_TRY(launch(device, seed_kernel, blocks_for(g.count), block_size, g));
  for (uint32_t round = 0; round < most_rounds;) {
    for (uint32_t k = 0; k < rounds_between_checks; k++)
      SPRY_TRY(launch(device, grow_kernel, blocks_for(g.graph.nodes, nodes_for_lane * block_size),
                      block_size, g, round++));
    SPRY_TRY(fetch(device, g.found, found));
    if (found.last_round + 1 < round) break;
  }
  SPRY_TRY(launch(device, touch_kernel, blocks_for(g.graph.nodes, sample_step * block_size),
                  block_size, g));
  return fetch(device, g.found, found);
}

spry_status sort_nodes(spry_device *device, const growth &g, clustering &clusters) {
  const int32_t count = g.count, nodes = g.graph.nodes;
  device_array<int32_t> lists(device);
  SPRY_TRY(lists.allocate(3 * int64_t{count} + 1));
  int32_t *ends = lists.get(), *order = ends + count, *places = order + count;
  SPRY_TRY(launch(device, follow_kernel, blocks_for(count), block_size, g, ends));
  SPRY_TRY(sort(device, {ends, count, count, places, order}));
  SPRY_TRY(
      run_setup_on(device, SPRY_SETUP_invert_order, count,
                   spry_invert_order_args{{order, count, SPRY_I32}, {places, count, SPRY_I32}}));
  const float scale = link_classes / 4.0F * g.graph.A.rows / g.graph.A.nnz;
  SPRY_TRY(launch(device, classify_kernel, blocks_for(nodes), block_size, g, places, scale));
  SPRY_TRY(clusters.order.allocate(nodes));
  SPRY_TRY(clusters.starts.allocate(count * link_classes + 1));
  clusters.count = count;
  return sort(device, {reinterpret_cast<int32_t *>(g.claims), nodes, count * link_classes,
                       clusters.starts.get(), clusters.order.get()});
}

} // namespace

spry_status find_clusters(spry_device *device, const node_graph &graph, uint32_t mean_nodes,
                          double most_cut, clustering &clusters) {
  const uint32_t count = blocks_for(graph.nodes, mean_nodes);
  if (count > number_mask) return SPRY_OK;
  device_array<uint32_t> claims(device), leaders(device);
  device_array<tally> counters(device);
  SPRY_TRY(claims.allocate(graph.nodes));
  SPRY_TRY(leaders.allocate(count));
  SPRY_TRY(counters.allocate(1));
  const growth g{graph, mean_nodes, count, claims.get(), leaders.get(), counters.get()};
  tally found;
  SPRY_TRY(grow(device, g, found));
  return found.cut_links > most_cut * found.links ? SPRY_OK : sort_nodes(device, g, clusters);
}

} // namespace spry
