"""Windows and mel filters."""

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE


def hann(length: int) -> FloatArray:
    """Return the periodic Hann window."""
    return (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(length) / length)).astype(np.float32)


def mel_edges_hz(bands: int, *, low_hz: float, high_hz: float) -> FloatArray:
    """Return the `bands + 2` corners of triangles spaced evenly on the HTK mel scale."""
    return np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700


def mel_filters(
    bands: int,
    fft_size: int,
    *,
    low_hz: float = 30.0,
    high_hz: float | None = None,
    rate: int = SAMPLE_RATE,
) -> FloatArray:
    """Return filters of shape (fft_size // 2 + 1, bands) that average a power spectrum.

    No triangle is narrower than a bin, so no band is empty.
    """
    edges = mel_edges_hz(bands, low_hz=low_hz, high_hz=high_hz or rate / 2)
    hertz, spacing = np.fft.rfftfreq(fft_size, 1 / rate)[:, None], rate / fft_size
    offsets, widths = hertz - edges[1:-1], np.maximum(np.diff(edges), spacing)
    filters = np.maximum(0, 1 + np.minimum(offsets / widths[:-1], -offsets / widths[1:]))
    return (filters / filters.sum(axis=0)).astype(np.float32)
