"""From tracks and their scores to named sounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edgecl.arrays import FloatArray
from edgecl.model.head import shifted
from edgecl.runtime.onsets import RECENT_TICKS, sound_age
from edgecl.runtime.reporter import OPEN_FRAMES, Sighting
from edgecl.spatial.directions import normalize
from edgecl.spatial.mounting import Mounting
from edgecl.spatial.tracks import Track

FIRST_TICK = 2  # before this, too little of a sound has been heard
CONFIRM_TICKS = 2  # in a row, with the same class in the lead
LINGER_TICKS = 4  # a track is judged up to this long after it was last heard
RIVAL = 0.6  # in log odds: how far another class must lead to take a track over
HOLD = 0.6  # how far under its threshold a named sound still counts in a frame
DOUBT_TICKS = 15  # it ends after this long under that
UNTAUGHT_TICK = 5  # by now, most taught sounds have their name
UNTAUGHT_STRENGTH = 6.0  # most reflections stay under this
LEADING_STRENGTH = 2.0  # the strongest track is no reflection, and a low tone gathers few votes
ECHO_SHARE = 0.5  # a track this much weaker than another of its class is a reflection
MIRROR_COSINE = math.cos(math.radians(15))  # so is any weaker one straight above or below it


@dataclass
class _Belief:
    label: str | None = None
    reported: bool = False
    names: int = 0  # how many it has had
    score: float = 0.0
    leader: str | None = None
    lead_ticks: int = 0
    doubted: int = 0
    audible: tuple[bool, ...] = ()


def is_judged(track: Track) -> bool:
    return track.age >= FIRST_TICK and track.silent <= LINGER_TICKS


def is_source(track: Track, tracks: Sequence[Track]) -> bool:
    """Whether a track is strong enough to be reported with no name."""
    leads = all(track.strength >= other.strength for other in tracks)
    return track.peak_strength > (LEADING_STRENGTH if leads else UNTAUGHT_STRENGTH)


class TrackDecider:
    """Names each track after the class that leads on it, and drops reflections."""

    def __init__(self, mounting: Mounting, *, untaught: bool) -> None:
        self._mounting, self._untaught = mounting, untaught
        self._labels: Sequence[str] = ()
        self.reset()

    def reset(self) -> None:
        self._beliefs: dict[int, _Belief] = {}

    def set_classes(self, labels: Sequence[str], thresholds: FloatArray) -> None:
        self._labels, self._thresholds = labels, thresholds.tolist()
        for belief in self._beliefs.values():
            if belief.label is not None and belief.label not in labels:
                belief.label, belief.reported = None, False

    def decide(
        self, tracks: Sequence[Track], scores: FloatArray, levels_db: Sequence[float]
    ) -> list[Sighting]:
        """Advance one tick. `scores` has the shape (tracks, classes)."""
        self._beliefs = {track.id: self._beliefs.get(track.id) or _Belief() for track in tracks}
        for track, row in zip(tracks, scores, strict=True):
            if len(row) and is_judged(track):
                self._name(self._beliefs[track.id], row)
        sightings = []
        for track, level_db in zip(tracks, levels_db, strict=True):
            belief = self._beliefs[track.id]
            age, was_reported = track.age, belief.reported
            belief.audible = (*belief.audible, not track.silent)[-RECENT_TICKS:]
            if belief.label is None:
                belief.score = 1 - math.exp(-track.strength / UNTAUGHT_STRENGTH)
                due = track.age >= UNTAUGHT_TICK and self._untaught
                belief.reported |= due and is_source(track, tracks)
                counts = True
            else:
                counts = not belief.doubted and not self._is_echo(track, tracks)
                belief.reported |= counts
            if belief.reported:
                direction = self._mounting.to_world(track.direction)
                audible = belief.audible[-OPEN_FRAMES:] if counts else (False,)
                if belief.names and not was_reported:
                    first = belief.names == 1 and belief.label is not None
                    age = sound_age(age, belief.audible, first_name=first)
                sightings.append(
                    Sighting(
                        track.id,
                        belief.label,
                        belief.score,
                        level_db,
                        direction,
                        age,
                        audible,
                    )
                )
        return sightings

    def _name(self, belief: _Belief, scores: FloatArray) -> None:
        best = int(scores.argmax())
        leader, bar = self._labels[best], self._thresholds[best]
        if belief.label is not None:
            own = self._labels.index(belief.label)
            belief.score = float(scores[own])
            holds = belief.score >= shifted(self._thresholds[own], HOLD)
            belief.doubted = 0 if holds else belief.doubted + 1
            bar = max(bar, shifted(belief.score, -RIVAL))
        passes = float(scores[best]) >= bar and leader != belief.label
        belief.lead_ticks = passes * (1 + belief.lead_ticks * (leader == belief.leader))
        belief.leader = leader
        if belief.lead_ticks >= CONFIRM_TICKS:
            belief.label, belief.score = leader, float(scores[best])
            belief.reported, belief.doubted, belief.names = False, 0, belief.names + 1
        elif belief.doubted > DOUBT_TICKS:
            belief.label, belief.reported, belief.doubted = None, False, 0

    def _is_echo(self, track: Track, tracks: Sequence[Track]) -> bool:
        return any(
            track.strength < ECHO_SHARE * other.strength
            or normalize(track.direction[:2]) @ normalize(other.direction[:2]) > MIRROR_COSINE
            for other in tracks
            if other.strength > track.strength
            and self._beliefs[other.id].label == self._beliefs[track.id].label
        )
