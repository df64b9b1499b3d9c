"""With AVX2 only.

Most laptops have no AVX-512. Here augkit's kernels are held to AVX2, and the peers are not.
"""

import os
import sys

from benchmarks.speed.sections.decoders import resampling_row
from benchmarks.speed.sections.log_mel import SIZES, log_mel_row


def rows(inputs):
    assert "numba" not in sys.modules, "numba reads these settings when it is imported"
    os.environ |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
    for size in SIZES[:3]:
        yield log_mel_row("Log-mel, ", inputs.sound(10), *size).published(size == SIZES[0])
    for rate in (44100, 48000, 32000):
        yield resampling_row(inputs, rate).published(rate == 44100)
