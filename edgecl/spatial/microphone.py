"""What a kind of microphone must supply. Everything after it is shared."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from edgecl.arrays import ComplexArray, FloatArray
from edgecl.audio.spectra import mel_filters

WINDOW, HOP = 960, 480  # 40 ms frames, five to a tick
BINS = WINDOW // 2 + 1
BANDS = 64
TO_BANDS = mel_filters(BANDS, WINDOW)  # (bins, bands): averages bins into bands
TO_BINS = np.stack(  # (bands, bins): spreads a gain per band back over the bins
    [np.interp(np.arange(BINS), np.arange(BINS) @ TO_BANDS, row) for row in np.eye(BANDS)]
).astype(np.float32)


@dataclass(frozen=True)
class Bearings:
    """Where the sound in each time-frequency cell of one tick seems to come from."""

    directions: FloatArray  # (frames, bands, 3), unit vectors
    clarity: FloatArray  # (frames, bands): 1 for a single plane wave, near 0 for a diffuse field
    power: FloatArray  # (frames, bands)


class Microphone(Protocol):
    """Spectra have the shape (channels, frames, bins)."""

    @property
    def channels(self) -> int: ...

    @property
    def knows_elevation(self) -> bool:
        """If not, every direction that it gives lies in the horizontal plane."""

    def bearings(self, spectra: ComplexArray) -> Bearings:
        """Return each cell's vote."""

    def beams(self, spectra: ComplexArray, directions: FloatArray) -> ComplexArray:
        """Return (beams, frames, bins), with unit gain toward each of `directions` (beams, 3)."""
