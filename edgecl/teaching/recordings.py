"""Finding the sound in a recording."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from edgecl.arrays import BoolArray, FloatArray
from edgecl.audio.blocks import as_ticks, regrouped
from edgecl.audio.clock import SAMPLE_RATE, TICK_SAMPLES
from edgecl.audio.files import mono_blocks
from edgecl.audio.spectra import hann, mel_filters
from edgecl.errors import EdgeclError

SILENT_POWER = 10 ** (
    -85 / 10
)  # a working microphone's own hiss is louder; dither on silence is not
WHOLE_TICKS = 100  # a recording up to this long is one example
TAKE_TICKS = 50  # a longer one is cut into takes of at most this
PAUSE_TICKS = 10  # a silence that separates two takes
MARGIN_TICKS = 3
PART_SAMPLES = 120 * SAMPLE_RATE  # how much of a long recording is in memory at once
BANDS = 12
FLOOR_PERCENTILE = 10
CONTRAST_DB = 8.0  # a recording that varies less than this is one steady sound
DEPTH_DB = 25.0  # further under the loudest moment lies only the echo
BACKGROUND_DEPTH_DB = 40.0  # it holds many sounds, near and far

_TAPER = hann(TICK_SAMPLES) ** 0.25  # nearly flat, so that a click counts anywhere in its tick
_FILTERS = mel_filters(BANDS, TICK_SAMPLES, low_hz=50)
_WIDTHS = 1 / (_FILTERS**2).sum(axis=0)


@dataclass(frozen=True)
class Recording:
    """Mono samples at 24 kHz, or a file that is read when it is needed."""

    label: str | None  # None for background
    samples: FloatArray | Path

    @property
    def name(self) -> str:
        return repr(str(self.samples)) if isinstance(self.samples, Path) else "The recording"


@dataclass(frozen=True)
class Take:
    """One example of a sound."""

    samples: FloatArray
    active: BoolArray  # (ticks,): when the sound is heard
    recording: int  # a checksum, shared by the takes of one recording
    id: int

    def trimmed(self) -> tuple[FloatArray, BoolArray]:
        """Return the samples and activity from the first active tick to the last."""
        first, last = np.flatnonzero(self.active)[[0, -1]]
        span = self.samples[first * TICK_SAMPLES : (last + 1) * TICK_SAMPLES]
        return span, self.active[first : last + 1]


def band_powers(ticks: FloatArray) -> FloatArray:
    """Return (ticks, bands) powers, which sum to about each tick's mean square."""
    spectra = np.fft.rfft((ticks - ticks.mean(axis=1, keepdims=True)) * _TAPER, norm="ortho")
    return (spectra.real**2 + spectra.imag**2) @ _FILTERS * (2 * _WIDTHS / TICK_SAMPLES) + 1e-20


def is_silent(powers: FloatArray) -> bool:
    return bool(powers.sum(axis=1).max(initial=0) < SILENT_POWER)


def above_floor(powers: FloatArray, floor: FloatArray) -> FloatArray:
    """Return each tick's power in the bands that stand out from the noise `floor`."""
    return (powers * (powers > floor * 10 ** (CONTRAST_DB / 10))).sum(axis=1)


def activity(powers: FloatArray, *, depth_db: float = DEPTH_DB) -> BoolArray:
    """Say which ticks hold the sound rather than the room."""
    excess = above_floor(powers, np.percentile(powers, FLOOR_PERCENTILE, axis=0))
    total = powers.sum(axis=1)
    # A steady sound with a faint click in it is still the steady sound.
    heard = excess if excess.max() > 0.5 * np.median(total) else total
    return heard > heard.max() * 10 ** (-depth_db / 10)


def make_take(samples: FloatArray, active: BoolArray, recording: int | None = None) -> Take:
    identity = zlib.crc32(samples.tobytes())
    return Take(samples.copy(), active, identity if recording is None else recording, identity)


def find_takes(recording: Recording) -> Iterator[Take]:
    """Yield the examples in a recording of any length."""
    source = recording.samples
    blocks: Iterable[FloatArray] = mono_blocks(source) if isinstance(source, Path) else [source]
    identity = None
    for part in regrouped(blocks, PART_SAMPLES):
        powers = band_powers(as_ticks(part - part.mean()))
        if is_silent(powers):
            continue
        identity = zlib.crc32(part.tobytes()) if identity is None else identity
        active = activity(powers, depth_db=DEPTH_DB if recording.label else BACKGROUND_DEPTH_DB)
        whole = len(active) <= WHOLE_TICKS
        cuts = [(0, active)] if whole else [(a, active[a:b]) for a, b in spans(active)]
        if recording.label is None and not whole:  # the room between the sounds is background too
            cuts += [(a, ~active[a:b]) for a, b in islice(spans(~active), 1)]
        for start, heard in cuts:
            excerpt = part[start * TICK_SAMPLES : (start + len(heard)) * TICK_SAMPLES]
            yield make_take(excerpt, heard, identity)
    if identity is None:
        raise EdgeclError(
            f"{recording.name} is silent. Check the microphone's mute and gain, and record again."
        )


def spans(active: BoolArray) -> Iterator[tuple[int, int]]:
    """Yield the first tick and the one past the last of each take."""
    ticks = np.flatnonzero(active)
    for group in (
        np.split(ticks, np.flatnonzero(np.diff(ticks) > PAUSE_TICKS) + 1) if len(ticks) else ()
    ):
        start, stop = (
            max(int(group[0]) - MARGIN_TICKS, 0),
            min(int(group[-1]) + 1 + MARGIN_TICKS, len(active)),
        )
        edges = np.linspace(start, stop, -(-(stop - start) // TAKE_TICKS) + 1).astype(int)
        yield from ((int(a), int(b)) for a, b in pairwise(edges) if active[a:b].any())
