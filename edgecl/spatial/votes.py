"""From the bearings of single cells to peaks on the sphere."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from edgecl.arrays import FloatArray, IntArray
from edgecl.spatial.directions import normalize
from edgecl.spatial.microphone import BANDS, Bearings

POINTS = 700  # about 8° apart
CONCENTRATION = 40.0  # of the von Mises-Fisher bump that one vote adds: 9° wide
VOTERS = 96  # the heaviest cells of a tick; the rest add little but cost
CLARITY_POWER = 4
FLOOR_RISE = 1.03  # a tick: a lasting sound sinks into the noise floor at 1.3 dB a second
FLOOR_TICKS = 60  # ... or all at once, when it has not let up for this long
FLOOR_DEPTH = 1e-4  # any lower, and it would take minutes to recover from digital silence
FLOOR_MARGIN = 4.0  # the least power seen lies about this far under the mean of steady noise
STEADY_WEIGHT = 0.03  # what a clear cell counts even when it is neither new nor rising
SUSTAINED_WEIGHT = 0.1  # ... and when it is above the floor but not rising
RECENT = 0.7  # a frame: what the level that a rise is measured from keeps
SMOOTHING = 0.65  # a tick: votes last about a quarter of a second
LEAST_PEAK = 0.9
LEAST_SHARE = 0.1  # of the highest peak
SEPARATION_COSINE = np.cos(np.radians(30))
NEIGHBOURS = 7
MOST_PEAKS = 4


@cache
def _sphere() -> tuple[FloatArray, IntArray]:
    """Return evenly spread unit vectors (a Fibonacci lattice), and the nearest to each."""
    height = 1 - (2 * np.arange(POINTS) + 1) / POINTS
    turn, radius = np.pi * (3 - np.sqrt(5)) * np.arange(POINTS), np.sqrt(1 - height**2)
    points = np.stack([radius * np.cos(turn), radius * np.sin(turn), height], 1).astype(np.float32)
    return points, np.argpartition(-points @ points.T, NEIGHBOURS, axis=1)[:, :NEIGHBOURS].copy()


@dataclass(frozen=True)
class Peak:
    direction: FloatArray
    height: float  # of the smoothed votes
    fresh: float  # of this tick's votes alone


class Ballot:
    """Weighs cells and counts their votes.

    A cell counts most when it is clear, above the noise floor and rising: the first wavefront
    comes straight from the source, and its echoes come later.
    """

    def __init__(self) -> None:
        self._points, self._neighbours = _sphere()
        self._floor = np.full(BANDS, np.inf, np.float32)
        self._levels, self._ticks = np.zeros((FLOOR_TICKS, BANDS), np.float32), 0
        self._recent = np.zeros(BANDS, np.float32)
        self._tally = np.zeros((4, POINTS), np.float32)  # summed directions, then their weight

    def count(self, bearings: Bearings) -> list[Peak]:
        """Add one tick's votes and return the peaks, highest first."""
        weights = self._weights(bearings).ravel()
        voters = np.argpartition(weights, -VOTERS)[-VOTERS:]
        votes = np.ones((4, VOTERS), np.float32)
        votes[:3] = bearings.directions.reshape(-1, 3)[voters].T
        bumps = (CONCENTRATION * votes[:3].T) @ self._points.T
        # The offset keeps the far side of the sphere clear of denormal numbers, which are slow.
        fresh = (votes * (weights[voters] + 1e-6)) @ np.exp(bumps, out=bumps)
        fresh *= np.float32(np.exp(-CONCENTRATION))
        self._tally = SMOOTHING * self._tally + fresh
        return self._peaks(fresh[3])

    def _weights(self, bearings: Bearings) -> FloatArray:
        power = bearings.power
        level = power.mean(axis=0)
        self._levels[self._ticks % FLOOR_TICKS], self._ticks = level, self._ticks + 1
        least = np.maximum(FLOOR_DEPTH * level, self._levels.min(axis=0))
        self._floor = np.clip(self._floor * FLOOR_RISE, least, level)
        before = np.empty_like(power)
        for frame, row in enumerate(power):
            before[frame] = self._recent
            self._recent = np.maximum(RECENT * self._recent + (1 - RECENT) * row, row * 0.5)
        above = np.maximum(1 - FLOOR_MARGIN * self._floor / power, 0)
        rise = np.maximum(1 - before / power, 0)
        return bearings.clarity**CLARITY_POWER * (
            STEADY_WEIGHT + above * (SUSTAINED_WEIGHT + rise * rise)
        )

    def _peaks(self, fresh: FloatArray) -> list[Peak]:
        heights = self._tally[3]
        high = np.flatnonzero(heights > max(LEAST_PEAK, LEAST_SHARE * heights.max()))
        tops = high[heights[high] >= heights[self._neighbours[high]].max(axis=1)]
        peaks: list[Peak] = []
        for top in tops[np.argsort(-heights[tops])]:
            # The mean of the votes around the lattice's best points is finer than the lattice.
            near = self._neighbours[top]
            direction = normalize(self._tally[:3, near] @ heights[near])
            if all(direction @ peak.direction < SEPARATION_COSINE for peak in peaks):
                peaks.append(Peak(direction, float(heights[top]), float(fresh[top])))
        return peaks[:MOST_PEAKS]
