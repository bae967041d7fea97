// The attributes of kernels and of launches, which both APIs number and lay out alike.
#pragma once

#include <driver_types.h>

#include "sim/api/conversions.h"
#include "sim/host/launches.h"

namespace simtcheck::sim::api {

inline host::Function& function_of(const void* handle) { return process().registry.function(context(), handle); }

// By the number of a CUfunction_attribute or a cudaFuncAttribute.
int function_attribute(host::Function& function, int number);
void set_function_attribute(host::Function& function, int number, int value);
// In every context that the device has now.
void set_on_device(const void* kernel, int number, int value, int ordinal);

host::Arguments arguments_of(void* const* pointers, void* const* extra);

void apply_attribute(host::KernelWork& work, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);
// Queues the work that `make_work` gives, with these attributes.
void launch_with(std::span<const cudaLaunchAttribute> attributes, const void* on,
                 const std::function<host::KernelWork()>& make_work);

struct ClusterQuery {
  std::span<const cudaLaunchAttribute> attributes;
  int threads = 0;
  uint64_t dynamic_shared = 0;
};
int active_clusters(host::Function& function, const ClusterQuery& query);
int potential_cluster_size(host::Function& function, const ClusterQuery& query);

}  // namespace simtcheck::sim::api
