"""Augmenting while training.

Times are for one example of a balanced epoch of 4 s clips at 16 kHz, in batches of 32, as log-mel with 64
bands. The peer is the pipeline of audiomentations' README (noise, stretch, pitch and shift, each with p =
0.5) and then torchaudio's mel, in a `DataLoader` with a weighted sampler. Its clips are decoded beforehand
and held in memory. Each side has one thread, except in the last row. `auto` runs other methods than the peer,
on stored log-mel.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import augkit
from augkit.augmentation.auto.choice import choose
from benchmarks.speed.peers import with_torchaudio
from benchmarks.speed.timing import race

MEL = {"n_fft": 1024, "hop_length": 320, "n_mels": 64}
BATCH = 32
SAME_METHODS = (
    "noise:p=0.5+stretch:min_rate=0.8,max_rate=1.25,p=0.5"
    "+pitch:min_semitones=-4,max_semitones=4,p=0.5+shift:p=0.5"
)


class Peer:
    def __init__(self, clips, labels):
        import audiomentations as a

        self.clips, self.labels, self.log_mel = clips, labels, with_torchaudio(**MEL)
        self.augment = a.Compose(
            [
                a.AddGaussianNoise(0.001, 0.015, p=0.5),
                a.TimeStretch(0.8, 1.25, p=0.5),
                a.PitchShift(-4, 4, p=0.5),
                a.Shift(p=0.5),
            ]
        )

    def __len__(self):
        return len(self.clips)

    def __getitem__(self, index):
        return self.log_mel(self.augment(self.clips[index, 0], 16000)[None]), self.labels[index]


def count(batches):
    return sum(len(features) for features, _ in batches)


def epoch(data, threads=0):
    return count(data.batches(BATCH, balanced=True, threads=threads))


def rows(inputs):
    from torch.utils.data import DataLoader, WeightedRandomSampler

    with tempfile.TemporaryDirectory(dir=inputs.scratch) as name:
        folder, examples = Path(name), inputs.scaled(512, least=2 * BATCH)
        for index in range(examples):  # Ten classes, lopsided.
            label = int(10 * (index / examples) ** 2)
            inputs.write(folder / f"in/{label}/{index}.wav", 4, 1, 16000, "PCM_16", index)
        augkit.extract(folder / "in", folder / "levels", workers=1, **MEL)
        augkit.extract(folder / "in", folder / "waves", workers=1, features="waveform", dtype="int16")
        frontend, plain = augkit.Frontend(**MEL), augkit.open_dataset(folder / "waves")
        peer = Peer(*plain[:])
        for unaugmented in (
            augkit.open_dataset(folder / "levels"),
            augkit.open_dataset(folder / "waves", frontend=frontend),
        ):
            np.testing.assert_allclose(unaugmented[3][0], peer.log_mel(peer.clips[3]), atol=0.05)

        # The classes here are arbitrary, so `auto` is given whole, with no step left out by its checks.
        auto = augkit.open_dataset(folder / "levels", augment=choose().text)
        same = augkit.open_dataset(folder / "waves", augment=SAME_METHODS, frontend=frontend)
        sampler = WeightedRandomSampler(plain.class_weights()[plain.labels], examples // 2)
        theirs = DataLoader(peer, BATCH, sampler=sampler)
        assert next(iter(theirs))[0].shape[1:] == auto.shape == same.shape

        def beside_the_peer(what, ours):
            # The peer gets half an epoch, as it is slow, and its time is doubled.
            row = race(what, ours, {"audiomentations": partial(count, theirs)}, rounds=3)
            row.peers["audiomentations"] *= examples / len(sampler)
            return row.per(examples)

        in_loader = DataLoader(auto, BATCH, sampler=auto.sampler())
        yield beside_the_peer("`auto` on stored log-mel", partial(epoch, auto)).published()
        yield beside_the_peer("`auto` on stored log-mel, in a `DataLoader`", partial(count, in_loader))
        yield beside_the_peer("The peer's methods, then log-mel", partial(epoch, same)).published()
        threads = race(
            "The same on two threads", partial(epoch, same, 2), {"one thread": partial(epoch, same)}
        )
        yield threads.per(examples).published()
