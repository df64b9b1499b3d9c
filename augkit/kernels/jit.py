"""How every kernel is compiled and cached."""

import contextlib
import hashlib
import inspect
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, runtime, serialize

#: numba's decorator and settings, whose published types do not fit how they are used.
intrinsic: Any = numba.extending.intrinsic
config: Any = numba.config

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile on first use: serial and without the GIL, which is safe under both fork and threads."""
    if function is None:
        return lambda decorated: kernel(decorated, **options)
    compiled: Any = numba.njit(**_OPTIONS | options)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        compiled._cache = _Cache(function)
    return compiled


def helper(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """A function that only kernels call. It compiles sooner than a kernel, and is cached inside them."""
    if function is None:
        return lambda decorated: helper(decorated, **options)
    return numba.extending.register_jitable(**_OPTIONS | options)(function)


class _Cache(caching.FunctionCache):
    """numba's cache folder, with one self-contained file for each signature.

    numba's own scheme numbers its files through an index, so processes that start together can pair one
    signature with another's code. It also misses edits to other files, and the bounds-checking switch.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._source = Path(inspect.getfile(function))
        self._stem = f"{self._source.stem}.{function.__name__}"

    def _file(self, signature: Any, context: Any) -> Path:
        key = (signature, context.codegen().magic_tuple(), config.BOUNDSCHECK, sys.version)
        return Path(self.cache_path, f"{self._stem}.{_digest(repr(key).encode()).decode()}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            digest, stamp, code = self._file(signature, context).read_bytes().split(b"\n", 2)
        except OSError, ValueError:
            return None
        if stamp != _stamp(self._source) or digest != _digest(code):
            return None
        # The base class first loads the whole compiler and scipy.linalg. Cached code needs only the runtime.
        runtime.rtsys.initialize(context)
        return self._impl.rebuild(context, pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._impl.check_cachable(result):
            return
        code = serialize.dumps(self._impl.reduce(result))
        file = self._file(signature, result.target_context)
        draft = file.with_suffix(f".{uuid.uuid4().hex}")
        try:
            draft.write_bytes(b"\n".join([_digest(code), _stamp(self._source), code]))
            os.replace(draft, file)
        except OSError:  # A full disk costs the next run some seconds, and must not stop this one.
            with contextlib.suppress(OSError):
                draft.unlink()


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest()[:24].encode()


@cache
def _stamp(source: Path) -> bytes:
    """Changes with numba's version, with the file, and with every file beside it that it imports."""
    text = source.read_bytes()
    imports = b" ".join(re.findall(rb"^(?:from|import) .*", text, re.MULTILINE)).decode()
    words = set(re.findall(r"\w+", imports)) - {source.stem}
    names = {f"{word}.py" for word in words}.intersection(os.listdir(source.parent))
    beside = map(source.with_name, sorted(names))
    return _digest(b"".join([numba.__version__.encode(), text, *map(_stamp, beside)]))
