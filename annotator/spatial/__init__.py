"""Multichannel signal processing. Spectra are shaped (channels, frames, bins) unless stated."""
