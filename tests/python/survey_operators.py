"""Compares PyTorch's float32 OpInfo entries on the simulator with the CPU, on three samples of each.

simtcheck run --allow-no-launches -- python tests/python/survey_operators.py [NAME...]
"""

import collections
import itertools
import sys
import warnings

import torch
from simtcheck import Schedule, Unsupported
from simtcheck._adapters import torch_kernels
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_map


def on_cpu(value):
    if isinstance(value, torch.Tensor):
        if value.layout != torch.strided or not value.is_cuda:
            return value.cpu()
        whole = torch.empty(0, dtype=value.dtype, device=value.device).set_(value.untyped_storage())
        return whole.cpu().as_strided(value.shape, value.stride(), value.storage_offset())
    return "cpu" if isinstance(value, (str, torch.device)) and str(value).startswith("cuda") else value


def compare(entry):
    name, verdict = entry.name, "matches"
    for sample in itertools.islice(entry.sample_inputs("cuda", torch.float32), 3):
        given = (sample.input, *sample.args), sample.kwargs
        arguments, keywords = tree_map(on_cpu, given)
        actual = tree_map(lambda x: x.cpu() if isinstance(x, torch.Tensor) else x, entry(*given[0], **given[1]))
        if name == "_softmax_backward_data":  # The CPU does not narrow the result itself.
            expected = entry(arguments[0], arguments[1].float(), arguments[2], torch.float32).to(arguments[3])
        else:
            expected = entry(*arguments, **keywords)
        if "empty" in name:
            actual, expected = actual.to("meta"), expected.to("meta")
            verdict = "has no values, and matches in shape and type"
        torch.testing.assert_close(actual, expected, equal_nan=True, rtol=1e-4, atol=1e-4)
    return verdict


def main():
    warnings.simplefilter("ignore")
    torch_kernels.RandomSeeds.next = lambda self, generator: generator.initial_seed()  # So that the CPU draws the same.
    counts = collections.Counter()
    for entry in op_db:
        if not all(entry.supports_dtype(torch.float32, device) for device in ("cpu", "cuda")):
            continue
        if sys.argv[1:] and entry.name not in sys.argv[1:]:
            continue
        why = ""
        try:
            with Schedule(1):
                verdict = compare(entry)
        except (AssertionError, RuntimeError, TypeError) as error:
            verdict, why = "refused" if isinstance(error, Unsupported) else "differs", str(error).partition("\n")[0]
        counts[verdict] += 1
        if verdict != "matches":
            print(f"{entry.full_name}: {verdict} {why}", flush=True)
    print(f"of {counts.total()}: {dict(counts)}")
    return counts["differs"] != 0


sys.exit(main())
