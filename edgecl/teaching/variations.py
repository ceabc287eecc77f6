"""Other ways that a take might have sounded. Each keeps the identity of its original."""

from dataclasses import replace

import numpy as np
import soxr

from edgecl.audio.clock import SAMPLE_RATE, TICK_SAMPLES
from edgecl.teaching.procedural import Rng
from edgecl.teaching.recordings import TAKE_TICKS, Take

NEAR_MISS_OCTAVES = (0.8, 1.7)
LATE_SHARE = 0.5
LEAST_LATE_TICKS = 12  # a shorter sound is heard whole


def at_speed(take: Take, speed: float) -> Take:
    """Play a take faster and higher, or slower and lower."""
    padded = np.pad(take.samples, (0, 8))  # so that nothing comes out empty
    samples = soxr.resample(padded, SAMPLE_RATE * speed, SAMPLE_RATE, quality="LQ")
    active = np.zeros(-(-len(samples) // TICK_SAMPLES), bool)
    for moment in (0.01, 0.5, 0.99):  # of each tick, so that slowing down leaves no holes
        ticks = (np.flatnonzero(take.active) + moment) / speed
        active[np.minimum(ticks.astype(int), len(active) - 1)] = True
    return replace(take, samples=samples, active=active)


def shifted(take: Take, octaves: float) -> Take:
    """Return the take at another speed, and no longer for it than a take may be."""
    moved = at_speed(take, 2**octaves)
    last = np.argmax(moved.active) + max(TAKE_TICKS, len(take.trimmed()[1]))
    return replace(moved, active=moved.active & (np.arange(len(moved.active)) < last))


def near_miss(rng: Rng, take: Take) -> Take:
    """Return a take so much higher or lower that it is another sound.

    It shows the head where a class ends, far better than a procedural sound can.
    """
    return shifted(take, rng.choice([-1, 1]) * rng.uniform(*NEAR_MISS_OCTAVES))


def perhaps_late(rng: Rng, take: Take) -> Take:
    """Sometimes leave out the beginning: next time, the sound may start with any part of itself."""
    ticks = np.flatnonzero(take.active)
    if len(ticks) < LEAST_LATE_TICKS or rng.random() > LATE_SHARE:
        return take
    first = ticks[rng.integers(len(ticks) * 2 // 3)]
    return replace(take, active=take.active & (np.arange(len(take.active)) >= first))
