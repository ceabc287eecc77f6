"""Recordings as callers give them: files, folders and arrays."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgecl.arrays import FloatArray
from edgecl.audio.layouts import checked_block, mono_layout
from edgecl.audio.resample import resample
from edgecl.datasets.recordings import find_audio
from edgecl.errors import EdgeclError

Sound = str | Path | NDArray[Any]  # an array's shape is (samples,) or (samples, channels)
Sounds = Sound | Iterable[Sound]


def listed(sounds: Sounds) -> list[Sound]:
    return [sounds] if isinstance(sounds, str | Path | np.ndarray) else list(sounds)


def each_sound(sounds: Sounds) -> Iterator[Path | NDArray[Any]]:
    """Yield files and arrays, and the audio files in folders."""
    for sound in listed(sounds):
        yield from find_audio(sound) if isinstance(sound, str | Path) else [sound]


def as_mono(samples: NDArray[Any], rate: int | None) -> FloatArray:
    """Return an array as one float32 channel at edgecl's rate."""
    if not isinstance(samples, np.ndarray) or not samples.ndim or not samples.size:
        raise EdgeclError("A recording must be a path, or a NumPy array with samples in it.")
    if rate is None:
        raise EdgeclError("An array needs its sample rate. Give `rate`, in hertz.")
    channels = samples.shape[1] if samples.ndim == 2 else 1
    if channels > len(samples):
        raise EdgeclError(
            f"The array has shape {samples.shape}, but (samples, channels) is needed. Transpose "
            "it, or give several recordings as a list."
        )
    mono = mono_layout(channels=channels).apply(checked_block(samples, channels))
    return resample(mono[:, 0], rate)
