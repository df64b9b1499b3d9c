"""Turns float32 planes between bands-first and frames-first memory, which numpy does a cell at a time."""

from typing import Any

import numpy as np
from numba import types

from augkit.kernels.jit import intrinsic, kernel
from augkit.kernels.lanes import LANES, locate, read, transposed, write
from augkit.kernels.planes import fetch


@intrinsic
def turn_square(typing: Any, source: Any, first: Any, step: Any, out: Any, at: Any, out_step: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def lines(kind: Any, array: Any, start: Any, stride: Any) -> list[Any]:
            indices = (builder.add(start, builder.mul(stride, stride.type(lane))) for lane in range(LANES))
            return [locate(context, builder, kind, array, index) for index in indices]

        square = [read(builder, line) for line in lines(source, *values[:3])]
        for line, vector in zip(lines(out, *values[3:]), transposed(builder, square), strict=True):
            write(builder, line, vector)

    return types.void(source, types.intp, types.intp, out, types.intp, types.intp), emit


@kernel(_nrt=False)
def transpose_planes(planes: np.ndarray, out: np.ndarray) -> None:
    """(planes, rows, columns) into (planes, columns, rows). Both sides must be at least LANES long."""
    count, rows, columns = planes.shape
    for plane in range(0, count * rows * columns, rows * columns):
        for next_row in range(0, rows, LANES):
            row = min(next_row, rows - LANES)  # The last square overlaps the one before it.
            for next_column in range(0, columns, LANES):
                column = min(next_column, columns - LANES)
                # The squares jump about, so the next plane is fetched in order meanwhile.
                ahead = 4 * (plane + rows * columns + row * columns + column * LANES)
                fetch(np.intp(planes.ctypes.data) + ahead, 4 * LANES * LANES)
                fetch(np.intp(out.ctypes.data) + ahead, 4 * LANES * LANES)
                turn_square(
                    planes, plane + row * columns + column, columns, out, plane + column * rows + row, rows
                )
