// Follows Collatz sequences inside a graph: a while node whose body holds an if-else node, and then a switch node.
// The while node's condition returns to its default at each launch.
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#define REQUIRE(condition) \
  if (!(condition)) printf("wrong: line %d\n", __LINE__), exit(1)
#define CHECK(call) REQUIRE((call) == 0)

struct State {
  int value, steps, label;
};
using Handle = cudaGraphConditionalHandle;

__global__ void test_odd(State* s, Handle odd) { cudaGraphSetConditional(odd, s->value % 2); }
__global__ void rise(State* s) { s->value = 3 * s->value + 1; }
__global__ void fall(State* s) { s->value /= 2; }
__global__ void count_step(State* s, Handle again) {
  s->steps++;
  cudaGraphSetConditional(again, s->value != 1);
}
__global__ void choose(State* s, Handle which) { cudaGraphSetConditional(which, s->steps % 4); }
__global__ void set_label(State* s, int label) { s->label = label; }

template <class... Types>
cudaGraphNode_t add_kernel(cudaGraph_t graph, cudaGraphNode_t after, void (*kernel)(Types...), Types... values) {
  void* arguments[] = {&values...};
  cudaKernelNodeParams params{(void*)kernel, 1, 1, 0, arguments};
  cudaGraphNode_t node;
  CHECK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &params));
  return node;
}

struct Conditional {
  cudaGraphNode_t node;
  cudaGraph_t* bodies;
};

Conditional add_conditional(cudaGraph_t graph, cudaGraphNode_t after, Handle handle, cudaGraphConditionalNodeType type,
                            unsigned bodies) {
  cudaGraphNodeParams params{cudaGraphNodeTypeConditional};
  params.conditional.handle = handle;
  params.conditional.type = type;
  params.conditional.size = bodies;
  cudaGraphNode_t node;
  CHECK(cudaGraphAddNode(&node, graph, &after, nullptr, after != nullptr, &params));
  return {node, params.conditional.phGraph_out};
}

int main() {
  State* d;
  cudaGraph_t graph;
  cudaStream_t stream;
  Handle again, odd, which;
  CHECK(cudaMalloc(&d, sizeof(State)));
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  Conditional loop = add_conditional(graph, nullptr, again, cudaGraphCondTypeWhile, 1);
  cudaGraph_t body = loop.bodies[0];
  CHECK(cudaGraphConditionalHandleCreate(&odd, body));
  Conditional branch = add_conditional(body, add_kernel(body, nullptr, test_odd, d, odd), odd, cudaGraphCondTypeIf, 2);
  add_kernel(branch.bodies[0], nullptr, rise, d);
  CHECK(cudaStreamBeginCaptureToGraph(stream, branch.bodies[1], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  fall<<<1, 1, 0, stream>>>(d);
  cudaGraph_t captured;
  CHECK(cudaStreamEndCapture(stream, &captured));
  add_kernel(body, branch.node, count_step, d, again);
  CHECK(cudaGraphConditionalHandleCreate(&which, graph));
  cudaGraphNode_t chosen = add_kernel(graph, loop.node, choose, d, which);
  Conditional cases = add_conditional(graph, chosen, which, cudaGraphCondTypeSwitch, 3);  // A 3 runs no body.
  for (int i = 0; i < 3; i++) add_kernel(cases.bodies[i], nullptr, set_label, d, 10 + i);

  cudaGraphExec_t runnable;
  CHECK(cudaGraphInstantiate(&runnable, graph));
  for (int start : {6, 2, 12, 3, 11}) {
    State state{start, 0, -1};
    CHECK(cudaMemcpyAsync(d, &state, sizeof state, cudaMemcpyHostToDevice, stream));
    CHECK(cudaGraphLaunch(runnable, stream));
    CHECK(cudaMemcpyAsync(&state, d, sizeof state, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    int steps = 0;
    for (int value = start; value != 1; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
    REQUIRE(state.value == 1 && state.steps == steps && state.label == (steps % 4 < 3 ? 10 + steps % 4 : -1));
  }
  CHECK(cudaGraphExecDestroy(runnable));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(d));
  puts("ok");
  return 0;
}
