"""Waveforms in, spectrograms out."""
