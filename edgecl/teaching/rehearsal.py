"""Playing takes to the network as each use will hear them, and noting what it computes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from edgecl.arrays import BoolArray, FloatArray
from edgecl.audio.blocks import as_ticks
from edgecl.audio.clock import TICK_SAMPLES
from edgecl.runtime.runners import Runner, StreamRunner
from edgecl.teaching.procedural import Rng
from edgecl.teaching.recordings import Take
from edgecl.teaching.rooms import Room, at_speed

CLIP_SPEEDS = (1.0, 2**0.125, 2**-0.125)
FRONT = np.array([1.0, 0, 0])
LEAD_TICKS, TAIL_TICKS = 4, 7  # of noise alone, around a sound in a stream
FIRST_TICK = 2  # before this, too little of a sound has been heard to learn from
SNR_DB = (5, 45)
LANES = 16  # streams that run as one batch


@dataclass(frozen=True)
class Moment:
    """The pooled statistics at one moment of one playing of a take."""

    statistics: FloatArray
    take: Take
    rendition: int
    positive: bool = True  # whether the take is what is heard, rather than its room


def new_rendition(rng: Rng) -> int:
    return int(rng.integers(2**32))


def clip_moments(
    run: Runner, takes: Iterable[Take], rng: Rng, *, speeds: Sequence[float] = CLIP_SPEEDS
) -> Iterator[Moment]:
    for take in takes:
        for speed in speeds:
            samples = take.samples if speed == 1 else at_speed(take.samples, speed)
            yield Moment(run(samples[None])[0], take, new_rendition(rng))


def hear_streams(
    run: StreamRunner, streams: Sequence[FloatArray], wanted: Sequence[BoolArray]
) -> Iterator[tuple[int, int, FloatArray]]:
    """Run (ticks, 2400) streams side by side; yield stream, tick and output where `wanted`."""
    run.reset()
    for tick in range(max(map(len, streams))):
        going = [index for index, stream in enumerate(streams) if tick < len(stream)]
        outputs = run(np.stack([streams[index][tick] for index in going]), going)
        for index, output in zip(going, outputs, strict=True):
            if wanted[index][tick]:
                yield index, tick, output.copy()


def stream_moments(
    run: StreamRunner, takes: Sequence[Take], rng: Rng, *, renditions: int, moments: int
) -> Iterator[Moment]:
    """Play the takes in turn, each time in another room; yield up to `moments` from each."""
    queue = sorted(islice(cycle(takes), renditions), key=lambda take: len(take.samples))
    for start in range(0, len(queue), LANES):
        batch = queue[start : start + LANES]
        streams, audible = zip(*(_in_a_room(rng, take) for take in batch), strict=True)
        wanted = [_some(rng, ticks, moments) for ticks in audible]
        identities = [new_rendition(rng) for _ in batch]
        for index, _, statistics in hear_streams(run, streams, wanted):
            yield Moment(statistics, batch[index], identities[index])


def _in_a_room(rng: Rng, take: Take) -> tuple[FloatArray, BoolArray]:
    """Return a stream's ticks, and those at which the take should be recognised."""
    room = Room.random(rng)
    wet, active = room.play(rng, take, FRONT, 1)
    count = (LEAD_TICKS + len(active) + TAIL_TICKS) * TICK_SAMPLES
    stream = room.noise(rng, 1, count)[0] * np.float32(10 ** (-rng.uniform(*SNR_DB) / 20))
    span = stream[LEAD_TICKS * TICK_SAMPLES - rng.integers(TICK_SAMPLES // 2) :][: wet.shape[1]]
    span += wet[0, : len(span)]
    audible = np.convolve(active, np.ones(TAIL_TICKS + 1)) > 0
    audible[:FIRST_TICK] = False
    return as_ticks(stream), np.r_[np.zeros(LEAD_TICKS, bool), audible]


def _some(rng: Rng, allowed: BoolArray, count: int) -> BoolArray:
    """Choose up to `count` of the allowed ticks, spread over all of them."""
    ticks, chosen = np.flatnonzero(allowed), np.zeros_like(allowed)
    chosen[ticks[((np.arange(count) + rng.random()) * len(ticks) / count).astype(int)]] = True
    return chosen
