"""A folder of responses or of noise, and the base of methods that draw a file from one."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import xxhash

from augkit.audio.files import walk
from augkit.audio.header import Header, read_header
from augkit.audio.load import load_audio
from augkit.augmentation.method import WaveformMethod
from augkit.errors import DataError, UsageError

#: A folder that decodes to no more than this stays in memory. From a larger one, a file is seldom drawn
#: twice in a row, so only the part that is needed is read, each time.
CACHED_BYTES = 2**27


class SoundFolder:
    """The audio under a folder, or one file. Names are relative and sorted, so its place does not matter."""

    def __init__(self, folder: str, place: str) -> None:
        path = Path(folder).expanduser().absolute()
        if not folder or not path.exists():
            raise UsageError(f"{place} is {folder!r}, which does not exist; give a folder of audio files")
        self.place = place
        self.root, self.names = (path, walk(path).clips) if path.is_dir() else (path.parent, [path.name])
        if not self.names:
            raise DataError(f"{place} is {folder!r}, which holds no audio; give a folder of audio files")

    @cached_property
    def headers(self) -> dict[str, Header]:
        """Each file's header. Raises `DataError` naming all the damaged files.

        Files are decoded too, for as long as that is quick: up to `CACHED_BYTES` in all.
        """
        headers, damaged, decoded_bytes = {}, [], 0.0
        for name in self.names:
            try:
                headers[name] = header = self._header(name)
                decoded_bytes += 4 * header.seconds * header.sample_rate * header.channels
                if decoded_bytes <= CACHED_BYTES:
                    load_audio(self.root / name)
            except DataError as error:
                damaged.append(f"\n  {error}")
        if damaged:
            raise DataError(
                f"{self.place}: {len(damaged):,} of {len(self.names):,} files cannot be used; "
                f"repair them or move them out of the folder:{''.join(damaged)}"
            )
        return headers

    def check(self) -> None:
        """Name the damaged files now, and not in each worker."""
        _ = self.headers

    def fits_in_memory(self, sample_rate: int) -> bool:
        """Whether the files are within `CACHED_BYTES` at this rate."""
        return 4 * self._channel_seconds * sample_rate <= CACHED_BYTES

    def remember[T](self, make: Callable[..., T], name: str, sample_rate: int, *options: Any) -> T:
        """`make(path, sample_rate, *options)`, computed once in each process if the folder is small."""
        if not self.fits_in_memory(sample_rate):
            return make(self.root / name, sample_rate, *options)
        kept = _kept(self._stamp, make, sample_rate, options)
        if name not in kept:
            kept[name] = make(self.root / name, sample_rate, *options)
        return kept[name]

    def without(self, paths: frozenset[Path]) -> Self:
        """The same folder, less these files under any of their names."""
        real = {path.resolve() for path in paths}
        reduced = copy(self)
        reduced.names = [name for name in self.names if (self.root / name).resolve() not in real]
        if not reduced.names:
            raise UsageError(
                f"{self.place}: every file in {self.root} is a held-out clip, and those are never mixed into "
                "training rows; give a folder of other recordings"
            )
        return reduced

    @cached_property
    def _channel_seconds(self) -> float:
        return sum(header.seconds * header.channels for header in self.headers.values())

    @cached_property
    def _stamp(self) -> int:
        """Changes with any file, so that a long-lived process never uses an earlier job's audio."""
        states = [(name, (self.root / name).stat()) for name in self.headers]
        marks = [(name, state.st_size, state.st_mtime_ns) for name, state in states]
        return xxhash.xxh3_128_intdigest(ascii([str(self.root), marks]).encode())

    def _header(self, name: str) -> Header:
        try:
            return read_header(self.root / name)
        except DataError as error:
            raise DataError(f"{self.root / name}: {error}") from error


@lru_cache(maxsize=4)
def _kept(*key: Any) -> dict[str, Any]:
    return {}


@dataclass(frozen=True, kw_only=True)
class FolderMethod(WaveformMethod):
    """Subclasses declare `folder` as an option, with their own help."""

    folder: str = field()

    @cached_property
    def sounds(self) -> SoundFolder:
        """Listed on first use. The listing travels with the method to its workers."""
        return SoundFolder(self.folder, self.spell("folder"))

    def check_sound(self, channels: int, spatial: str | None) -> None:
        self.sounds.check()

    def files(self) -> tuple[Path, ...]:
        return tuple(self.sounds.root / name for name in self.sounds.names)

    def without_files(self, held_out: frozenset[Path]) -> Self:
        reduced = copy(self)
        vars(reduced)["sounds"] = self.sounds.without(held_out)
        return reduced

    def draw_file(self, rng: np.random.Generator) -> str:
        """One file's name. All are equally likely, whatever their lengths."""
        return self.sounds.names[int(rng.random() * len(self.sounds.names))]
