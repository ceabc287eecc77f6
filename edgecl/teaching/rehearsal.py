"""Playing takes to the network as each use will hear them, and noting what it computes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from edgecl.arrays import BoolArray, FloatArray
from edgecl.audio.blocks import as_ticks
from edgecl.audio.clock import TICK_SAMPLES
from edgecl.runtime.runners import Runner, StreamRunner
from edgecl.runtime.track_decisions import FIRST_TICK
from edgecl.teaching.procedural import Rng
from edgecl.teaching.recordings import Take
from edgecl.teaching.rooms import Room
from edgecl.teaching.variations import at_speed

CLIP_SPEEDS = (1.0, 2**0.125, 2**-0.125)
FRONT = np.array([1.0, 0, 0])
LEAD_TICKS, TAIL_TICKS = 4, 7  # of noise alone, around a sound in a stream
SNR_DB = (5, 55)
DIRECT_DB = 16  # a take has the echo of one room already
CLEAN_SHARE = 0.12  # noise gates and virtual cables leave digital silence around a sound
DRY_SHARE = 0.7  # of those, how many have no room at all
ABRUPT_SHARE = 0.2  # a file may begin with its sound
LANES = 8  # streams that run as one batch


@dataclass(frozen=True)
class Moment:
    """The pooled statistics at one moment of one playing of a take."""

    statistics: FloatArray
    take: Take
    rendition: int
    positive: bool = True  # whether the take is what is heard, rather than a near miss


def new_rendition(rng: Rng) -> int:
    return int(rng.integers(2**32))


def noise_level(rng: Rng, snr_db: tuple[float, float]) -> float:
    return 0.0 if rng.random() < CLEAN_SHARE else 10 ** (-float(rng.uniform(*snr_db)) / 20)


def clip_moments(
    run: Runner, takes: Iterable[Take], rng: Rng, *, speeds: Sequence[float] = CLIP_SPEEDS
) -> Iterator[Moment]:
    for take in takes:
        for speed in speeds:
            samples = take.samples if speed == 1 else at_speed(take, speed).samples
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
                yield index, tick, output


def stream_moments(
    run: StreamRunner, takes: Iterable[Take], rng: Rng, *, moments: int
) -> Iterator[Moment]:
    """Play each take in a room of its own, and yield up to `moments` from each."""
    queue = iter(takes)
    while batch := list(islice(queue, LANES)):
        streams, audible = zip(*(_in_a_room(rng, take) for take in batch), strict=True)
        wanted = [_some(rng, ticks, moments) for ticks in audible]
        identities = [new_rendition(rng) for _ in batch]
        for index, _, statistics in hear_streams(run, streams, wanted):
            yield Moment(statistics, batch[index], identities[index])


def steady_moments(
    run: StreamRunner, takes: Sequence[Take], rng: Rng, *, moments: int
) -> Iterator[Moment]:
    """Yield moments of sounds that are there from the start, as they are."""
    for start in range(0, len(takes), LANES):
        batch = takes[start : start + LANES]
        wanted = [_some(rng, np.arange(len(x.active)) >= FIRST_TICK, moments) for x in batch]
        for index, _, statistics in hear_streams(run, [as_ticks(x.samples) for x in batch], wanted):
            yield Moment(statistics, batch[index], new_rendition(rng))


def _in_a_room(rng: Rng, take: Take) -> tuple[FloatArray, BoolArray]:
    """Return a stream's ticks, and those at which the take should be recognised."""
    room = Room.random(rng, direct_db=DIRECT_DB)
    wet, active = room.play(rng, take, FRONT, 1)
    noise = noise_level(rng, SNR_DB)
    if not noise and rng.random() < DRY_SHARE:
        wet = take.trimmed()[0][None]
    lead = int(rng.integers(LEAD_TICKS)) if rng.random() < ABRUPT_SHARE else LEAD_TICKS
    stream = room.noise(rng, 1, (lead + len(active) + TAIL_TICKS) * TICK_SAMPLES)[0] * noise
    span = stream[max(lead * TICK_SAMPLES - rng.integers(TICK_SAMPLES // 2), 0) :][: wet.shape[1]]
    span += wet[0, : len(span)]
    audible = np.convolve(active, np.ones(TAIL_TICKS + 1)) > 0
    audible[:FIRST_TICK] = False
    return as_ticks(stream), np.r_[np.zeros(lead, bool), audible]


def _some(rng: Rng, allowed: BoolArray, count: int) -> BoolArray:
    """Choose up to `count` of the allowed ticks, spread over all of them."""
    ticks, chosen = np.flatnonzero(allowed), np.zeros_like(allowed)
    chosen[ticks[((np.arange(count) + rng.random()) * len(ticks) / count).astype(int)]] = True
    return chosen
