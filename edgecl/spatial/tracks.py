"""Following peaks from tick to tick."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.spatial.directions import normalize
from edgecl.spatial.votes import Peak

SLOTS = 4
REACH_COSINE = np.cos(np.radians(28))  # how far from a track its next peak may be
MERGE_COSINE = np.cos(np.radians(15))
PATIENCE = 10  # ticks without a sound that a track survives
LEAST_FRESH = 0.3  # votes in one tick that make a track audible
INERTIA = 0.6  # a tick: how much a track's past counts against its new peak
STRENGTH_MEMORY = 0.93


@dataclass
class Track:
    id: int
    direction: FloatArray
    age: int = 0  # ticks since it began
    silent: int = 0  # ticks since it was last audible
    weight: float = 0.0  # the votes behind its direction
    strength: float = 0.0  # its votes over the last second or two
    peak_strength: float = 0.0


class Tracker:
    """Gives each peak to the nearest track, or to a new one."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._born = 0

    def follow(self, peaks: Sequence[Peak]) -> list[Track]:
        """Advance one tick. `peaks` come highest first."""
        for track in self.tracks:
            track.age, track.silent = track.age + 1, track.silent + 1
            track.weight *= INERTIA
            track.strength *= STRENGTH_MEMORY
        free = list(self.tracks)
        for peak in peaks:
            near = [track for track in free if track.direction @ peak.direction > REACH_COSINE]
            if near:
                track = max(near, key=lambda track: track.strength)
                free = [other for other in free if other is not track]
                self._feed(track, peak)
            elif peak.fresh > LEAST_FRESH:
                self._begin(peak)
        self.tracks = [track for track in self.tracks if self._survives(track)]
        return self.tracks

    def _begin(self, peak: Peak) -> None:
        if len(self.tracks) == SLOTS:
            weakest = min(self.tracks, key=lambda track: track.strength)
            if weakest.strength > peak.height:
                return
            self.tracks = [track for track in self.tracks if track is not weakest]
        self._born += 1
        self.tracks.append(Track(self._born, peak.direction))
        self._feed(self.tracks[-1], peak)

    def _feed(self, track: Track, peak: Peak) -> None:
        track.direction = normalize(track.weight * track.direction + peak.fresh * peak.direction)
        track.weight += peak.fresh
        track.strength += peak.fresh
        track.peak_strength = max(track.peak_strength, track.strength)
        if peak.fresh > LEAST_FRESH:
            track.silent = 0

    def _survives(self, track: Track) -> bool:
        return track.silent <= PATIENCE and not any(
            other.strength > track.strength and other.direction @ track.direction > MERGE_COSINE
            for other in self.tracks
        )
