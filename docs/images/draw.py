"""Redraws the manual's pictures, from sounds that it generates.

python docs/images/draw.py [FOLDER]
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

import augkit
from augkit.augmentation.registry import method_class, method_names
from augkit.report.counts import class_counts, draw_counts
from augkit.report.figures import png_of, with_palette
from augkit.report.preview import Preview
from augkit.report.spectrograms import Member, draw_panels, family_panels
from augkit.store.manifest import read_manifest

RATE, DPI, COLOURS = 16000, 100, 96
TIME = np.arange(3 * RATE) / RATE
#: Seeds other than 0, where its draw is too mild to see.
SEEDS = {"contrast": 6, "crop": 6, "freq-mixstyle": 2, "gain": 6, "pitch": 5, "room": 7, "rotate": 1}
SEEDS |= {"rubato": 8, "specaugment": 6, "tempo": 7}


def call(start, seconds, hz, glide):
    """A harmonic cry whose pitch rises and falls."""
    progress = np.clip((TIME - start) / seconds, 0, 1)
    phase = 2 * np.pi * np.cumsum(hz * (1 + glide * np.sin(np.pi * progress))) / RATE
    return 0.2 * np.sin(np.pi * progress) ** 0.5 * sum(np.sin(k * phase) / k**1.8 for k in range(1, 10))


def noise(seed, slope):
    """Noise of unit power whose magnitude falls as frequency ** -slope."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=TIME.size))
    shaped = np.fft.irfft(spectrum * (200 + np.fft.rfftfreq(TIME.size, 1 / RATE)) ** -slope)
    return shaped / shaped.std()


def knocks(*starts):
    return 0.2 * noise(1, 0.6) * sum((start < TIME) * np.exp(-50 * np.abs(TIME - start)) for start in starts)


CRIES, KNOCKS = call(0.2, 0.7, 420, 0.35) + call(1.1, 0.4, 560, 0.2), knocks(1.9, 2.25, 2.6)
CLIP = CRIES + KNOCKS + 0.002 * noise(2, 0.9)
PARTNER = call(1.5, 1.2, 520, -0.35) + knocks(0.3, 0.6) + 0.006 * noise(3, 0.2)
#: Ambisonics (W, Y, Z, X) with the cries on the left and the knocks in front.
FIELD = np.stack([CRIES + KNOCKS, CRIES, 0 * TIME, KNOCKS]) + 0.002 * np.stack(
    [noise(k, 0.9) for k in range(4)]
)


def family(name, scratch):
    """The parents and a child of one method at its default settings, and what their axes mean."""
    recordings = {
        "impulse-response": 0.1 * noise(4, 0.3) * np.exp(-11 * TIME) + (TIME == 0),
        "background": 0.05 * noise(5, 0.3) * (1.1 + np.sin(5 * TIME)) + 0.1 * np.sin(2 * np.pi * 3000 * TIME),
    }
    method = name
    if name in recordings:
        path = scratch / ("hall.wav" if name == "impulse-response" else "workshop.wav")
        soundfile.write(path, recordings[name], RATE, "FLOAT")
        method = method_class(name)(folder=path)
    partner = PARTNER if getattr(method_class(name), "partner", None) else None
    options = {"seed": SEEDS.get(name, 0), "duration": 3, "spatial": "foa" if name == "rotate" else None}
    (members,), layout = Preview(FIELD if name == "rotate" else CLIP, method, partner, options).families()
    return [*members[:-1], members[-1]._replace(title=name)], layout


def mixup_family():
    parents = augkit.log_mel(np.stack([CLIP, PARTNER])[:, None], sample_rate=RATE)
    # The first seed at which both clips can be seen; with alpha 0.2 one of them usually dominates.
    for seed in range(1000):
        children, targets = augkit.mixup(parents, np.eye(2), alpha=0.2, rng=seed)
        if 0.55 < targets[0, 0] < 0.7:
            break
    detail = f"targets {targets[0, 0]:.2f} and {targets[0, 1]:.2f}"
    return [Member(parents[0], "Parent"), Member(parents[1], "Partner"), Member(children[0], "mixup", detail)]


def overview(scratch, families, layout):
    """The counts of a lopsided set after balancing, beside one clip and three of its children."""
    sizes = {"speech": 200, "dishes": 120, "footsteps": 75, "door": 44, "dog": 30, "alarm": 18, "glass": 10}
    for label, (name, size) in enumerate(sizes.items()):
        (scratch / "sounds" / name).mkdir(parents=True)
        for clip in range(size):
            samples = np.random.default_rng([label, clip]).normal(0, 0.1, 800)
            soundfile.write(scratch / "sounds" / name / f"{clip}.wav", samples, RATE)
    augkit.balance(scratch / "sounds", scratch / "set", target="max", method="copy", workers=1)
    children = [families[name][-1] for name in ("rayleigh", "room", "specaugment")]
    members = [families["rayleigh"][0]._replace(title="A real row"), *children]
    (panels,) = family_panels([[member._replace(detail="") for member in members]])
    right = draw_panels([panels[:2], panels[2:]], layout)
    left = draw_counts(class_counts(read_manifest(scratch / "set"), "train"))
    left.set_size_inches(3.4, right.get_figheight())
    halves = [Image.open(io.BytesIO(png_of(figure, DPI))).convert("RGB") for figure in (left, right)]
    return with_palette(Image.fromarray(np.hstack(halves)), COLOURS)


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        families = {"mixup": mixup_family()}
        for name in method_names():
            families[name], layout = family(name, Path(scratch))
        for name, members in families.items():
            figure = draw_panels(family_panels([members]), layout)
            (folder / f"method-{name}.png").write_bytes(png_of(figure, DPI, COLOURS))
        (folder / "overview.png").write_bytes(overview(Path(scratch), families, layout))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
