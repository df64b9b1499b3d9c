"""Rearranges the frames of spectrograms."""

import numpy as np

from augkit.kernels.jit import helper, kernel


@helper
def _sources(pieces: np.ndarray, valid: int, out: np.ndarray) -> int:
    """Fill `out` with the frame that each new frame shows, and return how many there are."""
    frame, start = 0, 0.0
    for piece in range(len(pieces)):
        first, length, new_length = pieces[piece, 0], pieces[piece, 1], pieces[piece, 2]
        while frame < len(out) and frame + 0.5 < start + new_length:
            out[frame] = max(min(int(first + (frame + 0.5 - start) * length / new_length), valid - 1), 0)
            frame += 1
        start += new_length
    return frame


@kernel
def play_pieces(
    values: np.ndarray,
    valid: np.ndarray,
    pieces: np.ndarray,
    level_planes: int,
    floor: float,
    out: np.ndarray,
) -> None:
    """Lay pieces of each example end to end, and pad the rest. `out` may be `values`.

    `pieces` is (examples, pieces, 3): each one's first frame, its length, and the length that it is given.
    """
    examples, planes, bands, frames = values.shape
    sources, old = np.empty(frames, np.uint32), np.empty(frames, values.dtype)
    for example in range(examples):
        count = _sources(pieces[example], valid[example], sources)
        for plane in range(planes):
            padding = floor if plane < level_planes else 0.0
            for band in range(bands):
                for frame in range(frames):
                    old[frame] = values[example, plane, band, frame]
                for frame in range(count):
                    out[example, plane, band, frame] = old[sources[frame]]
                for frame in range(frames - count):
                    out[example, plane, band, np.uintp(count + frame)] = padding
