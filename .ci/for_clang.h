// Included before each CUDA file that clang-tidy reads: what nvcc has and clang lacks.

// nvcc lets a __shared__ variable have a constructor, as cuda::barrier does. The qualifier matters to no check.
#undef __shared__
#define __shared__

#define _CG_CLUSTER_INTRINSICS_AVAILABLE

enum { __NV_ATOMIC_ACQUIRE, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM };
template <class T>
__device__ T __nv_atomic_load_n(T* from, int order, int scope);
template <class T>
__device__ void __nv_atomic_store_n(T* to, T value, int order, int scope);
template <class T>
__device__ void __stcs(T* to, T value);
