"""Keeping the peak memory of teaching low."""

import ctypes
from contextlib import suppress


def release_freed_memory() -> None:
    """Hand freed memory back to the system, between two phases that cannot reuse each other's.

    glibc keeps it for the thread that freed it, which would add a third to the peak.
    """
    with suppress(AttributeError):  # other C libraries have no such call
        ctypes.CDLL(None).malloc_trim(0)
