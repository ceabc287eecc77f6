"""What the channels of a recording mean, and how to turn them into what edgecl hears."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from edgecl.arrays import FloatArray
from edgecl.audio.downmix import Downmix
from edgecl.audio.geometry import MAX_CHANNELS, PRESETS, Geometry, read_geometry
from edgecl.errors import EdgeclError

# The x, y and z signs of the capsules FLU, FRD, BLD and BRU, taken to be coincident cardioids.
_CAPSULES = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])

# `first_four_channels @ matrix` is AmbiX: W, Y, Z, X with SN3D weights.
TO_AMBIX: dict[str, FloatArray] = {
    "ambix": np.eye(4),
    "fuma": np.diag([np.sqrt(2), 1, 1, 1])[:, [0, 2, 3, 1]],
    "n3d": np.diag(1 / np.sqrt([1, 3, 3, 3])),
    "a-format": np.column_stack([np.ones(4), np.sqrt(3) * _CAPSULES[:, [1, 2, 0]]]) / 2,
}
FORMATS = (*TO_AMBIX, *PRESETS)
FORMAT_CHOICES = f"{', '.join(FORMATS)}, or a geometry file (.toml)"
FUMA_WITHOUT_HEIGHT = (5, 7)  # at these channel counts the fourth channel is U, not Z

# Float files may exceed 1, and some hold 16-bit values unscaled. Beyond this it is not audio.
MAX_SAMPLE = 1e5


@dataclass(frozen=True, eq=False)
class Layout:
    """`apply` turns (n, channels) into (n, 1) mono, (n, 4) AmbiX or (n, microphones).

    Make one for each stream: the mono layout of undeclared channels remembers which are alive.
    """

    name: str
    kind: Literal["mono", "ambisonic", "array"]
    apply: Callable[[FloatArray], FloatArray]
    positions_m: FloatArray | None = None  # shape (microphones, 3), for arrays

    @property
    def width(self) -> int:
        """How many channels `apply` gives."""
        if self.positions_m is not None:
            return len(self.positions_m)
        return 1 if self.kind == "mono" else 4


def spatial_layout(
    format: str | Path | None,
    *,
    channels: int,
    declared: str | None = None,
    name: str = "the input",
) -> Layout:
    """Return the layout for finding directions: `format`, or else what the source `declared`."""
    chosen = declared if format is None else format
    if chosen is None:
        raise EdgeclError(
            f"{name!r} has {count_channels(channels)} and does not say which microphone it is "
            f"from. A wrong guess would give wrong directions.\nGive --format: {FORMAT_CHOICES}."
            if channels > 1
            else f"{name!r} has 1 channel, but direction needs an ambisonic microphone or an "
            "array.\nRun `edgecl listen` to detect without direction."
        )
    key, geometry = _look_up(chosen)
    if declared not in (None, key) and key in FORMATS:
        logging.getLogger(__name__).warning(
            "%r says that it is %s. Reading it as %s, as asked.", name, declared, key
        )
    needed = _needed_channels(geometry)
    if channels < needed:
        advice = (geometry and geometry.advice) or "Check --format and the input"
        if geometry and channels == len(geometry.positions_mm):
            advice = "If these are its raw microphones alone, describe them in a geometry file"
        raise EdgeclError(
            f"{name!r} offers {count_channels(channels)}, but {key} needs {needed}.\n"
            f"{advice}, or run `edgecl listen` to detect without direction."
        )
    if geometry is None:
        if key == "fuma" and channels in FUMA_WITHOUT_HEIGHT:
            raise EdgeclError(
                f"{name!r} has {channels} channels, which in FuMa means that it has no Z.\n"
                "Export it as four channels, W, X, Y and a silent Z."
            )
        matrix = TO_AMBIX[key].astype(np.float32)
        return Layout(key, "ambisonic", lambda block: block[:, :4] @ matrix)
    if geometry.channels is None and channels > needed:
        raise EdgeclError(
            f"{name!r} has {channels} channels, but {key} describes {needed}.\n"
            "In a geometry file, say which are the microphones, counting from 0: "
            f"channels = {list(range(needed))}"
        )
    raw = list(geometry.channels or range(needed))
    positions_m = np.array(geometry.positions_mm) / 1000
    return Layout(key, "array", lambda block: block[:, raw], positions_m)


def mono_layout(
    format: str | Path | None = None,
    *,
    channels: int,
    declared: str | None = None,
    name: str = "the input",
) -> Layout:
    """Return the layout for one signal: W, an array's first raw microphone, or a safe downmix."""
    if format is not None or declared_mix(declared, channels):
        full = spatial_layout(format, channels=channels, declared=declared, name=name)
        return Layout(full.name, "mono", lambda block: full.apply(block)[:, :1])
    check_channels(channels, name=repr(name))
    return Layout("mono", "mono", Downmix(channels) if channels > 1 else lambda block: block)


def declared_mix(declared: str | None, channels: int) -> str | None:
    """Return what a source `declared`, if that bears on its one signal.

    W comes first in every B-format, so only other declarations tell the downmix anything new.
    """
    matters = declared in ("a-format", *PRESETS) and channels == required_channels(declared)
    return declared if matters else None


def required_channels(format: str | Path | None) -> int | None:
    """Return how many channels to ask of a device for `format`."""
    return None if format is None else _needed_channels(_look_up(format)[1])


def check_channels(channels: int, *, name: str = "The audio") -> None:
    if not 1 <= channels <= MAX_CHANNELS:
        raise EdgeclError(f"{name} has {channels} channels, but edgecl reads 1 to {MAX_CHANNELS}.")


def checked_block(block: ArrayLike, channels: int, *, name: str = "The audio") -> FloatArray:
    """Return samples as finite float32 of shape (n, channels), with integers scaled to ±1."""
    try:
        samples = np.asarray(block)
    except ValueError:
        raise EdgeclError(f"{name} has rows of different lengths.") from None
    if samples.ndim == 1 and channels == 1:
        samples = samples[:, None]
    if samples.ndim != 2 or samples.shape[1] != channels:
        raise EdgeclError(
            f"{name} has shape {samples.shape}, but (samples, {channels}) is needed. "
            "If its channels come first, transpose it."
        )
    if samples.dtype == np.uint8:
        return samples.astype(np.float32) / 128 - 1
    if samples.dtype.kind == "i" and samples.itemsize <= 4:
        return samples.astype(np.float32) / 2 ** (8 * samples.itemsize - 1)
    if samples.dtype.kind != "f":
        raise EdgeclError(
            f"{name} holds {samples.dtype} values, but must be floats within ±1, int16 or int32."
        )
    if not float(np.abs(samples).max(initial=0)) <= MAX_SAMPLE:
        raise EdgeclError(
            f"{name} holds samples that are NaN, infinite or far beyond full scale. "
            "Check the program that made it."
        )
    return samples.astype(np.float32, copy=False)


def count_channels(channels: int) -> str:
    return "1 channel" if channels == 1 else f"{channels} channels"


def _look_up(format: str | Path) -> tuple[str, Geometry | None]:
    """Return a format's name and, unless it is ambisonic, its geometry."""
    key = str(format).strip().lower()
    if key in FORMATS:
        return key, PRESETS.get(key)
    if key.endswith(".toml") or Path(format).is_file():
        return Path(format).name, read_geometry(Path(format))
    raise EdgeclError(f"There is no format {str(format)!r}. Choose from {FORMAT_CHOICES}.")


def _needed_channels(geometry: Geometry | None) -> int:
    if geometry is None:
        return 4
    return (
        geometry.device_channels or max(geometry.channels or range(len(geometry.positions_mm))) + 1
    )
