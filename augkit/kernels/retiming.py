"""Rearranges the frames of spectrograms."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from augkit.kernels.jit import helper, intrinsic, kernel
from augkit.kernels.lanes import CPU_FEATURES, locate
from augkit.kernels.planes import copy_row

_RUN = 8


@intrinsic
def _pick(typing: Any, row: Any, first: Any, picks: Any, index: Any, out: Any, at: Any) -> Any:
    """`out[at : at + _RUN] = row[first + picks[index : index + _RUN]]`, for picks below _RUN."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def vector_at(place: int) -> Any:
            array = signature.args[place]
            pointer = locate(context, builder, array, values[place], values[place + 1], _RUN)
            return builder.bitcast(pointer, ir.VectorType(pointer.type.pointee, _RUN).as_pointer())

        old, lanes = (builder.load(vector_at(place), align=4) for place in (0, 2))
        if "+avx2" in CPU_FEATURES and row.dtype == types.float32:  # LLVM does not find this instruction.
            kind = ir.FunctionType(old.type, [old.type, lanes.type])
            new = builder.call(
                cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.permps"), [old, lanes]
            )
        else:
            new = old
            for lane in map(cgutils.int32_t, range(_RUN)):
                picked = builder.extract_element(old, builder.extract_element(lanes, lane))
                new = builder.insert_element(new, picked, lane)
        builder.store(new, vector_at(4), align=4)

    return types.void(row, types.intp, picks, types.intp, out, types.intp), emit


@helper(_nrt=False)
def _sources(pieces: np.ndarray, valid: int, out: np.ndarray) -> int:
    """Fill `out` with the frame that each new frame shows, and return how many there are."""
    begin, start, last = 0, 0.0, np.int32(valid - 1)
    for piece in range(len(pieces)):
        first, rate, end = pieces[piece, 0], pieces[piece, 1] / pieces[piece, 2], start + pieces[piece, 2]
        stop = max(min(int(np.ceil(end - 0.5)), len(out)), begin)
        for frame in range(np.uint32(begin), np.uint32(stop)):
            out[frame] = max(min(np.int32(first + (np.int32(frame) + 0.5 - start) * rate), last), np.int32(0))
        begin, start = stop, end
    return begin


@helper(_nrt=False)
def _runs(sources: np.ndarray, frames: int, runs: np.ndarray, picks: np.ndarray) -> int:
    """Cut the new frames into runs that _RUN neighbouring old frames can fill, and return how many there are.

    `runs` gets each one's first old and new frame, and `picks` how far after that old frame each source is.
    """
    count = frame = 0
    while frame < len(sources):
        old, stop = max(min(sources[frame], frames - _RUN), 0), min(frame + _RUN, len(sources))
        runs[count, 0], runs[count, 1] = old, frame
        while frame < stop and 0 <= sources[np.uintp(frame)] - old < _RUN:
            picks[np.uintp(frame)] = sources[np.uintp(frame)] - old
            frame += 1
        count += 1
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
    sources, runs = np.empty(frames, np.int32), np.empty((frames, 2), np.int32)
    # A vector may reach past its run. What it writes there is overwritten by the next run, or is not used.
    picks, new = np.zeros(frames + _RUN, np.int32), np.empty(bands * frames + _RUN, out.dtype)
    for example in examples:
        length = _sources(pieces[example], min(valid[example], frames), sources)
        count = _runs(sources[:length], frames, runs, picks)
        for plane in range(planes):
            old = values[example, plane]
            for band in range(bands):
                row = band * frames
                if frames < _RUN:
                    for frame in range(length):
                        new[row + frame] = old[band, sources[frame]]
                else:
                    for run in range(count):
                        _pick(old, row + runs[run, 0], picks, runs[run, 1], new, row + runs[run, 1])
                for cell in range(np.uintp(row + length), np.uintp(row + frames)):
                    new[cell] = floor if plane < level_planes else 0.0
            copy_row(new, out[example, plane])
