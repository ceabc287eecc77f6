"""From what an engine believes at each tick to events and frames."""

import math
from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import TICKS_PER_S
from edgecl.runtime.events import Event, Frame, Sound, Step
from edgecl.runtime.onsets import RECENT_TICKS
from edgecl.spatial.directions import to_degrees

OPEN_FRAMES = 5  # a frame is final 0.5 s after it began
AIMED_FRAMES = 3  # a smoothed direction lags, so it also describes this many frames back
UPDATE_COSINE = math.cos(math.radians(5))
SILENCE_DB = -120.0


@dataclass(frozen=True)
class Sighting:
    """A sound that is under way. It keeps its `key` from tick to tick until it is over."""

    key: Hashable
    label: str | None
    score: float
    level_db: float
    direction: FloatArray | None = None  # a unit vector
    age: int = 0  # ticks since its onset
    audible: tuple[bool, ...] = (True,)  # in the latest frames, ending with this tick's


@dataclass
class _Open:
    start: Event
    onset: int
    heard: deque[int]  # the latest ticks in which it was audible
    score: float
    told: FloatArray | None  # the direction last reported
    summed: FloatArray = field(default_factory=lambda: np.zeros(3))

    def give_way(self, onset: int) -> None:
        """Leave what was heard after `onset` to another sound, which began then."""
        while self.heard and self.heard[-1] > onset:
            self.heard.pop()
            if not self.heard:
                self.heard.append(onset)


def level_db(samples: FloatArray) -> float:
    """Return the mean power of mono samples, without DC, relative to full scale."""
    varying = samples - samples.sum() / len(samples)
    return 10 * math.log10(float(varying @ varying) / len(samples) + 10 ** (SILENCE_DB / 10))


class Reporter:
    """Keeps the clock and the open events of one stream."""

    def __init__(self, *, knows_elevation: bool = True) -> None:
        self._knows_elevation = knows_elevation
        self._ticks = 0
        self._lost_s = 0.0
        self._events = 0
        self._open: dict[Hashable, _Open] = {}
        self._frames: list[dict[Hashable, Sound]] = []

    @property
    def time(self) -> float:
        return self._seconds(self._ticks)

    def tick(self, sightings: Sequence[Sighting], samples: FloatArray, level_db: float) -> Step:
        """Advance 100 ms, in which the mono `samples` were heard.

        A new key starts an event, a missing key ends one, and a new label does both.
        """
        self._ticks += 1
        self._frames.append({})
        current, events = {sighting.key: sighting for sighting in sightings}, []
        for key, sound in list(self._open.items()):
            if key not in current:
                events.append(self._end(key))
            elif current[key].label != sound.start.label:
                sound.give_way(self._onset(current[key]))
                events.append(self._end(key))
        for sighting in sightings:
            events += self._follow(sighting)
        frames = self._release(keep=OPEN_FRAMES - 1)
        return Step(self.time, level_db, tuple(events), frames, samples)

    def interrupt(self, lost_s: float = 0.0, last: Sequence[Sighting] = ()) -> Step:
        """Start the `last` sounds, end every event, release every frame, and skip lost audio."""
        events = tuple(event for sighting in last for event in self._follow(sighting))
        events += tuple(self._end(key) for key in list(self._open))
        frames = self._release(keep=0)
        self._lost_s += lost_s
        return Step(self.time, SILENCE_DB, events, frames)

    def _seconds(self, ticks: int) -> float:
        return round(ticks / TICKS_PER_S + self._lost_s, 3)

    def _onset(self, sighting: Sighting) -> int:
        return max(self._ticks - 1 - sighting.age, 0)

    def _follow(self, sighting: Sighting) -> list[Event]:
        events, direction = [], sighting.direction
        azimuth, elevation = self._angles(direction)
        score = round(sighting.score, 3)
        sound = self._open.get(sighting.key)
        kind: Literal["start", "update"] = "update" if sound else "start"
        if sound is None:
            self._events += 1
            if direction is None:  # one signal holds them all
                for other in self._open.values():
                    other.give_way(self._onset(sighting))
            start = Event(kind, self.time, self._events, sighting.label, score, azimuth, elevation)
            sound = self._open[sighting.key] = _Open(
                start, self._onset(sighting), deque(maxlen=RECENT_TICKS), score, direction
            )
            events.append(start)
        elif (
            direction is not None
            and sound.told is not None
            and direction @ sound.told < UPDATE_COSINE
        ):
            sound.told = direction
            identity = sound.start.id
            events.append(
                Event(kind, self.time, identity, sighting.label, score, azimuth, elevation)
            )
        sound.score = max(sound.score, score)
        if direction is not None:
            sound.summed += direction * (1.0 if sighting.audible[-1] else 1e-3)
        row = Sound(
            sound.start.id or 0, sighting.label, score, sighting.level_db, azimuth, elevation
        )
        for tick, audible in enumerate(sighting.audible, self._ticks + 1 - len(sighting.audible)):
            if audible and not (sound.heard and tick <= sound.heard[-1]):
                sound.heard.append(tick)
        recent = zip(reversed(self._frames), reversed(sighting.audible), strict=False)
        for back, (frame, audible) in enumerate(recent):
            if not audible:
                frame.pop(sighting.key, None)
                continue
            if back < AIMED_FRAMES or frame.get(sighting.key, row).id != row.id:
                frame[sighting.key] = row
            frame.setdefault(sighting.key, row)
        return events

    def _end(self, key: Hashable) -> Event:
        sound = self._open.pop(key)
        azimuth, elevation = self._angles(None if sound.told is None else sound.summed)
        return replace(
            sound.start,
            type="end",
            time=self.time,
            score=sound.score,
            azimuth=azimuth,
            elevation=elevation,
            onset=self._seconds(sound.onset),
            offset=self._seconds(max([*sound.heard, sound.onset + 1])),
        )

    def _release(self, *, keep: int) -> tuple[Frame, ...]:
        frames = []
        while len(self._frames) > keep:
            index = self._ticks - len(self._frames) + round(self._lost_s * TICKS_PER_S)
            frames.append(Frame(index, tuple(self._frames.pop(0).values())))
        return tuple(frames)

    def _angles(self, direction: FloatArray | None) -> tuple[float | None, float | None]:
        if direction is None:
            return None, None
        azimuth, elevation = (round(float(angle), 1) + 0.0 for angle in to_degrees(direction))
        return 180.0 if azimuth == -180 else azimuth, elevation if self._knows_elevation else None
