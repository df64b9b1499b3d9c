"""Saves a preview: its picture, and audio for the methods that work on the waveform."""

import io
import os
import re
from pathlib import Path

import matplotlib.style
import soundfile

from augkit.augmentation.method import Sound
from augkit.errors import UsageError
from augkit.report.figures import png_of
from augkit.report.files import write_files
from augkit.report.preview import Preview
from augkit.store.output import MARK

#: Keeps a scan for class folders from taking the audio for one more class.
FOLDER_MARKER = ".augkit-preview"
_OTHER_FORMATS = (".jpg", ".jpeg", ".svg", ".pdf", ".html", ".wav")


def write_preview(preview: Preview, inputs: list[Path], out: Path) -> list[Path]:
    """Write to the PNG file `out`, or into the folder `out` under the first input's name."""
    if out.suffix.lower() in _OTHER_FORMATS and not out.is_dir():
        raise UsageError(f"-o is {out}, but the picture is a PNG; name a .png file or a folder")
    picture = out if out.suffix.lower() == ".png" else out / f"{inputs[0].stem[:50]}.png"
    with matplotlib.style.context("default"):
        contents = {picture: png_of(preview.figure(), dpi=150)}
    for row, child in enumerate(preview.children, 1):
        if child.heard:
            steps = re.sub(r"\W+", "-", " ".join(child.heard))[:40]
            contents.setdefault(picture.with_name(f"{picture.stem}-parent.wav"), _wav(preview.parent))
            contents[picture.with_name(f"{picture.stem}-row{row}-{steps}.wav")] = _wav(child.sound)
    for path in contents:
        if path.resolve() in map(Path.resolve, inputs):
            raise UsageError(
                f"{path} is an input of this preview and is never overwritten; choose another -o"
            )
    if not os.path.lexists(picture.parent):
        write_files({picture.with_name(FOLDER_MARKER): MARK.encode()})
    write_files(contents)
    return list(contents)


def _wav(sound: Sound) -> bytes:
    """Floating-point samples, so that a gain above full scale is not clipped."""
    wav = io.BytesIO()
    with soundfile.SoundFile(wav, "w", sound.sample_rate, len(sound.samples), "FLOAT", format="WAV") as file:
        file.software = MARK
        file.write(sound.samples.T)
    return wav.getvalue()
