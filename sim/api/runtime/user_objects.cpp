// The program's own objects, which graphs keep alive.
#include "sim/api/runtime/runtime.h"
#include "sim/host/graph.h"

namespace simtcheck::sim::api::runtime {

using host::Graph;
using host::UserObject;

SIMTCHECK_EXPORT cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy,
                                                  unsigned references, unsigned flags) {
  return serve(__func__, [&] {
    require(object && destroy && references != 0 && flags == cudaUserObjectNoDestructorSync);
    *object = lend(context().create<UserObject>(host::HostFunction{destroy, data}, references));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
  return serve(__func__, [&] { find<UserObject>(object).retain(count); });
}

SIMTCHECK_EXPORT cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  return serve(__func__, [&] { find<UserObject>(object).release(count); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                                       unsigned flags) {
  return serve(__func__, [&] {
    auto& retained = find<UserObject>(object);
    const bool moves = flags == cudaGraphUserObjectMove;
    require(count != 0 && (moves ? count <= retained.references : flags == 0));
    find<Graph>(graph).retain(retained, count);
    if (moves) retained.release(count);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  return serve(__func__, [&] { find<Graph>(graph).release(find<UserObject>(object), count); });
}

}  // namespace simtcheck::sim::api::runtime
