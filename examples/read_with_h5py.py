"""Read a set with json and h5py alone.

Usage: python read_with_h5py.py SET [SPLIT]
"""

import json
import sys
from collections import Counter
from pathlib import Path

import h5py

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "augkit-out")
split = sys.argv[2] if len(sys.argv) > 2 else "train"
manifest = json.loads((folder / "manifest.json").read_text())
levels = manifest["statistics"][split.replace("test", "train").replace("val", "train")]["level"]

rows, low, high = Counter(), float("inf"), -float("inf")
for name in manifest["splits"][split]:
    with h5py.File(folder / name) as shard:
        scaled = (shard["features"][:].astype("float32") - levels["min"]) / (levels["max"] - levels["min"])
        low, high = min(low, scaled.min()), max(high, scaled.max())
        for label, method in zip(shard["label"][:], shard["method"].asstr()[:], strict=True):
            rows[manifest["classes"][label], "real" if method == "original" else "new"] += 1

for (label, kind), count in sorted(rows.items()):
    print(f"{label:12}{kind:6}{count:6}")
print(f"scaled values run from {low:.2f} to {high:.2f}")
