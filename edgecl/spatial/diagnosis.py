"""Explaining where claps from known places were heard.

Every likely mistake is tried: another mounting, another format, two channels swapped, one
inverted. The simplest that puts the claps where they were made is the diagnosis.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.audio.layouts import FORMATS, Layout, required_channels, spatial_layout
from edgecl.spatial.aperture import Aperture
from edgecl.spatial.directions import angle_deg, normalize, to_degrees
from edgecl.spatial.mounting import Mounting

PLACES = ("front", "left", "above")  # the x, y and z axes
FFT_SIZE = 256
LOWEST_HZ = 400  # a clap has little below this
# An array needs short waves. An ambisonic microphone needs long ones, at which its capsules agree.
HIGHEST_HZ = {"array": 4_500, "ambisonic": 1_800}
SEARCH_STEP_DEG = 4
YAWS_DEG = range(-175, 181, 5)  # nobody stands more exactly than this
SILENT_RATIO = 1e-4  # of the loudest channel's energy
# Errors are in degrees, and so is the evidence that each kind of explanation must bring.
TOLERANCE_DEG = 25
MOUNTING_COST_DEG = 12
FORMAT_COST_DEG = 10
WIRING_COST_DEG = 14
ELEVATION_WEIGHT = 0.4  # hands are seldom level with the microphone
MISFIT_DEG = 90  # for a clap that is nothing like a plane wave
USUAL_MISFIT = 0.1  # what a real microphone in a real room shows

Problem = Literal["mounting", "format", "swapped", "inverted", "silent", "unclear"]


@dataclass(frozen=True)
class Clap:
    place: str
    azimuth: float  # where it was heard, with the options as given
    elevation: float | None


@dataclass(frozen=True)
class Diagnosis:
    problem: Problem | None
    message: str
    claps: tuple[Clap, ...]
    format: str  # this format and mounting are the ones to use
    mounting: Mounting


class ClapLocator:
    """Finds the direction of a short sound, and how unlike a plane wave it is, from 0 to 1."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.aperture = None if layout.positions_m is None else Aperture(layout.positions_m)
        self.knows_elevation = self.aperture is None or self.aperture.knows_elevation
        frequencies_hz = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
        self._bins = (frequencies_hz >= LOWEST_HZ) & (frequencies_hz <= HIGHEST_HZ[layout.kind])
        if self.aperture is not None:
            self._candidates = self.aperture.candidates(SEARCH_STEP_DEG)
            self._steering = self.aperture.steering(self._candidates, frequencies_hz[self._bins])

    def __call__(self, sound: FloatArray) -> tuple[FloatArray, float]:
        """Take the input's own channels, shape (n, channels)."""
        windowed = self.layout.apply(sound) * np.hanning(len(sound))[:, None]
        spectrum = np.fft.rfft(windowed, FFT_SIZE, axis=0)[self._bins].astype(np.complex64)
        power = (np.abs(spectrum) ** 2).sum(axis=0) + 1e-30
        if self.aperture is None:
            intensity = (spectrum[:, :1].conj() * spectrum[:, [3, 1, 2]]).real.sum(axis=0)
            # In a plane wave, W and the velocity are in step and equally strong.
            ratio = np.linalg.norm(intensity) / max(power[0], power[1:].sum())
            return normalize(intensity), float(1 - ratio)
        beams = np.einsum("dbm,bm->db", self._steering, spectrum.conj() / np.sqrt(power))
        gathered = (np.abs(beams) ** 2).sum(axis=1) / len(power) ** 2
        direction = self.aperture.reported(self._candidates[gathered.argmax()])
        return direction, float((1 - gathered.max()) * len(power) / (len(power) - 1))

    def error_deg(self, heard: FloatArray, mountings: Sequence[Mounting]) -> FloatArray:
        """Return the worst error of `heard`, shape (places, 3), under each mounting."""
        # The room's axes, as the microphone sees them: shape (mountings, places, 3).
        expected = np.stack([mounting.to_world(np.eye(3)).T for mounting in mountings])
        expected = expected[:, : len(heard)]
        if self.aperture is not None:
            expected = self.aperture.reported(expected)
        squash = np.array([[1, 1, ELEVATION_WEIGHT]] * 2 + [[ELEVATION_WEIGHT] * 2 + [1]])
        return angle_deg(normalize(heard * squash[: len(heard)]), expected).max(axis=1)


@dataclass(frozen=True)
class _Explanation:
    problem: Problem | None
    message: str
    cost_deg: float
    locator: ClapLocator
    wiring: FloatArray  # `channels @ wiring` undoes the mistake


def diagnose(sounds: Sequence[FloatArray], locator: ClapLocator, mounting: Mounting) -> Diagnosis:
    """Judge the direct sound of claps from the front, the left and, if there is a third, above."""
    heard = mounting.to_world(np.stack([locator(sound)[0] for sound in sounds]))
    claps = tuple(
        Clap(place, round(azimuth), round(elevation) if locator.knows_elevation else None)
        for place, azimuth, elevation in zip(PLACES, *to_degrees(heard), strict=False)
    )
    name = locator.layout.name
    if (channel := _silent_channel(sounds, locator.layout)) is not None:
        message = f"Channel {channel} (counting from 0) is silent. Check its cable and gain."
        return Diagnosis("silent", message, claps, name, mounting)
    mountings = [mounting, *(Mounting(yaw, flip) for flip in (False, True) for yaw in YAWS_DEG)]
    # Among equal fits, as a line of microphones has, upright is the likelier.
    costs = np.array([0] + [MOUNTING_COST_DEG + other.upside_down for other in mountings[1:]])
    fits = []
    for guess in _explanations(locator, sounds[0].shape[1]):
        usable = sounds if guess.locator.knows_elevation else sounds[:2]
        directions, misfits = zip(*(guess.locator(s @ guess.wiring) for s in usable), strict=True)
        errors = guess.locator.error_deg(np.stack(directions), mountings)
        errors += MISFIT_DEG * max(float(np.mean(misfits)) - USUAL_MISFIT, 0)
        best = int((errors + costs).argmin())
        if errors[best] <= TOLERANCE_DEG:
            fits.append((errors[best] + costs[best] + guess.cost_deg, guess, mountings[best]))
    if not fits:
        message = (
            "No format, mounting or swap of two channels explains these claps. Try again, a metre "
            "or two away in a quiet room, and check that the microphone sends raw channels."
        )
        return Diagnosis("unclear", message, claps, name, mounting)
    _, guess, found = min(fits, key=lambda fit: fit[0])
    message, problem = guess.message, guess.problem
    if found != mounting:
        advice = _mounting_advice(found, seen_from_above=len(sounds) > 2)
        message, problem = f"{message} {advice}" if problem else advice, problem or "mounting"
    return Diagnosis(problem, message, claps, guess.locator.layout.name, found)


def _explanations(locator: ClapLocator, channels: int) -> Iterator[_Explanation]:
    same, name = np.eye(channels, dtype=np.float32), locator.layout.name
    yield _Explanation(None, "The claps were heard where they were made.", 0, locator, same)
    for format in FORMATS:
        if format != name and required_channels(format) == channels:
            other = ClapLocator(spatial_layout(format, channels=channels))
            message = f"The claps do not fit {name}. Use --format {format}."
            yield _Explanation("format", message, FORMAT_COST_DEG, other, same)
    used = _used_channels(locator.layout, channels)
    for first, second in combinations(used, 2):
        wiring = same.copy()
        wiring[[first, second]] = same[[second, first]]
        message = f"Channels {first} and {second} (counting from 0) are swapped. Exchange them."
        yield _Explanation("swapped", message, WIRING_COST_DEG, locator, wiring)
    for channel in used:
        wiring = same.copy()
        wiring[channel] *= -1
        message = f"Channel {channel} (counting from 0) is inverted. Check its cable and polarity."
        yield _Explanation("inverted", message, WIRING_COST_DEG + 1, locator, wiring)


def _used_channels(layout: Layout, channels: int) -> list[int]:
    return np.flatnonzero(layout.apply(np.eye(channels)).any(axis=1)).tolist()


def _silent_channel(sounds: Sequence[FloatArray], layout: Layout) -> int | None:
    energy = (np.concatenate(sounds) ** 2).sum(axis=0)
    used = _used_channels(layout, len(energy))
    silent = [channel for channel in used if energy[channel] < SILENT_RATIO * energy[used].max()]
    # Until there is a clap from above, B-format's Z may rightly be silent.
    excused = layout.kind == "ambisonic" and layout.name != "a-format" and len(sounds) < 3
    return silent[0] if len(silent) > excused else None


def _mounting_advice(mounting: Mounting, *, seen_from_above: bool) -> str:
    options = f"--yaw {mounting.yaw_deg:g}" + " --upside-down" * mounting.upside_down
    if not mounting.upside_down:
        return f"The microphone is upright. For the room's directions, use {options}."
    doubt = "" if seen_from_above else ", or its channels are in mirrored order"
    return f"The microphone is upside down{doubt}. For the room's directions, use {options}."
