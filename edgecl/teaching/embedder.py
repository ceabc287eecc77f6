"""From takes to the examples that a model stores."""

from collections.abc import Iterable, Sequence
from functools import cached_property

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

# Each take is played this often at most, and a class's takes together at most that often.
STREAM_RENDITIONS, MOST_STREAM_RENDITIONS = 8, 64
TRACK_RENDITIONS, MOST_TRACK_RENDITIONS = 3, 72
MOMENTS_PER_RENDITION = 6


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

    def rehearse(self, takes: Sequence[Take], others: Sequence[Take], rng: Rng) -> Iterable[Moment]:
        """Play one class's takes. `others` are sounds that may be heard at the same time."""
        if self.use == "clip":
            return clip_moments(self.run_clip, takes, rng)
        if self.use == "stream":
            count = min(STREAM_RENDITIONS * len(takes), MOST_STREAM_RENDITIONS)
            return stream_moments(
                self.run_stream, takes, rng, renditions=count, moments=MOMENTS_PER_RENDITION
            )
        count = min(TRACK_RENDITIONS * len(takes), MOST_TRACK_RENDITIONS)
        return track_moments(
            self.run_stream, takes, others, rng, renditions=count, moments=MOMENTS_PER_RENDITION
        )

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
