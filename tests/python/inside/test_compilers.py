"""Triton, torch.compile, CuPy, Numba and cuda.core: findings have their lines, and tuning times nothing."""

import os

import cupy
import numpy
import pytest
import torch
import triton
import triton.language as tl
from kernels import double, finds
from simtcheck import Schedule, Unsupported, _adapters, _simulator
from triton.language.extra import libdevice


def tuned_fill(counts):
    @triton.autotune([triton.Config({"COUNT": count}) for count in counts], key=[], cache_results=True)
    @triton.jit
    def fill(target, COUNT: tl.constexpr):
        tl.store(target + tl.arange(0, COUNT), 1.0)

    fill[(1,)](torch.empty(64, device="cuda"))


def test_each_candidate_of_the_autotuner_is_checked_once():
    before = _simulator.progress().launches
    tuned_fill([16, 32, 64])
    assert _simulator.progress().launches - before == 4
    with finds("out-of-bounds"):
        tuned_fill([16, 128])


def test_a_hang_ends_only_its_test():
    @triton.jit
    def spin(lock):
        while tl.atomic_cas(lock, 0, 1) == 1:
            pass

    with finds("(?s)hang.*atomic_cas"):
        spin[(2,)](torch.zeros(1, dtype=torch.int32, device="cuda"))
    assert double(torch.ones(1, device="cuda")) == 2


@triton.jit
def step(state, seen, COUNT: tl.constexpr, SHARES: tl.constexpr):
    at = tl.arange(0, COUNT)
    old = tl.load(state + at)
    tl.store(state + at, old / tl.sum(old))
    if SHARES:
        tl.store(seen + tl.arange(0, 128), tl.sum(old))


@pytest.mark.parametrize("count", [1, 16, 32])
def test_spare_threads_race_only_if_they_use_what_they_load(count):
    state, seen = torch.ones(count, device="cuda"), torch.empty(128, device="cuda")
    step[(1,)](state, seen, count, False)
    assert state.sum() == 1
    with finds("race"):
        step[(1,)](state, seen, count, True)


@triton.jit
def squash(state, index, COUNT: tl.constexpr):
    at = tl.arange(0, COUNT)
    tl.store(state + at, libdevice.tanh(tl.load(state + at)) + (tl.load(state + index) if index >= 0 else 0.0))


def test_lanes_stay_together_and_warps_do_not():
    squash[(1,)](torch.zeros(8, device="cuda"), -1, 8)  # tanh branches on what the spare threads load.
    squash[(1,)](torch.zeros(32, device="cuda"), 3, 32)
    torch.cuda.synchronize()
    with finds("race"):
        squash[(1,)](torch.zeros(64, device="cuda"), 3, 64)


def test_inductor_checks_a_reduction_and_a_graph():
    x = torch.arange(96.0, device="cuda").reshape(4, 24)
    compiled = torch.compile(lambda x: (x * 2).sum(1), mode="reduce-overhead")
    before = _simulator.progress().launches
    assert [compiled(x + offset).tolist()[0] for offset in range(3)] == [552, 600, 648]
    assert 3 <= _simulator.progress().launches - before < 20


RAW = """
extern "C" __global__ void poke(int* cells, int at) {
  cells[at] = 1;
}"""


def test_a_raw_kernels_line_is_in_the_python_file():
    cells, poke = cupy.zeros(3, cupy.int32), cupy.RawKernel(RAW, "poke")
    poke((1,), (1,), (cells, numpy.int32(2)))
    assert cells.get().tolist() == [0, 0, 1]
    with finds(r"(?s)out-of-bounds.*test_compilers.py:\d+ \| cells\[at\] = 1;.*12 bytes"):
        poke((1,), (1,), (cells, numpy.int32(3)))


def test_cuda_core_runs_a_cubin_that_it_compiled():
    from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch

    device = Device()
    device.set_current()
    stream = device.create_stream()
    poke = Program(RAW, "c++", ProgramOptions(arch="sm_90")).compile("cubin").get_kernel("poke")
    cells = torch.zeros(3, dtype=torch.int32, device="cuda")
    torch.cuda.synchronize()
    launch(stream, LaunchConfig(grid=1, block=1), poke, cells.data_ptr(), numpy.int32(1))
    stream.sync()
    assert cells.tolist() == [0, 1, 0]
    with finds(r"(?s)out-of-bounds.*:3\b"):
        launch(stream, LaunchConfig(grid=1, block=1), poke, cells.data_ptr(), numpy.int32(3))


def test_numba_keeps_nothing_in_the_users_cache():
    from numba import cuda

    @cuda.jit(cache=True)
    def poke(cells, at):
        cells[at] = 1

    cells = cuda.to_device(numpy.zeros(3))
    with finds(r"(?s)out-of-bounds.*poke\n.*test_compilers.py:\d+ \| cells\[at\] = 1"):
        poke[1, 1](cells, 3)
    assert poke.stats.cache_path is None


def test_every_cache_is_simtchecks_own():
    for name in ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUPY_CACHE_DIR"):
        assert os.environ[name].startswith(_simulator.cache_folder(""))
    assert "simtcheck" in triton.compiler.make_backend(triton.runtime.driver.active.get_current_target()).hash()


def test_a_hook_that_is_gone_stops_the_run():
    with pytest.raises(Unsupported, match="triton.testing.renamed is gone"), Schedule(1):
        _adapters.replace(triton, "testing.renamed", None)
