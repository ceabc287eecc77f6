"""Teaching for tracks: takes surround a simulated microphone, and the real tracker listens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from edgecl.arrays import BoolArray, FloatArray
from edgecl.audio.blocks import as_ticks
from edgecl.audio.clock import TICK_SAMPLES
from edgecl.runtime.runners import StreamRunner
from edgecl.runtime.track_decisions import LINGER_TICKS, is_judged
from edgecl.spatial.ambisonic import Ambisonic
from edgecl.spatial.directions import to_vector
from edgecl.spatial.locator import Locator
from edgecl.spatial.tracks import PATIENCE, Track
from edgecl.teaching.procedural import Rng
from edgecl.teaching.recordings import Take
from edgecl.teaching.rehearsal import Moment, new_rendition, noise_level
from edgecl.teaching.rooms import Room
from edgecl.teaching.variations import near_miss

TAKES_PER_SCENE = 4
SNR_DB = (3, 35)
LEVEL_SPREAD_DB = 6
NEAR_MISS_GAP_TICKS = (5, 120)  # in a denser scene, the head learns mixtures and not the sound
MATCH_COSINE = np.cos(np.radians(25))
SEPARATION_COSINE = np.cos(np.radians(40))


@dataclass(frozen=True)
class Placed:
    take: Take
    start: int
    active: BoolArray
    direction: FloatArray
    positive: bool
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
                if is_judged(track):
                    yield tick, track, output


def track_moments(
    run: StreamRunner, takes: Iterable[Take], rng: Rng, *, moments: int
) -> Iterator[Moment]:
    """Play the takes over each other and their near misses; yield up to `moments` from each."""
    queue = iter(takes)
    while batch := list(islice(queue, TAKES_PER_SCENE)):
        scene, sources = _scene(rng, batch)
        heard: dict[int, list[Moment]] = {}
        for tick, track, statistics in hear_tracks(run, scene):
            for source in sources:
                if source.direction @ track.direction > MATCH_COSINE and source.heard_at(tick):
                    moment = Moment(statistics, source.take, source.rendition, source.positive)
                    heard.setdefault(source.rendition, []).append(moment)
        for found in heard.values():
            yield from (found[index] for index in rng.permutation(len(found))[:moments])


def _scene(rng: Rng, takes: Sequence[Take]) -> tuple[FloatArray, list[Placed]]:
    """Return AmbiX ticks with two lanes of takes, and at times a third of near misses."""
    room, sounds = Room.random(rng), []
    sources: list[Placed] = []

    def place(take: Take, start: int, *, positive: bool) -> int:
        busy = [x.direction for x in sources if x.start + len(x.active) + PATIENCE > start]
        for _ in range(20):
            direction = to_vector(rng.uniform(-180, 180), np.clip(rng.normal(0, 20), -80, 80))
            if all(direction @ other < SEPARATION_COSINE for other in busy):
                break
        wet, active = room.play(rng, take, direction, 4)
        sounds.append(wet * np.float32(10 ** (rng.uniform(-1, 1) * LEVEL_SPREAD_DB / 20)))
        sources.append(Placed(take, start, active, direction, positive, new_rendition(rng)))
        return start + len(active)

    lanes = [2, 2 + int(rng.integers(20))]
    for take in takes:
        lane = int(np.argmin(lanes))
        lanes[lane] = place(take, lanes[lane], positive=True) + int(rng.integers(3, 12))
    ticks, now = max(lanes), int(rng.integers(20))
    while now < ticks - 10:
        miss = near_miss(rng, takes[int(rng.integers(len(takes)))])
        now = place(miss, now, positive=False) + int(rng.integers(*NEAR_MISS_GAP_TICKS))
    scene = room.noise(rng, 4, ticks * TICK_SAMPLES) * noise_level(rng, SNR_DB)
    for source, sound in zip(sources, sounds, strict=True):
        first = source.start * TICK_SAMPLES + rng.integers(TICK_SAMPLES // 2)
        span = scene[:, first : first + sound.shape[1]]
        span += sound[:, : span.shape[1]]
    return as_ticks(scene.T), sources
