"""A split's segments as tensors on the device that trains."""

import math

import numpy as np
import torch

from augkit.loader.dataset import Dataset

SEGMENT_FRAMES = 128
_SEGMENTS_PER_READ = 256
#: Segments stay on a GPU if they need at most this share of its free memory.
_GPU_SHARE = 0.5


class Examples:
    """Features (planes, bands, 128) with one target: "activity" or "direction".

    They are read from the shards batch by batch, or once if a GPU can hold them all.
    """

    def __init__(self, dataset: Dataset, target: str, device: torch.device) -> None:
        self.target, self.device = target, device
        self.classes, self.phase = len(dataset.classes), "phase" in dataset.manifest["kinds"]
        self._segments = dataset.segments(min(SEGMENT_FRAMES, dataset.shape[2]))
        self._held: list[torch.Tensor] = []
        half_bytes = 2 * math.prod(dataset.shape[:2]) * SEGMENT_FRAMES * len(self)
        if device.type == "cuda" and half_bytes < _GPU_SHARE * torch.cuda.mem_get_info(device)[0]:
            self._held = self._read_all()

    def __len__(self) -> int:
        return len(self._segments)

    def place(self, indices: np.ndarray) -> torch.Tensor:
        """Indices as `take` wants them. Placing many at once spares the GPU a wait at each step."""
        return torch.from_numpy(indices).to(self.device if self._held else "cpu")

    def take(self, indices: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """float32 features and targets."""
        if self._held:
            features, targets = (whole.index_select(0, indices).float() for whole in self._held)
            return features, targets
        values, both = self._segments[indices.tolist()]
        return torch.from_numpy(values).to(self.device), torch.from_numpy(getattr(both, self.target)).to(
            self.device
        )

    def _read_all(self) -> list[torch.Tensor]:
        """Everything in float16, which is how the recipe stores features."""
        wholes: list[torch.Tensor] = []
        for indices in torch.arange(len(self)).split(_SEGMENTS_PER_READ):
            parts = self.take(indices)
            wholes = wholes or [
                part.new_empty(len(self), *part.shape[1:], dtype=torch.half) for part in parts
            ]
            for whole, part in zip(wholes, parts, strict=True):
                whole[indices[0] : indices[-1] + 1] = part
        torch.cuda.current_stream(self.device).synchronize()
        return wholes
