"""What a stream reports."""

from dataclasses import dataclass, field
from typing import Literal

from edgecl.arrays import FloatArray


@dataclass(frozen=True)
class Event:
    """One thing that happened. `time` is the seconds of audio heard when it was decided."""

    type: Literal["start", "update", "end", "status"]
    time: float
    id: int | None = None
    label: str | None = None  # None for an untaught source
    score: float | None = None
    azimuth: float | None = None
    elevation: float | None = None  # None if the microphone cannot know it
    onset: float | None = None
    offset: float | None = None
    status: str | None = None
    message: str | None = None
    utc: str | None = None

    def to_dict(self) -> dict[str, object]:
        """Return the fields of this event's JSON line."""
        names = ["type", "id", "time", "label", "score"]
        if self.type == "status":
            names = ["type", "time", "status", "message"]
        if self.azimuth is not None:
            names += ["azimuth", "elevation"]
        if self.type == "end":
            names += ["onset", "offset"]
        if self.utc is not None:
            names += ["utc"]
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Sound:
    """A sound that is audible in one 100 ms frame."""

    id: int  # its event's id
    label: str | None
    score: float
    level_db: float  # relative to full scale
    azimuth: float | None = None
    elevation: float | None = None


@dataclass(frozen=True)
class Frame:
    """The final word on the 100 ms that begin at `index / 10` seconds."""

    index: int
    sounds: tuple[Sound, ...]


@dataclass(frozen=True)
class Step:
    """Everything that one more tick of audio, or an interruption, brought."""

    time: float
    level_db: float  # of the input, relative to full scale
    events: tuple[Event, ...] = ()
    frames: tuple[Frame, ...] = ()  # in order, each once, at most 0.5 s behind `time`
    samples: FloatArray | None = field(default=None, compare=False)  # the tick, mono, at 24 kHz
