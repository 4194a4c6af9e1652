// A solver's graphs, built from nodes. A stream capture would be less code, but a device-wide wait
// on any other thread fails while one is open, and breaks it.
#include "runtime/gpu.cuh"

#include <utility>

namespace spry {

// The graph is a chain, like the stream that it stands for.
struct graph_builder {
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t last = nullptr;
  bool ends_with_kernel = false, is_refused = false;
};

namespace {

cudaError_t add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to,
                     [[maybe_unused]] bool overlaps) {
#if CUDART_VERSION >= 12030
  cudaGraphEdgeData edge{};
  if (overlaps) {
    edge.from_port = cudaGraphKernelNodePortProgrammatic;
    edge.type = cudaGraphDependencyTypeProgrammatic;
  }
#endif
#if CUDART_VERSION >= 13000
  return cudaGraphAddDependencies(graph, &from, &to, &edge, 1);
#else
#if CUDART_VERSION >= 12030
  if (overlaps) return cudaGraphAddDependencies_v2(graph, &from, &to, &edge, 1);
#endif
  return cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
}

spry_status append(graph_builder &b, cudaGraphNode_t node, bool is_kernel, bool may_overlap) {
  const cudaGraphNode_t previous = std::exchange(b.last, node);
  const bool overlaps = std::exchange(b.ends_with_kernel, is_kernel) && may_overlap;
  return previous ? check(add_edge(b.graph, previous, node, overlaps), "a graph's edge") : SPRY_OK;
}

} // namespace

spry_status submit(const spry_device *device, const kernel_call &call) {
  const gpu &state = gpu_of(device);
  const bool overlaps = state.overlaps_launches && !call.is_cooperative;
  cudaLaunchAttribute attribute{};
  if (call.is_cooperative) {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  } else {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  }
  if (!state.builder) {
    const cudaLaunchConfig_t config{call.blocks,  call.threads, call.shared_bytes,
                                    state.stream, &attribute,   overlaps || call.is_cooperative};
    return check(cudaLaunchKernelExC(&config, call.kernel, call.arguments), "a kernel launch");
  }
  const cudaKernelNodeParams kernel{call.kernel,    call.blocks,
                                    call.threads,   static_cast<unsigned>(call.shared_bytes),
                                    call.arguments, nullptr};
  cudaGraphNode_t node;
  SPRY_CUDA(cudaGraphAddKernelNode(&node, state.builder->graph, nullptr, 0, &kernel));
  if (call.is_cooperative)
    SPRY_CUDA(cudaGraphKernelNodeSetAttribute(node, attribute.id, &attribute.val));
  return append(*state.builder, node, true, overlaps);
}

spry_status fill(const spry_device *device, void *data, uint8_t byte, size_t bytes) {
  const gpu &state = gpu_of(device);
  if (!state.builder) return check(cudaMemsetAsync(data, byte, bytes, state.stream), "a fill");
  const cudaMemsetParams bytewise{data, 0, byte, 1, bytes, 1};
  cudaGraphNode_t node;
  SPRY_CUDA(cudaGraphAddMemsetNode(&node, state.builder->graph, nullptr, 0, &bytewise));
  return append(*state.builder, node, false, false);
}

spry_status duplicate(spry_device *device, const void *source, size_t bytes, void *target) {
  const gpu &state = gpu_of(device);
  if (!state.builder)
    return check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, state.stream), "a copy");
  cudaGraphNode_t node;
  SPRY_CUDA(cudaGraphAddMemcpyNode1D(&node, state.builder->graph, nullptr, 0, target, source, bytes,
                                     cudaMemcpyDefault));
  return append(*state.builder, node, false, false);
}

spry_status allow_vendor_call(const spry_device *device) {
  graph_builder *builder = gpu_of(device).builder;
  if (!builder) return SPRY_OK;
  builder->is_refused = true;
  return SPRY_FAIL(SPRY_ERR_ACCESS, "a call of cuSPARSE or cuBLAS cannot become a graph's node");
}

spry_status capture(spry_device *device, spry_status (*issue)(void *), void *data, void **graph) {
  gpu &state = gpu_of(device);
  graph_builder builder;
  SPRY_CUDA(cudaGraphCreate(&builder.graph, 0));
  state.builder = &builder;
  spry_status status = issue(data);
  state.builder = nullptr;

  cudaGraphExec_t executable = nullptr;
  if (status == SPRY_OK)
    status = check(cudaGraphInstantiate(&executable, builder.graph), "making a graph");
  cudaGraphDestroy(builder.graph);
  *graph = executable;
  return builder.is_refused ? SPRY_OK : status;
}

spry_status replay(spry_device *device, void *graph) {
  return check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph), gpu_of(device).stream),
               "replaying a graph");
}

void drop_graph(spry_device *, void *graph) {
  cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph));
}

} // namespace spry
