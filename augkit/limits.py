"""Limits above any real use. Input past one is refused before work starts."""

import os

MAX_ROWS = 50_000_000
MAX_CLASSES = 100_000
MAX_CHANNELS = 64
MAX_WINDOW_SECONDS = 3600
MAX_ROW_BYTES = 2**31
MAX_SAMPLE_RATE = 768_000
MAX_FFT_SIZE = 65_536
MAX_MELS = 2048
MAX_FOLDS = 1000
MAX_WORKERS = 1024
MAX_RESPONSE_SECONDS = 120
MAX_RESULT_PARTS = 200


def usable_cpus() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
