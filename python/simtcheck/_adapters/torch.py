"""PyTorch's allocator and own operators are replaced. Tried with PyTorch 2.11 and 2.16."""

import os
from typing import Any

from simtcheck import _simulator
from simtcheck._adapters import hook, replace
from simtcheck._schedule import refuse


def _memory_statistics(device: int) -> dict[str, Any]:
    current, peak = (_simulator.function("tensor_bytes")(device, wants_peak) for wants_peak in (False, True))
    names = ["allocated_bytes", "requested_bytes", "active_bytes", "reserved_bytes"]
    return {name: {"all": {"current": current, "peak": peak}} for name in names}


def _use_own_allocator(torch: Any) -> None:
    allocate, release = _simulator.address_of("allocate_tensor"), _simulator.address_of("release_tensor")
    allocator = hook(torch, "_C._cuda_customAllocator")(allocate, release)
    hook(allocator, "set_record_stream_fn")(_simulator.address_of("record_stream"))
    hook(allocator, "set_reset_fn")(_simulator.address_of("empty_cache"))
    hook(torch, "_C._cuda_changeCurrentAllocator")(allocator)
    for name in ("_cuda_memoryStats", "_accelerator_getDeviceStats"):
        replace(torch._C, name, _memory_statistics)
    for name in ("_cuda_resetPeakMemoryStats", "_accelerator_resetPeakStats"):
        replace(torch._C, name, lambda device: _simulator.function("reset_peak")(device))
    for name in ("_cuda_resetAccumulatedMemoryStats", "_accelerator_resetAccumulatedStats"):
        replace(torch._C, name, lambda device: None)


def adapt(torch: Any) -> None:
    if torch.version.cuda is None:
        # Its tests would all skip, or run on the CPU.
        replace(torch, "cuda._lazy_init", lambda: refuse("this PyTorch was built without CUDA. Install a CUDA build"))
        return
    from simtcheck._adapters import torch_operators

    os.environ["TORCHINDUCTOR_CACHE_DIR"] = _simulator.cache_folder("inductor")
    os.environ["TORCH_COMPILE_CACHE_KEY_TAG"] = "simtcheck"  # The program may choose a cache of its own.
    os.environ["USE_PYTORCH_KERNEL_CACHE"] = "0"  # It keeps cubins, which hold no PTX.
    _use_own_allocator(torch)
    # These are closed libraries. Without them, PyTorch picks operators that the CPU has too.
    hook(torch, "_C._set_cudnn_enabled")(False)
    for backend in ("flash", "mem_efficient", "cudnn"):
        hook(torch, f"backends.cuda.enable_{backend}_sdp")(False)
    replace(
        torch._C,
        "_cuda_jiterator_compile_and_launch_kernel",
        lambda *given: refuse("torch.cuda.jiterator is not supported"),
    )
    torch_operators.register()
