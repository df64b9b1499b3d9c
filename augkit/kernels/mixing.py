"""Two examples into one: mix&shuffle and mixup."""

import numpy as np

from augkit.kernels.fast_math import DB_PER_OCTAVE, F, exp2
from augkit.kernels.jit import helper, kernel
from augkit.kernels.planes import CACHED_CELLS, NOTHING_DB, blend, copy_row, fetch_ahead


@kernel
def lay_chunks(
    order: np.ndarray, valid: np.ndarray, partner_valid: np.ndarray, spliced: np.ndarray
) -> np.ndarray:
    """(from, to, frames) of each piece, shaped (examples, parent, chunks, 3).

    `order` is (examples, parent, chunks). When `spliced` (examples, chunks) marks any place, only one parent
    sounds at a time: the shorter one's chunk takes over the start of each marked place in the longer.
    """
    examples, _, chunks = order.shape
    pieces = np.empty((examples, 2, chunks, 3), np.int64)
    for example in range(examples):
        for parent in range(2):
            length, to = partner_valid[example] if parent else valid[example], 0
            for place in range(chunks):
                chunk, piece = order[example, parent, place], pieces[example, parent, place]
                piece[0], piece[1] = chunk * length // chunks, to
                piece[2] = (chunk + 1) * length // chunks - piece[0]
                to += piece[2]
        marked = False
        for place in range(chunks):  # With `any`, loading the kernel would import much of SciPy.
            marked |= spliced[example, place]
        if marked:
            longer = 1 if partner_valid[example] > valid[example] else 0
            for place in range(chunks):
                host, guest = pieces[example, longer, place], pieces[example, 1 - longer, place]
                taken = min(guest[2], host[2]) if spliced[example, place] else 0
                guest[1], guest[2] = host[1], taken
                host[0], host[1], host[2] = host[0] + taken, host[1] + taken, host[2] - taken
    return pieces


@helper(_nrt=False)
def _place(plane: np.ndarray, pieces: np.ndarray, out: np.ndarray) -> None:
    for band in range(plane.shape[0]):
        fetch_ahead(out[band])
        for i in range(pieces.shape[0]):
            start, to, frames = pieces[i, 0], pieces[i, 1], pieces[i, 2]
            copy_row(plane[band, start : start + frames], out[band, to : to + frames])


@helper(_nrt=False)
def _pad(plane: np.ndarray, start: int, silence: float) -> None:
    for band in range(plane.shape[0]):
        padding = plane[band, start:]
        for i in range(padding.size):
            padding[i] = silence


@helper(fastmath={"contract"}, forceinline=True)
def _mean_db(x: float) -> np.floating:
    """10 log10((1 + x) / 2) for x from 0 to 1, by a Chebyshev fit: to 4e-6 dB, and exactly 0 at 1."""
    series = F(0.57267712) + x * (F(-0.35616318) + x * (F(0.15619777) + x * F(-0.032895644)))
    return (F(1) - x) * (F(-3.0102966) + x * (F(1.3323147) + x * (F(-0.83330837) + x * series)))


@helper(_nrt=False, fastmath={"contract"})
def _average_power(cells: np.ndarray, others: np.ndarray, exponent: float) -> None:
    half, one = cells.dtype.type(0.5), np.float32(1)
    if exponent == 2:
        for i in range(cells.size):
            cells[i] = half * (cells[i] + others[i])
    elif exponent == 1:
        for i in range(cells.size):
            cells[i] = np.sqrt(half * (cells[i] * cells[i] + others[i] * others[i]))
    else:
        for i in range(cells.size):
            louder = max(cells[i], others[i])
            gap = np.float32(max(louder, F(NOTHING_DB)) - min(cells[i], others[i]))
            cells[i] = louder + _mean_db(exp2(-gap * (one / DB_PER_OCTAVE)))


@kernel
def mix_chunks(
    first: np.ndarray,
    second: np.ndarray,
    pieces: np.ndarray,
    splice: bool,
    exponent: float,
    floor: float,
    out: np.ndarray,
) -> None:
    """Lay both parents' pieces, and average their power unless they are spliced."""
    other = np.empty(out.shape[2:], out.dtype)
    for example in range(out.shape[0]):
        ours, theirs = pieces[example, 0], pieces[example, 1]
        our_frames, their_frames = 0, 0
        for i in range(ours.shape[0]):
            our_frames, their_frames = our_frames + ours[i, 2], their_frames + theirs[i, 2]
        for plane in range(out.shape[1]):
            child = out[example, plane]
            _place(first[example, plane], ours, child)
            _place(second[example, plane], theirs, child if splice else other)
            _pad(child, our_frames + their_frames if splice else our_frames, floor)
            if not splice:
                _pad(other, their_frames, floor)
                _average_power(child.reshape(-1), other.reshape(-1), exponent)


@kernel
def blend_rows(rows: np.ndarray, cycle: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Blend each row with the one before it in `cycle`, whose turn comes next. `out` may be `rows`."""
    last = np.empty(CACHED_CELLS, out.dtype)
    for first in range(0, rows.shape[1], CACHED_CELLS):
        part = slice(first, first + CACHED_CELLS)
        copy_row(rows[cycle[-1], part], last)
        for turn in range(len(cycle) - 1, -1, -1):
            row, weight = cycle[turn], out.dtype.type(weights[cycle[turn]])
            target = out[row, part]
            copy_row(rows[row, part], target)
            theirs = rows[cycle[turn - 1], part] if turn else last
            for i in range(target.size):
                target[i] = blend(target[i], theirs[i], weight)
