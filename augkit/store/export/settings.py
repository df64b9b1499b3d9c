"""Options for output that is not shards."""

from dataclasses import dataclass

from augkit import limits
from augkit.errors import UsageError
from augkit.options import Options, option


def _check_bits(bits: int | None, format: str) -> None:
    if bits not in (None, 16, 24, 32):
        raise UsageError(f"--bits is {bits}, but it must be 16, 24, or 32 for floating point")
    if bits == 32 and format == "flac":
        raise UsageError("--bits is 32, but FLAC holds at most 24; lower it, or pass --format wav")


@dataclass(frozen=True, kw_only=True)
class FormatSettings(Options):
    """Output"""

    format: str = option(
        "hdf5",
        "Shards, or audio files in OUT/<split>/<class>/ with a metadata.csv. Files keep their source's "
        "sample rate and length, unless --sample-rate or --duration is given.",
        choices=("hdf5", "wav", "flac"),
    )
    bits: int | None = option(
        None, "Of audio files: 16, 24, or 32 for floating point. [default: 24 if a source has more than 16]"
    )

    def check(self) -> None:
        if self.bits and self.format == "hdf5":
            raise UsageError("--bits is for --format wav or flac; for shards, use --dtype")
        _check_bits(self.bits, self.format)


@dataclass(frozen=True, kw_only=True)
class ExportSettings(Options):
    """Export"""

    format: str = option(
        "wav",
        "Audio files in OUT/<split>/<class>/ with a metadata.csv, Parquet files, or WebDataset archives.",
        choices=("wav", "flac", "parquet", "webdataset"),
    )
    bits: int = option(16, "Of the audio: 16, 24, or 32 for floating point.")
    split: str | None = option(None, "Only this split, or only this fold. [default: all]")
    workers: int | None = option(
        None, "Threads. [default: the CPUs this process may use]", least=1, most=limits.MAX_WORKERS
    )
    overwrite: bool = option(False, "Replace an earlier export in OUT.")

    def check(self) -> None:
        _check_bits(self.bits, self.format)
