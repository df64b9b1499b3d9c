"""Turns a caller's arrays into what kernels take, and honours `out=`."""

import numpy as np
from numpy.typing import ArrayLike

from augkit.errors import UsageError
from augkit.kernels.lanes import LANES
from augkit.kernels.transpose import transpose_planes

_KERNEL_TYPES = (np.dtype(np.float32), np.dtype(np.float64))


def as_real(array: ArrayLike, name: str) -> np.ndarray:
    """C-contiguous float32 or float64, copied only when it has to be."""
    try:
        values = np.asarray(array)
    except ValueError:
        raise UsageError(
            f"the items of {name} differ in shape, but they must match; pad the shorter spectrograms "
            "at their ends with -100 dB (or 0 on a linear scale), or the waveforms with zeros"
        ) from None
    if values.dtype in _KERNEL_TYPES:
        return values if values.flags.c_contiguous else _copy(values, np.empty(values.shape, values.dtype))
    if values.dtype.kind not in "fiub":
        remedy = "pass np.abs of it with scale='magnitude'" if values.dtype.kind == "c" else "convert it"
        raise UsageError(f"{name} has dtype {values.dtype}, but it must hold real numbers; {remedy}")
    return np.ascontiguousarray(values, np.float64 if values.dtype.itemsize >= 8 else np.float32)


def workspace(
    values: np.ndarray, out: np.ndarray | None, in_place: bool, partner: np.ndarray | None = None
) -> np.ndarray:
    """Where a kernel may write its result: `out` itself when that is safe."""
    if out is None:
        return np.empty(values.shape, values.dtype)
    if not isinstance(out, np.ndarray) or out.shape != values.shape or out.dtype.kind != "f":
        found = f"{out.dtype} shaped {out.shape}" if isinstance(out, np.ndarray) else type(out).__name__
        raise UsageError(
            f"out is {found}, but it must be a float array shaped {values.shape}, like the input"
        )
    if not out.flags.writeable:
        raise UsageError("out is read-only; pass a writable array, or leave out= off")
    usable = out.dtype == values.dtype and out.flags.c_contiguous
    overlaps = np.may_share_memory(out, values) and not (in_place and out is values)
    if usable and not overlaps and (partner is None or not np.may_share_memory(out, partner)):
        return out
    return np.empty(values.shape, values.dtype)


def finish(result: np.ndarray, out: np.ndarray | None) -> np.ndarray:
    """The array to hand back, given what `workspace` chose."""
    return result if out is None or out is result else _copy(result, out)


def _copy(values: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Fill and return `out`. Frames-first memory, which torchaudio gives, has a fast way in and out."""
    if values.ndim > 1 and min(values.shape[-2:]) >= LANES and values.dtype == out.dtype == np.float32:
        for pair in ((values.mT, out), (values, out.mT)):
            if all(side.flags.c_contiguous for side in pair):
                transpose_planes(*(side.reshape(-1, *side.shape[-2:]) for side in pair))
                return out
    np.copyto(out, values, casting="same_kind")
    return out
