"""From a mono stream's scores to sounds that start and end."""

from collections.abc import Sequence
from dataclasses import dataclass

from edgecl.arrays import FloatArray
from edgecl.runtime.reporter import Sighting

FIRST_TICK = 3
CONFIRM_TICKS = 2
HOLD_TICKS = 20
HOLD_SHARE = 0.6


@dataclass
class _Sound:
    score: float
    age: int
    doubted: int = 0


class StreamDecider:
    def __init__(self) -> None:
        self._labels: Sequence[str] = ()
        self.reset()

    def reset(self) -> None:
        self._open: dict[str, _Sound] = {}
        self._age, self._leader, self._lead_ticks = 0, -1, 0

    def set_classes(self, labels: Sequence[str], thresholds: FloatArray) -> None:
        self._labels, self._thresholds = labels, thresholds
        self._open = {label: sound for label, sound in self._open.items() if label in labels}
        self._lead_ticks = 0

    def decide(
        self, scores: FloatArray, *, fresh: bool, quiet_ticks: int | None, level_db: float
    ) -> list[Sighting]:
        self._age = 0 if fresh else self._age + 1
        best = int(scores.argmax())
        passes = scores[best] >= self._thresholds[best] and self._age >= FIRST_TICK
        self._lead_ticks = passes * (1 + self._lead_ticks * (best == self._leader))
        self._leader = best
        if self._lead_ticks >= CONFIRM_TICKS:
            self._open.setdefault(self._labels[best], _Sound(float(scores[best]), self._age))
        sightings = []
        for label, sound in list(self._open.items()):
            index = self._labels.index(label)
            holds = scores[index] >= HOLD_SHARE * self._thresholds[index]
            sound.doubted = 0 if holds else sound.doubted + 1
            if sound.doubted > HOLD_TICKS:
                del self._open[label]
                continue
            sightings.append(
                Sighting(
                    label,
                    label,
                    float(scores[index]),
                    level_db,
                    None,
                    sound.age,
                    (bool(holds and not quiet_ticks),),
                )
            )
        return sightings
