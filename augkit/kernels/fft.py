"""An in-place complex FFT in which each lane holds another signal, so that no lanes are ever exchanged.

A point is a vector of real parts followed by a vector of imaginary parts.
"""

import cmath
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils

from augkit.kernels.jit import intrinsic
from augkit.kernels.lanes import FUSE, LANES, broadcast, locate, read, write

#: A butterfly of 8 would need more than AVX2's 16 registers.
RADICES = (4, 2, 7, 5, 3)
POINT = 2 * LANES


class FftPlan(NamedTuple):
    """The passes of one FFT, and where they leave each frequency."""

    #: (passes, 5): radix, first point, last point + 1, points between a butterfly's legs, first twiddle.
    passes: np.ndarray
    #: Real and imaginary parts in turn.
    twiddles: np.ndarray
    #: The point that holds each frequency in the end.
    places: np.ndarray


def plan_fft(points: int, dtype: type = np.float32) -> FftPlan | None:
    """Decimation in frequency, or None where `points` has a prime factor above 7."""
    stages, size, used = [], points, 0
    twiddles, places, rest = [np.empty(0)], np.zeros(points, np.intp), np.arange(points)
    while size > 1:
        radix = next((radix for radix in RADICES if size % radix == 0), 0)
        if not radix:
            return None
        gap = size // radix
        stages.append((radix, gap, used))
        twiddles.append(np.exp(-2j * np.pi / size * np.outer(range(gap), range(1, radix))).ravel())
        places += rest % radix * gap
        size, rest, used = gap, rest // radix, used + 2 * len(twiddles[-1])

    def passes(stage: int, first: int, size: int) -> list[tuple[int, ...]]:
        # Depth first until a part fits the fastest cache.
        if size * POINT * np.dtype(dtype).itemsize <= 16384:
            return [(radix, first, first + size, gap, twiddle) for radix, gap, twiddle in stages[stage:]]
        radix, gap, twiddle = stages[stage]
        parts = (row for part in range(radix) for row in passes(stage + 1, first + part * gap, gap))
        return [(radix, first, first + size, gap, twiddle), *parts]

    table = np.array(passes(0, 0, points), np.intp).reshape(-1, 5)
    return FftPlan(table, np.concatenate(twiddles, dtype=complex).view(float).astype(dtype), places)


@dataclass
class _Point:
    """Complex arithmetic that writes instructions instead of computing."""

    builder: Any
    real: Any
    imag: Any

    def _each(self, instruction: str, real: Any, imag: Any) -> _Point:
        emit = getattr(self.builder, instruction)
        return _Point(self.builder, emit(self.real, real, flags=FUSE), emit(self.imag, imag, flags=FUSE))

    def __add__(self, other: _Point) -> _Point:
        return self._each("fadd", other.real, other.imag)

    def __sub__(self, other: _Point) -> _Point:
        return self._each("fsub", other.real, other.imag)

    def __mul__(self, factor: Any) -> _Point:
        """Times a real number or vector."""
        factor = self.real.type(factor) if isinstance(factor, float) else factor
        return self._each("fmul", factor, factor)

    def times_i(self) -> _Point:
        return _Point(self.builder, self.builder.fneg(self.imag), self.real)


def _dft(x: list[_Point]) -> list[_Point]:
    """One butterfly: the discrete Fourier transform of 2 or 4 points, or of an odd number."""
    n = len(x)
    out = x.copy()
    if n % 2 == 0:
        for k, (even, odd) in enumerate(zip(_dft(x[::2]), _dft(x[1::2]), strict=True)):
            if k:  # A quarter of a turn.
                out[k], out[k + n // 2] = even - odd.times_i(), even + odd.times_i()
            else:
                out[k], out[k + n // 2] = even + odd, even - odd
        return out
    pairs = [(j, x[j] + x[n - j], (x[j] - x[n - j]).times_i()) for j in range(1, n // 2 + 1)]
    for k, total, _ in pairs:
        turn = [cmath.exp(-2j * cmath.pi * j * k / n) for j in range(n)]
        cosines = sum((added * turn[j].real for j, added, _ in pairs), x[0])
        first, *others = (subtracted * turn[j].imag for j, _, subtracted in pairs)
        sines = sum(others, first)
        out[0], out[k], out[n - k] = out[0] + total, cosines + sines, cosines - sines
    return out


@intrinsic
def fft_pass(
    typing: Any, work: Any, radix: Any, first: Any, end: Any, gap: Any, twiddles: Any, at: Any
) -> Any:
    """Butterflies over `work[first:end]` with legs `gap` apart, all counted in floats."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array, chosen, first, end, gap, table, at = values
        number = gap.type

        def butterfly(radix: int, index: Any, twiddle: Any) -> None:
            legs = [builder.add(index, builder.mul(gap, number(leg))) for leg in range(radix)]
            reals = [locate(context, builder, work, array, leg, POINT) for leg in legs]
            parts = [(real, builder.gep(real, [number(LANES)])) for real in reals]
            points = _dft([_Point(builder, read(builder, real), read(builder, imag)) for real, imag in parts])
            for leg, (point, (real, imag)) in enumerate(zip(points, parts, strict=True)):
                if leg and twiddle is not None:
                    cos, sin = (
                        broadcast(builder, builder.load(builder.gep(twiddle, [number(2 * leg - back)])))
                        for back in (2, 1)
                    )
                    point = point * cos + point.times_i() * sin
                write(builder, real, point.real)
                write(builder, imag, point.imag)

        for radix in RADICES:
            with (
                builder.if_then(builder.icmp_signed("==", chosen, number(radix))),
                cgutils.for_range_slice(builder, first, end, builder.mul(gap, number(radix))) as (start, _),
            ):
                butterfly(radix, start, None)  # Its twiddles are all 1.
                with cgutils.for_range_slice(builder, number(POINT), gap, number(POINT)) as (offset, done):
                    index = builder.add(at, builder.mul(builder.add(done, number(1)), number(2 * radix - 2)))
                    twiddle = locate(context, builder, twiddles, table, index, 2 * radix - 2)
                    butterfly(radix, builder.add(start, offset), twiddle)

    return types.void(work, types.intp, types.intp, types.intp, types.intp, twiddles, types.intp), emit
