"""Decoding and log-mel by other libraries, each in the fastest way that we found.

A `by_` function gives a file's float32 (frames, channels) and its rate. A `with_` function makes its tables
once, and returns one that takes float32 (channels, samples) and gives (channels, mels, frames) in dB.
"""

import numpy as np


def by_soundfile(path):
    import soundfile

    with soundfile.SoundFile(path) as file:
        if file.subtype == "PCM_16":  # Quicker than libsndfile's own conversion.
            return np.multiply(
                file.read(dtype="int16", always_2d=True), 2.0**-15, dtype="f4"
            ), file.samplerate
        return file.read(dtype="float32", always_2d=True), file.samplerate


def by_pyav(path):
    """For codecs that give planar floats."""
    import av

    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
        return np.concatenate([frame.to_ndarray() for frame in frames], axis=1).T, frames[0].sample_rate


def by_miniaudio(path):
    """For 16-bit FLAC."""
    import miniaudio

    sound = miniaudio.flac_read_file_s16(str(path))
    return np.multiply(sound.samples, 2.0**-15, dtype="f4").reshape(-1, sound.nchannels), sound.sample_rate


def decibels(power):
    return 10 * np.log10(np.maximum(power, 1e-10))


def with_librosa(n_fft, hop_length, n_mels, htk=False):
    import librosa

    filters = librosa.filters.mel(sr=16000, n_fft=n_fft, n_mels=n_mels, htk=htk)
    # librosa's own window is float64, and would make every frame so.
    window = librosa.filters.get_window("hann", n_fft).astype(np.float32)

    def log_mel(y):
        spectra = (librosa.stft(channel, n_fft=n_fft, hop_length=hop_length, window=window) for channel in y)
        return decibels(np.array([filters @ np.abs(spectrum) ** 2 for spectrum in spectra]))

    return log_mel


def with_torchaudio(n_fft, hop_length, n_mels):
    import torch
    import torchaudio

    torch.set_num_threads(1)
    transform = torchaudio.transforms.MelSpectrogram(
        16000,
        n_fft,
        hop_length=hop_length,
        n_mels=n_mels,
        pad_mode="constant",
        norm="slaney",
        mel_scale="slaney",
    )

    @torch.inference_mode()
    def log_mel(y):
        return decibels(np.array([transform(torch.from_numpy(channel)).numpy() for channel in y]))

    return log_mel


def with_audioflux(n_fft, hop_length, n_mels):
    """Powers of two only. Its bands are on HTK's mel scale, so it is checked against librosa's with `htk`."""
    from audioflux.spectrogram import Spectrogram
    from audioflux.type import SpectralFilterBankNormalType, SpectralFilterBankType

    transform = Spectrogram(
        n_mels,
        samplate=16000,
        low_fre=0,
        high_fre=8000,
        radix2_exp=n_fft.bit_length() - 1,
        slide_length=hop_length,
        filter_bank_type=SpectralFilterBankType.MEL,
        normal_type=SpectralFilterBankNormalType.BAND_WIDTH,
    )
    margin = np.zeros(n_fft // 2, np.float32)
    return lambda y: decibels(
        np.array([transform.spectrogram(np.concatenate([margin, one, margin])) for one in y])
    )


def with_lhotse(n_fft, hop_length, n_mels):
    """Kaldi's filters, edges and natural logarithm: the same work, but other values."""
    import torch
    from lhotse import Fbank, FbankConfig

    torch.set_num_threads(1)
    lengths = {
        "frame_length": n_fft / 16000,
        "frame_shift": hop_length / 16000,
        "round_to_power_of_two": False,
    }
    plain = {"window_type": "hanning", "preemph_coeff": 0.0, "remove_dc_offset": False}
    extractor = Fbank(FbankConfig(num_filters=n_mels, **lengths, **plain))
    return lambda y: np.array([extractor.extract(channel[None], 16000).T for channel in y])


DECODERS = {"soundfile": by_soundfile, "PyAV": by_pyav, "miniaudio": by_miniaudio}
LOG_MELS = {
    "audioFlux": with_audioflux,
    "torchaudio": with_torchaudio,
    "librosa": with_librosa,
    "lhotse": with_lhotse,
}
