// The functions of graphs whose parameters are not the runtime's.
#include "sim/api/driver/driver.h"
#include "sim/host/graph_exec.h"

namespace simtcheck::sim::api::driver {

SIMTCHECK_EXPORT CUresult cuGraphInstantiate_v2(CUgraphExec* exec, CUgraph graph, CUgraphNode*, char*, size_t) {
  return serve(__func__, [&] { given(exec) = lend(host::instantiate(context(), find<host::Graph>(graph), 0)); });
}

SIMTCHECK_EXPORT CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph, CUcontext,
                                                         unsigned value, unsigned flags) {
  return serve(__func__, [&] {
    require(handle && flags <= CU_GRAPH_COND_ASSIGN_DEFAULT);
    *handle = find<host::Graph>(graph).add_condition(caller(), flags != 0 ? std::optional(value) : std::nullopt);
  });
}

}  // namespace simtcheck::sim::api::driver
