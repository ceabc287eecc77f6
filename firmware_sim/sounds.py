"""The synthetic sounds that a scenario can name."""

from collections.abc import Callable

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.teaching.demo_sounds import SOUNDS

FAN_S = 4
FAN_CORNER_HZ = 400


def fan(rng: np.random.Generator) -> FloatArray:
    """Return a steady rush of air, which loops without a seam."""
    spectrum = np.fft.rfft(rng.standard_normal(FAN_S * SAMPLE_RATE))
    hertz = np.arange(len(spectrum)) / FAN_S
    return np.fft.irfft(spectrum / np.hypot(1, hertz / FAN_CORNER_HZ))


SYNTHETIC: dict[str, Callable[[np.random.Generator], FloatArray]] = {**SOUNDS, "fan": fan}
