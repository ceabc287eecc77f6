"""From a mono stream's scores to sounds that start and end."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edgecl.arrays import FloatArray
from edgecl.model.head import shifted
from edgecl.runtime.onsets import LATE_TICKS, RECENT_TICKS, sound_age
from edgecl.runtime.reporter import Sighting

FIRST_TICK = 3
CONFIRM_TICKS = 4  # in a row, with the same class in the lead
# Early in a sound, little of it has been heard: the threshold starts this much higher, in log odds.
EARLY_CAUTION, EARLY_TICKS = 2.0, 8
BACKGROUND_CAUTION = 1.0  # and so it is for a sound that was there all along, with no onset
HOLD = 1.5  # how far under its threshold a sound goes on, in log odds
DOUBT_TICKS = 20  # it ends after this long under that
COVERED_TICKS = 60  # ... or this long, if it has lasted: another sound may be passing over it
# A score this far under its recent best means that something else is being heard.
SLUMP, BEST_FALL = 0.7, 0.04  # in log odds, and that a tick
STEADY_DB = 5.0  # within this of its own level, a sound goes on though the noise floor caught up
DEAD_DB = -100.0  # the last bit of 16-bit audio


@dataclass(frozen=True)
class Gate:
    """What the stream's gate says of one tick."""

    fresh: bool  # a new sound, or the background, begins
    quiet_ticks: int  # since the audio last rose above the noise floor
    pause_ticks: int  # what `quiet_ticks` reaches in the background


@dataclass
class _Sound:
    age: int
    level_db: float
    earlier: tuple[bool, ...]  # when it was audible before it was named, until that is told
    best: float = 0.0
    lasted: int = 0
    doubted: int = 0
    unheard: int = 0


class StreamDecider:
    """A class that leads for a while starts a sound, which ends with a pause or lasting doubt."""

    def __init__(self) -> None:
        self._labels: Sequence[str] = ()
        self.reset()

    def reset(self) -> None:
        self._open: dict[str, _Sound] = {}
        self._spent: set[str] = set()  # over, though the pooled statistics still remember them
        self._age, self._leader, self._score, self._lead_ticks = 0, -1, 0.0, 0
        self._level_db = DEAD_DB  # the loudest of this stretch
        self._named = False  # whether any sound has been in it
        self._rises: tuple[bool, ...] = ()  # which of the latest ticks were above the floor

    def set_classes(self, labels: Sequence[str], thresholds: FloatArray) -> None:
        self._labels, self._thresholds = labels, thresholds.tolist()
        self._open = {label: sound for label, sound in self._open.items() if label in labels}
        self._spent &= set(labels)
        self._lead_ticks = 0

    def decide(self, scores: FloatArray, gate: Gate, level_db: float) -> list[Sighting]:
        """Advance one tick. `level_db` leaves out any DC."""
        if gate.fresh:
            self._age, self._level_db, self._spent, self._named = -1, DEAD_DB, set(), False
        self._rises = (*self._rises, not gate.quiet_ticks)[-RECENT_TICKS:]
        self._age, self._level_db = self._age + 1, max(self._level_db, level_db)
        self._spent = {label for label in self._spent if self._holds(label, scores)}
        self._start(scores, gate)
        sightings = []
        for label, sound in list(self._open.items()):
            holds = self._holds(label, scores)
            if holds and not gate.quiet_ticks:
                sound.level_db += (level_db - sound.level_db) / 10
            heard = not gate.quiet_ticks or level_db > sound.level_db - STEADY_DB
            sound.doubted = 0 if holds else sound.doubted + 1
            sound.unheard = 0 if heard else sound.unheard + 1
            patience = COVERED_TICKS if sound.lasted > LATE_TICKS else DOUBT_TICKS
            if sound.doubted > patience or sound.unheard >= gate.pause_ticks:
                del self._open[label]
                self._spent.add(label)
                continue
            score = float(scores[self._labels.index(label)])
            sound.best = max(score, shifted(sound.best, BEST_FALL))
            audible = (*sound.earlier, holds and heard and score >= shifted(sound.best, SLUMP))
            sound.earlier, sound.lasted = (), sound.lasted + audible[-1]
            sightings.append(Sighting(label, label, score, level_db, None, sound.age, audible))
        return sightings

    def unconfirmed(self) -> list[Sighting]:
        """Return the sound that would start if it held on, for when no more audio is coming."""
        if not self._lead_ticks or (label := self._labels[self._leader]) in {
            *self._open,
            *self._spent,
        }:
            return []
        return [Sighting(label, label, self._score, self._level_db, age=self._sound_age())]

    def _sound_age(self) -> int:
        return sound_age(self._age, self._rises, first_name=not self._named)

    def _start(self, scores: FloatArray, gate: Gate) -> None:
        best, caution = int(scores.argmax()), EARLY_CAUTION * math.exp(-self._age / EARLY_TICKS)
        if gate.quiet_ticks == gate.pause_ticks:
            caution = max(caution, BACKGROUND_CAUTION)
        passes = (
            float(scores[best]) >= shifted(self._thresholds[best], -caution)
            and self._age >= FIRST_TICK
            and self._level_db > DEAD_DB
        )
        self._lead_ticks = passes * (1 + self._lead_ticks * (best == self._leader))
        self._leader, self._score, label = best, float(scores[best]), self._labels[best]
        if self._lead_ticks >= CONFIRM_TICKS and label not in self._spent:
            if label not in self._open:
                age = self._sound_age()
                self._open[label] = _Sound(age, self._level_db, self._rises[-1 - age : -1])
            self._named = True

    def _holds(self, label: str, scores: FloatArray) -> bool:
        index = self._labels.index(label)
        return float(scores[index]) >= shifted(self._thresholds[index], HOLD)
