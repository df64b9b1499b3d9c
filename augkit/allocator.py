"""Spares numpy's temporary arrays the cost of fresh memory."""

import numpy as np


def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it keeps smaller ones for reuse. Its pages are never touched.

    Until then each clip and batch gets its memory from the system, which can take as long as filling it.
    """
    np.empty(31 * 2**20, np.uint8)
