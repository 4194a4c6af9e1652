// Cutting a matrix's graph into compact clusters, with no coordinates and in any numbering.
#pragma once

#include "matrix.cuh"

namespace spry {

// The graph of a square matrix with no mask, whose entries come in dense blocks of this size.
struct node_graph {
  __device__ spry_row row_of(uint32_t node) const { return spry_row_at(&A, node * size); }
  __device__ uint32_t node_of(uint32_t i) const { return size == 1 ? i : i / size; }
  __device__ uint32_t links(spry_row row) const { return node_of(row.length); }
  __device__ uint32_t column(spry_row row, uint32_t link) const {
    return A.columns[spry_slot(&A, row, link * size)];
  }

  spry_sparse A;
  uint32_t size, nodes;
};

// Within a cluster, the nodes are sorted into so many classes, the ones with most links first.
constexpr int link_classes = 64;

struct clustering {
  explicit clustering(spry_device *device) : order(device), starts(device) {}
  uint32_t count = 0;           // stays 0 if the graph has no such clusters
  device_array<int32_t> order;  // the nodes, in which clusters that touch tend to be near
  device_array<int32_t> starts; // in that order, of each class of each cluster, and then the end
};

// Clusters of so many nodes on average, unless more than this share of the links would be cut.
spry_status find_clusters(spry_device *device, const node_graph &graph, uint32_t mean_nodes,
                          double most_cut, clustering &clusters);

} // namespace spry
