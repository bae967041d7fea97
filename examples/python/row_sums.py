"""Sums each row of a matrix. It has a planted bug, which test_row_sums.py finds."""

import torch
import triton
import triton.language as tl

ROWS, COLUMNS = 8, 32  # The tile of one program.


@triton.jit
def sum_rows(matrix, sums, rows, columns, row_step, column_step, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    total = tl.zeros((ROWS,), tl.float32)
    for start in range(0, columns, COLUMNS):
        column = start + tl.arange(0, COLUMNS)
        inside = (row[:, None] < rows) & (column < columns)
        total += tl.sum(tl.load(matrix + row[:, None] * row_step + column * column_step, inside, other=0.0), 1)
    tl.store(sums + row, total, row <= rows)


def row_sums(matrix: torch.Tensor) -> torch.Tensor:
    sums = torch.empty(len(matrix), device=matrix.device)
    sum_rows[(triton.cdiv(len(matrix), ROWS),)](matrix, sums, *matrix.shape, *matrix.stride(), ROWS, COLUMNS)
    return sums
