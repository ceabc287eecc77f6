"""Where the microphones of an array are: presets and geometry files."""

import math
import tomllib
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from edgecl.errors import EdgeclError

MAX_CHANNELS = 64  # seventh-order ambisonics
MAX_MICROPHONES = 16  # the work grows with the number of pairs
MIN_SPACING_MM = 2  # closer than any two capsules fit, so the file is in metres
MIN_WIDTH_MM = 15  # no usable array is this small, so the file is in centimetres or inches
MAX_WIDTH_MM = 500  # in wider arrays, sounds in a room no longer arrive as plane waves
MAX_FILE_BYTES = 100_000
EXAMPLE = "positions_mm = [[32, 0, 0], [0, 32, 0], [-32, 0, 0], [0, -32, 0]]"


@dataclass(frozen=True)
class Geometry:
    """x is front, y left and z up."""

    positions_mm: tuple[tuple[float, ...], ...]
    channels: tuple[int, ...] | None = None  # counted from 0; None if there are no other channels
    device_channels: int = 0  # how many a preset's device sends, raw or not
    device_name: str = ""  # the part of its name by which it declares itself
    advice: str = ""  # what to do when it offers too few channels


def _flat(*points: tuple[float, float]) -> tuple[tuple[float, ...], ...]:
    return tuple((x, y, 0) for x, y in points)


PRESETS = {
    "respeaker-usb": Geometry(
        _flat((-32, 0), (0, -32), (32, 0), (0, 32)),
        channels=(1, 2, 3, 4),
        device_channels=6,
        device_name="ReSpeaker 4 Mic Array",
        advice="Install its six-channel firmware",
    ),
    "respeaker-hat": Geometry(
        _flat((-40.5, 0), (0, 40.5), (40.5, 0), (0, -40.5)),
        device_channels=4,
        device_name="seeed-4mic-voicecard",
    ),
    "xvf3800": Geometry(
        _flat((33, -33), (33, 33), (-33, 33), (-33, -33)),
        channels=(2, 3, 4, 5),
        device_channels=6,
        device_name="reSpeaker XVF3800",
        advice="Install its six-channel firmware",
    ),
    "uma-8": Geometry(
        _flat((0, 0), (0, 43), (37, 21), (37, -21), (0, -43), (-37, -21), (-37, 21)),
        channels=(0, 1, 2, 3, 4, 5, 6),
        device_channels=8,
        device_name="micArray RAW",
        advice="Install its raw firmware",
    ),
}


def preset_of_device(name: str) -> str | None:
    """Return the preset of a device whose name says which array it is."""
    name = name.lower().replace("_", " ")  # as sound servers spell it
    return next((key for key, array in PRESETS.items() if array.device_name.lower() in name), None)


def read_geometry(path: Path) -> Geometry:
    """Read a TOML file with `positions_mm` and, optionally, `channels`."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError("it is far too large")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if unknown := sorted(table.keys() - {"positions_mm", "channels"}):
            raise ValueError(f"it has {unknown[0]!r}, but the keys are positions_mm and channels")
        positions = _positions(table.get("positions_mm"))
        return Geometry(positions, _channels(table.get("channels"), len(positions)))
    except OSError as error:
        raise EdgeclError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise EdgeclError(f"{str(path)!r} is not UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise EdgeclError(
            f"Cannot use {str(path)!r} as an array geometry: {error}.\n"
            f"It should be TOML like this: {EXAMPLE}"
        ) from None


def _positions(rows: object) -> tuple[tuple[float, ...], ...]:
    if not isinstance(rows, list) or not 2 <= len(rows) <= MAX_MICROPHONES:
        raise ValueError(f"positions_mm must list 2 to {MAX_MICROPHONES} microphones")
    for row in rows:
        is_triple = isinstance(row, list) and len(row) == 3
        if not is_triple or not all(type(x) in (int, float) and math.isfinite(x) for x in row):
            raise ValueError(f"the position {row!r} is not three numbers, [x, y, z]")
    distances = [math.dist(*pair) for pair in combinations(rows, 2)]
    if not MIN_WIDTH_MM <= max(distances) <= MAX_WIDTH_MM:
        raise ValueError(
            f"the array is {max(distances):.3g} mm wide, but must be {MIN_WIDTH_MM} to "
            f"{MAX_WIDTH_MM} mm. Give the positions in millimetres"
        )
    if min(distances) < MIN_SPACING_MM:
        raise ValueError("two microphones are in the same place")
    return tuple(tuple(row) for row in rows)


def _channels(numbers: object, microphones: int) -> tuple[int, ...] | None:
    if numbers is None:
        return None
    if (
        not isinstance(numbers, list)
        or not all(type(number) is int and 0 <= number < MAX_CHANNELS for number in numbers)
        or not len(numbers) == len(set(numbers)) == microphones
    ):
        raise ValueError(
            f"channels is {numbers!r}, but must be {microphones} different whole numbers "
            f"from 0 to {MAX_CHANNELS - 1}, one for each position"
        )
    return tuple(numbers)
