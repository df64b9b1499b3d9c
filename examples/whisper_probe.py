"""Fit a linear probe on the frozen encoder of openai/whisper-tiny, and classify a new file.

Usage: python whisper_probe.py CLASS_FOLDERS NEW_FILE        (needs torch, transformers and scikit-learn)
"""

import math
import sys

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import WhisperModel

import augkit


def load_encoder(seconds):
    """Whisper's encoder, cut down to the first `seconds` of its 30. The rest of its input is only padding."""
    encoder = WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    encoder.config.max_source_positions = positions = math.ceil(50 * seconds)
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:positions])
    return encoder.eval().requires_grad_(False)


def embed(encoder, features):
    """(clips, 80, 3000) -> (clips, 384), the encoder's mean output over time."""
    frames = torch.from_numpy(features[..., : 2 * encoder.config.max_source_positions])
    return encoder(frames).last_hidden_state.mean(1).numpy()


def new_probe():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def main(source, path):
    augkit.balance(source, "whisper-set", preset="whisper", target="max", val_fraction=0.2)
    frontend = augkit.Frontend.from_dataset("whisper-set")
    encoder = load_encoder(frontend.rows.duration)

    def embedded(split):
        rows = augkit.open_dataset("whisper-set", split)
        return np.concatenate([embed(encoder, features) for features, _ in rows.batches(16)]), rows.labels

    probe = new_probe().fit(*embedded("train"))
    print(f"validation accuracy: {probe.score(*embedded('val')):.2f}")

    probabilities = probe.predict_proba(embed(encoder, frontend(path))).mean(0)  # The mean over the windows.
    print(f"{path}: {frontend.classes[probe.classes_[probabilities.argmax()]]} ({probabilities.max():.0%})")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
