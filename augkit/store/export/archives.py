"""Writes many examples into one file: Parquet as Hugging Face stores audio, or a WebDataset archive."""

import io
import json
import tarfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from augkit.errors import import_extra
from augkit.store.export.listing import Listing

#: Readers load a row group whole.
_GROUP_ROWS, _GROUP_BYTES = 100, 2**26


class Example(NamedTuple):
    #: Its place in the listing.
    row: int
    #: A WAV file's bytes, or the row's features.
    content: bytes | np.ndarray


def write_webdataset(path: Path, listing: Listing, examples: Iterable[Example]) -> None:
    """Each example is `KEY.wav` or `KEY.npy`, `KEY.json`, and `KEY.cls` where it has one class."""
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:
        for row, content in examples:
            members = {"wav": content} if isinstance(content, bytes) else {"npy": _npy(content)}
            members["json"] = json.dumps(_described(listing, row)).encode()
            if not listing.multi_label:
                members["cls"] = str(listing.table["label"][row]).encode()
            for suffix, data in members.items():
                member = tarfile.TarInfo(f"{row:09}.{suffix}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))


def write_parquet(path: Path, listing: Listing, examples: Iterable[Example], shape: tuple[int, ...]) -> None:
    """`shape` is that of the set's rows. Waveforms go in the column `audio`, and others in `features`."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    schema, numbers = _schema(arrow, listing, shape), {name: n for n, name in enumerate(listing.classes)}
    size = max(1, min(_GROUP_ROWS, _GROUP_BYTES // (4 * int(np.prod(shape)))))
    # Samples and features barely compress, and never repeat.
    with parquet.ParquetWriter(
        path, schema, compression="none", use_dictionary=False, write_statistics=False
    ) as file:
        for group in _groups(iter(examples), size):
            rows = [_described(listing, row) for row, _ in group]
            for described in rows:
                if listing.multi_label:
                    described["labels"] = [numbers[name] for name in described["labels"]]
                else:
                    described["label"] = numbers.get(described["label"])
            columns = {name: [described[name] for described in rows] for name in schema.names[1:]}
            if len(shape) == 2:
                first: Any = [{"bytes": content, "path": f"{row:09}.wav"} for row, content in group]
            else:
                first = arrow.array(np.stack([content for _, content in group]).reshape(-1))
                for length in reversed(shape):
                    first = arrow.FixedSizeListArray.from_arrays(first, length)
            file.write_table(arrow.table({schema.names[0]: first, **columns}, schema=schema))


def _schema(arrow: Any, listing: Listing, shape: tuple[int, ...]) -> Any:
    text, number = arrow.string(), arrow.float64()
    fields = {"audio": arrow.struct({"bytes": arrow.binary(), "path": text})}
    # Hugging Face takes the other columns' features from their types.
    features: dict[str, Any] = {"audio": {"_type": "Audio"}}
    if len(shape) > 2:
        fields, features = {"features": arrow.float32()}, {}
        for length in reversed(shape):
            fields["features"] = arrow.list_(fields["features"], length)
    fields |= {
        name: number if isinstance(value, float) else text for name, value in listing.describe(0).items()
    }
    label = {"_type": "ClassLabel", "names": list(listing.classes)}
    if listing.multi_label:
        fields["labels"], features["labels"] = (
            arrow.list_(arrow.int64()),
            {"_type": "Sequence", "feature": label},
        )
    else:
        fields["label"], features["label"] = arrow.int64(), label
    if listing.table.events is not None:
        event = {"label": text, "onset": number, "offset": number, "source": arrow.int32()}
        fields["events"] = arrow.list_(arrow.struct(event | {"azimuth": number, "elevation": number}))
    return arrow.schema(fields, {"huggingface": json.dumps({"info": {"features": features}})})


def _described(listing: Listing, row: int) -> dict[str, Any]:
    return listing.describe(row) | ({} if listing.table.events is None else {"events": listing.events(row)})


def _groups(examples: Iterator[Example], size: int) -> Iterator[list[Example]]:
    return iter(lambda: list(islice(examples, size)), [])


def _npy(features: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), features)
    return file.getvalue()
