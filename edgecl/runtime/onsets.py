"""When a sound began, if it took over a stream or a track from another."""

from collections.abc import Sequence
from itertools import groupby

RECENT_TICKS = 20  # how far back to look
LATE_TICKS = 50  # a name that comes later than this is not for what was heard first
NAMING_TICKS = 4  # about how long a sound takes to be named, with no pause to go by


def sound_age(age: int, heard: Sequence[bool], *, first_name: bool) -> int:
    """Return the ticks since the onset of a sound that has just been named.

    Its stream or track began `age` ticks ago, and `heard` says which of the latest ticks were
    audible. Unless it is the first sound there, it began after the longest recent pause.
    """
    if first_name and age <= LATE_TICKS:
        return age
    pauses, left = [], len(recent := heard[-1 - age :])
    for audible, run in groupby(recent):
        left -= (length := len(list(run)))
        if left and not audible:
            pauses.append((length, left - 1))
    return max(pauses)[1] if pauses else min(age, NAMING_TICKS)
