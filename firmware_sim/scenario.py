"""What a scenario file holds. docs/simulator.md describes every key."""

import math
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from edgecl.audio.layouts import FORMATS, required_channels
from edgecl.audio.resample import MAX_RATE, MIN_RATE
from edgecl.datasets.labels import clean_label
from edgecl.errors import EdgeclError
from edgecl.model.file import read_model
from firmware_sim.schema import KeyMistake, Within, parse
from firmware_sim.sounds import SYNTHETIC

SHIPPED = Path(__file__).parent / "scenarios"
LONGEST_S = 600  # the scene is rendered in memory
CLEARANCE_M = 0.25  # from a microphone to walls and sources: the radius of the widest array
MONO = "mono"

Time = Annotated[float, Within(0, LONGEST_S)]
Duration = Annotated[float, Within(0.1, LONGEST_S)]
Level = Annotated[float, Within(-120, 20)]
Metres = Annotated[float, Within(0, 100)]
Point = tuple[Metres, Metres, Metres]
Amount = Annotated[float, Within(0, math.inf)]


@dataclass(frozen=True)
class Room:
    size_m: Point
    rt60_s: Annotated[float, Within(0, 3)] = 0.3
    noise_db: Level = -70


@dataclass(frozen=True)
class Microphone:
    position_m: Point
    format: str = "ambix"
    rate: Annotated[int, Within(MIN_RATE, MAX_RATE)] = 48_000


@dataclass(frozen=True)
class Board:
    """Assumptions, not measurements."""

    name: str = "this computer"
    slowdown: Annotated[float, Within(0.01, 1e6)] = 1
    buffer_s: Duration = 5
    memory_mb: Amount | None = None


@dataclass(frozen=True, kw_only=True)
class Playback:
    at_s: Time = 0
    sound: str | None = None
    file: Path | None = None
    label: str | None = None
    level_db: Level = -25

    @property
    def name(self) -> str:
        """The label, or else the name of the sound or file."""
        for_file = self.file.stem if self.file else ""
        return clean_label((self.sound or for_file) if self.label is None else self.label)


@dataclass(frozen=True, kw_only=True)
class Lesson(Playback):
    examples: Annotated[int, Within(1, 100)] = 5
    position_m: Point | None = None
    background: bool = False


@dataclass(frozen=True, kw_only=True)
class Source(Playback):
    position_m: Point
    to_m: Point | None = None
    seconds: Duration | None = None


@dataclass(frozen=True)
class Fault:
    kind: Literal["dropout", "unplug", "clipping", "power-cut"]
    at_s: Time
    seconds: Duration
    gain_db: Annotated[float, Within(0, 100)] = 30


@dataclass(frozen=True)
class Expectations:
    """The least recall, and the most of everything else."""

    recall: Annotated[float, Within(0, 1)] | None = None
    false_events: Amount | None = None
    angle_error_deg: Amount | None = None
    delay_s: Amount | None = None
    missed_deadlines: Amount | None = None


@dataclass(frozen=True)
class Scenario:
    seconds: Duration
    room: Room
    microphone: Microphone
    seed: Annotated[int, Within(0, 2**32)] = 0
    model: Path | None = None
    board: Board = Board()
    teach: tuple[Lesson, ...] = ()
    source: tuple[Source, ...] = ()
    fault: tuple[Fault, ...] = ()
    expect: Expectations = Expectations()


def find_scenario(name: str) -> Path:
    """Return the file of that name, or else the shipped scenario."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    if Path(name).is_file():
        return Path(name)
    if name not in shipped:
        raise EdgeclError(f"There is no file {name!r}. Give one, or one of: {', '.join(shipped)}.")
    return shipped[name]


def read_scenario(path: Path) -> Scenario:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise EdgeclError(f"Cannot read {str(path)!r} as TOML in UTF-8: {error}.") from error
    scenario: Scenario = parse(Scenario, table, key="", folder=path.parent)
    microphone = scenario.microphone
    if (format := microphone.format.lower()) not in (MONO, *FORMATS):
        geometry = path.parent / microphone.format
        if geometry.suffix != ".toml":
            choices = f"{', '.join([MONO, *FORMATS])} or a geometry file (.toml)"
            raise KeyMistake("microphone.format", f"is {microphone.format!r}, not one of {choices}")
        with blaming("microphone.format"):
            required_channels(geometry)
        format = str(geometry)
    scenario = replace(scenario, microphone=replace(microphone, format=format))
    if scenario.model:
        with blaming("model"):
            read_model(scenario.model, examples=False)
    _check_places(scenario)
    _check_timeline(scenario)
    return scenario


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Put the scenario's key before one of edgecl's messages."""
    try:
        yield
    except EdgeclError as error:
        raise EdgeclError(f"`{key}`: {error}") from error


def _playbacks(scenario: Scenario) -> dict[str, Lesson | Source]:
    return {
        f"{table}[{number}]": item
        for table in ("teach", "source")
        for number, item in enumerate(getattr(scenario, table), 1)
    }


def _check_places(scenario: Scenario) -> None:
    size, centre = np.array(scenario.room.size_m), np.array(scenario.microphone.position_m)
    if min(*centre, *(size - centre)) < CLEARANCE_M:
        raise KeyMistake("microphone.position_m", f"must be {CLEARANCE_M} m inside `room.size_m`")
    for key, item in _playbacks(scenario).items():
        points = {name: getattr(item, name, None) for name in ("position_m", "to_m")}
        for name, point in points.items():
            if point and min(*point, *(size - point)) <= 0:
                raise KeyMistake(f"{key}.{name}", f"is {list(point)}, which is not inside the room")
        if item.position_m:
            start = np.subtract(item.position_m, centre)
            move = np.subtract(points["to_m"] or item.position_m, item.position_m)
            nearest = start + move * np.clip(-(start @ move) / (move @ move or 1), 0, 1)
            if np.linalg.norm(nearest) <= CLEARANCE_M:
                problem = f"must keep the sound more than {CLEARANCE_M} m from the microphone"
                raise KeyMistake(f"{key}.position_m", problem)


def _check_timeline(scenario: Scenario) -> None:
    playbacks = _playbacks(scenario)
    faults = {f"fault[{number}]": fault for number, fault in enumerate(scenario.fault, 1)}
    for key, at_s in ((key, item.at_s) for key, item in (playbacks | faults).items()):
        if at_s >= scenario.seconds:
            raise KeyMistake(f"{key}.at_s", f"is {at_s:g}, but `seconds` ends the scenario sooner")
    for key, item in playbacks.items():
        if (item.sound is None) == (item.file is None):
            raise KeyMistake(key, "needs either `sound` or `file`")
        if item.sound is not None and item.sound.lower() not in SYNTHETIC:
            raise KeyMistake(
                f"{key}.sound", f"is {item.sound!r}, not one of {', '.join(SYNTHETIC)}"
            )
        with blaming(f"{key}.label"):
            _ = item.name
    for key, fault in faults.items():
        if fault.kind == "power-cut" and all(fault.at_s != item.at_s for item in scenario.teach):
            raise KeyMistake(f"{key}.at_s", "must be the `at_s` of a [[teach]], whose save it cuts")
    if scenario.model is None and not scenario.teach:
        raise KeyMistake("teach", "is missing, and so is `model`: the device would know no sound")
    if scenario.microphone.format == MONO and scenario.expect.angle_error_deg is not None:
        raise KeyMistake("expect.angle_error_deg", "cannot be measured with a mono microphone")
