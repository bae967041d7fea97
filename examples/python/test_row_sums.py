import torch
from hypothesis import given
from row_sums import row_sums
from simtcheck import Schedule
from simtcheck.strategies import schedules, sizes, tensors


def test_round_size() -> None:
    matrix = torch.randn(16, 64, device="cuda")
    torch.testing.assert_close(row_sums(matrix), matrix.sum(1))


@given(matrix=tensors((sizes(40), sizes(100)), strided=True), schedule=schedules())
def test_any_size(matrix: torch.Tensor, schedule: Schedule) -> None:
    with schedule:
        torch.testing.assert_close(row_sums(matrix), matrix.sum(1))
