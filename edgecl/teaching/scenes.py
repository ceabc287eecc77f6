"""Teaching for tracks: takes surround a simulated microphone, and the real tracker listens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from edgecl.arrays import BoolArray, FloatArray
from edgecl.audio.blocks import as_ticks
from edgecl.audio.clock import TICK_SAMPLES
from edgecl.runtime.runners import StreamRunner
from edgecl.runtime.track_decisions import LINGER_TICKS
from edgecl.spatial.ambisonic import Ambisonic
from edgecl.spatial.directions import to_vector
from edgecl.spatial.locator import Locator
from edgecl.spatial.tracks import Track
from edgecl.teaching.procedural import Rng
from edgecl.teaching.recordings import Take
from edgecl.teaching.rehearsal import FIRST_TICK, Moment, new_rendition, noise_level
from edgecl.teaching.rooms import Room

TAKES_PER_SCENE = 4
SNR_DB = (3, 35)
LEVEL_SPREAD_DB = 6
MATCH_COSINE = np.cos(np.radians(25))
SEPARATION_COSINE = np.cos(np.radians(40))


@dataclass(frozen=True)
class Placed:
    take: Take
    start: int
    active: BoolArray
    direction: FloatArray
    target: bool
    rendition: int

    def heard_at(self, tick: int) -> bool:
        return tick >= self.start and bool(
            self.active[max(tick - self.start - LINGER_TICKS, 0) : tick - self.start + 1].any()
        )


def hear_tracks(
    run: StreamRunner, ticks: Iterable[FloatArray]
) -> Iterator[tuple[int, Track, FloatArray]]:
    """Localize AmbiX ticks; yield the tick, each track that could be named then, and its output."""
    locator = Locator(Ambisonic())
    run.reset()
    for tick, samples in enumerate(ticks):
        tracks, audio = locator.tick(samples)
        if tracks:
            for track, output in zip(
                tracks, run(audio, [track.id for track in tracks]), strict=True
            ):
                if track.age >= FIRST_TICK and track.silent <= LINGER_TICKS:
                    yield tick, track, output


def track_moments(
    run: StreamRunner, takes: Iterable[Take], others: Sequence[Take], rng: Rng, *, moments: int
) -> Iterator[Moment]:
    """Play the takes over each other and over `others`; yield up to `moments` from each."""
    queue = iter(takes)
    while batch := list(islice(queue, TAKES_PER_SCENE)):
        scene, sources = _scene(rng, batch, others)
        heard: dict[int, list[Moment]] = {}
        for tick, track, statistics in hear_tracks(run, scene):
            for source in sources:
                if (
                    source.target
                    and source.direction @ track.direction > MATCH_COSINE
                    and source.heard_at(tick)
                ):
                    heard.setdefault(source.rendition, []).append(
                        Moment(statistics.copy(), source.take, source.rendition)
                    )
        for found in heard.values():
            yield from (found[index] for index in rng.permutation(len(found))[:moments])


def _scene(
    rng: Rng, takes: Sequence[Take], others: Sequence[Take]
) -> tuple[FloatArray, list[Placed]]:
    """Return AmbiX ticks with two lanes of takes, and at times a third of other sounds."""
    room, sounds = Room.random(rng), []
    sources: list[Placed] = []

    def place(take: Take, start: int, *, target: bool) -> int:
        busy = [
            source.direction for source in sources if source.start + len(source.active) + 10 > start
        ]
        for _ in range(20):
            direction = to_vector(rng.uniform(-180, 180), np.clip(rng.normal(0, 20), -80, 80))
            if all(direction @ other < SEPARATION_COSINE for other in busy):
                break
        wet, active = room.play(rng, take, direction, 4)
        sounds.append(wet * np.float32(10 ** (rng.uniform(-1, 1) * LEVEL_SPREAD_DB / 20)))
        sources.append(Placed(take, start, active, direction, target, new_rendition(rng)))
        return start + len(active)

    lanes = [2, 2 + int(rng.integers(20))]
    for take in takes:
        lane = int(np.argmin(lanes))
        lanes[lane] = place(take, lanes[lane], target=True) + int(rng.integers(3, 12))
    ticks, now = max(lanes), int(rng.integers(20))
    while others and now < ticks - 10:
        now = place(others[int(rng.integers(len(others)))], now, target=False) + int(
            rng.integers(5, 50)
        )
    scene = room.noise(rng, 4, ticks * TICK_SAMPLES) * noise_level(rng, SNR_DB)
    for source, sound in zip(sources, sounds, strict=True):
        span = scene[:, source.start * TICK_SAMPLES + rng.integers(TICK_SAMPLES // 2) :][
            :, : sound.shape[1]
        ]
        span += sound[:, : span.shape[1]]
    return as_ticks(scene.T), sources
