"""From takes to the examples that a model stores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.model.examples import NOBODY, TAG, Examples
from edgecl.model.extractor import Extractor, quantize_rows
from edgecl.model.settings import Use
from edgecl.runtime.network import embedding_graph, statistics_graph
from edgecl.runtime.runners import Runner, StreamRunner
from edgecl.teaching.procedural import Rng
from edgecl.teaching.recordings import Take
from edgecl.teaching.rehearsal import Moment, clip_moments, stream_moments
from edgecl.teaching.scenes import track_moments
from edgecl.teaching.variations import near_miss, perhaps_late, shifted

MOMENTS = 6  # that are kept of one playing
LEAST_RENDITIONS = 16  # with fewer, a single example is not known again in another room


@dataclass(frozen=True)
class Plan:
    """How often a class's takes are played, and how far from their own speed."""

    each: int
    most: int  # in all
    octaves: tuple[float, ...]  # deviations, used in turn

    def renditions(self, takes: Sequence[Take], rng: Rng, limit: int) -> Iterator[Take]:
        order = cycle([takes[index] for index in rng.permutation(len(takes)).tolist()])
        for _ in range(min(max(self.each * len(takes), LEAST_RENDITIONS), self.most, limit)):
            yield shifted(next(order), rng.normal(0, rng.choice(self.octaves)))


STREAM = Plan(8, 64, (0.09,))
TRACK = Plan(5, 96, (0.15,))
# Far from its own speed, background stands in for the real sounds that nobody recorded.
STREAM_BACKGROUND = Plan(12, 144, (0.09, 0.6, 0.6))
TRACK_BACKGROUND = Plan(16, 160, (0.02, 0.02, 0.3))  # mostly as it is: it may be a false alarm
NEAR_MISSES = 12  # of a class, in a stream


class Embedder:
    """Runs the same graph pieces as the use will, less the head."""

    def __init__(self, extractor: Extractor, use: Use, *, int8: bool = False) -> None:
        self.use, self._extractor = use, extractor
        self._graph = statistics_graph(extractor, use, int8=int8)

    @cached_property
    def run_clip(self) -> Runner:
        return Runner(self._graph)

    @cached_property
    def run_stream(self) -> StreamRunner:
        return StreamRunner(self._graph)

    @cached_property
    def _project(self) -> Runner:
        return Runner(embedding_graph(self._extractor, self.use))

    def rehearse(
        self, takes: Sequence[Take], rng: Rng, *, background: bool, room: int
    ) -> Iterator[Moment]:
        """Play one class's takes, for about as many examples as there is `room` for."""
        limit = room // MOMENTS
        if self.use == "clip":
            yield from clip_moments(self.run_clip, takes, rng)
        elif self.use == "track":
            played = (TRACK_BACKGROUND if background else TRACK).renditions(takes, rng, limit)
            yield from track_moments(self.run_stream, played, rng, moments=MOMENTS)
        elif background:
            played = STREAM_BACKGROUND.renditions(takes, rng, limit)
            yield from stream_moments(self.run_stream, played, rng, moments=MOMENTS - 2)
        else:
            played = (perhaps_late(rng, take) for take in STREAM.renditions(takes, rng, limit))
            yield from stream_moments(self.run_stream, played, rng, moments=MOMENTS)
            misses = (near_miss(rng, x) for x in islice(cycle(takes), min(NEAR_MISSES, limit // 4)))
            for moment in stream_moments(self.run_stream, misses, rng, moments=MOMENTS - 2):
                yield replace(moment, positive=False)

    def embed(self, statistics: Sequence[FloatArray]) -> FloatArray:
        width = len(self._extractor.projections[self.use].step)
        return self._project(np.array(statistics, np.float32).reshape(-1, width))

    def examples(self, moments: Iterable[Moment], owner: int, rng: Rng) -> Examples:
        moments = list(moments)
        rows = [
            (
                owner,
                owner >= 0 and x.positive,
                x.take.recording,
                x.take.id,
                x.rendition,
                rng.integers(2**32),
                NOBODY,
            )
            for x in moments
        ]
        embeddings = self.embed([moment.statistics for moment in moments])
        return Examples(quantize_rows(embeddings)[0], np.array(rows, TAG))
