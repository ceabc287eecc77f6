"""Collecting examples of one sound from live audio."""

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import TICKS_PER_S
from edgecl.teaching.recordings import (
    BANDS,
    MARGIN_TICKS,
    SILENT_POWER,
    above_floor,
    band_powers,
    is_silent,
)

ROOM_TICKS = 2 * TICKS_PER_S  # heard before the user is asked for the sound
QUIETEST_TICKS = 5  # the floor is the mean of this many, so one dropout does not set it
DEAD_TICKS = 15  # less digital silence than this is a microphone waking up, not the room
PAUSE_TICKS = 8  # a silence that ends an example
LONGEST_TICKS = 40  # a sound that goes on is cut into examples of this length
FAINT_RATIO = 100  # 20 dB under the other examples, it is a chair or a breath
STEADY_POWER = 1e-4  # -40 dB: louder than a quiet room, so an unbroken sound may be the lesson


class Collector:
    """Takes ticks of mono audio, and cuts out whatever stands above the room's noise.

    The floor is the quietest that the room has been, so the sound may begin at any time.
    """

    def __init__(self) -> None:
        self._ticks: list[FloatArray] = []
        self._powers: FloatArray = np.zeros((0, BANDS), np.float32)
        self._heard = self._powers  # leaves out dead ticks
        self._spans: list[tuple[int, int]] = []

    @property
    def ticks(self) -> int:
        return len(self._ticks)

    @property
    def dead(self) -> bool:
        return not len(self._heard)

    @property
    def count(self) -> int:
        """How many examples are complete."""
        return sum(
            stop + PAUSE_TICKS <= self.ticks or stop - start == LONGEST_TICKS
            for start, stop in self._spans
        )

    @property
    def unbroken(self) -> bool:
        """Whether nothing stood out, but what was heard throughout is loud enough to be meant."""
        if self._spans or self.dead:
            return False
        return bool(np.median(np.sum(self._heard, axis=1)) > STEADY_POWER)

    def push(self, tick: FloatArray) -> None:
        powers = band_powers(tick[None])
        self._ticks.append(tick)
        self._powers = np.concatenate([self._powers, powers])
        if not is_silent(powers):
            self._heard = np.concatenate([self._heard, powers])
        self._spans = self._find_spans()

    def examples(self) -> list[FloatArray]:
        """Return each example with a little of the room around it."""
        spans = _pieces(0, self.ticks) if self.unbroken else self._spans
        return [
            np.concatenate(self._ticks[max(start - MARGIN_TICKS, 0) : stop + MARGIN_TICKS])
            for start, stop in spans
        ]

    def room(self) -> FloatArray | None:
        """Return the room before the first example, if enough of it was heard."""
        stop = min(self._spans[0][0] - MARGIN_TICKS, LONGEST_TICKS) if self._spans else 0
        if stop < TICKS_PER_S or is_silent(self._powers[:stop]):
            return None
        return np.concatenate(self._ticks[:stop])

    def everything(self) -> FloatArray:
        return np.concatenate(self._ticks)

    def _find_spans(self) -> list[tuple[int, int]]:
        if len(self._heard) < QUIETEST_TICKS:
            return []
        powers = self._powers
        # A noise gate or a virtual cable gives digital silence between sounds.
        silent = int((powers.sum(axis=1) < SILENT_POWER).sum())
        pool = powers if silent >= DEAD_TICKS else self._heard
        quietest = np.argpartition(pool.sum(axis=1), QUIETEST_TICKS - 1)[:QUIETEST_TICKS]
        floor = np.maximum(pool[quietest].mean(axis=0), SILENT_POWER / powers.shape[1])
        excess = above_floor(powers, floor)
        active = np.flatnonzero(excess > floor.sum())
        groups = np.split(active, np.flatnonzero(np.diff(active) > PAUSE_TICKS) + 1)
        bounds = [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]
        spans = [span for start, stop in bounds for span in _pieces(start, stop)]
        peaks = [excess[start:stop].max() for start, stop in spans]
        least = np.quantile(peaks, 0.75) / FAINT_RATIO if peaks else 0
        return [span for span, peak in zip(spans, peaks, strict=True) if peak >= least]


def _pieces(start: int, stop: int) -> list[tuple[int, int]]:
    """Cut a long sound up. A short end would be only its echo, and is left out."""
    firsts = range(start, max(stop - PAUSE_TICKS, start + 1), LONGEST_TICKS)
    return [(first, min(first + LONGEST_TICKS, stop)) for first in firsts]
