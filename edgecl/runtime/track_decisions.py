"""From tracks and their scores to named sounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.runtime.reporter import OPEN_FRAMES, Sighting
from edgecl.spatial.mounting import Mounting
from edgecl.spatial.tracks import Track

FIRST_TICK = 3


@dataclass
class _Belief:
    evidence: FloatArray
    weight: float = 0.0
    label: str | None = None
    audible: tuple[bool, ...] = ()


class TrackDecider:
    def __init__(self, mounting: Mounting, *, untaught: bool) -> None:
        self._mounting, self._untaught = mounting, untaught
        self._labels: Sequence[str] = ()
        self.reset()

    def reset(self) -> None:
        self._beliefs: dict[int, _Belief] = {}

    def set_classes(self, labels: Sequence[str], thresholds: FloatArray) -> None:
        self._labels, self._thresholds = labels, thresholds
        self.reset()

    def decide(
        self, tracks: Sequence[Track], scores: FloatArray, levels_db: Sequence[float]
    ) -> list[Sighting]:
        self._beliefs = {
            t.id: self._beliefs.get(t.id) or _Belief(np.zeros(len(self._labels))) for t in tracks
        }
        sightings = []
        for track, row, level in zip(tracks, scores, levels_db, strict=True):
            belief = self._beliefs[track.id]
            belief.audible = (*belief.audible, not track.silent)[-OPEN_FRAMES:]
            score = 0.0
            if len(row) and track.age >= FIRST_TICK:
                best = int(row.argmax())
                if row[best] >= self._thresholds[best] and belief.label is None:
                    belief.label = self._labels[best]
                score = float(row[best])
            if belief.label or (self._untaught and track.age >= FIRST_TICK):
                sightings.append(
                    Sighting(
                        track.id,
                        belief.label,
                        score,
                        level,
                        self._mounting.to_world(track.direction),
                        track.age,
                        belief.audible,
                    )
                )
        return sightings
