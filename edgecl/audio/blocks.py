"""Cutting a flow of samples into pieces of another size."""

from collections.abc import Iterable, Iterator

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import TICK_SAMPLES


def regrouped(blocks: Iterable[FloatArray], longest: int) -> Iterator[FloatArray]:
    """Yield the samples whole if they fit in `longest`, or else in parts of at least half that."""
    held: list[FloatArray] = []
    count, half = 0, longest // 2
    for block in blocks:
        held.append(block)
        count += len(block)
        if count > longest:
            rest = np.concatenate(held)
            while len(rest) > longest:
                yield rest[:half]
                rest = rest[half:]
            held, count = [rest], len(rest)
    if count:
        yield held[0] if len(held) == 1 else np.concatenate(held)


def as_ticks(samples: FloatArray) -> FloatArray:
    """Return (ticks, 2400, ...) from (samples, ...), with the last tick filled out by zeros."""
    missing = np.zeros((-len(samples) % TICK_SAMPLES, *samples.shape[1:]), samples.dtype)
    return np.concatenate([samples, missing]).reshape(-1, TICK_SAMPLES, *samples.shape[1:])


class TickBuffer:
    """Collects blocks of shape (n, channels) into whole ticks."""

    def __init__(self) -> None:
        self._held: list[FloatArray] = []
        self._count = 0  # samples that wait for their tick to be complete

    def push(self, block: FloatArray) -> FloatArray:
        """Return the ticks that `block` completes, shape (ticks, 2400, channels)."""
        self._count += len(block)
        if self._count < TICK_SAMPLES:
            self._held.append(block.copy())  # the caller may reuse its buffer
            return np.zeros((0, TICK_SAMPLES, block.shape[1]), np.float32)
        samples = np.concatenate([*self._held, block])
        self._count %= TICK_SAMPLES
        whole = len(samples) - self._count
        self._held = [samples[whole:]]
        return samples[:whole].reshape(-1, TICK_SAMPLES, block.shape[1])

    def discard(self) -> int:
        """Drop the unfinished tick, and return how many samples it had."""
        dropped, self._held, self._count = self._count, [], 0
        return dropped
