"""Rearranges the frames of spectrograms."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from augkit.kernels.jit import helper, intrinsic, kernel
from augkit.kernels.lanes import LANES, load, locate, store
from augkit.kernels.planes import copy_row


@intrinsic
def _permuted(typing: Any, vector: Any, picks: Any, index: Any) -> Any:
    """`vector[picks.flat[index : index + LANES]]`, which is one instruction on x86."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = context.get_value_type(picks.dtype)
        pointer = locate(context, builder, picks, *values[1:])
        chosen = builder.load(builder.bitcast(pointer, ir.VectorType(whole, LANES).as_pointer()), align=4)
        result = values[0]
        for lane in map(whole, range(LANES)):
            picked = builder.extract_element(values[0], builder.extract_element(chosen, lane))
            result = builder.insert_element(result, picked, lane)
        return result

    return vector(vector, picks, types.intp), emit


@helper
def _sources(pieces: np.ndarray, valid: int, out: np.ndarray) -> int:
    """Fill `out` with the frame that each new frame shows, and return how many there are."""
    frame, start = 0, 0.0
    for piece in range(len(pieces)):
        first, rate, end = pieces[piece, 0], pieces[piece, 1] / pieces[piece, 2], start + pieces[piece, 2]
        while frame < len(out) and frame + 0.5 < end:
            out[frame] = max(min(int(first + (frame + 0.5 - start) * rate), valid - 1), 0)
            frame += 1
        start = end
    return frame


@helper
def _runs(sources: np.ndarray, runs: np.ndarray, picks: np.ndarray) -> int:
    """Cut the new frames into runs that one vector of old frames can fill, and return how many there are.

    `runs` gets each one's first old and new frame, and `picks` the lane that each of its frames takes.
    """
    count = 0
    for frame in range(len(sources)):
        old, new = runs[max(count - 1, 0), 0], runs[max(count - 1, 0), 1]
        if count == 0 or frame - new == LANES or not 0 <= sources[frame] - old < LANES:
            old, new = sources[frame], frame
            runs[count, 0], runs[count, 1] = old, new
            count += 1
        picks[count - 1, frame - new] = sources[frame] - old
    return count


@kernel
def play_pieces(
    values: np.ndarray,
    valid: np.ndarray,
    examples: np.ndarray,
    pieces: np.ndarray,
    level_planes: int,
    floor: float,
    out: np.ndarray,
) -> None:
    """Lay pieces of each example end to end, and pad the rest. `out` may be `values`.

    `pieces` is (examples, pieces, 3): each one's first frame, its length, and the length that it is given.
    """
    _, planes, bands, frames = values.shape
    sources, runs = np.empty(frames, np.intp), np.zeros((frames + 1, 2), np.intp)
    picks = np.zeros((frames, LANES), np.int32)
    # A vector may reach past its run. What it writes there is overwritten by the next run, or is not used.
    old, new = np.empty(bands * frames + LANES, out.dtype), np.empty(bands * frames + LANES, out.dtype)
    for example in examples:
        length = _sources(pieces[example], valid[example], sources)
        count = _runs(sources[:length], runs, picks)
        for plane in range(planes):
            copy_row(values[example, plane], old)
            for row in range(0, bands * frames, frames):
                for run in range(count):
                    store(
                        new, row + runs[run, 1], _permuted(load(old, row + runs[run, 0]), picks, run * LANES)
                    )
                if length < frames:
                    new[row + length : row + frames] = floor if plane < level_planes else 0.0
            copy_row(new, out[example, plane])
